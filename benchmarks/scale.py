"""What ten times the input costs, in CPU time and memory.

    python -m benchmarks.scale [--labels LABELS.jsonl]

`plan` and `test` get an API of 40 and then 400 kinds of resource, with five operations each, served from
memory. `ingest` gets a tenth of the labels and then all. benchmarks.scan_speed measures `scan`.
"""

import argparse
import itertools
import json
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.table import print_table, ratio
from benchmarks.tools import ASSAY, Usage, timed
from tests.small_servers import Seen, serving
from tests.small_specs import document, integer, listing, operation, query, record, text

KINDS = 40
REQUESTS_PER_KIND = 35


def api(kinds: int) -> dict[str, Any]:
    resource = record(id=integer(), name=text(), description=text())
    form = record(name=text(), description=text()) | {"required": ["name"]}
    operations = {}
    for letters in itertools.islice(itertools.product("bcdfgklmpr", repeat=3), kinds):
        path = f"/x{''.join(letters)}ots"
        operations |= {
            f"POST {path}": operation(resource, body=form),
            f"GET {path}": operation(listing(resource), query("limit", integer())),
            f"GET {path}/{{id}}": operation(resource),
            f"PATCH {path}/{{id}}": operation(resource, body=record(description=text())),
            f"DELETE {path}/{{id}}": operation(resource),
        }
    return document(operations)


class Tables:
    def __init__(self) -> None:
        self._tables: dict[str, dict[str, Any]] = {}
        self._ids = itertools.count(1)

    def __call__(self, request: Seen) -> tuple[int, Any]:
        name, _, key = request.path[1:].partition("/")
        table, body, limit = self._tables.setdefault(name, {}), request.json, request.query.get("limit", "")
        valid = isinstance(body, dict) and all(isinstance(value, str) for value in body.values())
        if request.method in ("POST", "PATCH") and not valid:
            return 400, {}
        if request.method == "POST":
            number = next(self._ids)
            return 200, table.setdefault(str(number), body | {"id": number})
        if not key:
            return 200, list(table.values())[: int(limit) if limit.isdecimal() else None]
        if key not in table:
            return 404, {}
        table[key] |= body if request.method == "PATCH" else {}
        return 200, table.pop(key) if request.method == "DELETE" else table[key]


def measure(folder: Path, size: int, labels: Path | None) -> Iterator[tuple[str, Usage]]:
    spec, kinds = folder / f"api{size}.json", KINDS * size
    spec.write_text(json.dumps(api(kinds)))
    yield "plan", timed([ASSAY, "plan", str(spec), "--json"], subprocess.DEVNULL)
    with serving(Tables()) as server:
        words = ["test", str(spec), "--url", server.url, "--max-requests", str(REQUESTS_PER_KIND * kinds)]
        yield "test", timed([ASSAY, *words], subprocess.DEVNULL)
    if labels:
        part = folder / f"labels{size}.jsonl"
        part.write_bytes(b"".join(labels.read_bytes().splitlines(keepends=True)[:: 10 // size]))
        yield "ingest", timed([ASSAY, "ingest", str(part), "--library", f"{part}.db"], subprocess.DEVNULL)


def main() -> None:
    cli = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    cli.add_argument("--labels", type=Path, help="drug labels as JSON Lines")
    labels = cli.parse_args().labels
    with tempfile.TemporaryDirectory() as folder:
        usual, tenfold = (dict(measure(Path(folder), size, labels)) for size in (1, 10))
    rows: list[list[object]] = [["Job", "CPU s", "Tenfold", "Ratio", "MB", "Tenfold", "Ratio"]]
    for job, small in usual.items():
        large = tenfold[job]
        if small.exit_code or large.exit_code:
            raise SystemExit(f"{job} failed")
        rows.append([job, small.cpu_seconds, large.cpu_seconds, ratio(large.cpu_seconds, small.cpu_seconds)])
        rows[-1] += [small.peak_mb, large.peak_mb, ratio(large.peak_mb, small.peak_mb)]
    print_table(rows)


if __name__ == "__main__":
    main()
