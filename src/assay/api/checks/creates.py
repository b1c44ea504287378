"""A new resource holds what it was made with, is what its create answered, and stands at its Location."""

from collections.abc import Iterator
from functools import partial
from urllib.parse import unquote, urljoin, urlsplit

from assay.api.checks import saving
from assay.api.checks.agreement import Agreement
from assay.api.checks.context import Context, NotRun, Probe, collection_of
from assay.api.checks.saving import Saving, unlike, writable
from assay.api.checks.settings import Setting, Sifter, applied, choices, hinders
from assay.api.checks.viewer import Viewer, read_parts
from assay.api.checks.views import View
from assay.api.http.exchange import Exchange
from assay.api.http.matching import Router, segments_of
from assay.api.oracles.faults import Fault, sentence
from assay.api.oracles.record_expectations import IsLocatedBy
from assay.api.plan import Role, Step
from assay.api.state.addressing import Target
from assay.api.state.progress import Attempt, Draft
from assay.api.templates import Template


def probes(context: Context, saved: Saving, agreement: Agreement) -> Iterator[Probe]:
    for creator in context.reached(Role.CREATE):
        resources = context.resources
        if context.worked([*resources.readers[creator.operation], *resources.listers(creator)]):
            run = partial(_check_create, context, saved, agreement, creator)
            known = context.progress[creator].success
            has_location = bool(known and known.exchange and "location" in known.exchange.headers)
            yield Probe(
                saving.CHECK, creator, run, collection_of(creator), ["location_resolves"] * has_location
            )


def _check_create(context: Context, saved: Saving, agreement: Agreement, creator: Step) -> None:
    target = context.target(creator)
    plain = context.make(creator, target)
    if not plain or not plain.made or not plain.exchange:
        for earlier in [one for one in context.store.of([creator.operation]) if one.template][-1:]:
            check_location(context, creator, earlier.exchange, Viewer(context, earlier).need())
        raise NotRun(context.withheld(creator, "it made no further resource"))
    read_parts(context, plain.made)
    viewer = Viewer(context, plain.made)
    view = viewer.need()
    saved.note(creator, plain, view, None)
    saved.ask_the_list(creator, view, viewer)
    agreement.check_answer(creator, plain.exchange, view, viewer)
    check_location(context, creator, plain.exchange, view)
    context.discard(plain.made)  # It may hold the one tag or slot that the next needs.
    _write_every_field(context, saved, creator, target, plain.draft, view)


def _write_every_field(
    context: Context, saved: Saving, creator: Step, target: Target, plain: Draft, usual: View
) -> None:
    """`usual` is a resource that was made with the least, and so shows each field's default."""
    base = plain.template
    options = choices(context, creator, target, writable(context, creator, usual), base)

    def write(group: list[Setting]) -> Attempt | None:
        attempt = context.send(creator, target, applied(base, group))
        if attempt and attempt.made:
            viewer = Viewer(context, attempt.made)
            if view := viewer.look():
                saved.note(creator, attempt, view, usual)
                saved.ask_the_list(creator, view, viewer)
            context.discard(attempt.made)
        return attempt

    # What the plain request had has been judged, and its references are the ones that work.
    settings = [one for one in unlike(usual, options) if one.slot not in plain.sent or one.choice is None]
    sifter = Sifter(write, options)
    sifter.sift([one for one in settings if not hinders(one)])
    sifter.sift([one for one in settings if hinders(one)])
    saved.retry(creator, options, list(options), usual, write)


def check_location(context: Context, creator: Step, create: Exchange, view: View) -> None:
    expect = IsLocatedBy(create)
    if create.status != 201 or "location" not in create.headers or view.key:
        return
    verdict = expect.check(view.exchange)
    is_found = bool(verdict) or _can_be_read(context, create)
    if is_found is None:
        context.not_run("location_resolves", creator, "its Location is no address of the spec")
        return
    if is_found:
        context.verdict("location_resolves", creator)
        return
    label = creator.operation.label
    fault = Fault(
        "location_resolves",
        "bug",
        label,
        f"{label} gives a Location at which nothing is found",
        sentence(verdict.reason),
        view.exchange,
        creator.operation.node,
        earlier=[create],
        expect=expect,
        culprit=creator.operation,
    )
    context.verdict("location_resolves", creator, [fault])


def _can_be_read(context: Context, create: Exchange) -> bool | None:
    """None if the Location is no address of the spec: it may be a page for people. Only its path is used."""
    try:
        path = urlsplit(urljoin(create.request.target, create.headers["location"])).path
    except ValueError:
        return None
    router = Router([step.operation for step in context.reached(Role.READ)])
    match = max(router.matches("GET", segments_of(path)).values(), key=lambda m: m.literals, default=None)
    if not match or not match.literals:
        return None
    reader, template = context.resources.step_of[match.operation], Template()
    for name, value in match.values.items():
        template = template.with_value(("path", (name,)), unquote(value))
    answer = context.answer(reader, (None,) * len(reader.keys), template)
    return answer.status not in (400, 404, 410, 422) if answer else None
