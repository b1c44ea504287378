"""Running statements. Where paths part, each is run and their states are joined."""

from collections.abc import Callable
from typing import Any

from assay.scan.engine import containers, exceptions, expressions, guards, kinds, storing
from assay.scan.engine.frames import Frame, State
from assay.scan.engine.names import LocalClass
from assay.scan.engine.program import Function
from assay.scan.engine.results import StepKind
from assay.scan.engine.traits import are_segments
from assay.scan.engine.values import NONE, PLAIN, UNKNOWN, UNSET, Callee, Value, both, ruling_out
from assay.scan.syntax import nodes as n

MAX_PASSES = 3


def expression(frame: Frame, node: n.Expression) -> None:
    frame.evaluate(node.value)


def assignment(frame: Frame, node: n.Assign) -> None:
    first = node.targets[0]
    frame.assigning = first.id if type(first) is n.Name else ""
    value = frame.evaluate(node.value) if node.value else UNKNOWN
    frame.assigning = ""
    if node.annotation and not (value.name or value.cls or value.kind) and value.const is UNSET:
        value = storing.typed(frame, value, node.annotation)
    if node.value or not frame.function:
        for target in node.targets:
            storing.assign(frame, target, value, node.value)


def augment(frame: Frame, node: n.Augment) -> None:
    frame.assigning = n.last_name(node.target)
    before, more = frame.evaluate(node.target), frame.evaluate(node.value)
    frame.assigning = ""
    value = expressions.operate(frame, node.operator, before, more, None, node.value)
    if before.kind == "list":
        storing.write_back(frame, node.target, value)
    elif isinstance(node.target, n.Name) and not more.deep:
        frame.variables[node.target.id] = value
        frame.rebound.add(node.target.id)
    else:
        storing.assign(frame, node.target, value)


def leave(frame: Frame, node: n.Exit) -> None:
    value = frame.evaluate(node.value) if node.value else NONE
    if node.kind == "return":
        if node.value and (value.deep or frame.is_entry):
            for observe in frame.hooks.returned:
                observe(frame, value, node, node.value)
        if value.deep and frame.function:
            frame.naming(frame.function.last_name, value, node)
            value = frame.noting(value, node, StepKind.RETURN, f"is returned by `{frame.function.name}`")
        frame.exits += [(value, state) for state in frame.snapshot()]
    elif node.kind == "raise":
        if value.deep:
            frame.run.raised.append(frame.noting(value, node, StepKind.STORE, "is raised in an exception"))
    elif frame.loops:
        frame.loops[-1][node.kind] += frame.snapshot()
    frame.alive = False


def assertion(frame: Frame, node: n.Assert) -> None:
    frame.learn(guards.proved(frame.evaluate(node.test))[0])


def local_import(frame: Frame, node: n.Import) -> None:
    for name, target in node.names:
        if frame.function:  # A module's own imports are in its outline.
            frame.variables[name] = frame.names.imported(frame.module, target)


def branching(frame: Frame, node: n.If) -> None:
    ends: list[State] = []
    for branch in node.branches:
        ends += _arm(frame, branch, _condition(frame, branch.test) if branch.test else Value(const=True))
        if not frame.alive:
            break
    frame.resume(ends + frame.snapshot())


def _condition(frame: Frame, node: n.Node) -> Value:
    value = frame.evaluate(node)
    for observe in frame.hooks.condition if frame.run.has_input else ():
        observe(frame, node)
    return value


def _arm(frame: Frame, branch: n.Branch, test: Value) -> list[State]:
    """Gives the state at the end of the arm, and leaves the frame on the path where the test failed."""
    known, (true, false) = guards.truth(test), guards.proved(test)
    if known is False:
        return []
    variables, facts, alive = frame.variables, frame.facts, frame.alive
    frame.variables = variables.copy()
    frame.learn(true)
    frame.execute(branch.body)
    end = [State(frame.variables, frame.facts)] if frame.alive else []
    frame.variables, frame.facts, frame.alive = variables, facts, alive and not known
    frame.learn(false)
    return end


def matching(frame: Frame, node: n.Match) -> None:
    subject, ends = frame.evaluate(node.subject), []
    frame.examined(Value(subject.taints), node.subject, "match")
    for case in node.cases:
        test = Value(const=True) if case.always else UNKNOWN
        if case.values is not None:
            literals = [frame.evaluate(value).const for value in case.values]
            known = guards.truth(subject) is not None
            test = (
                Value(const=subject.const in literals)
                if known
                else guards.test(ruling_out(subject, kinds.INPUT))
            )
        for name in case.arm.binds:
            frame.variables[name] = subject if case.always else containers.contents(subject)
        if case.arm.test and guards.truth(test) is not False:
            test = guards.test(both(guards.proved(test)[0], guards.proved(frame.evaluate(case.arm.test))[0]))
        ends += _arm(frame, case.arm, test)
        if not frame.alive:
            break
    frame.resume(ends + frame.snapshot())


