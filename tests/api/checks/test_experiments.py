import threading
import time
from itertools import permutations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import assay
from assay.api.checks.combinations import covering_rows
from assay.api.replay import Replay
from tests.api.checks.books import SPEC, USER, books
from tests.small_servers import run, serving
from tests.small_specs import integer, listing, operation, query, record, spec_of, text

BOOK = "/books/{id}"
FAULTS = {
    "wrong_row": ("bug", "views_agree", "GET /books"),
    "missing_field": ("bug", "views_agree", f"GET {BOOK}"),
    "stale_read": ("bug", "views_agree", f"GET {BOOK}"),
    "false_not_saved": ("warning", "reads_back", f"PATCH {BOOK}"),
    "put_appends": ("bug", "put_is_idempotent", f"PUT {BOOK}"),
    "wrong_location": ("bug", "location_resolves", "POST /books"),
    "ignores_page": ("bug", "pages_follow_on", "GET /books"),
    "ignores_since": ("bug", "filter_holds", "GET /books"),
    "ignores_sort": ("bug", "order_holds", "GET /books"),
    "crash_on_choice": ("bug", "no_server_error", "GET /books"),
    "crash_on_pair": ("bug", "no_server_error", "POST /books"),
    "mass_assignment": ("bug", "read_only_stays_fixed", "POST /books"),
    "partial_refusal": ("bug", "refusal_changes_nothing", f"PATCH {BOOK}"),
    "ignores_if_match": ("bug", "preconditions_hold", f"PATCH {BOOK}"),
    "always_fresh": ("bug", "preconditions_hold", f"GET {BOOK}"),
    "strict_minimum": ("bug", "filter_holds", "GET /books"),
    "resets_summary": ("bug", "patch_leaves_the_rest", f"PATCH {BOOK}"),
    "keeps_one_keyword": ("warning", "reads_back", f"PATCH {BOOK}"),
    "truthy_text": ("bug", "filter_holds", "GET /books"),
    "sorts_as_text": ("bug", "order_holds", "GET /books"),
    "stale_index": ("bug", "views_agree", "GET /books"),
    "zero_not_saved": ("bug", "reads_back", f"PATCH {BOOK}"),
    "short_column": ("bug", "reads_back", f"PATCH {BOOK}"),
    "latin_column": ("bug", "reads_back", f"PATCH {BOOK}"),
    "shifts_time": ("warning", "reads_back", f"PATCH {BOOK}"),
    "wipes_series": ("bug", "patch_leaves_the_rest", f"PATCH {BOOK}"),
    "saves_before_conflict": ("bug", "refusal_changes_nothing", f"PATCH {BOOK}"),
    "false_is_no_filter": ("warning", "filter_holds", "GET /books"),
    "one_filter": ("warning", "filter_holds", "GET /books"),
}
RACES = {
    "unique_race": ("bug", "unique_keys_hold", "POST /books"),
    "lost_update": ("bug", "no_lost_update", f"PATCH {BOOK}"),
}
HABITS = [
    ("fixed_binding", "price_needs_switch", "counts_reads", "signed_first", "due_at_midnight"),
    ("silent_stranger", "short_rows", "clamps_pages", "pages_from_zero"),
]


def alarms(report):
    return {(f.kind, f.check, case.operation) for f in report.findings if f.kind != "gap" for case in f.cases}


def outcomes(server, report):
    replay = Replay(
        assay.make_plan(SPEC), assay.Options(url=server.url, wait=0.01, headers=USER, disposable=True), report
    )
    return {result.outcome for result in replay.run()}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_is_found_by_its_own_check_and_replays_until_it_is_mended(fault):
    with books(fault) as server:
        report = run(SPEC, server, headers=USER, disposable=True)
        assert FAULTS[fault] in alarms(report)
        assert {check for _, check, _ in alarms(report)} == {FAULTS[fault][1]}
        if not report.bugs:
            return
        assert outcomes(server, report) == {"reproduced"}
    with books() as mended:
        assert outcomes(mended, report) == {"gone"}


