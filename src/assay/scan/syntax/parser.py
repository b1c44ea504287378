"""tree-sitter, which reads every version of Python whichever one runs the scanner."""

import ast
import re
import warnings

import tree_sitter
import tree_sitter_python

from assay.scan.syntax import lexer
from assay.scan.syntax.source import Source, Unreadable

Raw = tree_sitter.Node

_LANGUAGE = tree_sitter.Language(tree_sitter_python.language())
KINDS = {number: _LANGUAGE.node_kind_for_id(number) or "" for number in range(_LANGUAGE.node_kind_count)}
_LONE_CR = re.compile(rb"\r(?!\n)")


def parse(data: bytes, start: int = 0, end: int | None = None) -> Raw:
    """Parses a range as if it stood alone. Positions are those of the whole."""
    only = None if end is None else [tree_sitter.Range((0, 0), (2**30, 0), start, end)]
    parser = tree_sitter.Parser(_LANGUAGE, included_ranges=only)
    root = parser.parse(data).root_node
    if not root.has_error:
        return root
    second = parser.parse(lexer.simplified(data, start, len(data) if end is None else end)).root_node
    return root if second.has_error else second


def parseable(source: Source) -> bytes:
    """Python ends a line at a lone carriage return, and the parser does not."""
    return _LONE_CR.sub(b"\n", source.data) if b"\r" in source.data else source.data


def parse_whole(source: Source) -> Raw:
    """The parser's recovery from an error can drop any amount of code, so it is never used."""
    node = parse(parseable(source))
    if not node.has_error:
        return node
    while inner := next((child for child in node.children if child.has_error), None):
        node = inner
    line = source.line(node.start_byte)
    reason = "valid syntax that Assay cannot read" if python_accepts(source) else "syntax error"
    raise Unreadable(f"{reason} at line {source.file_line(line)}", line)


def python_accepts(source: Source) -> bool:
    """Stricter than the grammar, but knows no syntax newer than the running Python. Nothing is run."""
    try:
        with warnings.catch_warnings(action="ignore"):
            compile(source.data.decode(), "", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return True


def statement_span(source: Source, root: Raw, offset: int) -> tuple[int, int]:
    """The simple statement at an offset, or the header of the compound one."""
    node = root.descendant_for_byte_range(offset, offset + 1) or root
    while node.parent and not node.type.endswith(("_statement", "_definition", "elif_clause", "decorator")):
        node = node.parent
    if not node.parent:
        return offset, source.line_end(offset)
    colon = next((child for child in node.children if child.type == ":"), node)
    return node.start_byte, colon.end_byte
