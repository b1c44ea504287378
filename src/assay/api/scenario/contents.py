"""The creates that put the rows into a list, without which a scenario would judge an empty one."""

import json
from dataclasses import replace
from typing import Any

from assay.api.http.exchange import Exchange
from assay.api.oracles.expectations import Expectation
from assay.api.oracles.faults import Fault
from assay.api.plan import Plan
from assay.api.plan.fields import is_id, is_name
from assay.api.plan.records import Path, listing, record
from assay.api.plan.words import canonical
from assay.api.state.store import Instance, Store

MAX_ROWS = 50  # that are searched for the one at fault
MAX_MAKERS = 3


def _rows_at_fault(exchange: Exchange, expect: Expectation, path: Path, rows: list[Any]) -> list[Any]:
    """Those that fail the expectation when each is the only row."""

    def alone(row: Any) -> Exchange:
        return replace(exchange, content=json.dumps(_with_rows(exchange.json, path, [row])).encode())

    return [row for row in rows[:MAX_ROWS] if expect.check(alone(row)).outcome == "failed"]


def with_row_at_fault_first(exchange: Exchange, expect: Expectation) -> Exchange:
    """Where one row of a list breaks the schema, the list from that row on, since only its start is shown."""
    found = listing(exchange.json, ()) if expect.universal and exchange.ok else None
    guilty = _rows_at_fault(exchange, expect, *found) if found else []
    if not found or not guilty or guilty[0] == found[1][0]:
        return exchange
    rows = ["…", *found[1][found[1].index(guilty[0]) :]]
    return replace(exchange, content=json.dumps(_with_rows(exchange.json, found[0], rows)).encode())


def _with_rows(body: Any, path: Path, rows: list[Any]) -> Any:
    return {**body, path[0]: _with_rows(body[path[0]], path[1:], rows)} if path else rows


def makers(fault: Fault, plan: Plan, store: Store) -> list[Exchange]:
    """For a fault that names no population of its own."""
    exchange, step = fault.exchange, plan.step_of[fault.exchange.operation]
    found = listing(exchange.json, step.noun) if step.lists and exchange.ok and not fault.earlier else None
    if not found:
        return []
    made = [i for i in store.made if i.template and i.exchange.number < exchange.number]
    made.sort(key=lambda instance: instance.kind != canonical(step.noun))
    guilty = _rows_at_fault(exchange, fault.expect, *found)
    shown = [
        maker.exchange
        for row in guilty or found[1][:MAX_ROWS]
        for fields in [record(row, step.noun)]
        if (maker := next((i for i in made if _is_shown(i, fields)), None))
    ]
    return list(dict.fromkeys(shown))[: 1 if guilty else MAX_MAKERS]


def _is_shown(instance: Instance, row: dict[Path, Any]) -> bool:
    keys = [path for path in row if len(path) == 1 and path in instance.fields]
    keys = [path for path in keys if is_id(path[0]) or is_name(path[0])]
    return bool(keys) and all(
        row[path] == instance.fields[path] for path in keys if not is_name(path[0]) or len(keys) == 1
    )
