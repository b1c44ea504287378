"""Binding the values of a query, with the placeholder that its driver takes."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from assay.scan.fixes import pieces as p
from assay.scan.fixes.context import Context, NoFix, Proposal, is_pure
from assay.scan.fixes.edits import Edit
from assay.scan.syntax import nodes as n
from assay.scan.syntax.formats import Hole

MARKERS = {
    **dict.fromkeys(("sqlite3", "aiosqlite", "apsw", "pysqlite3", "pyodbc", "duckdb", "mariadb"), "?"),
    **dict.fromkeys(("psycopg", "psycopg2", "aiopg", "pg8000", "django", "pymssql"), "%s"),
    **dict.fromkeys(("pymysql", "MySQLdb", "mysql", "aiomysql", "flask_mysqldb", "flaskext"), "%s"),
    **dict.fromkeys(
        ("sqlalchemy", "flask_sqlalchemy", "sqlmodel", "cx_Oracle", "oracledb", "databases"), ":"
    ),
    "asyncpg": "$",
}
PLACEHOLDERS = {"?": r"\?", "%s": r"%(?:s|\(\w+\)s)", ":": r"(?<![:\w]):\w+", "$": r"\$\d+"}
# What a value may follow. Anything else, such as FROM or ORDER BY, takes a name or more SQL.
BEFORE_A_VALUE = re.compile(
    r"(?is)([=<>]|\b(like|ilike|limit|offset|between|between\s+\S+\s+and)|\bvalues\s*\(([^()]*,)?)\s*$"
)

_BEFORE_A_STRING = re.compile(
    r"(?i)([=<>(,|~]|\b(like|ilike|glob|regexp|between|and|or|when|then|else|select|match))\s*$"
)
_BINDS_NOTHING = re.compile(
    r"(?i)\s*(create|drop|alter|set|pragma|grant|revoke|copy|attach|show|use|listen|notify)\b"
)
_TAKES_PARAMETERS = re.compile(r"execute|text|raw|RawSQL|exec_driver_sql|fetch\w*|read_sql\w*")
_PARAMETERS = ("params", "parameters", "args", "vars", "values")


class Bound(NamedTuple):
    position: int  # in the pieces of its statement
    name: str
    value: str
    nodes: list[n.Node]


def marker_for(context: Context) -> str:
    """By where the connection came from, or else by the only driver that the file or the project imports."""
    callee, method = context.hit.callee, n.last_name(context.call)
    if method in ("raw", "RawSQL", "text"):
        return ":" if method == "text" else "%s"
    if method in ("fetchrow", "fetchval"):  # Only asyncpg has these.
        return MARKERS["asyncpg"]
    # SQLAlchemy's own placeholder does not hold on the driver's cursor beneath it.
    beneath = {":"} if re.search("cur|driver_sql", callee + context.text(context.call.callee)) else set()
    everywhere = {package for outline in context.program.outlines.values() for package in outline["packages"]}
    for packages in ({callee.partition(".")[0]}, context.module.packages, everywhere):
        if markers := {MARKERS[package] for package in packages if package in MARKERS} - beneath:
            if len(markers) == 1:
                return markers.pop()
            break
    raise NoFix("the driver is not known, and so neither is its placeholder")


def bind_values(context: Context) -> Iterator[Proposal]:
    call, method = context.call, n.last_name(context.call)
    if not _TAKES_PARAMETERS.fullmatch(method):
        raise NoFix(f"`{method}` takes no parameters for its values")
    marker, built = marker_for(context), p.builders(context, context.operand)
    existing = _existing(call, method, marker)
    before, names, rewritten = "", set[str](), []
    for expression, statement in built:
        pieces = p.take_apart(context, expression)
        if isinstance(statement, n.Assign) and not (pieces and _is_the_query(context, pieces[0])):
            before = ""
        if marker == "%s" and not existing:  # With parameters, the driver reads `%` itself.
            kept = [q for piece in pieces for q in ([piece] * (2 if p.spelled([piece]) == "%" else 1))]
        else:
            kept = pieces
        names |= set(re.findall(r":(\w+)", p.spelled(pieces)))
        new, bound = _bind(
            context,
            kept,
            before,
            marker,
            names,
            len(existing.items if isinstance(existing, n.Sequence) else ()),
        )
        before += p.spelled(pieces)
        if _BINDS_NOTHING.match(before.replace("\2", "")) or re.search(
            r";[\s\2]*\w", re.sub("'[^']*'", "", before)
        ):
            raise NoFix("this kind of statement takes no parameters")
        rewritten.append((expression, statement, new, bound, new != pieces))
    values = [value for _, _, _, bound, _ in rewritten for value in bound]
    if not values:
        raise NoFix("input names a table or a column, or is SQL itself, and so cannot be bound")
    edits = [p.rewrite(context, expression, new) for expression, _, new, _, changed in rewritten if changed]
    confidence = "medium" if _is_used_elsewhere(context, built) else "high"
    in_one_place = len(built) == 1 and (
        built[0][0] is context.operand
        or all(context.unchanged(node, call) for value in values for node in value.nodes)
    )
    if in_one_place:
        edits.append(_pass_literally(context, marker, values, existing, p.spelled(rewritten[0][2])))
    elif existing or marker == "$":
        raise NoFix("the query is built in steps, and already has parameters")
    else:
        edits += _pass_collected(
            context, marker, [(statement, bound) for _, statement, _, bound, _ in rewritten]
        )
    shown = {":": ":name", "$": "$1"}.get(marker, marker)
    yield Proposal(f"Bind the {'values' if len(values) > 1 else 'value'} with `{shown}`.", edits, confidence)


def _is_the_query(context: Context, piece: p.Piece) -> bool:
    return isinstance(piece, p.Slot) and context.text(piece.node) == context.text(context.operand)


def _existing(call: n.Call, method: str, marker: str) -> n.Node | None:
    """The parameters that the call already passes."""
    if any(isinstance(given, n.Starred) for given in call.arguments) or any(
        k.name is None for k in call.keywords
    ):
        raise NoFix("the call's arguments are not written out")
    if marker == "$":
        return n.Sequence(call.start, call.end, "tuple", call.arguments[1:]) if call.arguments[1:] else None
    second = call.arguments[1] if len(call.arguments) > 1 and not method.startswith("read_sql") else None
    return second or next((keyword.value for keyword in call.keywords if keyword.name in _PARAMETERS), None)


def _bind(
    context: Context, pieces: list[p.Piece], before: str, marker: str, names: set[str], count: int
) -> tuple[list[p.Piece], list[Bound]]:
    text = p.spelled(pieces)
    # Only SQLite and MySQL read double quotes as a string, and then only where no name could stand.
    strings = dict(p.quoted_spans(text, "'\""))
    new: list[p.Piece] = []
    bound: list[Bound] = []
    position = 0
    while position < len(pieces):
        end = strings.get(position, position + 1)
        part, preceding = pieces[position:end], (before + text[:position]).replace("\2", "")
        value = _value(context, part, preceding, text[end:].replace("\2", ""), marker)
        if value is None:
            new += part
        else:
            nodes = [slot.node for slot in p.slots(part)]
            name = p.argument_name(nodes[0], names)
            written = {":": f":{name}", "$": f"${count + len(bound) + 1}"}.get(marker, marker)
            quote = next(
                (piece.quote for piece in (*reversed(new), *pieces) if isinstance(piece, p.Character)), '"'
            )
            written = p.apart(written, text[position - 1 : position], text[end : end + 1])
            bound.append(Bound(len(new) + written.startswith(" "), name, value, nodes))
            new += [*p.characters(written, quote), *(piece for piece in part if isinstance(piece, p.Break))]
        position = end
    return new, bound


def _value(context: Context, part: list[p.Piece], preceding: str, following: str, marker: str) -> str | None:
    """The expression to bind for a quoted string or a bare slot, or None to leave it as it is."""
    slots, opening = p.slots(part), p.spelled(part[:1])
    if not slots or (opening == "\0" and Hole(0, slots[0].suffix).numeric):
        return None
    suspect = any(context.is_suspect(slot.node) for slot in slots)
    if any(n.last_name(context.built(slot.node)) in ("join", "replace") for slot in slots):
        if suspect:
            raise NoFix("a value is a list, or is already escaped by hand")
        return None
    if marker == ":" and following.startswith("::"):
        return None
    if opening == "\0":
        if not (suspect and BEFORE_A_VALUE.search(preceding)) or re.match(r"[\w.\0]", following):
            return None
        value = p.value_of(context, part) if slots[0].suffix != "!r" else context.text(slots[0].node)
        if re.search(r"(?i)(limit|offset)\s*$", preceding):
            return f"int({value})"
        if marker == "$":
            raise NoFix("asyncpg needs the value in the column's own type, which is not known")
        return value
    takes_strings = opening == "'" or (
        re.search(r"(?i)(=|like|values\s*\([^()]*)\s*$", preceding) and "psycopg" not in context.hit.callee
    )
    if not (takes_strings and _BEFORE_A_STRING.search(preceding)) or "\\" in p.spelled(part):
        return None
    inside = part[1:-1]
    if marker == "%s":  # These were doubled for the driver, which does not read a bound value.
        doubled = {match.start() for match in re.finditer("%%", p.spelled(inside))}
        inside = [piece for position, piece in enumerate(inside) if position not in doubled]
    return p.value_of(context, inside)


def _is_used_elsewhere(context: Context, built: list[tuple[n.Node, n.Node]]) -> bool:
    """Code that only logs the query can do without its values. Code that runs it cannot."""
    operand = context.operand
    if not isinstance(operand, n.Name):
        return False
    own, used = [statement for _, statement in built], False
    for node in context.scope(operand):
        if (
            isinstance(node, n.Name)
            and node.id == operand.id
            and node is not operand
            and context.statement(node) not in own
        ):
            parent = context.parents[node]
            if isinstance(parent, n.Assign | n.Augment) and node is not parent.value:
                continue
            if any(statement in own for statement in context.definitions(node.id, node)):
                user = n.last_name(parent)
                if re.match("exec|text$|raw|fetch|read_sql|query|run", user) or isinstance(
                    parent, n.Assign | n.Exit
                ):
                    raise NoFix("the query is also used elsewhere")
                used = used or user not in ("print", "debug", "info", "warning", "error")
    return used


def _passing(context: Context, marker: str, parameters: str, keywords: str) -> Edit:
    call = context.call
    if n.last_name(call) == "text":
        return Edit(call.end, call.end, f".bindparams({keywords})")
    if n.last_name(call).startswith("read_sql"):
        return context.add_argument(call, f"params={parameters}")
    if context.operand not in call.arguments:
        raise NoFix("the query is passed by keyword")
    end = context.outer_end(call.arguments[-1], call)
    return Edit(end, end, context.own_line_ends(f", {parameters}"))


def _pass_literally(
    context: Context, marker: str, values: list[Bound], existing: n.Node | None, query: str
) -> Edit:
    texts = [value.value for value in values]
    if marker == "$":
        return _passing(context, marker, ", ".join(texts), "")
    if marker == ":":
        members = ", ".join(f'"{value.name}": {value.value}' for value in values)
        if isinstance(existing, n.Dictionary) and existing.pairs:
            return Edit(existing.pairs[0].start, existing.pairs[0].start, f"{members}, ")
        if existing:
            return context.replace(existing, f"{{**{context.operand_text(existing)}, {members}}}")
        return _passing(context, marker, f"{{{members}}}", ", ".join(f"{v.name}={v.value}" for v in values))
    if existing:
        if not isinstance(existing, n.Sequence) or any(
            isinstance(item, n.Starred) for item in existing.items
        ):
            raise NoFix("the parameters that it already has are not written out")
        new, old = (
            {value.position: value.value for value in values},
            [context.text(item) for item in existing.items],
        )
        bare = re.sub("'[^']*'|%%", lambda match: " " * len(match[0]), query)
        places = [match.start() for match in re.finditer(PLACEHOLDERS[marker], bare)]
        if len(places) != len(new) + len(old):
            raise NoFix("its placeholders and its parameters do not match")
        texts = [new.get(place) or old.pop(0) for place in places]
    as_list = n.last_name(context.call) in ("raw", "RawSQL") or (
        isinstance(existing, n.Sequence) and existing.kind == "list"
    )
    parameters = f"[{', '.join(texts)}]" if as_list else f"({', '.join(texts)}{',' * (len(texts) == 1)})"
    return context.replace(existing, parameters) if existing else _passing(context, marker, parameters, "")


def _pass_collected(context: Context, marker: str, steps: list[tuple[n.Node, list[Bound]]]) -> list[Edit]:
    """Each statement that adds to the query adds its values to a list, so both take the same paths."""
    name, query = context.fresh_name("params"), context.text(context.operand)
    edits = []
    for position, (statement, bound) in enumerate(steps):
        if isinstance(statement, n.Expression) or not all(
            is_pure(node) for value in bound for node in value.nodes
        ):
            raise NoFix("the query is built in steps that cannot be followed")
        value = statement.value if isinstance(statement, n.Assign) else None
        restarts = value is not None and query not in {context.text(node) for node in n.walk(value)}
        if value and not restarts and not context.text(value).startswith(query):
            raise NoFix("the query is built from the inside out")
        if not restarts and position == 0:
            raise NoFix("the query is not started in this function")
        listed = ", ".join(f'"{v.name}": {v.value}' if marker == ":" else v.value for v in bound)
        literal = f"{{{listed}}}" if marker == ":" else f"[{listed}]"
        in_loop = any(isinstance(outer, n.Loop) for outer in context.ancestors(statement))
        if marker == ":" and bound and in_loop and not restarts:
            raise NoFix("a named parameter cannot be added in a loop")
        if restarts:
            edits.append(context.insert_after(statement, f"{name} = {literal}"))
        elif bound:
            line = (
                f"{name}.append({listed})"
                if len(bound) == 1 and marker != ":"
                else f"{name}.{'update' if marker == ':' else 'extend'}({literal})"
            )
            edits.append(context.insert_after(statement, line))
    return [*edits, _passing(context, marker, name, f"**{name}")]