def loop(frame: Frame, node: n.Loop) -> None:
    collection = expressions.iterated(frame, node.value) if node.target else UNKNOWN
    for name in node.rebinds:
        if (value := frame.variables.get(name)) and value.const is not UNSET:
            frame.variables[name] = Value(text=value.text + PLAIN)
    jumps: dict[str, list[State]] = {"break": [], "continue": []}
    frame.loops.append(jumps)
    start, endless = frame.snapshot(), False
    for _ in range(MAX_PASSES):
        if node.target:
            storing.assign(frame, node.target, expressions.each(collection))
        else:
            test = frame.evaluate(node.value)
            frame.learn(guards.proved(test)[0])
            endless, frame.alive = guards.truth(test) is True, frame.alive and guards.truth(test) is not False
        frame.execute(node.body)
        frame.resume(frame.snapshot() + jumps["continue"])
        every_pass, ends = frame.facts if frame.alive else {}, frame.snapshot()
        frame.resume(start + ends)
        if not (ends and start and frame.run.has_input and _grew(start[0], frame)):
            break
        start = frame.snapshot()
    frame.loops.pop()
    if are_segments(collection):
        frame.learn(every_pass)
    elif collection.deep:
        frame.learn(guards.of_each(collection, every_pass))
    elif collection.string or (containers.is_exact(collection) and collection.items):
        frame.learn(every_pass)  # It runs at least once.
    frame.alive = frame.alive and not endless
    frame.execute(node.otherwise)
    frame.resume(frame.snapshot() + jumps["break"])


def _grew(before: State, frame: Frame) -> bool:
    """Whether a variable that the next pass starts with has become more dangerous."""
    return any(
        value.danger & ~before.variables[name].danger & kinds.INPUT
        for name, value in frame.variables.items()
        if value.deep and name in before.variables
    )


def attempt(frame: Frame, node: n.Try) -> None:
    interrupted, raised = frame.snapshot(), len(frame.run.raised)
    for statement in node.body:
        if statement is not node.body[0] and frame.run.has_input:
            interrupted += frame.snapshot()
        frame.execute([statement])
    if (len(node.body) == 1 and not isinstance(node.body[0], n.Assign)) or not frame.run.has_input:
        interrupted += frame.snapshot()
    frame.execute(node.otherwise)
    ends = frame.snapshot()
    frame.resume(interrupted)
    caught = frame.snapshot()
    errors = [exceptions.caught(frame, handler, raised) for handler in node.handlers]
    for handler, error in zip(node.handlers, errors, strict=True):
        frame.resume(caught)
        frame.variables.update(dict.fromkeys(handler.binds, error))
        frame.execute(handler.body)
        ends += frame.snapshot()
    frame.resume(ends or (caught if node.final else []))
    frame.execute(node.final)
    frame.alive = frame.alive and bool(ends)


def managed(frame: Frame, node: n.With) -> None:
    for item in node.items:
        value = frame.evaluate(item.value)
        if item.target:
            storing.assign(frame, item.target, value)
    swallows = any(n.last_name(item.value) in ("suppress", "raises", "assertRaises") for item in node.items)
    before = frame.snapshot() if swallows else []
    frame.execute(node.body)
    if before:
        frame.resume(before + frame.snapshot())


def local_class(frame: Frame, node: n.Class) -> None:
    """Its methods are closures, and entries in their turn."""
    if not frame.function:  # A module's own classes are in its outline.
        return
    cls = LocalClass(
        frame.module, f"{frame.function.name}.{node.name}", [frame.evaluate(b) for b in node.bases]
    )
    for member in node.body:
        if isinstance(member, n.Function):
            method = Function(frame.module, f"{cls.name}.{member.name}", member.start, member.end, cls)
            method.node = member
            cls.members[member.name] = Value(targets=(callee := Callee(method, (), frame),))
            if frame.is_entry:
                frame.run.closures[member.start] = callee
        elif isinstance(member, n.Assign) and member.value:
            cls.members[n.last_name(member.targets[0])] = frame.evaluate(member.value).loose()
    frame.variables[node.name] = Value(name=cls.name, targets=(cls,))


SEMANTICS: dict[type, Callable[[Frame, Any], None]] = {
    n.Expression: expression,
    n.Assign: assignment,
    n.Augment: augment,
    n.Exit: leave,
    n.Assert: assertion,
    n.Import: local_import,
    n.If: branching,
    n.Match: matching,
    n.Loop: loop,
    n.Try: attempt,
    n.With: managed,
    n.Class: local_class,
}
