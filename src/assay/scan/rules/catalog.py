"""The built-in sources, sinks and sanitizers with the user's own, ready to look up."""

from typing import NamedTuple

from assay.scan.rules import RULES, Rule, kinds, sources
from assay.scan.rules.model import Sink, Table


class Extensions(NamedTuple):
    """Each entry starts with a call's dotted name. A mask is of `kinds`."""

    sources: tuple[str, ...] = ()
    sinks: tuple[tuple[str, int, int | str], ...] = ()  # the kind, and the argument's position or keyword
    sanitizers: tuple[tuple[str, int], ...] = ()
    validators: tuple[tuple[str, int], ...] = ()


class Catalog:
    def __init__(self, extra: Extensions) -> None:
        rules = RULES.values()
        by_kind = {rule.kind: rule for rule in rules}
        own_sinks = [
            (by_kind[kind], Sink(call, argument) if isinstance(argument, int) else Sink(call, None, argument))
            for call, kind, argument in extra.sinks
        ]
        sinks = [(rule, sink) for rule in rules for sink in rule.sinks] + own_sinks
        self.sinks: Table[tuple[Rule, Sink]] = Table((sink.calls, (rule, sink)) for rule, sink in sinks)
        self.has_own_sources = bool(extra.sources)
        self.sources = Table([*sources.SOURCES, *((call, 0) for call in extra.sources)])
        self.sanitizers = Table(
            [*sources.CONVERTERS, *((rule.sanitizers, rule.kind) for rule in rules), *extra.sanitizers]
        )
        self.validators = Table([*((rule.validators, rule.kind) for rule in rules), *extra.validators])
        self.requests = Table([(sources.REQUEST_OBJECTS, kinds.INPUT)])
