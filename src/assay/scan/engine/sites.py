"""A call and an assignment to a member, with their parts evaluated."""

from __future__ import annotations

from collections.abc import Callable
from copy import copy
from typing import NamedTuple

from assay.scan.engine.values import UNKNOWN, Value
from assay.scan.syntax import nodes as n


class Site:
    __slots__ = (
        *("arguments", "callee", "earlier_routes", "keywords", "method", "more", "more_named", "name"),
        *("node", "nodes", "receiver"),
    )

    def __init__(
        self, node: n.Node, arguments: list[Value], keywords: dict[str, Value] | None = None
    ) -> None:
        self.node, self.arguments, self.keywords = node, arguments, keywords or {}
        self.nodes: dict[int | str, n.Node] = {}  # by position or keyword, where each is written out
        self.more: Value | None = None  # each member of `*values`
        self.more_named: Value | None = None  # the mapping of `**values`
        self.callee = UNKNOWN
        self.name = ""  # dotted, as the hooks know it
        self.earlier_routes = 0  # how many were registered before its arguments were evaluated
        self.method = ""
        self.receiver: Value | None = None

    @property
    def last(self) -> str:
        return self.name.rpartition(".")[2]

    @property
    def first(self) -> Value:
        """However it is passed."""
        return self.arguments[0] if self.arguments else next(iter(self.values()), UNKNOWN)

    @property
    def receiver_node(self) -> n.Node | None:
        callee = self.node.callee if self.receiver and isinstance(self.node, n.Call) else None
        return callee.base if isinstance(callee, n.Attribute) else None

    def find(self, position: int | None, keywords: str = "") -> int | str | None:
        if position is not None and 0 <= position < len(self.arguments):
            return position
        return next((name for name in keywords.split() if name in self.keywords), None)

    def at(self, slot: int | str) -> Value:
        return self.arguments[slot] if isinstance(slot, int) else self.keywords[slot]

    def get(self, position: int | None, keywords: str = "") -> Value | None:
        slot = self.find(position, keywords)
        return None if slot is None else self.at(slot)

    def values(self) -> list[Value]:
        given = [*self.arguments, *self.keywords.values()]
        return (
            given + [v for v in (self.more, self.more_named) if v] if self.more or self.more_named else given
        )

    def changed(self, change: Callable[[Value], Value]) -> Site:
        """The same call, with each argument changed."""
        site = copy(self)
        site.arguments = [change(value) for value in self.arguments]
        site.keywords = {name: change(value) for name, value in self.keywords.items()}
        site.more, site.more_named = (value and change(value) for value in (self.more, self.more_named))
        return site

    def without_receiver(self) -> Site:
        site = self.shifted(0)
        site.nodes = self.nodes
        return site

    def shifted(self, count: int) -> Site:
        """The call that is made with the arguments after the first few."""
        site = Site(self.node, self.arguments[count:], self.keywords)
        site.more, site.more_named = self.more, self.more_named
        return site


class Store(NamedTuple):
    """`holder.key = value` or `holder[key] = value`."""

    target: n.Attribute | n.Subscript
    holder: Value
    key: Value
    value: Value
    written: n.Node  # the expression that gave the value
