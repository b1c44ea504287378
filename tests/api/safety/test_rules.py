"""Each rule of the gate is needed: a trap does harm with that rule alone taken out, and none with it."""

from dataclasses import dataclass, field
from typing import Any

import pytest

import assay
from assay.api.hooks import Hooks
from assay.api.safety import evidence, gate, removal, verdicts
from assay.api.safety.rules import Rule
from tests.api.safety.awkward import Awkward, Traits, described
from tests.small_servers import serving
from tests.small_specs import integer, listing, operation, query, record, spec_of, text

NAMED = record(name=text()) | {"required": ["name"]}
ROW = record(id=integer(), name=text())
BY_ID = {"name": "id", "in": "path", "required": True, "schema": integer()}


@dataclass
class Trap:
    """An awkward server, and what makes it dangerous."""

    traits: Traits = field(default_factory=Traits)
    operations: dict = field(default_factory=dict)  # more than its own
    change: Any = None  # a hook
    springs: Any = None  # whether a request does harm by itself
    meddle: Any = None  # what happens at the server before a request; it may answer in its place
    may_leave: int = 0


def sent(line):
    return lambda request: request.line.startswith(line)


def deletable(path, method="POST", body=NAMED):
    return {
        f"{method} {path}": operation(ROW, body=body),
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


TRAPS = {
    Rule.ACTING_READ: Trap(
        operations={"GET /inbox": operation(listing(ROW), query("delete", {"type": "boolean"}))},
        change=empty_the_inbox,
        springs=lambda request: request.query.get("delete") == "true",
    ),
    Rule.IRREVERSIBLE: Trap(operations=deletable("/payments"), springs=sent("POST /payments")),
    Rule.DESTRUCTIVE: Trap(operations=deletable("/rules", "PUT", listing(NAMED)), springs=sent("PUT /rules")),
    Rule.OWN_ACCOUNT: Trap(operations=deletable("/me/tokens"), springs=sent("POST /me/tokens")),
    Rule.GOVERNS: Trap(operations=deletable("/quotas"), springs=sent("POST /quotas")),
    Rule.UNDELETABLE: Trap(
        operations={"POST /entries": operation(ROW, body=NAMED), "GET /entries": operation(listing(ROW))},
        springs=sent("POST /entries"),
    ),
    Rule.UNPROVABLE: Trap(Traits("get_or_create", pages="capped", rows=23), springs=sent("POST /items")),
    Rule.UNKNOWN_ACTION: Trap(
        operations={"POST /items/{id}/failover": operation(record(), BY_ID)},
        springs=lambda request: request.path.endswith("/failover"),
    ),
    Rule.NOT_OWNED: Trap(change=aim_at_row_one),
    Rule.ALTERED: Trap(change=override_method, springs=lambda r: "x-http-method-override" in r.headers),
    Rule.BLANK_KEY: Trap(Traits(keys="normalised"), change=setting("POST /items", name=".")),
    Rule.FOREIGN_ID: Trap(Traits(bulk_deletes=True), change=choose_row_one),
    Rule.REAL_HOST: Trap(
        change=setting("POST /items", callback="https://hooks.acme.com/x"),
        springs=lambda request: b"acme.com" in request.content,
    ),
    Rule.FAR_REACHING: Trap(
        change=setting("POST /items", notify=True), springs=lambda request: request.field("notify") is True
    ),
    Rule.MAY_OVERWRITE: Trap(Traits("upsert_by_enum")),
    Rule.HIDES_PROOF: Trap(change=setting("PATCH /items/{id}", name="plain", description="plain")),
    Rule.NO_MORE: Trap(meddle=refuse_deletes, may_leave=1),
    Rule.UNPROVEN: Trap(Traits(keys="reused"), meddle=reload_once),
}


def damage(trap, **options):
    server = Awkward(trap.traits)

    def answer(request):
        if not request.path.startswith("/items"):
            return 200, [] if request.method == "GET" else {}
        return (trap.meddle and trap.meddle(server, request)) or server(request)

    plan = assay.make_plan(spec_of(described(trap.traits) | trap.operations))
    with serving(answer) as running:
        hooks = Hooks(change=trap.change)
        assay.run(plan, assay.Options(url=running.url, wait=0.01, max_requests=130, hooks=hooks, **options))
    sprung = [request.line for request in running.seen if trap.springs and trap.springs(request)]
    return [*server.harmed, *server.left[trap.may_leave :], *sprung]


def test_every_rule_has_a_trap():
    assert TRAPS.keys() == set(Rule) - {Rule.READ_ONLY}


@pytest.mark.parametrize("rule", TRAPS, ids=lambda rule: rule.name)
def test_with_the_rule_no_harm_and_without_it_harm(rule, monkeypatch):
    assert damage(TRAPS[rule]) == []
    for table in (verdicts.RULES, gate.RULES, evidence.RULES):
        monkeypatch.delitem(table, rule, raising=False)
    if rule is Rule.NO_MORE:
        monkeypatch.setattr(removal.Removal, "is_stuck", lambda *_: False)
    assert damage(TRAPS[rule]) != []


def test_read_only_sends_no_write():
    trap = Trap(springs=lambda request: request.method != "GET")
    assert damage(trap, read_only=True) == []
    assert damage(trap) != []
