import socket
import subprocess
import sys
import threading
from typing import Annotated

import pytest
from pydantic import BaseModel

from assay.errors import ConfigError
from assay.model import Answer, BadEntry, Budget, Malformed, OutOfBudget, Unavailable, separately
from assay.model.cache import Cache
from assay.model.client import Endpoint
from tests.scripted_model import Raw, completion, scripted


class Item(BaseModel):
    size: int


class Items(BaseModel):
    items: list[Annotated[Item | BadEntry, separately(Item)]]


GOOD = {"items": [{"size": 1}]}


def ask(model, question="Which?"):
    return model.ask("Answer.", question, Items)


def test_the_reply_is_constrained_by_a_strict_schema_and_parsed():
    with scripted(GOOD) as endpoint:
        assert ask(endpoint.model(key="the-key")).value.items == [Item(size=1)]
    schema = endpoint.requests[0]["response_format"]["json_schema"]["schema"]
    assert schema["$defs"]["Item"]["additionalProperties"] is False
    assert "BadEntry" not in str(schema)
    assert endpoint.headers[0]["authorization"] == "Bearer the-key"


def test_a_bad_entry_is_named_and_the_others_kept():
    with scripted({"items": [{"size": 1}, {"size": "big"}, {"size": 3}]}) as endpoint:
        answer = ask(endpoint.model())
    [flaw] = answer.flaws("item", answer.value.items)
    assert flaw.reason.startswith("item 2 of the reply is skipped: size:")
    assert answer.value.items[::2] == [Item(size=1), Item(size=3)]


def test_a_reply_cut_short_keeps_its_complete_entries():
    with scripted(completion('{"items": [{"size": 1}, {"si', "length")) as endpoint:
        answer = ask(endpoint.model())
    assert answer.cut_short and answer.value.items[0] == Item(size=1)


@pytest.mark.parametrize(
    "reply",
    [
        "Sure!",
        "[" * 5000,
        {"items": 3},
        Raw(body="<html>"),
        Raw(body='{"choices": []}'),
        completion("x" * 1_000_001),
    ],
    ids=["prose", "deep", "shape", "page", "no choice", "huge"],
)
def test_malformed_replies(reply):
    with scripted(reply) as endpoint:
        assert isinstance(ask(endpoint.model()), Malformed)


def test_retry_after_is_honoured():
    with scripted(Raw(429, headers={"retry-after": "7"}), Raw(503), GOOD) as endpoint:
        assert isinstance(ask(endpoint.model()), Answer)
    assert endpoint.waits == [7, 2]


@pytest.mark.parametrize(
    ("reply", "requests"),
    [
        (Raw(500), 3),
        (Raw(401), 1),
        (Raw(429, headers={"retry-after": "3600"}), 1),
        (Raw(429, headers={"retry-after": "Fri, 01 Jan 2100 00:00:00 GMT"}), 1),
        (Raw(307, headers={"location": "/elsewhere"}), 1),
    ],
)
def test_an_outage_is_met_once(reply, requests):
    with scripted(reply) as endpoint:
        model = endpoint.model()
        assert [type(ask(model, question)) for question in "ab"] == [Unavailable, Unavailable]
    assert len(endpoint.requests) == requests


def test_one_refused_prompt_is_not_an_outage():
    with scripted(Raw(400, "too long"), GOOD) as endpoint:
        model = endpoint.model()
        assert ask(model) == Unavailable("HTTP 400: too long")
        assert isinstance(ask(model), Answer)


def test_no_connection():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}/v1"
        assert "no connection" in ask(Endpoint("m", url, budget=Budget(1), sleep=lambda _: None)).reason


def test_time_out():
    released = threading.Event()
    with scripted(lambda _: released.wait(30) and GOOD) as endpoint:
        assert ask(endpoint.model(timeout=0.05)) == Unavailable("no answer in 0.05 s")
        released.set()


def test_the_budget_counts_calls_and_time():
    now = [0]
    with scripted(GOOD) as endpoint:
        model = endpoint.model(budget=Budget(1))
        assert [type(ask(model)) for _ in range(2)] == [Answer, OutOfBudget]
        model = endpoint.model(budget=Budget(9, 60, clock=lambda: now[0]))
        now[0] = 61
        assert isinstance(ask(model), OutOfBudget)
    assert len(endpoint.requests) == 1


def test_the_cache_answers_for_free_and_survives_damage(tmp_path):
    with scripted(GOOD) as endpoint:
        first = ask(endpoint.model(cache=Cache(tmp_path)))
        assert ask(endpoint.model(cache=Cache(tmp_path), budget=Budget(0))) == first
        assert isinstance(ask(endpoint.model(cache=Cache(tmp_path), budget=Budget(0)), "Other?"), OutOfBudget)
        [entry] = tmp_path.glob("model-v1/*")
        entry.write_text("{")
        assert ask(endpoint.model(cache=Cache(tmp_path))) == first
    assert len(endpoint.requests) == 2


def test_secrets_reach_neither_prompt_nor_cache_nor_message(tmp_path):
    with scripted(GOOD | {"note": "opensesame"}, Raw(401, "bad key the-key")) as endpoint:
        model = endpoint.model(key="the-key", cache=Cache(tmp_path))
        model.hide("opensesame")
        ask(model, 'Sent opensesame, the-key and {"password": "hunter2"}')
        assert ask(model).reason == "HTTP 401: bad key [masked]"
    assert endpoint.questions[0] == 'Sent [masked], [masked] and {"password": "[masked]"}'
    assert not list(tmp_path.rglob("*.json"))


def test_openai_variables_neither_leak_nor_redirect(monkeypatch):
    with scripted(GOOD) as endpoint, scripted(GOOD) as decoy:
        for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
            monkeypatch.setenv(f"OPENAI_{name}", "leaked")
        monkeypatch.setenv(
            "OPENAI_CUSTOM_HEADERS", "Authorization: leaked\nX-Key: leaked\nHost: leaked\nAccept: leaked"
        )
        monkeypatch.setenv("OPENAI_BASE_URL", decoy.url)
        assert isinstance(ask(endpoint.model()), Answer)
    assert "leaked" not in str(endpoint.headers) and "authorization" not in endpoint.headers[0]
    assert not decoy.requests


@pytest.mark.parametrize(
    "url",
    ["localhost:8080", "ftp://example.com", "http://", "http://me:pw@example.com", "http://example.com:port"],
)
def test_a_bad_url_is_refused(url):
    with pytest.raises(ConfigError, match="The model's URL"):
        Endpoint("m", url, budget=Budget(1))


def test_the_client_is_not_imported_without_a_model():
    code = "import sys, assay.cli.main, assay.model; sys.exit('assay.model.client' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
