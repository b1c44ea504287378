"""What is known of a value. Values never change: storing into one makes another."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cache, lru_cache, reduce
from operator import attrgetter
from typing import Any, ClassVar, Literal, NamedTuple, Protocol

from assay.scan.engine import kinds
from assay.scan.engine.program import Class, Function, Package
from assay.scan.engine.results import Place, Step

MAX_TAINTS = 12
MAX_ITEMS = 64
MAX_NESTING = 5
MAX_TARGETS = 40

# In the shape of a string, these stand for text that is not known.
ANYTHING = "\0"
PLAIN = "\1"  # a number, or one of several constants


EVERY_VALUE = "[*]"  # in a taint's key
UNSET: Any = object()

Trail = tuple[Step, "Trail | None"]
# By a taint's key, what checks have ruled out.
Facts = Mapping[str, int]
# What holds if a test is true, and if it is false.
Proof = tuple[Facts, Facts]
Kind = Literal["", "list", "tuple", "dict"]


class Taint(NamedTuple):
    """One piece of input. Its key stays while the whole of it does, so a check on one copy covers all."""

    key: str
    safe: int
    trail: Trail
    hole: Place | None = None  # where it last joined a string
    guesses: int = 0  # how many of its steps were not seen; an unlikely one counts twice

    def guessing(self, step: Step, weight: int = 1) -> Taint:
        return Taint(self.key, self.safe, (step, self.trail), self.hole, self.guesses + weight)

    def forgetting(self, mask: int) -> Taint:
        return Taint(self.key, self.safe & ~mask, self.trail, self.hole, self.guesses)

    def clearing(self, mask: int) -> Taint:
        return Taint(self.key, kinds.settle(self.safe | mask), self.trail, self.hole, self.guesses)

    def after(self, step: Step) -> Taint:
        return Taint(self.key, self.safe, (step, self.trail), self.hole, self.guesses)


class Origin(Protocol):
    has_input: bool


class Scope:
    """A function's variables, as the closures that it makes see them."""

    variables: dict[str, Value]
    facts: Facts
    scope: Scope | None
    run: Origin


class Trait:
    """What a value is to another, such as a URL's host, and so what a test of it proves about that one."""

    carries_input: ClassVar[bool] = False  # as a request does, which is not itself input

    def joined(self, other: Trait) -> Trait:
        """For a value that has this trait on one path, and the other on another."""
        return self

    def when_false(self) -> Facts | None:
        return None

    def when_equal(self, other: Value) -> Facts:
        return {}

    def when_holding(self, member: Value) -> Proof | None:
        return None

    def when_starting(self, prefixes: list[str]) -> Proof:
        return {}, {}

    def when_ending(self, suffixes: list[str]) -> Proof:
        return {}, {}

    def attribute(self, found: Value, name: str) -> Value | None:
        """`found` is the input in the attribute, with nothing more known of it."""
        return None

    def item(self, key: Value, found: Value) -> Value:
        return found

    def element(self, each: Value) -> Value:
        return each


@dataclass(frozen=True)
class Constants(Trait):
    """The string may be any of these. It is surely one of them if its shape is `PLAIN`."""

    options: tuple[str, ...]


@dataclass(frozen=True)
class Classes(Trait):
    """The object may be an instance of any of these."""

    options: tuple[Class, ...]
    are_guessed: bool = False


class Callee(NamedTuple):
    function: Function
    given: tuple[Value, ...] = ()  # `self`, or what `partial` bound
    scope: Scope | None = None


Target = Callee | Class | Package


