"""Which value of a discriminator names which schema."""

from contextlib import suppress
from typing import NamedTuple

from assay.errors import SpecError
from assay.openapi.documents import Node
from assay.openapi.schema import Schema, Schemas


class Tag(NamedTuple):
    field: str
    value: str


def tag_of(schema: Schema) -> Tag | None:
    """What a value of this schema must say it is, by the discriminator of its `oneOf` or `allOf` parent."""
    marker = _marker(schema)
    field = marker and (marker.value if isinstance(marker.value, str) else marker.text("propertyName"))
    if not marker or not field or not schema.name:
        return None
    mapped = (value for value, child in _mapping(marker).items() if child.name == schema.name)
    stated = schema.text("x-discriminator-value") or schema.text("x-ms-discriminator-value")
    value, allowed = next(mapped, stated or schema.name), schema.properties.get(field)
    return None if allowed and allowed.enum and value not in allowed.enum else Tag(field, value)


def subtypes(schema: Schema) -> list[Schema]:
    """The schemas that an `allOf` parent stands for, unless its mapping has a value for the parent itself."""
    marker = _marker(schema)
    children = list(_mapping(marker).values()) if marker and not schema.variants else []
    is_parent = bool(marker and marker.parent and marker.parent.key == schema.name)
    return children if is_parent and all(child.name != schema.name for child in children) else []


def _marker(schema: Schema) -> Node | None:
    return next((part["discriminator"] for part in schema.parts if part.get("discriminator")), None)


def _mapping(marker: Node) -> dict[str, Schema]:
    found = {}
    for entry in marker["mapping"].members():
        is_bare_name = not set(str(entry.value)) & set("/#") and not str(entry.value).endswith(
            (".json", "ml")
        )
        reference = f"#/components/schemas/{entry.value}" if is_bare_name else str(entry.value)
        node = Node({"$ref": reference}, entry.document, entry.parent, entry.key)
        with suppress(SpecError):  # A value that maps to nothing is of no use.
            node.target()
            found[entry.key] = Schemas().at(node)
    return found
