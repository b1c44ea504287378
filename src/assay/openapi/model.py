"""What a spec says, whichever version it was written in."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from assay.openapi.documents import Node
from assay.openapi.references import References
from assay.openapi.schema import Schema


def essence(media_type: str) -> str:
    """A media type without its parameters."""
    return media_type.partition(";")[0].strip().lower()


def is_json(media_type: str) -> bool:
    return essence(media_type).endswith(("/json", "+json"))


@dataclass(frozen=True)
class Problem:
    """A flaw in the spec. The message begins with its file and line."""

    message: str
    operation: str | None = None


@dataclass(frozen=True, eq=False)
class Parameter:
    name: str
    location: str  # path, query, querystring, header or cookie
    required: bool
    schema: Schema
    node: Node
    style: str
    explode: bool
    description: str = ""
    examples: Sequence[Any] = ()
    media_type: str | None = None  # set when the value is serialised as a document, not by style
    allow_reserved: bool = False


@dataclass(frozen=True, eq=False)
class Media:
    type: str
    schema: Schema | None
    examples: Sequence[Any] = ()
    encoding: Mapping[str, Any] = field(default_factory=dict)
    item_schema: Schema | None = None  # of each record of a stream


@dataclass(frozen=True, eq=False)
class Header:
    name: str
    required: bool
    schema: Schema | None
    node: Node


@dataclass(frozen=True, eq=False)
class Link:
    name: str
    operation_id: str
    operation_ref: str
    parameters: Mapping[str, Any]
    body: Any


@dataclass(frozen=True, eq=False)
class Response:
    status: str  # "200", "2XX" or "default"
    description: str
    content: Sequence[Media]
    headers: Sequence[Header]
    links: Sequence[Link]
    node: Node

    def media_for(self, content_type: str) -> Media | None:
        """The most specific documented media type that covers this one."""
        actual = essence(content_type)
        documented = {essence(media.type): media for media in self.content}
        ranges = (actual, actual.partition("/")[0] + "/*", "*/*")
        return next((documented[name] for name in ranges if name in documented), None)


@dataclass(frozen=True, eq=False)
class SecurityScheme:
    name: str
    kind: str  # basic, bearer, apiKey, oauth2, or whatever else the spec calls it
    location: str = "header"
    parameter: str = "Authorization"
    description: str = ""
    token_urls: Mapping[str, str] = field(default_factory=dict)  # by OAuth2 grant type


@dataclass(eq=False)
class Operation:
    method: str
    path: str
    node: Node
    operation_id: str = ""
    summary: str = ""
    description: str = ""
    parameters: Sequence[Parameter] = ()
    bodies: Sequence[Media] = ()  # the easiest to build first
    body_required: bool = False
    responses: Mapping[str, Response] = field(default_factory=dict)
    security: Sequence[Sequence[str]] = ()  # alternatives, each a set of scheme names
    tags: Sequence[str] = ()
    deprecated: bool = False
    broken: str | None = None  # why no request can be built

    def __repr__(self) -> str:
        return f"<Operation {self.label}>"

    @cached_property
    def label(self) -> str:
        return f"{self.method} {self.path}"

    @property
    def secured(self) -> bool:
        return bool(self.security) and all(self.security)

    @property
    def body_schema(self) -> Schema | None:
        return self.bodies[0].schema if self.bodies else None

    @cached_property
    def result_schema(self) -> Schema | None:
        """The schema of the main successful response."""
        statuses = sorted(status for status in self.responses if status.startswith("2")) or ["default"]
        content = [m for s in statuses if s in self.responses for m in self.responses[s].content if m.schema]
        return min(content, key=lambda media: not is_json(media.type)).schema if content else None

    def response_for(self, status: int) -> Response | None:
        keys = (str(status), f"{status // 100}XX", "default")
        return next((self.responses[key] for key in keys if key in self.responses), None)


@dataclass(eq=False)
class Spec:
    title: str
    version: str  # of OpenAPI
    operations: Sequence[Operation]
    security_schemes: Mapping[str, SecurityScheme]
    problems: Sequence[Problem]
    base_path: str  # of the first server; only ever shown as advice, since the target is the user's to give
    root: Node
    references: References

    @cached_property
    def by_label(self) -> dict[str, Operation]:
        return {operation.label: operation for operation in self.operations}
