"""Search by meaning, with the `dense` extra. Models are fetched from Hugging Face when first used."""

import os
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from assay.errors import ConfigError

if TYPE_CHECKING:
    from assay.ask.shelf import Book, Shelf
    from assay.ask.store import Hit

DEFAULT_EMBEDDER = "Xenova/all-MiniLM-L6-v2"
FUSION_CONSTANT = 4  # in reciprocal rank fusion; small, since a document has few parents
FUSION_WEIGHT = 0.35  # what the first place is worth, on the scale of `ranking`
CLOSE = 0.55  # a cosine at which a parent may be offered though it lacks the question's words
RERANKED = 8
NEAREST = 20


def _fastembed() -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    try:
        import fastembed
        import fastembed.rerank.cross_encoder
    except ImportError:
        raise ConfigError("Search by meaning needs Assay's `dense` extra.") from None
    return fastembed


def _load(kind: Any, name: str, threads: int | None, **description: object) -> Any:
    from fastembed.common.model_description import ModelSource

    from assay.folders import cache_folder

    if all(known["model"].lower() != name.lower() for known in kind.list_supported_models()):
        kind.add_custom_model(model=name, sources=ModelSource(hf=name), **description)
    folder = name if Path(name).is_dir() else None
    try:
        return kind(
            name, cache_dir=str(cache_folder() / "models"), specific_model_path=folder, threads=threads
        )
    except Exception as error:  # The hub's client, the tokeniser and the runtime each have their own.
        raise ConfigError(f"The model {name} cannot be loaded: {error}") from None


class Embedder:
    """A model that fastembed knows, or a repository or folder with `onnx/model.onnx`, pooled by mean."""

    def __init__(self, name: str) -> None:
        fastembed = _fastembed()
        from fastembed.common.model_description import PoolingType

        self.name = name
        self._model = _load(
            fastembed.TextEmbedding, name, None, pooling=PoolingType.MEAN, normalization=True, dim=0
        )

    def embed(self, texts: Sequence[str]) -> list[bytes]:
        """Vectors of float32, of length 1."""
        vectors = self._model.embed(list(texts), batch_size=8)
        return [(vector / (vector @ vector) ** 0.5).astype("float32").tobytes() for vector in vectors]


class Reranker:
    def __init__(self, name: str) -> None:
        self._model = _load(_fastembed().rerank.cross_encoder.TextCrossEncoder, name, 1)

    def scores(self, question: str, texts: Sequence[str]) -> list[float]:
        return list(self._model.rerank(question, list(texts)))


open_embedder = cache(Embedder)
open_reranker = cache(Reranker)


def _fused(scores: Mapping[int, float]) -> dict[int, float]:
    ranked = sorted(scores, key=lambda parent: -scores[parent])
    return {
        parent: FUSION_WEIGHT * FUSION_CONSTANT / (FUSION_CONSTANT + rank)
        for rank, parent in enumerate(ranked)
    }


class Meaning:
    """One question's view of the library's vectors. Documents that have none are left as they are."""

    def __init__(self, question: str, shelf: "Shelf", reranker: Reranker | None) -> None:
        self._question, self._shelf, self._reranker = question, shelf, reranker
        self._vectors: dict[str, bytes] = {}
        self.close: dict[str, set[int]] = {}  # by document, once its bonuses have been asked for

    def _vector(self, embedder: str) -> bytes:
        if embedder not in self._vectors:
            self._vectors[embedder] = open_embedder(embedder).embed([self._question])[0]
        return self._vectors[embedder]

    def near(self, tag: str) -> list["Hit"]:
        shelf = self._shelf
        return [
            hit
            for embedder in sorted(set(shelf.embedders.values()))
            for hit in shelf.store.nearest(self._vector(embedder), tag, NEAREST)
            if hit.document in shelf.entries
            and shelf.embedders.get(shelf.entries[hit.document].source) == embedder
        ]

    def bonuses(self, book: "Book", lexical: Sequence[float]) -> dict[int, float]:
        """By parent: the reciprocal of its rank by vectors, plus that of its rank by the reranker."""
        bonuses: dict[int, float] = {}
        if embedder := self._shelf.embedders.get(book.entry.source):
            import numpy

            wanted = numpy.frombuffer(self._vector(embedder), numpy.float32)
            vectors = self._shelf.store.vectors(book.entry.id)
            cosines = {
                n: float(numpy.frombuffer(vector, numpy.float32) @ wanted) for n, vector in vectors.items()
            }
            bonuses = _fused(cosines)
            self.close[book.entry.id] = {parent for parent, cosine in cosines.items() if cosine >= CLOSE}
        if self._reranker:
            best = sorted(book.parents, key=lambda p: -lexical[p.number] - bonuses.get(p.number, 0.0))[
                :RERANKED
            ]
            firsts = [book.passages[parent.passages[0]] for parent in best]
            texts = [
                " ".join(
                    [
                        book.sections[first.section],
                        *first.context,
                        *(book.passages[n].text for n in parent.passages),
                    ]
                )
                for parent, first in zip(best, firsts, strict=True)
            ]
            scores = dict(
                zip(
                    (parent.number for parent in best),
                    self._reranker.scores(self._question, texts),
                    strict=True,
                )
            )
            for parent, bonus in _fused(scores).items():
                bonuses[parent] = bonuses.get(parent, 0.0) + bonus
        return bonuses
