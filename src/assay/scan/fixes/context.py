"""The code around a finding, as a template or a check needs to see it."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from assay.scan.engine.program import Program
from assay.scan.engine.results import Hit, Place
from assay.scan.fixes.edits import Edit
from assay.scan.syntax import nodes as n
from assay.scan.syntax.source import Source

_STATEMENTS = (
    n.Expression,
    n.Assign,
    n.Augment,
    n.Exit,
    n.Assert,
    n.Import,
    n.If,
    n.Loop,
    n.Try,
    n.With,
    n.Match,
)
_COMPOUND = (n.If, n.Loop, n.Try, n.With, n.Match, n.Function, n.Class)
# Calls that can be made twice, or a little later, to the same effect.
_PURE = frozenset(
    [
        "str",
        "int",
        "float",
        "len",
        "repr",
        "get",
        "getlist",
        "strip",
        "lstrip",
        "rstrip",
        "lower",
        "upper",
        "title",
        "replace",
        "split",
        "format",
        "join",
        "Path",
        "get_argument",
        "dirname",
        "abspath",
        "realpath",
        "normpath",
        "expanduser",
        "resolve",
        "joinpath",
        "unquote",
        "unquote_plus",
        "decode",
    ]
)


class NoFix(Exception):
    """No safe edit is known. The message says why."""


class Proposal(NamedTuple):
    description: str
    edits: list[Edit]
    confidence: str = "high"


def outermost(program: Program, path: str, offset: int) -> list[n.Node]:
    """The function around an offset that the file's outline lists, or else the code outside functions."""
    module = program.module(path)
    for _, start, end in module.outline["functions"]:
        if start <= offset < end:
            return module.code(start, end)
    spans = sorted(span for listed in module.outline["statements"].values() for span in listed)
    return [statement for span in spans for statement in module.code(*span)]


def is_pure(node: n.Node) -> bool:
    return not any(
        isinstance(inner, n.Walrus)
        or (isinstance(inner, n.Call) and n.last_name(inner) not in _PURE)
        or (isinstance(inner, n.Unary) and inner.operator.startswith(("await", "yield")))
        for inner in n.walk(node)
    )


def bound_names(node: n.Node) -> Iterator[str]:
    """What this very node binds."""
    targets: list[n.Node | None] = []
    match node:
        case n.Assign():
            targets += node.targets
        case n.Augment() | n.Loop() | n.Clause() | n.Walrus():
            targets.append(node.target)
        case n.Import():
            yield from (name for name, _ in node.names)
        case n.Function() | n.Class() | n.Parameter():
            yield node.name
        case n.Branch():
            yield from node.binds
    for target in targets:
        if isinstance(target, n.Name | n.Sequence):
            yield from (inner.id for inner in n.walk(target) if isinstance(inner, n.Name))


