"""The registry of checks that send requests of their own: their stages, and how these share a budget."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, zip_longest

from assay.api.checks import creates, deletes, lists, mass_assignment, orphans, races, states, updates
from assay.api.checks.agreement import Agreement
from assay.api.checks.anonymous import Anonymous
from assay.api.checks.combinations import Combinations
from assay.api.checks.context import Context, NotRun, OutOfBudget, Probe
from assay.api.checks.negative import Negative
from assay.api.checks.other_users import OtherUsers
from assay.api.checks.populations import Populations
from assay.api.checks.saving import Saving
from assay.api.events import Stage
from assay.api.http.budget import Spent
from assay.api.http.workers import Task
from assay.api.plan import Role, Step

SHORT = 5  # A budget is short if it would not pay for this many times the requests that reaching took.
QUICK = 0.05  # seconds

_OF_SEVERAL_OPERATIONS = ("views_agree", "closed_to_others")
_MUTATING = "sending invalid and extreme values"
_POISONING = "sending values that a server may store and not read"

Family = Callable[[], Iterable[Probe]]


@dataclass(frozen=True, eq=False)
class Group:
    """Families whose probes take turns, so that a small budget buys some of each."""

    name: str
    share: float  # of what is left of a budget, before the groups after it have had theirs
    families: Sequence[Family]

    def probes(self, context: Context) -> list[Probe]:
        turns = zip_longest(*(family() for family in self.families))
        return [probe for turn in turns for probe in turn if probe and _is_in_focus(context, probe)]


class Checks:
    """The groups of one run. They share what they have learnt of the server."""

    def __init__(self, context: Context) -> None:
        self._context, populations = context, Populations(context)
        self._is_short = not context.budget.affords(SHORT * context.budget.requests)
        self._combinations, self._negative = Combinations(context), Negative(context)
        self.agreement = agreement = Agreement(context, populations)
        anonymous, saved, others = (
            Anonymous(context, populations),
            Saving(context, agreement),
            OtherUsers(context),
        )
        self.filling = Group("filling lists", 0.15, [others.entering, populations.probes])
        # Nothing is written in these two, so that answers can be held against each other.
        reads: list[Family] = [
            agreement.gathering,
            partial(lists.probes, context, populations),
            anonymous.reads,
        ]
        self.quiet = [
            Group("checking lists", 0.3, reads),
            Group("comparing the views of each resource", 0.2, [agreement.comparing]),
        ]
        writes: list[Family] = [
            partial(creates.probes, context, saved, agreement),
            partial(updates.probes, context, saved, agreement),
            partial(deletes.probes, context),
            partial(states.probes, context),
            anonymous.writes,
            others.probes,
            partial(mass_assignment.probes, context),
        ]
        self.writing = Group("checking writes and access", 0.6, writes)
        self.racing = Group("sending requests at once", 1, [partial(races.probes, context, saved)])
        self._of_state = [self.filling, *self.quiet, self.writing]
        self._broad = self._broad_groups()
        # None until the group begins, since its probes follow from what the earlier ones have made.
        self._left: dict[Group, list[Probe] | None] = dict.fromkeys([*self._broad, *self._deep_groups()])

    def _broad_groups(self) -> list[Group]:
        """Those that every run should get to.

        Changed inputs find the most for each request, so a short budget goes to them first. Otherwise they
        come last, since what a server takes of them can disturb the other checks.
        """
        context, combinations, negative = self._context, self._combinations, self._negative
        opening = [
            Group("looking for what the deletes took along", 0.1, [partial(orphans.probes, context)]),
            Group(
                "sending optional and extreme values to reads",
                0.2,
                [combinations.first_look, partial(negative.round, 2, reads_only=True)],
            ),
        ]
        optional = Group("sending optional inputs", 0.35, [combinations.singles])
        pairs = Group(
            "sending pairs of optional inputs", 0.1 if self._is_short else 0.4, [combinations.pairs]
        )
        poisons = Group(_POISONING, 0.5, [partial(negative.round, 2, poisons=True)])
        if not self._is_short:
            mutations = Group(_MUTATING, 0.5, [partial(negative.round, 4)])
            return [*opening, *self._of_state, optional, pairs, mutations, poisons]
        mutations = Group(_MUTATING, 0.45, [partial(negative.round, 3, writes_only=True)])
        return [*opening, mutations, optional, *self._of_state, pairs, poisons]

    def _deep_groups(self) -> list[Group]:
        rounds = (
            Group(_MUTATING, 1, [partial(self._negative.round, size)]) for size in (4, 12, 40, math.inf)
        )
        return [self.racing, *rounds, Group(_POISONING, 1, [partial(self._negative.round, poisons=True)])]

    def _probes(self, group: Group) -> list[Probe]:
        """When time is short, one slow operation must not use up the turns of many quick ones."""
        context, probes = self._context, group.probes(self._context)
        is_hurried = self._is_short and context.options.max_time
        return sorted(probes, key=lambda one: _slowness(context, one.step)) if is_hurried else probes

    def run(self) -> Iterator[Stage | None]:
        """With no budget, everything runs. With one, each broad group has its share before any has more."""
        first_turns = ((group, group.share) for group in self._broad)
        # A check of state says nothing until it has come to its end, so those are finished first.
        second_turns = dict.fromkeys([*self._of_state, *self._left], 1).items()
        for group, share in (*first_turns, *second_turns):
            left = self._left[group] = self._to_do(group)
            yield from _run(self._context, group.name, left, share)

    @property
    def has_run_broadly(self) -> bool:
        """Only further invalid values and the races are left."""
        return all(self._left[group] == [] for group in self._broad)

    def _to_do(self, group: Group) -> list[Probe]:
        left = self._left[group]
        return self._probes(group) if left is None else left

    def account(self, reason: str) -> list[str]:
        """A check with a probe left has not run, however the run ended. Gives the groups that have one."""
        unfinished = {group: self._to_do(group) for group in self._left}
        for probe in chain.from_iterable(unfinished.values()):
            for check, step in probe.claims:
                self._context.verdicts.cut_short(check, step.operation, reason)
        return list(dict.fromkeys(group.name for group, left in unfinished.items() if left))


def run_probes(context: Context, name: str, probes: Sequence[Probe]) -> Iterator[Stage | None]:
    """As far as the budget goes."""
    return _run(context, name, list(probes), 1)


def _slowness(context: Context, step: Step) -> int:
    """Of its request, and of making a spare resource for it. Each step up is twice as slow."""
    known = context.progress[step].success
    if not known or not known.exchange:
        return 0
    subject = known.draft.subject if step.role in (Role.CHANGE, Role.DELETE) else None
    seconds = known.exchange.seconds + (subject.exchange.seconds if subject else 0)
    return int(seconds / QUICK).bit_length()


def _is_in_focus(context: Context, probe: Probe) -> bool:
    return context.focus in (None, probe.step.operation) or probe.check in _OF_SEVERAL_OPERATIONS


def _run(context: Context, name: str, left: list[Probe], share: float) -> Iterator[Stage | None]:
    """Takes from `left` each probe that comes to its end within this share of the budget."""
    budget, most = context.budget, context.options.max_requests or math.inf
    kept_back = budget.owed + budget.reserved + context.reserve
    last_request = budget.requests + share * (most - budget.requests - kept_back)
    last_second = budget.elapsed + share * budget.seconds_beside(context.reserve)

    def run(probe: Probe) -> None:
        if budget.requests >= last_request or budget.elapsed >= last_second:
            return
        try:
            probe.run()
        except (OutOfBudget, Spent):
            return
        except NotRun as reason:
            for check, step in probe.claims:
                context.not_run(check, step, str(reason))
        left.remove(probe)

    if not left or not context.open:
        return
    yield Stage(name)
    tasks = [Task(f"{one.check} {one.step.operation.label}", partial(run, one), one.changes) for one in left]
    try:
        for _ in budget.workers.run(tasks):
            yield None
    finally:
        context.conclude()
    yield None
