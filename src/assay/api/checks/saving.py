"""What is written reads back.

A server may rightly drop a value: it counts only beside a switch, it is fixed once set, or it names a user
who lacks a right. So a field that did not read back is written again in other company, and is judged only
when all writes are done.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Any

from assay.api.checks.agreement import Agreement
from assay.api.checks.context import Context
from assay.api.checks.settings import FREE_KEY, Choices, Setting, leaf_inputs
from assay.api.checks.viewer import Viewer
from assay.api.checks.views import View, declared
from assay.api.generate.inclusion import harmless_switch
from assay.api.http.exchange import Exchange
from assay.api.http.references import sent as sent_in
from assay.api.oracles.faults import Fault, Kind
from assay.api.oracles.predicates import show
from assay.api.oracles.record_expectations import Keeps, differ, is_shifted, keeps, value_at
from assay.api.oracles.requests import EVERYTHING
from assay.api.oracles.wording import says_of
from assay.api.plan import Input, Step
from assay.api.plan.fields import PROSE, is_id, is_name, last_word
from assay.api.plan.inputs import is_password
from assay.api.plan.records import Path
from assay.api.plan.words import split, vocabulary
from assay.api.state.names import RUN_NAME
from assay.api.state.progress import Attempt, Sent
from assay.api.state.resources import creates
from assay.evidence.secrets import is_secret_name
from assay.openapi import Operation, Schema

CHECK = "reads_back"
SHORT = 60  # characters

# The server has the last word on these, whatever is sent.
MANAGED = vocabulary("created updated modified version revision etag timestamp position order index sort")
_MAY_BE_DROPPED = re.compile(
    r"deprecated|ignored|truncat|immutable|read.?only|no effect"
    r"|(?:cannot|can't|can not) be (?:changed|updated|modified)",
    re.I,
)
_ENABLING = (("enable",), ("has",), ("use",), ("allow",))
_CONDITIONAL = re.compile(r"\b(?:only|if|when|unless|requires?|must)\b", re.IGNORECASE)


def is_comparable(path: Path, schema: Schema) -> bool:
    is_hidden = (
        schema.write_only or schema.format == "binary" or is_secret_name(path[-1]) or is_password(path[-1])
    )
    # A release's version is text of the client's, and a row's is a number of the server's.
    is_managed = bool(
        MANAGED.intersection(split(path[-1])) - ({"version"} if schema.type == "string" else set())
    )
    return not is_hidden and not is_managed and not _may_be_dropped(schema)


def _may_be_dropped(schema: Schema) -> bool:
    return (
        schema.read_only
        or schema.get("deprecated") is True
        or bool(_MAY_BE_DROPPED.search(schema.description))
    )


def writable(context: Context, step: Step, view: View) -> list[Input]:
    """The inputs that this view would show."""
    inputs = (item for item in leaf_inputs(context, step) if item.location == "body")
    views = list(filter(None, (view, view.outer)))
    shown = (item for item in inputs if any(one.field_for(item.path) is not None for one in views))
    return [item for item in shown if is_comparable(item.path, item.schema)]


def unlike(view: View, options: Choices, skip: int = 0) -> list[Setting]:
    """For each input a value that the resource does not have, after `skip` such if there are more."""
    found = []
    for item, known in options.items():
        current = value_at(view.record, view.field_for(item.path) or ())
        others = [one for one in known if not keeps(one.value, current)]
        # A field that has a word of the server's may take only such words, which the spec may mention.
        if current and not _is_made_up(current):
            others.sort(key=lambda one: _is_made_up(one.value))
        found += others[skip : skip + 1] or others[:1]
    return found


def _is_made_up(value: Any) -> bool:
    return RUN_NAME.search(str(value).lower()) is not None


def _is_unknown_word(path: Path, sent: Any, kept: Any) -> bool:
    """A field that holds a word of the server's may rightly drop one that the run made up."""
    is_free_text = last_word(path[-1]) in PROSE or is_name(path[-1])
    return _is_made_up(sent) and bool(kept) and not _is_made_up(kept) and not is_free_text


