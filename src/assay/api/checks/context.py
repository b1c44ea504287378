"""What every check needs: requests that work, resources to aim them at, and somewhere to put its verdicts."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence, Set
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from random import Random

from assay.api.auth.session import Session
from assay.api.checks.views import Page
from assay.api.explore.cleanup import Cleanup
from assay.api.explore.logins import Logins
from assay.api.explore.search import Search
from assay.api.generate.builder import Builder
from assay.api.generate.filler import Unbuildable
from assay.api.generate.values import Values
from assay.api.http.budget import Budget
from assay.api.http.exchange import Exchange
from assay.api.options import Options
from assay.api.oracles.expectations import Expectation
from assay.api.oracles.faults import Fault
from assay.api.plan import Role, Step
from assay.api.scenario.executor import Executor
from assay.api.scenario.verdicts import Verdicts
from assay.api.state.addressing import Addresses, Target
from assay.api.state.learning import identity
from assay.api.state.names import Names
from assay.api.state.progress import Attempt, Draft, Progresses
from assay.api.state.resources import Resources, at_item
from assay.api.state.store import Account, Instance, Store
from assay.api.templates import Template
from assay.evidence import Check
from assay.openapi import Operation
from assay.openapi.validation import Validator

MARGIN = 25  # requests that the tasks under way may still send
REQUESTS_TO_END = 4  # kept back for each operation that waits for the end of the run
ALONE = 4  # how many times slower requests are without other workers
MAKING_TRIES = 3
PASSING = -100.0  # the merit of a resource that will not last, however often it is used


class NotRun(Exception):
    """A check applies to an operation and cannot go on. The message says why."""


class OutOfBudget(NotRun):
    def __init__(self) -> None:
        super().__init__("the budget ended")


@dataclass(frozen=True, eq=False)
class Probe:
    """One piece of checking that needs no other to run beside it."""

    check: str | None  # None if it only prepares for others
    step: Step
    run: Callable[[], object]
    changes: Set[Hashable] = frozenset()  # probes that share one of these take turns
    also: Sequence[str] = ()  # further checks that it makes
    others: Sequence[Step] = ()  # further steps that it checks

    @property
    def claims(self) -> list[tuple[str, Step]]:
        """What counts as not run if it does not come to its end."""
        return list(product(filter(None, (self.check, *self.also)), (self.step, *self.others)))


def collection_of(step: Step) -> frozenset[Hashable]:
    """The lease of a probe that writes with this step."""
    return frozenset({step.keys[-1].collection if at_item(step) else step.shape})


def target_of(draft: Draft) -> Target:
    return tuple(pick.instance for pick in draft.picks) or ((draft.subject,) if draft.subject else ())


def _set_aside(attempt: Attempt) -> Attempt:
    """What a check makes is soon deleted, so no other request should come to refer to it."""
    if attempt.made:
        attempt.made.merit = min(attempt.made.merit, PASSING)
    return attempt


@dataclass(kw_only=True)
class Context:
    options: Options
    names: Names
    store: Store
    values: Values
    budget: Budget
    session: Session
    resources: Resources
    addresses: Addresses
    progress: Progresses
    builder: Builder
    executor: Executor
    search: Search
    logins: Logins
    cleanup: Cleanup
    steps: Sequence[Step]
    still_to_run: int  # operations that wait for the end of the run

    def __post_init__(self) -> None:
        self.verdicts, self.validator = Verdicts(), Validator("request")
        self.fuzzed: list[Instance] = []  # with random contents and pasts, to be used in place of new ones
        self.focus: Operation | None = None  # the one operation to test, if not all
        self.excused: set[Exchange] = set()  # not to be judged, since another shows the same more simply
        self._refusals: dict[Step, str] = {}
        self._faults: list[Fault] = []
        self._conclusions: list[Callable[[], object]] = []

    @property
    def to_end(self) -> int:
        """They are sent one at a time, and so take longer than a budget's pace allows for."""
        return REQUESTS_TO_END * self.still_to_run * (ALONE if self.options.max_time else 1)

    @property
    def reserve(self) -> int:
        return min(MARGIN, (self.options.max_requests or 10 * MARGIN) // 10) + self.to_end

    @property
    def open(self) -> bool:
        return self.budget.affords(self.reserve)

    def random(self, name: str) -> Random:
        """A task's own, so that its choices do not depend on what ran beside it."""
        return Random(f"{self.options.seed} {name}")

    def reached(self, *roles: Role) -> Iterator[Step]:
        return (s for s in self.steps if self.progress[s].success and (not roles or s.role in roles))

    def worked(self, steps: Iterable[Step]) -> list[Step]:
        return [step for step in steps if self.progress[step].success]

    def template(self, step: Step) -> Template:
        return self.progress[step].template

    def target(self, step: Step) -> Target:
        """What it worked on, if that is still there; otherwise the like. Raises NotRun."""
        known = self.progress[step].success
        assert known
        before = target_of(known.draft)
        if all(instance is None or instance.usable for instance in before):
            return self._filled(step, before, known.draft)
        self._afford()
        now = self.search.targets(step)[0]
        if not all(new or not old for new, old in zip(now, before, strict=False)):
            raise NotRun("the resources that it worked on are gone")
        return now

    def _filled(self, step: Step, target: Target, draft: Draft) -> Target:
        """A key that was copied from some answer named a resource too, and the next such may be gone."""
        copied = {source.path[0] for source in draft.request.sources if source.location == "path"}
        is_loose = [
            not one and not copied.isdisjoint(key.names) for one, key in zip(target, step.keys, strict=False)
        ]
        if not any(is_loose):
            return target
        now = self.addresses.targets(step)[0]
        return tuple(
            new if old or loose else None for new, old, loose in zip(now, target, is_loose, strict=True)
        )

    def spare(self, step: Step) -> Target | None:
        """A target whose subject was made just now, so that nothing else depends on what becomes of it."""
        known = self.progress[step].success
        assert known
        # The like of what it worked on, though that may be gone: another creator may fill another table.
        target = target_of(known.draft)
        subject = target[-1] if target else None
        if subject and (fuzzed := self.take_fuzzed(subject.source)):
            return self.aim(step, fuzzed)
        if not subject or not subject.template or not all(outer.usable for outer in subject.containers):
            target = self.target(step)
        self._afford()
        spare = next(iter(self.search.spare(step, target)), None)
        if spare and spare[-1]:
            spare[-1].merit = PASSING
        return spare

    def take_fuzzed(self, source: Operation) -> Instance | None:
        found = next((one for one in self.fuzzed if one.source is source and one.usable), None)
        self.fuzzed = [one for one in self.fuzzed if one is not found]
        return found

    def draft(self, step: Step, target: Target, template: Template | None = None) -> Draft | None:
        try:
            return self.builder.draft(step, template or self.template(step), target)
        except Unbuildable:
            return None

    def attempt(self, step: Step, draft: Draft, account: Account | None = None) -> Attempt:
        """Raises OutOfBudget, as does all else here that sends."""
        self._afford()
        attempt = _set_aside(self.executor.attempt(step, draft, account, counts=False))
        if attempt.refusal:
            self._refusals[step] = attempt.refusal
        return attempt

    def withheld(self, step: Step, otherwise: str) -> str:
        """Why a check could not go on: the safety rule that last held this operation back, if one did."""
        refusal = self._refusals.get(step) or self.progress[step].refusal
        return f"{step.operation.label} was withheld: {refusal}" if refusal else otherwise

    def no_spare(self, step: Step) -> NotRun:
        known, reason = self.progress[step].success, "no spare resource could be made for it"
        subject = next(reversed(target_of(known.draft)), None) if known else None
        return NotRun(self.withheld(self.resources.step_of[subject.source], reason) if subject else reason)

    def at_once(self, step: Step, drafts: Sequence[Draft]) -> list[Attempt]:
        self._afford()
        sends = (partial(self.executor.attempt, step, draft, counts=False) for draft in drafts)
        return [_set_aside(attempt) for attempt in self.budget.workers.together(*sends)]

    def send(
        self, step: Step, target: Target, template: Template | None = None, account: Account | None = None
    ) -> Attempt | None:
        """None if it could not be written, or the safety rules hold it back."""
        draft = self.draft(step, target, template)
        attempt = draft and self.attempt(step, draft, account)
        return attempt if attempt and attempt.exchange else None

    def answer(
        self, step: Step, target: Target, template: Template | None = None, account: Account | None = None
    ) -> Exchange | None:
        attempt = self.send(step, target, template, account)
        return attempt.exchange if attempt else None

    def need(self, step: Step, target: Target, template: Template | None = None) -> Attempt:
        """A request without whose success the check cannot go on. Raises NotRun."""
        draft = self.draft(step, target, template)
        attempt = draft and self.attempt(step, draft)
        if attempt and attempt.ok:
            return attempt
        if attempt and attempt.exchange:
            raise NotRun(f"{step.operation.label} answered {attempt.exchange.status or 'nothing'}")
        raise NotRun(self.withheld(step, "no request could be built"))

    def aim(self, step: Step, instance: Instance) -> Target:
        return self.addresses.targets(step, instance)[0]

    def page(self, step: Step, target: Target, template: Template | None = None) -> Page | None:
        return Page.of(self.answer(step, target, template), step.noun)

    def make(self, creator: Step, target: Target, template: Template | None = None) -> Attempt | None:
        """A new resource of the run's own. A template that is refused is repaired, briefly."""
        self._afford()
        template = template or self.template(creator)
        found = self.search.pursue(creator, [target], MAKING_TRIES, template, vary=False, again=True)
        if (
            not found
            and not template.other
            and any(b.input.required for b in creator.inputs if b.input.location == "body")
        ):
            # What it refers to may be allowed only once.
            return self.make(creator, target, replace(template, other=True))
        return _set_aside(found) if found and found.made and found.made.owned and found.made.usable else None

    def discard(self, instance: Instance | None) -> None:
        """A resource with odd values in it is not left for others to stumble on."""
        if instance and instance.owned and not instance.lost:
            instance.merit = -1
            if not self._is_an_older_one(instance):
                self.cleanup.delete(instance)

    def _is_an_older_one(self, instance: Instance) -> bool:
        """A create may answer with what the run had made before, which others still need."""
        key = identity(instance.fields, instance.kind)
        older = (
            one for one in self.store.of([instance.source]) if one.exchange.number < instance.exchange.number
        )
        return key is not None and any(
            one.parents == instance.parents and identity(one.fields, one.kind) == key for one in older
        )

    def _afford(self) -> None:
        if not self.open:
            raise OutOfBudget

    def verdict(self, check: str, step: Step, faults: Iterable[Fault] = ()) -> None:
        self.verdicts.ran(check, step.operation)
        self._faults += faults

    def judge(self, check: str, step: Step, expect: Expectation, exchange: Exchange) -> Check:
        """A pass counts the check as run. A failure does so once it is reported."""
        verdict = expect.check(exchange)
        if verdict:
            self.verdict(check, step)
        elif verdict.outcome == "undecided":
            self.not_run(check, step, verdict.reason)
        return verdict

    def report(self, *faults: Fault | None) -> None:
        self._faults += filter(None, faults)

    def not_run(self, check: str, step: Step, reason: str) -> None:
        self.verdicts.not_run(check, step.operation, reason)

    def later(self, conclude: Callable[[], object]) -> None:
        """For a verdict that waits for what the other probes of the stage show. It must send nothing."""
        self._conclusions.append(conclude)

    def conclude(self) -> None:
        conclusions, self._conclusions = self._conclusions, []
        for conclude in conclusions:
            conclude()

    def take_faults(self) -> list[Fault]:
        faults, self._faults = self._faults, []
        return faults
