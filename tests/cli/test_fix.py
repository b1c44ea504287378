import errno
import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from assay import demo
from assay.cli.main import build
from assay.errors import AssayError
from assay.scan import scan
from assay.scan.fixes.applying import Patch
from tests.scan.samples import application

UNSAFE = application('x = request.args["x"]\nos.system("du " + x)\neval(x)[0]\nos.system("wc " + x)')
PYTHON = shlex.quote(sys.executable)


@pytest.fixture(autouse=True)
def app(tmp_path, monkeypatch):
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")
    monkeypatch.setenv("ASSAY_CACHE_DIR", str(tmp_path / "cache"))
    Path("app.py").write_text(UNSAFE)
    return Path("app.py")


def fix(*arguments, typed=None):
    return CliRunner().invoke(build(["fix"]), ["fix", *arguments], input=typed, catch_exceptions=False)


def mended(text):
    return [mark in text for mark in ("du -- {shlex", "literal_eval", "wc -- {shlex")]


def test_the_patch_is_all_of_standard_output_and_nothing_is_written(app):
    result = fix(".")
    assert (result.exit_code, app.read_text()) == (1, UNSAFE)
    subprocess.run(["git", "apply"], input=result.stdout_bytes, check=True)
    assert mended(app.read_text()) == [True] * 3
    assert app.read_text().count("import shlex") == 1
    again = fix(".")
    assert (again.exit_code, again.stdout) == (0, "")


def test_apply_keeps_the_mode_and_exits_1_only_while_findings_remain(app):
    app.chmod(0o750)
    assert fix(".", "--apply").exit_code == 0
    assert (mended(app.read_text()), app.stat().st_mode & 0o777) == ([True] * 3, 0o750)
    assert [path.name for path in Path().iterdir()] == ["app.py"]
    app.write_text(application("pickle.loads(request.data)"))
    assert fix(".", "--apply").exit_code == 1


def test_nothing_is_written_if_any_file_has_changed_since_the_scan(app):
    Path("later.py").write_text(UNSAFE)
    report = scan(["."])
    Path("later.py").write_text(UNSAFE + "# mine\n")
    with pytest.raises(AssayError, match=r"later\.py has changed"):
        Patch(report, report.findings).write()
    assert sorted(path.read_text() for path in Path().iterdir()) == [UNSAFE, UNSAFE + "# mine\n"]


@pytest.mark.parametrize(
    ("typed", "taken"),
    [
        ("n\ny\nn\n", [False, True, False]),
        ("what\nn\na\n", [False, True, True]),
        ("y\nq\n", [True, False, False]),
        ("", [False] * 3),
    ],
)
def test_review_takes_only_what_is_agreed_to(app, typed, taken):
    fix(".", "--review", "--apply", typed=typed)
    assert mended(app.read_text()) == taken


def test_only_the_fix_that_breaks_the_tests_is_dropped(app):
    result = fix(".", "--apply", "--json", "--test-command", "touch litter; ! grep literal_eval app.py")
    assert mended(app.read_text()) == [True, False, True]
    findings = json.loads(result.stdout)["findings"]
    assert findings[0]["fix"]["checks"][-1] == {"name": "tests pass", "outcome": "passed", "reason": None}
    assert findings[1]["no_fix"] == "the tests fail with its fix"
    assert not Path("litter").exists()


@pytest.mark.parametrize("command", ["false", "sleep 60"])
def test_tests_that_never_pass_prove_nothing(app, command):
    result = fix(".", "--apply", "--test-command", command, "--test-timeout", "0.1")
    assert (result.exit_code, app.read_text()) == (1, UNSAFE)
    assert "the tests fail with its fix, and without" in result.stderr


def test_an_absolute_path_in_the_command_leads_to_the_patched_copy(app):
    result = fix(".", "--test-command", f"grep shlex {app.resolve()}")
    assert ("The tests fail before, and pass after." in result.stderr, app.read_text()) == (True, UNSAFE)


def test_a_command_that_does_not_exist_is_an_error():
    with pytest.raises(AssayError, match="could not be run"):
        fix(".", "--test-command", "no-such-program")


def test_the_demo_shops_crash_is_ended_by_its_fix():
    demo.copy(Path("shop"))
    Path("check.py").write_text(
        "import sys, http.client\nsys.path.insert(0, 'shop')\nimport server\n"
        "with server.serve() as shop:\n"
        "    client = http.client.HTTPConnection('127.0.0.1', shop.server_port)\n"
        "    client.request('GET', '/products?name=%27')\n"
        "    assert client.getresponse().status == 200\n"
    )
    result = fix("shop", "--test-command", f"{PYTHON} check.py")
    assert "The tests fail before, and pass after." in result.stderr
    assert "instr(name, ?)" in result.stdout


def sarif(*results):
    def result(rule, uri, line, column=1):
        place = {"artifactLocation": {"uri": uri}, "region": {"startLine": line, "startColumn": column}}
        return {"ruleId": rule, "message": {"text": "Look."}, "locations": [{"physicalLocation": place}]}

    rules = [{"id": "their.rule", "properties": {"tags": ["CWE-89: SQL Injection"]}}]
    run = {
        "tool": {"driver": {"name": "Other", "rules": rules}},
        "results": [result(*entry) for entry in results],
    }
    Path("other.sarif").write_text(json.dumps({"version": "2.1.0", "runs": [run]}), encoding="utf-8-sig")
    outcome = fix(".", "--from-sarif", "other.sarif", "--json")
    return json.loads(outcome.stdout)


