"""What a test proves about input, when it is true and when it is false."""

import operator
import re
from collections.abc import Callable
from contextlib import suppress
from functools import reduce
from itertools import repeat
from typing import Any

from assay.scan.engine import kinds, regexes
from assay.scan.engine.kinds import INPUT, LACKS
from assay.scan.engine.sites import Site
from assay.scan.engine.traits import Each, Segment
from assay.scan.engine.values import (
    ANYTHING,
    HARMLESS,
    PLAIN,
    UNSET,
    Facts,
    Proof,
    Value,
    both,
    constant,
    element,
    ruling_out,
)

_COMPARE: dict[str, Callable[[Any, Any], Any]] = {
    "==": operator.eq,
    "<": operator.lt,
    ">": operator.gt,
    "<=": operator.le,
    ">=": operator.ge,
    "in": lambda member, holder: member in holder,
}
_NEGATED = {"!=": "==", "<>": "==", "not in": "in", "is not": "is"}
_CHARACTER_TESTS = ("isalnum", "isalpha", "isdigit", "isdecimal", "isnumeric", "isidentifier")


def test(true: Facts, false: Facts | None = None) -> Value:
    return Value(text=PLAIN, proves=(true, false or {})) if true or false else HARMLESS


def truth(value: Value) -> bool | None:
    return bool(value.const) if value.firm and value.const is not UNSET and value.const is not ... else None


def proved(value: Value) -> Proof:
    """Input that is false is empty, and so harmless."""
    if value.proves:
        return value.proves
    if not value.taints:
        return {}, {}
    if value.trait and (false := value.trait.when_false()) is not None:
        return {}, false
    return {}, ruling_out(value, INPUT) if value.text == ANYTHING else {}


def negated(value: Value) -> Value:
    if (known := truth(value)) is not None:
        return constant(not known)
    true, false = proved(value)
    return test(false, true)


def compare(sign: str, left: Value, right: Value) -> Value:
    if sign in _NEGATED:
        return negated(compare(_NEGATED[sign], left, right))
    if truth(left) is not None and truth(right) is not None:
        if sign == "is":
            return constant(left.const is right.const) if None in (left.const, right.const) else HARMLESS
        with suppress(TypeError):
            return constant(_COMPARE[sign](left.const, right.const))
    if sign in ("is", "==") and (right.const is None or isinstance(right.const, bool)):
        true, false = proved(left)
        # Only a match object is true whenever it is not None, but only such values prove anything.
        return test(true, false if left.proves else {}) if right.const else test(false, true)
    if isinstance(left.trait, Segment) and ".." in (v.const for v in (right, *right.members())):
        known = ruling_out(left.trait.of.whole, LACKS[".."])
        if not left.trait.of.rooted:
            known = both(known, ruling_out(left, kinds.PATH | LACKS[".."]))
        return test({}, known if sign in ("==", "in") else {})
    if sign == "==":
        return test(both(_equal(left, right), _equal(right, left)))
    if sign == "in":
        return _membership(left, right)
    if sign in ("<=", "<") and left.kind and not right.deep:
        return test(ruling_out(element(left), INPUT))
    return HARMLESS


def is_chosen(value: Value) -> bool:
    """Whether a folder or a list is itself in doubt. The one that a library's caller gives is not."""
    return any(not taint.safe & kinds.WHOLE for taint in value.deep)


def _equal(value: Value, other: Value) -> Facts:
    if value.kind == "tuple" and not other.deep:
        others = other.members() if len(other.members()) == len(value.members()) else repeat(HARMLESS)
        return reduce(both, map(_equal, value.members(), others), {})
    if other.deep:
        # `name == os.path.basename(name)` or `name == secure_filename(name)`
        same = {taint.key: taint.safe for taint in other.taints}
        facts: Facts = {t.key: same[t.key] & ~kinds.RANDOM for t in value.taints if t.key in same}
    else:
        facts = ruling_out(value, INPUT)
    return both(facts, value.trait.when_equal(other)) if value.trait else facts


