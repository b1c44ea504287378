"""The values that a request carries, read from the bytes that will be sent."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qsl

from assay.api.http.encoding import File
from assay.api.http.exchange import Request
from assay.api.plan import Input, Step
from assay.api.plan.inputs import element
from assay.api.state.progress import Draft
from assay.api.templates import Slot
from assay.evidence.secrets import may_hold_secret
from assay.openapi.documents import split_pointer
from assay.openapi.model import essence, is_json
from assay.openapi.operations import FORM

_SWITCHES = {"true": True, "false": False}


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
    def is_listed(self) -> bool:
        return self.value in self.choices

    @property
    def is_credential(self) -> bool:
        """A secret that the user adds to the query. It says who asks, and names no row."""
        return self.slot[0] == "query" and self.input is None and may_hold_secret(self.name)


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
            yield (slot[0], (*path, "name")), item.name, in_array
        else:
            yield (slot[0], path), item, in_array
