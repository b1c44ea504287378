"""Passing values as the variables of a template, rather than in its text."""

import re
from collections.abc import Iterator

from assay.scan.fixes import pieces as p
from assay.scan.fixes.context import Context, Proposal
from assay.scan.fixes.scope import require
from assay.scan.fixes.templates import html_text

_JINJA = re.compile(r"(?s)\{\{.*?\}\}|\{%.*?%\}|\{#.*?#\}")
_CHANGES_ESCAPING = re.compile(r"\{%[-+]?\s*(raw|autoescape|filter|macro|block|extends|import|from)\b")


def template_variables(context: Context) -> Iterator[Proposal]:
    scope, call = context.scope, context.call
    context.require_callee(
        r"(flask|quart)\.(\w+\.)?render_template_string", "Flask's, which escapes variables"
    )
    expression, pieces = p.only_builder(scope, context.operand, "template")
    text = p.spelled(pieces)
    require(
        not _CHANGES_ESCAPING.search(text),
        "the template has a block in which a variable is treated otherwise",
    )
    taken = {keyword.name or "" for keyword in call.keywords} | set(
        re.findall(r"\w+", " ".join(_JINJA.findall(text)))
    )
    quote = next((piece.quote for piece in pieces if isinstance(piece, p.Character)), "")
    require(quote, "input is the whole template")
    new, values, before = list[p.Piece](), list[str](), ""
    for piece in pieces:
        if isinstance(piece, p.Slot) and context.is_suspect(value := context.here(piece.node)):
            require_shown_as_text(before)
            html_text.require_not_markup(context, value)
            context.require_plain(value, r"\{[{%#]", "template syntax")
            p.require_movable(scope, [piece], call)
            name = p.argument_name(piece.node, taken)
            values.append(f"{name}={p.as_text(scope, piece._replace(is_text=not piece.suffix))}")
            new += p.characters(f"{{{{ {name} }}}}", quote)
            before += "\0"
            continue
        new.append(piece)
        before += _written(context, piece)
    require(values, "the template is built elsewhere")
    edits = [p.rewrite(scope, expression, new), scope.add_argument(call, ", ".join(values))]
    yield Proposal("Pass each value as a variable of the template, which also escapes it.", edits)


def require_shown_as_text(before: str) -> None:
    page = _JINJA.sub("\0", before)
    require(not re.search(r"\{[{%#]|\{$", page), "input is part of an expression in the template")
    html_text.require_inert(html_text.unfinished(page))


def _written(context: Context, piece: p.Piece) -> str:
    if not isinstance(piece, p.Slot):
        return piece.value if isinstance(piece, p.Character) else ""
    value = context.here(piece.node)
    if (constants := context.constants(value)) and len(constants) == 1:
        return str(constants[0])
    context.require_plain(value, r"[<>\"']|\{[{%#]", "markup")
    return "\0"
