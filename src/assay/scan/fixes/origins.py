"""Tracing an expression back to everything that it may stand for.

The analysis says that input *may* reach a place. A precondition must hold on *every* path, with input or
without, so this goes backwards through all definitions: of variables, parameters, attributes and functions.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from assay.scan.engine.program import Module, Package, Program
from assay.scan.fixes.facts import WORDS
from assay.scan.fixes.scope import (
    Scope,
    argument,
    bound_names,
    has_unpacking,
    outermost_span,
    require,
)
from assay.scan.syntax import nodes as n

MAX_STEPS = 20_000
MAX_MENTIONS = 200

UNKNOWN = "?"  # the name of what cannot be traced

# Attributes of these are set in one function and read in another.
_SHARED_HOLDER = re.compile(r"(^|\.)(g|state|ctx|app|current_app|application)$")


@dataclass(slots=True, eq=False, repr=False)
class Imported(n.Node):
    """A module, or a name in one that is not scanned."""

    name: str
    package: Package | None = None


@dataclass(slots=True, eq=False, repr=False)
class Defined(n.Node):
    """A class at the top level of a scanned file."""

    name: str


class Expr(NamedTuple):
    scope: Scope
    node: n.Node

    def to(self, node: n.Node) -> "Expr":
        return Expr(self.scope, node)

    @property
    def text(self) -> str:
        return self.scope.text(self.node)


class Tracer:
    def __init__(self, program: Program) -> None:
        self.program = program
        self._scopes: dict[object, Scope] = {}
        self._open: set[n.Node] = set()
        self._steps = 0

    def scope(self, path: str, offset: int) -> Scope:
        module = self.program.module(path)
        key = (path, span := outermost_span(module, offset))
        return self._scopes.get(key) or self._scopes.setdefault(key, Scope(module, span))

    def mentions(self, pattern: bytes, *, tests: bool = False) -> Iterator[tuple[Module, re.Match[bytes]]]:
        """Each match in the scanned files. A pattern that starts with plain text is much the quickest."""
        search = re.compile(pattern).finditer
        for path in self.program.outlines:
            for match in search(self.program.sources[path].data):
                if tests or not self.program.module(path).is_test:
                    yield self.program.module(path), match

    def origins(self, expr: Expr) -> list[Expr]:
        """The expressions that give it its value, with every mere handing-on taken away."""
        if expr.node in self._open:
            return []
        self._steps += 1
        require(self._steps < MAX_STEPS, "a value has too many definitions to follow")
        self._open.add(expr.node)
        try:
            earlier = self._earlier(expr)
            if earlier is None:
                return [expr]
            found = (o for each in earlier for o in ([each] if each == expr else self.origins(each)))
            return list(dict.fromkeys(found))
        finally:
            self._open.remove(expr.node)

    def names(self, expr: Expr) -> set[str]:
        """Each dotted name that it may have, with `()` for a result: `sqlite3.connect().cursor()`."""
        found = set()
        for origin in self.origins(expr):
            if origin.node not in self._open:
                self._open.add(origin.node)
                try:
                    found |= self._names(origin)
                finally:
                    self._open.remove(origin.node)
        return found

    def _names(self, origin: Expr) -> set[str]:
        def extended(inner: n.Node, suffix: str) -> set[str]:
            return {name + suffix for name in self.names(origin.to(inner))}

        match origin.node:
            case Imported(name=name) | n.Name(id=name):
                return {name}
            case Defined():
                return {name for base in self._bases(origin) for name in self.names(base)} or {UNKNOWN}
            case n.Constant(value=None):
                return set()
            case n.Attribute(base=base, name=name):
                return extended(base, f".{name}")
            case n.Subscript(base=base):
                return extended(base, "[]")
            case n.Call(callee=callee):
                return extended(callee, "()")
            case n.Parameter(name="request"):
                return {"request"}
            case n.Parameter(name="self") if owner := self._owner(origin):
                return {f"{name}()" for name in self._names(owner)}
            case n.Parameter(annotation=n.Node() as annotation):
                return extended(_annotated_type(annotation), "()")
        return {UNKNOWN}

    def _earlier(self, expr: Expr) -> Iterable[Expr] | None:
        """One step back, or None for an origin."""
        match node := expr.node:
            case n.Name():
                return self._variable(expr, node.id)
            case n.Conditional():
                return expr.to(node.then), expr.to(node.otherwise)
            case n.Logical():
                return expr.to(node.left), expr.to(node.right)
            case n.Walrus() | n.Unary(operator="await"):
                return [expr.to(node.value)]
            case n.Parameter():
                return self._arguments(expr, node)
            case n.Attribute():
                return self._attribute(expr, node.base, node.name)
            case n.Subscript(index=n.Constant(value=str(key))) if _SHARED_HOLDER.search(n.dotted(node.base)):
                return self._stored(rb"""\[["']%b["']\]""" % re.escape(key).encode())
            case n.Call():
                return self._results(expr, node)
        return None

    def _variable(self, use: Expr, name: str) -> list[Expr] | None:
        definitions = use.scope.definitions(name, use.node)
        # An assignment that builds on earlier ones leads to them by its own value.
        certain = [at for at, node in enumerate(definitions) if _always_assigns(use, node, name)]
        definitions = definitions[max(certain, default=0) :]
        found = [each for node in definitions for each in self._defined_by(use.to(node), name)]
        module = use.scope.module
        is_set_elsewhere = any(binding[0] == "setter" for binding in module.outline["names"].get(name, ()))
        if is_set_elsewhere or not any(name in bound_names(node) for node in definitions):
            found += self._global(module, name)
        return found or None

    def _defined_by(self, definition: Expr, name: str) -> Iterator[Expr]:
        node, parent = definition.node, definition.scope.parents.get(definition.node)
        if isinstance(node, n.Import):
            yield from self._imported(definition, dict(node.names)[name])
        elif isinstance(node, n.Assign) and name in map(n.dotted, node.targets):
            yield from [definition.to(node.value)] if node.value else []
        elif isinstance(node, n.Clause) and isinstance(parent, n.With):
            yield definition.to(node.value)
        elif name in bound_names(node) or not isinstance(node, n.Assign) or _sets_an_item(node):
            yield definition

    def _global(self, module: Module, qualified: str) -> list[Expr]:
        """What a module, or with `Class.member` a class, binds a name to."""
        found, name = list[Expr](), qualified.rpartition(".")[2]
        for kind, start, end, detail in module.outline["names"].get(qualified, ()):
            scope = self.scope(module.path, start)
            if kind == "import":
                found += self._imported(Expr(scope, n.Node(start, end)), detail)
            elif kind == "class":
                found.append(Expr(scope, Defined(start, end, qualified)))
            elif kind == "function":
                found.append(Expr(scope, scope.roots[0]))
            elif kind == "variable":
                statement = next((node for node in scope.nodes if node.start == start), None)
                if statement and name in bound_names(statement):
                    found += self._defined_by(Expr(scope, statement), name)
            elif kind == "setter":
                found += _assigned(scope, name if name == qualified else f"self.{name}")
        for *_, origin in () if found or name != qualified else module.outline["names"].get("*", ()):
            star = Expr(self.scope(module.path, -1), n.Node(0, 0))
            found += [e for e in self._imported(star, f"{origin}.{name}") if not isinstance(e.node, Imported)]
        return found

    def _imported(self, where: Expr, target: str) -> list[Expr]:
        first, package, names = self.program.import_root(target, where.scope.module.path)
        found = [where.to(Imported(0, 0, first or UNKNOWN, package))]
        for name in names:
            found = [member for holder in found for member in self._member(holder, name)]
        return found

    def _member(self, holder: Expr, name: str) -> list[Expr]:
        """Of a module, a scanned class or an instance of one. Nothing if it is none, or has none."""
        node = holder.node
        if isinstance(node, Imported):
            inner = node.package and self.program.package(f"{node.package.stem}/{name}")
            file = None if inner or not node.package else node.package.file
            defined = self._guarded(file, name) if file else []
            return defined or [holder.to(Imported(0, 0, f"{node.name}.{name}", inner))]
        if isinstance(node, Defined):
            own = self._global(holder.scope.module, f"{node.name}.{name}")
            bases = (
                o for base in self._bases(holder) for o in self.origins(base) if isinstance(o.node, Defined)
            )
            return own or [member for base in bases for member in self._member(base, name)]
        classes = (cls for cls in self._classes(holder) if isinstance(cls.node, Defined))
        return [member for cls in classes for member in self._member(cls, name)]

    def _guarded(self, file: str, name: str) -> list[Expr]:
        """A global of another file. Files may import a name from one another in a circle."""
        self._steps += 50
        require(self._steps < MAX_STEPS, "a value has too many definitions to follow")
        return self._global(self.program.module(file), name)

    def _classes(self, instance: Expr) -> list[Expr]:
        match instance.node:
            case n.Call(callee=callee):
                return self.origins(instance.to(callee))
            case n.Parameter(name="self" | "cls") if owner := self._owner(instance):
                return [owner]
            case n.Parameter(annotation=n.Node() as annotation):
                return self.origins(instance.to(_annotated_type(annotation)))
        return []

    def _owner(self, inside: Expr) -> Expr | None:
        """The class whose method this is."""
        module, start = inside.scope.module, inside.scope.roots[0].start
        name = next((name for name, first, _ in module.outline["functions"] if first == start), "")
        return next(iter(self._global(module, name.rpartition(".")[0])), None)

    def _bases(self, cls: Expr) -> list[Expr]:
        assert isinstance(cls.node, Defined)
        bindings = cls.scope.module.outline["names"][cls.node.name]
        found = []
        for written in filter(None, next(b[3] for b in bindings if b[0] == "class").split(",")):
            first, *rest = written.split(".")
            base: n.Node = n.Name(0, 0, first)
            for name in rest:
                base = n.Attribute(0, 0, base, name)
            found += [cls.to(base)] * (first != cls.node.name)
        return found

    def _attribute(self, expr: Expr, base: n.Node, name: str) -> list[Expr] | None:
        if _SHARED_HOLDER.search(n.dotted(base)) and (stored := self._stored(rb"\.%b\b" % name.encode())):
            return stored
        members = [self._member(holder, name) for holder in self.origins(expr.to(base))]
        return [member for found in members for member in found or [expr]] or None

    def _stored(self, selector: bytes) -> list[Expr] | None:
        """What any function stores under an attribute or a key of an object that they share."""
        found = []
        for module, match in self.mentions(selector + rb"(?= *=[^=])"):
            scope = self.scope(module.path, match.start())
            for node in scope.nodes:
                for target in node.targets if isinstance(node, n.Assign) else ():
                    holder = n.dotted(target.base) if isinstance(target, n.Attribute | n.Subscript) else ""
                    if target.end == match.end() and _SHARED_HOLDER.search(holder):
                        found += (
                            [Expr(scope, node.value)] if isinstance(node, n.Assign) and node.value else []
                        )
        return found or None

    def _results(self, expr: Expr, call: n.Call) -> list[Expr] | None:
        name, first = n.last_name(call), argument(call, 0)
        if name in WORDS["return_their_argument"] and first:
            return [expr.to(first)]
        if name == "getattr" and first and isinstance(key := argument(call, 1), n.Constant):
            return self._attribute(expr, first, str(key.value))
        if name == "Depends" and first:
            call = n.Call(call.start, call.end, first, [], [])
        callees = self.origins(expr.to(call.callee))
        if not callees or not all(isinstance(callee.node, n.Function) for callee in callees):
            return None
        return [result for callee in callees for result in _returned(callee)] or None

    def _arguments(self, expr: Expr, parameter: n.Parameter) -> list[Expr] | None:
        """What each caller passes. The parameter itself stands for callers that are not seen."""
        function = expr.scope.function(parameter)
        if not function or parameter.name in ("self", "cls", "request") or parameter.kind.startswith("*"):
            return None
        default = [expr.to(parameter.default)] if parameter.default else []
        if n.last_name(parameter.default) == "Depends":
            return [expr] if parameter.annotation else default
        is_method = function.parameters[0].name in ("self", "cls")
        position = None if parameter.kind else function.parameters.index(parameter) - is_method
        found = []
        for caller in self.callers(expr.to(function)):
            call = caller.node
            assert isinstance(call, n.Call)
            given = argument(call, position, parameter.name)
            found += [expr] if has_unpacking(call) else [caller.to(given)] if given else default
        return found or [expr, *default]

    def callers(self, function: Expr) -> Iterator[Expr]:
        """The calls of it. A method of an object that cannot be traced counts by its name."""
        assert isinstance(function.node, n.Function)
        name, owner = function.node.name, self._owner(function)
        if name == "__init__" and owner and isinstance(owner.node, Defined):
            name = owner.node.name
        for count, (module, match) in enumerate(self.mentions(rb"%b(?=\()" % re.escape(name).encode())):
            require(count < MAX_MENTIONS, f"`{name}` has too many callers to follow")
            scope = self.scope(module.path, match.start())
            for call in scope.nodes:
                if isinstance(call, n.Call) and call.callee.end == match.end() and n.last_name(call) == name:
                    callees = [callee.node for callee in self.origins(Expr(scope, call.callee))]
                    may_be = owner and any(isinstance(node, n.Attribute | Defined) for node in callees)
                    if function.node in callees or may_be:
                        yield Expr(scope, call)


def _always_assigns(use: Expr, node: n.Node, name: str) -> bool:
    is_assignment = isinstance(node, n.Assign) and node.value is not None and name in bound_names(node)
    return is_assignment and node.end <= use.node.start and use.scope.always_precedes(node, use.node)


def _annotated_type(annotation: n.Node) -> n.Node:
    """The `T` of `Annotated[T, ...]`, `Optional[T]` and `T | None`."""
    if isinstance(annotation, n.Subscript) and n.last_name(annotation.base) in ("Annotated", "Optional"):
        return annotation.index.items[0] if isinstance(annotation.index, n.Sequence) else annotation.index
    return annotation.left if isinstance(annotation, n.Binary) else annotation


def _sets_an_item(statement: n.Assign) -> bool:
    return any(isinstance(target, n.Subscript) for target in statement.targets)


def _assigned(scope: Scope, written: str) -> Iterator[Expr]:
    for node in scope.nodes:
        if isinstance(node, n.Augment) and n.dotted(node.target) == written:
            yield Expr(scope, node)
        elif isinstance(node, n.Assign) and node.value:
            if written in map(n.dotted, node.targets):
                yield Expr(scope, node.value)
            elif any(written in map(n.dotted, t.items) for t in node.targets if isinstance(t, n.Sequence)):
                yield Expr(scope, node)


def _returned(function: Expr) -> Iterator[Expr]:
    for node in n.walk(function.node):
        match node:
            case n.Exit(kind="return", value=n.Node() as value) | n.Unary(operator="yield", value=value):
                if function.scope.function(node) is function.node:
                    yield function.to(value)
