"""Functions, methods and classes that are chosen by a name made at run time."""

import re
from dataclasses import dataclass

from assay.scan.engine import calls, members, storing
from assay.scan.engine.frames import Frame, Proxy
from assay.scan.engine.hooks import Hooks
from assay.scan.engine.program import Class, Package
from assay.scan.engine.sites import Site, Store
from assay.scan.engine.traits import Guessed
from assay.scan.engine.values import (
    ANYTHING,
    MAX_TARGETS,
    NONE,
    UNKNOWN,
    Callee,
    Classes,
    Target,
    Value,
    join,
    join_all,
    listed,
    named,
    part,
    storable,
)
from assay.scan.libraries import behaviours
from assay.scan.syntax import nodes as n

hooks = Hooks[Frame]()


@dataclass(frozen=True)
class Chosen(Proxy):
    """A member of a module, a class or an object. The candidates are looked for only if it is used."""

    holder: Value
    shape: str  # of its name

    def candidates(self, frame: Frame, node: n.Node) -> list[Value]:
        pattern = re.compile(
            "(?!_)" * (self.shape[:1] != "_") + re.sub("[\0\1]+", ".*", re.escape(self.shape))
        )
        holders = (
            self.holder.trait.candidates(frame, node)
            if isinstance(self.holder.trait, Chosen)
            else [self.holder]
        )
        found = [
            (each, name) for each in holders for name in _member_names(frame, each) if pattern.fullmatch(name)
        ]
        return [members.attribute(frame, each, name, node) for each, name in found[:MAX_TARGETS]]

    def read(self, frame: Frame, base: Value, name: str, node: n.Node) -> Value | None:
        is_module = any(isinstance(target, Package) for target in self.holder.targets)
        return Value(trait=Chosen(base, name)) if is_module else None

    def call(self, frame: Frame, site: Site) -> Value | None:
        is_given_input = self.holder.deep or any(value.tainted for value in site.values())
        if not is_given_input and self.holder.cls:
            return None
        targets = tuple(
            target
            for value in self.candidates(frame, site.node)
            for target in value.targets
            if isinstance(target, Class) or (is_given_input and _takes(target, site))
        )
        if not targets:
            return None
        result = calls.call_targets(frame, Value(targets=targets, trait=Guessed()), site)
        return result.but(trait=Classes(result.classes, are_guessed=True)) if result.cls else result


@dataclass(frozen=True)
class Globals(Proxy):
    module: Value

    def keyed(self, frame: Frame, key: Value, found: Value, node: n.Node) -> Value:
        return _member(frame, self.module, key, node)


def _takes(target: Target, site: Site) -> bool:
    if not isinstance(target, Callee):
        return False
    parameters = target.function.node.parameters
    required = sum(not (each.kind or each.default) for each in parameters)
    given = len(target.given) + len(site.arguments)
    is_open = site.more or site.more_named or any(each.kind == "*" for each in parameters)
    return bool(is_open) or (given <= len(parameters) and required <= given + len(site.keywords))


def _member_names(frame: Frame, holder: Value) -> list[str]:
    names: list[str] = []
    for target in (*holder.classes, *holder.targets):
        if isinstance(target, Package):
            names += frame.names.submodules(target)
            names += frame.names.defined(frame.names.program.module(target.file), "") if target.file else []
        elif isinstance(target, Class):
            for cls in frame.names.lineage(target).classes:
                names += frame.names.defined(cls.module, cls.name)
    return list(dict.fromkeys(names))


def _member(frame: Frame, holder: Value, name: Value, node: n.Node) -> Value:
    if name.strings and ANYTHING not in name.text:
        return join_all(members.attribute(frame, holder, option, node) for option in name.strings)
    if re.fullmatch(r"(requests|httpx|aiohttp)(\.\w+\(\))?", holder.name):
        return named(f"{holder.name}.get")  # Whichever method it is, it takes a URL first.
    found = part(holder.taints, frame.unique(node))
    is_scanned = holder.cls or holder.targets or isinstance(holder.trait, Chosen)
    return found.but(trait=Chosen(holder, name.text)) if is_scanned else found


