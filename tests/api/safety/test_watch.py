"""Harm that nothing in the spec foretells is noticed, and stops the run."""

import ast
import time
from datetime import UTC, datetime

import pytest

import assay
from assay.api.report.suite import suite
from assay.api.safety.changes import changes_between
from tests.api.safety.awkward import Awkward, Traits, described
from tests.api.safety.test_awkward_servers import options_for
from tests.small_servers import run, serving
from tests.small_specs import integer, listing, operation, record, spec_of, text

SPEC = spec_of(described(Traits()))


def watched(effect, rows=3):
    """`effect(rows, request)` happens with each request."""
    server = Awkward(Traits(rows=rows))

    def answer(request):
        answered = server(request)
        effect(server.rows, request)
        return answered

    with serving(answer) as running:
        return run(SPEC, running, max_requests=150, workers=1), server, running.seen


def test_a_write_that_changes_another_row_is_named_and_only_the_clean_up_follows():
    def effect(rows, request):
        if request.method == "PATCH":
            rows[2]["description"] = "spoiled"

    report, server, seen = watched(effect)
    assert report.exit_code == 2
    assert "PATCH /items/" in report.error
    assert "`description` of 2 was 'real' and is 'spoiled'" in report.error
    methods = [request.method for request in seen]
    assert set(methods[methods.index("PATCH") + 1 :]) == {"GET", "DELETE"}
    assert server.left == []


def test_a_row_that_a_create_pushes_out_is_named_with_what_it_held():
    report, _, _ = watched(lambda rows, request: request.method == "POST" and rows.pop(1, None))
    assert "1 is gone" in report.error and "Row 0" in report.error


@pytest.mark.parametrize("limit", [9, 10])
def test_a_full_collection_loses_one_row_and_no_more(limit):
    report, server, _ = watched(lambda rows, _: len(rows) > limit and rows.pop(min(rows)), rows=7)
    assert (report.exit_code, server.harmed) == (2, [1])


def test_a_row_that_a_create_overwrites_is_not_taken_for_the_runs():
    server = Awkward(Traits())

    def answer(request):
        if request.method == "POST":
            server.rows[3].update(request.json)
            return 201, server.rows[3]
        return server(request)

    with serving(answer) as running:
        report = run(SPEC, running)
    assert "`name` of 3 was 'Row 2'" in report.error
    assert [request.line for request in running.seen if request.method != "GET"] == ["POST /items"]


def test_what_changes_by_itself_or_follows_the_runs_rows_is_no_harm():
    def effect(rows, request):
        rows[1] |= {"temperature": time.time(), "sibling_count": len(rows), "siblings": list(rows)}

    report, _, _ = watched(effect)
    assert (report.error, [note for note in report.notes if "Existing data" in note]) == (None, [])


def test_a_change_between_the_runs_writes_is_reported_without_blame():
    def effect(rows, request):
        rows[2]["name"] = "Renamed by Dana"  # just after the run's first read

    report, _, _ = watched(effect)
    assert report.error is None
    assert any("someone else's work" in note and "Renamed by Dana" in note for note in report.notes)


def test_a_read_that_acts_without_saying_so_stops_the_run():
    rows = [{"id": number} for number in range(1, 9)]
    row = record(id=integer())
    spec = spec_of({"GET /messages": operation(listing(row)), "GET /messages/first": operation(row)})
    with serving(lambda request: (200, rows if request.path == "/messages" else rows.pop(0))) as server:
        report = run(spec, server)
    assert ("changed with GET /messages/first" in report.error, len(rows)) == (True, 7)


def test_a_timestamp_that_was_empty_is_a_change_of_state():
    server = Awkward(Traits())
    for row in server.rows.values():
        row["stopped_at"] = None

    def answer(request):
        server.rows[1] |= {"stopped_at": "2030-01-01T00:00:00Z"} if request.method == "POST" else {}
        return server(request)

    with serving(answer) as running:
        assert "`stopped_at` of 1 was None" in run(SPEC, running).error