@pytest.mark.parametrize("fault", RACES)
def test_a_race_is_found(fault):
    with books(fault) as server:
        assert alarms(run(SPEC, server, headers=USER, disposable=True)) == {RACES[fault]}


@pytest.mark.parametrize("disposable", [False, True])
@pytest.mark.parametrize("habits", HABITS, ids=lambda habits: habits[0])
def test_odd_but_correct_habits_raise_no_alarm(habits, disposable):
    with books(*habits) as server:
        report = run(SPEC, server, headers=USER, disposable=disposable)
    assert (report.reached, alarms(report)) == (6, set())


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.integers(0, 70))
def test_each_input_is_sent_without_each_other_in_few_rows(count):
    rows = [set(row) for row in covering_rows(range(count))]
    assert all(any(a in row and b not in row for row in rows) for a, b in permutations(range(count), 2))
    assert len(rows) <= 14


def test_a_value_that_another_branch_allows_is_not_invalid():
    branches = [record(size=integer(minimum=1)), record(size=text())]
    body = {"anyOf": [branch | {"required": ["size"]} for branch in branches]}

    def answer(request):
        size = request.field("size")
        return (200, request.json) if isinstance(size, str) or (type(size) is int and size > 0) else (400, {})

    with serving(answer) as server:
        report = run(spec_of({"POST /boxes": operation(body, body=body)}), server, disposable=True)
    assert "banana" in [request.field("size") for request in server.seen]
    assert [finding.title for finding in report.findings if finding.check == "rejects_invalid_input"] == []


def test_a_small_budget_buys_some_of_each_group_and_names_the_rest():
    with books() as server:
        report = run(SPEC, server, headers=USER, disposable=True, max_requests=200)
    ran = {check for result in report.operations for check in result.checks}
    assert {"filter_holds", "views_agree", "reads_back", "needs_credentials", "rejects_invalid_input"} <= ran
    (create,) = (result for result in report.operations if result.operation == "POST /books")
    assert "survives_odd_input" not in create.checks
    assert create.not_run["survives_odd_input"] == "the budget ended, part of the way through"
    assert report.requests <= 200
    assert any("budget" in note for note in report.notes)


@pytest.mark.parametrize("most", [45, 70, 110])
def test_wherever_a_budget_ends_each_check_that_is_left_is_named(most):
    with books() as server:
        report = run(SPEC, server, headers=USER, max_requests=most)
    (create,) = (result for result in report.operations if result.operation == "POST /books")
    assert "budget" in create.not_run["survives_odd_input"]
    assert {"reads_back", "needs_credentials", "unique_keys_hold"} <= {*create.checks, *create.not_run}


def test_long_answers_can_still_be_compared():
    rows = [{"id": number, "text": "x" * 40_000} for number in (2, 1, 3)]
    described = operation(listing(record(id=integer())), query("sort", text(enum=["id", "-id"])))
    with serving(lambda _: (200, rows)) as server:
        report = run(spec_of({"GET /a": described, "GET /b": described}), server)
    assert alarms(report) == {("bug", "order_holds", "GET /a"), ("bug", "order_holds", "GET /b")}


@pytest.mark.parametrize(("copied", "expected"), [("Ursula", set()), ("Ursla", {"warning"})])
def test_a_nested_copy_is_held_against_the_record(copied, expected):
    author = {"id": "0b9d6e1c-7a52-4f0e-9c1d-2f6b8a4e5d70", "name": "Ursula", "titles": 23}
    answers = {"/author": author, "/novels": [{"id": 1, "author": author | {"name": copied, "titles": 0}}]}
    spec = spec_of({"GET /author": operation(record()), "GET /novels": operation(listing(record()))})
    with serving(lambda request: (200, answers[request.path])) as server:
        report = run(spec, server)
    assert {finding.kind for finding in report.findings if finding.check == "views_agree"} == expected


