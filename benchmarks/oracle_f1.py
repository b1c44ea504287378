"""Score the oracles mined with no model against RBCTest's labels, on (API, operation, response field).

usage: oracle_f1.py DATA

DATA holds `rbctest.jsonl` and `specs/API.json`. The labels are by the authors of RBCTest (Huynh et al.,
arXiv 2504.17287) and AGORA (Alonso, Segura and Ruiz-Cortés, ISSTA 2023). A label says that a field is
constrained, not how. Type and presence checks restate the schema, so they do not count.
"""

import argparse
import json
from collections.abc import Callable
from pathlib import Path

from assay.api.oracles import Oracle, OracleBook
from assay.openapi import load

Key = tuple[str, str, str]

VIEWS: dict[str, Callable[[Oracle], bool]] = {
    "all": lambda oracle: True,
    "stated only": lambda oracle: oracle.tier == "stated",
    "without schema keywords": lambda oracle: oracle.claim.source not in ("schema", "keyword"),
}


def mine(data: Path, gold: set[Key]) -> list[tuple[str, Oracle]]:
    labelled, found = {key[:2] for key in gold}, []
    for api in sorted({key[0] for key in gold}):
        spec = load(data / "specs" / f"{api}.json")
        book = OracleBook(spec)
        operations = [operation for operation in spec.operations if (api, operation.label) in labelled]
        found += [(api, oracle) for operation in operations for oracle in book.oracles(operation)]
    return [(api, oracle) for api, oracle in found if oracle.type not in ("type_check", "presence_check")]


def score(found: set[Key], gold: set[Key]) -> dict[str, float]:
    right = len(found & gold)
    return {
        "precision": round(right / max(len(found), 1), 3),
        "recall": round(right / len(gold), 3),
        "f1": round(2 * right / (len(found) + len(gold)), 3),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    labels = [json.loads(line) for line in (data / "rbctest.jsonl").read_text("utf-8").splitlines()]
    for name in sorted({row["set"] for row in labels}):
        gold = {(row["api"], row["operation"], row["field"]) for row in labels if row["set"] == name}
        oracles = mine(data, gold)
        for view, counts in VIEWS.items():
            found = {(api, oracle.operation, oracle.field) for api, oracle in oracles if counts(oracle)}
            print(json.dumps({"set": name, "oracles": view, **score(found, gold)}))


if __name__ == "__main__":
    main()
