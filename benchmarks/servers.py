"""Real servers, each started afresh in a network namespace that has only loopback.

Needs Linux, unshare and iproute2, and micromamba to install Gitea and Vault.
"""

import base64
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx2

from benchmarks.tools import CACHE

PORT = 8300
START_SECONDS = 200

_SCRIPTS = Path(__file__).with_name("targets")
_OUTER = "ASSAY_BENCH_OUTER_NETWORK"

NAMES = sorted(script.stem for script in _SCRIPTS.glob("*.sh"))


class Target:
    """A start script, and what the comments at its top say."""

    def __init__(self, name: str) -> None:
        self.name, self.script = name, _SCRIPTS / f"{name}.sh"
        fields = dict(re.findall(r"^# (\w+): (.*)", self.script.read_text(), re.MULTILINE))
        # With no path for it, the script itself fetches the spec, and writes the header that logs in.
        self.spec, self.base, self.exclude = fields.get("spec"), fields["base"].rstrip("/"), fields["exclude"]
        login = base64.b64encode(fields.get("login", "").encode()).decode()
        # A server without accounts gets an idle header, so that one command line serves for all.
        self.header = ("Authorization", f"Basic {login}") if login else ("X-Run", "benchmark")


def _network() -> str:
    return str(Path("/proc/self/ns/net").readlink())


def _isolated() -> bool:
    return os.environ.get(_OUTER, _network()) != _network()


def isolate(targets: Iterable[Target]) -> None:
    """Install the servers, then restart this program where no generated value can reach another host."""
    if _isolated():
        subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
        return
    CACHE.mkdir(parents=True, exist_ok=True)
    environment = os.environ | {"ASSAY_BENCH_CACHE": str(CACHE)}
    for target in targets:
        subprocess.run(["bash", target.script, "install"], check=True, env=environment, stdout=sys.stderr)
    as_root = ["--map-root-user"] if os.geteuid() else []
    command = ["unshare", "--net", *as_root, sys.executable, *sys.orig_argv[1:]]
    os.execvpe(command[0], command, environment | {_OUTER: _network(), "no_proxy": "*"})


@contextmanager
def running(target: Target, out: Path, environment: dict[str, str] | None = None) -> Iterator[Path]:
    """Serve on PORT, from the folder that this gives. `out` gets server.log and spec.json."""
    if not _isolated():
        raise RuntimeError("Call isolate() before starting a server.")
    out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as state, (out / "server.log").open("wb") as log:
        server = subprocess.Popen(
            ["bash", target.script],
            cwd=state,
            env=os.environ | {"PORT": str(PORT)} | (environment or {}),
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
        try:
            deadline = time.monotonic() + START_SECONDS
            while (spec := _spec(target, Path(state))) is None:
                if server.poll() is not None or time.monotonic() > deadline:
                    sys.exit(f"{target.name} did not start: see {log.name}")
                time.sleep(0.3)
            (out / "spec.json").write_bytes(spec)
            if not target.spec:
                name, _, value = Path(state, "header.txt").read_text().strip().partition(": ")
                target.header = name, value
            yield Path(state)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(server.pid, signal.SIGKILL)
            server.wait()


def _spec(target: Target, state: Path) -> bytes | None:
    if not target.spec:
        return (state / "spec.json").read_bytes() if (state / "spec.json").exists() else None
    try:
        return httpx2.get(f"http://127.0.0.1:{PORT}{target.spec}", timeout=60).raise_for_status().content
    except httpx2.HTTPError:
        return None
