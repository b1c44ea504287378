"""How much of a model one command may use."""

import threading
import time
from collections.abc import Callable


class Budget:
    """A number of calls, and optionally a time from now. Cached answers cost nothing."""

    def __init__(
        self, calls: int, seconds: float | None = None, *, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self.calls, self.spent = calls, 0
        self._clock = clock
        self._deadline = float("inf") if seconds is None else clock() + seconds
        self._lock = threading.Lock()

    @property
    def seconds_left(self) -> float:
        return self._deadline - self._clock()

    def take_call(self) -> bool:
        with self._lock:
            granted = self.spent < self.calls
            self.spent += granted
            return granted
