"""An OpenAI-compatible endpoint on loopback that answers from a script."""

import json
import threading
from collections.abc import Iterable
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from assay.model import Budget
from assay.model.client import Endpoint


@dataclass
class Raw:
    """An HTTP response as it stands, where any other reply is wrapped as a completion."""

    status: int = 200
    body: str | Iterable[str] = ""  # Parts are sent one by one.
    headers: dict = field(default_factory=dict)


def completion(content, finish_reason="stop"):
    text = content if isinstance(content, str) else json.dumps(content)
    return Raw(body=json.dumps({"choices": [{"message": {"content": text}, "finish_reason": finish_reason}]}))


@dataclass
class Scripted:
    url: str = ""
    requests: list = field(default_factory=list)
    paths: list = field(default_factory=list)
    headers: list = field(default_factory=list)
    waits: list = field(default_factory=list)

    @property
    def questions(self):
        return [request["messages"][-1]["content"] for request in self.requests]

    def model(self, **options):
        return Endpoint("scripted", self.url, **{"budget": Budget(100), "sleep": self.waits.append} | options)


@contextmanager
def scripted(*replies):
    """Gives the replies in turn, then repeats the last. A function is called with the request."""
    endpoint = Scripted()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["content-length"])))
            endpoint.requests.append(request)
            endpoint.paths.append(self.path)
            endpoint.headers.append({name.lower(): value for name, value in self.headers.items()})
            reply = replies[min(len(endpoint.requests), len(replies)) - 1]
            reply = reply(request) if callable(reply) else reply
            reply = reply if isinstance(reply, Raw) else completion(reply)
            self.send_response(reply.status)
            for name, value in {"content-type": "application/json", **reply.headers}.items():
                self.send_header(name, value)
            with suppress(ConnectionError):  # A client that timed out has gone.
                self.end_headers()
                for part in [reply.body] if isinstance(reply.body, str) else reply.body:
                    self.wfile.write(part.encode())

        def log_message(self, *_):
            """Keeps the tests' output clean."""

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        endpoint.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield endpoint
        finally:
            server.shutdown()


def proposing(*proposals):
    """A reply for observation and for confirmation. A proposal is (field, quote, op, arguments)."""
    keys = ("field", "quote", "op", "arguments")
    constraints = [dict(zip(keys, p, strict=True)) if isinstance(p, tuple) else p for p in proposals]
    return {"observations": [{"field": "any", "constraint": "has a constraint"}], "constraints": constraints}
