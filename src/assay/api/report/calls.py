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
from assay.api.report.model import Call, Take
from assay.api.report.privacy import fields_at_issue, outline, without_quoted_records, without_quoted_secrets
from assay.api.scenario.contents import with_row_at_fault_first
from assay.api.scenario.model import Scenario
from assay.api.scenario.stored import expectation_data, scenario_data
from assay.evidence.secrets import MASK

MAX_RESPONSE = 2000
# Linux takes 128 kB in one argument. The shell's own printf has no such limit.
MAX_ARGUMENT = 30_000


def variable(credential: str, identity: str = "user") -> str:
    """The environment variable that stands for a credential: Authorization is ASSAY_AUTHORIZATION."""
    name = re.sub(r"[^A-Z0-9]+", "_", credential.upper()).strip("_")
    return f"ASSAY_{'OTHER_' * (identity == 'other')}{name}"


class Transcriber:
    """`token` marks the records that the run made. Those of others are shown only in outline."""

    def __init__(
        self,
        url: str,
        secrets: Secrets,
        credentials: Sequence[str],
        common: Mapping[str, str],
        token: str = "",
    ) -> None:
        self._url, self.credentials, self._common, self._token = url, credentials, common, token
        self.secrets, self.mask = secrets, secrets.mask

    @classmethod
    def of(cls, runner: Runner) -> "Transcriber":
        private = runner.session.private
        credentials = [*private.headers, *(f"?{name}" for name in private.query)]
        common = runner.session.common.headers
        return cls(runner.client.base, runner.secrets, credentials, common, runner.names.token)

    def _is_own(self, value: Any) -> bool:
        return bool(self._token) and isinstance(value, str) and self._token in value.lower()

    def _masked(self, value: Any) -> Any:
        return self.secrets.known(value, is_whole=True) if isinstance(value, str) else value

    def prose(self, text: str, exchange: Exchange, expect: Expectation | None) -> str:
        """A message about an answer may quote more of a record than the field at issue."""
        if exchange.ok:
            text = without_quoted_records(text, fields_at_issue(expect), self._is_own)
        return without_quoted_secrets(self.mask(text), exchange, self._is_own)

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
        return {name: self.secrets.header(name, value) for name, value in sent.items()}

    def calls(self, chain: Sequence[Exchange], subject: Exchange, expect: Expectation | None) -> list[Call]:
        """`expect` is what the subject's answer failed."""
        return [self._call(exchange, chain, expect, is_subject=exchange is subject) for exchange in chain]

    def _call(
        self, exchange: Exchange, chain: Sequence[Exchange], expect: Expectation | None, *, is_subject: bool
    ) -> Call:
        request = exchange.request
        shown = with_row_at_fault_first(exchange, expect) if is_subject and expect else exchange
        text = outline(shown, fields_at_issue(expect), self._is_own, shows_text=is_subject)
        # Masked before it is cut, since half a secret would not be recognised.
        response = self.mask(text[: 10 * MAX_RESPONSE])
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
            if text == MASK and name in self._common:
                words += ["-H", shlex.quote(f"{name}: ") + f'"${variable(name)}"']
            elif name != "Accept" or not text.startswith(("application/json", "*/*")):
                words += ["-H", shlex.quote(f"{name}: {text}" if text else f"{name};")]
        if body is None:
            return " ".join(words)
        if body.isprintable() and len(body) < MAX_ARGUMENT:
            return " ".join([*words, "--data-raw", shlex.quote(body)])
        data = body.encode(errors="surrogateescape")
        escaped = "".join(chr(b) if 32 <= b < 127 and chr(b) not in "%\\-" else f"\\{b:03o}" for b in data)
        return " ".join(["printf", shlex.quote(escaped), "|", *words, "--data-binary", "@-"])
