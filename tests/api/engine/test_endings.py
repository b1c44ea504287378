"""A run says what it did not check."""

from itertools import count

import pytest
from lxml import html

from assay.api.report.summary import summary
from tests.api.report.helpers import run
from tests.api.scenario.items import SPEC, Items
from tests.small_servers import serving


def ended(answer, folder, **options):
    with serving(answer) as server:
        return run(SPEC, server.url, folder, **options)


@pytest.mark.parametrize(
    "methods", [("GET", "POST", "PATCH", "DELETE"), ("POST", "PATCH")], ids=["all", "writes"]
)
@pytest.mark.parametrize("status", [402, 403])
def test_a_run_that_refusals_cut_short_exits_2(tmp_path, status, methods):
    items, seen = Items(), []

    def answer(asked):
        seen.append(asked)
        is_refused = sum(one.method == "PATCH" for one in seen) > 3 and asked.method in methods
        return (status, {"message": "quota spent"}) if is_refused else items(asked)

    report = ended(answer, tmp_path).report
    assert (report.exit_code, report.bugs) == (2, [])
    assert "refused" in report.error and "quota spent" in report.error
    assert len(report.leftovers) == len(items.rows)
    assert report.checks_not_run


def test_an_operation_that_is_always_refused_does_not_stop_the_run(tmp_path):
    items = Items()
    report = ended(lambda asked: (403, {}) if asked.method == "PATCH" else items(asked), tmp_path).report
    assert (report.exit_code, report.counts["unreached"]) == (0, 1)


def test_each_operation_lists_the_checks_that_ran_and_those_that_did_not(tmp_path):
    whole = ended(Items(), tmp_path).report
    checks = {result.operation: set(result.checks) for result in whole.operations}
    assert {"no_server_error", "body_fits_schema", "reads_back"} <= checks["PATCH /items/{id}"]
    assert "body_fits_schema" not in checks["DELETE /items/{id}"]
    items, served = Items(), count()
    done = ended(lambda asked: items(asked) if next(served) < 12 else (403, {}), tmp_path)
    (create,) = [result for result in done.report.operations if result.operation == "POST /items"]
    assert (create.status, "reads_back" in create.checks, bool(create.not_run)) == ("passed", False, True)
    assert "did not run" in "".join(line for line, _ in summary(done.report))
    rows = html.fromstring(done.text("html").encode()).xpath("//tbody/tr")
    assert len(rows) == len(checks)
    assert sum(len(row.find_class("missed")) for row in rows) == done.report.checks_not_run
