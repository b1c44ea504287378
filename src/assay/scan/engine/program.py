"""The scanned files as modules, classes and functions. Code is lowered when it is first asked for."""

from __future__ import annotations

import posixpath
import re
import sys
from collections import Counter
from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple

from assay.scan.engine.results import Definition
from assay.scan.syntax import nodes as n
from assay.scan.syntax.outline import Outline
from assay.scan.syntax.parser import parseable
from assay.scan.syntax.source import Source
from assay.scan.syntax.statements import lower

_QUOTED_IN_SQL = re.compile(rb"""(?is)\b(where|values|set)\b.{0,400}?'%?(\{|%s|" *\+)""")
_REQUEST = re.compile(rb"request\b")
_NONE = frozenset[str]()
_TEST = re.compile(
    r"(^|/)(tests?|testing|test_\w+|\w+_tests)/|(^|/)(test_[^/]*|[^/]*_tests?|tests?|conftest)\.py$"
)


_SEPARATORS = bytes(code if chr(code).isalnum() or code == 95 or code > 127 else 32 for code in range(256))


def words(text: bytes) -> list[bytes]:
    return text.translate(_SEPARATORS).split()


class Output(NamedTuple):
    """`{{ user.name }}` in a template, with `name` as `user.name` and loop variables traced back."""

    name: str
    start: int
    end: int
    raw: bool  # not escaped, even where escaping is on


class Template(NamedTuple):
    outputs: list[Output]
    includes: list[str]


class Surroundings(NamedTuple):
    """What is known besides the Python files."""

    templates: dict[str, Template]  # by path, each with its raw outputs alone
    operations: frozenset[str]  # the functions that an API's spec names
    frameworks: frozenset[str]  # packages that serve requests
    source_packages: frozenset[str]  # code that imports none, and never speaks of a request, has no source
    words: dict[bytes, bytes]  # of all files, so that each is held once


class Module:
    def __init__(
        self, path: str, source: Source, outline: Outline, name: str, inside: str, around: Surroundings
    ) -> None:
        self.path, self.source, self.outline, self.name = path, source, outline, name
        self.inside = inside  # the path within what was given to scan
        self.is_test = _TEST.search(inside) is not None
        self.packages = frozenset(outline["packages"])
        self.is_web = not around.frameworks.isdisjoint(self.packages)
        self.near_input = outline["mentions_input"] or not around.source_packages.isdisjoint(self.packages)
        self._words = around.words
        self._data = parseable(source)
        self._functions: dict[int, Function] = {}
        self._classes: dict[str, Class] = {}

    @cached_property
    def vocabulary(self) -> frozenset[bytes]:
        found = set(words(self.source.data))
        return frozenset(map(self._words.setdefault, found, found))

    def code(self, start: int, end: int) -> list[n.Node]:
        if (code := self.source.code.get((start, end))) is None:
            code = self.source.code[start, end] = lower(self._data, start, end)
        return code

    def function(self, name: str, start: int, end: int) -> Function:
        if (function := self._functions.get(start)) is None:
            owner = name.rpartition(".")[0]
            function = Function(self, name, start, end, self.cls(owner) if owner else None)
            self._functions[start] = function
        return function

    def classes(self) -> list[Class]:
        return [
            self.cls(name) for name, bindings in self.outline["names"].items() if bindings[-1][0] == "class"
        ]

    def class_at(self, offset: int) -> Class | None:
        """The innermost one around an offset."""
        spans = ((name, bindings[-1]) for name, bindings in self.outline["names"].items())
        around = [name for name, (kind, start, end, _) in spans if kind == "class" and start <= offset < end]
        return self.cls(around[-1]) if around else None

    def cls(self, name: str) -> Class:
        return self._classes.get(name) or self._classes.setdefault(name, Class(self, name))


class Class:
    def __init__(self, module: Module, name: str) -> None:
        self.module, self.name = module, name


def _decorators(text: bytes) -> frozenset[str]:
    return frozenset(name.decode() for name in re.findall(rb"@(?:\w+\.)*(\w+)", text.partition(b"def ")[0]))


class Function:
    def __init__(self, module: Module, name: str, start: int, end: int, owner: Class | None = None) -> None:
        self.module, self.name, self.owner = module, name, owner
        self.last_name = name.rpartition(".")[2]
        self.definition = Definition(module.path, start, end, name)
        self.text = text = module.source.data[start:end]
        # Their last names. They are read from the text, so that a function need not be lowered for it.
        self.decorators = _decorators(text) if text[:1] == b"@" else _NONE

    @cached_property
    def node(self) -> n.Function:
        _, start, end, _ = self.definition
        found = (node for node in self.module.code(start, end) if isinstance(node, n.Function))
        return next(found, None) or n.Function(start, end, self.name, [], [], [])

    @cached_property
    def quotes_a_value_in_sql(self) -> bool:
        """That is wrong unless every caller is known to pass something harmless."""
        return b"execute" in self.text and _QUOTED_IN_SQL.search(self.text) is not None

    @property
    def speaks_of_a_request(self) -> bool:
        return _REQUEST.search(self.text) is not None

    @property
    def returns(self) -> bool:
        return b"return " in self.text or b"yield " in self.text or b"return(" in self.text


