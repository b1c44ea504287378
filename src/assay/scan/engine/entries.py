"""Starting at a function: which of its parameters hold input, and which hold a request."""

import re
from collections.abc import Mapping
from types import MappingProxyType
from typing import NamedTuple

from assay.scan.engine import calls, declared, regexes, routing
from assay.scan.engine.frames import Frame, Run, Site
from assay.scan.engine.program import Class, Function
from assay.scan.engine.results import ASSUMED, Route
from assay.scan.engine.values import HARMLESS, PLAIN, UNKNOWN, Callee, Value, listed, named
from assay.scan.rules import kinds
from assay.scan.rules.sources import FRAMEWORKS, GRAPHQL, HTML_FRAMEWORKS, TYPED_FRAMEWORKS, VERBS
from assay.scan.syntax import nodes as n

_VARIABLE = re.compile(
    r"\(\?P<(\w+)>((?:[^()]|\([^()]*\))*)\)|<(?:(\w+)(?:\([^)]*\))?:)?(\w+)(?::\w+)?>|\{(\w+)(?::([^}]*))?\}|\((?!\?)([^()]*)\)"
)
_CLOSED_CONVERTERS = ("int", "float", "uuid", "slug", "any")
_VIEW_METHODS = (*VERBS, "retrieve", "update", "partial_update", "destroy")
_SUPPLIED = re.compile(r"(?i)Session|Connection|BackgroundTasks|Response|Client|Settings|Context|Info|State")
_GIVEN_A_FORM = ("form_valid", "perform_create", "perform_update", "create", "update")
_NUMBERED = re.compile(r"(^|_)(id|pk|page|year)$")
# Of webargs, flask-smorest and APIFlask. They pass the handler what they parse.
_PARSING_DECORATORS = frozenset({"use_args", "use_kwargs", "arguments", "input"})
_CLOSED_FIELD = re.compile(r"""["'](\w+)["']: *[\w.]*\b(?:Int|Integer|Float|Bool|Boolean|UUID|Date)\(""")
_CALLER = "the caller"
_REQUEST = Value(name="request", kind="request")


class Role(NamedTuple):
    """How a function is called from outside."""

    note: str = ""
    variables: Mapping[str | int, int] = MappingProxyType({})  # of its route, with what each rules out
    every: bool = False  # all its parameters hold input
    typed: bool = False  # and their annotations are enforced
    assumed: bool = False  # its route is not in sight, and may take only numbers
    takes_request: bool = False  # first, whatever its name


def enter(run: Run, callee: Callee) -> tuple[Value, Frame]:
    function = run.entry = callee.function
    frame = Frame(run, function.module, function, callee.scope)
    frame.is_entry = True
    role = _role(frame, callee)
    frame.variables = _arguments(frame, callee, role)
    run.from_outside = run.has_input
    run.serves = bool(role.note) or any(value.kind[:3] == "req" for value in frame.variables.values())
    if run.serves and (wrapper := _wrapped(frame, function)):
        calls.call_targets(_outside(frame), wrapper, _as_a_framework_calls(function, frame.variables))
        if run.entered:  # Its input has been followed as the decorators pass it on.
            frame.variables = {
                name: UNKNOWN if value.deep else value for name, value in frame.variables.items()
            }
    return calls.run_body(frame), frame


def _outside(frame: Frame) -> Frame:
    """Where a function's decorators are evaluated."""
    return Frame(frame.run, frame.module, None, frame.scope)


def _as_a_framework_calls(function: Function, arguments: dict[str, Value]) -> Site:
    site = Site(function.node, [])
    for name in (parameter.name for parameter in function.node.parameters if "*" not in parameter.kind):
        if name in ("self", "cls") or arguments[name].kind[:3] == "req":
            site.arguments.append(arguments[name])
        elif arguments[name].hot:
            site.keywords[name] = arguments[name]
    return site


def _wrapped(frame: Frame, function: Function) -> Value | None:
    """The function as its own project's decorators wrap it. They may check its input, or add some."""
    value = plain = Value(targets=(Callee(function, (), frame.scope),))
    for node in reversed(function.node.decorators):
        outside = _outside(frame)
        for decorator in (
            target for target in outside.evaluate(node).targets[:1] if isinstance(target, Callee)
        ):
            # With a scope it is interpreted, not summarised, and so its wrapper knows what it wraps.
            scope = decorator.scope or Frame(frame.run, decorator.function.module, None)
            result = calls.call_function(outside, decorator._replace(scope=scope), Site(node, [value])).result
            if any(isinstance(t, Callee) and t.scope and t.function is not function for t in result.targets):
                value = result
    return None if value is plain else value


