"""A report through its templates. The page reads without its script, which adds filter, graph and copying."""

import base64
import hashlib
import json
from collections import defaultdict
from contextlib import suppress
from http.client import responses
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from assay.api.plan import Plan
from assay.api.report.calls import MAX_RESPONSE
from assay.api.report.model import Call, Finding, Report, RootCause
from assay.api.report.page.graph import graph
from assay.api.report.rules import explain
from assay.api.report.visible import visible
from assay.wording import counted

MAX_INDENTED_DEPTH = 12
STATUSES = ("failed", "unreached", "blocked", "withheld", "passed")


def page(report: Report, plan: Plan) -> str:
    style, script = (
        (files(__package__) / name).read_text(encoding="utf-8") for name in ("page.css", "page.js")
    )
    policy = (
        f"default-src 'none'; style-src {_digest(style)}; script-src {_digest(script)}; img-src data:; "
        "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    )
    results = sorted(
        report.operations, key=lambda r: (STATUSES.index(r.status), r.operation.split(" ", 1)[::-1])
    )
    return (
        _environment()
        .get_template("page.html")
        .render(
            report=report,
            policy=policy,
            style=Markup(style),
            script=Markup(script),
            graph=graph(report, plan),
            statuses=[status for status in STATUSES if report.counts[status]],
            results=results,
            findings_of=_findings_by_operation(report),
            causes=_alike(report.root_causes),
            verdict=_verdict(report),
        )
    )


def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        finalize=lambda value: visible(value) if type(value) is str else value,
    )
    environment.globals |= {
        "explain": explain,
        "counted": counted,
        "request_text": _request,
        "response_text": _response,
        "status_line": _status,
    }
    environment.filters |= {"cut": _cut, "number": "{:,}".format}
    return environment


def _digest(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


def _verdict(report: Report) -> str:
    if report.error:
        return "Not finished"
    new = sum(finding.new for finding in report.bugs)
    known = f", {len(report.bugs) - new} known" * (len(report.bugs) > new)
    if not new:
        return f"No {'new ' * bool(known)}bugs{known}"
    return counted(new, "new bug" if report.has_baseline else "bug") + known


def _findings_by_operation(report: Report) -> dict[str, list[Finding]]:
    shown: dict[str, list[Finding]] = defaultdict(list)
    for finding in report.findings:
        for case in finding.cases:
            shown[case.operation].append(finding)
    return shown


def _alike(causes: list[RootCause]) -> list[dict[str, Any]]:
    """Those that came to the same end share a card."""
    by_reason: dict[str, list[RootCause]] = defaultdict(list)
    for cause in causes:
        by_reason[cause.reason].append(cause)
    sizes = [(sum(len(cause.blocks) for cause in alike), alike) for alike in by_reason.values()]
    return [{"blocked": n, "causes": alike} for n, alike in sorted(sizes, key=lambda pair: -pair[0])]


def _status(call: Call) -> str:
    return f"{call.status} {responses.get(call.status, '')}".strip() if call.status else "no answer"


def _request(call: Call) -> tuple[str, str]:
    """Its head and its body."""
    headers = "".join(f"\n{name}: {_cut(value, 300)}" for name, value in call.headers.items())
    return (
        f"{call.method} {_cut(call.target)}{headers}",
        f"\n\n{_cut(_indented(call.body))}" if call.body else "",
    )


def _response(call: Call) -> tuple[str, str]:
    kind = f"\nContent-Type: {call.content_type}" if call.content_type else ""
    received = _indented(call.response) + " …" * (len(call.response) >= MAX_RESPONSE)
    return _status(call) + kind, received and f"\n\n{received}"


def _cut(text: str, limit: int = 3000) -> str:
    return text if len(text) <= limit else f"{text[:limit]} … ({len(text):,} characters)"


def _indented(text: str) -> str:
    """Numbers are evidence, so a body is laid out anew only if they come back as they were written."""
    with suppress(ValueError, RecursionError):
        laid_out = json.dumps(json.loads(text), indent=2, ensure_ascii="\\u" in text)
        if "".join(laid_out.split()) == "".join(text.split()) and "  " * MAX_INDENTED_DEPTH not in laid_out:
            return laid_out
    return text
