"""Input that chooses where a browser is sent."""

import re

from assay.scan.engine import kinds, sinks
from assay.scan.engine.frames import Frame
from assay.scan.engine.hooks import Hooks
from assay.scan.engine.program import Function
from assay.scan.engine.sinks import Sink, Verdict
from assay.scan.engine.sites import Site, Store
from assay.scan.engine.values import Value
from assay.scan.rules import conditions
from assay.scan.rules.model import Rule
from assay.scan.syntax import nodes as n

hooks = Hooks[Frame]()


def _target(frame: Frame, site: Site, value: Value) -> Value:
    """What unseen code makes of input, such as a signed link, is seldom an address that the input chose."""
    if not conditions.only_guessed(value):
        return value
    return frame.guessing(value, site.node, "may not be what chooses the host", unlikely=True)


def _location(frame: Frame, site: Site, value: Value) -> Verdict:
    return site.first.text.lower() == "location" and _target(frame, site, value)


RULE = Rule(
    "PYTHON-REDIRECT-001",
    "Open redirect",
    601,
    "medium",
    "A link to your site that forwards to any other lends your name to phishing, and can leak OAuth codes. "
    "Browsers read `//host`, `/\\host` and `///host` as other sites.",
    "Redirect only to a path on this site, or compare the host with a list.",
    unsafe="""return redirect(request.args["next"])""",
    safe="""return redirect(url_for("search", q=request.args["q"]))""",
    kind=kinds.REDIRECT,
    danger="a redirect",
    sinks=(
        Sink("{flask,quart,werkzeug,django,bottle,sanic}.*.redirect", 0, "location to url", _target),
        Sink(
            "django.*.HttpResponse{,Permanent}Redirect {fastapi,starlette}.*.RedirectResponse",
            0,
            "redirect_to url",
            _target,
        ),
        Sink(
            "{aiohttp,pyramid,falcon}.*.HTTP{Found,SeeOther,MovedPermanently,TemporaryRedirect}",
            0,
            "location",
            _target,
        ),
        Sink(
            "tornado.*.RequestHandler().redirect cherrypy.HTTPRedirect web.{seeother,redirect}",
            0,
            "url",
            _target,
        ),
        Sink("*.{send_header,set_header,add_header}", 1, "", _location),
    ),
    validators="django.*.{url_has_allowed_host_and_scheme,is_safe_url} is_safe_url.is_safe_url",
    fix="Falls back to a page of this site unless the target is one.",
)


def _names_a_location(function: Function) -> bool:
    """The framework redirects to whatever it returns."""
    is_hook = function.name.endswith((".get_success_url", ".get_redirect_url"))
    return is_hook or b"response_class=RedirectResponse" in function.text


@hooks.returned
def _returned(frame: Frame, value: Value, node: n.Node, written: n.Node) -> None:
    if (
        value.deep
        and frame.function
        and frame.function is frame.run.entry
        and _names_a_location(frame.function)
    ):
        sinks.reach(frame, RULE, value, node, written)


@hooks.store
def _header(frame: Frame, store: Store) -> None:
    is_location = store.key.text.lower() == "location" and isinstance(store.target, n.Subscript)
    if is_location and re.search("(?i)header|resp", f"{store.holder.name} {n.last_name(store.target.base)}"):
        sinks.reach(frame, RULE, store.value, store.target, store.written)


@hooks.dict_entry
def _among_headers(frame: Frame, key: Value, value: Value, pair: n.Pair) -> None:
    if value.deep and key.string == "Location" and frame.run.serves:
        sinks.reach(frame, RULE, value, pair, pair.value, doubt="the status of the response was not seen")
