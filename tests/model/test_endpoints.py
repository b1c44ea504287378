"""Replies in the forms that hosted and local endpoints are documented, or reported, to give."""

import itertools
import json
import time

import pytest
from pydantic import BaseModel, Field

from assay.errors import ConfigError
from assay.model import Answer, Budget, Malformed, OutOfBudget, Unavailable
from assay.model.cache import Cache
from assay.model.client import Endpoint
from tests.model.test_client import GOOD, Item, ask
from tests.scripted_model import Raw, completion, scripted

JSON = json.dumps(GOOD)
DRAFT = 'Perhaps {"items": [{"size": 9}]}, or not.'
UNSUPPORTED = {
    "max_tokens": "Unsupported parameter: 'max_tokens' is not supported with this model. "
    "Use 'max_completion_tokens' instead.",
    "temperature": "Unsupported value: 'temperature' does not support 0 with this model.",
}
ERROR_FORMS = {
    "param": lambda name: error("Unsupported.", param=name),
    "null param": lambda name: error(UNSUPPORTED[name], param=None),
    "no param": lambda name: error(UNSUPPORTED[name], code="invalid_request_body"),
    "plain text": lambda name: Raw(400, UNSUPPORTED[name]),
    "422": lambda name: Raw(
        422, json.dumps({"detail": [{"type": "extra_forbidden", "loc": ["body", name]}]})
    ),
}


def error(message, status=400, **fields):
    return Raw(status, json.dumps({"error": {"message": message, **fields}}))


def chat(finish_reason="stop", reasoning_tokens=0, **message):
    usage = {"completion_tokens_details": {"reasoning_tokens": reasoning_tokens}}
    choice = {"message": {"role": "assistant", **message}, "finish_reason": finish_reason}
    return Raw(body=json.dumps({"choices": [choice], "usage": usage}))


def thinking(text):
    return {"type": "thinking", "thinking": [{"type": "text", "text": text}]}


def limits(endpoint):
    return [each.get("max_tokens") or each.get("max_completion_tokens") for each in endpoint.requests]


def is_good(reply):
    return isinstance(reply, Answer) and not reply.cut_short and reply.value.items == [Item(size=1)]


@pytest.mark.parametrize("form", ERROR_FORMS)
def test_rejected_parameters_are_not_sent_again(form):
    def reply(request):
        return next((ERROR_FORMS[form](name) for name in UNSUPPORTED if name in request), GOOD)

    with scripted(reply) as endpoint:
        model = endpoint.model(budget=Budget(2), max_tokens=99)
        assert is_good(ask(model)) and is_good(ask(model))
    assert (len(endpoint.requests), endpoint.waits) == (4, [])
    assert endpoint.requests[-1]["max_completion_tokens"] == 99


def test_an_error_that_only_echoes_the_request_changes_no_later_one():
    def reply(request):
        return Raw(422, json.dumps({"input": request})) if "Bad" in str(request) else GOOD

    with scripted(reply) as endpoint:
        model = endpoint.model()
        assert isinstance(ask(model, "Bad: at what temperature?"), Unavailable)
        assert is_good(ask(model))
    assert (endpoint.requests[-1]["temperature"], endpoint.requests[-1]["max_tokens"]) == (0, 2048)


@pytest.mark.parametrize(
    "message",
    [
        "'max_tokens' or 'max_completion_tokens' is too large: 2048.",
        "This model's maximum context length is 4096 tokens. However, you requested 5048 tokens.",
    ],
)
def test_a_limit_that_does_not_fit_the_context_is_left_out_for_that_prompt(message):
    def reply(request):
        is_limited = request.keys() & {"max_tokens", "max_completion_tokens"}
        return error(message, param=None) if is_limited and "Long" in str(request) else GOOD

    with scripted(reply) as endpoint:
        model = endpoint.model()
        assert is_good(ask(model, "Long")) and is_good(ask(model))
    assert limits(endpoint)[-2:] == [None, 2048]


