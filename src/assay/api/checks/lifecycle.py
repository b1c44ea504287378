"""A resource's life: it is listed once made, keeps what is written to it, and is gone once deleted."""

from collections.abc import Iterator
from dataclasses import replace

from assay.api.checks.context import Context
from assay.api.checks.views import Page, Resource
from assay.api.checks.writes import check_changes, check_saved, expression_for, read_resource
from assay.api.oracles.expectations import Excludes, Expectation
from assay.api.oracles.faults import Fault, expectation
from assay.api.plan import Input, Step
from assay.api.plan.fields import is_id, is_name
from assay.api.plan.inputs import is_password
from assay.api.plan.words import split, vocabulary
from assay.api.state.learning import identity
from assay.api.state.resources import at_item, updates
from assay.api.state.store import Instance


def live(context: Context, creator: Step) -> Iterator[None]:
    resources, operation = context.resources, creator.operation
    readers, target = context.worked(resources.readers[operation]), context.target(creator)
    if target is None or not (readers or context.worked(resources.listers(creator))):
        return
    plain = context.make(creator, target)
    if not plain or not plain.made:
        return
    # What cannot be read by itself may not be an item of the list at all.
    if not readers or read_resource(context, readers[0], plain.made):
        _listed(context, creator, plain.made)
    yield
    if not readers:
        return
    reader, made = readers[0], plain
    richer = context.draft(creator, target, context.rich(creator))
    if richer and richer.sent.keys() - plain.draft.sent.keys():
        made = context.make(creator, target, richer.template) or plain
    assert made.made
    check_saved(context, creator, reader, made, made.made, None)
    yield
    for updater in context.worked([s for s in resources.at(reader.shape) if updates(s)]):
        check_changes(context, updater, reader, made.made, made.draft)
        yield
    for remover in context.worked(resources.removers[operation])[:1]:
        _goes(context, creator, remover, reader, plain.made)
        yield
    if made is not plain:
        context.cleanup.delete(made.made)


def own_list(context: Context, creator: Step) -> Step | None:
    """The operation that lists just what this one adds to, with no filter that must be given."""
    depth = len(creator.keys) - at_item(creator)
    for lister in context.worked(context.resources.listers(creator)):
        known = context.progress[lister].success
        narrowed = known and any(where != "path" and path for where, path in known.draft.sent)
        whole = lister.shape in (creator.shape, creator.shape[:-1]) or lister.operation.method == "POST"
        if whole and len(lister.keys) == depth and not narrowed:
            return lister
    return None


def _page(context: Context, lister: Step, instance: Instance) -> Page | None:
    return (
        context.page(lister, tuple(instance.parents)) if len(instance.parents) == len(lister.keys) else None
    )


def _key_of(instance: Instance, page: Page) -> Expectation:
    """That the page has the resource."""
    made = Resource.of(instance.exchange.json, instance.kind)
    names = [p[0] for p in made.fields if len(p) == 1 and identity({p: 0}, instance.kind) is not None]
    names += [p[0] for p in instance.fields if len(p) == 1 and is_name(p[0])]
    key = next(iter(names), "id")
    if (key,) not in made.fields:
        return expectation("includes", (*page.path, key), instance.fields.get((key,)))
    expression = expression_for("response", (*made.prefix, key))
    return expectation("includes", (*page.path, key), other=instance.exchange, expression=expression)


def _listed(context: Context, creator: Step, instance: Instance) -> None:
    lister, label = own_list(context, creator), creator.operation.label
    known = identity(instance.fields, instance.kind) is not None or context.learner.marks_of(instance.fields)
    # A new account is often shown only to itself.
    account = any(is_password(item.leaf) for item in creator.fields)
    # One that makes several resources at once, or wraps them, has no key of its own to look for.
    keyed = any(len(path) == 1 and (is_name(path[0]) or is_id(path[0])) for path in instance.fields)
    if not lister or not (known and keyed) or account or instance.exchange.status == 202:
        return
    judged = []

    def look() -> list[Fault]:
        page = _page(context, lister, instance)
        there = page and page.find(instance, context.names)
        if not page or not (there or (page.whole and (page.key or not page.items))):
            return []
        judged.append(page)
        # A list may by default leave out drafts and the like, which only a switch or a choice brings in.
        narrowing = any(
            _has_default(item)
            for item in lister.fields
            if (item.leaf,) in instance.fields or item.schema.type == "boolean"
        )
        fault = Fault(
            "created_is_listed",
            "warning" if narrowing or not _describes_all(lister) else "bug",
            label,
            f"What {label} makes is not in {lister.operation.label}",
            f"The list has {len(page.items)} items and no further page, but not the new one.",
            page.exchange,
            lister.operation.node,
            earlier=[instance.exchange],
            expect=_key_of(instance, page),
            culprit=creator.operation,
        )
        return [] if there else [fault]

    faults = context.lasting(look)
    if judged:
        context.verdict("created_is_listed", creator, faults)


def _has_default(item: Input) -> bool:
    return item.schema.get("default") is not None or "default" in item.description.lower()


def _describes_all(lister: Step) -> bool:
    words = set(split(f"{lister.operation.summary} {lister.operation.description[:200]}"))
    return words.isdisjoint(
        vocabulary("only active published public approved available open visible enabled")
    )


def _goes(context: Context, creator: Step, remover: Step, reader: Step, instance: Instance) -> None:
    if not (found := read_resource(context, reader, instance)):
        return
    before, lister, label = found[1], own_list(context, creator), remover.operation.label
    ask = context.draft(reader, context.addresses.targets(reader, instance)[0])
    deletion = context.on(remover, instance)
    if not ask or not deletion or not deletion.ok or deletion.status == 202:
        return
    fault = Fault(
        "deleted_is_gone", "bug", label, "", "", deletion, remover.operation.node, culprit=remover.operation
    )
    stays: list[bool] = []

    def look() -> list[Fault]:
        read = context.channel.send(reader, ask.request)
        if read.ok:
            # A resource that is kept and marked as deleted has changed in some way.
            stays[:] = [Resource.of(read.json, instance.kind).fields == before.fields]
            title, detail = (
                f"{label} does not delete",
                f"It answered {deletion.status}, but {reader.operation.label} still gives it, unchanged.",
            )
            expect = expectation("status", value=["4XX"])
            return [
                replace(fault, title=title, detail=detail, exchange=read, earlier=[deletion], expect=expect)
            ] * stays[0]
        stays.clear()
        page = _page(context, lister, instance) if lister and read.status in (404, 410) else None
        item = page and page.find(instance, context.names)
        if (
            not page
            or not item
            or any(before.fields.get((k,), v) != v for k, v in item.items() if not isinstance(v, dict))
        ):
            return []
        title = f"What {label} deletes stays in {page.exchange.operation.label}"
        detail = f"{reader.operation.label} answers {read.status}, but the list still has the resource."
        expect = Excludes(**_key_of(instance, page).arguments)
        return [
            replace(
                fault, title=title, detail=detail, exchange=page.exchange, earlier=[deletion], expect=expect
            )
        ]

    context.verdict("deleted_is_gone", remover, context.lasting(look))
    if stays == [True]:
        context.cleanup.survived(instance, f"{label} answered {deletion.status}, but it is still there")
