"""A value as XML, by the `xml` objects of its schema."""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any
from xml.sax.saxutils import escape, quoteattr

from assay.openapi import Schema

Text = Callable[[Any], str]


def document(value: Any, schema: Schema | None, text: Text) -> str:
    name = (schema and schema.name) or "request"
    return "".join(_elements(name, value, schema, text, is_root=True))


def _rules(schema: Schema | None) -> Mapping[str, Any]:
    rules = schema.get("xml") if schema else None
    return rules if isinstance(rules, dict) else {}


def _node_type(rules: Mapping[str, Any]) -> str | None:
    """OpenAPI 3.2 says with `nodeType` what earlier versions say with `attribute` and `wrapped`."""
    older = "attribute" if rules.get("attribute") else "element" if rules.get("wrapped") else None
    return rules.get("nodeType") or older


def _safe(name: object) -> str:
    return re.sub(r"^(?=[\d.-]|$)|[^\w.-]", "_", str(name))


def _qualified(name: str, rules: Mapping[str, Any]) -> tuple[str, dict[str, str]]:
    """Its name, and the attribute that declares its namespace."""
    prefix = _safe(rules["prefix"]) if rules.get("prefix") else ""
    declaration = f"xmlns:{prefix}".rstrip(":")
    namespace = {declaration: str(rules["namespace"])} if rules.get("namespace") else {}
    return f"{prefix}:".lstrip(":") + _safe(rules.get("name") or name), namespace


def _elements(
    name: str, value: Any, schema: Schema | None, text: Text, *, is_root: bool = False
) -> Iterator[str]:
    rules = _rules(schema)
    tag, attributes = _qualified(name, rules)
    inner: list[str] = []
    if isinstance(value, list):
        wrapped = is_root or _node_type(rules) == "element"
        # Items take their wrapper's name, unless they have their own.
        item_name = str(rules.get("name") or name) if wrapped else name
        inner += (
            part for item in value for part in _elements(item_name, item, schema and schema.items, text)
        )
        if not wrapped:
            yield from inner
            return
    elif isinstance(value, dict):
        for key, item in value.items():
            child = schema.properties.get(key) if schema else None
            if (kind := _node_type(_rules(child))) == "attribute":
                attribute, namespace = _qualified(key, _rules(child))
                attributes |= {attribute: text(item), **(namespace if ":" in attribute else {})}
            elif kind in ("text", "cdata"):
                inner.append(escape(text(item)))
            else:
                inner += _elements(key, item, child, text)
    else:
        inner.append(escape(text(value)))
    written = "".join(f" {key}={quoteattr(item)}" for key, item in attributes.items())
    yield f"<{tag}{written}>{''.join(inner)}</{tag}>"
