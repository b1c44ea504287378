"""tree-sitter, which reads every version of Python whichever one runs the scanner."""

import ast
import re
import warnings

import tree_sitter
import tree_sitter_python

from assay.scan.syntax.source import Source, Unreadable

Raw = tree_sitter.Node

_LANGUAGE = tree_sitter.Language(tree_sitter_python.language())
KINDS = {number: _LANGUAGE.node_kind_for_id(number) or "" for number in range(_LANGUAGE.node_kind_count)}
_LONE_CR = re.compile(rb"\r(?!\n)")


def parse(data: bytes, start: int = 0, end: int | None = None) -> Raw:
    """Parses a range as if it stood alone. Positions are those of the whole."""
    if end is None:
        return tree_sitter.Parser(_LANGUAGE).parse(data).root_node
    only = tree_sitter.Range((0, 0), (2**30, 0), start, end)
    return tree_sitter.Parser(_LANGUAGE, included_ranges=[only]).parse(data).root_node


def parseable(source: Source) -> bytes:
    """Python ends a line at a lone carriage return, and the parser does not."""
    return _LONE_CR.sub(b"\n", source.data) if b"\r" in source.data else source.data


def parse_whole(source: Source) -> Raw:
    root = parse(parseable(source))
    # The grammar rejects a few things that Python takes, such as a dedent inside brackets.
    if root.has_error and not python_accepts(source):
        node = root
        while inner := next((child for child in node.children if child.has_error), None):
            node = inner
        raise Unreadable(f"syntax error at line {source.line(node.start_byte)}")
    return root


def python_accepts(source: Source) -> bool:
    """Stricter than the grammar, but knows no syntax newer than the running Python. Nothing is run."""
    try:
        with warnings.catch_warnings(action="ignore"):
            compile(source.data.decode(), "", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return True


def comments(source: Source) -> list[tuple[int, str]]:
    """Each comment with its offset. A `#` in a string is none."""
    root = parse(parseable(source))
    found = {}
    for mark in re.finditer(b"#", source.data):
        node = root.descendant_for_byte_range(mark.start(), mark.end())
        if node and node.type == "comment":
            found[node.start_byte] = source.text(node.start_byte, node.end_byte).rstrip()
    return list(found.items())


def statement_span(source: Source, root: Raw, offset: int) -> tuple[int, int]:
    """The simple statement at an offset, or the header of the compound one."""
    node = root.descendant_for_byte_range(offset, offset + 1) or root
    while node.parent and not node.type.endswith(("_statement", "_definition", "elif_clause", "decorator")):
        node = node.parent
    if not node.parent:
        return offset, source.line_end(offset)
    colon = next((child for child in node.children if child.type == ":"), node)
    return node.start_byte, colon.end_byte
