"""What `assay scan` finds in labelled code, with no model.

    python -m benchmarks.scan_accuracy --owasp CHECKOUT --apps FOLDER --labels FOLDER

CHECKOUT is the OWASP Benchmark for Python. --labels holds RealVuln's NAME/ground-truth.json for each
application, and --apps the application's source in a folder of that NAME. None of the code is run.
"""

import argparse
import csv
import json
import subprocess
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

from benchmarks.table import print_table
from benchmarks.tools import ASSAY

# Near-synonyms count as one.
FAMILY = {95: 94, 96: 94, 1336: 94, 77: 78, 88: 78, 23: 22, 36: 22, 73: 22, 80: 79, 564: 89, 776: 611}
FLOW_CWES = {22, 78, 79, 89, 94, 502, 601, 611, 918}
TOLERANCE = 10  # lines


def family(cwe: int | str) -> int:
    number = int(str(cwe).removeprefix("CWE-"))
    return FAMILY.get(number, number)


def findings(folder: Path, *paths: str) -> list[dict[str, Any]]:
    done = subprocess.run([ASSAY, "scan", *paths, "--json", "--no-cache"], cwd=folder, stdout=subprocess.PIPE)
    return [finding for finding in json.loads(done.stdout)["findings"] if finding["cwe"]]


def owasp(checkout: Path) -> None:
    """The unit is a test file."""
    fixed: dict[tuple[str, int], bool] = defaultdict(bool)
    for finding in findings(checkout, "testcode", "helpers"):
        fixed[Path(finding["path"]).stem, family(finding["cwe"])] |= finding["fix"] is not None
    counts: dict[int, Counter[str]] = defaultdict(Counter)
    for name, _, real, cwe in csv.reader((checkout / "expectedresults-0.1.csv").read_text().splitlines()[1:]):
        key, kind = (name, family(cwe)), "real" if real == "true" else "safe"
        counts[key[1]].update({kind: 1, f"{kind} found": key in fixed, f"{kind} fixed": fixed.get(key, 0)})
    rows: list[list[object]] = [["CWE", "Real found", "Safe reported", "Youden", "Found with a fix"]]
    scores = []
    for cwe, c in sorted(counts.items()):
        scores.append(c["real found"] / c["real"] - c["safe found"] / c["safe"])
        found, alarms = f"{c['real found']} of {c['real']}", f"{c['safe found']} of {c['safe']}"
        rows.append([cwe, found, alarms, f"{scores[-1]:.2f}", c["real fixed"]])
    print_table(rows)
    total = sum(counts.values(), Counter())
    print(f"\nMean Youden score: {sum(scores) / len(scores):.3f}")
    print(f"True findings with a fix: {total['real fixed']} of {total['real found']}\n")


def applications(apps: Path, labels: Path) -> None:
    """The unit is a labelled span. A finding counts for one label, the nearest, and is false if"""
    """none is near."""
    spans = [
        (f"{truth.parent.name}/{label['file']}", label)
        for truth in sorted(labels.glob("*/ground-truth.json"))
        for label in json.loads(truth.read_text())["findings"]
        if label["file"].endswith(".py")
    ]
    spots = sorted({(f["path"], f["line"], family(f["cwe"])) for f in findings(apps, ".")})
    pairs = []
    for number, (path, label) in enumerate(spans):
        first = label["location"].get("start_line") or 1
        last = label["location"].get("end_line") or first
        accepted = {family(cwe) for cwe in (label["primary_cwe"], *label["acceptable_cwes"])}
        for spot in spots:
            gap = max(first - spot[1], spot[1] - last, 0)
            if spot[0] == path and spot[2] in accepted and gap <= TOLERANCE:
                pairs.append((gap, not label["is_vulnerable"], number, spot))
    matched: dict[int, object] = {}
    for *_, number, spot in sorted(pairs):
        if spot not in matched.values():
            matched.setdefault(number, spot)
    scored = {
        number: label for number, (_, label) in enumerate(spans) if family(label["primary_cwe"]) in FLOW_CWES
    }
    real = {number for number, label in scored.items() if label["is_vulnerable"]}
    unlabelled = {spot for spot in spots if spot[2] in FLOW_CWES} - {pair[3] for pair in pairs}
    true, false = len(real & matched.keys()), len((scored.keys() - real) & matched.keys()) + len(unlabelled)
    print(f"Recall: {true} of {len(real)} ({true / len(real):.2f})")
    print(f"Precision: {true} of {true + false} ({true / (true + false):.2f}); {len(unlabelled)} unlabelled")


def main() -> None:
    cli = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ("--owasp", "--apps", "--labels"):
        cli.add_argument(name, type=Path, required=True)
    args = cli.parse_args()
    owasp(args.owasp)
    applications(args.apps, args.labels)


if __name__ == "__main__":
    main()
