"""Does a predicate hold? None means that it cannot be told, and never raises an alarm."""

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import date, datetime
from itertools import islice, pairwise
from typing import Any

from assay.api.oracles.formats import FORMATS, moment
from assay.api.oracles.predicates import Operand, Predicate, is_number, is_scalar
from assay.openapi.validation import matches

MAX_OBJECTS = 500

# What servers put in a string field that has no value.
_BLANKS = frozenset(("", "n/a", "null", "none", "unknown", "-"))
_NUMERAL = re.compile(r"[+-]?\d{1,100}(\.\d{1,100})?")
_PYTHON_TYPES = {"string": str, "boolean": bool, "array": list, "object": dict}
_SIGNS = {"==": (0,), "!=": (-1, 1), "<": (-1,), "<=": (-1, 0), ">": (1,), ">=": (0, 1)}
_ON_WHOLE_LIST = ("type", "unique", "contains", "ascending", "descending")


@dataclass(frozen=True)
class Call:
    """What a predicate may know of an exchange, apart from the response's body."""

    parameters: Mapping[tuple[str, str], Any] = field(default_factory=dict)
    body: Any = None
    status: int | None = None

    def input(self, name: str) -> Any:
        location, _, rest = name.partition(".")
        if location == "body":
            return _lookup(self.body, rest)
        return _lookup({key: value for (at, key), value in self.parameters.items() if at == location}, rest)


class Body:
    """A response's body, which finds the objects at a path once for all the oracles that ask."""

    def __init__(self, value: Any) -> None:
        self._value = value
        self._objects: dict[tuple[str, ...], list[dict[str, Any]]] = {}

    def values(self, path: tuple[str, ...]) -> list[tuple[Any, Mapping[str, Any]]]:
        """Each value of a field, with the object that holds it. Arrays are passed through."""
        if not path:
            return [(self._value, {})]
        return [(holder.get(path[-1]), holder) for holder in self._holders(path[:-1])]

    def _holders(self, path: tuple[str, ...]) -> list[dict[str, Any]]:
        if path not in self._objects:
            found = (item for value, _ in self.values(path) for item in _objects_in(value))
            self._objects[path] = list(islice(found, MAX_OBJECTS))
        return self._objects[path]


def _objects_in(value: Any) -> Iterator[dict[str, Any]]:
    if type(value) is dict:
        yield value
    elif type(value) is list:
        for item in value:
            yield from _objects_in(item)


def _lookup(holder: Any, name: str) -> Any:
    while isinstance(holder, dict):
        if name in holder or "." not in name:
            return holder.get(name)
        key, _, name = name.partition(".")
        holder = holder.get(key)
    return None


def resolve(operand: Operand, holder: Mapping[str, Any], call: Call) -> Any:
    match operand.kind:
        case "value":
            return operand.target
        case "status":
            return call.status
        case "request":
            return call.input(operand.target)
        case "size_of":
            items = _lookup(holder, operand.target)
            return len(items) if isinstance(items, list) else None
        case "sum_of":
            terms = [_number(_lookup(holder, name)) for name in operand.target]
            return None if None in terms else sum(term or 0 for term in terms)
    return _lookup(holder, operand.target)


def holds(predicate: Predicate, value: Any, holder: Mapping[str, Any], call: Call) -> bool | None:
    """`value` is None for a field that is null or missing. `holder` is the object that it belongs to."""
    when, op = predicate.when, predicate.op
    if when and not holds(when.test, resolve(when.subject, holder, call), holder, call):
        return None
    if op == "present":
        return value is not None
    if op == "absent":
        return not value
    if value is None:
        return None
    if predicate.measure != "value":
        if not isinstance(value, list if predicate.measure == "size" else str):
            return _each(predicate, value, holder, call) if isinstance(value, list) else None
        if value == "":
            return None
        value = len(value)
    if op in ("ascending", "descending"):
        return _in_order(predicate, value, call)
    other = resolve(predicate.other, holder, call) if predicate.other else None
    if isinstance(value, list) and op not in _ON_WHOLE_LIST:
        if op in ("==", "!=") and isinstance(other, list):
            same = _all([_among(value, other), _among(other, value)])
            return None if same is None else same == (op == "==")
        return _each(predicate, value, holder, call)
    return _relates(op, value, other) if predicate.other else _fits(predicate, value)


def _each(predicate: Predicate, items: list[Any], holder: Mapping[str, Any], call: Call) -> bool | None:
    return _all([holds(predicate, item, holder, call) for item in items[:MAX_OBJECTS]])


def _all(results: list[bool | None]) -> bool | None:
    return False if False in results else True if True in results else None


