"""Taking apart an expression that builds a string, and writing one again."""

import keyword
import re
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from assay.scan.fixes.context import Context, NoFix
from assay.scan.fixes.edits import Edit
from assay.scan.syntax import nodes as n
from assay.scan.syntax.formats import Hole, brace_pieces, percent_pieces

_INLINED = ((str, ""), (int, ""), (int, ":d"))  # literals that come out as they are written
_GIVE_TEXT = ("str", "lower", "upper", "strip", "lstrip", "rstrip", "title", "decode", "format", "join")


class Character(NamedTuple):
    value: str
    quote: str = '"'  # of the literal that it stood in


class Slot(NamedTuple):
    """A value that is pasted in."""

    node: n.Node
    suffix: str = ""
    is_text: bool = False  # it was added with `+`, so it is a string already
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


def take_apart(context: Context, node: n.Node) -> list[Piece]:
    if isinstance(node, n.Constant) and isinstance(node.value, str):
        return characters(node.value, _quote(context, node))
    if isinstance(node, n.FString):
        quote = _quote(context, node)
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
        return _in_a_row(context, node.strings)
    if isinstance(node, n.Binary) and node.operator == "+":
        return _in_a_row(context, [node.left, node.right])
    if isinstance(node, n.Binary) and node.operator == "%" and _is_literal(node.left):
        return _filled(take_apart(context, node.left), _percent_arguments(node.right), braces=False)
    if (
        isinstance(node, n.Call)
        and isinstance(node.callee, n.Attribute)
        and _is_literal(base := node.callee.base)
    ):
        if node.callee.name == "format" and not any(isinstance(given, n.Starred) for given in node.arguments):
            arguments: dict[int | str, n.Node] = dict(enumerate(node.arguments))
            return _filled(
                take_apart(context, base),
                arguments | {k.name or "": k.value for k in node.keywords},
                braces=True,
            )
        if (
            node.callee.name == "join"
            and node.arguments
            and isinstance(listed := node.arguments[0], n.Sequence)
        ):
            separator = take_apart(context, base)
            if not any(isinstance(item, n.Starred) for item in listed.items):
                return [piece for item in listed.items for piece in (*separator, *take_apart(context, item))][
                    len(separator) :
                ]
    return [Slot(node, is_text=True)]


def _is_literal(node: n.Node) -> bool:
    strings = node.strings if isinstance(node, n.Adjacent) else [node]
    return all(isinstance(string, n.Constant) and isinstance(string.value, str) for string in strings)


def _quote(context: Context, node: n.Node) -> str:
    match = re.match(r"""(\w*)("{3}|'{3}|["'])""", context.text(node))
    if not match or "b" in match[1].lower():
        raise NoFix("the text is built from bytes")
    return match[2]


def _in_a_row(context: Context, nodes: Sequence[n.Node]) -> list[Piece]:
    pieces = take_apart(context, nodes[0])
    for before, node in pairwise(nodes):
        gap = context.source.text(before.end, node.start).replace("\r\n", "\n")
        if "\n" in gap:
            *ended, _ = [re.sub(r"^[^#]*?(?=\s*(#|\\|$))", "", line) for line in gap.split("\n")]
            pieces.append(Break("\n".join([*ended, context.source.indentation(node.start)])))
        pieces += take_apart(context, node)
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


def as_text(context: Context, slot: Slot) -> str:
    """An expression for just what the slot adds to the string."""
    if slot.wrapper:
        return f"{slot.wrapper}({as_text(context, slot._replace(wrapper=''))})"
    written = context.text(slot.node)
    if slot.is_text or (
        not slot.suffix and isinstance(slot.node, n.Call) and n.last_name(slot.node) in _GIVE_TEXT
    ):
        return written
    if slot.suffix in ("", "!s", "!r"):
        return f"{'repr' if slot.suffix == '!r' else 'str'}({written})"
    if slot.suffix == ":d":
        return f"str(int({written}))"
    if not slot.suffix.startswith(":") or "{" in slot.suffix or "s" in slot.suffix:
        raise NoFix("a value has a format that cannot be kept")
    return f"format({written}, {slot.suffix[1:]!r})"


def write(context: Context, pieces: Sequence[Piece], quote: str | None = None) -> str:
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
        list(_terms(context, line, quote or next((p.quote for p in line if isinstance(p, Character)), style)))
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