def _membership(member: Value, holder: Value) -> Value:
    if holder.deep:
        if holder.trait and (proof := holder.trait.when_holding(member)):
            return test(*proof)
        if member.taints and not is_chosen(holder):
            return test(ruling_out(member, INPUT))
        return test({}, ruling_out(holder, _refused(member)))
    if holder.string is not None:
        return test(ruling_out(member, kinds.ALPHANUMERIC & ~kinds.lacking(holder.string)))
    return test(_equal(member, HARMLESS))


def _refused(text: Value) -> int:
    """What is ruled out when a text is absent, or each of those that a loop goes through."""
    if isinstance(text.trait, Each):
        return sum({LACKS.get(option, 0) for option in text.trait.options})
    return LACKS.get(text.string or "", 0)


def contained(path: Value) -> Facts:
    """A path is inside a folder. That means nothing while it may hold `..`."""
    resolved = kinds.NORMALIZED | LACKS[".."]
    return {taint.key: kinds.settle(kinds.CONTAINED) for taint in path.taints if taint.safe & resolved}


def method(site: Site, receiver: Value) -> Value | None:
    """None if the method is no test."""
    name, first = site.method, site.get(0)
    if name in _CHARACTER_TESTS:
        return test(ruling_out(receiver, kinds.ALPHANUMERIC))
    if not first or is_chosen(first):
        return HARMLESS if name in ("startswith", "endswith") else None
    if name == "issubset":
        return test(ruling_out(element(receiver), INPUT))
    options = [option.text for option in first.members() or [first]]
    if name == "startswith":
        return _starts_with(receiver, options)
    if name == "endswith":
        return test(*receiver.trait.when_ending(options)) if receiver.trait else HARMLESS
    return None


def _starts_with(value: Value, prefixes: list[str]) -> Value:
    true: Facts = {}
    if all(prefix.endswith("/") and len(prefix) > 1 for prefix in prefixes):
        true = contained(value)
    if all(re.match(r"\w+://[^/]+/|/[^/\\]|\0/", prefix) for prefix in prefixes):
        true = both(true, ruling_out(value, kinds.URL))
    if all(prefix[:1] not in ("", "-", ANYTHING) for prefix in prefixes):
        true = both(true, ruling_out(value, kinds.ARGUMENT | (kinds.ONE_SLASH if prefixes == ["/"] else 0)))
    absent = {
        "/": kinds.NOT_ABSOLUTE,
        "//": kinds.NO_HOST,
        "///": kinds.NO_THREE_SLASHES,
        "\\": kinds.NO_LEADING_BACKSLASH,
        "/\\": kinds.NO_BACKSLASH_HOST,
        "-": kinds.ARGUMENT,
        "=": kinds.CSV,
    }
    false = ruling_out(value, sum(absent.get(prefix, 0) for prefix in set(prefixes)))
    if "//" in prefixes:
        flipped = (taint.key for taint in value.taints if taint.safe & kinds.BACKSLASH_AS_SLASH)
        false = both(false, dict.fromkeys(flipped, kinds.NO_BACKSLASH_HOST))
    if {"..", "../"} & set(prefixes):  # A normalised path has its `..` at the start, or nowhere.
        false = both(false, {t.key: LACKS[".."] for t in value.taints if t.safe & kinds.NORMALIZED})
    also_true, also_false = value.trait.when_starting(prefixes) if value.trait else ({}, {})
    return test(both(true, also_true), both(false, also_false))


def matching(pattern: str, function: str, subject: Value) -> Proof:
    absent = regexes.removed_by(pattern) if function == "search" else 0
    return ruling_out(subject, regexes.proved_by(pattern, function)), ruling_out(subject, absent)


def of_each(collection: Value, facts: Facts) -> Facts:
    """What holds of a collection once `facts` hold for every element. For a string those are characters."""
    found = {key: facts[key] for taint in element(collection).taints if (key := taint.key) in facts}
    for taint in collection.taints if collection.kind != "dict" else ():
        if (mask := found.get(taint.key + "[]", 0)) & INPUT != INPUT:
            found[taint.key] = kinds.settle(mask & kinds.ALPHANUMERIC)
    return found
