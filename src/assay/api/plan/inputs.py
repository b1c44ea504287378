"""Everything that a request can carry, flattened."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from assay.api.plan.words import split, vocabulary
from assay.openapi import Operation, Schema

MAX_DEPTH = 4
MAX_FIELDS = 500

_PASSWORDS = vocabulary("password passwd pwd passphrase password1 password2")


@dataclass(frozen=True, eq=False, slots=True)
class Input:
    location: str  # path, query, querystring, header, cookie or body
    path: tuple[str, ...]  # with no array marks; empty for a body that is a list of plain values
    schema: Schema
    required: bool
    description: str

    @property
    def name(self) -> str:
        return ".".join(self.path)

    @property
    def leaf(self) -> str:
        return self.path[-1] if self.path else ""


def element(schema: Schema) -> Schema:
    """The schema of each value, whether there is one or a list of them."""
    return schema.items if schema.type == "array" and schema.items else schema


def fields_of(schema: Schema) -> dict[str, Schema]:
    """Its properties, with those of each variant."""
    if not schema.variants:
        return schema.properties
    return {n: field for part in (*reversed(schema.variants), schema) for n, field in part.properties.items()}


def is_password(name: str) -> bool:
    words = split(name)
    return words == ("pass",) or not _PASSWORDS.isdisjoint(words)


def inputs_of(operation: Operation) -> list[Input]:
    found = [
        Input(p.location, (p.name,), p.schema, p.required, p.description or p.schema.description)
        for p in operation.parameters
    ]
    return [*found, *_body_fields(operation.body_schema)] if operation.body_schema else found


@lru_cache(maxsize=256)
def _body_fields(body: Schema) -> tuple[Input, ...]:
    if body.type == "array" and not fields_of(element(body)):
        return (Input("body", (), body, True, body.description),)
    found: list[Input] = []
    level = [(Input("body", (), body, True, ""), frozenset({element(body)}))]
    for depth in range(MAX_DEPTH + 1):
        # JSON:API keeps a reference one level further down, at data.relationships.author.data.id.
        level = level if depth < MAX_DEPTH else [entry for entry in level if entry[0].leaf == "data"]
        children = [(child, above) for parent, above in level for child in _children(parent)]
        # The top level is always whole; below it, what is required has the first claim on the room left.
        if found:
            children = sorted(children, key=lambda c: (not c[0].required, c[0].path))
            del children[max(0, MAX_FIELDS - len(found)) :]
        found += [child for child, _ in children]
        level = [(c, above | {element(c.schema)}) for c, above in children if element(c.schema) not in above]
    return tuple(found)


def _children(parent: Input) -> Iterator[Input]:
    holder = element(parent.schema)
    required = holder.required | (holder.variants[0].required if holder.variants else frozenset())
    for name, schema in fields_of(holder).items():
        if not schema.read_only:
            needed = parent.required and name in required
            yield Input("body", (*parent.path, name), schema, needed, schema.description)