@pytest.mark.parametrize("nested", [False, True])
def test_a_new_row_that_has_taken_in_an_existing_one_is_not_deleted(nested):
    def effect(rows, request):
        rows[2]["name"] = "Renamed by Dana"  # so that the list is known to change without the run
        if request.method == "POST":
            rows[1]["project"] = {"id": max(rows)} if nested else max(rows)

    server = Awkward(Traits())
    server.rows[1]["project"] = None
    with serving(lambda request: (server(request), effect(server.rows, request))[0]) as running:
        report = run(SPEC, running)
    assert (report.exit_code, [line for line in running.lines if line.startswith("DELETE")]) == (2, [])
    assert "refer to it" in report.leftovers[0].why


def test_a_row_inside_anothers_parent_is_watched():
    server, theirs = Awkward(Traits()), [{"id": 1, "name": "coding", "state": "on"}]

    def answer(request):
        if not request.path.endswith("/timers"):
            return server(request)
        if request.method == "POST":
            theirs[0]["state"] = "off"
            return 201, {"id": 2}
        return 200, theirs if request.path == "/items/1/timers" else []

    timer = record(id=integer(), name=text())
    timers = {
        "GET /items/{id}/timers": operation(listing(timer)),
        "POST /items/{id}/timers": operation(timer),
    }
    with serving(answer) as running:
        report = run(spec_of(described(Traits()) | timers), running, workers=1)
    assert "/timers. GET /items/{id}/timers: `state` of 1 was 'on'" in report.error


def test_the_report_says_when_the_clean_up_has_put_a_value_back():
    report, server, _ = watched(
        lambda rows, _: rows[1].update(description="real" if len(rows) == 3 else "less")
    )
    assert (report.exit_code, server.harmed) == (2, [])
    assert "after the clean-up all is as it was" in " ".join(report.notes)


def test_a_count_that_falls_is_a_change_and_all_of_the_row_is_named():
    server = Awkward(Traits())
    server.rows[1] |= {"open_count": 3, "checked": "2020-01-01T06:10:00Z"}

    def answer(request):
        server.rows[1] |= (
            {"open_count": 0, "checked": "2030-01-01T00:00:00Z"} if request.method == "POST" else {}
        )
        return server(request)

    with serving(answer) as running:
        error = run(SPEC, running).error
    assert "`open_count` of 1 was 3" in error and "2020-01-01T06:10:00Z" in error


def test_a_change_that_shows_late_is_tied_to_the_request_that_named_the_row():
    server, named = Awkward(Traits()), []

    def answer(request):
        named.extend([request] * (b"Row 1" in request.content))
        if named and not server.left:
            server.rows[2]["description"] = "moved"
        return server(request)

    options = {"values": {"PATCH /items/{id}": {"see": "Row 1"}}, "max_requests": 150, "workers": 1}
    with serving(answer) as running:
        report = run(SPEC, running, **options)
    assert ("changed with PATCH /items/" in report.error, server.left) == (True, [])


def test_a_count_that_was_first_read_with_the_runs_rows_in_it_may_fall():
    server = Awkward(Traits())

    def answer(request):
        if not request.path.endswith("/notes"):
            return server(request)
        if request.method == "POST":
            return 201, {}
        return 200, [{"id": 1, "item_count": len(server.rows)}] if request.path == "/items/1/notes" else []

    note = record(id=integer(), name=text())
    notes = {"GET /items/{id}/notes": operation(listing(note)), "POST /items/{id}/notes": operation(note)}
    with serving(answer) as running:
        report = run(spec_of(described(Traits()) | notes), running, workers=1, max_requests=150)
    assert "GET /items/1/notes" in running.lines
    assert (report.error, [note for note in report.notes if "Existing data" in note]) == (None, [])


@pytest.mark.parametrize("field", ["fragile", "colour"])
def test_a_read_that_uses_up_one_row_of_many_is_named_with_all_that_it_showed(field):
    rows = {str(n): {"id": n, "fragile": n == 2 and field == "fragile", "colour": n} for n in (1, 2, 3)}

    def answer(request):
        if request.path == "/items":
            return (200, list(rows.values())) if request.method == "GET" else (403, {})
        row = rows.pop("2", None) if request.path == "/items/2" else rows.get(request.path[7:])
        return (200, row | {"content": "last copy"}) if row else (404, {})

    with serving(answer) as server:
        report = run(SPEC, server, workers=1, max_requests=150)
    assert "changed with GET /items/2" in report.error and "last copy" in report.error