class Value:
    __slots__ = (
        *("trait", "cls", "const", "deep", "firm", "items", "kind", "name", "nesting", "proves"),
        *("is_carrier", "rest", "tainted", "taints", "targets", "text"),
    )

    def __init__(
        self,
        taints: tuple[Taint, ...] = (),
        const: Any = UNSET,
        firm: bool = True,
        text: str = ANYTHING,
        name: str = "",
        kind: Kind = "",
        cls: Class | None = None,
        targets: tuple[Target, ...] = (),
        items: Mapping[Any, Value] | None = None,
        rest: Value | None = None,
        proves: Proof | None = None,
        trait: Trait | None = None,
    ) -> None:
        self.taints = taints
        self.const = const
        self.firm = firm  # other code cannot have changed the constant, so it may decide a branch
        self.text = text  # its shape as a string
        self.name = name  # how it was reached from an import: `sqlite3.connect().cursor()`
        self.kind = kind
        self.cls = cls  # the scanned class that it is an instance of
        self.targets = targets
        self.items = items  # by position, by key, or by `.attribute`
        self.rest = rest  # the members whose position or key is unknown
        self.proves = proves
        self.trait = trait
        self.deep, self.nesting = taints, 0
        self.is_carrier: bool = trait is not None and trait.carries_input
        self.tainted: bool = bool(taints) or self.is_carrier
        if items or rest:
            for member in items.values() if items and not rest else self.members():
                if member.nesting >= self.nesting:
                    self.nesting = member.nesting + 1
                if member.tainted:
                    self.tainted, self.deep = True, united(self.deep, member.deep)

    def members(self) -> list[Value]:
        return [*(self.items or {}).values(), *([self.rest] if self.rest else [])]

    def but(self, **changes: Any) -> Value:
        fields = list(_fields_of(self))
        for name, value in changes.items():
            fields[_FIELDS[name]] = value
        return Value(*fields)

    def loose(self) -> Value:
        """For a value that was kept where other code can reach it."""
        return constant(self.const, False) if self.firm and self.const is not UNSET else self

    def mapped(self, change: Callable[[Taint], Taint]) -> Value:
        if not self.deep:
            return self
        items = self.items and {key: item.mapped(change) for key, item in self.items.items()}
        taints, rest = tuple([change(taint) for taint in self.taints]), self.rest and self.rest.mapped(change)
        _, const, firm, text, name, kind, cls, targets, _, _, proves, trait = _fields_of(self)
        return Value(taints, const, firm, text, name, kind, cls, targets, items, rest, proves, trait)

    def cleared(self, mask: int) -> tuple[Taint, ...]:
        """All the input in it, with more ruled out."""
        return tuple([taint.clearing(mask) for taint in self.deep])

    def knowing(self, facts: Facts) -> Value:
        for taint in self.deep:
            if facts.get(taint.key, 0) & ~taint.safe:
                return self.mapped(lambda taint: taint.clearing(facts.get(taint.key, 0)))
        return self

    def with_item(self, key: Any, item: Value) -> Value:
        if self.items and len(self.items) >= MAX_ITEMS and key not in self.items:
            return self.with_rest(item)
        return self.but(items={**(self.items or {}), key: storable(item)}, const=UNSET, proves=None)

    def with_rest(self, item: Value) -> Value:
        return self.but(rest=join(self.rest, storable(item)) if self.rest else storable(item), const=UNSET)

    @property
    def string(self) -> str | None:
        return self.const if isinstance(self.const, str) else None

    @property
    def strings(self) -> tuple[str, ...]:
        """The constants that it is known it may be."""
        if isinstance(self.const, str):
            return (self.const,)
        return self.trait.options if isinstance(self.trait, Constants) else ()

    @property
    def classes(self) -> tuple[Class, ...]:
        return self.trait.options if isinstance(self.trait, Classes) else (self.cls,) if self.cls else ()

    @property
    def is_mutable(self) -> bool:
        return self.cls is not None or self.kind in ("list", "dict")

    @property
    def danger(self) -> int:
        return reduce(int.__or__, (~taint.safe for taint in self.deep), 0)


_FIELDS = {name: position for position, name in enumerate(Value.__init__.__annotations__) if name != "return"}
_fields_of = attrgetter(*_FIELDS)
UNKNOWN = Value()
HARMLESS = Value(text=PLAIN)


def steps(trail: Trail | None) -> list[Step]:
    found = []
    while trail:
        found.append(trail[0])
        trail = trail[1]
    return found[::-1]


@lru_cache(maxsize=4096, typed=True)
def constant(value: Any, firm: bool = True) -> Value:
    return Value((), value, firm, value if isinstance(value, str) else PLAIN)


NONE = constant(None)


@cache
def named(name: str) -> Value:
    return Value(name=name) if len(name) < 120 else UNKNOWN


def storable(value: Value) -> Value:
    return Value(value.deep) if value.nesting >= MAX_NESTING else value.loose()


def listed(members: Iterable[Value], kind: Kind = "list", rest: Value | None = None) -> Value:
    every = [storable(member) for member in members]
    if beyond := every[MAX_ITEMS:]:
        rest = join_all([*beyond, *([rest] if rest else [])])
    return Value(kind=kind, items=dict(enumerate(every[:MAX_ITEMS])), rest=rest and storable(rest))


def united(left: tuple[Taint, ...], right: tuple[Taint, ...]) -> tuple[Taint, ...]:
    if not left or not right or left is right:
        return left or right
    merged: dict[object, Taint] = {}
    for taint in left + right:
        slot: object = (taint.key, taint.hole)
        if len(merged) >= MAX_TAINTS and slot not in merged:
            slot = None
        other = merged.get(slot)
        if other is None:
            # No check can vouch for the crowd.
            merged[slot] = taint if slot else Taint("", *taint[1:])
        elif other.safe & ~taint.safe or other.guesses > taint.guesses:
            merged[slot] = Taint(other.key, other.safe & taint.safe, *_worse(other, taint)[2:])
    return tuple(merged.values())


def _worse(a: Taint, b: Taint) -> Taint:
    """The one that can do more harm tells the flow, and of two alike the surer."""
    only_a, only_b = b.safe & ~a.safe & kinds.INPUT, a.safe & ~b.safe & kinds.INPUT
    if bool(only_a) != bool(only_b):
        return a if only_a else b
    return b if b.guesses < a.guesses else a


