"""Running statements. Where paths part, each is run and their states are joined."""

from assay.scan.engine import containers, declared, expressions, guards, sinks, storing
from assay.scan.engine.frames import Frame, State, handles
from assay.scan.engine.program import Function
from assay.scan.engine.values import NONE, PLAIN, UNKNOWN, UNSET, Callee, Value, both, ruling_out
from assay.scan.rules import kinds
from assay.scan.syntax import nodes as n

MAX_PASSES = 3


@handles(n.Expression)
def expression(frame: Frame, node: n.Expression) -> None:
    frame.evaluate(node.value)


@handles(n.Assign)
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


@handles(n.Augment)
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


@handles(n.Exit)
def leave(frame: Frame, node: n.Exit) -> None:
    value = frame.evaluate(node.value) if node.value else NONE
    if node.kind == "return":
        if value.deep and node.value and frame.function:
            sinks.returned(frame, value, node, node.value)
            value = frame.noting(value, node, f"is returned by `{frame.function.name}`")
        frame.exits += [(value, state) for state in frame.snapshot()]
    elif node.kind != "raise" and frame.loops:
        frame.loops[-1][node.kind] += frame.snapshot()
    frame.alive = False


@handles(n.Assert)
def assertion(frame: Frame, node: n.Assert) -> None:
    frame.learn(guards.proved(frame.evaluate(node.test))[0])


@handles(n.Import)
def local_import(frame: Frame, node: n.Import) -> None:
    for name, target in node.names:
        if frame.function:  # A module's own imports are in its outline.
            frame.variables[name] = frame.analysis.names.imported(frame.module, target)


@handles(n.If)
def branching(frame: Frame, node: n.If) -> None:
    ends: list[State] = []
    for branch in node.branches:
        ends += _arm(frame, branch, _condition(frame, branch.test) if branch.test else Value(const=True))
        if not frame.alive:
            break
    frame.resume(ends + frame.snapshot())


def _condition(frame: Frame, node: n.Node) -> Value:
    value = frame.evaluate(node)
    if frame.run.has_input and frame.module.is_web:
        # Input that other code has looked at, as a login does, is not stored unchecked.
        for call in (inner for inner in n.walk(node) if isinstance(inner, n.Call)):
            for argument in (*call.arguments, *(keyword.value for keyword in call.keywords)):
                if isinstance(argument, n.Name) and n.last_name(call) not in (
                    "len",
                    "isinstance",
                    "getlist",
                    "get_all",
                ):
                    frame.learn(ruling_out(frame.variables.get(argument.id, UNKNOWN), kinds.SESSION))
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


@handles(n.Match)
def matching(frame: Frame, node: n.Match) -> None:
    subject, ends = frame.evaluate(node.subject), []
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


@handles(n.Loop)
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
    if collection.about and collection.about[0] in guards.SEGMENTS:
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


@handles(n.Try)
def attempt(frame: Frame, node: n.Try) -> None:
    interrupted = frame.snapshot()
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
    for handler in node.handlers:
        frame.resume(caught)
        frame.variables.update(dict.fromkeys(handler.binds, UNKNOWN))
        frame.execute(handler.body)
        ends += frame.snapshot()
    frame.resume(ends or (caught if node.final else []))
    frame.execute(node.final)
    frame.alive = frame.alive and bool(ends)


@handles(n.With)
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


@handles(n.Class)
def local_class(frame: Frame, node: n.Class) -> None:
    """Its methods are entries, whose `self` is known by the class's bases."""
    if not frame.function:  # A module's own classes are in its outline.
        return
    bases = [frame.evaluate(base) for base in node.bases]
    known = next((base for base in bases if base.name), UNKNOWN)
    instance = declared.of_type(frame, known)
    for member in node.body if frame.is_entry else ():
        if isinstance(member, n.Function):
            method = Function(
                frame.module, f"{frame.function.name}.{node.name}.{member.name}", member.start, member.end
            )
            method.node = member
            frame.run.closures[member.start] = Callee(method, (instance,), frame)
    frame.variables[node.name] = UNKNOWN
