"""The checks that every exchange gets: no server error, and a response as the spec describes it."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from assay.api.checks.headers import header_faults
from assay.api.checks.views import is_trimmed
from assay.api.generate.mutations import MUTATIONS, Mutation
from assay.api.http.error_parser import parse_errors, summarise
from assay.api.http.exchange import Exchange
from assay.api.http.streams import BrokenRecord, is_stream
from assay.api.oracles.expectations import ContentType, FitsSchema, HasNoMatch, Hidden, IsJson, Status
from assay.api.oracles.faults import Fault, Kind, sentence
from assay.api.oracles.response_expectations import RecordsFitSchema, record_schema, stream_violations
from assay.api.plan.inputs import element, fields_of
from assay.api.plan.words import split, vocabulary
from assay.openapi import Media, Operation, Response, Schema
from assay.openapi.model import essence, is_json
from assay.openapi.validation import Validator, Violation

MAX_SHOWN = 120

_GENERIC = vocabulary(
    "internal server error an a unexpected occurred something went wrong the request exception unknown "
    "please try again later failed has have been on our side we re sorry bad gateway service unavailable "
    "500 http status programmatic developers team informed notified contact support administrator your "
    "while processing to it is was encountered and unable complete either overloaded or there in application"
)
_SWITCHED_OFF = re.compile(
    r"\b(?:disabled|not (?:enabled|configured)|(?:turned|switched) off)\b", re.IGNORECASE
)
_WAITING = vocabulary("wait watch poll longpoll")
_EXCEPTION = re.compile(r"\w(?:Error|Exception)\b")
_PREAMBLE = re.compile(r"(?:\W*(?:\d{3}|internal server error|an error occurred|error)\b)+\W*", re.IGNORECASE)
# Where a stack trace or an error page begins.
_TRAILER = re.compile(r"\s/\S+\.\w+:\d+|<!doctype|\sat \S+\(", re.IGNORECASE)
_PARTICULARS = re.compile(r"""\S*assay\S*|"[^"]*"|'[^']*'|\[[^\]]*\]|\S*\d\S*""", re.IGNORECASE)
_NO_TRACE = HasNoMatch(
    r"Traceback \(most recent call last\)|goroutine \d+ \[running\]"
    r"|(?:\s|\\t)at [\w$.<>]{1,200} ?\([^()\s]{1,200}\.(?:java|kt|scala|[cm]?js|ts):\d+(?::\d+)?\)"
    r"|\.cs:line \d+|\.rb:\d+:in |#\d+ \S{1,200}\.php\(\d+\)"
)
# Ids in stored baselines were made from these words.
_STORED_CAUSES = {"surrogate": "half a character"}
_JSON_TYPES = {dict: "an object", list: "an array", str: "a string", bool: "a boolean", type(None): "null"}


def always(exchange: Exchange, validator: Validator) -> Iterator[Fault]:
    status, response = exchange.status, exchange.operation.response_for(exchange.status)
    bodiless = exchange.operation.method == "HEAD" or status in (204, 205, 304)
    if faults := list(by_status(exchange)):
        yield from faults
    elif response and not exchange.error:
        yield from header_faults(exchange, response)
        if response.content and not bodiless:
            yield from _content(exchange, response, validator)
    yield from _stack_trace(exchange)


def by_status(exchange: Exchange) -> Iterator[Fault]:
    operation, status = exchange.operation, exchange.status
    response = operation.response_for(status)
    if exchange.error and not exchange.unrecorded:
        yield from _unanswered(exchange)
    elif status == 501 and "501" not in operation.responses:
        title, detail = (
            "Documented operations are not implemented",
            f"It answered {summarise(exchange)[:300]}",
        )
        yield Fault("documented_status", "gap", "501", title, detail, exchange, operation.node)
    elif status >= 500 and not _is_deliberate(exchange):
        yield _server_error(exchange)
    elif exchange.traceback and status < 500:
        detail = f"It answered {status}, and then raised an exception."
        yield replace(_server_error(exchange), detail=detail)
    elif response is None and operation.responses and not _goes_without_saying(exchange):
        title = f"Status {status} is not documented"
        detail = f"It answered {status}; the spec lists {', '.join(operation.responses)}."
        node, expect = operation.node["responses"], Status(list(operation.responses))
        yield Fault("documented_status", "gap", str(status), title, detail, exchange, node, expect=expect)


def _is_deliberate(exchange: Exchange) -> bool:
    """The spec foresees it, or the server says that the feature is switched off."""
    is_documented = exchange.status in (501, 503) and str(exchange.status) in exchange.operation.responses
    return is_documented or (exchange.status == 503 and bool(_SWITCHED_OFF.search(summarise(exchange))))


def _goes_without_saying(exchange: Exchange) -> bool:
    stranger = exchange.identity != "user" and exchange.operation.secured
    return exchange.status == 429 or (stranger and exchange.status in (401, 403))


