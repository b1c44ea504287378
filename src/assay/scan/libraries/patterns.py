"""The `re` module."""

import re
from dataclasses import dataclass

from assay.scan.engine import guards, strings
from assay.scan.engine.frames import Frame
from assay.scan.engine.hooks import Hooks
from assay.scan.engine.sites import Site
from assay.scan.engine.values import UNKNOWN, Trait, Value, part
from assay.scan.syntax import nodes as n

hooks = Hooks[Frame]()


@dataclass(frozen=True)
class Compiled(Trait):
    pattern: str | None
    by_line: bool = False


def _matches_by_line(site: Site, pattern: str | None) -> bool:
    """Then `^` and `$` hold for one line, and say nothing of the others."""
    has_flag = any(n.last_name(node) in ("M", "MULTILINE") for node in n.walk(site.node))
    return has_flag or re.match(r"\(\?[a-z]*m", pattern or "") is not None


@hooks.model("re.compile")
def _compiled(frame: Frame, site: Site) -> Value:
    return Value(
        name="re.compile()", trait=Compiled(site.first.string, _matches_by_line(site, site.first.string))
    )


@hooks.model("{re,re.compile()}.{match,fullmatch,search,sub}")
def _regex(frame: Frame, site: Site) -> Value:
    function, arguments = site.last, [*site.arguments, UNKNOWN, UNKNOWN, UNKNOWN]
    if site.name.startswith("re.compile"):
        trait = site.receiver.trait if site.receiver else None
        pattern, by_line = (trait.pattern, trait.by_line) if isinstance(trait, Compiled) else (None, False)
    else:
        pattern = arguments.pop(0).string
        by_line = _matches_by_line(site, pattern)
    frame.examined(arguments[function == "sub"], site.node, function)
    if function == "sub":
        result = strings.substituted(pattern, arguments[0], arguments[1])
        is_understood = pattern is not None and not arguments[0].targets
        return (
            result if is_understood else frame.guessing(result, site.node, "is changed by an unknown `sub`")
        )
    if not arguments[0].deep:
        return UNKNOWN
    groups = guards.matching(f"(?:{pattern})", "fullmatch", arguments[0])[0] if pattern else {}
    found = part(arguments[0].knowing(groups).deep, frame.unique(site.node))
    if pattern is None:
        return found.but(proves=frame.tested(arguments[:1], site.node, function))
    if by_line and function != "fullmatch" and pattern.endswith("$"):
        return found
    return found.but(proves=guards.matching(pattern, function, arguments[0]))


@hooks.model("re.{findall,split,finditer}")
def _matches(frame: Frame, site: Site) -> Value:
    return part((site.get(1) or site.first).deep, f"({site.name})")