def _fits(predicate: Predicate, value: Any) -> bool | None:
    match predicate.op:
        case "type" if predicate.argument in _PYTHON_TYPES:
            return isinstance(value, _PYTHON_TYPES[predicate.argument])
        case "type":
            return type(value) is int or (
                type(value) is float and (predicate.argument == "number" or value.is_integer())
            )
        case "unique":
            return len(set(map(repr, value))) == len(value) if isinstance(value, list) else None
        case "between":
            number = _number(value)
            low, high = predicate.min, predicate.max
            if number is None:
                return None
            return (low is None or number >= low) and (high is None or number <= high)
        case "one_of" | "none_of" if is_scalar(value):
            listed = any(compare(value, allowed) == 0 for allowed in predicate.values)
            return None if value == "" and not listed else listed == (predicate.op == "one_of")
        case "format" if predicate.argument == "unix-time" and is_number(value):
            return bool(abs(value) < 1e11)
        case "format" if isinstance(value, str) and value.lower() not in _BLANKS:
            return FORMATS[predicate.argument][1](value)
        case "pattern" if isinstance(value, str) and value:
            return matches(predicate.argument, value.encode(errors="replace").decode())
    return None


def _relates(op: str, value: Any, other: Any) -> bool | None:
    if other is None or other == "" or other == []:
        return None
    if op == "in":
        pool = other if isinstance(other, list) else [other]
        # Servers take `id=a,b` for `id=a&id=b`, whichever style the spec declares.
        return _among(
            [value], [*pool, *(part for item in pool if isinstance(item, str) for part in item.split(","))]
        )
    if op == "contains":
        if isinstance(value, list):
            return _among(other if isinstance(other, list) else [other], value)
        return _text(other) in _text(value) if isinstance(value, str) and value and is_scalar(other) else None
    sign = compare(value, other, ordered=op[0] in "<>")
    return None if sign is None else sign in _SIGNS[op]


def _among(wanted: list[Any], pool: list[Any]) -> bool | None:
    if max(len(wanted), len(pool)) > MAX_OBJECTS or not all(map(is_scalar, (*wanted, *pool))):
        return None
    texts = set(map(_text, pool))
    return all(_text(one) in texts or any(compare(one, item) == 0 for item in pool) for one in wanted)


def _in_order(predicate: Predicate, items: Any, call: Call) -> bool | None:
    if not isinstance(items, list) or not predicate.other:
        return None
    keys = [resolve(predicate.other, item, call) for item in items[:MAX_OBJECTS]]
    op = "<=" if predicate.op == "ascending" else ">="
    return _all([_relates(op, first, second) for first, second in pairwise(keys)])


def _number(value: Any) -> float | None:
    if isinstance(value, str):
        return (float(value) if "." in value else int(value)) if _NUMERAL.fullmatch(value) else None
    return value if is_number(value) else None


def _text(value: Any) -> str:
    """Servers trim, change case and drop a colour's `#` as they store, and none of these is a fault."""
    return str(value).strip().casefold().removeprefix("#")


def compare(left: Any, right: Any, *, ordered: bool = False) -> int | None:
    """-1, 0 or 1. Text has no order here, since it would depend on the server's collation."""
    if not is_scalar(left) or not is_scalar(right):
        return None
    if isinstance(left, bool) or isinstance(right, bool):
        truths = [{"true": 1, "1": 1, "false": 0, "0": 0}.get(_text(side)) for side in (left, right)]
        return None if ordered or None in truths else int(truths[0] != truths[1])
    first, second = _number(left), _number(right)
    if first is not None and second is not None:
        inexact = float in (type(first), type(second))
        if first == second or (inexact and math.isclose(first, second, rel_tol=1e-6)):
            return 0
        return -1 if first < second else 1
    if not isinstance(left, str) or not isinstance(right, str):
        return None
    if (start := moment(left)) and (end := moment(right)):
        return _compare_moments(start, end)
    return None if ordered else int(_text(left) != _text(right))


def _compare_moments(first: date, second: date) -> int | None:
    if min(first.year, second.year) <= 1970:
        return None  # The zero time of Go or Unix, which stands for "never".
    if isinstance(first, datetime) and isinstance(second, datetime):
        if (first.tzinfo is None) != (second.tzinfo is None):
            return None
        seconds = (first - second).total_seconds()
        # Many stores keep whole seconds only.
        return 0 if abs(seconds) < 1 else -1 if seconds < 0 else 1
    days = first.toordinal() - second.toordinal()
    if type(first) is not type(second) and abs(days) <= 1:
        return None  # The time zone of a bare date is unknown.
    return (days > 0) - (days < 0)
