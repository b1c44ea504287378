"""The code of one function, as a template or a check needs to see it, and edits that fit into it."""

import re
from collections.abc import Iterator
from functools import cached_property

from assay.scan.engine.program import Module
from assay.scan.fixes.facts import WORDS
from assay.scan.syntax import nodes as n
from assay.scan.syntax.edits import Edit

_STATEMENTS = (
    *(n.Expression, n.Assign, n.Augment, n.Exit, n.Assert, n.Import),
    *(n.If, n.Loop, n.Try, n.With, n.Match),
)
_BRANCHING = (n.Branch, n.Conditional, n.Logical)


class NoFix(Exception):
    """A precondition is not shown. The message names it."""


def require(holds: object, missing: str) -> None:
    if not holds:
        raise NoFix(missing)


def is_pure(node: n.Node) -> bool:
    """Whether it can be evaluated twice, or a little later, to the same effect."""
    return not any(
        isinstance(inner, n.Walrus)
        or (isinstance(inner, n.Call) and n.last_name(inner) not in WORDS["pure_calls"])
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


def changed_names(node: n.Node) -> Iterator[str]:
    """What it changes in place, as `name.append(...)` and `name[key] = ...` do."""
    if isinstance(node, n.Assign):
        yield from (n.dotted(t.base) for t in node.targets if isinstance(t, n.Subscript | n.Attribute))
    match node:
        case n.Expression(value=n.Call(callee=n.Attribute() as method)) if (
            method.name in WORDS["mutating_methods"]
        ):
            yield n.dotted(method.base)


def names_in(*roots: n.Node) -> set[str]:
    return {node.id for node in n.walk(*roots) if isinstance(node, n.Name)}


def argument(call: n.Call, position: int | None, *keywords: str) -> n.Node | None:
    if position is not None and position < len(call.arguments):
        return call.arguments[position]
    return next((keyword.value for keyword in call.keywords if keyword.name in keywords), None)


def has_unpacking(call: n.Call) -> bool:
    return any(isinstance(given, n.Starred) for given in call.arguments) or any(
        keyword.name is None for keyword in call.keywords
    )


def outermost_span(module: Module, offset: int) -> tuple[int, int] | None:
    """Of the function around an offset that the file's outline lists."""
    return next(
        ((start, end) for _, start, end in module.outline["functions"] if start <= offset < end), None
    )


class Scope:
    """An outermost function with those nested in it, or else all of a file's code outside functions."""

    def __init__(self, module: Module, span: tuple[int, int] | None) -> None:
        self.module, self.source = module, module.source
        outside = (span for listed in module.outline["statements"].values() for span in listed)
        self.roots = [node for each in ([span] if span else sorted(outside)) for node in module.code(*each)]
        self.nodes = list(n.walk(*self.roots))
        self.parents = {child: node for node in self.nodes for child in n.children(node)}

    def at(self, start: int, end: int) -> n.Node | None:
        """The innermost node with just this span."""
        return self._by_span.get((start, end))

    @cached_property
    def _by_span(self) -> dict[tuple[int, int], n.Node]:
        return {(node.start, node.end): node for node in self.nodes}

    def ancestors(self, node: n.Node) -> Iterator[n.Node]:
        while parent := self.parents.get(node):
            yield (node := parent)

    def statement(self, node: n.Node) -> n.Node:
        return next(
            (outer for outer in (node, *self.ancestors(node)) if isinstance(outer, _STATEMENTS)), node
        )

    def function(self, node: n.Node) -> n.Function | None:
        return next((outer for outer in self.ancestors(node) if isinstance(outer, n.Function)), None)

    def around(self, node: n.Node) -> list[n.Node]:
        """Every node of the innermost function around a node."""
        owner = self.function(node)
        return list(n.walk(owner)) if owner else self.nodes

    def is_conditional(self, node: n.Node) -> bool:
        """Whether a test, other than that for the main module, decides if it runs."""
        return any(
            isinstance(outer, _BRANCHING) and not self.text(outer).startswith("if __name__")
            for outer in self.ancestors(node)
        )

    def conditions(self, node: n.Node) -> set[n.Node]:
        """The branches and loops that decide whether it runs, and how often."""
        return {outer for outer in self.ancestors(node) if isinstance(outer, n.Branch | n.Loop)}

    def text(self, node: n.Node) -> str:
        return self.source.text(node.start, node.end)

    def operand_text(self, node: n.Node) -> str:
        """Bracketed where it could not otherwise stand beside an operator or a comma."""
        loose = n.Binary | n.Conditional | n.Unary | n.Walrus | n.Function | n.Adjacent | n.Sequence
        return f"({self.text(node)})" if isinstance(node, loose) else self.text(node)

    @cached_property
    def _writers(self) -> dict[str, list[n.Node]]:
        """By name, what binds or changes it, in order."""
        found: dict[str, list[n.Node]] = {}
        for node in self.nodes:
            for name in {*bound_names(node), *changed_names(node)}:
                found.setdefault(name, []).append(node)
        return found

    def definitions(self, name: str, use: n.Node) -> list[n.Node]:
        """What may have built a variable by the time of a use, in order. There is none for a global."""
        around = list(self.ancestors(use))
        for clause in (c for outer in around if isinstance(outer, n.Comprehension) for c in outer.clauses):
            if name in bound_names(clause) and clause not in around:
                return [clause]
        for owner in (*(outer for outer in around if isinstance(outer, n.Function)), None):
            own = [node for node in self._writers.get(name, ()) if self._belongs(node, owner)]
            if owner is not self.function(use) and own:  # A closure may run after any of them.
                return own
            if found := self._reaching(own, name, use, around):
                return found
        return []

    def _belongs(self, node: n.Node, owner: n.Function | None) -> bool:
        return self.function(node) is owner and not isinstance(self.parents.get(node), n.Comprehension)

    def _reaching(self, writers: list[n.Node], name: str, use: n.Node, around: list[n.Node]) -> list[n.Node]:
        earlier = [w for w in writers if w.end <= use.start or (w in around and _binds_for_body(w, use))]
        found, since = list[n.Node](), -1
        for node in reversed(earlier):
            found.insert(0, node)
            if _replaces(node, name) and (node in around or self.always_precedes(node, use)):
                since = node.start
                break
        # What comes later in a loop comes earlier in its next round.
        loop_end = max((o.end for o in around if isinstance(o, n.Loop) and o.start > since), default=0)
        return found + [node for node in writers if node not in earlier and node.end <= loop_end]

    def always_precedes(self, node: n.Node, use: n.Node) -> bool:
        around = set(self.ancestors(use))
        while isinstance(parent := self.parents.get(node), n.With) and parent not in around:
            node = parent
        if parent is None or parent not in around:
            return parent is None
        if isinstance(parent, n.Try | n.Loop):
            blocks = [parent.body, parent.otherwise]
            if isinstance(parent, n.Try):
                blocks = [parent.body + parent.otherwise, parent.final]
            return any(node in block and not around.isdisjoint(block) for block in blocks)
        return True

    def built(self, node: n.Node) -> n.Node:
        """The expression itself, or the only one that can have been assigned to the variable."""
        found = self.definitions(node.id, node) if isinstance(node, n.Name) else []
        if len(found) == 1 and isinstance(only := found[0], n.Assign) and only.value:
            return only.value if all(isinstance(target, n.Name) for target in only.targets) else node
        return node

    def uses(self, name: str, definitions: list[n.Node]) -> list[n.Name]:
        """Where a variable is read that one of these statements may have built."""
        return [
            node
            for node in self.nodes
            if isinstance(node, n.Name) and node.id == name and not self._is_target(node)
            if not set(definitions).isdisjoint(self.definitions(name, node))
        ]

    def _is_target(self, node: n.Node) -> bool:
        parent = self.parents.get(node)
        return isinstance(parent, n.Assign | n.Augment) and node is not parent.value

    def unchanged(self, expression: n.Node, until: n.Node) -> bool:
        """Whether an expression would give the same value if it were moved down to another node."""
        if not is_pure(expression) or self.function(expression) is not self.function(until):
            return False
        loops = (o for o in self.ancestors(until) if isinstance(o, n.Loop) and o.start >= expression.end)
        end = max((loop.end for loop in loops), default=self.statement(until).start)
        holders = {n.dotted(node) for node in n.walk(expression)}
        return not any(
            expression.end <= node.start < end for name in holders for node in self._writers.get(name, ())
        )

    def whole_string(self, hole: n.Node) -> n.Node:
        """The expression that builds the string which a value joins."""
        whole = hole
        for outer in self.ancestors(hole):
            if type(outer) in (n.FString, n.Adjacent, n.Binary) or (
                isinstance(outer, n.Call) and n.last_name(outer) in ("format", "join")
            ):
                whole = outer
            elif not isinstance(outer, n.Field | n.Sequence | n.Keyword | n.Pair | n.Dictionary):
                break
        return whole

    def replace(self, node: n.Node, text: str) -> Edit:
        return Edit(node.start, node.end, self.own_line_ends(text))

    def own_line_ends(self, text: str) -> str:
        return re.sub(r"\r?\n", self.source.newline, text)

    def insert_before(self, statement: n.Node, *lines: str) -> Edit:
        """A line that starts with a tab is indented one level more."""
        margin = self._margin(statement)
        level = "\t" if "\t" in margin or (not margin and b"\n\t" in self.source.data) else "    "
        text = "".join(re.sub("^\t", level, line) + f"\n{margin}" for line in lines)
        return Edit(statement.start, statement.start, self.own_line_ends(text))

    def insert_after(self, statement: n.Node, line: str) -> Edit:
        end = self.source.line_end(statement.end)
        rest = self.source.text(statement.end, end).strip()
        require(rest[:1] in ("", "#"), "the statement shares its line with another")
        return Edit(end, end, self.own_line_ends(f"\n{self._margin(statement)}{line}"))

    def _margin(self, statement: n.Node) -> str:
        margin = self.source.text(self.source.line_start(statement.start), statement.start)
        require(not margin.strip(), "the statement shares its line with another")
        return margin

    def add_argument(self, call: n.Call, text: str) -> Edit:
        """After all the others."""
        require(not has_unpacking(call), "the call's arguments are not written out")
        given = [*call.arguments, *call.keywords]
        if not given:
            return Edit(call.end - 1, call.end - 1, text)
        last = max(given, key=lambda node: node.end)
        require(last.end < call.end, "the call takes a generator")
        end = self._outer_end(last, call)
        starts_line = not self.source.text(self.source.line_start(last.start), last.start).strip()
        has_comment = "#" in self.source.text(end, call.end)
        gap = f"\n{self.source.indentation(last.start)}" if starts_line and not has_comment else " "
        return Edit(end, end, self.own_line_ends(f",{gap}{text}"))

    def add_positional(self, call: n.Call, text: str) -> Edit:
        end = self._outer_end(call.arguments[-1], call)
        return Edit(end, end, self.own_line_ends(f", {text}"))

    def _outer_end(self, given: n.Node, call: n.Call) -> int:
        """Where an argument ends, with any brackets around it."""
        closing = re.match(rb"(?:(?:\s|#[^\n]*\n)*\))*", self.source.data[given.end : call.end - 1])
        return given.end + (closing.end() if closing else 0)

    def fresh_name(self, wanted: str) -> str:
        taken = {*self._writers, *names_in(*self.roots), *self.module.outline["names"]}
        return next(name for name in (wanted, *(f"{wanted}_{k}" for k in range(2, 999))) if name not in taken)

    def local_bindings(self, name: str, use: n.Node) -> list[n.Node]:
        """In the functions around a use. Any of them hides a global, even one that comes later."""
        owners = [outer for outer in self.ancestors(use) if isinstance(outer, n.Function)]
        return [
            node
            for node in self._writers.get(name, ())
            if name in bound_names(node) and self.function(node) in owners
        ]


def _binds_for_body(node: n.Node, use: n.Node) -> bool:
    return isinstance(node, n.Branch) or (isinstance(node, n.Loop) and node.value.end <= use.start)


def _replaces(node: n.Node, name: str) -> bool:
    """Whether nothing of the variable's earlier value is left."""
    if isinstance(node, n.Assign):
        return node.value is not None and name in bound_names(node) and name not in names_in(node.value)
    return not isinstance(node, n.Augment | n.Expression | n.Loop)
