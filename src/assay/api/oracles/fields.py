"""The fields of a response, and the inputs of a request, as flat and bounded lists."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from assay.openapi import Node, Operation, Schema
from assay.openapi.model import is_json

MAX_FIELD_DEPTH = 8
MAX_FIELDS = 600
MAX_DESCRIPTION = 4000


def element(schema: Schema) -> Schema:
    """What an array holds, or the schema itself."""
    for _ in range(MAX_FIELD_DEPTH):
        if schema.items is None:
            break
        schema = schema.items
    return schema


def members(schema: Schema) -> dict[str, Schema]:
    """Its properties, with those of its variants on which the variants do not disagree."""
    if not schema.variants:
        return schema.properties
    offered = dict.fromkeys(pair for variant in schema.variants for pair in variant.properties.items())
    rivals = Counter(name for name, _ in offered)
    return {name: child for name, child in offered if rivals[name] == 1} | schema.properties


def keyword_node(schema: Schema, keyword: str) -> Node:
    return next((part for part in schema.parts if keyword in part.value), schema.node)[keyword]


@dataclass(frozen=True, eq=False)
class Field:
    path: tuple[str, ...]  # empty for the body as a whole
    schema: Schema
    holder: Schema | None
    is_entry: bool = False  # of a nested object, and not of a list's item

    @cached_property
    def name(self) -> str:
        return ".".join(self.path)

    @property
    def key(self) -> str:
        return self.path[-1] if self.path else ""

    def in_table_of(self, plural: str) -> bool:
        """It is one of the `urls` in `"urls": {"html": ..., "raw": ...}`."""
        return self.is_entry and self.path[-2].lower().endswith(plural)

    @property
    def is_list(self) -> bool:
        return self.schema.type == "array"

    @cached_property
    def type(self) -> str | None:
        """Of the value, or of each item of a list."""
        return element(self.schema).type

    @cached_property
    def siblings(self) -> dict[str, Schema]:
        found = members(self.holder) if self.holder else {}
        return {name: schema for name, schema in found.items() if name != self.key}

    @cached_property
    def texts(self) -> list[Node]:
        """The descriptions that speak of this field."""
        schemas = [self.schema, *([element(self.schema)] if self.is_list and self.type != "object" else [])]
        return [keyword_node(schema, "description") for schema in schemas if schema.description]

    @property
    def examples(self) -> list[Any]:
        schemas = dict.fromkeys((self.schema, element(self.schema)))
        found = [value for s in schemas for value in (*s.examples, s.get("default")) if value is not None]
        # Some generators leave the quotation marks of a JSON string in the example.
        return [value.strip('"') if isinstance(value, str) else value for value in found]


def fields_of(schema: Schema, max_depth: int = MAX_FIELD_DEPTH) -> list[Field]:
    """The nearest first, so that the limits cost a huge schema only its remotest fields."""
    found = [Field((), schema, None)]
    ancestors: dict[tuple[str, ...], tuple[Schema, ...]] = {(): ()}
    for parent in found:
        holder, above = element(parent.schema), ancestors[parent.path]
        # A schema that contains itself is read once more (a comment, and its replies), and no further.
        if len(parent.path) >= max_depth or len(set(above)) < len(above):
            continue
        for name, child in members(holder).items():
            if len(found) > MAX_FIELDS:
                return found
            if not child.write_only:
                found.append(
                    Field((*parent.path, name), child, holder, bool(parent.path) and not parent.is_list)
                )
                ancestors[found[-1].path] = (*above, holder)
    return found


@dataclass(frozen=True, eq=False)
class Input:
    location: str
    path: tuple[str, ...]
    schema: Schema
    node: Node
    text: Node  # its description, which may be absent

    @property
    def name(self) -> str:
        """As a predicate names it."""
        return ".".join((self.location, *self.path))

    @property
    def description(self) -> str:
        return self.text.value[:MAX_DESCRIPTION] if isinstance(self.text.value, str) else ""


def takes_any_body(operation: Operation) -> bool:
    """It has a JSON body whose fields the spec does not list."""
    schema = operation.body_schema
    unlisted = schema is None or (schema.type in (None, "object") and not members(schema))
    return unlisted and any(is_json(media.type) for media in operation.bodies)


def inputs_of(operation: Operation) -> list[Input]:
    found = []
    for parameter in operation.parameters:
        schema, node = parameter.schema, parameter.node
        text = node["description"] if parameter.description else keyword_node(schema, "description")
        found.append(Input(parameter.location, (parameter.name,), schema, node, text))
    if operation.body_schema and operation.body_schema.type != "array":
        found += [
            Input("body", each.path, each.schema, each.schema.node, keyword_node(each.schema, "description"))
            for each in fields_of(operation.body_schema, max_depth=2)[1:]
            if not each.schema.read_only
        ]
    return found
