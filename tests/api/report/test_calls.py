"""Curl lines, run in a real shell."""

import os
import re
import subprocess

import pytest

from assay import demo
from assay.api.auth.masking import Secrets
from assay.api.http.exchange import Exchange, Request
from assay.api.report.calls import Transcriber
from tests.api.report.helpers import run
from tests.small_servers import serving
from tests.small_specs import operation, record, spec_of

OPERATION = spec_of({"POST /a": operation(record())}).operations[0]


def shell(line, folder, **variables):
    (folder / "line.sh").write_text(line, encoding="utf-8")
    environment = {"PATH": os.environ["PATH"], **variables}
    return subprocess.run(
        ["sh", "line.sh"], cwd=folder, env=environment, capture_output=True, timeout=20
    ).stdout


@pytest.mark.parametrize(
    "body",
    [
        b'\'; touch hit; echo "$(touch hit)" `touch hit`',
        b"@line.sh",
        b"-\x00\xff\r\n%s\\n\\0",
        "\u1ec7 \U0001f9ea".encode(),
        b"x" * 200_000,
        b"",
    ],
    ids=["shell", "at", "bytes", "unicode", "long", "empty"],
)
def test_curl_sends_the_very_same_request(tmp_path, body):
    headers = {"Content-Type": "text/plain", "X-Odd": "$HOME 'a' \"b\"", "X-Empty": ""}
    request = Request("PUT", "/a/%2E%2E/{x}?q=[1-2]&r=$(id)'", headers, body)
    with serving(lambda _: (200, {})) as server:
        transcriber = Transcriber(server.url, Secrets(), ["Authorization", "?api_key"], {"X-Team": "a"})
        line = transcriber.curl(Exchange(OPERATION, request, 200))
        shell(line, tmp_path, ASSAY_AUTHORIZATION="Bearer a b", ASSAY_API_KEY="k1")
    (asked,) = server.seen
    assert (asked.method, asked.target, asked.content) == ("PUT", f"{request.target}&api_key=k1", body)
    assert all(asked.headers[name.lower()] == value for name, value in headers.items())
    assert (asked.headers["authorization"], asked.headers["x-team"]) == ("Bearer a b", "a")
    assert not (tmp_path / "hit").exists()


@pytest.mark.parametrize(("identity", "sent"), [("user", "mine"), ("other", "theirs"), ("nobody", None)])
def test_curl_uses_the_credentials_of_whoever_sent_it(tmp_path, identity, sent):
    with serving(lambda _: (200, {})) as server:
        exchange = Exchange(OPERATION, Request("GET", "/a"), 200, identity=identity)
        line = Transcriber(server.url, Secrets(), ["X-Key"], {}).curl(exchange)
        shell(line, tmp_path, ASSAY_X_KEY="mine", ASSAY_OTHER_X_KEY="theirs")
    assert [(asked.method, asked.headers.get("x-key")) for asked in server.seen] == [("GET", sent)]


def test_curl_shows_the_demo_s_faults_again(tmp_path):
    email, password = demo.CUSTOMER
    with demo.serve(faults=["injection", "wrong_type", "wrong_total"]) as shop:
        login = f"""curl {shop.url}/auth/login -H 'Content-Type: application/json' \
            -d '{{"email": "{email}", "password": "{password}"}}'"""
        token = "Bearer " + re.search(rb'"token": "(.*?)"', shell(login, tmp_path))[1].decode()
        bugs = run(demo.SPEC, shop.url, tmp_path, headers={"Authorization": token}).report.bugs
        shown = {bug.check: shell(bug.cases[0].curl, tmp_path, ASSAY_AUTHORIZATION=token) for bug in bugs}
    assert shown["no_injection"].startswith(b"HTTP/1.1 200")
    assert re.search(rb'"orderCount": "\d+"', shown["body_fits_schema"])
    assert b'"total": 4' in shown["total_counts_the_items"]
