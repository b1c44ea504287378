"""A model's code as edits: of the lines that it was asked for, or of their function if it wrote that."""

import re
import textwrap
from difflib import SequenceMatcher

from assay.scan.fixes.imports import import_position
from assay.scan.fixes.scope import Scope
from assay.scan.syntax import nodes as n
from assay.scan.syntax.edits import Edit

_FENCE = re.compile(r"^\s*```\w*\n|\n```\s*$")
_IMPORT = re.compile(r"\s*((?:from ([\w.]+) )?import ([\w.]+)[\w., ]*?) *(?:\n|$)")


def edits(scope: Scope, start: int, end: int, code: str) -> list[Edit]:
    code, found = _FENCE.sub("", code.replace("\r\n", "\n")), list[Edit]()
    # Inside the function, an import would hide the same name from the lines before it.
    while statement := _IMPORT.match(code):
        code = code[statement.end() :]
        if not re.search(rb"(?m)^%b\s*$" % re.escape(statement[1]).encode(), scope.source.data):
            position = import_position(scope, (statement[2] or statement[3]).partition(".")[0])
            found.append(Edit(position, position, statement[1] + scope.source.newline))
    around = (f for f in reversed(scope.nodes) if isinstance(f, n.Function) and f.start <= start < f.end)
    if function := next((f for f in around if re.search(rf"(?m)^\s*(async )?def {f.name}\(", code)), None):
        has_decorators = function.decorators and re.search(r"(?m)^\s*@", code)
        header = re.compile(rb"(?m)^[ \t]*(async )?def ").search(
            scope.source.data, scope.source.line_start(function.start)
        )
        start = scope.source.line_start(function.start) if has_decorators or not header else header.start()
        end = scope.source.line_end(function.end)
    return sorted({*found, *_changed_lines(scope, start, end, code.strip("\n").rstrip())})


def _changed_lines(scope: Scope, start: int, end: int, code: str) -> list[Edit]:
    """At the original's indentation. A line that the code keeps is in no edit."""
    source = scope.source
    old = source.text(start, end).replace("\r\n", "\n").split("\n")
    margin = old[0][: len(old[0]) - len(old[0].lstrip())]
    is_indented = all(line.startswith(margin) for line in code.split("\n") if line.strip())
    if not is_indented or code[len(margin) :][:1].isspace():
        code = textwrap.indent(textwrap.dedent(code), margin)
    new, first = code.split("\n"), source.line(start) - 1
    changed = [
        block
        for block in SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
        if block[0] != "equal"
    ]
    if not changed:
        return []
    (_, old_start, _, new_start, _), (_, _, old_end, _, new_end) = changed[0], changed[-1]
    if (
        old_start == old_end or new_start == new_end
    ):  # It takes a neighbour along, so as to be of whole lines.
        is_at_end = old_end == len(old)
        old_start, new_start = old_start - is_at_end, new_start - is_at_end
        old_end, new_end = old_end + (not is_at_end), new_end + (not is_at_end)
    # An edit starts at a token, where the indentation allows.
    shared = min(len(line) - len(line.lstrip()) for line in (old[old_start], new[new_start]))
    shared *= old[old_start][:shared] == new[new_start][:shared]
    text = scope.own_line_ends("\n".join(new[new_start:new_end])[shared:])
    return [
        Edit(
            source.starts[first + old_start] + shared,
            source.line_end(source.starts[first + old_end - 1]),
            text,
        )
    ]
