"""The report as JSON."""

from typing import Any

from assay.scan.findings import Finding, Fix, Function
from assay.scan.project import baseline
from assay.scan.project.describing import masked
from assay.scan.project.report import Report
from assay.scan.syntax import edits

VERSION = 1

Json = dict[str, Any]


def document(report: Report) -> Json:
    return {
        "version": VERSION,
        "findings": [_finding(report, finding) for finding in report.findings],
        "files": report.files,
        "skipped": [
            {"path": report.relative(path), "reason": reason, "wholly": wholly}
            for path, reason, wholly in report.skipped
        ],
        "left_out": report.left_out,
    }


def _finding(report: Report, finding: Finding) -> Json:
    return {
        "rule": finding.rule,
        "title": finding.title,
        "cwe": finding.cwe,
        **finding.span._asdict(),
        "path": report.relative(finding.path),
        "cell": finding.span.cell or None,
        "severity": finding.severity,
        "confidence": finding.confidence,
        "message": finding.message,
        "code": finding.code,
        "function": finding.function.name or None,
        "entered_from": [_function(report, function) for function in finding.entered_from],
        "operations": None
        if finding.entrances is None
        else [entrance._asdict() for entrance in finding.entrances],
        "flow": [
            {
                "path": report.relative(span.path),
                "line": span.line,
                "column": span.column,
                "note": note,
                "code": code,
            }
            for span, note, code, *_ in finding.flow
        ],
        "fingerprint": finding.fingerprint,
        "identity": baseline.entry(finding),
        "new_routes": [route._asdict() for route in finding.new_routes],
        "group": finding.group or None,
        "imported_from": finding.imported_from,
        "model_verdict": finding.model_verdict,
        "advice": finding.advice,
        "fix": finding.fix and _fix(report, finding, finding.fix),
        "no_fix": finding.no_fix or None,
    }


def _function(report: Report, function: Function) -> Json:
    return function._asdict() | {"path": report.relative(function.path)}


def checks(fix: Fix) -> list[Json]:
    return [
        {"name": name, "outcome": check.outcome, "reason": check.reason or None} for name, check in fix.checks
    ]


def _fix(report: Report, finding: Finding, fix: Fix) -> Json:
    source = report.project.source(finding.hit.place.path)
    return {
        "description": fix.description,
        "secure_code": masked(edits.secure_code(source, fix.edits), report.secrets),
        "diff": masked(edits.diff(report.relative(finding.path), source, fix.edits), report.secrets),
        "confidence": fix.confidence,
        "origin": fix.origin,
        "checks": checks(fix),
    }
