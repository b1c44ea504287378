"""One finding on the page: what is wrong, the spec's words, and the requests that show it."""

import json
from contextlib import suppress
from http.client import responses

from assay.api.report.calls import MAX_RESPONSE
from assay.api.report.model import Call, Case, Finding, Handler
from assay.api.report.page.markup import Markup, Part, operation, tag
from assay.api.report.rules import explain
from assay.api.report.summary import count

MAX_BODY = 3000
MAX_INDENTED_DEPTH = 12

_SENDERS = {"other": "as a second user", "nobody": "no credentials"}


def finding_card(finding: Finding, *, is_open: bool, has_baseline: bool, has_credentials: bool) -> Markup:
    first, *others = finding.cases
    rule = explain(finding.check)
    heading = tag(
        "summary",
        tag("h3", finding.title),
        tag(
            "span.meta",
            operation(first.operation),
            bool(others) and tag("span", f"and {len(others)} more"),
            has_baseline
            and tag(f"span.badge.{'new' if finding.new else 'known'}", "new" if finding.new else "known"),
        ),
        tag("code.id", finding.id),
    )
    calls = [_call(call, n == finding.at, has_credentials) for n, call in enumerate(finding.chain)]
    expected = (finding.expect or {}).get("codes")
    body = tag(
        "div.body",
        tag("p.detail", first.detail, expected and f" Expected {' or '.join(map(str, expected))}."),
        tag(
            "figure",
            finding.quote and tag("blockquote", finding.quote),
            tag(
                "figcaption",
                "The spec, " if finding.quote else "In the spec: ",
                _place(finding.file, finding.line),
            ),
        ),
        _handler(first.handler),
        tag("h4", "The request" if len(calls) == 1 else f"The {len(calls)} requests that show it"),
        tag("ol.chain", calls),
        bool(others)
        and [tag("h4", f"Also in {count(len(others), 'operation')}"), tag("ul.cases", map(_case, others))],
        tag("p.advice", tag("b", rule.title), f" ({finding.check}). {rule.advice}"),
    )
    return tag(f"details.finding.{finding.kind}", heading, body, id=f"finding-{finding.id}", open=is_open)


def _place(file: str, line: int) -> Markup:
    return tag("code", f"{file}:{line}")


def _handler(handler: Handler | None) -> Part:
    if handler is None:
        return None
    flaws = [
        tag("li", tag("b", flaw.rule), f" {flaw.message} ", _place(flaw.file, flaw.line))
        for flaw in handler.findings
    ]
    where = tag("p", "Handled by ", tag("code", handler.function), " at ", _place(handler.file, handler.line))
    return tag("div.handler", where, bool(flaws) and tag("ul", flaws))


def _case(case: Case) -> Markup:
    heading = tag("summary", operation(case.operation), not case.new and tag("span.badge.known", "known"))
    inside = (
        tag("p", case.detail, " ", _place(case.file, case.line)),
        _handler(case.handler),
        _curl(case.curl),
    )
    return tag("li", tag("details", heading, tag("div.inside", inside)))


def _call(call: Call, is_faulty: bool, has_credentials: bool) -> Markup:
    status = f"{call.status} {responses.get(call.status, '')}".strip() if call.status else "no answer"
    heading = tag(
        "summary",
        operation(f"{call.method} {_cut(call.target, 160)}"),
        has_credentials and call.identity in _SENDERS and tag("span.badge", _SENDERS[call.identity]),
        tag("span.status", status),
    )
    headers = "".join(f"\n{name}: {_cut(value, 300)}" for name, value in call.headers.items())
    sent = f"\n\n{_cut(_indented(call.body), MAX_BODY)}" if call.body else ""
    received = _indented(call.response) + " …" * (len(call.response) >= MAX_RESPONSE)
    kind = f"\nContent-Type: {call.content_type}" if call.content_type else ""
    panes = tag(
        "div.panes",
        _pane("Request", f"{call.method} {_cut(call.target, MAX_BODY)}{headers}", sent),
        _pane("Response", status + kind, received and f"\n\n{received}"),
    )
    taken = [
        f"{'.'.join(map(str, take.path)) or 'the body'} comes from request {take.call + 1}"
        for take in call.takes
    ]
    inside = tag("div.inside", bool(taken) and tag("p.takes", "; ".join(taken), "."), panes, _curl(call.curl))
    return tag("li.faulty" if is_faulty else "li", tag("details", heading, inside, open=is_faulty))


def _pane(title: str, head: str, body: str) -> Markup:
    return tag("div", tag("h5", title), tag("pre", tag("span.head", head), body, tabindex=0))


def _curl(line: str) -> Markup:
    return tag("div.curl", tag("pre", line, tabindex=0), tag("button.copy", "Copy", type="button"))


def _cut(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[:limit]} … ({len(text):,} characters)"


def _indented(text: str) -> str:
    """Numbers are evidence, so a body is laid out anew only if they come back as they were written."""
    with suppress(ValueError, RecursionError):
        laid_out = json.dumps(json.loads(text), indent=2, ensure_ascii="\\u" in text)
        if "".join(laid_out.split()) == "".join(text.split()) and "  " * MAX_INDENTED_DEPTH not in laid_out:
            return laid_out
    return text
