"""Every optional input, every listed value and every pair of optional inputs, in few requests.

The requests are valid, so the checks of every response judge them: a crash is the usual find.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeVar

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


class Combinations:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._unusable: set[Schema] = (
            set()
        )  # nested inputs, which operations share, that take no value of ours

    def first_look(self) -> Iterator[Probe]:
        """One request for each read, with all its inputs."""
        for step in self._context.reached(Role.READ):
            if self._inputs(step):
                yield Probe(CHECK, step, partial(self._all_at_once, step))

    def probes(self) -> Iterator[Probe]:
        for step in self._context.reached(Role.READ, Role.CREATE, Role.CHANGE, Role.DELETE):
            if self._inputs(step) or len(step.operation.bodies) > 1:
                lease = frozenset() if step.role is Role.READ else collection_of(step)
                yield Probe(CHECK, step, partial(self._cover, step), lease)

    def _inputs(self, step: Step) -> list[Input]:
        inputs = leaf_inputs(self._context, step)
        varied = [item for item in inputs if not item.required or len(element(item.schema).enum) > 1]
        return [item for item in varied if item.schema not in self._unusable]

    def _all_at_once(self, step: Step) -> None:
        context = self._context
        target = context.target(step)
        options = choices(context, step, target, self._inputs(step))
        context.send(step, target, applied(context.template(step), (known[0] for known in options.values())))

    def _cover(self, step: Step) -> None:
        context, base = self._context, self._context.template(step)
        inputs = self._inputs(step)
        context.random(step.operation.label).shuffle(inputs)
        schemas = [step.operation.body_schema, *(item.schema for item in step.fields)]
        variants = max((len(element(schema).variants) for schema in schemas if schema), default=0)
        with Subjects(context, step) as subjects:
            for shift in range(min(variants, MAX_VARIANTS) or 1):
                template = replace(base, variant=base.variant + shift)
                options = choices(context, step, subjects.current(), inputs, template)
                if shift and not self._send(subjects, template, []).ok:
                    continue
                self._cover_variant(subjects, template, options, in_pairs=not shift)
                # What has been covered needs no second turn, unless it has variants of its own.
                inputs = [item for item in inputs if item not in options or element(item.schema).variants]
            for shift in range(1, min(len(step.operation.bodies), MAX_VARIANTS)):
                subjects.send(replace(base, media=base.media + shift))
        context.verdict(CHECK, step)

    def _send(self, subjects: Subjects, template: Template, group: list[Setting]) -> Attempt:
        return subjects.send(applied(template, group))

    def _cover_variant(
        self, subjects: Subjects, template: Template, options: Choices, *, in_pairs: bool
    ) -> None:
        def send(group: list[Setting]) -> Attempt | None:
            attempt = self._send(subjects, template, group)
            return attempt if attempt.exchange else None

        sifter = Sifter(send, options)
        accepted = sifter.sift([known[0] for known in options.values()])
        usable = [one.item for one in accepted]
        self._unusable |= {
            item.schema for item, known in options.items() if len(item.path) > 1 and item not in usable
        }
        if accepted and sifter.refused:
            send(accepted)  # They were accepted in several groups, and must meet each other too.
        waiting = {one.item: _other_values(options[one.item], one) for one in accepted}
        for row in covering_rows(accepted) if in_pairs else ():
            group = [next(iter(waiting[one.item]), one) for one in row]
            # A refusal of inputs that were accepted before is about how they go together.
            if (attempt := send(group)) and attempt.ok:
                waiting |= {one.item: waiting[one.item][1:] for one in row}
        while group := [values.pop(0) for values in waiting.values() if values]:
            sifter.sift(group)


def _other_values(known: Sequence[Setting], used: Setting) -> list[Setting]:
    """Each listed value takes its own way through the server. Of free values, one is enough."""
    schema = element(used.item.schema)
    return [one for one in known if one is not used] if schema.enum or schema.type == "boolean" else []
