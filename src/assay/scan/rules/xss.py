"""Input that is sent back as HTML."""

import re
from dataclasses import dataclass

from assay.scan.engine import kinds, sinks
from assay.scan.engine.frames import Frame
from assay.scan.engine.hooks import Hooks
from assay.scan.engine.results import Place
from assay.scan.engine.sinks import Condition, Sink, Verdict
from assay.scan.engine.sites import Site, Store
from assay.scan.engine.values import HARMLESS, UNKNOWN, Trait, Value, named
from assay.scan.frameworks import templates
from assay.scan.rules import conditions
from assay.scan.rules.model import Rule
from assay.scan.syntax import nodes as n

hooks = Hooks[Frame]()


@dataclass(frozen=True)
class Response(Trait):
    made_at: Place


def content_type(site: Site) -> Value | None:
    if stated := site.get(1 if site.name.startswith("django") else None, "mimetype content_type media_type"):
        return stated
    first = site.get(0) or UNKNOWN
    given = [*site.values(), *(first.members() if first.kind == "tuple" else ())]
    headers = ((str(name).lower(), item) for value in given for name, item in (value.items or {}).items())
    return next((item for name, item in headers if name == "content-type"), None)


def page(value: Value) -> Value:
    """The text of a response. A dictionary or a list is sent as JSON."""
    body = (value.items or {}).get(0, UNKNOWN) if value.kind == "tuple" else value
    return (
        UNKNOWN
        if body.kind or body.cls or conditions.only_guessed(body)
        else Value(body.taints, text=body.text)
    )


def _html(*, by_default: bool) -> Condition:
    def condition(frame: Frame, site: Site, value: Value) -> Verdict:
        stated = content_type(site)
        return page(value) if (re.search("html|svg", stated.text) if stated else by_default) else HARMLESS

    return condition


def _html_stream(frame: Frame, site: Site, value: Value) -> Verdict:
    code = frame.function.text.lower() if frame.function else b""
    by_default = not re.search(b"content[-_]type", code) and ("tornado" in site.name or "<" in value.text)
    return page(value) if b"text/html" in code or by_default else False


RULE = Rule(
    "PYTHON-XSS-001",
    "Cross-site scripting",
    79,
    "medium",
    "Input that is sent back as HTML can hold a script, which then acts as whoever opened the link. "
    "`|safe`, `mark_safe` and `Markup` switch a template's escaping off.",
    "Render a template that escapes, or put each value through `html.escape`.",
    unsafe="""return f"<h1>Results for {request.args['q']}</h1>\"""",
    safe="""return f"<h1>Results for {html.escape(request.args['q'])}</h1>\"""",
    kind=kinds.XSS,
    danger="an HTML page",
    sinks=(
        Sink(
            "{flask,quart}.*.{make_response,Response} bottle.HTTPResponse",
            0,
            "response body",
            _html(by_default=True),
        ),
        Sink(
            "django.*.HttpResponse{,BadRequest,NotFound,Forbidden,ServerError}",
            0,
            "content",
            _html(by_default=True),
        ),
        Sink("pyramid.*.Response webob.Response", 0, "body text", _html(by_default=True)),
        Sink("{fastapi,starlette}.*.HTMLResponse sanic.*.html", 0, "content body"),
        Sink(
            "{fastapi,starlette,aiohttp,werkzeug}.*.Response",
            0,
            "content text body response",
            _html(by_default=False),
        ),
        Sink("{markupsafe,flask,jinja2}.Markup django.*.{mark_safe,SafeString,format_html}", 0, "s"),
        Sink("tornado.*.RequestHandler().{write,finish} *.wfile.write", 0, "chunk", _html_stream),
        Sink("django.*.HttpResponse().write", 0, "content", _html_stream),
    ),
    sanitizers="nh3.clean bleach.{clean,linkify} django.*.{escapejs,json_script} "
    "*.{htmlsafe_json_dumps,clean_html}",
    fix="Escapes each value where it joins the page.",
)


@hooks.sink_result("*.{make_response,Response} *.HttpResponse{,BadRequest,NotFound,Forbidden,ServerError}")
def _response(frame: Frame, site: Site) -> Value:
    return named(f"{site.name}()").but(trait=Response(frame.place(site.node)))


@hooks.store
def _retyped(frame: Frame, store: Store) -> None:
    """A response is no page once it is given another type."""
    names = ("content-type", "content_type", "mimetype", "content-disposition")
    if store.key.text.lower() in names and "html" not in store.value.text:
        root = frame.variables.get(n.dotted(store.target.base).partition(".")[0], UNKNOWN)
        if isinstance(root.trait, Response):
            frame.run.hits.pop((RULE.id, root.trait.made_at), None)


@hooks.returned
def _returned(frame: Frame, value: Value, node: n.Node, written: n.Node) -> None:
    if value.deep and frame.function is frame.run.entry and frame.run.returns_html:
        stated = content_type(Site(node, [value]))
        if not stated or "html" in stated.text:
            body = written.items[0] if isinstance(written, n.Sequence) and written.items else written
            sinks.reach(frame, RULE, page(value), node, body)


@hooks.intercept(templates.RENDERERS)
def _rendered(frame: Frame, site: Site) -> None:
    if any(value.tainted for value in site.values()):
        for shown, operand in templates.unescaped(frame, site):
            sinks.reach(frame, RULE, shown, site.node, operand, "template")
