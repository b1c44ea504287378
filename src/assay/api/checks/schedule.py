"""The registry of checks that send requests of their own: their stages, and how these share a budget."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, zip_longest

from assay.api.checks import creates, deletes, lists, mass_assignment, orphans, races, updates
from assay.api.checks.agreement import Agreement
from assay.api.checks.anonymous import Anonymous
from assay.api.checks.combinations import Combinations
from assay.api.checks.context import Context, NotRun, OutOfBudget, Probe
from assay.api.checks.negative import Negative
from assay.api.checks.other_users import OtherUsers
from assay.api.checks.populations import Populations
from assay.api.checks.saving import Saving
from assay.api.events import Stage
from assay.api.http.workers import Task

_OF_SEVERAL_OPERATIONS = ("views_agree", "closed_to_others")

Family = Callable[[], Iterable[Probe]]


@dataclass(frozen=True)
class Group:
    """Families whose probes take turns, so that a small budget buys some of each."""

    name: str
    share: float  # of what is left of a budget, before the groups after it have had theirs
    families: Sequence[Family]


def groups(context: Context) -> tuple[list[Group], list[Group]]:
    """Those that every run should get to, and those that go deeper."""
    populations, combinations, negative = Populations(context), Combinations(context), Negative(context)
    agreement, anonymous = Agreement(context, populations), Anonymous(context, populations)
    saved, others = Saving(context, agreement), OtherUsers(context)
    broad = [
        Group("looking for what the deletes took along", 0.1, [partial(orphans.probes, context)]),
        Group(
            "sending optional and extreme values to reads",
            0.15,
            [combinations.first_look, partial(negative.round, 1, reads_only=True)],
        ),
        Group("filling lists", 0.15, [others.entering, populations.probes]),
        # Nothing is written in these two, so that answers can be held against each other.
        Group(
            "checking lists",
            0.3,
            [agreement.gathering, partial(lists.probes, context, populations), anonymous.reads],
        ),
        Group("comparing the views of each resource", 0.2, [agreement.comparing]),
        Group(
            "checking writes and access",
            0.55,
            [
                partial(creates.probes, context, saved, agreement),
                partial(updates.probes, context, saved),
                partial(deletes.probes, context),
                anonymous.writes,
                others.probes,
            ],
        ),
        Group(
            "sending optional inputs", 0.4, [combinations.probes, partial(mass_assignment.probes, context)]
        ),
        Group("sending invalid and extreme values", 0.5, [partial(negative.round, 4)]),
        Group(
            "sending values that a server may store and not read",
            0.5,
            [partial(negative.round, 2, poisons=True)],
        ),
    ]
    deep = [
        Group("sending requests at once", 1, [partial(races.probes, context, saved)]),
        *(
            Group("sending invalid and extreme values", 1, [partial(negative.round, size)])
            for size in (12, 40, math.inf)
        ),
        Group(
            "sending values that a server may store and not read", 1, [partial(negative.round, poisons=True)]
        ),
    ]
    return broad, deep


def probe(context: Context) -> Iterator[Stage | None]:
    """With no budget, everything runs. With one, each broad group has its share before any has more."""
    broad, deep = groups(context)
    waiting = []
    for group in broad:
        left: list[Probe] = []
        yield from _run(context, group, _in_turn(context, group), group.share, left)
        waiting.append((group, left))
    for group, probes in chain(waiting, ((group, _in_turn(context, group)) for group in deep)):
        left = []
        yield from _run(context, group, probes, 1, left)
        for one in left:
            context.not_run(one.check, one.step, str(OutOfBudget()))
        if left and group.name not in context.cut_short:
            context.cut_short.append(group.name)


def run_group(context: Context, group: Group) -> Iterator[Stage | None]:
    """As far as the budget goes."""
    return _run(context, group, _in_turn(context, group), group.share, [])


def _in_turn(context: Context, group: Group) -> list[Probe]:
    turns = zip_longest(*(family() for family in group.families))
    return [probe for turn in turns for probe in turn if probe and _is_in_focus(context, probe)]


def _is_in_focus(context: Context, probe: Probe) -> bool:
    return context.focus in (None, probe.step.operation) or probe.check in _OF_SEVERAL_OPERATIONS


def _run(
    context: Context, group: Group, probes: Sequence[Probe], share: float, left: list[Probe]
) -> Iterator[Stage | None]:
    """Adds to `left` the probes that the budget did not reach."""
    budget, most = context.budget, context.options.max_requests or math.inf
    last_request = budget.requests + share * (
        most - budget.requests - budget.owed - budget.reserved - context.reserve
    )
    last_second = budget.elapsed + share * budget.seconds_beside(context.reserve)

    def run(probe: Probe) -> None:
        try:
            if budget.requests >= last_request or budget.elapsed >= last_second:
                raise OutOfBudget
            probe.run()
        except OutOfBudget:
            left.append(probe)
        except NotRun as reason:
            context.not_run(probe.check, probe.step, str(reason))

    if not probes or not context.open:
        left += probes
        return
    yield Stage(group.name)
    tasks = (
        Task(f"{one.check} {one.step.operation.label}", partial(run, one), one.changes) for one in probes
    )
    try:
        for _ in budget.workers.run(tasks):
            yield None
    finally:
        context.conclude()
    yield None
