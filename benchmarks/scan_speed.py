"""The CPU time of `assay scan` beside Bandit's: cold, after one edit, and on ten times the input.

    python -m benchmarks.scan_speed PACKAGE --bandit PROGRAM [--runs 3] [--edits 20]

PACKAGE is a folder of Python, such as the installed `django`. It is copied. The tools take turns, a cold
figure is the best of its runs, and every process is counted. An edit adds a statement to one function,
in a file drawn by size with a fixed seed.
"""

import argparse
import ast
import os
import random
import shutil
import statistics
import subprocess
import tempfile
from pathlib import Path

from benchmarks.table import print_table, ratio
from benchmarks.tools import ASSAY, Usage, timed

COPIES = 10


def run(*command: object, cwd: Path) -> Usage:
    usage = timed([str(word) for word in command], subprocess.DEVNULL, cwd)
    if usage.exit_code not in (0, 1):
        raise SystemExit(f"{command[0]} exited with {usage.exit_code}")
    return usage


def cold(folder: Path) -> Usage:
    shutil.rmtree(os.environ["ASSAY_CACHE_DIR"], ignore_errors=True)
    return run(ASSAY, "scan", ".", cwd=folder)


def edit(folder: Path, chance: random.Random) -> None:
    files = sorted(path for path in folder.rglob("*.py") if b"def " in path.read_bytes())
    (file,) = chance.choices(files, [path.stat().st_size for path in files])
    lines = file.read_bytes().splitlines(keepends=True)
    functions = [node for node in ast.walk(ast.parse(b"".join(lines))) if isinstance(node, ast.FunctionDef)]
    last = chance.choice(functions).body[-1]
    lines.insert(last.end_lineno or 0, b" " * last.col_offset + b"print(1)\n")
    file.write_bytes(b"".join(lines))


def main() -> None:
    cli = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    cli.add_argument("package", type=Path)
    cli.add_argument("--bandit", type=Path, required=True)
    cli.add_argument("--runs", type=int, default=3)
    cli.add_argument("--edits", type=int, default=20)
    args = cli.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        # Both tools run from bytecode, as they do once installed.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ |= {"ASSAY_CACHE_DIR": f"{scratch}/cache", "PYTHONPYCACHEPREFIX": f"{scratch}/bytecode"}
        many = Path(scratch, "copies")
        for number in range(COPIES):
            shutil.copytree(
                args.package,
                many / str(number) / args.package.name,
                ignore=shutil.ignore_patterns("*.pyc", "*.[mp]o"),
            )
        one = many / "0"
        turns = [(run(args.bandit, "-q", "-r", ".", cwd=one), cold(one)) for _ in range(args.runs)]
        bandit, ours = (
            min(usages, key=lambda usage: usage.cpu_seconds) for usages in zip(*turns, strict=True)
        )
        chance, warm = random.Random(1), []
        for _ in range(args.edits):
            edit(one, chance)
            warm.append(run(ASSAY, "scan", ".", cwd=one).cpu_seconds)
        large = cold(many)
    median, worst = statistics.median(warm), max(warm)
    print_table(
        [
            ["Run", "CPU s", "Largest process MB", "CPU ratio"],
            ["Bandit", bandit.cpu_seconds, bandit.peak_mb, ""],
            [
                "Assay, cold",
                ours.cpu_seconds,
                ours.peak_mb,
                f"{ratio(ours.cpu_seconds, bandit.cpu_seconds)} of Bandit",
            ],
            ["After one edit, median", f"{median:.2f}", "", f"{ratio(median, ours.cpu_seconds)} of cold"],
            ["After one edit, worst", worst, "", f"{ratio(worst, ours.cpu_seconds)} of cold"],
            [
                f"{COPIES} copies, cold",
                large.cpu_seconds,
                large.peak_mb,
                f"{ratio(large.cpu_seconds, ours.cpu_seconds)} of cold",
            ],
        ]
    )
    quick = sum(time < ours.cpu_seconds / 10 for time in warm)
    print(f"\nRescans under a tenth of cold: {quick} of {len(warm)}")


if __name__ == "__main__":
    main()