class Package(NamedTuple):
    """What an import names: a file, a folder of further modules, or both."""

    stem: str  # the path without `.py` or `/__init__.py`
    file: str | None


class Program:
    """Paths are absolute, with forward slashes. `inside` gives each one relative to what was scanned."""

    def __init__(
        self,
        sources: Mapping[str, Source],
        outlines: Mapping[str, Outline],
        inside: Mapping[str, str],
        packages: frozenset[str],
        surroundings: Surroundings,
    ) -> None:
        self.sources, self.outlines, self.inside = sources, outlines, inside
        self.packages, self.surroundings = packages, surroundings  # `packages`: folders with an __init__.py
        self.frameworks = surroundings.frameworks
        self._modules: dict[str, Module] = {}
        self._top_levels: dict[tuple[str, str], Package | None] = {}

    def patched(self, path: str, source: Source, outline: Outline) -> Program:
        """The same program with one file's text replaced."""
        sources, outlines = {**self.sources, path: source}, {**self.outlines, path: outline}
        program = Program(sources, outlines, self.inside, self.packages, self.surroundings)
        program._modules = {other: module for other, module in self._modules.items() if other != path}
        program.stems, program.methods, program.takers = self.stems, self.methods, self.takers
        program.calls, program.serves = self.calls, self.serves
        return program

    def module(self, path: str) -> Module:
        if (module := self._modules.get(path)) is None:
            module = Module(
                path,
                self.sources[path],
                self.outlines[path],
                self.name_of(path),
                self.inside[path],
                self.surroundings,
            )
            self._modules[path] = module
        return module

    def name_of(self, path: str) -> str:
        folder, last = posixpath.split(path.removesuffix(".py"))
        names = [] if last == "__init__" else [last]
        while folder in self.packages and folder != "/":
            folder, last = posixpath.split(folder)
            names.insert(0, last)
        return ".".join(names)

    @cached_property
    def stems(self) -> dict[str, set[str]]:
        """Every module and folder, by its last name."""
        found: dict[str, set[str]] = {}
        for path in self.outlines:
            stem = path.removesuffix(".py")
            while (last := posixpath.basename(stem)) and stem not in found.setdefault(last, set()):
                found[last].add(stem)
                stem = posixpath.dirname(stem)
        return found

    @cached_property
    def methods(self) -> dict[str, list[tuple[str, str]]]:
        found: dict[str, list[tuple[str, str]]] = {}
        for path, outline in self.outlines.items():
            for name, _, _ in outline["functions"]:
                if "." in name:
                    found.setdefault(name.rpartition(".")[2], []).append((path, name))
        return found

    @cached_property
    def takers(self) -> dict[str, list[tuple[str, str]]]:
        found: dict[str, list[tuple[str, str]]] = {}
        for path, outline in self.outlines.items():
            for annotation, names in outline["takers"].items():
                found.setdefault(annotation, []).extend((path, name) for name in names)
        return found

    @cached_property
    def calls(self) -> Counter[str]:
        found = Counter[str]()
        for path, outline in self.outlines.items():
            if not _TEST.search(self.inside[path]):
                found.update([*outline["calls"].split(), *outline["mentions"]])
        return found

    @cached_property
    def serves(self) -> bool:
        servers = self.frameworks | {"socketserver", "http", "BaseHTTPServer", "wsgiref"}
        return any(not servers.isdisjoint(outline["packages"]) for outline in self.outlines.values())

    def package(self, stem: str) -> Package | None:
        file = next((path for path in (f"{stem}/__init__.py", f"{stem}.py") if path in self.outlines), None)
        return Package(stem, file) if file or stem in self.stems.get(posixpath.basename(stem), ()) else None

    def import_root(self, target: str, importer: str) -> tuple[str, Package | None, list[str]]:
        """Its first name, which a relative one lacks, the package that it starts at, and its other names."""
        names = target.lstrip(".").split(".")
        if not (dots := len(target) - len(target.lstrip("."))):
            return names[0], self._top_level(names[0], importer), names[1:]
        folder = importer.rsplit("/", dots)[0] or "/"
        return "", self.package(folder) or Package(folder, None), list(filter(None, names))

    def _top_level(self, name: str, importer: str) -> Package | None:
        """What `import name` finds. `sys.path` is unknown, so the nearest candidate is taken."""
        if name in sys.stdlib_module_names:
            return None
        # Files in one folder agree, but for the one that has this very name.
        key = (
            name,
            importer if importer.endswith((f"/{name}.py", "/__init__.py")) else posixpath.dirname(importer),
        )
        if key not in self._top_levels:
            self._top_levels[key] = self._nearest(name, importer)
        return self._top_levels[key]

    def _nearest(self, name: str, importer: str) -> Package | None:
        ranked = []
        for stem in self.stems.get(name, ()):
            folder, package = posixpath.dirname(stem), self.package(stem)
            beside, nested = importer.startswith(folder.rstrip("/") + "/"), folder in self.packages
            # Inside a package a neighbour is not importable by its bare name, unless it is run as a script.
            if package and (beside or (package.file and not nested)) and (package.file != importer):
                if name in self.frameworks and (nested or not package.file):
                    continue
                nearness = len(posixpath.commonpath([folder, importer]))
                ranked.append((not package.file, nested, not beside, -nearness, stem, package))
        return min(ranked)[-1] if ranked else None