def enter_by_route(frame: Frame, callee: Callee, pattern: str) -> None:
    """A handler is entered from its own file too, but only here is it known what its route captures."""
    function = callee.function
    inner = Frame(Run(frame.analysis), function.module, function, callee.scope)
    is_flask = bool(HTML_FRAMEWORKS & (function.module.packages | frame.module.packages))
    typed = bool(TYPED_FRAMEWORKS & frame.module.packages)
    takes_request = not (is_flask or typed or "tornado" in frame.module.packages | function.module.packages)
    role = Role("the URL", variables(pattern), typed, typed, takes_request=takes_request)
    inner.variables = _arguments(inner, callee, role)
    inner.run.entry, inner.run.serves = function, True
    lineage = frame.analysis.names.lineage(function.owner) if function.owner else None
    inner.run.returns_html = is_flask and not (lineage and lineage.has("Resource"))
    unusual = any(
        value.kind == "request" and (name != "request" or not function.module.is_web)
        for name, value in inner.variables.items()
    )
    if inner.run.has_input or inner.run.returns_html or unusual:
        _run_for(frame, inner)


def enter_callbacks(frame: Frame, site: Site) -> None:
    """The function that a server or a widget is given gets all its arguments from a client."""
    for callee in (site.get(0, "fn handler client_connected_cb") or UNKNOWN).targets:
        if isinstance(callee, Callee) and ("gradio" not in site.name or site.get(1, "inputs")):
            inner = Frame(Run(frame.analysis), callee.function.module, callee.function, callee.scope)
            inner.variables = _arguments(inner, callee, Role("a client", every=True, typed=True))
            inner.run.entry, inner.run.serves = callee.function, True
            _run_for(frame, inner)


def _run_for(frame: Frame, inner: Frame) -> None:
    calls.run_body(inner)
    for hit in inner.run.findings():
        frame.run.add(hit._replace(entries=(*hit.entries, frame.definition)))


def variables(pattern: str) -> dict[str | int, int]:
    found: dict[str | int, int] = {}
    for position, match in enumerate(_VARIABLE.finditer(pattern)):
        group, regex, converter, name, braced, constraint, unnamed = match.groups()
        regex = regex or unnamed or constraint
        closed = (converter or constraint) in _CLOSED_CONVERTERS
        mask = (
            kinds.INPUT
            if closed
            else regexes.proved_by(regex, "fullmatch")
            if regex and regex != "path"
            else 0
        )
        # `[^/]+` is what any variable matches. A proxy or another system may still read `\` or `..` in it.
        mask = mask if closed or mask & kinds.LACKS["\\"] else 0
        found[group or name or braced or position] = kinds.settle(mask)
    return found


def _routed(frame: Frame, function: Function, routes: "list[routing.Decoration]") -> Role:
    run, module = frame.run, function.module
    for route in routes:
        router = routing.router_of(frame, route.router, None)
        run.routes.append(Route(router, route.pattern, route.methods, function.definition))
    owner = routes[0].router.name.partition(".")[0]
    frameworks = {owner} if owner in FRAMEWORKS else module.packages
    typed = bool(TYPED_FRAMEWORKS & frameworks)
    # `@app.route` on an application that is out of sight is Flask's, or one like it.
    like_flask = HTML_FRAMEWORKS & frameworks or (not module.is_web and b".route(" in function.text)
    run.returns_html = routes[0].html or (bool(like_flask) and not typed)
    run.fixed_path = all(re.fullmatch(r"[\w/.-]*", route.pattern) for route in routes)
    captured = {key: mask for route in routes for key, mask in variables(route.pattern).items()}
    takes_request = bool(frameworks & {"aiohttp", "sanic", "ninja"})
    parsed = bool(function.decorators & _PARSING_DECORATORS)
    if parsed:
        header = function.text.partition(b"def ")[0].decode()
        captured |= dict.fromkeys(_CLOSED_FIELD.findall(header), kinds.INPUT)
    every = typed or parsed
    return Role("the request" if every else "the URL", captured, every, typed, takes_request=takes_request)