@pytest.mark.parametrize(
    "content",
    [
        f"<think>\n{DRAFT}\n</think>\n\n{JSON}",
        f"{DRAFT}</think>{JSON}",
        f"<think></think>\n```json\n{JSON}\n```",
        json.dumps(GOOD | {"note": "a </think> in the data"}),
        [thinking(DRAFT), {"type": "text", "text": JSON[:5]}, {"type": "text", "text": JSON[5:]}],
    ],
    ids=["both tags", "closing tag", "fenced", "tag as data", "parts"],
)
def test_reasoning_is_neither_the_answer_nor_cached(content, tmp_path):
    with scripted(chat(content=content)) as endpoint:
        assert is_good(ask(endpoint.model(cache=Cache(tmp_path))))
    [entry] = tmp_path.rglob("*.json")
    assert "Perhaps" not in entry.read_text()


RAN_OUT = {
    "hidden": chat("length", 2048, content=""),
    "null": chat("length", content=None),
    "hidden, half an answer": chat("length", 2040, content=JSON[:14]),
    "reasoning_content": chat("length", content=JSON[:14], reasoning_content=DRAFT),
    "reasoning": chat("length", content=JSON[:14], reasoning=DRAFT),
    "parts": chat("length", content=[thinking(DRAFT), {"type": "text", "text": JSON[:14]}]),
    "open tag": chat("length", content=f"<think>{DRAFT}"),
    "no tag": chat("length", content=DRAFT),
    "400": error("Could not finish the message because max_tokens or model output limit was reached."),
}


@pytest.mark.parametrize("form", RAN_OUT)
def test_a_model_that_reasons_to_the_limit_gets_a_higher_one(form):
    with scripted(RAN_OUT[form], GOOD) as endpoint:
        budget = Budget(9)
        model = endpoint.model(budget=budget)
        assert is_good(ask(model)) and is_good(ask(model))
    assert (limits(endpoint), budget.spent) == ([2048, 25_000, 25_000], 3)


def test_the_limit_is_raised_once_and_within_the_budget():
    with scripted(RAN_OUT["open tag"]) as endpoint:
        reply = ask(endpoint.model())
        assert isinstance(reply, Malformed) and "while reasoning" in reply.reason
        assert isinstance(ask(endpoint.model(budget=Budget(1))), OutOfBudget)
    assert limits(endpoint) == [2048, 25_000, 2048]


def test_a_model_that_does_not_reason_keeps_its_limit():
    with scripted(completion(JSON[:-2], "length")) as endpoint:
        model = endpoint.model()
        assert ask(model).cut_short and ask(model).cut_short
    assert limits(endpoint) == [2048, 2048]


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (chat(content=None, refusal="I cannot help."), "refused"),
        (chat("content_filter"), "content filter"),
        (error("Provider overloaded", 200, code=502), "Provider overloaded"),
    ],
)
def test_a_200_without_an_answer_names_its_cause(reply, cause):
    with scripted(reply, GOOD) as endpoint:
        model = endpoint.model()
        assert cause in ask(model).reason
        assert is_good(ask(model))


@pytest.mark.parametrize("ending", ["", "/", "/chat/completions"])
def test_azure_keeps_its_api_version_and_gets_its_key_header(ending):
    with scripted(GOOD) as endpoint:
        url = endpoint.url.replace("/v1", f"/openai/deployments/a%2Fb{ending}?api-version=2024-10-21")
        for key in ("the-key", "eyJh.eyJi.c2ln"):
            assert is_good(ask(Endpoint("m", url, key=key, budget=Budget(1))))
    assert set(endpoint.paths) == {"/openai/deployments/a%2Fb/chat/completions?api-version=2024-10-21"}
    sent = [(headers.get("api-key"), headers.get("authorization")) for headers in endpoint.headers]
    assert sent == [("the-key", None), (None, "Bearer eyJh.eyJi.c2ln")]


