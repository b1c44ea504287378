"""Session cookies that scripts can read."""

import re

from assay.scan.engine.frames import Frame
from assay.scan.engine.hooks import Hooks
from assay.scan.engine.sites import Site
from assay.scan.engine.values import Value
from assay.scan.rules import conditions, cookie
from assay.scan.rules.model import Rule
from assay.scan.syntax import nodes as n

hooks = Hooks[Frame]()
hooks.trigger_words("_cookie_httponly$")

RULE = Rule(
    "PYTHON-COOKIE-002",
    "Cookie without the HttpOnly flag",
    1004,
    "low",
    "A script that gets into the page can read such a cookie, and take the session away. It is reported for "
    "a cookie whose name speaks of a session or a token, at low confidence where the flag is only left out.",
    "Pass `httponly=True`.",
    unsafe="""make_response("").set_cookie("session", secrets.token_hex(), secure=True, httponly=False)""",
    safe="""make_response("").set_cookie("session", secrets.token_hex(), secure=True, httponly=True)""",
)


@hooks.call(cookie.SETTERS)
def _cookie(frame: Frame, site: Site) -> None:
    if not cookie.holds_a_session(site):
        return
    if off := conditions.switched(site, "httponly", False):
        frame.report(RULE, site.node, "The cookie is set with `httponly=False`.", off)
    elif "httponly" not in site.keywords and not site.more_named:
        frame.report(RULE, site.node, "The cookie is set without `httponly=True`.", site.node, "low")


@hooks.assignment
def _setting(frame: Frame, target: n.Node, value: Value, written: n.Node) -> None:
    if value.const is False and re.fullmatch(
        "(SESSION|REMEMBER)_COOKIE_HTTPONLY", name := conditions.assigned_name(target)
    ):
        where = conditions.statement(target, written)
        frame.report(RULE, where, f"`{name}` is off.", written, conditions.for_production(frame, target))
