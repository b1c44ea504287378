"""A write ties its row to no row of another list that has anything to change."""

import pytest

from assay.api.safety.dependents import dependent_rows
from assay.api.safety.joins import OtherList
from assay.api.safety.siblings import Table, Write
from tests.api.safety.test_safety import NOTE, NOTES, Notes
from tests.small_servers import run, serving
from tests.small_specs import integer, listing, operation, record, spec_of, text

NAMES = ["Milk", "Rice"]


def creates(inputs, required=(), *, more, held=({}, {}), kind="notes"):
    """The bodies of the creates that are sent, beside products that have `more` than a name."""
    notes, products = Notes(), [{"id": n, "name": name} | more for n, name in enumerate(NAMES, 1)]
    notes.rows = {str(-n): {"id": -n, "name": f"old {n}"} | fields for n, fields in enumerate(held, 1)}
    form = record(name=text(), **inputs) | {"required": ["name", *required]}
    operations = NOTES | {"POST /notes": operation(record(id=integer(), name=text(), **inputs), body=form)}
    operations = {label.replace("notes", kind): one for label, one in operations.items()}

    def answer(request):
        request.target = request.target.replace(kind, "notes")
        return (200, products) if request.path == "/products" else notes(request)

    with serving(answer) as server:
        run(spec_of(operations | {"GET /products": operation(listing(NOTE))}), server, max_requests=40)
    return [request.json for request in server.seen if request.method == "POST"]


@pytest.mark.parametrize("more", [{"in_stock": 6}, {"status": "here"}, {"opened": False}, {}], ids=str)
def test_a_choice_names_only_a_row_that_holds_nothing_but_names(more):
    sent = creates({"what": text(enum=NAMES)}, ["what"], more=more)
    assert any(body.get("what") in NAMES for body in sent) == (not more)


@pytest.mark.parametrize("more", [{"in_stock": 6}, {}], ids=str)
def test_a_default_counts_as_sent(more):
    assert bool(creates({"product": integer(enum=[1, 2], default=1)}, more=more)) == (not more)


@pytest.mark.parametrize(
    ("inputs", "second", "is_sent"), [({}, "Milk", False), ({}, None, False), ({"uses": text()}, None, True)]
)
def test_the_server_is_not_left_to_choose_a_row_as_it_did_for_others(inputs, second, is_sent):
    sent = creates(inputs, more={"in_stock": 6}, held=[{"uses": "Milk"}, {"uses": second}])
    assert bool(sent) == is_sent


@pytest.mark.parametrize(
    ("theirs", "is_kept", "is_suspect"),
    [
        ({"tier": "Gold"}, True, True),
        ({"tier": "Gold"}, False, False),
        ({"badge": "https://cdn.test/Gold"}, True, True),
        ({"tier": "Tin"}, True, False),
        ({"raised": 205}, True, True),
        ({"meter": 35}, True, True),
        ({"raised": 206}, True, False),
        ({"best_note_id": 2}, True, True),
        ({"floor": 2}, True, False),
        ({"notes": 3}, False, True),
    ],
    ids=str,
)
def test_no_row_is_made_whose_values_the_server_hands_on_to_another_list(theirs, is_kept, is_suspect):
    rows = [("Bronze", 50), ("Silver", 120), ("Gold", 35)]
    table = Table(
        [{"id": n, "name": name, "sum": eur} for n, (name, eur) in enumerate(rows, 1)], complete=True
    )
    other = OtherList("GET /clubs", "club", [{"id": 9} | theirs], set(theirs) if is_kept else set())
    assert any(dependent_rows("note", table, Write({}, {}, True, True), [other])) == is_suspect
    assert not any(dependent_rows("note", table, Write({"club_id": 77}, {}, True, True), [other]))


@pytest.mark.parametrize("kind", ["discounts", "notes"])
def test_a_rule_matches_no_rows_of_another_list(kind):
    sent = creates({"aisle": text(enum=["cold", "dry"])}, ["aisle"], more={"aisle": "dry"}, kind=kind)
    assert bool(sent) == (kind == "notes")


def test_a_create_that_fails_for_want_of_an_existing_row_says_why_none_was_named():
    form = record(name=text(), product_id=integer()) | {"required": ["name", "product_id"]}
    operations = {"POST /notes": operation(NOTE, body=form), "GET /products": operation(listing(NOTE))}
    with serving(
        lambda r: (200, [{"id": 1}]) if r.method == "GET" else (422, {"error": "no such"})
    ) as server:
        report = run(spec_of(NOTES | operations), server, max_requests=60)
    (reason,) = [result.reason for result in report.operations if result.operation == "POST /notes"]
    assert reason.endswith("no write names an existing row)")


@pytest.mark.parametrize(("flags", "is_suspect"), [([True, False], True), ([False, True], False)])
def test_nor_one_that_may_move_the_date_up_to_which_others_are_flagged(flags, is_suspect):
    table = Table([{"up_to": f"2020-0{month}-28"} for month in (3, 6, 9)], complete=True)
    rows = [
        {"on": day, "locked": flag} for day, flag in zip(["2020-08-01", "2020-11-01"], flags, strict=True)
    ]
    other = OtherList("GET /entries", "entry", rows, {"locked"})
    assert any(dependent_rows("closing", table, Write({}, {}, True, True), [other])) == is_suspect


@pytest.mark.parametrize("count", [3, 4])
def test_a_run_makes_no_row_past_an_allowance_in_another_list(count):
    assert bool(creates({}, more={"notes": count}, held=[{}] * 3)) == (count == 4)


def test_a_name_that_holds_only_inside_a_parent_is_sent_with_that_parent():
    pool, named = {"name": "pool", "in": "path", "required": True, "schema": text()}, record(name=text())
    form = record(name=text(), pool_name=text(), queue_name=text()) | {"required": ["name", "queue_name"]}
    operations = NOTES | {
        "POST /notes": operation(NOTE, body=form),
        "POST /pools": operation(named, body=named),
        "DELETE /pools/{pool}": operation(record(), pool),
        "POST /pools/{pool}/queues": operation(named, pool, body=named),
        "GET /pools/{pool}/queues": operation(listing(named), pool),
    }
    notes = Notes()
    with serving(lambda r: notes(r) if "/notes" in r.path else (200, r.json or [])) as server:
        run(spec_of(operations), server, max_requests=100)
    sent = [
        request for request in server.seen if request.line == "POST /notes" and request.field("queue_name")
    ]
    assert sent and all(request.field("pool_name") for request in sent)
