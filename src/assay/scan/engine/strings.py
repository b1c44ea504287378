"""Building and changing strings. Where input lands in one decides what it can still do."""

import re
from collections.abc import Sequence
from typing import Any

from assay.scan import vocabulary
from assay.scan.engine import kinds, regexes
from assay.scan.engine.contexts import Position
from assay.scan.engine.frames import Frame
from assay.scan.engine.kinds import LACKS
from assay.scan.engine.results import StepKind
from assay.scan.engine.sites import Site
from assay.scan.engine.traits import Pieces
from assay.scan.engine.values import (
    ANYTHING,
    PLAIN,
    UNKNOWN,
    UNSET,
    Taint,
    Value,
    constant,
    element,
    join_all,
    listed,
    part,
    united,
)
from assay.scan.syntax import nodes as n
from assay.scan.syntax.formats import Hole, brace_pieces, percent_pieces

MAX_TEXT = 2000

Piece = tuple[Value, n.Node | None]

_WHOLE = vocabulary.WORDS["string_methods_that_keep_it_whole"]
_FOLDED = _WHOLE & {"lower", "upper", "strip", "lstrip", "rstrip", "removeprefix", "removesuffix"}


def concatenate(frame: Frame, pieces: Sequence[Piece]) -> Value:
    """A piece has a node if it is a hole that a fix could wrap."""
    text, known, firm = "", True, True
    taints: tuple[Taint, ...] = ()
    for value, node in pieces:
        if value.deep:
            taints = united(taints, _placed(frame, value, node, text, alone=len(pieces) == 1))
        if type(value.const) in (str, int):
            text, firm = text + str(value.const), firm and value.firm
        else:
            text, known = text + value.text, False
    if len(text) > MAX_TEXT:
        middle = text[MAX_TEXT // 2 : -MAX_TEXT // 2]
        gap = (ANYTHING if ANYTHING in middle else PLAIN) + "".join(q for q in "'\"" if middle.count(q) % 2)
        return Value(taints, text=text[: MAX_TEXT // 2] + gap + text[-MAX_TEXT // 2 :])
    return constant(text, firm) if known else Value(taints, text=text)


def _placed(
    frame: Frame, value: Value, node: n.Node | None, before: str, *, alone: bool
) -> tuple[Taint, ...]:
    if alone and not node:
        return value.deep
    is_hole = bool(node) and type(node) not in (n.FString, n.Adjacent, n.Binary) and "<" not in value.text
    position = Position(before, value, is_hole=is_hole)
    placed = []
    for key, safe, trail, hole, guesses in value.deep:
        if node and is_hole:
            hole, trail = (
                frame.place(node),
                (frame.step(node, StepKind.JOINS_STRING, "joins a string"), trail),
            )
        elif not node and value.text == ANYTHING and not alone:
            hole = None
        placed.append(Taint(key, position.ruled_out(safe), trail, hole, guesses))
    return tuple(placed)


def formatted(value: Value, suffix: str) -> Value:
    if Hole(0, suffix).numeric:
        return Value(value.cleared(kinds.INPUT), text=PLAIN)
    return Value(value.deep, text=PLAIN if value.const is not UNSET else ANYTHING) if suffix else value


def percent(frame: Frame, template: Value, values: Value, node: n.Node) -> Value:
    if not template.text.strip(ANYTHING + PLAIN):
        return concatenate(frame, [(template, None), (Value(values.deep), None)])
    written: dict[Any, n.Node] = {0: node}
    if isinstance(node, n.Sequence):
        written = dict(enumerate(node.items))
    elif isinstance(node, n.Dictionary):
        written = {pair.key.value: pair.value for pair in node.pairs if isinstance(pair.key, n.Constant)}
    if values.kind not in ("tuple", "dict"):
        values = Value(values.deep, items={0: values})
    elif not isinstance(node, n.Sequence | n.Dictionary):
        written = {}
    return _fill(frame, template, percent_pieces(template.text), values, written)


def _fill(
    frame: Frame, template: Value, parts: list[str | Hole], values: Value, nodes: dict[Any, n.Node]
) -> Value:
    pieces: list[Piece] = []
    for piece in parts:
        if isinstance(piece, str):
            pieces.append(
                (constant(piece, template.firm) if template.string is not None else Value(text=piece), None)
            )
            continue
        value = (values.items or {}).get(piece.argument) or join_all(
            [Value(values.taints), values.rest or UNKNOWN]
        )
        for key in re.findall(r"\.\w+|(?<=\[)[^\]]+", piece.path):
            value = (value.items or {}).get(int(key) if key.isdecimal() else key) or part(value.deep, key)
        pieces.append((formatted(value, piece.suffix), None if piece.path else nodes.get(piece.argument)))
    result = concatenate(frame, pieces)
    return Value(united(template.deep, result.taints), text=result.text) if template.deep else result


def _whole(receiver: Value, site: Site) -> Value:
    """A method that keeps the text, such as `lower` or `strip`."""
    name, first = site.method, site.get(0)
    if receiver.string is not None and name in _FOLDED and all(a.string for a in site.arguments[:1]):
        given = [first.const] if first and name not in ("lower", "upper") else []
        if given or not name.startswith("remove"):
            return constant(getattr(receiver.string, name)(*given), receiver.firm)
    stripped = first.text if first and name in ("strip", "lstrip") else ""
    gained = kinds.NOT_ABSOLUTE * ("/" in stripped) | kinds.NO_LEADING_BACKSLASH * ("\\" in stripped)
    gained |= kinds.NOSQL * (name != "decode")  # Only a string has these methods.
    return Value(receiver.cleared(gained), text=receiver.text, trait=receiver.trait)


def _split(receiver: Value, site: Site) -> Value:
    name, first = site.method, site.get(0)
    separator = first.string if first else None
    if receiver.string is not None and separator and name == "split" and len(site.arguments) == 1:
        return listed(constant(piece) for piece in receiver.string.split(separator))
    pieces = part(receiver.deep, f".{name}({separator})")
    if name == "split" and separator in (None, " ") and (command := words(receiver, pieces)):
        return command
    limit = site.get(1, "maxsplit")
    if name == "rpartition" or (name == "rsplit" and limit and limit.const == 1):
        trait = Pieces(receiver, separator, (-1, 2 if name == "rpartition" else 1))
    elif limit or name == "partition":  # A piece may still hold the separator.
        trait = Pieces(receiver, separator)
    else:
        trait = Pieces(receiver, separator, (-1,), complete=True)
    return pieces.but(trait=trait) if pieces.taints else UNKNOWN


def method(frame: Frame, site: Site, receiver: Value) -> Value | None:
    """None if it is no method of strings."""
    name, first = site.method, site.get(0)
    if name in _WHOLE:
        return _whole(receiver, site)
    if name in ("format", "format_map"):
        return _format(frame, site, receiver)
    if name == "join" and first and len(site.arguments) == 1:
        return _join(frame, receiver, first, site.nodes.get(0))
    if name == "replace" and len(site.arguments) >= 2:
        return _replace(frame, receiver, site)
    if name in ("split", "rsplit", "splitlines", "partition", "rpartition"):
        return _split(receiver, site)
    return None


def words(line: Value, each: Value) -> Value | None:
    """A line that is split into words, where the first is known."""
    first, space, _ = line.text.partition(" ")
    if not (space and first.isprintable()):
        return None
    # A space in input starts a new word, whatever stood before it.
    one_word = LACKS[" "] | LACKS["-"] | kinds.SHELL_QUOTED
    each = each.mapped(
        lambda taint: (
            taint
            if taint.safe & one_word or taint.safe & kinds.INPUT == kinds.INPUT
            else taint._replace(safe=taint.safe & ~kinds.ARGUMENT)
        )
    )
    return listed([constant(first, False)], rest=each)


def _format(frame: Frame, site: Site, template: Value) -> Value:
    items: dict[Any, Value] = {**dict(enumerate(site.arguments)), **site.keywords}
    values = Value(site.more_named.deep if site.more_named else (), items=items, rest=site.more)
    if site.method == "format_map" and site.arguments:
        values = site.arguments[0]
    parts = brace_pieces(template.text) if template.text.strip(ANYTHING + PLAIN) else None
    if parts is None:
        return concatenate(frame, [(template, None), (Value(values.deep), None)])
    return _fill(frame, template, parts, values, site.nodes if site.method == "format" else {})


def _join(frame: Frame, separator: Value, members: Value, node: n.Node | None) -> Value:
    if members.kind not in ("list", "tuple") or members.taints or not members.items:
        each = element(members)
        return Value(
            united(separator.deep, each.deep), text=each.text + (ANYTHING if ANYTHING in each.text else PLAIN)
        )
    written = (
        node.items if isinstance(node, n.Sequence) and len(node.items) == len(members.members()) else None
    )
    pieces: list[Piece] = []
    for position, member in enumerate(members.members()):
        pieces += [(separator, None), (member, written[position] if written else None)]
    joined = concatenate(frame, pieces[1:])
    return Value(joined.taints, text=joined.text + PLAIN) if members.rest else joined


def _replace(frame: Frame, receiver: Value, site: Site) -> Value:
    old, new = site.arguments[0].string, site.arguments[1]
    if (
        old
        and receiver.string is not None
        and new.string is not None
        and len(receiver.string) * len(new.string) < 10**5
    ):
        return constant(receiver.string.replace(old, new.string), False)
    if old and new.deep and not receiver.deep and old in receiver.text:  # It fills a placeholder.
        first, *others = (Value(text=text) for text in receiver.text.split(old))
        pieces: list[Piece] = [(first, None)]
        for other in others:
            pieces += [(new, site.nodes.get(1)), (other, None)]
        return concatenate(frame, pieces)
    gained = 0
    if old and new.string is not None and len(site.arguments) == 2:
        doubled = old in "'\"" and new.string == old * 2
        # Removing `..` in one pass leaves none, but removing `../` can make one.
        if doubled or not set(old) & set(new.string):
            gained = LACKS.get(old, 0) | kinds.BACKSLASH_AS_SLASH * ((old, new.string) == ("\\", "/"))
    own = receiver.cleared(gained)
    text = (
        receiver.text.replace(old, new.text)
        if old and len(new.text) < 50 and len(receiver.text) < MAX_TEXT
        else ANYTHING
    )
    return Value(united(own, new.deep), text=text)


def substituted(pattern: str | None, replacement: Value, subject: Value) -> Value:
    """`re.sub`"""
    gained = regexes.removed_by(pattern) if pattern and replacement.string is not None else 0
    gained &= ~kinds.lacking(replacement.string or "")
    if "\\" in (replacement.string or ""):
        gained = 0
    own = subject.cleared(gained)
    return Value(united(own, replacement.deep)) if own or replacement.deep else UNKNOWN
