"""Plain values for one input, the likeliest to be accepted first."""

import math
import re
import time
from collections.abc import Iterator, Sequence
from random import Random
from typing import Any, TypeVar

from assay.api.generate import patterns, samples
from assay.api.generate.masks import masked
from assay.api.plan.described import choices, suggested
from assay.api.plan.fields import PROSE, is_id, is_name, last_word
from assay.api.plan.records import UUID
from assay.api.plan.words import singular, split, vocabulary
from assay.api.state.names import DOMAIN, Names, reserved
from assay.openapi import Schema
from assay.openapi.validation import matches

MAX_CANDIDATES = 10
MAX_ENUM = 12
MAX_STRING = 100_000

T = TypeVar("T")

_SECONDS = vocabulary("second interval duration ttl timeout lifetime period")
_ALLOWANCES = vocabulary("rate quota burst")
_LENGTH = re.compile(r"\b([1-9]\d?)[- ](char|digit|letter)")
_HOST = re.compile(r"(?:[\w-]+\.)+(?:(?:com|org|net|io|test|example)\.?|[a-z]{2,}\.)")
_FILE = re.compile(r".+\.\w{1,5}")
_TYPES: dict[str | None, tuple[type, ...]] = {
    "string": (str,),
    "integer": (int,),
    "number": (int, float),
    "boolean": (bool,),
    None: (str, int, float, bool),
}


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


class Values:
    def __init__(self, names: Names, seed: int) -> None:
        self.names, self._seed = names, seed

    def rotated(self, name: str, options: Sequence[T]) -> list[T]:
        """The seed picks which comes first, the same one each time. Seed 0 keeps the spec's order."""
        start = Random(f"{self._seed} {name}").randrange(len(options)) if self._seed and options else 0
        return [*options[start:], *options[:start]]

    def candidates(
        self, name: str, schema: Schema, description: str, examples: Sequence[Any], *, unique: bool
    ) -> list[Any]:
        """With `unique`, the value may become or be taken for a key, so the spec's own are not reused."""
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
            offered = self._strings(name, schema, description, given, unique)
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

    def _strings(
        self, name: str, schema: Schema, description: str, given: Sequence[Any], unique: bool
    ) -> Iterator[Any]:
        kinds = list(dict.fromkeys(samples.kinds_of(name, schema.format, description)))
        typical = [*masked(name, description)]
        typical += [text for kind in kinds for text in samples.strings(kind, self.names, name)]
        shortest = int(min(schema.number("minLength") or 0, MAX_STRING))
        fresh = self.names.fresh(schema.number("maxLength")).ljust(shortest, "x")
        if "password" in kinds:
            yield self.names.password[: int(schema.number("maxLength") or 99)].ljust(shortest, "x")
        keyed = unique and (is_id(name) or is_name(name))
        personal = any(kind in samples.PERSONAL for kind in kinds)
        if schema.type == "string":
            given = [str(value) if type(value) in (int, float) else value for value in given]
        if not keyed and not personal and not (unique and last_word(name) in PROSE):
            yield from given
        allowed = [] if personal else reserved(self.rotated(name, choices(description)), name)
        yield from allowed if not keyed and not typical else ()
        yield from typical
        if typical and schema.format in ("uuid", "date", "date-time") and not schema.text("pattern"):
            return
        yield fresh
        yield from allowed
        if length := _LENGTH.search(description[:300]):
            size = int(length[1])
            yield (str(self.names.number()) * size)[:size]
            yield from (spelled.ljust(size, "x")[-size:] for spelled in [fresh] if length[2] != "digit")
        if pattern := schema.text("pattern"):
            letters = self.names.fresh(len(self.names.token) + 2)
            # Where a pattern leaves room for few letters, the serial at the end must be among them.
            spelled = [*patterns.generate(pattern, letters)]
            if not any(map(self.names.marks, spelled)):
                spelled = [*patterns.generate(pattern, letters[::-1])]
            if not keyed and not personal:
                yield from given
            yield from map(reserved, spelled)
        described = suggested(description) if "password" not in kinds else ()
        examples = [text for text in (*given, *described) if isinstance(text, str)]
        if keyed or personal:
            yield from (reserved(shaped(text, fresh), name) for text in examples[:2] if not text.isalpha())
        if keyed:
            yield from (f"{text}{fresh}" for text in given if isinstance(text, str))
            yield from (fresh.upper(), self.names.uuid(), f"X-{fresh}", "{}")
        elif "password" not in kinds:
            yield from (*given, *reserved(list(described), name))
            # Whatever it is parsed as, one of these is likely to parse.
            yield from ("{}", "1", f"X-{fresh}") if last_word(name) not in PROSE and not kinds else ()


def shaped(example: str, fresh: str) -> str:
    """The run's own name in the form of an example: a host stays a host, and a code a code."""
    if _HOST.fullmatch(example):
        return f"{fresh}.{DOMAIN}" + "." * example.endswith(".")
    stem, dot, extension = example.rpartition(".") if _FILE.fullmatch(example) else (example, "", "")
    word = max(
        re.finditer(r"[A-Za-z]+", stem), key=lambda found: (len(found[0]), found.start()), default=None
    )
    if word is None:
        return f"{example}{fresh}"
    name = fresh.upper() if word[0].isupper() else fresh
    return f"{stem[: word.start()]}{name}{stem[word.end() :]}{dot}{extension}"
