"""Telling a request that fails from a server that is away, and waiting for the server."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass

from assay.api.http.budget import Budget, Stop
from assay.api.http.client import Answer, Client, Credentials, Failure, is_unavailable
from assay.api.http.error_parser import summarise
from assay.api.http.exchange import Exchange, Request
from assay.api.options import Options
from assay.openapi import Operation

MAX_SILENT = 3  # operations in a row
MAX_HUNG_WRITES = 4  # operations, one after another, with no write answered between
LONGEST_PAUSE = 1.0

Pulse = Callable[[], bool]  # sends a harmless read, and says whether the server is up


class ServerLost(Stop):
    pass


@dataclass(frozen=True)
class Outage:
    seconds: float
    sign: str  # the first answer that showed it


def wait_until_up(pulse: Pulse, seconds: float, budget: Budget) -> bool:
    deadline, pause = time.monotonic() + min(seconds, budget.seconds_left), 0.05
    while time.monotonic() + pause < deadline:
        budget.sleep(pause)
        if pulse():
            return True
        pause = min(2 * pause, LONGEST_PAUSE)
    return False


def await_server(client: Client, options: Options, budget: Budget) -> None:
    """For a server that is still starting. Raises ServerLost."""

    def is_up() -> bool:
        return not is_unavailable(client.send(Request("HEAD", "/"), Credentials(), follow=False))

    if (seconds := options.wait_for_server) and not (is_up() or wait_until_up(is_up, seconds, budget)):
        raise ServerLost(f"{client.base} did not answer within {seconds:g} s")


class Availability:
    def __init__(self, client: Client, budget: Budget, patience: float) -> None:
        self._client, self._budget = client, budget
        self.patience = patience  # seconds
        self.outages: list[Outage] = []
        self._back_at = -math.inf
        self._last_write: Exchange | None = None
        self._silent: set[Operation] = set()
        self._hung_writes: list[Exchange] = []
        self._hung_at = -math.inf

    def was_away(self, exchange: Exchange, answer: Answer, pulse: Pulse | None) -> bool:
        """Whether the server as a whole was unavailable. If so, it is back by now, or this raises ServerLost.

        Only a request that may itself have brought the server down is left open to blame.
        """
        is_write = exchange.request.method not in ("GET", "HEAD")
        if is_write:
            self._count_hung_write(exchange, answer)
        if not is_unavailable(answer):
            self._silent = set()
            self._last_write = exchange if is_write and exchange.ok else self._last_write
            return False
        if exchange.started < self._back_at:
            exchange.during_outage = True
            return True
        self._count_silence(exchange, answer)
        if not pulse:
            return False
        with self._budget.workers.alone():
            if answer.failure is not Failure.UNREACHABLE and pulse():
                self._silent.clear()
                return False
            may_be_the_cause = answer.failure in (Failure.BROKEN, Failure.TIMEOUT)
            exchange.during_outage = not may_be_the_cause
            if not wait_until_up(pulse, self.patience, self._budget):
                raise ServerLost(self._loss(exchange, exchange if may_be_the_cause else self._last_write))
        self._back_at, self._silent = time.time(), set()
        self.outages.append(Outage(self._back_at - exchange.started, _sign(exchange)))
        return True

    def _count_hung_write(self, exchange: Exchange, answer: Answer) -> None:
        """A deadlocked store still answers reads, and each write would be blamed for its time-out."""
        if answer.status and answer.status != 401:
            self._hung_writes.clear()
        elif answer.failure is Failure.TIMEOUT and exchange.started >= self._hung_at:
            self._hung_writes.append(exchange)
            self._hung_at = time.time()
        if len({one.operation for one in self._hung_writes}) >= MAX_HUNG_WRITES:
            exchange.during_outage = True
            raise ServerLost(f"the server answers no more writes, since {_sign(self._hung_writes[0])}")

    def _count_silence(self, exchange: Exchange, answer: Answer) -> None:
        if answer.status:
            return
        self._silent.add(exchange.operation)
        if not self._has_been_up() and (answer.failure is Failure.UNREACHABLE or len(self._silent) > 1):
            exchange.during_outage = True
            raise ServerLost(f"{self._client.base} is not answering: {_sign(exchange)}")
        if len(self._silent) >= MAX_SILENT:
            exchange.during_outage = True
            raise ServerLost(self._loss(exchange, self._last_write))

    def _has_been_up(self) -> bool:
        if not self._client.was_answered:
            self._budget.workers.throttle.drain()  # Another worker's answer may be on its way.
        return self._client.was_answered

    def _loss(self, exchange: Exchange, cause: Exchange | None) -> str:
        state = "became unavailable" if exchange.status else "stopped answering"
        after = f" after {cause.operation.label}" if cause else ""
        return f"the server {state}{after}: {summarise(exchange)}"


def _sign(exchange: Exchange) -> str:
    return f"{exchange.operation.label}: {summarise(exchange)}"
