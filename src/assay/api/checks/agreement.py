"""Every view of a resource agrees: its read, its rows in lists, its copies in others and its create.

Every read is sent once while nothing is written. Where two answers differ on a field of one record, both
are sent again, and only a difference that stands still is a fault.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from assay.api.checks.context import Context, Probe
from assay.api.checks.populations import Populations
from assay.api.checks.sightings import Records, Sighting, sightings_in
from assay.api.checks.viewer import Viewer, readers_of
from assay.api.checks.views import Page, View, declared, leaves
from assay.api.http.exchange import Exchange
from assay.api.http.references import answered
from assay.api.oracles.faults import Fault, Kind
from assay.api.oracles.predicates import is_scalar, show
from assay.api.oracles.record_expectations import Agrees, differ, record_at
from assay.api.plan import Role, Step
from assay.api.plan.fields import PROSE, last_word
from assay.api.plan.inputs import fields_of
from assay.api.plan.words import split, vocabulary
from assay.api.state.addressing import Target
from assay.api.state.resources import kind_of
from assay.api.state.store import Instance
from assay.evidence.secrets import is_secret_name
from assay.openapi import Operation

CHECK = "views_agree"
MAX_ROWS_READ = 2  # of one list

# What a server may go on to change by itself, just after a create.
_SETTLING = vocabulary(
    "state status progress phase ready updated modified version revision etag size count last"
)
_SELECTING = vocabulary("include includes expand embed with")
_MASKED = re.compile(r"\*\*|••|redacted|no-?reply", re.IGNORECASE)
_MARKUP = re.compile(r"</?\w+>")
_UNSET_TIMES = ("0001-01-01", "1970-01-01")


def is_blank(value: Any) -> bool:
    return not value or (isinstance(value, str) and value.startswith(_UNSET_TIMES))


@dataclass(frozen=True)
class _Conflict:
    field: str
    wrong: Sighting
    right: Sighting
    is_tie: bool  # nothing says which of the two is wrong


class Agreement:
    def __init__(self, context: Context, populations: Populations) -> None:
        self._context, self._populations = context, populations
        self._records = Records(context.names)
        self._asked: dict[tuple[Step, Target], list[Sighting]] = {}
        self._again: dict[Exchange, Exchange | None] = {}
        self._creates: dict[Sighting, Exchange] = {}  # for the read of one of the run's resources
        self.blamed: set[tuple[Operation, str]] = set()

    def gathering(self) -> Iterator[Probe]:
        for step in self._context.reached(Role.READ):
            known = self._context.progress[step].success
            if known and known.exchange and "json" in known.exchange.content_type:
                yield Probe(CHECK, step, partial(self._gather, step))

    def _gather(self, step: Step) -> None:
        context = self._context
        target = self._populations.target(step)
        seen = self._ask(step, target)
        page = Page.of(seen[0].view.exchange, step.noun) if seen and step.lists else None
        if not page:
            return
        listed = sorted(context.store.of([step.operation]), key=lambda one: (not one.owned, -one.writes))
        rows = (
            (one, row)
            for one in listed
            if readers_of(context, one) and (row := page.find(one, context.names))
        )
        for _, (instance, row) in zip(range(MAX_ROWS_READ), rows, strict=False):
            self._read_row(instance, next((one for one in seen if one.view.place == row.place), None))

    def _read_row(self, instance: Instance, row: Sighting | None) -> None:
        for reader in readers_of(self._context, instance)[:1]:
            for read in self._ask(reader, self._context.aim(reader, instance))[:1]:
                if row and read.is_read:
                    self._records.join(row, read)
                if instance.template:
                    self._creates[read] = instance.exchange

    def _ask(self, step: Step, target: Target) -> list[Sighting]:
        if (step, target) not in self._asked:
            exchange = self._context.answer(step, target)
            self._asked[step, target] = list(sightings_in(step, target, exchange)) if exchange else []
            self._records.add(self._asked[step, target])
        return self._asked[step, target]

    def comparing(self) -> Iterator[Probe]:
        """For each read, the fields on which it is at odds with the other views."""
        conflicts: dict[Step, dict[tuple[object, ...], _Conflict]] = defaultdict(dict)
        for sightings in self._records.groups():
            for step in {one.step for one in sightings}:
                self._context.verdict(CHECK, step)
            for conflict in self._conflicts(sightings):
                conflicts[conflict.wrong.step].setdefault(
                    (conflict.wrong.view.path, conflict.field), conflict
                )
        self._records, self._asked, self._creates = Records(self._context.names), {}, {}
        for step, found in conflicts.items():
            yield Probe(CHECK, step, partial(self._confirm, step, list(found.values())))

    def _conflicts(self, sightings: Sequence[Sighting]) -> Iterator[_Conflict]:
        first = sightings[0]
        fields = dict.fromkeys(name for one in sightings if not one.is_nested for name in one.view.record)
        for field in (name for name in fields if not is_secret_name(name)):
            shown = [one for one in sightings if _shows(one, field)]
            if not shown:
                continue
            values = [one.view.record[field] for one in shown]
            if any(type(value) is type(values[0]) and differ(value, values[0]) for value in values):
                yield from self._outvoted(field, shown)
            elif first.is_read and _leaves_out(first, shown[0], field):
                yield _Conflict(field, first, shown[0], is_tie=False)

    def _outvoted(self, field: str, shown: Sequence[Sighting]) -> Iterator[_Conflict]:
        """Each operation has a vote, and so has the answer to the record's create."""
        ballots = {(one.step.operation, one.view.record[field]) for one in shown}
        create = next((self._creates[one] for one in shown if one in self._creates), None)
        if (answer := View.of(create, shown[0].kind)) and is_scalar(answer.record.get(field)):
            ballots.add((answer.exchange.operation, answer.record[field]))
        votes = Counter({value: sum(not differ(value, v) for _, v in ballots) for _, value in ballots})
        right = max(
            shown,
            key=lambda one: (
                not is_blank(one.view.record[field]) or one.is_read,
                votes[one.view.record[field]],
            ),
        )
        value = right.view.record[field]
        for one in shown:
            theirs = one.view.record[field]
            is_at_odds = one.step is not right.step and type(theirs) is type(value) and differ(theirs, value)
            if is_at_odds and _mean_the_same(one.view, right.view, field):
                yield _Conflict(field, one, right, is_tie=votes[theirs] >= votes[value])

    def _confirm(self, step: Step, conflicts: Sequence[_Conflict]) -> None:
        faults = [fault for conflict in conflicts for fault in self._standing(conflict)]
        self.blamed |= {(fault.operation, _field_of(fault)) for fault in faults}
        self._context.verdict(CHECK, step, _merged(step, faults))

    def _standing(self, conflict: _Conflict) -> Iterator[Fault]:
        field, wrong, right = (
            conflict.field,
            self._anew(conflict.wrong, conflict.field),
            self._anew(conflict.right, conflict.field),
        )
        if not wrong or not right:
            return
        kind = _kind(conflict)
        for culprit, other in ((wrong, right), (right, wrong))[: 1 + conflict.is_tie]:
            if fault := _fault(conflict.right.type_name, field, kind, culprit, other):
                yield fault

    def _anew(self, sighting: Sighting, field: str) -> View | None:
        """The same view from a second answer, if the field is as it was."""
        view = sighting.view
        if view.exchange not in self._again:
            self._again[view.exchange] = self._context.answer(sighting.step, sighting.target)
        again = self._again[view.exchange]
        record = again and record_at(
            again, view.path, {view.key: view.record[view.key]} if view.key else None
        )
        return view if record and record.get(field) == view.record.get(field) else None

    def blame_read(self, read: View, row: View, fields: Sequence[str], earlier: Sequence[Exchange]) -> None:
        """The row has what was written in these fields, and the read does not."""
        step = self._context.resources.step_of[read.exchange.operation]
        name = _type_name(read, step)
        found = (_fault(name, field, "bug", read, row) for field in fields)
        faults = [replace(fault, earlier=[*earlier, row.exchange]) for fault in found if fault]
        is_known = any(operation is step.operation for operation, _ in self.blamed)
        self.blamed |= {(step.operation, field) for field in fields}
        self._context.verdict(CHECK, step, [] if is_known else _merged(step, faults))

    def check_row(self, read: View, before: View, row: View, updates: Sequence[Exchange]) -> None:
        """After updates, a row that is as it was `before` them must not be at odds with the read."""
        lister = self._context.resources.step_of[row.exchange.operation]
        stale = [
            field
            for field, value in row.record.items()
            if is_scalar(value) and not is_blank(value) and value == before.record.get(field)
            if type(value) is type(read.record.get(field)) and differ(value, read.record[field])
            if _was_sent(field, updates) and _mean_the_same(row, read, field)
        ]
        found = (_fault(_type_name(read, lister), field, "bug", row, read) for field in stale)
        earlier = [before.exchange, *updates, read.exchange]
        is_known = any(
            operation in (lister.operation, read.exchange.operation) for operation, _ in self.blamed
        )
        may_be_cached = "max-age=" in row.exchange.headers.get("cache-control", "").replace("max-age=0", "")
        faults = [
            replace(one, earlier=earlier) for one in found if one and not is_known and not may_be_cached
        ]
        self.blamed |= {(lister.operation, _field_of(fault)) for fault in faults}
        self._context.verdict(CHECK, lister, _merged(lister, faults))

    def check_answer(self, creator: Step, create: Exchange, view: View, viewer: Viewer) -> None:
        """A create's answer against the read that followed it."""
        answer = View.of(create, creator.noun)
        if not answer or create.status == 202 or view.key or not _is_same_type(answer, view):
            return
        name = _type_name(view, creator)
        doubted = [field for field in answer.record if _contradicts(answer, view, field)]
        again = viewer.look() if doubted else None
        faults = [
            fault
            for field in doubted
            if again and again.record.get(field) == view.record.get(field)
            if (view.exchange.operation, field) not in self.blamed
            if (fault := _fault(name, field, "warning" if field in view.record else "bug", again, answer))
        ]
        self.blamed |= {(fault.operation, _field_of(fault)) for fault in faults if fault.kind == "bug"}
        self._context.verdict(CHECK, creator, faults)


