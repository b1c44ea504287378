"""A report as SARIF: a result for each finding and operation, at its line in the spec."""

import hashlib
from collections.abc import Iterator
from pathlib import Path

from assay import sarif
from assay.api.oracles.faults import Kind
from assay.api.report.model import Case, Finding, Report
from assay.api.report.rules import explain
from assay.openapi.sources import is_url
from assay.wording import counted

_LEVELS: dict[Kind, sarif.Level] = {"bug": "error", "warning": "warning", "gap": "note"}


def sarif_log(report: Report) -> str:
    # Findings come worst first, so each rule takes the level of its worst.
    kinds: dict[str, Kind] = {}
    for finding in report.findings:
        kinds.setdefault(finding.check, finding.kind)
    shown = [(finding, case) for finding in report.findings for case in finding.cases]
    places = {
        result.operation: _place(result.file, result.line, "The operation") for result in report.operations
    }
    log = sarif.document(
        [_rule(check, kind) for check, kind in sorted(kinds.items())],
        [_result(finding, case, places.get(case.operation)) for finding, case in shown],
        _notifications(report),
        successful=not report.error,
    )
    for entry, (_, case) in zip(
        log["runs"][0]["results"], shown if report.has_baseline else (), strict=False
    ):
        entry["baselineState"] = "new" if case.new else "unchanged"
    return sarif.dumps(log)


def _rule(check: str, kind: Kind) -> sarif.Rule:
    title, meaning, advice, cwe = explain(check)
    tags = ["api", "security"] if cwe else ["api"]
    return sarif.Rule(check, title, meaning, f"{meaning} {advice}", _LEVELS[kind], [cwe] if cwe else [], tags)


def _place(file: str, line: int, message: str = "") -> sarif.Location:
    return sarif.Location(file if is_url(file) else Path(file), sarif.Region(max(line, 1)), message)


def _result(finding: Finding, case: Case, operation: sarif.Location | None) -> sarif.Result:
    here = _place(case.file, case.line)
    related = (
        [operation] if operation and (operation.file, operation.region) != (here.file, here.region) else []
    )
    if handler := case.handler:
        related.append(_place(handler.file, handler.line, f"Handled by {handler.function}"))
        related += [_place(flaw.file, flaw.line, f"{flaw.rule}: {flaw.message}") for flaw in handler.findings]
    first = case is finding.cases[0]
    quote = f' The spec says: "{finding.quote}"' if finding.quote and first else ""
    return sarif.Result(
        finding.check,
        f"{finding.title.rstrip('.')}. {case.operation}: {case.detail.rstrip('.')}.{quote}",
        here,
        _LEVELS[finding.kind],
        related,
        fingerprint=f"{finding.id}:{hashlib.sha256(ascii(case.operation).encode()).hexdigest()[:8]}",
        properties={
            "id": finding.id,
            "kind": finding.kind,
            "operation": case.operation,
            "curl": [call.curl for call in finding.chain] if first else [case.curl],
        },
    )


def _notifications(report: Report) -> Iterator[sarif.Notification]:
    if report.error:
        yield sarif.Notification(report.error, level="error")
    for cause in report.root_causes:
        yield sarif.Notification(
            f"{cause.operation} blocks {counted(len(cause.blocks), 'operation')}: it {cause.reason}"
        )
    for result in report.operations:
        if result.status == "unreached":
            yield sarif.Notification(
                f"{result.operation} was not reached: {result.reason}", _place(result.file, result.line)
            )
    for left in report.leftovers:
        yield sarif.Notification(f"Left on the server: {left.made_by}: {left.name} ({left.why})")
    yield from (sarif.Notification(note, level="note") for note in report.notes)