def part(taints: tuple[Taint, ...], suffix: str) -> Value:
    """Something taken out of input. A check on it says nothing of the rest."""
    if not taints:
        return UNKNOWN
    kept = ~kinds.OF_THE_WHOLE
    return Value(tuple([Taint(t.key + suffix, t.safe & kept, t.trail, None, t.guesses) for t in taints]))


def element(value: Value) -> Value:
    """What iterating gives: for a dictionary, a key."""
    own = [part(value.taints, "[]")] if value.taints else []
    if own and value.trait:
        own = [value.trait.element(own[0])]
    if value.kind == "dict":
        return join_all([*own, *(constant(key, False) for key in value.items or ())])
    if value.string is not None:
        return HARMLESS
    return join_all([*own, *value.members()] if value.kind or value.rest else own)


def join(a: Value, b: Value) -> Value:
    if a is b:
        return a
    if (a is UNKNOWN or a is HARMLESS) and (b is UNKNOWN or b is HARMLESS):
        return UNKNOWN
    if type(a.const) is type(b.const) and a.const is not UNSET and a.const == b.const:
        return b if a.firm else a
    if a.const is None or b.const is None:  # `x = None` before the real value says nothing of its type.
        other = b if a.const is None else a
        proves: Proof | None = other.proves and (other.proves[0], of_its_own(other, other.proves[1]))
        return other.but(const=UNSET, proves=proves) if proves or other.const is not UNSET else other
    items, rest = _joined_members(a, b) if a.items or b.items or a.rest or b.rest else (a.items, None)
    targets = a.targets + tuple([t for t in b.targets if t not in a.targets]) if b.targets else a.targets
    taints, text, name = united(a.taints, b.taints), _joined_text(a.text, b.text), a.name or b.name
    proves = a.proves and b.proves and (either(a.proves[0], b.proves[0]), either(a.proves[1], b.proves[1]))
    kind, trait = a.kind or b.kind, _joined_trait(a, b)
    return Value(
        taints,
        UNSET,
        True,
        text,
        name,
        kind,
        a.cls or b.cls,
        targets[:MAX_TARGETS],
        items,
        rest,
        proves,
        trait,
    )


def _joined_trait(a: Value, b: Value) -> Trait | None:
    if not (a.trait or b.trait or a.cls) and a.const is b.const is UNSET:
        return None
    if a.cls and b.cls and (a.cls is not b.cls or a.trait is not b.trait):
        classes = tuple(dict.fromkeys((*a.classes, *b.classes)))
        if len(classes) > 1:
            return Classes(classes[:MAX_TARGETS])
    left = None if isinstance(a.trait, Constants) else a.trait
    right = None if isinstance(b.trait, Constants) else b.trait
    if left or right:
        return left.joined(right) if left and right else left or right
    options = a.strings + b.strings
    return Constants(tuple(dict.fromkeys(options))[:MAX_TARGETS]) if options else None


def join_all(values: Iterable[Value]) -> Value:
    joined = None
    for value in values:
        joined = value if joined is None else join(joined, value)
    return joined or UNKNOWN


def _joined_members(a: Value, b: Value) -> tuple[dict[Any, Value], Value | None]:
    left, right = a.items or {}, b.items or {}
    items = {key: join(item, right[key]) for key, item in left.items() if key in right}
    odd = {key: item for key, item in (*left.items(), *right.items()) if key not in items}
    loose = [rest for rest in (a.rest, b.rest) if rest]
    if (a.kind or b.kind) in ("list", "tuple"):
        loose += odd.values()
    else:
        items |= {
            key: item.but(const=UNSET) if item.const is not UNSET else item for key, item in odd.items()
        }
    return items, join_all(loose) if loose else None


def shared_start(a: str, b: str) -> str:
    return a[: next((at for at, (x, y) in enumerate(zip(a, b, strict=False)) if x != y), min(len(a), len(b)))]


def _joined_text(a: str, b: str) -> str:
    if a == b:
        return a
    if ANYTHING in (a, b):
        return ANYTHING
    head = shared_start(a, b)
    return head + (ANYTHING if ANYTHING in a[len(head) :] or ANYTHING in b[len(head) :] else PLAIN)


def both(a: Facts, b: Facts) -> Facts:
    """What is known when both are."""
    if not a or not b:
        return a or b
    return {**a, **{key: kinds.settle(mask | a.get(key, 0)) for key, mask in b.items()}}


def either(a: Facts, b: Facts) -> Facts:
    return a if a is b else {key: mask & b[key] for key, mask in a.items() if key in b}


def is_from_unseen_caller(value: Value) -> bool:
    return bool(value.deep) and all(taint.safe & kinds.UNSEEN_CALLER for taint in value.deep)


def of_its_own(value: Value, facts: Facts) -> Facts:
    """The facts about the input that a value holds. They stand even where the value may be `None` instead."""
    return {taint.key: facts[taint.key] for taint in value.taints if taint.key in facts}


def ruling_out(value: Value, mask: int) -> Facts:
    return {taint.key: kinds.settle(mask) for taint in value.taints if taint.key} if mask else {}
