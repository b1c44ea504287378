"""The only place where requests leave. They go to the target's origin, and every wait is bounded."""

import socket
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from email.utils import parsedate_to_datetime
from enum import Enum, auto
from urllib.parse import urlencode, urljoin, urlsplit

import httpx2

from assay.api.hooks import RawRequest
from assay.api.http.apps import AppTransport, mount
from assay.api.http.apps.base import CRASHES
from assay.api.http.budget import Budget, Stop
from assay.api.http.exchange import Exchange, Request
from assay.api.http.hooking import objections, signature
from assay.api.http.network import Network
from assay.api.http.streams import LISTEN_SECONDS, MAX_STREAM_BYTES, is_stream, whole_lines
from assay.api.options import Options
from assay.evidence.redactor import Redactor
from assay.openapi.sources import origin
from assay.user_code import traceback_of

MAX_BODY_BYTES = 16 * 2**20
MAX_REDIRECTS = 3
MAX_RATE_RETRIES = 4
MAX_RETRY_AFTER = 60.0

_UNAVAILABLE = (429, 502, 503, 504)


@dataclass(frozen=True)
class Credentials:
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    query: Mapping[str, str] = field(default_factory=dict, repr=False)

    def __bool__(self) -> bool:
        return bool(self.headers or self.query)

    def __or__(self, other: "Credentials") -> "Credentials":
        return Credentials(merge_headers(self.headers, other.headers), {**self.query, **other.query})


class Failure(Enum):
    """Why no answer came."""

    UNREACHABLE = auto()
    UNSENDABLE = auto()
    TIMEOUT = auto()
    BROKEN = auto()


@dataclass(frozen=True)
class Answer:
    status: int  # 0 when none came
    headers: Mapping[str, str] = field(default_factory=dict)
    content: bytes = b""
    error: str | None = None
    failure: Failure | None = None
    seconds: float = 0.0
    traceback: str | None = None


def is_unavailable(answer: Answer) -> bool:
    return answer.status in _UNAVAILABLE or (not answer.status and answer.failure is not Failure.UNSENDABLE)


def merge_headers(first: Mapping[str, str], second: Mapping[str, str]) -> dict[str, str]:
    """The second wins, whatever the letter case; cookies add up."""
    merged = {name.lower(): (name, value) for name, value in first.items()}
    for name, value in second.items():
        joins = name.lower() == "cookie" and "cookie" in merged
        merged[name.lower()] = name, f"{merged['cookie'][1]}; {value}" if joins else value
    return dict(merged.values())


