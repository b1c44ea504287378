"""A schema as its author means it: references followed, `allOf` merged, "or null" unwrapped."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any, cast

from assay.errors import SpecError
from assay.openapi.documents import Node

_TYPES = {name: name for name in ("string", "integer", "number", "boolean", "array", "object", "null")} | {
    "file": "string",
    "int": "integer",
    "long": "integer",
    "float": "number",
    "double": "number",
    "bool": "boolean",
}
_ONE = ("items", "additionalProperties", "not", "if", "then", "else", "contains", "propertyNames")
_MANY = ("allOf", "anyOf", "oneOf", "prefixItems")
_MAPPED = ("properties", "patternProperties", "dependentSchemas")


def declared_types(node: Node) -> list[str]:
    stated = node.get("type")
    # In YAML, `[string, null]` holds the value null where its author meant the word.
    listed = ["null" if name is None else name for name in stated] if isinstance(stated, list) else [stated]
    names = [name.lower() for name in listed if isinstance(name, str)]
    return [_TYPES[name] for name in names if name in _TYPES]


def is_null(node: Node) -> bool:
    if type(node.value) is not dict:
        return False
    return node.value.get("type", "") in ("null", ["null"], None, [None]) or node.get("enum") == [None]


def subschemas(node: Node) -> Iterator[Node]:
    """The schemas written directly inside this one."""
    if type(node.value) is dict:
        for key, value in node.value.items():
            if key in _MAPPED:
                yield from node[key].members()
            elif key in _MANY:
                yield from node[key].elements()
            elif key in _ONE and type(value) is dict:
                yield node[key]


def name_of(target: Node) -> str | None:
    """The name that a `$ref` to this node gives it."""
    if target.parent is None:
        return PurePosixPath(target.file).stem
    unnamed = target.key.isdecimal() or target.key in ("schema", "items") or target.parent.key == "properties"
    return None if unnamed else target.key


class Schemas:
    """Hands out one Schema for each place, so that schemas can be compared by identity."""

    def __init__(self) -> None:
        self._known: dict[tuple[int, ...], Schema] = {}

    def at(self, *nodes: Node) -> Schema:
        name = None
        if len(nodes) == 1 and nodes[0].get("$ref") and len(nodes[0].value) == 1:
            with suppress(SpecError):  # The loader names broken references; here they constrain nothing.
                target = nodes[0].target()
                if target is not None and not target.get("$ref"):
                    nodes, name = (target,), name_of(target)
        key = tuple(id(node.value) for node in nodes)
        schema = self._known.get(key)
        if schema is None:
            schema = self._known[key] = Schema(nodes, self)
        if name:
            schema.name = name
        return schema


class Schema:
    """Built lazily, so recursive schemas cost nothing until they are walked."""

    def __init__(self, nodes: Sequence[Node], schemas: Schemas) -> None:
        self.nodes = nodes
        self._schemas = schemas

    def __repr__(self) -> str:
        return f"<Schema {self.name or self.type} at {self.node.pointer}>"

    @property
    def node(self) -> Node:
        return self.nodes[0]

    @cached_property
    def parts(self) -> list[Node]:
        """Every mapping whose keywords apply, the nearest first."""
        parts, seen, pending = [], set(), list(self.nodes)
        for node in pending:
            if type(node.value) is not dict or id(node.value) in seen:
                continue
            seen.add(id(node.value))
            parts.append(node)
            pending += _included(node)
        return parts

    @cached_property
    def name(self) -> str | None:
        """Its name among the components. An alias, or a wrapper that only annotates, has its target's."""
        node, name = self.node, None
        for _ in self.parts:
            included = _included(node)
            if len(included) != 1 or node.get("properties") or (name and not node.get("$ref")):
                break
            name = name_of(included[0]) if node.get("$ref") else None
            node = included[0]
        return name

    @cached_property
    def _keywords(self) -> Mapping[str, Any]:
        if len(self.parts) == 1:
            return cast(Mapping[str, Any], self.parts[0].value)
        return {keyword: value for part in reversed(self.parts) for keyword, value in part.value.items()}

    def get(self, keyword: str, default: Any = None) -> Any:
        return self._keywords.get(keyword, default)

    def text(self, keyword: str) -> str:
        value = self.get(keyword)
        return value if isinstance(value, str) else ""

    def number(self, keyword: str) -> float | None:
        value = self.get(keyword)
        return value if type(value) in (int, float) and abs(value) < 1e300 else None

    @cached_property
    def type(self) -> str | None:
        """The first type other than null, declared or evident from other keywords."""
        for part in self.parts:
            for name in declared_types(part):
                if name != "null":
                    return name
        if self.get("properties") is not None:
            return "object"
        if self.get("items") is not None:
            return "array"
        kinds = {str: "string", int: "integer", float: "number", bool: "boolean"}
        return kinds.get(type(self.enum[0])) if self.enum else None

    @cached_property
    def format(self) -> str:
        return "binary" if self.get("type") == "file" else self.text("format").lower()

    @property
    def description(self) -> str:
        return self.text("description")

    @property
    def read_only(self) -> bool:
        return self.get("readOnly") is True

    @property
    def write_only(self) -> bool:
        return self.get("writeOnly") is True

    @cached_property
    def nullable(self) -> bool:
        return any(
            part.get("nullable") is True
            or part.get("x-nullable") is True
            or "null" in declared_types(part)
            or any(is_null(option) for key in ("anyOf", "oneOf") for option in part[key].elements())
            for part in self.parts
        )

    @cached_property
    def enum(self) -> list[Any]:
        """The allowed values other than null; empty when any value is allowed."""
        values = self.get("enum")
        return [v for v in (values if isinstance(values, list) else [self.get("const")]) if v is not None]

    @property
    def examples(self) -> list[Any]:
        many = self.get("examples")
        found = [self.get("example"), self.get("x-example"), *(many if isinstance(many, list) else [])]
        return [example for example in found if example is not None]

    @cached_property
    def properties(self) -> dict[str, Schema]:
        found: dict[str, list[Node]] = {}
        for part in self.parts:
            for member in part["properties"].members():
                found.setdefault(member.key, []).append(member)
        return {name: self._schemas.at(*nodes) for name, nodes in found.items()}

    @cached_property
    def required(self) -> frozenset[str]:
        lists = [part.value["required"] for part in self.parts if isinstance(part.get("required"), list)]
        return frozenset(name for names in lists for name in names if isinstance(name, str))

    @cached_property
    def items(self) -> Schema | None:
        return self._child("items")

    @cached_property
    def additional(self) -> Schema | None:
        """The schema of a map's values."""
        return self._child("additionalProperties")

    @property
    def property_names(self) -> list[str]:
        """The keys that a map may have, if they are listed."""
        keys = self._child("propertyNames")
        return [key for key in keys.enum if isinstance(key, str)] if keys else []

    @cached_property
    def prefix_items(self) -> list[Schema]:
        return [self._schemas.at(node) for part in self.parts for node in part["prefixItems"].elements()]

    @cached_property
    def variants(self) -> list[Schema]:
        """The alternatives of a `oneOf` or `anyOf`, when there is a real choice."""
        return [self._schemas.at(option) for option in self._choice()]

    @cached_property
    def narrowed(self) -> list[Schema]:
        """This schema once for each variant, with that variant chosen."""
        common = [
            Node(
                {k: v for k, v in part.value.items() if k not in ("anyOf", "oneOf", "allOf", "$ref")},
                part.document,
                part.parent,
                part.key,
            )
            for part in self.parts
        ]
        return [self._schemas.at(option, *common) for option in self._choice()]

    def _choice(self) -> list[Node]:
        return next((options for part in self.parts if len(options := _options(part)) > 1), [])

    def _child(self, keyword: str) -> Schema | None:
        nodes = [part[keyword] for part in self.parts if type(part.get(keyword)) is dict]
        return self._schemas.at(*nodes) if nodes else None


def _options(node: Node) -> list[Node]:
    key = "oneOf" if node.get("oneOf") else "anyOf"
    return [option for option in node[key].elements() if not is_null(option)] if node.get(key) else []


def _included(node: Node) -> list[Node]:
    """The schemas that apply wherever this one does."""
    included = list(node["allOf"].elements()) if node.get("allOf") else []
    if node.get("$ref"):
        with suppress(SpecError):
            included += filter(None, [node.target()])
    options = _options(node)
    return included + options if len(options) == 1 else included
