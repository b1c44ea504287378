"""A list keeps the promises of its parameters: filters, order, limit, pages and total."""

from collections.abc import Iterator
from dataclasses import replace

from assay.api.checks.context import Context
from assay.api.checks.filters import check_filters
from assay.api.checks.listing import Listing
from assay.api.checks.paging import check_paging, check_total
from assay.api.checks.sorting import check_sorting
from assay.api.checks.views import Page
from assay.api.plan import Role, Step
from assay.api.state.addressing import Target
from assay.api.state.resources import at_item
from assay.api.templates import Level, Template

ENOUGH_ITEMS = 3


def check_list(context: Context, lister: Step) -> Iterator[None]:
    target = _fullest(context, lister)
    listing = Listing(context, lister, target) if target is not None else None
    page = listing and listing.page()
    if not listing or not page:
        return
    if listing.inputs and _fill(context, lister, listing.target, page):
        page = listing.page() or page
    for check in (check_total, check_paging, check_filters, check_sorting):
        if context.open:
            check(listing, page)
            yield


def _creators(context: Context, lister: Step) -> list[Step]:
    creators = context.worked(context.resources.creators(lister))
    return [s for s in creators if s.role is Role.CREATE and len(s.keys) - at_item(s) == len(lister.keys)]


def _fullest(context: Context, lister: Step) -> Target | None:
    """The parents under which the run has made the most."""
    made = [tuple(i.parents) for i in context.store.of(s.operation for s in _creators(context, lister))]
    made = [parents for parents in made if len(parents) == len(lister.keys)]
    if made:
        return max(made, key=made.count)
    homes = (context.target(creator) for creator in _creators(context, lister)[:1])
    return next((home[: len(lister.keys)] for home in homes if home is not None), None) or context.target(
        lister
    )


def _fill(context: Context, lister: Step, target: Target, page: Page) -> bool:
    """Make items that differ from each other, since equal ones satisfy any filter and any order."""
    ours = sum(context.names.token in str(item) for item in page.items)
    wanted = max(ENOUGH_ITEMS - len(page.items), 2 - ours, int(_alike(lister, page)))
    made = False
    for creator in _creators(context, lister)[:1]:
        aim = (*target, None) if at_item(creator) else target
        for number in range(wanted):
            made |= bool(context.make(creator, aim, _varied(context, creator, aim, number)))
    return made


def _alike(lister: Step, page: Page) -> bool:
    columns = [page.column(item.leaf) for item in lister.fields if item.location != "path"]
    return any(
        column and column[0] is not None and column.count(column[0]) == len(column) for column in columns
    )


def _varied(context: Context, creator: Step, target: Target, number: int) -> Template:
    template = context.template(creator)
    if (
        not number
        and template.level is Level.MINIMAL
        and any(b.input.required for b in creator.inputs if b.input.location == "body")
    ):
        template = replace(template, other=True)
    draft = context.draft(creator, target, template)
    for slot, sent in draft.sent.items() if draft else ():
        numeric = sent.schema.type in ("integer", "number") and isinstance(sent.origin, tuple)
        if (
            slot[0] == "body"
            and slot not in creator.bindings
            and sent.options > 1
            and (numeric or sent.schema.enum)
        ):
            # The larger first, so that the order of making is no sorted order.
            template = template.edited(slot, choice=(2, 1, 0)[number % 3] % sent.options)
    return template
