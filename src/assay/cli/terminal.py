"""Text from specs and servers is shown as text: no markup, no escape sequences."""

import re
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.console import Console

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    return _CONTROLS.sub(lambda match: ascii(match[0])[1:-1], text)


def console(*, stderr: bool = False) -> "Console":
    from rich.console import Console

    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def warn(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)


def show(lines: Iterable[tuple[str, str]]) -> None:
    """Print lines with their styles. They are never wrapped, so that a command can be copied."""
    out = console()
    for text, style in lines:
        if style and out.is_terminal:
            out.print(printable(text), style=style, soft_wrap=True)
        else:
            print(printable(text))
