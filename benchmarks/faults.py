"""How many faults that are planted in a real server's answers does Assay notice?

    python -m benchmarks.faults [--servers gitea prefect] [--plantings 1 2]

The server runs once as it is, and once for each planting behind a proxy that gives each resource at most one
fault. A fault is shown if it changed an answer, and caught if the report has a bug or a warning on that
resource which the clean run lacks. A planted crash counts only through a server error, and no other fault
does. A stray alarm is a new one on a resource with no fault. faults.json under --out lists each fault's fate.
"""

import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks import options
from benchmarks.meter import Reply, Request
from benchmarks.planting import Fault, Seen, Send, choose, items_of, misbehave, parsed, resource
from benchmarks.servers import Target, isolate, running
from benchmarks.table import print_table
from benchmarks.trial import assay_test, router, trial


class Alarm(NamedTuple):
    operation: str
    kind: str
    finding: str | None  # None for a crash, whose id depends on the crashes that it is merged with


class Planter:
    def __init__(self, spec: Any, target: Target, faults: dict[str, Fault]) -> None:
        self._route, self._credentials, self._faults = router(spec, target.base), target.header, faults
        self._seen: dict[str, Seen] = {}
        self._closed: set[str] = set()

    def __call__(self, request: Request, send: Send) -> Reply:
        operation = self._route(request.method, request.url)
        fault = self._faults.get(operation)
        reply = misbehave(fault, request, send, self._credentials) if fault else send(request)
        known = self._seen.get(operation)
        if operation and 0 < reply.status < 300 and not (known and items_of(known.body)):
            self._seen[operation] = Seen(parsed(reply.body), reply.status)
        if reply.status in (401, 403) and self._credentials[0] not in request.headers:
            self._closed.add(operation)
        return reply

    @property
    def seen(self) -> dict[str, Seen]:
        return {name: Seen(one.body, one.status, name in self._closed) for name, one in self._seen.items()}


def alarms(report: Any) -> set[Alarm]:
    return {
        Alarm(
            case["operation"],
            finding["kind"],
            None if finding["check"] == "no_server_error" else finding["id"],
        )
        for finding in report["findings"]
        if finding["kind"] != "gap"
        for case in finding["cases"]
    }


def fates(faults: dict[str, Fault], found: set[Alarm], clean: set[Alarm]) -> Iterator[dict[str, Any]]:
    for operation, fault in faults.items():
        kinds = {
            alarm.kind
            for alarm in (found if fault.is_crash else found - clean)
            if resource(alarm.operation) == resource(operation) and (alarm.finding is None) == fault.is_crash
        }
        caught = min(kinds, default=None) if fault.shown else None
        yield {
            "operation": operation,
            "kind": fault.kind,
            "name": fault.name,
            "shown": fault.shown,
            "caught": caught,
        }


def strays(faults: dict[str, Fault], found: set[Alarm], clean: set[Alarm]) -> int:
    planted = set(map(resource, faults))
    explained = {alarm.finding for alarm in found if resource(alarm.operation) in planted}
    return len({alarm.finding for alarm in found - clean} - explained - {None})


def _report(printed: Path) -> Any:
    """Lines of progress stand before it."""
    text = "\n" + printed.read_text()
    return json.JSONDecoder().raw_decode(text, text.index("\n{") + 1)[0]


def measure(target: Target, command: list[str], plantings: list[int], out: Path) -> dict[str, Any]:
    def run(name: str, faults: dict[str, Fault]) -> tuple[Any, dict[str, Seen], set[Alarm]]:
        with running(target, out / name):
            spec = json.loads((out / name / "spec.json").read_bytes())
            planter = Planter(spec, target, faults)
            trial(target, command, out / name, planter)
        return spec, planter.seen, alarms(_report(out / name / "client.txt"))

    spec, seen, clean = run("clean", {})
    rows, stray = [], 0
    for seed in plantings:
        faults = choose(spec, seen, seed)
        found = run(f"planting-{seed}", faults)[2]
        rows += fates(faults, found, clean)
        stray += strays(faults, found, clean)
    (out / "faults.json").write_text(json.dumps(rows, indent=1))
    caught = Counter(row["caught"] for row in rows)
    return {
        "Planted": len(rows),
        "Shown": sum(row["shown"] for row in rows),
        "Caught": caught["bug"] + caught["warning"],
        "As bugs": caught["bug"],
        "Stray alarms": stray,
    }


def main() -> None:
    cli = options.parser(__doc__, "faults")
    cli.set_defaults(servers=["gitea", "prefect"], seconds=600)
    cli.add_argument(
        "--plantings", nargs="+", type=int, default=[1, 2], help="the seeds that choose the faults"
    )
    args = cli.parse_args()
    targets = [Target(name) for name in args.servers]
    isolate(targets)
    command = [*assay_test(args.seed, args.seconds), "--disposable", "--json"]
    results = {
        one.name: measure(one, command, args.plantings, args.out.resolve() / one.name) for one in targets
    }
    if args.json:
        print(json.dumps(results))
    else:
        headings = ["Server", *results[targets[0].name]]
        print_table([headings, *([name, *score.values()] for name, score in results.items())])


if __name__ == "__main__":
    main()