def _enables(item: Input) -> bool:
    is_switch = item.schema.type == "boolean"
    return is_switch and (harmless_switch(item.leaf, item.schema) or split(item.leaf)[:1] in _ENABLING)


def written(attempt: Attempt, view: View) -> Iterator[tuple[Path, Path, Sent]]:
    """Each field of a write that the view should show: where it was sent, where it stands, and what."""
    holders = {path[:-1] for location, path in attempt.draft.sent if location == "body" and path}
    for (location, path), sent in attempt.draft.sent.items():
        is_whole = path not in holders or isinstance(sent.value, list)
        is_own_value = location == "body" and path and is_whole and sent.place == path
        if is_own_value and is_comparable(path, sent.schema) and (field := view.field_for(path)) is not None:
            shown = declared(view.schema, field)
            if shown and _may_be_dropped(shown):
                continue
            if isinstance(sent.value, dict) and _is_made_up(note := sent.value.get(FREE_KEY)):
                yield (*path, FREE_KEY), (*field, FREE_KEY), replace(sent, value=note)
            else:
                yield path, field, sent


class _Case(IntEnum):
    """A field that takes a value may still not go back to false, or keep only a short one, or only ASCII."""

    OFF = 0
    LARGE = 1
    NON_ASCII = 2
    SET = 3


def _case(value: Any) -> _Case:
    if isinstance(value, list | str) and len(value) > (1 if isinstance(value, list) else SHORT):
        return _Case.LARGE
    if isinstance(value, str) and not value.isascii():
        return _Case.NON_ASCII
    return _Case.SET if value else _Case.OFF


def _when(value: Any) -> str:
    large = "it is long" if isinstance(value, str) else "it has several items"
    return {_Case.LARGE: large, _Case.NON_ASCII: "it is not ASCII"}.get(_case(value), f"it is {show(value)}")


def _is_cut(sent: Any, kept: Any) -> bool:
    return _case(sent) is _Case.LARGE and type(kept) is type(sent) and kept == sent[: len(kept)]


def _is_misencoded(sent: Any, kept: Any) -> bool:
    """Letters have become question marks, or the bytes of UTF-8 have been read as Latin-1."""
    if _case(sent) is not _Case.NON_ASCII or not isinstance(kept, str):
        return False
    return not set("?\ufffd").isdisjoint(set(kept) - set(sent)) or kept == sent.encode().decode("latin-1")


@dataclass(frozen=True)
class _Miss:
    path: Path
    field: Path
    sent: Sent
    write: Exchange
    view: View
    echoed: bool  # the write's own answer showed the value
    refers: bool
    before: Exchange | None  # a read that a cache may have kept

    @property
    def kept(self) -> Any:
        return value_at(self.view.record, self.field)


