"""Applies a fix from its SARIF alone, as the standard describes. It shares no code with Assay."""

import re
from urllib.parse import unquote


def changes(fix):
    """Each file's relative path with its replacements."""
    return [
        (unquote(change["artifactLocation"]["uri"]), change["replacements"])
        for change in fix["artifactChanges"]
    ]


def applied(content, replacements, encoding="utf-8"):
    """Columns count UTF-16 code units, a BOM is no part of the text, and only LF and CRLF end lines."""
    mark = b"\xef\xbb\xbf" if content.startswith(b"\xef\xbb\xbf") else b""
    text = content[len(mark) :].decode(encoding)
    starts = [0, *(match.end() for match in re.finditer("\n", text))]

    def offset(line, column):
        position, units = starts[line - 1], 0
        while units < column - 1:
            assert text[position] != "\n", "the column is past the end of its line"
            units += 2 if ord(text[position]) > 0xFFFF else 1
            position += 1
        return position

    edits = sorted(
        (
            offset(region["startLine"], region["startColumn"]),
            offset(region["endLine"], region["endColumn"]),
            replacement["insertedContent"]["text"],
        )
        for replacement in replacements
        for region in [replacement["deletedRegion"]]
    )
    limit = len(text)
    for start, end, inserted in reversed(edits):
        assert end <= limit, "two regions overlap"
        text, limit = text[:start] + inserted + text[end:], start
    return mark + text.encode(encoding)
