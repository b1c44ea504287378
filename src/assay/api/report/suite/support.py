"""Sending requests, and deleting what they made."""

import base64
import http.client
import json as jsonlib
import os
import re
import secrets
import time
import uuid
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass, field
from datetime import datetime, timedelta, timezone
from fnmatch import fnmatch
from functools import cached_property, partialmethod
from typing import Any, NamedTuple
from urllib.parse import quote, unquote, urlencode, urljoin, urlsplit

TIMEOUT = float(os.environ.get("ASSAY_TIMEOUT") or 30)
PATIENCE = 10  # seconds, for what was only accepted with 202 to appear
PASSWORD = f"Aa1!{secrets.token_hex(6)}"
NOTHING: Any = object()

_issued: set[str] = set()
_private: set[str] = {PASSWORD}


def unique(length: int = 14) -> str:
    """A name that no other test, worker or run has."""
    letters = "".join(secrets.choice("bcdfghjkmnpqrstvwz") for _ in range(max(length - 5, 9)))
    name = f"assay{letters}"[-length:]
    _issued.add(name)
    return name


def unique_uuid() -> str:
    _issued.add(value := str(uuid.uuid4()))
    return value


def unique_number() -> int:
    """Far above the ids that a server counts up to, and still within 32 bits."""
    _issued.add(str(value := 10**9 + secrets.randbelow(10**9)))
    return value


def unique_ssh_key() -> str:
    return "ssh-ed25519 " + in_base64(b"\0\0\0\x0bssh-ed25519\0\0\0\x20" + os.urandom(32))


def in_base64(data: str | bytes) -> str:
    return base64.b64encode(_bytes(data)).decode()


def in_days(days: int, form: str) -> str:
    return (datetime.now(timezone.utc) + timedelta(days=days)).strftime(form)  # noqa: UP017


class File(NamedTuple):
    name: str
    content_type: str
    content: str | bytes


class Encoded(str):
    """A piece of a path that is sent as it stands."""


@dataclass(repr=False, eq=False)
class Reply:
    method: str
    target: str
    path: dict[str, Any]  # the path's parameters
    query: Mapping[str, Any]
    sent: Any  # the request's body
    names: list[str]  # the unique values in the request: names in their order, then ids
    status: int = 0
    headers: dict[str, str] = field(default_factory=dict)  # names in lower case
    cookies: dict[str, str] = field(default_factory=dict)
    text: str = ""

    def __repr__(self) -> str:
        said = f"{self.method} {self.target[:200]} answered {self.status}: {self.text[:2000]}"
        for secret in sorted(_private, key=len, reverse=True):
            said = said.replace(secret, "[masked]")
        return re.sub(r'(?i)((?:password|token|secret|key)": ?")[^"]+', r"\1[masked]", said)[:700]

    def __getitem__(self, key: str | int) -> Any:
        __tracebackhide__ = True
        try:
            return self.json[key]
        except (LookupError, TypeError):
            raise AssertionError(f"The body has no {key!r}. {self}") from None

    @cached_property
    def json(self) -> Any:
        __tracebackhide__ = True
        try:
            return jsonlib.loads(self.text)
        except ValueError:
            raise AssertionError(f"The body is not JSON. {self}") from None

    @property
    def location(self) -> str:
        """The last segment of the Location header."""
        return unquote(self.headers["location"].partition("?")[0].rstrip("/").rpartition("/")[2])

    def expect(self, *statuses: str) -> "Reply":
        __tracebackhide__ = True
        if not any(fnmatch(str(self.status), status.replace("X", "?")) for status in statuses):
            raise AssertionError(f"Expected {' or '.join(statuses)}, but {self}")
        return self

    def succeeded(self) -> "Reply":
        __tracebackhide__ = True
        return self.expect("2XX")

    def created(self) -> "Reply":
        __tracebackhide__ = True
        if self.succeeded().shows_another:
            raise AssertionError(f"The server answered with something that was there before. {self}")
        return self

    @property
    def shows_another(self) -> bool:
        """Some creates answer with a resource that exists: it has another name, or comes with a mere 200."""
        if not self.names and not self.path:
            return self.status not in (201, 202)
        if not isinstance(self.sent, dict) or any(name in self.text.lower() for name in self.names):
            return False
        named = [key for key, value in self.sent.items() if any(name in str(value) for name in self.names)]
        return any(re.search(rf'"{re.escape(key)}"\s*:\s*"[^"]', self.text) for key in named)

    def objects(self, *keys: str) -> list[dict[str, Any]]:
        """The objects at these keys of the body. Lists on the way are looked through."""
        return [value for value in self.items(*keys) if isinstance(value, dict)]

    def values(self, *keys: str) -> list[Any]:
        """The value at these keys, from each object that has it."""
        if not keys:
            return [self.json]
        return [holder[keys[-1]] for holder in self.objects(*keys[:-1]) if keys[-1] in holder]

    def items(self, *keys: str) -> list[Any]:
        """Like `values`, with each list replaced by its items."""
        return list(_flat(self.values(*keys)))

    def find(self, name: Any, *keys: str) -> dict[str, Any]:
        """The object of that name in a list."""
        __tracebackhide__ = True
        for item in self.objects(*keys):
            if name in item.values():
                return item
        raise AssertionError(f"{name} is not listed. {self}")

    def like(self, name: Any, *keys: str) -> dict[str, Any]:
        """The object of that name in a list, or else its first."""
        __tracebackhide__ = True
        listed = self.objects(*keys)
        return listed[0] if listed and not any(name in i.values() for i in listed) else self.find(name, *keys)


