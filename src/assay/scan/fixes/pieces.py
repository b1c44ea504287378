"""Taking apart an expression that builds a string, and writing one again."""

import keyword
import re
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from assay.scan.fixes.facts import WORDS
from assay.scan.fixes.scope import NoFix, Scope, has_unpacking, require
from assay.scan.syntax import nodes as n
from assay.scan.syntax.edits import Edit
from assay.scan.syntax.formats import Hole, brace_pieces, percent_pieces

_INLINED = ((str, ""), (int, ""), (int, ":d"))  # literals that come out as they are written


class Character(NamedTuple):
    value: str
    quote: str = '"'  # of the literal that it stood in


class Slot(NamedTuple):
    """A value that is pasted in."""

    node: n.Node
    suffix: str = ""
    is_text: bool = False  # it is a string already, as what is added with `+` must be
    wrapper: str = ""  # a function to put it through
    outside: str = ""  # a shell quote to close around it


class Break(NamedTuple):
    """The line break, with any comment, between two literals."""

    gap: str


Piece = Character | Slot | Break


def characters(text: str, quote: str = '"') -> list[Piece]:
    return [Character(character, quote) for character in text]


def spelled(pieces: Sequence[Piece]) -> str:
    """One character for each piece: NUL for a slot, and `\\x02` for a break."""
    return "".join(
        p.value if isinstance(p, Character) else "\0" if isinstance(p, Slot) else "\2" for p in pieces
    )


def take_apart(scope: Scope, node: n.Node) -> list[Piece]:
    if isinstance(node, n.Constant) and isinstance(node.value, str):
        return characters(node.value, _quote(scope, node))
    if isinstance(node, n.FString):
        quote = _quote(scope, node)
        return [
            piece
            for part in node.parts
            for piece in (
                [Slot(part.value, part.suffix)]
                if isinstance(part, n.Field)
                else characters(part.value, quote)
            )
        ]
    if isinstance(node, n.Adjacent):
        return _in_a_row(scope, node.strings)
    if isinstance(node, n.Binary) and node.operator == "+":
        return _in_a_row(scope, [node.left, node.right])
    if isinstance(node, n.Binary) and node.operator == "%" and _is_literal(node.left):
        return _filled(take_apart(scope, node.left), _percent_arguments(node.right), braces=False)
    if (
        isinstance(node, n.Call)
        and isinstance(node.callee, n.Attribute)
        and _is_literal(base := node.callee.base)
    ):
        if node.callee.name == "format" and not has_unpacking(node):
            arguments: dict[int | str, n.Node] = dict(enumerate(node.arguments))
            return _filled(
                take_apart(scope, base),
                arguments | {k.name or "": k.value for k in node.keywords},
                braces=True,
            )
        if (
            node.callee.name == "join"
            and node.arguments
            and isinstance(listed := node.arguments[0], n.Sequence)
        ):
            separator = take_apart(scope, base)
            if not any(isinstance(item, n.Starred) for item in listed.items):
                return [piece for item in listed.items for piece in (*separator, *take_apart(scope, item))][
                    len(separator) :
                ]
    return [Slot(node, is_text=True)]


def _is_literal(node: n.Node) -> bool:
    strings = node.strings if isinstance(node, n.Adjacent) else [node]
    return all(isinstance(string, n.Constant) and isinstance(string.value, str) for string in strings)


def _quote(scope: Scope, node: n.Node) -> str:
    match = re.match(r"""(\w*)("{3}|'{3}|["'])""", scope.text(node))
    if not match or "b" in match[1].lower():
        raise NoFix("the text is built from bytes")
    return match[2]


def _in_a_row(scope: Scope, nodes: Sequence[n.Node]) -> list[Piece]:
    pieces = take_apart(scope, nodes[0])
    for before, node in pairwise(nodes):
        gap = scope.source.text(before.end, node.start).replace("\r\n", "\n")
        if "\n" in gap:
            *ended, _ = [re.sub(r"^[^#]*?(?=\s*(#|\\|$))", "", line) for line in gap.split("\n")]
            pieces.append(Break("\n".join([*ended, scope.source.indentation(node.start)])))
        pieces += take_apart(scope, node)
    return pieces


def _percent_arguments(node: n.Node) -> dict[int | str, n.Node]:
    if isinstance(node, n.Dictionary):
        return {pair.key.value: pair.value for pair in node.pairs if isinstance(pair.key, n.Constant)}
    if isinstance(node, n.Sequence) and node.kind == "tuple":
        return {} if any(isinstance(item, n.Starred) for item in node.items) else dict(enumerate(node.items))
    return {0: node}


