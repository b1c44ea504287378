"""What a name stands for: in a module, through an import, or in a class."""

from __future__ import annotations

import builtins
import posixpath
from typing import Any, NamedTuple, Protocol

from assay.scan.engine.hooks import Hooks
from assay.scan.engine.memory import Memory
from assay.scan.engine.program import Class, Function, Module, Package, Program
from assay.scan.engine.results import StepKind
from assay.scan.engine.summaries import Summary
from assay.scan.engine.values import (
    UNKNOWN,
    Callee,
    Taint,
    Value,
    is_from_unseen_caller,
    join,
    join_all,
    named,
    steps,
)
from assay.scan.syntax import nodes as n
from assay.scan.syntax.outline import Binding

MAX_ANCESTORS = 30


class Lineage(NamedTuple):
    classes: list[Class]  # itself first
    bases: list[str]  # the dotted name of every ancestor, scanned or not
    foreign: list[str]  # of those that were not scanned
    modules: set[Module]

    def has(self, *suffixes: str) -> bool:
        return any(base.endswith(suffixes) for base in self.bases)


class Member(NamedTuple):
    value: Value | None  # what the class's body gives it
    setters: list[Function]


class LocalClass(Class):
    """One that is defined in a function, and so is not in its module's outline."""

    def __init__(self, module: Module, name: str, bases: list[Value]) -> None:
        super().__init__(module, name)
        self.bases, self.members = bases, dict[str, Value]()


class Interpreter(Protocol):
    """A name's value is whatever the code that binds it leaves there."""

    def execute(
        self, module: Module, code: list[n.Node], variables: dict[str, Value]
    ) -> dict[str, Value]: ...

    def summary(self, function: Function, *, is_entry: bool = False) -> Summary | None: ...


