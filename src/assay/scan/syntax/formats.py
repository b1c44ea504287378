"""The holes in `%` and `str.format` templates."""

import re
import string
from typing import NamedTuple

_PERCENT = re.compile(r"%(?:\((\w+)\))?([-#0 +]*\d*(?:\.\d+)?[a-zA-Z%])")


class Hole(NamedTuple):
    argument: int | str
    suffix: str  # as an f-string would write it: `!r`, `:d`
    path: str = ""  # the `[name]` of `{0[name]}`

    @property
    def numeric(self) -> bool:
        return re.fullmatch(r":.*[deEfFgGxXo]", self.suffix) is not None


def percent_pieces(template: str, first: int = 0) -> list[str | Hole]:
    pieces: list[str | Hole] = []
    position = 0
    for match in _PERCENT.finditer(template):
        pieces.append(template[position : match.start()])
        position = match.end()
        if match[2] == "%":
            pieces.append("%")
            continue
        suffix = {"s": "", "r": "!r", "a": "!a", "i": ":d"}.get(match[2], f":{match[2]}")
        pieces.append(Hole(match[1] or first, suffix))
        first += not match[1]
    return [*pieces, template[position:]]


def brace_pieces(template: str, first: int = 0) -> list[str | Hole] | None:
    """None if the template is malformed."""
    pieces: list[str | Hole] = []
    try:
        for literal, field, spec, conversion in string.Formatter().parse(template):
            pieces.append(literal)
            if field is not None:
                name = re.split(r"[.\[]", field)[0]
                suffix = (f"!{conversion}" if conversion else "") + (f":{spec}" if spec else "")
                pieces.append(
                    Hole(int(name) if name.isdecimal() else name or first, suffix, field[len(name) :])
                )
                first += not name
    except ValueError:
        return None
    return pieces


def open_quote(text: str) -> str:
    """The quote that is still open at the end of some SQL, XPath or shell text."""
    quote = ""
    for character in re.findall("['\"]", text):
        quote = "" if character == quote else quote or character
    return quote
