"""Calling scanned code: by its summary where no input is passed, and by interpreting it where some is."""

import re
from collections.abc import Iterable
from functools import reduce
from typing import NamedTuple

from assay.scan import vocabulary
from assay.scan.engine import guards, kinds, storing
from assay.scan.engine.arguments import bind
from assay.scan.engine.confidence import MAX_GUESSES
from assay.scan.engine.frames import Frame, State
from assay.scan.engine.names import LocalClass
from assay.scan.engine.program import Class, Function
from assay.scan.engine.results import StepKind, no_caller
from assay.scan.engine.sites import Site
from assay.scan.engine.summaries import Summary
from assay.scan.engine.traits import Generator, Guessed
from assay.scan.engine.values import (
    ANYTHING,
    NONE,
    UNKNOWN,
    UNSET,
    Callee,
    Classes,
    Facts,
    Value,
    both,
    either,
    is_from_unseen_caller,
    join_all,
    of_its_own,
    part,
    united,
)
from assay.scan.syntax import nodes as n

MAX_STACK = 16
MAX_STACK_BY_GUESSES = (MAX_STACK, 8, 5, 2)  # What only may be input is not followed as far as what is.
MAX_STACK_FROM_UNSEEN_CALLER = 3
MAX_WRAPPER_BYTES = 1500
MAX_FOLLOWED = 1500  # calls with input, from one entry

_PLAIN_BASES = tuple(vocabulary.WORDS["bases_that_check_nothing"])
CHECK = vocabulary.pattern("check")
LOOKUP = vocabulary.pattern("lookup")


class Outcome(NamedTuple):
    result: Value
    facts: Facts
    changed: dict[str, Value]  # arguments that input was stored into
    returns: bool = True
    is_opaque: bool = False  # it passes input to code that was not seen


def call_targets(frame: Frame, callee: Value, site: Site) -> Value:
    results, outcomes = [], []
    if type(callee.trait) is Guessed:
        site = guessed_call(frame, site)
    for target in callee.targets:
        if isinstance(target, Callee):
            outcomes.append(call_function(frame, target, site))
        elif isinstance(target, Class):
            results.append(construct(frame, target, site, callee.name))
    if outcomes and not results:
        frame.learn(reduce(either, (outcome.facts for outcome in outcomes)))
        frame.alive = frame.alive and any(outcome.returns for outcome in outcomes)
    return join_all([*results, *(outcome.result for outcome in outcomes)])


def guess(frame: Frame, site: Site) -> Value:
    """Code that is not seen may hand back what it is given."""
    return unseen_result(frame, site, given_input(frame, site))


def given_input(frame: Frame, site: Site) -> Value:
    return part(reduce(united, (value.deep for value in site.values()), ()), frame.unique(site.node))


def unseen_result(frame: Frame, site: Site, value: Value) -> Value:
    note = f"passes through `{written_name(frame, site)}`, which was not followed"
    return frame.guessing(Value(value.cleared(kinds.OPAQUE)), site.node, note) if value.deep else UNKNOWN


def written_name(frame: Frame, site: Site) -> str:
    callee = site.node.callee if isinstance(site.node, n.Call) else site.node
    return n.last_name(callee) or site.last or frame.text(callee).partition("\n")[0][:40]


def guessed_call(frame: Frame, site: Site) -> Site:
    """For a callee that is only one of those that may be meant."""
    note = f"is passed to `{written_name(frame, site)}`, whose definition is a guess"
    return site.changed(lambda value: frame.guessing(value, site.node, note))


