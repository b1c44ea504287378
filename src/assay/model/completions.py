"""The answer in a chat completion, apart from the reasoning that led to it."""

import json
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, NamedTuple

from assay.model.replies import Failure, Malformed, Unavailable
from assay.model.transport import Response

_JSON_STARTS = ("{", "```")


class Completion(NamedTuple):
    text: str
    cut_short: bool
    reasoned: bool = False

    @property
    def ran_out_reasoning(self) -> bool:
        return self.cut_short and self.reasoned


def reached_token_limit(response: Response) -> bool:
    """OpenAI and Azure may report this as a 400, in place of a completion with no text."""
    return response.is_rejection and "output limit was reached" in response.text


def read_completion(response: Response, secrets: Iterable[str]) -> Completion | Failure:
    if reached_token_limit(response):
        return Completion("", cut_short=True, reasoned=True)
    if response.is_rejection:
        return Unavailable(response.summary(secrets))
    with suppress(ValueError, RecursionError):
        match body := json.loads(response.text):
            case {"choices": [{"finish_reason": "content_filter"}, *_]}:
                return Unavailable("the endpoint's content filter withheld the reply")
            case {"choices": [{"message": {"refusal": str(refusal)}}, *_]} if refusal:
                return Unavailable("the model refused the request")
            case {"choices": [{"message": dict(message)} as choice, *_]}:
                cut_short = choice.get("finish_reason") == "length"
                content = _text(message.get("content"))
                answer = _after_reasoning(content, cut_short)
                # Hidden reasoning shows only as tokens spent on no text.
                reasoned = (
                    answer != content or _reports_reasoning(body, message) or (cut_short and not answer)
                )
                if answer or cut_short:
                    return Completion(answer, cut_short, reasoned)
            case {"error": dict() | str()}:  # A gateway that had already sent its 200.
                return Unavailable(response.summary(secrets))
    return Malformed("the reply is not a chat completion with text in it")


def _text(content: Any) -> str:
    """Mistral's reasoning models give a list of `thinking` and `text` parts."""
    match content:
        case str(text) | {"type": "text", "text": str(text)}:
            return text
        case list(parts):
            return "".join(map(_text, parts))
    return ""


def _after_reasoning(content: str, cut_short: bool) -> str:
    """Many chat templates put the opening `<think>` in the prompt, so only the closing tag is sure to show.

    JSON inside the reasoning is a draft, and a tag inside the JSON is data.
    """
    if content.lstrip().startswith(_JSON_STARTS):
        return content
    _, closing_tag, answer = content.partition("</think>")
    return answer.strip() if closing_tag or cut_short else content


def _reports_reasoning(body: dict[str, Any], message: dict[str, Any]) -> bool:
    match body:
        case {"usage": {"completion_tokens_details": {"reasoning_tokens": int(tokens)}}} if tokens:
            return True
    match message:
        case {"content": [{"type": "thinking"}, *_]}:
            return True
    return bool(message.get("reasoning_content") or message.get("reasoning"))
