"""Functions of the user's that a run calls, and what they are given."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import httpx2


@dataclass(frozen=True)
class Wanted:
    """An input that needs a value."""

    operation: str  # such as "POST /orders"
    location: str  # path, query, header, cookie or body
    name: str  # dotted, if it is nested in the body
    type: str | None
    format: str


@dataclass
class Inputs:
    """The values of a request that is about to be judged and sent. Change them in place."""

    operation: str
    path: dict[str, Any]
    query: dict[str, Any]
    headers: dict[str, Any]
    cookies: dict[str, Any]
    body: Any


@dataclass(frozen=True)
class RawRequest:
    """A request as it goes on the wire."""

    method: str
    url: str
    headers: Mapping[str, str]
    content: bytes


@dataclass(frozen=True)
class Response:
    operation: str
    status: int
    headers: Mapping[str, str]  # names in lower case
    text: str
    json: Any  # None if the body is not JSON
    inputs: Inputs  # of the request
    identity: str  # whose credentials went with it: user, other or nobody
    invalid: bool  # an input was made wrong on purpose


@dataclass(frozen=True, kw_only=True)
class Hooks:
    value: Callable[[Wanted], Any] | None = None  # None leaves the value to the run
    change: Callable[[Inputs], None] | None = None
    sign: Callable[[RawRequest], Mapping[str, str] | None] | None = None  # headers to add
    login: Callable[["httpx2.Client"], Mapping[str, str]] | None = None  # headers for every request
    checks: Mapping[str, Callable[[Response], None]] = field(default_factory=dict)  # each fails by `assert`
