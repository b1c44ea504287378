"""Python source from values. Text from outside enters it only through `literal`, `docstring` or `slug`."""

import math
import re
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from assay.api.plan.words import split

WIDTH = 100
INDENT = "    "

_RUN = re.compile(r"(.)\1{39,}", re.DOTALL)


@dataclass(frozen=True)
class Code:
    """Source that is written here, and never taken from outside."""

    text: str


@dataclass(frozen=True, eq=False)
class Joined:
    parts: Sequence[Any]


@dataclass(frozen=True, eq=False)
class Invocation:
    function: str
    arguments: Sequence[Any] = ()
    keywords: Mapping[str, Any] = field(default_factory=dict)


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


def flat(value: Any) -> str:
    if brackets := _bracketed(value):
        opening, members, closing = brackets
        return opening + ", ".join(label + flat(item) for label, item in members) + closing
    match value:
        case Code():
            return value.text
        case Joined():
            return " + ".join(map(flat, value.parts))
        case str():
            return _string(value)
        case float() if not math.isfinite(value):
            return f'float("{value}")'
        case int() | float() | None:
            return repr(value)
    return literal(str(value))


def _string(text: str) -> str:
    parts, end = [], 0
    for run in _RUN.finditer(text):
        parts += [literal(text[end : run.start()])] if run.start() > end else []
        parts.append(f"{literal(run[1])} * {len(run[0]):_}")
        end = run.end()
    return " + ".join([*parts, *([literal(text[end:])] if text[end:] or not parts else [])])


def _bracketed(value: Any) -> tuple[str, list[tuple[str, Any]], str] | None:
    match value:
        case Invocation():
            members = [("", item) for item in value.arguments]
            members += [(f"{name}=", item) for name, item in value.keywords.items()]
            return f"{value.function}(", members, ")"
        case dict():
            return "{", [(f"{flat(key)}: ", item) for key, item in value.items()], "}"
        case list() | tuple():
            return "[", [("", item) for item in value], "]"
    return None


def lines(value: Any, before: str = "", after: str = "", indent: str = INDENT) -> list[str]:
    """On one line if it fits, or else a member a line."""
    whole, brackets = f"{indent}{before}{flat(value)}{after}", _bracketed(value)
    if len(whole) <= WIDTH or not brackets or not brackets[1]:
        return [whole]
    opening, members, closing = brackets
    inner = [line for label, item in members for line in lines(item, label, ",", indent + INDENT)]
    return [f"{indent}{before}{opening}", *inner, f"{indent}{closing}{after}"]
