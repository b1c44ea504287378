"""A resource that is cancelled, archived or the like: that action again, and then an update of it."""

from collections.abc import Iterator
from functools import partial

from assay.api.checks.context import Context, Probe, collection_of
from assay.api.checks.refusals import CHECK, Refusals
from assay.api.checks.subjects import Subjects
from assay.api.checks.updates import updaters
from assay.api.plan import Role, Step
from assay.api.state.resources import disrupts, updates


def probes(context: Context) -> Iterator[Probe]:
    whole = [step for step in updaters(context) if updates(step) and step.keys]
    for action in (step for step in context.reached(Role.CHANGE) if disrupts(step) and step.keys):
        for updater in [step for step in whole if step.shape == action.keys[-1].item][:1]:
            yield Probe(CHECK, updater, partial(_check, context, action, updater), collection_of(updater))


def _check(context: Context, action: Step, updater: Step) -> None:
    with Subjects(context, action) as subjects:
        target = subjects.current()
        done = context.need(action, target).exchange
        assert done
        context.send(action, target)
        Refusals(context, updater, [done]).check_update(context.template(updater), target)
