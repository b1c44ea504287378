"""Run the mined oracles on recorded responses: untouched, then with one field changed.

usage: oracle_alarms.py DATA [--seeds N]

DATA holds `exchanges.jsonl.gz` and `specs/API.json`, from RBCTest (Huynh et al., arXiv 2504.17287) and
AGORA (Alonso, Segura and Ruiz-Cortés, ISSTA 2023).

The change knows nothing of the oracles. It picks one of the response's scalar fields with equal chance,
then one of its values, then one of the changes for its type. Many such changes leave a response that is
still valid (another title, another id), so no checker could catch them all. A change is caught when it
raises an alarm that the untouched response does not.
"""

import argparse
import copy
import gzip
import json
import random
import string
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import quote

from assay.api.http.decoding import decode_parameters
from assay.api.http.exchange import Exchange, Request
from assay.api.oracles import OracleBook
from assay.openapi import Spec, load
from assay.openapi.validation import Validator


def as_exchange(row: dict[str, Any], spec: Spec) -> Exchange:
    operation = spec.by_label[row["operation"]]
    path = [(name, quote(value, safe="")) for name, value in row["path_params"].items()]
    parameters = decode_parameters(operation, {"path": path, "query": row["query"]})
    body = json.loads(row["request_body"]) if row["request_body"] else None
    request = Request(operation.method, operation.path, parameters=parameters, body=body)
    return Exchange(operation, request, row["status"], content=json.dumps(row["response"]).encode())


def leaves(value: Any, name: str = "") -> Iterator[tuple[str, Any, Any]]:
    """Each scalar's dotted name, its container and its key there."""
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        inner = f"{name}.{key}" if isinstance(value, dict) else name
        if isinstance(item, dict | list):
            yield from leaves(item, inner)
        elif item is not None:
            yield inner, value, key


def changed(value: Any, rng: random.Random) -> Any:
    if isinstance(value, bool):
        return not value
    if not isinstance(value, str):
        return rng.choice([value + rng.choice((-1, 1)), -value or type(value)(-1), value * 1000 + 1000])
    unrelated = "".join(rng.choices(string.ascii_letters, k=max(len(value), 4)))
    if not value:
        return unrelated
    at = rng.randrange(len(value))
    other = rng.choice([c for c in string.ascii_letters + string.digits if c != value[at]])
    return rng.choice([unrelated, value[:at] + other + value[at + 1 :], value[: len(value) // 2]])


def mutant(exchange: Exchange, rng: random.Random) -> Exchange:
    body, places = copy.deepcopy(exchange.json), defaultdict(list)
    for name, container, key in leaves(body):
        places[name].append((container, key))
    if places:
        container, key = rng.choice(places[rng.choice(sorted(places))])
        container[key] = changed(container[key], rng)
    return replace(exchange, content=json.dumps(body).encode())


def alarms(exchange: Exchange, book: OracleBook, validator: Validator) -> set[tuple[str, str]]:
    schema = exchange.operation.result_schema
    violations = (validator.violations(schema, exchange.json) or []) if schema else []
    found = {("schema", f"{violation.path} {violation.keyword}") for violation in violations}
    return found | {(fault.kind, fault.title) for fault in book.judge(exchange)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seeds", type=int, default=5)
    options = parser.parse_args()
    with gzip.open(options.data / "exchanges.jsonl.gz", "rt", encoding="utf-8") as lines:
        rows = [json.loads(line) for line in lines]
    specs = {api: load(options.data / "specs" / f"{api}.json") for api in {row["api"] for row in rows}}
    books, validator = {api: OracleBook(spec) for api, spec in specs.items()}, Validator("response")
    untouched: Counter[str] = Counter()
    caught: Counter[str] = Counter()
    causes: Counter[tuple[str, ...]] = Counter()
    for number, row in enumerate(rows):
        exchange, book = as_exchange(row, specs[row["api"]]), books[row["api"]]
        before = alarms(exchange, book, validator)
        untouched.update({kind for kind, _ in before})
        causes.update((row["api"], kind, title) for kind, title in before if kind != "schema")
        for seed in range(options.seeds):
            after = alarms(mutant(exchange, random.Random(f"{seed} {number}")), book, validator)
            kinds = {kind for kind, _ in after - before}
            caught["schema alone"] += "schema" in kinds
            caught["schema and stated"] += bool(kinds & {"schema", "bug"})
            caught["schema, stated and inferred"] += bool(kinds)
    for cause, count in causes.most_common():
        print(count, *cause, sep="\t")
    names = {"schema": "schema", "bug": "stated", "warning": "inferred"}
    result = {
        "responses": len(rows),
        "untouched with an alarm": {name: untouched[kind] for kind, name in names.items()},
        "changes": len(rows) * options.seeds,
        "share caught": {name: round(count / len(rows) / options.seeds, 3) for name, count in caught.items()},
    }
    print(json.dumps(result))


if __name__ == "__main__":
    main()
