"""A delete may take along whatever referred to its resource, and checks must not be aimed at those."""

from collections.abc import Iterator
from functools import partial

from assay.api.checks.context import Context, Probe
from assay.api.checks.viewer import readers_of
from assay.api.plan import Step
from assay.api.state.store import Instance


def probes(context: Context) -> Iterator[Probe]:
    for instance in context.store.made:
        if instance.usable and any(outer.lost for outer in instance.ancestors):
            for reader in readers_of(context, instance)[:1]:
                yield Probe(None, reader, partial(_drop_if_gone, context, reader, instance))


def _drop_if_gone(context: Context, reader: Step, instance: Instance) -> None:
    answer = context.answer(reader, context.aim(reader, instance))
    if answer and answer.status in (404, 410):
        context.discard(instance)
