"""A response has the headers that the spec requires, and each documented one fits its schema."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from assay.api.http.exchange import Exchange
from assay.api.oracles.faults import Fault, expectation
from assay.api.oracles.predicates import show
from assay.api.plan.inputs import element
from assay.evidence.secrets import is_secret_name
from assay.openapi import Response, Schema
from assay.openapi.model import Header
from assay.openapi.validation import Validator

CHECK = "headers_fit_schema"


def header_faults(exchange: Exchange, response: Response, validator: Validator) -> Iterator[Fault]:
    for header in response.headers:
        # OpenAPI says that a header of this name is ignored: `content` describes it.
        if header.name.lower() == "content-type":
            continue
        text = exchange.headers.get(header.name.lower())
        if text is None and header.required:
            yield _missing(exchange, header)
        elif text is not None:
            yield from _misfit(exchange, header, text, validator)


def _missing(exchange: Exchange, header: Header) -> Fault:
    return Fault(
        CHECK,
        "bug" if exchange.ok else "gap",
        f"{header.name.lower()} required",
        f"The header {header.name} is required but missing",
        f"Its {exchange.status} response has no {header.name}.",
        exchange,
        header.node,
        "required: true",
        expect=expectation("header", (header.name.lower(),), {"required": True}),
    )


def _misfit(exchange: Exchange, header: Header, text: str, validator: Validator) -> Iterator[Fault]:
    schema = header.schema
    if not schema or schema.type == "object":
        return
    for violation in (validator.violations(schema, _decoded(text, schema)) or [])[:1]:
        keyword = violation.keyword
        stated = element(schema).get(keyword, schema.get(keyword))
        is_secret = is_secret_name(header.name) or "cookie" in header.name.lower()
        yield Fault(
            CHECK,
            # Specs give `date-time` to headers such as Expires, which HTTP writes in its own way.
            "gap" if keyword == "format" or not exchange.ok else "bug",
            f"{header.name.lower()} {keyword}",
            f"The header {header.name} breaks its `{keyword}`",
            f"{header.name} is {'not as documented' if is_secret else show(text)}.",
            exchange,
            header.node,
            f"{keyword}: {stated}",
            expect=expectation("header", (header.name.lower(),), {keyword: stated}),
        )


def _decoded(text: str, schema: Schema) -> Any:
    """A header is text, with commas between the items of a list."""
    if schema.type == "array":
        return [_decoded(part.strip(), element(schema)) for part in text.split(",")] if schema.items else []
    if schema.type in ("integer", "number", "boolean"):
        with suppress(ValueError):
            return int(text) if text.isdecimal() else json.loads(text.lower())
    return text
