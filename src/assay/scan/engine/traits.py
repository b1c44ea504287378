"""The traits that Python's own operations give a value."""

from dataclasses import dataclass

from assay.scan.engine import kinds
from assay.scan.engine.program import Class
from assay.scan.engine.values import Constants, Facts, Proof, Trait, Value, element, ruling_out


@dataclass(frozen=True)
class Pieces(Trait):
    """A string after `split` or `partition`, or a path's `parts`."""

    whole: Value
    separator: str | None
    last: tuple[int, ...] = ()  # the indexes of what follows the last separator
    complete: bool = False  # no piece holds the separator
    rooted: bool = False  # the first piece may be the separator itself

    @property
    def are_segments(self) -> bool:
        return self.complete and self.separator == "/"

    def item(self, key: Value, found: Value) -> Value:
        absent = kinds.LACKS.get(self.separator or "", 0) if key.const in self.last else 0
        return found.mapped(lambda taint: taint.clearing(absent)) if absent else found

    def when_holding(self, member: Value) -> Proof | None:
        if self.are_segments and member.const == "..":
            return {}, ruling_out(self.whole, kinds.LACKS[".."])
        return None


def are_segments(value: Value) -> bool:
    return isinstance(value.trait, Pieces) and value.trait.are_segments


@dataclass(frozen=True)
class Segment(Trait):
    """Each segment of a path in turn."""

    of: Pieces


@dataclass(frozen=True)
class Each(Constants):
    """Each of some constants in turn, as in `any(c in name for c in ";|")`."""


@dataclass(frozen=True)
class Tests(Trait):
    """A comprehension of tests, with what holds if all are true and if all are false."""

    proof: Proof


@dataclass(frozen=True)
class Surplus(Trait):
    """`given - allowed`"""

    given: Value

    def when_false(self) -> Facts:
        return ruling_out(element(self.given), kinds.INPUT)


class Generator(Trait):
    pass


class Guessed(Trait):
    """Of a callee: any one of its targets may be meant."""


@dataclass(frozen=True)
class Super(Trait):
    after: Class  # members are looked for in its bases


@dataclass(frozen=True)
class BoundKeywords(Trait):
    """Of `functools.partial`."""

    keywords: dict[str, Value]


@dataclass(frozen=True)
class TypeAlias(Trait):
    meant: Value


@dataclass(frozen=True)
class ListOf(Trait):
    cls: Class

    def element(self, each: Value) -> Value:
        return each.but(cls=self.cls)
