import json
import logging
import threading
import time
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from assay.ask import engine
from assay.ask.answers import Trace
from assay.ask.errors import LibraryUnavailable
from assay.ask.store import open_library
from assay.ask.store.sqlite import SqliteStore
from assay.server import library as holding
from assay.server import queue
from tests.server.serving import QUERY, STREAM, ask, events, eventually, in_process, refused, said, total

JSON = {"content-type": "application/json"}
STORAGE = {"question": "How is Velotrazine stored?"}


def test_the_answer_is_the_one_that_the_command_gives(client, library):
    answer = ask(client, STORAGE["question"])
    with closing(open_library(library)) as store:
        expected = engine.Engine(store).answer(STORAGE["question"]).model_dump()
    own = {"conversation": "", "trace": ""}
    assert answer | own == expected | own
    assert "below 25 °C" in said(answer)


def test_a_follow_up_keeps_to_its_own_conversation(client):
    first, other = ask(client, "How is Velotrazine stored?"), ask(client, "What is Corvaxamide for?")
    assert ask(client, "and the dose?", first["conversation"])["frame"]["entities"] == ["Velotrazine"]
    assert ask(client, "and the dose?", other["conversation"])["frame"]["entities"] == ["Corvaxamide"]
    assert ask(client, "and the dose?")["decision"] == "clarify"


def test_a_stream_has_the_frame_each_claim_and_the_answer(client):
    response = client.post(QUERY, json={"question": "Liều dùng của Benzarilin"}, headers=STREAM)
    (_, frame), *claims, (name, answer) = events(response.text)
    assert response.headers["content-type"].startswith("text/event-stream")
    assert (name, frame["conversation"]) == ("answer", answer["conversation"])
    assert len(claims) > 1
    assert claims == [("claim", {"index": index} | claim) for index, claim in enumerate(answer["claims"])]
    assert client.get(f"/v1/conversations/{answer['conversation']}").json()["turns"][0]["answer"] == answer


@pytest.mark.parametrize(
    ("accept", "streamed"),
    [
        ("*/*", False),
        ("Text/Event-Stream", True),
        ("application/json, text/event-stream", True),
        ("application/json, text/event-stream;q=0.5", False),
        ("text/event-stream; q=0", False),
    ],
)
def test_accept_chooses_the_form(client, accept, streamed):
    assert client.post(QUERY, json=STORAGE, headers={"accept": accept}).text.startswith("event:") == streamed


def test_no_claim_is_sent_for_a_turn_that_could_not_be_stored(client, monkeypatch):
    def fail(*_):
        raise LibraryUnavailable("db.internal is away")

    monkeypatch.setattr(SqliteStore, "add_turn", fail)
    streamed, plain = client.post(QUERY, json=STORAGE, headers=STREAM), client.post(QUERY, json=STORAGE)
    assert refused(streamed) == refused(plain) == (503, "library_unavailable")
    assert plain.headers["retry-after"] == "1"
    assert "db.internal" not in streamed.text + plain.text
    assert (
        total(client.get("/metrics").text, "assay_failed_questions_total", error="library_unavailable") == 2
    )


def test_history_and_deletion(client, library):
    id = ask(client, "How is Velotrazine stored?")["conversation"]
    ask(client, "and the dose?", id)
    path = f"/v1/conversations/{id}"
    assert [turn["question"] for turn in client.get(path).json()["turns"]] == [
        *STORAGE.values(),
        "and the dose?",
    ]
    assert [turn["number"] for turn in client.get(path, params={"last": 1}).json()["turns"]] == [2]
    assert client.delete(path).status_code == 204
    going_on = client.post(QUERY, json=STORAGE | {"conversation": id}, headers=STREAM)
    for response in (client.get(path), client.delete(path), going_on):
        assert refused(response) == (404, "unknown_conversation")
    with closing(open_library(library)) as store:
        assert store.traces(9) == []


def test_ids_are_long_and_the_caller_cannot_choose_one(client):
    ids = {ask(client, "hello")["conversation"] for _ in range(20)}
    assert len(ids) == 20 and all(len(set(letters)) > 5 for letters in zip(*ids, strict=True))
    assert min(map(len, ids)) >= 24
    for chosen in ("mine", "a" * 24, "\0"):
        assert refused(client.post(QUERY, json=STORAGE | {"conversation": chosen}))[0] == 404


