import json
from pathlib import Path
from urllib.parse import unquote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from assay import sarif
from assay.sarif import Fix, Location, Notification, Region, Replacement, Result, Rule

RULES = [Rule("A", "First"), Rule("B", "Second", level="error", cwes=[89], security_severity=9)]


def written(*results, notifications=(), root=None):
    return json.loads(sarif.dumps(sarif.document(RULES, results, notifications, root=root)))["runs"][0]


def artifact(file, root):
    result = written(Result("A", "m", Location(file)), root=root)["results"][0]
    return result["locations"][0]["physicalLocation"]["artifactLocation"]


def test_a_plain_result_has_nothing_empty_in_it():
    assert written(Result("A", "m", Location(Path("spec.yaml"), Region(3))))["results"] == [
        {
            "ruleId": "A",
            "ruleIndex": 0,
            "level": "warning",
            "message": {"text": "m"},
            "locations": [
                {
                    "physicalLocation": {
                        "artifactLocation": {"uri": "spec.yaml", "uriBaseId": "%SRCROOT%"},
                        "region": {"startLine": 3},
                    }
                }
            ],
        }
    ]


def test_a_rule_carries_what_code_scanning_reads():
    assert written()["tool"]["driver"]["rules"][1]["properties"] == {
        "tags": ["external/cwe/cwe-089"],
        "security-severity": "9.0",
    }


def test_text_is_neither_a_placeholder_nor_a_link():
    result = written(Result("A", "GET /a/{id} [x](http://example.com)", Location(Path("a"))))["results"][0]
    assert result["message"]["text"] == "GET /a/{{id}} [x\\](http://example.com)"


@given(st.text("aé🍜 #?%:{}[", min_size=1))
def test_any_file_name_comes_back_from_its_uri(name):
    uri = artifact(Path("src", name), Path())["uri"]
    assert uri.isascii() and not set(uri) & set(" #?:{}[")
    assert unquote(uri) == f"src/{name}"


def test_what_lies_outside_the_root_is_absolute(tmp_path):
    assert artifact(tmp_path / "a.py", tmp_path / "inner") == {"uri": (tmp_path / "a.py").as_uri()}
    assert artifact("https://example.com/a b.json", tmp_path) == {"uri": "https://example.com/a%20b.json"}


def test_a_fix_has_one_change_a_file_in_order_and_its_text_untouched():
    a, b = Path("a.py"), Path("b.py")
    edits = [
        Replacement(a, Region(5, 1, 5, 2), "{x}"),
        Replacement(b, Region(1, 1, 1, 1), ""),
        Replacement(a, Region(2, 3, 2, 4), "y"),
    ]
    result = written(Result("B", "m", Location(a), fixes=[Fix("Mend it", edits)]))["results"][0]
    texts = {
        change["artifactLocation"]["uri"]: [r["insertedContent"]["text"] for r in change["replacements"]]
        for change in result["fixes"][0]["artifactChanges"]
    }
    assert texts == {"a.py": ["y", "{x}"], "b.py": [""]}


def test_flows_related_places_fingerprints_and_notifications():
    here = Location(Path("a.py"), Region(1), "step")
    run = written(
        Result("B", "m", here, related=[here, here], flow=[here], fingerprint="abc:1"),
        notifications=[Notification("cannot be read", Location(Path("b.py")))],
    )
    result = run["results"][0]
    assert result["level"] == "error"
    assert [place["id"] for place in result["relatedLocations"]] == [1, 2]
    assert result["codeFlows"][0]["threadFlows"][0]["locations"][0]["location"]["message"] == {"text": "step"}
    assert result["partialFingerprints"] == {"assay/v1": "abc:1"}
    assert run["invocations"][0]["toolExecutionNotifications"][0]["message"] == {"text": "cannot be read"}


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_a_line_has_the_hash_that_githubs_upload_action_gives_it(tmp_path, ending):
    (tmp_path / "a.py").write_bytes(ending.join([" a", "b", "  \t\tc", " d"]).encode())
    (tmp_path / "b.py").write_text("test = 123\n" * 40)
    places = [("a.py", 1), ("a.py", 2), ("a.py", 3), ("a.py", 4), ("b.py", 1), ("b.py", 2)]
    results = [
        sarif.Result(RULES[0].id, "m", sarif.Location(tmp_path / n, sarif.Region(at))) for n, at in places
    ]
    written = sarif.document(RULES, results, root=tmp_path)["runs"][0]["results"]
    *hashes, first, twin = [result["partialFingerprints"]["primaryLocationLineHash"] for result in written]
    assert hashes == ["271789c17abda88f:1", "54703d4cd895b18:1", "180aee12dab6264:1", "a23a3dc5e078b07b:1"]
    assert twin == first.replace(":1", ":2")


@pytest.mark.parametrize("has_git", [True, False])
def test_paths_start_at_the_repositorys_root(tmp_path, monkeypatch, has_git):
    (tmp_path / "service").mkdir()
    monkeypatch.chdir(tmp_path / "service")
    (tmp_path / ".git").mkdir() if has_git else monkeypatch.setenv("GITHUB_WORKSPACE", str(tmp_path))
    log = sarif.document(RULES, [sarif.Result(RULES[0].id, "m", sarif.Location(Path("app.py")))])
    assert (
        log["runs"][0]["results"][0]["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]
        == "service/app.py"
    )
