"""The report as lines for a terminal, each with its style."""

import os
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from assay.scan.findings import Finding, Fix, Report
from assay.scan.project.describing import MAX_SHOWN, masked
from assay.scan.syntax import edits

Line = tuple[str, str]

MAX_ENTRANCES = 5

_COLOURS = {"high": "bold red", "medium": "bold yellow", "low": "bold"}
_DIFF_STYLES = {"-": "red", "+": "green", "@": "dim"}


def counted(number: int, noun: str, plural: str = "s") -> str:
    return f"{number:,} {noun}{plural * (number != 1)}"


def shown(path: Path) -> str:
    """As an editor or a terminal can open it."""
    return min(os.path.relpath(path), str(path), key=len) if path.is_absolute() else str(path)


def findings(report: Report) -> Iterator[Line]:
    """The gravest come last, where the eye is when the output ends."""
    for finding in sorted(
        report.findings, key=lambda f: (-f.exposure, ("low", "medium", "high").index(f.severity))
    ):
        yield from described(report, finding)
        yield "", ""


def described(report: Report, finding: Finding) -> Iterator[Line]:
    yield (
        f"{shown(finding.path)}:{finding.line}:{finding.span.column}: {finding.title}",
        _COLOURS[finding.severity],
    )
    labels = [finding.imported_from, finding.rule, finding.cwe and f"CWE-{finding.cwe}"]
    labels += [f"{finding.severity} severity", f"{finding.confidence} confidence"]
    yield "  " + ", ".join(str(label) for label in labels if label), "dim"
    yield f"  {finding.message}", ""
    if finding.entrances is not None:
        yield f"  {reached_through(finding)}", "bold" if finding.exposure == 0 else ""
    is_local = all(step.span.path == finding.path for step in finding.flow)
    places = [
        f"line {s.span.line}" if is_local else f"{shown(s.span.path)}:{s.span.line}" for s in finding.flow
    ]
    for number, (place, step) in enumerate(zip(places, finding.flow, strict=True)):
        yield f"    {place:<{max(map(len, places))}}  {step.note}", "cyan"
        if not number or places[number - 1] != place:
            yield f"      {step.code}", ""
    if not finding.flow:
        yield f"      {finding.code}", ""
    if finding.model_verdict:
        yield f"  Model: {finding.model_verdict}", "magenta"
    if finding.fix:
        yield from _fix(report, finding, finding.fix)
        return
    if finding.advice:
        yield f"  Advice: {finding.advice}", "bold"
    if finding.no_fix:
        yield f"  No patch: {finding.no_fix}.", "dim"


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
