"""The server with a scripted model behind it."""

import json
import threading
import time
from functools import partial

import pytest

from assay.ask.errors import LibraryUnavailable
from assay.ask.store.sqlite import SqliteStore
from assay.model.client import Endpoint
from assay.server.settings import ModelSettings
from tests.scripted_model import Raw, scripted
from tests.server.serving import QUERY, STREAM, ask, events, in_process, said, served, total

QUESTION = "At what temperature should Velotrazine tablets be stored?"


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("ASSAY_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


def with_model(library, endpoint, calls=100):
    return in_process(library, model=ModelSettings(name="m", url=endpoint.url, calls=calls, timeout=20.0))


def writing(reword):
    """A model that restates each piece of evidence, and has no objection to anything."""

    def reply(request):
        if request["response_format"]["json_schema"]["name"] != "Draft":
            return {"unsupported": [], "missing": []}
        evidence = json.loads(request["messages"][-1]["content"])["evidence"]
        return {
            "claims": [{"evidence": e["id"], "quote": e["text"], "text": reword(e["text"])} for e in evidence]
        }

    return reply


def test_a_claim_that_fails_its_checks_is_never_streamed(library):
    with scripted(writing(lambda text: text.replace("25", "95"))) as endpoint:
        with with_model(library, endpoint) as client:
            stream = client.post(QUERY, json={"question": QUESTION}, headers=STREAM).text
            metrics = client.get("/metrics").text
        answer = events(stream)[-1][1]
    assert "95 " not in stream and "below 25 °C" in said(answer)
    assert answer["reason"] == "ungrounded_number"
    assert total(metrics, "assay_checks_total", outcome="failed") > 0
    assert total(metrics, "assay_model_calls_total") == len(endpoint.requests)


def test_a_checked_rewording_is_served_and_leaves_nothing_on_disk(library, cache):
    with scripted(writing(lambda text: text.replace("below", "under"))) as endpoint:
        with with_model(library, endpoint) as client:
            assert "under 25 °C" in said(ask(client, QUESTION))
        assert not cache.exists()


@pytest.mark.parametrize(
    ("calls", "reason"), [(100, "provider_unavailable"), (0, "request_budget_exhausted")]
)
def test_without_its_model_the_server_answers_and_says_why(library, calls, reason):
    with scripted(Raw(401)) as endpoint, with_model(library, endpoint, calls) as client:
        answer = ask(client, QUESTION)
    assert (answer["reason"], "below 25 °C" in said(answer)) == (reason, True)


def test_a_long_retry_after_is_kept_to_and_then_the_model_is_asked_again(library, monkeypatch):
    now = [0.0]
    monkeypatch.setattr("assay.model.client.Endpoint", partial(Endpoint, clock=lambda: now[0]))
    monkeypatch.setattr("assay.server.library.BUDGET_PERIOD", 0.0)
    busy = Raw(429, headers={"retry-after": "600"})
    with scripted(busy, writing(str)) as endpoint, with_model(library, endpoint, calls=1) as client:
        reasons = []
        for now[0] in (0.0, 300.0, 601.0):
            reasons.append(ask(client, QUESTION)["reason"])
    assert reasons == ["provider_unavailable", "provider_unavailable", None]


def test_the_frame_is_sent_while_the_model_is_still_writing(library):
    heard, waited = threading.Event(), []

    def slowly(request):
        waited.append(heard.wait(20))
        return writing(str)(request)

    with (
        scripted({}, slowly) as endpoint,
        served(library, "--model", "m", "--model-url", endpoint.url) as server,
    ):
        with server.client.stream("POST", QUERY, json={"question": QUESTION}, headers=STREAM) as response:
            lines = response.iter_lines()
            assert next(lines) == "event: frame"
            heard.set()
            names = [line for line in lines if line.startswith("event")]
        assert waited and all(waited)
        assert (names[0], names[-1]) == ("event: claim", "event: answer")


def test_a_silent_stream_is_kept_alive_and_one_that_fails_ends_with_an_error(library, monkeypatch):
    def fail(*_):
        time.sleep(0.3)
        raise LibraryUnavailable

    monkeypatch.setattr("assay.server.conversations.HEARTBEAT", 0.01)
    monkeypatch.setattr(SqliteStore, "add_turn", fail)
    with scripted(writing(str)) as endpoint, with_model(library, endpoint) as client:
        text = client.post(QUERY, json={"question": QUESTION}, headers=STREAM).text
    assert [(name, data.get("error")) for name, data in events(text)] == [
        ("frame", None),
        ("error", "library_unavailable"),
    ]
    assert "\n\n: waiting\n\n" in text