def _unanswered(exchange: Exchange) -> Iterator[Fault]:
    error, label = str(exchange.error), exchange.operation.label
    if "larger than" not in error and "be sent" not in error:
        detail = f"{error[0].upper()}{error[1:].rstrip('.')}."
        is_waiting = error.startswith("no answer within") and _waits_by_design(exchange.operation)
        kind: Kind = "warning" if is_waiting else "bug"
        yield Fault(
            "answers",
            kind,
            label,
            f"{label} gives no whole answer",
            detail,
            exchange,
            exchange.operation.node,
        )


def _waits_by_design(operation: Operation) -> bool:
    """A stream or a long poll is silent until something happens."""
    streams = any(is_stream(media.type) for one in operation.responses.values() for media in one.content)
    return streams or not _WAITING.isdisjoint(split(operation.path.rpartition("/")[2]))


def error_message(exchange: Exchange) -> str:
    """What the server says of a crash, without the words and the stack trace around that."""
    said = max((message.text for message in parse_errors(exchange)), key=len, default="")
    if "html" in exchange.content_type and not _EXCEPTION.search(said):
        return ""  # An error page apologises alike for every cause.
    if wrapped := re.match(r'\{"\w+":"(.*?)(?:"[,}]|$)', said):
        said = wrapped[1]  # JSON that is cut short, or has something else written after it
    return _TRAILER.split(said[preamble.end() :] if (preamble := _PREAMBLE.match(said)) else said)[0]


def in_general(message: str) -> str:
    """Without what varies between requests."""
    return re.sub(r"…(\W*…)+", "…", " ".join(_PARTICULARS.sub("…", message).split()))


def is_specific(message: str) -> bool:
    return len(set(split(message)) - _GENERIC) > 1


def error_signature(exchange: Exchange) -> str | None:
    """None if the server's message names no cause."""
    general = in_general(error_message(exchange))[:MAX_SHOWN]
    return general if is_specific(general) else None


def cause_of(mutation: Mutation) -> str:
    return _STORED_CAUSES.get(mutation.name, mutation.what)


def _server_error(exchange: Exchange) -> Fault:
    operation, signature = exchange.operation, error_signature(exchange)
    cause, title = operation.label, f"{operation.label} answers {exchange.status}"
    detail = f"It answered {summarise(exchange)[:300]}"
    if mutated := exchange.request.template and exchange.request.template.mutated:
        (location, path), mutation = mutated[0], MUTATIONS[mutated[1]]
        name = ".".join(path) or f"the {location}"
        if mutation.name == "given":  # Valid values of two inputs have nothing in common.
            cause = change = f"{name} given"
            title = f"Server error when {name} is given"
        else:
            cause, change = cause_of(mutation), f"{mutation.what} in {name}"
            title = f"Server error on {mutation.what}"
        detail = f"With {change}, i{detail[1:]}"
    if signature:
        cause, title = signature, f"Server error: {signature}"
    return Fault("no_server_error", "bug", cause, title, detail, exchange, operation.node)


def _content(exchange: Exchange, response: Response, validator: Validator) -> Iterator[Fault]:
    actual, media = essence(exchange.content_type), response.media_for(exchange.content_type)
    fault = partial(Fault, exchange=exchange, node=response.node, expect=IsJson())
    if not exchange.content and not is_stream(actual):
        if exchange.ok and any(
            m.schema and is_json(m.type) and m.schema.type != "string" for m in response.content
        ):
            detail = f"Its {exchange.status} response has no body."
            yield fault("documented_content_type", "gap", "empty", "A documented body is absent", detail)
        return
    if media is None:
        listed = [essence(media.type) for media in response.content]
        title = f"Content type {actual or '(none)'} is not documented"
        detail = (
            f"Its {exchange.status} response is {actual or 'untyped'}; the spec lists {', '.join(listed)}."
        )
        expect = ContentType(listed)
        yield fault("documented_content_type", "gap", actual, title, detail, expect=expect)
        media = next((m for m in response.content if is_json(m.type) and is_json(actual)), None)
    if media and is_stream(actual):
        yield from _records(exchange, media)
        return
    if not media or not media.schema or not is_json(actual) or media.schema.format == "binary":
        return
    if not exchange.has_json:
        label = exchange.operation.label
        detail = f"Its {exchange.status} response is sent as {actual} but cannot be read as JSON."
        kind: Kind = "gap" if media.schema.type == "string" else "bug"
        yield fault("body_fits_schema", kind, f"json {label}", f"{label} sends broken JSON", detail)
        return
    yield from _leaks(exchange, media.schema)
    found = validator.violations(media.schema, exchange.json)
    if found is None and exchange.ok:
        title = "Bodies could not be held against their schema"
        detail = f"Its {exchange.status} response was not checked: the schema is broken or too costly."
        yield fault("body_fits_schema", "gap", "unchecked", title, detail, expect=FitsSchema((), "type"))
    violations = {
        (v.field, v.keyword): v
        for v in reversed(found or ())
        if not (v.keyword == "required" and is_trimmed(exchange))
    }
    for violation in reversed(violations.values()):
        yield _misfit(exchange, media.schema, violation)