def _terms(context: Context, pieces: Sequence[Piece], quote: str) -> Iterator[str]:
    def fits(piece: Piece) -> bool:
        """Before Python 3.12 an f-string cannot hold its own quote, a backslash or a comment."""
        if not isinstance(piece, Slot):
            return True
        plain = piece.suffix != ":d" and not isinstance(piece.node, n.Function | n.Walrus | n.Dictionary)
        return plain and not re.search(rf"{quote[0]}|[\\#\n]", _field(context, piece))

    for inline, group in groupby(pieces, fits):
        run = list(group)
        if not inline:
            for slot in (piece for piece in run if isinstance(piece, Slot)):
                yield (
                    context.operand_text(slot.node)
                    if slot.is_text and not slot.wrapper
                    else as_text(context, slot)
                )
            continue
        has_fields = any(isinstance(piece, Slot) for piece in run)
        body = "".join(
            "{" + _field(context, piece) + "}"
            if isinstance(piece, Slot)
            else _escaped(spelled([piece]), quote, has_fields, last=position == len(run) - 1)
            for position, piece in enumerate(run)
        )
        body = body.replace(quote, f"\\{quote}") if len(quote) == 3 else body
        yield "f" * has_fields + quote + body + quote


def _field(context: Context, slot: Slot) -> str:
    return as_text(context, slot) if slot.wrapper else context.text(slot.node) + slot.suffix


def _escaped(character: str, quote: str, has_fields: bool, *, last: bool) -> str:
    if character == "\\" or (character == quote[0] and (len(quote) == 1 or last)):
        return "\\" + character
    if character in "{}" and has_fields:
        return character * 2
    is_layout = len(quote) == 3 and character in "\n\t"
    return character if character.isprintable() or is_layout else ascii(character)[1:-1]


def rewrite(context: Context, node: n.Node, pieces: Sequence[Piece]) -> Edit:
    text, old = write(context, pieces), context.text(node)
    # The brackets that allowed its line breaks may be part of what is replaced, as in `("a" "b") % c`.
    if any(isinstance(piece, Break) for piece in pieces) and (opening := re.match(r"\(\s*", old)):
        closing = re.search(r"\n[ \t]*(?=\))", old) if "\n" in opening[0] else None
        text = f"{opening[0]}{text}{closing[0] if closing else ''})"
    return context.replace(node, text)


def builders(context: Context, operand: n.Node) -> list[tuple[n.Node, n.Node]]:
    """The expressions that make up a string or list, each with its statement, through one variable."""
    if not isinstance(operand, n.Name):
        return [(operand, context.statement(operand))]
    found = []
    for statement in context.definitions(operand.id, operand):
        value: n.Node | None = None
        if (
            isinstance(statement, n.Assign)
            and len(statement.targets) == 1
            and isinstance(statement.targets[0], n.Name)
        ) or (isinstance(statement, n.Augment) and statement.operator == "+"):
            value = statement.value
        elif isinstance(statement, n.Expression) and isinstance(call := statement.value, n.Call):
            value = call.arguments[0] if n.last_name(call) == "append" and call.arguments else None
        if value is None:
            raise NoFix("the text is not built in this function")
        found.append((value, statement))
    if not found:
        raise NoFix("the text is not built in this function")
    return found


def quoted_spans(text: str, quotes: str) -> Iterator[tuple[int, int]]:
    """The string literals in SQL or XPath, with their quotes. A doubled quote does not end one."""
    literal = "|".join(f"{quote}(?:[^{quote}]|{quote}{quote})*{quote}" for quote in quotes)
    position = 0
    for match in re.finditer(literal, text):
        position = match.end()
        yield match.span()
    if set(text[position:]) & set(quotes):
        raise NoFix("a quote is opened in one statement and closed in another")


def apart(placeholder: str, before: str, after: str) -> str:
    """Quotes kept a value apart from the words beside it, as in `'a'AND`. A placeholder needs spaces."""
    return " " * before.isalnum() + placeholder + " " * after.isalnum()


def value_of(context: Context, inside: Sequence[Piece]) -> str:
    """An expression for what stood between two quotes."""
    pieces = [piece for piece in inside if not isinstance(piece, Break)]
    if len(pieces) == 1 and isinstance(only := pieces[0], Slot):
        return (
            context.text(only.node)
            if not only.suffix and not isinstance(only.node, n.Walrus)
            else as_text(context, only)
        )
    doubled = {match.start() for match in re.finditer("''", spelled(pieces))}
    return write(context, [piece for position, piece in enumerate(pieces) if position not in doubled], '"')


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
    usable = [word for word in usable if word not in _RESERVED]
    stem = usable[0] if usable else "value"
    name = next(name for name in (stem, *(f"{stem}_{k}" for k in range(2, 999))) if name not in taken)
    taken.add(name)
    return name


_RESERVED = frozenset(
    [
        *keyword.kwlist,
        "request",
        "self",
        "str",
        "int",
        "source",
        "path",
        "namespaces",
        "extensions",
        "smart_strings",
    ]
)
