"""The classes that the library's own text puts an entity in."""

import re
from collections.abc import Iterator
from itertools import islice, takewhile

from assay.ask.language.grammar import FUNCTION_STEMS
from assay.ask.language.words import Text, stem
from assay.ask.profile import Profile
from assay.ask.query.snapshot import Book
from assay.ask.retrieve.matching import CLASS, Concept, Form, form_of

MAX_WORDS = 4  # of a class
OPENING = 4  # passages

_EXAMPLES = re.compile(r"(?:\( ?(?:e\.g\.|for example|such as|including)|,? such as)[^().;]{3,400}")
_DEFINITION = re.compile(
    r"\b(?:(?:is|are) an?|là (?:một )?(?:loại )?thuốc|thuộc nhóm) [^.;:]{3,90}?"
    r"(?= indicated| used| that| được| dùng|[,.;:]|$)"
)


def _by_example(name: Concept, book: Book, profile: Profile) -> Iterator[str]:
    """ "Strong inducers (e.g., alfazine)" makes it one wherever the document speaks of those."""
    for number in name.hits(book).text:
        text = book.passages[number].text.lower()
        for match in _EXAMPLES.finditer(text):
            if name.strength(f" {Text(match[0], book.language).terms} ") > CLASS:
                before = re.split("[,;:()]", text[: match.start()])[-1].split()
                words = list(takewhile(lambda word: stem(word) not in FUNCTION_STEMS, reversed(before)))
                is_vague = all(profile.everyday_words.every(Text(word, "en")) for word in words[:1])
                if len(words) <= MAX_WORDS and not (is_vague and len(words) < 2):
                    yield " ".join(reversed(words))


def _by_definition(book: Book, profile: Profile) -> Iterator[str]:
    """ "Alfazine is a beta blocker indicated for gout." """
    overview = (p for p in book.passages if not set(p.facets).isdisjoint(profile.overview))
    for passage in islice(overview, OPENING):
        for match in _DEFINITION.finditer(passage.text):
            text = Text(match[0], book.language)
            for found in profile.groups.find(text):
                said = text.said(found.places[0], found.places[-1] + 1)
                yield from (said, *profile.other_labels(said))


def classes_in(name: Concept, subject: Book, own: list[Book], profile: Profile) -> list[Form]:
    """Those that the subject's document gives for a name, and those that the name's `own` documents do."""
    labels = [
        *_by_example(name, subject, profile),
        *(each for b in own for each in _by_definition(b, profile)),
    ]
    return [form_of(label, CLASS) for label in dict.fromkeys(labels)]
