"""What a store keeps. It finds candidates and holds text; ranking is done above it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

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

    def replace(self, uploads: Sequence[Upload]) -> None:
        """In one transaction. Each takes the place of the source with its id."""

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
