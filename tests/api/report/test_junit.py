from dataclasses import replace

from hypothesis import given
from lxml import etree

from assay.api.report.baseline import against_baseline
from assay.api.report.junit import junit
from tests.api.report.helpers import ANY_TEXT, finding, report


def parsed(whole):
    return etree.fromstring(junit(whole).encode())


def verdicts(root):
    return {
        case.get("name"): [(c.tag, c.get("message")) for c in case if c.tag != "system-out"]
        for case in root.iter("testcase")
    }


def test_bugs_fail_and_what_did_not_run_is_skipped_with_its_reason():
    root = parsed(report())
    assert verdicts(root) == {
        "GET /a": [("failure", "bug wrong")],
        "GET /b": [],
        "POST /c": [("skipped", "Unreached: 422 wrong")],
        "GET /c/{id}": [("skipped", "Blocked by POST /c, which failed with 422 wrong")],
        "POST /pay": [("skipped", "Withheld: its effect cannot be undone")],
    }
    totals = {name: root[0].get(name) for name in ("tests", "failures", "errors", "skipped")}
    assert totals == {"tests": "5", "failures": "1", "errors": "0", "skipped": "3"}
    assert "curl wrong" in root.findtext(".//failure")
    assert "list_products at app/shop.py:40" in root.findtext(".//failure")
    assert "Warning aaaa0002" in root.findtext(".//testcase[@name='GET /b']/system-out")


def test_several_bugs_of_one_operation_make_one_failure():
    root = parsed(report(findings=[finding(text="one"), finding("aaaa0009", text="two")]))
    assert verdicts(root)["GET /a"] == [("failure", "bug one; bug two")]


def test_only_what_the_baseline_lacks_fails():
    now = report(findings=[finding(operations=("GET /a", "GET /b"))])
    found = verdicts(parsed(against_baseline(now, report())))
    assert found["GET /a"] == [("skipped", "Known bugs, in the baseline: aaaa0001")]
    assert found["GET /b"] == [("failure", "bug wrong")]


def test_a_run_that_stopped_is_not_green():
    root = parsed(replace(report(findings=[]), error="The run stopped."))
    assert root.get("errors") == "1"
    assert verdicts(root)["The run"] == [("error", "The run stopped.")]


@given(ANY_TEXT)
def test_it_is_valid_xml_whatever_the_server_sent(text):
    root = parsed(report(text, error=text))
    assert {e.tag for e in root.iter()} - {e.tag for e in parsed(report(error="x")).iter()} == set()


def test_the_demo_has_a_case_for_each_operation(shop_run):
    root = etree.parse(shop_run.path("junit")).getroot()
    failing = {name for name, found in verdicts(root).items() if found and found[0][0] == "failure"}
    assert int(root.get("tests")) == len(shop_run.plan.steps)
    assert failing == {r.operation for r in shop_run.report.operations if r.status == "failed"} != set()