class Names:
    def __init__(
        self,
        program: Program,
        memory: Memory,
        hooks: Hooks[Any],
        interpreter: Interpreter,
        *,
        library_code: bool,
    ) -> None:
        self.program, self.memory, self.library_code = program, memory, library_code
        self._hooks, self._execute, self._summary = hooks, interpreter.execute, interpreter.summary
        self._packages = hooks.packages()
        self._foreign: dict[str, Value] = {}

    def summary(self, function: Function) -> Summary | None:
        return self._summary(function, is_entry=function.speaks_of_a_request)

    def bindings(self, module: Module, name: str) -> list[Binding]:
        self.memory.read(module.path, name)
        return module.outline["names"].get(name, [])

    def lookup(self, module: Module, name: str) -> Value:
        """A global, or else a builtin."""
        return self.in_module(module, name) or named(name)

    def in_module(self, module: Module, name: str) -> Value | None:
        return self.memory.recall((module, name), lambda: self._in_module(module, name))

    def _in_module(self, module: Module, name: str) -> Value | None:
        if bindings := self.bindings(module, name):
            value = self._bound(module, name, bindings)
            for kind, start, end, setter in bindings:
                if kind == "setter":
                    summary = self._summary(module.function(setter, start, end))
                    value = join(
                        value or UNKNOWN, summary.variables.get(name, UNKNOWN) if summary else UNKNOWN
                    )
                elif kind == "adder" and value and value.kind and module.near_input:
                    value = self._added_to(value, name, module.function(setter, start, end))
            return value
        stars = [self.imported(module, origin) for *_, origin in reversed(self.bindings(module, "*"))]
        for star in sorted(
            stars, key=lambda star: not star.targets
        ):  # What an unscanned one holds is a guess.
            found = self.member(star, name)
            if found.targets or (star.targets and found.name != f"{star.name}.{name}"):
                return found
            if not (star.targets or hasattr(builtins, name)) and self._hooks.knows(f"{star.name}.{name}"):
                return found
        return None

    def _added_to(self, collection: Value, name: str, adder: Function) -> Value:
        """A global list or dictionary keeps one request's input for the next."""
        summary = self._summary(adder)
        added = join_all(summary.variables.get(name, UNKNOWN).members()) if summary else UNKNOWN
        if not added.deep or is_from_unseen_caller(added):
            return collection
        guess = f"is kept in `{name}`, where another request may find it"

        def kept(taint: Taint) -> Taint:
            is_noted = any(step.kind == StepKind.GUESS for step in steps(taint.trail))
            return (
                taint
                if is_noted
                else taint.guessing(taint.trail[0]._replace(kind=StepKind.GUESS, note=guess))
            )

        return collection.with_rest(added.mapped(kept))

    def _bound(self, module: Module, name: str, bindings: list[Binding]) -> Value | None:
        value: Value | None = None
        last = name.rpartition(".")[2]
        for kind, start, end, detail in bindings:
            if kind == "import":
                new = self.imported(module, detail)
                if value and not value.targets and not self._is_modelled(value) and self._is_modelled(new):
                    value = None  # A backport that is tried first does what the original does.
            elif kind == "class":
                new = Value(name=f"{module.name}.{name}", targets=(module.cls(name),))
            elif kind == "function":
                new = Value(
                    name=f"{module.name}.{name}", targets=(Callee(module.function(name, start, end)),)
                )
            elif kind == "variable":
                left = self._execute(module, module.code(start, end), {last: value} if value else {})
                new = left.get(last, UNKNOWN).loose()
                if not detail:
                    # `f = decorate(f)` still leads to f.
                    value = value if value and value.targets and not new.targets else new
                    continue
            else:
                continue
            value = join(value, new) if value else new
        return value

    def _is_modelled(self, imported: Value) -> bool:
        return imported.name.partition(".")[0] in self._packages

    def imported(self, module: Module, target: str) -> Value:
        first, package, names = self.program.import_root(target, module.path)
        if first:
            self.memory.read("", f"module {first}")
        value = self.foreign(first)
        if package:
            value = Value(
                name=first or self.program.name_of(f"{package.stem}/__init__.py"), targets=(package,)
            )
        for name in names:
            value = self.member(value, name, module)
        return value

    def member(self, holder: Value, name: str, importer: Module | None = None) -> Value:
        """Of a module. It keeps the name that it is imported by, which is the one that the rules know."""
        dotted = f"{holder.name}.{name}"
        package = next((target for target in holder.targets if isinstance(target, Package)), None)
        if not package:
            return self.foreign(dotted)
        self.memory.read("", f"module {name}")
        inner = self.program.package(f"{package.stem}/{name}")
        if package.file:
            module = self.program.module(package.file)
            # A package that says `from . import name` means its submodule.
            defined = any(b[3] not in (f".{name}", dotted) for b in self.bindings(module, name))
            if (not inner or (defined and module is not importer)) and (
                value := self.in_module(module, name)
            ):
                return value.but(name=dotted) if self._hooks.knows(dotted) else value
        return Value(name=dotted, targets=(inner,)) if inner else self.foreign(dotted)

    def foreign(self, dotted: str) -> Value:
        """What a name in code that is not scanned stands for."""
        if (value := self._foreign.get(dotted)) is None:
            name = self._hooks.aliases.get(dotted, dotted)
            value = self._foreign[dotted] = next(iter(self._hooks.values.find(name)), None) or named(name)
        return value

    def dotted(self, module: Module, written: str) -> Value:
        first, *rest = written.split(".")
        value = self.lookup(module, first)
        for name in rest:
            cls = next((target for target in value.targets if isinstance(target, Class)), None)
            value = (
                (self.in_module(cls.module, f"{cls.name}.{name}") or UNKNOWN)
                if cls
                else self.member(value, name)
            )
        return value

    def lineage(self, cls: Class) -> Lineage:
        return self.memory.recall(cls, lambda: self._lineage(cls)) or Lineage([cls], [], [], {cls.module})

    def _lineage(self, cls: Class) -> Lineage:
        lineage = Lineage([cls], [], [], {cls.module})
        for base, value in self._bases(cls):
            lineage.bases.append(value.name or base)
            parents = [target for target in value.targets if isinstance(target, Class) and target is not cls]
            if not parents and base != "object":
                implied = (imply(cls.module, value.name or base) for imply in self._hooks.implied_bases)
                known = list(filter(None, implied))
                lineage.foreign.extend((value.name or base, *known))
                lineage.bases.extend(known)
            for parent in parents[:1]:
                above = self.lineage(parent)
                lineage.classes.extend(c for c in above.classes[:MAX_ANCESTORS] if c not in lineage.classes)
                lineage.modules.update(above.modules)
                lineage.bases.extend(above.bases[:MAX_ANCESTORS])
                lineage.foreign.extend(above.foreign[:MAX_ANCESTORS])
        return lineage

    def _bases(self, cls: Class) -> list[tuple[str, Value]]:
        """Each as it is written, and what that stands for."""
        if isinstance(cls, LocalClass):
            return [(base.name, base) for base in cls.bases]
        written = next((b[3] for b in reversed(self.bindings(cls.module, cls.name)) if b[0] == "class"), "")
        return [(base, self.dotted(cls.module, base)) for base in filter(None, written.split(","))]

    def in_class(self, cls: Class, name: str, *, inherited: bool = False) -> Member:
        found = self.memory.recall((cls, name, inherited), lambda: self._in_class(cls, name, inherited))
        return found or Member(None, [])

    def _in_class(self, cls: Class, name: str, inherited: bool) -> Member:
        setters: list[Function] = []
        # A library's caller fills an object by one call and uses it by another.
        setting = ("setter", "adder") if self.library_code else ("setter",)
        for ancestor in self.lineage(cls).classes[inherited:]:
            if isinstance(ancestor, LocalClass) and name in ancestor.members:
                return Member(ancestor.members[name], setters)
            module, qualified = ancestor.module, f"{ancestor.name}.{name}"
            bindings = self.bindings(module, qualified)
            setters += [module.function(b[3], b[1], b[2]) for b in bindings if b[0] in setting]
            if value := self._bound(module, qualified, bindings):
                return Member(value, setters)
        return Member(None, setters)

    def text(self, cls: Class) -> bytes:
        self.memory.read(cls.module.path)
        _, start, end, _ = cls.module.outline["names"].get(cls.name, [("", 0, 0, "")])[-1]
        return cls.module.source.data[start:end]

    def fields(self, cls: Class) -> list[str]:
        """In the order that a dataclass takes them."""
        classes = reversed(self.lineage(cls).classes)
        return list(dict.fromkeys(f for c in classes for f in c.module.outline["fields"].get(c.name, ())))

    def annotation(self, cls: Class, name: str) -> tuple[Module, n.Assign] | None:
        """The statement in the class's body that declares a field."""
        for ancestor in self.lineage(cls).classes:
            for kind, start, end, _ in self.bindings(ancestor.module, f"{ancestor.name}.{name}"):
                for statement in ancestor.module.code(start, end) if kind == "variable" else ():
                    if isinstance(statement, n.Assign):
                        return ancestor.module, statement
        return None

    def methods(self, name: str, near: str, besides: Function | None = None) -> list[Function]:
        self.memory.read("", f"method {name}")
        own = (besides.module.path, besides.name) if besides else None
        return self._nearest([entry for entry in self.program.methods.get(name, ()) if entry != own], near)

    def calls_of(self, name: str) -> int:
        """How often a name is called outside tests: never, once or more. Or see `Outline.mentions`."""
        self.memory.read("", f"call {name}")
        return self.program.calls.get(name, 0)

    def defined(self, module: Module, scope: str) -> list[str]:
        """The functions and classes of a module, or of a class in it."""
        self.memory.read(module.path)
        return [
            name.rpartition(".")[2]
            for name, bindings in module.outline["names"].items()
            if name.rpartition(".")[0] == scope
            and any(kind in ("function", "class") for kind, *_ in bindings)
        ]

    def submodules(self, package: Package) -> list[str]:
        self.memory.read("", f"module {posixpath.basename(package.stem)}")
        inside = (path.removeprefix(f"{package.stem}/") for path in self.program.outlines)
        return sorted({path.partition("/")[0].removesuffix(".py") for path in inside if path[0] != "/"})

    def takers(self, key: str, near: str) -> list[Function]:
        """See `Outline.takers`. With no file to be near, all of them."""
        self.memory.read("", f"taker {key}")
        return self._nearest(self.program.takers.get(key, []), near)

    def registered(self, key: str) -> list[tuple[str, str]]:
        """Each file that registers a function by a call, and the name in it. See `Outline.takers`."""
        self.memory.read("", f"taker {key}")
        return self.program.takers.get(key, [])

    def _nearest(self, listed: list[tuple[str, str]], near: str) -> list[Function]:
        """Of functions found by name or type alone, those in the folder nearest to the caller."""
        folder, nearest = near, [] if near else listed
        while listed and folder and not nearest:
            folder = folder.rpartition("/")[0]
            prefix = f"{folder}/"
            nearest = [entry for entry in listed if entry[0].startswith(prefix)]
        return [
            module.function(name, start, end)
            for path, name in nearest
            for module in [self.program.module(path)]
            for kind, start, end, _ in self.bindings(module, name)
            if kind == "function"
        ]
