"""Whether a patched query, with its parameters put back into it, is the query that it was."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from assay.scan.fixes import pieces as p
from assay.scan.fixes.change import Change
from assay.scan.fixes.context import Context
from assay.scan.fixes.origins import Expr
from assay.scan.fixes.scope import NoFix, argument, require
from assay.scan.fixes.templates import sql, sql_text
from assay.scan.fixes.templates.sql_parameters import Target, listed
from assay.scan.fixes.templates.sql_text import Position, Token
from assay.scan.syntax import nodes as n

_STYLES = {"?": r"\?\d*|:\w+", "%s": r"%s|%\(\w+\)s", ":": r":\w+", "$": r"\$\d+"}


class Term(NamedTuple):
    """A token, with the input that goes into it."""

    text: str
    inputs: frozenset[str] = frozenset()
    is_number: bool = False
    is_bound: bool = False
    has_quotes: bool = False  # that the program puts into the value, as it does between the items of a list


class Query(NamedTuple):
    tokens: list[Token]
    slots: dict[int, Expr]  # by offset
    statements: list[n.Node]  # for each offset, the one that adds it


def require_same_query(change: Change) -> None:
    old, new, call = change.old, change.new, change.successor
    old_query = _read(old, old.operand)
    before = _terms(old, old.call, old_query)
    after = _terms(new, call, _read(new, _text(new, argument(call, 0, "sql", "query") or call)))
    require(
        [term.text for term in before] == [term.text for term in after],
        "the query is not the one that it was",
    )
    for was, now, token in zip(before, after, _joined(old_query.tokens), strict=False):
        require(now.inputs <= was.inputs, "the values are not in the places that they had")
        require(not (was.has_quotes and now.is_bound), "several values, or SQL, are bound as one value")
        if token.kind == "string":
            require(was.is_number or not now.is_number, "a string is taken for a number")
        elif token.text == "\0" and now.is_bound:
            _require_same_type(old_query.tokens, old_query.tokens.index(token), now)


def _require_same_type(query: list[Token], at: int, now: Term) -> None:
    """Text compares as the number that stood there only beside a column, whose type it takes."""
    where = sql_text.position(query, at)
    is_beside_a_column = where is Position.STORED or (
        where is Position.COMPARED and query[at - 2].kind == "word"
    )
    require(now.is_number or is_beside_a_column, "a number is bound as text")


def _text(context: Context, query: n.Node) -> n.Node:
    """psycopg's `SQL("... {}").format(...)` is read as the same text with `str.format` would be."""
    match context.scope.built(query):
        case n.Call(callee=n.Attribute(name="format", base=n.Call(arguments=[text]) as maker)) as call if (
            n.last_name(maker) == "SQL"
        ):
            return n.Call(
                call.start, call.end, n.Attribute(0, 0, text, "format"), call.arguments, call.keywords
            )
    return query


def _read(context: Context, operand: n.Node) -> Query:
    added = [
        (piece, step.statement)
        for step in p.builders(context.scope, operand)
        for piece in p.take_apart(context.scope, step.expression)
        if not p.is_variable(piece, operand)
    ]
    pieces = [piece for piece, _ in added]
    slots = {at: context.here(piece.node) for at, piece in enumerate(pieces) if isinstance(piece, p.Slot)}
    tokens = sql_text.tokens(p.spelled(pieces))
    tokens = tokens[:-1] if tokens and tokens[-1].text == ";" else tokens
    return Query(tokens, slots, [statement for _, statement in added])


def _joined(query: list[Token]) -> list[Token]:
    return [
        token
        for at, token in enumerate(query)
        if token.text != "||" and not (at and query[at - 1].text == "||")
    ]


