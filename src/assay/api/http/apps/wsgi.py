"""A WSGI application, called on the caller's own thread, where a test's database connection is."""

import io
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from typing import Any
from urllib.parse import unquote_to_bytes

import httpx2

from assay.api.http.apps.base import CRASHES, AppTransport, crashed, crashes, patience


class _TimeIsUp(BaseException):
    """Not an Exception, so that the framework does not turn it into a 500."""


class WsgiTransport(AppTransport):
    def handle_request(self, request: httpx2.Request) -> httpx2.Response:
        found: list[BaseException] = []
        head: list[Any] = []
        written: list[bytes] = []

        def start_response(
            status: str, headers: list[tuple[str, str]], _: object = None
        ) -> Callable[[bytes], None]:
            head[:] = int(status[:3]), [(name.encode(), value.encode("latin-1")) for name, value in headers]
            return written.append

        try:
            with _calling(request, found):
                result = self.app(_environ(request), start_response)
                chunks = iter(result)
                # A generator calls start_response only when its first chunk is asked for.
                written += [] if head else [next(chunks, b"")]
                status, headers = head
        except (httpx2.ReadTimeout, KeyboardInterrupt):
            raise
        except BaseException as error:
            return crashed([*found, error])
        if status < 500:
            found.clear()  # What was only logged has been handled.
        body = _Body(request, found, chain(written, chunks), result)
        return httpx2.Response(status, headers=headers, stream=body, extensions={CRASHES: found})


class _Body(httpx2.SyncByteStream):
    def __init__(
        self,
        request: httpx2.Request,
        found: list[BaseException],
        chunks: Iterator[bytes],
        result: Iterable[bytes],
    ) -> None:
        self._request, self._found, self._chunks, self._result = request, found, chunks, result

    def __iter__(self) -> Iterator[bytes]:
        while self._request.method != "HEAD":
            try:
                with _calling(self._request, []):
                    chunk = next(self._chunks, None)
            except httpx2.ReadTimeout:
                raise
            except Exception as error:
                self._found.append(error)
                raise httpx2.ReadError(f"the application raised {type(error).__name__}") from None
            if chunk is None:
                return
            yield chunk

    def close(self) -> None:
        try:
            getattr(self._result, "close", lambda: None)()
        except Exception as error:
            self._found.append(error)


@contextmanager
def _calling(request: httpx2.Request, found: list[BaseException]) -> Iterator[None]:
    """A handler that does not return is broken off by an alarm, where one is to be had."""

    def ring(*_: object) -> None:
        raise _TimeIsUp

    on_main = threading.current_thread() is threading.main_thread()
    timed = on_main and hasattr(signal, "setitimer") and not signal.getitimer(signal.ITIMER_REAL)[0]
    outer, handler = crashes.set(found), signal.signal(signal.SIGALRM, ring) if timed else None
    try:
        if timed:
            signal.setitimer(signal.ITIMER_REAL, patience(request))
        yield
    except _TimeIsUp:
        raise httpx2.ReadTimeout("") from None
    finally:
        crashes.reset(outer)
        if timed:
            signal.setitimer(signal.ITIMER_REAL, 0)
            signal.signal(signal.SIGALRM, handler or signal.SIG_DFL)


def _environ(request: httpx2.Request) -> dict[str, Any]:
    url, content = request.url, request.read()
    path, _, query = url.raw_path.partition(b"?")
    environ: dict[str, Any] = {
        "REQUEST_METHOD": request.method,
        "SCRIPT_NAME": "",
        "PATH_INFO": unquote_to_bytes(path).decode("latin-1"),
        "QUERY_STRING": query.decode("latin-1"),
        "SERVER_NAME": url.host,
        "SERVER_PORT": str(url.port or (443 if url.scheme == "https" else 80)),
        "SERVER_PROTOCOL": "HTTP/1.1",
        "REMOTE_ADDR": "127.0.0.1",
        "wsgi.version": (1, 0),
        "wsgi.url_scheme": url.scheme,
        "wsgi.input": io.BytesIO(content),
        "wsgi.errors": sys.stderr,
        "wsgi.multithread": False,
        "wsgi.multiprocess": False,
        "wsgi.run_once": False,
    }
    for name, value in request.headers.raw:
        key = name.decode().upper().replace("-", "_")
        environ[key if key in ("CONTENT_TYPE", "CONTENT_LENGTH") else f"HTTP_{key}"] = value.decode("latin-1")
    return environ
