"""An ASGI application on an event loop of its own, between the start and the end of its lifespan."""

import asyncio
import queue
import threading
from collections.abc import Iterator
from concurrent.futures import Future, wait
from contextlib import suppress
from typing import Any
from urllib.parse import unquote

import httpx2

from assay.api.http.apps.base import CRASHES, AppTransport, crashed, crashes, patience
from assay.errors import ConfigError
from assay.evidence.redactor import mask
from assay.user_code import failure_of

START_SECONDS = 120.0
STOP_SECONDS = 30.0
BACKGROUND_SECONDS = 0.25
MAX_UNREAD = 64  # chunks, before an endless body has to wait for its reader

Message = dict[str, Any]


class _Call:
    """One call of the application. Its messages come out of `sent`, and None once it has returned."""

    def __init__(self, app: Any, scope: Message, loop: asyncio.AbstractEventLoop, first: Message) -> None:
        self.sent: queue.SimpleQueue[Message | None] = queue.SimpleQueue()
        self.found: list[BaseException] = []
        self.escaped: BaseException | None = None
        self._loop, self._received = loop, asyncio.Queue[Message]()
        self._received.put_nowait(first)
        self.done: Future[None] = asyncio.run_coroutine_threadsafe(self._run(app, scope), loop)

    async def _run(self, app: Any, scope: Message) -> None:
        crashes.set(self.found)
        try:
            await app(scope, self._receive, self._send)
        except asyncio.CancelledError:
            raise
        except BaseException as error:
            self.found.append(error)
            self.escaped = error
        finally:
            self.sent.put(None)

    async def _receive(self) -> Message:
        message = await self._received.get()
        if message["type"] == "http.disconnect":
            self._received.put_nowait(message)
        return message

    async def _send(self, message: Message) -> None:
        self.sent.put(message)
        while self.sent.qsize() > MAX_UNREAD:
            await asyncio.sleep(0.001)

    def tell(self, kind: str) -> None:
        self._loop.call_soon_threadsafe(self._received.put_nowait, {"type": kind})

    def next(self, seconds: float) -> Message | None:
        try:
            return self.sent.get(timeout=seconds)
        except queue.Empty:
            self.done.cancel()
            raise httpx2.ReadTimeout("") from None


class AsgiTransport(AppTransport):
    overlaps = True

    def __init__(self, app: Any) -> None:
        super().__init__(app)
        self._loop, self._state = asyncio.new_event_loop(), dict[str, Any]()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self._is_running = False  # its lifespan has begun
        scope = {"type": "lifespan", "asgi": {"version": "3.0"}, "state": self._state}
        self._lifespan = _Call(app, scope, self._loop, {"type": "lifespan.startup"})
        if cause := self._failure_of("lifespan.startup", START_SECONDS):
            self.close()
            raise ConfigError(f"The application did not start: {cause}.")

    def _failure_of(self, event: str, seconds: float) -> str | None:
        try:
            answer = self._lifespan.next(seconds)
        except httpx2.ReadTimeout:
            return f"it took over {seconds:g} s"
        if answer is None:  # An application that knows no lifespan returns or raises at its start.
            escaped = self._lifespan.escaped if event == "lifespan.shutdown" else None
            return failure_of(escaped) if escaped else None
        if answer["type"] != f"{event}.failed":
            self._is_running = event == "lifespan.startup"
            return None
        wait([self._lifespan.done], 1)
        said = str(answer.get("message", "")).strip().rpartition("\n")[2]
        return (
            failure_of(self._lifespan.found[-1])
            if self._lifespan.found
            else mask(said) or "it gave no reason"
        )

    def handle_request(self, request: httpx2.Request) -> httpx2.Response:
        url, (path, _, query) = request.url, request.url.raw_path.partition(b"?")
        scope = {
            "type": "http",
            "asgi": {"version": "3.0"},
            "http_version": "1.1",
            "method": request.method,
            "scheme": url.scheme,
            "path": unquote(path.decode()),
            "raw_path": path,
            "root_path": "",
            "query_string": query,
            "headers": [(name.lower(), value) for name, value in request.headers.raw],
            "client": ("127.0.0.1", 0),
            "server": (url.host, url.port or (443 if url.scheme == "https" else 80)),
            "state": dict(self._state),
        }
        call = _Call(self.app, scope, self._loop, {"type": "http.request", "body": request.read()})
        head = call.next(patience(request))
        if not head or head["type"] != "http.response.start":
            return crashed(call.found)
        body = _Body(call, request, failed=head["status"] >= 500)
        return httpx2.Response(
            head["status"],
            headers=list(head.get("headers", ())),
            stream=body,
            extensions={CRASHES: call.found},
        )

    def close(self) -> None:
        if self._loop.is_closed():
            return
        self._lifespan.tell("lifespan.shutdown")
        if self._is_running and (cause := self._failure_of("lifespan.shutdown", STOP_SECONDS)):
            self.failure = f"The application did not shut down: {cause}."
        wait([self._lifespan.done], 1)
        wait([asyncio.run_coroutine_threadsafe(_cancel_all(), self._loop)], 1)
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join(1)
        with suppress(RuntimeError):  # A handler that never yields keeps the loop running.
            self._loop.close()
        super().close()


async def _cancel_all() -> None:
    tasks = asyncio.all_tasks() - {asyncio.current_task()}
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)


class _Body(httpx2.SyncByteStream):
    def __init__(self, call: _Call, request: httpx2.Request, *, failed: bool) -> None:
        self._call, self._request, self._failed, self._whole = call, request, failed, False

    def __iter__(self) -> Iterator[bytes]:
        while not self._whole:
            if not (message := self._call.next(patience(self._request))):
                raise httpx2.ReadError("the application returned before its response had ended")
            self._whole = message["type"] == "http.response.body" and not message.get("more_body")
            yield message.get("body", b"") if self._request.method != "HEAD" else b""

    def close(self) -> None:
        self._call.tell("http.disconnect")
        if not self._whole:
            self._call.done.cancel()
            self._call.found[:] = self._call.found if self._failed else filter(None, [self._call.escaped])
            return
        # Starlette sends its 500 before it raises, and runs background tasks after any answer.
        wait([self._call.done], patience(self._request) if self._failed else BACKGROUND_SECONDS)
        if not self._failed:  # What was only logged has been handled.
            self._call.found[:] = filter(None, [self._call.escaped])
