"""Python source from values. Text from outside enters it only through `literal`, `docstring` or `slug`."""

import math
import re
import textwrap
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from assay.api.http.exchange import Exchange
from assay.api.plan.words import split

WIDTH = 100
INDENT = "    "

_RUN = re.compile(r"(.)\1{39,}", re.DOTALL)


@dataclass(frozen=True)
class Code:
    """Source that is written here, and never taken from outside."""

    text: str


@dataclass(frozen=True)
class Take:
    """A part of an earlier reply. `access` holds source, and expressions that go between its pieces."""

    exchange: Exchange
    access: tuple[Any, ...] = ()
    holder: str = ""  # the source that names the reply, if no fixture of its own does

    @property
    def by_name(self) -> bool:
        """It picks an item from a list by a name that the suite has made up."""
        return isinstance(self.access[0], Invocation) and self.access[0].function == ".find"


@dataclass(frozen=True, eq=False)
class Joined:
    parts: Sequence[Any]


@dataclass(frozen=True, eq=False)
class Invocation:
    function: str
    arguments: Sequence[Any] = ()
    keywords: Mapping[str, Any] = field(default_factory=dict)
    then: str = ""  # source that follows, such as ".succeeded()"


Naming = Callable[[Exchange], str]


def literal(text: str) -> str:
    """In ASCII, so that no character can hide or reorder the code around it."""
    written = ascii(text)
    return f'"{written[1:-1]}"' if '"' not in text else written


def docstring(text: str, indent: str = INDENT) -> list[str]:
    """Paragraphs are kept apart; other white space is not."""
    paragraphs = [_escaped(" ".join(part.split())) for part in text.split("\n\n") if part.strip()]
    width = WIDTH - len(indent) - 6
    wrapped = [textwrap.wrap(p, width, break_long_words=False, break_on_hyphens=False) for p in paragraphs]
    lines = [line for paragraph in wrapped for line in (*paragraph, "")][:-1] or [""]
    lines[0] = f'"""{lines[0]}'
    closed = [f'{lines[0]}"""'] if len(lines) == 1 and lines[0][-1] != '"' else [*lines, '"""']
    return [line and indent + line for line in closed]


def _escaped(text: str) -> str:
    text = "".join(c if c.isprintable() and c != "\\" else ascii(c)[1:-1] for c in text)
    return re.sub(r'"(?="")', r'\\"', text)


def slug(text: str) -> str:
    return "_".join(filter(None, (re.sub("[^a-z0-9]", "", word.lower()) for word in split(text))))


def subscript(keys: Sequence[str | int]) -> str:
    return "".join(f"[{literal(key) if isinstance(key, str) else int(key)}]" for key in keys)


def takes(value: Any) -> Iterator[Take]:
    if isinstance(value, Take):
        yield value
    for child in _children(value):
        yield from takes(child)


def with_takes(value: Any, change: Callable[[Take], Take]) -> Any:
    match value:
        case Take():
            return change(replace(value, access=with_takes(value.access, change)))
        case Joined():
            return Joined(with_takes(value.parts, change))
        case Invocation():
            return replace(value, arguments=with_takes(value.arguments, change))
        case dict():
            return {key: with_takes(item, change) for key, item in value.items()}
        case list() | tuple():
            return type(value)(with_takes(item, change) for item in value)
    return value


def _children(value: Any) -> Sequence[Any]:
    match value:
        case Take():
            return value.access
        case Joined():
            return value.parts
        case Invocation():
            return [*value.arguments, *value.keywords.values()]
        case dict():
            return [*value, *value.values()]
    return value if isinstance(value, list | tuple) else ()


def flat(value: Any, naming: Naming) -> str:
    if brackets := _bracketed(value, naming):
        opening, members, closing = brackets
        return opening + ", ".join(label + flat(item, naming) for label, item in members) + closing
    match value:
        case Code():
            return value.text
        case Take():
            pieces = (piece if isinstance(piece, str) else flat(piece, naming) for piece in value.access)
            return (value.holder or naming(value.exchange)) + "".join(pieces)
        case Joined():
            return " + ".join(flat(part, naming) for part in value.parts)
        case str():
            return _string(value)
        case float() if not math.isfinite(value):
            return f'float("{value}")'
        case bytes() | int() | float() | None:
            return repr(value)
    return literal(str(value))


def _string(text: str) -> str:
    parts, end = [], 0
    for run in _RUN.finditer(text):
        parts += [literal(text[end : run.start()])] if run.start() > end else []
        parts.append(f"{literal(run[1])} * {len(run[0]):_}")
        end = run.end()
    return " + ".join([*parts, *([literal(text[end:])] if text[end:] or not parts else [])])


def _bracketed(value: Any, naming: Naming) -> tuple[str, list[tuple[str, Any]], str] | None:
    match value:
        case Invocation():
            members = [("", item) for item in value.arguments]
            members += [(f"{name}=", item) for name, item in value.keywords.items()]
            return f"{value.function}(", members, f"){value.then}"
        case dict():
            return "{", [(f"{flat(key, naming)}: ", item) for key, item in value.items()], "}"
        case list():
            return "[", [("", item) for item in value], "]"
        case tuple():
            return "(", [("", item) for item in value], ")"
    return None


def lines(value: Any, naming: Naming, before: str = "", after: str = "", indent: str = INDENT) -> list[str]:
    """On one line if it fits, or else a member a line."""
    whole, brackets = f"{indent}{before}{flat(value, naming)}{after}", _bracketed(value, naming)
    if len(whole) <= WIDTH or not brackets or not brackets[1]:
        return [whole]
    opening, members, closing = brackets
    inner = [line for label, item in members for line in lines(item, naming, label, ",", indent + INDENT)]
    return [f"{indent}{before}{opening}", *inner, f"{indent}{closing}{after}"]
