"""Stack traces that are sent to the client."""

import re

from assay.scan import vocabulary
from assay.scan.engine.frames import Frame
from assay.scan.engine.hooks import Hooks
from assay.scan.engine.sites import Site
from assay.scan.rules.model import Rule
from assay.scan.syntax import nodes as n

hooks = Hooks[Frame]()

_RESPONDS = vocabulary.pattern("makes_a_response")

RULE = Rule(
    "PYTHON-ERROR-001",
    "Stack trace in a response",
    209,
    "low",
    "A trace tells an attacker the program's paths, libraries and lines of source, and often its queries.",
    "Log the trace, and answer with a short message and an id to find it by.",
    unsafe="""try:
    return {"half": int(request.args["n"]) / 2}
except ValueError:
    return {"error": traceback.format_exc()}, 400""",
    safe="""try:
    return {"half": int(request.args["n"]) / 2}
except ValueError:
    return {"error": "n is a whole number"}, 400""",
)


@hooks.call("traceback.format_{exc,exception,tb,stack}")
def _formatted(frame: Frame, site: Site) -> None:
    function = frame.function
    if not (function and (frame.module.is_web or frame.run.serves)):
        return
    is_handler = frame.run.serves or not function.decorators.isdisjoint(
        ("errorhandler", "app_errorhandler", "exception_handler")
    )
    nodes = list(n.walk(*function.node.body))
    holders = {
        n.dotted(getattr(target, "base", target))
        for node in nodes
        if isinstance(node, n.Assign) and node.start <= site.node.start < node.end
        for target in node.targets
    }
    for node in nodes:
        is_sent = (is_handler and isinstance(node, n.Exit) and node.kind == "return") or (
            isinstance(node, n.Call) and _RESPONDS.search(n.dotted(node.callee))
        )
        if is_sent and node.end > site.node.start and _holds(node, site.node, holders):
            if not _is_for_debugging(frame, nodes, (node, site.node)):
                frame.report(RULE, node, "The stack trace is sent to the client.", site.node, "medium")
            return


def _holds(response: n.Node, trace: n.Node, holders: set[str]) -> bool:
    return any(
        node is trace or (isinstance(node, n.Name) and node.id in holders) for node in n.walk(response)
    )


def _is_for_debugging(frame: Frame, nodes: list[n.Node], places: tuple[n.Node, ...]) -> bool:
    return any(
        isinstance(node, n.Branch | n.Conditional)
        and node.test
        and re.search("(?i)debug|traceback|admin|dev", frame.text(node.test))
        for node in nodes
        if any(node.start <= place.start < node.end for place in places)
    )
