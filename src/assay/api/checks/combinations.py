"""Every optional input, every listed value and every pair of optional inputs, in few requests.

The requests are valid, so the checks of every response judge them: a crash is the usual find.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple, TypeVar

from assay.api.checks.context import Context, Probe, collection_of
from assay.api.checks.settings import Choices, Setting, Sifter, applied, choices, leaf_inputs
from assay.api.checks.subjects import Subjects
from assay.api.plan import Input, Role, Step
from assay.api.plan.inputs import element
from assay.api.state.progress import Attempt
from assay.api.templates import Template
from assay.openapi import Schema

CHECK = "optional_inputs_work"
MAX_VARIANTS = 4

T = TypeVar("T")


def covering_rows(factors: Sequence[T]) -> Iterator[list[T]]:
    """Groups in which each factor stands without each other one: two for each bit of their number.

    With the group of all and the empty one, that is a covering array of strength two.
    """
    for bit in range((len(factors) - 1).bit_length() if factors else 0):
        for side in (0, 1):
            yield [factor for number, factor in enumerate(factors) if number >> bit & 1 == side]


class _Sifted(NamedTuple):
    options: Choices
    accepted: list[Setting]


class Combinations:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._unusable: set[Schema] = set()  # of nested inputs, which operations share, that take no value
        self._sifted: dict[Step, _Sifted] = {}

    def first_look(self) -> Iterator[Probe]:
        """One request for each read, with all its inputs."""
        for step in self._context.reached(Role.READ):
            if self._inputs(step):
                yield Probe(None, step, partial(self._all_at_once, step))

    def singles(self) -> Iterator[Probe]:
        """Each input in some request that is accepted."""
        return self._probes(self._cover_inputs)

    def pairs(self) -> Iterator[Probe]:
        """The rest: their pairs, their other listed values, and the other variants and media types."""
        return self._probes(self._cover_rest)

    def _probes(self, cover: Callable[[Step], object]) -> Iterator[Probe]:
        for step in self._context.reached(Role.READ, Role.CREATE, Role.CHANGE, Role.DELETE):
            if self._inputs(step) or step in self._sifted or len(step.operation.bodies) > 1:
                lease = frozenset() if step.role is Role.READ else collection_of(step)
                yield Probe(CHECK, step, partial(cover, step), lease)

    def _inputs(self, step: Step) -> list[Input]:
        inputs = leaf_inputs(self._context, step)
        varied = [item for item in inputs if not item.required or len(element(item.schema).enum) > 1]
        self._context.random(step.operation.label).shuffle(varied)
        return [item for item in varied if item.schema not in self._unusable]

    def _all_at_once(self, step: Step) -> None:
        context = self._context
        target = context.target(step)
        options = choices(context, step, target, self._inputs(step), candidates=1)
        context.send(step, target, applied(context.template(step), (known[0] for known in options.values())))

    def _cover_inputs(self, step: Step) -> None:
        if step not in self._sifted:
            with Subjects(self._context, step) as subjects:
                self._sifted[step] = self._sift(
                    step, subjects, self._context.template(step), self._inputs(step)
                )

    def _cover_rest(self, step: Step) -> None:
        context, base, inputs = self._context, self._context.template(step), self._inputs(step)
        schemas = [step.operation.body_schema, *(item.schema for item in step.fields)]
        variants = max((len(element(schema).variants) for schema in schemas if schema), default=0)
        with Subjects(context, step) as subjects:
            first = sifted = self._sifted.get(step) or self._sift(step, subjects, base, inputs)
            self._sifted[step] = first
            _cover_values(subjects, base, first, in_pairs=True)
            for shift in range(1, min(variants, MAX_VARIANTS)):
                # What has been covered needs no second turn, unless it has variants of its own.
                inputs = [i for i in inputs if i not in sifted.options or element(i.schema).variants]
                template = replace(base, variant=base.variant + shift)
                if subjects.send(template).ok:
                    sifted = self._sift(step, subjects, template, inputs)
                    _cover_values(subjects, template, sifted, in_pairs=False)
            for shift in range(1, min(len(step.operation.bodies), MAX_VARIANTS)):
                subjects.send(replace(base, media=base.media + shift))
        if subjects.sent or first.accepted:
            context.verdict(CHECK, step)
        else:
            context.not_run(CHECK, step, context.withheld(step, "no value of an optional input is accepted"))

    def _sift(self, step: Step, subjects: Subjects, template: Template, inputs: list[Input]) -> _Sifted:
        options = choices(self._context, step, subjects.current(), inputs, template)
        sifter = Sifter(partial(_send, subjects, template), options)
        accepted = sifter.sift([known[0] for known in options.values()])
        usable = {one.item for one in accepted}
        self._unusable |= {item.schema for item in options if len(item.path) > 1 and item not in usable}
        if accepted and sifter.refused:
            _send(subjects, template, accepted)  # They were accepted in several groups, and must meet too.
        return _Sifted(options, accepted)


def _send(subjects: Subjects, template: Template, group: list[Setting]) -> Attempt | None:
    attempt = subjects.send(applied(template, group))
    return attempt if attempt.exchange else None


def _cover_values(subjects: Subjects, template: Template, sifted: _Sifted, *, in_pairs: bool) -> None:
    waiting = {one.item: _other_values(sifted.options[one.item], one) for one in sifted.accepted}
    for row in covering_rows(sifted.accepted) if in_pairs else ():
        group = [next(iter(waiting[one.item]), one) for one in row]
        # A refusal of inputs that were accepted before is about how they go together.
        if (attempt := _send(subjects, template, group)) and attempt.ok:
            waiting |= {one.item: waiting[one.item][1:] for one in row}
    sifter = Sifter(partial(_send, subjects, template), sifted.options)
    while group := [values.pop(0) for values in waiting.values() if values]:
        sifter.sift(group)


def _other_values(known: Sequence[Setting], used: Setting) -> list[Setting]:
    """Each listed value takes its own way through the server. Of free values, one is enough."""
    schema = element(used.item.schema)
    return [one for one in known if one is not used] if schema.enum or schema.type == "boolean" else []
