"""The library as one question sees it: a catalogue at one revision, and documents ready to rank."""

import re
import threading
from bisect import bisect_right
from collections import OrderedDict, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import accumulate, groupby
from typing import Any, NamedTuple

from assay.ask.documents import Document, Entry
from assay.ask.language.words import terms
from assay.ask.profile import Profile, load_profile, parse_profile
from assay.ask.query.names import Names
from assay.ask.store import Store

CACHED_CHARACTERS = 40_000_000
CACHED_TERMS = 100_000

# "[see Overdosage (10)]" does not make a passage speak of overdose, and "(5.1)" is no figure.
_REFERENCE = re.compile(
    r"\[ ?[Ss]ee [^\][]{0,200}\]|\( ?(?:[Ss]ee|SEE) [^()]{0,200}\)"
    r"|\( ?\d{1,2}(?:\.\d+)?(?: ?, ?\d{1,2}(?:\.\d+)?)* ?\)"
)


HasAmount = Callable[[str], bool]


class Replaced(Exception):
    """A document went while a question was being answered."""


class Parent(NamedTuple):
    number: int
    passages: range
    facets: tuple[str, ...]


class Terms:
    """Texts as padded terms. Looking for a phrase in one long string is quicker than building an index."""

    def __init__(self, parts: list[str]) -> None:
        self.text, self._ends = "".join(parts), list(accumulate(map(len, parts)))

    def holding(self, phrase: str) -> Iterator[int]:
        """The numbers of the texts that have it."""
        position = self.text.find(phrase)
        while position >= 0:
            number = bisect_right(self._ends, position)
            yield number
            position = self.text.find(phrase, self._ends[number])


@lru_cache(maxsize=4096)
def _terms_of(context: tuple[str, ...]) -> str:
    return f" {terms(' '.join(context))} "


def _runs(keys: Iterable[object]) -> list[range]:
    """The places of each run of equal keys."""
    ends = list(accumulate(sum(1 for _ in run) for _, run in groupby(keys)))
    return list(map(range, [0, *ends], ends))


class Book:
    """A document with its terms."""

    def __init__(self, entry: Entry, document: Document, has_amount: HasAmount) -> None:
        self.entry, self.language, self.has_amount = entry, document.language, has_amount
        self.sections, self.passages, self.scoped = document.sections, document.passages, document.scoped
        self.readings: dict[str, Any] = {}  # what a domain makes of it, kept for as long as it is
        passages = self.passages
        self.terms = [f" {terms(_REFERENCE.sub('', passage.text))} " for passage in passages]
        self.parents = [
            Parent(passages[run[0]].parent, run, passages[run[0]].facets)
            for run in _runs(passage.parent for passage in passages)
        ]
        self.facets = frozenset(facet for parent in self.parents for facet in parent.facets)
        self.section_runs = {passages[run[0]].section: run for run in _runs(p.section for p in passages)}
        # Those of a whole section, and not only of a subheading in it
        self.section_facets = {
            section: frozenset.intersection(*map(frozenset, {passages[number].facets for number in run}))
            for section, run in self.section_runs.items()
        }
        # The passages that stand under the same headings
        self.branches = _runs((passage.section, passage.governors) for passage in passages)
        self._starts = [branch.start for branch in self.branches]
        self.body = Terms(self.terms)
        self.headings = Terms([_terms_of(self.path(branch.start)) for branch in self.branches])

    def path(self, number: int) -> tuple[str, ...]:
        """Its section's title, and all that stands over a passage."""
        passage = self.passages[number]
        above = (each.text for each in passage.governors if each.role != "note")
        return self.sections[passage.section], *above, *(cell.column for cell in passage.cells)

    def branch(self, number: int) -> range:
        return self.branches[bisect_right(self._starts, number) - 1]

    def head(self, number: int) -> str:
        """The terms of what governs a passage."""
        return _terms_of(self.passages[number].context)

    def has(self, phrase: str) -> bool:
        return phrase in self.body.text or phrase in self.headings.text


class Books:
    """Outlives revisions: a document's id is a digest, so what is kept here cannot go stale."""

    def __init__(self, store: Store, amounts_of: Callable[[Profile], HasAmount]) -> None:
        self._store, self._amounts_of, self._lock = store, amounts_of, threading.Lock()
        self._kept: OrderedDict[str, Book] = OrderedDict()
        self._size = 0

    def get(self, entry: Entry, profile: Profile) -> Book:
        with self._lock:
            if book := self._kept.get(entry.id):
                self._kept.move_to_end(entry.id)
                return book
        if (body := self._store.body(entry.id)) is None:
            raise Replaced
        book = Book(entry, Document.from_json(body), self._amounts_of(profile))
        with self._lock:
            if self._kept.setdefault(entry.id, book) is book:
                self._size += len(book.body.text)
            while self._size > CACHED_CHARACTERS and len(self._kept) > 1:
                self._size -= len(self._kept.popitem(last=False)[1].body.text)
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
        entry = self.entries[document]
        return self._books.get(entry, self.profiles[entry.profile])

    def books(self, profile: str, entities: Collection[str], limit: int = 12) -> list[Book]:
        entries = [entry for entity in entities for entry in self._by_entity.get((profile, entity), ())]
        return [self._books.get(entry, self.profiles[profile]) for entry in entries[:limit]]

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
