"""A list comes in the order that was asked for."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from assay.api.checks.listing import Listing
from assay.api.checks.views import Page
from assay.api.oracles.evaluation import compare
from assay.api.oracles.faults import expectation
from assay.api.oracles.predicates import show
from assay.api.plan import Input
from assay.api.plan.described import suggested
from assay.api.plan.inputs import element
from assay.api.plan.words import split, squash

MAX_ORDERS = 6

_FIELD_INPUTS = ("sort", "sortby", "orderby", "ordering", "sortfield", "sortkey", "order")
_DIRECTION_INPUTS = ("direction", "sortorder", "sortdirection", "sortdir", "dir", "order")
_DIRECTIONS = {"asc": "ascending", "ascending": "ascending", "desc": "descending", "descending": "descending"}


@dataclass(frozen=True)
class _Order:
    values: dict[Input, Any]
    field: str
    direction: str | None  # None if either will do


def check_sorting(listing: Listing, whole: Page) -> None:
    item = listing.input(*_FIELD_INPUTS)
    if not item or len(whole.items) < 2:
        return
    # An order that the list is in already proves nothing.
    orders = [o for o in _orders(listing, item, whole) if _breach(whole.column(o.field), o.direction)]
    for order in orders[:MAX_ORDERS]:
        page = listing.page(order.values)
        if not page:
            continue
        breach = _breach(page.column(order.field), order.direction)
        asked = "&".join(f"{given.leaf}={value}" for given, value in order.values.items())
        faults = []
        if breach:
            detail = f"With {asked}, {order.field} {show(breach[0])} comes before {show(breach[1])}."
            expect = expectation(
                "predicate", page.path, {"op": order.direction or "ascending", "field": order.field}
            )
            faults = [
                listing.fault("order_holds", item, f"does not sort as {item.leaf} asks", detail, page, expect)
            ]
        listing.context.verdict("order_holds", listing.step, faults)
        if faults:
            return


def _orders(listing: Listing, item: Input, whole: Page) -> Iterator[_Order]:
    fields = {squash(name): name for name in whole.items[0]}
    schema, turn = element(item.schema), listing.input(*_DIRECTION_INPUTS)
    choices = [value for value in schema.enum or suggested(item.description) if isinstance(value, str)]
    ways = [
        w for w in (turn.schema.enum if turn and turn is not item else []) if str(w).lower() in _DIRECTIONS
    ]
    for choice in choices:
        words = split(choice)
        stated = _DIRECTIONS.get(words[-1]) if len(words) > 1 else None
        stem = "".join(words[:-1] if stated else words)
        if not (field := fields.get(stem) or fields.get(f"{stem}at")):
            continue
        if turn and ways and not stated:
            yield from (_Order({item: choice, turn: way}, field, _DIRECTIONS[way.lower()]) for way in ways)
        else:
            signed = (
                "descending" if choice.startswith("-") else "ascending" if f"-{choice}" in choices else None
            )
            yield _Order({item: choice}, field, stated or signed)


def _breach(column: list[Any], direction: str | None) -> tuple[Any, Any] | None:
    """Two neighbours in the wrong order."""
    if direction is None:
        return _breach(column, "descending") and _breach(column, "ascending")
    wrong = 1 if direction == "ascending" else -1
    return next((pair for pair in pairwise(column) if _order(*pair) == wrong), None)


def _order(left: Any, right: Any) -> int | None:
    if (order := compare(left, right, ordered=True)) is not None and not (
        isinstance(left, str) and left.isdecimal()
    ):
        return order
    # Every collation agrees on words of plain small letters.
    if all(isinstance(side, str) and re.fullmatch("[a-z]+", side) for side in (left, right)):
        return int(left > right) - int(left < right)
    return None
