"""Testing an API from end to end: run the plan, judge each exchange, and report."""

import math
import shlex
import threading
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from assay.api.auth.channel import CredentialsLost
from assay.api.auth.masking import Secrets
from assay.api.checks.custom import custom_faults
from assay.api.checks.judging import Judge
from assay.api.checks.schedule import Checks
from assay.api.engine.causes import by_root_cause, failed_operations, is_passing_outage
from assay.api.engine.confirming import Confirmer
from assay.api.engine.crashes import by_traceback
from assay.api.engine.examples import Example, Examples
from assay.api.engine.focus import needed_for
from assay.api.engine.fuzzing import Fuzzer
from assay.api.engine.outcomes import outcomes, partly_withheld
from assay.api.engine.playback import Playback
from assay.api.engine.refusals import REFUSALS, Refusals
from assay.api.engine.reproducing import Reproducer
from assay.api.engine.runner import Runner
from assay.api.engine.suspects import Suspects
from assay.api.events import Stage
from assay.api.http.availability import ServerLost
from assay.api.http.budget import Spent
from assay.api.http.error_parser import summarise
from assay.api.http.exchange import Exchange, Judged
from assay.api.options import Options
from assay.api.oracles import OracleBook
from assay.api.oracles.faults import Fault
from assay.api.plan import Plan
from assay.api.report.calls import Transcriber
from assay.api.report.findings import findings
from assay.api.report.model import Report, Result
from assay.api.report.privacy import redacted
from assay.api.safety import journal
from assay.api.scenario.history import History
from assay.errors import ConfigError
from assay.openapi import Operation
from assay.openapi.validation import Validator

if TYPE_CHECKING:
    from assay.model import Model

RESERVED_SHARE = 0.15  # of a budget, at most, for confirming findings; and as much for trying a suite's tests
LATE_SHARE = 0.35  # once every operation has had each kind of check


@dataclass(frozen=True)
class Answered:
    unmasked: Exchange = field(repr=False)
    reached: int  # operations so far
    operations: int
    secrets: Secrets = field(repr=False)

    @property
    def exchange(self) -> Exchange:
        return self.secrets.exchange(self.unmasked)


@dataclass(frozen=True)
class Found:
    """The first sign of a root cause. The title has its credentials masked."""

    kind: str
    title: str


Event = Stage | Answered | Found | Report


