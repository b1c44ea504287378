"""The library as one question sees it: a catalogue at one revision, and documents ready to rank."""

import re
import threading
from bisect import bisect_right
from collections import OrderedDict, defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate, groupby
from typing import Any

from assay.ask.documents import Document, Entry
from assay.ask.language.quantities import has_dose
from assay.ask.language.words import terms
from assay.ask.profile import Profile, load_profile, parse_profile
from assay.ask.query.names import Names
from assay.ask.store import Store

CACHED_CHARACTERS = 40_000_000
CACHED_TERMS = 100_000

# "[see Overdosage (10)]" does not make a passage speak of overdose.
_REFERENCE = re.compile(r"\[ ?[Ss]ee [^\]]{0,300}\]")


class Replaced(Exception):
    """A document went while a question was being answered."""


@dataclass(frozen=True, slots=True)
class Parent:
    number: int
    passages: range
    text: str  # padded terms
    head: str  # those of its section's title and its context
    facets: tuple[str, ...]
    length: int


@lru_cache(maxsize=4096)
def _terms_of(context: tuple[str, ...]) -> str:
    return f" {terms(' '.join(context))} "


class Book:
    """A document with its terms. Looking for a term in a string is quicker than building an index."""

    def __init__(self, entry: Entry, document: Document) -> None:
        self.entry, self.language = entry, document.language
        self.sections, self.passages, self.scoped = document.sections, document.passages, document.scoped
        self.readings: dict[str, Any] = {}  # what a domain makes of it, kept for as long as it is
        self.terms = [f" {terms(_REFERENCE.sub('', passage.text))} " for passage in self.passages]
        self.parents: list[Parent] = []
        for number, group in groupby(range(len(self.passages)), lambda index: self.passages[index].parent):
            indexes = list(group)
            first = self.passages[indexes[0]]
            text = "".join(self.terms[index] for index in indexes)
            head = f" {terms(' '.join([self.sections[first.section], *first.context]))} "
            span = range(indexes[0], indexes[-1] + 1)
            self.parents.append(Parent(number, span, text, head, first.facets, text.count(" ") - len(span)))
        self.facets = frozenset(facet for parent in self.parents for facet in parent.facets)
        # Those of a whole section, and not only of a subheading in it
        self.section_facets = {
            section: frozenset.intersection(*(frozenset(passage.facets) for passage in passages))
            for section, passages in groupby(self.passages, lambda passage: passage.section)
        }
        self.text = "".join(parent.head + parent.text for parent in self.parents)
        self._ends = list(
            accumulate(len(part) for parent in self.parents for part in (parent.head, parent.text))
        )
        self._dosed: dict[int, bool] = {}

    def places(self, form: str) -> Iterator[tuple[int, bool]]:
        """For each time that a padded term occurs: its parent, and whether it is in the head."""
        position = self.text.find(form)
        while position >= 0:
            part = bisect_right(self._ends, position)
            yield part // 2, part % 2 == 0
            position = self.text.find(form, position + 1)

    def head(self, number: int) -> str:
        """The terms of what governs a passage."""
        return _terms_of(self.passages[number].context)

    def has_dose(self, parent: Parent) -> bool:
        if parent.number not in self._dosed:
            self._dosed[parent.number] = any(has_dose(self.passages[index].text) for index in parent.passages)
        return self._dosed[parent.number]


class Books:
    """Outlives revisions: a document's id is a digest, so what is kept here cannot go stale."""

    def __init__(self, store: Store) -> None:
        self._store, self._lock = store, threading.Lock()
        self._kept: OrderedDict[str, Book] = OrderedDict()
        self._size = 0

    def get(self, entry: Entry) -> Book:
        with self._lock:
            if book := self._kept.get(entry.id):
                self._kept.move_to_end(entry.id)
                return book
        if (body := self._store.body(entry.id)) is None:
            raise Replaced
        book = Book(entry, Document.from_json(body))
        with self._lock:
            if self._kept.setdefault(entry.id, book) is book:
                self._size += len(book.text)
            while self._size > CACHED_CHARACTERS and len(self._kept) > 1:
                self._size -= len(self._kept.popitem(last=False)[1].text)
        return book


class Snapshot:
    def __init__(self, store: Store, books: Books) -> None:
        catalog = store.catalog()
        self.store, self._books = store, books
        self.revision, self.chunks = catalog.revision, catalog.chunks
        self.entries = {entry.id: entry for entry in catalog.entries}
        self.embedders = {source.id: source.embedder for source in catalog.sources if source.embedder}
        newest = {
            source.profile: source for source in sorted(catalog.sources, key=lambda source: source.ingested)
        }
        self.profiles: dict[str, Profile] = {
            name: parse_profile(source.profile_text) if source.profile_text else load_profile(name)
            for name, source in sorted(newest.items())
        }
        self._by_entity: dict[tuple[str, str], list[Entry]] = defaultdict(list)
        for entry in catalog.entries:
            self._by_entity[entry.profile, entry.entity].append(entry)
        self.names = {
            name: Names([entry for entry in catalog.entries if entry.profile == name], profile)
            for name, profile in self.profiles.items()
        }
        self._counts: dict[str, int] = {}

    def book(self, document: str) -> Book:
        if document not in self.entries:
            raise Replaced
        return self._books.get(self.entries[document])

    def books(self, profile: str, entities: Collection[str], limit: int = 12) -> list[Book]:
        entries = [entry for entity in entities for entry in self._by_entity.get((profile, entity), ())]
        return [self._books.get(entry) for entry in entries[:limit]]

    def has(self, profile: str, entity: str) -> bool:
        return (profile, entity) in self._by_entity

    def frequencies(self, words: Collection[str]) -> Mapping[str, int]:
        counts = self._counts
        if len(counts) > CACHED_TERMS:
            counts = self._counts = {}
        if missing := [word for word in words if word not in counts]:
            found = self.store.frequencies(missing)
            counts.update({word: found.get(word, 0) for word in missing})
        return {word: counts[word] for word in words}
