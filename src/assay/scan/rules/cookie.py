"""Cookies that are also sent over plain HTTP."""

import re

from assay.scan import vocabulary
from assay.scan.engine.frames import Frame
from assay.scan.engine.hooks import Hooks
from assay.scan.engine.sites import Site
from assay.scan.engine.values import UNKNOWN, Value
from assay.scan.rules import conditions
from assay.scan.rules.model import Rule
from assay.scan.syntax import nodes as n

hooks = Hooks[Frame]()
hooks.trigger_words("_cookie_secure$")

SETTERS = "*.{set_cookie,set_signed_cookie}"

_SESSION_COOKIE = vocabulary.pattern("session_cookie")


RULE = Rule(
    "PYTHON-COOKIE-001",
    "Cookie without the Secure flag",
    614,
    "low",
    "Such a cookie is also sent over plain HTTP, where it can be read. Leaving the flag out has low "
    "confidence unless the cookie's name speaks of a session or a token.",
    "Pass `secure=True`.",
    unsafe="""make_response("").set_cookie("session", secrets.token_hex(), secure=False)""",
    safe="""make_response("").set_cookie("session", secrets.token_hex(), secure=True)""",
    fix="Changes `secure=False`.",
)


def _is_removed(site: Site) -> bool:
    return (site.get(1, "value") or UNKNOWN).const in ("", None)


def holds_a_session(site: Site) -> bool:
    return (
        not _is_removed(site) and _SESSION_COOKIE.match((site.get(0, "key name") or UNKNOWN).text) is not None
    )


@hooks.call(SETTERS)
def _cookie(frame: Frame, site: Site) -> None:
    if _is_removed(site):
        return
    if off := conditions.switched(site, "secure", False):
        is_secret = holds_a_session(site) or conditions.switched(site, "httponly", True)
        is_a_setting = isinstance(off, n.Attribute | n.Subscript)  # It is reported where it is made.
        confidence = "low" if is_a_setting else "high" if is_secret else "medium"
        frame.report(RULE, site.node, "The cookie is set with `secure=False`.", off, confidence)
    elif "secure" not in site.keywords and not site.more_named and len(site.arguments) <= 3:
        confidence = "medium" if holds_a_session(site) else "low"
        frame.report(RULE, site.node, "The cookie is set without `secure=True`.", site.node, confidence)


@hooks.assignment
def _setting(frame: Frame, target: n.Node, value: Value, written: n.Node) -> None:
    if value.const is False and isinstance(written, n.Constant):
        name = conditions.assigned_name(target)
        if re.fullmatch(r"(SESSION|REMEMBER|JWT)_COOKIE_SECURE", name):
            where = conditions.statement(target, written)
            frame.report(RULE, where, f"`{name}` is off.", written, conditions.for_production(frame, target))
