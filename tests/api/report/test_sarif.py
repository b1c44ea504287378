import json
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

from hypothesis import given

from assay import demo
from assay.api.report.baseline import against_baseline
from assay.api.report.rules import explain
from assay.api.report.sarif import sarif_log
from tests.api.report.helpers import ANY_TEXT, finding, report


def run_of(whole):
    return json.loads(sarif_log(whole))["runs"][0]


def place(location):
    physical = location["physicalLocation"]
    return physical["artifactLocation"]["uri"], physical["region"]["startLine"]


def prints(whole):
    return [next(iter(result["partialFingerprints"].values())) for result in run_of(whole)["results"]]


def test_each_case_is_a_result_with_the_level_of_its_kind():
    results = run_of(report())["results"]
    assert [(r["level"], r["properties"]["operation"]) for r in results] == [
        ("error", "GET /a"),
        ("warning", "GET /b"),
        ("note", "GET /a"),
        ("note", "GET /b"),
    ]
    assert place(results[0]["locations"][0]) == ("spec.yaml", 7)
    assert not any("baselineState" in result for result in results)


def test_the_operation_its_handler_and_the_scan_findings_are_related():
    related = run_of(report())["results"][0]["relatedLocations"]
    assert [(place(one), one["message"]["text"]) for one in related] == [
        (("spec.yaml", 5), "The operation"),
        (("app/shop.py", 40), "Handled by list_products"),
        (("app/db.py", 12), "SQLI: wrong"),
    ]


def test_fingerprints_differ_and_outlast_a_move_and_new_wording():
    moved = report("other words")
    moved = replace(
        moved, findings=[replace(f, cases=[replace(c, line=99) for c in f.cases]) for f in moved.findings]
    )
    assert prints(moved) == prints(report())
    assert len(set(prints(report()))) == 4


def test_baseline_state():
    now = against_baseline(report(findings=[finding(operations=("GET /a", "GET /b"))]), report())
    assert [result["baselineState"] for result in run_of(now)["results"]] == ["unchanged", "new"]


def test_a_check_that_is_not_listed_still_has_help():
    (rule,) = run_of(report(findings=[finding(check="etags_are_honoured")]))["tool"]["driver"]["rules"]
    assert rule["shortDescription"]["text"] == "Etags are honoured"
    assert "etags are honoured" in rule["help"]["text"]


def test_a_stopped_run_is_unsuccessful():
    (invocation,) = run_of(report(error="The run stopped."))["invocations"]
    assert not invocation["executionSuccessful"]
    assert invocation["toolExecutionNotifications"][0]["level"] == "error"


@given(ANY_TEXT)
def test_any_text_can_be_written(text):
    assert len(json.loads(sarif_log(report(text)).encode("ascii"))["runs"][0]["results"]) == 4


def test_the_demo_points_at_the_lines_of_its_spec(shop_run):
    results = json.loads(shop_run.text("sarif"))["runs"][0]["results"]
    (leak,) = [r for r in results if r["ruleId"] == "write_only_stays_hidden"]
    uri, line = place(leak["locations"][0])
    assert Path(unquote(uri).removeprefix("file://")).resolve() == demo.SPEC.resolve()
    assert "password" in demo.SPEC.read_text().splitlines()[line - 1]
    assert not [r["ruleId"] for r in results if "this property" in explain(r["ruleId"]).meaning]