def _role(frame: Frame, callee: Callee) -> Role:
    function, run, analysis = callee.function, frame.run, frame.analysis
    packages, name = function.module.packages, function.node.name
    if routes := [found for node in function.node.decorators if (found := routing.decoration(frame, node))]:
        return _routed(frame, function, routes)
    if "errorhandler" in function.decorators and HTML_FRAMEWORKS & packages:
        run.returns_html = True
    if "expose" in function.decorators and "cherrypy" in packages:
        run.returns_html = True
        return Role("the request", every=True)
    if function.owner and (
        name in _VIEW_METHODS
        or "action" in function.decorators
        or name in ("on_message", "receive", "receive_json")
    ):
        lineage = analysis.names.lineage(function.owner)
        if lineage.has("ViewSet", "Consumer") or (name == "on_message" and lineage.has("Handler")):
            return Role("the request", every=True)
        if lineage.has("RequestHandler", "Resource", "View") and name in VERBS:
            run.returns_html = lineage.has("MethodView")
            names = [parameter.name for parameter in function.node.parameters]
            return Role("the URL", {name: 0 for name in names if not _NUMBERED.search(name)}, assumed=True)
    if function.owner and (role := _as_hook(frame, function, function.owner)):
        return role
    if function.owner and name in _GIVEN_A_FORM and function.module.is_web:
        return Role("the request", dict.fromkeys(("form", "serializer", "validated_data"), 0))
    if GRAPHQL & packages and (
        re.match(r"resolve_|mutate", name) or function.decorators & {"field", "mutation"}
    ):
        return Role("a GraphQL query", every=True, typed=True)
    if function.decorators & {"on", "event"} and packages & {"flask_socketio", "socketio"}:
        return Role("a socket message", every=True)
    if function.decorators & {"tool", "resource", "call_tool"} and packages & {"mcp", "fastmcp"}:
        return Role("a tool call", every=True, typed=True)
    parameters = [parameter.name for parameter in function.node.parameters]
    if parameters == ["event", "context"] and name.endswith("handler"):
        return Role("the event", {"event": 0})
    if parameters[-2:] == ["environ", "start_response"]:
        return Role("the WSGI environment", {"environ": 0})
    if _is_operation(frame, function):
        return Role("the request", every=True, typed=True)
    is_public = (
        not re.search(r"(^|[./])_(?!_(init|call|new|[gs]etitem|delitem|getattr)__)", f"{function.name}")
        and not callee.scope
    )
    if analysis.library_code and is_public and not function.module.is_test:
        return Role(_CALLER, every=True, typed=True)
    return Role()


def _as_hook(frame: Frame, function: Function, owner: Class) -> Role | None:
    """Methods that a framework's base class calls with input."""
    name, names = function.node.name, frame.analysis.names
    if name == "get_context_data" and names.lineage(owner).has("TemplateView"):
        return Role("the URL", {"kwargs": 0}, assumed=True)
    if name.startswith("validate") and names.lineage(owner).has("Serializer"):
        return Role("the request", {0: 0})
    if name == "get_search_results" and names.lineage(owner).has("Admin"):
        return Role("the request", {"search_term": 0})
    if b"queryset, name, value" in function.text and names.lineage(owner).has("FilterSet"):
        return Role("the request", {"value": 0}, assumed=True)
    if name[:1].isupper() and names.lineage(owner).has("Servicer"):
        return Role("a gRPC call", {0: 0}, typed=True)
    return None


def _is_operation(frame: Frame, function: Function) -> bool:
    """Connexion calls the function that an `operationId` names."""
    frame.analysis.memory.read("", "operations")
    operations = frame.analysis.program.surroundings.operations
    if not operations:
        return False
    names = [*function.module.path.removesuffix(".py").removesuffix("/__init__").split("/"), function.name]
    return any(".".join(names[start:]) in operations for start in range(len(names)))


def _arguments(frame: Frame, callee: Callee, role: Role) -> dict[str, Value]:
    function = callee.function
    parameters, arguments = list(function.node.parameters), dict[str, Value]()
    if (
        parameters
        and not parameters[0].kind
        and (callee.given or (function.owner and "staticmethod" not in function.decorators))
    ):
        own = callee.given[0] if callee.given else Value(cls=function.owner)
        is_class = function.owner and "classmethod" in function.decorators
        arguments[parameters.pop(0).name] = (
            Value(targets=(function.owner,)) if is_class and function.owner else own
        )
    position = 0
    for index, parameter in enumerate(parameters):
        meant = declared.instance(frame, parameter.annotation)
        is_named_so = parameter.name == "request" or (parameter.name == "req" and function.module.is_web)
        if meant.kind == "request" or (index == 0 and role.takes_request and not parameter.kind):
            arguments[parameter.name] = _REQUEST
        elif is_named_so and (not meant.name or meant.name.endswith("Request()")) and not role.typed:
            foreign = meant.name and not meant.cls
            arguments[parameter.name] = (
                _REQUEST if function.module.is_web and not foreign else _REQUEST.but(kind="request?")
            )
        elif role.note:
            arguments[parameter.name] = _from_outside(frame, parameter, position, meant, role)
            position += 1
        elif isinstance(parameter.default, n.Attribute) and meant is UNKNOWN:
            arguments[parameter.name] = named(frame.evaluate(parameter.default).name)
        else:
            arguments[parameter.name] = meant.but(items=None) if meant.items else meant
    return arguments


