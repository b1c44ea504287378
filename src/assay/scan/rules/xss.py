"""Input that is sent back as HTML."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from assay.scan.engine import kinds, sinks
from assay.scan.engine.frames import Frame
from assay.scan.engine.hooks import Hooks
from assay.scan.engine.results import Place, Step
from assay.scan.engine.sinks import Condition, Sink, Verdict
from assay.scan.engine.sites import Site, Store
from assay.scan.engine.values import HARMLESS, UNKNOWN, Taint, Trait, Value, element, named
from assay.scan.frameworks import response_hooks, responses, templates
from assay.scan.libraries import behaviours
from assay.scan.rules import conditions
from assay.scan.rules.model import Rule
from assay.scan.syntax import nodes as n

hooks = Hooks[Frame]()

_TYPE_NAMES = ("content-type", "content_type", "mimetype", "content-disposition")


@dataclass(frozen=True)
class Response(Trait):
    made_at: Place
    is_html: bool


@dataclass(frozen=True)
class Marked(Trait):
    made_at: Place
    text: Value


def content_type(site: Site) -> Value | None:
    if stated := site.get(1 if site.name.startswith("django") else None, "mimetype content_type media_type"):
        return stated
    first = site.get(0) or UNKNOWN
    given = [*site.values(), *(first.members() if first.kind == "tuple" else ())]
    headers = (header for value in given for header in _headers(value))
    return next((item for name, item in headers if name.lower() == "content-type"), None)


def _headers(value: Value) -> Iterator[tuple[str, Value]]:
    """Of a mapping, or of a sequence of pairs."""
    yield from ((str(name), item) for name, item in (value.items or {}).items())
    for pair in value.members() if value.kind in ("list", "tuple") else ():
        if pair.kind in ("list", "tuple") and pair.items and pair.items.keys() == {0, 1}:
            yield pair.items[0].text, pair.items[1]


def _are_unseen(headers: Value | None) -> bool:
    return headers is not None and not headers.kind and headers.const is not None


@hooks.model("werkzeug.*.Headers")
def _header_collection(frame: Frame, site: Site) -> Value | None:
    stated = content_type(site)
    return stated and named(f"{site.name}()").with_item("Content-Type", stated)


@hooks.distant_check
def _retyped_afterwards(frame: Frame, taint: Taint, kind: int) -> Step | None:
    return response_hooks.retyping(frame) if kind == kinds.XSS else None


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
        if not (re.search("html|svg", stated.text) if stated else by_default):
            return HARMLESS
        headers = site.get(2 if site.name.startswith(("flask", "quart")) else None, "headers")
        return None if not stated and _are_unseen(headers) and page(value).deep else page(value)

    return condition


def _html_stream(frame: Frame, site: Site, value: Value) -> Verdict:
    if not value.deep:
        return False
    code = frame.function.text.lower() if frame.function else b""
    if b"text/html" in code:
        return page(value)
    stated = responses.content_type(frame, site.receiver or UNKNOWN)
    if stated is not None or re.search(b"content[-_]type", code):
        return "html" in (stated or "") and page(value)
    handler = site.receiver.cls if site.receiver else None
    has_unseen_base = handler and any(
        not base.startswith("tornado.") for base in frame.names.lineage(handler).foreign
    )
    if has_unseen_base and all(taint.safe & kinds.JSON for taint in value.deep):
        return False  # A base class that is there for an API sets the type.
    return ("tornado" in site.name or "<" in value.text) and page(value)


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
            "django.*.HttpResponse{,BadRequest,NotFound,Forbidden,ServerError} "
            "django.*.StreamingHttpResponse",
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
    fix="Escapes each value where it joins the page.",
)


@hooks.sink_result("*.{make_response,Response} *.HttpResponse{,BadRequest,NotFound,Forbidden,ServerError}")
@hooks.model("{flask,quart}.*.{make_response,Response} django.*.HttpResponse")
def _response(frame: Frame, site: Site) -> Value:
    stated = content_type(site)
    is_html = "html" in stated.text if stated else site.name.startswith(("flask", "quart", "django"))
    return named(f"{site.name}()").but(trait=Response(frame.place(site.node), is_html))


def _is_a_page(response: Value) -> bool:
    is_retyped = any(str(key).lower().lstrip(".") in _TYPE_NAMES for key in response.items or ())
    return isinstance(response.trait, Response) and response.trait.is_html and not is_retyped


@hooks.store
def _filled(frame: Frame, store: Store) -> None:
    if store.value.deep and store.key.text in ("data", "content") and _is_a_page(store.holder):
        sinks.reach(frame, RULE, page(store.value), store.target, store.written)


@hooks.model("*.set_data")
def _data_set(frame: Frame, site: Site) -> None:
    if _is_a_page(site.receiver or UNKNOWN):
        sinks.reach(frame, RULE, page(site.first), site.node, site.nodes.get(0, site.node), site.name)


@hooks.store
def _retyped(frame: Frame, store: Store) -> None:
    """A response is no page once it is given another type."""
    if store.key.text.lower() in _TYPE_NAMES and "html" not in store.value.text:
        _withdraw(frame, store.target.base)


@hooks.intercept("*.headers.{set,add,update,extend}")
def _header_set(frame: Frame, site: Site) -> None:
    stated = site.get(1) if site.first.text.lower() == "content-type" else content_type(site)
    if stated and "html" not in stated.text:
        _withdraw(frame, site.receiver_node)


def _withdraw(frame: Frame, written: n.Node | None) -> None:
    response = frame.variables.get(n.dotted(written).partition(".")[0], UNKNOWN)
    if isinstance(response.trait, Response):
        frame.run.withdraw(RULE.id, response.trait.made_at)


@hooks.sink_result("*.Markup")
def _markup(frame: Frame, site: Site) -> Value:
    return named(f"{site.name}()").but(trait=Marked(frame.place(site.node), site.first))


@hooks.model("*.Markup().{unescape,striptags}")
def _plain_again(frame: Frame, site: Site) -> Value | None:
    marked = site.receiver.trait if site.receiver else None
    if not isinstance(marked, Marked):
        return None
    if isinstance(site.receiver_node, n.Call):  # The Markup itself goes nowhere.
        frame.run.withdraw(RULE.id, marked.made_at)
    return behaviours.decoded(frame, Site(site.node, [marked.text]))


@hooks.returned
def _returned(frame: Frame, value: Value, node: n.Node, written: n.Node) -> None:
    if value.deep and frame.function is frame.run.entry and frame.run.returns_html:
        stated = content_type(Site(node, [value]))
        if not stated or "html" in stated.text:
            body = written.items[0] if isinstance(written, n.Sequence) and written.items else written
            headers = (value.items or {}).get(2) if value.kind == "tuple" else None
            are_unseen = not stated and _are_unseen(headers)
            doubt = "the headers that are returned with it were not seen" if are_unseen else ""
            sinks.reach(frame, RULE, page(value), node, body, doubt=doubt)


@hooks.returned
def _returned_to_wsgi(frame: Frame, value: Value, node: n.Node, written: n.Node) -> None:
    code = frame.function.text if value.deep and frame.function else b""
    if "start_response" in frame.variables and b"text/html" in code:
        sinks.reach(frame, RULE, page(element(value) if value.kind else value), node, written)


@hooks.dict_entry
def _sent_to_asgi(frame: Frame, key: Value, value: Value, pair: n.Pair) -> None:
    code = frame.function.text if value.deep and key.string == "body" and frame.function else b""
    if b"http.response.body" in code and b"text/html" in code:
        sinks.reach(frame, RULE, page(value), pair, pair.value)


@hooks.intercept(templates.RENDERERS)
def _rendered(frame: Frame, site: Site) -> None:
    if frame.run.serves or any(value.tainted for value in site.values()):
        for shown, operand in templates.unescaped(frame, site):
            sinks.reach(frame, RULE, shown, site.node, operand, "template")
