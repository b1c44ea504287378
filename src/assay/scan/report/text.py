"""The report as lines for a terminal, each with its style."""

import os
from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from assay.scan.findings import Finding, Fix, FlowStep, Span
from assay.scan.project.describing import MAX_SHOWN, masked
from assay.scan.project.report import Report
from assay.scan.rules import GRADES
from assay.scan.syntax import edits
from assay.wording import counted

Line = tuple[str, str]

MAX_ENTRANCES = 5
MAX_UNFOLDED = 6  # steps
KEPT_AT_ENDS = 2

_COLOURS = {"high": "bold red", "medium": "bold yellow", "low": "bold"}
_DIFF_STYLES = {"-": "red", "+": "green", "@": "dim"}


def shown(path: Path) -> str:
    """As an editor or a terminal can open it."""
    return min(os.path.relpath(path), str(path), key=len) if path.is_absolute() else str(path)


def findings(report: Report, *, folded: bool = True) -> Iterator[Line]:
    """The gravest come last, where the eye is when the output ends."""
    groups: dict[object, list[Finding]] = {}
    for finding in sorted(report.findings, key=lambda f: (-f.exposure, GRADES.index(f.severity))):
        groups.setdefault((finding.group or finding, finding.exposure), []).append(finding)
    for first, *others in groups.values():
        yield from described(report, first, folded=folded)
        if others:
            guard, more = _guard_step(first), counted(len(others), "finding")
            yield (
                f"  One guard, at {_place(guard.span)}, would also silence {more}:",
                "bold",
            )
        for other in others:
            lines = described(report, other, folded=folded, after=first if folded else None)
            yield from ((f"  {line}", style) for line, style in lines)
        yield "", ""


def _guard_step(finding: Finding) -> FlowStep:
    return next((step for step in finding.flow if step.is_guess), finding.flow[0])


def _place(span: Span, *, is_local: bool = False) -> str:
    if span.cell:
        return span.cell if is_local else f"{shown(span.path)}, {span.cell}"
    return f"line {span.line}" if is_local else f"{shown(span.path)}:{span.line}"


def described(
    report: Report, finding: Finding, *, folded: bool = True, after: Finding | None = None
) -> Iterator[Line]:
    """What `after` has said already is not said again."""
    column = "" if finding.span.cell else f":{finding.span.column}"
    yield f"{_place(finding.span)}{column}: {finding.title}", _COLOURS[finding.severity]
    labels = [finding.imported_from, finding.rule, finding.cwe and f"CWE-{finding.cwe}"]
    labels += [f"{finding.severity} severity", f"{finding.confidence} confidence"]
    if not (after and (after.confidence, after.message) == (finding.confidence, finding.message)):
        yield "  " + ", ".join(str(label) for label in labels if label), "dim"
        yield f"  {finding.message}", ""
    if finding.new_routes:
        yield f"  {new_routes(finding)}", "bold"
    if finding.entrances is not None:
        yield f"  {reached_through(finding)}", "bold" if finding.exposure == 0 else ""
    steps = [step for step in finding.flow if not (after and step in after.flow[:-1])]
    yield from _flow(finding, steps, folded=folded)
    if finding.code and not finding.flow:
        yield f"      {finding.code}", ""
    if finding.model_verdict:
        yield f"  Model: {finding.model_verdict}", "magenta"
    if finding.fix:
        yield from _fix(report, finding, finding.fix)
        return
    if finding.advice and not (after and not after.fix):
        yield f"  Advice: {finding.advice}", "bold"
    if finding.no_fix:
        yield f"  No patch: {finding.no_fix}.", "dim"


def _flow(finding: Finding, steps: list[FlowStep], *, folded: bool) -> Iterator[Line]:
    """Folded, a long flow keeps its ends, each guess, and the line that the finding is at."""
    is_local = all(step.span.path == finding.path for step in steps)
    places = [_place(step.span, is_local=is_local) for step in steps]
    is_long = folded and len(steps) > MAX_UNFOLDED

    def is_hidden(at: int) -> bool:
        is_telling = steps[at].is_guess or steps[at].span[:2] == finding.span[:2]
        return is_long and KEPT_AT_ENDS <= at < len(steps) - KEPT_AT_ENDS and not is_telling

    for hidden, run in groupby(range(len(steps)), is_hidden):
        if hidden:
            yield f"    ... {counted(len(list(run)), 'more step')} (--full-flows)", "dim"
        for at in () if hidden else run:
            yield f"    {places[at]:<{max(map(len, places))}}  {steps[at].note}", "cyan"
            if not at or places[at - 1] != places[at] or is_hidden(at - 1):
                yield f"      {steps[at].code}", ""


def new_routes(finding: Finding) -> str:
    names = [f"`{route.pattern or route.function}` in `{route.path}`" for route in finding.new_routes]
    more = f" and {len(names) - MAX_ENTRANCES} more" * (len(names) > MAX_ENTRANCES)
    return f"It was known, and is now also reached from {', '.join(names[:MAX_ENTRANCES])}{more}." * bool(
        names
    )


def reached_through(finding: Finding) -> str:
    if not finding.entrances:
        return "No operation of the spec is known to reach it."
    more = len(finding.entrances) - MAX_ENTRANCES
    named = ", ".join(map(str, finding.entrances[:MAX_ENTRANCES]))
    return f"Reached through {named}{f' and {more} more' * (more > 0)}."


def _fix(report: Report, finding: Finding, fix: Fix) -> Iterator[Line]:
    origin = ", from the model" if fix.origin == "model" else ""
    yield f"  Fix ({fix.confidence} confidence{origin}): {fix.description}", "bold"
    for line in edits.hunks(report.project.source(finding.hit.place.path), fix.edits, context=0):
        text = masked(line.partition("\n")[0].rstrip("\r"), report.secrets)
        yield (
            f"    {text[: 2 * MAX_SHOWN]}{'...' * (len(text) > 2 * MAX_SHOWN)}",
            _DIFF_STYLES.get(text[0], ""),
        )
    yield f"  Checked: {checked(fix)}.", "dim"


def checked(fix: Fix) -> str:
    passed = [name + (f" ({check.reason})" if check.reason else "") for name, check in fix.checks if check]
    undecided = [
        f'could not tell whether "{name}": {check.reason}' for name, check in fix.checks if not check
    ]
    not_run = [] if any(name == "tests pass" for name, _ in fix.checks) else ["tests not run"]
    return "; ".join([*passed, *undecided, *not_run])


def skipped(report: Report) -> Iterator[Line]:
    for path, reason, wholly in report.skipped:
        yield f"{'Not' if wholly else 'Partly'} scanned: {shown(path)}: {reason}.", "yellow"


def summary(report: Report) -> Iterator[Line]:
    severities = Counter(finding.severity for finding in report.findings)
    detail = ", ".join(
        f"{severities[grade]} {grade}" for grade in ("high", "medium", "low") if grade in severities
    )
    found = f"{counted(len(report.findings), 'finding')} ({detail})" if detail else "No findings"
    unread = sum(entry.wholly for entry in report.skipped)
    yield f"{found} in {counted(report.files, 'file')}{f'; {unread} not scanned' * bool(unread)}.", "bold"
    if report.unserved:
        some = counted(len(report.unserved), "operation")
        yield f"No handler was found for {some}, such as {report.unserved[0]}.", "yellow"
    if report.left_out:
        reasons = (
            f"{count} {reason}" + " (--min-confidence low)" * reason.endswith("confidence")
            for reason, count in report.left_out.items()
        )
        yield f"Not shown: {', '.join(reasons)}.", "dim"
