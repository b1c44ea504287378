"""The same question sets on SQLite and on PostgreSQL: their scores, and how many answers differ at all.

usage: python -m benchmarks.serve_stores DATA

DATA and the measures are those of benchmarks.ask_answers.
"""

import argparse
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from assay.ask.answers import Answer
from assay.ask.engine import Engine
from assay.ask.ingest import ingest
from assay.ask.store import Upload, open_library
from benchmarks.ask_answers import judge, rows_of
from benchmarks.table import print_table
from tests.postgres import running_cluster

SETS = {
    "vi/articles.jsonl": ["vi-evidence"],
    "vi/formulary-excerpts.md": ["vi-conversations"],
    "en/labels.jsonl": ["en-consumer", "en-conversations"],
}


def answers(engine: Engine, rows: list[dict]) -> Iterator[Answer]:
    """Conversations go through the store, as they do in a server."""
    for number, row in enumerate(rows):
        answer = engine.answer(row["question"], row.get("conversation", str(number)))
        yield answer.model_copy(update={"trace": ""})


def compare(name: str, rows: list[dict], engines: list[Engine]) -> Iterator[tuple[object, ...]]:
    given = [list(answers(engine, rows)) for engine in engines]
    verdicts = [list(map(judge, rows, own)) for own in given]
    for measure, asked in Counter(measure for verdict in verdicts[0] for measure in verdict).items():
        shares = [sum(verdict.get(measure, False) for verdict in own) / asked for own in verdicts]
        yield name, measure, asked, *(f"{share:.1%}" for share in shares)
    same = sum(one == other for one, other in zip(*given, strict=True))
    yield name, "the very same answer", len(rows), "", f"{same / len(rows):.1%}"


def main() -> None:
    cli = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    cli.add_argument("data", type=Path)
    options = cli.parse_args()
    table: list[tuple[object, ...]] = [("Set", "Measure", "Questions", "SQLite", "PostgreSQL")]
    with running_cluster() as cluster:
        for source, names in SETS.items():
            uploads: list[Upload] = []
            list(ingest([options.data / source], lambda read, _, kept=uploads: kept.extend(read)))
            with (
                tempfile.TemporaryDirectory() as folder,
                closing(open_library(f"{folder}/library.db", create=True)) as sqlite,
                closing(open_library(cluster.emptied())) as postgres,
            ):
                for store in (sqlite, postgres):
                    store.replace(uploads)
                for name in names:
                    rows = rows_of(options.data / "questions" / f"{name}.jsonl")
                    table += compare(name, rows, [Engine(sqlite), Engine(postgres)])
    print_table(table)


if __name__ == "__main__":
    main()
