"""What every probe needs: requests that work, resources to aim them at, and a share of the budget."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from assay.api.auth.channel import Channel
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
from assay.api.oracles.faults import Fault
from assay.api.plan import Step
from assay.api.scenario.executor import Executor
from assay.api.scenario.verdicts import Verdicts
from assay.api.state.addressing import Addresses, Target
from assay.api.state.learning import Learner
from assay.api.state.names import Names
from assay.api.state.progress import Attempt, Draft, Progresses
from assay.api.state.resources import Resources
from assay.api.state.store import Account, Instance, Store
from assay.api.templates import Level, Template
from assay.openapi import Operation

SETTLING_SECONDS = 1.0  # Search indexes and replicas commonly lag by up to a second.
MAX_SETTLINGS = 3  # After so many waits that changed nothing, this server is taken not to lag.
MARGIN = 25  # requests that one probe may still send once it has begun
REQUESTS_TO_END = 4  # kept back for each operation that waits for the end of the run


@dataclass(kw_only=True)
class Context:
    options: Options
    names: Names
    store: Store
    values: Values
    budget: Budget
    session: Session
    channel: Channel
    resources: Resources
    addresses: Addresses
    learner: Learner
    progress: Progresses
    builder: Builder
    executor: Executor
    search: Search
    logins: Logins
    cleanup: Cleanup
    steps: Sequence[Step]
    still_to_run: int  # operations that wait for the end of the run

    def __post_init__(self) -> None:
        self._faults: list[Fault] = []
        self.excused: set[Exchange] = set()  # not to be judged, since another shows the same more simply
        self.cut_short: list[str] = []  # stages
        # Each check that came to a verdict: on which operation, and which of its inputs if on one alone.
        self.checked: set[tuple[str, Operation, str]] = set()
        self.verdicts = Verdicts()
        self.last_request = self.last_second = math.inf  # of the share that is being spent
        self._idle_waits = 0
        self._lags = False

    @property
    def reserve(self) -> int:
        return MARGIN + REQUESTS_TO_END * self.still_to_run

    @property
    def open(self) -> bool:
        budget, reserve = self.budget, self.reserve
        within = (
            budget.requests + budget.owed + reserve < self.last_request and budget.elapsed < self.last_second
        )
        return within and budget.affords(reserve)

    def reached(self) -> Iterator[Step]:
        return (step for step in self.steps if self.progress[step].success)

    def template(self, step: Step) -> Template:
        known = self.progress[step].success
        return known.draft.template if known else Template()

    def worked(self, steps: list[Step]) -> list[Step]:
        return [step for step in steps if self.progress[step].success]

    def target(self, step: Step) -> Target | None:
        """What it worked on, if that is still there; otherwise the like."""
        known = self.progress[step].success
        assert known
        draft = known.draft
        before = tuple(pick.instance for pick in draft.picks) or ((draft.subject,) if draft.subject else ())
        if all(instance is None or instance.usable for instance in before):
            return before
        now = self.search.targets(step)[0]
        return now if all(new or not old for new, old in zip(now, before, strict=False)) else None

    def draft(self, step: Step, target: Target, template: Template | None = None) -> Draft | None:
        try:
            return self.builder.draft(step, template or self.template(step), target)
        except Unbuildable:
            return None

    def send(
        self, step: Step, target: Target, template: Template | None = None, account: Account | None = None
    ) -> Attempt | None:
        """None if it could not be written, or the safety rules hold it back."""
        draft = self.draft(step, target, template)
        attempt = draft and self.executor.attempt(step, draft, account, counts=False)
        return attempt if attempt and attempt.exchange else None

    def on(
        self, step: Step, instance: Instance, template: Template | None = None, account: Account | None = None
    ) -> Exchange | None:
        attempt = self.send(step, self.addresses.targets(step, instance)[0], template, account)
        return attempt.exchange if attempt else None

    def page(self, step: Step, target: Target, template: Template | None = None) -> Page | None:
        attempt = self.send(step, target, template)
        return Page.of(attempt.exchange if attempt else None, step.noun)

    def make(self, creator: Step, target: Target, template: Template | None = None) -> Attempt | None:
        """A new resource of the run's own. A template that is refused is repaired, briefly."""
        template = template or self.template(creator)
        with self.executor.uncounted():
            found = self.search.pursue(creator, [target], 3, template, vary=False, again=True)
        return found if found and found.made and found.made.owned and found.made.usable else None

    def rich(self, step: Step) -> Template:
        return replace(self.template(step), level=Level.FULL)

    def lasting(self, look: Callable[[], list[Fault]]) -> list[Fault]:
        """The faults that are still there after a moment, since a write may take that long to show."""
        if not (faults := look()):
            return []
        if self._lags or self._idle_waits < MAX_SETTLINGS:
            self.budget.sleep(min(SETTLING_SECONDS, self.options.wait))
        again = {fault.cause: fault for fault in look()}
        self._lags |= not again
        self._idle_waits += 1
        return [again[fault.cause] for fault in faults if fault.cause in again]

    def verdict(self, check: str, step: Step, faults: list[Fault], about: str = "") -> None:
        self.checked.add((check, step.operation, about))
        self.verdicts.ran(check, step.operation)
        self._faults += faults

    def not_run(self, check: str, step: Step, reason: str) -> None:
        self.verdicts.not_run(check, step.operation, reason)

    def take_faults(self) -> list[Fault]:
        faults, self._faults = self._faults, []
        return faults
