"""Rerunning the findings of a saved report, with fresh resources and under the same safety rules."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from assay.api.checks.rerun import OF_ACCESS, OF_LISTS, OF_WRITES, Rerun, rerun
from assay.api.events import Stage
from assay.api.generate.mutations import MUTATIONS
from assay.api.job import Job
from assay.api.options import Options
from assay.api.plan import Phase, Plan, Step
from assay.api.report.model import Call, Finding, Report
from assay.api.state.resources import Resources, creates
from assay.api.templates import Template, template_from
from assay.errors import ConfigError
from assay.openapi import Operation

Outcome = Literal["reproduced", "gone", "undecided"]


@dataclass(frozen=True)
class Replayed:
    finding: Finding  # as it is now if it reproduced, otherwise as it was
    outcome: Outcome
    reason: str | None = None  # why it is undecided


class Replay(Job):
    """Iterate over it as over any job, then pass its report to `outcomes`."""

    def __init__(
        self,
        plan: Plan,
        options: Options,
        earlier: Report,
        ids: Sequence[str] = (),
        *,
        oracles: Path | None = None,
    ) -> None:
        if unknown := set(ids) - {finding.id for finding in earlier.findings}:
            raise ConfigError(f"The report has no finding {min(unknown)}.")
        self._earlier = earlier
        self.findings = [finding for finding in earlier.findings if finding.id in ids] or earlier.bugs
        # What the first run was told to leave alone stays so.
        tested = {result.operation.partition(" ")[2] for result in earlier.operations}
        untested = {operation.path for operation in plan.spec.operations} - tested
        options = replace(options, exclude=[*options.exclude, *(f"^{re.escape(path)}$" for path in untested)])
        steps = {step.operation.label: step for step in plan.steps if options.covers(step.operation)}
        known = [f for f in self.findings if all(label in steps for label in _labels(f))]
        super().__init__(plan, options, only=_needed(plan, options, known, steps), oracles=oracles)
        self._reruns = {
            finding.id: Rerun(
                finding.check,
                steps[finding.cases[0].operation],
                [
                    (steps[call.operation], self._template(finding, call))
                    for call in finding.chain[: finding.at + 1]
                ],
                finding.chain[finding.at].status,
            )
            for finding in known
        }

    def _template(self, finding: Finding, call: Call) -> Template:
        if call.recipe is None:
            return Template()
        renamed = json.dumps(call.recipe)
        renamed = (
            renamed.replace(self._earlier.token, self.runner.names.token) if self._earlier.token else renamed
        )
        try:
            template = template_from(json.loads(renamed))
            if template.mutated and template.mutated[1] not in MUTATIONS:
                raise ValueError
        except (KeyError, TypeError, ValueError):
            raise ConfigError(
                f"Finding {finding.id}: the template for {call.operation} is damaged."
            ) from None
        step = self.plan.step_of[self.plan.spec.by_label[call.operation]]
        # A fixed value in a write could be an id of the earlier run's, or anyone's.
        fixed = [
            slot for slot, edit in template.edits.items() if "const" in edit.rules and slot in step.bindings
        ]
        for slot in fixed if self.runner.options.guards(step) else ():
            template = template.edited(slot, rules={})
        return template

    def _probe(self) -> Iterator[Stage | None]:
        yield Stage("rerunning the findings")
        yield from rerun(self._context, list(self._reruns.values()))

    def outcomes(self, report: Report) -> list[Replayed]:
        return [self._outcome(finding, report) for finding in self.findings]

    def _outcome(self, finding: Finding, report: Report) -> Replayed:
        label, one = finding.cases[0].operation, self._reruns.get(finding.id)
        if not one:
            return Replayed(finding, "undecided", "its operations are no longer in the spec, or are left out")
        for now in report.findings:
            # A crash is still there although its message, and so its id, may be another.
            same = now.id == finding.id or (
                now.check == finding.check and now.check in ("no_server_error", *OF_ACCESS)
            )
            if same and any(case.operation == label for case in now.cases):
                return Replayed(replace(now, id=finding.id), "reproduced")
        result = next(result for result in report.operations if result.operation == label)
        own_phase = one.step.phase not in (Phase.USE, Phase.DELETE) and not one.chain[-1][1].mutated
        if one.judged or (own_phase and result.reached):
            return Replayed(finding, "gone")
        why = (
            f"{label} is {result.status}: {result.reason}"
            if result.reason
            else "the check could not be set up again"
        )
        return Replayed(finding, "undecided", why)


def _labels(finding: Finding) -> list[str]:
    return [finding.cases[0].operation, *(call.operation for call in finding.chain)]


def _needed(
    plan: Plan, options: Options, findings: Sequence[Finding], steps: dict[str, Step]
) -> set[Operation]:
    """The findings' operations, what they depend on, and what the checks read and delete resources with."""
    resources = Resources(plan, options)
    needed = {step.operation for step in plan.steps if step.phase is Phase.AUTH}
    for finding in findings:
        pending = [steps[label] for label in _labels(finding)]
        compares = finding.check in (*OF_WRITES, *OF_LISTS, *OF_ACCESS)
        seen: set[Step] = set()
        while pending:
            if (step := pending.pop()) in seen:
                continue
            seen.add(step)
            pending += [plan.step_of[edge.before] for edge in step.edges if edge.required]
            if compares and step.lists:
                pending += resources.creators(step)[:1]
            if compares and creates(step):
                operation = step.operation
                pending += [
                    *resources.readers[operation][:1],
                    *resources.listers(step),
                    *resources.removers[operation][:1],
                ]
        needed |= {step.operation for step in seen}
    return needed
