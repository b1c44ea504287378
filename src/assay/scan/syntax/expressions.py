"""Lowering the parser's expressions."""

import codecs
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable
from itertools import pairwise
from typing import Any

from assay.scan.syntax import nodes as n
from assay.scan.syntax.parser import KINDS, Raw

_ESCAPE = re.compile(
    r"""\\(?:\n|[\\'"abfnrtv]|[0-3]?[0-7]{1,2}|x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U00[01]\w{5})"""
)
_WORDS = {"true": True, "false": False, "none": None, "ellipsis": ...}


def parts(raw: Raw) -> list[Raw]:
    """The named children, without comments and line continuations."""
    return [child for child in raw.named_children if not child.is_extra]


class ExpressionLowering:
    """A method is named after the kind of node that it lowers."""

    def __init__(self, data: bytes) -> None:
        self.data = data
        self.bound: list[str] = []  # every name assigned so far, in order

    def lower(self, raw: Raw) -> n.Node:
        return _EXPRESSIONS[raw.kind_id](self, raw)

    def field(self, raw: Raw, name: str) -> n.Node:
        return self.optional(raw, name) or n.Constant(raw.end_byte, raw.end_byte, None)

    def optional(self, raw: Raw, name: str) -> n.Node | None:
        child = raw.child_by_field_name(name)
        return self.lower(child) if child else None

    def word(self, raw: Raw | None) -> str:
        word = self.data[raw.start_byte : raw.end_byte].decode() if raw else ""
        return word if word.isascii() else unicodedata.normalize("NFKC", word)

    def unknown(self, raw: Raw) -> n.Node:
        return n.Sequence(raw.start_byte, raw.end_byte, "set", [self.lower(part) for part in parts(raw)])

    def identifier(self, raw: Raw) -> n.Name:
        start, end = raw.byte_range
        word = self.data[start:end].decode()
        return n.Name(start, end, word if word.isascii() else self.word(raw))

    def literal(self, raw: Raw) -> n.Node:
        return n.Constant(raw.start_byte, raw.end_byte, _WORDS[raw.type])

    def number(self, raw: Raw) -> n.Node:
        try:
            value: Any = int(self.word(raw), 0) if raw.type == "integer" else float(self.word(raw))
        except ValueError:
            value = ...
        return n.Constant(raw.start_byte, raw.end_byte, value)

    def inner(self, raw: Raw) -> n.Node:
        inside = parts(raw)
        return self.lower(inside[0]) if inside else self.unknown(raw)

    def attribute(self, raw: Raw) -> n.Node:
        members = raw.named_children
        base, name = _EXPRESSIONS[members[0].kind_id](self, members[0]), self.word(members[-1])
        if type(base) is n.Starred:  # The grammar reads `*a.b` as `(*a).b`.
            return n.Starred(
                base.start, raw.end_byte, n.Attribute(base.value.start, raw.end_byte, base.value, name)
            )
        return n.Attribute(raw.start_byte, raw.end_byte, base, name)

    def subscript(self, raw: Raw) -> n.Node:
        base, *indexes = (self.lower(part) for part in parts(raw))
        index = indexes[0] if len(indexes) == 1 else n.Sequence(base.end, raw.end_byte, "tuple", indexes)
        if type(base) is n.Starred:
            return n.Starred(
                base.start, raw.end_byte, n.Subscript(base.value.start, raw.end_byte, base.value, index)
            )
        return n.Subscript(raw.start_byte, raw.end_byte, base, index)

    def slice(self, raw: Raw) -> n.Node:
        bounds: list[n.Node | None] = [None, None, None]
        position = 0
        for child in raw.children:
            if child.type == ":":
                position += 1
            elif not child.is_extra:
                bounds[min(position, 2)] = self.lower(child)
        return n.Slice(raw.start_byte, raw.end_byte, bounds)

    def call(self, raw: Raw) -> n.Node:
        members = raw.named_children
        callee, given = self.lower(members[0]), members[-1]
        call = n.Call(raw.start_byte, raw.end_byte, callee, [], [])
        for argument in [given] if given.type == "generator_expression" else given.named_children:
            kind = argument.type
            if kind == "keyword_argument":
                inside = argument.named_children
                name, value = self.word(inside[0]), self.lower(inside[-1])
                call.keywords.append(n.Keyword(argument.start_byte, argument.end_byte, name, value))
            elif kind == "dictionary_splat":
                call.keywords.append(
                    n.Keyword(argument.start_byte, argument.end_byte, None, self.inner(argument))
                )
            elif not argument.is_extra:
                call.arguments.append(_EXPRESSIONS[argument.kind_id](self, argument))
        if type(callee) is n.Starred:
            call.start, call.callee = callee.value.start, callee.value
            return n.Starred(raw.start_byte, raw.end_byte, call)
        return call

    def starred(self, raw: Raw) -> n.Node:
        return n.Starred(raw.start_byte, raw.end_byte, self.inner(raw))

    def binary_operator(self, raw: Raw) -> n.Node:
        members = [child for child in raw.children if not child.is_extra]
        kind = n.Logical if raw.type == "boolean_operator" else n.Binary
        return kind(
            raw.start_byte, raw.end_byte, members[1].type, self.lower(members[0]), self.lower(members[-1])
        )

    def comparison_operator(self, raw: Raw) -> n.Node:
        operators = [operator.type for operator in raw.children_by_field_name("operators")]
        operands = pairwise(self.lower(part) for part in parts(raw))
        chain: n.Node | None = None
        for operator, (left, right) in zip(operators, operands, strict=False):
            link = n.Comparison(raw.start_byte, raw.end_byte, operator, left, right)
            chain = n.Logical(raw.start_byte, raw.end_byte, "and", chain, link) if chain else link
        return chain or self.unknown(raw)

    def unary_operator(self, raw: Raw) -> n.Node:
        operator = " ".join(child.type for child in raw.children if not child.is_named)
        return n.Unary(raw.start_byte, raw.end_byte, operator, self.inner(raw))

    def conditional_expression(self, raw: Raw) -> n.Node:
        then, test, otherwise, *_ = (self.lower(part) for part in parts(raw))
        return n.Conditional(raw.start_byte, raw.end_byte, test, then, otherwise)

    def named_expression(self, raw: Raw) -> n.Node:
        target = self.identifier(raw.named_children[0])
        self.bound.append(target.id)
        return n.Walrus(raw.start_byte, raw.end_byte, target, self.field(raw, "value"))

    def sequence(self, raw: Raw) -> n.Node:
        kind = {"list": "list", "list_pattern": "list", "set": "set"}.get(raw.type, "tuple")
        items = [self.lower(part) for part in raw.named_children if not part.is_extra]
        if raw.type == "tuple_pattern" and len(items) == 1 and all(c.type != "," for c in raw.children):
            return items[0]
        return n.Sequence(raw.start_byte, raw.end_byte, kind, items)

    def pair(self, raw: Raw) -> n.Pair:
        inside = [self.lower(part) for part in parts(raw)] or [self.unknown(raw)]
        return n.Pair(raw.start_byte, raw.end_byte, inside[0] if raw.type == "pair" else None, inside[-1])

    def dictionary(self, raw: Raw) -> n.Node:
        return n.Dictionary(raw.start_byte, raw.end_byte, [self.pair(part) for part in parts(raw)])

    def comprehension(self, raw: Raw) -> n.Node:
        element, *rest = parts(raw)
        clauses = [
            n.Clause(
                c.start_byte, c.end_byte, self.optional(c, "left"), self.optional(c, "right") or self.inner(c)
            )
            for c in rest
        ]
        return n.Comprehension(raw.start_byte, raw.end_byte, self.lower(element), clauses)

    def parameters(self, raw: Raw) -> list[n.Parameter]:
        listed, found, plain = raw.child_by_field_name("parameters"), [], ""
        for part in parts(listed) if listed else ():
            kind = part.type
            if kind == "identifier":
                found.append(n.Parameter(part.start_byte, part.end_byte, self.word(part), plain, None, None))
            elif kind == "keyword_separator":
                plain = "keyword"
            elif kind != "positional_separator":
                written = self.word(part if kind.endswith("pattern") else part.named_children[0])
                name = written.lstrip("* ")
                stars = "*" * written.count("*")
                annotation, default = self.optional(part, "type"), self.optional(part, "value")
                found.append(
                    n.Parameter(part.start_byte, part.end_byte, name, stars or plain, annotation, default)
                )
                plain = "keyword" if stars else plain
        return found

    def anonymous(self, raw: Raw) -> n.Node:
        value = self.field(raw, "body")
        body: list[n.Node] = [n.Exit(value.start, value.end, "return", value)]
        return n.Function(raw.start_byte, raw.end_byte, "<lambda>", self.parameters(raw), [], body)

    def generic_type(self, raw: Raw) -> n.Node:
        base, arguments = parts(raw)[:2]
        return n.Subscript(raw.start_byte, raw.end_byte, self.lower(base), self.sequence(arguments))

    def union_type(self, raw: Raw) -> n.Node:
        left, right = parts(raw)[:2]
        return n.Binary(raw.start_byte, raw.end_byte, "|", self.lower(left), self.lower(right))

    def concatenated_string(self, raw: Raw) -> n.Node:
        return n.Adjacent(raw.start_byte, raw.end_byte, [self.lower(part) for part in parts(raw)])

    def string(self, raw: Raw) -> n.Node:
        members = raw.children
        position, stop = members[0].end_byte, members[-1].start_byte
        prefix = self.data[raw.start_byte : position].lower()
        if b"r" in prefix:  # The parser counts a final pair of backslashes as part of the closing quote.
            stop = max(position, raw.end_byte - len(prefix.lstrip(b"rbfut")))
        if b"t" in prefix:  # A template string keeps its values apart from its text.
            values = [self.lower(parts(member)[0]) for member in members if member.type == "interpolation"]
            return n.Sequence(raw.start_byte, raw.end_byte, "set", values)
        if b"f" not in prefix:
            return n.Constant(raw.start_byte, raw.end_byte, self._characters(position, stop, prefix))
        pieces: list[n.Constant | n.Field] = []
        for member in members:
            if member.type == "interpolation":
                start, end = member.byte_range
                pieces.append(n.Constant(position, start, self._characters(position, start, prefix)))
                inside = parts(member)[0]
                suffix = self.data[inside.end_byte : end - 1].decode().strip()
                specifier = member.child_by_field_name("format_specifier") if "{" in suffix else None
                nested = [self.inner(part) for part in parts(specifier)] if specifier else []
                pieces.append(n.Field(start, end, self.lower(inside), suffix, nested))
                position = end
        pieces.append(n.Constant(position, stop, self._characters(position, stop, prefix)))
        return n.FString(raw.start_byte, raw.end_byte, [p for p in pieces if p.start < p.end])

    def _characters(self, start: int, end: int, prefix: bytes) -> str:
        text = self.data[start:end].decode().replace("\r\n", "\n")
        if b"f" in prefix:
            text = text.replace("{{", "{").replace("}}", "}")
        if "\\" in text and b"r" not in prefix:
            text = _ESCAPE.sub(lambda escape: codecs.decode(escape[0], "unicode_escape", "replace"), text)
        return text


