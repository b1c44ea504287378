"""One list under test: its optional inputs, and its pages for any values of them."""

from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from assay.api.checks.context import Context, NotRun
from assay.api.checks.settings import leaf_inputs
from assay.api.checks.views import SMALLEST_PAGE, Page
from assay.api.generate.values import bounds, fits
from assay.api.http.exchange import Exchange
from assay.api.http.references import answered, plain
from assay.api.oracles.expectations import Expectation
from assay.api.oracles.faults import Fault, Kind
from assay.api.oracles.predicates import show
from assay.api.plan import Input, Step
from assay.api.plan.words import squash
from assay.api.state.addressing import Target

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
OFFSETS = ("offset", "skip", "pageoffset")
PAGES = ("page", "pagenumber", "pageno", "pageindex")
CURSORS = ("cursor", "pagetoken", "nexttoken", "nextcursor", "continuationtoken", "nextpagetoken", "token")

LARGEST_PAGE = 100  # that is asked for
MAX_PAGES = 5

Values = Mapping[Input, Any]


def _begins(page: Page, whole: Page) -> bool:
    key = whole.key
    return page.column(key)[:1] == whole.column(key)[:1] if key else page.items[:1] == whole.items[:1]


class Listing:
    def __init__(
        self, context: Context, step: Step, target: Target, members: Sequence[Exchange] = ()
    ) -> None:
        """`members`: the requests that filled it."""
        self.context, self.step, self.target, self.members = context, step, target, members
        self.label = step.operation.label
        self.inputs = [
            item
            for item in leaf_inputs(context, step)
            if item.schema.type != "object" and item.location != "header"
        ]
        self.offset, self.number = self._whole_number(*OFFSETS), self._whole_number(*PAGES)
        self.cursor = self.input(*CURSORS)
        self.turner = self.offset or self.number or self.cursor
        # `size` and `count` are page sizes only beside a way to turn the page.
        self.size = self._whole_number(*SIZES, *(("size", "count") if self.turner else ()))
        self.first_number = 1
        self.all_pages: list[Page] | None = None  # if its end was seen
        self._widest: Values = {}  # what asks for the most on one page
        self._whole: Page | None = None

    def input(self, *names: str) -> Input | None:
        known = {squash(item.leaf): item for item in self.inputs if len(item.path) == 1}
        return next((known[name] for name in names if name in known), None)

    def _whole_number(self, *names: str) -> Input | None:
        item = self.input(*names)
        return item if item and item.schema.type in ("integer", "number") else None

    def page(self, values: Values | None = None) -> Page | None:
        return Page.of(self.answer(values or {}), self.step.noun)

    def answer(self, values: Values) -> Exchange | None:
        template = self.context.template(self.step)
        for item, value in values.items():
            listed = item.schema.type == "array" and not isinstance(value, list)
            template = template.with_value((item.location, item.path), [value] if listed else value)
        return self.context.answer(self.step, self.target, template)

    def load(self) -> Page:
        """Read it with no filter. Raises NotRun."""
        widest = {self.size: int(min(bounds(self.size.schema)[1], LARGEST_PAGE))} if self.size else {}
        # The server may allow fewer than the spec says.
        for values in (widest, {}) if widest else (widest,):
            if whole := self.page(values):
                self._widest, self._whole = values, whole
                self.first_number = self._first_number(whole)
                self.all_pages = self._walk(whole)
                return whole
        raise NotRun("it gave no list of objects")

    def narrowed(self, values: Values) -> Page | None:
        """To be compared with the first page of the whole list."""
        return self.page({**self._widest, **values})

    def is_steady(self) -> bool:
        """Nobody has changed it meanwhile, and its order is the same each time."""
        again = self.narrowed({})
        return bool(self._whole and again and again.repeats(self._whole))

    def _walk(self, first: Page) -> list[Page] | None:
        pages = [first]
        is_too_long = first.total and first.total[1] > MAX_PAGES * max(len(first.items), SMALLEST_PAGE)
        while len(pages) <= MAX_PAGES and not is_too_long:
            last = pages[-1]
            is_short = len(last.items) < max(SMALLEST_PAGE, len(pages[0].items) * (len(pages) > 1))
            if not last.items or (is_short and not last.continues and self._is_counted(pages)):
                return pages
            if not self.turner:
                return pages if (is_short and not last.continues) or last.whole else None
            page = self.after(pages, self._widest)
            if not page or (page.items and any(map(page.repeats, pages))):
                return pages if is_short and not last.continues else None
            pages.append(page)
        return None

    def _is_counted(self, pages: Sequence[Page]) -> bool:
        total = pages[0].total
        return not total or total[1] <= sum(len(page.items) for page in pages)

    def after(self, pages: Sequence[Page], values: Values) -> Page | None:
        """The page that follows these."""
        if self.offset:
            return self.page({**values, self.offset: sum(len(page.items) for page in pages)})
        if self.number:
            return self.page({**values, self.number: self.first_number + len(pages)})
        token = self._next_token(pages[-1])
        return self.page({**values, self.cursor: token}) if self.cursor and token else None

    def _first_number(self, whole: Page) -> int:
        """Pages count from 0 if page 0 is the first and page 1 is not. Small pages show that best."""
        if not self.number or not whole.items or bounds(self.number.schema)[0] > 0:
            return 1
        can_cut = self.size and len(whole.items) > 1 and fits(1, self.size.schema)
        asked: Values = {self.size: 1} if self.size and can_cut else self._widest
        one = self.page({**asked, self.number: 1})
        if not one or _begins(one, whole):
            return 0 if not can_cut and self.number.schema.get("default") == 0 else 1
        zero = self.page({**asked, self.number: 0})
        return 0 if zero and zero.items and not zero.repeats(one) else 1

    def _next_token(self, page: Page) -> Any:
        stated = {
            p: v for p, v in page.beside().items() if "next" in ".".join(p).lower() and isinstance(v, str)
        }
        addresses = [*stated.values(), *(v for name, v in page.exchange.headers.items() if "next" in name)]
        links = (
            link
            for link in page.exchange.headers.get("link", "").split(",")
            if "next" in link.partition(";")[2]
        )
        addresses += [link.partition(";")[0].strip(" <>") for link in links]
        for address in (address for address in addresses if "?" in address and self.cursor):
            assert self.cursor
            return dict(parse_qsl(urlsplit(address[address.index("?") :]).query)).get(self.cursor.leaf)
        return next((answered(page.exchange, *path) for path, value in stated.items() if value), None)

    def fault(
        self,
        check: str,
        item: Input | None,
        title: str,
        page: Page,
        expect: Expectation,
        *,
        asked: Values | None = None,
        kind: Kind = "bug",
    ) -> Fault | None:
        """None if the page is as expected."""
        verdict, operation = self.context.judge(check, self.step, expect, page.exchange), self.step.operation
        if verdict.outcome != "failed":
            return None
        given = " and ".join(f"{one.name}={show(plain(value))}" for one, value in (asked or {}).items())
        stated = (p.node for p in operation.parameters if item and p.name == item.leaf)
        return Fault(
            check,
            kind,
            f"{self.label} {item.name if item else ''}",
            f"{self.label} {title}",
            f"With {given}, {verdict.reason}." if given else f"{verdict.reason}.",
            page.exchange,
            next(stated, item.schema.node if item else operation.node),
            (item.description or None) if item else None,
            self.members,
            expect,
        )

    def report(self, fault: Fault | None, *, if_steady: bool = False) -> None:
        """`if_steady`: it rests on several answers, between which someone may have changed the list."""
        if fault and if_steady and not self.is_steady():
            self.context.not_run(fault.check, self.step, "the list changed while it was read")
        else:
            self.context.report(fault)
