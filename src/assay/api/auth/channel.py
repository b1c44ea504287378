"""Sending as one identity or another: each exchange is recorded, and a lost session is renewed."""

import time
from collections import deque
from collections.abc import Sequence

from assay.api.auth.session import Session
from assay.api.http.availability import Availability, Pulse
from assay.api.http.budget import Stop
from assay.api.http.client import Answer, Client, Failure, is_unavailable
from assay.api.http.conditional import wants_version, with_version
from assay.api.http.encoding import build_request
from assay.api.http.error_parser import summarise
from assay.api.http.exchange import Exchange, Request
from assay.api.http.workers import Workers
from assay.api.plan import Role, Step
from assay.api.state.store import Account
from assay.openapi import Operation

MAX_REJECTED = 3
MAX_WITNESS_TRIES = 8
MAX_PLAIN_READS = 6
MAX_OUTAGES = 2  # that one request is sent again after


class CredentialsLost(Stop):
    pass


class Channel:
    def __init__(
        self,
        client: Client,
        session: Session,
        availability: Availability,
        workers: Workers,
        reads: Sequence[Step],
    ) -> None:
        """`reads` may be sent at any time, to see whether the server and the credentials still work."""
        self._client, self._session, self._availability, self._workers = (
            client,
            session,
            availability,
            workers,
        )
        plain = [s for s in reads if not any(parameter.required for parameter in s.operation.parameters)]
        plain.sort(key=lambda s: (not s.operation.secured, not s.about_self, not s.lists))
        self._plain_reads = [step.operation for step in plain[:MAX_PLAIN_READS]]
        self._untried = self._plain_reads
        self.unreported: deque[Exchange] = deque()
        self.rejected: dict[Operation, Exchange] = {}  # since the credentials last worked
        self.accepted = False  # the server has done for these credentials what it does not do for all
        self._readers = {step.shape: step for step in reads}
        self._conditional: set[Step] = set()
        self._count = 0
        self._has_logged_in_twice = False
        self._unsettled: set[tuple[str, str]] = set()  # requests whose effect no answer has shown
        self._writes: set[Operation] = set()  # that have worked
        self._last_write: Exchange | None = None
        self._reads: dict[Operation, Exchange] = {}
        self._public: set[Operation] = set()
        self._witness: tuple[Exchange, int] | None = None
        self._pulse: Request | None = None
        self._logins: dict[Account, Exchange] = {}

    def send(self, step: Step, request: Request, account: Account | None = None) -> Exchange:
        """As the run's user, or as `account`. A conditional write gets the current ETag of its resource."""
        if wants_version(request) or step in self._conditional:
            request = self._versioned(step, request, account)
        exchange = self._send(step, request, account)
        mutated = request.template and request.template.mutated
        if exchange.status == 428 and step not in self._conditional and not mutated:
            self._conditional.add(step)  # The spec did not say so.
            if (versioned := self._versioned(step, request, account)) is not request:
                return self._send(step, versioned, account)
        return exchange

    def may_have_worked(self, request: Request) -> bool:
        """Of one whose `send` raised Stop."""
        return (request.method, request.target) in self._unsettled

    def _versioned(self, step: Step, request: Request, account: Account | None) -> Request:
        shape = step.keys[-1].item if step.keys and step.shape not in self._readers else step.shape
        is_explicit = any(name.lower() == "if-match" for name in request.headers) and not wants_version(
            request
        )
        if is_explicit or not (reader := self._readers.get(shape)):
            return request
        keys = [value for (location, _), value in request.parameters.items() if location == "path"]
        names = [("path", p.name) for p in reader.operation.parameters if p.location == "path"]
        by_name = {name: request.parameters[name] for name in names if name in request.parameters}
        ask = build_request(reader.operation, dict(zip(names, keys, strict=False)) | by_name)
        return with_version(request, self._send(reader, ask, account))

    def _send(self, step: Step, request: Request, account: Account | None) -> Exchange:
        """A lost session is renewed, and the request sent once more."""
        operation, session = step.operation, self._session
        if step.role is Role.LOG_IN or (step.role is Role.SIGN_UP and not operation.secured):
            exchange = self.send_as(operation, request, "nobody")
            mutated = request.template and request.template.mutated
            if account and exchange.ok and step.role is Role.LOG_IN and not mutated:
                self._logins[account] = exchange
            return exchange
        if account and account is not session.account:
            return self.send_as(operation, request, "other" if account.credentials else "nobody", account)
        while True:
            credentials = session.private
            exchange = self.send_as(operation, request, "user")
            suspect = exchange.status == 401 or (
                exchange.status == 403 and not step.keys and not self.accepted
            )
            if not suspect or not credentials:
                break
            with self._workers.alone():
                renewed_meanwhile = session.private != credentials
                if not renewed_meanwhile and not self._was_renewed(exchange):
                    break
        if exchange.ok and step.role is not Role.READ:
            self._last_write = exchange
            self._writes.add(operation)
            if operation.secured:
                self.accepted, self.rejected = True, {}
        elif exchange.ok:
            self._note_read(exchange)
        return exchange

    def send_as(
        self, operation: Operation, request: Request, identity: str, account: Account | None = None
    ) -> Exchange:
        """After an outage a read is sent again, and so is a write that never arrived."""
        arrived: list[Exchange] = []
        try:
            for number in range(1 + MAX_OUTAGES):
                exchange, answer = self._exchange(operation, request, identity, account)
                never_arrived = answer.failure is Failure.UNREACHABLE
                # While this waited for its turn, the server may have gone and come back.
                has_broken = answer.failure is Failure.BROKEN and request.method == "GET"
                may_have_missed_a_restart = has_broken and self._workers.crowded and not number
                arrived += [] if never_arrived else [exchange]
                if not self._availability.was_away(exchange, answer, self._pulse_for(exchange, answer)):
                    if may_have_missed_a_restart:
                        continue
                    for earlier in arrived[:-1]:
                        earlier.during_outage = True  # It does not bring the server down after all.
                    break
                if request.method != "GET" and not never_arrived:
                    break
        finally:
            self.unreported += arrived
        return exchange

    def _exchange(
        self, operation: Operation, request: Request, identity: str, account: Account | None
    ) -> tuple[Exchange, Answer]:
        credentials = self._session.common if identity == "nobody" else self._session.credentials(account)
        identity = identity if identity != "user" or self._session.private else "nobody"
        follow = not any(status.startswith("3") and status != "304" for status in operation.responses)
        started = time.time()
        answer = self._client.send(request, credentials, follow=follow)
        self._count += 1
        if not 0 < answer.status < 500:
            self._unsettled.add((request.method, request.target))
        exchange = Exchange(
            operation, request, answer.status, answer.headers, answer.content, answer.error,
            self._count, started, answer.seconds, identity, answer.traceback,
        )  # fmt: skip
        exchange.sender = account.instance.exchange if account and account.instance else None
        exchange.objections = self._client.objections(exchange)
        return exchange, answer

    def _pulse_for(self, exchange: Exchange, answer: Answer) -> Pulse | None:
        """A read that has worked; failing that, a few others, since each may be unavailable by itself."""
        if not is_unavailable(answer):
            return None
        others = [build_request(o, {}) for o in self._plain_reads if o is not exchange.operation]
        unreachable = [Request("GET", "/")] if answer.failure is Failure.UNREACHABLE else []
        requests = [self._pulse] if self._pulse else others[:3] or unreachable
        credentials = self._session.credentials()

        def is_up() -> bool:
            return any(not is_unavailable(self._client.send(request, credentials)) for request in requests)

        return is_up if requests else None

    def _note_read(self, exchange: Exchange) -> None:
        operation = exchange.operation
        if operation.method != "GET":
            return
        if "{" not in operation.path:
            self._pulse = self._pulse or exchange.request
        if operation not in self._public and self._session.private:
            self._reads[operation] = exchange

    def _was_renewed(self, refused: Exchange) -> bool:
        """A 401 may mean that this operation wants other credentials, or that ours are wrong or dead."""
        if not self._witness and not self._find_witness() and not self.accepted:
            if self._session.try_next_placement() or self._log_in_once_more():
                return True
            self._try_plain_reads()
            self._find_witness()
        if self._witness and self._witness_passes():
            self.rejected = {}
            return False
        first_time = refused.operation not in self.rejected
        self.rejected[refused.operation] = refused
        if self.accepted and first_time and self._log_in_again():
            return True
        if self._witness or (len(self.rejected) >= MAX_REJECTED and self.are_rejected):
            raise CredentialsLost(self.rejection())
        return False

    def _log_in_once_more(self) -> bool:
        """A session may expire before the answers that it worked for have been seen."""
        is_due = self._session.configured and not self._session.account and not self._has_logged_in_twice
        self._has_logged_in_twice = True
        return is_due and self._log_in_again()

    def _try_plain_reads(self) -> None:
        """To see whether the credentials are good for anything."""
        operations, self._untried = self._untried, []
        for operation in (o for o in operations if o not in self.rejected and o not in self._public):
            read = self.send_as(operation, build_request(operation, {}), "user")
            if read.ok:
                self._note_read(read)
            elif read.status in (401, 403):
                self.rejected[operation] = read

    def _log_in_again(self) -> bool:
        session = self._session
        if not session.account:
            session.fetch()
            return session.configured
        if not (login := self._logins.get(session.account)):
            return False
        again = self.send_as(login.operation, login.request, "nobody")
        return again.ok and session.take_token(session.account, again)

    @property
    def are_rejected(self) -> bool:
        """On a server that takes anyone, a few operations that are closed to all show nothing."""
        refused_where_due = any(e.status == 401 and e.operation.secured for e in self.rejected.values())
        return refused_where_due or len(self.rejected) >= len(self._writes)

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
