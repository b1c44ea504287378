"""Loopback servers in a few lines, and runs against them."""

import json
import subprocess
import sys
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, unquote, urlsplit

import assay

CASES = Path(__file__).with_name("cases")
ASSAY = str(Path(sys.executable).with_name("assay"))


@dataclass
class Seen:
    method: str
    target: str
    headers: dict
    content: bytes
    status: int = 0

    @property
    def path(self):
        return unquote(urlsplit(self.target).path)

    @property
    def line(self):
        return f"{self.method} {self.path}"

    @property
    def query(self):
        return dict(parse_qsl(urlsplit(self.target).query, keep_blank_values=True))

    @property
    def json(self):
        with suppress(ValueError):
            return json.loads(self.content)

    def field(self, name):
        return self.json.get(name) if isinstance(self.json, dict) else None


@dataclass
class Server:
    url: str = ""
    seen: list = field(default_factory=list)

    @property
    def lines(self):
        return [request.line for request in self.seen]


@contextmanager
def serving(answer, port=0, tls=None):
    """`answer(request)` gives (status, body) or (status, body, headers). A generator of bytes is streamed."""
    running = Server()

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def respond(self):
            content = self.rfile.read(int(self.headers.get("content-length", 0)))
            request = Seen(self.command, self.path, {k.lower(): v for k, v in self.headers.items()}, content)
            running.seen.append(request)
            request.status, body, headers = (*answer(request), {})[:3]
            streamed = hasattr(body, "send")
            chunks = body if streamed else [b"" if body is None else json.dumps(body).encode()]
            length = {"connection": "close"} if streamed else {"content-length": len(chunks[0])}
            with suppress(ConnectionError):
                self.send_response(request.status)
                for name, value in {"content-type": "application/json", **length, **headers}.items():
                    self.send_header(name, value)
                self.end_headers()
                for chunk in chunks:
                    self.wfile.write(chunk)

        do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = respond

        def log_message(self, *_):
            """Keeps the tests' output clean."""

    with ThreadingHTTPServer(("127.0.0.1", port), Handler) as server:
        server.block_on_close = False
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        running.url = f"http{'s' * bool(tls)}://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield running
        finally:
            server.shutdown()


def case(number):
    return assay.load(next(CASES.glob(f"{number:02}-*.yaml")))


def run(spec, server, **options):
    return assay.run(assay.make_plan(spec), assay.Options(url=server.url, **{"wait": 0.01} | options))


def statuses(report):
    return {result.operation: result.status for result in report.operations}


def bugs(report):
    return {(finding.check, case.operation) for finding in report.bugs for case in finding.cases}


def command(*words, **options):
    return subprocess.run([ASSAY, *map(str, words)], capture_output=True, text=True, timeout=120, **options)
