"""A baseline that the first release wrote."""

from dataclasses import replace
from pathlib import Path

from assay.api.report.baseline import against_baseline
from assay.api.report.document import read_report

OLD = read_report(Path(__file__).with_name("version_1") / "shop.json")


def new_bugs(report, baseline):
    return {(f.check, f.cases[0].operation) for f in against_baseline(report, baseline).bugs if f.new}


def test_it_silences_each_bug_that_it_held(shop_run):
    held = {case.operation for finding in OLD.bugs for case in finding.cases}
    assert held <= {case.operation for finding in shop_run.report.bugs for case in finding.cases}
    assert {operation for _, operation in new_bugs(shop_run.report, OLD)} & held == set()


def test_and_no_other(shop_run):
    fewer = replace(OLD, findings=[finding for finding in OLD.findings if finding.check != "reads_back"])
    assert ("reads_back", "PATCH /products/{productId}") in new_bugs(shop_run.report, fewer)


def test_a_cause_that_has_another_id_by_now_is_known_by_its_check_and_operation(shop_run):
    (total,) = [finding for finding in OLD.findings if finding.check == "total_counts_the_items"]
    renamed = replace(OLD, findings=[replace(total, id="00000000")])
    assert new_bugs(shop_run.report, replace(OLD, findings=[])) - new_bugs(shop_run.report, renamed) == {
        ("total_counts_the_items", "GET /categories")
    }