def test_a_store_that_takes_one_request_at_a_time_is_checked_all_the_same():
    lock, refused = threading.Lock(), []

    def answer(request):
        if not lock.acquire(blocking=False):
            refused.append(request)
            return 503, {}
        time.sleep(0.005)
        lock.release()
        return 200, [{"id": 2}, {"id": 1}, {"id": 3}]

    described = operation(listing(record(id=integer())), query("sort", text(enum=["id", "-id"])))
    spec = spec_of({f"GET /{name}": described for name in "abcdef"})
    with serving(answer) as server:
        report = run(spec, server)
    assert refused
    assert alarms(report) == {("bug", "order_holds", label) for label in spec.by_label}


def test_a_short_budget_tries_each_parameter_that_operations_share():
    shared = [{"name": f"x-size-{letter}", "in": "header", "schema": integer()} for letter in "abcdefgh"]
    own = query("colour", text(enum=["red"]))
    spec = spec_of({f"GET /kind{number}": operation(record(), *shared, own) for number in range(24)})
    with serving(lambda _: (200, {})) as server:
        run(spec, server, max_requests=500)
    first_round = server.seen[: 24 * 4 + 1]
    tried = {
        name for request in first_round for name, value in request.headers.items() if value == str(2**63)
    }
    assert len(tried) == len(shared)


@pytest.mark.parametrize(
    ("description", "is_blamed"), [("Words to find.", True), ("A JSON-encoded dict.", False)]
)
def test_a_query_that_is_a_document_is_not_given_a_word_to_find(description, is_blamed):
    rows = [{"id": number, "name": f"row {number}"} for number in (1, 2, 3)]
    described = operation(listing(record(id=integer(), name=text())), query("query", text(), description))
    with serving(lambda _: (200, rows)) as server:
        report = run(spec_of({"GET /rows": described}), server)
    assert any(check == "filter_holds" for _, check, _ in alarms(report)) == is_blamed


def test_silence_is_no_bug_of_a_stream_or_a_long_poll():
    stream = {"responses": {"200": {"description": "", "content": {"application/x-ndjson": {}}}}}
    plain, released = operation(record()), threading.Event()
    spec = spec_of({"GET /a": plain, "GET /jobs/wait": plain, "GET /lines": stream, "GET /slow": plain})
    with serving(lambda request: (200 if request.path == "/a" or released.wait(30) else 0, {})) as server:
        report = run(spec, server, timeout=0.3)
        released.set()
    assert {(kind, label) for kind, check, label in alarms(report) if check == "answers"} == {
        ("warning", "GET /jobs/wait"),
        ("warning", "GET /lines"),
        ("bug", "GET /slow"),
    }


@pytest.mark.parametrize(("said", "kind"), [("The export is disabled.", "gap"), ("Pool exhausted.", "bug")])
def test_a_feature_that_is_switched_off_is_no_crash(said, kind):
    spec = spec_of({"GET /a": operation(record()), "GET /export": operation(record())})
    with serving(lambda request: (200, {}) if request.path == "/a" else (503, {"detail": said})) as server:
        report = run(spec, server)
    assert [finding.kind for finding in report.findings] == [kind]


@pytest.mark.parametrize(("name", "kind"), [("updated_at", "warning"), ("shelf", "bug")])
def test_a_filter_named_for_a_moment_may_mean_since(name, kind):
    rows = [{"id": number, name: 100 + number} for number in (1, 2, 3, 4)]

    def answer(request):
        since = request.query.get(name, "0")
        return (200, [row for row in rows if row[name] >= int(since)]) if since.isdecimal() else (400, {})

    described = operation(listing(record(id=integer(), **{name: integer()})), query(name, integer()))
    with serving(answer) as server:
        report = run(spec_of({"GET /rows": described}), server)
    assert {found for found, check, _ in alarms(report) if check == "filter_holds"} == {kind}
