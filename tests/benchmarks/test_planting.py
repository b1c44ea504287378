import json

import pytest

from benchmarks.faults import Alarm, fates, strays
from benchmarks.meter import Reply, Request
from benchmarks.planting import Fault, Seen, choose, misbehave

KEY = ("Authorization", "Bearer one")
ROWS = [{"id": 1, "name": "ann"}, {"id": 2, "name": "bob"}]


def server(request):
    if KEY[0] not in request.headers:
        return Reply(401, [], b"{}")
    body = ROWS[:1] if "limit=1" in request.url else json.loads(request.body or "null") or ROWS
    return Reply(200, [], json.dumps(body).encode())


@pytest.mark.parametrize(
    ("kind", "name", "url", "sent", "expected"),
    [
        ("limit ignored", "limit", "/a?limit=1", None, ROWS),
        ("item left out of a list", None, "/a", None, ROWS[:1]),
        ("wrong value in a list", "name", "/a", None, [{"id": 1, "name": "ana"}, {"id": 2, "name": "boa"}]),
        ("field not saved", "note", "/a", {"name": "cy", "note": "x"}, {"name": "cy"}),
        ("delete does nothing", None, "/a/1", None, {}),
    ],
)
def test_a_fault_changes_the_answer(kind, name, url, sent, expected):
    fault, body = Fault(kind, name, 200), json.dumps(sent).encode() if sent else b""
    reply = misbehave(fault, Request("GET", url, dict([KEY]), body), server, KEY)
    assert (json.loads(reply.body), fault.shown) == (expected, True)


def test_a_crash_needs_both_its_inputs():
    fault = Fault("crash on two inputs", ("a", "b"), 200)
    for url, status in (("/a?a=1", 200), ("/a?a=1&b=", 500)):
        assert misbehave(fault, Request("GET", url, dict([KEY]), b""), server, KEY).status == status
        assert fault.shown == (status == 500)


def test_a_resource_gets_one_fault():
    spec = {"paths": {"/a": {"get": {}, "post": {}}, "/a/{id}": {"get": {}, "delete": {}}}}
    bodies = {"GET /a": ROWS, "POST /a": ROWS[0], "GET /a/{id}": ROWS[0], "DELETE /a/{id}": None}
    seen = {operation: Seen(body, 200) for operation, body in bodies.items()}
    assert [len(choose(spec, seen, seed)) for seed in range(5)] == [1] * 5


def test_only_a_new_alarm_on_its_resource_catches_a_fault():
    faults = {f"GET /{name}": Fault("stale read", None, 200, shown=True) for name in "abc"}
    clean = {Alarm("GET /b", "bug", "old")}
    found = {
        *clean,
        Alarm("PUT /a/{id}", "bug", "new"),
        Alarm("GET /c", "bug", None),
        Alarm("GET /d", "bug", "x"),
    }
    assert [fate["caught"] for fate in fates(faults, found, clean)] == ["bug", None, None]
    assert strays(faults, found, clean) == 1
