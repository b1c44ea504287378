"""The operations that a run must use in order to test just one."""

from assay.api.options import Options
from assay.api.plan import Phase, Plan, Step
from assay.api.state.resources import Resources, creates
from assay.openapi import Operation


def needed_for(operation: Operation, plan: Plan, options: Options) -> set[Operation]:
    """What it depends on, and what its checks read, fill and delete resources with."""
    resources, step = Resources(plan, options), plan.step_of[operation]
    found = [step, *_companions(step, resources), *(plan.step_of[edge.before] for edge in step.edges)]
    for one in found:
        found += [s for edge in one.edges if edge.required and (s := plan.step_of[edge.before]) not in found]
    helpers = {one.operation for one in found if one.phase in (Phase.USE, Phase.DELETE)}
    return {operation, *helpers, *(one.operation for one in plan.steps if one.phase is Phase.AUTH)}


def _companions(step: Step, resources: Resources) -> list[Step]:
    subject = [resources.step_of[step.subject.producer]] if step.subject else []
    makers = [one for one in (step, *subject, *resources.creators(step)[:1]) if creates(one)]
    found = [
        *makers,
        *resources.primers(step),
        *(s for s in resources.at(step.shape) if s.operation.method == "GET"),
    ]
    for maker in makers:
        found += [*resources.readers[maker.operation][:1], *resources.listers(maker)[:1]]
        found += resources.removers[maker.operation][:1]
    return found