class Client:
    def __init__(self, options: Options, budget: Budget, secrets: Redactor | None = None) -> None:
        self._secrets, self._signed = secrets or Redactor(), set[str]()
        self.base = options.url.rstrip("/")
        self._options, self._budget = options, budget
        self.transport = _transport(options)
        if isinstance(self.transport, AppTransport) and not self.transport.overlaps:
            budget.workers.serialise()
        self._next_at = 0.0
        self.was_answered = False  # set at once, before the worker has its turn again

    def close(self) -> None:
        """An application that was mounted by the caller is the caller's to stop."""
        if self.transport is not self._options.app:
            self.transport.close()

    @property
    def failure(self) -> str | None:
        """Of the application's shutdown, once this has stopped it."""
        return self.transport.failure if isinstance(self.transport, AppTransport) else None

    def send(
        self, request: Request, credentials: Credentials, *, follow: bool = True, url: str | None = None
    ) -> Answer:
        """`url` replaces the target's address; only an address that the user gave may be passed."""
        url = url or self.base + request.target
        redirects = waits = 0
        while True:
            answer = self._once(request, url, credentials)
            busy = answer.status == 429 or (
                answer.status == 503 and "retry-after" in answer.headers and request.method == "GET"
            )
            if busy and waits < MAX_RATE_RETRIES:
                delay = _retry_after(answer.headers.get("retry-after"), 0.5 * 2**waits)
                if delay > MAX_RETRY_AFTER:
                    raise Stop(f"the server answered {answer.status} and asks for a wait of {delay:.0f} s")
                self._next_at = max(self._next_at, time.monotonic() + delay)  # for every worker
                waits += 1
            elif follow and redirects < MAX_REDIRECTS and (moved := self._redirect(request, url, answer)):
                url, redirects = moved, redirects + 1
            else:
                return answer

    def objections(self, exchange: Exchange) -> Mapping[str, str | None]:
        hooks = self._options.hooks
        return objections(hooks, exchange, self._budget) if hooks.checks and not exchange.error else {}

    def _redirect(self, request: Request, url: str, answer: Answer) -> str | None:
        if answer.status not in (301, 302, 303, 307, 308) or "location" not in answer.headers:
            return None
        try:
            moved = urljoin(url, answer.headers["location"])
            here, there = urlsplit(url).path, urlsplit(moved).path
            if origin(moved) != origin(self.base) or "@" in urlsplit(moved).netloc:
                return None
        except ValueError:
            return None
        if request.method not in ("GET", "HEAD"):
            # A write is sent again only where nothing but the final slash differs.
            return moved if answer.status >= 307 and here.rstrip("/") == there.rstrip("/") else None
        prefix = urlsplit(self.base).path
        inside = there.startswith(prefix + "/") and not self._options.excludes(there[len(prefix) :])
        # A login page that answers 200 is not the operation succeeding.
        return (
            moved
            if inside and not any(word in there.lower() for word in ("login", "logout", "signin"))
            else None
        )

    def _once(self, request: Request, url: str, credentials: Credentials) -> Answer:
        if url.startswith(self.base + "/") or origin(url) == origin(self.base):
            return self._through(self.transport, request, url, credentials)
        with Network(url, self._options) as transport:
            return self._through(transport, request, url, credentials)

    def _through(
        self, transport: httpx2.BaseTransport, request: Request, url: str, credentials: Credentials
    ) -> Answer:
        while (pause := min(self._next_at - time.monotonic(), self._budget.seconds_left)) > 0:
            self._budget.sleep(pause)
            self._budget.heed_interrupt()
        outgoing = self._outgoing(request, url, credentials)
        signed = self.signature(outgoing)
        outgoing = replace(outgoing, headers=merge_headers(outgoing.headers, signed)) if signed else outgoing
        self._budget.spend()
        self._next_at = time.monotonic() + (1 / self._options.rate if self._options.rate else 0)
        workers = self._budget.workers
        with workers.in_flight():
            started = time.monotonic()
            answer = self._exchange(transport, outgoing)
            seconds = time.monotonic() - started
            if not is_unavailable(answer):
                self.was_answered = True
        workers.throttle.observe(seconds, overloaded=answer.status in (0, 429, 503))
        if signed:
            said = f"{answer.content.decode(errors='replace')} {answer.headers} {answer.traceback}"
            self._secrets.suspect(
                value for value in signed.values() if value in said and not value.isdecimal()
            )
        return replace(answer, seconds=seconds)

    def _outgoing(self, request: Request, url: str, credentials: Credentials) -> RawRequest:
        if credentials.query:
            url += ("&" if "?" in url else "?") + urlencode(credentials.query)
        usual = {"User-Agent": "assay", "Accept-Encoding": "identity"}
        headers = merge_headers(merge_headers(usual, request.headers), credentials.headers)
        return RawRequest(request.method, url, headers, request.content or b"")

    def signature(self, request: RawRequest) -> Mapping[str, str]:
        """The headers that the user's hook adds."""
        hooks = self._options.hooks
        if not hooks.sign or origin(request.url) != origin(self.base):
            return {}
        signed = signature(hooks, request, self._budget)
        # A value that it gives twice running is a key. One that changes is kept only if an answer quotes it.
        self._secrets.suspect(
            value for value in signed.values() if value in self._signed and not value.isdecimal()
        )
        self._signed = set(signed.values())
        return signed

    def _exchange(self, transport: httpx2.BaseTransport, request: RawRequest) -> Answer:
        limit = self._options.timeout
        deadline = time.monotonic() + limit
        try:
            outgoing = httpx2.Request(
                request.method,
                request.url,
                headers=[(name.encode(), value.encode()) for name, value in request.headers.items()],
                content=request.content or None,
                extensions={"timeout": dict.fromkeys(("connect", "read", "write", "pool"), limit)},
            )
            response = transport.handle_request(outgoing)
        except httpx2.TimeoutException:
            return Answer(0, error=f"no answer within {limit:g} s", failure=Failure.TIMEOUT)
        except httpx2.ConnectError as error:
            return Answer(0, error=f"could not connect: {error}", failure=Failure.UNREACHABLE)
        except (httpx2.LocalProtocolError, httpx2.InvalidURL):
            return Answer(
                0, error="could not be sent: it is not a valid HTTP request", failure=Failure.UNSENDABLE
            )
        except httpx2.HTTPError as error:
            return Answer(
                0, error=f"the connection broke: {error or type(error).__name__}", failure=Failure.BROKEN
            )
        try:
            answer = _read(response, deadline, limit, outgoing.extensions["timeout"])
        finally:
            # Some servers silently drop the connection after a crash, and the next request would be blamed.
            if response.status_code >= 500 and (stream := response.extensions.get("network_stream")):
                with suppress(OSError):
                    stream.get_extra_info("socket").shutdown(socket.SHUT_RDWR)
            response.close()
        raised = response.extensions.get(CRASHES)
        return replace(answer, traceback=traceback_of(raised[-1])) if raised else answer


