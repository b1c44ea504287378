"""A list has what was made, and keeps the promises of its inputs: filters, order, limit, pages and total."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any
from urllib.parse import urlsplit

from assay.api.checks.context import Context, NotRun, Probe
from assay.api.checks.filter_inputs import has_filters
from assay.api.checks.filters import check_filters
from assay.api.checks.listing import Listing
from assay.api.checks.paging import Paging, check_total
from assay.api.checks.populations import Population, Populations
from assay.api.checks.sorting import DIRECTION_INPUTS, Sorting
from assay.api.checks.viewer import Viewer, own_list, readers_of
from assay.api.checks.views import SORT_INPUTS, Page, View, id_field, own_names
from assay.api.oracles.expectations import Excludes, Includes
from assay.api.oracles.faults import Fault, Kind
from assay.api.plan import Input, Step
from assay.api.plan.fields import is_id, last_word
from assay.api.plan.inputs import is_password
from assay.api.plan.words import split, vocabulary
from assay.api.state.learning import DEGRADED, identity
from assay.api.state.store import Instance

MAX_SOUGHT = 3  # missing items that are read, to see why they are missing

_SCOPES = vocabulary("only active published public approved available open visible enabled")
_STATES = vocabulary("state status visibility type kind")


def probes(context: Context, populations: Populations) -> Iterator[Probe]:
    paging, sorting = Paging(), Sorting()

    def check(lister: Step) -> None:
        population = populations.of(lister)
        listing = Listing(context, lister, population.target, population.requests)
        whole = listing.load()
        for name in _checks_of(listing) if whole.items else ():
            context.not_run(name, lister, "the list has too few items that its inputs tell apart")
        _check_members(listing, population)
        _check_scope(listing, population, whole)
        check_total(listing, whole)
        if not whole.items:
            raise NotRun("the list is empty, and the run cannot fill it")
        paging.check(listing, whole)
        check_filters(listing, whole)
        sorting.check(listing, whole)

    for lister in populations.listers():
        yield Probe(None, lister, partial(check, lister), also=_checks_of(Listing(context, lister, ())))


def _checks_of(listing: Listing) -> list[str]:
    """Those that its inputs call for."""
    order = listing.input(*SORT_INPUTS, *DIRECTION_INPUTS)
    inputs = {
        "limit_holds": listing.size,
        "pages_follow_on": listing.turner,
        "order_holds": order,
        "filter_holds": has_filters(listing),
    }
    return [name for name, given in inputs.items() if given]


def _check_members(listing: Listing, population: Population) -> None:
    context, creator = listing.context, population.creator
    # A new account is often shown only to itself.
    if (
        not creator
        or own_list(context, creator) is not listing.step
        or any(is_password(i.leaf) for i in creator.fields)
    ):
        return
    members = [
        one
        for one in population.members
        if one.usable and one.merit > DEGRADED / 2 and _has_key(context, one)
    ]
    if not members or not (pages := listing.all_pages):
        return
    rows = {
        one: next(filter(None, (page.find(one, context.names) for page in pages)), None) for one in members
    }
    listed = [row.record for page in pages for row in map(page.row, range(len(page.items)))]
    missing = [one for one, row in rows.items() if not row]
    faults = (_missing(listing, creator, one, listed, any(rows.values())) for one in missing[-MAX_SOUGHT:])
    fault = next(filter(None, faults), None)
    context.report(fault)
    for step in (creator, listing.step):
        if fault or any(rows.values()):
            context.verdict("created_is_listed", step)
        else:
            context.not_run(
                "created_is_listed", step, "nothing shows that the list is meant to hold the items"
            )


def _check_scope(listing: Listing, population: Population, whole: Page) -> None:
    """What was made under one parent is not in the list of another, unless the two are related."""
    context, creator, parent = listing.context, population.creator, next(reversed(population.target), None)
    if not creator or not parent or own_list(context, creator) is not listing.step:
        return
    member = next((one for one in population.members if whole.find(one, context.names)), None)
    marks = own_names(member, context.names) if member else {}
    strangers = (
        one
        for one in context.store.of([parent.source])
        if one.owned and one.usable and not one.maker and one is not parent and one.parents == parent.parents
        if parent not in one.ancestors and one not in parent.ancestors
    )
    if not member or not marks or not (other := next(strangers, None)):
        return
    name = min(marks)
    page = context.page(listing.step, (*population.target[:-1], other))
    # Two creates may have been given one resource.
    if page and urlsplit(page.exchange.request.target).path != urlsplit(whole.exchange.request.target).path:
        expect = Excludes((*page.path, name), member.reference((name,)))
        title = "lists the items of another parent"
        fault = listing.fault("list_keeps_to_its_parent", None, title, page, expect)
        home, elsewhere = member.exchange.request.target, page.exchange.request.target
        detail = f"An item that was made at {home} is in {elsewhere} too."
        listing.report(fault and replace(fault, detail=detail, severity="high", earlier=[member.exchange]))


def _has_key(context: Context, instance: Instance) -> bool:
    """One create may make several resources at once, or only be accepted."""
    is_named = identity(instance.fields, instance.kind) is not None or own_names(instance, context.names)
    return bool(is_named) and instance.exchange.status != 202


def _missing(
    listing: Listing,
    creator: Step,
    instance: Instance,
    listed: Sequence[Mapping[str, Any]],
    has_siblings: bool,
) -> Fault | None:
    """That a sibling is in the list shows that this is the list for it, and not one of another scope."""
    context, pages = listing.context, listing.all_pages
    assert pages
    view = Viewer(context, instance).look() if readers_of(context, instance) else None
    # What cannot be read may have gone in some other way, or may not be an item of the list at all.
    if not view and (readers_of(context, instance) or instance.writes or not has_siblings):
        return None
    known = view or View.of(instance.exchange, instance.kind)
    record = known.record if known else {path[0]: value for path, value in instance.fields.items()}
    if has_siblings and _stands_apart(record, listed):
        return None
    if not has_siblings and (
        _may_be_scoped(listing) or listing.step.shape not in (creator.shape, creator.shape[:-1])
    ):
        return None
    keys = [id_field(record, instance.kind), *own_names(instance, context.names)]
    key = next(
        (key for key in keys if key and (key,) in instance.fields and (not listed or key in listed[0])), None
    )
    if not key:
        return None
    page, label = pages[0], creator.operation.label
    kind: Kind = "bug" if has_siblings else "warning"
    return Fault(
        "created_is_listed",
        kind,
        label,
        f"What {label} makes is not in {listing.label}",
        f"The list has {len(listed)} items in all, but not the one with {key} {instance.fields[key,]}.",
        page.exchange,
        listing.step.operation.node,
        earlier=[*listing.members, instance.exchange],
        expect=Includes((*page.path, key), instance.reference((key,))),
        culprit=creator.operation,
        severity="high",
    )


def _stands_apart(record: Mapping[str, Any], listed: Sequence[Mapping[str, Any]]) -> bool:
    """It is in a state that no listed item is in, and a list may by default leave out drafts and the like."""

    def state(name: str, value: Any) -> object:
        return value if isinstance(value, bool) or last_word(name) in _STATES else value is None

    def refers_elsewhere(name: str) -> bool:
        """All listed items have one owner or parent, and this has another."""
        theirs = [
            row[name].get("id") if isinstance(row[name], dict) else row[name] for row in listed if name in row
        ]
        ours = record[name].get("id") if isinstance(record[name], dict) else record[name]
        is_reference = isinstance(record[name], dict) or (is_id(name) and len(split(name)) > 1)
        return (
            is_reference and len(theirs) > 1 and theirs.count(theirs[0]) == len(theirs) and ours != theirs[0]
        )

    if any(map(refers_elsewhere, record)):
        return True
    shown = {name: [state(name, row[name]) for row in listed if name in row] for name in record}
    return any(states and state(name, record[name]) not in states for name, states in shown.items())


def _may_be_scoped(listing: Listing) -> bool:
    operation = listing.step.operation
    words = split(f"{operation.summary} {operation.description[:200]}")
    filters = (item for item in listing.inputs if item not in (listing.size, listing.turner))
    return not _SCOPES.isdisjoint(words) or any(map(_has_default, filters))


def _has_default(item: Input) -> bool:
    return item.schema.get("default") is not None or "default" in item.description.lower()
