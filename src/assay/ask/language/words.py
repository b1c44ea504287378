"""Words as they are compared: in any case, with or without diacritics, and stemmed."""

import re
import tomllib
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

import Stemmer
from rapidfuzz.distance import Levenshtein

from assay.ask.answers import Language

Value = TypeVar("Value")

MAX_GAP = 5  # words that a `*` in a phrase may stand for

_WORD = re.compile(r"[^\W\d_]+|\d+")
_ASCII_WORD = re.compile("[A-Za-z]+|[0-9]+")  # the same, and faster
_PART = re.compile(rf"{_WORD.pattern}|[*$]")
_SWITCH = re.compile(r"(?<![^\s,(\[`'\"])(--[a-z][a-z-]+|-[A-Za-z])(?![\w-])")
_UNMARKED = {
    code: unicodedata.normalize("NFD", chr(code))[0] for code in (*range(0xC0, 0x250), *range(0x1E00, 0x1F00))
} | {ord("đ"): "d", ord("ð"): "d"}
_CONTROLS = re.compile(
    "[\x00-\x08\x0e-\x1f\x7f-\x9f\xad\u200b-\u200f\u202a-\u202e\ufeff\ufffe\uffff\ud800-\udfff]"
)
_SYLLABLE = re.compile(r"(?:ngh?|[cgknpt]h|tr|qu|gi|[bcdghklmnprstvx])?[aeiouy]{1,3}(?:ch|ng|nh|[cmnpt])?")
ENGLISH = frozenset(
    "the is are of and what how for with does should i my a it to can in be or you about".split()  # noqa: SIM905
)
_KEYS = ("qwertyuiop", "asdfghjkl", "zxcvbnm", "wsxedcrfvtgbyhnujmik", "eswardftghyjukilop")
_ALIKE = ("aeiou", "csx", "dt", "bp", "fv", "gj", "lr", "lmn")
LISTS: dict[str, Any] = tomllib.loads(Path(__file__).with_name("grammar.toml").read_text("utf-8"))


def listed(value: Any) -> Any:
    """A long list reads better as one string with commas."""
    return [part.strip() for part in value.split(",") if part.strip()] if isinstance(value, str) else value


_VIETNAMESE = frozenset(listed(LISTS["vietnamese"]))


def tidy(text: str) -> str:
    """NFC, without control characters, and with single spaces."""
    return " ".join(unicodedata.normalize("NFC", _CONTROLS.sub("", text)).split())


def plain(text: str) -> str:
    return text.lower() if text.isascii() else text.lower().translate(_UNMARKED)


@lru_cache(maxsize=200_000)
def stem(word: str) -> str:
    # A stemmer holds state, so threads cannot share one. Making one costs a microsecond.
    return str(Stemmer.Stemmer("english", 0).stemWord(plain(word)))


def words_of(text: str) -> list[str]:
    return (_ASCII_WORD if text.isascii() else _WORD).findall(text)


def stems(text: str) -> list[str]:
    return list(map(stem, words_of(text)))


def switches(text: str) -> list[str]:
    """Terms for options such as `-R` and `--all`, in which case and dashes matter."""
    return [f"0x{found.encode().hex()}" for found in _SWITCH.findall(text)] if "-" in text else []


def terms(text: str) -> str:
    return " ".join(stems(text) + switches(text))


def is_syllable(word: str) -> bool:
    """Whether it could be a Vietnamese word. Names of foreign origin cannot."""
    return bool(_SYLLABLE.fullmatch(plain(word)))


def _are_confused(one: str, other: str) -> bool:
    """Their keys are neighbours, or they sound alike."""
    return any(one in group and other in group for group in _ALIKE) or any(
        pair in row for row in _KEYS for pair in (one + other, other + one)
    )


def is_slip(typed: str, meant: str) -> bool:
    """Whether words that are one edit apart differ as typing makes them, and not as two names do."""
    if sorted(typed) == sorted(meant):
        return True
    edit = next(iter(Levenshtein.editops(typed, meant)))
    kind, at, there = edit.tag, edit.src_pos, edit.dest_pos
    if kind == "replace":
        return at > 0 and _are_confused(typed[at], meant[there])
    beside = typed[at - 1 : at] + typed[at + 1 : at + 2]
    return at > 0 and (kind == "insert" or any(_are_confused(typed[at], each) for each in (*beside, "a")))


def language_of(text: str, default: Language = "en") -> Language:
    words = _WORD.findall(text[:4000].lower())
    syllables = [word for word in words if is_syllable(word) and word not in ENGLISH]
    marked = sum(not word.isascii() for word in syllables) + sum("đ" in word for word in words)
    english = sum(word in ENGLISH for word in words)
    # Without diacritics, "the" and "do" are Vietnamese words too.
    bare = len(_VIETNAMESE.intersection(words))
    if (
        marked > english / 2
        or bare > english
        or (len(syllables) >= max(2, len(words) / 2) and len(syllables) > 3 * english + 1)
    ):
        return "vi"
    if not english and len(syllables) >= 2 and len(syllables) >= len(words) - 1:
        return "vi"
    foreign = sum(
        len(word) > 3 and word.endswith(("ing", "ects", "ease", "dose", "age", "ions")) for word in words
    )
    return "en" if english or foreign else default


