"""Passwords and keys that are written to a log."""

import re
from collections.abc import Iterator

from assay.scan import vocabulary
from assay.scan.engine.frames import Frame
from assay.scan.engine.hooks import Hooks
from assay.scan.engine.sites import Site
from assay.scan.engine.values import UNSET
from assay.scan.rules import conditions
from assay.scan.rules.model import Rule
from assay.scan.syntax import nodes as n

_MAY_NAME_ONE = re.compile(rb"(?i)passw|passphrase|secret|(api|private)_?key|token")
hooks = Hooks[Frame](_MAY_NAME_ONE.pattern)

_SECRET = vocabulary.pattern("logged_secret")

RULE = Rule(
    "PYTHON-LOG-001",
    "Secret written to a log",
    532,
    "medium",
    "Logs are kept for long, and read by more people and services than the secret was meant for. A value "
    "counts by its name, such as `password`, `api_key` or `access_token`, and only where the whole of it is "
    "logged.",
    "Log who acted and what came of it, and leave the secret out.",
    unsafe="""logging.info("Login with %s", request.form["password"])""",
    safe="""logging.info("Login with a password: %s", "password" in request.form)""",
)


@hooks.call(conditions.LOGGING)
def _logged(frame: Frame, site: Site) -> None:
    call = site.node
    if not (
        isinstance(call, n.Call) and _MAY_NAME_ONE.search(frame.module.source.data, call.start, call.end)
    ):
        return
    shown = (
        each for slot, node in site.nodes.items() if site.at(slot).const is UNSET for each in _shown(node)
    )
    if conditions.is_logger(site) and (name := next(filter(_SECRET.search, shown), "")):
        frame.report(RULE, call, f"`{name}` is written to the log.", call, "medium")


def _shown(node: n.Node) -> Iterator[str]:
    """The names of the values that an expression gives out whole."""
    match node:
        case n.Name() | n.Attribute() | n.Subscript():
            yield conditions.assigned_name(node)
        case n.Call(callee=n.Attribute(name="get"), arguments=[n.Constant(value=str(key)), *_]):
            yield key
        case n.Call() if n.last_name(node) in ("format", "str", "repr"):
            yield from (name for given in (*node.arguments, *node.keywords) for name in _shown(given))
        case n.Pair():
            yield from _shown(node.value)
        case (
            n.FString()
            | n.Field()
            | n.Adjacent()
            | n.Sequence()
            | n.Dictionary()
            | n.Keyword()
            | n.Binary(operator="+" | "%")
        ):
            yield from (name for child in n.children(node) for name in _shown(child))