def _filled(template: list[Piece], arguments: dict[int | str, n.Node], *, braces: bool) -> list[Piece]:
    text, breaks = spelled(template), iter([piece for piece in template if isinstance(piece, Break)])
    quote = next((piece.quote for piece in template if isinstance(piece, Character)), '"')
    pieces: list[Piece] = []
    parts = brace_pieces(text) if braces else percent_pieces(text)
    for part in parts if parts is not None else [Hole("", "")]:
        if isinstance(part, str):
            pieces += [
                next(breaks) if character == "\2" else Character(character, quote) for character in part
            ]
        elif part.argument in arguments and not part.path:
            given = arguments[part.argument]
            if isinstance(given, n.Constant) and (type(given.value), part.suffix) in _INLINED:
                pieces += characters(str(given.value), quote)
            else:
                pieces.append(Slot(given, part.suffix))
        else:
            raise NoFix("the values of the format are not written out one by one")
    return pieces


def as_text(scope: Scope, slot: Slot) -> str:
    """An expression for just what the slot adds to the string."""
    if slot.wrapper:
        return f"{slot.wrapper}({as_text(scope, slot._replace(wrapper=''))})"
    written = scope.operand_text(slot.node) if isinstance(slot.node, n.Walrus) else scope.text(slot.node)
    if slot.is_text:
        return written
    if slot.suffix in ("", "!s", "!r"):
        return f"{'repr' if slot.suffix == '!r' else 'str'}({written})"
    if slot.suffix == ":d":
        return f"str(int({written}))"
    # `%5s` pads on the left, where `format` would pad on the right.
    if not slot.suffix.startswith(":") or "{" in slot.suffix or "s" in slot.suffix:
        raise NoFix("a value has a format that cannot be kept")
    return f"format({written}, {slot.suffix[1:]!r})"


def write(scope: Scope, pieces: Sequence[Piece], quote: str | None = None) -> str:
    """An expression for the string, in its own quotes and with its own line breaks."""
    lines: list[list[Piece]] = [[]]
    gaps = [""]
    for piece in pieces:
        if not isinstance(piece, Break):
            lines[-1].append(piece)
        elif lines[-1]:
            lines.append([])
            gaps.append(piece.gap)
    style = quote or next((piece.quote for piece in pieces if isinstance(piece, Character)), '"')
    terms = [
        list(_terms(scope, line, quote or next((p.quote for p in line if isinstance(p, Character)), style)))
        for line in lines
    ]
    if not any(terms):
        return style * 2
    adds = any(not re.match(r"""f?["']""", term) for line in terms for term in line)
    return "".join(
        (" +" if adds and gap else "") + gap + " + ".join(line)
        for gap, line in zip(gaps, terms, strict=True)
        if line
    )


def _terms(scope: Scope, pieces: Sequence[Piece], quote: str) -> Iterator[str]:
    def fits(piece: Piece) -> bool:
        """Before Python 3.12 an f-string cannot hold its own quote, a backslash or a comment."""
        if not isinstance(piece, Slot):
            return True
        plain = piece.suffix != ":d" and not isinstance(piece.node, n.Function | n.Walrus | n.Dictionary)
        return plain and not re.search(rf"{quote[0]}|[\\#\n]", _field(scope, piece))

    for inline, group in groupby(pieces, fits):
        run = list(group)
        if not inline:
            for slot in (piece for piece in run if isinstance(piece, Slot)):
                yield (
                    scope.operand_text(slot.node)
                    if slot.is_text and not slot.wrapper
                    else as_text(scope, slot)
                )
            continue
        has_fields = any(isinstance(piece, Slot) for piece in run)
        body = "".join(
            "{" + _field(scope, piece) + "}"
            if isinstance(piece, Slot)
            else _escaped(spelled([piece]), quote, has_fields, last=position == len(run) - 1)
            for position, piece in enumerate(run)
        )
        body = body.replace(quote, f"\\{quote}") if len(quote) == 3 else body
        yield "f" * has_fields + quote + body + quote


def _field(scope: Scope, slot: Slot) -> str:
    return as_text(scope, slot) if slot.wrapper else scope.text(slot.node) + slot.suffix


def _escaped(character: str, quote: str, has_fields: bool, *, last: bool) -> str:
    if character == "\\" or (character == quote[0] and (len(quote) == 1 or last)):
        return "\\" + character
    if character in "{}" and has_fields:
        return character * 2
    is_layout = len(quote) == 3 and character in "\n\t"
    return character if character.isprintable() or is_layout else ascii(character)[1:-1]


def rewrite(scope: Scope, node: n.Node, pieces: Sequence[Piece]) -> Edit:
    text, old = write(scope, pieces), scope.text(node)
    # The brackets that allowed its line breaks may be part of what is replaced, as in `("a" "b") % c`.
    if any(isinstance(piece, Break) for piece in pieces) and (opening := re.match(r"\(\s*", old)):
        closing = re.search(r"\n[ \t]*(?=\))", old) if "\n" in opening[0] else None
        text = f"{opening[0]}{text}{closing[0] if closing else ''})"
    return scope.replace(node, text)