def _transport(options: Options) -> httpx2.BaseTransport:
    if options.app is None:
        return Network(options.url, options)
    return options.app if isinstance(options.app, AppTransport) else mount(options.app)


def _read(response: httpx2.Response, deadline: float, limit: float, timeouts: dict[str, float]) -> Answer:
    """`timeouts` are the request's own, which the transport looks at again when the body is first read."""
    headers = dict(response.headers.items())
    if "set-cookie" in headers:
        headers["set-cookie"] = "\n".join(response.headers.get_list("set-cookie"))
    answer = Answer(response.status_code, headers)
    if is_stream(headers.get("content-type", "")) and "content-length" not in headers:
        timeouts["read"] = min(limit, LISTEN_SECONDS)
        return replace(answer, content=_listen(response, timeouts["read"]))
    content, error = bytearray(), None
    try:
        for chunk in response.iter_bytes():
            content += chunk
            if len(content) > MAX_BODY_BYTES:
                beyond = "is larger than" if "content-length" in headers else "had not ended after"
                error = f"the body {beyond} {MAX_BODY_BYTES >> 20} MB"
                del content[4096:]
                break
            if time.monotonic() > deadline:
                raise httpx2.ReadTimeout("")
    except httpx2.TimeoutException:
        error = f"the body had not ended after {limit:g} s"
    except httpx2.HTTPError as broken:
        error = f"the body broke off: {broken}"
    return replace(answer, content=bytes(content), error=error)


def _listen(response: httpx2.Response, seconds: float) -> bytes:
    """The beginning of a stream. It is meant to stay open, so silence is no error."""
    content, deadline = bytearray(), time.monotonic() + seconds
    with suppress(httpx2.HTTPError):
        for chunk in response.iter_bytes():
            content += chunk
            if len(content) > MAX_STREAM_BYTES or time.monotonic() > deadline:
                break
        else:
            return bytes(content)
    return whole_lines(bytes(content[:MAX_STREAM_BYTES]))


def _retry_after(header: str | None, default: float) -> float:
    if not header:
        return default
    try:
        if header.replace(".", "", 1).isdecimal():
            return float(header)
        return parsedate_to_datetime(header).timestamp() - time.time()
    except ValueError:
        return default
