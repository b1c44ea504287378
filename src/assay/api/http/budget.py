"""How many requests and how much time a run may still spend."""

import threading
import time

from assay.api.http.workers import Workers


class Stop(Exception):
    """The run cannot go on. The message says why, in the user's words."""


class Spent(Stop):
    """A limit that the user set was reached."""


class Interrupted(Stop):
    pass


class Budget:
    """Keeps enough back for the work that is owed, such as deleting what the run has made."""

    def __init__(
        self,
        max_requests: int | None,
        max_time: float | None,
        interrupt: threading.Event,
        workers: Workers | None = None,
    ) -> None:
        self.workers = workers or Workers()
        self.requests = 0
        self.owed = 0  # requests
        self.reserved = 0  # requests kept back for confirming findings
        self.enforced = True
        self.halted: Stop | None = None
        self._max_requests, self._max_time, self._interrupt = max_requests, max_time, interrupt
        self._started = time.monotonic()

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._started

    @property
    def seconds_left(self) -> float:
        return self._max_time - self.elapsed if self._max_time and self.enforced else float("inf")

    def affords(self, requests: int) -> bool:
        """Whether that many more fit beside what is owed, at the pace so far."""
        if self._max_requests and self.requests + requests + self.owed + self.reserved > self._max_requests:
            return False
        return self.seconds_beside(requests) > 0

    def seconds_beside(self, requests: int) -> float:
        """What is left once that many more, and all that is kept back, have been sent."""
        return self.seconds_left - (requests + self.owed + self.reserved) * self.elapsed / max(
            self.requests, 20
        )

    def halt(self, why: Stop | None) -> None:
        """End the run at its next request, but let it clean up."""
        self.halted = self.halted or why

    def heed_interrupt(self) -> None:
        if self.enforced and self.halted:
            raise self.halted
        if self.enforced and self._interrupt.is_set():
            raise Interrupted("interrupted")

    def spend(self) -> None:
        self.require()
        self.requests += 1

    def require(self) -> None:
        """Raises unless one more request may be sent."""
        self.heed_interrupt()
        if self.enforced and not self.affords(1):
            by_count = self._max_requests and self.requests + self.owed + self.reserved >= self._max_requests
            raise Spent(f"--max-{'requests' if by_count else 'time'} was reached")

    def sleep(self, seconds: float) -> None:
        seconds = max(0.0, min(seconds, self.seconds_left))
        if seconds:
            with self.workers.asleep():
                self._interrupt.wait(seconds) if self.enforced else time.sleep(seconds)
