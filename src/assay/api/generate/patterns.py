"""Strings that match a regular expression, and spell the run's token where it leaves a choice."""

import re
import string
import warnings
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import cycle
from random import Random
from typing import Any

from rstr.xeger import Xeger

MAX_LENGTH = 10_000
MAX_REPEATS = 4

_PREFERRED = string.ascii_lowercase + string.digits + string.ascii_uppercase + string.punctuation + " "
# The generator spells out what a positive look-around asks for, and passes over a negative one.
_LOOK_AROUND = re.compile(r"(?<!\\)\(\?<?=")
_WIDE_RANGE = re.compile(r"(?:\\u([0-9a-fA-F]{4})|(\\x[0-9a-fA-F]{2}|[ -~]))-\\u([0-9a-fA-F]{4})")
# Only the first and the last branch are spelled, and a list of time zones has hundreds to parse.
_MIDDLE_BRANCHES = re.compile(r"(?<!\\)\|(?:[^\\|()\[\]]+\|){2,}")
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


def _narrowed(found: re.Match[str]) -> str:
    """The generator lists every member of a range for each character that it writes."""
    last = min(int(found[3], 16), int(found[1] or "0", 16) + 0xFF)
    return f"{found[0][:-4]}{last:04x}"


@lru_cache(maxsize=1024)
def _simplified(pattern: str) -> str:
    shorter = _MIDDLE_BRANCHES.sub("|", _ascii_only(pattern))
    return _WIDE_RANGE.sub(_narrowed, _LOOK_AROUND.sub("(?!", shorter))


def generate(pattern: str, letters: str) -> Iterator[str]:
    """Candidates of several lengths. Look-arounds are ignored, so the caller checks each."""
    source, spelled = _simplified(pattern), set()
    # First with each of the repeats in turn long enough for the letters, then with all of one length.
    repeats = min(len(re.findall(r"[*+}?]", source)), MAX_REPEATS)
    for long, length in (*((number, 1) for number in range(repeats)), *((-1, n) for n in (1, 0, 3, 32))):
        for branch in (0, -1) if "|" in pattern else (0,):
            try:
                with warnings.catch_warnings(action="ignore"):
                    text = Xeger(_Spelling(letters, long, length, branch)).xeger(source)
            except (re.error, OverflowError, RecursionError, LookupError):
                return
            if text not in spelled:
                spelled.add(text)
                yield text


class _Spelling(Random):
    """Makes the generator's choices, none of them by chance."""

    def __init__(self, letters: str, long: int, length: int, branch: int) -> None:
        super().__init__(0)
        self._word, self._letters = letters, cycle(letters)
        self._until_long, self._length, self._branch = long, length, branch
        self._steps = 0

    def randint(self, a: int, b: int) -> int:
        is_long, self._until_long = self._until_long == 0, self._until_long - 1
        if is_long:
            self._letters = cycle(self._word)
        count = max(a, min(b, len(self._word) if is_long else self._length))
        self._steps += count + 1
        if self._steps > MAX_LENGTH:
            raise OverflowError
        return count

    def choice(self, seq: Sequence[Any]) -> Any:  # type: ignore[override]
        if not isinstance(seq[0], str):
            return seq[self._branch]
        letter = next(self._letters)
        options = (letter, letter.upper(), str(ord(letter) % 9 + 1), *_PREFERRED)
        return next((character for character in options if character in seq), min(seq))