class Job:
    """Iterate over it for events; the last is the Report. Setting `interrupt` ends it early, tidily."""

    def __init__(
        self,
        plan: Plan,
        options: Options,
        *,
        oracles: Path | None = None,
        model: "Model | None" = None,
        single_call: bool = False,
        focus: Operation | None = None,
        examples: bool = False,
    ) -> None:
        """With `examples`, it also finds a scenario for each operation that it reaches, for a suite.

        With `focus`, it tests that operation, and uses others only to make what that one needs.
        """
        _check(plan, options)
        self.plan, self.options = plan, options
        self.interrupt = threading.Event()
        validator = Validator("response")
        self._book = OracleBook(plan.spec, oracles, validator=validator, wary=True)
        self._judge = Judge(self._book, validator)
        self.runner = Runner(
            plan, options, self.interrupt, needed_for(focus, plan, options) if focus else None
        )
        self._context = self.runner.context()
        self._context.focus = focus
        self._model, self._single_call = model, single_call
        self._model_notes: list[str] = []
        self.secrets = self.runner.secrets
        self.examples: list[Example] = []
        self._suspects, self._history, self._playback = Suspects(), History(plan), Playback(self.runner)
        self._reproducer = Reproducer(self._playback, self._history)
        self._confirmer = Confirmer(
            self._suspects, self._playback, self._reproducer, self.runner.budget, self.runner.availability
        )
        self._examples = Examples(self._reproducer, self._playback.recorder) if examples else None
        self._refusals, self._probed = Refusals(), False
        self._has_run_broadly = False
        self._repeating = False  # answers to a second try are not judged anew

    def __iter__(self) -> Iterator[Event]:
        reached, extras = set(), [self._probe]
        if model := self._model:
            # Imported here, since a run with no model has no use for pydantic's memory.
            from assay.api.engine.llm import ask_for_values
            from assay.api.oracles.llm import consult

            yield Stage("asking the model for oracles")
            model.hide(*self.secrets)
            operations = [step.operation for step in self.runner.steps]
            self._model_notes = consult(
                self._book, model, self.plan, operations, single_call=self._single_call
            ).notes
            extras.insert(0, lambda: ask_for_values(self.runner, model))
        judged = Judged()
        for event in self.runner.run(*extras, afterwards=self._afterwards):
            yield from self._found(self._context.take_faults())
            if isinstance(event, Stage):
                yield event
                continue
            self.secrets.learn(event)
            if event.ok:
                reached.add(event.operation)
                self._suspects.note_success(event)
            if not self._repeating and not event.during_outage:
                self._remember(event)
                yield from self._found(list(custom_faults(event)))
                yield from self._found(
                    self._judge.faults(event) if event not in self._context.excused else []
                )
            yield Answered(event, len(reached), len(self.runner.progress), self.secrets)
            if not self._suspects.holds(event):
                judged.add(event)
        yield from self._found(self._context.take_faults())
        yield redacted(self._report(), self.secrets)

    def _remember(self, exchange: Exchange) -> None:
        runner = self.runner
        self._history.note(exchange)
        self._judge.note(exchange)
        if self._examples:
            self._examples.note(exchange)
        if exchange.status not in REFUSALS and not self._context.verdicts.has_answer(exchange):
            self._context.verdicts.answered(exchange, self._book.kinds(exchange.operation))
        if not self._probed:
            self._refusals.note(exchange, is_users=exchange.identity == "user" or not runner.session.private)
            runner.budget.halt(self._refusals.total)

    def _probe(self) -> Iterator[Stage | None]:
        self._reserve()
        checks = self._checks
        for stage in chain(checks.run(), self._fuzz(checks), [Stage("asking again")]):
            if stage:
                yield None  # so that the last answers are judged
                yield from self._unjudged(self._confirmer.repeat())
                self._has_run_broadly = checks.has_run_broadly
                self._reserve()
            yield stage
        yield from self._unjudged(self._confirmer.settle())
        if refused := self._refusals.lasting:
            raise refused
        self._probed = True

    def _fuzz(self, checks: Checks) -> Iterator[Stage | None]:
        if self.options.fuzz:
            yield from Fuzzer(self._context, checks, self.options.fuzz).run()

    def _unjudged(self, work: Iterator[None]) -> Iterator[None]:
        budget = self.runner.budget
        self._repeating, reserved, budget.reserved = True, budget.reserved, self._context.to_end
        try:
            yield from work
            yield None  # so that its last answers are taken
        finally:
            self._repeating, budget.reserved = False, reserved

    def _afterwards(self) -> Iterator[Stage | None]:
        self.runner.budget.reserved = 0
        yield Stage("confirming the findings")
        yield from self._unjudged(self._confirmer.confirm())
        if self._examples:
            yield Stage("trying the tests of the suite")
            yield from self._unjudged(self._examples.try_each())

    def _found(self, faults: list[Fault]) -> Iterator[Found]:
        for fault in faults:
            self._context.verdicts.failed(fault.check, fault.operation)
        if new := self._suspects.add(map(by_traceback, faults)):
            self._reserve()
        for fault in new:
            yield Found(fault.kind, self.secrets.mask(fault.title))

    def _reserve(self) -> None:
        """Keep a part of a budget back for what comes after the checks."""
        budget, options = self.runner.budget, self.options
        if options.max_time or options.max_requests:
            by_time = options.max_time and budget.requests * options.max_time / budget.elapsed
            whole = min(limit for limit in (options.max_requests, by_time, math.inf) if limit)
            costs = self._confirmer.cost, self._examples.cost if self._examples else 0
            share = LATE_SHARE if self._has_run_broadly else RESERVED_SHARE
            budget.reserved = int(sum(min(cost, share * whole) for cost in costs))

    @cached_property
    def _checks(self) -> Checks:
        """Made once the operations have been reached, or the run has stopped before that."""
        return Checks(self._context)

    def _report(self) -> Report:
        runner, spec, stopped = self.runner, self.plan.spec, self.runner.stopped
        reached = {step.operation for step, progress in runner.progress.items() if progress.success}
        causes, transcriber = by_root_cause(self._suspects, reached), Transcriber.of(runner)
        for first, *_ in causes.values():
            first.scenario = first.scenario or self._confirmer.untried_scenario(first.fault)
        self.examples = [
            replace(one, scenario=transcriber.masked(one.scenario)) for one in self._examples or ()
        ]
        said = self.secrets.mask(str(stopped)) if stopped else None
        is_spent = not stopped or isinstance(stopped, Spent)
        unfinished = self._checks.account("the budget ended" if is_spent else f"the run stopped: {said}")
        results = [
            Result(
                outcome.operation.label,
                outcome.status,
                outcome.reached,
                outcome.requests,
                outcome.reason,
                outcome.blocked_by.label if outcome.blocked_by else None,
                outcome.operation.node.file,
                outcome.operation.node.line,
                self._context.verdicts.checks(outcome.operation),
                self._context.verdicts.missed(outcome.operation),
                outcome.supply,
            )
            for outcome in outcomes(runner, failed_operations(causes), said)
        ]
        error = self._error(said) or runner.client.failure
        return Report(
            title=spec.title,
            spec=spec.root.file,
            url=runner.client.base,
            seed=self.options.seed,
            disposable=self.options.disposable,
            token=runner.names.token,
            credentials=list(transcriber.credentials),
            requests=runner.budget.requests,
            seconds=round(runner.budget.elapsed, 2),
            operations=results,
            findings=findings(causes, transcriber),
            leftovers=self.runner.cleanup.leftovers(),
            notes=[
                *([f"The run ended early: {said}."] if said and not error else []),
                *self._notes(unfinished),
            ],
            error=error,
            harmful=runner.watch.culprit.operation.label if runner.watch.culprit else None,
        )

    def _notes(self, unfinished: list[str]) -> Iterator[str]:
        runner = self.runner
        # What an earlier run left in an application may have gone with its process.
        earlier = journal.unfinished(runner.journal.path.parent, runner.client.base)
        if runner.journal.open or (self.options.app is None and any(earlier)):
            command = shlex.join(["assay", "clean", "--url", runner.client.base, *self.options.code_flags])
            yield f"Resources made by a run may still be on the server. `{command}` deletes what it can."
        if unfinished and (not runner.stopped or isinstance(runner.stopped, Spent)):
            limit = "--max-requests" + " or --max-time" * bool(self.options.max_time)
            yield f"The budget ended before these were done: {'; '.join(unfinished)}. Raise {limit} for more."
        for outage in runner.availability.outages:
            sign = self.secrets.mask(outage.sign)[:200]
            yield f"The server was away for {outage.seconds:.0f} s, from {sign}."
        for suspect in filter(is_passing_outage, self._suspects):
            exchange = suspect.fault.exchange
            what = f"answered {exchange.status}" if exchange.status else "gave no answer"
            yield f"{exchange.operation.label} {what} once, and worked when it was sent again."
        yield from map(self.secrets.mask, (*runner.watch.notes(), *runner.cleanup.notes()))
        yield from filter(None, [partly_withheld(runner)])
        if runner.stopped and self._confirmer.has_untried:
            yield "The run ended before each bug was tried on fresh resources, so its test may not show it."
        yield from self._model_notes
        yield from self._book.problems
        covered = {step.operation.label for step in runner.progress}
        for problem in self.plan.spec.problems:
            if problem.operation in covered or problem.operation not in self.plan.spec.by_label:
                yield problem.message + (f" ({problem.operation})" if problem.operation else "")

    def _error(self, said: str | None) -> str | None:
        """Why the job could not be done, if so."""
        runner, stopped = self.runner, self.runner.stopped
        expected = runner.ending and (
            isinstance(stopped, ServerLost)
            or (isinstance(stopped, CredentialsLost) and runner.channel.accepted)
        )
        if said and not isinstance(stopped, Spent) and not expected:
            return f"The run stopped: {said}."
        if (
            runner.session.given
            and not runner.channel.accepted
            and runner.channel.are_rejected
            and any(e.status == 401 for e in runner.channel.rejected.values())
        ):
            return f"The run stopped: {self.secrets.mask(runner.channel.rejection())}."
        if any(progress.success for progress in runner.progress.values()):
            return None
        advice = self._why_nothing_succeeded(said)
        return f"No operation succeeded: {advice}{'.' * (advice[-1] != '?')}"

    def _why_nothing_succeeded(self, said: str | None) -> str:
        runner = self.runner
        statuses = {progress.failure.status for progress in runner.progress.values() if progress.failure}
        base = self.plan.spec.base_path
        lacking = [
            p for progress in runner.progress.values() for p in progress.lacks if not self.options.covers(p)
        ]
        failure = next((p.last_word for p in runner.progress.values() if p.last_word), None)
        withheld = next(((s, p.refusal) for s, p in runner.progress.items() if p.refusal), None)
        if withheld and statuses <= {400, 404, 422}:
            advice = f"{withheld[0].operation.label} was withheld: {withheld[1]}. --disposable sends it"
        elif lacking and statuses <= {400, 404, 422}:
            advice = f"they need what {lacking[0].label} gives, and that is left out"
        elif not statuses:
            advice = f"no request was sent{f': {said}' if said else ''}"
        elif statuses <= {401, 403}:
            advice = "the server refused every request. Give credentials with -H or --auth"
        elif statuses <= {404, 405} and base and not runner.client.base.endswith(base):
            advice = f"every answer was 404. The spec's server has the path {base}; should --url end in it?"
        elif failure and statuses <= {301, 302, 307, 308}:
            place = self.secrets.mask(failure.headers.get("location", "another address"))[:200]
            advice = f"the server redirects to {place}. Give the final address with --url"
        elif failure and statuses == {400}:
            advice = f"the server answered {self.secrets.mask(summarise(failure))[:200].rstrip('.')}"
        else:
            advice = f"the server answered {', '.join(str(s or 'nothing') for s in sorted(statuses))}"
        return advice


def _check(plan: Plan, options: Options) -> None:
    spec = plan.spec
    if not spec.operations:
        raise ConfigError(f"{spec.root.file} has no operations to test.")
    options.check_choices(spec.operations)
    if not any(map(options.covers, spec.operations)):
        raise ConfigError(
            "--include and --exclude leave no operation. They are searched in the spec's paths."
        )
    for label in (*options.allow, *options.values.keys() - {"*"}):
        if label not in spec.by_label:
            raise ConfigError(f"The configuration names {label!r}, which is not an operation of the spec.")


def run(plan: Plan, options: Options) -> Report:
    """Test the API and return what was found."""
    return next(event for event in Job(plan, options) if isinstance(event, Report))