@dataclass(repr=False)
class Ledger:
    """What one test has done, so that it can be undone."""

    made: list[tuple["Api", Callable[["Api", Reply], Any], Reply]] = field(default_factory=list)
    deleted: set[str] = field(default_factory=set)
    discarded: set[str] = field(default_factory=set)  # by the clean-up itself
    renamed: dict[str, str] = field(default_factory=dict)
    owner: "Api | None" = None  # deletes what was made without credentials
    accepted: bool = False  # the server has answered 202

    def clean_up(self) -> None:
        """Newest first, so that children go before their parents."""
        self.accepted = False
        while self.made:
            api, undo, made = self.made.pop()
            try:
                undo(api if api.credentials else self.owner or api, made)
            except (AssertionError, LookupError, TypeError) as error:
                warnings.warn(f"Left on the server, by {made.method} {made.target}: {error}", stacklevel=1)


@dataclass(repr=False)
class Api:
    """The server, as one user sees it."""

    url: str
    headers: Mapping[str, str]
    ledger: Ledger
    credentials: Mapping[str, str] = field(default_factory=dict)  # by header, or by "?query_parameter"
    account: Any = None  # the replies that made this user and logged it in, if the suite did so
    login: Any = None

    def acting_as(self, credentials: Mapping[str, str], account: Any = None, login: Any = None) -> "Api":
        _private.update(part for value in credentials.values() for part in value.split() if len(part) > 7)
        return Api(self.url, self.headers, self.ledger, credentials, account, login)

    @property
    def anonymous(self) -> "Api":
        return self.acting_as({})

    def request(
        self,
        method: str,
        path: str,
        *keys: Any,
        query: Mapping[str, Any] | None = None,
        headers: Mapping[str, Any] | None = None,
        json: Any = NOTHING,
        form: Mapping[str, Any] | None = None,
        multipart: Mapping[str, Any] | None = None,
        content: str | bytes | None = None,
        undo: Callable[["Api", Reply], Any] | None = None,
        renames: tuple[str, str] | None = None,
    ) -> Reply:
        """`keys` fill the path's {placeholders}. If the request makes something, `undo` deletes it later."""
        __tracebackhide__ = True
        kind, data = _body(json, form, multipart, content)
        target = self._target(path, keys) + (f"?{_pairs(query)}" if query else "")
        written = (target + (data or b"").decode(errors="replace")).lower()
        reply = Reply(
            method,
            target,
            dict(zip(re.findall(r"\{([^{}]*)\}", path), keys, strict=True)),
            query or {},
            next((body for body in (form, multipart, content) if body is not None), json),
            sorted(filter(written.__contains__, _issued), key=lambda n: (not n.isalpha(), written.index(n))),
        )
        usual = {"Accept": "application/json, */*;q=0.8", "User-Agent": "assay"}
        self._send(reply, {**usual, **({"Content-Type": kind} if kind else {}), **(headers or {})}, data)
        if 200 <= reply.status < 300:
            self.ledger.accepted |= reply.status == 202
            self.ledger.deleted |= {target} if method == "DELETE" else set()
            self.ledger.renamed.update([renames] if renames else [])
            if undo and not reply.shows_another:
                self.ledger.made.append((self, undo, reply))
        return reply

    get = partialmethod(request, "GET")
    post = partialmethod(request, "POST")
    put = partialmethod(request, "PUT")
    patch = partialmethod(request, "PATCH")
    delete = partialmethod(request, "DELETE")

    def discard(self, made: Reply, method: str, path: str, *keys: Any, **rest: Any) -> None:
        """Delete a resource unless it is gone. Its id may then belong to something of somebody else's."""
        target = self._target(path, keys)
        if keys and target in self.ledger.deleted | self.ledger.discarded:
            return
        self.ledger.discarded.add(target)
        if self.ledger.deleted and keys and not re.search("assay|[0-9a-f-]{32}", target):
            now = self.get(path, *keys)
            same = now.text == made.text or any(name in now.text for name in made.names)
            if now.status in (404, 410) or (now.status == 200 and not same):
                return
        before = set(self.ledger.deleted)
        for pause in (0, 0.5, 2):
            time.sleep(pause)
            if (reply := self.request(method, path, *keys, **rest)).status != 503:
                break
        self.ledger.deleted = before
        # What lies inside another resource of the test's goes with that.
        if not any(name in target for _, _, outer in self.ledger.made for name in outer.names):
            reply.expect("2XX", "404", "410")

    def _target(self, path: str, keys: tuple[Any, ...]) -> str:
        pieces = []
        for key in keys:
            for old, new in self.ledger.renamed.items():
                key = new if key == old else key
            text = key if isinstance(key, Encoded) else quote(_text(key), safe="", errors="surrogatepass")
            pieces.append(text.replace(".", "%2E") if text in (".", "..") else text)
        return re.sub(r"\{[^{}]*\}", lambda _: pieces.pop(0), path)

    def _send(self, reply: Reply, headers: dict[str, Any], data: bytes | None) -> None:
        __tracebackhide__ = True
        url, deadline = self.url + reply.target, time.monotonic() + PATIENCE
        for _ in range(60):
            self._once(reply, url, headers, data)
            moved = urljoin(url, reply.headers.get("location", ""))
            reads, pause = reply.method in ("GET", "HEAD"), reply.headers.get("retry-after", "")
            late = reads and self.ledger.accepted and reply.status in (202, 404, 409, 425)
            if (late or reply.status == 429) and time.monotonic() < deadline:
                time.sleep(min(int(pause), 60) if pause.isdecimal() else 0.25)
            elif reply.status in (301, 302, 303, 307, 308) and _may_follow(self.url, url, moved, reply):
                url = moved
            else:
                return

    def _once(self, reply: Reply, url: str, headers: dict[str, Any], data: bytes | None) -> None:
        __tracebackhide__ = True
        parts = urlsplit(url)
        in_query = {name[1:]: value for name, value in self.credentials.items() if name.startswith("?")}
        query = "&".join(filter(None, [parts.query, _pairs(in_query)]))
        sent = {**headers, **self.headers, **{n: v for n, v in self.credentials.items() if n[0] != "?"}}
        if "Cookie" in headers and "Cookie" in self.credentials:
            sent["Cookie"] += f"; {headers['Cookie']}"
        connect = http.client.HTTPSConnection if parts.scheme == "https" else http.client.HTTPConnection
        try:
            with closing(connect(parts.netloc, timeout=TIMEOUT)) as connection:
                encoded = {name: _bytes(_text(value)) for name, value in sent.items()}
                connection.request(reply.method, parts.path + f"?{query}" * bool(query), data, encoded)
                response = connection.getresponse()
                endless = response.getheader("Content-Type", "").startswith("text/event-stream")
                reply.text = "" if endless else response.read().decode(errors="replace")
        except (OSError, ValueError, http.client.HTTPException) as error:
            # The original traceback would show the credentials.
            why = error.strerror if isinstance(error, OSError) and error.strerror else type(error).__name__
            raise AssertionError(f"{reply.method} {reply.target[:200]} got no whole answer: {why}") from None
        reply.status, reply.headers = response.status, {n.lower(): v for n, v in response.getheaders()}
        pairs = [line.partition(";")[0].partition("=") for line in response.msg.get_all("Set-Cookie", [])]
        reply.cookies = {name.strip(): value for name, _, value in pairs}


