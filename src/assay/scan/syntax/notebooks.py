"""The code cells of a Jupyter notebook, as one module."""

import json
import re
from collections.abc import Iterator
from typing import Any

from assay.scan.syntax import lexer, parser
from assay.scan.syntax.source import CellLine, NotPython, Source, Unreadable
from assay.text import decode

_JSON_STRING = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"')
_SOURCE_KEY = re.compile(r'"(?:source|input)"\s*:')
# What follows these in a cell, or on their line, is Python. After any other it is not.
_RUNS_PYTHON = r"(?:time|timeit|capture|prun|debug|python3?)\b"
_OTHER_LANGUAGE = re.compile(rf"\s*%%(?!{_RUNS_PYTHON})")
_TIMED = re.compile(rf"^(\s*)%{_RUNS_PYTHON}(?: +-\w+(?: +\d+)?)* +(?=[^\s-])")
_ESCAPE = re.compile(r"^(\s*(?:[\w, ]+= *)?)(?:![^=]|%%?[a-zA-Z]|\?).*|^(\s*)[\w.]+\?\??\s*$")
_AUTOMAGIC = re.compile(r"^(\s*)(?:pip|conda|cd|ls|pwd|cat|mkdir|rm|cp|mv) +[\w./~-].*")


def read(raw: bytes) -> Source:
    try:
        text = decode(raw)
        notebook = json.loads(text)
        cells = list(_code_cells(notebook))
    except (ValueError, KeyError, TypeError, AttributeError, IndexError, RecursionError):
        raise Unreadable("it is not a Jupyter notebook in JSON") from None
    lines, places, problems, finder = list[str](), list[CellLine](), list[tuple[int, str]](), _Finder(text)
    for number, strings in cells:
        written = finder.lines(strings)
        code = _as_python([line for line, _ in written])
        if code is None:
            problems.append((len(lines) + 1, f"cell {number} has a syntax error"))
        lines += code or [""] * len(written)
        places += [CellLine(number, at, line) for at, (_, line) in enumerate(written, 1)]
    source = Source(_joined(lines))
    source.cell_lines, source.problems = places or [CellLine(1, 1, 1)], problems
    return source


def _code_cells(notebook: Any) -> Iterator[tuple[int, list[str]]]:
    metadata = notebook.get("metadata", {})
    language = metadata.get("language_info", {}).get("name") or metadata.get("kernelspec", {}).get("language")
    if language and "python" not in language.lower():
        raise NotPython(f"its kernel runs {language}")
    cells = notebook["cells"] if "cells" in notebook else notebook["worksheets"][0]["cells"]
    for number, cell in enumerate(cells, 1):
        written = cell.get("source", cell.get("input")) or []
        if cell["cell_type"] == "code" and "".join(written):
            yield number, [written] if isinstance(written, str) else written


class _Finder:
    """Goes through the file once, to find the line of it on which each line of a cell stands."""

    def __init__(self, text: str) -> None:
        self._text, self._position, self._line = text, 0, 1

    def lines(self, strings: list[str]) -> list[tuple[str, int]]:
        found, is_open = list[tuple[str, int]](), False
        for key in _SOURCE_KEY.finditer(self._text, self._position):
            first = _JSON_STRING.search(self._text, key.end())
            if first and json.loads(first[0]) == strings[0]:
                self._move_to(key.end())
                break
        for string in strings:
            token = _JSON_STRING.search(self._text, self._position)
            self._move_to(token.end() if token else self._position)
            for line in re.findall(r"[^\n]*\n|[^\n]+", string):
                start, number = found.pop() if is_open else ("", self._line)
                found.append((start + line.rstrip("\r\n").replace("\r", " "), number))
                is_open = not line.endswith("\n")
        return found

    def _move_to(self, position: int) -> None:
        self._line += self._text.count("\n", self._position, position)
        self._position = position


def _as_python(lines: list[str]) -> list[str] | None:
    """Line for line, without IPython's own syntax. None if that is still no Python."""
    if _OTHER_LANGUAGE.match("\n".join(lines)):
        return [""] * len(lines)
    plain, is_continued = list[str](), False
    for line in lines:
        code = _AUTOMAGIC.sub(r"\1...", _ESCAPE.sub(r"\1\2...", _TIMED.sub(r"\1", line)))
        if code != line and lexer.is_unfinished(_joined(plain)):
            code = line  # In Python a line may start with `%` too.
        plain.append("" if is_continued else code)
        is_continued = (is_continued or code != line) and line.endswith("\\")
    return None if parser.parse(_joined(plain)).has_error else plain


def _joined(lines: list[str]) -> bytes:
    return "".join(f"{line}\n" for line in lines).encode(errors="replace")
