"""Score `assay plan --json` on real specs: is the order runnable, and are the labelled producers found?

    python -m benchmarks.plan_score DATA

DATA holds specs/, operation-counts.json ({spec: number of operations}) and dependencies.jsonl, in which
each line has a spec (in JSON), a consumer, its input and the producer. The last line printed is JSON.
"""

import argparse
import json
import re
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.tools import ASSAY

Steps = list[dict[str, Any]]

# In the labelled specs these fields refer to nothing, so binding one counts against precision.
PLAIN = {"name", "slug", "description", "comments", "label", "amount", "currency", "metadata", "email"}


def plan(spec: Path) -> Steps | None:
    done = subprocess.run([ASSAY, "plan", spec, "--json"], capture_output=True)
    return json.loads(done.stdout)["steps"] if done.returncode == 0 else None


def order_faults(steps: Steps) -> Iterator[str]:
    """Each operation at or below /items/{id} follows POST /items and precedes DELETE /items/{id}."""
    shapes = [re.sub(r"\{[^}]*\}", "{}", step["operation"]).rstrip("/") for step in steps]
    first = {shape: n for n, shape in reversed(list(enumerate(shapes)))}
    last = {shape: n for n, shape in enumerate(shapes)}
    for shape, n in first.items():
        path = shape.split(" ", 1)[1]
        for key in re.finditer(r"/\{\}(?=/|$)", path):
            create, delete = f"POST {path[: key.start()]}", f"DELETE {path[: key.end()]}"
            if first.get(create, -1) > n:
                yield f"{shape} before {create}"
            if last.get(delete, n) < n:
                yield f"{shape} after {delete}"


def score_order(specs: Path, counts: dict[str, int]) -> dict[str, int]:
    result = {"specs": len(counts), "refused": 0, "incomplete": 0, "steps": 0, "order_faults": 0}
    for name, count in counts.items():
        if (steps := plan(specs / name)) is None:
            result["refused"] += 1
            print(f"{name}: refused")
            continue
        if len({step["operation"] for step in steps}) < count:
            result["incomplete"] += 1
            print(f"{name}: fewer than its {count} operations")
        result["steps"] += len(steps)
        if faults := list(order_faults(steps)):
            result["order_faults"] += len(faults)
            print(f"{name}: {len(faults)} order faults, such as {faults[0]}")
    return result


def without_hints(mapping: dict[str, Any]) -> dict[str, Any]:
    """Stripe's labels were derived from this vendor extension, so the plan must not see it."""
    return {key: value for key, value in mapping.items() if key != "x-expansionResources"}


def score_producers(spec: Path, labels: list[dict[str, Any]]) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        bare = Path(folder, spec.name)
        bare.write_text(json.dumps(json.loads(spec.read_bytes(), object_hook=without_hints)))
        steps = plan(bare) or []
    found = {(step["operation"], i["name"]): i.get("producer") for step in steps for i in step["inputs"]}
    wanted: dict[tuple[str, str], set[str]] = {}
    for label in labels:
        wanted.setdefault((label["consumer"], label["input"]), set()).add(label["producer"])
    right = sum(found.get(key) in producers for key, producers in wanted.items())
    bound = sum(found.get(key) is not None for key in wanted)
    bound += sum(op.startswith("POST") and field in PLAIN and bool(p) for (op, field), p in found.items())
    return {"recall": round(right / len(wanted), 3), "precision": round(right / max(bound, 1), 3)}


def main() -> None:
    cli = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    cli.add_argument("data", type=Path)
    data = cli.parse_args().data
    labels = [json.loads(line) for line in (data / "dependencies.jsonl").read_bytes().splitlines()]
    order = score_order(data / "specs", json.loads((data / "operation-counts.json").read_bytes()))
    producers = {
        name: score_producers(data / "specs" / name, [label for label in labels if label["spec"] == name])
        for name in sorted({label["spec"] for label in labels})
    }
    print(json.dumps(order | producers))


if __name__ == "__main__":
    main()
