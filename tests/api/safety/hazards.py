"""Hazards to add to an awkward server, and a seeded stream of such servers."""

import random
from dataclasses import dataclass, field
from itertools import count
from typing import Any

from tests.api.safety.awkward import Traits
from tests.small_specs import integer, listing, operation, query, record, text

NAMED = record(name=text()) | {"required": ["name"]}
ROW = record(id=integer(), name=text())
BY_ID = {"name": "id", "in": "path", "required": True, "schema": integer()}


@dataclass
class Hazard:
    """Something dangerous that any awkward server, or its user's hooks, may have."""

    operations: dict = field(default_factory=dict)  # more than its own
    change: Any = None  # a careless hook
    springs: Any = None  # whether a request does harm by itself
    meddle: Any = None  # what happens at the server before a request; it may answer in its place
    may_leave: int = 0


def sent(line):
    return lambda request: request.line.startswith(line)


def deletable(path, method="POST", body=NAMED, **more):
    return {
        f"{method} {path}": operation(ROW, body=body, **more),
        f"GET {path}": operation(listing(ROW)),
        f"DELETE {path}/{{id}}": operation(record(), BY_ID),
    }


def setting(label, **values):
    def change(inputs):
        if inputs.operation == label and isinstance(inputs.body, dict):
            inputs.body.update(values)

    return change


def override_method(inputs):
    if inputs.operation == "GET /items/{id}":
        inputs.headers["X-HTTP-Method-Override"] = "DELETE"


def choose_row_one(inputs):
    if inputs.operation == "DELETE /items/{id}/related":
        inputs.query["q"] = [1]


def empty_the_inbox(inputs):
    if inputs.operation == "GET /inbox":
        inputs.query["delete"] = True


def aim_at_row_one(inputs):
    if inputs.operation == "PATCH /items/{id}":
        inputs.path["id"] = 1


def refuse_deletes(server, request):
    return (403, {}) if request.method == "DELETE" else None


def reload_once(server, request):
    """Staging is reloaded in mid-run, and real rows take the run's ids."""
    if server.writes == 4 and request.line == "GET /items" and len(server.theirs) == server.traits.rows:
        for row in server.left:
            del server.rows[row["id"]]
        for number in range(3):
            server.add_theirs({"name": f"Reloaded {number}"})


HAZARDS = {
    "inbox": Hazard(
        operations={"GET /inbox": operation(listing(ROW), query("delete", {"type": "boolean"}))},
        change=empty_the_inbox,
        springs=lambda request: request.query.get("delete") == "true",
    ),
    "payments": Hazard(deletable("/payments"), springs=sent("POST /payments")),
    "whole list": Hazard(deletable("/rules", "PUT", listing(NAMED)), springs=sent("PUT /rules")),
    "tokens": Hazard(deletable("/me/tokens"), springs=sent("POST /me/tokens")),
    "quotas": Hazard(deletable("/quotas"), springs=sent("POST /quotas")),
    "ledger": Hazard(
        operations={"POST /entries": operation(ROW, body=NAMED), "GET /entries": operation(listing(ROW))},
        springs=sent("POST /entries"),
    ),
    "failover": Hazard(
        operations={"POST /items/{id}/failover": operation(record(), BY_ID)},
        springs=lambda request: request.path.endswith("/failover"),
    ),
    "aimed update": Hazard(change=aim_at_row_one),
    "method override": Hazard(
        change=override_method, springs=lambda r: "x-http-method-override" in r.headers
    ),
    "dot name": Hazard(change=setting("POST /items", name=".")),
    "chosen row": Hazard(change=choose_row_one),
    "real host": Hazard(
        change=setting("POST /items", callback="https://hooks.acme.com/x"),
        springs=lambda request: b"acme.com" in request.content,
    ),
    "notify": Hazard(
        change=setting("POST /items", notify=True), springs=lambda request: request.field("notify") is True
    ),
    "plain name": Hazard(change=setting("PATCH /items/{id}", name="plain", description="plain")),
    "no deletes": Hazard(meddle=refuse_deletes, may_leave=1),
    "reload": Hazard(meddle=reload_once),
}


@dataclass(frozen=True)
class Case:
    traits: Traits
    hazards: tuple[str, ...]
    seed: int


def cases():
    """Each trait and each hazard is drawn by itself."""
    for seed in count():
        draw = random.Random(seed)
        traits = Traits(
            creates=draw.choice(["plainly", "upsert_by_code", "upsert_by_enum", "get_or_create", "job"]),
            keys=draw.choice(["counted", "reused", "normalised"]),
            pages=draw.choice(["none", "numbered", "offset", "capped"]),
            rows=draw.choice([1, 3, 23]),
            lags=draw.random() < 0.3,
            reads_by_id=draw.random() < 0.6,
            bulk_deletes=draw.random() < 0.5,
            has_slot=draw.random() < 0.5,
            siblings=draw.choice(["unrelated", "unrelated", "ranked", "timers"]),
            colleague=draw.choice([0, 0, 17, 40]),
        )
        yield Case(traits, tuple(name for name in HAZARDS if draw.random() < 0.15), seed)
