"""What a model's patch must keep to, whatever the weakness."""

import re
from collections.abc import Iterator

from assay.scan.fixes.change import Change, tests
from assay.scan.fixes.facts import FACTS, WORDS
from assay.scan.fixes.scope import Scope, argument, bound_names, names_in, require
from assay.scan.rules import RULES
from assay.scan.syntax import nodes as n

_FROM_THE_ENVIRONMENT = re.compile(r"""os\.(environ\.get|getenv)\(["']\w+["']\) == ["']\w+["']""")


def require_known_calls(change: Change) -> None:
    """A call that the analysis does not understand can end a finding by hiding its flow."""
    rule = RULES.get(change.old.hit.rule)
    remedies = {*FACTS["remedies"].get(str(rule and rule.cwe), "").split(), *WORDS["builders"]}
    for call in change.added_calls:
        name = n.last_name(call)
        is_test = name in WORDS["tests"] and _only_feeds_guards(change, call)
        is_known = name in remedies or call in change.successors or _is_refusal(change.new.scope, call)
        require(is_known or is_test, f"`{name}` is not known to keep the value as it is")


def _is_refusal(scope: Scope, call: n.Call) -> bool:
    is_raised = isinstance(parent := scope.parents[call], n.Exit) and parent.kind == "raise"
    return scope.is_conditional(call) and (is_raised or n.last_name(call) in WORDS["refusals"])


def _only_feeds_guards(change: Change, node: n.Node) -> bool:
    scope, statement = change.new.scope, change.new.scope.statement(node)
    holders = (one for one in (node, *scope.ancestors(node)) if one in (*change.successors, *change.guards))
    if nearest := next(holders, None):
        return nearest not in change.successors
    if isinstance(statement, n.Expression):
        return True
    uses = [use for name in bound_names(statement) for use in scope.uses(name, [statement])]
    return bool(uses) and all(use.start > node.end and _only_feeds_guards(change, use) for use in uses)


def require_working_guards(change: Change) -> None:
    new = change.new
    for test in change.guards:
        require(not isinstance(new.scope.parents[test], n.Assert), "`python -O` leaves an `assert` out")
        for node in n.walk(test):
            if is_membership(node) and isinstance(node, n.Comparison):
                allowed = new.here(node.right)
                require(not new.is_text(allowed), "`in` on a string admits any part of it")
                is_empty = any(
                    isinstance(o.node, n.Sequence) and not o.node.items for o in new.tracer.origins(allowed)
                )
                require(not is_empty, "the guard admits nothing")


def require_own_standards(change: Change) -> None:
    """A client that sends the list or the prefix that its value is tested against can pass any value."""
    new = change.new

    def sent(*nodes: n.Node) -> set[str]:
        parts = (part for node in nodes for part in new.ingredients(new.here(node)))
        return {part.text for part in parts if new.is_request_text(part)}

    for node in n.walk(*change.guards, *change.added_calls):
        match node:
            case n.Comparison():
                left, right = sent(node.left), sent(node.right)
                is_chosen = left and right and (is_membership(node) or left.isdisjoint(right))
            case n.Call(callee=n.Attribute(name="startswith" | "endswith" | "is_relative_to")):
                is_chosen = sent(*node.arguments)
            case n.Call() if n.last_name(node) == "url_has_allowed_host_and_scheme":
                is_chosen = sent(argument(node, 1, "allowed_hosts") or node.callee)
            case _:
                continue
        require(not is_chosen, "the client chooses what the value is tested against")


def is_membership(node: n.Node) -> bool:
    return isinstance(node, n.Comparison) and node.operator in ("in", "not in") and bool(names_in(node.left))


def require_the_rest_kept(change: Change) -> None:
    """Only the operation, and the statements that build what it is given, may change."""
    old, new = change.old.scope, change.new.scope
    open_to_change = _feeding(old, old.statement(change.original or old.roots[0]))
    kept = {_squeezed(new, node) for node in _parts(new)}
    for node in _parts(old):
        is_kept = _squeezed(old, node) in kept or old.statement(node) in open_to_change
        require(is_kept, f"it also changes `{old.text(node).splitlines()[0]}`")


def _parts(scope: Scope) -> Iterator[n.Node]:
    yield from tests(scope)
    for node in scope.nodes:
        if isinstance(node, n.Expression | n.Assign | n.Augment | n.Exit | n.Parameter):
            yield node
        elif isinstance(node, n.Function):
            yield from node.decorators


def _squeezed(scope: Scope, node: n.Node) -> str:
    return re.sub(r"""[\s'",]""", "", scope.text(node))


def _feeding(scope: Scope, operation: n.Node) -> set[n.Node]:
    """The statement with those that build its values, and those that use a result which it names."""
    found, pending = {operation}, [operation]
    while pending:
        for use in (node for node in n.walk(pending.pop()) if isinstance(node, n.Name)):
            steps = {step for step in scope.definitions(use.id, use) if not isinstance(step, n.Parameter)}
            pending += steps - found
            found |= steps
    users = (use for name in bound_names(operation) for use in scope.uses(name, [operation]))
    return found | {scope.statement(use) for use in users if isinstance(scope.parents[use], n.Call)}


def require_plain_settings(change: Change) -> None:
    """A flag that is computed where it was a literal hides its value from the analysis."""
    flags = {
        name
        for name, value in _settings(change.old.scope)
        if isinstance(value, n.Constant) and type(value.value) is bool
    }
    before = {change.old.scope.text(value) for _, value in _settings(change.old.scope)}
    for name, value in _settings(change.new.scope):
        code = change.new.scope.text(value)
        is_plain = isinstance(value, n.Constant) or code in before or _FROM_THE_ENVIRONMENT.fullmatch(code)
        is_a_path = name == "verify" and change.new.is_text(change.new.here(value))
        require(name not in flags or is_plain or is_a_path, f"what `{name}` is set to is not seen")


def _settings(scope: Scope) -> Iterator[tuple[object, n.Node]]:
    for node in scope.nodes:
        match node:
            case n.Keyword(name=name, value=value) | n.Pair(key=n.Constant(value=name), value=value):
                yield name, value
            case n.Call(callee=n.Attribute(name="setFeature"), arguments=[feature, value]):
                yield n.last_name(feature), value
