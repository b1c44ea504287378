"""Recognising routes: URL tables, calls that add one, and routers mounted on one another."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain
from typing import Any

from assay.scan.engine import entries
from assay.scan.engine.frames import Frame, Run
from assay.scan.engine.hooks import Hooks
from assay.scan.engine.program import Class, Function, Package
from assay.scan.engine.results import Route
from assay.scan.engine.sites import Site
from assay.scan.engine.values import ANYTHING, PLAIN, UNKNOWN, Callee, Trait, Value, constant
from assay.scan.frameworks import parameters, requests, routers
from assay.scan.frameworks.known import FRAMEWORKS, HTML_FRAMEWORKS, TYPED_FRAMEWORKS, VERBS
from assay.scan.frameworks.parameters import Role
from assay.scan.frameworks.requests import REQUEST
from assay.scan.frameworks.routers import Router, router_of
from assay.scan.syntax import nodes as n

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
_ADDERS = ("add_url_rule", "add_api_route", "add_route", "add_view", "add_resource")
_TABLE_ROWS = ("path", "re_path", "url", "Mount", "Route", "WebSocketRoute")
_ACTIONS = {"list": "GET", "create": "POST"}
_DETAIL_ACTIONS = {"retrieve": "GET", "update": "PUT", "partial_update": "PATCH", "destroy": "DELETE"}


hooks = Hooks[Frame]()
hooks.trigger_words("^(urlpatterns|routes|as_view)$|[a-z]handler$")
hooks.trigger_words("|".join(f"^{name}$" for name in (*_MOUNTS, *_ADDERS)))
hooks.trigger_words(f"^add_({'|'.join(VERBS)})$")
hooks.trigger_names(" ".join(f"{package}.*.{name}" for package in FRAMEWORKS for name in _ROUTERS))
hooks.trigger_names("gradio.*.inputs gradio.Blocks")
hooks.trigger_texts.extend(name + rb"""\(\s*[rf]?["']""" for name in (b"path", b"url", b"Route", b"Mount"))
hooks.trigger_texts(rb"outer\.register\(")


@dataclass(frozen=True)
class Actions(Trait):
    """`as_view({"get": "list"})`"""

    by_verb: Mapping[Any, Value]


@hooks.class_decorator
def _decorated_class(frame: Frame, cls: Class, node: n.Node) -> None:
    if found := routers.decoration(frame, node):
        _add(frame, router_of(frame, found.router, None), found.pattern, (), Value(targets=(cls,)))


@hooks.intercept(" ".join(f"*.{name}" for name in _ROUTERS))
def _constructed(frame: Frame, site: Site) -> Value | None:
    if site.name.partition(".")[0] not in FRAMEWORKS:
        return None
    last = site.last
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
    return Value(name=f"{site.name}()", trait=Router(name))


@hooks.sequence
def _pair(frame: Frame, values: list[Value]) -> None:
    """Tornado's `(r"/items/(.*)", Handler)`."""
    if not (len(values) > 1 and values[1].targets and values[0].text.strip(ANYTHING + PLAIN)):
        return
    cls = values[1].targets[0]
    if (
        isinstance(cls, Class)
        and values[0].text.startswith(("/", "^", ANYTHING))
        and frame.names.lineage(cls).has("Handler")
    ):
        _add(frame, _table(frame), values[0].text, (), values[1])


def _table(frame: Frame) -> str:
    """The list of routes that is being written."""
    return f"{frame.module.path}::{frame.assigning}"


def _methods_named(names: Iterable[str]) -> str:
    return " ".join(f"*.{name}" for name in names)


@hooks.intercept("*.as_view")
def _as_view(frame: Frame, site: Site) -> Value | None:
    actions = Actions((site.get(0) or UNKNOWN).items or {})
    return site.receiver.but(trait=actions) if frame.is_entry and site.receiver else None


@hooks.intercept(
    _methods_named(_TABLE_ROWS) + " " + " ".join(f"aiohttp.web.{name}" for name in (*VERBS, "route", "view"))
)
def _table_row(frame: Frame, site: Site) -> Value | None:
    """`path("a/", view)`"""
    if not (frame.is_entry and site.name.partition(".")[0] in FRAMEWORKS and (patterns := _patterns(site))):
        return None
    view = _view(frame, site)
    _nest(frame, site, patterns[0])
    if view:
        _add(frame, _table(frame), patterns[0], _verbs(site), view)
    return UNKNOWN


@hooks.intercept(_methods_named([*_ADDERS, *(f"add_{verb}" for verb in VERBS)]))
def _added(frame: Frame, site: Site) -> Value | None:
    """`app.add_url_rule("/a", view_func=view)`"""
    if not (frame.is_entry and site.receiver_node and (patterns := _patterns(site))):
        return None
    is_a_routers = site.last in _ADDERS or site.name.partition(".")[0] in FRAMEWORKS
    if (ANYTHING in patterns[0] and not is_a_routers) or not (view := _view(frame, site)):
        return None
    takes_several = site.last == "add_resource"
    for pattern in [each for each in patterns if each.startswith("/")] if takes_several else patterns[:1]:
        _add(frame, _owner(frame, site), pattern, _verbs(site), view)
    return UNKNOWN


@hooks.intercept("*.register")
def _registered_viewset(frame: Frame, site: Site) -> Value | None:
    if not (frame.is_entry and "router" in (site.name + n.last_name(site.receiver_node)).lower()):
        return None
    if not ((patterns := _patterns(site)) and (view := _view(frame, site))):
        return None
    _viewset(frame, _owner(frame, site), patterns[0], view)
    return UNKNOWN


def _patterns(site: Site) -> list[str]:
    texts = (
        each.text for each in site.values() if not (each.targets or each.kind or each.name.endswith(")"))
    )
    return [text for text in texts if text.lower() not in (*VERBS, "*")]


def _verbs(site: Site) -> tuple[str, ...]:
    default = ("GET",) if site.last in ("add_url_rule", "add_api_route", "Route") else ()
    return routers.verbs([constant(site.last.removeprefix("add_")), *site.values()]) or default


def _view(frame: Frame, site: Site) -> Value | None:
    """The function or class among the arguments, also inside a wrapper that was not scanned."""
    wrappers = (node for node in site.nodes.values() if isinstance(node, n.Call))
    wrapped = (frame.evaluate(inner) for node in wrappers for inner in node.arguments if n.dotted(inner))
    given = chain(site.values(), wrapped)
    return next((v for v in given if any(not isinstance(t, Package) for t in v.targets)), None)


def _nest(frame: Frame, site: Site, prefix: str) -> None:
    """What `path("a/", include(...))` and `Mount("/a", ...)` hold is under their pattern."""
    routes, first_inner = frame.run.routes, site.earlier_routes
    for slot, written in site.nodes.items():
        if site.name.endswith("Mount") and isinstance(written, n.Name):
            routes.append(Route(_table(frame), "", mounts=router_of(frame, site.at(slot), written)))
    inner = routes[first_inner:]
    routes[first_inner:] = [
        route._replace(pattern=prefix + route.pattern.removeprefix("^")) for route in inner
    ]


def _owner(frame: Frame, site: Site) -> str:
    base = site.receiver_node
    if isinstance(base, n.Attribute) and base.name == "router":  # aiohttp's `app.router`
        return router_of(frame, frame.evaluate(base.base), base.base)
    return router_of(frame, site.receiver, base)


@hooks.intercept(_methods_named(_MOUNTS))
def _mount(frame: Frame, site: Site) -> Value | None:
    if not (frame.is_entry and site.receiver_node):
        return None
    routes, router, first_inner = frame.run.routes, _owner(frame, site), site.earlier_routes
    routes[first_inner:] = [route._replace(router=router) for route in routes[first_inner:]]
    prefix = site.get(None, "url_prefix prefix path") or next(
        (v for v in site.arguments if v.string is not None), None
    )
    slot = next((slot for slot, value in enumerate(site.arguments) if value.string is None), None)
    if slot is not None and n.dotted(site.nodes.get(slot)):
        child = router_of(frame, site.arguments[slot], site.nodes[slot])
        replaces = bool(prefix) and site.method in ("register_blueprint", "add_namespace")
        routes.append(Route(router, prefix.text if prefix else "", mounts=child, replaces_prefix=replaces))
    return UNKNOWN


@hooks.intercept("django.*.include")
def _include(frame: Frame, site: Site) -> Value | None:
    if not (frame.is_entry and site.arguments):
        return None
    value, written = site.arguments[0], site.nodes.get(0)
    if value.kind == "tuple" and isinstance(written, n.Sequence) and written.items:
        value, written = value.members()[0], written.items[0]
    if value.string:
        value = frame.names.imported(frame.module, value.string)
    package = next((target for target in value.targets if isinstance(target, Package)), None)
    if package:
        frame.run.routes.append(Route(_table(frame), "", mounts=f"{package.file}::urlpatterns"))
    elif isinstance(written, n.Name):
        frame.run.routes.append(Route(_table(frame), "", mounts=router_of(frame, None, written)))
    return UNKNOWN


@hooks.attribute("*.urls")
def _urls_of(frame: Frame, router: Value, name: str, node: n.Node) -> None:
    """`router.urls` puts a router's routes into the list that is being written."""
    if isinstance(router.trait, Router):
        frame.run.routes.append(Route(_table(frame), "", mounts=router.trait.name))


def _methods(frame: Frame, cls: Class, names: dict[str, str]) -> Iterator[tuple[str, Function]]:
    for name, method in names.items():
        member = frame.names.in_class(cls, name).value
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
            if isinstance(view.trait, Actions) and view.trait.by_verb:
                names = {action.text: str(verb).upper() for verb, action in view.trait.by_verb.items()}
            found = [((verb,), Callee(f, (Value(cls=target),))) for verb, f in _methods(frame, target, names)]
        for verbs, callee in found:
            frame.run.routes.append(Route(router, pattern, verbs, callee.function.definition))
            _enter_by_route(frame, callee, pattern)


def _stated_methods(function: Function) -> tuple[str, ...]:
    """By Django's `require_POST` or REST framework's `api_view`. None stated means any."""
    header = function.text.partition(b"def ")[0].decode()
    return tuple(re.findall(r"""(?:["']|require_)(GET|POST|PUT|PATCH|DELETE|HEAD|OPTIONS)\b""", header))


def _viewset(frame: Frame, router: str, prefix: str, view: Value) -> None:
    for cls in (target for target in view.targets if isinstance(target, Class)):
        lookup = frame.names.in_class(cls, "lookup_field").value
        detail = f"{prefix}/<{lookup.string if lookup and lookup.string else 'pk'}>/"
        for pattern, actions in ((f"{prefix}/", _ACTIONS), (detail, _DETAIL_ACTIONS)):
            for verb, function in _methods(frame, cls, actions):
                frame.run.routes.append(Route(router, pattern, (verb,), function.definition))
        frame.names.memory.read(cls.module.path)
        for name, start, end in cls.module.outline["functions"]:
            function = cls.module.function(name, start, end)
            if function.owner is cls and "action" in function.decorators:
                header = function.text.partition(b"def ")[0].decode()
                own = re.search(r"""url_path\s*=\s*r?["']([^"']+)""", header)
                stem = detail if re.search(r"detail\s*=\s*True", header) else f"{prefix}/"
                verbs = tuple(verb.upper() for verb in VERBS if re.search(f"(?i)[\"']{verb}[\"']", header))
                pattern = f"{stem}{own[1] if own else name.rpartition('.')[2]}/"
                frame.run.routes.append(Route(router, pattern, verbs or ("GET",), function.definition))


def _enter_by_route(frame: Frame, callee: Callee, pattern: str) -> None:
    """A handler is entered from its own file too, but only here is it known what its route captures."""
    function = callee.function
    packages = frame.module.packages | function.module.packages
    is_flask, typed = bool(HTML_FRAMEWORKS & packages), bool(TYPED_FRAMEWORKS & frame.module.packages)
    takes_request = not (is_flask or typed or "tornado" in packages)
    captured = routers.variables(pattern)
    role = Role("the URL", captured, typed, typed, takes_request=takes_request)
    if ANYTHING in pattern and not captured and not typed:  # What it captures is out of sight.
        role = role._replace(every=True, assumed=True, routed=True)
    inner = parameters.frame_for(Run(frame.run.context), callee, role)
    inner.run.captured = captured
    lineage = frame.names.lineage(function.owner) if function.owner else None
    inner.run.returns_html = is_flask and not (lineage and lineage.has("Resource"))
    unusual = any(
        value is REQUEST and (name != "request" or not function.module.is_web)
        for name, value in inner.variables.items()
    )
    if inner.run.has_input or inner.run.returns_html or unusual or requests.reads_url_variables(function):
        _run_for(frame, inner)


@hooks.intercept("*.{click,submit,change,input,select,upload,load,then,success,blur,release,on}")
def _wired(frame: Frame, site: Site) -> None:
    if frame.is_entry:
        _served(frame, site)


@hooks.call("gradio.{,Chat}Interface websockets.*.serve asyncio.start_server")
def _served(frame: Frame, site: Site) -> None:
    """The function that a server or a widget is given gets all its arguments from a client."""
    package = site.name.partition(".")[0]
    if package in ("websockets", "asyncio") or (package == "gradio" and site.get(1, "inputs")):
        for callee in (site.get(0, "fn handler client_connected_cb") or UNKNOWN).targets:
            if isinstance(callee, Callee):
                role = Role("a client", every=True, typed=True)
                _run_for(frame, parameters.frame_for(Run(frame.run.context), callee, role))


def _run_for(frame: Frame, inner: Frame) -> None:
    inner.run.entry, inner.run.serves = inner.function, True
    entries.run_to_the_end(inner)
    frame.run.writes += inner.run.writes
    frame.run.refuted |= inner.run.refuted
    for hit in inner.run.findings():
        frame.run.add(hit._replace(entries=(*hit.entries, frame.definition)))