def _records(exchange: Exchange, media: Media) -> Iterator[Fault]:
    schema, label = record_schema(media), exchange.operation.label
    if not schema:
        return
    try:
        violations = stream_violations(exchange, media, schema)
    except BrokenRecord as broken:
        title = f"{label} sends broken JSON"
        detail = f"A record of its stream cannot be read as JSON: {str(broken)[:MAX_SHOWN]}"
        expect = RecordsFitSchema()
        yield Fault(
            "body_fits_schema", "bug", f"json {label}", title, detail, exchange, schema.node, expect=expect
        )
        return
    for violation in {(v.field, v.keyword): v for v in violations}.values():
        expect = RecordsFitSchema(tuple(key for key in violation.path if isinstance(key, str)))
        yield replace(_misfit(exchange, schema, violation), expect=expect)


def _stack_trace(exchange: Exchange) -> Iterator[Fault]:
    """Only in an error: a successful answer may be a log, or a record of some failure."""
    if exchange.status >= 400 and (verdict := _NO_TRACE.check(exchange)).outcome == "failed":
        title, node = "Error responses show a stack trace", exchange.operation.node
        yield Fault(
            "no_stack_trace",
            "warning",
            "trace",
            title,
            sentence(verdict.reason),
            exchange,
            node,
            expect=_NO_TRACE,
        )


def locate(root: Schema, path: tuple[str | int, ...]) -> tuple[Schema, str]:
    """The schema at a path, and a name for it that is the same whichever operation leads there."""
    schema, name = root, root.name or ""
    for key in path:
        name = schema.name or name
        if isinstance(key, int):
            schema = schema.items or schema
        else:
            known = fields_of(schema).get(key)
            schema, name = (
                known or schema.additional or schema,
                f"{name}.{key if known or not schema.additional else '*'}".lstrip("."),
            )
    return schema, name


def _misfit(exchange: Exchange, root: Schema, violation: Violation) -> Fault:
    schema, name = locate(root, violation.path)
    value, keyword = violation.value, violation.keyword
    whole = not violation.field
    subject = f"The body of {exchange.operation.label}" if whole else name
    got = _JSON_TYPES.get(type(value), "a number")
    if keyword == "required":
        title = f"{subject} is required but missing"
    elif keyword == "type":
        title = f"{subject} is {got}, not {schema.type or 'what the spec says'}"
    else:
        title = f"{subject} breaks its `{keyword}`"
    detail = f"{violation.field or 'The body'}: {violation.message[:MAX_SHOWN]}"
    # Where the spec is the likelier one to be wrong: an unsaid null, a whole other shape, an error's body.
    unset = keyword != "required" and value in (None, "")
    loose = keyword in ("format", "additionalProperties") or (whole and keyword == "type") or not exchange.ok
    cause = f"{subject} {keyword}"
    if unset and value is None:
        cause, title = "null", "Fields are null where the spec does not allow it"
        detail = f"{name or 'The body'} is null."
    elif not exchange.ok:
        cause, title = "errors", "Error responses do not fit their schema"
    elif whole and keyword == "type":
        cause, title = "shape", "The body is of another type than the spec says"
    stated = schema.get(keyword)
    quote = f"{keyword}: {stated}" if stated is not None and keyword != "required" else None
    path = tuple(key for key in violation.path if isinstance(key, str))
    expect = FitsSchema(path, keyword)
    kind: Kind = "gap" if unset or loose else "bug"
    return Fault("body_fits_schema", kind, cause, title, detail, exchange, schema.node, quote, expect=expect)


def leaks(exchange: Exchange) -> Iterator[Fault]:
    """For a body that is not held against its schema: no value that was sent excuses these."""
    response = exchange.operation.response_for(exchange.status)
    media = response.media_for(exchange.content_type) if response else None
    if media and media.schema and exchange.has_json:
        yield from _leaks(exchange, media.schema)


def _leaks(exchange: Exchange, root: Schema) -> Iterator[Fault]:
    found: dict[str, tuple[Schema, tuple[str, ...]]] = {}
    pending: list[tuple[Any, Schema, str, tuple[str, ...]]] = [(exchange.json, root, "", ())]
    while pending and exchange.ok:
        value, schema, name, path = pending.pop()
        if isinstance(value, list):
            pending += [
                (item, element(schema), name, path) for item in value[:50] if isinstance(item, dict | list)
            ]
        elif isinstance(value, dict):
            for key, field in fields_of(schema).items():
                inner = value.get(key)
                if inner in (None, "") or not (isinstance(inner, dict | list) or field.write_only):
                    continue
                named = f"{schema.name or name}.{key}".lstrip(".")
                if not field.write_only:
                    pending.append((inner, field, named, (*path, key)))
                elif set(str(inner)) - set("*•x"):
                    found[named] = field, (*path, key)
    for name, (field, path) in found.items():
        title, detail = f"{name} is write-only but is sent back", f"The response shows {name}."
        fault = Fault("write_only_stays_hidden", "bug", name, title, detail, exchange, field.node)
        yield replace(fault, quote="writeOnly: true", expect=Hidden(path), severity="critical")
