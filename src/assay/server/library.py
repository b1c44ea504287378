"""The library as one worker holds it: opened when it can be, and rid of old traces."""

import threading
import time

from assay.ask.dense import open_reranker
from assay.ask.engine import Engine
from assay.ask.query.snapshot import Snapshot
from assay.ask.store import Store, open_library
from assay.model import Budget, Model
from assay.server.problems import refusal_for
from assay.server.settings import ModelSettings, Settings

PRUNE_EVERY = 60.0  # seconds
BUDGET_PERIOD = 60.0  # seconds


class Library:
    """Opened at its first use, so that a worker that starts during an outage lives through it."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._engine: Engine | None = None
        self._lock, self._closing = threading.Lock(), threading.Event()
        self._keeper = threading.Thread(target=self._keep, name="traces", daemon=True)

    @property
    def engine(self) -> Engine:
        if self._engine is None:
            store = open_library(self._settings.library)
            with self._lock:
                if self._engine is None:
                    model, reranker = self._settings.model, self._settings.reranker
                    self._engine = Engine(
                        store, _model(model) if model else None, open_reranker(reranker) if reranker else None
                    )
                else:
                    store.close()
        return self._engine

    @property
    def store(self) -> Store:
        return self.engine.store

    def snapshot(self) -> Snapshot:
        return self.engine.snapshot()

    def start(self) -> None:
        self._tend()
        self._keeper.start()

    def _keep(self) -> None:
        while not self._closing.wait(PRUNE_EVERY):
            self._tend()

    def _tend(self) -> None:
        try:
            self.snapshot()  # So that no question waits for the catalogue.
            oldest = time.time() - 86_400 * self._settings.trace_days
            self.store.prune_traces(self._settings.keep_traces, oldest)
        except Exception as error:
            refusal_for(error)  # It is logged, and tried again.

    def close(self) -> None:
        self._closing.set()
        self._keeper.join(5)
        if self._engine:
            self._engine.store.close()


def _model(settings: ModelSettings) -> Model:
    """Replies are not cached on disk, where they would outlive a deleted conversation."""
    from assay.model.client import Endpoint

    budget = Budget(settings.calls, per=BUDGET_PERIOD)
    return Endpoint(settings.name, settings.url, key=settings.key, budget=budget, timeout=settings.timeout)
