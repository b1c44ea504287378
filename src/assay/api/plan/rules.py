"""The dependency rules. Each offers candidates with a confidence and a reason; none chooses."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from assay.api.plan.catalog import Catalog, plain_name, resource_schema
from assay.api.plan.inputs import Input, element, fields_of
from assay.api.plan.roles import Role
from assay.api.plan.routes import KEY_WORDS, Key, shape_of
from assay.api.plan.words import Words, canonical, singular, split, squash, vocabulary
from assay.openapi import Operation, Schema

LIST_DISCOUNT = 0.7
MAX_SIBLINGS = 3

PEOPLE_ROLES = vocabulary(
    "owner assignee author creator member collaborator reviewer approver manager follower recipient "
    "sender username login principal assigner reporter watcher maintainer"
)
# Ordinary attributes, which refer to nothing even where a collection happens to share their name.
_PLAIN = vocabulary(
    "name slug description comment label amount currency metadata email title body text message content "
    "status state type kind key token note value data version url path format limit page offset sort order "
    "size count search query filter secret password color code file image setting config language country "
    "address phone action event source target time date summary reason priority position scope permission"
)
_MEASURES = vocabulary("limit page offset size count time amount value position order priority version")
# These describe the resource that they stand in, whatever other resources their description mentions.
_OWN_WORDS = vocabulary(
    "name slug description title label email comments metadata context fullname displayname firstname "
    "lastname nickname loginname hostname filename"
)
_AFTER_OWN_NAME = re.compile(r"(?:\w+ is )?(?:the )?(\w+) ([a-z]+) (?:for|of|to)\b")
_OF = re.compile(
    r"^(?:\w+ ){0,4}?(?:id|identifier|uuid|name|slug|key|username|index)s? (?:of|for) (?:the |an? )?"
    r"(?:existing |parent |target )?((?:[a-z]+ ?){1,3})"
)
_PATH = re.compile(r"(?<![\w/:])(?:/[\w{}-]+)+")
_BEFORE = re.compile(r"^(?:\w+ ){0,4}?((?:[a-z]+ ){1,2})(?:id|identifier|uuid|name|slug)s?\b")


class Candidate(NamedTuple):
    producer: Operation
    rule: str
    confidence: float
    why: str
    value: str | None = None


def subject_words(name: str) -> tuple[Words, bool]:
    """`parent_task_ids` is about ("parent", "task"), and says that it is a key."""
    words = split(name)
    keyed = False
    while words and (singular(words[-1]) in KEY_WORDS or (keyed and words[-1] == "or")):
        words, keyed = words[:-1], True
    if not keyed and len(words) == 1 and (glued := re.fullmatch(r"(\w{3,})(?:name|uuid)s?", words[0])):
        return (glued[1],), True
    return words, keyed


def by_path(catalog: Catalog, operation: Operation, key: Key) -> Iterator[Candidate]:
    where = "/" + "/".join(key.collection)
    for creator in catalog.creators_at.get(key.collection, ()):
        yield Candidate(creator, "path", 1.0, f"it creates the items of {where}")
    for writer in catalog.routes.at(key.item, "POST", "PUT"):
        if writer is not operation and catalog.creates(writer):
            yield Candidate(writer, "path", 1.0, "it creates the item under a key that the client chooses")
    for lister in catalog.listers_at.get(key.collection, ()):
        yield Candidate(lister, "list", LIST_DISCOUNT + 0.05, f"it lists the items of {where}")
    # In /flows/name/{name} the word before the key says which key it is, not which collection.
    said = [word for word in canonical(key.noun) if word not in ("by", "find", "get")]
    says_key = all(word in KEY_WORDS or any(word in canonical(split(n)) for n in key.names) for word in said)
    says_key &= all(singular(word) == word for word in key.noun)
    for creator in catalog.creators_at.get(key.collection[:-1], ()) if key.noun else ():
        if says_key and (not catalog.routes.at(key.collection) or set(key.noun) <= KEY_WORDS):
            yield Candidate(creator, "path", 1.0, f"{where} looks up what it creates")
        elif not catalog.routes.at(key.collection):
            yield Candidate(creator, "token", 0.65, f"{where} stands below what it creates")


def by_sibling(catalog: Catalog, key: Key) -> Iterator[Candidate]:
    """`/sign/{name}` stores nothing, and acts on what `/keys/{name}` beside it does."""
    siblings = [
        creator
        for creator in catalog.item_creators.get(key.collection[:-1], ())
        if catalog.routes.keys[creator][-1].own in key.names
    ]
    for creator in siblings if len(siblings) <= MAX_SIBLINGS else ():
        yield Candidate(creator, "token", 0.6, "it has a key of that name, beside this path")


def by_noun(catalog: Catalog, words: Words, source: str, *, cap: float = 1.0) -> Iterator[Candidate]:
    for supplier, found in catalog.named(words):
        noun = " ".join(catalog.nouns[supplier])
        # A name that is only a noun's tail (`group`, for contact groups) is a weaker sign than the reverse.
        score = min(
            cap, found.score - 0.05 * (found.score == 0.7 and len(words) < len(catalog.nouns[supplier]))
        )
        why = f"{source} matches {noun} ({found.stage})"
        if catalog.creates(supplier):
            yield Candidate(supplier, "token", round(score, 2), why)
        elif found.score > 0.7:
            yield Candidate(supplier, "list", round(score * LIST_DISCOUNT, 2), f"{why}, which it lists")


def by_name(catalog: Catalog, item: Input) -> Iterator[Candidate]:
    words, keyed = subject_words(item.leaf)
    if item.location == "body" and squash(item.leaf) in _OWN_WORDS and item.schema.type == "string":
        return
    if keyed and not words and len(item.path) > 1 and squash(item.leaf) in ("id", "uuid"):
        words = split(item.path[-3 if item.path[-2] == "data" and len(item.path) > 2 else -2])
    if not words or not (keyed or item.location == "path" or _may_refer(item, words)):
        return
    for candidate in by_noun(catalog, words, f"`{item.name}`"):
        if keyed or "(stem)" not in candidate.why:
            yield candidate
    if singular(words[-1]) in PEOPLE_ROLES or words[-1] == "by":
        yield from _people(catalog, f"`{item.name}` is a person, and so")


def _people(catalog: Catalog, source: str) -> Iterator[Candidate]:
    exact = [c for c in by_noun(catalog, ("user",), source, cap=0.8) if "(containment)" not in c.why]
    yield from exact or by_noun(catalog, ("account",), source, cap=0.7)


def _may_refer(item: Input, words: Words) -> bool:
    many, head = item.schema.type == "array", singular(words[-1])
    numeric = element(item.schema).type == "integer" or element(item.schema).format == "uuid"
    if head != words[-1] and not many:
        return False
    return head not in _PLAIN or (numeric and (many or head not in _MEASURES))


def by_description(catalog: Catalog, item: Input) -> Iterator[Candidate]:
    if item.location == "body" and squash(item.leaf) in _OWN_WORDS:
        return
    for path in _PATH.findall(item.description[:300]):
        for lister in catalog.listers_at.get(shape_of(path), ()):
            yield Candidate(lister, "token", 0.8, f"the description of `{item.name}` names {path}")
    for phrase in _phrases(item.description[:160], squash(item.leaf)):
        source = f'"{" ".join(phrase)}" in the description of `{item.name}`'
        yield from (c for c in by_noun(catalog, phrase, source, cap=0.7) if "(containment)" not in c.why)
        if singular(phrase[-1]) in PEOPLE_ROLES:
            yield from (c._replace(confidence=min(c.confidence, 0.7)) for c in _people(catalog, source))


@lru_cache(maxsize=16384)
def _phrases(description: str, name: str) -> list[Words]:
    """What a description says the value names: "the id of a customer", "label ids", "the head branch"."""
    text = " ".join(re.findall(r"[a-z]+|[.,;(]", re.split(r"\.\s", description.lower())[0]))
    found: list[Words] = []
    if after := _OF.search(text):
        words = tuple(after[1].split())
        found += [words[:end] for end in range(len(words), 0, -1)]
    elif before := _BEFORE.search(text):
        words = tuple(before[1].split())
        found += [words, words[-1:]]
    elif (own := _AFTER_OWN_NAME.match(text)) and own[1] == name:
        found.append((own[2],))
    return list(dict.fromkeys(found))


def by_schema(catalog: Catalog, operation: Operation, item: Input) -> Iterator[Candidate]:
    """The input, or its twin in the response, is what another operation creates."""
    own = element(item.schema)
    if own.name and own.type == "object":
        for creator in _creators_of(catalog, own) if {"id", "uuid"} & own.properties.keys() else ():
            yield Candidate(creator, "schema", 1.0, f"`{item.name}` is a {own.name}, which it creates")
        return
    twin = resource_schema(operation.result_schema, catalog.nouns[operation])
    stripped = re.sub(r"[_-]?(?:id|Id|ID)(s?)$", r"\1", item.leaf)
    for name in item.path[:-1]:
        twin = element(fields_of(twin)[name]) if twin and name in fields_of(twin) else None
    field = (fields_of(twin).get(item.leaf) or fields_of(twin).get(stripped)) if twin else None
    if field is None or own.type == "object":
        return
    options = [option for option in (element(field), *element(field).variants) if option.name]
    for option in options:
        for creator in _creators_of(catalog, option):
            why = f"`{item.name}` comes back as a {option.name}, which it creates"
            yield Candidate(creator, "schema", 1.0, why)


def _creators_of(catalog: Catalog, schema: Schema) -> Sequence[Operation]:
    name = schema.name or ""
    return catalog.by_schema.get(name) or catalog.by_base.get(plain_name(name), ())


def by_collection(catalog: Catalog, operation: Operation, item: Input) -> Iterator[Candidate]:
    """With no key in the path, a bare `id` or `names` means the path's own collection."""
    words, keyed = subject_words(item.leaf)
    shape = catalog.routes.shapes[operation]
    if len(item.path) > 1 or shape[-1:] == ("{}",) or catalog.creates(operation):
        return
    if _lists_ids(item) and not catalog.routes.keys[operation]:
        for collection in (shape, shape[:-1]):
            for creator in catalog.creators_at.get(collection, ()):
                yield Candidate(creator, "token", 0.7, f"`{item.name}` lists ids of what it creates")
    is_id = singular("".join(split(item.leaf)[-1:])) in ("id", "uuid")
    for collection in (shape, shape[:-1]):
        for creator in catalog.creators_at.get(collection, ()):
            same = not words or canonical(words)[-1:] == canonical(catalog.nouns[creator])[-1:]
            if keyed and same and (item.required or (is_id and item.location == "body")):
                yield Candidate(creator, "path", 1.0, f"`{item.name}` picks one of what it creates")


def _lists_ids(item: Input) -> bool:
    """`ids`, or a list of integers whose name says nothing."""
    words, keyed = subject_words(item.leaf)
    anonymous = len(item.leaf) == 1 and element(item.schema).type == "integer"
    return item.schema.type == "array" and ((keyed and not words) or anonymous)


def by_own_response(catalog: Catalog, operation: Operation, item: Input) -> Iterator[Candidate]:
    """A list's filter can take its value from what the list gave without it."""
    if item.location == "query" and not item.required and operation in catalog.supplied:
        prefix, fields = catalog.outline(operation)
        if catalog.roles[operation] is Role.READ and "0" in prefix and item.path in fields:
            value = "$response.body#/" + "/".join((*prefix, item.leaf))
            yield Candidate(operation, "response", 0.6, f"its own items have `{item.name}`", value)
