"""Strings for one input, the likeliest to be accepted first."""

import re
from collections.abc import Iterator, Sequence
from itertools import cycle
from typing import Any

from assay.api.generate import patterns, samples
from assay.api.generate.masks import masked
from assay.api.plan.described import suggested
from assay.api.plan.fields import PROSE, is_id, is_name, last_word
from assay.api.state.names import DOMAIN, Names, reserved
from assay.openapi import Schema
from assay.openapi.validation import matches

MAX_STRING = 100_000

_EXACT_FORMATS = ("uuid", "date", "date-time")  # no other string is worth a try
_LENGTH = re.compile(r"\b([1-9]\d?)[- ](char|digit|letter)")
_HOST = re.compile(r"(?:[\w-]+\.)+(?:(?:com|org|net|io|test|example)\.?|[a-z]{2,}\.)")
_CODE = re.compile(r"[A-Z./ -]*(?:\d[A-Z./ -]*){3,}")
_FILE = re.compile(r".+\.\w{1,5}")


class Strings:
    """`given` are the spec's examples and default, and `listed` the choices that its description names.

    With `unique`, the value may become or be taken for a key.
    """

    def __init__(
        self,
        names: Names,
        name: str,
        schema: Schema,
        description: str,
        given: Sequence[Any],
        listed: Sequence[str],
        unique: bool,
    ) -> None:
        self._names, self._name, self._schema, self._description = names, name, schema, description
        self._kinds = samples.kinds_of(name, schema.format, description)
        self._is_unique = unique
        self._is_key = unique and (is_id(name) or is_name(name))
        self._is_personal = any(kind in samples.PERSONAL for kind in self._kinds)
        self._takes_token = unique and last_word(name) in PROSE
        is_text = schema.type == "string"
        self._given = [str(one) if is_text and type(one) in (int, float) else one for one in given]
        self._listed = [] if self._is_personal else reserved(list(listed), name)
        self._shortest = int(min(schema.number("minLength") or 0, MAX_STRING))
        self._typical = [*masked(name, description)]
        self._typical += [text for kind in self._kinds for text in samples.strings(kind, names, name)]
        self._fresh = names.fresh(schema.number("maxLength")).ljust(self._shortest, "x")

    def __iter__(self) -> Iterator[Any]:
        schema = self._schema
        if "password" in self._kinds:
            yield self._names.password[: int(schema.number("maxLength") or 99)].ljust(self._shortest, "x")
        if self._may_copy_examples and not self._takes_token:
            yield from self._given
        yield from self._typical or (() if self._is_key else self._listed)
        if self._typical and schema.format in _EXACT_FORMATS and not schema.text("pattern"):
            return
        yield self._fresh
        yield from self._listed
        yield from self._of_described_length()
        yield from self._of_pattern()
        yield from self._shaped_like_examples()
        yield from self._coded_like_examples()
        yield from self._last_resorts()

    @property
    def _may_copy_examples(self) -> bool:
        """An example's key or e-mail address may be a real record's."""
        return not self._is_key and not self._is_personal

    @property
    def _suggested(self) -> Sequence[str]:
        return () if "password" in self._kinds else suggested(self._description)

    def _of_described_length(self) -> Iterator[str]:
        if length := _LENGTH.search(self._description[:300]):
            size = int(length[1])
            yield (str(self._names.number()) * size)[:size]
            if length[2] != "digit":
                yield self._fresh.ljust(size, "x")[-size:]

    def _of_pattern(self) -> Iterator[Any]:
        if not (pattern := self._schema.text("pattern")):
            return
        if self._may_copy_examples:
            yield from self._given
        if matches(pattern, self._fresh):
            return
        letters = self._names.fresh(len(self._names.token) + 2)
        spelled = [*patterns.generate(pattern, letters)]
        if not any(map(self._names.marks, spelled)):
            # Where a pattern leaves room for few letters, the serial at the end must be among them.
            spelled = [*patterns.generate(pattern, letters[::-1])]
        yield from map(reserved, spelled)

    def _shaped_like_examples(self) -> Iterator[str]:
        if self._may_copy_examples:
            return
        examples = [text for text in (*self._given, *self._suggested) if isinstance(text, str)]
        for text in examples[:2]:
            if not text.isalpha():
                yield reserved(shaped(text, self._fresh), self._name)

    def _coded_like_examples(self) -> Iterator[str]:
        """Another code of the same form, where the example itself may be a real record's."""
        examples = [text for text in (*self._given, *self._suggested) if isinstance(text, str)]
        for text in examples[:1]:
            if _CODE.fullmatch(text) and not self._is_personal and self._is_unique:
                digits = cycle(str(self._names.number())[::-1])
                yield "".join(next(digits) if character.isdecimal() else character for character in text)

    def _last_resorts(self) -> Iterator[Any]:
        fresh = self._fresh
        if self._is_key:
            yield from (f"{text}{fresh}" for text in self._given if isinstance(text, str))
            yield from (fresh.upper(), self._names.uuid(), f"X-{fresh}", "{}")
        elif "password" not in self._kinds:
            yield from (*self._given, *reserved(list(self._suggested), self._name))
            if last_word(self._name) not in PROSE and not self._kinds:
                # Whatever it is parsed as, one of these is likely to parse.
                yield from ("{}", "1", f"X-{fresh}")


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
