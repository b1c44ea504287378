"""Debug mode."""

from assay.scan.engine.frames import Frame
from assay.scan.engine.hooks import Hooks
from assay.scan.engine.sites import Site
from assay.scan.engine.values import Value
from assay.scan.rules import conditions
from assay.scan.rules.model import Rule
from assay.scan.syntax import nodes as n

hooks = Hooks[Frame](rb"(?i)debug\w*\W{0,3}=")
hooks.trigger_words("^debug$")


RULE = Rule(
    "PYTHON-DEBUG-001",
    "Debug mode",
    489,
    "medium",
    "Debug pages show source and settings, and Werkzeug's runs code.",
    "Switch it off, or read it from the environment.",
    unsafe="""app.run(debug=True)""",
    safe="""app.run(debug=os.environ.get("DEBUG") == "1")""",
    fix="Switches debug mode off.",
)


@hooks.call("*.{run,run_simple,FastAPI,Starlette,Application}")
def _debug(frame: Frame, site: Site) -> None:
    is_app = frame.module.is_web and not site.name.startswith(("asyncio", "anyio"))
    if is_app and (
        on := conditions.switched(site, "debug", True) or conditions.switched(site, "use_debugger", True)
    ):
        is_for_development = conditions.for_production(frame, site.node) == "low" or _is_a_local_run(
            frame, site
        )
        confidence = "medium" if is_for_development else conditions.unless_optional(frame, site.node)
        frame.report(RULE, site.node, "The application runs in debug mode.", on, confidence)


def _is_a_local_run(frame: Frame, site: Site) -> bool:
    """`run` starts a development server. Only a script that opens it to the network relies on it."""
    is_open = any(value.const in ("0.0.0.0", "::") for value in site.values())
    return site.last.startswith("run") and (frame.function is not None or not is_open)


def _is_settings(frame: Frame, target: n.Node) -> bool:
    data = frame.module.source.data
    at_margin = frame.module.source.line_start(target.start) == target.start
    return (
        n.dotted(target) == "DEBUG"
        and at_margin
        and (b"INSTALLED_APPS" in data or "settings" in frame.module.inside)
    )


@hooks.assignment
def _setting(frame: Frame, target: n.Node, value: Value, written: n.Node) -> None:
    is_on = value.const is True and isinstance(written, n.Constant)
    if not (is_on and conditions.assigned_name(target).lower() == "debug"):
        return
    if conditions.holder_name(target) in ("app", "config", "application") or _is_settings(frame, target):
        where, confidence = conditions.statement(target, written), conditions.for_production(frame, target)
        frame.report(RULE, where, "The application runs in debug mode.", written, confidence)
