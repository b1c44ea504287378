"""Asking, and the history of what was asked."""

import asyncio
import re
import unicodedata
from collections.abc import AsyncIterator
from typing import Annotated, Any

from fastapi import APIRouter, Path, Query, Request
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field
from pydantic_core import to_json
from starlette.responses import Response, StreamingResponse

from assay.ask.answers import Answer, Answered, Claimed, Framed, Turn
from assay.ask.engine import MAX_QUESTION
from assay.server.library import Library
from assay.server.problems import Refusal, documented
from assay.server.queue import Outcome, Outcomes, QuestionQueue
from assay.server.spec import link

EVENTS = "text/event-stream"
HEARTBEAT = 15.0  # seconds; proxies drop a stream that is silent for long

# The ids that the engine makes. A name chosen with `assay ask --conversation` could be guessed,
# so such a conversation is not served.
_ISSUED = re.compile(r"[A-Za-z0-9_-]{24}")


def _composed(value: Any) -> Any:
    """So that a question is as long whichever way its accents were typed."""
    return unicodedata.normalize("NFC", value) if isinstance(value, str) else value


class Question(BaseModel):
    # A misspelt `conversation` would otherwise begin a new one, and the follow-up lose its subject.
    model_config = ConfigDict(extra="forbid")

    question: Annotated[
        str,
        Field(min_length=1, max_length=MAX_QUESTION, examples=["How is Velotrazine stored?"]),
        BeforeValidator(_composed),
    ] = Field(description="In English or Vietnamese.", json_schema_extra={"pattern": r"\S"})
    conversation: str | None = Field(
        None, min_length=1, max_length=200, description="From an earlier answer. Leave it out to begin one."
    )
    reply_to: str | None = Field(
        None,
        max_length=200,
        description="The `trace` of an earlier answer, to go on from it and not from the last.",
    )


class Conversation(BaseModel):
    conversation: str
    turns: list[Turn] = Field(description="Oldest first.")


ConversationId = Annotated[str, Path(description="From an answer. Whoever has it can read and delete.")]

_ANSWERED: dict[str, Any] = {
    "description": "The answer. A refusal or a question in return is an answer too: see `decision`.",
    "content": {
        EVENTS: {
            "schema": {"type": "string"},
            "example": 'event: frame\ndata: {"conversation": "...", "frame": {}}\n\n'
            'event: claim\ndata: {"index": 0, "text": "...", "context": [], "citations": []}\n\n'
            'event: answer\ndata: {"decision": "answer"}\n\n',
        }
    },
    "links": {
        "history": link("getConversation", conversation="/conversation"),
        "delete": link("deleteConversation", conversation="/conversation"),
        "evidence": link(
            "getPassage",
            document="/claims/0/citations/0/document",
            passage="/claims/0/citations/0/passage",
        ),
    },
}


def conversation_routes(library: Library, queue: QuestionQueue) -> APIRouter:
    routes = APIRouter(tags=["Conversations"])

    @routes.post(
        "/v1/rag/query",
        operation_id="ask",
        summary="Ask a question",
        response_model=Answer,
        responses={200: _ANSWERED}
        | documented(
            *("bad_request", "unknown_host", "unknown_conversation", "too_slow", "conversation_busy"),
            *("too_large", "not_json", "invalid", "library_unavailable", "busy"),
        ),
    )
    async def ask(asked: Question, request: Request) -> Response:
        """With `Accept: text/event-stream` the response is server-sent events: `frame`, then a `claim`
        for each claim that has passed its checks, then `answer`. A stream that fails ends with `error`.
        """
        if asked.conversation:
            _check_issued(asked.conversation)
        pending = queue.ask(asked.question, asked.conversation, asked.reply_to)
        outcomes = await pending.get()
        streamed = _wants_events(request.headers.get("accept", ""))
        if streamed and not isinstance(outcomes[-1], Answered | Refusal):
            stream = _stream(outcomes, pending, request)
            return StreamingResponse(stream, media_type=EVENTS, headers={"x-accel-buffering": "no"})
        while not isinstance(end := outcomes[-1], Answered | Refusal):
            outcomes = await pending.get()
        request.state.note = _note(end)
        if isinstance(end, Refusal):
            return end.response()
        if streamed:
            return Response(b"".join(map(_event, outcomes)), media_type=EVENTS)
        return Response(end.answer.model_dump_json(), media_type="application/json")

    @routes.get(
        "/v1/conversations/{conversation}",
        operation_id="getConversation",
        summary="Read a conversation",
        responses=documented("unknown_conversation", "invalid"),
    )
    def get_conversation(
        conversation: ConversationId,
        last: Annotated[int, Query(ge=1, le=1000, description="How many turns, from the end.")] = 200,
    ) -> Conversation:
        _check_issued(conversation)
        if not (turns := library.store.turns(conversation, last)):
            raise Refusal("unknown_conversation")
        return Conversation(conversation=conversation, turns=turns)

    @routes.delete(
        "/v1/conversations/{conversation}",
        operation_id="deleteConversation",
        summary="Delete a conversation and its traces",
        status_code=204,
        response_class=Response,
        responses=documented("unknown_conversation", "invalid"),
    )
    def delete_conversation(conversation: ConversationId) -> None:
        _check_issued(conversation)
        if not library.store.delete_conversation(conversation):
            raise Refusal("unknown_conversation")

    return routes


def _check_issued(conversation: str) -> None:
    if not _ISSUED.fullmatch(conversation):
        raise Refusal("unknown_conversation")


def _wants_events(accept: str) -> bool:
    """Named, and rated no lower than JSON."""
    ratings = {}
    for offer in accept.lower().split(","):
        rating = re.search(r";\s*q=([01](?:\.\d*)?)", offer)
        ratings[offer.partition(";")[0].strip()] = float(rating[1]) if rating else 1.0
    return 0 < ratings.get(EVENTS, 0) >= ratings.get("application/json", 0)


async def _stream(outcomes: list[Outcome], pending: Outcomes, request: Request) -> AsyncIterator[bytes]:
    while not outcomes or not isinstance(end := outcomes[-1], Answered | Refusal):
        yield b"".join(map(_event, outcomes)) or b": waiting\n\n"
        try:
            async with asyncio.timeout(HEARTBEAT):
                outcomes = await pending.get()
        except TimeoutError:
            outcomes = []
    request.state.note = _note(end)
    yield b"".join(map(_event, outcomes))


def _event(outcome: Outcome) -> bytes:
    data: object
    match outcome:
        case Framed(conversation, frame):
            name, data = b"frame", {"conversation": conversation, "frame": frame}
        case Claimed(index, claim):
            name, data = b"claim", {"index": index, **dict(claim)}
        case Answered(answer):
            name, data = b"answer", answer
        case Refusal():
            name, data = b"error", outcome.problem
    # As ASCII, since some clients take U+2028 and its kin for the end of a line.
    return b"event: %b\ndata: %b\n\n" % (name, to_json(data, ensure_ascii=True))


def _note(end: Answered | Refusal) -> str:
    """For the log."""
    if isinstance(end, Refusal):
        return end.problem.error
    return " ".join(filter(None, [end.answer.decision, end.answer.reason, f"trace={end.trace.id}"]))
