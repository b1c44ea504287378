"""Recognising routes: decorators, URL tables, and routers mounted on one another."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from assay.scan.engine import entries
from assay.scan.engine.frames import Frame, Site
from assay.scan.engine.program import Class, Function, Package
from assay.scan.engine.results import Route
from assay.scan.engine.values import UNKNOWN, Callee, Value, constant
from assay.scan.rules.sources import FRAMEWORKS, VERBS
from assay.scan.syntax import nodes as n

_DECORATORS = {*VERBS, "route", "api_route", "websocket", "view", "api_operation"}
_ROUTERS = {
    *("Flask", "Quart", "Blueprint", "Api", "Namespace", "FastAPI", "APIRouter", "Router", "Starlette"),
    *("NinjaAPI", "DefaultRouter", "SimpleRouter", "Application", "RouteTableDef", "Bottle", "Sanic"),
}
_MOUNTS = (
    "register_blueprint",
    "include_router",
    "mount",
    "add_subapp",
    "add_routes",
    "add_namespace",
    "add_router",
)
_ADDERS = ("add_url_rule", "add_api_route", "add_route", "add_view", "add_resource", "register")
_TABLE_ROWS = ("path", "re_path", "url", "Mount", "Route", "WebSocketRoute")
_ACTIONS = {"list": "GET", "create": "POST"}
_DETAIL_ACTIONS = {"retrieve": "GET", "update": "PUT", "partial_update": "PATCH", "destroy": "DELETE"}

CALLS = frozenset(
    {*_ROUTERS, *_MOUNTS, *_ADDERS, *_TABLE_ROWS, *VERBS, "include", "as_view", "route", "view"}
    | {f"add_{verb}" for verb in VERBS}
)


class Decoration(NamedTuple):
    pattern: str
    methods: tuple[str, ...]
    router: Value
    html: bool  # it says so


def router_of(frame: Frame, value: Value | None, written: n.Node | None) -> str:
    """A router is known by where it was made. One that is passed in is known by its name here."""
    if value and value.about and value.about[0] == "router":
        return str(value.about[1])
    return f"{frame.module.path}::{n.last_name(written)}"


def constructed(frame: Frame, site: Site, last: str) -> Value:
    name = f"{frame.module.path}::{frame.assigning}"
    prefix = site.get(None, "url_prefix prefix path")
    if frame.is_entry:
        if prefix or last == "Namespace":
            own = prefix.text if prefix else "/" + (site.get(0) or UNKNOWN).text
            frame.run.routes.append(Route("", own, mounts=name))
        if last == "Api" and site.arguments:
            frame.run.routes.append(
                Route(router_of(frame, site.arguments[0], site.nodes.get(0)), "", mounts=name)
            )
    return Value(name=f"{site.name}()", about=("router", name))


def is_router(site: Site, last: str) -> bool:
    return last in _ROUTERS and site.name.partition(".")[0] in FRAMEWORKS


def decoration(frame: Frame, node: n.Node) -> Decoration | None:
    """`@app.get("/a")`, `@route("GET", "/a")` and their like."""
    last = n.last_name(node)
    if not isinstance(node, n.Call) or last not in _DECORATORS:
        return None
    named = [
        keyword.value for keyword in node.keywords if keyword.name in ("methods", "method", "path", "rule")
    ]
    given = [frame.evaluate(argument) for argument in (*node.arguments, *named)]
    path = next((value.text for value in given if not value.kind and value.text.lower() not in VERBS), None)
    base = node.callee.base if isinstance(node.callee, n.Attribute) else None
    router = frame.evaluate(base) if base else UNKNOWN
    if path is None or "mock" in n.dotted(base):
        return None
    is_known = router.name.partition(".")[0] in FRAMEWORKS
    if not (is_known or path.startswith("/") or (not path and frame.module.is_web)):
        return None
    router = router.but(about=("router", router_of(frame, router, base)))
    methods = _verbs([constant(last), *given]) or ("GET",)
    return Decoration(path, methods, router, "HTMLResponse" in frame.text(node))


def decorated_class(frame: Frame, cls: Class, code: list[n.Node]) -> None:
    for statement in code:
        if isinstance(statement, n.Expression) and (found := decoration(frame, statement.value)):
            _add(frame, router_of(frame, found.router, None), found.pattern, (), Value(targets=(cls,)))


def pair(frame: Frame, values: list[Value]) -> None:
    """Tornado's `(r"/items/(.*)", Handler)`."""
    cls = values[1].targets[0]
    if (
        isinstance(cls, Class)
        and values[0].text.startswith(("/", "^"))
        and frame.analysis.names.lineage(cls).has("Handler")
    ):
        _add(frame, _table(frame), values[0].text, (), values[1])


