"""Where a document has a word or a phrase, in any of its forms."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from assay.ask.answers import Language
from assay.ask.language.words import Phrases, Text, is_syllable
from assay.ask.profile import sought
from assay.ask.query.snapshot import Book

# How much a match counts, against the asker's own word
SYNONYM = 0.9
KINDRED = 0.75  # a looser word, or another form of the same one
CLASS = 0.7
LOOSER = 0.5
SCATTERED = 0.6  # the words of a phrase, apart

COMMON = 0.08  # of a document's passages


class Form(NamedTuple):
    terms: str  # padded
    worth: float
    # Terms have no diacritics, so "thận" has those of "than". Such a word is checked in the text itself.
    spelling: str = ""


class Hits(NamedTuple):
    """The worth of the best match, by passage."""

    text: dict[int, float]
    heading: dict[int, float]

    def at(self, number: int) -> float:
        return max(self.text.get(number, 0.0), self.heading.get(number, 0.0))


@lru_cache(maxsize=4096)
def _spelling(word: str) -> Phrases[bool]:
    return Phrases([(word, True)])


@lru_cache(maxsize=512)
def _words(text: str) -> Text:
    return Text(text, "vi")


def _is_spelled(form: Form, text: str, book: Book) -> bool:
    if not form.spelling or (book.language == "en" and form.spelling.isascii()):
        return True
    return book.language == "vi" and bool(_spelling(form.spelling).every(_words(text)))


def _holding(book: Book, form: Form) -> Iterator[int]:
    return (n for n in book.body.holding(form.terms) if _is_spelled(form, book.passages[n].text, book))


@dataclass(frozen=True)
class Concept:
    said: str
    forms: tuple[Form, ...]
    weight: float
    known: bool = False  # a term of the profile or a name, so surely part of what is asked
    incidental: bool = False  # a number or a word of ordinary talk, which an answer need not have
    general: bool = False  # it is a cue, a route or an age, and so says little of the asker's case
    parts: tuple[Form, ...] = ()  # its words, if it has several
    looser: tuple[Form, ...] = ()  # the terms within it, for a document that has no other form

    def strength(self, terms: str) -> float:
        is_scattered = bool(self.parts) and all(part.terms in terms for part in self.parts)
        return max(
            (form.worth for form in self.forms if form.terms in terms), default=SCATTERED * is_scattered
        )

    def _scattered(self, book: Book) -> set[int]:
        """ "Swollen lips" is in "swollen face or lips"."""
        holding = [set(_holding(book, part)) for part in self.parts]
        return set.intersection(*holding) if holding else set()

    def hits(self, book: Book) -> Hits:
        if any(found := self._hits(book, self.forms)):
            return found
        found = self._hits(book, self.looser)
        found.text.update(dict.fromkeys(self._scattered(book), SCATTERED))
        return found

    def _hits(self, book: Book, forms: Iterable[Form]) -> Hits:
        found = Hits({}, {})
        holding = {form: list(_holding(book, form)) for form in forms}
        is_named = any(numbers for form, numbers in holding.items() if form.worth >= SYNONYM)
        for form in sorted(holding, key=lambda form: form.worth):
            if (
                is_named
                and form.worth == KINDRED
                and len(holding[form]) > max(COMMON * len(book.passages), 9)
            ):
                continue  # "Vaccine" does not stand for "flu vaccine" in the label of one.
            found.text.update(dict.fromkeys(holding[form], form.worth))
            for number in book.headings.holding(form.terms):
                branch = book.branches[number]
                if not form.spelling or _is_spelled(form, " ".join(book.path(branch.start)), book):
                    found.heading.update(dict.fromkeys(branch, form.worth))
        return found


def form_of(word: str, worth: float, *, spelled: bool = True) -> Form:
    return Form(sought(word), worth, word if spelled and is_syllable(word) else "")


@lru_cache(maxsize=1024)
def _forms_for(language: Language, *phrases: str) -> dict[str, Form]:
    """By their terms. An English document has no Vietnamese phrase."""
    forms = (form_of(phrase, 1.0) for phrase in phrases if language == "vi" or phrase.isascii())
    return {form.terms: form for form in forms}


def count_phrases(book: Book, phrases: Iterable[str]) -> Counter[int]:
    """How many of them each passage has."""
    forms = _forms_for(book.language, *phrases).values()
    return Counter(number for form in forms for number in _holding(book, form))


def has_any(book: Book, number: int, phrases: Iterable[str]) -> bool:
    forms, text = _forms_for(book.language, *phrases), book.passages[number].text
    held = filter(book.terms[number].__contains__, forms)
    return any(_is_spelled(forms[terms], text, book) for terms in held)