def _may_follow(base: str, url: str, moved: str, reply: Reply) -> bool:
    """Credentials stay with the API, and a write is repeated only where the final slash differs."""
    if moved == url or not moved.startswith(f"{base}/"):
        return False
    if reply.method in ("GET", "HEAD"):
        return not re.search("login|logout|signin", moved.lower())
    return reply.status >= 307 and urlsplit(moved).path.rstrip("/") == urlsplit(url).path.rstrip("/")


def _body(json: Any, form: Any, multipart: Any, content: Any) -> tuple[str, bytes | None]:
    if json is not NOTHING:
        return "application/json", jsonlib.dumps(json).encode()
    if form is not None:
        return "application/x-www-form-urlencoded", _pairs(form).encode()
    if multipart is None:
        return "", None if content is None else _bytes(content)
    boundary, data = secrets.token_hex(16), b""
    for name, value in multipart.items():
        for part in value if isinstance(value, list) else [value]:
            head = f'--{boundary}\r\nContent-Disposition: form-data; name="{quote(name, "[]")}"'
            if isinstance(part, File):
                head += f'; filename="{quote(part.name)}"\r\nContent-Type: {part.content_type}'
            elif isinstance(part, dict):
                head += "\r\nContent-Type: application/json"
            inner = part.content if isinstance(part, File) else _text(part)
            data += _bytes(f"{head}\r\n\r\n") + _bytes(inner) + b"\r\n"
    return f"multipart/form-data; boundary={boundary}", data + f"--{boundary}--\r\n".encode()


def _pairs(values: Mapping[str, Any]) -> str:
    pairs = [(name, _text(item)) for name, value in values.items() for item in _flat([value])]
    return urlencode(pairs, safe=",", errors="surrogatepass", quote_via=quote)


def _text(value: Any) -> str:
    return value if isinstance(value, str) else jsonlib.dumps(value, separators=(",", ":"))


def _bytes(data: str | bytes) -> bytes:
    return data if isinstance(data, bytes) else data.encode(errors="surrogatepass")


def _flat(values: list[Any]) -> Iterator[Any]:
    for value in values:
        yield from _flat(value) if isinstance(value, list) else [value]
