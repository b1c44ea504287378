import pytest

import assay
from assay.api.replay import Replay
from tests.small_servers import bugs, case, run, serving
from tests.small_specs import integer, listing, operation, query, record, spec_of, text
from tests.tracker import OTHER, USER, tracker

TASKS = "/projects/{project_id}/tasks"
TASK = TASKS + "/{task_id}"
OPTIONS = {"headers": USER, "other_headers": OTHER, "max_requests": 450}

FAULTS = {
    "unsaved": ("reads_back", f"POST {TASKS}"),
    "silent_update": ("reads_back", f"PATCH {TASK}"),
    "patch_resets": ("patch_leaves_the_rest", f"PATCH {TASK}"),
    "unlisted": ("created_is_listed", f"POST {TASKS}"),
    "undeleted": ("deleted_is_gone", f"DELETE {TASK}"),
    "ignored_filter": ("filter_holds", f"GET {TASKS}"),
    "eager_filter": ("filter_holds", f"GET {TASKS}"),
    "ignored_bound": ("filter_holds", f"GET {TASKS}"),
    "ignored_search": ("filter_holds", f"GET {TASKS}"),
    "wrong_order": ("order_holds", f"GET {TASKS}"),
    "long_page": ("limit_holds", f"GET {TASKS}"),
    "overlap": ("pages_follow_on", f"GET {TASKS}"),
    "gap": ("pages_follow_on", f"GET {TASKS}"),
    "high_total": ("total_counts_the_items", f"GET {TASKS}"),
    "low_total": ("total_counts_the_items", f"GET {TASKS}"),
    "open_read": ("needs_credentials", "GET /projects"),
    "open_write": ("needs_credentials", "POST /projects"),
    "foreign_read": ("closed_to_others", "GET /projects/{project_id}"),
    "foreign_delete": ("closed_to_others", "DELETE /projects/{project_id}"),
    "nul": ("no_server_error", f"POST {TASKS}"),
}


def replayed(server, report):
    options = assay.Options(url=server.url, wait=0.01, headers=USER, other_headers=OTHER)
    job = Replay(assay.make_plan(server.spec), options, report)
    return {result.outcome for result in job.run()}


def test_a_sound_server_gives_no_bug_and_no_warning():
    with tracker() as server:
        before = server.snapshot()
        report = run(server.spec, server, headers=USER, other_headers=OTHER)
        assert server.snapshot() == before
    assert report.reached == 9
    assert [finding.title for finding in report.findings if finding.kind != "gap"] == []


@pytest.mark.parametrize("fault", FAULTS)
def test_each_fault_is_found_alone_and_replays_until_it_is_mended(fault):
    with tracker(fault) as server:
        before = server.snapshot()
        report = run(server.spec, server, **OPTIONS)
        assert bugs(report) == {FAULTS[fault]}
        assert len(report.bugs) == 1
        assert replayed(server, report) == {"reproduced"}
        assert server.snapshot() == before
    with tracker() as mended:
        assert replayed(mended, report) == {"gone"}


def test_a_list_is_filtered_by_a_value_from_its_own_answer():
    clocks = [{"maker": "Ansonia"}, {"maker": "Junghans"}]
    with serving(
        lambda r: (200, [c for c in clocks if r.query.get("maker") in (None, c["maker"])])
    ) as server:
        report = run(case(12), server)
    assert server.seen[0].target == "/clocks"
    assert "/clocks?maker=Ansonia" in [request.target for request in server.seen]
    assert report.findings == []
    with serving(lambda _: (200, clocks)) as server:
        assert bugs(run(case(12), server)) == {("filter_holds", "GET /clocks")}


def test_a_value_is_invalid_only_if_it_is_so_as_written_on_the_wire():
    with serving(lambda r: (200 if r.query.get("ripe", "true") in ("true", "false") else 400, {})) as server:
        assert run(case(13), server).findings == []
    assert "banana" in [request.query.get("ripe") for request in server.seen]
    assert any(request.query.get("note", "").isdecimal() for request in server.seen)
    with serving(lambda _: (200, {})) as server:
        (finding,) = run(case(13), server).findings
    assert (finding.check, finding.chain[0].target) == ("rejects_invalid_input", "/plums?ripe=banana")


def test_storing_a_value_that_the_spec_rules_out_is_one_bug():
    price = record(price=integer(minimum=0)) | {"required": ["price"]}
    spec = spec_of({"POST /offers": operation(price, body=price)})

    def answer(request):
        return (200, request.json) if type(request.field("price")) is int else (400, {})

    with serving(answer) as server:
        report = run(spec, server, disposable=True)
    assert [(f.check, f.quote) for f in report.bugs] == [("rejects_invalid_input", "minimum: 0")]


def test_crashes_with_no_message_are_grouped_by_what_was_sent():
    described = operation(listing(record()), query("offset", integer()))
    spec = spec_of({"GET /cats": described, "GET /dogs": described})
    with serving(lambda r: (500, {}) if len(r.query.get("offset", "")) > 18 else (200, [])) as server:
        (finding,) = run(spec, server).bugs
    assert finding.title == "Server error on a huge number"
    assert {one.operation for one in finding.cases} == {"GET /cats", "GET /dogs"}


def test_a_crash_that_needs_no_change_is_not_blamed_on_one():
    spec = spec_of({"GET /cats": operation(record(), query("name", text()))})
    with serving(lambda _: (200 if len(server.seen) == 1 else 500, {})) as server:
        assert [finding.title for finding in run(spec, server).bugs] == ["GET /cats answers 500"]


def test_a_spec_that_calls_every_public_read_secured_has_a_gap_and_no_bug():
    paths = {f"GET /{noun}": operation(record()) for noun in ("cats", "dogs", "owls")}
    spec = spec_of(paths, securitySchemes={"key": {"type": "http", "scheme": "bearer"}})
    for described in spec.operations:
        described.security = [["key"]]
    with serving(lambda _: (200, {})) as server:
        (finding,) = run(spec, server, headers=USER).findings
    assert (finding.kind, len(finding.cases)) == ("gap", 3)
