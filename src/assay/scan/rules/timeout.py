"""Requests that may wait for ever."""

from assay.scan.engine.frames import Frame
from assay.scan.engine.hooks import Hooks
from assay.scan.engine.sites import Site
from assay.scan.engine.values import NONE, UNKNOWN
from assay.scan.rules.model import Rule

hooks = Hooks[Frame]()

RULE = Rule(
    "PYTHON-NET-003",
    "Request without a timeout",
    400,
    "low",
    "requests waits for ever by default, so that a slow server can hold every worker. It is as often a "
    "matter of reliability alone, so this has low confidence.",
    "Pass `timeout`.",
    unsafe="""requests.get("https://rates.example.com")""",
    safe="""requests.get("https://rates.example.com", timeout=5)""",
    shown_on_request=True,
)


@hooks.call("requests{,.Session()}.{get,post,put,patch,delete,head,options,request}")
def _requested(frame: Frame, site: Site) -> None:
    if site.keywords.get("timeout", UNKNOWN if site.more_named else NONE).const is None:
        frame.report(RULE, site.node, "The request has no timeout.", site.node)
