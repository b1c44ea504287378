"""Whether a value is invalid as the server receives it. Outside a JSON body, everything is text."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from assay.api.checks.context import Context
from assay.api.checks.views import View
from assay.api.http.encoding import text
from assay.api.http.exchange import Exchange, Request
from assay.api.oracles.expectations import Status
from assay.api.oracles.faults import Fault
from assay.api.oracles.predicates import show
from assay.api.oracles.record_expectations import value_at
from assay.api.plan import Input, Role, Step
from assay.api.plan.inputs import element
from assay.api.state.progress import Attempt, Sent
from assay.api.state.resources import kind_of
from assay.openapi import Schema
from assay.openapi.model import is_json
from assay.openapi.validation import Validator


def accepts_invalid(context: Context, step: Step, item: Input, attempt: Attempt) -> bool:
    """Judges the answer to a request in which this input was mutated."""
    exchange, bodies = attempt.exchange, step.operation.bodies
    assert exchange
    sent = attempt.draft.sent.get((item.location, item.path))
    body = bodies[attempt.draft.template.media % len(bodies)].schema if bodies else None
    keyword = broken_keyword(context.validator, item, sent, exchange.request, body) if item.path else None
    if not keyword:
        return False
    faults = [accepted(step, item, sent, keyword, exchange)] if exchange.ok else []
    context.verdict("rejects_invalid_input", step, faults)
    return exchange.ok


def broken_keyword(
    validator: Validator, item: Input, sent: Sent | None, request: Request, body: Schema | None
) -> str | None:
    """The keyword that the value breaks however it is read. None if it is valid, or might be."""
    in_json = item.location == "body" and is_json(request.headers.get("Content-Type", ""))
    if sent is None:
        is_needed = item.required and (not in_json or _breaks_the_body(validator, item, body, request))
        return "required" if is_needed else None
    if in_json and sent.value is None and not item.required:
        return None  # Nearly every server reads an optional null as "not given".
    if not in_json and sent.value in ("", [], {}):
        return None  # Written as nothing, or as a bare name.
    if in_json and not _breaks_the_body(validator, item, body, request):
        return None
    readings = [sent.value] if in_json else list(_readings(sent.value))
    verdicts = [validator.violations(item.schema, reading) for reading in readings]
    keywords = [verdict[0].keyword for verdict in verdicts if verdict]
    return min(keywords, key="type".__eq__) if len(keywords) == len(verdicts) else None


def _breaks_the_body(validator: Validator, item: Input, body: Schema | None, request: Request) -> bool:
    """What one branch of an anyOf rules out, another may allow."""
    violations = validator.violations(body, request.body) if body else None
    return any(f"{v.field}.".startswith(f"{item.name}.") for v in violations or ())


def _readings(value: Any) -> Iterator[Any]:
    parts = [list(_scalar_readings(item)) for item in (value if isinstance(value, list) else [value])]
    for way in (0, -1):
        items = [part[way] for part in parts]
        yield items
        yield from items[:1] if len(items) == 1 else ()


def _scalar_readings(value: Any) -> Iterator[Any]:
    written = text(value)
    yield written
    with suppress(ValueError):
        yield json.loads(written)


def accepted(step: Step, item: Input, sent: Sent | None, keyword: str, exchange: Exchange) -> Fault:
    """Keeping an invalid value is a bug. Ignoring or mending one is only laxer than the spec."""
    answer, label = View.of(exchange, step.noun), step.operation.label
    field = answer and answer.field_for(item.path)
    kept = value_at(answer.record, field) if answer and field else None
    shown = sent and sent.value not in (None, "", [], {}) and kept == sent.value
    stated = item.schema.get(keyword, element(item.schema).get(keyword))
    change = f"{item.name}={show(sent.value)[:60]}" if sent else f"{item.name} left out"
    inputs = "Bodies" if item.location == "body" else "Parameters"
    fault = Fault(
        "rejects_invalid_input",
        "gap",
        f"{inputs} {keyword}",
        f"{inputs} that break `{keyword}` are accepted",
        f"With {change}, which breaks `{keyword}`, it answered {exchange.status}.",
        exchange,
        item.schema.node,
        f"{keyword}: {stated}" if stated is not None and keyword != "required" else None,
        expect=Status(["4XX"]),
        severity="low",
    )
    if not shown or step.role is Role.READ or keyword == "format":
        return fault
    # A create and its updates share the code that validates a field, or that fails to.
    name = f"{' '.join(kind_of(step)) or label} {item.name}"
    return replace(
        fault, kind="bug", cause=name, title=f"A value that the spec rules out is stored as {name}"
    )
