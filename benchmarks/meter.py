"""A proxy that records what any tool sends, so that no tool's own account has to be trusted."""

import http.client
import json
import re
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, NamedTuple

EXCERPT = 700

_HOP_HEADERS = {"connection", "keep-alive", "transfer-encoding", "content-length", "accept-encoding"}


@dataclass(frozen=True)
class Request:
    method: str
    url: str
    headers: dict[str, str]
    body: bytes


class Reply(NamedTuple):
    status: int  # 0 if the server gave no answer
    headers: list[tuple[str, str]]
    body: bytes


Tamper = Callable[[Request, Callable[[Request], Reply]], Reply]  # is given the way to the real server


class _Proxy(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, upstream: int, exclude: str, tamper: Tamper | None) -> None:
        super().__init__(("127.0.0.1", 0), _Relay)
        self.upstream, self.exclude, self.started = upstream, exclude, time.monotonic()
        self.tamper = tamper or (lambda request, send: send(request))
        self.rows: list[dict[str, Any]] = []


class _Relay(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm, wbufsize = "HTTP/1.1", True, -1
    server: _Proxy

    def __getattr__(self, name: str) -> Any:
        if name.startswith("do_"):
            return self._relay
        raise AttributeError(name)

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def _body(self) -> bytes:
        if "chunked" not in self.headers.get("Transfer-Encoding", ""):
            return self.rfile.read(int(self.headers.get("Content-Length") or 0))
        data = b""
        while size := int(self.rfile.readline().split(b";")[0], 16):
            data += self.rfile.read(size + 2)[:-2]
        self.rfile.readline()
        return data

    def _forward(self, request: Request) -> Reply:
        if re.search(self.server.exclude, request.url.partition("?")[0]):
            return Reply(403, [], b"excluded from the benchmark")
        connection = http.client.HTTPConnection("127.0.0.1", self.server.upstream, timeout=30)
        try:
            connection.request(request.method, request.url, request.body or None, request.headers)
            response = connection.getresponse()
            return Reply(response.status, response.getheaders(), response.read())
        except (OSError, ValueError, http.client.HTTPException) as error:
            return Reply(0, [], repr(error).encode())
        finally:
            connection.close()

    def _relay(self) -> None:
        url, body = self.requestline.split()[1], self._body()
        sent = {name: value for name, value in self.headers.items() if name.lower() not in _HOP_HEADERS}
        status, headers, data = self.server.tamper(Request(self.command, url, sent, body), self._forward)
        self.server.rows.append(
            {
                "t": round(time.monotonic() - self.server.started, 2),
                "method": self.command,
                "url": url,
                "status": status,
                "req": body[:EXCERPT].decode(errors="replace"),
                "resp": data[:EXCERPT].decode(errors="replace"),
            }
        )
        if not status:
            self.close_connection = True
            return
        self.send_response_only(status)
        for name, value in headers:
            if name.lower() not in _HOP_HEADERS:
                self.send_header(name, value)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(data)


@contextmanager
def metered(upstream: int, exclude: str, log: Path, tamper: Tamper | None = None) -> Iterator[str]:
    """Gives the proxy's URL. It answers 403 itself for excluded paths, and leaves a JSON line a request."""
    with _Proxy(upstream, exclude, tamper) as proxy:
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{proxy.server_port}"
        finally:
            proxy.shutdown()
            log.write_text("".join(json.dumps(row) + "\n" for row in proxy.rows))
