"""Input that can add lines to a log."""

from assay.scan.engine import kinds, sinks
from assay.scan.engine.frames import Frame
from assay.scan.engine.hooks import Hooks
from assay.scan.engine.sites import Site
from assay.scan.engine.values import UNKNOWN, Value
from assay.scan.rules import conditions
from assay.scan.rules.model import Rule
from assay.scan.syntax.formats import Hole, percent_pieces

hooks = Hooks[Frame]()

RULE = Rule(
    "PYTHON-LOG-002",
    "Log injection",
    117,
    "low",
    "A line break in input starts what looks like another entry. Most programs log input, and many log as "
    "JSON, where it does no harm, so this always has low confidence.",
    "Log the value with `%r`, or use a formatter that escapes line breaks.",
    unsafe="""logging.warning("No such user: %s", request.args["user"])""",
    safe="""logging.warning("No such user: %r", request.args["user"])""",
    kind=kinds.LOG,
    danger="a log",
    shown_on_request=True,
)


@hooks.intercept(conditions.LOGGING)
def _logged(frame: Frame, site: Site) -> None:
    if not (frame.run.has_input and site.arguments and conditions.is_logger(site)):
        return
    message, *values = site.arguments[site.last == "log" :] or [UNKNOWN]
    holes = [piece for piece in percent_pieces(message.text) if isinstance(piece, Hole)] if values else []
    plain = [value for value, hole in zip(values, holes, strict=False) if not hole.suffix and not value.kind]
    has_repr = "!r}" in (code := frame.text(site.node)) or "repr(" in code
    taints = [taint for value in (*[message] * (not has_repr), *plain) for taint in value.taints]
    sinks.reach(
        frame,
        RULE,
        Value(tuple(taint for taint in taints if not (taint.guesses or taint.safe & kinds.JSON))),
        site.node,
        site.node,
        site.name,
    )
