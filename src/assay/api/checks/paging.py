"""A limit holds, pages partition the whole, and the total is the number of items."""

import math
from collections.abc import Sequence
from itertools import combinations
from operator import mul

from assay.api.checks.listing import Listing, Values
from assay.api.checks.views import Page
from assay.api.generate.values import fits
from assay.api.oracles.faults import Fault, Kind
from assay.api.oracles.list_expectations import AtMost, Partitions, Totals
from assay.api.oracles.predicates import is_number
from assay.api.plan import Input
from assay.api.plan.fields import is_id
from assay.api.plan.words import squash

LIMIT, FOLLOW_ON, TOTAL = "limit_holds", "pages_follow_on", "total_counts_the_items"
PAGES = 3  # that a list is cut into


def check_total(listing: Listing, first: Page) -> None:
    if first.total and (pages := listing.all_pages):
        kind: Kind = "warning" if _may_be_an_amount(listing, first) else "bug"
        listing.report(total_fault(listing, first, pages, "gives a wrong total", kind=kind), if_steady=True)
    elif first.total:
        listing.context.not_run(TOTAL, listing.step, "the end of the list was not reached")


def _amounts(page: Page) -> list[list[float]]:
    columns = (page.column(name) for name in page.items[0] if not is_id(name)) if page.items else ()
    return [column for column in columns if all(map(is_number, column))]


def _may_be_an_amount(listing: Listing, page: Page) -> bool:
    """The `total` of a basket is its price. That of a list with pages is its length."""
    is_bare = page.total is not None and page.total[0][-1:] == ("total",)
    return is_bare and not (listing.size or listing.turner) and bool(_amounts(page))


def _counts_something_else(page: Page, pages: Sequence[Page]) -> bool:
    """The items of this page alone, or the sum of an amount, or of prices times quantities."""
    assert page.total
    (path, total), amounts = page.total, _amounts(page)
    if total == _seen(pages):
        return False
    sums = [*map(sum, amounts), *(sum(map(mul, *pair)) for pair in combinations(amounts, 2))]
    is_of_page = squash("".join(path[-1:])) == "count" and total == len(page.items)
    return is_of_page or (path[-1:] == ("total",) and total in sums and total > _seen(pages) + 1)


def total_fault(
    listing: Listing,
    page: Page,
    pages: Sequence[Page],
    title: str,
    asked: Values | None = None,
    kind: Kind = "bug",
) -> Fault | None:
    """`pages` hold all that the page's total should count."""
    if not page.total or _counts_something_else(page, pages):
        return None
    counted = [one.exchange for one in pages]
    expect = Totals(page.path, page.total[0], [] if counted == [page.exchange] else counted)
    return listing.fault(TOTAL, None, title, page, expect, asked=asked, kind=kind)


class Paging:
    def __init__(self) -> None:
        # Some frameworks give the last page for any later one. The longer lists show if this one does.
        self._ends_empty = self._ends_with_last = False

    def check(self, listing: Listing, whole: Page) -> None:
        count = len(whole.items)
        asked: dict[Input, int] = {}
        size = math.ceil(count / PAGES) if listing.size else count
        if listing.size:
            size = size if fits(size, listing.size.schema) else count
            asked[listing.size] = size
        if listing.number and listing.size:
            asked[listing.number] = listing.first_number  # Some servers page only when they are given a page.
        first = listing.page(asked) if asked else whole
        if not first:
            return
        if listing.size and size < count:
            expect = AtMost(first.path, size, whole.exchange)
            fault = listing.fault(
                LIMIT, listing.size, f"ignores {listing.size.leaf}", first, expect, asked=asked
            )
            listing.report(fault)
            if fault:
                return
            self._check_page_total(listing, whole, first, asked)
        if listing.offset and not listing.size:
            self._check_offset(listing, whole)
        elif listing.turner:
            self._check_pages(listing, whole, first, asked)

    def _check_page_total(self, listing: Listing, whole: Page, first: Page, asked: Values) -> None:
        pages = listing.all_pages
        is_right_for_all = pages and whole.total and whole.total[1] == sum(len(page.items) for page in pages)
        if pages and is_right_for_all:
            fault = total_fault(listing, first, pages, "gives a total that depends on the page size", asked)
            listing.report(fault, if_steady=True)

    def _check_offset(self, listing: Listing, whole: Page) -> None:
        assert listing.offset
        asked = {listing.offset: 1}
        if whole.whole and (page := listing.page(asked)):
            expect = AtMost(page.path, len(whole.items) - 1, whole.exchange)
            title = f"ignores {listing.offset.leaf}"
            listing.report(listing.fault(FOLLOW_ON, listing.offset, title, page, expect, asked=asked))

    def _check_pages(self, listing: Listing, whole: Page, first: Page, asked: Values) -> None:
        pages, count = [first], len(whole.items)
        while len(pages) <= PAGES and pages[-1].items and _seen(pages) < count:
            if not (page := listing.after(pages, asked)):
                if listing.turner is not listing.cursor or pages[-1].continues or len(pages) == 1:
                    return
                break  # It says that there are no more.
            pages.append(page)
        # Where the whole list was not seen, its first page may end where these do not.
        is_complete = listing.all_pages is not None and len(listing.all_pages[-1].items) in (0, count)
        fault = _partition_fault(listing, whole, pages, asked, is_complete=is_complete)
        if fault:
            listing.report(fault, if_steady=True)
        elif is_complete and pages[-1].items and listing.turner is not listing.cursor:
            self._check_end(listing, whole, pages, asked)

    def _check_end(self, listing: Listing, whole: Page, pages: list[Page], asked: Values) -> None:
        """Past the end there is nothing. For a list of one page, only that shows that pages turn."""
        beyond = listing.after(pages, asked)
        fault = (
            _partition_fault(listing, whole, [*pages, beyond], asked, is_complete=False) if beyond else None
        )
        if not fault or listing.offset:
            self._ends_empty |= not fault and not listing.offset
            listing.report(fault)
        elif len(pages) > 1:
            self._ends_with_last = True
        else:
            listing.context.later(lambda: self._judge_end(listing, fault))

    def _judge_end(self, listing: Listing, fault: Fault) -> None:
        if self._ends_empty and not self._ends_with_last:
            listing.report(fault)


def _seen(pages: Sequence[Page]) -> int:
    return sum(len(page.items) for page in pages)


def _partition_fault(
    listing: Listing, whole: Page, pages: Sequence[Page], asked: Values, *, is_complete: bool
) -> Fault | None:
    assert listing.turner
    *earlier, last = pages
    has_twins = not whole.key and any(whole.items.count(row) > 1 for row in whole.items)
    if has_twins or not earlier:
        return None
    exchanges = [page.exchange for page in earlier]
    expect = Partitions(whole.path, whole.key, exchanges, whole.exchange if is_complete else None)
    if last.repeats(earlier[0]):
        title = f"ignores {listing.turner.leaf}"
    elif Partitions(whole.path, whole.key, exchanges).check(last.exchange).outcome == "failed":
        title = "repeats items on the next page"
    else:
        title = "skips items between pages"
    sizes = {item: value for item, value in asked.items() if item is listing.size}
    return listing.fault(FOLLOW_ON, listing.turner, title, last, expect, asked=sizes)
