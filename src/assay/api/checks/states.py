"""Valid updates that a server has reason to refuse: of what is cancelled or archived, or to a taken key."""

from collections.abc import Iterator
from functools import partial

from assay.api.checks.context import Context, Probe, collection_of
from assay.api.checks.refusals import CHECK, Refusals
from assay.api.checks.settings import leaf_inputs
from assay.api.checks.subjects import Subjects
from assay.api.checks.updates import updaters
from assay.api.checks.views import own_names
from assay.api.plan import Input, Role, Step
from assay.api.plan.fields import is_identity, is_name
from assay.api.plan.words import split, squash
from assay.api.state.resources import disrupts, updates


def probes(context: Context) -> Iterator[Probe]:
    whole = [step for step in updaters(context) if updates(step) and step.keys]
    for action in (step for step in context.reached(Role.CHANGE) if disrupts(step) and step.keys):
        for updater in [step for step in whole if step.shape == action.keys[-1].item][:1]:
            yield Probe(
                CHECK, updater, partial(_after_action, context, action, updater), collection_of(updater)
            )
    for updater in whole:
        if any(map(_may_be_unique, leaf_inputs(context, updater))):
            yield Probe(CHECK, updater, partial(_to_taken_key, context, updater), collection_of(updater))


def _is_called_unique(item: Input) -> bool:
    return "unique" in split(item.description)


def _may_be_unique(item: Input) -> bool:
    return _is_called_unique(item) or is_name(item.leaf) or is_identity(item.leaf)


def _to_taken_key(context: Context, updater: Step) -> None:
    in_address = {squash(name) for key in updater.keys for name in key.names}
    with Subjects(context, updater) as subjects, Subjects(context, updater) as rivals:
        target, rival = subjects.current(), rivals.current()[-1]
        if not rival or rival is target[-1]:
            raise context.no_spare(updater)
        taken = {
            item: rival.reference(item.path[-1:])
            for item in leaf_inputs(context, updater)
            if _may_be_unique(item)
            if item.leaf in own_names(rival, context.names) and squash(item.leaf) not in in_address
        }
        for item in sorted(taken, key=lambda item: not _is_called_unique(item))[:1]:
            template = context.template(updater).with_value((item.location, item.path), taken[item])
            Refusals(context, updater).check_update(template, target)


def _after_action(context: Context, action: Step, updater: Step) -> None:
    with Subjects(context, action) as subjects:
        target = subjects.current()
        done = context.need(action, target).exchange
        assert done
        context.send(action, target)  # A second time may crash it.
        Refusals(context, updater, [done]).check_update(context.template(updater), target)
