import json
from dataclasses import replace

import pytest
from hypothesis import HealthCheck, given, settings

from assay.api.report.baseline import against_baseline
from assay.api.report.document import read_report, report_json
from assay.api.report.summary import summary
from assay.errors import ConfigError
from tests.api.report.helpers import ANY_TEXT, finding, report


def saved(tmp_path, data, encoding="utf-8"):
    path = tmp_path / "report.json"
    path.write_text(json.dumps(data), encoding=encoding)
    return path


def said(whole, **options):
    return "\n".join(text for text, _ in summary(whole, **options))


def test_the_demo_comes_back_from_json(shop_run, tmp_path):
    data = json.loads(json.dumps(report_json(shop_run.report)))
    assert json.loads(json.dumps(report_json(read_report(saved(tmp_path, data))))) == data
    assert data["summary"]["bugs"] == len(shop_run.report.bugs) > 0


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=40)
@given(ANY_TEXT)
def test_any_text_comes_back(tmp_path, text):
    assert read_report(saved(tmp_path, report_json(report(text)))) == report(text)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_report_that_powershell_has_saved(tmp_path, encoding):
    assert read_report(saved(tmp_path, report_json(report()), encoding)) == report()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": "other"}, "not a report"),
        ({"version": "1"}, "version '1'; this Assay reads up to 2"),
        ({"version": 3}, "version 3; this Assay reads up to 2"),
        ({"operations": [{"operation": "GET /a"}]}, r"operations\.0\.status: Field required"),
    ],
)
def test_a_wrong_report_is_refused_with_the_place(tmp_path, change, message):
    with pytest.raises(ConfigError, match=message):
        read_report(saved(tmp_path, report_json(report()) | change))


@pytest.mark.parametrize("change", [{"cases": []}, {"at": 5}, {"chain": []}])
def test_a_finding_with_nothing_to_show_is_refused(tmp_path, change):
    data = report_json(report())
    data["findings"][1] |= change
    with pytest.raises(ConfigError, match=r"findings\.1"):
        read_report(saved(tmp_path, data))


def test_an_unknown_identity_is_not_taken_for_the_user(tmp_path):
    data = report_json(report())
    data["findings"][0]["chain"][0]["identity"] = "Nobody"
    with pytest.raises(ConfigError, match="user, other or nobody"):
        read_report(saved(tmp_path, data))


def test_a_file_that_is_missing_or_not_json(tmp_path):
    with pytest.raises(ConfigError, match="No such file"):
        read_report(tmp_path / "none.json")
    (tmp_path / "cut.json").write_text('{"format": ')
    with pytest.raises(ConfigError, match="not JSON"):
        read_report(tmp_path / "cut.json")


def test_each_finding_says_what_was_expected(shop_run):
    (lost,) = [f for f in shop_run.report.bugs if f.check == "reads_back"]
    assert (lost.expect["test"], lost.expect["field"]) == ("Keeps", ["price"])
    link = lost.scenario[-1]["expect"]["value"]["$link"]
    assert lost.scenario[link["step"]]["inputs"]["body"]["price"] == lost.expect["value"]
    assert lost.cases[0].operation == "PATCH /products/{productId}"


def test_only_new_bugs_fail_against_a_baseline():
    assert (report().exit_code, against_baseline(report(), report()).exit_code) == (1, 0)
    spread = report(findings=[finding(operations=("GET /a", "GET /b"))])
    assert against_baseline(spread, report()).exit_code == 1
    assert against_baseline(report(findings=[finding("bbbb0001")]), report()).exit_code == 1
    assert replace(against_baseline(report(), report()), error="stopped").exit_code == 2


def test_the_summary():
    assert said(report()) == (
        """
Root causes
  POST /c blocks 1 operation: it failed with 422 wrong

Bugs

  bug wrong  [aaaa0001]
    GET /a: wrong
    spec.yaml:7: "wrong"
    Handled by list_products at app/shop.py:40
      app/db.py:12: SQLI: wrong
    curl wrong

Warnings, which rest on a name, a habit or a single try
  warning wrong: GET /b  [aaaa0002]

Gaps in the spec
  gap wrong: GET /a and 1 more  [aaaa0003]

Unreached
  POST /c: 422 wrong

Withheld (--disposable sends them all; `allow` in assay.toml, single ones)
  POST /pay: its effect cannot be undone

Left on the server
  POST /c: wrong (wrong)

Notes
  wrong

Reached 2 of 5 operations with 8 requests in 1.5 s: 1 passed, 1 failed, 1 unreached, 1 blocked, 1 withheld.
1 bug, 1 warning, 1 gap."""
    )


def test_the_summary_leaves_out_what_is_known_and_shortens_long_lists():
    known = against_baseline(report(notes=[f"note {n}" for n in range(20)]), report())
    assert "aaaa0001" not in said(known)
    assert said(known).endswith("0 bugs, 0 warnings, 0 gaps; 3 more are in the baseline.")
    assert "and 12 more" in said(known)
    assert "aaaa0001" in said(known, verbose=True)
    assert "note 19" in said(known, verbose=True)
