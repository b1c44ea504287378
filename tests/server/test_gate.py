import asyncio
import logging
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from assay.server.problems import MAX_BODY
from assay.server.rate import BURST, TABLE_BYTES, RateLimit
from tests.server.serving import KEY, QUERY, ask, in_process, refused

HELLO = {"question": "hello"}


def statuses(client, header, values):
    return {value: client.get("/healthz", headers={header: value}).status_code for value in values}


def test_on_loopback_only_loopback_names_are_answered(client):
    ours = ["localhost", "LOCALHOST:1", "localhost.:80", "127.0.0.1:8000", "[::1]:8000"]
    others = ["example.org", "localhost.example.org", "127.0.0.1.example.org", "192.0.2.1", "", "localhost@x"]
    assert statuses(client, "host", ours + others) == dict.fromkeys(ours, 200) | dict.fromkeys(others, 400)
    assert refused(client.get("/", headers={"host": "example.org"})) == (400, "unknown_host")


def test_elsewhere_addresses_and_the_allowed_names_are_answered(library):
    with in_process(library, host="0.0.0.0", key=KEY, allow_host=["Ask.example.org"]) as client:
        expected = {"192.0.2.1:80": 200, "[2001:db8::1]": 200, "ask.example.org": 200, "example.org": 400}
        assert statuses(client, "host", expected) == expected
        expected = {"https://ask.example.org": 200, "https://ask.example.org:8": 403, "http://192.0.2.1": 403}
        assert statuses(client, "origin", expected) == expected


@pytest.mark.parametrize(
    "origin", ["https://example.org", "http://localhost:3000", "null", "", "localhost:8000"]
)
def test_another_origin_can_neither_ask_nor_read(client, origin):
    for method in ("POST", "OPTIONS"):
        response = client.request(method, QUERY, json=HELLO, headers={"origin": origin})
        assert refused(response) == (403, "foreign_origin")
        assert "access-control-allow-origin" not in response.headers
    assert client.post(QUERY, json=HELLO, headers={"origin": "http://localhost:8000"}).status_code == 200


@pytest.mark.parametrize("kind", [{"content-type": "text/plain"}, {}])
def test_what_a_form_could_send_is_refused(client, kind):
    assert refused(client.post(QUERY, content=b'{"question": "hello"}', headers=kind)) == (415, "not_json")


def test_all_but_health_needs_the_key_as_the_spec_says(library):
    with in_process(library, key=KEY) as client:
        paths = client.get("/openapi.json").json()["paths"]
        operations = [(method, path, o) for path, item in paths.items() for method, o in item.items()]
        assert [path for _, path, operation in operations if not operation["security"]] == ["/healthz"]
        for method, path, operation in operations:
            url = re.sub(r"\{\w+\}", "1", path)
            for wrong in (b"", b"Bearer", b"Bearer \xe9", f"Basic {KEY}", f"Bearer {KEY}x", KEY):
                response = client.request(method, url, headers={"authorization": wrong})
                assert (response.status_code == 401) == bool(operation["security"])
            right = client.request(method, url, headers={"authorization": f"bearer {KEY}"})
            assert right.status_code != 401 and str(right.status_code) in operation["responses"]
        assert [client.get(path).status_code for path in ("/", "/page/chat.js", "/x")] == [200, 200, 401]


def test_the_size_of_a_body_is_limited_however_it_is_sent(client):
    largest, headers = b'{"question": "hello"}'.ljust(MAX_BODY), {"content-type": "application/json"}
    assert client.post(QUERY, content=largest, headers=headers).status_code == 200
    for content in (largest + b" ", iter([largest, b" "])):
        assert refused(client.post(QUERY, content=content, headers=headers)) == (413, "too_large")


def test_a_body_that_never_comes_is_not_waited_for(client, monkeypatch):
    monkeypatch.setattr("assay.server.gate.BODY_PATIENCE", 0.01)
    scope, sent = {"type": "http", "method": "POST", "path": QUERY, "headers": [(b"host", b"localhost")]}, []

    async def send(message):
        sent.append(message)

    asyncio.run(client.app(scope | {"query_string": b""}, lambda: asyncio.sleep(30), send))
    assert sent[0]["status"] == 408


def test_a_flood_is_refused_but_health_is_still_told(library):
    with in_process(library, rate=0.01) as client:
        first, second = client.post(QUERY, json=HELLO), client.post(QUERY, json=HELLO)
        assert (first.status_code, refused(second)) == (200, (429, "too_many_requests"))
        assert 0 < int(second.headers["retry-after"]) <= 100
        assert client.get("/healthz").status_code == 200


@given(st.integers(1, 20), st.lists(st.floats(0, 0.3), min_size=1, max_size=300))
def test_no_more_than_the_rate_gets_in_and_the_wait_is_true(rate, pauses):
    now = 1000.0
    limit = RateLimit(rate, clock=lambda: now)
    for admitted, pause in enumerate(pauses):
        now += pause / rate
        if wait := limit.wait("a"):
            assert admitted >= BURST * rate
            now += wait
            assert not limit.wait("a")
        assert admitted + 1 <= rate * (BURST + now - 1000) + 1e-3


def test_workers_share_a_limit_and_addresses_do_not(tmp_path):
    (table := tmp_path / "table").write_bytes(bytes(TABLE_BYTES))
    one, other = RateLimit(0.01, table), RateLimit(0.01, table)
    assert not any(map(one.wait, ["192.0.2.1", "192.0.2.2", "2001:db8::1", "2001:db8:0:1::1"]))
    assert all(map(other.wait, ["192.0.2.1", "::ffff:192.0.2.2", "2001:db8::2"]))


@pytest.mark.parametrize("path", ["/page/..%2Fapp.py", "/page/%2e%2e", "/page/", "/docs", "/v1/library/"])
def test_nothing_but_the_page_is_served_from_disk(client, path):
    assert refused(client.get(path)) == (404, "not_found")


def test_every_response_says_how_it_may_be_used(client):
    page, script = client.get("/"), client.get("/page/chat.js")
    answer, error = client.post(QUERY, json=HELLO), client.get("/", headers={"host": "example.org"})
    for response in (page, script, answer, error):
        assert "default-src 'none'" in response.headers["content-security-policy"]
        assert response.headers["x-content-type-options"] == "nosniff"
    assert answer.headers["cache-control"] == "no-store"
    assert client.get("/page/chat.js", headers={"if-none-match": script.headers["etag"]}).status_code == 304


def test_a_wrong_method_is_told_the_right_ones(client):
    response = client.put("/v1/conversations/x")
    assert (refused(response), response.headers["allow"]) == ((405, "method_not_allowed"), "DELETE, GET")


def test_neither_the_log_nor_the_metrics_hold_what_a_caller_wrote(client, caplog):
    caplog.set_level(logging.INFO, "assay.server")
    answer = ask(client, "Is Velotrazine safe for Zebedee?")
    client.get(f"/v1/conversations/{answer['conversation']}")
    client.get("/v1/documents", params={"name": "Zebedee"})
    client.post(QUERY, json={"question": ["Zebedee"]})
    client.request("ZEBEDEE", "/Zebedee")
    written = (caplog.text + client.get("/metrics").text).lower()
    assert f"trace={answer['trace']}" in caplog.text and len(caplog.records) == 5
    assert not any(word in written for word in ("zebedee", "velotrazine", answer["conversation"].lower()))
