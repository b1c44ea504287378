"""Starting at a function, with no caller in sight."""

from assay.scan import vocabulary
from assay.scan.engine import annotations, calls, kinds
from assay.scan.engine.checks import Check
from assay.scan.engine.frames import Frame, Run
from assay.scan.engine.program import Function
from assay.scan.engine.results import StepKind
from assay.scan.engine.sites import Site
from assay.scan.engine.values import UNKNOWN, Callee, Value, named
from assay.scan.syntax import nodes as n

_VALIDATES = vocabulary.pattern("validating_decorator")
_PRIVILEGED = vocabulary.pattern("privileged")
_FEATURES = kinds.PATH | kinds.SSRF | kinds.COMMAND | kinds.CODE | kinds.TEMPLATE | kinds.REGEX
_INERT = vocabulary.pattern("inert_decorator")


def enter(run: Run, callee: Callee) -> tuple[Value, Frame]:
    function = run.entry = callee.function
    frame = start(run, callee)
    frame.is_entry = True
    for describe in frame.hooks.definition:
        describe(frame, function)
    for supply in frame.hooks.entry:
        supply(frame, callee)
    run.from_outside = run.has_input
    run.serves = run.serves or any(value.is_carrier for value in frame.variables.values())
    if run.serves and (wrapper := _wrapped(frame, function)):
        calls.call_targets(_outside(frame), wrapper, _as_a_framework_calls(function, frame.variables))
        if run.entered:  # Its input has been followed as the decorators pass it on.
            frame.variables = {
                name: UNKNOWN if value.deep else value for name, value in frame.variables.items()
            }
    return run_to_the_end(frame), frame


def run_to_the_end(frame: Frame) -> Value:
    result = calls.run_body(frame)
    raised, frame.run.raised, alive = frame.run.raised, [], frame.alive
    for error in raised:
        for handle in frame.hooks.uncaught:
            handle(frame, error)
    frame.alive = alive
    return result


def start(run: Run, callee: Callee) -> Frame:
    """A frame whose parameters are what their annotations say, and hold no input."""
    function = callee.function
    frame = Frame(run, function.module, function, callee.scope)
    given = own_parameters(callee)
    arguments = {parameter.name: _unknown_argument(frame, parameter) for parameter in given}
    bound = callee.given or (Value(cls=function.owner),)
    if function.owner and "classmethod" in function.decorators:
        bound = (Value(targets=(function.owner,)), *bound[1:])
    names = [parameter.name for parameter in function.node.parameters if parameter not in given]
    frame.variables = dict(zip(names, bound, strict=False)) | arguments
    return frame


def own_parameters(callee: Callee) -> list[n.Parameter]:
    """Without `self`, `cls` and what `partial` has bound."""
    function, parameters = callee.function, callee.function.node.parameters
    bound = len(callee.given) or int(bool(function.owner and "staticmethod" not in function.decorators))
    return [each for position, each in enumerate(parameters) if position >= bound or each.kind]


def _unknown_argument(frame: Frame, parameter: n.Parameter) -> Value:
    meant = annotations.instance(frame, parameter.annotation)
    if isinstance(parameter.default, n.Attribute) and meant is UNKNOWN:
        return named(frame.evaluate(parameter.default).name)
    return meant.but(items=None) if meant.items else meant


def _outside(frame: Frame) -> Frame:
    """Where a function's decorators are evaluated."""
    return Frame(frame.run, frame.module, None, frame.scope)


def _as_a_framework_calls(function: Function, arguments: dict[str, Value]) -> Site:
    site = Site(function.node, [])
    for name in (parameter.name for parameter in function.node.parameters if "*" not in parameter.kind):
        if name in ("self", "cls") or arguments[name].is_carrier:
            site.arguments.append(arguments[name])
        elif arguments[name].tainted:
            site.keywords[name] = arguments[name]
    return site


def _wrapped(frame: Frame, function: Function) -> Value | None:
    """The function as its own project's decorators wrap it. They may check its input, or add some."""
    value = plain = Value(targets=(Callee(function, (), frame.scope),))
    for node in reversed(function.node.decorators):
        outside = _outside(frame)
        written = outside.evaluate(node)
        _note_decorator(outside, node, written)
        for decorator in (target for target in written.targets[:1] if isinstance(target, Callee)):
            # With a scope it is interpreted, not summarised, and so its wrapper knows what it wraps.
            scope = decorator.scope or Frame(frame.run, decorator.function.module, None)
            result = calls.call_function(outside, decorator._replace(scope=scope), Site(node, [value])).result
            if any(isinstance(t, Callee) and t.scope and t.function is not function for t in result.targets):
                value = result
    return None if value is plain else value


def _note_decorator(frame: Frame, node: n.Node, decorator: Value) -> None:
    """One that is not followed may check any of the request."""
    name = n.last_name(node)
    has_route = any(isinstance(each, n.Constant) and "/" in str(each.value) for each in n.children(node))
    is_a_frameworks = decorator.name.partition(".")[0] in frame.names.program.frameworks
    is_inert = has_route or is_a_frameworks or _INERT.search(name)
    if not has_route:
        note_privilege(frame, node, frame.text(node))
    if not decorator.targets and (_VALIDATES.search(name) or not is_inert):
        note = f"goes through `@{name}`, which may be a guard"
        frame.run.checks.add("", Check(frame.step(node, StepKind.CHECK, note)))


def note_privilege(frame: Frame, node: n.Node, condition: str) -> None:
    """Naming a file, a host or a command is often what an administrator's page is for."""
    if _PRIVILEGED.search(condition):
        note = (
            f"is sent only by those whom `{condition.partition('(')[0]}` admits, who may be trusted with this"
        )
        frame.run.checks.add("", Check(frame.step(node, StepKind.CHECK, note), _FEATURES))
