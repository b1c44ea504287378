"""Where the characters of documents go, and what reading them costs beside pdfium's text alone.

usage: python -m benchmarks.ask_documents PATH...     Each PATH, a file or a folder, gets a row.
"""

import argparse
import time
from pathlib import Path

import pypdfium2

from assay.ask.documents import Document
from assay.ask.ingest import read_file
from assay.ask.ingest.folders import Listing
from benchmarks.table import print_table


def row(path: Path) -> tuple[object, ...]:
    files, start = Listing([path]).files, time.process_time()
    readings = [read_file(file) for file in files]
    seconds, start = time.process_time() - start, time.process_time()
    pdfs = [pypdfium2.PdfDocument(file) for file in files if file.suffix == ".pdf"]
    for page in (page for pdf in pdfs for page in pdf):
        page.get_textpage().get_text_range()
    ratio = f"{seconds / (time.process_time() - start):.1f}" if pdfs else ""
    counts = [reading.characters for reading in readings if reading.characters]
    source = sum(count.source for count in counts)
    parts = zip(*((c.kept, c.quarantined, sum(c.dropped.values())) for c in counts), strict=True)
    records = [record for reading in readings if reading.upload for record in reading.upload.records]
    rows = sum(p.kind == "row" for record in records for p in Document.from_json(record.body).passages)
    shares = (f"{sum(part) / source:.1%}" for part in parts)
    lost = sum(abs(count.unaccounted) for count in counts)
    return path.name, len(files), f"{source:,}", *shares, lost, rows, f"{seconds:.1f}", ratio


def main() -> None:
    cli = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    cli.add_argument("paths", type=Path, nargs="+")
    head = "Path, Files, Characters, Kept, Quarantined, Dropped, Unaccounted, Table rows, CPU s, To pdfium"
    print_table([tuple(head.split(", ")), *map(row, cli.parse_args().paths)])


if __name__ == "__main__":
    main()
