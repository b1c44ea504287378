"""What every request passes first: its Host, Origin, rate, key and size. It is counted and logged here."""

import asyncio
import hmac
import ipaddress
import math
import re
import socket
import time

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from assay.server.metrics import Metrics
from assay.server.problems import MAX_BODY, Refusal, log, refusal_for
from assay.server.rate import RateLimit
from assay.server.settings import Settings, is_loopback

BODY_PATIENCE = 30.0  # seconds

# Everything else needs the key. The page has to load before it can ask for one.
_OPEN = re.compile(r"/|/healthz|/openapi\.json|/page/[\w.-]+")
_QUIET = ("/healthz", "/metrics", "/", "/page/{name}")  # not logged when they succeed
_METHODS = ("GET", "HEAD", "POST", "DELETE")
_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([\w.-]+?)\.?)(?::\d{1,5})?", re.ASCII)
_HEADERS = {
    b"content-security-policy": b"default-src 'none'; script-src 'self'; style-src 'self'; "
    b"img-src 'self' blob:; connect-src 'self'; base-uri 'none'; form-action 'none'; "
    b"frame-ancestors 'none'; require-trusted-types-for 'script'",
    b"x-content-type-options": b"nosniff",
    b"cross-origin-resource-policy": b"same-origin",
    b"referrer-policy": b"same-origin",
    b"cache-control": b"no-store",
}


class Gate:
    def __init__(self, app: ASGIApp, settings: Settings, limit: RateLimit, metrics: Metrics) -> None:
        self._app, self._limit, self._metrics = app, limit, metrics
        self._key = settings.key.encode() if settings.key else None
        self._private = is_loopback(settings.host)
        self._allowed = {name.lower().rstrip(".") for name in settings.allow_host}
        self._own = set() if self._private else {settings.host.lower(), socket.gethostname().lower()}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        start, status = time.perf_counter(), 0

        async def sending(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = list((_HEADERS | dict(message["headers"])).items())
            await send(message)

        try:
            headers = Headers(scope=scope)
            self._admit(scope, headers)
            if (body := await _body(headers, receive)) is None:
                return
            await self._app(scope, _replaying(body, receive), sending)
        except Exception as error:
            refusal = refusal_for(error)
            if not status:
                await refusal.response()(scope, receive, sending)
        self._record(scope, status, time.perf_counter() - start)

    def _admit(self, scope: Scope, headers: Headers) -> None:
        host = headers.get("host", "").lower()
        if not self._is_ours(_name(host)):
            raise Refusal("unknown_host")
        if (origin := headers.get("origin")) is not None:
            scheme, _, place = origin.lower().partition("://")
            # A proxy may have replaced the Host that the browser sent.
            if scheme not in ("http", "https") or not (place == host or place in self._allowed):
                raise Refusal("foreign_origin")
        # A flood must not make a healthy server look dead to its supervisor.
        if scope["path"] != "/healthz" and (wait := self._limit.wait(_address(scope))):
            raise Refusal("too_many_requests", headers={"retry-after": str(math.ceil(wait))})
        if self._key and not _OPEN.fullmatch(scope["path"]):
            scheme, _, given = headers.get("authorization", "").partition(" ")
            if scheme.lower() != "bearer" or not hmac.compare_digest(given.strip().encode(), self._key):
                raise Refusal("key_needed", headers={"www-authenticate": "Bearer"})

    def _is_ours(self, name: str) -> bool:
        """Another site can point its own name at this address, and so become this server's origin."""
        if is_loopback(name) or name in self._allowed or name in self._own:
            return True
        try:
            ipaddress.ip_address(name)
        except ValueError:
            return False
        return not self._private

    def _record(self, scope: Scope, status: int, seconds: float) -> None:
        """Only the route's pattern: a path can hold a conversation's id, which is as good as a key."""
        route = getattr(scope.get("route"), "path", "other")
        method = scope["method"] if scope["method"] in _METHODS else "other"
        self._metrics.request(method, route, status, seconds)
        if status >= 400 or route not in _QUIET:
            note = scope.get("state", {}).get("note", "")
            log.info("%s %s %d %.0f ms%s", method, route, status, 1000 * seconds, note and f" {note}")


def _name(host: str) -> str:
    match = _HOST.fullmatch(host)
    return (match[1] or match[2]) if match else ""


def _address(scope: Scope) -> str:
    return str(scope["client"][0]) if scope.get("client") else ""


async def _body(headers: Headers, receive: Receive) -> bytes | None:
    """None if the caller has gone."""
    if int(headers.get("content-length", 0)) > MAX_BODY:
        raise Refusal("too_large")
    body = bytearray()
    try:
        async with asyncio.timeout(BODY_PATIENCE):
            while (message := await receive())["type"] == "http.request":
                body += message.get("body", b"")
                if len(body) > MAX_BODY:
                    raise Refusal("too_large")
                if not message.get("more_body"):
                    break
            else:
                return None
    except TimeoutError:
        raise Refusal("too_slow", headers={"connection": "close"}) from None
    if body and headers.get("content-type", "").partition(";")[0].strip().lower() != "application/json":
        raise Refusal("not_json")
    return bytes(body)


def _replaying(body: bytes, receive: Receive) -> Receive:
    unread: list[Message] = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        return unread.pop() if unread else await receive()

    return replay
