"""A request and the values that it carries, read from the bytes that will be sent."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from urllib.parse import parse_qsl

from assay.api.http.encoding import File
from assay.api.http.exchange import Request
from assay.api.http.hooked import is_secret_in_query
from assay.api.plan import Input, Step
from assay.api.plan.inputs import element
from assay.api.plan.words import split
from assay.api.safety.effects import Effect
from assay.api.state.progress import Draft
from assay.api.state.resources import at_item
from assay.api.state.store import Account
from assay.api.templates import Slot
from assay.openapi.documents import split_pointer
from assay.openapi.model import essence, is_json
from assay.openapi.operations import FORM

_SWITCHES = {"true": True, "false": False}


class FileName(str):
    """Of an upload. A server may not keep it."""

    __slots__ = ()


@dataclass(frozen=True)
class Value:
    slot: Slot
    value: Any  # never a list or an object
    input: Input | None  # as the spec declares it
    in_array: bool = False
    choices: Sequence[Any] = ()  # that the spec or the server has listed for it

    @property
    def name(self) -> str:
        return self.slot[1][-1] if self.slot[1] else ""

    @property
    def description(self) -> str:
        return self.input.description if self.input else ""

    @property
    def default(self) -> Any:
        return self.input.schema.get("default") if self.input else None

    @property
    def is_required(self) -> bool:
        return self.input is not None and self.input.required

    @property
    def is_example(self) -> bool:
        schemas = (self.input.schema, element(self.input.schema)) if self.input else ()
        examples = (example for schema in schemas for example in schema.examples)
        return any(self.value in one if isinstance(one, list) else self.value == one for one in examples)

    @property
    def is_on(self) -> bool:
        return self.value is True or (self.value == 1 and split(self.name)[:1] == ("is",))

    @property
    def is_listed(self) -> bool:
        return self.value in self.choices

    @property
    def is_credential(self) -> bool:
        """A secret that the user adds to the query. It says who asks, and names no row."""
        return self.slot[0] == "query" and self.input is None and is_secret_in_query(self.name)


@dataclass
class Outgoing:
    """One request, with what the rules ask about it."""

    step: Step
    draft: Draft
    effect: Effect
    account: Account | None
    own_account: bool  # it acts for an account that the run made
    allowed: bool  # the user has let its operation through
    pins: Mapping[str, Any]

    @cached_property
    def values(self) -> list[Value]:
        return carried(self.step, self.draft)

    @cached_property
    def unpinned(self) -> list[Value]:
        return [value for value in self.values if not self.is_pinned(value.slot)]

    @cached_property
    def left_out(self) -> list[Value]:
        """The inputs that it does not give, each with its default, if the spec has one."""
        given = {value.slot[1][:1] for value in self.values}
        inputs = [i for i in self.step.fields if len(i.path) == 1 and i.location in ("body", "query")]
        return [
            Value((i.location, i.path), i.schema.get("default"), i, choices=i.schema.enum)
            for i in inputs
            if i.path not in given
        ]

    @property
    def on_by_default(self) -> list[Value]:
        return [value for value in self.left_out if value.value is True]

    def is_pinned(self, slot: Slot) -> bool:
        return any(".".join(slot[1][:end]) in self.pins for end in range(1, len(slot[1]) + 1))

    @property
    def writes(self) -> bool:
        return self.effect not in (Effect.READ, Effect.LOG_IN)

    @property
    def chooses_key(self) -> bool:
        """It puts something under a key that no resource has."""
        step, picks = self.step, self.draft.picks
        can_create = step.operation.method in ("PUT", "POST") and not step.links
        return at_item(step) and can_create and picks[-1].instance is None

    @property
    def last_key_name(self) -> str:
        key = self.step.keys[-1]
        return key.own or key.names[-1]

    @property
    def chosen_key(self) -> Any:
        return self.draft.request.parameters["path", self.last_key_name] if self.chooses_key else None

    @property
    def creates(self) -> bool:
        return self.effect is Effect.CREATE or (self.writes and self.chooses_key)


def carried(step: Step, draft: Draft) -> list[Value]:
    """All but those in its path, and headers that the spec does not declare."""
    request = draft.request
    declared = {(item.location, item.path): item for item in step.fields}
    pairs = parse_qsl(request.target.partition("?")[2], keep_blank_values=True)
    fixed = parse_qsl(step.operation.path.partition("?")[2], keep_blank_values=True)
    inputs: list[tuple[Slot, Any]] = [(("query", (n,)), _typed(v)) for n, v in pairs if (n, v) not in fixed]
    inputs += [
        (slot, _typed(value))
        for n, value in request.headers.items()
        if (slot := ("header", (n,))) in declared and n.lower() != "if-match"  # It can only narrow a write.
    ]
    inputs += [(("cookie", (n,)), v) for (where, n), v in request.parameters.items() if where == "cookie"]
    inputs += _body(request)

    def choices(slot: Slot) -> list[Any]:
        schemas = [one.schema for one in (declared.get(slot), draft.sent.get(slot)) if one]
        return [choice for schema in schemas for choice in element(schema).enum]

    return [
        Value(slot, leaf, declared.get(slot), in_array or _is_array(declared.get(slot)), choices(slot))
        for outer, value in inputs
        for slot, leaf, in_array in _leaves(outer, value)
    ]


def _is_array(item: Input | None) -> bool:
    return item is not None and item.schema.type == "array"


def _typed(text: str) -> Any:
    is_number = text.isascii() and text.removeprefix("-").isdecimal() and len(text) < 100
    return int(text) if is_number else _SWITCHES.get(text.lower(), text)


def _body(request: Request) -> list[tuple[Slot, Any]]:
    if not request.content:
        return []
    kind = essence(next((v for n, v in request.headers.items() if n.lower() == "content-type"), ""))
    if kind == FORM:
        pairs = parse_qsl(request.content.decode(errors="replace"), keep_blank_values=True)
        return [(("body", (name,)), _typed(value)) for name, value in pairs]
    body = request.body
    if is_json(kind):
        with suppress(ValueError, RecursionError):
            body = json.loads(request.content)
    if "json-patch" in kind and isinstance(body, list) and all(isinstance(edit, dict) for edit in body):
        return [(("body", tuple(split_pointer(str(e.get("path", ""))))), e.get("value")) for e in body]
    return [(("body", ()), body)]


def _leaves(slot: Slot, value: Any) -> Iterator[tuple[Slot, Any, bool]]:
    waiting = [(slot[1], value, False)]
    for path, item, in_array in waiting:
        if isinstance(item, dict):
            waiting += [((*path, str(key)), inner, in_array) for key, inner in item.items()]
        elif isinstance(item, list):
            waiting += [(path, inner, True) for inner in item]
        elif isinstance(item, File):
            yield (slot[0], (*path, "name")), FileName(item.name), in_array
        else:
            yield (slot[0], path), item, in_array