def gone(finding):
    return next(check["outcome"] for check in finding["fix"]["checks"] if check["name"] == "finding is gone")


def test_only_the_other_scanners_findings_are_fixed():
    report = sarif(
        ("B605", "file:///elsewhere/app.py", 10), ("B101", "app.py", 9), ("B605", "../../etc/passwd", 1)
    )
    assert [(f["line"], f["rule"], f["imported_from"]) for f in report["findings"]] == [
        (9, "B101", "Other B101"),
        (10, "PYTHON-CMDI-001", "Other B605"),
    ]
    assert (report["findings"][0]["fix"], gone(report["findings"][1])) == (None, "passed")
    assert "not among the files scanned" in report["skipped"][0]["reason"]


def test_a_finding_that_assay_cannot_reproduce_gets_a_fix_whose_rescan_is_undecided():
    Path("my dice.py").write_text("import random\ndef throw():\n    return random.randint(1, 6)\n")
    (finding,) = sarif(("B311", "my%20dice.py", 3))["findings"]
    assert "random.SystemRandom().randint(1, 6)" in finding["fix"]["secure_code"]
    assert gone(finding) == "undecided"


@pytest.mark.parametrize("content", ["[]", '{"runs": [1]}', "{", ""])
def test_what_is_not_sarif_is_refused(content):
    Path("other.sarif").write_text(content)
    with pytest.raises(AssayError, match=r"other\.sarif: not "):
        fix(".", "--from-sarif", "other.sarif")


def test_sarif_may_give_rules_weaknesses_and_messages_by_reference(app):
    def at(line, **members):
        place = {"artifactLocation": {"uri": "app.py"}, "region": {"startLine": line}}
        return {"message": {"text": "Look."}, "locations": [{"physicalLocation": place}]} | members

    rule = {
        "id": "X1",
        "messageStrings": {"default": {"text": "{0} is in {{braces}}."}},
        "relationships": [{"target": {"id": "100", "toolComponent": {"name": "CWE"}}}],
    }
    results = [
        at(
            1, rule={"index": 0, "toolComponent": {"index": 0}}, message={"id": "default", "arguments": ["x"]}
        ),
        at(2, ruleIndex=-1),
        at(3, ruleId="mended", baselineState="absent"),
    ]
    tool = {"driver": {"name": "Other"}, "extensions": [{"name": "pack", "rules": [rule]}]}
    app.write_text("a = 1\nb = 2\nc = 3\n")
    Path("other.sarif").write_text(json.dumps({"runs": [{"tool": tool, "results": results}]}))
    findings = scan(["."], from_sarif=Path("other.sarif")).findings
    assert [(f.imported_from, f.cwe, f.message) for f in findings] == [
        ("Other X1", 100, "x is in {braces}."),
        ("Other unnamed", None, "Look."),
    ]


def test_another_scanners_finding_meets_the_same_preconditions():
    Path("store.py").write_text(
        "import sqlite3, tarfile, tidy\n"
        "def find(db: sqlite3.Connection, name):\n"
        "    query = f\"SELECT * FROM a WHERE b = '{name}'\"\n"
        "    db.execute(query)\n"
        "    db.execute(f\"SELECT * FROM a WHERE b = '{tidy.up(name)}'\")\n"
        "def unpack(path, archive):\n"
        "    tarfile.open(path).extractall()\n"
        "    archive.extractall()\n"
    )
    results = [("their.rule", 3), ("B608", 5), ("B202", 7), ("B202", 8)]
    findings = sarif(*((rule, "store.py", line) for rule, line in results))["findings"]
    assert [f["no_fix"] or f["fix"]["secure_code"].split("\n")[-1].strip() for f in findings] == [
        "db.execute(query, (str(name),))",
        "what `up` returns is not seen",
        'tarfile.open(path).extractall(filter="data")',
        "`extractall` is not shown to be a method of a tar archive",
    ]


def test_a_character_with_two_codes_keeps_its_bytes(app):
    original = b"# coding: cp932\n# \xfb\xfc\n" + UNSAFE.encode()
    app.write_bytes(original)
    subprocess.run(["git", "apply"], input=fix(".").stdout_bytes, check=True)
    by_git = app.read_bytes()
    app.write_bytes(original)
    assert fix(".", "--apply").exit_code == 0
    assert app.read_bytes() == by_git and b"\xfb\xfc" in by_git


def test_a_full_disk_is_named_with_the_file_which_stays_whole(app, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(AssayError, match=r"app\.py: No space left"):
        fix(".", "--apply")
    assert [path.read_text() for path in Path().iterdir()] == [UNSAFE]


def test_a_signal_waits_until_every_file_is_written(app):
    Path("later.py").write_text(UNSAFE)
    interrupted = (
        "import os; os.fsync = lambda _: os.kill(os.getpid(), 15); from assay.cli.main import main; main()"
    )
    assert subprocess.run([sys.executable, "-c", interrupted, "fix", ".", "--apply"]).returncode == -15
    assert [mended(path.read_text()) for path in Path().iterdir()] == [[True] * 3] * 2


@pytest.mark.parametrize("name", ["token", "total"])
def test_two_results_on_a_line_are_two_findings(app, name):
    app.write_text(f"import random\n{name} = random.random() + random.uniform(1, 2)\n")
    findings = sarif(("B311", "app.py", 2, 9), ("B311", "app.py", 2, 27))["findings"]
    assert [(f["column"], f["fix"]["secure_code"].count("SystemRandom")) for f in findings] == [
        (9, 1),
        (27, 1),
    ]
