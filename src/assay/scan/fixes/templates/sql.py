"""Binding the values of a query, with the placeholder that its driver takes."""

import re
from collections.abc import Iterator

from assay.scan.fixes import pieces as p
from assay.scan.fixes.context import Context, Proposal
from assay.scan.fixes.imports import reference, require_builtin
from assay.scan.fixes.scope import NoFix, argument, has_unpacking, require
from assay.scan.fixes.templates import sql_parameters, sql_text
from assay.scan.fixes.templates.sql_parameters import Bound, Target
from assay.scan.fixes.templates.sql_text import DRIVERS, Driver, Position, Token
from assay.scan.syntax import nodes as n
from assay.scan.syntax.edits import Edit
from assay.scan.syntax.formats import Hole

_RUNS_A_QUERY = re.compile(r"execute|fetch(row|val)?|raw|RawSQL|text|read_sql(_query)?")
# Beneath these, the placeholder is that of a driver which only the database's URL names.
_UNKNOWN_BENEATH = re.compile(r"^(sqlalchemy|sqlmodel|flask_sqlalchemy)\..*\.(cursor|raw_connection)\(")
_OTHER_STYLE = re.compile(r"Raw(Server)?Cursor|paramstyle")
_NAMES_FOLLOW = ("from", "join", "into", "update", "by")
_SQL_IN_A_STRING = r"['\"\\]"
_SQL_ALONE = r"[^\d.\s-]"


def target_of(context: Context, call: n.Call) -> Target:
    method = n.last_name(call)
    require(method != "executescript", "`executescript` takes no parameters for its values")
    require(_RUNS_A_QUERY.fullmatch(method), f"there is no template for passing parameters to `{method}`")
    require(call.arguments and not has_unpacking(call), "the call's arguments are not written out in order")
    if method.startswith("read_sql"):
        names = context.tracer.names(context.here(call.callee))
        require(names == {f"pandas.{method}"}, f"`{method}` is not shown to be that of pandas")
        driver = _driver(context, argument(call, 1, "con") or call)
        require(driver.placeholder != ":", "pandas hands a plain string to a driver that is not known")
        return Target(driver, call, "params", argument(call, 4, "params"))
    driver = _driver(context, call.callee)
    if method == "text" and driver.placeholder == ":":
        return _text_target(context, driver, call)
    require(driver.placeholder != ":", "SQLAlchemy binds by name only in `text()`")
    if driver.placeholder == "$":
        given = n.Sequence(call.start, call.end, "tuple", call.arguments[1:])
        return Target(driver, call, "spread", given if given.items else None)
    existing = argument(call, 1, "params", "parameters", "args", "vars")
    if driver.placeholder == "?" and isinstance(existing, n.Dictionary):
        driver = driver._replace(placeholder=":")  # SQLite takes either style, but not both at once.
    return Target(driver, call, "positional", existing, method == "raw" and not existing)


def _driver(context: Context, node: n.Node) -> Driver:
    names = context.tracer.names(context.here(node))
    found = [next((d for d in DRIVERS if re.match(rf"{d.name}\b", name)), None) for name in names]
    drivers = [driver for driver in found if driver]
    is_known = drivers and len(drivers) == len(found) and not any(map(_UNKNOWN_BENEATH.search, names))
    require(is_known, "the driver is not known, and so neither is its placeholder")
    require(
        len({driver[1:] for driver in drivers}) == 1, "the connection may be that of more than one driver"
    )
    require(
        not context.mentioned(_OTHER_STYLE.pattern), "the project may choose another style of placeholder"
    )
    return drivers[0]


