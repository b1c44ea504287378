"""Strings that match a regular expression."""

import re
import string
import warnings
from collections.abc import Iterator
from functools import lru_cache
from itertools import cycle
from re import _parser  # type: ignore[attr-defined]
from typing import Any

MAX_LENGTH = 10_000

_PREFERRED = string.ascii_lowercase + string.digits + string.ascii_uppercase + string.punctuation + " "
_PROPERTIES = {
    "Lu": "A-Z",
    "Upper": "A-Z",
    "N": "0-9",
    "Digit": "0-9",
    "Z": " ",
    "Space": " ",
    "P": ".",
    "S": "+",
}
_CATEGORIES = {"DIGIT": r"\d", "WORD": r"\w", "SPACE": r"\s"}


def _ascii_only(pattern: str) -> str:
    """Python's parser knows neither `\\p{..}` nor `(?<name>`. An ASCII member of each class will do."""
    inside = False

    def rewrite(token: re.Match[str]) -> str:
        nonlocal inside
        if token["name"]:
            name = token["name"]
            members = _PROPERTIES.get(name) or _PROPERTIES.get(name[0] if len(name) < 3 else "", "a-z")
            members = members if token[0][1] == "p" else "0-9" if members != "0-9" else "a-z"
            return members if inside else f"[{members}]"
        inside = token[0] == "[" or (inside and token[0] != "]")
        return {"(?<": "(?P<", r"\z": r"\Z"}.get(token[0], token[0])

    return re.sub(r"\\[pP]\{(?P<name>[\w=]+)\}|\\.|[\[\]]|\(\?<(?![=!])", rewrite, pattern)


@lru_cache(maxsize=1024)
def _parse(pattern: str) -> Any:
    with warnings.catch_warnings(action="ignore"):
        return _parser.parse(_ascii_only(pattern))


def generate(pattern: str, letters: str) -> Iterator[str]:
    """Candidates of several lengths, spelling `letters` where the pattern leaves a choice.

    Look-arounds are ignored, so the caller checks each candidate.
    """
    try:
        tree, spelled = _parse(pattern), set()
        for repeats in (len(letters), 1, 0, 3, 32):
            for branch in (0, -1):
                if (text := _Speller(letters, repeats, branch).spell(tree)) not in spelled:
                    spelled.add(text)
                    yield text
                if "|" not in pattern:
                    break
    except (re.error, OverflowError, RecursionError):
        return


class _Speller:
    def __init__(self, letters: str, repeats: int, branch: int) -> None:
        self._letters, self._repeats, self._branch = cycle(letters), repeats, branch
        self._groups: dict[int, str] = {}
        self._steps = 0

    def spell(self, tree: Any) -> str:
        self._steps += 1
        if self._steps > MAX_LENGTH:
            raise OverflowError
        return "".join(self._piece(str(kind), argument) for kind, argument in tree)

    def _piece(self, kind: str, argument: Any) -> str:
        if kind == "LITERAL":
            return chr(argument)
        if kind in ("ANY", "NOT_LITERAL", "IN"):
            members = [("NEGATE", None), ("LITERAL", argument)] if kind != "IN" else argument
            return _one_of(tuple(members), next(self._letters))
        if kind == "BRANCH":
            return self.spell(argument[1][self._branch])
        if kind == "SUBPATTERN":
            self._groups[argument[0]] = self.spell(argument[3])
            return self._groups[argument[0]]
        if kind == "ATOMIC_GROUP":
            return self.spell(argument)
        if kind.endswith("_REPEAT"):
            low, high, inner = argument
            single = len(inner) == 1 and str(inner[0][0]) in ("IN", "ANY", "NOT_LITERAL")
            count = max(low, min(high, self._repeats if single else min(self._repeats, 1)))
            return "".join(self.spell(inner) for _ in range(count))
        return self._groups.get(argument, "") if kind == "GROUPREF" else ""


@lru_cache(maxsize=4096)
def _one_of(members: tuple[tuple[Any, Any], ...], letter: str) -> str:
    named = [(str(name), value) for name, value in members]
    starts = [
        chr(value if name == "LITERAL" else value[0]) for name, value in named if _is_listed(name, value)
    ]
    options = (letter, letter.upper(), str(ord(letter) % 9 + 1), *_PREFERRED, *starts)
    negated = named[0][0] == "NEGATE"
    return next((c for c in options if any(_holds(*member, c) for member in named) != negated), "")


def _is_listed(name: str, value: Any) -> bool:
    return name in ("LITERAL", "RANGE") and value is not None


def _holds(name: str, value: Any, character: str) -> bool:
    if name == "CATEGORY":
        category = _CATEGORIES.get(str(value).rpartition("_")[2], r"\w")
        return bool(re.match(category, character)) != ("NOT" in str(value))
    if name == "RANGE":
        return bool(value[0] <= ord(character) <= value[1])
    return name == "LITERAL" and value == ord(character)
