import itertools
import threading

import pytest

from assay.api.http.streams import events
from tests.small_servers import run, serving
from tests.small_specs import integer, listing, operation, query, record, spec_of, text

TICK = record(tick=integer()) | {"required": ["tick"]}
NDJSON, SSE = "application/x-ndjson", "text/event-stream"


def titles(described, answer):
    with serving(answer) as server:
        report = run(spec_of({"GET /a": described}), server)
    return {(finding.kind, finding.title) for finding in report.findings}


def streaming(media_type, **media):
    return {"responses": {"200": {"description": "OK", "content": {media_type: media}}}}


def endless(media_type, line):
    return lambda _: (200, (line * 1000 for _ in itertools.count()), {"content-type": media_type})


def with_headers(**headers):
    described = operation(record())
    described["responses"]["200"]["headers"] = headers
    return described


def test_headers_are_held_to_their_schemas():
    described = with_headers(
        Trace={"required": True, "schema": text()},
        Quota={"schema": integer(minimum=0)},
        Sizes={"schema": listing(integer())},
        Note={"schema": text()},
    )
    assert titles(described, lambda _: (200, {}, {"Trace": "7", "Quota": "007", "Sizes": "1, 2"})) == set()
    assert titles(described, lambda _: (200, {}, {"Quota": "-1", "Sizes": "1,many"})) == {
        ("bug", "The header Trace is required but missing"),
        ("bug", "The header Quota breaks its `minimum`"),
        ("bug", "The header Sizes breaks its `type`"),
    }


@pytest.mark.parametrize(
    ("media_type", "media", "line"),
    [
        (NDJSON, {"schema": TICK}, b'{"tick": %b}\n'),
        ("application/jsonl", {"schema": listing(TICK)}, b'{"tick": %b}\r\n'),
        ("application/json-seq", {"itemSchema": TICK}, b'\x1e{"tick": %b}\n'),
        (SSE, {"schema": TICK}, b': hello\n\ndata: {"tick":\ndata: %b}\n\n'),
    ],
)
def test_each_record_of_an_open_stream_is_checked(media_type, media, line):
    described = streaming(media_type, **media)
    assert titles(described, endless(media_type, line % b"1")) == set()
    assert titles(described, endless(media_type, line % b'"one"')) == {
        ("bug", "tick is a string, not integer")
    }
    assert titles(described, endless(media_type, line % b"one")) == {("bug", "GET /a sends broken JSON")}


def test_a_silent_stream_is_not_waited_for():
    released = threading.Event()

    def silence():
        released.wait(60)
        yield b""

    with serving(lambda _: (200, silence(), {"content-type": SSE})) as server:
        report = run(spec_of({"GET /a": operation(record())}), server, timeout=50)
        released.set()
    assert [finding.title for finding in report.findings] == [f"Content type {SSE} is not documented"]
    assert report.seconds < 40


def test_an_event_that_is_cut_off_is_left_out():
    assert list(events("id: 1\nretry: 5\ndata: a\ndata:b\n\ndata: c\n")) == [
        {"id": "1", "retry": 5, "data": "a\nb"}
    ]


def test_an_operation_that_is_not_implemented_is_a_gap():
    assert titles(operation(record()), lambda _: (501, {})) == {
        ("gap", "Documented operations are not implemented")
    }


@pytest.mark.parametrize(
    "trace",
    ["Traceback (most recent call last):", "\tat shop.Cart.add(Cart.java:12)", " at add (/srv/cart.js:12:3)"],
)
def test_a_stack_trace_warns_only_in_an_error(trace):
    described = {"responses": {"default": {"description": "Any"}}}
    assert titles(described, lambda _: (400, {"error": trace})) == {
        ("warning", "Error responses show a stack trace")
    }
    assert titles(described, lambda _: (200, {"log": trace})) == set()


def test_a_field_that_the_request_did_not_select_is_not_missing():
    described = operation(
        record(id=integer(), tick=integer()) | {"required": ["id", "tick"]}, query("fields", text())
    )
    asked = []

    def answer(request):
        asked.append(request.query.get("fields"))
        return 200, {name: 1 for name in ("id", "tick") if asked[-1] in (None, name)}

    assert titles(described, answer) == set()
    assert "id" in asked
