"""The syntax that the analysis sees. Brackets around an expression leave no node."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, TypeVar, dataclass_transform

_T = TypeVar("_T")


@dataclass_transform(eq_default=False)
def _node(cls: type[_T]) -> type[_T]:
    return dataclass(slots=True, eq=False, repr=False)(cls)


@_node
class Node:
    start: int
    end: int


@_node
class Name(Node):
    id: str


@_node
class Constant(Node):
    """A bytes literal holds a `str` too: it is as dangerous in the same places."""

    value: Any


@_node
class Field(Node):
    """`{value!r:>8}` in an f-string. `suffix` is what follows the expression."""

    value: Node
    suffix: str
    nested: list[Node]  # the expressions in its format, as in `{value:{width}}`


@_node
class FString(Node):
    parts: list[Constant | Field]


@_node
class Adjacent(Node):
    """String literals side by side."""

    strings: list[Node]


@_node
class Attribute(Node):
    base: Node
    name: str


@_node
class Subscript(Node):
    base: Node
    index: Node


@_node
class Slice(Node):
    bounds: list[Node | None]  # lower, upper, step


@_node
class Starred(Node):
    value: Node


@_node
class Keyword(Node):
    name: str | None  # None for `**value`
    value: Node


@_node
class Call(Node):
    callee: Node
    arguments: list[Node]
    keywords: list[Keyword]


@_node
class Binary(Node):
    operator: str
    left: Node
    right: Node


class Logical(Binary):
    __slots__ = ()


class Comparison(Binary):
    """A chain of comparisons is lowered to `and`."""

    __slots__ = ()


@_node
class Unary(Node):
    operator: str  # also `not`, `await`, `yield` and `yield from`
    value: Node


@_node
class Conditional(Node):
    test: Node
    then: Node
    otherwise: Node


@_node
class Sequence(Node):
    kind: str  # list, tuple or set
    items: list[Node]


@_node
class Pair(Node):
    key: Node | None  # None for `**value`
    value: Node


@_node
class Dictionary(Node):
    pairs: list[Pair]


@_node
class Clause(Node):
    """`for target in value`, `with value as target`, or with no target a comprehension's `if value`."""

    target: Node | None
    value: Node


@_node
class Comprehension(Node):
    element: Node  # a Pair in a dictionary's
    clauses: list[Clause]


@_node
class Walrus(Node):
    target: Name
    value: Node


@_node
class Parameter(Node):
    name: str
    kind: str  # "", "*", "**", or "keyword" for one that cannot be given by position
    annotation: Node | None
    default: Node | None


@_node
class Function(Node):
    """A `def`, with its decorators, or a lambda."""

    name: str
    parameters: list[Parameter]
    decorators: list[Node]
    body: list[Node]
    returns: Node | None = None


@_node
class Class(Node):
    name: str
    bases: list[Node]
    decorators: list[Node]
    body: list[Node]
    keywords: list[Node]


@_node
class Expression(Node):
    value: Node


@_node
class Assign(Node):
    targets: list[Node]
    value: Node | None
    annotation: Node | None


@_node
class Augment(Node):
    operator: str
    target: Node
    value: Node


@_node
class Exit(Node):
    kind: str  # return, raise, break or continue
    value: Node | None


@_node
class Assert(Node):
    test: Node


@_node
class Import(Node):
    names: list[tuple[str, str]]  # what is bound, and to which dotted name; a relative one starts with dots


@_node
class Branch(Node):
    """An arm of `if`, `except` or `match`."""

    test: Node | None
    body: list[Node]
    binds: list[str]


@_node
class If(Node):
    branches: list[Branch]


@_node
class Loop(Node):
    target: Node | None  # None for `while`
    value: Node
    body: list[Node]
    otherwise: list[Node]
    rebinds: list[str]


@_node
class Try(Node):
    body: list[Node]
    handlers: list[Branch]
    otherwise: list[Node]
    final: list[Node]


@_node
class With(Node):
    items: list[Clause]
    body: list[Node]


@_node
class Case(Node):
    values: list[Node] | None  # the literals that it matches, if it matches nothing else
    always: bool
    arm: Branch


@_node
class Match(Node):
    subject: Node
    cases: list[Case]


def children(node: Node) -> Iterator[Node]:
    names: tuple[str, ...] = node.__match_args__
    for name in names[2:]:
        member = getattr(node, name)
        if isinstance(member, Node):
            yield member
        elif isinstance(member, list):
            yield from (item for item in member if isinstance(item, Node))


def walk(*roots: Node) -> Iterator[Node]:
    """Parents before their children."""
    pending = list(reversed(roots))
    while pending:
        yield (node := pending.pop())
        pending.extend(reversed(list(children(node))))


def dotted(node: Node | None) -> str:
    """`a.b.c` as it is written, or nothing for any other expression."""
    if isinstance(node, Attribute):
        return (base := dotted(node.base)) and f"{base}.{node.name}"
    return node.id if isinstance(node, Name) else ""


def last_name(node: Node | None) -> str:
    """The `c` of `a.b.c`, of `c` and of `a.c()`."""
    if isinstance(node, Call):
        return last_name(node.callee)
    return node.name if isinstance(node, Attribute) else node.id if isinstance(node, Name) else ""
