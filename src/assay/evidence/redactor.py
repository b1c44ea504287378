"""The one redactor. It is told each secret where that enters, and hides it in any spelling."""

import base64
import html
import json
import re
from collections.abc import Iterable, Iterator
from itertools import takewhile
from typing import Any
from urllib.parse import quote, quote_plus

from assay.evidence.secrets import MASK, is_secret_name, may_hold_secret, without_secret_shapes

MIN_SECRET_LENGTH = 4  # Anything shorter would match ordinary words.
# A value that only its field's name marks as secret may be a word such as "none" or "required".
MIN_LEARNT = 8
MAX_LEARNT = 2000
# A message that quotes a secret may have been cut in the middle of it.
MIN_PREFIX = 8
SURE_PREFIX = 16

MAX_LABEL = 80

_LABELS = ("name", "key", "label", "variable", "header", "setting")
_VALUES = ("value", "values", "val", "data", "content", "default")
_VARIABLE = re.compile(r"[A-Z\d_]+_(?:KEY|DSN|SALT|PAT|PW|AUTH|WEBHOOK)(?:_[A-Z\d]+)?")
_SECRET_FLAG = re.compile(r"mask|secret|secure|sensitive|encrypt|password|hidden|confidential", re.IGNORECASE)
_GO_ESCAPES = {ord(character): f"\\u{ord(character):04x}" for character in "<>&"}


class Redactor:
    def __init__(self, known: Iterable[str] = ()) -> None:
        self._secrets: set[str] = set()
        self._unspelled: list[str] = []
        self._spellings: dict[str, list[tuple[str, str]]] = {}  # with their secrets, by how they begin
        self._learnt = 0
        self.add(*known)

    def __iter__(self) -> Iterator[str]:
        return iter(sorted(self._secrets))

    def __contains__(self, value: object) -> bool:
        return value in self._secrets

    def add(self, *secrets: str | None) -> None:
        """Values that are secret for where they come from."""
        for secret in secrets:
            if secret and secret != MASK and secret not in self._secrets:
                self._secrets.add(secret)
                self._unspelled += [secret] if len(secret) >= MIN_SECRET_LENGTH else []

    def suspect(self, values: Iterable[str]) -> None:
        """Values that only a name marks as secret. They may come back under another name, or under none."""
        for value in values:
            if len(value) >= MIN_LEARNT and value not in self._secrets and self._learnt < MAX_LEARNT:
                self._learnt += 1
                self.add(value)

    def known(self, text: str, *, is_whole: bool = False) -> str:
        """Without the secrets themselves; and unless the text `is_whole`, without any that was cut short."""
        while self._unspelled:
            secret = self._unspelled.pop()
            for spelling in spellings(secret):
                self._spellings.setdefault(spelling[:MIN_PREFIX], []).append((spelling, secret))
        begun = [pair for start, pairs in self._spellings.items() if start in text for pair in pairs]
        begun.sort(key=lambda pair: (-len(pair[0]), pair))
        for spelling, _ in begun:
            text = text.replace(spelling, MASK)
        for spelling, secret in () if is_whole else begun:
            # A secret may be an address on the server, which others begin like.
            text = text if "://" in secret else _without_beginnings(text, spelling)
        return text

    def mask(self, text: str) -> str:
        """Without the secrets, and whatever looks like one."""
        return without_secret_shapes(self.known(text))


def mask(text: str, known: Iterable[str] = ()) -> str:
    return Redactor(known).mask(text)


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


def _without_beginnings(text: str, secret: str) -> str:
    start, tail = secret[:MIN_PREFIX], secret[MIN_PREFIX:]
    masked, *rest = text.split(start)
    for number, piece in enumerate(rest, 1):
        shared = len(list(takewhile(lambda pair: pair[0] == pair[1], zip(piece, tail, strict=False))))
        shown, after = start + piece[:shared], piece[shared:]
        is_cut = after.startswith(("...", "…")) or (not after and number == len(rest))
        is_word = shown.isalpha() and shown.islower()  # A secret may begin with an ordinary one.
        masked += (MASK if len(shown) >= SURE_PREFIX or (is_cut and not is_word) else shown) + after
    return masked


def _is_word(text: str) -> bool:
    """As in a list of two field names."""
    return re.fullmatch(r"[a-z_]+", text) is not None


def _labels_a_secret(label: str) -> bool:
    """In the name of an environment variable, as in STRIPE_KEY, fewer words are innocent."""
    return len(label) < MAX_LABEL and (may_hold_secret(label) or _VARIABLE.fullmatch(label) is not None)


def _flags_a_secret(field: tuple[str, Any]) -> bool:
    """As `"masked": true` and `"type": "SecureString"` do."""
    name, value = field
    said = name if value is True else value if name.lower() in ("type", "kind") else None
    return isinstance(said, str) and _SECRET_FLAG.search(said[:MAX_LABEL]) is not None


def _is_about_a_secret(record: dict[str, Any]) -> bool:
    labels = (item for key, item in record.items() if key.lower() in _LABELS and isinstance(item, str))
    return any(map(_labels_a_secret, labels)) or any(map(_flags_a_secret, record.items()))


def without_secrets(value: Any, found: list[str], *, secret: bool = False) -> Any:
    """A copy of a JSON value with the strings under secret names masked. They are added to `found`."""
    if isinstance(value, dict):
        # In {"token": {"value": ...}} and {"name": "DB_PASSWORD", "value": ...} the inner name says nothing.
        inner = {key for key in value if key.lower() in _VALUES}
        inner = {*inner, "key"} if secret else inner if inner and _is_about_a_secret(value) else set()
        return {
            key: without_secrets(item, found, secret=key in inner or may_hold_secret(key))
            for key, item in value.items()
        }
    if isinstance(value, list):
        is_pair = len(value) == 2 and all(isinstance(item, str) for item in value)
        if (
            is_pair
            and not secret
            and len(value[0]) < MAX_LABEL
            and is_secret_name(value[0])
            and not _is_word(value[1])
        ):
            return [value[0], without_secrets(value[1], found, secret=True)]
        return [without_secrets(item, found, secret=secret) for item in value]
    if secret and isinstance(value, str) and value:
        found.append(value)
        return MASK
    return value