def _table(frame: Frame) -> str:
    """The list of routes that is being written."""
    return f"{frame.module.path}::{frame.assigning}"


def called(frame: Frame, site: Site, last: str, first_inner: int) -> Value | None:
    """Records what a call registers. Routes from `first_inner` on were registered among its arguments."""
    callee = site.node.callee if isinstance(site.node, n.Call) else None
    base = callee.base if isinstance(callee, n.Attribute) else None
    package = site.name.partition(".")[0]
    if last == "as_view" and site.receiver:
        return site.receiver.but(about=("actions", site.get(0)))
    if last == "include" and package == "django" and site.arguments:
        _include(frame, site)
        return UNKNOWN
    if last in _MOUNTS and base:
        _mount(frame, site, _owner(frame, site, base), first_inner)
        return UNKNOWN
    patterns = [v.text for v in site.values() if v.string is not None and v.text.lower() not in (*VERBS, "*")]
    view = next((v for v in site.values() if any(not isinstance(t, Package) for t in v.targets)), None)
    if not patterns:
        return None
    if (package in FRAMEWORKS and last in _TABLE_ROWS) or site.name == f"aiohttp.web.{last}":
        router = _table(frame)
        _nest(frame, site, patterns[0], first_inner)
    elif base and view and (last.startswith("add_") or _is_viewset_router(site, base)):
        router = _owner(frame, site, base)
    else:
        return None
    if view and last == "register":
        _viewset(frame, router, patterns[0], view)
    elif view:
        methods = _verbs([constant(last.removeprefix("add_")), *site.values()])
        default = ("GET",) if last in ("add_url_rule", "add_api_route", "Route") else ()
        for pattern in [p for p in patterns if p.startswith("/")] if last == "add_resource" else patterns[:1]:
            _add(frame, router, pattern, methods or default, view)
    return UNKNOWN


def _verbs(values: Iterable[Value]) -> tuple[str, ...]:
    words = (word.text for value in values for word in value.members() or [value])
    return tuple(word.upper() for word in words if word.lower() in VERBS)


def _is_viewset_router(site: Site, base: n.Node) -> bool:
    return site.method == "register" and "router" in (site.name + n.last_name(base)).lower()


def _nest(frame: Frame, site: Site, prefix: str, first_inner: int) -> None:
    """What `path("a/", include(...))` and `Mount("/a", ...)` hold is under their pattern."""
    routes = frame.run.routes
    for slot, written in site.nodes.items():
        if site.name.endswith("Mount") and isinstance(written, n.Name):
            routes.append(Route(_table(frame), "", mounts=router_of(frame, site.at(slot), written)))
    inner = routes[first_inner:]
    routes[first_inner:] = [
        route._replace(pattern=prefix + route.pattern.removeprefix("^")) for route in inner
    ]


def _owner(frame: Frame, site: Site, base: n.Node | None) -> str:
    if isinstance(base, n.Attribute) and base.name == "router":  # aiohttp's `app.router`
        return router_of(frame, frame.evaluate(base.base), base.base)
    return router_of(frame, site.receiver, base)


def _mount(frame: Frame, site: Site, router: str, first_inner: int) -> None:
    routes = frame.run.routes
    routes[first_inner:] = [route._replace(router=router) for route in routes[first_inner:]]
    prefix = site.get(None, "url_prefix prefix path") or next(
        (v for v in site.arguments if v.string is not None), None
    )
    slot = next((slot for slot, value in enumerate(site.arguments) if value.string is None), None)
    if slot is not None and n.dotted(site.nodes.get(slot)):
        child = router_of(frame, site.arguments[slot], site.nodes[slot])
        replaces = bool(prefix) and site.method in ("register_blueprint", "add_namespace")
        routes.append(Route(router, prefix.text if prefix else "", mounts=child, replaces_prefix=replaces))


