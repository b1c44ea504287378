"""Routers, the decorators that put a handler on one, and the variables of a route's pattern."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from assay.scan.engine import kinds, regexes
from assay.scan.engine.frames import Frame
from assay.scan.engine.values import UNKNOWN, Trait, Value, constant
from assay.scan.frameworks.known import FRAMEWORKS, VERBS
from assay.scan.syntax import nodes as n

_VARIABLE = re.compile(
    r"\(\?P<(\w+)>((?:[^()]|\([^()]*\))*)\)|<(?:(\w+)(?:\([^)]*\))?:)?(\w+)(?::\w+)?>"
    r"|\{(\w+)(?::((?:[^{}]|\{[^{}]*\})*))?\}|\((?!\?)([^()]*)\)"
)
_CLOSED_CONVERTERS = ("int", "float", "uuid", "slug", "any")
DECORATORS = {*VERBS, "route", "api_route", "websocket", "view", "api_operation"}


@dataclass(frozen=True)
class Router(Trait):
    name: str


class Decoration(NamedTuple):
    pattern: str
    methods: tuple[str, ...]
    router: Value
    html: bool  # it says so


def router_of(frame: Frame, value: Value | None, written: n.Node | None) -> str:
    """A router is known by where it was made. One that is passed in is known by its name here."""
    if value and isinstance(value.trait, Router):
        return value.trait.name
    return f"{frame.module.path}::{n.last_name(written)}"


def decoration(frame: Frame, node: n.Node) -> Decoration | None:
    """`@app.get("/a")`, `@route("GET", "/a")` and their like."""
    last = n.last_name(node)
    if not isinstance(node, n.Call) or last not in DECORATORS:
        return None
    named = [
        keyword.value for keyword in node.keywords if keyword.name in ("methods", "method", "path", "rule")
    ]
    given = [frame.evaluate(argument) for argument in (*node.arguments, *named)]
    path = next((value.text for value in given if not value.kind and value.text.lower() not in VERBS), None)
    base = node.callee.base if isinstance(node.callee, n.Attribute) else None
    router = frame.evaluate(base) if base else UNKNOWN
    if path is None or "mock" in n.dotted(base):
        return None
    is_known = router.name.partition(".")[0] in FRAMEWORKS
    if not (is_known or path.startswith("/") or last == "route" or (not path and frame.module.is_web)):
        return None
    router = router.but(trait=Router(router_of(frame, router, base)))
    methods = verbs([constant(last), *given]) or ("GET",)
    return Decoration(path, methods, router, "HTMLResponse" in frame.text(node))


def verbs(values: Iterable[Value]) -> tuple[str, ...]:
    words = (word.text for value in values for word in value.members() or [value])
    return tuple(word.upper() for word in words if word.lower() in VERBS)


def variables(pattern: str) -> dict[str | int, int]:
    found: dict[str | int, int] = {}
    for position, match in enumerate(_VARIABLE.finditer(pattern)):
        group, regex, converter, name, braced, constraint, unnamed = match.groups()
        regex = regex or unnamed or constraint
        closed = (converter or constraint) in _CLOSED_CONVERTERS
        mask = (
            kinds.INPUT
            if closed
            else regexes.proved_by(regex, "fullmatch")
            if regex and regex != "path"
            else 0
        )
        # `[^/]+` is what any variable matches. A proxy or another system may still read `\` or `..` in it.
        is_segment = mask & kinds.LACKS["/"] or not (regex or converter == "path")
        mask = mask if closed or mask & kinds.LACKS["\\"] else 0
        if not (closed or mask) and converter not in (None, "string", "str", "path"):
            mask = kinds.OWN_CONVERTER
        elif is_segment and not mask:
            mask = kinds.ONE_SEGMENT
        found[group or name or braced or position] = kinds.settle(mask)
    return found
