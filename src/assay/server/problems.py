"""Every way in which a request can fail, and the one shape in which the caller hears of it."""

import logging
import traceback
from typing import Any, Literal, NamedTuple

from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException
from starlette.responses import Response

from assay.ask.errors import BadQuestion, LibraryError, TurnTaken, UnknownConversation
from assay.errors import ConfigError

MAX_BODY = 64 * 1024

log = logging.getLogger("assay.server")

Code = Literal[
    "bad_request",
    "unknown_host",
    "key_needed",
    "foreign_origin",
    "not_found",
    "unknown_conversation",
    "method_not_allowed",
    "too_slow",
    "conversation_busy",
    "too_large",
    "not_json",
    "invalid",
    "too_many_requests",
    "internal",
    "library_unavailable",
    "busy",
]


class Kind(NamedTuple):
    status: int
    message: str


KINDS: dict[Code, Kind] = {
    "bad_request": Kind(400, "The body cannot be read as JSON."),
    "unknown_host": Kind(400, "This server does not answer to that Host. Its operator can add --allow-host."),
    "key_needed": Kind(401, "Send the API key as `Authorization: Bearer KEY`."),
    "foreign_origin": Kind(403, "Pages of another origin may not call this server."),
    "not_found": Kind(404, "Nothing is at this address."),
    "unknown_conversation": Kind(404, "There is no such conversation. Leave the id out to begin one."),
    "method_not_allowed": Kind(405, "This path does not take that method."),
    "too_slow": Kind(408, "The body did not arrive in time."),
    "conversation_busy": Kind(409, "Too many questions are being asked in this conversation. Ask again."),
    "too_large": Kind(413, f"A body may have at most {MAX_BODY // 1024} kB."),
    "not_json": Kind(415, "Send the body as `Content-Type: application/json`."),
    "invalid": Kind(422, "A value is missing or wrong."),
    "too_many_requests": Kind(429, "This address has sent too many requests. Wait, then try again."),
    "internal": Kind(500, "The server failed. Its log says where."),
    "library_unavailable": Kind(503, "The library cannot be reached just now. Try again."),
    "busy": Kind(503, "Too many questions are waiting. Try again."),
}


class Problem(BaseModel):
    """Why a request failed."""

    error: Code
    message: str = Field(description="For people. Its wording may change.")


class Refusal(Exception):
    def __init__(self, code: Code, message: str = "", headers: dict[str, str] | None = None) -> None:
        self.status, self.headers = KINDS[code].status, headers or {}
        self.problem = Problem(error=code, message=message or KINDS[code].message)
        if self.status in (429, 503):
            self.headers.setdefault("retry-after", "1")

    def response(self) -> Response:
        return Response(self.problem.model_dump_json(), self.status, self.headers, "application/json")


def refusal_for(error: Exception) -> Refusal:
    """What the caller is told. What only the operator should know is logged."""
    match error:
        case Refusal():
            return error
        case BadQuestion():
            return Refusal("invalid", str(error))
        case UnknownConversation():
            return Refusal("unknown_conversation")
        case TurnTaken():
            return Refusal("conversation_busy")
        case LibraryError():
            log.warning("%s", error)
            return Refusal("library_unavailable")
        case ConfigError():
            log.error("%s", error)
            return Refusal("internal")
        case RequestValidationError():
            return _invalid(error.errors()[0])
        case HTTPException(status_code=405):
            return Refusal("method_not_allowed", headers=dict(error.headers or {}))
        case HTTPException():
            return Refusal("not_found" if error.status_code == 404 else "bad_request")
    # An exception's message may quote the question, so only its type and place are logged.
    log.error("%s at\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__)).rstrip())
    return Refusal("internal")


def _invalid(fault: dict[str, Any]) -> Refusal:
    if fault["type"] == "json_invalid":
        return Refusal("bad_request")
    name = ascii(fault["loc"][-1])[:60]
    return Refusal("invalid", f"{name}: {fault['msg'].removeprefix('Value error, ').rstrip('.')}.")


def documented(*codes: Code) -> dict[int | str, dict[str, Any]]:
    """The `responses` of an operation that can fail in these ways."""
    responses: dict[int | str, dict[str, Any]] = {}
    for status in sorted({KINDS[code].status for code in codes}):
        ways = [f"`{code}`: {KINDS[code].message}" for code in codes if KINDS[code].status == status]
        schema = {"$ref": "#/components/schemas/Problem"}
        responses[status] = {
            "description": " ".join(ways),
            "content": {"application/json": {"schema": schema}},
        }
    return responses