def _type_name(view: View, step: Step) -> str:
    return (view.schema and view.schema.name) or " ".join(kind_of(step)) or "record"


def _shows(sighting: Sighting, field: str) -> bool:
    """A list may leave a field empty to save work, and a nested copy often has only defaults."""
    value = sighting.view.record.get(field)
    if not is_scalar(value):
        return False
    is_unset = isinstance(value, str) and is_blank(value)
    return not (is_blank(value) if sighting.is_nested else is_unset and not sighting.is_read)


def _mean_the_same(first: View, second: View, field: str) -> bool:
    """Neither is a rendering of the other, and the spec does not describe them differently."""
    schemas = (declared(one.schema, (field,)) for one in (first, second))
    descriptions = {schema.description for schema in schemas if schema and schema.description}
    pairs = ((one, other.record[field]) for one, other in ((first, second), (second, first)))
    return len(descriptions) < 2 and not any(_renders(one, field, whole) for one, whole in pairs)


def _renders(view: View, field: str, whole: Any) -> bool:
    """Any view may mask a value. A row may also round it, mark it up, or give only its beginning."""
    value, is_row = view.record[field], view.key is not None
    if isinstance(value, float) and is_row:
        return any(value == round(whole, digits) for digits in range(3))
    if not isinstance(value, str):
        return False
    beginning = _MARKUP.sub("", value).rstrip(".… ")
    is_excerpt = (beginning != value or last_word(field) in PROSE) and whole.startswith(beginning)
    return bool(_MASKED.search(value)) or (is_excerpt and is_row)


