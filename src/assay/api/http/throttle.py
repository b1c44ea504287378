"""Which requests may be in flight together: fewer while the server slows down or refuses, then more again."""

import math
import threading
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

SMOOTHING = 0.1
SLOWDOWN = 4  # times the best latency so far
SLACK = 0.2  # seconds that count as no slowdown, however fast the server was


@dataclass(frozen=True)
class Footprint:
    """The kinds of resource that a request writes. A read has none."""

    kinds: frozenset[Hashable] = frozenset()
    deletes: bool = False

    def may_deadlock(self, other: "Footprint") -> bool:
        """A delete tends to take its locks in the opposite order to the write that it undoes."""
        return self.deletes != other.deletes and not self.kinds.isdisjoint(other.kinds)


class Throttle:
    def __init__(self, most: int) -> None:
        self.most, self.limit = most, float(most)
        self.extra = 0  # for requests that are meant to overlap
        self._lock = threading.Lock()
        self._drained = threading.Condition(self._lock)
        self._waiting: list[tuple[Footprint, threading.Event]] = []
        self._flying: list[Footprint] = []
        self._booked = self._since_cut = 0
        self._latency, self._best = 0.0, math.inf

    def book(self) -> None:
        """A request is about to ask for a slot."""
        with self._lock:
            self._booked += 1

    @contextmanager
    def slot(self, footprint: Footprint) -> Iterator[None]:
        admitted = threading.Event()
        with self._lock:
            self._waiting.append((footprint, admitted))
            self._admit()
        try:
            admitted.wait()
            yield
        finally:
            with self._lock:
                if admitted.is_set():
                    self._flying.remove(footprint)
                else:
                    self._waiting.remove((footprint, admitted))
                self._booked -= 1
                self._admit()
                if not self._booked:
                    self._drained.notify_all()

    def _admit(self) -> None:
        """Wake only those that have room: each switch of thread costs CPU time."""
        for footprint, admitted in list(self._waiting):
            is_full = len(self._flying) >= int(self.limit) + self.extra
            if not is_full and not any(map(footprint.may_deadlock, self._flying)):
                self._waiting.remove((footprint, admitted))
                self._flying.append(footprint)
                admitted.set()

    def drain(self) -> None:
        with self._drained:
            self._drained.wait_for(lambda: not self._booked)

    def lower(self) -> None:
        """For good: the server refused among others what it then took alone."""
        self.most = max(1, self.most - 1)
        self.limit = min(self.limit, self.most)

    def observe(self, seconds: float, *, overloaded: bool) -> None:
        self._latency += SMOOTHING * (seconds - self._latency) if self._latency else seconds
        self._best = min(self._best, self._latency)
        self._since_cut += 1
        # One slow operation lifts the average for a while, so the answer at hand must be slow as well.
        slow = min(seconds, self._latency) > SLOWDOWN * self._best + SLACK
        if not (overloaded or slow):
            self.limit = min(self.most, self.limit + 1 / self.limit)
        elif self._since_cut >= self.limit:  # Earlier answers were to requests sent before the last cut.
            self.limit, self._since_cut = max(1.0, self.limit / 2), 0
