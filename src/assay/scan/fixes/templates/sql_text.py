"""Reading a query far enough to tell where a parameter can stand, and which type it needs there."""

import re
from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

from assay.scan.fixes.facts import FACTS, WORDS
from assay.scan.fixes.scope import NoFix, require

# NUL stands for a value that is pasted in, and \2 for a line break in the Python source.
_TOKEN = re.compile(
    r"""(?P<blank>[\s\2]+)|(?P<comment>--[^\n]*|/\*.*?\*/)
    |(?P<string>'(?:[^']|'')*')|(?P<quoted>"(?:[^"]|"")*"|`[^`]*`)
    |(?P<placeholder>\?\d*|%s|%\(\w+\)s|(?<![:\w]):[^\W\d]\w*|\$\d+)
    |(?P<word>[\w\0]+(?:\.[\w\0]+)*)|(?P<symbol><>|[<>!=]=|\|\||::|%%|.)""",
    re.DOTALL | re.VERBOSE,
)
_COMPARISONS = ("=", "==", "!=", "<>")
_ORDERINGS = ("<", ">", "<=", ">=", "between")
_PATTERNS = ("like", "ilike", "glob", "regexp")
_CLAUSES = ("select", "from", "where", "by", "having", "limit", "set", "values")
_BINDING_STATEMENTS = ("select", "insert", "update", "delete", "with", "replace")


class Driver(NamedTuple):
    """See facts.toml."""

    name: str
    placeholder: str
    types: str
    percent: str = ""
    numbers: str = ""
    double_quotes: bool = False  # they can hold a string


DRIVERS = [Driver(name, **facts) for names, facts in FACTS["drivers"].items() for name in names.split()]


class Token(NamedTuple):
    kind: str
    text: str  # in lower case
    start: int
    end: int


class Position(Enum):
    COMPARED = auto()  # to a column, from which it takes its type
    ORDERED = auto()  # with `<`, `>` or BETWEEN
    STORED = auto()  # in VALUES
    TEXT = auto()  # a pattern, or the argument of a text function
    ROW_COUNT = auto()  # LIMIT and OFFSET
    UNTYPED = auto()  # a value, of a type that nothing around it settles


def tokens(text: str) -> list[Token]:
    found = [Token(m.lastgroup or "", m[0].lower(), *m.span()) for m in _TOKEN.finditer(text)]
    for token in found:
        require(token.kind != "comment" or "\0" not in token.text, "a value stands in a comment")
        require(token.text not in ("'", '"', "`"), "a quote is opened in one statement and closed in another")
        is_dialect = token.text in ("$", "#") or (token.kind == "string" and "\\'" in token.text)
        require(not is_dialect, "the query has quoting that databases read differently")
    return [token for token in found if token.kind not in ("blank", "comment")]


def require_one_binding_statement(query: Sequence[Token]) -> None:
    first = next((token.text for token in query if token.text != "("), "")
    require("\0" not in first, "the start of the query is not written here")
    require(first in _BINDING_STATEMENTS, f"a `{first.upper()}` statement takes no parameters")
    require(
        all(token.text != ";" for token in query[:-1]), "a script of several statements takes no parameters"
    )


def position(query: Sequence[Token], at: int) -> Position:
    """Of the token at an index, if a value can stand there."""
    before = query[at - 1].text if at else ""
    following = query[at + 1] if at + 1 < len(query) else Token("", "", 0, 0)
    require(
        following.kind not in ("string", "quoted") and following.text != ".", "a value runs into the next"
    )
    is_alone = following.text not in ("||", "::", "+", "-", "*", "/", "%", "%%", "is", "(", "[")
    if before in ("limit", "offset") or (before == "," and at > 2 and query[at - 3].text == "limit"):
        return Position.ROW_COUNT
    if before in _PATTERNS or before == "||":
        return Position.TEXT if before in _PATTERNS and is_alone else Position.UNTYPED
    if before == "and" and at > 2 and query[at - 3].text == "between":
        before = "between"
    if before in _COMPARISONS + _ORDERINGS:
        is_alone = is_alone or following.text == "::"  # The cast gives it a type.
        kind = Position.ORDERED if before in _ORDERINGS else Position.COMPARED
        return kind if is_alone else Position.UNTYPED
    if before in ("(", ","):
        return _in_brackets(query, at, is_alone)
    if query[at].kind == "string" and before not in ("as", "from", "join", "into", "update", "by", "."):
        is_operand = query[at - 1].kind == "symbol" or before in (
            "select",
            "where",
            "and",
            "or",
            "then",
            "else",
        )
        require(
            is_operand,
            f"a parameter may not be allowed after `{before.upper()}`: bind the value, and cast it",
        )
        return Position.UNTYPED
    raise NoFix("input names a table or a column, or is SQL itself, and so cannot be bound")


def _in_brackets(query: Sequence[Token], at: int, is_alone: bool) -> Position:
    opening = _opening(query, at)
    inside = [token.text for token in query[opening + 1 : at]]
    require(
        opening > 0 and "select" not in inside and "by" not in inside, "input stands in a list of columns"
    )
    while opening > 2 and [token.text for token in query[opening - 2 : opening]] == [")", ","]:
        opening = _opening(query, opening - 2)  # A further row of VALUES.
    owner = query[opening - 1].text
    if owner == "in":
        require(query[at].kind == "string", "input stands for a whole list, which one parameter cannot")
        return Position.COMPARED if is_alone else Position.UNTYPED
    if owner == "values":
        return Position.STORED if is_alone else Position.UNTYPED
    require(query[at].kind == "string", "input names a column, or is SQL itself, and so cannot be bound")
    return Position.TEXT if owner in WORDS["text_functions"] and is_alone else Position.UNTYPED


def _opening(query: Sequence[Token], at: int) -> int:
    """The index of the bracket that is open at a token, or -1."""
    depth = 0
    for index in reversed(range(at)):
        depth += {")": 1, "(": -1}.get(query[index].text, 0)
        if depth < 0:
            return index
    return -1


def is_integer(query: Sequence[Token], at: int) -> bool:
    """Whether a value that stood without quotes is an integer, or else any number."""
    where = position(query, at)
    other = query[at - 2].text if at > 1 else ""
    if other == ")" and (opening := _opening(query, at - 2)) > 0:
        other = query[opening - 1].text + "()"
    is_whole = other == "count()" or re.search(r"""(^|[._"`])(id|pk|rowid)["`]?$""", other)
    if where is Position.ROW_COUNT or (is_whole and where in (Position.COMPARED, Position.ORDERED)):
        return True
    require(where is Position.ORDERED, "a value stands without quotes, and its type is not shown")
    return False


def require_bindable(driver: Driver, where: Position) -> None:
    if driver.types != "none":
        require(
            where is not Position.UNTYPED,
            "PostgreSQL may not be able to tell the type of a parameter in that place",
        )
    if driver.types == "strict":
        require(
            where in (Position.TEXT, Position.ROW_COUNT),
            "the driver may need the value in the column's own type, which is not known",
        )


def clause(query: Sequence[Token], at: int) -> str:
    return next((token.text for token in reversed(query[:at]) if token.text in _CLAUSES), "")


def require_not_repeated(driver: Driver, query: Sequence[Token], at: int) -> None:
    """To PostgreSQL, two parameters are different expressions even if they have one value."""
    words = [token.text for token in query]
    must_match = clause(query, at) in ("select", "by") and not {"group", "distinct"}.isdisjoint(words)
    require(
        driver.types == "none" or not must_match,
        "with GROUP BY or DISTINCT, the expression may have to be the same in two places",
    )