def test_a_strict_schema_has_no_default_and_nothing_beside_a_ref():
    class Inner(BaseModel):
        default: str = "a property with a keyword's name"

    class Outer(BaseModel):
        first: Inner = Field(description="Described.")
        second: Inner | None = None

    with scripted({"first": {}}) as endpoint:
        assert endpoint.model().ask("Answer.", "Which?", Outer).value.second is None
    schema = endpoint.requests[0]["response_format"]["json_schema"]["schema"]
    reference = {"$ref": "#/$defs/Inner"}
    assert schema["properties"] == {"first": reference, "second": {"anyOf": [reference, {"type": "null"}]}}
    assert schema["required"] == ["first", "second"]
    assert schema["$defs"]["Inner"]["properties"] == {"default": {"title": "Default", "type": "string"}}


@pytest.mark.parametrize(
    ("headers", "wait"),
    [
        ({"retry-after": "60"}, 60),
        ({"retry-after-ms": "1500", "retry-after": "2"}, 1.5),
        ({"retry-after": "inf"}, 1),
        ({"retry-after": "soon"}, 1),
    ],
)
def test_a_rate_limit_within_the_time_out_is_waited_for(headers, wait):
    with scripted(Raw(429, headers=headers), GOOD) as endpoint:
        assert is_good(ask(endpoint.model()))
    assert endpoint.waits == [wait]


@pytest.mark.parametrize(
    ("replies", "pause"),
    [([Raw(429, headers={"retry-after": "600"})], 600), ([Raw(503)] * 3, 60), ([Raw(401)], 60)],
)
def test_the_endpoint_is_asked_again_after_an_outage(replies, pause):
    now, budget = [0], Budget(9)
    with scripted(*replies, GOOD) as endpoint:
        model = endpoint.model(budget=budget, clock=lambda: now[0])
        assert isinstance(ask(model), Unavailable)
        now[0] = pause - 1
        assert isinstance(ask(model), Unavailable)
        now[0] = pause
        assert is_good(ask(model))
    assert (len(endpoint.requests), budget.spent) == (len(replies) + 1, 2)


def test_keep_alive_lines_do_not_extend_the_time_out():
    lines = (time.sleep(0.01) or "\n" for _ in range(500))
    with scripted(Raw(body=itertools.chain(lines, [completion(GOOD).body]))) as endpoint:
        assert ask(endpoint.model(timeout=0.2)) == Unavailable("no answer in 0.2 s")


@pytest.fixture
def proxy(monkeypatch):
    with scripted(GOOD) as proxy:
        for name in ("http_proxy", "all_proxy"):
            monkeypatch.setenv(name, proxy.url.removesuffix("/v1"))
        monkeypatch.setenv("no_proxy", "")
        yield proxy


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "LOCALHOST"])
def test_a_loopback_model_is_not_reached_through_the_proxy(proxy, host):
    with scripted(GOOD) as endpoint:
        assert is_good(ask(Endpoint("m", endpoint.url.replace("127.0.0.1", host), budget=Budget(1))))
    assert (len(endpoint.requests), proxy.requests) == (1, [])


def test_a_remote_model_is_reached_through_the_proxy(proxy):
    assert is_good(ask(Endpoint("m", "http://model.invalid/v1", budget=Budget(1))))
    assert proxy.paths == ["http://model.invalid/v1/chat/completions"]


def test_an_unusable_proxy_is_named_unless_the_model_is_local(monkeypatch):
    monkeypatch.setenv("all_proxy", "gopher://proxy.invalid")
    monkeypatch.setenv("no_proxy", "")
    with pytest.raises(ConfigError, match="ALL_PROXY"):
        Endpoint("m", "http://model.invalid/v1", budget=Budget(1))
    for host in ("[::1]", "0.0.0.0", "127.8.0.1", "llm.localhost"):
        Endpoint("m", f"http://{host}/v1", budget=Budget(1))
