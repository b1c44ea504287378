"""Threads that take turns: one runs at a time, and gives way only while it waits for the server.

Turns come back in the order in which they were given up, not in the order of the answers. So the same seed
interleaves the same way, and no other part of a run needs a lock.
"""

import math
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

PATIENCE = 0.5  # seconds that others wait behind one slow answer before they overtake it


class Turn:
    def __init__(self, *, ready: bool, kept_until: float = -math.inf) -> None:
        self.ready, self.kept_until = ready, kept_until
        self.granted = threading.Lock()
        self.granted.acquire()


class Turns:
    """The thread that makes this has the first turn."""

    def __init__(self) -> None:
        self._queue: list[Turn] = []
        self._mutex = threading.Lock()
        self._idle = False

    def join(self, turn: Turn) -> Turn:
        with self._mutex:
            self._queue.append(turn)
        return turn

    def leave(self) -> None:
        with self._mutex:
            self._pass_on()

    def wait_for(self, turn: Turn) -> None:
        while True:
            with self._mutex:
                turn.ready = True
                if self._idle:
                    self._pass_on()
            if turn.granted.acquire(timeout=PATIENCE / 2):
                return

    @contextmanager
    def away(self, *, keeps_place: bool) -> Iterator[None]:
        turn = self.join(Turn(ready=False, kept_until=time.monotonic() + PATIENCE * keeps_place))
        self.leave()
        try:
            yield
        finally:
            self.wait_for(turn)

    def _pass_on(self) -> None:
        now = time.monotonic()
        first = next((turn for turn in self._queue if turn.ready or turn.kept_until > now), None)
        self._idle = not (first and first.ready)
        if first and first.ready:
            self._queue.remove(first)
            first.granted.release()
