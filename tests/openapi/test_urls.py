import json
import socket
import threading
from contextlib import ExitStack, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from assay.errors import SpecError
from assay.openapi import load, sources

KEY = {"X-Key": "secret"}
ITEM = {"get": {}}
ENDLESS = object()


class Pages(BaseHTTPRequestHandler):
    """A string redirects, a mapping is served as JSON."""

    def do_GET(self):
        self.server.seen.append((self.path, self.headers["X-Key"]))
        page = self.server.pages.get(self.path)
        self.send_response_only(404 if page is None else 302 if isinstance(page, str) else 200)
        if isinstance(page, str):
            self.send_header("Location", page)
        self.end_headers()
        if isinstance(page, dict):
            self.wfile.write(json.dumps(page).encode())
        with suppress(ConnectionError):
            while page is ENDLESS:
                self.wfile.write(b" " * 65536)


@pytest.fixture
def site(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    with ExitStack() as stack:

        def start(pages):
            server = stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Pages))
            server.pages, server.seen, server.url = pages, [], f"http://127.0.0.1:{server.server_port}"
            threading.Thread(target=server.serve_forever, args=(0.01,)).start()
            stack.callback(server.shutdown)
            return server

        yield start


def spec_with(reference):
    return {"openapi": "3.0.0", "paths": {"/own": ITEM, "/far": {"$ref": reference}}}


def test_headers_go_to_every_document_of_the_origin(site):
    home = site({"/v1/spec": spec_with("../item"), "/item": ITEM})
    assert list(load(f"{home.url}/v1/spec", headers=KEY).by_label) == ["GET /own", "GET /far"]
    assert home.seen == [("/v1/spec", "secret"), ("/item", "secret")]


def test_refs_resolve_against_where_a_redirect_ends(site):
    home = site({"/spec": "/v2/spec", "/v2/spec": spec_with("item"), "/v2/item": ITEM})
    assert "GET /far" in load(f"{home.url}/spec", headers=KEY).by_label
    assert {key for _, key in home.seen} == {"secret"}


def test_a_redirect_to_another_port_carries_no_headers(site):
    other = site({"/spec": spec_with("item"), "/item": ITEM})
    home = site({"/spec": f"{other.url}/spec"})
    assert "GET /far" in load(f"{home.url}/spec", headers=KEY).by_label
    assert other.seen == [("/spec", None), ("/item", None)]


@pytest.mark.parametrize("way", ["direct", "redirected", "from a file"])
def test_a_ref_to_another_origin_needs_ref_root(site, write, way):
    other = site({"/item": ITEM})
    far = f"{other.url}/item"
    home = site({"/spec": spec_with("hop" if way == "redirected" else far), "/hop": far})
    source = write("spec.json", spec_with(far)) if way == "from a file" else f"{home.url}/spec"
    assert "allow it with --ref-root" in load(source, headers=KEY).problems[0].message
    assert other.seen == []
    assert "GET /far" in load(source, headers=KEY, ref_root=other.url).by_label
    assert other.seen == [("/item", None)]


def test_a_remote_spec_reads_no_local_file(site, write, tmp_path):
    write(tmp_path / "item.json", ITEM)
    home = site({"/spec": spec_with((tmp_path / "item.json").as_uri())})
    assert list(load(f"{home.url}/spec", ref_root=str(tmp_path)).by_label) == ["GET /own"]


@pytest.mark.parametrize(
    ("page", "limits", "message"),
    [
        (None, {}, "the server answered 404"),
        ("/spec", {}, "too many redirects"),
        (ENDLESS, {"MAX_BYTES": 2**20}, "larger than 1 MB"),
        (ENDLESS, {"MAX_SECONDS": 0}, "still downloading after 0 s"),
    ],
)
def test_a_server_that_gives_no_spec(site, monkeypatch, page, limits, message):
    for name, value in limits.items():
        monkeypatch.setattr(sources, name, value)
    home = site({"/spec": page})
    with pytest.raises(SpecError, match=f"^{home.url}/spec: {message}"):
        load(f"{home.url}/spec")


@pytest.mark.parametrize(("listens", "message"), [(False, "could not be fetched.*refused"), (True, "silent")])
def test_a_server_that_is_down_or_hangs_is_named_without_credentials(monkeypatch, listens, message):
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setattr(sources, "QUIET_SECONDS", 0.2)
    with socket.socket() as server:
        server.bind(("127.0.0.1", 0))
        if listens:
            server.listen()
        host = f"127.0.0.1:{server.getsockname()[1]}"
        with pytest.raises(SpecError, match=f"^http://{host}/spec: .*{message}") as raised:
            load(f"http://ada:secret@{host}/spec?key=secret")
    assert "secret" not in str(raised.value)
