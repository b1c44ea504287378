"""Prometheus metrics. No label holds anything that a caller wrote."""

from collections.abc import Callable, Iterator
from itertools import product
from pathlib import Path
from typing import get_args

from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector

from assay.ask.answers import Decision, Reason, Trace
from assay.ask.errors import LibraryError
from assay.ask.query.snapshot import Snapshot

_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120)


class Metrics:
    def __init__(self, snapshot: Callable[[], Snapshot], shared: Path | None = None) -> None:
        """With several workers, `shared` is the folder that PROMETHEUS_MULTIPROC_DIR names."""
        self._shown = CollectorRegistry()
        self._shown.register(_LibraryState(snapshot))
        if shared:
            MultiProcessCollector(self._shown, str(shared))  # type: ignore[no-untyped-call]
        own = None if shared else self._shown

        def counter(name: str, meaning: str, *labels: str) -> Counter:
            return Counter(f"assay_{name}", meaning, labels, registry=own)

        def timer(name: str, meaning: str, *labels: str) -> Histogram:
            return Histogram(f"assay_{name}_seconds", meaning, labels, registry=own, buckets=_SECONDS)

        self._requests = counter("http_requests", "HTTP requests.", "method", "route", "status")
        self._request_time = timer("http_request", "Time to the end of the response.", "route")
        self._answers = counter("answers", "Answers, by decision and reason.", "decision", "reason")
        self._failures = counter("failed_questions", "Questions that got an error, not an answer.", "error")
        self._first_claim = timer("first_claim", "Time from a question to its first checked claim.")
        self._stages = timer("stage", "Time in each stage of answering.", "stage")
        self._checks = counter("checks", "Checks of claims, by outcome.", "check", "outcome")
        self._calls = counter("model_calls", "Calls to the model.", "purpose", "outcome")
        self._call_time = timer("model_call", "Time of a call to the model.", "purpose")
        # rate() misses the first event of a series that did not exist at zero.
        for decision, reason in product(get_args(Decision), ("none", *get_args(Reason))):
            self._answers.labels(decision, reason)
        for error in ("internal", "library_unavailable", "busy"):
            self._failures.labels(error)

    def request(self, method: str, route: str, status: int, seconds: float) -> None:
        self._requests.labels(method, route, status).inc()
        self._request_time.labels(route).observe(seconds)

    def first_claim(self, seconds: float) -> None:
        self._first_claim.observe(seconds)

    def answered(self, trace: Trace, queued: float) -> None:
        self._answers.labels(trace.decision, trace.reason or "none").inc()
        for stage, seconds in {"queue": queued, **trace.seconds}.items():
            self._stages.labels(stage).observe(seconds)
        for verdict in trace.verdicts:
            self._checks.labels(verdict.check, verdict.outcome).inc()
        for call in trace.model_calls:
            self._calls.labels(call.purpose, call.outcome).inc()
            self._call_time.labels(call.purpose).observe(call.seconds)

    def failed(self, error: str) -> None:
        self._failures.labels(error).inc()

    def text(self) -> bytes:
        return generate_latest(self._shown)


class _LibraryState(Collector):
    """Read at each scrape, so that it is the same whichever worker is asked."""

    def __init__(self, snapshot: Callable[[], Snapshot]) -> None:
        self._snapshot = snapshot

    def collect(self) -> Iterator[GaugeMetricFamily]:
        try:
            snapshot = self._snapshot()
        except LibraryError:
            snapshot = None
        yield GaugeMetricFamily("assay_library_up", "1 if the library can be reached.", int(bool(snapshot)))
        if snapshot:
            yield GaugeMetricFamily("assay_library_documents", "Documents in it.", len(snapshot.entries))
            yield GaugeMetricFamily("assay_library_revision", "Grows with each ingest.", snapshot.revision)
