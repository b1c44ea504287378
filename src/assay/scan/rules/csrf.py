"""Protection against cross-site request forgery that is switched off."""

import re

from assay.scan import vocabulary
from assay.scan.engine.frames import Frame
from assay.scan.engine.hooks import Hooks
from assay.scan.engine.program import Class, Function
from assay.scan.engine.values import Value
from assay.scan.rules import conditions
from assay.scan.rules.model import Rule
from assay.scan.syntax import nodes as n

hooks = Hooks[Frame]()
hooks.trigger_words("csrf")

_SPEAKS_TO_PROGRAMS = vocabulary.pattern("speaks_to_programs")
_GOES_BY_THE_SESSION = vocabulary.pattern("goes_by_the_session")
_NEEDS_NO_COOKIE = vocabulary.pattern("needs_no_cookie")

RULE = Rule(
    "PYTHON-CSRF-001",
    "CSRF protection switched off",
    352,
    "medium",
    "Any site can make a visitor's browser post to this one, with the visitor's cookies. A view that speaks "
    "of a signature, a token, a webhook or an API has low confidence, since it may not go by cookies at "
    "all.",
    "Leave the protection on, and send the token with the form. Exempt only a view that uses no cookie.",
    unsafe="""app.config["WTF_CSRF_ENABLED"] = False""",
    safe="""app.config["WTF_CSRF_ENABLED"] = True""",
)


def _exemption(decorators: list[n.Node]) -> n.Node | None:
    for decorator in decorators:
        named = decorator.arguments[0] if isinstance(decorator, n.Call) and decorator.arguments else decorator
        if n.last_name(named) == "csrf_exempt" or n.dotted(named) == "csrf.exempt":
            return decorator
    return None


def _report(frame: Frame, decorator: n.Node, code: str) -> None:
    # Where a file's views have a login of their own, its open ones belong to the same API.
    has_own_login = re.search(rb"(?im)^\s*@[\w.]*(auth|key)", frame.module.source.data)
    is_an_api = _NEEDS_NO_COOKIE.search(f"{frame.module.inside} {code}") or (
        _SPEAKS_TO_PROGRAMS.search(code) and not _GOES_BY_THE_SESSION.search(code)
    )
    confidence = "low" if has_own_login or is_an_api else "medium"
    frame.report(RULE, decorator, "The view takes requests that other sites make.", decorator, confidence)


@hooks.definition
def _view(frame: Frame, function: Function) -> None:
    if function.node.decorators and (decorator := _exemption(function.node.decorators)):
        _report(frame, decorator, f"{function.name}\n{function.text.decode()}")


@hooks.class_decorator
def _view_class(frame: Frame, cls: Class, decorator: n.Node) -> None:
    if _exemption([decorator]):
        _report(frame, decorator, frame.names.text(cls).decode())


@hooks.assignment
def _setting(frame: Frame, target: n.Node, value: Value, written: n.Node) -> None:
    if value.const is False and conditions.assigned_name(target) == "WTF_CSRF_ENABLED":
        message = "`WTF_CSRF_ENABLED` is off."
    elif value.kind and n.dotted(target) == "MIDDLEWARE" and _has_sessions_alone(frame, value):
        message = "The middleware has sessions, and no `CsrfViewMiddleware`."
    else:
        return
    frame.report(RULE, target, message, written, conditions.for_production(frame, target))


def _has_sessions_alone(frame: Frame, middleware: Value) -> bool:
    has_sessions = any(name.text.endswith(".SessionMiddleware") for name in middleware.members())
    return has_sessions and not re.search(rb"(?im)^[^#\n]*csrf\w*middleware", frame.module.source.data)
