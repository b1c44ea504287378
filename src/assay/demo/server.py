"""The shop over HTTP, on loopback."""

import argparse
import json
import os
import re
import socket
import socketserver
import subprocess
import sys
import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qs

from .faults import FAULTS
from .inputs import Problem
from .shop import ROUTES, Answer, Call
from .store import Row, Store

MAX_BODY = 16 * 2**20


class RunningShop(ThreadingHTTPServer):
    request_queue_size = 128
    daemon_threads = False  # Closing then waits for the requests in hand.

    def __init__(self, store: Store, faults: Collection[str], port: int = 0) -> None:
        super().__init__(("127.0.0.1", port), _Connection)
        self.server_port = self.server_address[1]
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests: list[tuple[str, str, int]] = []  # method, path without its query, status
        self.store, self.faults, self.lock = store, faults, threading.Lock()
        self._sockets: set[socket.socket] = set()

    def snapshot(self) -> dict[str, list[Row]]:
        """Every row but the sessions, by table."""
        with self.lock:
            return self.store.snapshot()

    def server_bind(self) -> None:
        socketserver.TCPServer.server_bind(self)  # HTTPServer would look its own name up in the DNS.

    def process_request(self, request: Any, client_address: Any) -> None:
        self._sockets.add(request)
        super().process_request(request, client_address)

    def close_request(self, request: Any) -> None:
        self._sockets.discard(request)
        super().close_request(request)

    def hang_up(self) -> None:
        for connection in self._sockets.copy():
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)


class _Connection(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: RunningShop
    path = ""

    def handle(self) -> None:
        with suppress(ConnectionError):
            super().handle()

    def _serve(self) -> None:
        length = self.headers.get("Content-Length", "0")
        if "Transfer-Encoding" in self.headers or not re.fullmatch("[0-9]{1,9}", length):
            return self.send_error(400, "A body needs a Content-Length.")
        if int(length) > MAX_BODY:
            return self.send_error(400, "The body is too large.")
        data, headers = self.rfile.read(int(length)), dict[str, str]()
        try:
            with self.server.lock, self.server.store.db:
                answer = self._dispatch(data, headers)
        except Problem as problem:
            answer = _refusal(problem)
        except Exception as error:
            answer = _refusal(Problem(500, f"{type(error).__name__}: {error}"))
        return self._send(*answer, headers)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = do_HEAD = do_OPTIONS = do_TRACE = do_QUERY = _serve

    def _dispatch(self, data: bytes, headers: dict[str, str]) -> Answer:
        path, _, query = self.path.partition("?")
        for template, methods in ROUTES.items():
            if not (match := re.fullmatch(re.sub(r"\{\w+\}", "([^/]*)", template), path)):
                continue
            if self.command not in methods:
                headers["Allow"] = ", ".join(methods)
                raise Problem(405, "This path does not take this method.")
            handler, public = methods[self.command]
            session, key = {} if public else self._session(), "".join(match.groups())
            options, body = parse_qs(query, keep_blank_values=True), partial(self._json, data)
            return handler(Call(self.server.store, self.server.faults, key, options, body, session))
        raise Problem(404, "There is no such path.")

    def _session(self) -> Row:
        scheme, _, token = self.headers.get("Authorization", "").partition(" ")
        sessions = self.server.store.find("sessions", token=token)
        if scheme.lower() != "bearer" or not sessions:
            raise Problem(401, "Log in, and send the token as a bearer token.")
        return sessions[0]

    def _json(self, data: bytes) -> Any:
        if self.headers.get_content_type() != "application/json":
            raise Problem(400, "The body must be application/json.")
        try:
            value = json.loads(data)
            json.dumps(value, ensure_ascii=False).encode()  # Half a surrogate pair parses, but is no text.
        except (ValueError, RecursionError):
            raise Problem(400, "The body is not valid JSON.") from None
        return value

    def _send(self, status: int, body: Any, headers: dict[str, str]) -> None:
        self.server.requests.append((self.command, self.path.partition("?")[0], status))
        data = b"" if body is None else json.dumps(body).encode()
        if data:
            headers["Content-Type"] = "application/problem+json" if status >= 400 else "application/json"
            headers["Content-Length"] = str(len(data))
        if status == 401:
            headers["WWW-Authenticate"] = "Bearer"
        self.send_response_only(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(data)

    def send_error(self, code: int, message: str | None = None, explain: str | None = None) -> None:
        """What cannot be read as HTTP, such as an overlong URL, gets the documented 400 too."""
        self._send(*_refusal(Problem(400, message or HTTPStatus(code).phrase)), {"Connection": "close"})


def _refusal(problem: Problem) -> Answer:
    errors = [{"pointer": pointer, "detail": detail} for pointer, detail in problem.flaws]
    status = problem.status
    title = HTTPStatus(status).phrase
    return status, {"title": title, "status": status, "detail": problem.detail, "errors": errors}


@contextmanager
def serve(faults: Collection[str] = FAULTS, seeded: bool = True, port: int = 0) -> Iterator[RunningShop]:
    """Run a fresh shop, by default on a free port. `seeded` adds a customer, a catalogue and an order."""
    if unknown := sorted(set(faults) - set(FAULTS)):
        raise ValueError(f"Unknown faults: {', '.join(unknown)}. There are: {', '.join(FAULTS)}.")
    store = Store()
    if seeded:
        store.seed()
    shop = RunningShop(store, frozenset(faults), port)
    threading.Thread(target=shop.serve_forever, kwargs={"poll_interval": 0.01}, daemon=True).start()
    try:
        yield shop
    finally:
        shop.shutdown()
        shop.hang_up()
        shop.server_close()
        store.db.close()


def main() -> None:
    parser = argparse.ArgumentParser(description="Run the shop, with its planted faults, until interrupted.")
    parser.add_argument("--port", type=int, default=8000, help="0 takes a free one (default: 8000)")
    parser.add_argument("--run", nargs=argparse.REMAINDER, help="run this with ASSAY_URL set, then stop")
    given = parser.parse_args()
    with serve(port=0 if given.run else given.port) as shop, suppress(KeyboardInterrupt):
        if given.run:
            sys.exit(subprocess.call(given.run, env=os.environ | {"ASSAY_URL": shop.url}))
        print(shop.url, flush=True)
        threading.Event().wait()


if __name__ == "__main__":
    main()
