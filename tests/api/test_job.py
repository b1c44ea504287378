"""Whole runs against the demo shop."""

import pytest

import assay
from assay import demo
from assay.api.job import Answered, Job
from tests.scripted_model import Raw, proposing, scripted
from tests.small_servers import bugs, run, serving, statuses
from tests.small_specs import operation, query, record, spec_of, text

SHOP = assay.load(demo.SPEC)

FOUND = {
    "crash": ("no_server_error", "GET /categories/{categoryId}/stats"),
    "password_leak": ("write_only_stays_hidden", "POST /auth/register"),
    "wrong_type": ("body_fits_schema", "GET /me"),
    "undocumented_status": ("documented_status", "DELETE /categories/{categoryId}"),
    "ignored_filter": ("filter_holds", "GET /products"),
    "wrong_total": ("total_counts_the_items", "GET /categories"),
    "lost_update": ("reads_back", "PATCH /products/{productId}"),
    "foreign_order": ("closed_to_others", "GET /orders/{orderId}"),
    "overflow": ("no_server_error", "POST /products"),
    "broken_promise": ("format_check", "POST /orders"),
    "injection": ("no_injection", "GET /products"),
}


def test_every_planted_fault_is_found_and_nothing_else():
    assert FOUND.keys() == demo.FAULTS.keys()
    with demo.serve(faults=demo.FAULTS, seeded=True) as shop:
        before = shop.snapshot()
        report = run(SHOP, shop)
        assert shop.snapshot() == before
    assert {(f.check, case.operation) for f in report.findings for case in f.cases} == set(FOUND.values())
    assert (report.exit_code, report.leftovers) == (1, [])


@pytest.mark.parametrize("seed", [0, 1])
@pytest.mark.parametrize("disposable", [False, True])
def test_the_shop_without_its_faults_gives_no_finding(seed, disposable):
    with demo.serve(faults=(), seeded=True) as shop:
        report = run(SHOP, shop, seed=seed, disposable=disposable)
    assert (report.findings, report.exit_code) == ([], 0)
    assert report.reached >= (21 if disposable else 18)
    assert [note[:40] for note in report.notes] == ["The safety rules withheld some values of"] * (
        not disposable
    )


def test_a_users_own_account_and_what_cannot_be_undone_are_left_alone():
    with demo.serve(faults=(), seeded=True) as shop:
        before = shop.snapshot()
        report = run(SHOP, shop, auth=demo.CUSTOMER)
        after = shop.snapshot()
    assert {table: rows for table, rows in after.items() if table != "sessions"} == {
        table: rows for table, rows in before.items() if table != "sessions"
    }
    assert (
        statuses(report)["POST /admin/reset"] == statuses(report)["POST /orders/{orderId}/pay"] == "withheld"
    )


def sent(**options):
    with demo.serve(faults=(), seeded=True) as shop:
        job = Job(assay.make_plan(SHOP), assay.Options(url=shop.url, wait=0.01, **options))
        exchanges = [event.exchange for event in job if isinstance(event, Answered)]
    # Which of two requests wins a race is up to the server.
    return sorted((e.operation.label, e.status, small_numbers(e.request.body)) for e in exchanges)


def small_numbers(body):
    """Names and large numbers differ from run to run, so that two runs cannot collide."""
    return (
        [v for v in body.values() if type(v) in (int, float) and 0 < v < 10] if isinstance(body, dict) else []
    )


def test_a_seed_fixes_the_choices():
    first = sent(seed=7)
    assert first == sent(seed=7)
    assert first != sent(seed=8)


@pytest.mark.parametrize("most", [8, 20, 60, 150])
def test_a_request_limit_holds_and_leaves_room_to_clean_up(most):
    with demo.serve(faults=(), seeded=True) as shop:
        before = shop.snapshot()
        report = run(SHOP, shop, max_requests=most)
        assert shop.snapshot() == before
    assert report.requests <= most


def test_leaving_the_events_early_still_cleans_up():
    with demo.serve(faults=(), seeded=True) as shop:
        before = shop.snapshot()
        events = iter(Job(assay.make_plan(SHOP), assay.Options(url=shop.url)))
        next(e for e in events if isinstance(e, Answered) and e.exchange.operation.label == "POST /orders")
        assert shop.snapshot() != before
        events.close()
        assert shop.snapshot() == before


def with_model(spec, server, endpoint, **options):
    job = Job(assay.make_plan(spec), assay.Options(url=server.url, **options), model=endpoint.model())
    return list(job)[-1]


def test_an_outage_of_the_model_leaves_a_whole_run_that_says_so():
    with demo.serve(faults=["crash"], seeded=True) as shop, scripted(Raw(503)) as endpoint:
        report = with_model(SHOP, shop, endpoint)
    assert bugs(report) == {FOUND["crash"]}
    assert any("model was unavailable" in note for note in report.notes)


def test_a_models_oracle_is_used_only_if_the_spec_supports_it():
    said = "Bands run 1 through 5."
    spec = spec_of(
        {
            "GET /radio": operation(
                record(band={"type": "integer", "description": said}, cost={"type": "integer"})
            )
        }
    )
    proposals = ("band", said, "between", ["1", "5"]), ("cost", "The cost is positive.", ">", ["0"])
    with (
        serving(lambda _: (200, {"band": 9, "cost": -1})) as server,
        scripted(proposing(*proposals)) as endpoint,
    ):
        assert run(spec, server).findings == []
        assert [finding.quote for finding in with_model(spec, server, endpoint).bugs] == [said]


def test_the_model_is_asked_last_for_a_value_and_sees_no_credential():
    spec = spec_of({"GET /moves": operation(record(), query("move", text(), required=True))})

    def answer(request):
        return (
            (200, {})
            if request.query.get("move") == "e2e4"
            else (400, {"error": f"illegal for {request.headers['x-api-key']}"})
        )

    reply = {"observations": [], "constraints": [], "values": [{"input": "query.move", "value": "e2e4"}]}
    with serving(answer) as server, scripted(reply) as endpoint:
        report = with_model(spec, server, endpoint, headers={"X-Api-Key": "key-of-the-user"})
    assert report.reached == 1
    assert "illegal" in endpoint.questions[-1]
    assert "key-of-the-user" not in str(endpoint.requests)


def test_every_name_of_the_python_api_can_be_imported():
    assert all(getattr(assay, name).__name__ == name for name in assay.__all__)
