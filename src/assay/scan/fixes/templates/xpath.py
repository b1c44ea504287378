"""Passing values beside the text of an XPath expression, rather than in it."""

import re
from collections.abc import Iterator

from assay.scan.fixes import pieces as p
from assay.scan.fixes.context import Context, Proposal
from assay.scan.fixes.imports import require_builtin
from assay.scan.fixes.scope import require
from assay.scan.syntax import nodes as n

_TAKES_VARIABLES = r"lxml\..*\.xpath|lxml\.etree\.XPath|elementpath\.(iter_)?select"
_STRING = re.compile("'[^']*'|\"[^\"]*\"")


def xpath_variables(context: Context) -> Iterator[Proposal]:
    scope, call, method = context.scope, context.call, n.last_name(context.call)
    context.require_callee(_TAKES_VARIABLES, "a call of lxml or elementpath, which take variables")
    expression, pieces = p.only_builder(scope, context.operand, "expression")
    text = p.spelled(pieces)
    for slot in p.slots(
        [pieces[at] for at, mark in enumerate(_STRING.sub(lambda m: " " * len(m[0]), text)) if mark == "\0"]
    ):
        value = context.here(slot.node)
        require(not context.is_suspect(value), "input is part of the path itself, which no variable can be")
        context.require_plain(value, "['\"]", "XPath")
    taken = {keyword.name or "" for keyword in call.keywords} | set(re.findall(r"\$(\w+)", text))
    values, moved = dict[str, str](), list[p.Slot]()
    for match in reversed([match for match in _STRING.finditer(text) if "\0" in match[0]]):
        start, end = match.span()
        require(
            not re.search(r"processing-instruction\s*\(\s*$", text[:start]), "only a literal can stand there"
        )
        inside = [_typed(context, piece) for piece in pieces[start + 1 : end - 1]]
        moved += p.slots(inside)
        values[name := p.argument_name(p.slots(inside)[0].node, taken)] = p.value_of(scope, inside)
        quote = opening.quote if isinstance(opening := pieces[start], p.Character) else '"'
        pieces[start:end] = p.characters(p.apart(f"${name}", "", text[end : end + 1]), quote)
    require(values, "the expression is built elsewhere")
    passed = ", ".join(f"{name}={value}" for name, value in reversed(values.items()))
    if method.endswith("select"):
        require("variables" not in taken, "the call already has variables")
        passed = (
            "variables={" + ", ".join(f'"{name}": {value}' for name, value in reversed(values.items())) + "}"
        )
    calls = _evaluations(context) if method == "XPath" else [call]
    for each in calls:
        p.require_movable(scope, moved, each)
    edits = [p.rewrite(scope, expression, pieces), *(scope.add_argument(each, passed) for each in calls)]
    yield Proposal("Pass each value as an XPath variable.", edits)


def _typed(context: Context, piece: p.Piece) -> p.Piece:
    if not isinstance(piece, p.Slot):
        return piece
    value = context.here(piece.node)
    context.require_plain(value, "['\"]", "XPath")
    require_builtin(context.scope, piece.node, "str")
    return piece._replace(is_text=piece.is_text or (not piece.suffix and context.is_text(value)))


def _evaluations(context: Context) -> list[n.Call]:
    """Where a compiled expression is run, if it goes nowhere else."""
    scope, parent = context.scope, context.scope.parents[context.call]
    if isinstance(parent, n.Call) and parent.callee is context.call:
        return [parent]
    uses = scope.uses(n.dotted(parent.targets[0]), [parent]) if isinstance(parent, n.Assign) else []
    calls = [call for use in uses if isinstance(call := scope.parents[use], n.Call) and call.callee is use]
    is_own = uses and len(calls) == len(uses) and all(scope.built(use) is context.call for use in uses)
    require(is_own and scope.function(parent), "the compiled expression is run elsewhere")
    return calls
