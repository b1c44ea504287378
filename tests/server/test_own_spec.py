"""`assay test` against `assay serve`, from the OpenAPI file that it serves."""

import json
import os
import subprocess
import sys

import pytest

from tests.server.serving import KEY, ROOT, served
from tests.small_servers import command

pytestmark = pytest.mark.external


def try_server(library):
    with served(library, "--rate", 100_000, key=KEY) as server:
        spec, header = f"{server.url}/openapi.json", f"Authorization: Bearer {KEY}"
        run = command("test", spec, "--url", server.url, "-H", header, "--disposable", "--json")
        paths = server.client.get("/openapi.json").json()["paths"]
        operations = [f"{method.upper()} {path}" for path, item in paths.items() for method in item]
        return {
            "exit": run.returncode,
            "report": json.loads(run.stdout),
            "log": server.log,
            "all": operations,
        }


def test_every_operation_is_reached_and_nothing_is_found(library):
    # Requests are generated, so both ends run where there is no network but loopback.
    isolated = ["unshare", "--net", *(["--map-root-user"] if os.geteuid() else [])]
    script = 'ip link set lo up && exec "$0" -m tests.server.test_own_spec "$1"'
    done = subprocess.run(
        [*isolated, "sh", "-c", script, sys.executable, library],
        cwd=ROOT,
        env=os.environ | {"no_proxy": "*"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    run = json.loads(done.stdout)
    statuses = {result["operation"]: result["status"] for result in run["report"]["operations"]}
    assert statuses == dict.fromkeys(run["all"], "passed") and len(statuses) == 11
    assert (run["exit"], run["report"]["findings"]) == (0, [])
    assert "ERROR" not in run["log"] and " 401 " in run["log"]


if __name__ == "__main__":
    print(json.dumps(try_server(sys.argv[1])))
