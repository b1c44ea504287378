"""A limit holds, pages partition the whole, and the total is the number of items."""

import math
from collections.abc import Sequence

from assay.api.checks.listing import Listing, Values
from assay.api.checks.views import Page
from assay.api.generate.values import fits
from assay.api.oracles.faults import Fault, Kind
from assay.api.oracles.list_expectations import AtMost, Partitions, Totals
from assay.api.plan import Input
from assay.api.plan.words import squash

PAGES = 3  # that a list is cut into


def check_total(listing: Listing, first: Page) -> None:
    if first.total and (pages := listing.all_pages):
        fault = total_fault(listing, first, pages, "gives a wrong total")
        listing.verdict("total_counts_the_items", fault if fault and listing.is_steady() else None)


def total_fault(
    listing: Listing,
    page: Page,
    pages: Sequence[Page],
    title: str,
    asked: Values | None = None,
    kind: Kind = "bug",
) -> Fault | None:
    """`pages` hold all that the page's total should count."""
    if not page.total:
        return None
    path, total = page.total
    if squash("".join(path[-1:])) == "count" and total == len(page.items):
        return None  # It may be that of this page alone.
    counted = (
        [] if [other.exchange for other in pages] == [page.exchange] else [one.exchange for one in pages]
    )
    expect = Totals(page.path, path, counted)
    return listing.fault("total_counts_the_items", None, title, page, expect, asked=asked, kind=kind)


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
                "limit_holds", listing.size, f"ignores {listing.size.leaf}", first, expect, asked=asked
            )
            listing.verdict("limit_holds", fault)
            if fault:
                return
            self._check_page_total(listing, whole, first, asked)
        elif listing.size:
            listing.context.not_run("limit_holds", listing.step, "the list has too few items")
        if listing.offset and not listing.size:
            self._check_offset(listing, whole)
        elif listing.turner:
            self._check_pages(listing, whole, first, asked)

    def _check_page_total(self, listing: Listing, whole: Page, first: Page, asked: Values) -> None:
        pages = listing.all_pages
        is_right_for_all = pages and whole.total and whole.total[1] == sum(len(page.items) for page in pages)
        if pages and is_right_for_all:
            fault = total_fault(listing, first, pages, "gives a total that depends on the page size", asked)
            listing.verdict("total_counts_the_items", fault if fault and listing.is_steady() else None)

    def _check_offset(self, listing: Listing, whole: Page) -> None:
        assert listing.offset
        asked = {listing.offset: 1}
        if whole.whole and (page := listing.page(asked)):
            expect = AtMost(page.path, len(whole.items) - 1, whole.exchange)
            title = f"ignores {listing.offset.leaf}"
            listing.verdict(
                "pages_follow_on",
                listing.fault("pages_follow_on", listing.offset, title, page, expect, asked=asked),
            )

    def _check_pages(self, listing: Listing, whole: Page, first: Page, asked: Values) -> None:
        pages, count = [first], len(whole.items)
        while len(pages) <= PAGES and pages[-1].items and _seen(pages) < count:
            if not (page := listing.after(pages, asked)):
                return
            pages.append(page)
        # Where the whole list was not seen, its first page may end where these do not.
        is_complete = listing.all_pages is not None and len(listing.all_pages[-1].items) in (0, count)
        fault = _partition_fault(listing, whole, pages, asked, is_complete=is_complete)
        if fault:
            listing.verdict("pages_follow_on", fault if listing.is_steady() else None)
        elif is_complete and pages[-1].items and listing.turner is not listing.cursor:
            self._check_end(listing, whole, pages, asked)
        elif len(pages) > 1:
            listing.verdict("pages_follow_on")

    def _check_end(self, listing: Listing, whole: Page, pages: list[Page], asked: Values) -> None:
        """Past the end there is nothing. For a list of one page, only that shows that pages turn."""
        beyond = listing.after(pages, asked)
        fault = (
            _partition_fault(listing, whole, [*pages, beyond], asked, is_complete=False) if beyond else None
        )
        if not fault or listing.offset:
            self._ends_empty |= not fault and not listing.offset
            listing.verdict("pages_follow_on", fault)
        elif len(pages) > 1:
            self._ends_with_last = True
            listing.verdict("pages_follow_on")
        else:
            listing.context.later(lambda: self._judge_end(listing, fault))

    def _judge_end(self, listing: Listing, fault: Fault) -> None:
        if self._ends_empty and not self._ends_with_last:
            listing.verdict("pages_follow_on", fault)
        else:
            listing.context.not_run("pages_follow_on", listing.step, "the list has too few items")


def _seen(pages: Sequence[Page]) -> int:
    return sum(len(page.items) for page in pages)


def _partition_fault(
    listing: Listing, whole: Page, pages: Sequence[Page], asked: Values, *, is_complete: bool
) -> Fault | None:
    assert listing.turner
    *earlier, last = pages
    has_twins = not whole.key and any(whole.items.count(row) > 1 for row in whole.items)
    if has_twins:
        return None
    exchanges = [page.exchange for page in earlier]
    expect = Partitions(whole.path, whole.key, exchanges, whole.exchange if is_complete else None)
    if earlier and last.repeats(earlier[0]):
        title = f"ignores {listing.turner.leaf}"
    elif Partitions(whole.path, whole.key, exchanges).check(last.exchange).outcome == "failed":
        title = "repeats items on the next page"
    else:
        title = "skips items between pages"
    sizes = {item: value for item, value in asked.items() if item is listing.size}
    return listing.fault("pages_follow_on", listing.turner, title, last, expect, asked=sizes)
