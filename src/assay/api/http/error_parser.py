"""What an error response says is wrong, and with which field."""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

from assay.api.http.exchange import Exchange
from assay.api.plan.words import squash, vocabulary

MAX_MESSAGES = 30
MAX_TEXT = 600

_WHERE = (
    "loc",
    "pointer",
    "field",
    "instancepath",
    "propertypath",
    "property",
    "parameter",
    "param",
    "attr",
    "name",
    "path",
)
_WHAT = ("msg", "defaultmessage", "detail", "message", "description", "reason", "error", "title", "code")
# Pydantic's errors as Python prints them, which is how many handlers pass them on.
_PRINTED = re.compile(r"""'loc': [(\[]([^()]{0,300})[)\]], 'msg': (['"])(.{0,600}?)\2[,}]""")
_HOLDERS = vocabulary(
    "error errors detail details message messages msg description reason title violations fielderrors issues "
    "invalidparams validationerrors nonfielderrors exceptiondetail exceptionmessage "
    "errormessage errordescription"
)
_NOISE = vocabulary(
    "timestamp status statuscode code errno url trace stack stacktrace type instance requestid traceid info "
    "documentationurl requestbody input success"
)


@dataclass(frozen=True)
class ErrorMessage:
    where: tuple[str, ...]  # as the server names it; empty if it names no field
    text: str


def parse_errors(exchange: Exchange) -> list[ErrorMessage]:
    """Reads the shapes of FastAPI, Django REST framework, Spring, RFC 9457, JSON:API and their like."""
    if exchange.has_json:
        return list(dict.fromkeys(islice(_walk(exchange.json, (), top=True), MAX_MESSAGES)))
    text = exchange.text[:20_000]
    if "html" in exchange.content_type:
        text = html.unescape(re.sub(r"(?is)<(style|script|head|title)\b.*?</\1>|<[^<>]*>", " ", text))
    return [ErrorMessage((), " ".join(text.split())[:MAX_TEXT])] if text.strip() else []


def summarise(exchange: Exchange) -> str:
    """The server's answer in one line."""
    if exchange.error:
        return exchange.error if not exchange.status else f"{exchange.status}, but {exchange.error}"
    found = parse_errors(exchange)
    said = [f"{'.'.join(c.where)}: {c.text}" for c in found if c.where] or [c.text for c in found]
    said = sorted(said, key=len, reverse=True)[:2] if not any(c.where for c in found) else said[:3]
    return f"{exchange.status} {' '.join('; '.join(said).split())}".strip()


def _walk(value: Any, where: tuple[str, ...], *, top: bool = False) -> Iterator[ErrorMessage]:
    if isinstance(value, str) and (printed := _PRINTED.findall(value[:20_000])):
        for place, _, said in printed:
            yield ErrorMessage(tuple(re.findall(r"'([^']+)'", place)), said[:MAX_TEXT])
    elif isinstance(value, str) and value.strip():
        yield ErrorMessage(where, value[:MAX_TEXT])
    elif isinstance(value, list):
        for item in value:
            yield from _walk(item, where)
    elif isinstance(value, dict):
        fields = {squash(key): item for key, item in value.items()}
        if isinstance(fields.get("source"), dict):
            fields |= fields["source"]
        text = next((fields[key] for key in _WHAT if isinstance(fields.get(key), str)), None)
        # At the top, `path` is the request's and `name` the exception's.
        place = next((fields[key] for key in _WHERE[: -2 if top else None] if fields.get(key)), None)
        if text and isinstance(place, str | list):
            names = re.findall(r"[^/.\[\]#$]+", place) if isinstance(place, str) else map(str, place)
            location = [fields["location"]] if fields.get("location") in ("body", "query", "header") else []
            yield ErrorMessage(
                (*location, *(name for name in names if not name.isdecimal())), text[:MAX_TEXT]
            )
            return
        for key, item in value.items():
            name = squash(key)
            # Django REST framework lists each field's messages, and a field may be called `title` or `code`.
            lists_texts = isinstance(item, list) and all(isinstance(one, str) for one in item)
            if name in _HOLDERS and not (lists_texts and name in ("title", "description", "reason")):
                yield from _walk(item, where)
            elif lists_texts or (name not in _NOISE and not (top and name in ("path", "name"))):
                yield from _walk(item, where if key.isdecimal() else (*where, key))
