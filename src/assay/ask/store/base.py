"""What a store keeps. It finds candidates and holds text; ranking is done above it."""

import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import PurePath
from queue import Empty, Queue, SimpleQueue
from typing import Any, NamedTuple, Protocol, Self

from assay.ask.answers import Trace, Turn
from assay.ask.documents import Entry


class Chunk(NamedTuple):
    """One parent's words, for search."""

    parent: int
    tags: str  # words like `terms`, which stand for its profile and its facets
    terms: str  # lower-case words of letters and digits, already stemmed, parted by spaces
    vector: bytes | None = None  # float32, of length 1


def tag(profile: str, facet: str = "") -> str:
    """The word under which a store finds a profile's chunks, or those of one facet."""
    return "t" + f"{profile}/{facet}".encode().hex()


@dataclass(frozen=True)
class Record:
    entry: Entry
    body: str  # a Document as JSON
    chunks: Sequence[Chunk]


@dataclass(frozen=True)
class Source:
    """One ingested file."""

    id: str
    path: str
    profile: str
    profile_text: str | None  # None for a profile that ships with Assay
    embedder: str | None
    ingested: float
    documents: int
    passages: int
    quarantined: int


@dataclass(frozen=True)
class Upload:
    source: Source
    records: Sequence[Record]
    pdf: bytes | None = None


@dataclass(frozen=True)
class Catalog:
    """The library at one revision. Entries are ordered by source path, then as they were given."""

    revision: int
    entries: Sequence[Entry]
    sources: Sequence[Source]
    chunks: int

    @classmethod
    def of(cls, revision: int, entries: Iterable[str], sources: Sequence[Source], chunks: int) -> Self:
        """From entries as they are stored."""
        names = _distinct_names(sources)
        listed = [
            replace(entry, file=names[entry.source]) if entry.source in names else entry
            for entry in map(Entry.from_json, entries)
        ]
        return cls(revision, listed, sources, chunks)


def _distinct_names(sources: Sequence[Source]) -> dict[str, str]:
    """For files that share a name, the shortest ends of their paths that differ: "2024/label.md"."""
    namesakes: dict[str, dict[str, tuple[str, ...]]] = defaultdict(dict)
    for source in sources:
        path = PurePath(source.path)
        namesakes[path.name][source.id] = path.parts
    names: dict[str, str] = {}
    for paths in (paths for paths in namesakes.values() if len(paths) > 1):
        longest = max(map(len, paths.values()))
        lengths = (
            n for n in range(2, longest) if len({parts[-n:] for parts in paths.values()}) == len(paths)
        )
        length = next(lengths, longest)
        names |= {source: PurePath(*parts[-length:]).as_posix() for source, parts in paths.items()}
    return names


def least_revision() -> int:
    """The time in milliseconds, so that a library that is deleted and made again repeats no revision."""
    return time.time_ns() // 1_000_000


IsGone = Callable[[Source], bool]


class Hit(NamedTuple):
    document: str
    parent: int
    terms: str


class Store(Protocol):
    """Safe to share among threads, and to open from several processes.

    Every method raises LibraryUnavailable when the store cannot be reached.
    """

    def revision(self) -> int:
        """Grows with every change to the documents. It is read for each question, so it is cheap."""

    def catalog(self) -> Catalog: ...

    def replace(self, uploads: Sequence[Upload], is_gone: IsGone | None = None) -> None:
        """In one transaction: each takes the place of the source with its id, and those that are gone go."""

    def remove(self, sources: Collection[str]) -> None: ...

    def body(self, document: str) -> str | None: ...

    def file(self, source: str) -> bytes | None:
        """The bytes of a PDF."""

    def frequencies(self, terms: Collection[str]) -> Mapping[str, int]:
        """In how many chunks each term stands. One that stands in none may be left out."""

    def search(self, terms: Collection[str], tag: str, limit: int) -> list[Hit]:
        """Chunks with this tag and any of these terms, those with more and rarer terms first."""

    def vectors(self, document: str) -> Mapping[int, bytes]:
        """By parent."""

    def nearest(self, vector: bytes, tag: str, limit: int) -> list[Hit]:
        """Chunks with this tag, the greatest inner product first."""

    def turns(self, conversation: str, last: int | None = None) -> list[Turn]:
        """Oldest first; empty for an unknown conversation."""

    def add_turn(self, conversation: str, turn: Turn) -> None:
        """Raises TurnTaken unless the turn's number follows the last one stored."""

    def delete_conversation(self, conversation: str) -> bool:
        """With its traces. False if there was none."""

    def add_trace(self, trace: Trace) -> None: ...

    def trace(self, id: str) -> Trace | None: ...

    def traces(self, limit: int, conversation: str | None = None) -> list[Trace]:
        """Newest first."""

    def prune_traces(self, keep: int, before: float = 0.0) -> int:
        """Deletes all but the newest `keep`, and any made before `before`. Returns how many."""

    def close(self) -> None: ...


def close_all(idle: Queue[Any] | SimpleQueue[Any]) -> None:
    """The connections that wait in a pool."""
    with suppress(Empty):
        while True:
            idle.get_nowait().close()
