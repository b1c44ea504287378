"""Flask's `after_request` hooks, which may give a view's response another content type."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from assay.scan.engine.frames import Frame
from assay.scan.engine.program import Function, Module
from assay.scan.engine.results import Step, StepKind
from assay.scan.engine.values import Callee
from assay.scan.frameworks.middleware import may_serve_with
from assay.scan.frameworks.routers import Router
from assay.scan.syntax import nodes as n

_REGISTRARS = ("after_request", "after_app_request", "after_this_request")
_TYPE_NAME = re.compile(r"(?i)content[-_](type|disposition)|mimetype")
_HEADER_SETTERS = ("set", "add", "add_header", "setdefault", "update", "extend")


class _Registration(NamedTuple):
    registrar: n.Node  # `app.after_request`
    module: Module  # the one that defines the hook
    hook: n.Function


def retyping(frame: Frame) -> Step | None:
    """The step that names a hook which may run after this handler, and change the type."""
    names, handler = frame.names, frame.run.entry
    for path, _ in names.registered("response hook") if handler else ():
        module = names.program.module(path)
        names.memory.read(path)
        for each in _retyping_in(frame, module):
            if handler and _applies(frame, module, each, handler):
                name, start = each.hook.name or "lambda", each.hook.start
                note = f"is in a response whose content type `{name}` may change afterwards"
                end = each.module.source.line_end(start)
                return Step(each.module.path, start, end, note, name, StepKind.CHECK)
    return None


def _retyping_in(frame: Frame, module: Module) -> list[_Registration]:
    def work() -> list[_Registration]:
        return [each for each in _registrations(frame, module) if _may_retype(each.hook)]

    return frame.names.memory.recall((module, retyping), work) or []


def _registrations(frame: Frame, module: Module) -> Iterator[_Registration]:
    nodes = list(n.walk(*module.code(0, len(module.source.data))))
    functions = [node for node in nodes if isinstance(node, n.Function)]
    for function in functions:
        registrars = (each for each in function.decorators if n.last_name(each) in _REGISTRARS)
        yield from (_Registration(each, module, function) for each in registrars)
    for call in nodes:
        if isinstance(call, n.Call) and n.last_name(call) in _REGISTRARS and call.arguments:
            given, written = call.arguments[0], n.dotted(call.arguments[0])
            own = [each for each in functions if each is given or (written and each.name == written)]
            yield from (_Registration(call.callee, module, each) for each in own)
            for target in frame.names.dotted(module, written).targets if written and not own else ():
                if isinstance(target, Callee):
                    frame.names.memory.read(target.function.module.path)
                    yield _Registration(call.callee, target.function.module, target.function.node)


def _applies(frame: Frame, module: Module, registration: _Registration, handler: Function) -> bool:
    registrar = registration.registrar
    if not isinstance(registrar, n.Attribute) or registrar.name == "after_this_request":
        return module is handler.module and handler.node.start <= registrar.start < handler.node.end
    owner = frame.names.dotted(module, n.dotted(registrar.base))
    routers = {route.router for route in frame.run.routes}
    is_for_a_blueprint = registrar.name == "after_request" and owner.name.endswith("Blueprint()")
    nesting = f"{n.dotted(registrar.base)}.register_blueprint(".encode()
    if is_for_a_blueprint and routers and isinstance(owner.trait, Router):
        return owner.trait.name in routers or nesting in module.source.data
    return may_serve_with(module, handler.module)


def _may_retype(hook: n.Function) -> bool:
    """It sets the type, hands the response to other code, or makes another in its place."""
    response = next((each.name for each in hook.parameters if each.name not in ("self", "cls")), "")
    for node in n.walk(*hook.body):
        if isinstance(node, n.Assign) and node.value:
            if any(_sets_type(target, node.value, response) for target in node.targets):
                return True
        elif isinstance(node, n.Exit) and node.kind == "return":
            if node.value and n.dotted(node.value) != response:
                return True
        elif isinstance(node, n.Call) and _call_may_set_type(node, response):
            return True
    return False


def _sets_type(target: n.Node, value: n.Node, response: str) -> bool:
    if isinstance(target, n.Subscript):
        return n.last_name(target.base) == "headers" and _is_another_type(target.index, value)
    is_replaced = n.dotted(target) in (response, f"{response}.headers")
    is_the_type = isinstance(target, n.Attribute) and _TYPE_NAME.fullmatch(target.name) is not None
    return is_replaced or (is_the_type and not _is_html(value))


def _call_may_set_type(call: n.Call, response: str) -> bool:
    given = [*call.arguments, *(keyword.value for keyword in call.keywords)]
    if any(n.dotted(each) in (response, f"{response}.headers") for each in given):
        return True
    if not given or n.dotted(call.callee).partition("headers.")[2] not in _HEADER_SETTERS:
        return False
    if isinstance(given[0], n.Dictionary):
        return any(_is_another_type(pair.key, pair.value) for pair in given[0].pairs)
    return not call.arguments or _is_another_type(given[0], given[-1])


def _is_another_type(header: n.Node | None, value: n.Node) -> bool:
    may_be_the_type = not isinstance(header, n.Constant) or _TYPE_NAME.fullmatch(str(header.value))
    return bool(may_be_the_type) and not _is_html(value)


def _is_html(value: n.Node) -> bool:
    return isinstance(value, n.Constant) and str(value.value).startswith("text/html")