@hooks.model("getattr")
def _get_attribute(frame: Frame, site: Site) -> Value:
    frame.examined(site.get(1) or UNKNOWN, site.node, "getattr")
    found, default = _member(frame, site.first, site.get(1) or UNKNOWN, site.node), site.get(2)
    return join(found, default) if default else found


@hooks.model("setattr")
def _set_attribute(frame: Frame, site: Site) -> Value:
    name, value = (site.get(1) or UNKNOWN).string, site.get(2)
    if name and value and 0 in site.nodes:
        storing.write_back(frame, site.nodes[0], site.first.with_item(f".{name}", value))
    return NONE.loose()


def _own_module(frame: Frame) -> Value:
    path = frame.module.path
    return Value(name=frame.module.name, targets=(Package(path.removesuffix(".py"), path),))


@hooks.model("globals")
def _globals(frame: Frame, site: Site) -> Value:
    return Value(kind="dict", trait=Globals(_own_module(frame)))


class Modules(Proxy):
    def keyed(self, frame: Frame, key: Value, found: Value, node: n.Node) -> Value:
        return _own_module(frame) if key.name == "__name__" else _imported(frame, key.text) or found


hooks.values.add("sys.modules", Value(name="sys.modules", trait=Modules()))


@hooks.model("importlib.import_module __import__")
def _import(frame: Frame, site: Site) -> Value | None:
    return _imported(frame, site.first.text)


def _imported(frame: Frame, shape: str) -> Value | None:
    if re.fullmatch(r"\.*\w[\w.]*", shape):
        return frame.names.imported(frame.module, shape)
    package, _, last = shape.rpartition(".")
    if not re.fullmatch(r"\w[\w.]*", package):
        return None
    return Value(trait=Chosen(frame.names.imported(frame.module, package), last))


@hooks.model("*.__subclasses__")
def _subclasses(frame: Frame, site: Site) -> Value | None:
    base = next((t for t in (site.receiver or UNKNOWN).targets if isinstance(t, Class)), None)
    return listed([], rest=_family(frame, base)) if base else None


@hooks.attribute("*.{,_}{registry,subclasses,plugins,handlers}")
def _registry(frame: Frame, holder: Value, name: str, node: n.Node) -> Value | None:
    """`__init_subclass__` fills it."""
    base = next((t for t in holder.targets if isinstance(t, Class)), None)
    if not (base and frame.names.in_class(base, "__init_subclass__").value):
        return None
    return (frame.names.in_class(base, name).value or UNKNOWN).with_rest(_family(frame, base))


def _family(frame: Frame, base: Class) -> Value:
    """The subclasses in the same file, where a family of plugins is usually written."""
    defined = (frame.names.lookup(base.module, name) for name in frame.names.defined(base.module, ""))
    family = [
        value
        for value in defined
        if any(isinstance(t, Class) and base in frame.names.lineage(t).classes[1:] for t in value.targets)
    ]
    return join_all(family)


@hooks.model("inspect.getmembers")
def _members(frame: Frame, site: Site) -> Value:
    return listed([], rest=listed([UNKNOWN, _member(frame, site.first, UNKNOWN, site.node)], "tuple"))


@hooks.model("locals vars")
def _locals(frame: Frame, site: Site) -> Value:
    if site.arguments:
        return behaviours.parsed(frame, site)
    known = {name: storable(value.knowing(frame.facts)) for name, value in frame.variables.items()}
    return Value(kind="dict", items=known)


@hooks.store
def _property_set(frame: Frame, store: Store) -> None:
    if not (store.value.deep and store.holder.cls and isinstance(store.target, n.Attribute)):
        return
    getter = frame.names.in_class(store.holder.cls, store.target.name).value or UNKNOWN
    for function in (target.function for target in getter.targets if isinstance(target, Callee)):
        module = function.module
        for name, start, end in module.outline["functions"]:
            if name == function.name and "setter" in (setter := module.function(name, start, end)).decorators:
                calls.call_function(frame, Callee(setter, (store.holder,)), Site(store.target, [store.value]))
