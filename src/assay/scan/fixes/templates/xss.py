"""Escaping each value where it joins a page."""

import re
from collections.abc import Iterator

from assay.scan.fixes import pieces as p
from assay.scan.fixes.context import Context, Proposal
from assay.scan.fixes.origins import Expr
from assay.scan.fixes.scope import require
from assay.scan.fixes.templates import html_text
from assay.scan.fixes.templates.wrapping import wrapped
from assay.scan.syntax import nodes as n


def escape_html(context: Context) -> Iterator[Proposal]:
    require(context.hit.callee != "template", "the template switches escaping off: remove its `|safe`")
    require(context.hit.steps, "which value holds input is not known")
    require(context.holes, "the response is not built from text here: send it as `text/plain`, or escape it")
    require(
        not context.hit.callee.endswith("format_html"), "the value belongs among `format_html`'s arguments"
    )
    page = html_text.Page(context, context.holes)
    page.follow(context.here(context.operand))
    require(page.places.keys() == set(context.holes), "the page is built in a way that cannot be followed")
    for value, places in page.places.items():
        for _, opened in places:
            html_text.require_inert(opened)
        html_text.require_not_markup(context, value)
        _require_only_a_page(value)
    slots = {value: places[0][0] for value, places in page.places.items()}
    yield Proposal("Escape the value with `html.escape`.", wrapped(context, slots, "html.escape"))


def _require_only_a_page(value: Expr) -> None:
    """Text with no markup of its own may also be data for a program, or go somewhere else."""
    scope = value.scope
    whole = scope.whole_string(value.node)
    text, statement = p.spelled(p.take_apart(scope, whole)), scope.statement(whole)
    require(
        not re.match(r"""\s*[{\[]\s*["']|\s*<\?xml""", text),
        "the response is JSON or XML: give it that content type",
    )
    has_status = isinstance(scope.parents[whole], n.Sequence) and isinstance(statement, n.Exit)
    require(
        "<" in text or not has_status,
        "the text may be a message that a script shows: send it as `text/plain`",
    )
    if "<" not in text and isinstance(statement, n.Assign):
        uses = scope.uses(n.dotted(statement.targets[0]), [statement])
        others = [
            use
            for use in uses
            if not isinstance(scope.statement(use), n.Exit) and not p.is_logged(scope, use)
        ]
        require(len(uses) == 1 or not others, "the text is also used outside the page")
