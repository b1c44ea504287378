"""A Model behind any OpenAI-compatible endpoint: the cache, the budget and the retries."""

import math
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import httpx2

from assay.evidence.redactor import mask
from assay.model.budget import Budget
from assay.model.cache import Cache
from assay.model.completions import Completion, read_completion
from assay.model.parameters import Parameters, response_format
from assay.model.replies import Answer, Failure, Malformed, OutOfBudget, Shape, Unavailable, parse_reply
from assay.model.transport import Response, ResponseTooLarge, Transport

ATTEMPTS = 3
MIN_PATIENCE = 30.0  # A Retry-After is waited for up to this, or the time-out if that is longer.
COOL_DOWN = 60.0
REASONING_TOKENS = 25_000  # What OpenAI advises for reasoning and answer together.


class Endpoint:
    """A circuit breaker makes questions fail at once during an outage, so that it costs one wait."""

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
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._transport = Transport(url, key)
        self._name, self._url = name, url
        self._budget, self._cache, self._sleep, self._clock = budget, cache, sleep, clock
        self._timeout, self._max_tokens = timeout, max_tokens
        self._secrets = frozenset([key] if key else [])
        self._parameters = Parameters()
        self._is_reasoning_model = False
        self._outage: tuple[Unavailable, float] | None = None  # why, and until when

    def hide(self, *secrets: str) -> None:
        self._secrets |= set(secrets)

    def ask(self, system: str, question: str, shape: type[Shape]) -> Answer[Shape] | Failure:
        request = {
            "model": self._name,
            "messages": [
                {"role": role, "content": mask(text, self._secrets).encode(errors="replace").decode()}
                for role, text in (("system", system), ("user", question))
            ],
            "response_format": response_format(shape),
        }
        cache_key = [self._url, request | Parameters().body(self._max_tokens)]
        cached = self._cache.get(cache_key) if self._cache else None
        completion = cached or self._complete(request)
        if isinstance(completion, Failure):
            return replace(completion, reason=mask(completion.reason, self._secrets))
        if completion.ran_out_reasoning and not completion.text:
            return Malformed("the model reached the token limit while reasoning, before it answered")
        reply = parse_reply(completion.text, shape, cut_short=completion.cut_short)
        leaks = any(secret in completion.text for secret in self._secrets)
        if self._cache and not cached and not leaks and isinstance(reply, Answer):
            self._cache.put(cache_key, completion)
        return reply

    def _complete(self, request: dict[str, Any]) -> Completion | Failure:
        """Only a model seen to reason gets the higher limit, which another could spend in a loop."""
        if not self._is_reasoning_model:
            completion = self._call(request, self._max_tokens)
            if isinstance(completion, Failure):
                return completion
            self._is_reasoning_model |= completion.reasoned
            if not completion.ran_out_reasoning:
                return completion
        return self._call(request, max(self._max_tokens, REASONING_TOKENS))

    def _call(self, request: dict[str, Any], tokens: int) -> Completion | Failure:
        """One call of the budget, however many attempts it takes."""
        if not self._current_outage() and not self._budget.take_call():
            return OutOfBudget(f"all {self._budget.calls} calls are spent")
        attempt = 0
        while not (outage := self._current_outage()):
            attempt += 1
            timeout = min(self._timeout, self._budget.seconds_left)
            if timeout <= 0:
                return OutOfBudget("its time is spent")
            retry_after = None
            try:
                response = self._negotiate(request, tokens, timeout)
            except ResponseTooLarge as error:
                return Malformed(str(error))
            except httpx2.TimeoutException:
                if timeout < self._timeout:
                    return OutOfBudget("its time is spent")
                # The endpoint may still be working on it, and would do it all again.
                return self._suspend(f"no answer in {timeout:g} s")
            except httpx2.RequestError as error:
                reason = f"no connection: {error}"
            else:
                if not response.is_outage:
                    return read_completion(response, self._secrets)
                reason, retry_after = response.summary(self._secrets), response.retry_after
                if not response.is_transient:
                    return self._suspend(reason)
            wait = 0.5 * 2**attempt if retry_after is None else retry_after
            if attempt == ATTEMPTS or wait > self._patience():
                return self._suspend(reason, retry_after or COOL_DOWN)
            self._sleep(wait)
        return outage

    def _negotiate(self, request: dict[str, Any], tokens: int, timeout: float) -> Response:
        """Sends the request again without each parameter that the endpoint rejects."""
        parameters = self._parameters
        while True:
            response = self._transport.post(request | parameters.body(tokens), timeout)
            fewer = parameters.after(response)
            if fewer == parameters:
                break
            parameters = fewer
        # An error may name a parameter only because it echoes the request, so success is the evidence.
        if response.is_success and parameters.token_limit:
            self._parameters = parameters
        return response

    def _patience(self) -> float:
        return min(max(MIN_PATIENCE, self._timeout), self._budget.seconds_left)

    def _suspend(self, reason: str, seconds: float = COOL_DOWN) -> Unavailable:
        failure = Unavailable(reason)
        self._outage = failure, self._clock() + seconds
        return failure

    def _current_outage(self) -> Unavailable | None:
        failure, until = self._outage or (None, -math.inf)
        return failure if self._clock() < until else None
