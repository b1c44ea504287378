"""Attributes that hold input, and functions that return it."""

from dataclasses import dataclass

from assay.scan.engine.frames import Frame, Proxy
from assay.scan.engine.hooks import Hooks
from assay.scan.engine.sites import Site
from assay.scan.engine.values import Value, part
from assay.scan.syntax import nodes as n


class Reader(Proxy):
    """It may be a method: `request.get_json()` gives all its input, and `get_argument("q")` one member."""

    def call(self, frame: Frame, site: Site) -> Value | None:
        key = site.get(0)
        if not key or isinstance(key.const, int):
            return site.callee.but(trait=None)
        frame.read_by(site.callee, key, site.node)
        member = part(site.callee.taints, f"[{key.const!r}]" if key.string else frame.unique(site.node))
        return self.keyed(frame, key, member, site.node)


@dataclass(frozen=True)
class Source:
    harmless: int

    def __call__(self, frame: Frame, base: Value, name: str, node: n.Node) -> Value | None:
        if base.taints:
            return None
        if name == "__iter__":
            return frame.source(node, base.name, f"input comes from `{n.last_name(node)}`", self.harmless)
        value = frame.source(node, f"{base.name}.{name}", f"input comes from `{name}`", self.harmless)
        return value.but(trait=Reader())

    def called(self, frame: Frame, site: Site) -> Value:
        key = site.name + frame.unique(site.node)
        return frame.source(site.node, key, f"input comes from `{site.last}`", self.harmless)


def register(hooks: Hooks[Frame], patterns: str, harmless: int = 0) -> None:
    source = Source(harmless)
    hooks.trigger_names(patterns)
    hooks.attribute.add(patterns, source)
    hooks.override.add(patterns, source.called)
