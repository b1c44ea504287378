"""The order of the probes, and how they share what is left of the budget."""

import math
from collections.abc import Callable, Iterator

from assay.api.checks import access
from assay.api.checks.context import Context
from assay.api.checks.lifecycle import live
from assay.api.checks.lists import check_list
from assay.api.checks.negative import Negative
from assay.api.events import Stage
from assay.api.plan import Role, Step

FIRST_LOOK = "sending extreme values to reads"  # cheap, so even a short run has some


def usual_requests(operations: int) -> int:
    """With no --max-requests, the probes stop in time for the whole run to stay within this many."""
    return max(2000 + 2 * operations, 6 * operations)


def probe(context: Context) -> Iterator[Stage | None]:
    """Each stage may spend its share of what is left. Mutated writes taint resources, so they go last."""
    creators = [step for step in context.reached() if step.role is Role.CREATE]
    listers = [step for step in context.reached() if step.lists]
    listers.sort(key=lambda step: not context.resources.creators(step))
    negative = Negative(context)
    stages = (
        (FIRST_LOOK, 0.15, negative.run(first_reads=True)),
        ("checking that writes read back", 0.3, _each(context, live, creators)),
        ("checking lists", 0.3, _each(context, check_list, listers)),
        ("checking access as a second user", 0.15, access.as_another_user(context)),
        ("checking access with no credentials", 0.3, access.without_credentials(context)),
        ("sending invalid and extreme values", 1.0, negative.run()),
    )
    most = context.options.max_requests or usual_requests(len(context.steps))
    for name, share, work in stages:
        budget = context.budget
        context.last_request = most - (1 - share) * max(
            0, most - budget.requests - budget.owed - context.reserve
        )
        context.last_second = (
            budget.elapsed + share * budget.seconds_left if context.options.max_time else math.inf
        )
        if context.open:
            yield Stage(name)
            yield from work
        if not context.open and name != FIRST_LOOK:
            context.cut_short.append(name)


def _each(
    context: Context, check: Callable[[Context, Step], Iterator[None]], steps: list[Step]
) -> Iterator[None]:
    for step in steps:
        if context.open:
            yield from check(context, step)
