"""Names as words, and how alike two names are."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

import inflection
import Stemmer

Words = tuple[str, ...]

_BOUNDARY = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z](?!s\b|s[A-Z_])[a-z])")
_STEMMER = Stemmer.Stemmer("english", 0)

# Words of the trade that the inflection library's rules get wrong.
_SINGULARS = {
    "criteria": "criterion",
    "bases": "base",
    "leaves": "leave",
    **{f"{word}s": word for word in ("cache", "cookie", "drive", "cave", "niche", "tie", "lease", "save")},
    **{word: word for word in ("metadata", "sms", "dns", "tls", "https", "cors", "os", "aws", "as", "is")},
}
ABBREVIATIONS = {
    "acct": "account", "addr": "address", "admin": "administrator", "app": "application",
    "attr": "attribute", "auth": "authentication", "cat": "category", "cert": "certificate",
    "cfg": "configuration", "cmd": "command", "conf": "configuration", "config": "configuration",
    "conn": "connection", "cred": "credential", "cust": "customer", "db": "database",
    "dept": "department", "desc": "description", "dest": "destination", "dir": "directory",
    "doc": "document", "emp": "employee", "env": "environment", "grp": "group", "img": "image",
    "info": "information", "lang": "language", "lib": "library", "loc": "location", "msg": "message",
    "ns": "namespace", "num": "number", "org": "organization", "organisation": "organization",
    "param": "parameter", "perm": "permission", "pkg": "package", "prod": "product", "proj": "project",
    "qty": "quantity", "ref": "reference", "repo": "repository", "spec": "specification", "src": "source",
    "sub": "subscription", "svc": "service", "tx": "transaction", "txn": "transaction", "usr": "user",
    "var": "variable", "ver": "version", "vol": "volume",
}  # fmt: skip

_SUFFIXES = [
    ("list", "response"),
    ("list", "result"),
    ("paged", "result"),
    *((word,) for word in ("request", "response", "dto", "model", "input", "output", "command", "query")),
    *((word,) for word in ("event", "payload", "body", "result", "create", "update", "patch", "delete")),
]
_PREFIXES = {"create", "update", "patch", "delete", "add", "remove", "get", "list", "search", "find", "fetch"}


def vocabulary(text: str) -> frozenset[str]:
    return frozenset(text.split())


@lru_cache(maxsize=65536)
def split(name: str) -> Words:
    """`categoryId`, `category_id` and `Category-ID` are all ("category", "id")."""
    spaced = _BOUNDARY.sub(" ", unicodedata.normalize("NFC", name))
    return tuple(re.findall(r"[^\W_]+", spaced.lower()))


@lru_cache(maxsize=65536)
def squash(name: str) -> str:
    """A name with its case and separators gone."""
    return "".join(split(name))


@lru_cache(maxsize=65536)
def singular(word: str) -> str:
    if word in _SINGULARS:
        return _SINGULARS[word]
    return (inflection.singularize(word) if word.endswith(("s", "a", "i", "n", "e")) else word) or word


@lru_cache(maxsize=65536)
def canonical(words: Words) -> Words:
    """Singular, and with abbreviations written out."""
    return tuple(ABBREVIATIONS.get(singular(word), singular(word)) for word in words)


@lru_cache(maxsize=65536)
def stem(word: str) -> str:
    return str(_STEMMER.stemWord(word))


class Match(NamedTuple):
    score: float
    stage: str


@lru_cache(maxsize=65536)
def match(left: Words, right: Words) -> Match | None:
    """The first of five stages at which two names agree."""
    if not left or not right:
        return None
    if "".join(left) == "".join(right):
        return Match(1.0, "exact")
    if "".join(map(singular, left)) == "".join(map(singular, right)):
        return Match(0.95, "singular and plural")
    left, right = canonical(left), canonical(right)
    if "".join(left) == "".join(right):
        return Match(0.85, "abbreviation")
    stems = [stem(word) for word in left]
    if stems == [stem(word) for word in right] and len("".join(stems)) >= 3:
        return Match(0.80, "stem")
    short, long = sorted((left, right), key=len)
    # In `per_page` the page is a unit of measure, not a resource that is referred to.
    starts = [at for at in range(len(long)) if long[at : at + len(short)] == short]
    if any(at == 0 or long[at - 1] != "per" for at in starts):
        return Match(0.70, "containment")
    return None


@lru_cache(maxsize=65536)
def base_name(name: str) -> str:
    """What `CreateUserRequest` and `UserResponse` have in common."""
    words = split(name)
    while True:
        shorter = [words[: -len(suffix)] for suffix in _SUFFIXES if words[-len(suffix) :] == suffix]
        shorter += [words[1:]] if words and words[0] in _PREFIXES else []
        rest = next((option for option in shorter if len("".join(option)) >= 2), None)
        if rest is None:
            return "".join(word.capitalize() for word in words)
        words = rest
