"""Assay beside Schemathesis on real servers: operations reached, requests, CPU and memory.

    python -m benchmarks.reach [--servers gitea kinto prefect] [--tools assay schemathesis] [--seconds 90]

Every run has a fresh server and the machine to itself. Its folder under --out gets log.jsonl (each
request), score.json (statuses by operation) and client.txt (what the tool printed). Servers and
Schemathesis are installed under ASSAY_BENCH_CACHE, by default ~/.cache/assay-targets.
"""

import json
import sys
from collections.abc import Iterator
from typing import Any

from benchmarks import options
from benchmarks.servers import Target, isolate, running
from benchmarks.table import print_table, ratio
from benchmarks.tools import install_schemathesis
from benchmarks.trial import arguments, assay_test, trial

TOOLS = ["assay", "schemathesis"]
COLUMNS = {
    "with_2xx": "With 2xx",
    "with_5xx": "With 5xx",
    "requests": "Requests",
    "cpu_seconds": "CPU s",
    "peak_mb": "Peak MB",
}


def command(tool: str, seed: int, seconds: int) -> list[str]:
    if tool == "assay":
        return [*assay_test(seed, seconds), "--disposable"]
    program = str(install_schemathesis() / "schemathesis")
    # Without its example database, so that one run does not teach the next.
    extra = ["--exclude-path-regex", "{exclude}", "--generation-database", "none"]
    return [program, "run", *arguments(seed, seconds), *extra]


def rows(results: dict[str, dict[str, Any]]) -> Iterator[list[object]]:
    yield ["Server", "Tool", "Operations", *COLUMNS.values(), "Exit"]
    for server, scores in results.items():
        for tool, score in scores.items():
            yield [server, tool, score["operations"], *(score[key] for key in COLUMNS), score["exit_code"]]
        if len(scores) == len(TOOLS):
            ours, theirs = (scores[tool] for tool in TOOLS)
            yield [server, "ratio", "", *(ratio(ours[key], theirs[key]) for key in COLUMNS), ""]


def main() -> None:
    cli = options.parser(__doc__, "reach")
    cli.add_argument("--tools", nargs="+", choices=TOOLS, default=TOOLS)
    args = cli.parse_args()
    commands = {tool: command(tool, args.seed, args.seconds) for tool in args.tools}
    targets = [Target(name) for name in args.servers]
    isolate(targets)
    results: dict[str, dict[str, Any]] = {}
    for target in targets:
        for tool, words in commands.items():
            out = args.out.resolve() / f"{target.name}-{tool}"
            print(f"{tool} on {target.name}: {out}", file=sys.stderr)
            with running(target, out):
                results.setdefault(target.name, {})[tool] = trial(target, words, out)
    if args.json:
        print(json.dumps(results))
    else:
        print_table(list(rows(results)))


if __name__ == "__main__":
    main()
