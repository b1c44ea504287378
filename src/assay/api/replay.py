"""Running the scenarios of a saved report again, with fresh resources and under the same safety rules."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from assay.api.engine.playback import Played, resend, run
from assay.api.http.budget import Stop
from assay.api.live import Live
from assay.api.options import Options
from assay.api.plan import Phase, Plan, Role
from assay.api.report.calls import Transcriber
from assay.api.report.model import Finding, Report
from assay.api.report.upgrading import scenario_of_calls
from assay.api.safety.recovery import Leftover
from assay.api.scenario.model import Scenario
from assay.api.scenario.stored import scenario_from
from assay.errors import ConfigError
from assay.evidence import Check

Outcome = Literal["reproduced", "gone", "undecided"]


@dataclass(frozen=True)
class Replayed:
    finding: Finding  # with the new requests, if it reproduced
    outcome: Outcome
    reason: str | None = None  # what failed, or why it is undecided


class Replay:
    """Setting `interrupt` ends it early, tidily."""

    def __init__(self, plan: Plan, options: Options, earlier: Report, ids: Sequence[str] = ()) -> None:
        if unknown := set(ids) - {finding.id for finding in earlier.findings}:
            raise ConfigError(f"The report has no finding {min(unknown)}.")
        self.findings = [finding for finding in earlier.findings if finding.id in ids] or earlier.bugs
        self.leftovers: list[Leftover] = []
        self.error: str | None = None
        self._plan, self._earlier, self._is_disposable = plan, earlier, options.disposable
        # What the first run was told to leave alone stays so.
        tested = {result.operation.partition(" ")[2] for result in earlier.operations}
        untested = {operation.path for operation in plan.spec.operations} - tested
        options = replace(options, exclude=[*options.exclude, *(f"^{re.escape(path)}$" for path in untested)])
        self._live = Live(plan, options, earlier.credentials)
        self.interrupt = self._live.interrupt

    def run(self) -> list[Replayed]:
        scenarios = {finding.id: self._scenario(finding) for finding in self.findings}
        played: dict[str, Played] = {}
        stopped = None
        try:
            self._live.open()
            for key, scenario in sorted(scenarios.items(), key=lambda entry: self._phase(entry[1])):
                if isinstance(scenario, Scenario):
                    played[key] = self._play(scenario)
                    self._live.take_exchanges()
        except Stop as stop:
            stopped, self.error = stop, f"The replay stopped: {self._live.mask(str(stop))}."
        finally:
            self.leftovers = self._live.close(stopped)
        transcriber = Transcriber.of(self._live.runner)
        return [
            _outcome(finding, played[finding.id], transcriber)
            if finding.id in played
            else Replayed(
                finding, "undecided", why if isinstance(why := scenarios[finding.id], str) else self.error
            )
            for finding in self.findings
        ]

    def _scenario(self, finding: Finding) -> Scenario | str:
        """Or else why there is none."""
        try:
            if finding.scenario:
                scenario = scenario_from(finding.scenario)
                harm = self._earlier.why_not_again(step.operation for step in scenario.steps)
                return harm if harm and not self._is_disposable else scenario
        except ValueError as error:
            raise ConfigError(f"The scenario of finding {finding.id} is damaged: {error}.") from None
        try:
            return scenario_of_calls(finding, self._earlier.token, self._plan)
        except ValueError as error:
            return str(error)

    def _phase(self, scenario: Scenario | str) -> tuple[bool, bool]:
        """What may wipe the server runs last, and what may degrade it next to last."""
        steps = scenario.steps if isinstance(scenario, Scenario) else ()
        known = filter(None, (self._plan.spec.by_label.get(step.operation) for step in steps))
        wipes = any(self._plan.step_of[operation].phase in (Phase.WIPE, Phase.DISABLE) for operation in known)
        return wipes, any(step.mutated for step in steps)

    def _play(self, scenario: Scenario) -> Played:
        playback = self._live.playback
        played = playback.play(scenario, shared=False, patient=True)
        if played.check.outcome != "undecided" or not played.exchanges:
            return played
        # A list may have been judged on rows that the report does not show being made.
        runner, step = self._live.runner, playback.player.step(scenario.subject.operation)
        creators = [creator for creator in runner.resources.creators(step) if creator.role is Role.CREATE]
        for creator in creators[:1]:
            with playback.playing() as play:
                if run(play, scenario).exchanges:
                    targets = runner.search.targets(creator, near=play.made)
                    runner.search.pursue(creator, targets[:1], 6)
                    return resend(play, scenario, [scenario.at])
        return played


def _outcome(finding: Finding, played: Played, transcriber: Transcriber) -> Replayed:
    check: Check = played.check
    if played.failed:
        expect = played.scenario.subject.expect
        cases = [replace(finding.cases[0], curl=transcriber.curl(played.exchange)), *finding.cases[1:]]
        now = replace(
            finding,
            chain=transcriber.calls(played.exchanges, played.exchange, expect),
            at=played.scenario.at,
            cases=cases,
        )
        return Replayed(
            now,
            "reproduced",
            transcriber.prose(f"{played.exchange.operation.label}: {check.reason}", played.exchange, expect),
        )
    if check and finding.obstacle:
        return Replayed(finding, "undecided", "its scenario did not show it even in the run that found it")
    if check and finding.kind == "bug" and finding.scenario and not finding.reproduced:
        return Replayed(finding, "undecided", "the run that found it ended before it had tried its scenario")
    return (
        Replayed(finding, "gone") if check else Replayed(finding, "undecided", transcriber.mask(check.reason))
    )
