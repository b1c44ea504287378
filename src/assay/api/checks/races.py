"""Two requests at once, on the run's own resources. Each race is also run in turn, as a control."""

from collections.abc import Iterator, Sequence
from functools import partial

from assay.api.checks.context import Context, NotRun, Probe, collection_of
from assay.api.checks.saving import Saving, unlike, writable, written
from assay.api.checks.settings import Setting, applied, choices, hinders
from assay.api.checks.subjects import Subjects
from assay.api.checks.updates import updaters
from assay.api.checks.viewer import Viewer
from assay.api.checks.views import View
from assay.api.http.exchange import Exchange
from assay.api.http.references import header, sent
from assay.api.oracles.expectations import Expectation, Status
from assay.api.oracles.faults import Fault, sentence
from assay.api.oracles.record_expectations import IsNotBoth, Keeps
from assay.api.plan import Role, Step
from assay.api.plan.fields import PROSE, is_name, last_word
from assay.api.plan.inputs import is_password
from assay.api.state.addressing import Target
from assay.api.state.progress import Attempt, Draft
from assay.api.templates import Template

ROUNDS = 2
_TAKEN = (400, 409, 422)


def probes(context: Context, saved: Saving) -> Iterator[Probe]:
    for step in context.reached(Role.CREATE):
        known = context.progress[step].success
        if known and step.operation.method == "POST" and _key_slots(context, known.draft):
            yield Probe("unique_keys_hold", step, partial(_race_creates, context, step), collection_of(step))
    for step in updaters(context):
        if any(p.location == "header" and p.name.lower() == "if-match" for p in step.operation.parameters):
            yield Probe(
                "preconditions_hold", step, partial(_race_conditions, context, step), collection_of(step)
            )
        if step.operation.method == "PATCH" and sum(item.location == "body" for item in step.fields) > 1:
            run = partial(_race_patches, context, saved, step)
            yield Probe("no_lost_update", step, run, collection_of(step))


def _together(context: Context, step: Step, target: Target, templates: Sequence[Template]) -> list[Attempt]:
    if not context.budget.workers.overlaps:
        raise NotRun("the application takes one request at a time")
    drafts = [draft for template in templates if (draft := context.draft(step, target, template))]
    attempts = context.at_once(step, drafts)
    if len(attempts) < len(templates) or not all(attempt.exchange for attempt in attempts):
        raise NotRun(context.withheld(step, "no request could be built"))
    return attempts


def _fault(
    check: str,
    step: Step,
    title: str,
    shown: Exchange,
    expect: Expectation,
    raced: Sequence[Attempt] = (),
    *earlier: Exchange,
) -> list[Fault]:
    verdict, label = expect.check(shown), step.operation.label
    together = [attempt.exchange for attempt in raced if attempt.exchange]
    # One layer of a server compares ETags for all its operations.
    cause, subject = (title, "The server") if check == "preconditions_hold" else (label, label)
    fault = Fault(
        check,
        "bug",
        cause,
        f"{subject} {title}",
        f"After two requests at once, {verdict.reason}." if raced else sentence(verdict.reason or "-"),
        shown,
        step.operation.node,
        earlier=[*earlier, *(one for one in together if one is not shown)],
        expect=expect,
        culprit=step.operation,
        severity="high",
        together=together,
    )
    return [fault] if verdict.outcome == "failed" else []


def _key_slots(context: Context, draft: Draft) -> dict[tuple[str, tuple[str, ...]], object]:
    """The words that the run made up for a new resource, any of which may have to be unique."""
    return {
        slot: one.value
        for slot, one in draft.sent.items()
        if slot[1] and last_word(slot[1][-1]) not in PROSE and not is_password(slot[1][-1])
        if isinstance(one.origin, tuple) and context.names.marks(one.value)
    }


def _with_keys(context: Context, draft: Draft) -> Template:
    template = draft.template
    for slot, value in _key_slots(context, draft).items():
        template = template.with_value(slot, value)
    return template


def _race_creates(context: Context, step: Step) -> None:
    target = context.target(step)
    first = context.make(step, target)
    if not first or not first.made:
        raise NotRun(context.withheld(step, "it made no further resource"))
    second = context.send(step, target, _with_keys(context, first.draft))
    _discard(context, [first, *([second] if second else ())])
    if not second or not second.exchange or second.exchange.status not in _TAKEN:
        return  # Its names need not be unique, so there is nothing to race for.
    for _ in range(ROUNDS):
        if not (draft := context.draft(step, target, first.draft.template)):
            break
        raced = _together(context, step, target, [_with_keys(context, draft)] * 2)
        _discard(context, raced)
        one, other = (attempt.exchange for attempt in raced)
        assert one and other
        title = "makes two resources with one unique name when asked twice at once"
        if faults := _fault("unique_keys_hold", step, title, other, IsNotBoth(one), raced):
            context.verdict("unique_keys_hold", step, faults)
            return
    context.verdict("unique_keys_hold", step)


