"""The predicate language: a closed set of operators over one field. A predicate is data, never code."""

from __future__ import annotations

import json
from dataclasses import dataclass
from typing import Any, Literal

import jsonschema_rs

from assay.api.oracles.formats import FORMATS
from assay.errors import AssayError

OracleType = Literal[
    "type_check", "value_check", "presence_check", "format_check", "range_check", "relationship_check"
]
Scalar = str | int | float | bool

JSON_TYPES = ("string", "integer", "number", "boolean", "array", "object")
LOCATIONS = ("path", "query", "header", "cookie", "body")
RELATIONS = {
    "==": "equals",
    "!=": "differs from",
    "<": "is less than",
    "<=": "is at most",
    ">": "is greater than",
    ">=": "is at least",
    "in": "is among",
    "contains": "contains",
}
_OPERANDS = ("value", "field", "size_of", "sum_of", "request", "status")
# By operator: its type, and the keys that it takes.
OPERATORS: dict[str, tuple[OracleType, tuple[str, ...]]] = {
    "type": ("type_check", ("type",)),
    "present": ("presence_check", ()),
    "absent": ("presence_check", ()),
    "one_of": ("value_check", ("values",)),
    "none_of": ("value_check", ("values",)),
    "unique": ("value_check", ()),
    "format": ("format_check", ("format",)),
    "pattern": ("format_check", ("pattern",)),
    "between": ("range_check", ("min", "max", "measure")),
    "ascending": ("relationship_check", ("field",)),
    "descending": ("relationship_check", ("field",)),
    **dict.fromkeys(RELATIONS, ("relationship_check", (*_OPERANDS, "measure"))),
}


class PredicateError(AssayError):
    """Data that is not a predicate."""


@dataclass(frozen=True)
class Operand:
    """What a field is compared with. Other fields are named from the object that holds it."""

    kind: str  # one of _OPERANDS
    target: Any  # a literal, a name, or for `sum_of` a tuple of names

    @property
    def fields(self) -> tuple[str, ...]:
        if self.kind == "sum_of":
            return tuple(self.target)
        return (self.target,) if self.kind in ("field", "size_of") else ()

    def to_data(self) -> dict[str, Any]:
        return {self.kind: list(self.target) if self.kind == "sum_of" else self.target}

    def __str__(self) -> str:
        match self.kind:
            case "value":
                return show(self.target)
            case "size_of":
                return f"the number of items in {self.target}"
            case "request":
                return f"the request's {self.target}"
            case "status":
                return "the HTTP status"
        return " + ".join(self.fields)


@dataclass(frozen=True)
class Condition:
    subject: Operand
    test: Predicate


@dataclass(frozen=True)
class Predicate:
    op: str
    argument: str = ""  # the type, format or pattern
    values: tuple[Scalar, ...] = ()
    min: float | None = None
    max: float | None = None
    measure: str = "value"  # or length, in characters; or size, in items
    other: Operand | None = None
    when: Condition | None = None

    @property
    def type(self) -> OracleType:
        if self.other and self.other.kind == "value":
            return "range_check" if self.op[0] in "<>" else "value_check"
        return OPERATORS[self.op][0]

    @property
    def operands(self) -> list[Operand]:
        return [operand for operand in (self.other, self.when and self.when.subject) if operand]

    def to_data(self) -> dict[str, Any]:
        data: dict[str, Any] = {"op": self.op}
        if self.argument:
            data[self.op] = self.argument
        if self.values:
            data["values"] = list(self.values)
        if self.measure != "value":
            data["measure"] = self.measure
        data |= {key: bound for key, bound in (("min", self.min), ("max", self.max)) if bound is not None}
        if self.other:
            data |= self.other.to_data()
        if self.when:
            data["when"] = self.when.subject.to_data() | self.when.test.to_data()
        return data

    def describe(self, subject: str) -> str:
        measured = {"length": "the length of ", "size": "the number of items in "}.get(self.measure, "")
        condition = ""
        if self.when:
            named = "that" if self.when.subject == self.other else str(self.when.subject)
            condition = f", when {self.when.test.describe(named)}"
        return f"{measured}{subject} {self._claim()}{condition}"

    def _claim(self) -> str:
        listed = ("one of " if len(self.values) > 1 else "") + ", ".join(map(show, self.values))
        match self.op:
            case "type":
                return f"is of type {self.argument}"
            case "present":
                return "is present"
            case "absent":
                return "is absent or empty"
            case "one_of":
                return f"is {listed}"
            case "none_of":
                return f"is not {listed}"
            case "unique":
                return "has no repeated item"
            case "format":
                return f"is {FORMATS[self.argument][0]}"
            case "pattern":
                return f"matches {self.argument}"
            case "ascending" | "descending":
                return f"is in {self.op} order of {self.other}"
            case "between" if self.min is None or self.max is None:
                return f"is at most {self.max}" if self.min is None else f"is at least {self.min}"
            case "between":
                return f"is {self.min}" if self.min == self.max else f"is between {self.min} and {self.max}"
        return f"{RELATIONS[self.op]} {self.other}"


