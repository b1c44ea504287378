"""Recognising credentials by their name or shape, and taking them out of text."""

import json
import re
from collections.abc import Iterable
from typing import Any
from urllib.parse import quote, quote_plus

MASK = "[masked]"
# Anything shorter would match ordinary words.
MIN_SECRET_LENGTH = 4

_NAME = (
    r"(?:pass(?:word|wd|phrase)(?:[_-]?confirm\w{0,6}|\d)?|pwd|secret|credentials?|authorization|cookie|jwt|otp"
    r"|(?<!page)(?<!page[_-])(?<!next)(?<!next[_-])token|session[_-]?id"
    r"|(?:api|access|secret|private|auth|subscription)[_-]?key)"
)
_SECRET_NAME = re.compile(rf"{_NAME}$", re.IGNORECASE)
# Each keeps its first group, and loses the rest.
_SHAPES = [
    re.compile(pattern)
    for pattern in (
        r"(?s)()-----BEGIN [A-Z ]{0,30}PRIVATE KEY-----.*?(?:-----END [A-Z ]{0,30}PRIVATE KEY-----|$)",
        r"\b((?:Bearer|Basic|Token|token) )(?=[\w.~+/-]{0,200}(?:[\d=]|[a-z][A-Z]))[\w.~+/-]{8,}=*",
        r"()(?<![\w-])eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*",
        r"()\b(?:sk[-_]|gh[pousr]_|github_pat_|glpat-|xox[abprs]-|AKIA|AIza)[\w-]{16,}",
        r"(://[^\s/:@]{1,200}:)[^\s/@]{1,200}(?=@)",
        rf"""(?i)({_NAME}\\?["']?\s?[:=]\s?\\?")(?:[^"\\\n]|\\[^"])+""",
        rf"(?i)({_NAME}'?\s?[:=]\s?')[^'\n]+",
        rf"""(?i)({_NAME}=)[^\s&;"'\\]+""",
    )
]


def is_secret_name(name: str) -> bool:
    return _SECRET_NAME.search(name) is not None


def mask(text: str, known: Iterable[str] = ()) -> str:
    """Hide the known secrets, also where escaped for JSON or a URL, and whatever looks like one."""
    long_enough = [secret for secret in known if len(secret) >= MIN_SECRET_LENGTH]
    spellings = {
        spelling
        for secret in long_enough
        for raw in [secret.encode(errors="replace")]
        for spelling in (secret, json.dumps(secret)[1:-1], quote(raw, safe=""), quote_plus(raw))
    }
    for spelling in sorted(spellings, key=lambda spelling: (-len(spelling), spelling)):
        text = text.replace(spelling, MASK)
    for shape in _SHAPES:
        text = shape.sub(rf"\1{MASK}", text)
    return text


def without_secrets(value: Any, found: list[str], *, secret: bool = False) -> Any:
    """A copy of a JSON value with the strings under secret names masked. They are added to `found`."""
    if isinstance(value, dict):
        return {key: without_secrets(item, found, secret=is_secret_name(key)) for key, item in value.items()}
    if isinstance(value, list):
        return [without_secrets(item, found, secret=secret) for item in value]
    if secret and isinstance(value, str) and value:
        found.append(value)
        return MASK
    return value
