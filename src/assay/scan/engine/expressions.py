"""Evaluating expressions, other than calls."""

import operator
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from assay.scan.engine import annotations, calls, containers, guards, kinds, members, storing, strings
from assay.scan.engine.frames import Frame, Proxy
from assay.scan.engine.program import Function
from assay.scan.engine.sites import Site
from assay.scan.engine.traits import Each, Pieces, Segment, Surplus, Tests, TypeAlias
from assay.scan.engine.values import (
    HARMLESS,
    NONE,
    PLAIN,
    UNKNOWN,
    UNSET,
    Callee,
    Kind,
    Value,
    both,
    constant,
    either,
    element,
    join,
    listed,
    part,
    ruling_out,
    united,
)
from assay.scan.syntax import nodes as n

MAX_UNROLLED = 8
LONG_LITERAL = 20  # no key or URL with a password is shorter

_ARITHMETIC = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "//": operator.floordiv,
    "%": operator.mod,
}


def name(frame: Frame, node: n.Name) -> Value:
    if (value := frame.variables.get(node.id)) is not None:
        return value
    scope = frame.scope
    while scope:
        if (value := scope.variables.get(node.id)) is not None:
            frame.run.has_input = frame.run.has_input or value.tainted
            return value.knowing(scope.facts).loose()
        scope = scope.scope
    value = frame.names.lookup(frame.module, node.id)
    if value.deep:
        frame.run.has_input = True
    return value


def literal(frame: Frame, node: n.Constant) -> Value:
    if frame.is_entry and type(node.value) is str and len(node.value) >= LONG_LITERAL:
        for observe in frame.hooks.literal:
            observe(frame, node)
    return constant(node.value)


def f_string(frame: Frame, node: n.FString) -> Value:
    pieces: list[strings.Piece] = [
        (strings.formatted(frame.evaluate(piece.value), piece.suffix), piece.value)
        if isinstance(piece, n.Field)
        else (constant(piece.value), None)
        for piece in node.parts
    ]
    return strings.concatenate(frame, pieces)


def adjacent(frame: Frame, node: n.Adjacent) -> Value:
    return strings.concatenate(frame, [(frame.evaluate(string), None) for string in node.strings])


def attribute(frame: Frame, node: n.Attribute) -> Value:
    return members.attribute(frame, frame.evaluate(node.base), node.name, node)


def subscript(frame: Frame, node: n.Subscript) -> Value:
    holder = frame.evaluate(node.base)
    if isinstance(node.index, n.Slice):
        return _slice(frame, holder, node.index)
    if holder.name.endswith(".Annotated"):
        return Value(trait=TypeAlias(annotations.instance(frame, node)))
    key = frame.evaluate(node.index)
    for read in frame.hooks.item.find(key.text) if key.text in frame.hooks.item.by_last else ():
        if found := read(frame, holder):
            return found
    if key.taints and not (holder.deep or holder.kind):  # A table may raise for a key that it lacks.
        frame.learn((frame.tested([key], node, f"{n.last_name(node.base)}[...]") or ({}, {}))[0])
    if holder is UNKNOWN:
        return UNKNOWN
    if holder.string is not None:
        with suppress(TypeError, IndexError):
            return constant(holder.string[key.const], holder.firm and key.firm)
        return HARMLESS
    if holder.cls and (holder.tainted or key.tainted):
        getter = members.attribute(frame, holder, "__getitem__", node)
        if getter.targets:
            return calls.call_targets(frame, getter, Site(node, [key]))
    if key.taints and holder.kind == "dict" and holder.items and not holder.deep:
        frame.learn(ruling_out(key, kinds.INPUT))  # Any other key raises.
        frame.examined(key, node, f"{n.last_name(node.base)}[...]")
    frame.read_by(holder, key, node)
    found = containers.item(holder, key, frame.key_suffix(node.index))
    if isinstance(holder.trait, Proxy):
        return holder.trait.keyed(frame, key, found, node)
    return holder.trait.item(key, found) if holder.trait else found


def _slice(frame: Frame, holder: Value, node: n.Slice) -> Value:
    bounds = [frame.evaluate(bound) if bound else NONE for bound in node.bounds]
    if all(bound.const is None or type(bound.const) is int for bound in bounds) and bounds[2].const != 0:
        cut = slice(*(bound.const for bound in bounds))
        if holder.string is not None:
            return constant(holder.string[cut], holder.firm and all(bound.firm for bound in bounds))
        if containers.is_exact(holder):
            return listed(holder.members()[cut], holder.kind)
    if holder.kind in ("list", "tuple"):
        return containers.unordered(holder)
    return (
        part(holder.taints, f"[{frame.text(node)}]")
        if holder.taints
        else HARMLESS
        if holder.string
        else UNKNOWN
    )


def slice_in_a_tuple(frame: Frame, node: n.Slice) -> Value:
    return UNKNOWN


def stray_pair(frame: Frame, node: n.Pair) -> Value:
    """Only where the parser has recovered from an error."""
    return frame.evaluate(node.value)


def starred(frame: Frame, node: n.Starred) -> Value:
    return frame.evaluate(node.value)