def _from_outside(frame: Frame, parameter: n.Parameter, position: int, meant: Value, role: Role) -> Value:
    name = parameter.name
    default = frame.evaluate(parameter.default) if parameter.default and role.typed else UNKNOWN
    for declaration in (default, *meant.members()):
        if declaration.about and declaration.about[0] == "dependency":
            return _dependency(frame, declaration.about[1], parameter, meant)
    mask = role.variables.get(name, role.variables.get(position))
    if parameter.kind in ("*", "**") and role.variables:
        mask = min(role.variables.values(), key=int.bit_count)
    if (
        mask is None
        and role.every
        and name not in ("info", "root", "parent", "_", "self", "cls", "token_info")
        and not _SUPPLIED.search(meant.name)
    ):
        mask = 0
    if mask is None:
        return meant.but(items=None)
    if mask & kinds.INPUT == kinds.INPUT or (role.typed and meant.text == PLAIN):
        return HARMLESS
    mask = kinds.settle(mask | declared.constraint(meant, default, *meant.members()))
    mask |= kinds.WHOLE | kinds.SESSION if role.note == _CALLER else 0
    note = f"{ASSUMED} as `{name}`" if role.assumed else f"input comes from {role.note} as `{name}`"
    value = frame.source(parameter, f"{frame.definition.name}({name})", note, mask)
    if role.assumed:
        value = value.mapped(lambda taint: taint._replace(guessed=True))
    if parameter.kind == "*":
        return listed([], "tuple", value)
    if parameter.kind == "**":  # A library's keyword names are written by the programmer who calls it.
        return Value(kind="dict", rest=value)
    if name == "environ":
        return value.but(about=("reader", "environ"))
    if name in ("form", "serializer") and (owner := frame.function and frame.function.owner):
        stated = frame.analysis.names.in_class(owner, f"{name}_class").value
        meant = declared.of_type(frame, stated) if stated else meant
    if frame.function and frame.function.owner and (field := _as_field(frame, frame.function, name, value)):
        return field
    known_as = meant.name if meant.name.startswith("pathlib") else default.name
    return value.but(cls=meant.cls, name=known_as, about=declared.of_members(meant))


def _as_field(frame: Frame, method: Function, name: str, value: Value) -> Value | None:
    """A parameter whose type the method's class declares."""
    owner, called = method.owner, method.node.name
    if owner and called == "mutate":
        return declared.field(frame, owner.module.cls(f"{owner.name}.Arguments"), name, value)
    if not (owner and frame.analysis.names.lineage(owner).has("Serializer")):
        return None
    if called.startswith("validate_"):
        return declared.field(frame, owner, called.removeprefix("validate_"), value)
    is_all = called == "validate" or name == "validated_data"
    return value.but(kind="dict", about=("fields", owner)) if is_all else None


def _dependency(frame: Frame, provider: Value, parameter: n.Parameter, meant: Value) -> Value:
    """FastAPI fills a dependency's parameters from the request as well, and passes on what it gives."""
    target = next(iter(provider.targets), meant.cls if provider is UNKNOWN else None)
    made = target if isinstance(target, Class) else None
    if made and (initialiser := frame.analysis.names.in_class(made, "__init__").value):
        target = next(iter(initialiser.targets), None)
    if isinstance(target, Class):
        return (
            frame.source(
                parameter, parameter.name, f"input comes from the request as `{parameter.name}`"
            ).but(cls=target)
            if frame.analysis.names.fields(target)
            else Value(cls=target)
        )
    stack = frame.run.stack
    if (
        not isinstance(target, Callee)
        or len(stack) >= calls.MAX_STACK
        or frame.run.followed >= calls.MAX_FOLLOWED
    ):
        return meant.but(items=None)
    frame.run.followed += 1
    inner = Frame(frame.run, target.function.module, target.function, target.scope)
    stack.append(frame)
    try:
        inner.variables = _arguments(inner, target, Role("the request", every=True, typed=True))
        result = calls.run_body(inner)
    finally:
        stack.pop()
    if made:
        return inner.variables.get("self", meant).but(cls=made)
    if result.about == ("yields", None):
        result = result.rest or UNKNOWN
    return result if result.hot or result.name or result.cls else meant.but(items=None)
