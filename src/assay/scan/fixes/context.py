"""A finding with the code around it, and what can be shown of the values there."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from assay.scan.engine.program import Program
from assay.scan.engine.results import Hit, Place
from assay.scan.fixes.facts import WORDS
from assay.scan.fixes.origins import UNKNOWN, Expr, Imported, Tracer
from assay.scan.fixes.scope import NoFix, argument, names_in, require
from assay.scan.syntax import nodes as n
from assay.scan.syntax.edits import Edit

_REQUEST = re.compile(r"(^|\.)request\b")
_REQUEST_TEXT = re.compile(rf"(.*\.)?request\.({'|'.join(WORDS['request_text'])})(\[\]|\.get\(\))")


class Proposal(NamedTuple):
    description: str
    edits: list[Edit]
    confidence: str = "high"


class Context:
    def __init__(self, program: Program, hit: Hit) -> None:
        self.program, self.hit = program, hit
        self.tracer = Tracer(program)
        self.scope = self.tracer.scope(hit.place.path, hit.place.start)

    def at(self, place: Place) -> Expr | None:
        if place.path not in self.program.outlines:
            return None
        scope = self.tracer.scope(place.path, place.start)
        return Expr(scope, node) if (node := scope.at(place.start, place.end)) else None

    def here(self, node: n.Node) -> Expr:
        return Expr(self.scope, node)

    @cached_property
    def call(self) -> n.Call:
        if not isinstance(node := self.scope.at(*self.hit.place[1:]), n.Call):
            raise NoFix("the finding is not at a call")
        return node

    @cached_property
    def operand(self) -> n.Node:
        found = self.at(self.hit.operand)
        if (
            not found
            or found.scope is not self.scope
            or (self.hit.operand == self.hit.place and self.hit.steps)
        ):
            raise NoFix("the argument is not written out in the call")
        return found.node

    @cached_property
    def callees(self) -> set[str]:
        return self.tracer.names(self.here(self.call.callee))

    def require_callee(self, pattern: str, library: str) -> None:
        """A function that only shares a library's name may take other arguments, or treat them otherwise."""
        require(
            self.callees and all(re.fullmatch(pattern, name) for name in self.callees),
            f"`{n.last_name(self.call)}` is not shown to be {library}",
        )

    @cached_property
    def holes(self) -> list[Expr]:
        """Where input joins a string."""
        found = [hole for place in self.hit.holes if (hole := self.at(place))]
        is_here = len(found) == len(self.hit.holes) and all(
            h.scope.module is self.scope.module for h in found
        )
        require(is_here, "the text is built in another file")
        return found

    def is_suspect(self, expr: Expr) -> bool:
        """Whether input comes through a value that joins a string. With no flow known, any variable may."""
        if not self.hit.steps:
            return self.constants(expr) is None and not self.is_number(expr)
        return any(hole.scope is expr.scope and hole.text == expr.text for hole in self.holes)

    def require_plain(self, expr: Expr, syntax: str, language: str) -> None:
        """That it is data on every path: the program puts no `syntax` into it, and does not escape it."""
        for part in self.ingredients(expr):
            is_literal = isinstance(part.node, n.Constant) and isinstance(part.node.value, str)
            if isinstance(part.node, n.Constant) and is_literal and re.search(syntax, part.node.value):
                raise NoFix(f"`{expr.text}` may hold {language} that the program put there")
            if isinstance(part.node, n.Call):
                name = n.last_name(part.node)
                is_encoder = any(word in name.lower() for word in WORDS["encoders"])
                require(not is_encoder, f"`{expr.text}` has been through `{name}`, which may have escaped it")
                # With a flow, the analysis has vouched for each call on the way.
                require(self.hit.steps or name in WORDS["pure_calls"], f"what `{name}` returns is not seen")

    def require_single(self, expr: Expr) -> None:
        """Quoting several arguments would hand the program one where it now gets many."""
        is_several = not WORDS["several_arguments"].isdisjoint(words_in(expr.text)[-1:])
        require(not is_several, f"`{expr.text}` seems to stand for several arguments: quote each of them")

    def require_unguarded(self, value: n.Node) -> None:
        """A second guard beside the program's own is clutter if that works, and hides its fault if not."""
        scope, names, pending = self.scope, set[str](), [value]
        while pending:
            for use in (
                node for node in n.walk(pending.pop()) if isinstance(node, n.Name) and node.id not in names
            ):
                found = [
                    step
                    for step in scope.definitions(use.id, use)
                    if isinstance(step, n.Assign | n.Parameter)
                ]
                names.update([use.id] if found and use.id not in ("self", "request") else [])
                pending += [step.value for step in found if isinstance(step, n.Assign) and step.value]
        tests = (
            node.test
            for node in scope.around(value)
            if isinstance(node, n.Branch | n.Conditional) and node.test
        )
        for call in (node for test in tests for node in n.walk(test) if isinstance(node, n.Call)):
            is_own = any(isinstance(o.node, n.Function) for o in self.tracer.origins(self.here(call.callee)))
            if is_own and call.start < self.call.start and names & names_in(*call.arguments):
                raise NoFix(f"`{n.last_name(call)}` already tests the value, so that is where to mend it")

    def ingredients(self, expr: Expr) -> list[Expr]:
        """Every origin that may become part of a value."""
        found, pending = dict[Expr, None](), [expr]
        while pending:
            for origin in self.tracer.origins(pending.pop()):
                if origin not in found:
                    found[origin] = None
                    pending += map(origin.to, _parts(origin.node))
        return list(found)

    def has_input(self, expr: Expr) -> bool:
        """Whether any part of it comes from a request, or from a caller that is not seen."""
        return any(
            (isinstance(part.node, n.Parameter) and part.node.name not in ("self", "cls"))
            or (isinstance(part.node, Imported) and _REQUEST.search(part.node.name))
            for part in self.ingredients(expr)
        )

    def constants(self, expr: Expr) -> list[object] | None:
        """The literals that it can be, if it can be nothing else."""
        nodes = [origin.node for origin in self.tracer.origins(expr)]
        values = [node.value for node in nodes if isinstance(node, n.Constant)]
        return values if values and len(values) == len(nodes) else None

    def is_request_text(self, origin: Expr) -> bool:
        """Whether it is one value of the query string, the form, the headers or the cookies, as it came."""
        is_converted = isinstance(origin.node, n.Call) and argument(origin.node, 2, "type")
        names = self.tracer.names(origin) or {UNKNOWN}
        return not is_converted and all(_REQUEST_TEXT.fullmatch(name) for name in names)

    def is_text(self, expr: Expr, *, or_none: bool = False) -> bool:
        origins = self.tracer.origins(expr)
        return bool(origins) and all(self._is_text(origin, or_none) for origin in origins)

    def _is_text(self, origin: Expr, or_none: bool) -> bool:
        match node := origin.node:
            case n.Constant(value=None):
                return or_none
            case n.Constant(value=str()) | n.FString() | n.Adjacent():
                return not re.match("(?i)r?b", origin.text)
            case n.Parameter():
                return n.dotted(node.annotation) == "str"
            case n.Subscript():
                return self.is_request_text(origin)
            case n.Call() if self.is_request_text(origin):
                default = argument(node, 1, "default")
                return self.is_text(origin.to(default), or_none=or_none) if default else or_none
            case n.Call():
                return n.last_name(node) in WORDS["give_text"]
        return False

    def is_number(self, expr: Expr) -> bool:
        origins = self.tracer.origins(expr)
        return bool(origins) and all(_is_number(origin.node) for origin in origins)

    def mentioned(self, pattern: str, *, tests: bool = False) -> str:
        """The first text in the scanned files that matches, or nothing."""
        found = self.tracer.mentions(pattern.encode(), tests=tests)
        return next((match[0].decode(errors="replace") for _, match in found), "")