def _terms(context: Context, call: n.Call, read: Query) -> list[Term]:
    query, slots, statements = read
    has_placeholders = any(token.kind == "placeholder" for token in query)
    is_generated = any(
        re.search(r"\?|%s", str(part.node.value))
        for slot in slots.values()
        for part in context.ingredients(slot)
        if isinstance(part.node, n.Constant)
    )
    target = sql.target_of(context, call) if has_placeholders or is_generated else None
    values = _parameters(context, target, query, is_generated) if target else iter(())
    terms: list[Term] = []
    for at, token in enumerate(query):
        if token.kind == "placeholder" and target:
            term = _bound(context, target, query, at, value := next(values, None))
            if value and token.text in ("?", "%s") and not is_generated:
                conditions = context.scope.conditions
                require(
                    conditions(value) ^ conditions(statements[token.start]) <= conditions(call),
                    "a placeholder and its value are not added under the same conditions",
                )
        else:
            text = (
                token.text[1:-1]
                if token.kind == "string" or ("\0" in token.text and token.text[0] == '"')
                else token.text
            )
            require(
                token.kind != "string" or not re.fullmatch(r"%*(\?|%s|:\w+)%*", text),
                "a placeholder stands in quotes, where it is only text",
            )
            if target and target.driver.percent == "doubled":
                require("%" not in text.replace("%%", ""), "the driver would take a `%` for a placeholder")
                text = text.replace("%%", "%")
            term = _term(
                context, text, [slot for start, slot in slots.items() if token.start <= start < token.end]
            )
        if at > 1 and query[at - 1].text == "||":
            terms.pop()
            term = Term((left := terms.pop()).text + term.text, left.inputs | term.inputs)
        terms.append(term)
    require(is_generated or next(values, None) is None, "the placeholders and the values differ in number")
    return terms


def _term(context: Context, text: str, values: list[Expr]) -> Term:
    parts = [part for value in values for part in context.ingredients(value)]
    inputs = frozenset(
        part.text
        for part in parts
        if isinstance(part.node, n.Parameter)
        or context.is_request_text(part)
        or isinstance(part.node, n.Subscript)
    )
    has_quotes = any(isinstance(part.node, n.Constant) and "'" in str(part.node.value) for part in parts)
    return Term(text, inputs, len(values) == 1 and context.is_number(values[0]), has_quotes=has_quotes)


def _parameters(
    context: Context, target: Target, query: list[Token], is_generated: bool
) -> Iterator[n.Node | None]:
    marks = [token.text for token in query if token.kind == "placeholder"]
    for mark in marks:
        require(
            re.fullmatch(_STYLES[target.driver.placeholder], mark),
            f"this driver's placeholder is not `{mark}`",
        )
    scope = context.scope
    given = scope.built(target.existing) if target.existing else None
    binding = scope.parents.get(scope.parents[target.call])
    if target.style == "bindparams" and isinstance(binding, n.Call):
        named = {(keyword.name or "").lower(): keyword.value for keyword in binding.keywords}
    elif isinstance(given, n.Dictionary):
        named = {
            str(pair.key.value).lower(): pair.value
            for pair in given.pairs
            if isinstance(pair.key, n.Constant)
        }
    elif is_generated:
        return iter([given] * len(marks))
    else:
        items = listed(context, target.existing)
        numbered = (items[at] if (at := int(mark[1:]) - 1) < len(items) else None for mark in marks)
        return numbered if target.style == "spread" else iter(items)
    return (named.get(re.sub(r"^[:%(]+|\)s$", "", mark)) for mark in marks)


def _bound(context: Context, target: Target, query: list[Token], at: int, value: n.Node | None) -> Term:
    if value is None:
        raise NoFix("the placeholders and the values differ in number")
    try:
        where = sql_text.position([*query[:at], query[at]._replace(kind="string"), *query[at + 1 :]], at)
    except NoFix:
        raise NoFix("a name cannot be bound") from None
    is_number = context.is_number(context.here(value))
    if not is_number and "||" not in [token.text for token in query[at - 1 : at + 2]]:
        sql_text.require_bindable(target.driver, where)
        require(where is not Position.ROW_COUNT, "a count of rows is bound as text")
    pieces = [
        piece
        for piece in p.take_apart(context.scope, context.scope.built(value))
        if not isinstance(piece, p.Break)
    ]
    values = [context.here(slot.node) for slot in p.slots(pieces)]
    return _term(context, p.spelled(pieces).lower(), values)._replace(is_bound=True)
