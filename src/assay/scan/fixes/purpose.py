"""Whether patched code still does its job. Deleting the line, or what fed it, also ends a finding."""

import re
from collections import Counter
from collections.abc import Iterator

from assay.evidence.checks import Check
from assay.scan.fixes.change import Change, calls
from assay.scan.fixes.facts import WORDS
from assay.scan.fixes.scope import Scope, bound_names, names_in
from assay.scan.syntax import lexer
from assay.scan.syntax import nodes as n

_WORD = re.compile(r"[^\W\d]\w*")
_FORMAT_FIELD = re.compile(r"\{[^{}]*\}|%(\(\w+\))?[\d.]*[sdrf]")
_SETTINGS = re.compile(r"(?i)\w*Loader|CERT_NONE|none|md5|sha1|[sdr]")
_WEAK_KEYWORDS = {"shell", "Loader", "verify", "debug"}


def kept(change: Change) -> Check:
    reasons = (*_lost_code(change), *_lost_operation(change), *_lost_comments(change))
    return Check.failed(reasons[0]) if reasons else Check.passed()


def _lost_comments(change: Change) -> Iterator[str]:
    old, new = change.old.scope.source, change.new.scope.source
    if any(b"#" in old.data[edit.start : edit.end] for edit in change.edits):
        lost = {text for _, text in lexer.comments(old.data)} - {text for _, text in lexer.comments(new.data)}
        yield from (f"the comment `{text}` is lost" for text in lost)


def _lost_code(change: Change) -> Iterator[str]:
    old, new = change.old.scope, change.new.scope
    lost = calls(old) - calls(new)
    if change.original and _reads_output_otherwise(change, change.original):
        del lost["read"]
    yield from (f"the call of `{name}` is lost" for name in lost)
    if _certain_exits(old) != _certain_exits(new):
        yield "it changes where the function returns"
    before, after = ({name for node in scope.nodes for name in bound_names(node)} for scope in (old, new))
    yield from (f"`{name}` is no longer set" for name in (before - after) & names_in(*new.roots))
    for test in change.guards:
        looks = (
            any(isinstance(node, n.Call | n.Comparison) for node in n.walk(test)) or names_in(test) - before
        )
        if not (names_in(test) and looks):
            yield f"the new test `{new.text(test)}` checks nothing of the value"


def _reads_output_otherwise(change: Change, original: n.Node) -> bool:
    """As `subprocess.run(..., capture_output=True, text=True).stdout` does for `os.popen(...).read()`."""
    statements = (change.new.scope.text(change.new.scope.statement(node)) for node in change.successors)
    gives_text = r"(?s)(?=.*(text=True|encoding=))(.*check_output|(?=.*(capture_output=True|PIPE)).*\.stdout)"
    return n.last_name(original) == "popen" and any(re.match(gives_text, code) for code in statements)


def _certain_exits(scope: Scope) -> Counter[str]:
    """An exit that a new guard takes is under a test."""
    exits = (node for node in scope.nodes if isinstance(node, n.Exit))
    return Counter(e.kind for e in exits if not any(isinstance(o, n.Branch) for o in scope.ancestors(e)))


def _lost_operation(change: Change) -> Iterator[str]:
    old, new, original = change.old.scope, change.new.scope, change.original
    if original is None:
        return
    if not change.successors:
        yield "the operation is lost"
        return
    wanted = _ingredients(old, original)
    successor = min(change.successors, key=lambda node: len(wanted - _ingredients(new, new.statement(node))))
    # A compiled XPath expression, and SQLAlchemy's `text`, are given their values where they are run.
    made = set(bound_names(new.statement(successor)))
    runs = [node for node in new.nodes if isinstance(node, n.Call) and made & names_in(node)]
    if lost := wanted.difference(*(_ingredients(new, node) for node in (new.statement(successor), *runs))):
        yield f"`{min(lost)}` no longer feeds the operation"
    if isinstance(successor, n.Call) and isinstance(original, n.Call):
        before, after = ({keyword.name for keyword in call.keywords} for call in (original, successor))
        yield from (f"the argument `{name}` is lost" for name in before - after - _WEAK_KEYWORDS)
        was_dropped = isinstance(old.parents.get(original), n.Expression)
        if not was_dropped and isinstance(new.parents.get(successor), n.Expression):
            yield "the operation's result is lost"


def _ingredients(scope: Scope, root: n.Node) -> set[str]:
    """The variables, members and words that go into an expression, through the variables that it uses."""
    found: set[str] = set()
    pending, seen = [root], {root}
    while pending:
        for node in n.walk(*_inputs(scope, pending.pop())):
            if isinstance(node, n.Constant) and isinstance(node.value, str):
                parent = scope.parents[node]
                is_key = isinstance(parent, n.Pair) and parent.key is node
                found.update(() if is_key else _WORD.findall(_FORMAT_FIELD.sub(" ", node.value)))
            elif isinstance(node, n.Attribute):
                found.update([] if _is_module(scope, node.base) else [node.name])
            elif isinstance(node, n.Name):
                earlier = [*scope.definitions(node.id, node), scope.parents[node]]
                builders = [o for o in earlier[:-1] if isinstance(o, n.Assign | n.Augment | n.Expression)]
                is_loop_variable = any(isinstance(o, n.Clause) and node.id in bound_names(o) for o in earlier)
                is_given = any(isinstance(o, n.Parameter) for o in earlier[:-1])
                if is_given or not (builders or is_loop_variable or _is_module(scope, node)):
                    found.add(node.id)
                pending += [builder for builder in builders if builder not in seen]
                seen.update(builders)
    return {word for word in found - WORDS["builders"] if not _SETTINGS.fullmatch(word)}


def _inputs(scope: Scope, node: n.Node) -> list[n.Node]:
    """What a call or a statement works on: not the function's own name, nor a compound statement's body."""
    if isinstance(node, n.Call):
        receiver = node.callee.base if isinstance(node.callee, n.Attribute) else None
        own = [receiver] if receiver and not _is_module(scope, receiver) else []
        return [*own, *node.arguments, *node.keywords]
    if isinstance(node, n.If):
        return [branch.test for branch in node.branches if branch.test]
    if isinstance(node, n.Assign):
        return [child for child in n.children(node) if child is node.value or not isinstance(child, n.Name)]
    return [child for child in n.children(node) if scope.statement(child) is scope.statement(node)]


def _is_module(scope: Scope, node: n.Node) -> bool:
    """Or anything else imported that is not the request."""
    name = n.dotted(node).partition(".")[0]
    bindings = scope.module.outline["names"].get(name, ())
    is_local = any(isinstance(other, n.Import) for other in scope.definitions(name, node))
    return name != "request" and (is_local or any(binding[0] == "import" for binding in bindings))
