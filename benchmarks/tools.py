"""The programs under measurement, and what a run of one costs. Needs GNU time."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

CACHE = Path(os.environ.get("ASSAY_BENCH_CACHE", "~/.cache/assay-targets")).expanduser().resolve()
ASSAY = str(Path(sys.executable).with_name("assay"))
SCHEMATHESIS_VERSION = "4.32.5"


def install_schemathesis() -> Path:
    """Gives the folder of its programs. It has a venv to itself, so that it shares no pins with Assay."""
    venv = CACHE / f"schemathesis-{SCHEMATHESIS_VERSION}"
    if not (venv / "bin/schemathesis").exists():
        subprocess.run([sys.executable, "-m", "venv", "--clear", venv], check=True)
        install = [str(venv / "bin/pip"), "install", "-q", f"schemathesis=={SCHEMATHESIS_VERSION}"]
        subprocess.run(install, check=True, stdout=sys.stderr)
    return venv / "bin"


@dataclass(frozen=True)
class Usage:
    cpu_seconds: float
    wall_seconds: float
    peak_mb: float
    exit_code: int


def timed(command: Sequence[str], output: IO[bytes] | int, cwd: Path | None = None) -> Usage:
    # A direct child would count this process's memory as its own peak.
    with tempfile.NamedTemporaryFile("r") as report, tempfile.TemporaryDirectory() as state:
        time = ["/usr/bin/time", "-q", "-o", report.name, "-f", "[%U, %S, %e, %M]"]
        # A run reads the journals that earlier ones left, and that would count as its cost.
        environment = os.environ | {"XDG_STATE_HOME": state}
        done = subprocess.run(
            [*time, *command], stdout=output, stderr=subprocess.STDOUT, cwd=cwd, env=environment
        )
        user, system, wall, peak_kb = json.load(report)
    return Usage(round(user + system, 2), wall, round(peak_kb / 1024, 1), done.returncode)