class Builder(NamedTuple):
    expression: n.Node
    statement: n.Node
    restarts: bool  # it does not add to what the variable held


def builders(scope: Scope, operand: n.Node) -> list[Builder]:
    """The expressions that make up a string, in order, through one variable."""
    if not isinstance(operand, n.Name):
        return [Builder(operand, scope.statement(operand), True)]
    found = []
    for statement in scope.definitions(operand.id, operand):
        is_local = statement.end <= operand.start and scope.function(statement) is scope.function(operand)
        match statement:
            case n.Assign(targets=[n.Name()], value=n.Node() as value) if is_local:
                own = [at for at, piece in enumerate(take_apart(scope, value)) if is_variable(piece, operand)]
                require(own in ([], [0]), "the text is built from the inside out")
                found.append(Builder(value, statement, not own))
            case n.Augment(operator="+") if is_local:
                found.append(Builder(statement.value, statement, False))
            case _:
                raise NoFix("the text is not built in this function")
    require(found and found[0].restarts, "the text is not built in this function")
    return found


def is_variable(piece: Piece, variable: n.Node) -> bool:
    return isinstance(piece, Slot) and isinstance(variable, n.Name) and n.dotted(piece.node) == variable.id


def require_sole_use(scope: Scope, operand: n.Node, built: list[Builder], what: str) -> None:
    """Code that only logs a text can do without its values. Any other use would change with it."""
    own = [builder.statement for builder in built]
    if isinstance(operand, n.Name):
        is_global = not scope.function(operand) or re.search(
            rf"\b(global|nonlocal) .*\b{operand.id}\b", scope.text(scope.roots[0])
        )
        require(not is_global, f"the {what} is kept in a global variable")
        for use in scope.uses(operand.id, own):
            is_own = use is operand or scope.statement(use) in own
            require(is_own or is_logged(scope, use), f"the {what} is also used elsewhere")


def is_logged(scope: Scope, use: n.Node) -> bool:
    """Or put into the message of an error."""
    whole, statement = scope.whole_string(use), scope.statement(use)
    around = list(scope.ancestors(use))
    is_handling = any(isinstance(o, n.Branch) and isinstance(scope.parents[o], n.Try) for o in around)
    is_message = any(isinstance(outer, n.FString) for outer in around) and isinstance(
        statement, n.Exit | n.Augment
    )
    is_raised = isinstance(statement, n.Exit) and statement.kind == "raise"
    return (
        is_raised
        or (is_handling and is_message)
        or n.last_name(scope.parents[whole]) in WORDS["logging_calls"]
    )


def only_builder(scope: Scope, operand: n.Node, what: str) -> tuple[n.Node, list[Piece]]:
    built = builders(scope, operand)
    require(len(built) == 1, f"the {what} is built in steps")
    require_sole_use(scope, operand, built, what)
    return built[0].expression, take_apart(scope, built[0].expression)


def require_movable(scope: Scope, values: Sequence[Slot], call: n.Call) -> None:
    for slot in values:
        require(
            scope.statement(slot.node) is scope.statement(call) or scope.unchanged(slot.node, call),
            f"`{scope.text(slot.node)}` may change between where the text is built and where it is used",
        )


def apart(placeholder: str, before: str, after: str) -> str:
    """Quotes kept a value apart from the words beside it, as in `'a'AND`. A placeholder needs spaces."""
    return " " * before.isalnum() + placeholder + " " * after.isalnum()


def value_of(scope: Scope, inside: Sequence[Piece]) -> str:
    """An expression for the text that stood between two quotes."""
    pieces = [piece for piece in inside if not isinstance(piece, Break)]
    if len(pieces) == 1 and isinstance(only := pieces[0], Slot):
        return as_text(scope, only)
    return write(scope, pieces, '"')


def slots(pieces: Sequence[Piece]) -> list[Slot]:
    return [piece for piece in pieces if isinstance(piece, Slot)]


def argument_name(node: n.Node, taken: set[str]) -> str:
    """A name for a value that says where it came from. It is added to those taken."""
    words = [
        inner.value if isinstance(inner, n.Constant) else n.last_name(inner)
        for inner in n.walk(node)
        if isinstance(inner, n.Constant | n.Name) or (inner is node and isinstance(inner, n.Attribute))
    ]
    usable = [word for word in words if isinstance(word, str) and re.fullmatch("[a-z][a-z0-9_]*", word)]
    usable = [word for word in usable if word not in WORDS["reserved_names"] and not keyword.iskeyword(word)]
    stem = usable[0] if usable else "value"
    name = next(name for name in (stem, *(f"{stem}_{k}" for k in range(2, 999))) if name not in taken)
    taken.add(name)
    return name
