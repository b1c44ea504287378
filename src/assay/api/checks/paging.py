"""A limit holds, pages neither repeat nor skip, and the total is the number of items."""

from typing import Any

from assay.api.checks.listing import Listing
from assay.api.checks.views import SMALLEST_PAGE, Page
from assay.api.generate.values import bounds, fits
from assay.api.oracles.faults import Fault, expectation
from assay.api.plan import Input
from assay.api.plan.words import squash

SIZES = (
    "limit",
    "perpage",
    "pagesize",
    "maxresults",
    "pagelimit",
    "maxitems",
    "top",
    "take",
    "resultsperpage",
)
OFFSETS = ("offset", "skip")
PAGES = ("page", "pagenumber", "pageno", "pageindex")
CURSORS = ("cursor", "pagetoken", "nexttoken", "nextcursor", "continuationtoken", "nextpagetoken")

MAX_COUNTED = 500  # items that are fetched to check a total
MAX_PAGES = 6


def size_input(listing: Listing) -> Input | None:
    """`size` and `count` are page sizes only beside a way to turn the page."""
    turns = listing.input(*OFFSETS, *PAGES, *CURSORS)
    item = listing.input(*SIZES, *(("size", "count") if turns else ()))
    return item if item and item.schema.type in ("integer", "number") else None


def check_total(listing: Listing, first: Page) -> None:
    if not first.total:
        return
    judged = []

    def look() -> list[Fault]:
        page, counted = _count(listing)
        if not page or not page.total or counted is None:
            return []
        path, total = page.total
        judged.append(total)
        # `count` may be that of this page alone.
        if total == counted or (squash("".join(path[-1:])) == "count" and total == len(page.items)):
            return []
        name = ".".join(path) or "X-Total-Count"
        size = {"op": "==", "size_of": ".".join(page.path[len(path) - 1 :])}
        expect = expectation("predicate", path, size) if path else expectation("counted", page.path)
        detail = f"{name} is {total}, and the list has {counted} items in all."
        return [listing.fault("total_counts_the_items", None, "gives a wrong total", detail, page, expect)]

    stated = first.total[1]
    faults = listing.context.lasting(look) if stated != len(first.items) and stated <= MAX_COUNTED else []
    if judged or stated == len(first.items):
        listing.context.verdict("total_counts_the_items", listing.step, faults)


def _count(listing: Listing) -> tuple[Page | None, int | None]:
    """The first page, and how many items all the pages have; None if the end was not seen."""
    size = size_input(listing)
    asked: dict[Input, Any] = {size: int(min(bounds(size.schema)[1], 100))} if size else {}
    first = page = listing.page(asked)
    if not first or not first.total:
        return None, None
    counted = len(first.items)
    if counted >= first.total[1]:
        return first, counted
    if not listing.input(*OFFSETS, *PAGES, *CURSORS):
        return first, counted if counted < SMALLEST_PAGE and not first.continues else None
    for turned in range(1, MAX_PAGES):
        assert page
        if not page.items:
            return first, counted
        page = _next(listing, asked, first, page, turned, counted)
        if not page or (page.items and page.repeats(first)):
            break
        counted += len(page.items)
    return first, None


def _next(
    listing: Listing, asked: dict[Input, Any], first: Page, last: Page, turned: int, seen: int
) -> Page | None:
    """The page after `last`, when `turned` pages with `seen` items have been read."""
    if offset := listing.input(*OFFSETS):
        return listing.page(asked | {offset: seen})
    if number := listing.input(*PAGES):
        # Whether pages count from 0 or from 1 shows in whether page 1 is the first.
        one = listing.page(asked | {number: 1})
        if not one or (turned == 1 and not one.repeats(first)):
            return one
        return listing.page(asked | {number: turned + one.repeats(first)})
    cursor = listing.input(*CURSORS)
    tokens = [
        v
        for p, v in last.beside().items()
        if "next" in p[-1].lower() and isinstance(v, str) and v and "/" not in v[:8]
    ]
    return listing.page(asked | {cursor: tokens[0]}) if cursor and tokens else None


def check_paging(listing: Listing, whole: Page) -> None:
    size, context = size_input(listing), listing.context
    step = 2 if len(whole.items) > 2 else 1
    if not size or len(whole.items) < 2 or not fits(step, size.schema):
        return
    asked: dict[Input, Any] = {size: step}
    first = listing.page(asked)
    number = listing.input(*PAGES)
    # Some servers page only when they are given a page.
    if first and len(first.items) > step and number:
        asked[number] = max(
            int(max(bounds(number.schema)[0], 0)), 0 if number.schema.get("default") == 0 else 1
        )
        first = listing.page(asked)
    if not first:
        return
    if len(first.items) > step:
        detail = f"Asked for {step} items with {size.leaf}, it gave {len(first.items)}."
        expect = expectation("predicate", first.path, {"op": "between", "measure": "size", "max": step})
        fault = listing.fault("limit_holds", size, f"ignores {size.leaf}", detail, first, expect)
        context.verdict("limit_holds", listing.step, [fault])
        return
    context.verdict("limit_holds", listing.step, [])
    key = whole.key
    if not key or first.column(key) != whole.column(key)[:step]:
        return  # With no steady order, pages cannot be held to one.
    second = _next(listing, asked, first, first, 1, step)
    if not second:
        return
    wanted, got = whole.column(key)[step : 2 * step], second.column(key)
    if got == wanted or not (again := listing.page()) or not again.repeats(whole):
        context.verdict("pages_follow_on", listing.step, [])
        return
    turner, path = listing.input(*OFFSETS, *PAGES, *CURSORS), (*whole.path, key)
    if repeated := [value for value in got if value in first.column(key)]:
        title, detail = (
            "repeats items on the next page",
            f"{key} {repeated[0]} is on the first page and on the second.",
        )
        expect = expectation("disjoint", path, other=first.exchange)
    elif wanted[0] not in got:
        title, detail = (
            "skips items between pages",
            f"{key} {wanted[0]} comes next in the whole list, but is not on the second page.",
        )
        pointer = "".join(f"/{part}" for part in (*whole.path, step, key))
        expect = expectation("includes", path, other=again.exchange, expression=f"$response.body#{pointer}")
    else:
        return
    fault = listing.fault("pages_follow_on", turner, title, detail, second, expect, earlier=[first, again])
    context.verdict("pages_follow_on", listing.step, [fault])
