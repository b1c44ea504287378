"""Whether the values that a patch escapes stand where escaping is enough."""

import re
from collections.abc import Iterator

from assay.scan.fixes.change import Change, spelled
from assay.scan.fixes.context import Context
from assay.scan.fixes.facts import WORDS
from assay.scan.fixes.origins import Expr
from assay.scan.fixes.scope import argument, require
from assay.scan.fixes.templates import html_text, template
from assay.scan.syntax import nodes as n

_JINJA_FIELD = re.compile(r"\{\{(?![^}]*\|\s*tojson)\s*(\w*).*?\}\}")
_FORMAT_FIELD = re.compile(r"\{\w*\}")


def require_inert_values(change: Change) -> None:
    new = change.new
    for call in change.added_calls:
        if n.last_name(call) == "format_html" and call.arguments:
            text = spelled(new, call.arguments[0])
            for field in _FORMAT_FIELD.finditer(text):
                html_text.require_inert(html_text.unfinished(_FORMAT_FIELD.sub("\0", text[: field.start()])))
        elif n.last_name(call) == "render_template_string" and call.arguments:
            _require_inert_template(new, call)
    escapes = [call for call in change.added_calls if n.last_name(call) == "escape" and call.arguments]
    holders = {value: call for call in escapes for value in _holders(new, call)}
    page = html_text.Page(new, list(holders))
    for successor in change.successors:
        page.follow(new.here(_body(successor)))
    placed = {holders[value] for value in page.places}
    require(placed == set(escapes), "where the escaped value stands in the page is not seen")
    for value, places in page.places.items():
        for _, opened in places:
            _require_escaped_enough(new, value, holders[value], opened)


def _holders(context: Context, call: n.Call) -> Iterator[Expr]:
    """The call, and the uses of a variable that it is assigned to."""
    yield context.here(call)
    if isinstance(statement := context.scope.parents[call], n.Assign):
        yield from map(context.here, context.scope.uses(n.dotted(statement.targets[0]), [statement]))


def _body(response: n.Node) -> n.Node:
    given = argument(response, 0, "content", "response") if isinstance(response, n.Call) else None
    body = response.value if isinstance(response, n.Exit) else given
    return body.items[0] if isinstance(body, n.Sequence) and body.items else body or response


def _require_escaped_enough(context: Context, value: Expr, escape: n.Call, opened: str) -> None:
    html_text.require_inert(opened)
    html_text.require_not_markup(context, context.here(escape.arguments[0]))
    names = context.tracer.names(context.here(escape.callee))
    escapes_quotes = not argument(escape, 1, "quote") and not any("saxutils" in name for name in names)
    require(not opened or escapes_quotes, "quotes must be escaped in an attribute")
    require(
        all(re.match(r"(html|markupsafe|flask|django|xml\.sax)\b", name) for name in names),
        "that is no `escape` for HTML",
    )
    is_added = isinstance(parent := context.scope.parents[value.node], n.Binary) and parent.operator == "+"
    is_markup = any(name.startswith(("markupsafe", "flask")) for name in names)
    require(not (is_markup and is_added), "adding `Markup` to a string escapes that string too")


def require_inert_variables(change: Change) -> None:
    new, call = change.new, change.successor
    require(call.arguments, "the template is passed by keyword")
    if n.last_name(call) == "render_template_string":
        _require_inert_template(new, call)
    else:
        is_a_page = "<" in spelled(new, call.arguments[0])
        require(
            not is_a_page or "autoescape=True" in new.scope.text(call),
            "the template does not escape its variables",
        )


def _require_inert_template(context: Context, call: n.Call) -> None:
    text, given = spelled(context, call.arguments[0]), {keyword.name for keyword in call.keywords}
    require(not re.search(r"\|\s*safe\b|autoescape", text), "the template switches escaping off")
    for field in _JINJA_FIELD.finditer(text):
        template.require_shown_as_text(text[: field.start()])
        is_defined = field[1] in {*given, *WORDS["reserved_names"]} or f" {field[1]} in " in text
        require(
            is_defined or None in given or not field[1].isidentifier(),
            f"the template is not given `{field[1]}`",
        )
