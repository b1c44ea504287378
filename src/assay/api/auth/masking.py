"""Where a run's secrets come from: its settings, its logins, and what the server issues."""

import base64
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import Any
from urllib.parse import parse_qsl

from assay.api.http.client import Credentials
from assay.api.http.exchange import Exchange
from assay.api.http.references import map_leaves
from assay.api.options import Options
from assay.api.plan.fields import is_id, is_identity
from assay.api.plan.inputs import is_password
from assay.api.plan.words import split, squash, vocabulary
from assay.evidence.redactor import MIN_LEARNT, Redactor, without_secrets
from assay.evidence.secrets import MASK, is_secret_name, may_hold_secret

_SECRET_WORDS = vocabulary(
    "authorization auth cookie token secret key apikey jwt session signature credential"
)
_PUBLIC_HEADERS = vocabulary("accept acceptlanguage contenttype useragent host origin referer xrequestedwith")
_PUBLIC_IN_LOGIN = vocabulary("granttype scope provider type method audience realm remember")
# Bodies without one of these are not searched.
_CUES = re.compile(
    rb"pass|pwd|secret|credential|authoriz|cookie|jwt|otp|token|session|key|salt|seed|code|dsn|sign"
)
# Something that a server made up, and no word, date or address.
_OPAQUE = re.compile(r"(?!\d{4}-\d\d-\d\d|\w+://)(?=.*(?:\d|[a-z][A-Z]))[^\s@]{12,}")


def is_credential(header: str) -> bool:
    return not _SECRET_WORDS.isdisjoint(split(header)) or is_password(header)


@lru_cache(maxsize=1024)
def hides(header: str) -> bool:
    """Whether a header's name says that its value is a credential."""
    public = header.lower().replace("_", "-").endswith(("idempotency-key", "page-token", "next-token"))
    return not public and (is_credential(header) or is_secret_name(header))


def _named(value: Any, name: str = "") -> Iterator[tuple[str, str]]:
    """Each text and number at any depth, with the name of its field."""
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else ((name, one) for one in value):
            yield from _named(item, str(key))
    elif type(value) in (str, int):
        yield name, str(value)


class Secrets(Redactor):
    def __init__(self, known: Iterable[str] = (), token: str = "") -> None:
        """A name that carries the run's `token` is no secret, even if it was sent as one."""
        self._token = token
        super().__init__(known)

    def suspect(self, values: Iterable[str]) -> None:
        super().suspect(value for value in values if not (self._token and self._token in value))

    def add_settings(self, options: Options) -> None:
        self.add(*options.secrets)
        for name, value in _named(dict(options.login.body) if options.login else {}):
            is_public = (is_identity(name) or squash(name) in _PUBLIC_IN_LOGIN) and not may_hold_secret(name)
            self.add(None if is_public else value)
        for pins in options.values.values():
            self.add(
                *(value for name, value in _named(dict(pins)) if may_hold_secret(name.rpartition(".")[2]))
            )

    def add_credentials(self, credentials: Credentials) -> None:
        self.add(*credentials.query.values())
        for name, value in credentials.headers.items():
            is_public = squash(name) in _PUBLIC_HEADERS or "version" in split(name)
            if is_credential(name) or (len(value) >= MIN_LEARNT and not is_public):
                self._add_header(name, value)

    def _add_header(self, name: str, value: str) -> None:
        if name.lower() == "cookie":
            contents = (pair.partition("=")[2].strip() for pair in value.split(";"))
            self.add(*(content for content in contents if len(content) >= 6))
        scheme, _, rest = value.partition(" ")
        self.add(value, rest.strip())
        if scheme.lower() == "basic":
            with suppress(ValueError):
                user, _, password = base64.b64decode(rest).decode().partition(":")
                self.add(password or user)

    def add_login_answer(self, body: Any) -> None:
        """Whatever its name or depth. The account's id is no secret, and requests will name it."""
        for name, value in _named(body):
            is_key = is_id(name) and not may_hold_secret(name) and "session" not in split(name)
            self.add(value if _OPAQUE.fullmatch(value) and not is_key and not is_identity(name) else None)

    def learn(self, exchange: Exchange) -> None:
        """What an answer holds under the name of a secret."""
        found = [value for name, value in exchange.headers.items() if name != "set-cookie" and hides(name)]
        found += [value.partition(" ")[2] for value in found]
        for cookie in exchange.headers.get("set-cookie", "").split("\n"):
            found += re.findall(r"^[^=;]*=([^;]*\d[^;]*|[^;]{16,})", cookie)
        if _CUES.search(exchange.content.lower()):
            named: list[str] = []
            is_form = "form-urlencoded" in exchange.content_type
            without_secrets(dict(parse_qsl(exchange.text)) if is_form else exchange.json, named)
            # A message stands under the field's name too: {"password": ["This field is required."]}
            found += [value for value in named if exchange.ok or " " not in value]
        if found:
            # What the request chose is a made-up name or a hostile value, unless it is known for a secret.
            sent = exchange.request.target.encode(errors="replace") + (exchange.request.content or b"")
            self.suspect(value for value in found if value.encode(errors="replace")[:200] not in sent)

    def header(self, name: str, value: str) -> str:
        is_secret = value in self or (hides(name) and name.lower() != "cookie")
        return MASK if is_secret else self.mask(value)

    def content(self, content: bytes) -> bytes:
        return self.mask(content.decode(errors="surrogateescape")).encode(errors="surrogateescape")

    def value(self, value: Any) -> Any:
        def masked(leaf: Any, _: object) -> Any:
            return (
                MASK
                if type(leaf) in (str, int) and str(leaf) in self
                else self.mask(leaf)
                if isinstance(leaf, str)
                else leaf
            )

        return map_leaves(value, masked)

    def exchange(self, exchange: Exchange) -> Exchange:
        """A copy that may be shown."""
        request = exchange.request
        shown = replace(
            request,
            target=self.mask(request.target),
            headers={name: self.header(name, value) for name, value in request.headers.items()},
            content=request.content and self.content(request.content),
            parameters=self.value(request.parameters),
            body=self.value(request.body),
            sources=(),
        )
        headers = {name: self.header(name, value) for name, value in exchange.headers.items()}
        return replace(
            exchange, request=shown, sender=None, headers=headers, content=self.content(exchange.content)
        )
