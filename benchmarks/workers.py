"""A slow server with one worker and with eight: time, requests in flight, and whether the findings agree.

    python -m benchmarks.workers [--latency 0.1] [--one-worker-latency 0.1]

The server is generated: 40 kinds of resource with five operations each. Eight kinds have a planted fault.
"""

import argparse
import json
import subprocess
import tempfile
import threading
import time
from pathlib import Path
from typing import Any

from benchmarks.scale import KINDS, Tables, api
from benchmarks.table import print_table
from benchmarks.tools import ASSAY
from tests.small_servers import Seen, serving


class Slow:
    def __init__(self, latency: float) -> None:
        self._latency, self._tables, self._lock = latency, Tables(), threading.Lock()
        self.busy = 0.0  # seconds, summed over requests

    def __call__(self, request: Seen) -> tuple[int, Any]:
        time.sleep(self._latency)
        kind = request.path.split("/")[1] if request.path.startswith("/x") else ""
        with self._lock:
            self.busy += self._latency
            if kind.endswith("bots") and request.method == "PATCH" and isinstance(request.json, dict):
                request.content = b"{}"  # The change is lost.
            status, body = self._tables(request)
            crashes = kind.endswith("cots") and request.query.get("limit", "").startswith("-")
            return (500, {"error": f"{kind} failed"}) if crashes else (status, json.loads(json.dumps(body)))


def trial(spec: Path, workers: int, latency: float) -> tuple[dict[str, Any], float]:
    with serving(slow := Slow(latency)) as server:
        words = [ASSAY, "test", str(spec), "--url", server.url, "--workers", str(workers), "--json"]
        report = json.loads(subprocess.run(words, stdout=subprocess.PIPE, check=False).stdout)
    return report, slow.busy / report["seconds"]


def main() -> None:
    cli = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    cli.add_argument("--latency", type=float, default=0.1, help="seconds for each answer")
    cli.add_argument("--one-worker-latency", type=float, help="less, to compare the findings sooner")
    args = cli.parse_args()
    rows: list[list[object]] = [["Workers", "Requests", "Seconds", "In flight", "Findings", "Checks not run"]]
    found = []
    with tempfile.TemporaryDirectory() as folder:
        spec = Path(folder, "api.json")
        spec.write_text(json.dumps(api(KINDS)))
        single = args.latency if args.one_worker_latency is None else args.one_worker_latency
        for workers, latency in ((8, args.latency), (1, single)):
            report, in_flight = trial(spec, workers, latency)
            found.append({(f["id"], operation) for f in report["findings"] for operation in f["operations"]})
            figures = report["requests"], report["seconds"], round(in_flight, 1), len(found[-1])
            rows.append([workers, *figures, report["summary"]["checks_not_run"]])
    print_table(rows)
    print("The findings are the same." if found[0] == found[1] else f"Only in one: {found[0] ^ found[1]}")


if __name__ == "__main__":
    main()
