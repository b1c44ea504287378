"""Lines of a Python server that Assay and Schemathesis make it run, beyond those that it runs by starting.

    python -m benchmarks.lines [--servers kinto prefect superset] [--seconds 120]

coverage.py is loaded into the server alone. It slows the server, so compare the tools only with each other.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks import options
from benchmarks.reach import TOOLS, command
from benchmarks.servers import Target, isolate, running
from benchmarks.table import print_table, ratio
from benchmarks.tools import CACHE
from benchmarks.trial import trial

COVERAGE = "coverage==7.10.7"
WRITE_SECONDS = 1

# The server is ended by SIGKILL, so a thread keeps writing what has run.
_HOOK = """
import importlib.util, json, os, threading, time
import coverage

greenlets = importlib.util.find_spec("greenlet")
tracer = coverage.Coverage(
    data_file=None, include=["*/site-packages/{package}/*"], concurrency=greenlets and ["thread", "greenlet"]
)

def write():
    while True:
        time.sleep({seconds})
        name = os.path.join({folder!r}, str(os.getpid()))
        run = {{path: list(lines.copy()) for path, lines in tracer._collector.data.copy().items()}}
        with open(name + ".part", "w") as file:
            json.dump(run, file)
        os.replace(name + ".part", name + ".json")

def watch():
    threading.Thread(target=write, daemon=True).start()

tracer.start()
watch()
os.register_at_fork(after_in_child=watch)
"""


def install_coverage() -> Path:
    folder = CACHE / COVERAGE.replace("==", "-")
    if not folder.exists():
        subprocess.run(
            [sys.executable, "-m", "pip", "install", "-q", "--target", folder, COVERAGE], check=True
        )
    return folder


def _lines(folder: Path) -> set[tuple[str, int]]:
    time.sleep(3 * WRITE_SECONDS)
    written = (json.loads(file.read_text()) for file in folder.glob("*.json"))
    return {(path, line) for by_path in written for path, lines in by_path.items() for line in lines}


def measure(target: Target, words: list[str], library: Path, out: Path) -> int:
    with tempfile.TemporaryDirectory() as folder:
        hook = _HOOK.format(package=target.name, seconds=WRITE_SECONDS, folder=folder)
        Path(folder, "sitecustomize.py").write_text(hook)
        with running(target, out, {"PYTHONPATH": f"{folder}:{library}"}):
            before = _lines(Path(folder))
            trial(target, words, out)
            return len(_lines(Path(folder)) - before)


def main() -> None:
    cli = options.parser(__doc__, "lines")
    cli.set_defaults(servers=["kinto", "prefect"], seconds=120)
    args = cli.parse_args()
    commands, library = {tool: command(tool, args.seed, args.seconds) for tool in TOOLS}, install_coverage()
    targets = [Target(name) for name in args.servers]
    isolate(targets)
    results = {
        target.name: [
            measure(target, words, library, args.out.resolve() / f"{target.name}-{tool}")
            for tool, words in commands.items()
        ]
        for target in targets
    }
    if args.json:
        print(json.dumps(results))
    else:
        print_table([["Server", *TOOLS, "Ratio"], *([name, *n, ratio(*n)] for name, n in results.items())])


if __name__ == "__main__":
    main()
