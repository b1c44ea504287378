"""The line to the server: it records each exchange, and notices when the server or the session is gone."""

import time
from collections import deque
from collections.abc import Callable

from assay.api.auth.session import Session
from assay.api.http.budget import Stop
from assay.api.http.client import Client
from assay.api.http.error_parser import summarise
from assay.api.http.exchange import Exchange, Request
from assay.api.plan import Role, Step
from assay.api.state.store import Account
from assay.openapi import Operation

MAX_SILENT = 3  # operations in a row
MAX_REJECTED = 3
MAX_WITNESS_TRIES = 8


class CredentialsLost(Stop):
    pass


class ServerLost(Stop):
    pass


class Channel:
    def __init__(self, client: Client, session: Session) -> None:
        self._client, self._session = client, session
        self.unreported: deque[Exchange] = deque()
        self.log_in_again: Callable[[], bool] = lambda: False
        self.try_plain_reads: Callable[[], None] = lambda: None
        self.rejected: dict[Operation, Exchange] = {}  # since the credentials last worked
        self.accepted = (
            False  # the server has done something for these credentials that it does not do for all
        )
        self._count = 0
        self._last_answered: Exchange | None = None
        self._last_write: Exchange | None = None
        self._silent: dict[Operation, Exchange] = {}
        self._reads: dict[Operation, Exchange] = {}
        self._public: set[Operation] = set()
        self._witness: tuple[Exchange, int] | None = None
        self._checking = False

    def send(self, step: Step, request: Request, account: Account | None = None) -> Exchange:
        """As the run's user, or as `account`. A lost session is renewed, and the request sent once more."""
        operation, session = step.operation, self._session
        if step.role is Role.LOG_IN or (step.role is Role.SIGN_UP and not operation.secured):
            return self.send_as(operation, request, "nobody")
        if account and account is not session.account:
            return self.send_as(operation, request, "other" if account.credentials else "nobody", account)
        exchange = self.send_as(operation, request, "user")
        while session.private and not self._checking and self._was_renewed(step, exchange):
            exchange = self.send_as(operation, request, "user")
        if exchange.ok:
            if operation.method == "GET" and operation not in self._public and session.private:
                self._reads[operation] = exchange
            elif step.role is not Role.READ:
                self._last_write = exchange
            if operation.secured and step.role is not Role.READ:
                self.accepted, self.rejected = True, {}
        return exchange

    def send_as(
        self, operation: Operation, request: Request, identity: str, account: Account | None = None
    ) -> Exchange:
        credentials = self._session.common if identity == "nobody" else self._session.credentials(account)
        follow = not any(status.startswith("30") and status != "304" for status in operation.responses)
        started, clock = time.time(), time.monotonic()
        answer = self._client.send(request, credentials, follow=follow)
        self._count += 1
        exchange = Exchange(
            operation,
            request,
            answer.status,
            answer.headers,
            answer.content,
            answer.error,
            self._count,
            started,
            time.monotonic() - clock,
            identity if identity != "user" or self._session.private else "nobody",
        )
        self._watch(exchange)
        return exchange

    def _watch(self, exchange: Exchange) -> None:
        stalled = exchange.error and "larger than" not in exchange.error and "be sent" not in exchange.error
        if not stalled:
            self._last_answered, self._silent = exchange, {}
            self.unreported.append(exchange)
            return
        self._silent[exchange.operation] = exchange
        down = "could not connect" in str(exchange.error)
        if self._last_answered is None and (down or len(self._silent) > 1):
            self.unreported.clear()
            raise ServerLost(
                f"{self._client.base} is not answering: {exchange.operation.label}: {exchange.error}"
            )
        if not down:
            self.unreported.append(exchange)
        if len(self._silent) >= MAX_SILENT:
            first = next(iter(self._silent.values()))
            culprit = self._last_answered if "could not connect" in str(first.error) else first
            label = (culprit or first).operation.label
            raise ServerLost(f"the server stopped answering after {label}: {exchange.error}")

    def _was_renewed(self, step: Step, exchange: Exchange) -> bool:
        """A 401 may mean that this operation wants other credentials, or that ours are wrong or dead."""
        suspect = exchange.status == 401 or (exchange.status == 403 and not step.keys and not self.accepted)
        if not suspect:
            return False
        self._checking = True
        try:
            if not self._witness and not self._find_witness() and not self.accepted:
                if self._session.try_next_placement():
                    return True
                self.try_plain_reads()
                self._find_witness()
            if self._witness and self._witness_passes():
                self.rejected = {}
                return False
            first_time = step.operation not in self.rejected
            self.rejected[step.operation] = exchange
            if self.accepted and first_time and self.log_in_again():
                return True
            if self._witness or len(self.rejected) >= MAX_REJECTED:
                raise CredentialsLost(self.rejection())
            return False
        finally:
            self._checking = False

    def rejection(self) -> str:
        exchange = next(iter(self.rejected.values()))
        answered = f"{exchange.operation.label} answered {summarise(exchange)}"
        if not self.accepted:
            return f"the server rejects the credentials: {answered}"
        cause = self._last_write
        after = f" after {cause.request.method} {cause.request.target}" if cause else ""
        return f"the credentials stopped working{after}: {answered}"

    def _find_witness(self) -> bool:
        """A read that worked with the credentials and is refused without them."""
        reads = sorted(self._reads.values(), key=lambda e: (not e.operation.secured, "{" in e.operation.path))
        for read in reads[:MAX_WITNESS_TRIES]:
            status = self.send_as(read.operation, read.request, "nobody").status
            if status in (401, 403):
                self._witness, self.accepted = (read, status), True
                return True
            self._public.add(read.operation)
            del self._reads[read.operation]
        return False

    def _witness_passes(self) -> bool:
        assert self._witness
        read, refusal = self._witness
        status = self.send_as(read.operation, read.request, "user").status
        return status != 401 and (status != refusal or "{" in read.operation.path)
