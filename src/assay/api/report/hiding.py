"""Keeping credentials out of reports: those that a run was given, those that it was sent, in any spelling."""

import base64
import html
import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import takewhile
from typing import Any
from urllib.parse import parse_qsl, quote, quote_plus

from assay.api.auth.masking import is_credential
from assay.api.http.exchange import Exchange
from assay.api.report.model import Call, Finding, Report
from assay.evidence.secrets import MASK, MIN_SECRET_LENGTH, is_secret_name, mask

# A value that only its field's name marks as secret may be a word such as "none" or "required".
MIN_LEARNT = 8
MAX_LEARNT = 2000
# A message that quotes a secret may have been cut in the middle of it.
MIN_PREFIX = 8
SURE_PREFIX = 16

_CUES = re.compile(rb"pass|pwd|secret|credential|authoriz|cookie|jwt|otp|token|session|key")
_is_secret_name = lru_cache(maxsize=4096)(is_secret_name)
_GO_ESCAPES = {ord(character): f"\\u{ord(character):04x}" for character in "<>&"}


def spellings(secret: str) -> set[str]:
    raw = secret.encode(errors="replace")
    in_json = {json.dumps(secret, ensure_ascii=ascii_only)[1:-1] for ascii_only in (True, False)}
    in_json |= {text.replace("/", "\\/") for text in in_json} | {t.translate(_GO_ESCAPES) for t in in_json}
    in_url = {quote(raw, safe=""), quote(raw), quote_plus(raw)}
    in_url |= {re.sub("%..", lambda escape: escape[0].lower(), text) for text in in_url}
    twice = {json.dumps(text)[1:-1] for text in in_json} | {quote(text, safe="") for text in in_url}
    return {secret, html.escape(secret), *in_json, *in_url, *twice, *_in_base64(raw)}


def _in_base64(raw: bytes) -> Iterator[str]:
    """The characters that depend on the secret alone, wherever it starts within the encoded bytes."""
    for encode in (base64.b64encode, base64.urlsafe_b64encode):
        yield encode(raw).decode()
        for shift, first in enumerate((0, 2, 3)):
            core = encode(bytes(shift) + raw).decode()[first : (shift + len(raw)) * 4 // 3]
            if len(core) >= MIN_LEARNT:
                yield from (core, quote(core, safe=""))


def secret_values(value: Any) -> Iterator[str]:
    """The strings that stand under secret-looking names."""
    pending = [(value, False)]
    while pending:
        item, secret = pending.pop()
        if isinstance(item, dict):
            # In {"token": {"value": ...}} the inner name says nothing.
            pending += [(v, _is_secret_name(k) or (secret and k == "value")) for k, v in item.items()]
        elif isinstance(item, list):
            pending += [(inner, secret) for inner in item]
        elif secret and isinstance(item, str):
            yield item


class Hider:
    def __init__(self, known: Iterable[str] = ()) -> None:
        self._spellings: list[str] = []
        self._secrets: set[str] = set()
        self._sorted = True
        self.add(known)

    def add(self, secrets: Iterable[str]) -> None:
        for secret in secrets:
            if len(secret) >= MIN_SECRET_LENGTH and secret not in self._secrets and secret != MASK:
                self._secrets.add(secret)
                self._spellings += spellings(secret)
                self._sorted = False

    def learn(self, exchange: Exchange) -> None:
        """Note what the server has issued, since it may come back under another name, or under none."""
        found = [value for name, value in exchange.headers.items() if name != "set-cookie" and hides(name)]
        found += [value.partition(" ")[2] for value in found]
        for cookie in exchange.headers.get("set-cookie", "").split("\n"):
            found += re.findall(r"^[^=;]*=([^;]*\d[^;]*|[^;]{16,})", cookie)
        if _CUES.search(exchange.content.lower()):
            # A message stands under the field's name too: {"password": ["This field is required."]}
            found += [value for value in secret_values(exchange.json) if exchange.ok or " " not in value]
            if "form-urlencoded" in exchange.content_type:
                found += secret_values(dict(parse_qsl(exchange.text)))
        # What the request chose is a made-up name or a hostile value, unless the run knows it for a secret.
        sent = exchange.request.target.encode(errors="replace") + (exchange.request.content or b"")
        issued = [v for v in found if len(v) >= MIN_LEARNT and v.encode(errors="replace")[:200] not in sent]
        self.add(issued[: max(0, MAX_LEARNT - len(self._secrets))])

    def known(self, text: str) -> str:
        """Only the secrets themselves. This may be applied to text that has been masked before."""
        if not self._sorted:
            self._spellings.sort(key=lambda spelling: (-len(spelling), spelling))
            self._sorted = True
        begun = [spelling for spelling in self._spellings if spelling[:MIN_PREFIX] in text]
        for spelling in begun:
            text = text.replace(spelling, MASK)
        for spelling in begun:
            text = _without_beginnings(text, spelling)
        return text

    def mask(self, text: str) -> str:
        """The secrets, and whatever looks like one."""
        return mask(self.known(text))

    def header(self, name: str, value: str) -> str:
        return MASK if hides(name) and name.lower() != "cookie" else self.mask(value)


def _without_beginnings(text: str, secret: str) -> str:
    start, tail = secret[:MIN_PREFIX], secret[MIN_PREFIX:]
    masked, *rest = text.split(start)
    for number, piece in enumerate(rest, 1):
        shared = len(list(takewhile(lambda pair: pair[0] == pair[1], zip(piece, tail, strict=False))))
        shown, after = start + piece[:shared], piece[shared:]
        is_cut = after.startswith(("...", "…")) or (not after and number == len(rest))
        # A secret may begin with an ordinary word, or be an address on the server.
        is_word = shown.isalpha() and shown.islower()
        hide = (len(shown) >= SURE_PREFIX or (is_cut and not is_word)) and "://" not in secret
        masked += (MASK if hide else shown) + after
    return masked


def hides(header: str) -> bool:
    """Whether a header's name says that its value is a credential."""
    public = header.lower().replace("_", "-").endswith(("idempotency-key", "page-token", "next-token"))
    return not public and (is_credential(header) or is_secret_name(header))


def hidden(report: Report, hider: Hider) -> Report:
    """The report without the secrets that were learnt only after a part of it had been written."""
    known = hider.known

    def call(one: Call) -> Call:
        return replace(
            one,
            target=known(one.target),
            headers={name: known(value) for name, value in one.headers.items()},
            body=one.body and known(one.body),
            response=known(one.response),
            curl=known(one.curl),
        )

    def finding(one: Finding) -> Finding:
        cases = [replace(case, detail=known(case.detail), curl=known(case.curl)) for case in one.cases]
        return replace(one, title=known(one.title), cases=cases, chain=list(map(call, one.chain)))

    return replace(
        report,
        operations=[replace(r, reason=r.reason and known(r.reason)) for r in report.operations],
        findings=list(map(finding, report.findings)),
        leftovers=[replace(left, name=known(left.name), why=known(left.why)) for left in report.leftovers],
        notes=list(map(known, report.notes)),
        error=report.error and known(report.error),
    )
