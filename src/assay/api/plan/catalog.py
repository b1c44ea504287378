"""The operations that can supply a resource, found by path, by noun or by schema."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from assay.api.plan import records
from assay.api.plan.inputs import element, fields_of
from assay.api.plan.roles import CREATING, READING, Role
from assay.api.plan.routes import Routes, Shape, literals, shared_length
from assay.api.plan.words import Match, Words, base_name, canonical, match, split, stem, vocabulary
from assay.openapi import Operation, Schema

MAX_ROW_FIELDS = 6

LISTING = READING & vocabulary("search filter query list paginate find") | {"all"}
# Words that mark a cut-down view of a schema, as `NestedSite` is of `Site`.
_VIEWS = vocabulary("nested brief simple minimal compact summary short ref reference base public read out")


def resource_schema(schema: Schema | None, noun: Words) -> Schema | None:
    """The schema of the resource in a response, out of its list or envelope."""
    if schema is None:
        return None
    fields = fields_of(element(schema))
    outline = {name: {} if field.type == "object" else "" for name, field in fields.items()}
    wrapper = records.envelope(outline, noun)
    return fields[wrapper] if wrapper else element(schema)


def plain_name(name: str) -> str:
    words = split(base_name(name.rpartition(".")[2]))
    return "".join(canonical(tuple(word for word in words if word not in _VIEWS) or words))


class Catalog:
    def __init__(self, routes: Routes, roles: Mapping[Operation, Role]) -> None:
        self.routes, self.roles = routes, roles
        self.nouns: dict[Operation, Words] = {}
        self.collections: dict[Operation, Shape] = {}
        self.creators_at: dict[Shape, list[Operation]] = defaultdict(list)
        self.listers_at: dict[Shape, list[Operation]] = defaultdict(list)
        self.item_creators: dict[Shape, list[Operation]] = defaultdict(list)  # by what holds the collection
        self.by_schema: dict[str, list[Operation]] = defaultdict(list)
        self.by_base: dict[str, list[Operation]] = defaultdict(list)
        self.supplied: dict[Operation, Schema | None] = {}  # the resource that each creator or list gives
        self._by_word: dict[str, list[Operation]] = defaultdict(list)
        self._matches: dict[Words, list[tuple[Operation, Match]]] = {}
        self._outlines: dict[Operation, tuple[records.Path, dict[records.Path, Any]]] = {}
        for operation in sorted(roles, key=lambda op: op.label):
            self._add(operation)

    def creates(self, operation: Operation) -> bool:
        return self.roles[operation] in (Role.CREATE, Role.SIGN_UP)

    def add_item_creators(self) -> None:
        """Once it is settled which writes create under a key that the client chooses."""
        for operation in sorted(self.roles, key=lambda op: op.label):
            keys, shape = self.routes.keys[operation], self.routes.shapes[operation]
            if keys and keys[-1].item == shape and self.creates(operation) and not operation.broken:
                self.supplied[operation] = resource_schema(operation.result_schema, keys[-1].noun)
                self.collections[operation] = keys[-1].collection
                self.item_creators[keys[-1].collection[:-1]].append(operation)
                for key in _index_keys(keys[-1].noun):
                    self._by_word[key].append(operation)
        self._matches.clear()

    def _add(self, operation: Operation) -> None:
        shape, creates = self.routes.shapes[operation], self.creates(operation)
        if shape[-1:] == ("{}",) and self.routes.keys[operation]:
            self.nouns[operation] = self.routes.keys[operation][-1].noun
            return
        verbs = CREATING | {"signup", "bulk"} if creates else LISTING
        words = split(shape[-1]) if shape else ()
        noun = tuple(word for word in words if word not in verbs)
        if not noun and not self.routes.has_items(shape):
            shape = shape[:-1]
            noun = next(reversed(literals(shape)), ())
        noun = (
            ("user",) if self.roles[operation] is Role.SIGN_UP and noun in ((), ("auth",)) else noun or words
        )
        self.nouns[operation], self.collections[operation] = noun, shape
        if operation.broken or not (creates or self._lists(operation, shape)):
            return
        (self.creators_at if creates else self.listers_at)[shape].append(operation)
        for key in _index_keys(noun):
            self._by_word[key].append(operation)
        resource = self.supplied[operation] = (
            resource_schema(operation.result_schema, noun) if creates else None
        )
        if resource and resource.name:
            self.by_schema[resource.name].append(operation)
            self.by_base[plain_name(resource.name)].append(operation)

    def _lists(self, operation: Operation, collection: Shape) -> bool:
        if self.roles[operation] is not Role.READ or operation.method not in ("GET", "POST", "QUERY"):
            return False
        schema = operation.result_schema
        if self.routes.has_items(collection) or (schema and schema.type == "array"):
            return True
        fields = fields_of(schema) if schema else {}
        return "id" not in fields and any(field.type == "array" for field in fields.values())

    def named(self, words: Words) -> list[tuple[Operation, Match]]:
        """Suppliers whose noun matches. Both must end alike: a `user_group` is a group, not a user."""
        if words not in self._matches:
            near = dict.fromkeys(op for key in _index_keys(words) for op in self._by_word.get(key, ()))
            self._matches[words] = [(op, found) for op in near if (found := match(words, self.nouns[op]))]
        return self._matches[words]

    def distance(self, consumer: Operation, supplier: Operation) -> tuple[int, int]:
        """How many other resources the supplier needs first, then how little path the two share."""
        ours, theirs = self.routes.shapes[consumer], self.routes.shapes[supplier]
        shared = shared_length(ours, theirs)
        return theirs[shared:].count("{}"), -shared

    def nearest(self, consumer: Operation, suppliers: Sequence[Operation]) -> list[Operation]:
        return sorted(suppliers, key=lambda op: (self.distance(consumer, op), len(op.path), op.label))

    def row_fields(self, operation: Operation) -> list[str]:
        """The fields of the list that its path stands under, those that refer to something first."""
        shape = self.routes.shapes[operation]
        above = (op for end in range(len(shape), 0, -1) for op in self.listers_at.get(shape[:end], ()))
        lister = next(above, None)
        found = lister and records.listing(records.sketch(lister.result_schema, 4), self.nouns[lister])
        row = found[1][0] if found and found[1] and isinstance(found[1][0], dict) else {}
        return sorted(row, key=lambda name: not isinstance(row[name], dict | list))[:MAX_ROW_FIELDS]

    def outline(self, supplier: Operation) -> tuple[records.Path, dict[records.Path, Any]]:
        """Where the resource stands in the supplier's response, and its fields."""
        if supplier not in self._outlines:
            value, noun = records.sketch(supplier.result_schema), self.nouns[supplier]
            prefix: records.Path = ()
            found = records.listing(value, noun)
            if found and found[1] and (isinstance(value, list) or not self.creates(supplier)):
                prefix, value = (*found[0], "0"), found[1][0]
            if wrapper := records.envelope(value, noun):
                prefix, value = (*prefix, wrapper), value[wrapper]
            self._outlines[supplier] = prefix, dict(records.scalars(value)) if isinstance(value, dict) else {}
        return self._outlines[supplier]


def _index_keys(words: Words) -> list[str]:
    return list(dict.fromkeys((stem(canonical(words)[-1]), stem("".join(canonical(words)))))) if words else []
