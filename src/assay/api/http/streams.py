"""Bodies that are a sequence of records and may never end: server-sent events and JSON lines."""

import json
import re
from collections.abc import Iterator
from typing import Any

from assay.openapi.model import essence

EVENTS = "text/event-stream"
LISTEN_SECONDS = 0.5  # for which an open stream is read
MAX_STREAM_BYTES = 64 * 1024

_JSON_LINES = ("ndjson", "jsonl", "jsonlines", "json-seq", "stream+json", "json-stream")
_LINE_END = re.compile(r"\r\n|\r|\n")


class BrokenRecord(ValueError):
    """A line of a JSON stream is not JSON."""


def is_stream(content_type: str) -> bool:
    return essence(content_type) == EVENTS or essence(content_type).endswith(_JSON_LINES)


def whole_lines(content: bytes) -> bytes:
    """A stream that was left open ends in the middle of a line as often as not."""
    return content[: content.rfind(b"\n") + 1]


def json_lines(text: str) -> Iterator[Any]:
    for line in _LINE_END.split(text):
        if record := line.strip("\x1e \t"):
            try:
                yield json.loads(record)
            except (ValueError, RecursionError):
                raise BrokenRecord(record) from None


def events(text: str) -> Iterator[dict[str, Any]]:
    """Each complete event, as the object that OpenAPI 3.2 describes: data, event, id and retry."""
    event: dict[str, Any] = {}
    for line in _LINE_END.split(text.removeprefix("\ufeff"))[:-1]:
        name, _, value = line.partition(":")
        value = value.removeprefix(" ")
        if not line:
            if "data" in event:
                yield event
            event = {}
        elif name == "data":
            event[name] = f"{event[name]}\n{value}" if name in event else value
        elif name in ("event", "id"):
            event[name] = value
        elif name == "retry" and value.isdecimal() and len(value) < 19:
            event[name] = int(value)
