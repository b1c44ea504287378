"""A whole run: its parts put together, and its phases in order."""

import threading
from collections.abc import Callable, Iterator, Sequence, Set
from contextlib import suppress
from functools import partial

from assay.api.auth.accounts import Accounts
from assay.api.auth.channel import Channel, CredentialsLost
from assay.api.auth.masking import Secrets
from assay.api.auth.pinned import PinnedSecrets
from assay.api.auth.session import Session
from assay.api.checks.context import Context
from assay.api.engine.leases import task_for
from assay.api.events import Stage
from assay.api.explore.cleanup import Cleanup
from assay.api.explore.logins import Logins
from assay.api.explore.search import Search
from assay.api.explore.visits import Visits
from assay.api.generate.builder import Builder
from assay.api.generate.values import Values
from assay.api.http.availability import Availability, ServerLost, await_server
from assay.api.http.budget import Budget, Interrupted, Spent, Stop
from assay.api.http.client import Client
from assay.api.http.exchange import Exchange
from assay.api.http.hooked import Hooked
from assay.api.http.workers import Workers
from assay.api.options import Options
from assay.api.plan import Phase, Plan, Role, Step
from assay.api.safety.effects import Effect
from assay.api.safety.gate import Gate
from assay.api.safety.guard import Guard
from assay.api.safety.journal import Journal, default_folder, user_digest
from assay.api.safety.ownership import Ownership
from assay.api.safety.readback import ReadBack
from assay.api.safety.reads import Reads
from assay.api.safety.removal import Removal
from assay.api.safety.undo import Undo
from assay.api.safety.verdicts import Verdicts
from assay.api.safety.watch import Watch
from assay.api.scenario.executor import Executor
from assay.api.state.addressing import Addresses
from assay.api.state.learning import Learner
from assay.api.state.names import Names
from assay.api.state.progress import Attempt, Progress
from assay.api.state.resources import Resources
from assay.api.state.store import Store
from assay.openapi import Operation

LAST_PHASES = (Phase.WIPE, Phase.SESSION_END, Phase.DISABLE)
OUTAGE_WAITS = 3  # times the `wait` option, for a server that has gone away
LAST_PATIENCE = 3.0  # seconds, once the run sends what is meant to stop the server
FIRST_TRIES = 10
PRODUCER_TRIES = 20
LATER_TRIES = 6
LEAD_TRIES = 12
MAX_ROUNDS = 8
MAX_TRIES = 30  # for one operation, after which no new round is spent on it

Work = Callable[[], Iterator[Stage | None]]