class Saving:
    """What each write was seen to save, and not to save."""

    def __init__(self, context: Context, agreement: Agreement) -> None:
        self._context, self._agreement = context, agreement
        self._saved: dict[Step, set[tuple[Path, _Case]]] = defaultdict(set)
        self._missed: dict[Step, dict[tuple[Path, _Case], _Miss]] = {}
        self._savers: dict[tuple[Operation, Path], set[Step]] = defaultdict(set)

    def note(self, writer: Step, attempt: Attempt, view: View, before: View | None) -> None:
        """`before`: the resource as it was, or for a create one that was made without these values."""
        write = attempt.exchange
        if not write or write.status == 202:
            return
        if writer not in self._missed:
            self._missed[writer] = {}
            self._context.later(lambda: self._conclude(writer))
        if view.outer:
            self.note(writer, attempt, view.outer, before and before.outer)
        earlier = before.exchange if before and not creates(writer) else None
        invented = {binding.input.path for binding in attempt.draft.invented}
        for path, field, sent in written(attempt, view):
            kept, was = value_at(view.record, field), value_at(before.record, field) if before else None
            verdict = keeps(sent.value, kept)
            if verdict:
                self._context.verdict(CHECK, writer)
            if verdict and not (before and keeps(sent.value, was)):
                self._saved[writer] |= {(path, _case(sent.value)), (path[:-1], _Case.SET)}
                self._savers[view.exchange.operation, field].add(writer)
            if verdict and isinstance(sent.value, bool):
                # It may have been lost only for want of another switch.
                self._missed[writer].pop((path, _case(sent.value)), None)
            if verdict is not False or path in invented or _is_unknown_word(path, sent.value, kept):
                continue
            refers = not sent.schema.enum and (("body", path) in writer.bindings or is_id(path[-1]))
            miss = _Miss(path, field, sent, write, view, False, refers, earlier)
            if len(field) > 1 and not value_at(view.record, field[:-1]):
                self._note_holder(writer, attempt, miss)
            else:
                self._note_miss(writer, miss, was)

    def _note_miss(self, writer: Step, miss: _Miss, was: Any) -> None:
        echo, value, kept = View.of(miss.write, writer.noun), miss.sent.value, miss.kept
        said = value_at(echo.record, echo.field_for(miss.path) or ()) if echo else None
        echoed = said is not None and not isinstance(said, dict) and bool(keeps(value, said))
        # Otherwise the server made something of the value, which it may.
        if isinstance(kept, list) and any(item in EVERYTHING for item in kept):
            return  # It stands for the others.
        if isinstance(value, list) and any(isinstance(item, dict) for item in value) and not echoed:
            return  # They may be instructions, and not the items themselves.
        if value == [] and kept != was:
            return  # It may keep an item of its own, such as the owner among the members.
        is_altered = _is_cut(value, kept) or is_shifted(value, kept) or _is_misencoded(value, kept)
        if echoed or kept == was or not kept or is_altered or self._is_garbled(value, kept, said):
            self._missed[writer][miss.path, _case(value)] = replace(miss, echoed=echoed)

    def _note_holder(self, writer: Step, attempt: Attempt, miss: _Miss) -> None:
        """An object that is missing altogether may need all its fields, so it counts only if it had them."""
        path, sent = miss.path[:-1], attempt.draft.sent
        is_whole = all(("body", item.path) in sent for item in writer.fields if item.path[:-1] == path)
        if is_whole and len(miss.field) == 2:
            holder = replace(miss, path=path, field=miss.field[:-1], sent=sent["body", path], refers=False)
            self._missed[writer][path, _Case.SET] = holder

    def ask_the_list(self, writer: Step, view: View, viewer: Viewer) -> None:
        """If its row has what its read lacks, the write did its part and the read is wrong."""
        misses = [m for m in self.missed(writer) if m.view is view and m.echoed and len(m.field) == 1]
        if not misses or view.key or not (row := viewer.row()):
            return
        fields = [m.field[0] for m in misses if keeps(m.sent.value, row.record.get(m.field[0]))]
        earlier = [*filter(None, [misses[0].before]), misses[0].write]
        self._agreement.blame_read(view, row, fields, earlier)

    def _is_garbled(self, sent: Any, kept: Any, said: Any) -> bool:
        """Plain words of the run's come back as other words, and the answer did not say so."""
        is_words = isinstance(sent, str) and sent.isalpha() and self._context.names.marks(sent)
        return (
            is_words
            and isinstance(kept, str)
            and len(kept) == len(sent)
            and (said is None or differ(said, kept))
        )

    def saved_by(self, writer: Step) -> set[Path]:
        return {path for path, _ in self._saved[writer]}

    def missed(self, writer: Step) -> list[_Miss]:
        return [
            miss for case, miss in self._missed.get(writer, {}).items() if case not in self._saved[writer]
        ]

    def retry(
        self,
        writer: Step,
        options: Choices,
        inputs: Sequence[Input],
        view: View,
        write: Callable[[list[Setting]], Attempt | None],
    ) -> None:
        """Write each field that did not read back with the other switches on, then with another value."""

        def doubtful() -> Choices:
            paths = {miss.path for miss in self.missed(writer)}
            return {item: options[item] for item in inputs if item.path in paths}

        switches = [Setting(item, True) for item in options if _enables(item)]
        for holder in (miss.path for miss in self.missed(writer) if switches):
            if fields := {item: options[item] for item in inputs if item.path[:-1] == holder}:
                write([*unlike(view, fields), *switches])
        for item in list(doubtful()):
            wanted = [miss.sent.value for miss in self.missed(writer) if miss.path == item.path]
            plain = [
                Setting(item, value) for value in wanted if isinstance(value, int | float) or value == []
            ]
            again = plain or unlike(view, {item: options[item]})[: len(wanted)]
            companions = [one for one in switches if one.item is not item]
            for one in again if companions else ():
                write([one, *companions])
        for one in unlike(view, doubtful(), skip=1):
            write([one])

    def _conclude(self, writer: Step) -> None:
        # A field that is not saved at all need not be reported again for each case.
        misses = list(
            {m.path: m for m in sorted(self.missed(writer), key=lambda m: _case(m.sent.value))}.values()
        )
        del self._missed[writer]
        explained = [
            m for m in misses if (m.view.exchange.operation, ".".join(m.field)) in self._agreement.blamed
        ]
        saves_nothing = len(misses) > 1 and not self._saved[writer] and not creates(writer)
        faults = [
            self._fault(writer, miss, kind)
            for miss in misses
            if miss not in explained and (kind := self._kind(writer, miss))
        ]
        if saves_nothing and faults:
            faults = [] if explained else [_as_one(writer, faults)]
        self._context.report(*faults)
        self._context.not_run(CHECK, writer, "no read shows a field that it was sent")

    def _kind(self, writer: Step, miss: _Miss) -> Kind | None:
        sent = miss.sent
        others = self._savers[miss.view.exchange.operation, miss.field] - {writer}
        if miss.echoed:
            return "bug"
        if says_of(writer.operation, miss.path[-1], None, _MAY_BE_DROPPED):
            return None
        # What it refers to may not be fit for the part, and an object may take only the keys that it knows.
        is_free_key = sent.schema.type == "object" and isinstance(sent.value, str)
        if (miss.refers or is_free_key) and not others:
            return None
        if is_free_key:
            return "warning"
        is_prose = last_word(miss.path[-1]) in PROSE and self._context.names.marks(sent.value)
        is_amount = type(sent.value) in (int, float) and not sent.schema.enum and not miss.refers
        saves_some = miss.path in self.saved_by(writer)
        if not is_prose and not saves_some and _shares_schema(writer, miss.view, others):
            # One schema for several operations says nothing of which of them may set a field.
            may_be_fixed = not creates(writer) and not is_amount and not isinstance(sent.value, bool)
            return "warning" if others and not may_be_fixed else "gap"
        is_plain = (is_prose or (is_amount and (sent.value or saves_some))) and len(miss.field) == 1
        return "bug" if is_plain and not _CONDITIONAL.search(sent.schema.description) else "warning"

    def _fault(self, writer: Step, miss: _Miss, kind: Kind) -> Fault:
        name, label, view = ".".join(miss.path), writer.operation.label, miss.view
        told = ", and the answer showed it" if miss.echoed else ""
        kept = "none" if miss.kept is None else show(miss.kept)
        saves_some = (miss.path, _Case.SET) in self._saved[writer]
        title = f"{label} does not save {name}" + f" when {_when(miss.sent.value)}" * saves_some
        return Fault(
            CHECK,
            kind,
            "fixed fields" if kind == "gap" else f"{label} {name}",
            "Fields that a client cannot set are not marked readOnly" if kind == "gap" else title,
            f"It was sent {show(miss.sent.value)} for {name}{told}, "
            f"but {view.exchange.operation.label} then gives {kept}.",
            view.exchange,
            miss.sent.schema.node,
            earlier=[*filter(None, [miss.before]), miss.write],
            expect=Keeps(view.path, miss.field, sent_in(miss.write, *miss.path), view.where),
            culprit=writer.operation,
            severity="high" if kind == "bug" else "medium",
        )


def _shares_schema(writer: Step, view: View, others: set[Step]) -> bool:
    body = writer.operation.body_schema
    return body is view.schema or any(other.operation.body_schema is body for other in others)


def _as_one(writer: Step, faults: Sequence[Fault]) -> Fault:
    first, label = (
        min(faults, key=lambda fault: ("bug", "warning", "gap").index(fault.kind)),
        writer.operation.label,
    )
    if first.kind == "gap":
        return first
    return replace(
        first, cause=label, title=f"Nothing that {label} is sent shows in {first.exchange.operation.label}"
    )
