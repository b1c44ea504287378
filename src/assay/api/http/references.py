"""References to values in earlier exchanges, written as OpenAPI runtime expressions."""

import json
import re
from collections.abc import Callable, Mapping
from typing import Any

from assay.api.http.exchange import Exchange, Reference
from assay.openapi.documents import pointer, split_pointer

_EMBEDDED = re.compile(r"\{(\$[^{}]+)\}")


def read(expression: str, exchange: Exchange) -> Any:
    """What an expression gives in an exchange. None if nothing stands there.

    One that does not begin with $ is a constant in JSON, and if text, may have expressions in braces.
    """
    if not expression.startswith("$"):
        return _filled(json.loads(expression), exchange)
    head, _, keys = expression.partition("#")
    side, location, name = (*head.split(".", 2), "", "")[:3]
    if location != "body":
        in_response = side == "$response"
        return (
            exchange.headers.get(name.lower())
            if in_response
            else exchange.request.parameters.get((location, name))
        )
    value = exchange.json if side == "$response" else exchange.request.body
    for key in split_pointer(keys):
        in_list = isinstance(value, list) and key.isdecimal() and int(key) < len(value)
        value = value[int(key)] if in_list else value.get(key) if isinstance(value, dict) else None
    return value


def _filled(constant: Any, exchange: Exchange) -> Any:
    if not isinstance(constant, str):
        return constant
    values = {found: read(found, exchange) for found in _EMBEDDED.findall(constant)}
    return None if None in values.values() else _EMBEDDED.sub(lambda found: str(values[found[1]]), constant)


def _at(exchange: Exchange, expression: str) -> Reference:
    return Reference(read(expression, exchange), exchange, expression)


def answered(exchange: Exchange, *keys: str | int) -> Reference:
    return _at(exchange, f"$response.body#{pointer(keys)}")


def sent(exchange: Exchange, *keys: str | int) -> Reference:
    return _at(exchange, f"$request.body#{pointer(keys)}")


def header(exchange: Exchange, name: str) -> Reference:
    return _at(exchange, f"$response.header.{name}")


def parameter(exchange: Exchange, location: str, name: str) -> Reference:
    return _at(exchange, f"$request.{location}.{name}")


def map_leaves(
    value: Any, change: Callable[[Any, tuple[str | int, ...]], Any], place: tuple[str | int, ...] = ()
) -> Any:
    """A copy of nested lists, tuples and mappings. `change` gets each other value, and its place."""
    if isinstance(value, Mapping):
        return {key: map_leaves(item, change, (*place, key)) for key, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(map_leaves(item, change, (*place, n)) for n, item in enumerate(value))
    return change(value, place)


def plain(value: Any) -> Any:
    """With each reference in it replaced by its value."""
    return map_leaves(value, lambda leaf, _: leaf.value if isinstance(leaf, Reference) else leaf)
