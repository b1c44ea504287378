"""Finding the resource in a response, and the field of it that an input asks for.

The planner applies this to a sketch made from a schema, and the runner to real responses.
"""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

from assay.api.plan.inputs import fields_of
from assay.api.plan.routes import KEY_WORDS
from assay.api.plan.words import Words, canonical, match, singular, split, squash, vocabulary
from assay.openapi import Schema

Path = tuple[str, ...]
UUID = re.compile(r"[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}", re.IGNORECASE)

ENVELOPES = vocabulary("data result results item items value values content records entries payload response")
_IDS = ("id", "uuid", "guid", "uid", "pk", "sid", "gid", "identifier")
_NAMES = ("name", "login", "username", "slug", "key", "handle", "code", "ref", "path", "title", "tag")
_SYNONYMS = {
    "username": ("login", "handle", "name"),
    "login": ("username",),
    "index": ("number", "iid"),
    "number": ("index", "iid"),
    "sha": ("hash", "id"),
}
_BLANKS: dict[str | None, Any] = {"integer": 0, "number": 0, "boolean": False}


def sketch(schema: Schema | None, depth: int = 3) -> Any:
    """A blank value with the schema's outline."""
    if schema is None:
        return None
    if schema.type == "array":
        return [sketch(schema.items, depth - 1)] if depth else []
    fields = fields_of(schema)
    if not fields and schema.type != "object":
        return _BLANKS.get(schema.type, "")
    if any(squash(name) in _IDS for name in fields):
        depth = min(depth, 2)
    return {name: sketch(field, depth - 1) for name, field in fields.items()} if depth else {}


def envelope(value: Any, noun: Words) -> str | None:
    """The key under which an object wraps the one resource that it is about."""
    if not isinstance(value, dict) or any(squash(key) in (*_IDS, "name", "slug") for key in value):
        return None
    inner = sorted(key for key, item in value.items() if isinstance(item, dict))
    named = [key for key in inner if canonical(split(key))[-1:] == canonical(noun)[-1:]]
    usual = [key for key in inner if key.lower() in ENVELOPES or key == "metadata"]
    return next(iter(named + usual + (inner if len(value) == 1 else [])), None)


def listing(value: Any, noun: Words, depth: int = 2) -> tuple[Path, list[Any]] | None:
    """Where a response keeps its list of resources, and that list."""
    if isinstance(value, list):
        return (), value
    if not isinstance(value, dict) or not depth or any(squash(key) in _IDS for key in value):
        return None
    lists = sorted(key for key, item in value.items() if isinstance(item, list))
    named = [key for key in lists if canonical(split(key))[-1:] == canonical(noun)[-1:]]
    usual = [key for key in lists if key.lower() in ENVELOPES]
    only = lists if len(lists) == 1 and all(isinstance(item, dict) for item in value[lists[0]]) else []
    for key in named + usual + only:
        return (key,), value[key]
    for key in sorted(value):
        if key.lower().strip("_") in ENVELOPES | {"embedded"} and (
            inner := listing(value[key], noun, depth - 1)
        ):
            return (key, *inner[0]), inner[1]
    return None


def scalars(value: Any, path: Path = (), depth: int = 3) -> Iterator[tuple[Path, Any]]:
    """Each string and integer in an object, by its path. Lists hold other resources and are left out."""
    if isinstance(value, dict):
        for key, item in value.items() if depth else ():
            yield from scalars(item, (*path, key), depth - 1)
    elif type(value) in (str, int):
        yield path, value


def record(value: Any, noun: Words) -> dict[Path, Any]:
    """A resource's fields, with those inside its envelope lifted to the top."""
    wrapper = envelope(value, noun)
    if wrapper is None:
        return dict(scalars(value, () if isinstance(value, dict) else ("id",)))
    rest = {key: item for key, item in value.items() if key != wrapper}
    inner, own_id = value[wrapper], (*canonical(noun)[-1:], "id")
    # In {"run": {"info": {"run_id": ...}}} the resource's own keys stand one level further down.
    heads = [part for part in inner.values() if isinstance(part, dict) and own_id in map(split, part)]
    head = heads[0] if len(heads) == 1 and not any(split(key) in (own_id, ("id",)) for key in inner) else {}
    return dict(scalars(rest)) | dict(scalars(head)) | dict(scalars(inner))


