"""A Model behind any OpenAI-compatible endpoint."""

import json
import time
from collections.abc import Callable
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

import httpx2
import openai

from assay.errors import ConfigError
from assay.evidence.secrets import mask
from assay.model.budget import Budget
from assay.model.cache import Cache, Completion
from assay.model.replies import Answer, Failure, Malformed, OutOfBudget, Shape, Unavailable, parse_reply

ATTEMPTS = 3
MAX_WAIT = 30.0
MAX_REPLY = 1_000_000  # characters

# Reasoning models refuse these, but not every other endpoint knows `max_completion_tokens`.
_REFUSABLE = ("max_tokens", "temperature")


class Endpoint:
    """Once it is found to be down, later questions fail at once, so an outage costs one wait."""

    def __init__(
        self,
        name: str,
        url: str,
        *,
        key: str | None = None,
        budget: Budget,
        cache: Cache | None = None,
        timeout: float = 120.0,
        max_tokens: int = 2048,
        sleep: Callable[[float], None] = time.sleep,
    ) -> None:
        _check_settings(url, key)
        self._name, self._url, self._key = name, url, key
        self._budget, self._cache, self._sleep = budget, cache, sleep
        self._timeout, self._max_tokens = timeout, max_tokens
        self._secrets = frozenset([key] if key else [])
        self._down: Unavailable | None = None
        self._refused: set[str] = set()
        http = httpx2.Client(follow_redirects=False, event_hooks={"request": [self._set_headers]})
        self._client = openai.OpenAI(base_url=url, api_key="unused", max_retries=0, http_client=http)

    def _set_headers(self, request: httpx2.Request) -> None:
        """The library adds headers from OPENAI_* variables, which are meant for another endpoint."""
        request.headers = httpx2.Headers(
            {
                "host": request.url.netloc.decode(),
                "user-agent": "assay",
                "content-type": "application/json",
                "content-length": str(len(request.read())),
            }
        )
        if self._key:
            request.headers["authorization"] = f"Bearer {self._key}"

    def hide(self, *secrets: str) -> None:
        self._secrets |= set(secrets)

    def ask(self, system: str, question: str, shape: type[Shape]) -> Answer[Shape] | Failure:
        schema = {"name": shape.__name__, "strict": True, "schema": _closed(shape.model_json_schema())}
        request = {
            "model": self._name,
            "messages": [
                {"role": role, "content": mask(text, self._secrets).encode(errors="replace").decode()}
                for role, text in (("system", system), ("user", question))
            ],
            "response_format": {"type": "json_schema", "json_schema": schema},
            "temperature": 0,
            "max_tokens": self._max_tokens,
        }
        cached = self._cache.get([self._url, request]) if self._cache else None
        completion = cached or self._complete(request)
        if isinstance(completion, Failure):
            return completion
        reply = parse_reply(completion.text, shape, cut_short=completion.cut_short)
        leaks = any(secret in completion.text for secret in self._secrets)
        if self._cache and not cached and not leaks and isinstance(reply, Answer):
            self._cache.put([self._url, request], completion)
        return reply

    def _complete(self, request: dict[str, Any]) -> Completion | Failure:
        if not self._down and not self._budget.take_call():
            return OutOfBudget(f"all {self._budget.calls} calls are spent")
        attempt = 0
        while not self._down:
            attempt += 1
            timeout = min(self._timeout, self._budget.seconds_left)
            if timeout <= 0:
                return OutOfBudget("its time is spent")
            wait, body = 0.5 * 2**attempt, _without(request, self._refused)
            try:
                # As text, since the library's own types take any JSON on trust.
                options: openai.RequestOptions = {"timeout": timeout}
                return _completion(
                    self._client.post("/chat/completions", body=body, cast_to=str, options=options)
                )
            except openai.APITimeoutError:
                if timeout < self._timeout:
                    return OutOfBudget("its time is spent")
                # The endpoint may still be working on it, and would do it all again.
                reason, wait = f"no answer in {timeout:g} s", float("inf")
            except openai.APIStatusError as error:
                if error.status_code == 400 and error.param in _REFUSABLE and error.param in body:
                    self._refused.add(error.param)
                    attempt -= 1
                    continue
                status, said = error.status_code, " ".join(mask(error.response.text, self._secrets).split())
                reason = f"HTTP {status}: {said[:200]}".removesuffix(": ")
                if status in (400, 413, 422):
                    return Unavailable(reason)  # Such as too long a prompt: the next one may do.
                passing = status in (408, 429) or status >= 500
                wait = _retry_after(error.response.headers, wait) if passing else float("inf")
            except openai.OpenAIError as error:
                reason = mask(f"no connection: {error.__cause__ or error}", self._secrets)
            if attempt == ATTEMPTS or wait > min(MAX_WAIT, self._budget.seconds_left):
                self._down = Unavailable(reason)
            else:
                self._sleep(wait)
        return self._down


def _check_settings(url: str, key: str | None) -> None:
    try:
        parsed = httpx2.URL(url)
    except httpx2.InvalidURL:
        parsed = httpx2.URL()
    if parsed.scheme not in ("http", "https") or not parsed.host or (parsed.port or 0) > 65535:
        raise ConfigError("The model's URL must be like http://localhost:8080/v1.")
    if parsed.userinfo:
        raise ConfigError("The model's URL holds a credential. Put it in ASSAY_MODEL_KEY.")
    if key and not (key.isascii() and key.isprintable()):
        raise ConfigError("ASSAY_MODEL_KEY holds a character that a header cannot.")


def _without(request: dict[str, Any], refused: set[str]) -> dict[str, Any]:
    body = {name: value for name, value in request.items() if name not in refused}
    return body if "max_tokens" in body else body | {"max_completion_tokens": request["max_tokens"]}


def _closed(schema: Any) -> Any:
    """Strict endpoints want every property required, and no others allowed."""
    if isinstance(schema, list):
        return [_closed(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    closed = {key: _closed(value) for key, value in schema.items()}
    if schema.get("type") == "object" and "properties" in schema:
        closed |= {"required": list(schema["properties"]), "additionalProperties": False}
    return closed


def _completion(body: str) -> Completion | Malformed:
    if len(body) > MAX_REPLY:
        return Malformed(f"the reply is longer than {MAX_REPLY:,} characters")
    with suppress(ValueError, RecursionError):
        match json.loads(body):
            case {"choices": [{"message": {"content": str(text)}} as choice, *_]}:
                return Completion(text, choice.get("finish_reason") == "length")
    return Malformed("the reply is not a chat completion with text in it")


def _retry_after(headers: httpx2.Headers, default: float) -> float:
    value = headers.get("retry-after", "")
    with suppress(ValueError):
        return max(0.0, float(value))
    with suppress(ValueError):
        return max(0.0, parsedate_to_datetime(value).timestamp() - time.time())
    return default
