"""JSON and YAML 1.2 text to plain values, with a way to find the line of any of them."""

import json
import re
from bisect import bisect_right
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from assay.errors import SpecError
from assay.text import slip_advice

MAX_DEPTH = 200

LineFinder = Callable[[Sequence[str]], int]

_MARKUP = re.compile(r"\s*<[!?a-zA-Z]")
_LINE_END = re.compile(r"\r\n?|\n")
_JSON_GAP = re.compile(r"[\s,:]*")


def parse(text: str, name: str) -> tuple[Any, LineFinder]:
    """Return the document's value, and a function from a path of keys to its line."""
    if _MARKUP.match(text):
        raise SpecError(f"{name}:1: HTML or XML, not a spec. Give the JSON or YAML file itself.")
    if not text.lstrip().startswith(("{", "[", "//", "/*")):
        return _parse_yaml(text, name)
    try:
        return json.loads(text, strict=False), _json_lines(text)
    except json.JSONDecodeError as error:
        if name.lower().endswith((".yaml", ".yml")):
            return _parse_yaml(text, name)
        advice = slip_advice(text, error.lineno)
        raise SpecError(f"{name}:{error.lineno}: not valid JSON: {error.msg}.{advice}") from None
    except RecursionError:
        raise SpecError(f"{name}: nested more than {MAX_DEPTH} levels deep.") from None
    except ValueError as error:
        raise SpecError(f"{name}: not valid JSON: {error}.") from None


def _json_lines(text: str) -> LineFinder:
    """Lines are rarely asked for, so the text is indexed only along the paths that are."""
    decoder = json.JSONDecoder(strict=False)

    def skip(offset: int) -> int:
        gap = _JSON_GAP.match(text, offset)
        return gap.end() if gap else offset

    @cache
    def line_starts() -> list[int]:
        return [0, *(match.end() for match in _LINE_END.finditer(text))]

    @cache
    def members(start: int) -> dict[str, tuple[int, int]]:
        found: dict[str, tuple[int, int]] = {}
        offset = skip(start + 1)
        while text[start] in "{[" and text[offset] not in "}]":
            key, key_at = str(len(found)), offset
            if text[start] == "{":
                key, offset = decoder.raw_decode(text, offset)
                offset = skip(offset)
            found[key] = key_at, offset
            offset = skip(decoder.raw_decode(text, offset)[1])
        return found

    def line_of(keys: Sequence[str]) -> int:
        key_at = value_at = skip(0)
        for key in keys:
            if key not in members(value_at):
                break
            key_at, value_at = members(value_at)[key]
        return bisect_right(line_starts(), key_at)

    return line_of


def _parse_yaml(text: str, name: str) -> tuple[Any, LineFinder]:
    from assay.openapi.yaml_syntax import parse_yaml  # Here, since PyYAML is slow to import.

    return parse_yaml(text, name, MAX_DEPTH)