def binary(frame: Frame, node: n.Binary) -> Value:
    return operate(
        frame, node.operator, frame.evaluate(node.left), frame.evaluate(node.right), node.left, node.right
    )


def _of_sets(frame: Frame, sign: str, left: Value, right: Value, node: n.Node) -> Value | None:
    """Input that is held against a set of allowed values. None if these are no such sets."""
    for value in (left, right):
        frame.examined(value, node, sign)
    if sign == "-" and left.kind and left.deep and not right.deep:
        return Value(left.deep, trait=Surplus(left))
    if sign == "&" and left.kind and not (left.deep and right.deep):
        return Value(kind="list", rest=HARMLESS)
    return None


def operate(
    frame: Frame, sign: str, left: Value, right: Value, first: n.Node | None, second: n.Node
) -> Value:
    if type(left.const) is type(right.const) is int and sign in _ARITHMETIC and abs(left.const) < 2**64:
        with suppress(ZeroDivisionError):
            return constant(_ARITHMETIC[sign](left.const, right.const), left.firm and right.firm)
    if left is right is UNKNOWN:
        return UNKNOWN
    for model in frame.hooks.operator:
        if result := model(frame, sign, left, right, second):
            return result
    sorts = left.kind, right.kind
    if sign == "+" and ("list" in sorts or "tuple" in sorts):
        return containers.extended(left if left.kind else containers.unordered(left), right)
    if sign == "+" and int not in (type(left.const), type(right.const)):
        return strings.concatenate(frame, [(left, first), (right, second)])
    is_formatting = sign == "%" and (type(right.const) is not int or "%" in left.text)
    if is_formatting:
        return strings.percent(frame, left, right, second)
    if sign == "|" and "dict" in sorts:
        return containers.updated(left.but(kind="dict"), right)
    if sign == "*" and "list" in sorts:
        return containers.unordered(left if left.kind else right)
    if sign in ("-", "&", "^") and (result := _of_sets(frame, sign, left, right, second)):
        return result
    taints = united(left.deep, right.deep)
    if sign in ("*", "|") and (taints or left.text != PLAIN):
        return Value(taints)
    return Value(tuple(taint.clearing(kinds.INPUT) for taint in taints), text=PLAIN) if taints else HARMLESS


def logical(frame: Frame, node: n.Logical) -> Value:
    left, goes_on = frame.evaluate(node.left), node.operator == "and"
    if (known := guards.truth(left)) is not None:
        return frame.evaluate(node.right) if known == goes_on else left
    true, false = guards.proved(left)
    passed, stopped = (true, false) if goes_on else (false, true)
    before, alive = frame.facts, frame.alive
    frame.learn(passed)
    right = frame.evaluate(node.right)
    ends = alive and not frame.alive  # as in `allowed or abort(403)`
    frame.facts, frame.alive = both(before, stopped) if ends else before, alive
    result = left if ends else join(left.knowing(stopped), right)
    later = guards.proved(right)
    if not (passed or stopped or any(later)):
        return result
    through = both(passed, later[not goes_on])
    otherwise = either(stopped, both(passed, later[goes_on]))
    return result.but(proves=(through, otherwise) if goes_on else (otherwise, through))


def comparison(frame: Frame, node: n.Comparison) -> Value:
    left, right = frame.evaluate(node.left), frame.evaluate(node.right)
    if frame.is_entry and right.string and node.operator in ("==", "!="):
        for observe in frame.hooks.comparison:
            observe(frame, node)
    if left.tainted or right.tainted or left.proves or (left.const is not UNSET and right.const is not UNSET):
        _note_comparison(frame, node, left, right)
        return guards.compare(node.operator, left, right)
    return HARMLESS


def _note_comparison(frame: Frame, node: n.Comparison, left: Value, right: Value) -> None:
    if node.operator in ("is", "is not") or right.const in ("", None):
        return
    asks_for_a_key = node.operator.endswith("in") and (right.kind == "dict" or isinstance(right.trait, Proxy))
    for value in (left,) if asks_for_a_key else (left, right):
        frame.examined(value, node, node.operator)


def unary(frame: Frame, node: n.Unary) -> Value:
    value = frame.evaluate(node.value)
    if node.operator == "not":
        return guards.negated(value)
    if node.operator == "await":
        return value
    if node.operator.startswith("yield"):
        frame.yields.append(value if node.operator == "yield" else element(value))
        return UNKNOWN
    return (
        constant(-value.const, value.firm) if node.operator == "-" and type(value.const) is int else HARMLESS
    )


def conditional(frame: Frame, node: n.Conditional) -> Value:
    test = frame.evaluate(node.test)
    if (known := guards.truth(test)) is not None:
        return frame.evaluate(node.then if known else node.otherwise)
    before, alive, results = frame.facts, frame.alive, []
    for facts, arm in zip(guards.proved(test), (node.then, node.otherwise), strict=True):
        frame.learn(facts)
        results.append(frame.evaluate(arm))
        frame.facts, frame.alive = before, alive
    return join(*results)


