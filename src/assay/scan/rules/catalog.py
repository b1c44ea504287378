"""All that is known of libraries, frameworks and rules, with the user's own additions."""

from functools import partial
from typing import NamedTuple

from assay.scan import frameworks, libraries, rules
from assay.scan.engine import sinks
from assay.scan.engine.frames import Frame
from assay.scan.engine.hooks import Hooks
from assay.scan.engine.sinks import Sink
from assay.scan.libraries import behaviours, sources


class Extensions(NamedTuple):
    """Each entry starts with a call's dotted name. A mask is of `kinds`."""

    sources: tuple[str, ...] = ()
    sinks: tuple[tuple[str, int, int | str], ...] = ()  # the kind, and the argument's position or keyword
    sanitizers: tuple[tuple[str, int], ...] = ()
    validators: tuple[tuple[str, int], ...] = ()


def catalog(extra: Extensions) -> Hooks[Frame]:
    every = rules.RULES.values()
    own_sources, declared, by_kind = Hooks[Frame](), Hooks[Frame](), {rule.kind: rule for rule in every}
    built_in = [(rule, sink) for rule in every for sink in rule.sinks]
    own_sinks = [
        (by_kind[kind], Sink(call, argument) if isinstance(argument, int) else Sink(call, None, argument))
        for call, kind, argument in extra.sinks
    ]
    for rule, sink in built_in + own_sinks:
        declared.sink.add(sink.calls, partial(sinks.check, rule, sink))
        if rule.unsourced and not (sink.when and sink.calls.startswith("*.")):
            declared.trigger_names(sink.calls)
    for call in extra.sources:
        sources.register(own_sources, call)
    for patterns, mask in [*((rule.validators, rule.kind) for rule in every), *extra.validators]:
        declared.override.add(patterns, partial(behaviours.validator, mask))
    for patterns, mask in [*((rule.sanitizers, rule.kind) for rule in every), *extra.sanitizers]:
        declared.override.add(patterns, partial(behaviours.converted, mask))
    return Hooks.combined([*libraries.HOOKS, *frameworks.HOOKS, own_sources], [*rules.HOOKS, declared])
