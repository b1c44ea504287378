"""Search by meaning, with the `dense` extra."""

from collections.abc import Sequence
from typing import Protocol

DEFAULT_EMBEDDER = "Xenova/all-MiniLM-L6-v2"


class Embedder(Protocol):
    name: str

    def embed(self, texts: Sequence[str]) -> list[bytes]:
        """Vectors of float32, of length 1."""


class Reranker(Protocol):
    def scores(self, question: str, texts: Sequence[str]) -> list[float]: ...


def open_embedder(name: str) -> Embedder:
    raise NotImplementedError
