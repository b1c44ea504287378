"""Whether input reaches a place where it does harm."""

import re
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Literal, NamedTuple, Protocol

from assay.scan.engine import confidence, kinds
from assay.scan.engine.frames import Frame
from assay.scan.engine.results import Hit, StepKind
from assay.scan.engine.sites import Site
from assay.scan.engine.values import (
    ANYTHING,
    PLAIN,
    UNKNOWN,
    Taint,
    Value,
    is_from_unseen_caller,
    listed,
    steps,
)
from assay.scan.syntax import nodes as n

RECEIVER = -1
EVERY = -2
MAX_HELPERS = 2  # between the function that builds a string and the call that runs it
_BUILT = kinds.RUNS | kinds.XPATH | kinds.LDAP
_READS_ROWS = re.compile(
    rb"fetch|\.(first|scalar|one|rowcount)|(=|\bin|\bif|not|next\() *(await )?[\w.()]+\.execute"
)
_MAYBE = "whether this call does harm depends on something that was not seen"

# Whether the call is a sink, None if it only may be, or else the part of the value that counts.
Verdict = bool | Value | None
Condition = Callable[[Frame, Site, Value], Verdict]
# What a rule reports at low confidence, though no source is known: nothing, a string that was
# built at run time, or any value that is not a constant.
Unsourced = Literal["", "built", "any"]


class Sink(NamedTuple):
    """Calls that do harm with one of their arguments."""

    calls: str  # see Table
    position: int | None = 0
    keywords: str = ""
    when: Condition | None = None
    doubt: str = ""  # why a flow into it is never of high confidence
    probe: bool = False  # it only tests for a file
    runs_as_given: bool = False  # it is a library's job to pass it the very value that its caller gives


class FlowRule(Protocol):
    @property
    def id(self) -> str: ...
    @property
    def kind(self) -> int: ...
    @property
    def danger(self) -> str: ...
    @property
    def unsourced(self) -> Unsourced: ...


def reach(
    frame: Frame,
    rule: FlowRule,
    value: Value,
    node: n.Node,
    operand: n.Node,
    callee: str = "",
    *,
    doubt: str = "",
    unlikely: int = 0,
) -> list[Taint]:
    """Reports the input in a value that is not harmless to this rule, and gives it."""
    # To use the very path or address that its caller gives is a library's job.
    harmless = rule.kind | (kinds.WHOLE if rule.kind & (kinds.PATH | kinds.URL) else 0)
    checked = (
        frame.run.checks.shown_in(taint, rule.kind) for taint in value.deep if not taint.safe & harmless
    )
    live = [taint for taint in checked if not _has_expired(taint)]
    if not live:
        return live
    best = min(live, key=_uncertainty)
    if not any(_uncertainty(best)):
        best = _with_distant_check(frame, best, node, rule.kind)
    trail = (*steps(best.trail), frame.step(node, StepKind.SINK, f"reaches {rule.danger}"))
    if rule.kind == kinds.PATH and best.safe & kinds.ONE_SEGMENT:
        doubt = doubt or "the route lets no `/` into it, so it climbs only as `..` or on Windows"
    message = f"{trail[0].note[0].upper()}{trail[0].note[1:]} and reaches {rule.danger}."
    if doubts := list(dict.fromkeys(filter(None, (*confidence.doubts(trail), doubt)))):
        message += f" Not certain: {'; '.join(doubts)}."
    in_tests = frame.module.is_test or frame.names.program.module(trail[0].path).is_test
    guesses = best.guesses + bool(doubt) + unlikely
    if in_tests or (best.safe & kinds.UNSEEN_CALLER and guesses > 1):
        grade = "low"
    else:
        grade = confidence.graded(guesses, rule.kind) if doubts or guesses else "high"
    holes = tuple(sorted({taint.hole for taint in live if taint.hole}))
    where = frame.place(node), frame.definition, grade, message, frame.place(operand)
    hit = Hit(rule.id, *where, trail, holes, callee, frame.callers(), guesses)
    is_built = rule.kind & _BUILT and value.text.strip(ANYTHING + PLAIN)
    frame.run.add(_at_its_builder(frame, hit) if is_built else hit)
    return live


def _with_distant_check(frame: Frame, taint: Taint, node: n.Node, kind: int) -> Taint:
    if taint.safe & kinds.IN_A_SCHEMA:
        return taint.after(
            frame.step(node, StepKind.CHECK, "is in a form or model, whose fields may be guards")
        )
    step = next(filter(None, (find(frame, taint, kind) for find in frame.hooks.distant_check)), None)
    return taint.after(step) if step else taint


