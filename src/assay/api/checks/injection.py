"""SQL injection, shown by a pair of reads that cannot reach more rows than the plain value does.

One adds a true condition to a value that finds something, and the other a false one.
As text, both find the same.
"""

from typing import Any

from assay.api.checks.listing import Listing
from assay.api.checks.views import Page
from assay.api.generate.values import fits
from assay.api.http.references import plain
from assay.api.oracles.faults import Fault
from assay.api.oracles.list_expectations import IgnoresLogic
from assay.api.plan import Input
from assay.api.plan.inputs import element

CHECK = "no_injection"

# The query's own closing quote ends each. LIKE holds also if the query puts a % before that.
_CONDITIONS = ("' AND 'a' LIKE '{}", "') AND ('a' LIKE '{}", '" AND "a" LIKE "{}')


def check_injection(listing: Listing, item: Input, value: Any, found: Page) -> None:
    """`found` is what the plain value gives."""
    schema, text = element(item.schema), plain(value)
    if not isinstance(text, str) or schema.enum or schema.format:
        return
    for condition in (one for one in _CONDITIONS if fits(text + one.format("a"), schema)):
        true = _ask(listing, item, text + condition.format("a"))
        listing.context.verdict(CHECK, listing.step)
        if not true or not true.items:
            continue
        false = _ask(listing, item, text + condition.format("b"))
        expect = IgnoresLogic(found.path, true.exchange)
        if false and expect.check(false.exchange).outcome == "failed":
            operation = listing.step.operation
            fault = Fault(
                CHECK,
                "bug",
                f"{listing.label} {item.name}",
                f"{listing.label} runs its {item.name} input as SQL",
                f"With {condition.format('a')} after a value it finds items, "
                f"and with {condition.format('b')} none.",
                false.exchange,
                next((p.node for p in operation.parameters if p.name == item.leaf), item.schema.node),
                earlier=listing.members,
                expect=expect,
                severity="critical",
            )
            listing.report(fault)
            return


def _ask(listing: Listing, item: Input, text: str) -> Page | None:
    page = listing.narrowed({item: text})
    if page:
        listing.context.excused.add(page.exchange)  # A mined oracle would call it a filter that fails.
    return page