class Runner:
    def __init__(
        self, plan: Plan, options: Options, interrupt: threading.Event, only: Set[Operation] | None = None
    ) -> None:
        """With `only`, other operations are used just to read, make and delete what these need."""
        self.plan, self.options = plan, options
        self.names, self.store = Names(), Store()
        self.secrets = Secrets(token=self.names.token)
        self.secrets.add(self.names.password)
        self.values = Values(self.names, options.seed)
        self.workers = Workers(options.workers)
        self.budget = Budget(options.max_requests, options.max_time, interrupt, self.workers)
        self.client = Client(options, self.budget, self.secrets)
        self.session = Session(options, plan.spec.security_schemes, self.client, self.secrets)
        self.accounts = Accounts(self.session, self.secrets, self.names)
        self.resources = Resources(plan, options)
        self.progress = {step: Progress() for step in self.resources.steps}
        self.addresses = Addresses(self.store, self.resources, self.names, options)
        self.learner = Learner(
            self.store, self.resources, self.addresses, self.names, trusting=options.disposable
        )
        self.hooked = Hooked(options.hooks, self.secrets)
        self.builder = Builder(options, self.store, self.addresses, self.values, self.budget, self.hooked)
        verdicts = Verdicts(options, self.resources)
        self.gate = Gate(options, verdicts, self.store, self.addresses, self.names, self.session)
        self.availability = Availability(self.client, self.budget, OUTAGE_WAITS * options.wait)
        reads = [s for s in self.resources.steps if s.role is Role.READ and s.operation.method == "GET"]
        reads = [
            s for s in reads if s.operation in self.resources.usable and verdicts.effect(s) is Effect.READ
        ]
        self.channel = Channel(self.client, self.session, self.availability, self.workers, reads)
        folder = options.journal_folder or default_folder()
        token = self.names.token
        pinned = PinnedSecrets(options, self.secrets, self.hooked)
        self.journal = Journal(
            folder / f"{token}.jsonl", self.client.base, user_digest(options, token), pinned
        )
        safe_reads = Reads(verdicts, self.builder, self.progress)
        ownership = Ownership(options, self.budget, self.names, verdicts, self.addresses, safe_reads)
        self.undo = Undo(
            session=self.session,
            learner=self.learner,
            gate=self.gate,
            ownership=ownership,
            progress=self.progress,
            journal=self.journal,
            builder=self.builder,
        )
        self.watch = Watch(options, self.budget, self.session, verdicts, safe_reads)
        removal = Removal(
            options, self.budget, self.store, self.learner, self.resources, safe_reads, ownership, self.undo
        )
        self.guard = Guard(
            options=options,
            budget=self.budget,
            session=self.session,
            gate=self.gate,
            reads=safe_reads,
            ownership=ownership,
            undo=self.undo,
            removal=removal,
            watch=self.watch,
            read_back=ReadBack(
                options, self.budget, self.resources, self.addresses, self.builder, self.progress
            ),
        )
        self.executor = Executor(
            channel=self.channel,
            learner=self.learner,
            guard=self.guard,
            progress=self.progress,
            accounts=self.accounts,
            workers=self.budget.workers,
        )
        self.search = Search(
            store=self.store,
            resources=self.resources,
            addresses=self.addresses,
            progress=self.progress,
            builder=self.builder,
            executor=self.executor,
        )
        self.visits = Visits(
            store=self.store,
            resources=self.resources,
            addresses=self.addresses,
            gate=self.gate,
            progress=self.progress,
            builder=self.builder,
            search=self.search,
        )
        self.logins = Logins(
            store=self.store,
            session=self.session,
            resources=self.resources,
            addresses=self.addresses,
            learner=self.learner,
            progress=self.progress,
            undo=self.undo,
            builder=self.builder,
            search=self.search,
        )
        self.cleanup = Cleanup(
            workers=self.workers,
            options=self.options,
            names=self.names,
            secrets=self.secrets,
            store=self.store,
            session=self.session,
            resources=self.resources,
            addresses=self.addresses,
            learner=self.learner,
            progress=self.progress,
            undo=self.undo,
            removal=removal,
            watch=self.watch,
            executor=self.executor,
            search=self.search,
            logins=self.logins,
        )
        self.stopped: Stop | None = None
        self.ending = False  # it has come to the operations that may end its credentials
        usable = self.resources.usable
        self.steps = [
            s for s in plan.steps if s.operation in usable and (only is None or s.operation in only)
        ]
        self.still_to_run = len(self._of(*LAST_PHASES))  # at the very end

    def context(self) -> Context:
        return Context(
            options=self.options,
            names=self.names,
            store=self.store,
            values=self.values,
            budget=self.budget,
            session=self.session,
            resources=self.resources,
            addresses=self.addresses,
            progress=self.progress,
            builder=self.builder,
            executor=self.executor,
            search=self.search,
            logins=self.logins,
            cleanup=self.cleanup,
            steps=self.steps,
            still_to_run=self.still_to_run,
        )

    def run(self, *extras: Work, afterwards: Work | None = None) -> Iterator[Stage | Exchange]:
        """`extras` run once reach is secured, and `afterwards` once their resources are deleted.

        The clean-up runs however the iteration ends.
        """
        try:
            try:
                yield from self._reporting(self._explore(extras))
            except KeyboardInterrupt:
                self.stopped = Interrupted("interrupted")
            yield from self._reporting(self._tidy(self.cleanup.delete_resources()))
            if self.watch.culprit:  # It may have been one of those deletes, and cut the others short.
                yield from self._reporting(self._tidy(self.cleanup.delete_resources()))
            if afterwards and (not self.stopped or isinstance(self.stopped, Spent)):
                sent = self.budget.requests
                yield from self._reporting(afterwards())
                if self.budget.requests > sent:
                    yield from self._reporting(self._tidy(self.cleanup.delete_resources()))
            yield from self._reporting(self._tidy(self.cleanup.look_back()))
            if not self.stopped or isinstance(self.stopped, Spent):
                yield from self._reporting(self._end())
            yield from self._reporting(self._tidy(self.cleanup.delete_accounts()))
        except (GeneratorExit, Exception):
            with suppress(Stop):
                for work in (self.cleanup.delete_resources(), self.cleanup.delete_accounts()):
                    list(self._tidy(work))
            raise
        finally:
            self.stopped = self.budget.halted or self.stopped
            self.journal.close()
            self.client.close()

    def _reporting(self, work: Iterator[Stage | None]) -> Iterator[Stage | Exchange]:
        unreported = self.channel.unreported
        while True:
            try:
                stage = next(work, False)
            except Stop as stop:
                self.stopped = stop if not self.stopped or isinstance(self.stopped, Spent) else self.stopped
                stage = False
            while unreported:
                yield unreported.popleft()
            if stage is False:
                return
            if isinstance(stage, Stage):
                yield stage

    def _of(self, *phases: Phase) -> list[Step]:
        return [step for step in self.steps if step.phase in phases]

    def _open(self, steps: Sequence[Step]) -> list[Step]:
        progress = self.progress
        return [step for step in steps if not progress[step].success and not progress[step].unbuildable]

    def _explore(self, extras: Sequence[Callable[[], Iterator[Stage | None]]]) -> Iterator[Stage | None]:
        await_server(self.client, self.options, self.budget)
        self.session.fetch()
        using, deleting = self._of(Phase.AUTH, Phase.USE), self._of(Phase.DELETE)
        yield Stage("creating and using")
        to_come = len(using) + len(deleting)

        def first_visit(step: Step) -> None:
            nonlocal to_come
            roomy, to_come = self.budget.affords(3 * to_come), to_come - 1
            self._visit(step, (PRODUCER_TRIES if step.fan_out else FIRST_TRIES) if roomy else 3, enrich=roomy)

        def later_visit(step: Step) -> None:
            if self.progress[step].sent < 2 * MAX_TRIES and self.budget.affords(
                LATER_TRIES + 4 * len(deleting)
            ):
                self._visit(step, LATER_TRIES, thorough=True)

        def follow_leads(step: Step) -> None:
            # An operation that blocks many others is worth more tries.
            tries = min(LEAD_TRIES + step.fan_out, 3 * LEAD_TRIES)
            worthwhile = step.role is not Role.LOG_IN and self.progress[step].sent < MAX_TRIES + 2 * tries
            if worthwhile and self.budget.affords(tries + 4 * len(deleting)):
                self._enrich(step, self.visits.follow_leads(step, tries))

        def delete(step: Step) -> None:
            self._visit(step, LATER_TRIES, thorough=self.budget.affords(3 * len(deleting)))

        yield from self._each(using, first_visit)
        yield Stage("retrying what was blocked")
        for _ in range(MAX_ROUNDS):
            waiting = self._open(using)
            yield from self._each(waiting, later_visit)
            yield from self._each(self._open(waiting), follow_leads)
            if len(self._open(waiting)) == len(waiting):
                break
        yield Stage("deleting")
        yield from self._each(deleting, delete)
        yield from self._each(self._open(deleting), follow_leads)
        for extra in extras:
            yield from extra()

    def _each(self, steps: Sequence[Step], visit: Callable[[Step], None]) -> Iterator[None]:
        for _ in self.workers.run(task_for(step, partial(visit, step)) for step in steps):
            yield None

    def _visit(self, step: Step, limit: int, *, thorough: bool = False, enrich: bool = True) -> None:
        if step.role is Role.LOG_IN:
            self.logins.visit(step)
            return
        found = self.progress[step].success
        found = found or self.visits.visit(step, limit, thorough=thorough)
        self._enrich(step, found, richer=enrich)
        entering = self._open(self._of(Phase.AUTH)) if step.role is Role.SIGN_UP else step.phase is Phase.AUTH
        if not entering:
            self.logins.adopt()

    def _enrich(self, step: Step, found: Attempt | None, *, richer: bool = True) -> None:
        if found and found.made:
            self.cleanup.rehearse(step, found.made)
        if found and richer and step.role is Role.CREATE and found.made:
            self.visits.enrich(step, found)

    def _tidy(self, work: Iterator[None]) -> Iterator[Stage | None]:
        """What was made is deleted even when the budget is spent or the user has interrupted."""
        if isinstance(self.stopped, ServerLost | CredentialsLost):
            return
        yield Stage("cleaning up")
        self.budget.enforced = False
        try:
            yield from work
        finally:
            self.budget.enforced = True

    def _end(self) -> Iterator[Stage | None]:
        self.ending, self.availability.patience = True, min(self.options.wait, LAST_PATIENCE)
        yield Stage("running what destroys data or ends the session")
        if self.options.disposable:
            self.addresses.foreign_allowed = True
            for step in self._open(self._of(Phase.USE, Phase.DELETE)):
                if step.role in (Role.CHANGE, Role.DELETE) and self._has_foreign_subject(step):
                    self.search.pursue(step, self.addresses.targets(step), 3)
                    yield None
        for step in self._open(self._of(*LAST_PHASES)):
            wiped = any(self.progress[wipe].success for wipe in self._of(Phase.WIPE))
            account = self.logins.own_account(wiped=wiped) if step.phase is Phase.SESSION_END else None
            if refusal := self.gate.refusal(step, account=account):
                self.progress[step].refusal = refusal
            else:
                found = self.search.pursue(step, self.addresses.targets(step), FIRST_TRIES, account=account)
                found = found or (None if account else self.visits.follow_leads(step, LEAD_TRIES))
                if found and account and account.instance and step in self.undo.self_removers:
                    self.learner.forget(account.instance)
                    self.undo.record()
            yield None

    def _has_foreign_subject(self, step: Step) -> bool:
        subjects = [target[-1] for target in self.addresses.targets(step) if target]
        return bool(subjects) and all(subject and not subject.owned for subject in subjects)
