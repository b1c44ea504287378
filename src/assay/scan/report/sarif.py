"""The report as SARIF, with flows and with fixes that any applier can make."""

from typing import Any

from assay import sarif
from assay.scan.findings import Finding, Span
from assay.scan.project import baseline
from assay.scan.project.describing import masked
from assay.scan.project.places import span_of
from assay.scan.project.report import Report
from assay.scan.report.document import checks
from assay.scan.report.reference import section
from assay.scan.report.text import new_routes, reached_through
from assay.scan.rules import RULES, Grade

_LEVELS: dict[Grade, tuple[sarif.Level, float]] = {
    "high": ("error", 8.5),
    "medium": ("warning", 6.0),
    "low": ("note", 3.5),
}


def log(report: Report) -> dict[str, Any]:
    rules = [
        sarif.Rule(
            rule.id,
            rule.title,
            rule.explanation,
            section(rule),
            level,
            [rule.cwe] if rule.cwe else [],
            ["security"],
            score,
        )
        for rule in RULES.values()
        for level, score in [_LEVELS[rule.severity]]
    ]
    foreign = {finding.rule: finding.cwe for finding in report.findings if finding.rule not in RULES}
    rules += [sarif.Rule(name, name, cwes=[cwe] if cwe else []) for name, cwe in foreign.items()]
    notes = [
        sarif.Notification(f"{'Not' if wholly else 'Partly'} scanned: {reason}.", sarif.Location(path))
        for path, reason, wholly in report.skipped
    ]
    results = [_result(report, finding) for finding in report.findings]
    return sarif.document(rules, results, notes, root=report.root, successful=report.files > 0)


def _location(span: Span, message: str = "") -> sarif.Location:
    return sarif.Location(span.path, sarif.Region(*span[1:5]), message)


def _result(report: Report, finding: Finding) -> sarif.Result:
    fixes = []
    # An edit cannot be masked and still apply.
    if (fix := finding.fix) and all(masked(edit.text, report.secrets) == edit.text for edit in fix.edits):
        spans = [span_of(report.project, finding.hit.place.path, edit.start, edit.end) for edit in fix.edits]
        replacements = [
            sarif.Replacement(span.path, sarif.Region(*span[1:5]), edit.text)
            for span, edit in zip(spans, fix.edits, strict=True)
        ]
        properties = {"confidence": fix.confidence, "origin": fix.origin, "checks": checks(fix)}
        fixes.append(sarif.Fix(fix.description, replacements, properties))
    verdict = {"modelVerdict": finding.model_verdict} if finding.model_verdict else {}
    entrances = finding.entrances
    operations = {} if entrances is None else {"operations": [entrance._asdict() for entrance in entrances]}
    cell = finding.span.cell and f"In {finding.span.cell}:"
    return sarif.Result(
        finding.rule,
        " ".join(
            filter(
                None,
                [cell, finding.message, new_routes(finding), reached_through(finding) if entrances else ""],
            )
        ),
        _location(finding.span),
        flow=[_location(step.span, step.note) for step in finding.flow],
        fixes=fixes,
        fingerprint=finding.fingerprint,
        properties={
            "confidence": finding.confidence,
            "identity": baseline.entry(finding),
            **verdict,
            **operations,
        },
    )