def test_a_conversation_named_at_the_command_line_is_not_served(client, library):
    with closing(open_library(library)) as store:
        engine.Engine(store).answer("Velotrazine in pregnancy", "ward-3")
    path, body = "/v1/conversations/ward-3", STORAGE | {"conversation": "ward-3"}
    for response in (client.get(path), client.delete(path), client.post(QUERY, json=body)):
        assert refused(response) == (404, "unknown_conversation")


@pytest.mark.parametrize(
    ("body", "status", "words"),
    [
        (b"", 422, "required"),
        (b"{", 400, "JSON"),
        (b"\xff\xfe\xfd", 400, "JSON"),
        (b"[" * 50_000, 400, "JSON"),
        (b'{"question": ' + b"9" * 9000 + b"}", 400, "JSON"),
        (b"[]", 422, "body"),
        (b'{"question": NaN}', 422, "question"),
        (b'{"question": " \\u0000 "}', 422, "empty"),
        (b'{"question": "\\ud800"}', 422, "question"),
        (b'{"question": "%s"}' % (b"x" * 2001), 422, "2000"),
        (b'{"question": "dose", "conversation_id": "x"}', 422, "conversation_id"),
        (b'{"question": "dose", "\\ud800": 1}', 422, ""),
        (b'{"question": "dose", "conversation": 7}', 422, "conversation"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_bad_body_gets_a_clear_error(client, body, status, words):
    response = client.post(QUERY, content=body, headers=JSON | STREAM)
    assert response.status_code == status and words in response.json()["message"]


def test_a_bom_and_decomposed_accents_change_nothing(client):
    question = "Liều dùng của Benzarilin" + " ạ" * 980
    body = json.dumps({"question": unicodedata.normalize("NFD", question)}, ensure_ascii=False)
    answer = client.post(QUERY, content=body.encode("utf-8-sig"), headers=JSON).json()
    assert answer["frame"] == ask(client, question)["frame"]


def test_a_crash_leaves_a_trace_and_no_question_in_the_log(client, library, monkeypatch, caplog):
    def crash(frame, _):
        raise KeyError(frame.standalone_query)

    caplog.set_level(logging.INFO, "assay.server")
    monkeypatch.setattr(engine, "without_evidence", crash)
    response = client.post(QUERY, json=STORAGE)
    with closing(open_library(library)) as store:
        [trace] = store.traces(9)
    assert refused(response) == (500, "internal")
    assert trace.frame.entities == ["Velotrazine"] and "KeyError" in trace.route
    assert "KeyError" in caplog.text and trace.id in caplog.text
    assert "velotrazine" not in (caplog.text + response.text).lower()


def test_too_many_waiting_questions_are_refused_at_once(client, monkeypatch):
    entered, go_on = threading.Event(), threading.Event()
    monkeypatch.setattr(queue, "MAX_WAITING", 1)
    monkeypatch.setattr(SqliteStore, "add_trace", lambda *_: entered.set() or go_on.wait(30))
    with ThreadPoolExecutor(1) as pool:
        first = pool.submit(ask, client, "hello")
        assert entered.wait(30)
        second, health = client.post(QUERY, json=STORAGE), client.get("/healthz")
        go_on.set()
        assert (refused(second), health.status_code) == ((503, "busy"), 200)
        assert first.result()["decision"] == "clarify"


def test_traces_are_kept_within_their_limits(library, monkeypatch):
    monkeypatch.setattr(holding, "PRUNE_EVERY", 0.02)
    with closing(open_library(library)) as store:
        for days in (1, 3):
            store.add_trace(Trace(id=f"{days} days", created=time.time() - days * 86_400))
        with in_process(library, keep_traces=2, trace_days=2) as client:
            assert [trace.id for trace in store.traces(9)] == ["1 days"]
            made = [ask(client, "hello")["trace"] for _ in range(3)]
            assert eventually(lambda: [trace.id for trace in store.traces(9)] == made[:0:-1])


def test_a_worker_that_starts_without_its_library_finds_it_later(formulary, tmp_path):
    late = tmp_path / "late.db"
    with in_process(late) as client:
        assert refused(client.get("/healthz")) == (503, "library_unavailable")
        assert total(client.get("/metrics").text, "assay_library_up") == 0
        open_library(late, create=True).close()
        assert client.get("/healthz").json() == {"status": "ok"}
        assert ask(client, "How is Velotrazine stored?")["decision"] == "abstain"
        assert client.get("/v1/library").json()["examples"] == []
