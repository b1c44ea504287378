"""One request and what came back."""

from __future__ import annotations

import codecs
import json
from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from email.message import Message
from functools import cached_property, lru_cache
from typing import Any, Protocol

from assay.api.templates import Template
from assay.openapi import Operation

MAX_JSON_DEPTH = 100
MAX_KEPT_BYTES = 64 * 1024
MAX_WHOLE_BYTES = 32 * 2**20  # of the latest answers that are longer than that


@lru_cache(maxsize=256)
def charset_of(content_type: str) -> str | None:
    """The text encoding that it names, unless that is UTF-8 or unknown."""
    message = Message()
    message["content-type"] = content_type
    try:
        codec = codecs.lookup(message.get_content_charset("utf-8"))
        b"0".decode(codec.name, errors="replace")  # Some codecs are not for text.
    except (LookupError, ValueError):
        return None
    return None if codec.name == "utf-8" else codec.name


@dataclass(frozen=True)
class Reference:
    """A value, and where in an earlier exchange it was read."""

    value: Any
    exchange: Exchange
    # An OpenAPI runtime expression, or one on the resource that the exchange made or listed, as the run
    # knows it by now: `$resource#/id`, `$resource.path.owner` or `$resource.address`.
    expression: str
    row: Mapping[str, Any] | None = None  # of a listed resource: fields that pick it out


@dataclass(frozen=True)
class Source:
    """An input of a request that was taken from an earlier exchange."""

    location: str  # path, query, header, cookie or body
    path: tuple[str | int, ...]  # the parameter's name, or the keys within the body
    value: Any  # as sent, which may be as text where a number was read
    reference: Reference

    @property
    def exchange(self) -> Exchange:
        return self.reference.exchange


@dataclass(frozen=True)
class Request:
    """A request as values and as sent. It never holds the session's credentials."""

    method: str
    target: str  # path and query, relative to the base URL
    headers: Mapping[str, str] = field(default_factory=dict)
    content: bytes | None = None
    parameters: Mapping[tuple[str, str], Any] = field(default_factory=dict)  # by (location, name)
    body: Any = None
    sources: Sequence[Source] = ()
    template: Template | None = None


class Reply(Protocol):
    """An answer, whether or not it belongs to an operation of a spec."""

    @property
    def status(self) -> int: ...
    @property
    def ok(self) -> bool: ...
    @property
    def error(self) -> str | None: ...
    @property
    def headers(self) -> Mapping[str, str]: ...
    @property
    def has_json(self) -> bool: ...
    @property
    def json(self) -> Any: ...


@dataclass(eq=False)
class Exchange:
    operation: Operation
    request: Request
    status: int  # 0 when no answer came; `error` then says why
    headers: Mapping[str, str] = field(default_factory=dict)  # names in lower case
    content: bytes = b""
    error: str | None = None  # also set when the body was cut short
    number: int = 0  # its place in the run or the recording, from 1
    started: float = 0.0  # seconds since the epoch
    seconds: float = 0.0
    identity: str = "user"  # whose credentials went with it: user, other or nobody
    traceback: str | None = None  # of an unhandled exception, if the application runs in this process
    sender: Exchange | None = field(default=None, repr=False)  # that made the account which sent it
    objections: Mapping[str, str | None] = field(default_factory=dict)  # by the user's checks that ran
    during_outage: bool = False  # the whole server was away, so this shows nothing of the operation
    unrecorded: bool = False  # the error is the recording's, not the server's

    @property
    def is_mutated(self) -> bool:
        return bool(self.request.template and self.request.template.mutated)

    @property
    def ok(self) -> bool:
        return 200 <= self.status < 300

    @property
    def content_type(self) -> str:
        return self.headers.get("content-type", "")

    @property
    def text(self) -> str:
        return self.content.decode(charset_of(self.content_type) or "utf-8", errors="replace")

    def shrink(self) -> None:
        """Once judged, an exchange is kept only as evidence, and a run keeps many."""
        self.content = self.content[:MAX_KEPT_BYTES]
        self.forget_json()

    def forget_json(self) -> None:
        self.__dict__.pop("_parsed", None)

    @cached_property
    def _parsed(self) -> tuple[bool, Any]:
        try:
            value = json.loads(self.text if charset_of(self.content_type) else self.content)
        except (ValueError, RecursionError):
            return False, None
        level = [value]
        for _ in range(MAX_JSON_DEPTH):
            level = [
                child
                for node in level
                for child in (node.values() if type(node) is dict else node if type(node) is list else ())
                if type(child) in (dict, list)
            ]
            if not level:
                return True, value
        return False, None

    @property
    def has_json(self) -> bool:
        return self._parsed[0]

    @property
    def json(self) -> Any:
        """The body as JSON; None if it is not JSON, or is nested too deeply to walk."""
        return self._parsed[1]


class Judged:
    """Shrinks exchanges, long ones only later: a check may still hold a list against the next."""

    def __init__(self) -> None:
        self._whole: deque[Exchange] = deque()
        self._size = 0

    def add(self, exchange: Exchange) -> None:
        exchange.forget_json()
        if len(exchange.content) > MAX_KEPT_BYTES:
            self._whole.append(exchange)
            self._size += len(exchange.content)
        while self._size > MAX_WHOLE_BYTES:
            oldest = self._whole.popleft()
            self._size -= len(oldest.content)
            oldest.shrink()
