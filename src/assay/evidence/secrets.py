"""Recognising credentials and personal data by the name of their field, or by their shape."""

import re
import tomllib
from functools import cache, lru_cache
from importlib.resources import files
from itertools import pairwise

MASK = "[masked]"
MASKED_EMAIL = "masked@example.com"  # still an address, so that a check of its format holds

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
        r"()(?:\$(?:2[aby]|argon2(?:id|i|d)|scrypt|[156])\$|\bpbkdf2[_:-]\w{1,10}[$:])[\w$./+=,:-]{16,}",
        r"(://[^\s/:@]{1,200}:)[^\s/@]{1,200}(?=@)",
        rf"""(?i)({_NAME}\\?["']?\s?[:=]\s?\\?")(?:[^"\\\n]|\\[^"])+""",
        rf"(?i)({_NAME}'?\s?[:=]\s?')[^'\n]+",
        # In a connection string or a signed address, any name of a key or a signature.
        r"""(?i)((?:\b[a-z]{1,30}key|[?&;](?:key|sig|signature))=)[^\s&;"'\\]{8,}""",
        # Whoever has the address of a webhook can post to it.
        r"(?i)(://(?:hooks?\.[\w.-]{1,99}|[\w.-]{1,99}/(?:api/)?webhook\w{0,3}/[\w@-]{1,80})/(?:[\w@-]{1,80}/){0,4})"
        r"(?=[\w-]{0,80}\d)(?![\da-f-]{36})[\w-]{16,}",
        r"""(_(?:PASS|PW)=)[^\s&;"'\\]+""",
        rf"""(?i)({_NAME}=)[^\s&;"'\\]+""",
    )
]
_EMAIL = re.compile(
    r"(?<![\w.+-])[\w.+-]{1,64}@(?!(?:[\w-]{1,63}\.)?example\.(?:com|org|net)\b)(?:[a-z0-9-]{1,63}\.){1,8}[a-z]{2,24}\b",
    re.IGNORECASE,
)
_SSN_OR_IBAN = re.compile(
    r"(?<![\w-])(?:\d{3}-\d\d-\d{4}|[A-Z]{2}\d\d[A-Z0-9]{4}\d{7}[A-Z0-9]{0,16})(?![\w-])"
)


@cache
def _listed(name: str) -> frozenset[str]:
    entry = tomllib.loads(files(__package__).joinpath("words.toml").read_text(encoding="utf-8"))[name]
    return frozenset(entry.split() if isinstance(entry, str) else entry)


def _words(name: str) -> list[str]:
    found = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name[:200])
    return [re.sub(r"(?<=[^su])s$", "", word.lower()) for word in found]


def is_secret_name(name: str) -> bool:
    """Whether the field is surely a credential, as `password` is."""
    return _SECRET_NAME.search(name) is not None


@lru_cache(maxsize=8192)
def may_hold_secret(name: str) -> bool:
    """Whether what stands under it must not be shown, as with `password_hash` or `api_keys`."""
    words = _words(name)
    if is_secret_name(name):
        return True
    if not words or words[-1] in _listed("about_a_secret") or not _listed("paging").isdisjoint(words):
        return False
    qualified = any(
        a in _listed("qualifies_a_key") and b in ("key", "code", "hash", "string") for a, b in pairwise(words)
    )
    # As the last word only: `smtp_pass` is one, and `pass_rate` is not.
    return qualified or words[-1] in ("pass", "pw") or not _listed("secret").isdisjoint(words)


@lru_cache(maxsize=8192)
def is_personal_name(name: str) -> bool:
    words = _words(name)
    if any(" ".join(pair) in _listed("personal_pairs") for pair in pairwise(words)):
        return True
    return not _listed("personal").isdisjoint(words) and words[-1] not in _listed("about_a_secret") - {"date"}


def without_secret_shapes(text: str) -> str:
    for shape in _SHAPES:
        text = shape.sub(rf"\1{MASK}", text)
    return text


def without_personal_shapes(text: str) -> str:
    """Addresses at the domains reserved for examples are nobody's."""
    return _SSN_OR_IBAN.sub(MASK, _EMAIL.sub(MASKED_EMAIL, text) if "@" in text else text)
