"""A document's own abbreviations, so that "pJIA" and the words that it stands for are compared as one."""

import re
from collections.abc import Iterable
from functools import cached_property

from assay.ask.language.grammar import is_ordinary
from assay.ask.language.words import is_syllable, stem

MIN_GUESSED = 3  # letters; fewer are the initials of too many things
MIN_CLIPPED = 4
SAME_ROOT = 10  # letters, as "strongyloides" and "strongyloidiasis" share

# At least two capitals, as in "PsA", "mCRPC" and "T2DM"
_SHORT = r"[a-z]{0,2}[A-Z][a-z\d]{0,2}[A-Z][A-Za-z\d]{0,6}"
_ABBREVIATION = re.compile(rf"\b{_SHORT}\b")
_DEFINITION = re.compile(rf"\( ?(?:\w+\+ )?({_SHORT}) ?\)")  # also as in "(Ph+ ALL)"
_WORDS = re.compile(r"[^\W_]+")
_BRITISH = re.compile("[ao]e")
_CLAUSE_END = re.compile(r"[.;:()]")


def _long_form(short: str, before: str) -> str:
    """The shortest end of the text that has the letters in order, the first at the start of a word.

    This is the method of Schwartz and Hearst (2003).
    """
    words = before.split()[-min(len(short) + 5, 2 * len(short)) :]
    text = " ".join(words)
    folded, place = text.lower(), len(text)
    for letter in reversed(short[1:].lower()):
        if (place := folded.rfind(letter, 0, place)) < 0:
            return ""
    starts = [word.start() for word in _WORDS.finditer(folded, 0, place) if word[0][0] == short[0].lower()]
    return text[starts[-1] :] if starts else ""


class Glossary:
    def __init__(self, texts: Iterable[str] = ()) -> None:
        self._texts = list(texts)

    @cached_property
    def defined(self) -> dict[str, str]:
        """The first definition of each."""
        found: dict[str, str] = {}
        for text in self._texts:
            for match in _DEFINITION.finditer(text):
                before = _CLAUSE_END.split(text[: match.start()])[-1]
                if match[1] not in found and (words := _long_form(match[1], before)):
                    found[match[1]] = words
        return found

    def _by_initials(self, short: str) -> str:
        initials = re.compile(r"(?i)\b" + r"[ -]".join(rf"{letter}[^\W\d]{{2,}}" for letter in short))
        return next((match[0] for text in self._texts if (match := initials.search(text))), "")

    def _meaning(self, short: str) -> str:
        defined = {each.upper(): words for each, words in self.defined.items()}
        # A prefix in lower case only narrows it, as in "mCRPC".
        known = defined.get(short.upper()) or defined.get(re.sub("^[a-z]+", "", short).upper())
        return known or (self._by_initials(short) if len(short) >= MIN_GUESSED else "")

    @cached_property
    def _text(self) -> str:
        return " ".join(self._texts).lower()

    def _words_from(self, beginning: str) -> list[str]:
        return re.findall(rf"\b{beginning}[a-z]*", self._text)

    def _in_full(self, typed: str) -> str:
        """The document's one word for a clipped, British or slightly other form: "chemo", "anaemia"."""
        word = typed.lower()
        if len(word) < MIN_CLIPPED or not word.isascii() or is_syllable(word) or is_ordinary(word, "en"):
            return ""
        found = self._words_from(word) or self._words_from(_BRITISH.sub("e", word)[:SAME_ROOT])
        is_its_own = any(stem(each) == stem(word) for each in found)
        return found[0] if len(set(map(stem, found))) == 1 and not is_its_own else ""

    def spelled_out(self, question: str, unknown: Iterable[str]) -> str:
        """With the document's words in place of the short forms that are otherwise unknown."""
        meanings = {
            short: self._meaning(short) if _ABBREVIATION.fullmatch(short) else self._in_full(short)
            for short in unknown
        }
        return _WORDS.sub(lambda match: meanings.get(match[0]) or match[0], question)
