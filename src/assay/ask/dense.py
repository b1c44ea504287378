"""Search by meaning, with the `dense` extra. Models are fetched from Hugging Face when first used."""

import os
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from assay.errors import ConfigError

DEFAULT_EMBEDDER = "Xenova/all-MiniLM-L6-v2"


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