def _uncertainty(taint: Taint) -> tuple[int, bool]:
    return taint.guesses, any(step.is_doubt for step in steps(taint.trail))


def _at_its_builder(frame: Frame, hit: Hit) -> Hit:
    """Where callers build strings for a shared helper, the fix belongs in each of them."""
    joins = [at for at, step in enumerate(hit.steps) if step.kind == StepKind.JOINS_STRING]
    calls = {step[:3] for step in hit.steps[joins[-1] :] if step.kind == StepKind.CALL} if joins else ()
    for caller, helper in pairwise(frame.run.stack[-MAX_HELPERS - 1 :]):
        if helper.function and helper.called_from and helper.called_from in calls:
            if (
                frame.names.calls_of(helper.function.node.name) < 2
                or caller.module.path != helper.called_from.path
            ):
                break
            place, callee = helper.called_from, f"{helper.module.name}.{helper.function.name}"
            return hit._replace(place=place, operand=place, function=caller.definition, callee=callee)
    return hit


def _has_expired(taint: Taint) -> bool:
    """A member's name is looked for where an archive is unpacked. Further on it has long been checked."""
    if not taint.safe & kinds.SHORT_LIVED:
        return False
    return taint.guesses > 0 or len({step.function for step in steps(taint.trail)}) > 2


def called(frame: Frame, site: Site) -> bool:
    """Reports what the call does wrong, and says whether it is a sink at all."""
    return any([check(frame, site) for check in frame.hooks.sink.find(site.name)])  # noqa: C419


def check(rule: FlowRule, sink: Sink, frame: Frame, site: Site) -> bool:
    if site.callee.targets and sink.calls.startswith("*."):
        return False  # A scanned method that only shares a sink's name is followed instead.
    matched = False
    for value, operand in _operands(site, sink):
        verdict = sink.when(frame, site, value) if sink.when else True
        if verdict is not False:
            matched = True
            counted = verdict if isinstance(verdict, Value) else value
            _judge(frame, rule, sink, site, counted, operand, _MAYBE if verdict is None else sink.doubt)
    # It may look the input up, to refuse what is not there.
    if matched and (sink.probe or (rule.kind == kinds.SQL and _reads_rows(frame))):
        for value in (*site.values(), site.receiver or UNKNOWN) if sink.probe else site.values()[1:]:
            frame.examined(value, site.node, site.last, kinds.INPUT & ~(kinds.PATH * sink.probe))
    return matched


def _reads_rows(frame: Frame) -> bool:
    return bool(frame.function and _READS_ROWS.search(frame.function.text))


def _operands(site: Site, sink: Sink) -> Iterator[tuple[Value, n.Node]]:
    if sink.position == RECEIVER:
        if site.receiver and site.receiver_node:
            yield site.receiver, site.receiver_node
    elif sink.position == EVERY:
        yield listed(site.arguments, rest=site.more), site.node
    elif sink.position is None:
        yield from (
            (site.keywords[k], site.nodes.get(k, site.node))
            for k in sink.keywords.split()
            if k in site.keywords
        )
    elif (slot := site.find(sink.position, sink.keywords)) is not None:
        yield site.at(slot), site.nodes.get(slot, site.node)
    elif site.more:
        yield site.more, site.node


def is_as_given(value: Value) -> bool:
    """It is just what a library's caller passed."""
    return bool(value.deep) and value.text == ANYTHING and all(t.safe & kinds.WHOLE for t in value.deep)


def _judge(
    frame: Frame, rule: FlowRule, sink: Sink, site: Site, value: Value, operand: n.Node, doubt: str
) -> None:
    if not value.deep:
        is_built = bool(value.text.strip(ANYTHING + PLAIN))
        if ANYTHING in value.text and (rule.unsourced == "any" or (rule.unsourced and is_built)):
            frame.report(rule, site.node, f"A value made at run time reaches {rule.danger}.", operand, "low")
        return
    is_a_query_helper = rule.kind == kinds.SQL and is_from_unseen_caller(value)
    if (sink.runs_as_given or is_a_query_helper) and is_as_given(value):
        return
    # Asking for a file by its whole path is a check of a setting. Only a folder can be escaped from.
    unlikely = sink.probe and 1 + (value.text == ANYTHING)
    live = reach(frame, rule, value, site.node, operand, site.name, doubt=doubt, unlikely=unlikely)
    keys = {taint.key for taint in live}
    if live and sink.probe:
        frame.run.probes[rule.id, frame.place(site.node)] = keys
    elif rule.kind == kinds.PATH:
        frame.run.settled_paths |= keys
