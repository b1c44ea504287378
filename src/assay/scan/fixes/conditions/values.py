"""A patch may check, convert or escape a value. It may not compute another, or ask for another thing."""

from assay.scan.fixes.change import Change
from assay.scan.fixes.facts import FACTS
from assay.scan.fixes.scope import require
from assay.scan.syntax import nodes as n


def require_nothing_computed(change: Change) -> None:
    old, new = change.old.scope, change.new
    before, in_guards = {old.text(node) for node in old.nodes}, set(n.walk(*change.guards))
    for node in new.scope.nodes:
        is_added = node not in in_guards and new.scope.text(node) not in before
        if is_added and _computes(change, node):
            require(not new.has_input(new.here(node)), f"`{new.scope.text(node)}` is another value")


def _computes(change: Change, node: n.Node) -> bool:
    new = change.new
    match node:
        case n.Binary(operator=sign, left=left, right=right):
            are_numbers = [new.is_number(new.here(side)) for side in (left, right)]
            return all(are_numbers) or (sign not in ("+", "%", "/", "*") and any(are_numbers))
        case n.Call() if n.last_name(node) == "len":
            # It may count the placeholders.
            holder = new.scope.parents[node]
            return (
                not (isinstance(holder, n.Binary) and holder.operator == "*")
                and n.last_name(holder) != "range"
            )
        case n.Subscript(base=base, index=index):
            return isinstance(index, n.Slice) or new.is_text(new.here(base)) or n.last_name(base) == "split"
        case n.Unary(operator="-" | "~"):
            return True
    return False


def require_same_settings(change: Change) -> None:
    """A literal that the operation is newly given, such as the mode of `open`, changes what it does."""
    old, call = change.original, change.successors[-1]
    if not isinstance(old, n.Call) or not isinstance(call, n.Call) or n.last_name(old) != n.last_name(call):
        return
    given = [*enumerate(call.arguments), *((one.name, one.value) for one in call.keywords)][1:]
    was = {change.old.scope.text(node) for node in (*old.arguments, *(one.value for one in old.keywords))}
    for name, value in given:
        code = change.new.scope.text(value)
        is_new_literal = isinstance(value, n.Constant) and code not in was
        require(not is_new_literal or name in FACTS["settings"], f"it also gives the operation {code}")
