"""Choosing one producer for each input, from what the rules offer."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from assay.api.plan import rules
from assay.api.plan.catalog import Catalog
from assay.api.plan.inputs import Input, element
from assay.api.plan.model import Binding
from assay.api.plan.records import key_fields
from assay.api.plan.roles import Role
from assay.api.plan.routes import Key, Shape
from assay.api.plan.rules import Candidate
from assay.api.plan.words import canonical, split, squash
from assay.openapi import Operation

MAX_ALTERNATIVES = 8
RIVAL_DISCOUNT = 0.85
MISMATCH_DISCOUNT = 0.6

_RULE_ORDER = ("configuration", "link", "path", "schema", "token", "list", "response")


class _Entry(NamedTuple):
    rank: tuple[bool, int, float]
    tie: tuple[bool, bool, int, str]
    candidate: Candidate
    value: str


@dataclass
class _Contest:
    entries: Sequence[_Entry]
    prefixes: set[Shape]  # of the candidates' paths
    winners: dict[Shape, Binding] = field(default_factory=dict)  # by the longest of those that the asker has


class Binder:
    def __init__(
        self,
        catalog: Catalog,
        inputs: Mapping[Operation, Sequence[Input]],
        declared: Mapping[tuple[Operation, str], Sequence[Candidate]],
    ) -> None:
        self._catalog, self._inputs, self._declared = catalog, inputs, declared
        self._values: dict[tuple[object, ...], str | None] = {}
        self._contests: dict[tuple[object, ...], _Contest] = {}
        self._offers: dict[tuple[object, ...], list[Candidate]] = {}

    def bind(self, operation: Operation) -> list[Binding]:
        keys = {name: key for key in self._catalog.routes.keys[operation] for name in key.names}
        bindings: list[Binding] = []
        whole: set[tuple[str, ...]] = set()
        for item in self._inputs[operation]:
            key = keys.get(item.leaf) if item.location == "path" else None
            if item.location == "body" and any(item.path[:end] in whole for end in range(1, len(item.path))):
                continue
            chooses = (
                key
                and self._catalog.creates(operation)
                and key.item == self._catalog.routes.shapes[operation]
            )
            if chooses:
                continue
            offered = self.offers(operation, key) if key else self._for_field(operation, item)
            candidates = [*self._declared.get((operation, item.name), ()), *offered]
            if key and item.leaf != key.own and (item.schema.enum or _follows_own(item.leaf, key)):
                candidates = [c for c in candidates if c.value]
            if candidates:
                bindings.append(
                    self._choose(
                        operation, item, candidates, own=not key or (key.own or key.names[-1]) == item.leaf
                    )
                )
                whole.add(item.path if item.location == "body" else ())
        return sorted(bindings, key=lambda b: (b.input.location != "path", b.input.location, b.input.path))

    def offers(self, operation: Operation, key: Key) -> list[Candidate]:
        found = tuple(c for c in rules.by_path(self._catalog, operation, key) if c.producer is not operation)
        name = key.own or key.names[-1]
        item = next((i for i in self._inputs[operation] if i.location == "path" and i.leaf == name), None)
        asked = key, found, item and item.description
        if asked not in self._offers:
            self._offers[asked] = self._with_guesses(key, item, found)
        return self._offers[asked]

    def _with_guesses(self, key: Key, item: Input | None, found: Sequence[Candidate]) -> list[Candidate]:
        catalog = self._catalog
        guessed = list(rules.by_noun(catalog, key.noun, f"/{key.collection[-1]}")) if key.noun else []
        if item:
            guessed += [*rules.by_name(catalog, item), *rules.by_description(catalog, item)]
        guessed += rules.by_sibling(catalog, key)
        # What lives below this key cannot supply it.
        guessed = [c for c in guessed if catalog.routes.shapes[c.producer][: len(key.item)] != key.item]
        if any(c.rule == "path" for c in found):
            made = {
                resource.name
                for c in found
                if (resource := catalog.supplied.get(c.producer)) and resource.name
            }
            guessed = [c for c in guessed if (t := catalog.supplied[c.producer]) and t.name in made]
        return [*found, *guessed]

    def _for_field(self, operation: Operation, item: Input) -> Iterator[Candidate]:
        catalog, schema = self._catalog, element(item.schema)
        if item.location in ("header", "cookie") and not item.required:
            return
        if schema.type == "boolean" or schema.enum or schema.format.startswith(("date", "bin", "byte")):
            return
        found = list(rules.by_schema(catalog, operation, item)) if item.location == "body" else []
        if schema.type != "object" and not self._is_own_key(operation, item):
            found += [*rules.by_collection(catalog, operation, item), *rules.by_name(catalog, item)]
            if item.description and (item.location == "body" or item.required):
                found += rules.by_description(catalog, item)
        to_parent = split(item.leaf)[:1] == ("parent",)
        if to_parent and catalog.creates(operation) and not rules.subject_words(item.leaf)[0][1:]:
            found.append(Candidate(operation, "token", 0.8, f"`{item.name}` is another of its own kind"))
        for candidate in found:
            if candidate.producer is not operation or (
                not item.required and (to_parent or candidate.rule == "schema")
            ):
                yield candidate
        yield from rules.by_own_response(catalog, operation, item)

    def _is_own_key(self, operation: Operation, item: Input) -> bool:
        """`name`, `tag_name` in POST /tags and `new_name` anywhere name what is made, not what exists."""
        words, keyed = rules.subject_words(item.leaf)
        if (
            split(item.leaf)[:1] == ("new",)
            and item.schema.type == "string"
            and words[-1] not in ("owner", "parent")
        ):
            return True
        if item.location != "body":
            return False
        role, noun = self._catalog.roles[operation], canonical(self._catalog.nouns[operation])
        if role in (Role.SIGN_UP, Role.LOG_IN):
            return squash(item.leaf)[-2:] != "id"
        if role is Role.CREATE and item.schema.type == "string" and canonical(split(item.name)) == noun:
            return True
        makes = role is Role.CREATE or operation.method in ("PUT", "PATCH")
        if not makes or not keyed or (role is not Role.CREATE and split(item.leaf)[-1] in ("id", "uuid")):
            return False
        same = not words or (canonical(words) == noun[-len(words) :] and item.schema.type != "array")
        # An organisation's `username` is its own, as its response shows.
        echoed = squash(item.leaf) == "username" and item.path in self._catalog.outline(operation)[1]
        return (same and (len(item.path) == 1 or squash(item.leaf) != "id")) or (
            echoed and "name" not in self._names(operation)
        )

    def _names(self, operation: Operation) -> set[str]:
        return {item.name for item in self._inputs[operation]}

    def _choose(
        self, operation: Operation, item: Input, candidates: Sequence[Candidate], *, own: bool
    ) -> Binding:
        """Hundreds of operations may ask the same of the same candidates, and differ only in their path."""
        schema, shapes = element(item.schema), self._catalog.routes.shapes
        asked = item.leaf, schema.type, schema.format, own, tuple(candidates)
        if (contest := self._contests.get(asked)) is None:
            around = {
                shapes[c.producer][:end] for c in candidates for end in range(len(shapes[c.producer]) + 1)
            }
            contest = self._contests[asked] = _Contest(
                [self._entry(item, c, own) for c in candidates], around
            )
        near = shapes[operation]
        while near not in contest.prefixes:
            near = near[:-1]
        if near not in contest.winners:
            contest.winners[near] = self._winner(operation, item, contest.entries)
        won = contest.winners[near]
        return Binding(item, won.producer, won.value, won.rule, won.confidence, won.why, won.alternatives)

    def _entry(self, item: Input, candidate: Candidate, own: bool) -> _Entry:
        producer, creates = candidate.producer, self._catalog.creates(candidate.producer)
        value = candidate.value or self._value(item, producer, own)
        if value is None and own and candidate.rule in ("token", "list"):
            lowered = round(candidate.confidence * MISMATCH_DISCOUNT, 2)
            candidate = candidate._replace(confidence=lowered, why=f"{candidate.why}, but no key fits")
        rule, confidence = candidate.rule, candidate.confidence
        # A list is only the fallback, and a name that matches nearby beats a closer match far away.
        rank = (
            not ((creates or candidate.value is not None) and confidence > 0.65) and rule != "link",
            _RULE_ORDER.index(rule) if confidence == 1.0 and rule != "token" else 9,
            -round(confidence + 0.049, 1) if confidence < 0.95 else -1.0,
        )
        tie = not creates, producer.method != "POST", len(producer.path), producer.label
        return _Entry(rank, tie, candidate, value or "$response.body#/id")

    def _winner(self, operation: Operation, item: Input, entries: Sequence[_Entry]) -> Binding:
        catalog = self._catalog
        scored = [
            ((entry.rank, catalog.distance(operation, entry.candidate.producer)), entry) for entry in entries
        ]
        scored.sort(key=lambda pair: (pair[0], pair[1].tie))
        place, (_, _, best, value) = scored[0]
        confidence, why = best.confidence, best.why
        rivals = {_kind(catalog, entry.candidate.producer) for other, entry in scored if other == place}
        if len(rivals) > 1 and best.rule in ("token", "list"):
            confidence = round(confidence * RIVAL_DISCOUNT ** min(len(rivals) - 1, 3), 2)
            why += f"; {len(rivals) - 1} other kind(s) of resource match as well"
        others = {entry.candidate.producer: not entry.tie[0] for _, entry in scored}
        del others[best.producer]
        creators = [op for op, creates in others.items() if creates][:MAX_ALTERNATIVES]
        listers = [op for op, creates in others.items() if not creates][: MAX_ALTERNATIVES // 2]
        return Binding(item, best.producer, value, best.rule, confidence, why, creators + listers)

    def _value(self, item: Input, producer: Operation, own: bool) -> str | None:
        schema = element(item.schema)
        known = item.leaf, schema.type, schema.format, producer, own
        if known not in self._values:
            self._values[known] = self._find_value(item, producer, own)
        return self._values[known]

    def _find_value(self, item: Input, producer: Operation, own: bool) -> str | None:
        catalog, schema = self._catalog, element(item.schema)
        prefix, fields = catalog.outline(producer)
        if schema.type == "object":
            return "$response.body" + "".join(("#", *(f"/{key}" for key in prefix)) if prefix else ())
        if catalog.routes.shapes[producer][-1:] == ("{}",) and catalog.routes.keys[producer]:
            return f"$request.path.{catalog.routes.keys[producer][-1].names[-1]}"
        noun = catalog.nouns[producer]
        for path in key_fields(item.leaf, schema, noun, fields, own=own):
            return "$response.body#/" + "/".join((*prefix, *path))
        if any(h.name.lower() == "location" for r in producer.responses.values() for h in r.headers):
            return "$response.header.Location"
        sent = {i.path: "" for i in self._inputs[producer] if i.location == "body" and i.path}
        for path in key_fields(item.leaf, schema, noun, sent, own=own):
            return "$request.body#/" + "/".join(path)
        return None if fields else "$response.body#/id"


def _follows_own(name: str, key: Key) -> bool:
    return key.own is not None and key.names.index(name) > key.names.index(key.own)


def _kind(catalog: Catalog, producer: Operation) -> object:
    resource = catalog.supplied.get(producer)
    return (resource and resource.name) or canonical(catalog.nouns[producer])
