"""Exchanges as calls that a person or a program can make again."""

import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from assay.api.auth.masking import Secrets
from assay.api.engine.runner import Runner
from assay.api.http.exchange import Exchange
from assay.api.http.references import map_leaves, plain
from assay.api.oracles.expectations import Expectation
from assay.api.report.hiding import Hider
from assay.api.report.model import Call, Take
from assay.api.scenario.model import Scenario
from assay.api.scenario.stored import expectation_data, scenario_data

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
        self._url, self.credentials, self._common = url, credentials, common
        self.hider = Hider(secrets)
        self.mask = self.hider.mask

    @classmethod
    def of(cls, runner: Runner) -> "Transcriber":
        private = runner.session.private
        credentials = [*private.headers, *(f"?{name}" for name in private.query)]
        return cls(runner.client.base, runner.secrets, credentials, runner.session.common.headers)

    def _masked(self, value: Any) -> Any:
        return self.hider.known(value) if isinstance(value, str) else value

    def masked(self, scenario: Scenario) -> Scenario:
        return Scenario([step.mapped(self._masked) for step in scenario.steps])

    def scenario(self, scenario: Scenario) -> list[dict[str, Any]]:
        return scenario_data(self.masked(scenario))

    def expectation(self, expect: Expectation) -> dict[str, Any]:
        """With the values that it had in the run. An earlier exchange stands as its operation."""

        def shown(value: Any, _: object) -> Any:
            return value.operation.label if isinstance(value, Exchange) else self._masked(value)

        return expectation_data(replace(expect, **map_leaves(plain(expect.arguments), shown)))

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
                Take(
                    source.location,
                    list(source.path),
                    chain.index(source.exchange),
                    source.reference.expression,
                )
                for source in request.sources
                if source.exchange in chain
            ],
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
        for credential in self.credentials if exchange.identity != "nobody" else ():
            value = f'"${variable(credential, exchange.identity)}"'
            if credential.startswith("?"):
                address, joint = address + shlex.quote(f"{joint}{credential[1:]}=") + value, "&"
            else:
                bare = re.fullmatch(r"[\w-]+", credential)
                secret_headers += [
                    "-H",
                    f'"{credential}: {value[1:]}' if bare else shlex.quote(f"{credential}: ") + value,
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
