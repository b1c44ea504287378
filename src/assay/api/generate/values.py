"""Plain values for one input, the likeliest to be accepted first."""

import math
import time
from collections.abc import Iterator, Sequence
from functools import lru_cache
from random import Random
from typing import Any, TypeVar

from assay.api.generate import samples
from assay.api.generate.strings import Strings
from assay.api.plan.described import choices
from assay.api.plan.fields import is_id
from assay.api.plan.records import UUID
from assay.api.plan.words import singular, split, vocabulary
from assay.api.state.names import Names, reserved
from assay.openapi import Schema
from assay.openapi.validation import matches

MAX_CANDIDATES = 10
MAX_ENUM = 12
MAX_KEPT = 10_000  # inputs of reads, whose values need not be fresh

T = TypeVar("T")

_SECONDS = vocabulary("second interval duration ttl timeout lifetime period")
_ALLOWANCES = vocabulary("rate quota burst")
_TYPES: dict[str | None, tuple[type, ...]] = {
    "string": (str,),
    "integer": (int,),
    "number": (int, float),
    "boolean": (bool,),
    None: (str, int, float, bool),
}


@lru_cache(maxsize=4096)
def bounds(schema: Schema) -> tuple[float, float]:
    """The least and greatest numbers allowed, both included."""
    step = 1 if schema.type == "integer" else 0.5
    found = []
    for bound, sign in (("Minimum", 1), ("Maximum", -1)):
        limit, strict = schema.number(bound.lower()), schema.number(f"exclusive{bound}")
        if limit is not None and schema.get(f"exclusive{bound}") is True:
            strict = limit
        found.append((limit, strict, sign))
    if schema.type != "integer" and all(
        limit is not None or strict is not None for limit, strict, _ in found
    ):
        low, high = (strict if strict is not None else limit or 0 for limit, strict, _ in found)
        step = min(step, (high - low) / 4)
    low, high = (
        strict + sign * step if strict is not None else limit if limit is not None else -sign * math.inf
        for limit, strict, sign in found
    )
    return low, high


def fits(value: Any, schema: Schema) -> bool:
    if type(value) not in _TYPES.get(schema.type, ()):
        return False
    if isinstance(value, str):
        longest = schema.number("maxLength")
        long_enough = (
            (schema.number("minLength") or 0) <= len(value) <= (math.inf if longest is None else longest)
        )
        in_format = schema.format != "uuid" or bool(UUID.fullmatch(value))
        return long_enough and in_format and matches(schema.text("pattern"), value)
    low, high = bounds(schema)
    return isinstance(value, bool) or bool(low <= value <= high)


@lru_cache(maxsize=4096)
def _draw(seed: str, count: int) -> int:
    return Random(seed).randrange(count)


class Values:
    def __init__(self, names: Names, seed: int) -> None:
        self.names, self._seed = names, seed
        self._for_reads: dict[tuple[str, Schema, str, str], list[Any]] = {}

    def rotated(self, name: str, options: Sequence[T]) -> list[T]:
        """The seed picks which comes first, the same one each time. Seed 0 keeps the spec's order."""
        start = _draw(f"{self._seed} {name}", len(options)) if self._seed and options else 0
        return [*options[start:], *options[:start]]

    def candidates(
        self, name: str, schema: Schema, description: str, examples: Sequence[Any], *, unique: bool
    ) -> list[Any]:
        """With `unique`, the value may become or be taken for a key, so the spec's own are not reused."""
        if unique:
            return self._candidates(name, schema, description, examples, unique=True)
        key = name, schema, description, repr(examples)
        if len(self._for_reads) > MAX_KEPT:
            self._for_reads.clear()
        if key not in self._for_reads:
            self._for_reads[key] = self._candidates(name, schema, description, examples, unique=False)
        return self._for_reads[key]

    def _candidates(
        self, name: str, schema: Schema, description: str, examples: Sequence[Any], *, unique: bool
    ) -> list[Any]:
        given = [
            *examples,
            *schema.examples,
            *([] if schema.get("default") is None else [schema.get("default")]),
        ]
        if schema.enum:
            return [*(value for value in given if value in schema.enum), *self.rotated(name, schema.enum)][
                :MAX_ENUM
            ]
        given = [reserved(value, name) for value in given if value != ""]
        if schema.type == "boolean":
            return [True, False] if given[:1] == [True] else [False, True]
        if schema.type in ("integer", "number"):
            offered = self._numbers(name, schema, [] if unique and is_id(name) else given, unique)
        elif schema.format == "binary" or schema.text("contentMediaType") == "application/octet-stream":
            return list(samples.files(self.names, f"{name} {description}"))
        else:
            listed = self.rotated(name, choices(description))
            offered = iter(Strings(self.names, name, schema, description, given, listed, unique))
        found: list[Any] = []
        fallback = None
        for value in offered:
            fallback = value if fallback is None else fallback
            if value not in found and fits(value, schema):
                found.append(value)
                if len(found) == MAX_CANDIDATES:
                    break
        return found or [fallback]

    def _numbers(self, name: str, schema: Schema, given: Sequence[Any], unique: bool) -> Iterator[float]:
        words = {singular(word) for word in split(name)}
        low, high = bounds(schema)
        if unique and is_id(name):
            yield int(min(self.names.number(), high))
            return
        yield from (value for value in given if value != 0 and type(value) in (int, float))
        usual = [*self.rotated(name, range(1, 10))[::4][:2], 100, 0]
        if words & _SECONDS:
            usual.insert(0, 3600)
        elif words & {"timestamp", "epoch"}:
            usual[:0] = [int(time.time()), int(time.time() * 1000)]
        elif "year" in words:
            usual.insert(0, time.gmtime().tm_year)
        elif unique and words & _ALLOWANCES:
            usual.insert(0, 100_000)  # A small one might throttle the run itself.
        elif words & {"offset", "skip"}:
            usual.insert(0, 0)
        step = schema.number("multipleOf") or (1 if schema.type == "integer" else 0)
        for number in usual:
            value = min(max(number, low), high)
            if step > 0:
                value = math.ceil(value / step) * step
                value = round(value - step if value > high else value, 10)
            yield int(value) if value == int(value) else value
