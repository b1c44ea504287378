"""Expectations about the parts of a response that are no JSON body: its headers, and a stream's records."""

import json
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, ClassVar

from assay.api.http.exchange import Exchange
from assay.api.http.streams import EVENTS, BrokenRecord, events, json_lines
from assay.api.oracles.expectations import Expectation, Keys, dotted, no_body, response_validator, unless
from assay.api.oracles.predicates import show
from assay.api.plan.inputs import element, fields_of
from assay.evidence import Check
from assay.evidence.secrets import is_secret_name
from assay.openapi import Media, Schema
from assay.openapi.model import Header, essence
from assay.openapi.validation import Violation


def broken_by_header(exchange: Exchange, header: Header) -> str | None:
    """The keyword that a response's header breaks."""
    text, schema = exchange.headers.get(header.name.lower()), header.schema
    if text is None:
        return "required" if header.required else None
    if not schema or schema.type == "object":
        return None
    return next(
        (v.keyword for v in response_validator().violations(schema, _decoded(text, schema)) or ()), None
    )


def _decoded(text: str, schema: Schema) -> Any:
    """A header is text, with commas between the items of a list."""
    if schema.type == "array":
        return [_decoded(part.strip(), element(schema)) for part in text.split(",")] if schema.items else []
    if schema.type in ("integer", "number", "boolean"):
        with suppress(ValueError):
            return int(text) if text.isdecimal() else json.loads(text.lower())
    return text


@dataclass(frozen=True)
class HeaderFitsSchema(Expectation):
    universal: ClassVar[bool] = True

    name: str

    def judge(self, exchange: Exchange) -> Check:
        response, name = exchange.operation.response_for(exchange.status), self.name.lower()
        header = next((h for h in response.headers if h.name.lower() == name), None) if response else None
        if not header:
            return Check.undecided(f"the spec gives no {self.name} for a {exchange.status}")
        keyword = broken_by_header(exchange, header)
        if keyword == "required":
            return Check.failed(f"its {exchange.status} response has no {self.name}")
        is_secret = is_secret_name(name) or "cookie" in name
        shown = "its value" if is_secret else show(exchange.headers.get(name))
        return unless(keyword and f"{self.name} breaks its `{keyword}` with {shown}")


def record_schema(media: Media) -> Schema | None:
    """Before OpenAPI 3.2, specs give a stream the schema of one record, or of a list of them."""
    schema = media.item_schema or (media.schema and element(media.schema))
    return schema if schema and schema.type != "string" else None


def stream_violations(exchange: Exchange, media: Media, schema: Schema) -> list[Violation]:
    """Raises BrokenRecord."""
    if essence(exchange.content_type) != EVENTS:
        records = list(json_lines(exchange.text))
    elif media.item_schema or "data" in fields_of(schema):
        records = list(events(exchange.text))
    else:
        # The schema is that of the data. Named events and plain words are pings and end marks.
        payloads = (e["data"].replace("\n", " ") for e in events(exchange.text) if "event" not in e)
        records = [record for data in payloads if data.startswith("{") for record in json_lines(data)]
    found = (v for record in records for v in response_validator().violations(schema, record) or ())
    # An event's data is text, whatever the spec says that the text holds.
    is_event = essence(exchange.content_type) == EVENTS
    return [v for v in found if not (is_event and v.path == ("data",) and v.keyword == "type")]


@dataclass(frozen=True)
class RecordsFitSchema(Expectation):
    """Each record of a stream is JSON, and its values at the path obey their schema."""

    universal: ClassVar[bool] = True

    path: Keys = ()

    def judge(self, exchange: Exchange) -> Check:
        response = exchange.operation.response_for(exchange.status)
        media = response and response.media_for(exchange.content_type)
        if not media or not (schema := record_schema(media)) or not exchange.content:
            return no_body(exchange)
        try:
            found = [v for v in stream_violations(exchange, media, schema) if v.field == ".".join(self.path)]
        except BrokenRecord:
            return Check.failed("a record of its stream is not JSON")
        return unless(f"{dotted(self.path)}: {found[0].message[:120]}" if found else None)
