"""A proxy that records what any tool sends, so that no tool's own account has to be trusted."""

import http.client
import json
import re
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

EXCERPT = 700

_HOP_HEADERS = {"connection", "keep-alive", "transfer-encoding", "content-length", "accept-encoding"}


class _Proxy(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, upstream: int, exclude: str) -> None:
        super().__init__(("127.0.0.1", 0), _Relay)
        self.upstream, self.exclude, self.started = upstream, exclude, time.monotonic()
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

    def _forward(self, url: str, body: bytes) -> tuple[int, list[tuple[str, str]], bytes]:
        """Status 0 means that the server gave no answer."""
        if re.search(self.server.exclude, url.partition("?")[0]):
            return 403, [], b"excluded from the benchmark"
        headers = {name: value for name, value in self.headers.items() if name.lower() not in _HOP_HEADERS}
        connection = http.client.HTTPConnection("127.0.0.1", self.server.upstream, timeout=30)
        try:
            connection.request(self.command, url, body or None, headers)
            response = connection.getresponse()
            return response.status, response.getheaders(), response.read()
        except (OSError, ValueError, http.client.HTTPException) as error:
            return 0, [], repr(error).encode()
        finally:
            connection.close()

    def _relay(self) -> None:
        url, body = self.requestline.split()[1], self._body()
        status, headers, data = self._forward(url, body)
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
def metered(upstream: int, exclude: str, log: Path) -> Iterator[str]:
    """Gives the proxy's URL. It answers 403 itself for excluded paths, and leaves a JSON line a request."""
    with _Proxy(upstream, exclude) as proxy:
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{proxy.server_port}"
        finally:
            proxy.shutdown()
            log.write_text("".join(json.dumps(row) + "\n" for row in proxy.rows))
