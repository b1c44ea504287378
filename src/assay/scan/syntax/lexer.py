"""Telling strings and comments from code, and rewriting the valid Python that the grammar rejects."""

import re

_STRING = (
    rb'''"""(?:[^"\\]|\\.|"(?!""))*"""|\'\'\'(?:[^'\\]|\\.|'(?!''))*\'\'\''''
    rb"""|"(?:[^"\\\n]|\\\r\n|\\.)*"|'(?:[^'\\\n]|\\\r\n|\\.)*'"""
)
_COMMENT = re.compile(_STRING + rb"|(#[^\r\n]*)", re.DOTALL)
_TOKEN = re.compile(
    _STRING + rb"|(?P<gap>#[^\r\n]*|\\?\r?\n)|(?P<generic>\b(?:def|class|type)[ \t]+[\w\x80-\xff]+[ \t]*\[)"
    rb"|(?P<opening>[(\[{])|(?P<closing>[)\]}])",
    re.DOTALL,
)


def comments(data: bytes) -> list[tuple[int, str]]:
    """Each comment with its offset. A `#` in a string is none."""
    return [(match.start(), match[1].decode().rstrip()) for match in _COMMENT.finditer(data) if match[1]]


def is_unfinished(data: bytes) -> bool:
    """Whether a bracket or a string of several lines is still open at the end."""
    kinds = [token.lastgroup for token in _TOKEN.finditer(data)]
    # A string that is not closed reads as an empty one and a further quote.
    is_in_string = any(
        match[0] in (b'""', b"''") and data[match.end() :][:1] == match[0][:1]
        for match in _COMMENT.finditer(data)
    )
    return is_in_string or kinds.count("opening") + kinds.count("generic") > kinds.count("closing")


def simplified(data: bytes, start: int, end: int) -> bytes:
    """The same code at the same offsets, with spaces for what the grammar can take for an error.

    Those are line breaks inside brackets, since it reads the indentation after some of them, and lists of
    type parameters, since it knows no defaults in them.
    """
    result, depth, generic = bytearray(data), 0, 0
    for token in _TOKEN.finditer(data, start, end):
        if token.lastgroup == "gap" and (depth or token[0].startswith(b"\\")):
            result[token.start() : token.end()] = b" " * len(token[0])
        elif token.lastgroup in ("generic", "opening"):
            generic = token.end() - 1 if token.lastgroup == "generic" and not depth else generic
            depth += 1
        elif token.lastgroup == "closing":
            depth = max(depth - 1, 0)
            if generic and not depth:
                result[generic : token.end()] = b" " * (token.end() - generic)
                generic = 0
    return bytes(result)