def sequence(frame: Frame, node: n.Sequence) -> Value:
    kind: Kind = "tuple" if node.kind == "tuple" else "list"
    values = [frame.evaluate(item) for item in node.items]
    if not any(type(item) is n.Starred for item in node.items):
        for observe in frame.hooks.sequence if frame.is_entry else ():
            observe(frame, values)
        return listed(values, kind)
    result = listed([], kind)
    for item, value in zip(node.items, values, strict=True):
        result = containers.extended(result, value if type(item) is n.Starred else listed([value]))
    return result


def dictionary(frame: Frame, node: n.Dictionary) -> Value:
    result = Value(kind="dict", items={})
    for pair in node.pairs:
        value = frame.evaluate(pair.value)
        if pair.key is None:
            result = containers.updated(result, value)
            continue
        key = frame.evaluate(pair.key)
        if key.string and value.deep:
            frame.naming(key.string, value, pair)
        for observe in frame.hooks.dict_entry if frame.is_entry or value.deep else ():
            observe(frame, key, value, pair)
        result = containers.stored(result, key, value)
    return result


def iterated(frame: Frame, node: n.Node) -> Value:
    """Going through an archive or a socket reads input from it."""
    value = frame.evaluate(node)
    return (value.name and members.modelled(frame, value, "__iter__", node)) or value


def each(collection: Value) -> Value:
    """An element. Going through constants is remembered, for tests such as `any(c in name for c in ";|")`."""
    options = list(collection.string or "") or [member.string or "" for member in collection.members()]
    value = element(collection)
    if isinstance(collection.trait, Pieces) and collection.trait.are_segments:
        return value.but(trait=Segment(collection.trait))
    return value.but(trait=Each(tuple(options)), const=UNSET) if options and all(options) else value


def comprehension(frame: Frame, node: n.Comprehension) -> Value:
    variables, facts, alive = frame.variables, frame.facts, frame.alive
    frame.variables = variables.copy()
    collection = iterated(frame, node.clauses[0].value) if node.clauses else UNKNOWN
    if isinstance(node.element, n.Pair) and node.element.key:
        _enter_clauses(frame, node, each(collection))
        key = frame.evaluate(node.element.key)
        result = containers.stored(Value(kind="dict"), Value(key.deep), frame.evaluate(node.element.value))
    elif in_order := _one_by_one(frame, node, collection):
        result = in_order
    else:
        _enter_clauses(frame, node, each(collection))
        value = frame.evaluate(node.element)
        result = listed([], rest=value.but(const=UNSET) if value.const is not UNSET else value)
        if value.proves and len(node.clauses) == 1:
            true, false = (both(known, guards.of_each(collection, known)) for known in value.proves)
            result = result.but(trait=Tests((true, false)))
    frame.variables, frame.facts, frame.alive = variables, facts, alive
    return result


def _enter_clauses(frame: Frame, node: n.Comprehension, first: Value) -> None:
    for position, clause in enumerate(node.clauses):
        if clause.target:
            storing.assign(frame, clause.target, each(iterated(frame, clause.value)) if position else first)
        else:
            frame.learn(guards.proved(frame.evaluate(clause.value))[0])


def _one_by_one(frame: Frame, node: n.Comprehension, collection: Value) -> Value | None:
    """A short list keeps its order, which says what stands before input once the list is joined."""
    members = collection.members()
    if not (collection.deep and containers.is_exact(collection) and 1 < len(members) <= MAX_UNROLLED):
        return None
    if any(clause.target for clause in node.clauses[1:]):
        return None
    facts, results = frame.facts, []
    for member in members:
        _enter_clauses(frame, node, member)
        results.append(frame.evaluate(node.element))
        frame.facts = facts
    return listed(results) if any(result.deep and not result.proves for result in results) else None


def walrus(frame: Frame, node: n.Walrus) -> Value:
    storing.assign(frame, node.target, value := frame.evaluate(node.value))
    return value


def function(frame: Frame, node: n.Function) -> Value:
    """A lambda, or a `def` inside other code."""
    outer = frame.definition.name
    nested = Function(frame.module, f"{outer}.{node.name}" if outer else node.name, node.start, node.end)
    nested.node = node
    callee = Callee(nested, (), frame)
    if frame.is_entry:
        frame.run.closures[node.start] = callee
    if b"nonlocal " in nested.text:
        frame.variables = {name: value.loose() for name, value in frame.variables.items()}
    value = Value(targets=(callee,))
    if node.name != "<lambda>":
        frame.variables[node.name] = value
    return value


SEMANTICS: dict[type, Callable[[Frame, Any], Value]] = {
    n.Name: name,
    n.Constant: literal,
    n.FString: f_string,
    n.Adjacent: adjacent,
    n.Attribute: attribute,
    n.Subscript: subscript,
    n.Slice: slice_in_a_tuple,
    n.Pair: stray_pair,
    n.Starred: starred,
    n.Binary: binary,
    n.Logical: logical,
    n.Comparison: comparison,
    n.Unary: unary,
    n.Conditional: conditional,
    n.Sequence: sequence,
    n.Dictionary: dictionary,
    n.Comprehension: comprehension,
    n.Walrus: walrus,
    n.Function: function,
}
