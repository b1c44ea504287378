"""Methods of library objects that hold input, or whose state matters."""

from assay.scan.engine import containers, contents, guards, storing, strings
from assay.scan.engine.frames import Frame, Site
from assay.scan.engine.values import NONE, PATH, UNKNOWN, UNSET, Value, constant
from assay.scan.rules import kinds
from assay.scan.syntax import nodes as n


def method(frame: Frame, site: Site, receiver: Value) -> Value | None:
    """None for any other method."""
    name, first = site.method, site.get(0) or UNKNOWN
    changed: Value | None = None
    if receiver.name == PATH:
        return _path_method(frame, site, receiver)
    if receiver.name in ("zipfile.ZipFile()", "tarfile.open()") and name in ("read", "open", "extractfile"):
        return Value(contents.of(frame, contents.path_of(receiver), site.node), name="io.BytesIO()")
    if receiver.name == "io.StringIO()":
        if name != "write":
            return Value(receiver.taints, text=receiver.text)
        changed = strings.concatenate(frame, [(receiver, None), (first, site.nodes.get(0))])
        changed = changed.but(name=receiver.name, const=UNSET)
    elif receiver.name.startswith("configparser.") and name in ("read", "read_file", "read_string"):
        changed = receiver.but(taints=contents.of(frame, first, site.node) if name == "read" else first.deep)
    elif receiver.name.startswith("configparser.") and len(site.arguments) >= 2:
        key = constant(repr([argument.const for argument in site.arguments[:2]]))
        if name == "get":
            return containers.item(receiver, key, "")
        changed = containers.stored(receiver, key, site.arguments[-1]) if name == "set" else None
    elif name == "setFeature" and len(site.arguments) == 2 and "external" in first.name + first.text:
        state = "on" if site.arguments[1].const else "off"
        changed = receiver.but(about=(f"entities {state}", frame.place(site.nodes.get(1, site.node))))
    if changed and isinstance(site.node, n.Call) and isinstance(site.node.callee, n.Attribute):
        storing.write_back(frame, site.node.callee.base, changed)
    return NONE.loose() if changed else None


def _path_method(frame: Frame, site: Site, path: Value) -> Value | None:
    if site.method == "resolve":
        return Value(path.cleared(kinds.NORMALIZED), text=path.text, name=PATH)
    if site.method in ("absolute", "expanduser", "with_suffix"):
        return path
    if site.method in ("joinpath", "with_name"):
        pieces = [(value, site.nodes.get(position)) for position, value in enumerate(site.values())]
        return strings.joined_path(frame, [(path, None), *pieces], PATH)
    if site.method == "relative_to":  # It raises if the path is outside.
        frame.learn(guards.contained(path))
        return path
    return Value(path.taints, text=path.text) if site.method == "as_posix" else None
