"""What every probe needs: requests that work, resources to aim them at, and a share of the budget."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property

from assay.api.auth.accounts import Account
from assay.api.checks.views import Page
from assay.api.engine.runner import Runner
from assay.api.generate.filler import Draft, Unbuildable
from assay.api.http.exchange import Exchange
from assay.api.oracles.faults import Fault
from assay.api.plan import Step
from assay.api.scenario.executor import Attempt
from assay.api.state.addressing import Target
from assay.api.state.store import Instance
from assay.api.templates import Level, Template
from assay.openapi import Operation

SETTLING_SECONDS = 1.0  # Search indexes and replicas commonly lag by up to a second.
MAX_SETTLINGS = 3  # After so many waits that changed nothing, this server is taken not to lag.
MARGIN = 25  # requests that one probe may still send once it has begun
REQUESTS_TO_END = 4  # kept back for each operation that waits for the end of the run


class Context:
    def __init__(self, runner: Runner) -> None:
        self.runner, self.driver, self.search = runner, runner.driver, runner.search
        self._faults: list[Fault] = []
        self.excused: set[Exchange] = set()  # not to be judged, since another shows the same more simply
        self.cut_short: list[str] = []  # stages
        # Each check that came to a verdict: on which operation, and which of its inputs if on one alone.
        self.checked: set[tuple[str, Operation, str]] = set()
        self.last_request = self.last_second = math.inf  # of the share that is being spent
        self._idle_waits = 0
        self._lags = False

    @cached_property
    def _sweeps(self) -> int:
        return len(self.runner.cleanup.swept())

    @property
    def reserve(self) -> int:
        return MARGIN + REQUESTS_TO_END * self.runner.still_to_run + self._sweeps

    @property
    def open(self) -> bool:
        budget, reserve = self.driver.budget, self.reserve
        within = (
            budget.requests + budget.owed + reserve < self.last_request and budget.elapsed < self.last_second
        )
        return within and budget.affords(reserve)

    def reached(self) -> Iterator[Step]:
        return (step for step in self.runner.steps if self.driver.progress[step].success)

    def template(self, step: Step) -> Template:
        known = self.driver.progress[step].success
        return known.draft.template if known else Template()

    def worked(self, steps: list[Step]) -> list[Step]:
        return [step for step in steps if self.driver.progress[step].success]

    def target(self, step: Step) -> Target | None:
        """What it worked on, if that is still there; otherwise the like."""
        known = self.driver.progress[step].success
        assert known
        draft = known.draft
        before = tuple(pick.instance for pick in draft.picks) or ((draft.subject,) if draft.subject else ())
        if all(instance is None or instance.usable for instance in before):
            return before
        now = self.search.targets(step)[0]
        return now if all(new or not old for new, old in zip(now, before, strict=False)) else None

    def draft(self, step: Step, target: Target, template: Template | None = None) -> Draft | None:
        try:
            return self.driver.draft(step, template or self.template(step), target)
        except Unbuildable:
            return None

    def send(
        self, step: Step, target: Target, template: Template | None = None, account: Account | None = None
    ) -> Attempt | None:
        """None if it could not be written, or the safety rules hold it back."""
        draft = self.draft(step, target, template)
        attempt = draft and self.driver.attempt(step, draft, account, counts=False)
        return attempt if attempt and attempt.exchange else None

    def on(
        self, step: Step, instance: Instance, template: Template | None = None, account: Account | None = None
    ) -> Exchange | None:
        attempt = self.send(step, self.driver.addresses.targets(step, instance)[0], template, account)
        return attempt.exchange if attempt else None

    def page(self, step: Step, target: Target, template: Template | None = None) -> Page | None:
        attempt = self.send(step, target, template)
        return Page.of(attempt.exchange if attempt else None, step.noun)

    def make(self, creator: Step, target: Target, template: Template | None = None) -> Attempt | None:
        """A new resource of the run's own. A template that is refused is repaired, briefly."""
        template = template or self.template(creator)
        with self.driver.uncounted():
            found = self.search.pursue(creator, [target], 3, template, vary=False, again=True)
        return found if found and found.made and found.made.owned and found.made.usable else None

    def rich(self, step: Step) -> Template:
        return replace(self.template(step), level=Level.FULL)

    def lasting(self, look: Callable[[], list[Fault]]) -> list[Fault]:
        """The faults that are still there after a moment, since a write may take that long to show."""
        if not (faults := look()):
            return []
        if self._lags or self._idle_waits < MAX_SETTLINGS:
            self.driver.budget.sleep(min(SETTLING_SECONDS, self.driver.options.wait))
        again = {fault.cause: fault for fault in look()}
        self._lags |= not again
        self._idle_waits += 1
        return [again[fault.cause] for fault in faults if fault.cause in again]

    def verdict(self, check: str, step: Step, faults: list[Fault], about: str = "") -> None:
        self.checked.add((check, step.operation, about))
        self._faults += faults

    def take_faults(self) -> list[Fault]:
        faults, self._faults = self._faults, []
        return faults
