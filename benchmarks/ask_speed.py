"""How fast questions are answered and a long PDF is read, each beside a peer in the same run.

usage: python -m benchmarks.ask_speed questions LABELS.jsonl QUESTIONS.jsonl [--copies N...]
       python -m benchmarks.ask_speed book [--pages N]

`questions` times whole turns, stored with their traces, on so many copies of the labels (by default one
and ten, which takes some minutes to ingest). The peer is a bare FTS5 search of the same library.
`book` sets the fictional formulary over and over, under new names, and times `assay ingest`.
The peer is pdfium's plain text extraction.
"""

import argparse
import itertools
import json
import resource
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pypdfium2
from reportlab.lib.pagesizes import A4

from assay.ask.engine import Engine
from assay.ask.language.words import stems
from assay.ask.store import open_library
from benchmarks.ask_answers import library, rows_of
from benchmarks.table import print_table, ratio
from examples.formulary import render

SEARCH = "SELECT rowid FROM words WHERE words MATCH ? ORDER BY rank LIMIT 10"
SYLLABLES = ["ba", "ce", "di", "fo", "gu", "la", "me", "ni", "po", "ru", "sa", "te", "vi", "xo", "zu"]


def milliseconds(action, items) -> list[float]:
    """CPU time, so that other work on the machine counts for little."""
    times = []
    for item in items:
        start = time.process_time()
        action(item)
        times.append(1000 * (time.process_time() - start))
    return times


def p95(times: list[float]) -> float:
    return statistics.quantiles(times, n=20)[-1]


def questions(labels: Path, path: Path, folder: str, sizes: list[int]) -> None:
    asked, rows = [row["question"] for row in rows_of(path)], rows_of(labels)
    table = [("Labels", "Pass", "Mean ms", "p50", "p95", "p95 of bare FTS5", "Ratio")]
    for copies in sizes:
        source = Path(folder, "labels.jsonl")
        with source.open("w") as file:
            for copy, row in itertools.product(range(copies), rows):
                names = {"entity": SYLLABLES[copy] * 2 + row["entity"].lower(), "aliases": []} if copy else {}
                print(json.dumps(row | names), file=file)
        database = library(folder, f"x{copies}", [source])
        bare = sqlite3.connect(database)
        queries = [" OR ".join(f'"{stem}"' for stem in stems(question)) for question in asked]
        peer = p95(milliseconds(lambda query, db=bare: db.execute(SEARCH, [query]).fetchall(), queries))
        engine = Engine(open_library(database))
        engine.snapshot()
        for name in ("first", "second"):
            times = milliseconds(engine.answer, asked)
            figures = (statistics.mean(times), statistics.median(times), p95(times), peer)
            table.append(
                (copies * len(rows), name, *(f"{figure:.1f}" for figure in figures), ratio(p95(times), peer))
            )
    print_table(table)


def book(pages: int, folder: str) -> None:
    text = Path(render.__file__).with_name("formulary-vi.md").read_text("utf-8")
    monograph = "# " + text.split("\n# ")[1]
    # A real monograph's sections are long, and fill the page.
    paragraphs = [p if p[0] in "#*" else " ".join([p] * 14) for p in monograph.strip().split("\n\n")]
    names = ("".join(parts) + "rilin" for parts in itertools.product(SYLLABLES, repeat=3))
    path = Path(folder, "book.pdf")
    render.register_fonts()
    count = pages
    for target in (20, pages):
        story = []
        for name in (chosen := list(itertools.islice(names, 20 if target == 20 else count))):
            own = "\n\n".join(paragraphs).replace("BENZARILIN", name.upper()).replace("enzarilin", name[1:])
            story += render.flowables(
                own.replace(f"B{name[1:]}", name.capitalize()).replace(f"b{name[1:]}", name)
            )
        render.Formulary(path, "DƯỢC THƯ HƯ CẤU", A4).build(story)
        count = -(-pages * len(chosen) // (len(pypdfium2.PdfDocument(path)) - 1))
    start, pdf = time.process_time(), pypdfium2.PdfDocument(path)
    characters = sum(len(page.get_textpage().get_text_range()) for page in pdf)
    peer = time.process_time() - start
    command = [
        Path(sys.executable).with_name("assay"),
        "ingest",
        path,
        "--json",
        "--library",
        Path(folder, "book.db"),
    ]
    found = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)["files"][0]
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds = usage.ru_utime + usage.ru_stime
    right = len({entity.lower() for entity in found["entities"]} & set(chosen))
    print_table(
        [
            (
                "Pages",
                "Characters",
                "Monographs found",
                "CPU s",
                "Peak MB",
                "pdfium's text alone, s",
                "Ratio",
            ),
            (
                len(pdf),
                characters,
                f"{right} of {len(chosen)}",
                f"{seconds:.1f}",
                usage.ru_maxrss >> 10,
                f"{peer:.1f}",
                ratio(seconds, peer),
            ),
        ]
    )


def main() -> None:
    cli = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    cli.add_argument("what", choices=["questions", "book"])
    cli.add_argument("files", nargs="*", type=Path)
    cli.add_argument("--pages", type=int, default=1500)
    cli.add_argument("--copies", type=int, nargs="+", default=[1, 10])
    options = cli.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if options.what == "book":
            book(options.pages, folder)
        else:
            questions(*options.files, folder, options.copies)


if __name__ == "__main__":
    main()
