"""Ranking by vectors and by a cross-encoder, fused with the lexical order."""

from collections.abc import Mapping
from heapq import nlargest

from assay.ask.dense import Reranker, open_embedder
from assay.ask.query.snapshot import Book, Snapshot
from assay.ask.store import Hit

FUSION_CONSTANT = 4  # in reciprocal rank fusion; small, since a document has few parents
CLOSE = 0.55  # a cosine at which a parent may be offered though it lacks the question's words
RERANKED = 8
NEAREST = 20


def _fused(scores: Mapping[int, float]) -> dict[int, float]:
    ranked = sorted(scores, key=lambda parent: -scores[parent])
    return {parent: FUSION_CONSTANT / (FUSION_CONSTANT + rank) for rank, parent in enumerate(ranked)}


class Meaning:
    """One question's view of the library's vectors. Documents that have none are left as they are."""

    def __init__(self, question: str, snapshot: Snapshot, reranker: Reranker | None) -> None:
        self._question, self._snapshot, self._reranker = question, snapshot, reranker
        self._vectors: dict[str, bytes] = {}
        self.close: dict[str, set[int]] = {}  # by document, once its bonuses have been asked for

    def _vector(self, embedder: str) -> bytes:
        if embedder not in self._vectors:
            self._vectors[embedder] = open_embedder(embedder).embed([self._question])[0]
        return self._vectors[embedder]

    def near(self, tag: str) -> list[Hit]:
        snapshot = self._snapshot
        return [
            hit
            for embedder in sorted(set(snapshot.embedders.values()))
            for hit in snapshot.store.nearest(self._vector(embedder), tag, NEAREST)
            if hit.document in snapshot.entries
            and snapshot.embedders.get(snapshot.entries[hit.document].source) == embedder
        ]

    def bonuses(self, book: Book, lexical: Mapping[int, float]) -> dict[int, float]:
        """By parent: the reciprocal of its rank by vectors, plus that of its rank by the reranker."""
        bonuses: dict[int, float] = {}
        if embedder := self._snapshot.embedders.get(book.entry.source):
            import numpy

            wanted = numpy.frombuffer(self._vector(embedder), numpy.float32)
            vectors = self._snapshot.store.vectors(book.entry.id)
            cosines = {
                n: float(numpy.frombuffer(vector, numpy.float32) @ wanted) for n, vector in vectors.items()
            }
            bonuses = _fused(cosines)
            self.close[book.entry.id] = {parent for parent, cosine in cosines.items() if cosine >= CLOSE}
        if self._reranker:
            best = nlargest(
                RERANKED, range(len(book.parents)), lambda n: lexical.get(n, 0.0) + bonuses.get(n, 0.0)
            )
            runs = (book.parents[number].passages for number in best)
            texts = [" ".join([*book.path(run[0]), *(book.passages[n].text for n in run)]) for run in runs]
            scores = dict(zip(best, self._reranker.scores(self._question, texts), strict=True))
            for parent, bonus in _fused(scores).items():
                bonuses[parent] = bonuses.get(parent, 0.0) + bonus
        return bonuses