def _leaves_out(read: Sighting, other: Sighting, field: str) -> bool:
    is_due = declared(read.view.schema, (field,)) is not None or read.view.schema is other.view.schema
    is_on_request = any(
        item.location == "query" and not _SELECTING.isdisjoint(split(item.leaf))
        for item in read.step.fields
        if item.schema.type != "boolean"
    )
    # One that the schema requires has been reported by its validation.
    is_due = is_due and not (read.view.schema and field in read.view.schema.required)
    return field not in read.view.record and is_due and not other.is_nested and not is_on_request


def _is_same_type(answer: View, view: View) -> bool:
    """A create may answer with a receipt, or with more than the resource."""
    shared = answer.record.keys() & view.record.keys()
    return (answer.schema is not None and answer.schema is view.schema) or len(shared) > 0.8 * len(
        answer.record
    )


def _was_sent(field: str, writes: Sequence[Exchange]) -> bool:
    return any(field in path for write in writes for path, _ in leaves(write.request.body))


def _contradicts(answer: View, view: View, field: str) -> bool:
    value = answer.record[field]
    if not is_scalar(value) or is_secret_name(field) or (isinstance(value, str) and is_blank(value)):
        return False
    if field not in view.record:
        return view.schema is not None and field in fields_of(view.schema).keys() - view.schema.required
    was_sent = _was_sent(field, [answer.exchange])
    may_settle = not _SETTLING.isdisjoint(split(field)) or is_blank(view.record[field])
    return not was_sent and not may_settle and not is_blank(value) and differ(value, view.record[field])