def _discard(context: Context, attempts: Sequence[Attempt]) -> None:
    for attempt in attempts:
        context.discard(attempt.made)


def _race_conditions(context: Context, step: Step) -> None:
    name = next(p.name for p in step.operation.parameters if p.name.lower() == "if-match")
    with Subjects(context, step) as subjects:
        target = subjects.current()
        viewer = Viewer.of_write(context, step, target)

        def quoting(view: View) -> Template:
            if "etag" not in view.exchange.headers:
                raise NotRun("its read gives no ETag")
            return context.template(step).with_value(("header", (name,)), header(view.exchange, "etag"))

        before = viewer.need()
        first, after = context.need(step, target, quoting(before)).exchange, viewer.need()
        if not first or after.exchange.headers.get("etag") == before.exchange.headers["etag"]:
            raise NotRun("the update that was sent left the ETag as it was")
        _check_cached_read(context, viewer, before, first)
        stale = context.answer(step, target, quoting(before))
        title = "accepts an If-Match that is out of date"
        faults = (
            _fault("preconditions_hold", step, title, stale, Status(["4XX"]), (), first)
            if stale and stale.ok
            else []
        )
        for _ in range(0 if faults else ROUNDS):
            raced = _together(context, step, target, [quoting(viewer.need())] * 2)
            one, other = (attempt.exchange for attempt in raced)
            assert one and other
            title = "accepts two updates with one If-Match when they come at once"
            if faults := _fault("preconditions_hold", step, title, other, IsNotBoth(one), raced):
                break
        context.verdict("preconditions_hold", step, faults)


def _check_cached_read(context: Context, viewer: Viewer, before: View, update: Exchange) -> None:
    """A client that has the old version must be given the new one."""
    assert viewer.way
    reader, target = viewer.way
    names = (p.name for p in reader.operation.parameters if p.name.lower() == "if-none-match")
    if name := next(names, None):
        template = context.template(reader).with_value(("header", (name,)), header(before.exchange, "etag"))
        if (read := context.answer(reader, target, template)) and read.status in (200, 304):
            title = "answers 304 to an If-None-Match that is out of date"
            faults = _fault("preconditions_hold", reader, title, read, Status(["2XX"]), (), update)
            context.verdict("preconditions_hold", reader, faults)


def _race_patches(context: Context, saved: Saving, step: Step) -> None:
    if len(saved.saved_by(step)) < 2:
        raise NotRun("it was not seen to save two fields")
    with Subjects(context, step) as subjects:
        target = subjects.current()
        viewer = Viewer.of_write(context, step, target)
        view = viewer.need()
        inputs = [
            i for i in writable(context, step, view) if i.path in saved.saved_by(step) and not is_name(i.leaf)
        ]
        options = choices(
            context, step, target, sorted(inputs, key=lambda item: item.schema.type != "string")
        )
        faults: list[Fault] = []
        for _ in range(ROUNDS):
            pair = [one for one in unlike(view, options) if not hinders(one) and not one.refers][:2]
            if len(pair) < 2:
                raise NotRun("it has no two fields that can be changed apart")
            templates = [_only(context.template(step), *two) for two in (pair, pair[::-1])]
            raced, view = _together(context, step, target, templates), viewer.need()
            if not any(attempt.ok for attempt in raced):
                raise NotRun("both patches were refused")
            if all(attempt.ok for attempt in raced) and (faults := _lost(step, raced, pair, view)):
                # One field may count only beside a third, or be reset by the other's patch in any case.
                for order in (1, -1):
                    in_turn = [context.attempt(step, attempt.draft) for attempt in raced[::order]]
                    if not all(attempt.ok for attempt in in_turn):
                        raise NotRun("the patches were refused when they were sent in turn")
                    faults = [] if _lost(step, in_turn[::order], pair, viewer.need()) else faults
                break
        context.verdict("no_lost_update", step, faults[:1])


def _only(base: Template, wanted: Setting, unwanted: Setting) -> Template:
    return applied(base.edited(unwanted.slot, include=False), [wanted])


def _lost(step: Step, patches: Sequence[Attempt], pair: Sequence[Setting], view: View) -> list[Fault]:
    title = "loses one of two changes to different fields that come at once"
    return [
        fault
        for patch, one in zip(patches, pair, strict=True)
        for path, field, _ in written(patch, view)
        if path == one.item.path and patch.exchange
        for expect in [Keeps(view.path, field, sent(patch.exchange, *path), view.where)]
        for fault in _fault("no_lost_update", step, title, view.exchange, expect, patches)
    ]