def _text_target(context: Context, driver: Driver, text: n.Call) -> Target:
    """`bindparams` gives a value a type, which is then cast to. `execute` leaves that to the database."""
    scope, statement = context.scope, context.scope.statement(text)
    user = scope.parents[text]
    if isinstance(user, n.Assign) and isinstance(name := user.targets[0], n.Name):
        uses = scope.uses(name.id, [statement])
        user = scope.parents[uses[0]] if len(uses) == 1 else user
    is_run = isinstance(user, n.Call) and user.arguments and scope.built(user.arguments[0]) is text
    strict = driver._replace(types="strict")
    if isinstance(user, n.Call) and is_run and not has_unpacking(user):
        method = n.last_name(user)
        if method in ("execute", "scalar", "scalars"):
            is_async = isinstance(scope.parents[user], n.Unary)  # asyncpg is then the likely driver.
            return Target(
                strict if is_async else driver, user, "positional", argument(user, 1, "params", "parameters")
            )
        if context.tracer.names(context.here(user.callee)) <= {"pandas.read_sql", "pandas.read_sql_query"}:
            return Target(driver, user, "params", argument(user, 4, "params"))
    return Target(strict, text, "bindparams")


def bind_values(context: Context) -> Iterator[Proposal]:
    scope, target = context.scope, target_of(context, context.call)
    require(context.operand is context.call.arguments[0], "the query is passed by keyword")
    built = p.builders(scope, context.operand)
    p.require_sole_use(scope, context.operand, built, "query")
    binder = _Binder(context, target, in_steps=len(built) > 1)
    steps = [(builder, *binder.bind(builder)) for builder in built]
    values = [value for _, _, bound in steps for value in bound]
    require(values, "no input is seen to join the query here")
    edits = [*binder.imports, *(edit for _, edit, _ in steps if edit)]
    slots = [slot for value in values for slot in value.slots]
    try:
        require(len(built) == 1, "")
        p.require_movable(scope, slots, target.call)
    except NoFix:
        added = [(builder, bound) for builder, _, bound in steps]
        if target.existing:
            edits += sql_parameters.add_to_own_list(context, target, added, binder.placeholders)
        else:
            edits += sql_parameters.pass_collected(context, target, added)
    else:
        edits.append(sql_parameters.pass_literally(context, target, values, len(binder.placeholders)))
    shown = {":": ":name", "$": "$1"}.get(target.driver.placeholder, target.driver.placeholder)
    notes = "".join(f" {note}" for note in sorted(binder.notes))
    yield Proposal(f"Bind the {'values' if len(values) > 1 else 'value'} with `{shown}`.{notes}", edits)


