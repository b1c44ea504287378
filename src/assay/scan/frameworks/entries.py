"""Recognising the functions that are called from outside."""

import re

from assay.scan.engine import kinds
from assay.scan.engine.frames import Frame
from assay.scan.engine.hooks import Hooks
from assay.scan.engine.names import Names
from assay.scan.engine.program import Function
from assay.scan.engine.results import Route
from assay.scan.engine.values import ANYTHING, Callee, Value
from assay.scan.frameworks import conventions, parameters, requests, routers, uncalled
from assay.scan.frameworks.known import (
    DATA,
    FRAMEWORKS,
    HTML_FRAMEWORKS,
    REQUEST_FIRST_FRAMEWORKS,
    TYPED_FRAMEWORKS,
    VERBS,
)
from assay.scan.frameworks.parameters import Role
from assay.scan.frameworks.routers import Decoration
from assay.scan.libraries import data

hooks = Hooks[Frame]()
hooks.trigger_words("^(start_response|receive)$")

_NESTED_ENTRY = re.compile(rb"\n[ \t]+(?:@|class )")
_CALLERS_OWN = kinds.WHOLE | kinds.SESSION
_PARSING_DECORATORS = data.listed_in(DATA, "parsing_decorators")
_CLOSED_FIELD = re.compile(r"""["'](\w+)["']: *[\w.]*\b(?:Int|Integer|Float|Bool|Boolean|UUID|Date)\(""")
_PRIVATE = re.compile(r"(^|[./])_(?!_(init|call|new|[gs]etitem|delitem|getattr)__)")


@hooks.may_be_entry
def _may_be_entered(names: Names, function: Function) -> bool:
    """It is asked of every function, so it goes by the text as far as it can."""
    owner = function.owner
    if names.library_code or _NESTED_ENTRY.search(function.text, function.text.find(b"def ")):
        return True
    if function.decorators & routers.DECORATORS or (owner and names.lineage(owner).has("Handler")):
        return True
    if conventions.fitting(names, function) or _is_operation(names, function):
        return True
    return uncalled.may_be(names, function)


@hooks.entry
def _enter(frame: Frame, callee: Callee) -> None:
    role = _role(frame, callee)
    frame.run.serves = bool(role.origin) and not role.harmless & kinds.UNSEEN_CALLER
    parameters.supply(frame, callee, role)
    function = callee.function
    is_verb = function.node.name.lower().removeprefix("do_") in VERBS
    if is_verb and function.owner and frame.names.lineage(function.owner).has("RequestHandler"):
        frame.variables["self"] = Value(cls=function.owner, trait=requests.Handler())


def _role(frame: Frame, callee: Callee) -> Role:
    function = callee.function
    if routes := [found for node in function.node.decorators if (found := routers.decoration(frame, node))]:
        return _routed(frame, function, routes)
    fitting = conventions.fitting(frame.names, function)
    frame.run.returns_html = any(convention.returns_html for convention in fitting)
    for convention in fitting:
        if (role := convention.role(function)).origin:
            return role
    if _is_operation(frame.names, function):
        return Role("the request", every=True, typed=True)
    if frame.names.library_code and _is_public(callee):
        return Role("the caller", every=True, typed=True, harmless=_CALLERS_OWN)
    return uncalled.role(frame, callee)


def _is_public(callee: Callee) -> bool:
    return not (callee.scope or callee.function.module.is_test or _PRIVATE.search(callee.function.name))


def _routed(frame: Frame, function: Function, routes: list[Decoration]) -> Role:
    run, module = frame.run, function.module
    for route in routes:
        router = routers.router_of(frame, route.router, None)
        run.routes.append(Route(router, route.pattern, route.methods, function.definition))
    owner = routes[0].router.name.partition(".")[0]
    frameworks = {owner} if owner in FRAMEWORKS else module.packages
    typed = bool(TYPED_FRAMEWORKS & frameworks)
    # `@app.route` on an application that is out of sight is Flask's, or one like it.
    like_flask = HTML_FRAMEWORKS & frameworks or (not module.is_web and b".route(" in function.text)
    run.returns_html = routes[0].html or (bool(like_flask) and not typed)
    run.fixed_path = all(re.fullmatch(r"[\w/.-]*", route.pattern) for route in routes)
    captured = {key: mask for route in routes for key, mask in routers.variables(route.pattern).items()}
    run.captured = captured
    takes_request = bool(frameworks & REQUEST_FIRST_FRAMEWORKS)
    parsed = bool(function.decorators & _PARSING_DECORATORS)
    if parsed:
        header = function.text.partition(b"def ")[0].decode()
        captured |= dict.fromkeys(_CLOSED_FIELD.findall(header), kinds.INPUT)
    every = typed or parsed
    if not (every or captured) and any(ANYTHING in route.pattern for route in routes):
        return Role("the URL", every=True, assumed=True, routed=True, takes_request=takes_request)
    return Role("the request" if every else "the URL", captured, every, typed, takes_request=takes_request)


def _is_operation(names: Names, function: Function) -> bool:
    """Connexion calls the function that an `operationId` names."""
    names.memory.read("", "operations")
    operations = names.program.surroundings.operations
    if not operations:
        return False
    parts = [*function.module.path.removesuffix(".py").removesuffix("/__init__").split("/"), function.name]
    return any(".".join(parts[start:]) in operations for start in range(len(parts)))
