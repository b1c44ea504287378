"""The report as JSON, and as suggestions for a pull request."""

import re
from typing import Any

from assay.scan.findings import Finding, Fix, Function, Report
from assay.scan.project.describing import masked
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
            for span, note, code, _ in finding.flow
        ],
        "fingerprint": finding.fingerprint,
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


def review(report: Report) -> Json:
    """The body of GitHub's `POST /repos/{owner}/{repo}/pulls/{number}/reviews`."""
    from assay.scan.project.files import repository_of

    top, comments = repository_of(report.root) or report.root, []
    for finding in report.findings:
        source, path = report.project.source(finding.hit.place.path), finding.path.relative_to(top).as_posix()
        heading = f"**{_plain(finding.title)}** ({_plain(finding.rule)}). {_plain(finding.message)}"
        changes = list(edits.changes(source, finding.fix.edits)) if finding.fix else []
        if not finding.fix or any(
            masked(line, report.secrets) != line for change in changes for line in change.new
        ):
            comments.append(
                {
                    "path": path,
                    "line": finding.line,
                    "side": "RIGHT",
                    "body": f"{heading}\n\n{finding.advice}",
                }
            )
            continue
        for number, (line, old, new) in enumerate(changes, 1):
            if not old:  # A suggestion replaces lines, so an insertion takes the next one along.
                old = [source.line_text(line) + "\n"]
                new = new + old
            code = "".join(new).replace("\r\n", "\n").removesuffix("\n")
            fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
            part = f" (Part {number} of {len(changes)}: apply them all.)" if len(changes) > 1 else ""
            body = (
                f"{heading}\n\n{_plain(finding.fix.description)}{part}\n\n{fence}suggestion\n{code}\n{fence}"
            )
            span = {"start_line": line, "start_side": "RIGHT"} if len(old) > 1 else {}
            comments.append(
                {"path": path, **span, "line": line + len(old) - 1, "side": "RIGHT", "body": body}
            )
    count = len(report.findings)
    return {
        "event": "COMMENT",
        "body": f"Assay has {count} finding{'s' * (count != 1)}.",
        "comments": comments,
    }


def _plain(text: str) -> str:
    """Code spans stay. Outside them nothing becomes a link, a tag or a mention."""
    spans = re.split("(`[^`\n]+`)", text)
    return "".join(
        span if number % 2 else re.sub(r"([\\`*_\[\]<>#!])", r"\\\1", span).replace("@", "@\u200b")
        for number, span in enumerate(spans)
    )
