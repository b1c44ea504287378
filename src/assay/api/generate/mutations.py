"""The ways to make one value of a working request invalid, or valid but extreme."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from assay.api.generate import patterns
from assay.api.generate.values import bounds
from assay.api.http.encoding import File
from assay.api.plan.inputs import element
from assay.api.state.names import reserved
from assay.openapi import Schema
from assay.openapi.validation import matches

LONG = 5_000
MAX_OVERLONG = 70_000

_NUMBERS = ("integer", "number")


@dataclass(frozen=True)
class Mutation:
    name: str
    what: str  # as in "a server error on ..."; mutations that share it share a root cause
    odds: float  # how early it is tried
    suits: Callable[[Schema], bool]
    change: Callable[[Any, Schema], Any]
    keeps_name: bool = False  # the result still carries the run's token, or can be nobody's id
    poisons: bool = False  # a server may store it and then fail to write any list that holds it
    body_only: bool = False  # elsewhere it would be written as an ordinary string

    def applies(self, schema: Schema) -> bool:
        return self.suits(schema) or self.suits(element(schema))

    def apply(self, value: Any, schema: Schema) -> Any:
        if self.suits(schema) or not isinstance(value, list):
            return self.change(value, schema)
        return [self.change(value[0] if value else "", element(schema))]


def _is_text(schema: Schema) -> bool:
    return schema.type in ("string", None) and schema.format != "binary"


def _is_number(schema: Schema) -> bool:
    return schema.type in _NUMBERS


def _insert(value: Any, piece: str) -> str:
    """Never at the end of a host or a mail domain, which must stay a reserved one."""
    text = str(value)
    at = len(text) if "://" in text and text.count("/") > 2 else min(map((text + "@.").index, "@."))
    return text[:at] + piece + text[at:]


def _with(piece: str) -> Callable[[Any, Schema], str]:
    return lambda value, _: _insert(value, piece)


def _always(constant: Any) -> Callable[[Any, Schema], Any]:
    return lambda *_: constant


def _beyond(side: int) -> Callable[[Any, Schema], float]:
    def change(_: Any, schema: Schema) -> float:
        value = bounds(schema)[side] + (1 if side else -1)
        return int(value) if value == int(value) else value

    return change


def _at_bound(side: int) -> Callable[[Any, Schema], float]:
    return lambda _, schema: int(bound) if (bound := bounds(schema)[side]) == int(bound) else bound


def _bounded(side: int) -> Callable[[Schema], bool]:
    return lambda schema: _is_number(schema) and abs(bounds(schema)[side]) < 2**53


def _overlong(value: Any, schema: Schema) -> str:
    return _insert(value, "x" * max(1, int(schema.number("maxLength") or 0) + 1 - len(str(value))))


def _mistyped(value: Any, schema: Schema) -> Any:
    return [value] if schema.type == "string" else {"banana": 1} if schema.type == "array" else "banana"


@lru_cache(maxsize=1024)
def _loose(pattern: str) -> str | None:
    """Valid text that a pattern with a missing anchor lets through."""
    longer = (f"{text}~x~" for text in patterns.generate(pattern, "banana")) if pattern else ()
    return next((text for text in longer if matches(pattern, text) and reserved(text) == text), None)


def _is_open(schema: Schema) -> bool:
    return schema.type == "object" and (not schema.properties or bool(schema.get("additionalProperties")))


def _odd_keys(value: Any, _: Schema) -> dict[str, Any]:
    return {**(value if isinstance(value, dict) else {}), "": None, "a.b\x00": [{"\ud83e": 2**64}]}


def _is_moment(schema: Schema) -> bool:
    return schema.format in ("date", "date-time")


def _moment(text: str) -> Callable[[Any, Schema], str]:
    return lambda _, schema: text[:10] if schema.format == "date" else text


_HUGE, _BOUND, _TYPE = "a huge number", "a number past its bound", "a value of the wrong type"
_DATE, _FORM = "an extreme date", "text of the wrong form"

MUTATIONS = {
    mutation.name: mutation
    for mutation in (
        Mutation("huge", _HUGE, 3, _is_number, _always(2**63), keeps_name=True),
        Mutation("largest", _HUGE, 1.5, _is_number, _always(2**63 - 1)),
        Mutation("large", _HUGE, 1, _is_number, _always(2**31)),
        Mutation(
            "digits", _HUGE, 0.8, lambda s: _is_text(s) and not s.enum, _always("9" * 20), keeps_name=True
        ),
        Mutation("negative", "a negative number", 2, _is_number, _always(-1)),
        Mutation("zero", "zero", 1, _is_number, _always(0)),
        Mutation("below", _BOUND, 2.5, _bounded(0), _beyond(0)),
        Mutation("above", _BOUND, 2.5, _bounded(1), _beyond(1)),
        Mutation("highest", "a number at its bound", 1, _bounded(1), _at_bound(1)),
        Mutation("nul", "a NUL character", 3, _is_text, _with("\x00"), keeps_name=True),
        Mutation("quote", "quotation marks", 2.5, _is_text, _with("'\""), keeps_name=True),
        Mutation("marks", "pattern characters", 1.2, _is_text, _with("[(\\%{*"), keeps_name=True),
        Mutation(
            "foreign", "non-ASCII text", 1.5, _is_text, _with("\u1ec7\u0130\U0001f9ea"), keeps_name=True
        ),
        Mutation("surrogate", "a lone surrogate", 1.5, _is_text, _with("\ud83e"), poisons=True),
        Mutation("long", "long text", 1.5, _is_text, _with("x" * LONG), keeps_name=True),
        Mutation(
            "overlong",
            "long text",
            2,
            lambda s: _is_text(s) and 0 < (s.number("maxLength") or 0) < MAX_OVERLONG,
            _overlong,
            keeps_name=True,
        ),
        Mutation(
            "empty",
            "an empty value",
            1.5,
            lambda s: s.type in ("string", "array", "object"),
            lambda _, s: [] if s.type == "array" else {} if s.type == "object" else "",
        ),
        Mutation("unlisted", "a value that is not listed", 2, lambda s: bool(s.enum), _always("banana")),
        Mutation(
            "malformed",
            _FORM,
            1.5,
            lambda s: _is_text(s) and bool(s.format or s.text("pattern")),
            _always("not a banana!"),
        ),
        Mutation(
            "loose",
            "text that only begins like its pattern",
            3,
            lambda s: bool(_loose(s.text("pattern"))),
            lambda _, s: _loose(s.text("pattern")),
        ),
        Mutation("early", _DATE, 1.5, _is_moment, _moment("0001-01-01T00:00:00+23:00"), poisons=True),
        Mutation("late", _DATE, 1.5, _is_moment, _moment("9999-12-31T23:59:59-23:00"), poisons=True),
        Mutation("word", _TYPE, 1.5, lambda s: s.type in (*_NUMBERS, "boolean"), _always("banana")),
        Mutation(
            "shape", _TYPE, 1.2, lambda s: s.type in ("string", "array", "object"), _mistyped, body_only=True
        ),
        Mutation("null", "null", 2, lambda _: True, _always(None), body_only=True),
        Mutation("hole", "null", 1, lambda s: s.type == "array", _always([None]), body_only=True),
        Mutation(
            "nested", "odd keys in a free-form object", 1.5, _is_open, _odd_keys, poisons=True, body_only=True
        ),
        # The template puts the input in or leaves it out, so there is no value to change.
        Mutation("given", "an optional input", 2.5, lambda _: True, lambda value, _: value),
        Mutation(
            "unknown", "a key that names nothing", 2, lambda _: True, lambda value, _: value, keeps_name=True
        ),
        Mutation("missing", "a missing input", 2, lambda _: True, lambda value, _: value),
        Mutation(
            "torn",
            "broken JSON",
            1,
            lambda _: True,
            _always(File("", "application/json", b'{"a":')),
            body_only=True,
        ),
    )
}


@lru_cache(maxsize=4096)
def mutations_of(schema: Schema) -> list[Mutation]:
    return [mutation for mutation in MUTATIONS.values() if mutation.applies(schema)]