def call_function(frame: Frame, callee: Callee, site: Site) -> Outcome:
    function, run = callee.function, frame.run
    if function.quotes_a_value_in_sql and not frame.module.is_test:
        run.refuted.add(no_caller(function.module.path, function.name))
    # A flow that starts in a test is no finding against the program.
    if (frame.module.is_test and not function.module.is_test) or _is_idle(frame, callee, site):
        return Outcome(UNKNOWN, {}, {})
    is_plain = not callee.scope and not _carries_input(callee, site)
    if is_plain and (summarised := _by_summary(frame, function, site)):
        return summarised
    is_recursive = [caller.function for caller in run.stack].count(function) > bool(callee.scope)
    if is_recursive or len(run.stack) >= _depth_limit(callee, site):
        return _unfollowed(frame, function, site)
    arguments, slots = bind(frame, callee, site)
    key = (function, callee.scope, *(_fingerprint(value) for value in arguments.values()))
    outcome: Outcome | None = None if callee.scope else run.outcomes.get(key)
    if outcome is None:
        if run.followed >= MAX_FOLLOWED:
            run.cut_short = True
            return _unfollowed(frame, function, site)
        run.followed += 1
        outcome = run.outcomes[key] = _follow(frame, callee, site.node, arguments)
    for name, value in outcome.changed.items():
        if written := slots.get(name):
            storing.write_back(frame, written, value)
    return outcome if is_plain else _as_test(frame, function, site, outcome)


def _as_test(frame: Frame, function: Function, site: Site, outcome: Outcome) -> Outcome:
    """What the interpreter made of a function may be less than the function checks."""
    result, name = outcome.result, function.node.name
    # A lookup gives something else than its input, and perhaps only if it accepts that input.
    is_lookup = result.text == ANYTHING and not (result.deep or result.proves)
    is_validator = not result.deep and CHECK.search(name)
    # One that was written for the purpose, and that relies on a library, most likely does its job.
    weight = MAX_GUESSES + outcome.is_opaque if is_validator else 1
    if not ((is_lookup or is_validator) and (proof := frame.tested(site.values(), site.node, name, weight))):
        return outcome
    if result.const is None:  # It can only raise.
        return outcome._replace(facts=both(outcome.facts, proof[0]))
    true, false = result.proves or ({}, {})
    return outcome._replace(result=result.but(proves=(both(true, proof[0]), both(false, proof[1]))))


def _unfollowed(frame: Frame, function: Function, site: Site) -> Outcome:
    for value in site.values():
        frame.examined(value, site.node, function.node.name)
    return Outcome(UNKNOWN if LOOKUP.match(function.node.name) else guess(frame, site), {}, {})


def _by_summary(frame: Frame, function: Function, site: Site) -> Outcome | None:
    """None where the arguments matter after all, as in `option("name")`."""
    run = frame.run
    if not (function.returns or run.has_input or run.serves or function.speaks_of_a_request):
        return Outcome(NONE.loose(), {}, {})
    summary = frame.names.summary(function) if frame.needs(function.module) else None
    if not summary:
        return Outcome(UNKNOWN, {}, {})
    is_wrapper = len(function.text) < MAX_WRAPPER_BYTES and len(site.values()) > sum(
        v.tainted for v in site.values()
    )
    if summary.stores or (summary.result.deep and (is_wrapper or summary.from_outside)):
        return None
    if is_wrapper and isinstance(summary.result.trait, Classes):  # A factory, told which class to make.
        return None
    if run.serves and run.entry and not summary.from_outside:
        for hit in (hit for hit in summary.hits if hit.steps):
            run.add(hit._replace(entries=(*hit.entries, run.entry.definition)))
    if not summary.from_outside:
        run.checks.include(summary.checks)
    run.has_input = run.has_input or summary.result.tainted
    return Outcome(_own_copy(frame, summary, site), {}, {}, summary.returns or is_abstract(function))


def _own_copy(frame: Frame, summary: Summary, site: Site) -> Value:
    """Each call gives another object. If the method keeps it too, so does the receiver."""
    if not summary.result.is_mutable:
        return summary.result.loose()
    made = summary.result.but()
    fields = summary.variables.get("self", UNKNOWN).items or {}
    kept_as = next((name for name, value in fields.items() if value is summary.result), None)
    if kept_as and site.receiver and site.receiver_node:
        storing.write_back(frame, site.receiver_node, site.receiver.with_item(kept_as, made))
    return made


