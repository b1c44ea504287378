"""The options that the benchmarks on real servers share."""

import argparse
from pathlib import Path

from benchmarks.servers import NAMES
from benchmarks.tools import CACHE


def parser(usage: str | None, name: str) -> argparse.ArgumentParser:
    cli = argparse.ArgumentParser(description=usage, formatter_class=argparse.RawDescriptionHelpFormatter)
    cli.add_argument("--servers", nargs="+", choices=NAMES, default=NAMES)
    cli.add_argument("--seconds", type=int, default=90, help="each run's budget")
    cli.add_argument("--seed", type=int, default=1)
    cli.add_argument("--out", type=Path, default=CACHE / "results" / name, help="where the logs go")
    cli.add_argument("--json", action="store_true", help="print the results as JSON")
    return cli
