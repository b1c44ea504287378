"""From parameters and bodies as they were sent, back to typed values."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from email import message_from_bytes
from email.message import Message
from typing import Any
from urllib.parse import parse_qsl, unquote

from assay.api.http.exchange import MAX_JSON_DEPTH
from assay.openapi import Operation, Parameter, Schema
from assay.openapi.model import essence, is_json
from assay.openapi.operations import FORM, MULTIPART

Pairs = Sequence[tuple[str, str]]

_DELIMITERS = {"spaceDelimited": " ", "pipeDelimited": "|", "tabDelimited": "\t"}


def typed(text: str, schema: Schema | None) -> Any:
    """Text that is not of the schema's type stays text, as the server got it."""
    kind = schema.type if schema else None
    if kind == "boolean":
        return {"true": True, "false": False, "1": True, "0": False}.get(text.lower(), text)
    if kind in ("integer", "number") and re.fullmatch(r"[+-]?[0-9]{1,100}", text):
        return int(text)
    if kind == "number" and re.fullmatch(r"[+-]?[0-9]{0,100}\.?[0-9]{1,100}([eE][+-]?[0-9]{1,2})?", text):
        return float(text)
    return text


def decode_parameters(operation: Operation, sent: Mapping[str, Pairs]) -> dict[tuple[str, str], Any]:
    """`sent` holds the names and values of each location. Path values are still percent-encoded."""
    found = {}
    for parameter in operation.parameters:
        value = _parameter(parameter, sent.get(parameter.location, ()))
        if value is not None:
            found[parameter.location, parameter.name] = value
    return found


def _parameter(parameter: Parameter, pairs: Pairs) -> Any:
    schema = parameter.schema
    name = parameter.name.lower() if parameter.location == "header" else parameter.name
    texts = [text for key, text in pairs if key in (name, f"{name}[]")]
    if not texts:
        if parameter.location != "query":
            return None
        if schema.type == "object" and parameter.style == "form" and parameter.explode:
            return _fields([pair for pair in pairs if pair[0] in schema.properties], schema) or None
        nested = [(key[len(name) + 1 : -1], text) for key, text in pairs if key.startswith(f"{name}[")]
        return _fields(nested, schema) or None
    delimiter = _DELIMITERS.get(parameter.style, ",")
    if parameter.style in ("label", "matrix"):
        lead = "." if parameter.style == "label" else ";"
        texts = [texts[0].removeprefix(lead).replace(f"{name}=", "")]
        delimiter = lead if parameter.explode else ","
    plain = unquote if parameter.location == "path" else str
    if parameter.media_type and is_json(parameter.media_type):
        return _json(plain(texts[0]))
    repeated = parameter.explode and parameter.style == "form"
    pieces = [plain(piece) for piece in (texts if repeated else delimiter.join(texts).split(delimiter))]
    if schema.type == "array":
        return [typed(piece, schema.items) for piece in pieces]
    if schema.type == "object" and parameter.explode:
        return _fields([piece.partition("=")[::2] for piece in pieces], schema)
    if schema.type == "object":
        return _fields(zip(pieces[::2], pieces[1::2], strict=False), schema)
    return typed(plain(texts[-1]), schema)


def _fields(pairs: Iterable[tuple[str, str]], schema: Schema | None) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, text in pairs:
        name = key.removesuffix("[]")
        own = schema.properties.get(name) if schema else None
        if own and own.type == "array":
            found.setdefault(name, []).append(typed(text, own.items))
        else:
            found[name] = typed(text, own)
    return found


def _json(content: str | bytes) -> Any:
    """None if it is not JSON, or is nested too deeply to walk."""
    with suppress(ValueError, RecursionError):
        value = json.loads(content)
        level = [value]
        for _ in range(MAX_JSON_DEPTH):
            level = [
                c for v in level if isinstance(v, dict | list) for c in (v.values() if type(v) is dict else v)
            ]
            if not level:
                return value
    return None


def decode_body(operation: Operation, content_type: str, content: bytes) -> Any:
    """JSON, or a form's fields without its files. None for anything else."""
    kind = essence(content_type)
    schema = next((media.schema for media in operation.bodies if essence(media.type) == kind), None)
    if kind == FORM:
        return _fields(parse_qsl(content.decode(errors="replace"), keep_blank_values=True), schema)
    if kind == MULTIPART:
        head = f"Content-Type: {content_type}\r\n\r\n".encode(errors="replace")
        parts = [
            part for part in message_from_bytes(head + content).get_payload() if isinstance(part, Message)
        ]
        texts = [
            (part.get_param("name", header="content-disposition"), part.get_payload(decode=True))
            for part in parts
            if not part.get_filename()
        ]
        return _fields(
            [(str(name), raw.decode(errors="replace")) for name, raw in texts if isinstance(raw, bytes)],
            schema,
        )
    # Scripts often send JSON as text/plain, or with no type.
    return _json(content)