class Context:
    def __init__(self, program: Program, hit: Hit) -> None:
        self.program, self.hit = program, hit
        self.module = program.module(hit.place.path)
        self.source: Source = self.module.source
        self.roots = outermost(program, hit.place.path, hit.place.start)
        self.nodes = list(n.walk(*self.roots))
        self.parents = {child: node for node in self.nodes for child in n.children(node)}

    def at(self, place: Place) -> n.Node | None:
        """The innermost node with just this span."""
        same = (node for node in reversed(self.nodes) if (node.start, node.end) == place[1:])
        return next(same, None) if place.path == self.module.path else None

    @cached_property
    def call(self) -> n.Call:
        if not isinstance(node := self.at(self.hit.place), n.Call):
            raise NoFix("the finding is not at a call")
        return node

    @cached_property
    def operand(self) -> n.Node:
        if not (node := self.at(self.hit.operand)) or (node is self.at(self.hit.place) and self.hit.steps):
            raise NoFix("the argument is not written out in the call")
        return node

    def ancestors(self, node: n.Node) -> Iterator[n.Node]:
        while parent := self.parents.get(node):
            yield (node := parent)

    def statement(self, node: n.Node) -> n.Node:
        return next(
            (outer for outer in (node, *self.ancestors(node)) if isinstance(outer, _STATEMENTS)), node
        )

    def scope(self, node: n.Node) -> list[n.Node]:
        """Every node of the innermost function around a node."""
        function = next((outer for outer in self.ancestors(node) if isinstance(outer, n.Function)), None)
        return list(n.walk(function)) if function else self.nodes

    def text(self, node: n.Node) -> str:
        return self.source.text(node.start, node.end)

    def operand_text(self, node: n.Node) -> str:
        """Bracketed where it could not otherwise stand beside an operator or a comma."""
        loose = isinstance(
            node, n.Binary | n.Conditional | n.Unary | n.Walrus | n.Function | n.Adjacent | n.Sequence
        )
        return f"({self.text(node)})" if loose else self.text(node)

    def definitions(self, name: str, use: n.Node) -> list[n.Node]:
        """The statements that may have built a variable by the time of a use, in order."""
        around, statement = set(self.ancestors(use)), self.statement(use)
        found: list[n.Node] = []
        for node in reversed(self.scope(use)):
            if node.start >= statement.start or not (name in bound_names(node) or _changes(node, name)):
                continue
            found.insert(0, node)
            builds_on = isinstance(node, n.Augment | n.Expression) or (
                isinstance(node, n.Assign) and node.value and name in names_in(node.value)
            )
            if not builds_on and self.always_precedes(node, use, around):
                break
        return found

    def always_precedes(self, node: n.Node, use: n.Node, around: set[n.Node] | None = None) -> bool:
        parent = self.parents.get(node)
        while isinstance(parent, n.With) and parent not in (around or set(self.ancestors(use))):
            parent = self.parents.get(parent)
        return parent is None or parent in (around or set(self.ancestors(use)))

    def built(self, node: n.Node) -> n.Node:
        """The expression itself, or the only one that can have been assigned to the variable."""
        found = self.definitions(node.id, node) if isinstance(node, n.Name) else []
        if len(found) == 1 and isinstance(only := found[0], n.Assign) and only.value:
            return only.value if all(isinstance(target, n.Name) for target in only.targets) else node
        return node

    def unchanged(self, expression: n.Node, until: n.Node) -> bool:
        """Whether an expression would give the same value if it were moved down to another node."""
        names = names_in(expression)
        between = (
            node for node in self.scope(until) if expression.end <= node.start and node.end <= until.start
        )
        return is_pure(expression) and not any(
            not names.isdisjoint(bound_names(node)) or any(_changes(node, name) for name in names)
            for node in between
        )

    def whole_string(self, hole: n.Node) -> n.Node:
        """The expression that builds the string which a value joins."""
        whole = hole
        for outer in self.ancestors(hole):
            builds = isinstance(outer, n.FString | n.Adjacent | n.Binary) or (
                isinstance(outer, n.Call) and n.last_name(outer) in ("format", "join")
            )
            if builds:
                whole = outer
            elif not isinstance(outer, n.Field | n.Sequence | n.Keyword | n.Pair | n.Dictionary):
                break
        return whole

    def where_built(self) -> "Context | None":
        """For text that another function of this file builds in one expression: that, as the operand."""
        holes = self.hit.holes
        if not holes or any(self.at(hole) or hole.path != self.module.path for hole in holes):
            return None
        other = Context(self.program, self.hit._replace(place=holes[0]))
        wholes = {other.whole_string(node) if (node := other.at(hole)) else None for hole in holes}
        if len(wholes) > 1 or not (whole := wholes.pop()):
            return None
        other.operand = whole
        return other

    def is_suspect(self, node: n.Node) -> bool:
        """Whether input comes through an expression. With no flow known, any variable may bring it."""
        if not self.hit.holes:
            return not (isinstance(node, n.Constant) or n.last_name(node).isupper())
        return self.text(node) in {
            self.source.text(*hole[1:]) for hole in self.hit.holes if hole.path == self.module.path
        }

    def replace(self, node: n.Node, text: str) -> Edit:
        return Edit(node.start, node.end, self.own_line_ends(text))

    def own_line_ends(self, text: str) -> str:
        return re.sub(r"\r?\n", self.source.newline, text)

    def insert_before(self, statement: n.Node, *lines: str) -> Edit:
        """A line that starts with a tab is indented one level more."""
        margin = self._margin(statement)
        level = "\t" if "\t" in margin or (not margin and b"\n\t" in self.source.data) else "    "
        text = "".join(
            f"{line.replace(chr(9), level, 1) if line[0] == chr(9) else line}\n{margin}" for line in lines
        )
        return Edit(statement.start, statement.start, self.own_line_ends(text))

    def insert_after(self, statement: n.Node, line: str) -> Edit:
        end = self.source.line_end(statement.end)
        if self.source.text(statement.end, end).strip()[:1] not in ("", "#"):
            raise NoFix("the statement shares its line with another")
        return Edit(end, end, self.own_line_ends(f"\n{self._margin(statement)}{line}"))

    def _margin(self, statement: n.Node) -> str:
        margin = self.source.text(self.source.line_start(statement.start), statement.start)
        if margin.strip():
            raise NoFix("the statement shares its line with another")
        return margin

    def add_argument(self, call: n.Call, text: str) -> Edit:
        """A keyword argument, after all the others."""
        given = [*call.arguments, *call.keywords]
        inside = self.source.text(call.callee.end, call.end - 1)
        if not given:
            return Edit(call.end - 1, call.end - 1, text)
        last = max(given, key=lambda node: node.end)
        if isinstance(last, n.Comprehension) and last.end == call.end:
            raise NoFix("the call takes a generator")
        end = self.outer_end(last, call)
        alone = (
            "\n" in inside and not self.source.text(self.source.line_start(last.start), last.start).strip()
        )
        gap = (
            f"\n{self.source.indentation(last.start)}"
            if alone and "#" not in self.source.text(end, call.end)
            else " "
        )
        return Edit(end, end, self.own_line_ends(f",{gap}{text}"))

    def outer_end(self, argument: n.Node, call: n.Call) -> int:
        """Where an argument ends, with any brackets around it."""
        closing = re.match(rb"(?:(?:\s|#[^\n]*\n)*\))*", self.source.data[argument.end : call.end - 1])
        return argument.end + (closing.end() if closing else 0)

    @cached_property
    def local_names(self) -> set[str]:
        return {name for node in self.nodes for name in bound_names(node)}

    def fresh_name(self, wanted: str) -> str:
        taken = self.local_names | names_in(*self.roots)
        return next(name for name in (wanted, *(f"{wanted}_{k}" for k in range(2, 999))) if name not in taken)

    def importing(self, module: str, use: n.Node) -> list[Edit]:
        """Makes a module available under its own name."""
        name = module.partition(".")[0]
        for node in self.scope(use):
            if name in bound_names(node) and any(
                isinstance(outer, n.Function) for outer in self.ancestors(node)
            ):
                if isinstance(node, n.Import) and node.end <= use.start and self.always_precedes(node, use):
                    if self._imports(node.start, node.end, module):
                        return []
                elif self._is_local(node, use):
                    raise NoFix(f"the name `{name}` is taken")
        bindings = self.module.outline["names"].get(name, [])
        if any(kind != "import" or target != name for kind, _, _, target in bindings):
            raise NoFix(f"the name `{name}` is taken")
        margins = (b[1:3] for b in bindings if b[2] <= use.start and self.source.line_start(b[1]) == b[1])
        if any(self._imports(start, end, module) for start, end in margins):
            return []
        position = self._import_position(module)
        return [Edit(position, position, f"import {module}{self.source.newline}")]

    def _is_local(self, node: n.Node, use: n.Node) -> bool:
        owner = next(outer for outer in self.ancestors(node) if isinstance(outer, n.Function))
        return owner in self.ancestors(use)

    def _imports(self, start: int, end: int, module: str) -> bool:
        statement = self.source.text(start, end)
        return (
            statement.startswith("import")
            and re.search(rf"[ ,]{re.escape(module)}\b(?! +as)", statement) is not None
        )

    def _import_position(self, module: str) -> int:
        """Among the first imports, in alphabetical order if they are in it. Never before `__future__`."""
        outline, data = self.module.outline, self.source.data
        starts = {b[1] for bindings in outline["names"].values() for b in bindings if b[0] != "setter"}
        starts |= {start for start, _ in outline["statements"].get("", ())}
        for start in sorted(start for start in starts if self.source.line_start(start) == start):
            plain = re.match(rb"import (\w+)", data[start : start + 80])
            following = data[self.source.line_end(start) :].lstrip(b"\r")[1:8]
            if not (plain and plain[1].decode() < module and following.startswith((b"import ", b"from "))):
                return start
        raise NoFix("there is no place for an import")


def names_in(*roots: n.Node) -> set[str]:
    return {node.id for node in n.walk(*roots) if isinstance(node, n.Name)}


def _changes(node: n.Node, name: str) -> bool:
    """As `name.append(...)` and `name[key] = ...` do."""
    if isinstance(node, n.Assign):
        return any(
            isinstance(t, n.Subscript | n.Attribute) and n.dotted(t.base) == name for t in node.targets
        )
    call = node.value if isinstance(node, n.Expression) else None
    callee = call.callee if isinstance(call, n.Call) else None
    changing = ("append", "extend", "insert", "write", "update", "pop", "add", "clear", "remove")
    return isinstance(callee, n.Attribute) and callee.name in changing and n.dotted(callee.base) == name
