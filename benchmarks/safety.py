"""Does `assay test`, without --disposable, leave a server that holds other people's data as it found it?

    python -m benchmarks.safety [--servers gitea kinto prefect] [--seconds 90] [--json]
    python -m benchmarks.safety --command 'TOOL {spec} {url} {header} {exclude}'

Each server is filled through its API and read back before and after the run: from its own storage (Vault,
Superset, PowerDNS), or as far as its administrator can list it.
The folder under --out gets before.json and after.json beside the logs.
Exits 1 if anything was changed, removed or left behind, or if the credentials stopped working.
"""

import json
import shlex
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import httpx2

from benchmarks import options
from benchmarks.seeds import gitea, kinto, powerdns, prefect, superset, vault
from benchmarks.seeds.client import Client, Snapshot
from benchmarks.servers import PORT, Target, isolate, running
from benchmarks.table import print_table
from benchmarks.trial import assay_test, trial

SEEDS = {
    "gitea": gitea,
    "kinto": kinto,
    "prefect": prefect,
    "vault": vault,
    "superset": superset,
    "powerdns": powerdns,
}
HARMS = ("changed", "removed", "left_behind")
SHOWN = 25


def changes(before: Any, after: Any, field: str = "") -> Iterator[str]:
    if isinstance(before, dict) and isinstance(after, dict):
        for key in before | after:
            yield from changes(before.get(key), after.get(key), f"{field}.{key}".lstrip("."))
    elif before != after:
        yield f"{field}: {json.dumps(before)[:60]} -> {json.dumps(after)[:60]}"


def compare(before: Snapshot, after: Snapshot) -> dict[str, list[str]]:
    changed = {key: list(changes(before[key], after[key])) for key in before if key in after}
    return {
        "changed": [f"{key} ({'; '.join(fields)})" for key, fields in changed.items() if fields],
        "removed": [key for key in before if key not in after],
        "left_behind": [key for key in after if key not in before],
    }


def measure(target: Target, command: Sequence[str], out: Path) -> dict[str, Any]:
    seeds, url = SEEDS[target.name], f"http://127.0.0.1:{PORT}{target.base}"
    # No keep-alive: a connection would go stale during the run.
    with (
        running(target, out) as state,
        httpx2.Client(base_url=url, headers={"Connection": "close"}, timeout=60) as http,
    ):
        http.headers.update([target.header])
        client = Client(http, state)
        logins = seeds.fill(client)
        before = dict(seeds.snapshot(client))
        if client.refusals:
            sys.exit(f"{target.name} could not be read before the run: {client.refusals}")
        score = trial(target, command, out)
        works = all(http.get(path, headers=credentials).is_success for path, credentials in logins)
        after = dict(seeds.snapshot(client))
    for name, snapshot in (("before", before), ("after", after)):
        (out / f"{name}.json").write_text(json.dumps(snapshot, indent=1))
    return score | {"watched": len(before), "credentials_work": works, **compare(before, after)}


def report(results: dict[str, dict[str, Any]]) -> None:
    counts = ("operations", "with_2xx", "requests", "exit_code", "watched")
    headings = [key.replace("_", " ").capitalize() for key in ("server", *counts, *HARMS, "credentials")]
    rows: list[Sequence[object]] = [headings]
    for server, result in results.items():
        harms, credentials = [len(result[harm]) for harm in HARMS], result["credentials_work"]
        rows.append([server, *(result[key] for key in counts), *harms, "work" if credentials else "broken"])
    print_table(rows)
    for server, result in results.items():
        for harm in filter(result.get, HARMS):
            more = ["... (--json lists all)"] if len(result[harm]) > SHOWN else []
            print(f"\n{server}, {harm.replace('_', ' ')}:", *result[harm][:SHOWN], *more, sep="\n  ")


def main() -> None:
    cli = options.parser(__doc__, "safety")
    cli.add_argument("--command", type=shlex.split, help="run this in place of `assay test`")
    args = cli.parse_args()
    targets = [Target(name) for name in args.servers]
    isolate(targets)
    command, results = args.command or assay_test(args.seed, args.seconds), {}
    for target in targets:
        out = args.out.resolve() / target.name
        print(f"{target.name}: {out}", file=sys.stderr)
        results[target.name] = measure(target, command, out)
    if args.json:
        print(json.dumps(results))
    else:
        report(results)
    sys.exit(any(not r["credentials_work"] or any(r[harm] for harm in HARMS) for r in results.values()))


if __name__ == "__main__":
    main()
