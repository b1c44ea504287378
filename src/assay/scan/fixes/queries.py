"""Passing values beside the text of an XPath expression or a template, rather than in it."""

import re
from collections.abc import Iterator

from assay.scan.fixes import pieces as p
from assay.scan.fixes.context import Context, NoFix, Proposal
from assay.scan.syntax import nodes as n


def _only_builder(context: Context) -> tuple[n.Node, list[p.Piece]]:
    built = p.builders(context, context.operand)
    if len(built) != 1:
        raise NoFix("the text is built in steps")
    expression = built[0][0]
    pieces = p.take_apart(context, expression)
    if expression is not context.operand and not all(
        context.unchanged(s.node, context.call) for s in p.slots(pieces)
    ):
        raise NoFix("a value may change between where the text is built and where it is used")
    return expression, pieces


def xpath_variables(context: Context) -> Iterator[Proposal]:
    call, method = context.call, n.last_name(context.call)
    expression, pieces = _only_builder(context)
    values: dict[str, str] = {}
    taken = {keyword.name or "" for keyword in call.keywords} | set(re.findall(r"\$(\w+)", p.spelled(pieces)))
    for start, end in reversed(list(p.quoted_spans(p.spelled(pieces), "'\""))):
        if inside := p.slots(pieces[start:end]):
            name, opening = p.argument_name(inside[0].node, taken), pieces[start]
            whole = end - start == 3
            values[name] = (
                p.as_text(context, inside[0]) if whole else p.value_of(context, pieces[start + 1 : end - 1])
            )
            variable = p.apart(f"${name}", "", p.spelled(pieces[end : end + 1]))
            pieces[start:end] = p.characters(
                variable, opening.quote if isinstance(opening, p.Character) else '"'
            )
    if not values:
        raise NoFix("input is part of the path itself, which no variable can be: check it against a list")
    passed = ", ".join(f"{name}={value}" for name, value in reversed(values.items()))
    if method == "XPath":
        calls = _evaluations(context)
    elif method == "xpath":
        calls = [call]
    elif method in ("select", "iter_select") and "variables" not in taken:
        calls, passed = (
            [call],
            "variables={" + ", ".join(f'"{name}": {value}' for name, value in reversed(values.items())) + "}",
        )
    else:
        raise NoFix(f"`{method}` takes no variables")
    edits = [p.rewrite(context, expression, pieces), *(context.add_argument(each, passed) for each in calls)]
    yield Proposal("Pass each value as an XPath variable.", edits)


def _evaluations(context: Context) -> list[n.Call]:
    """Where a compiled expression is run, if it goes nowhere else."""
    parent = context.parents[context.call]
    if isinstance(parent, n.Call) and parent.callee is context.call:
        return [parent]
    name = n.dotted(parent.targets[0]) if isinstance(parent, n.Assign) else ""
    uses = [
        node
        for node in context.scope(parent)
        if isinstance(node, n.Name) and node.id == name and node.start > parent.end
    ]
    calls = [call for use in uses if isinstance(call := context.parents[use], n.Call) and call.callee is use]
    values = [slot.node for slot in p.slots(_only_builder(context)[1])]
    if (
        not uses
        or len(calls) != len(uses)
        or not all(context.unchanged(v, call) for v in values for call in calls)
    ):
        raise NoFix("the compiled expression is run elsewhere")
    return calls


def template_variables(context: Context) -> Iterator[Proposal]:
    call = context.call
    if n.last_name(call) != "render_template_string":
        raise NoFix("the template is rendered elsewhere")
    expression, pieces = _only_builder(context)
    taken = {keyword.name or "" for keyword in call.keywords} | set(
        re.findall(r"\{\{\s*(\w+)", p.spelled(pieces))
    )
    new: list[p.Piece] = []
    values = []
    quote = next((piece.quote for piece in pieces if isinstance(piece, p.Character)), "")
    for piece in pieces:
        if not (isinstance(piece, p.Slot) and context.is_suspect(piece.node)):
            new.append(piece)
            continue
        if not quote or re.search(r"\{[{%][^}]*$", p.spelled(new)):
            raise NoFix("input is the template, or part of an expression in it")
        name = p.argument_name(piece.node, taken)
        values.append(f"{name}={p.value_of(context, [piece])}")
        new += p.characters(f"{{{{ {name} }}}}", quote)
    if not values:
        raise NoFix("the template is built elsewhere")
    edits = [p.rewrite(context, expression, new), context.add_argument(call, ", ".join(values))]
    yield Proposal("Pass each value as a variable of the template, which also escapes it.", edits)