class Text:
    """A text in NFC, as words."""

    def __init__(self, text: str, language: Language) -> None:
        self.text, self.language = text, language
        self.words = words_of(text)
        self.stems = list(map(stem, self.words))
        self.matches: dict[object, list[Any]] = {}  # by list of phrases, which many rules ask for again

    @property
    def terms(self) -> str:
        return " ".join(self.stems + switches(self.text))

    @cached_property
    def spans(self) -> list[tuple[int, int]]:
        return [match.span() for match in _WORD.finditer(self.text)]

    @cached_property
    def unmarked(self) -> bool:
        """Typed without diacritics, or nearly."""
        return sum(not word.isascii() for word in self.words) <= len(self.words) / 5

    def said(self, start: int, end: int) -> str:
        return self.text[self.spans[start][0] : self.spans[end - 1][1]]

    def before(self, index: int) -> str:
        """What stands between this word and the one before."""
        return self.text[self.spans[index - 1][1] if index else 0 : self.spans[index][0]]


class Match(NamedTuple, Generic[Value]):
    value: Value
    places: tuple[int, ...]  # the indexes of its words


@lru_cache(maxsize=20_000)
def _marks(word: str) -> str:
    """In any order, since "khoẻ" and "khỏe" are one word."""
    return "" if word.isascii() else "".join(sorted(unicodedata.normalize("NFD", word.lower())))


class _Phrase(NamedTuple, Generic[Value]):
    number: int
    parts: list[tuple[str, str]]  # each word's stem and diacritics
    anchored: bool
    value: Value


class Phrases(Generic[Value]):
    """Finds phrases in a text. `*` stands for a few words; `^` and `$` for the text's ends.

    Diacritics tell words apart where the text has them: "liệu" is not "liều", but "lieu" may be either.
    """

    def __init__(self, phrases: Iterable[tuple[str, Value]]) -> None:
        self._unread: dict[str, list[tuple[int, str, Value]]] = {}  # by the first word
        self._by_opening: dict[str, dict[str, list[_Phrase[Value]]]] = {}
        for number, (phrase, value) in enumerate(phrases):
            if first := _WORD.search(phrase := phrase if phrase.isascii() else tidy(phrase)):
                self._unread.setdefault(stem(first[0]), []).append((number, phrase, value))

    def _opening(self, first: str) -> dict[str, list[_Phrase[Value]]]:
        """Those that begin so, by the second word where that must follow. Most are never needed."""
        if first not in self._by_opening:
            opening: dict[str, list[_Phrase[Value]]] = {}
            for number, phrase, value in self._unread[first]:
                words = _PART.findall(phrase)
                parts = [(stem(word), _marks(word)) for word in words]
                second = parts[1][0] if len(parts) > 1 and words[1] not in "*$" else ""
                opening.setdefault(second, []).append(_Phrase(number, parts, phrase.startswith("^"), value))
            self._by_opening[first] = opening
        return self._by_opening[first]

    def every(self, text: Text) -> list[Match[Value]]:
        if self not in text.matches:
            text.matches[self] = self._search(text)
        return text.matches[self].copy()

    def _search(self, text: Text) -> list[Match[Value]]:
        found = []
        for start, first in enumerate(text.stems):
            if first in self._unread:
                opening, second = self._opening(first), "".join(text.stems[start + 1 : start + 2]) or "$"
                short = opening.get("", [])
                for _, parts, anchored, value in (
                    sorted(short + opening[second]) if second in opening else short
                ):
                    if not (anchored and start) and (places := _follow(parts, text, start, len(parts) > 1)):
                        found.append(Match(value, places))
        return found

    def find(self, text: Text) -> list[Match[Value]]:
        """In the text's order, without those that lie within a longer match."""
        found = self.every(text)
        covering: dict[int, list[set[int]]] = defaultdict(list)
        for match in found:
            for place in match.places:
                covering[place].append(set(match.places))
        return [m for m in found if not any(set(m.places) < other for other in covering[m.places[0]])]

    def values(self, text: Text) -> list[Value]:
        return list(dict.fromkeys(match.value for match in self.find(text)))


def _follow(parts: list[tuple[str, str]], text: Text, start: int, several: bool) -> tuple[int, ...] | None:
    for offset, (wanted, marks) in enumerate(parts):
        index = start + offset
        if wanted == "$":
            return tuple(range(start, index)) if index == len(text.stems) else None
        if wanted == "*":
            rests = (_follow(parts[offset + 1 :], text, index + gap, several) for gap in range(MAX_GAP + 1))
            rest = next((places for places in rests if places is not None), None)
            return None if rest is None else (*range(start, index), *rest)
        if index >= len(text.stems) or text.stems[index] != wanted:
            return None
        found = _marks(text.words[index])
        if found != marks and (found or not (several or (text.language == "vi" and text.unmarked))):
            return None
    return tuple(range(start, start + len(parts)))
