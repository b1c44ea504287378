"""A real server under a steady load, on SQLite and on PostgreSQL in one run.

usage: python -m benchmarks.serve_load LABELS.jsonl QUESTIONS.jsonl [--rate N] [--seconds S] [--reingest]

Each conversation asks on a fixed schedule, over server-sent events: two questions from the file, then a
follow-up. Times count from when a question was due, so a stall cannot hide the questions that it held up.
The server starts cold, with default settings. Linux only, since CPU time is read from /proc.
"""

import argparse
import http.client
import json
import os
import statistics
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

from benchmarks.ask_answers import rows_of
from benchmarks.table import print_table, ratio
from tests.postgres import running_cluster
from tests.server.serving import QUERY, STREAM, fill, served
from tests.small_servers import ASSAY

FOLLOW_UPS = ("and the maximum dose?", "What about children?", "What are its warnings?", "How is it taken?")


class Result(NamedTuple):
    error: str | None
    seconds: float
    first_claim: float | None


def converse(url: str, questions: Iterator[str], schedule: list[float]) -> list[Result]:
    connection, conversation, results = (
        http.client.HTTPConnection(url.removeprefix("http://"), timeout=60),
        None,
        [],
    )
    for due, question in zip(schedule, questions, strict=False):
        time.sleep(max(0, due - time.monotonic()))
        first_claim, event, data = None, b"", b""
        try:
            body = json.dumps({"question": question, "conversation": conversation}).encode()
            connection.request("POST", QUERY, body, STREAM | {"content-type": "application/json"})
            response = connection.getresponse()
            for line in response:
                if line.startswith(b"event: "):
                    event = line[7:].strip()
                elif line.startswith(b"data: "):
                    data = line[6:]
                    if event == b"claim" and first_claim is None:
                        first_claim = time.monotonic() - due
            response.close()
            error = None if event == b"answer" else f"{response.status} {data.decode().strip()}"
        except (OSError, http.client.HTTPException) as failure:
            error = type(failure).__name__
            connection.close()
        results.append(Result(error, time.monotonic() - due, first_claim))
        if not error and not conversation:
            conversation = json.loads(data)["conversation"]
    connection.close()
    return results


def script(questions: list[str]) -> Iterator[str]:
    asked = cycle(questions)
    for follow_up in cycle(FOLLOW_UPS):
        yield from (next(asked), next(asked), follow_up)


def cpu_seconds(pid: int) -> float:
    """Of a process and all below it."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    own = sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")
    return own + sum(cpu_seconds(int(child)) for child in children)


def measure(library: str, options: argparse.Namespace, database: int | None = None) -> dict[str, float]:
    fill(library, options.labels)
    questions, talkers = [row["question"] for row in rows_of(options.questions)], options.conversations
    with served(library, "--workers", options.workers) as server, ThreadPoolExecutor(talkers) as pool:
        processes = {"Server": server.process.pid} | ({"PostgreSQL": database} if database else {})
        before = {name: cpu_seconds(pid) for name, pid in processes.items()}
        start, count = time.monotonic() + 0.5, options.rate * options.seconds
        due = [start + number / options.rate for number in range(count)]
        talks = [
            pool.submit(converse, server.url, script(questions[n::talkers]), due[n::talkers])
            for n in range(talkers)
        ]
        if options.reingest:
            command = [ASSAY, "ingest", options.labels, "--library", library]
            subprocess.run(command, check=True, capture_output=True)
            if all(talk.done() for talk in talks):
                raise SystemExit("The load ended before the ingest did. Raise --seconds.")
        results = [result for talk in talks for result in talk.result()]
        took = time.monotonic() - start
        spent = {name: cpu_seconds(pid) - before[name] for name, pid in processes.items()}
    errors = Counter(result.error for result in results if result.error)
    for error, times in errors.items():
        print(f"{times} times: {error}")
    figures = {"Requests": len(results), "Errors": errors.total(), "Requests a second": len(results) / took}
    claimed = [result.first_claim for result in results if result.first_claim]
    figures["Answers with claims"] = len(claimed)
    for name, times in (("Whole answer", [result.seconds for result in results]), ("First claim", claimed)):
        cuts = statistics.quantiles(times, n=100)
        figures |= {f"{name}, p{cut}, ms": 1000 * cuts[cut - 1] for cut in (50, 95, 99)}
    return figures | {f"{name} CPU a request, ms": 1000 * cpu / count for name, cpu in spent.items()}


def main() -> None:
    cli = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    cli.add_argument("labels", type=Path)
    cli.add_argument("questions", type=Path)
    cli.add_argument("--rate", type=int, default=100, help="requests a second, in all")
    cli.add_argument("--conversations", type=int, default=50)
    cli.add_argument("--seconds", type=int, default=60)
    cli.add_argument("--workers", type=int, default=1)
    cli.add_argument("--reingest", action="store_true", help="ingest the labels again during the load")
    options = cli.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        sqlite = measure(f"{folder}/library.db", options)
    with running_cluster(durable=True) as cluster:
        postgres = measure(cluster.url(), options, cluster.pid)

    def shown(value: float | None) -> str:
        return "" if value is None else f"{value:,}" if isinstance(value, int) else f"{value:,.1f}"

    rows = [
        (name, shown(sqlite.get(name)), shown(value), ratio(value, sqlite.get(name, 0)))
        for name, value in postgres.items()
    ]
    print_table([("", "SQLite", "PostgreSQL", "Ratio"), *rows])
    print(f"Load average at the end: {os.getloadavg()[0]:.1f}, on {os.cpu_count()} cores.")


if __name__ == "__main__":
    main()
