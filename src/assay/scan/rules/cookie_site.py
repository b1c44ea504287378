"""Session cookies that are sent with requests from other sites."""

from assay.scan.engine.frames import Frame
from assay.scan.engine.hooks import Hooks
from assay.scan.engine.sites import Site
from assay.scan.engine.values import UNKNOWN, Value
from assay.scan.rules import conditions, cookie
from assay.scan.rules.model import Rule
from assay.scan.syntax import nodes as n

hooks = Hooks[Frame]()
hooks.trigger_words("_cookie_samesite$")

RULE = Rule(
    "PYTHON-COOKIE-003",
    "Cookie with SameSite=None",
    1275,
    "low",
    "Such a cookie goes with requests that other sites make, so that only a CSRF token protects the session.",
    'Pass `samesite="Lax"`, unless the site is embedded in others.',
    unsafe="""make_response("").set_cookie("session", secrets.token_hex(), secure=True, samesite="None")""",
    safe="""make_response("").set_cookie("session", secrets.token_hex(), secure=True, samesite="Lax")""",
)


@hooks.call(cookie.SETTERS)
def _cookie(frame: Frame, site: Site) -> None:
    if site.keywords.get("samesite", UNKNOWN).text.lower() == "none" and cookie.holds_a_session(site):
        frame.report(RULE, site.node, "The cookie is sent from any site.", site.node, "medium")


@hooks.assignment
def _setting(frame: Frame, target: n.Node, value: Value, written: n.Node) -> None:
    if value.const == "None" and conditions.assigned_name(target) == "SESSION_COOKIE_SAMESITE":
        where, confidence = conditions.statement(target, written), conditions.for_production(frame, target)
        frame.report(RULE, where, "The session's cookie is sent from any site.", written, confidence)
