"""The CPU time of `assay plan SPEC --json` beside Schemathesis loading and ordering the same spec.

    python -m benchmarks.plan_speed SPEC... [--runs 3]

The tools take turns, and each figure is the best of its runs. Assay's is always the whole process.
Schemathesis has two: the whole process, and the call alone, without start-up and imports.
"""

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from benchmarks.table import print_table, ratio
from benchmarks.tools import ASSAY, install_schemathesis, timed

ORDER = """
import sys, time
from schemathesis import openapi
start = time.process_time()
openapi.from_path(sys.argv[1]).analysis.dependency_layers
print(round(time.process_time() - start, 2))
"""


def run(command: Sequence[str]) -> tuple[float, str]:
    """CPU seconds and output."""
    with tempfile.TemporaryFile() as output:
        usage = timed(command, output)
        output.seek(0)
        text = output.read().decode()
    if usage.exit_code:
        raise subprocess.CalledProcessError(usage.exit_code, command[0], text)
    return usage.cpu_seconds, text


def compare(spec: Path, python: Path) -> tuple[float, float, float]:
    ours, _ = run([ASSAY, "plan", str(spec), "--json"])
    theirs, printed = run([str(python), "-c", ORDER, str(spec)])
    return ours, theirs, float(printed.split()[-1])


def main() -> None:
    cli = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    cli.add_argument("specs", nargs="+", type=Path)
    cli.add_argument("--runs", type=int, default=3)
    args = cli.parse_args()
    python = install_schemathesis() / "python"
    rows: list[list[object]] = [["Spec", "Assay s", "Schemathesis s", "Ratio", "Its call alone s", "Ratio"]]
    for spec in args.specs:
        try:
            runs = [compare(spec, python) for _ in range(args.runs)]
        except subprocess.CalledProcessError as error:
            sys.exit(f"{spec}: {error}\n{error.output}")
        ours, theirs, call = map(min, zip(*runs, strict=True))
        rows.append([spec.name, ours, theirs, ratio(ours, theirs), call, ratio(ours, call)])
    print_table(rows)


if __name__ == "__main__":
    main()
