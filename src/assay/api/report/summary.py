"""A report as lines for a terminal, each with its style. What matters most comes first."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from assay.api.report.model import Case, Finding, Report, Result
from assay.wording import counted

MAX_LISTED = 8
MAX_SUPPLIES = 3
MAX_CURL = 600

Line = tuple[str, str]


def summary(report: Report, *, verbose: bool = False) -> Iterator[Line]:
    limit = None if verbose else MAX_LISTED
    if causes := report.root_causes:
        yield "\nRoot causes", "bold"
        for cause in causes[:limit]:
            yield (
                f"  {cause.operation} blocks {counted(len(cause.blocks), 'operation')}: it {cause.reason}",
                "",
            )
            yield from ((f"      {label}", "dim") for label in cause.blocks if verbose)
        yield from _more(causes, limit)
    shown = [finding for finding in report.findings if finding.new or verbose]
    if bugs := [finding for finding in shown if finding.kind == "bug"]:
        yield "\nBugs", "bold"
        for finding in bugs:
            yield from in_full(finding, limit)
    for kind, title in (
        ("warning", "Warnings, which rest on a name, a habit or a single try"),
        ("gap", "Gaps in the spec"),
    ):
        if lesser := [finding for finding in shown if finding.kind == kind]:
            yield f"\n{title}", "bold"
            for finding in lesser[:limit]:
                yield from in_full(finding, None) if verbose else _in_brief(finding)
            yield from _more(lesser, limit)
    yield from _unreached([result for result in report.operations if result.status == "unreached"], limit)
    yield from _supplies(report, limit)
    yield from _withheld([result for result in report.operations if result.status == "withheld"], verbose)
    yield from _not_run(report.operations, limit)
    if report.leftovers:
        yield "\nLeft on the server", "bold"
        yield from ((f"  {left.made_by}: {left.name} ({left.why})", "yellow") for left in report.leftovers)
    if report.notes:
        yield "\nNotes", "bold"
        yield from ((f"  {note}", "") for note in report.notes[:limit])
        yield from _more(report.notes, limit)
    yield from _totals(report)
    if report.harmful:
        yield f"Existing data changed with {report.harmful}, so the run stopped.", "bold red"


def _more(items: Sequence[object], limit: int | None) -> Iterator[Line]:
    if limit and len(items) > limit:
        yield f"  and {len(items) - limit} more (--verbose lists them)", "dim"


def in_full(finding: Finding, limit: int | None) -> Iterator[Line]:
    first = finding.cases[0]
    grave = f"  {finding.severity}" if finding.severity in ("critical", "high") else ""
    yield f"\n  {finding.title}  [{finding.id}]{grave}", "bold red" if finding.kind == "bug" else "bold"
    yield f"    {first.operation}: {first.detail}", ""
    yield (
        f"    {finding.file}:{finding.line}"
        + (f': "{" ".join(finding.quote.split())[:200]}"' if finding.quote else ""),
        "dim",
    )
    yield from ((f"    {line}", "yellow") for line in handler_lines(first))
    if others := [case.operation for case in finding.cases[1:]]:
        rest = f" and {len(others) - limit} more" if limit and len(others) > limit else ""
        yield f"    Also in {', '.join(others[:limit])}{rest}", "dim"
    if len(finding.chain) > 1:
        runs = [(label, len(list(calls))) for label, calls in groupby(c.operation for c in finding.chain)]
        yield "    Chain: " + " -> ".join(label + f" (x{n})" * (n > 1) for label, n in runs), "dim"
    cut = limit and len(first.curl) > MAX_CURL
    yield (
        f"    {first.curl[:MAX_CURL]}... (--verbose has the whole line)" if cut else f"    {first.curl}",
        "cyan",
    )


def handler_lines(case: Case) -> Iterator[str]:
    yield from (case.traceback or "").splitlines()
    if handler := case.handler:
        yield f"Handled by {handler.function} at {handler.file}:{handler.line}"
        yield from (f"  {one.file}:{one.line}: {one.rule}: {one.message}" for one in handler.findings)


def _in_brief(finding: Finding) -> Iterator[Line]:
    more = f" and {len(finding.cases) - 1} more" if finding.cases[1:] else ""
    first = finding.cases[0].operation
    where = "" if first in finding.title and not more else f": {first}{more}"
    yield f"  {finding.title}{where}  [{finding.id}]", ""


def _unreached(results: Sequence[Result], limit: int | None) -> Iterator[Line]:
    by_reason: dict[str | None, list[str]] = {}
    for result in results:
        by_reason.setdefault(result.reason, []).append(result.operation)
    groups = sorted(by_reason.items(), key=lambda group: -len(group[1]))
    if groups:
        yield "\nUnreached", "bold"
    for reason, labels in groups[:limit]:
        more = f" and {len(labels) - 1} more" if labels[1:] and limit else ""
        yield f"  {labels[0] if limit else ', '.join(labels)}{more}: {(reason or '')[: limit and 160]}", ""
    yield from _more(groups, limit)


def _supplies(report: Report, limit: int | None) -> Iterator[Line]:
    """Those that block the most come first. What is only blocked needs none."""
    blocks = {cause.operation: len(cause.blocks) for cause in report.root_causes}
    lacking = [result for result in report.operations if result.supply and not result.blocked_by]
    lacking.sort(key=lambda result: -blocks.get(result.operation, 0))
    if lacking:
        yield "\nTo reach more, paste into assay.toml and fill in", "bold"
    for result in lacking[: limit and MAX_SUPPLIES]:
        yield from ((f"  {line}", "cyan") for line in (result.supply or "").splitlines())
    yield from _more(lacking, limit and MAX_SUPPLIES)


def _withheld(results: Sequence[Result], verbose: bool) -> Iterator[Line]:
    if results:
        yield "\nWithheld (--disposable sends them all; `allow` in assay.toml, single ones)", "bold"
    for reason in dict.fromkeys(result.reason for result in results):
        labels = [result.operation for result in results if result.reason == reason]
        more = f" and {len(labels) - 3} more" if labels[3:] and not verbose else ""
        yield f"  {', '.join(labels if verbose else labels[:3])}{more}: {reason}", ""


def _not_run(results: Sequence[Result], limit: int | None) -> Iterator[Line]:
    by_reason: dict[str, list[str]] = {}
    for result in results:
        for check, reason in result.not_run.items():
            by_reason.setdefault(reason, []).append(f"{check} on {result.operation}")
    groups = sorted(by_reason.items(), key=lambda group: -len(group[1]))
    if groups:
        yield "\nChecks that did not run", "bold"
    for reason, checks in groups[:limit]:
        more = f" and {len(checks) - 1} more" if checks[1:] and limit else ""
        yield f"  {checks[0] if limit else ', '.join(checks)}{more}: {reason[: limit and 160]}", ""
    yield from _more(groups, limit)


def _totals(report: Report) -> Iterator[Line]:
    counts = report.counts
    parts = [
        f"{counts[s]} {s}" for s in ("passed", "failed", "unreached", "blocked", "withheld") if counts[s]
    ]
    reach = f"Reached {report.reached} of {counted(len(report.operations), 'operation')}"
    effort = f"{counted(report.requests, 'request')}{f' in {report.seconds:.1f} s' if report.seconds else ''}"
    yield f"\n{reach} with {effort}: {', '.join(parts)}.", "bold"
    if missed := report.checks_not_run:
        yield f"{counted(report.checks_run, 'check')} ran on them, and {missed:,} did not run.", "bold"
    kinds = [
        counted(sum(f.kind == kind and f.new for f in report.findings), kind)
        for kind in ("bug", "warning", "gap")
    ]
    known = sum(not finding.new for finding in report.findings)
    style = "bold red" if report.exit_code else "bold green"
    yield ", ".join(kinds) + (f"; {known} more are in the baseline." if known else "."), style