class _Binder:
    """Goes through the expressions that build a query, and puts a placeholder where each value stood."""

    def __init__(self, context: Context, target: Target, *, in_steps: bool) -> None:
        self.context, self.scope, self.target, self.driver = context, context.scope, target, target.driver
        self.in_steps = in_steps
        self.earlier: list[Token] = []
        pairs = target.existing.pairs if isinstance(target.existing, n.Dictionary) else []
        self.names = {str(pair.key.value) for pair in pairs if isinstance(pair.key, n.Constant)}
        require(len(self.names) == len(pairs), "the parameters that it already has are not written out")
        self.placeholders: list[n.Node] = []  # for each that the query already has, its statement
        self.count = 0
        self.notes: set[str] = set()  # what else the patch changes
        self.imports: list[Edit] = []
        self.added: set[int] = set()  # the tokens whose text is made a number by adding 0

    def bind(self, builder: p.Builder) -> tuple[Edit | None, list[Bound]]:
        pieces = p.take_apart(self.scope, builder.expression)
        start = 0 if builder.restarts or not p.is_variable(pieces[0], self.context.operand) else 1
        self._require_written_here(pieces[start:])
        own = sql_text.tokens(" " * start + p.spelled(pieces[start:]))
        earlier = [] if builder.restarts else self.earlier
        query = self.earlier = earlier + own
        if query:
            sql_text.require_one_binding_statement(query)
        self.names |= {token.text[1:] for token in own if token.kind == "placeholder"}
        self.added.clear()
        new, bound, position = pieces[:start], list[Bound](), start
        for at, token in enumerate(own, len(earlier)):
            part = pieces[token.start : token.end]
            self.placeholders += [builder.statement] * (token.kind == "placeholder")
            if value := self._value(query, at, part):
                new += self._kept(pieces[position : token.start])
                bound.append(
                    Bound(
                        p.argument_name(p.slots(part)[0].node, self.names),
                        value,
                        p.slots(part),
                        len(self.placeholders),
                    )
                )
                new += self._placeholder(bound[-1], pieces, token, " + 0" * (at in self.added))
                position = token.end
            else:
                self._require_harmless(query, at, part)
        new += self._kept(pieces[position:])
        return (p.rewrite(self.scope, builder.expression, new) if new != pieces else None), bound

    def _require_written_here(self, pieces: list[p.Piece]) -> None:
        for slot in filter(self._is_suspect, p.slots(pieces)):
            part = self.scope.built(slot.node)
            has_quotes = "'" in p.spelled(p.take_apart(self.scope, part))
            require(
                not has_quotes,
                f"part of the query is built in `{self.scope.text(slot.node)}`: bind its values there",
            )

    def _value(self, query: list[Token], at: int, part: list[p.Piece]) -> str:
        """The expression to bind in place of a token, or nothing to leave it as it is."""
        slots = p.slots(part)
        if not any(self._is_suspect(slot) for slot in slots):
            # Stored data is as dangerous, so another quoted value is bound too where that can be done.
            is_variable = any(self.context.constants(self.context.here(slot.node)) is None for slot in slots)
            try:
                return self._string(query, at, part) if is_variable and query[at].kind == "string" else ""
            except NoFix:
                return ""
        return self._number(query, at, slots[0]) if query[at].text == "\0" else self._string(query, at, part)

    def _is_suspect(self, slot: p.Slot) -> bool:
        return not Hole(0, slot.suffix).numeric and self.context.is_suspect(self.context.here(slot.node))

    def _number(self, query: list[Token], at: int, slot: p.Slot) -> str:
        """As text it would compare otherwise, and as a float it would lose digits."""
        require(not slot.suffix, f"a value has the format `{slot.suffix}`, which cannot be kept")
        is_integer = sql_text.is_integer(query, at)
        self._require_bindable(query, at)
        self.context.require_plain(self.context.here(slot.node), _SQL_ALONE, "SQL")
        require_builtin(self.scope, slot.node, "int", "str")
        self.notes.add(f"Text that is no {'integer' if is_integer else 'number'} then raises an error.")
        if is_integer:
            return f"int({self.scope.text(slot.node)})"
        require(
            self.driver.numbers, "the database is not known, and so neither is its type for an exact number"
        )
        text = p.value_of(self.scope, [self._typed(slot)])
        decimal, imports = reference(self.scope, slot.node, "decimal.Decimal", bare=True)
        self.imports += imports
        if self.driver.numbers == "added":
            self.added.add(at)
            return f"str({decimal}({text}))"
        return f"{decimal}({text})"

    def _string(self, query: list[Token], at: int, part: list[p.Piece]) -> str:
        token, where = query[at], sql_text.position(query, at)
        # Elsewhere than where a name would make no sense, double quotes hold a name.
        is_string = token.kind == "string" or (
            token.text[0] == '"' and self.driver.double_quotes and where is not Position.UNTYPED
        )
        require(is_string, "input names a table or a column, and so cannot be bound")
        require("\\" not in token.text, "the string has a backslash, which databases read differently")
        require(where is not Position.ROW_COUNT, "a count of rows stands in quotes")
        self._require_bindable(query, at)
        for slot in p.slots(part):
            self.context.require_plain(self.context.here(slot.node), _SQL_IN_A_STRING, "SQL")
            require_builtin(self.scope, slot.node, "str")
        inside = _undoubled(part[1:-1], token.text[0])
        if self.driver.percent == "doubled" and (self.target.existing or self.target.may_read_percent):
            is_certain = self.target.existing or where is Position.TEXT or "%" not in token.text
            require(is_certain, "whether `raw` reads a `%` depends on the database")
            inside = _undoubled(inside, "%")
        return p.value_of(self.scope, [self._typed(piece) for piece in inside])

    def _typed(self, piece: p.Piece) -> p.Piece:
        if isinstance(piece, p.Slot) and not (piece.suffix or piece.is_text):
            return piece._replace(is_text=self.context.is_text(self.context.here(piece.node)))
        return piece

    def _require_bindable(self, query: list[Token], at: int) -> None:
        sql_text.require_bindable(self.driver, sql_text.position(query, at))
        sql_text.require_not_repeated(self.driver, query, at)
        if sql_text.clause(query, at) == "select":
            self.notes.add("A result column that has no alias may get another name.")
        is_cast = [token.text for token in query[at + 1 : at + 2]] == ["::"]
        require(
            not (is_cast and self.driver.placeholder == ":"),
            "`text()` reads no parameter before `::`: use CAST",
        )

    def _require_harmless(self, query: list[Token], at: int, part: list[p.Piece]) -> None:
        """What stays in the text must not be taken for a placeholder, now that there are parameters."""
        token = query[at]
        require(
            self.target.existing or token.kind != "placeholder" or self.target.style == "bindparams",
            "its placeholders and its parameters do not match",
        )
        may_have_none = self.in_steps and self.target.existing and self.driver.percent == "doubled"
        require(
            not (may_have_none and token.kind != "placeholder" and "%" in token.text),
            "whether the driver reads a `%` would depend on which values are added",
        )
        if self.driver.percent == "kept" and token.kind != "placeholder":
            is_read = re.search(r"%[sd(%]", token.text) or (token.kind == "symbol" and "%" in token.text)
            require(not is_read, f"{self.driver.name} may take a `%` in the query for a placeholder")
        for slot in p.slots(part):
            value = self.context.here(slot.node)
            is_name = token.kind == "quoted" or (at and query[at - 1].text in _NAMES_FOLLOW)
            constants = self.context.constants(value)
            if constants is not None:
                is_harmless = not any(re.search(r"[%?:$'\"]", str(constant)) for constant in constants)
            else:
                is_harmless = bool(is_name) or Hole(0, slot.suffix).numeric or self.context.is_number(value)
            require(is_harmless, f"`{value.text}` may add SQL that is not written here")

    def _kept(self, pieces: list[p.Piece]) -> list[p.Piece]:
        if self.driver.percent != "doubled" or self.target.existing or "%" not in p.spelled(pieces):
            return pieces
        require(not self.target.may_read_percent, "whether `raw` reads a `%` depends on the database")
        require(not self.in_steps, "whether the driver reads a `%` would depend on which values are added")
        return [each for piece in pieces for each in [piece] * (2 if p.spelled([piece]) == "%" else 1)]

    def _placeholder(self, value: Bound, pieces: list[p.Piece], token: Token, suffix: str) -> list[p.Piece]:
        self.count += 1
        existing, text = self.target.existing, p.spelled(pieces)
        number = self.count + (len(existing.items) if isinstance(existing, n.Sequence) else 0)
        written = {":": f":{value.name}", "$": f"${number}"}.get(
            self.driver.placeholder, self.driver.placeholder
        )
        written = p.apart(
            written + suffix, text[token.start - 1 : token.start], text[token.end : token.end + 1]
        )
        nearest = (*reversed(pieces[: token.start + 1]), *pieces)
        quote = next((piece.quote for piece in nearest if isinstance(piece, p.Character)), '"')
        breaks = [piece for piece in pieces[token.start : token.end] if isinstance(piece, p.Break)]
        return [*p.characters(written, quote), *breaks]


def _undoubled(pieces: list[p.Piece], character: str) -> list[p.Piece]:
    doubled = {match.start() for match in re.finditer(character * 2, p.spelled(pieces))}
    return [piece for position, piece in enumerate(pieces) if position not in doubled]
