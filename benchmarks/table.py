"""Results as Markdown, ready for the docs."""

from collections.abc import Sequence


def print_table(rows: Sequence[Sequence[object]]) -> None:
    """The first row holds the headings."""
    widths = [max(len(str(cell)) for cell in column) for column in zip(*rows, strict=True)]
    for row in (rows[0], ["-" * width for width in widths], *rows[1:]):
        print("|", " | ".join(str(cell).ljust(width) for cell, width in zip(row, widths, strict=True)), "|")


def ratio(ours: float, theirs: float) -> str:
    return f"{ours / theirs:.2f}" if theirs else "n/a"