def words_in(code: str) -> list[str]:
    return [word.lower() for word in re.findall("[A-Z]?[a-z]+|[A-Z]+", code)]


def _is_number(node: n.Node) -> bool:
    match node:
        case n.Constant():
            return type(node.value) in (int, float)
        case n.Parameter():
            return n.dotted(node.annotation) in ("int", "float")
        case n.Call():
            converter = argument(node, None, "type") if n.last_name(node) == "get" else node.callee
            return n.dotted(converter) in ("int", "float", "len", "Decimal")
        case n.Binary():
            return node.operator in ("-", "//") or (_is_number(node.left) and _is_number(node.right))
    return False


def _parts(node: n.Node) -> Iterator[n.Node]:
    """What an origin's value is made of. A key, an index or a separator only chooses."""
    match node:
        case n.Call():
            if isinstance(node.callee, n.Attribute):
                yield node.callee.base
            name = n.last_name(node)
            given = [*node.arguments, *(keyword.value for keyword in node.keywords)]
            if name in WORDS["take_a_key_first"]:
                yield from given[1:]
            elif name not in WORDS["take_only_a_choice"]:
                yield from given
        case n.Attribute() | n.Subscript():
            yield node.base
        case n.Comprehension():
            yield node.element
        case n.Assign() | n.Augment() | n.Loop() | n.Clause() | n.Pair():
            yield from [node.value] if node.value else []
        case n.FString() | n.Field() | n.Adjacent() | n.Sequence() | n.Dictionary() | n.Expression():
            yield from n.children(node)
        case n.Binary() if not isinstance(node, n.Comparison):
            yield from (node.left, node.right)
        case n.Unary(operator="-" | "+" | "~"):
            yield node.value