def _carries_input(callee: Callee, site: Site) -> bool:
    """A request alone does not count where the summary already takes it for one, by its name."""
    own = [value for value in callee.given if value.deep or (value.tainted and not value.is_carrier)]
    tainted = own + [value for value in site.values() if value.tainted]
    if not tainted or any(value.deep for value in tainted) or not callee.function.module.is_web:
        return bool(tainted)
    names = [parameter.name for parameter in callee.function.node.parameters]
    return not all(value.name in names if value.is_carrier else _holds_carrier(value) for value in tainted)


def _holds_carrier(value: Value) -> bool:
    """As `self.request` does, under its own name."""
    return any(item.is_carrier and key == f".{item.name}" for key, item in (value.items or {}).items())


def _is_idle(frame: Frame, callee: Callee, site: Site) -> bool:
    """A closure that was made elsewhere, captured no input, and is given neither input nor a function."""
    made_by = callee.scope.run if callee.scope else frame.run
    given = any(value.tainted or value.targets for value in site.values())
    return made_by is not frame.run and not (given or made_by.has_input or frame.run.serves)


def fewest_guesses(values: Iterable[Value]) -> int:
    """Of the input in them that can still do harm."""
    live = (taint.guesses for value in values for taint in value.deep if ~taint.safe & kinds.INPUT)
    return min(live, default=len(MAX_STACK_BY_GUESSES))


def _depth_limit(callee: Callee, site: Site) -> int:
    if callee.scope:
        return MAX_STACK
    values = [*callee.given, *site.values()]
    tainted = [value for value in values if value.tainted]
    if tainted and all(map(is_from_unseen_caller, tainted)):
        return MAX_STACK_FROM_UNSEEN_CALLER if fewest_guesses(tainted) <= 1 else 0
    guesses = fewest_guesses(values) if any(value.deep for value in values) else 1
    return MAX_STACK_BY_GUESSES[min(guesses, len(MAX_STACK_BY_GUESSES) - 1)]


def is_abstract(function: Function) -> bool:
    """A method that only raises is there to be overridden."""
    return b"NotImplemented" in function.text or b"abstractmethod" in function.text


def _fingerprint(value: Value) -> object:
    const = value.const if value.const is UNSET else repr(value.const)
    members = tuple((key, _fingerprint(item)) for key, item in value.items.items()) if value.items else ()
    taints = tuple((taint.key, taint.safe, taint.hole, taint.guesses) for taint in value.deep)
    return (
        const,
        value.text,
        value.name,
        value.kind,
        value.cls,
        value.targets,
        value.is_carrier,
        taints,
        members,
    )


def _follow(caller: Frame, callee: Callee, node: n.Node, arguments: dict[str, Value]) -> Outcome:
    function = callee.function
    frame = Frame(caller.run, function.module, function, callee.scope)
    frame.called_at, frame.facts = f"{caller.called_at}{node.start}.", caller.facts
    frame.called_from = caller.place(node)
    label = function.name.removesuffix(".__init__")
    given = {
        name: caller.noting(value, node, StepKind.CALL, f"is passed to `{label}`")
        for name, value in arguments.items()
    }
    frame.variables = dict(given)
    unseen_calls = frame.run.unseen_calls
    result = run_body(frame)
    changed = {
        name: after
        for name, before in given.items()
        if name not in frame.rebound and (after := frame.variables.get(name, before)) is not before
        if after.tainted and after.members()
    }
    _rebind_nonlocals(frame)
    returns = frame.alive or is_abstract(function)
    return Outcome(result, frame.facts, changed, returns, frame.run.unseen_calls > unseen_calls)