def key_fields(
    name: str, schema: Schema, noun: Words, fields: Mapping[Path, Any], *, own: bool
) -> list[Path]:
    """The fields that may supply an input, likeliest first.

    `own` says that the input names the resource itself, so that any of its keys may do.
    """
    numeric, uuid = schema.type in ("integer", "number"), schema.format == "uuid"
    id_is_text = any(isinstance(fields.get((key,)), str) for key in _IDS)
    ids_first = numeric or uuid or id_is_text
    ranked = []
    for path, value in fields.items():
        if numeric and not str(value).isdecimal():
            continue
        if uuid and value != "" and not UUID.fullmatch(str(value)):
            continue
        if rank := _rank(name, noun, path, own, ids_first):
            ranked.append((-rank, len(path), path))
    return [path for *_, path in sorted(ranked)]


@lru_cache(maxsize=262144)
def _rank(name: str, noun: Words, path: Path, own: bool, ids_first: bool) -> int:
    """From 100, for a field of the input's very name, down to 0 for one that cannot supply it."""
    words = split(name)
    usual = (*_IDS, "number", *_NAMES) if ids_first else (*_NAMES, *_IDS, "number")
    is_an_owner = len(words) > 1 and words[-1] == "owner"
    wanted = "owner" if is_an_owner else "".join(words[:-1]) + singular("".join(words[-1:]))
    if len(path) > 1:
        return _rank_nested(wanted, path, usual, own=own)
    leaf = squash(path[0])
    if leaf in (wanted, "".join(words)):
        return 50 if own and _points_away(words, noun) else 100
    # As `owner_name` is of `owner`.
    if leaf.startswith(wanted) and (key := leaf.removeprefix(wanted)) in usual:
        return 84 - usual.index(key)
    return _rank_as_own_key(words, wanted, noun, path[0], usual) if own else 0


def _rank_nested(wanted: str, path: Path, usual: Words, *, own: bool) -> int:
    """`owner.id` for `owner_id`, then `owner.login` for `owner`, then a telling name at any depth."""
    holder, leaf, is_direct = squash(path[-2]), squash(path[-1]), len(path) == 2
    if is_direct and holder + leaf == wanted:
        return 85
    if is_direct and holder == wanted and leaf in usual:
        return (40 if own else 80) - usual.index(leaf)
    return 65 if leaf == wanted and wanted not in KEY_WORDS | set(_NAMES) else 0


def _points_away(words: Words, noun: Words) -> bool:
    """A producer's own `parent_id` names its parent, where the input wants the producer itself."""
    is_anothers_id = words[-1] in _IDS and len(words) > 1 and not match(words[:-1], noun[1 - len(words) :])
    return is_anothers_id or words[0] == "parent"


def _rank_as_own_key(words: Words, wanted: str, noun: Words, field: str, usual: Words) -> int:
    """The sort of key that the input's name ends in, then a synonym, then any usual key."""
    leaf, resource = squash(field), canonical(noun)[-1:]
    # A pet's `pet_name` is its `name`.
    key = split(field)[-1] if resource and canonical(split(field))[-2:-1] == resource else leaf
    if leaf in _SYNONYMS.get(wanted, ()) or leaf in _SYNONYMS.get("".join(words[-1:]), ()):
        return 88 - (leaf in ("name", "id"))
    if key in usual and (wanted.endswith(key) or words[:1] == (key,)):
        return 90 if key == leaf else 89
    if key in usual:
        return 60 - usual.index(key)
    return 30 if wanted in _NAMES and leaf.endswith(wanted) else 0
