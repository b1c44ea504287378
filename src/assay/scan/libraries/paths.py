"""`os.path` and `pathlib`: joining, resolving, and testing that a path is inside a folder."""

from collections.abc import Sequence
from dataclasses import dataclass

from assay.scan.engine import guards, kinds, strings
from assay.scan.engine.frames import Frame
from assay.scan.engine.hooks import Hooks
from assay.scan.engine.results import StepKind
from assay.scan.engine.sites import Site
from assay.scan.engine.traits import Pieces
from assay.scan.engine.values import (
    ANYTHING,
    HARMLESS,
    PLAIN,
    UNKNOWN,
    Facts,
    Proof,
    Taint,
    Trait,
    Value,
    listed,
    part,
    ruling_out,
    united,
)
from assay.scan.libraries import behaviours
from assay.scan.syntax import nodes as n

hooks = Hooks[Frame]()

PATH = "pathlib.Path()"  # the name of every path object


@dataclass(frozen=True)
class Ancestor(Trait):
    path: Value

    def when_equal(self, other: Value) -> Facts:
        return {} if guards.is_chosen(other) else guards.contained(self.path)


@dataclass(frozen=True)
class Ancestors(Trait):
    path: Value

    def when_holding(self, member: Value) -> Proof | None:
        return None if guards.is_chosen(member) else (guards.contained(self.path), {})


@dataclass(frozen=True)
class CommonPrefix(Trait):
    """It goes by characters, so it shows a folder only if that ends in a separator."""

    path: Value

    def when_equal(self, other: Value) -> Facts:
        return guards.contained(self.path) if other.text.endswith("/") and not guards.is_chosen(other) else {}


@dataclass(frozen=True)
class Relative(Trait):
    path: Value

    def when_starting(self, prefixes: list[str]) -> Proof:
        return {}, ruling_out(self.path, kinds.PATH if {"..", "../"} & set(prefixes) else 0)


def joined(frame: Frame, pieces: Sequence[strings.Piece], name: str = "") -> Value:
    """As `os.path.join` does it, where an absolute piece throws away all before it."""
    taints: tuple[Taint, ...] = ()
    for position, (value, node) in enumerate(pieces):
        lost = kinds.NORMALIZED * (len(pieces) > 1) | kinds.WHOLE * (position > 0)
        for taint in value.deep:
            moved = taint._replace(safe=taint.safe & ~lost)
            taints = united(
                taints,
                (
                    moved.after(frame.step(node, StepKind.JOINS_PATH, "joins a path"))
                    if node and lost
                    else moved,
                ),
            )
    text = "/".join(value.text for value, _ in pieces)[-strings.MAX_TEXT :]
    return Value(taints, text=text, name=name) if pieces else HARMLESS.but(name=name)


def _pieces(site: Site) -> list[strings.Piece]:
    return [(value, site.nodes.get(position)) for position, value in enumerate(site.values())]


@hooks.model("os.path.join pathlib.Path")
def _joined(frame: Frame, site: Site) -> Value:
    return joined(frame, _pieces(site), PATH if site.last == "Path" else "")


@hooks.model(f"{PATH}.{{joinpath,with_name}}")
def _extended(frame: Frame, site: Site) -> Value:
    return joined(frame, [(site.receiver or UNKNOWN, None), *_pieces(site)], PATH)


@hooks.operator
def _divided(frame: Frame, sign: str, left: Value, right: Value, node: n.Node) -> Value | None:
    if sign == "/" and (
        PATH in (left.name, right.name) or right.string or (right.deep and right.text != PLAIN)
    ):
        return joined(frame, [(left, None), (right, node)], PATH)
    return None


@hooks.model("os.path.{realpath,abspath,normpath}")
def _normalized(frame: Frame, site: Site) -> Value:
    first = site.first
    # From the root there is nowhere to climb to.
    rooted = kinds.LACKS[".."] if first.text == "/" + ANYTHING else 0
    return Value(first.cleared(kinds.NORMALIZED | rooted), text=first.text.rstrip("/") or "/")


@hooks.model("os.path.isabs")
def _is_absolute(frame: Frame, site: Site) -> Value:
    return guards.test({}, ruling_out(site.first, kinds.NOT_ABSOLUTE))


@hooks.model(f"{PATH}.resolve")
def _resolved(frame: Frame, site: Site) -> Value:
    path = site.receiver or UNKNOWN
    return Value(path.cleared(kinds.NORMALIZED), text=path.text, name=PATH)


@hooks.model(f"{PATH}.{{absolute,expanduser,with_suffix}}")
def _same_place(frame: Frame, site: Site) -> Value | None:
    return site.receiver


@hooks.model(f"{PATH}.as_posix")
def _as_text(frame: Frame, site: Site) -> Value:
    path = site.receiver or UNKNOWN
    return Value(path.taints, text=path.text)


@hooks.model(f"{PATH}.relative_to")
def _made_relative(frame: Frame, site: Site) -> Value | None:
    frame.learn(guards.contained(site.receiver or UNKNOWN))  # It raises if the path is outside.
    return site.receiver


@hooks.model("*.is_relative_to")
def _is_inside(frame: Frame, site: Site) -> Value:
    return (
        HARMLESS if guards.is_chosen(site.first) else guards.test(guards.contained(site.receiver or UNKNOWN))
    )


@hooks.model("*.is_absolute")
def _is_rooted(frame: Frame, site: Site) -> Value:
    return guards.test({}, ruling_out(site.receiver or UNKNOWN, kinds.NOT_ABSOLUTE))


@hooks.model("os.path.{commonpath,commonprefix,relpath,dirname}")
def _related(frame: Frame, site: Site) -> Value:
    path = Value(site.first.deep)
    relation = {"commonprefix": CommonPrefix, "relpath": Relative}.get(site.last, Ancestor)
    return part(path.taints, f"({site.last})").but(trait=relation(path)) if path.deep else UNKNOWN


@hooks.model("os.path.{split,splitext}")
def _split(frame: Frame, site: Site) -> Value:
    end = part(
        site.first.cleared(kinds.LACKS["/"] if site.last == "split" else kinds.PATH), f"({site.last})[1]"
    )
    return listed([behaviours.parsed(frame, site), end], "tuple") if end.deep else UNKNOWN


@hooks.attribute(f"{PATH}.{{name,stem,suffix,parent,parents,parts}}")
def _component(frame: Frame, path: Value, name: str, node: n.Node) -> Value | None:
    if name == "parent":
        return Value(path.taints, name=PATH, trait=Ancestor(path) if path.taints else None)
    if not path.taints:
        return None
    found = part(path.taints, f".{name}")
    if name == "parents":
        return found.but(trait=Ancestors(path))
    if name == "parts":
        return found.but(trait=Pieces(path, "/", complete=True, rooted=True))
    return Value(path.cleared(kinds.LACKS["/"]) if name == "name" else found.cleared(kinds.PATH))