def _rebind_nonlocals(frame: Frame) -> None:
    outer = frame.scope
    if outer and outer.run is frame.run and frame.function:
        declared = b",".join(re.findall(rb"nonlocal +([\w, ]+)", frame.function.text)).decode()
        for name in frame.rebound.intersection(declared.replace(" ", "").split(","), frame.variables):
            outer.variables[name] = frame.variables[name]


def run_body(frame: Frame) -> Value:
    """Leaves the frame as it is on return, by any path, and gives what is returned."""
    assert frame.function
    run = frame.run
    run.entered = run.entered or frame.function is run.entry
    run.stack.append(frame)
    try:
        frame.execute(frame.function.node.body)
    finally:
        run.stack.pop()
    exits = [*frame.exits, *((NONE, state) for state in frame.snapshot())]
    frame.resume([state for _, state in exits])
    frame.exits = []
    if frame.yields:
        each = join_all(frame.yields)
        frame.alive = True
        managed = frame.function.decorators & {"contextmanager", "asynccontextmanager"}
        return each if managed else Value(kind="list", rest=each, trait=Generator())
    result = join_all(value for value, _ in exits)
    if run.has_input and len(exits) > 1:
        proves = _proved_by(exits, True), _proved_by(exits, False)
        if any(proves):
            return result.but(
                proves=(proves[0], both(proves[1], of_its_own(result, guards.proved(result)[1])))
            )
    return result


def _proved_by(exits: list[tuple[Value, State]], verdict: bool) -> Facts:
    """What holds on every path by which the function can return a true value, or a false one."""
    known = []
    for value, state in exits:
        is_true = (
            bool(value.const) if value.const is not UNSET else True if value.text.strip("\0\1") else None
        )
        if is_true in (None, verdict):
            known.append(both(state.facts, guards.proved(value)[not verdict]))
    return reduce(either, known) if known else {}


def construct(frame: Frame, cls: Class, site: Site, name: str) -> Value:
    for model in frame.hooks.construction:
        if made := model(frame, cls, site):
            return made
    instance = Value(cls=cls, name=f"{name}()" if name else "")
    if not (isinstance(cls, LocalClass) or any(value.tainted for value in site.values())):
        return instance
    return initialised(frame, cls, site, instance) or _record(frame, cls, site, instance)


def initialised(
    frame: Frame, cls: Class, site: Site, instance: Value, method: str = "__init__"
) -> Value | None:
    """The instance after its `__init__`, if that is scanned."""
    initialiser = frame.names.in_class(cls, method).value or UNKNOWN
    if not (callee := next((t for t in initialiser.targets if isinstance(t, Callee)), None)):
        return None
    outcome = call_function(frame, callee._replace(given=(instance,)), site.without_receiver())
    frame.learn(outcome.facts)
    first = next((parameter.name for parameter in callee.function.node.parameters), "")
    return outcome.changed.get(first, instance)


def _record(frame: Frame, cls: Class, site: Site, instance: Value) -> Value:
    """A class with no initialiser in sight keeps its arguments as fields, as a dataclass does."""
    fields = frame.names.fields(cls)
    if site.more_named:
        return instance.but(taints=given_input(frame, site).taints)
    for value in (
        site.values()
        if frame.names.lineage(cls).foreign and not frame.names.lineage(cls).has(*_PLAIN_BASES)
        else ()
    ):
        frame.examined(value, site.node, cls.name)  # by the initialiser of a base that was not scanned
    if not (fields or site.keywords):
        return instance.but(taints=guess(frame, site).taints)
    for field, value in (*zip(fields, site.arguments, strict=False), *site.keywords.items()):
        if value.tainted or value.name or value.cls or value.targets:
            kept = frame.noting(value, site.node, StepKind.STORE, f"is kept as `{cls.name}.{field}`")
            instance = instance.with_item(f".{field}", kept)
    return initialised(frame, cls, Site(site.node, []), instance, "__post_init__") or instance
