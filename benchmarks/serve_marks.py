"""How many passages of real PDFs the evidence pane can mark.

usage: python -m benchmarks.serve_marks FOLDER... [--misses]

Each passage is looked for from the page that it cites. The text under its marks is then read back by
position, and the passage counts if that has at least 95% of its letters and digits and 5% at most of others.
"""

import argparse
import re
import tempfile
import unicodedata
from collections import Counter
from contextlib import closing
from functools import cache
from pathlib import Path

import pypdfium2

from assay.ask.engine import Engine
from assay.ask.store import open_library
from assay.server.sheets import Sheet, sheets
from assay.server.sources import quotes_of
from benchmarks.table import print_table
from tests.server.serving import fill

EVERY = 5  # Only each fifth passage is tried.


def letters(text: str) -> Counter:
    return Counter(re.findall(r"[^\W_]", unicodedata.normalize("NFKD", text).casefold()))


@cache
def text_page(pdf: pypdfium2.PdfDocument, number: int) -> tuple[pypdfium2.PdfTextPage, tuple[float, ...]]:
    page = pdf[number - 1]
    return page.get_textpage(), page.get_bbox()


def under(pdf: pypdfium2.PdfDocument, sheet: Sheet) -> str:
    (text, (left, _, _, top)), read = text_page(pdf, sheet.page), ""
    for mark in sheet.marks:
        start, stop = (left + side * sheet.width for side in (mark.left, mark.right))
        high, low = (top - side * sheet.height for side in (mark.top, mark.bottom))
        inset = (high - low) / 3  # The boxes of neighbouring lines overlap.
        read += text.get_text_bounded(start + 0.5, low + inset, stop - 0.5, high - inset)
    return read


def main() -> None:
    cli = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    cli.add_argument("folders", type=Path, nargs="+")
    cli.add_argument("--misses", action="store_true")
    options = cli.parse_args()
    table = [("Folder", "Passages", "Marked", "In part, or with more", "Not marked")]
    for folder in options.folders:
        outcomes: Counter[str] = Counter()
        with (
            tempfile.TemporaryDirectory() as scratch,
            closing(open_library(fill(f"{scratch}/library.db", *folder.glob("*.pdf")))) as store,
        ):
            snapshot = Engine(store).snapshot()
            for entry in snapshot.entries.values():
                book, pdf = snapshot.book(entry.id), pypdfium2.PdfDocument(store.file(entry.source))
                for quote in quotes_of(book, range(0, len(book.passages), EVERY)):
                    read = "".join(under(pdf, sheet) for sheet in sheets(pdf, [quote]))
                    wanted, found = letters(quote.text), letters(read)
                    right = max((wanted - found).total(), (found - wanted).total()) <= wanted.total() / 20
                    outcomes[outcome := "none" if not read else "whole" if right else "part"] += 1
                    if options.misses and outcome != "whole":
                        print(f"{entry.file}, page {quote.page}: {quote.text[:150]!r}\n    {read[:150]!r}")
        shares = (f"{outcomes[name] / outcomes.total():.1%}" for name in ("whole", "part", "none"))
        table.append((folder.name, outcomes.total(), *shares))
    print_table(table)


if __name__ == "__main__":
    main()