def _include(frame: Frame, site: Site) -> None:
    value, written = site.arguments[0], site.nodes.get(0)
    if value.kind == "tuple" and isinstance(written, n.Sequence) and written.items:
        value, written = value.members()[0], written.items[0]
    if value.string:
        value = frame.analysis.names.imported(frame.module, value.string)
    package = next((target for target in value.targets if isinstance(target, Package)), None)
    if package:
        frame.run.routes.append(Route(_table(frame), "", mounts=f"{package.file}::urlpatterns"))
    elif isinstance(written, n.Name):
        frame.run.routes.append(Route(_table(frame), "", mounts=router_of(frame, None, written)))


def urls_of(frame: Frame, router: Value) -> None:
    """`router.urls` puts a router's routes into the list that is being written."""
    frame.run.routes.append(Route(_table(frame), "", mounts=router_of(frame, router, None)))


def _methods(frame: Frame, cls: Class, names: dict[str, str]) -> Iterator[tuple[str, Function]]:
    for name, method in names.items():
        member = frame.analysis.names.in_class(cls, name).value
        yield from (
            (method, target.function)
            for target in (member.targets if member else ())
            if isinstance(target, Callee)
        )


def _add(frame: Frame, router: str, pattern: str, methods: tuple[str, ...], view: Value) -> None:
    for target in view.targets:
        found: list[tuple[tuple[str, ...], Callee]] = []
        if isinstance(target, Callee):
            found = [(methods or _stated_methods(target.function), target)]
        elif isinstance(target, Class):
            names = {prefix + verb: verb.upper() for verb in VERBS for prefix in ("", "on_")}
            match view.about:
                case ("actions", Value(items=dict(actions))):  # `as_view({"get": "list"})`
                    names = {action.text: str(verb).upper() for verb, action in actions.items()}
            found = [((verb,), Callee(f, (Value(cls=target),))) for verb, f in _methods(frame, target, names)]
        for verbs, callee in found:
            frame.run.routes.append(Route(router, pattern, verbs, callee.function.definition))
            entries.enter_by_route(frame, callee, pattern)


def _stated_methods(function: Function) -> tuple[str, ...]:
    """By Django's `require_POST` or REST framework's `api_view`. None stated means any."""
    header = function.text.partition(b"def ")[0].decode()
    return tuple(re.findall(r"""(?:["']|require_)(GET|POST|PUT|PATCH|DELETE|HEAD|OPTIONS)\b""", header))


def _viewset(frame: Frame, router: str, prefix: str, view: Value) -> None:
    for cls in (target for target in view.targets if isinstance(target, Class)):
        lookup = frame.analysis.names.in_class(cls, "lookup_field").value
        detail = f"{prefix}/<{lookup.string if lookup and lookup.string else 'pk'}>/"
        for pattern, actions in ((f"{prefix}/", _ACTIONS), (detail, _DETAIL_ACTIONS)):
            for verb, function in _methods(frame, cls, actions):
                frame.run.routes.append(Route(router, pattern, (verb,), function.definition))
        frame.analysis.memory.read(cls.module.path)
        for name, start, end in cls.module.outline["functions"]:
            function = cls.module.function(name, start, end)
            if function.owner is cls and "action" in function.decorators:
                header = function.text.partition(b"def ")[0].decode()
                own = re.search(r"""url_path\s*=\s*r?["']([^"']+)""", header)
                stem = detail if re.search(r"detail\s*=\s*True", header) else f"{prefix}/"
                verbs = tuple(verb.upper() for verb in VERBS if re.search(f"(?i)[\"']{verb}[\"']", header))
                pattern = f"{stem}{own[1] if own else name.rpartition('.')[2]}/"
                frame.run.routes.append(Route(router, pattern, verbs or ("GET",), function.definition))