_KINDS = {
    "identifier": "identifier",
    "literal": "true false none ellipsis",
    "number": "integer float",
    "inner": "parenthesized_expression parenthesized_list_splat type as_pattern_target as_pattern decorator",
    "attribute": "attribute member_type",
    "starred": "list_splat list_splat_pattern",
    "binary_operator": "binary_operator boolean_operator",
    "unary_operator": "unary_operator not_operator await yield",
    "sequence": "list set tuple expression_list pattern_list tuple_pattern list_pattern",
    "comprehension": "list_comprehension set_comprehension dictionary_comprehension generator_expression",
    "anonymous": "lambda",
}
_SAME_NAME = (
    "subscript slice call comparison_operator conditional_expression named_expression pair dictionary "
    "generic_type union_type concatenated_string string"
)
_BY_NAME: dict[str, Callable[[ExpressionLowering, Raw], n.Node]] = {
    kind: getattr(ExpressionLowering, method)
    for method, kinds in (_KINDS | {kind: kind for kind in _SAME_NAME.split()}).items()
    for kind in kinds.split()
}
# By number, which is quicker to ask a node for than its name.
_EXPRESSIONS = defaultdict(
    lambda: ExpressionLowering.unknown,
    {number: _BY_NAME[name] for number, name in KINDS.items() if name in _BY_NAME},
)
