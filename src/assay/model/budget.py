"""How much of a model one command may use."""

import math
import threading
import time
from collections.abc import Callable


class Budget:
    """A number of calls, and optionally a time from now. Cached answers cost nothing.

    With `per`, that many calls may be made in each period of so many seconds.
    """

    def __init__(
        self,
        calls: int,
        seconds: float | None = None,
        *,
        per: float = math.inf,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self.calls, self.spent = calls, 0
        self._clock, self._period = clock, per
        self._deadline = math.inf if seconds is None else clock() + seconds
        self._renewal = clock() + per
        self._lock = threading.Lock()

    @property
    def seconds_left(self) -> float:
        return self._deadline - self._clock()

    def take_call(self) -> bool:
        with self._lock:
            if self._clock() >= self._renewal:
                self.spent, self._renewal = 0, self._clock() + self._period
            granted = self.spent < self.calls
            self.spent += granted
            return granted
