"""Claims that a field's schema keywords make."""

from collections.abc import Iterator

from assay.api.oracles.fields import Field, element, keyword_node
from assay.api.oracles.oracle import Claim, Source
from assay.api.oracles.predicates import JSON_TYPES, Operand, Predicate, is_scalar, show
from assay.openapi import Schema

_VALIDATED_FORMATS = {name: name for name in ("date", "date-time", "uuid", "email")} | {
    "ipv4": "ip",
    "ipv6": "ip",
}
_OTHER_FORMATS = {
    **dict.fromkeys(("uri", "url", "iri", "uri-template"), "url"),
    **dict.fromkeys(("uri-reference", "uriref"), "uri-reference"),
    **dict.fromkeys(("byte", "base64"), "base64"),
    **dict.fromkeys(("int32", "int64"), "integer"),
    **dict.fromkeys(("datetime", "google-datetime"), "date-time"),
    **{name: name for name in ("time", "decimal", "currency")},
}
_INTEGER_RANGES = {
    "int8": (-(2**7), 2**7 - 1),
    "int16": (-(2**15), 2**15 - 1),
    "int32": (-(2**31), 2**31 - 1),
    **{f"uint{bits}": (0, 2**bits - 1) for bits in (8, 16, 32, 64)},
}


def from_keywords(field: Field) -> Iterator[Claim]:
    whole, item = field.schema, element(field.schema)
    if field.path and whole.type in JSON_TYPES and whole.get("type") and not whole.variants:
        yield _claim(Predicate("type", whole.type or ""), whole, "type")
    if field.holder and field.key in field.holder.required and not whole.nullable:
        node = keyword_node(field.holder, "required")
        yield Claim(Predicate("present"), "stated", "schema", node, f"required: {field.key}")
    if item.enum and all(map(is_scalar, item.enum)):
        keyword = "enum" if item.get("enum") else "const"
        yield _claim(Predicate("one_of", values=tuple(item.enum)), item, keyword)
    if item.text("pattern"):
        yield _claim(Predicate("pattern", item.text("pattern")), item, "pattern")
    if whole.get("uniqueItems") is True:
        yield _claim(Predicate("unique"), whole, "uniqueItems")
    yield from _bounds(item, "minLength", "maxLength", "length")
    yield from _bounds(whole, "minItems", "maxItems", "size")
    yield from _number_bounds(item)
    yield from _format(item)


def _claim(predicate: Predicate, schema: Schema, *keywords: str, source: Source = "schema") -> Claim:
    values = {keyword: schema.get(keyword) for keyword in keywords}
    quote = ", ".join(f"{k}: {v if isinstance(v, str) else show(v, 400)}" for k, v in values.items())
    return Claim(predicate, "stated", source, keyword_node(schema, keywords[0]), quote)


def _bounds(schema: Schema, low: str, high: str, measure: str) -> Iterator[Claim]:
    given = {keyword: bound for keyword in (low, high) if (bound := schema.number(keyword)) is not None}
    if given:
        yield _claim(
            Predicate("between", min=given.get(low), max=given.get(high), measure=measure), schema, *given
        )


def _number_bounds(schema: Schema) -> Iterator[Claim]:
    yield from _bounds(schema, "minimum", "maximum", "value")
    for op, keyword, inclusive in (
        (">", "exclusiveMinimum", "minimum"),
        ("<", "exclusiveMaximum", "maximum"),
    ):
        bound = schema.number(inclusive if schema.get(keyword) is True else keyword)
        if bound is not None:
            yield _claim(Predicate(op, other=Operand("value", bound)), schema, keyword)


def _format(schema: Schema) -> Iterator[Claim]:
    name, is_text = schema.format, schema.type == "string"
    if name in _VALIDATED_FORMATS and is_text:
        yield _claim(Predicate("format", _VALIDATED_FORMATS[name]), schema, "format")
    elif name == "unix-time" or (name in _OTHER_FORMATS and is_text):
        yield _claim(Predicate("format", _OTHER_FORMATS.get(name, name)), schema, "format", source="keyword")
    elif name in _INTEGER_RANGES:
        low, high = _INTEGER_RANGES[name]
        yield _claim(Predicate("between", min=low, max=high), schema, "format", source="keyword")
