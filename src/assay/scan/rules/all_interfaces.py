"""Servers that listen on every network interface."""

from assay.scan.engine.frames import Frame
from assay.scan.engine.hooks import Hooks
from assay.scan.engine.sites import Site
from assay.scan.rules.model import Rule

hooks = Hooks[Frame]()

RULE = Rule(
    "PYTHON-NET-002",
    "Listening on every interface",
    605,
    "low",
    "A server that was meant for this machine can be reached from the network. In a container that is "
    "usual, so this has low confidence.",
    "Listen on `127.0.0.1`, or take the address from the settings.",
    unsafe="""app.run(host="0.0.0.0")""",
    safe="""app.run(host="127.0.0.1")""",
    shown_on_request=True,
)


@hooks.call("*.{run,run_app,run_simple,serve,bind,listen}")
def _listening(frame: Frame, site: Site) -> None:
    address = site.first.members()[:1] if site.last == "bind" else []
    if any(host.const == "" for host in address) or any(
        each.const in ("0.0.0.0", "::") for value in site.values() for each in (value, *value.members()[:1])
    ):
        frame.report(RULE, site.node, "The server listens on every interface.", site.node)
