"""Input that can add lines to the headers of a response."""

from assay.scan.engine import kinds, sinks
from assay.scan.engine.frames import Frame
from assay.scan.engine.hooks import Hooks
from assay.scan.engine.sites import Site
from assay.scan.engine.values import Value
from assay.scan.rules.model import Rule

hooks = Hooks[Frame]()


RULE = Rule(
    "PYTHON-HEADER-001",
    "Response header injection",
    113,
    "medium",
    "A line break in a header starts another, such as `Set-Cookie`, or the body. Flask, Django and Tornado "
    "refuse one, but `http.server` writes what it is given. Input counts once it has been decoded, since "
    "only then can it hold a line break.",
    "Percent-encode the value with `urllib.parse.quote`, or refuse one that has a line break.",
    unsafe="""handler = http.server.BaseHTTPRequestHandler(request, None, None)
handler.send_header("X-Name", request.args["name"])""",
    safe="""handler = http.server.BaseHTTPRequestHandler(request, None, None)
handler.send_header("X-Name", urllib.parse.quote(request.args["name"]))""",
    kind=kinds.HEADER,
    danger="a response header",
)


@hooks.intercept("*.send_header")
def _sent(frame: Frame, site: Site) -> None:
    taints = tuple(t for value in site.arguments for t in value.taints if not t.safe & kinds.OPAQUE)
    if taints and site.first.text.lower() != "location":  # That is reported as a redirect.
        sinks.reach(frame, RULE, Value(taints), site.node, site.nodes.get(1, site.node), site.name)