def _kind(conflict: _Conflict) -> Kind:
    """A copy may be a snapshot, a zero in a list may not have been worked out, and two URLs may be one."""
    values = {one: one.view.record.get(conflict.field) for one in (conflict.wrong, conflict.right)}
    is_doubtful = all("://" in str(value) for value in values.values()) or any(
        one.is_nested or (not one.is_read and is_blank(value)) for one, value in values.items()
    )
    return "warning" if is_doubtful else "bug"


def _fault(type_name: str, field: str, kind: Kind, wrong: View, right: View) -> Fault | None:
    key, where = right.key or wrong.key, right.where or wrong.where
    for read in (view for view in (right, wrong) if key and not view.key and key in view.record):
        where = {str(key): answered(read.exchange, *read.place, str(key))}
    expect = Agrees(wrong.path, (field,), right.exchange, right.path, where)
    if expect.check(wrong.exchange).outcome != "failed":
        return None
    schema, label = declared(wrong.schema, (field,)), wrong.exchange.operation.label
    theirs = f"{'.'.join((*right.path, field))} {show(right.record.get(field))}"
    is_missing = field not in wrong.record
    shown = "leaves it out" if is_missing else f"gives {show(wrong.record[field])}"
    return Fault(
        CHECK,
        kind,
        f"{type_name}.{field}" + " missing" * is_missing,
        f"{label} leaves out {field}" if is_missing else f"Views of one {type_name} disagree on {field}",
        f"{right.exchange.operation.label} gives {theirs}, and {label} {shown}.",
        wrong.exchange,
        schema.node if schema else wrong.exchange.operation.node,
        earlier=[right.exchange],
        expect=expect,
    )


def _merged(step: Step, faults: list[Fault]) -> list[Fault]:
    """An answer that is wrong on several fields is out of date as a whole."""
    bugs = [fault for fault in faults if fault.kind == "bug" and fault.operation is step.operation]
    if len(bugs) < 2:
        return faults
    label, fields = step.operation.label, {_field_of(fault) for fault in bugs}
    detail = f"{', '.join(sorted(fields))}. {bugs[0].detail}"
    whole = replace(
        bugs[0], cause=label, title=f"{label} disagrees with other views of a resource", detail=detail
    )
    return [whole, *(fault for fault in faults if _field_of(fault) not in fields)]


def _field_of(fault: Fault) -> str:
    return str(fault.expect.arguments["field"][0])
