"""Exchanges as calls that a person or a program can make again."""

import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from assay.api.auth.masking import Secrets
from assay.api.http.exchange import Exchange, Source
from assay.api.report.hiding import Hider
from assay.api.report.model import Call, Take
from assay.api.templates import template_data
from assay.evidence.secrets import MASK, is_secret_name

MAX_RESPONSE = 2000
# Linux takes 128 kB in one argument. The shell's own printf has no such limit.
MAX_ARGUMENT = 30_000


def variable(credential: str, identity: str = "user") -> str:
    """The environment variable that stands for a credential: Authorization is ASSAY_AUTHORIZATION."""
    name = re.sub(r"[^A-Z0-9]+", "_", credential.upper()).strip("_")
    return f"ASSAY_{'OTHER_' * (identity == 'other')}{name}"


class Transcriber:
    def __init__(
        self, url: str, secrets: Secrets, credentials: Sequence[str], common: Mapping[str, str]
    ) -> None:
        self._url, self._credentials, self._common = url, credentials, common
        self.hider = Hider(secrets)
        self.mask = self.hider.mask

    def masked(self, value: Any, name: str = "") -> Any:
        """A value as JSON would hold it, without secrets. `name` is that of the field it is for."""
        if isinstance(value, Mapping):
            return {str(key): self.masked(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self.masked(item, name) for item in value]
        if value is None or isinstance(value, int | float):
            return value
        return MASK if is_secret_name(name) else self.mask(str(value))

    def _headers(self, exchange: Exchange) -> dict[str, str]:
        sent = {**self._common, **exchange.request.headers}
        return {name: self.hider.header(name, value) for name, value in sent.items()}

    def calls(self, chain: Sequence[Exchange]) -> list[Call]:
        return [self._call(exchange, chain) for exchange in chain]

    def _call(self, exchange: Exchange, chain: Sequence[Exchange]) -> Call:
        request = exchange.request
        # Masked before it is cut, since half a secret would not be recognised.
        response = self.mask(exchange.content[: 10 * MAX_RESPONSE].decode(errors="replace"))
        return Call(
            operation=exchange.operation.label,
            identity=exchange.identity,
            method=request.method,
            target=self.mask(request.target),
            headers=self._headers(exchange),
            body=self._body(exchange),
            status=exchange.status,
            content_type=self.mask(exchange.content_type),
            response=response[:MAX_RESPONSE] or self.mask(exchange.error or ""),
            curl=self.curl(exchange),
            takes=[
                Take(source.location, list(source.path), chain.index(source.exchange), expression)
                for source in request.sources
                if (expression := _expression(source))
            ],
            recipe=template_data(request.template, self.mask) if request.template else None,
        )

    def _body(self, exchange: Exchange) -> str | None:
        content = exchange.request.content
        return None if content is None else self.mask(content.decode(errors="surrogateescape"))

    def curl(self, exchange: Exchange) -> str:
        """One line for a POSIX shell. Credentials are left to environment variables."""
        request, body = exchange.request, self._body(exchange)
        words = ["curl", "-i", *(["-g"] if re.search(r"[\[\]{}]", request.target) else [])]
        words += (
            ["-I"]
            if request.method == "HEAD"
            else ["-X", shlex.quote(request.method)]
            if request.method != "GET" or body is not None
            else []
        )
        address, joint = (
            shlex.quote(self._url + self.mask(request.target)),
            "&" if "?" in request.target else "?",
        )
        secret_headers = []
        for credential in self._credentials if exchange.identity != "nobody" else ():
            value = f'"${variable(credential, exchange.identity)}"'
            if credential.startswith("?"):
                address, joint = address + shlex.quote(f"{joint}{credential[1:]}=") + value, "&"
            else:
                plain = re.fullmatch(r"[\w-]+", credential)
                secret_headers += [
                    "-H",
                    f'"{credential}: {value[1:]}' if plain else shlex.quote(f"{credential}: ") + value,
                ]
        words += [address, *secret_headers]
        for name, text in self._headers(exchange).items():
            if name != "Accept" or not text.startswith(("application/json", "*/*")):
                words += ["-H", shlex.quote(f"{name}: {text}" if text else f"{name};")]
        if body is None:
            return " ".join(words)
        if body.isprintable() and len(body) < MAX_ARGUMENT:
            return " ".join([*words, "--data-raw", shlex.quote(body)])
        data = body.encode(errors="surrogateescape")
        escaped = "".join(chr(b) if 32 <= b < 127 and chr(b) not in "%\\-" else f"\\{b:03o}" for b in data)
        return " ".join(["printf", shlex.quote(escaped), "|", *words, "--data-binary", "@-"])


def _expression(source: Source) -> str | None:
    """Where in the earlier exchange the value stands."""
    exchange, wanted = source.exchange, str(source.value)
    last = str(source.path[-1]).lower() if source.path else ""
    for side, value in (("$response.body", exchange.json), ("$request.body", exchange.request.body)):
        found = [keys for keys, item in _leaves(value, ()) if str(item) == wanted]
        if found:
            keys = min(
                found, key=lambda k: (len(k), not (k and last.endswith(k[-1].lower())), k[-1:] != ("id",))
            )
            return f"{side}#" + "".join("/" + key.replace("~", "~0").replace("/", "~1") for key in keys)
    for (location, name), item in exchange.request.parameters.items():
        if str(item) == wanted:
            return f"$request.{location}.{name}"
    return "$response.header.Location" if wanted in exchange.headers.get("location", "") else None


def _leaves(value: Any, keys: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], Any]]:
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _leaves(item, (*keys, str(key)))
    elif type(value) in (str, int):
        yield keys, value
