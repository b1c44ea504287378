"""An update saves each field, a PATCH leaves the others alone, and a PUT can be sent twice."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial

from assay.api.checks import saving
from assay.api.checks.agreement import Agreement
from assay.api.checks.context import Context, NotRun, Probe, collection_of
from assay.api.checks.saving import Saving, unlike, writable, written
from assay.api.checks.settings import STATES, Choices, Setting, Sifter, applied, choices, hinders
from assay.api.checks.subjects import Subjects
from assay.api.checks.viewer import Viewer, read_beside
from assay.api.checks.views import View, declared, leaves
from assay.api.generate.values import fits
from assay.api.http.exchange import Exchange
from assay.api.http.references import answered
from assay.api.oracles.faults import Fault, Kind, sentence
from assay.api.oracles.predicates import show
from assay.api.oracles.record_expectations import Agrees, Keeps, keeps, value_at
from assay.api.oracles.wording import phrase, says_of
from assay.api.plan import Input, Role, Step
from assay.api.plan.fields import PROSE, is_name, last_word
from assay.api.plan.records import Path
from assay.api.plan.words import split, squash
from assay.api.state.addressing import Target
from assay.api.state.learning import identity
from assay.api.state.progress import Attempt
from assay.api.state.resources import at_item, disrupts, updates
from assay.api.state.store import LOCATION, Instance
from assay.api.templates import Template
from assay.openapi.documents import split_pointer

LEAVES_THE_REST, IS_IDEMPOTENT = "patch_leaves_the_rest", "put_is_idempotent"
LONG = 300  # characters
_BY_METHOD = {"PATCH": [LEAVES_THE_REST], "PUT": [IS_IDEMPOTENT]}
_FOLLOWS = phrase(r"\b(?:reset|clear|revok|invalidat|deriv|recalculat|recomput|regenerat|back to)")


def updaters(context: Context) -> Iterator[Step]:
    """Those that set fields of a resource, or of a part of one that can be read at the same address."""
    for step in context.reached(Role.CHANGE):
        sets_part = step.operation.method in ("PUT", "PATCH") and read_beside(context, step)
        sets_whole = updates(step) and (at_item(step) or step.operation.method != "POST")
        has_fields = any(item.location == "body" for item in step.fields)
        if (sets_whole or sets_part) and has_fields and not step.links and not disrupts(step):
            yield step


def probes(context: Context, saved: Saving, agreement: Agreement) -> Iterator[Probe]:
    for step in updaters(context):
        run, also = (
            partial(_check_update, context, saved, agreement, step),
            _BY_METHOD.get(step.operation.method, ()),
        )
        yield Probe(saving.CHECK, step, run, collection_of(step), also)


def _check_update(context: Context, saved: Saving, agreement: Agreement, step: Step) -> None:
    if filled := _made_with_other_fields(context, step):
        with suppress(NotRun):
            _Updating(context, saved, agreement, step, context.aim(step, filled)).check_the_rest()
        context.discard(filled)
    with Subjects(context, step) as subjects:
        _Updating(context, saved, agreement, step, subjects.current()).run()


def _made_with_other_fields(context: Context, step: Step) -> Instance | None:
    """For a PATCH, a resource that has the fields which only its create can set."""
    subject = context.target(step)[-1] if step.operation.method == "PATCH" and at_item(step) else None
    if not subject or not subject.template or not updates(step):
        return None
    creator, patchable = context.resources.step_of[subject.source], {item.leaf for item in step.fields}
    view = View.of(subject.exchange, subject.kind)
    inputs = writable(context, creator, view) if view and context.worked([creator]) else []
    if not (fixed := [item for item in inputs if not item.required and item.leaf not in patchable]):
        return None
    target = context.target(creator)
    firsts = (known[0] for known in choices(context, creator, target, fixed, candidates=1).values())
    settings = [one for one in firsts if not hinders(one) and not one.refers]
    attempt = (
        context.send(creator, target, applied(context.template(creator), settings)) if settings else None
    )
    return attempt.made if attempt and attempt.made and attempt.made.owned else None


def _patched(patch: Attempt) -> list[Path]:
    """A JSON Patch names its fields by pointers."""
    body = patch.draft.request.body
    if not isinstance(body, list):
        return [path for _, path in patch.draft.sent if path]
    pointers = (step.get(key) for step in body if isinstance(step, dict) for key in ("path", "from"))
    return [tuple(split_pointer(pointer)) for pointer in pointers if isinstance(pointer, str) and pointer]


def _is_set(value: object) -> bool:
    return value is False or bool(value)


def _as_one(step: Step, faults: list[Fault]) -> list[Fault]:
    """One slip, such as treating the patch as a whole new resource, usually lies behind them all."""
    if len(faults) < 2:
        return faults
    first, label = min(faults, key=lambda fault: fault.kind != "bug"), step.operation.label
    names = ", ".join(".".join(fault.expect.arguments["field"]) for fault in faults)
    title = f"{label} changes fields that it was not sent"
    return [replace(first, cause=label, title=title, detail=f"{names}. {first.detail}")]


class _Updating:
    """One resource, read before and after each update."""

    def __init__(
        self, context: Context, saved: Saving, agreement: Agreement, step: Step, target: Target
    ) -> None:
        self._context, self._saved, self._step, self._target = context, saved, step, target
        self._viewer = Viewer.of_write(context, step, target)
        self._first = self._view = self._viewer.need()
        self._agreement = agreement
        self._last: Attempt | None = None
        self._writes: list[Exchange] = []
        subject = target[-1] if target else None
        # Only what the client itself set is held to stay: the server may derive the rest.
        self._set: set[Path] = set()
        for path, value in leaves(subject.exchange.request.body if subject and subject.template else {}):
            field = (
                self._view.field_for(path) if path and saving.MANAGED.isdisjoint(split(path[-1])) else None
            )
            if field and _is_set(value) and value == value_at(self._view.record, field):
                self._set.add(field)

    def run(self) -> None:
        inputs = [item for item in writable(self._context, self._step, self._view) if self._may_change(item)]
        options = choices(self._context, self._step, self._target, inputs)
        sifter, settings = Sifter(self._write, options), unlike(self._view, options)
        renames = [one for one in settings if is_name(one.item.leaf) and one.item.schema.type != "array"]
        late = [one for one in settings if hinders(one) and one not in renames]
        row = None if self._view.key else self._viewer.row()
        changed = sifter.sift([one for one in settings if one not in (*renames, *late)])
        is_patch = self._step.operation.method == "PATCH"
        lost = self._leaves_the_rest(changed) if is_patch else []
        if self._step.operation.method == "PUT":
            self._is_idempotent()
        # A switch that is reset to its default shows that with only one of its two values.
        switched = sifter.sift(self._switched_back(changed, options))
        if is_patch and not lost and any(one.value is True for one in switched):
            lost = self._leaves_the_rest(changed)
        self._context.report(*_as_one(self._step, lost))
        sifter.sift(self._long_texts(changed))
        self._retry(options, list(options))
        renamed = sifter.sift(renames)
        if row and self._writes and (now := self._viewer.row()):
            self._agreement.check_row(self._view, row, now, self._writes)
        if renamed + sifter.sift(late):
            self._retry(options, [one.item for one in (*renames, *late)])
        if not self._last:
            raise NotRun("no update of a new resource was accepted")

    def check_the_rest(self) -> None:
        self._context.report(*_as_one(self._step, self._lost_by(self._context.template(self._step))))

    def _retry(self, options: Choices, inputs: list[Input]) -> None:
        self._saved.retry(self._step, options, inputs, self._view, self._write)

    def _may_change(self, item: Input) -> bool:
        """Not its key. Nor a name in its address, unless the answer says what the name has become."""
        known = self._context.progress[self._step].success
        assert known
        subject = self._target[-1] if self._target else None
        if subject and identity({item.path[-1:]: 0}, subject.kind) is not None and len(item.path) < 3:
            return False
        in_address = {squash(name) for key in self._step.keys for name in key.names}
        fields = (pick.field for pick in known.draft.picks[-1:] if pick.field != LOCATION)
        in_address |= {squash(field[-1]) for field in fields if field}
        if squash(item.leaf) not in in_address:
            return True
        echo = View.of(known.exchange, self._step.noun)
        return bool(echo and item.leaf in echo.record and not self._context.options.guards(self._step))

    def _write(self, group: list[Setting]) -> Attempt | None:
        return self._send(applied(self._context.template(self._step), group))

    def _send(self, template: Template) -> Attempt | None:
        attempt = self._context.send(self._step, self._target, template)
        if attempt and attempt.exchange and attempt.ok:
            self._writes.append(attempt.exchange)
            before, self._view, self._last = self._view, self._viewer.need(), attempt
            self._saved.note(self._step, attempt, self._view, before)
            self._saved.ask_the_list(self._step, self._view, self._viewer)
            for _, field, sent in written(attempt, self._view):
                kept = value_at(self._view.record, field)
                # A resource that comes back for its key has a life of its own.
                if (
                    field
                    and _is_set(sent.value)
                    and type(kept) is type(sent.value)
                    and keeps(sent.value, kept)
                ):
                    self._set.add(field)
        return attempt

    def _switched_back(self, changed: list[Setting], options: Choices) -> list[Setting]:
        """Code that asks `if value` takes false, zero and an empty list for "not given"."""
        switches = {one.item: options[one.item] for one in changed if one.item.schema.type == "boolean"}
        amounts = [
            Setting(one.item, 0)
            for one in changed
            if one.item.schema.number("minimum") == 0 and fits(0, one.item.schema) and not one.refers
        ]
        lists = [
            Setting(one.item, [])
            for one in changed
            if one.item.schema.type == "array" and not one.item.schema.number("minItems") and not one.refers
        ]
        return [*unlike(self._view, switches), *amounts, *lists]

    def _long_texts(self, changed: list[Setting]) -> list[Setting]:
        """A column may cut them short. A row of a list may too, and so cannot tell."""
        names, prose = self._context.names, (one.item for one in changed if last_word(one.item.leaf) in PROSE)
        texts = {
            item: names.fresh().ljust(int(min(item.schema.number("maxLength") or LONG, LONG)), "x")
            for item in prose
        }
        return [
            Setting(item, text)
            for item, text in texts.items()
            if fits(text, item.schema) and not self._view.key
        ]

    def _leaves_the_rest(self, changed: list[Setting]) -> list[Fault]:
        """By the plainest patch, then by one without even its fields, since those too may be reset."""
        context, step = self._context, self._step
        base, draft = context.template(step), context.draft(step, self._target)
        usual = [slot for slot, one in draft.sent.items() if slot[0] == "body" and slot[1]] if draft else []
        faults = self._lost_by(base) if usual or not changed else []
        for other in [one for one in changed if one.slot not in usual][:1] if not faults else ():
            for slot in usual:
                is_needed = draft and (
                    draft.sent[slot].required or other.item.path[: len(slot[1])] == slot[1]
                )
                base = base if is_needed else base.edited(slot, include=False)
            faults = self._lost_by(applied(base, [other]))
        return faults

    def _lost_by(self, template: Template) -> list[Fault]:
        before = self._view
        settled = sorted(field for field in self._set if _is_set(value_at(before.record, field)))
        patch = self._send(template) if settled else None
        if not patch or not patch.exchange or not patch.ok:
            return []
        touched = {(self._view.field_for(path) or ())[:1] for path in _patched(patch)}
        others = (field for field in settled if field[:1] not in touched)
        return [fault for field in others if (fault := self._side_effect(field, before, patch.exchange))]

    def _side_effect(self, field: Path, before: View, patch: Exchange) -> Fault | None:
        step, now, name = self._step, self._view, ".".join(field)
        was, label = answered(before.exchange, *before.place, *field), step.operation.label
        expect = Keeps(now.path, field, was, now.where)
        if self._context.judge(LEAVES_THE_REST, step, expect, now.exchange).outcome != "failed":
            return None
        kind = self._kind_of_change(field, patch)
        return kind and Fault(
            LEAVES_THE_REST,
            kind,
            f"{label} {name}",
            f"{label} changes {name}, which it was not sent",
            f"{name} was {show(was.value)} before the patch, "
            f"and is {show(value_at(now.record, field))} after it.",
            now.exchange,
            step.operation.node,
            earlier=[before.exchange, patch],
            expect=expect,
            culprit=step.operation,
            severity="high",
        )

    def _kind_of_change(self, field: Path, patch: Exchange) -> Kind | None:
        """A field that falls back to its default is lost. Any other change may be the server's business."""
        value, schema = value_at(self._view.record, field), declared(self._view.schema, field)
        sent = (one for _, one in leaves(patch.request.body) if isinstance(one, str) and one)
        is_derived = any(keeps(text, value) for text in sent)
        if is_derived or says_of(self._step.operation, field[-1], schema, _FOLLOWS):
            return None
        defaults = value_at(self._first.record, field), schema and schema.get("default")
        is_reset = not value or value in defaults
        return "bug" if is_reset and last_word(field[-1]) not in STATES else "warning"

    def _is_idempotent(self) -> None:
        context, step = self._context, self._step
        first = self._last or self._write([])
        second = context.attempt(step, first.draft) if first and first.ok else None
        if not first or not first.exchange or not second or not second.exchange or not second.ok:
            return  # It may quote a version, which the first request has moved on.
        once, twice = self._view, self._viewer.need()
        self._view, label, faults = twice, step.operation.label, []
        for _, field, _ in written(first, twice):
            expect = Agrees(twice.path, field, once.exchange, once.path, once.where)
            if (
                field
                and (verdict := context.judge(IS_IDEMPOTENT, step, expect, twice.exchange)).outcome
                == "failed"
            ):
                fault = Fault(
                    IS_IDEMPOTENT,
                    "bug",
                    label,
                    f"{label} gives another result when it is sent twice",
                    f"After the same request again, {sentence(verdict.reason)}",
                    twice.exchange,
                    step.operation.node,
                    earlier=[first.exchange, once.exchange, second.exchange],
                    expect=expect,
                    culprit=step.operation,
                )
                faults.append(fault)
        context.report(*faults[:1])
