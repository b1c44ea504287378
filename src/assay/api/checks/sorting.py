"""A list comes in the order that was asked for, and two opposite orders are not the same."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, groupby, pairwise
from operator import itemgetter
from typing import Any, Literal

from assay.api.checks.listing import Listing, Values
from assay.api.checks.views import SORT_INPUTS, Page
from assay.api.oracles.expectations import Ordered, order_of
from assay.api.oracles.faults import Fault, Kind
from assay.api.oracles.formats import moment
from assay.api.oracles.list_expectations import Differs
from assay.api.plan import Input
from assay.api.plan.described import suggested
from assay.api.plan.fields import is_name
from assay.api.plan.inputs import element
from assay.api.plan.words import split, squash

CHECK = "order_holds"
MAX_ORDERS = 12
DIRECTION_INPUTS = ("direction", "sortorder", "sortdirection", "sortdir", "dir", "order")

Direction = Literal["ascending", "descending"]

_DIRECTIONS: dict[str, Direction] = {
    "asc": "ascending",
    "ascending": "ascending",
    "desc": "descending",
    "descending": "descending",
}
_BOTH: tuple[Direction, ...] = ("ascending", "descending")


@dataclass(frozen=True)
class _Order:
    values: Values
    field: str | None = None  # None if its name matches none
    direction: Direction | None = None  # None if either will do


class Sorting:
    def __init__(self) -> None:
        self._understood: set[str] = (
            set()
        )  # inputs that list no values, and took `field` and `-field` somewhere

    def check(self, listing: Listing, whole: Page) -> None:
        item = listing.input(*SORT_INPUTS) or listing.input(*DIRECTION_INPUTS)
        if not item or len(whole.items) < 2:
            return
        if orders := list(_stated_orders(listing, item, whole)):
            _check_orders(listing, item, whole, orders)
        else:
            self._check_usual_form(listing, item, whole)

    def _check_usual_form(self, listing: Listing, item: Input, whole: Page) -> None:
        """The spec does not say what the input takes, so being ignored counts only if another list obeyed."""
        fields = sorted(
            (name for name in whole.items[0] if _varies(whole, name)), key=lambda n: not is_name(n)
        )
        if not fields or element(item.schema).type != "string":
            return
        up, down = ({item: sign + fields[0]} for sign in ("", "-"))
        first, second = listing.narrowed(up), listing.narrowed(down)
        if not first or not second:
            return
        if not first.repeats(second):
            self._understood.add(item.leaf)
            fault = _misordered(listing, item, first, _Order(up, fields[0], "ascending"))
            listing.report(fault or _misordered(listing, item, second, _Order(down, fields[0], "descending")))
            return
        ignored = _ignored(listing, item, second, first, down, "warning")
        listing.context.later(lambda: listing.report(ignored) if item.leaf in self._understood else None)


def _check_orders(listing: Listing, item: Input, whole: Page, orders: list[_Order]) -> None:
    # An order that the list is in already proves nothing, so those that must change it come first.
    orders.sort(key=lambda order: not (order.field and _breaks(whole, order.field, order.direction)))
    answers = [(order, page) for order in orders[:MAX_ORDERS] if (page := listing.narrowed(order.values))]
    fault = next(filter(None, (_misordered(listing, item, page, order) for order, page in answers)), None)
    is_unmoved = len(answers) > 1 and all(page.repeats(whole) for _, page in answers)
    if not fault and is_unmoved and _must_differ([order for order, _ in answers], whole):
        fault = _ignored(listing, item, answers[-1][1], answers[0][1], answers[-1][0].values, "warning")
    if answers:
        listing.report(fault or _same_both_ways(listing, whole, answers))


def _must_differ(orders: list[_Order], whole: Page) -> bool:
    """Among several orders by unknown fields, one moves items that were made at different times."""
    times = [name for name, value in whole.items[0].items() if isinstance(value, str) and moment(value)]
    is_spread = any(_varies(whole, name) for name in times) or not times
    return len(orders) > 2 and not any(order.field for order in orders) and is_spread and len(whole.items) > 2


def _same_both_ways(listing: Listing, whole: Page, answers: list[tuple[_Order, Page]]) -> Fault | None:
    """By a field that was not recognised. Items may tie on one field, but not on all of them."""
    turn = listing.input(*DIRECTION_INPUTS)
    pairs = [
        (first, second)
        for first, second in combinations(answers, 2)
        if {first[0].direction, second[0].direction} == set(_BOTH)
        if all(value == second[0].values[item] for item, value in first[0].values.items() if item is not turn)
    ]
    moves = len(answers[0][0].values) == 1 or any(not page.repeats(whole) for _, page in answers)
    if turn and pairs and moves and len(whole.items) > 2:
        (_, first), (order, second) = min(pairs, key=lambda pair: pair[0][1].repeats(pair[1][1]))
        return _ignored(listing, turn, second, first, order.values, "warning")
    return None


def _ignored(
    listing: Listing, item: Input, page: Page, other: Page, asked: Values, kind: Kind
) -> Fault | None:
    expect = Differs(page.path, page.key, other.exchange, 2)
    return listing.fault(CHECK, item, f"ignores {item.leaf}", page, expect, asked=asked, kind=kind)


def _misordered(listing: Listing, item: Input, page: Page, order: _Order) -> Fault | None:
    if not order.field:
        return None
    values = page.column(order.field)
    direction = order.direction or ("ascending" if _breaks(page, order.field, "descending") else "descending")
    expect = Ordered((*page.path, order.field), direction)
    title = f"does not sort as {item.leaf} asks"
    fault = listing.fault(CHECK, item, title, page, expect, asked=order.values)
    has_reason = _may_be_ranked(listing, page, order.field) or any(
        _has_pinned(page, values, way) for way in ([order.direction] if order.direction else _BOTH)
    )
    return None if has_reason else fault


def _is_in_order(values: Sequence[Any], direction: Direction) -> bool:
    wrong = 1 if direction == "ascending" else -1
    return all(order_of(*pair) != wrong for pair in pairwise(one for one in values if one is not None))


def _has_pinned(page: Page, values: Sequence[Any], direction: Direction) -> bool:
    """The items with some switch on come first, or last, and each of the two groups is in order."""
    for name in (name for name, value in page.items[0].items() if isinstance(value, bool)) if values else ():
        runs = groupby(zip(page.column(name), values, strict=True), itemgetter(0))
        groups = [[value for _, value in run] for _, run in runs]
        if len(groups) == 2 and all(_is_in_order(group, direction) for group in groups):
            return True
    return False


def _may_be_ranked(listing: Listing, page: Page, field: str) -> bool:
    """Words such as low, medium and high have an order of their own, in which equal ones stand together."""
    words = page.column(field)
    are_labels = not is_name(field) and all(
        isinstance(word, str) and word.isalpha() and not listing.context.names.marks(word) for word in words
    )
    return are_labels and len(list(groupby(words))) == len(set(words))


def _breaks(page: Page, field: str, direction: Direction | None) -> bool:
    ways = (direction,) if direction else _BOTH
    return all(Ordered((*page.path, field), way).check(page.exchange).outcome == "failed" for way in ways)


def _varies(page: Page, field: str) -> bool:
    first, *others = page.column(field)
    return any(order_of(first, other) for other in others)


def _stated_orders(listing: Listing, item: Input, whole: Page) -> Iterator[_Order]:
    fields = {squash(name): name for name in whole.items[0]}
    turn = listing.input(*DIRECTION_INPUTS)
    ways = [way for way in _listed(turn) if way.lower() in _DIRECTIONS] if turn else []
    if turn is item and ways:
        yield from (_Order({item: way}, None, _DIRECTIONS[way.lower()]) for way in ways)
        return
    names = _listed(item)
    for name in names:
        words = split(name)
        stated = _DIRECTIONS.get(words[-1]) if len(words) > 1 else None
        stem = "".join(words[:-1] if stated else words)
        field = fields.get(stem) or fields.get(f"{stem}at")
        if turn and ways and not stated:
            yield from (_Order({item: name, turn: way}, field, _DIRECTIONS[way.lower()]) for way in ways)
        elif name.startswith("-") or f"-{name}" in names:
            yield _Order({item: name}, field, "descending" if name.startswith("-") else "ascending")
        else:
            yield _Order({item: name}, field, stated)


def _listed(item: Input) -> list[str]:
    return [
        value for value in element(item.schema).enum or suggested(item.description) if isinstance(value, str)
    ]