def show(value: Any, limit: int = 80) -> str:
    text = json.dumps(value, ensure_ascii=False, default=repr)
    return text if len(text) <= limit else text[: limit - 3] + "..."


def is_number(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) < 1e300


def is_scalar(value: Any) -> bool:
    return isinstance(value, str | bool) or is_number(value)


def parse_predicate(data: Any) -> Predicate:
    """The inverse of `Predicate.to_data`. Raises PredicateError with what to change."""
    if not isinstance(data, dict):
        raise PredicateError("a predicate must be a mapping with an `op`")
    op = _choice(data, "op", tuple(OPERATORS))
    keys = OPERATORS[op][1]
    if unknown := [key for key in data if key not in ("op", "when", *keys)]:
        raise PredicateError(f"`{op}` takes no `{unknown[0]}`; it takes {', '.join((*keys, 'when'))}")
    low, high = _bounds(data) if op == "between" else (None, None)
    return Predicate(
        op,
        argument=_argument(op, data),
        values=_values(data) if "values" in keys else (),
        min=low,
        max=high,
        measure=_choice(data, "measure", ("value", "length", "size")) if "measure" in data else "value",
        other=_operand(data, [key for key in keys if key in _OPERANDS]) if "field" in keys else None,
        when=_condition(data["when"]) if "when" in data else None,
    )


def _choice(data: dict[str, Any], key: str, allowed: tuple[str, ...]) -> str:
    if data.get(key) not in allowed:
        raise PredicateError(f"`{key}` is {show(data.get(key))}, but must be one of {', '.join(allowed)}")
    return str(data[key])


def _argument(op: str, data: dict[str, Any]) -> str:
    if op in ("type", "format"):
        return _choice(data, op, JSON_TYPES if op == "type" else tuple(FORMATS))
    if op != "pattern":
        return ""
    pattern = data.get("pattern")
    if not isinstance(pattern, str) or not pattern:
        raise PredicateError("`pattern` must be a regular expression")
    try:
        jsonschema_rs.Draft202012Validator({"pattern": pattern})
    except ValueError:
        raise PredicateError(f"{show(pattern)} is not a regular expression") from None
    return pattern


def _values(data: dict[str, Any]) -> tuple[Scalar, ...]:
    values = data.get("values")
    if not isinstance(values, list) or not values or not all(map(is_scalar, values)):
        raise PredicateError("`values` must list strings, numbers or booleans")
    return tuple(values)


def _bounds(data: dict[str, Any]) -> tuple[float | None, float | None]:
    low, high = data.get("min"), data.get("max")
    given = [bound for bound in (low, high) if bound is not None]
    if not given or not all(map(is_number, given)):
        raise PredicateError("`between` needs a number in `min`, `max` or both")
    if given != sorted(given):
        raise PredicateError(f"`min` is {low}, which is above `max`")
    return low, high


def _operand(data: dict[str, Any], kinds: list[str]) -> Operand:
    given = [kind for kind in kinds if kind in data]
    if len(given) != 1:
        raise PredicateError(f"give exactly one of {', '.join(kinds)}")
    kind, target = given[0], data[given[0]]
    if kind == "value":
        fits, wanted = is_scalar(target), "a string, number or boolean"
    elif kind == "status":
        fits, wanted = target is True, "true"
    elif kind == "sum_of":
        fits = isinstance(target, list) and len(target) > 1 and all(isinstance(n, str) for n in target)
        wanted = "a list of two or more fields"
    elif kind == "request":
        fits = isinstance(target, str) and target.startswith(tuple(f"{place}." for place in LOCATIONS))
        wanted = "a location and a name, such as query.limit or body.name"
    else:
        fits, wanted = isinstance(target, str) and target != "", "the name of a field"
    if not fits:
        raise PredicateError(f"`{kind}` must be {wanted}")
    return Operand(kind, tuple(target) if kind == "sum_of" else target)


def _condition(data: Any) -> Condition:
    if not isinstance(data, dict) or "when" in data:
        raise PredicateError("`when` must be one mapping, with no `when` of its own")
    subject = _operand(data, ["field", "request"])
    return Condition(subject, parse_predicate({k: v for k, v in data.items() if k != subject.kind}))
