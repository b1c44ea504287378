"""A baseline that the first release wrote."""

from dataclasses import replace
from pathlib import Path

from assay.api.report.baseline import against_baseline
from assay.api.report.document import read_report

OLD = read_report(Path(__file__).with_name("version_1") / "shop.json")


def new_bugs(report, baseline):
    return {(f.check, f.cases[0].operation) for f in against_baseline(report, baseline).bugs if f.new}


def test_it_silences_each_bug_that_it_held(shop_run):
    held = {(finding.check, finding.cases[0].operation) for finding in OLD.bugs}
    found = {(finding.check, finding.cases[0].operation) for finding in shop_run.report.bugs}
    assert held <= found
    assert new_bugs(shop_run.report, OLD) == found - held


def test_and_no_other(shop_run):
    fewer = replace(OLD, findings=[finding for finding in OLD.findings if finding.check != "reads_back"])
    assert ("reads_back", "PATCH /products/{productId}") in new_bugs(shop_run.report, fewer)


def test_a_cause_that_has_another_id_by_now_is_known_by_its_check_and_operation(shop_run):
    renamed = replace(
        OLD, findings=[replace(finding, id=f"old{n}") for n, finding in enumerate(OLD.findings)]
    )
    assert new_bugs(shop_run.report, renamed) == new_bugs(shop_run.report, OLD)