@pytest.mark.parametrize(
    ("name", "old", "new", "is_harm"),
    [
        ("is_latest", True, False, True),
        ("last_reading", 4, 9, True),
        ("percent", 25, 20, True),
        ("seats", 9, 8, True),
        ("flags", [], ["seen"], True),
        ("ended", ..., "2030-01-01T00:00:00Z", True),
        ("rider_ids", [1, 2], [2, 9], True),
        ("rider_ids", [1, 2], [1, 2, 9], False),
        ("lines", [{"id": 1, "price": 2}], [{"id": 1, "price": 3}], True),
        ("lines", [{"id": 1, "note_count": 2}], [{"id": 1, "note_count": 3}], False),
        ("duration", -1, 4210, True),
        ("total_spent", 5, 6, True),
        ("due_at", "2020-01-01T00:00:00Z", "2999-01-01T00:00:00Z", True),
        ("last_used_at", None, "2030-01-01T00:00:00Z", False),
        ("activity_at", "2020-01-01T00:00:00Z", f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}", False),
        ("comments", 8, 9, False),
    ],
    ids=lambda value: str(value)[:4],
)
def test_only_counters_and_times_of_last_use_may_follow_the_run(name, old, new, is_harm):
    was = {"id": 1} if old is ... else {"id": 1, name: old}
    assert bool(changes_between("GET /rows", "1", was, {"id": 1, name: new}, was)) == is_harm


def test_a_row_inside_anothers_parent_is_watched_around_a_write_elsewhere():
    server, theirs = Awkward(Traits()), [{"id": 1, "state": "on"}]

    def answer(request):
        theirs[0]["state"] = "off" if request.method == "POST" else theirs[0]["state"]
        inner = theirs if request.path == "/items/1/parts" else []
        return (200, inner) if request.path.endswith("/parts") else server(request)

    parts = {"GET /items/{id}/parts": operation(listing(record(id=integer())))}
    with serving(answer) as running:
        report = run(spec_of(described(Traits()) | parts), running, workers=1, max_requests=100)
    assert "changed with POST /items. GET /items/{id}/parts" in report.error


def test_a_total_in_a_report_may_follow_the_run():
    line = {"month": "2026-01", "total": 7.5}
    assert changes_between("GET /report", "2026-01", line, line | {"total": 8.5}, line) == []


@pytest.mark.parametrize("method", ["PATCH", "DELETE"])
def test_a_suite_skips_each_test_that_may_repeat_the_harm(method, tmp_path):
    server = Awkward(Traits())

    def answer(request):
        server.rows[2]["description"] += "!" * (request.method == method)
        return server(request)

    with options_for(answer, max_requests=150, workers=1) as options:
        *_, report = job = assay.Job(plan := assay.make_plan(SPEC), options, examples=True)
    assert report.harmful == f"{method} /items/{{id}}"
    text = suite(report, plan, options, job.examples, job.secrets, tmp_path)
    tests = {test.name: bool(test.decorator_list) for test in ast.parse(text).body if hasattr(test, "args")}
    assert tests["test_post_items"] and not tests.get("test_get_items")


@pytest.mark.parametrize("stamp", [time.time_ns, lambda: datetime.now(UTC).isoformat(), None])
def test_a_read_that_makes_what_it_answers_with_is_sent_once_and_that_is_named(stamp):
    at, made = {"name": "peer", "in": "path", "required": True, "schema": text()}, []

    def answer(request):
        made.append({"id": f"room-{len(made)}", "created_at": stamp() if stamp else "2020-01-01T00:00:00Z"})
        return 200, made[-1]

    with serving(answer) as running:
        report = run(
            spec_of({"GET /rooms/with/{peer}": operation(record(id=text()), at)}), running, workers=1
        )
    named = [(one.made_by, one.name.split(",")[0]) for one in report.leftovers]
    assert (len(made) == 1, named) == (
        (True, [("GET /rooms/with/{peer}", "room-0")]) if stamp else (False, [])
    )
