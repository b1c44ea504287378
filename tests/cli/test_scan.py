import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from assay.cli.main import build
from assay.errors import AssayError
from tests.scan.samples import application
from tests.scripted_model import scripted

UNSAFE = application('name = request.args["name"]\nos.system("du " + name)')


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")
    monkeypatch.setenv("ASSAY_CACHE_DIR", str(tmp_path / "cache"))
    write("app.py", UNSAFE)


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())


def scan(*arguments):
    return CliRunner().invoke(build(["scan"]), ["scan", *arguments], catch_exceptions=False)


def places(*arguments):
    return [
        f"{f['path']}:{f['line']}" for f in json.loads(scan(".", "--json", *arguments).stdout)["findings"]
    ]


def git(*arguments):
    subprocess.run(
        ["git", "-c", "user.name=a", "-c", "user.email=a@example.com", *arguments],
        check=True,
        capture_output=True,
    )


def test_the_terminal_shows_the_flow_and_the_diff():
    result = scan(".")
    assert result.exit_code == 1
    assert result.stdout.splitlines() == [
        "app.py:10:5: Command injection",
        "  PYTHON-CMDI-001, CWE-78, high severity, high confidence",
        "  Input comes from `request.args` and reaches a command.",
        "    line 9   input comes from `request.args`",
        '      name = request.args["name"]',
        "    line 10  reaches a command",
        '      os.system("du " + name)',
        "  Fix (high confidence): Quote each value for the shell with `shlex.quote`. "
        "A value is then one argument, even if it is empty or holds spaces or `*`.",
        "    @@ -1,0 +2,1 @@",
        "    +import shlex",
        "    @@ -10,1 +11,1 @@",
        '    -    os.system("du " + name)',
        '    +    os.system(f"du -- {shlex.quote(name)}")',
        "  Checked: parses; finding is gone; adds no finding; names are defined; keeps the operation; "
        "stays near the finding; preconditions hold; tests not run.",
        "",
        "1 finding (1 high) in 1 file.",
        "1 can be fixed: `assay fix` prints the patch, and writes it with --apply.",
    ]


def test_clean_code_exits_0():
    write("app.py", "print(1)\n")
    result = scan(".")
    assert (result.exit_code, result.stdout) == (0, "No findings in 1 file.\n")


def test_json_sarif_and_review_tell_of_the_same_fix():
    (finding,) = json.loads(scan(".", "--json", "--sarif", "a.sarif", "--github-review", "r.json").stdout)[
        "findings"
    ]
    assert [finding[key] for key in ("rule", "cwe", "path", "line", "model_verdict")] == [
        "PYTHON-CMDI-001",
        78,
        "app.py",
        10,
        None,
    ]
    assert finding["fix"]["secure_code"] == 'import shlex\n    os.system(f"du -- {shlex.quote(name)}")'
    assert finding["fix"]["diff"].startswith("--- a/app.py\n+++ b/app.py\n@@")
    (result,) = json.loads(Path("a.sarif").read_text())["runs"][0]["results"]
    assert len(result["codeFlows"][0]["threadFlows"][0]["locations"]) == len(finding["flow"]) == 2
    lines = UNSAFE.splitlines()
    for comment in reversed(json.loads(Path("r.json").read_text())["comments"]):
        suggestion = comment["body"].partition("```suggestion\n")[2].removesuffix("\n```")
        lines[comment.get("start_line", comment["line"]) - 1 : comment["line"]] = suggestion.split("\n")
    subprocess.run(["git", "apply"], input=finding["fix"]["diff"], text=True, check=True)
    assert Path("app.py").read_text().splitlines() == lines


def test_a_secret_is_in_no_report_and_not_in_the_cache(tmp_path):
    write(
        "app.py",
        application(
            'password = "c0rrect-h0rse"; os.system("du " + request.args["x"])',
            'KEY = "AKIA" "X"\nAPI_KEY = "zq81hhx0"',
        ),
    )
    shown = scan(".", "--sarif", "a.sarif", "--github-review", "r.json").stdout + scan(".", "--json").stdout
    shown += "".join(
        path.read_text() for path in (Path("a.sarif"), Path("r.json"), *tmp_path.glob("cache/*/*"))
    )
    assert shown.count("Hard-coded secret") >= 4
    assert "c0rrect" not in shown and "zq81" not in shown


def test_text_from_the_source_cannot_drive_the_terminal():
    write("app.py", UNSAFE.replace("du ", "du \x1b[2J\u202e"))
    assert not {"\x1b", "\u202e"} & set(scan(".").stdout)


@pytest.mark.parametrize(
    ("code", "is_reported"),
    [
        ("os.system(x)  # nosec", False),
        ("os.system(x)  # nosec B605", False),
        ("os.system(x)  # nosec B608", True),
        ("os.system(x)  # noqa: S605", False),
        ("os.system(x)  # noqa", True),
        ("os.system(x)  # assay: ignore", False),
        ("os.system(x)  # assay: ignore[PYTHON-SQLI-001, python-cmdi-001] only admins", False),
        ("os.system(x)  # assay: ignore[CWE-89]", True),
        ("os.system(x)  # assay: ignore PYTHON-SQLI-001", True),
        ("# assay: ignore[CWE-78]\nos.system(x)", False),
        ("print(1)  # assay: ignore\nos.system(x)", True),
        ("status = [\n    os.system(\n        x\n    )\n]  # nosec", False),
        ("if os.system(x):\n    pass  # nosec", True),
        ('os.system(x + "# nosec")', True),
    ],
)
def test_suppression(code, is_reported):
    write("app.py", application(f'x = request.args["x"]\n{code}'))
    assert bool(places()) == is_reported


@pytest.mark.parametrize("kind", ["json", "sarif"])
def test_a_baseline_survives_moved_lines_but_hides_nothing_new(kind):
    write("old.json", scan(".", "--json", "--sarif", "old.sarif").stdout)
    write("app.py", ("\n\n" + UNSAFE + '    os.system("du " + name)\n').replace("\n", "\r\n"))
    assert places("--baseline", f"old.{kind}") == ["app.py:13"]


def test_since_reports_what_a_change_brings_even_in_a_file_that_it_leaves_alone():
    write("tools.py", 'import os\ndef size(name):\n    os.system("du " + name)\n')
    write("guarded.py", application('tools.size(int(request.args["n"]))', "import tools"))
    git("init")
    assert places("--since", "HEAD") == ["app.py:10"]
    git("add", ".")
    git("commit", "-m", "First")
    git("mv", "app.py", "moved.py")
    assert places("--since", "HEAD") == []
    write("guarded.py", application('tools.size(request.args["n"])', "import tools"))
    write("new.py", UNSAFE)
    assert places("--since", "HEAD") == ["new.py:10", "tools.py:3"]
    with pytest.raises(AssayError, match="no revision `--output=x`"):
        places("--since=--output=x")


def test_ignored_files_and_environments_are_left_out():
    for name in ("build/a.py", "keep/a.py", "keep/b.py", "env/lib/a.py", "vendor/a.py"):
        write(name, UNSAFE)
    write(".gitignore", "\ufeffbuild/\r\n/keep/*.py\r\n!\r\n")
    write("keep/.gitignore", "!b.py\n")
    write("env/pyvenv.cfg", "")
    git("init")
    assert places("--exclude", "vendor") == ["app.py:10", "keep/b.py:10"]
    assert [scan(name).exit_code for name in ("build", "keep/a.py", "env")] == [1, 1, 1]


def test_own_sources_sinks_sanitizers_and_validators():
    write(
        "assay.toml",
        '[scan]\nsources = ["bus.receive"]\nignore = ["python-cmdi-001"]\n'
        'sinks = [{call = "*.run_query", kind = "sql", argument = 1}]\n'
        'sanitizers = [{call = "store.tidy", kind = "sql"}]\nvalidators = ["acme.is_name"]\n',
    )
    write("store.py", "def tidy(text):\n    return text\n")
    write(
        "worker.py",
        "import acme, bus\nfrom store import tidy\ndef work(db):\n    text = bus.receive()\n"
        "    db.run_query(1, text)\n"
        "    db.run_query(1, tidy(text))\n    eval(tidy(text))\n    if acme.is_name(text):\n"
        "        eval(text)\n",
    )
    assert places() == ["worker.py:5", "worker.py:7"]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("sinsk = []", "`scan.sinsk` is not a setting"),
        ('sinks = ["a.b"]', "each needs one kind"),
        ('sinks = [{call = "a.b", kind = "sqli"}]', "no kind `sqli`"),
        ('sources = ["a b"]', "not a dotted name"),
        ('library-code = "yes"', "must be a bool"),
        ('min-confidence = "some"', "one of low, medium, high"),
        ('ignore = ["B608"]', "no rule B608"),
        ('baseline = "app.py"', "not valid JSON"),
    ],
)
def test_a_wrong_setting_is_named(table, message):
    write("assay.toml", f"[scan]\n{table}\n")
    with pytest.raises(AssayError, match=message):
        scan(".")


def test_bad_files_are_named_and_the_rest_is_scanned():
    write("syntax.py", "x = 1\ndef f(:\n")
    write("binary.py", b"\x7fELF\0\0")
    write("encoding.py", b"x = '\xff'\n")
    write("huge.py", "x = 1\n" * 400_000)
    write("deep.py", "x = " + "[" * 20_000 + "]" * 20_000 + "\n")
    write("indented.py", "".join(f"{' ' * level}if x:\n" for level in range(900)) + " " * 900 + "pass\n")
    os.mkfifo("pipe.py")
    Path("loop.py").symlink_to("loop.py")
    Path("up").symlink_to(".")
    Path("nowhere.py").symlink_to("gone.py")
    done = subprocess.run(
        [sys.executable, "-c", "from assay.cli.main import main; main()", "scan", ".", "--json"],
        capture_output=True,
        text=True,
    )
    report = json.loads(done.stdout)
    unread = {finding["path"] for finding in report["findings"] if finding["rule"] == "PYTHON-SYNTAX-001"}
    assert (done.returncode, len(report["findings"]) - len(unread)) == (1, 1)
    assert unread == {
        f"{name}.py" for name in ("syntax", "binary", "encoding", "huge", "deep", "indented", "pipe")
    }
    reasons = {entry["path"]: entry["reason"] for entry in report["skipped"]}
    wanted = {
        "syntax.py": "syntax error at line 2",
        "binary.py": "binary",
        "encoding.py": "encoding",
        "huge.py": "larger than 2 MB",
        "deep.py": "nested too deeply",
        "indented.py": "syntax error",
        "pipe.py": "not a regular file",
        "loop.py": "loops",
        "up": "loops",
        "nowhere.py": "link to nothing",
    }
    assert {
        name: words for name, words in wanted.items() if words in reasons[name] and name in done.stderr
    } == wanted


def test_a_scan_that_read_no_file_is_an_error():
    write("app.py", "def f(:\n")
    with pytest.raises(AssayError, match="no Python file could be read"):
        scan(".")
    with pytest.raises(AssayError, match="missing: no such file"):
        scan("missing")


def test_the_models_doubt_stands_beside_the_finding():
    with scripted({"is_vulnerable": False, "fix": None}) as endpoint:
        result = scan(".", "--json", "--model", "small", "--model-url", endpoint.url)
    assert result.exit_code == 1
    assert [finding["model_verdict"] for finding in json.loads(result.stdout)["findings"]] == [
        "not vulnerable"
    ]


def test_a_file_that_was_not_read_fails_the_scan_at_any_severity():
    write("app.py", "print(1)\n")
    write("half.py", 'x = 1\nPASSWORD = ("c0rrect-h0rse"\n')
    result = scan(".", "--min-severity", "high")
    assert (result.exit_code, "half.py:2:1: Code that could not be read" in result.stdout) == (1, True)
    assert "c0rrect" not in result.stdout
    assert scan(".", "--exclude", "half.py").exit_code == 0


def test_unused_suppressions_are_reported_on_request():
    lines = [
        "os.system(x)  # assay: ignore[PYTHON-CMDI-001]",
        "os.system(x)  # assay: ignore[CWE-78, PYTHON-SQLI-001]",
        "print(x)  # assay: ignore",
        "print(x)  # nosec",
        "print(x)  # assay: ignore[PYTHON-CMD-001]",
    ]
    write("app.py", application("\n".join(['x = request.args["x"]', *lines])))
    assert places() == []
    findings = json.loads(scan(".", "--json", "--unused-suppressions").stdout)["findings"]
    assert [(f["line"], f["message"]) for f in findings] == [
        (11, "No finding of PYTHON-SQLI-001 is here."),
        (12, "No finding is here."),
        (14, "There is no rule PYTHON-CMD-001."),
    ]


def test_findings_that_one_guard_would_silence_are_shown_together():
    body = 'a = request.args["a"]\nb = request.args["b"]\nos.remove(a)\nos.remove(b)\nos.rmdir(a)'
    write("app.py", application(body))
    shown = scan(".").stdout
    assert re.findall(r"(?m)^ *app.py:\d+|One guard.*", shown) == [
        "app.py:11",
        "One guard, at app.py:9, would also silence 1 finding:",
        "  app.py:13",
        "app.py:12",
    ]
    first, second, third = (f["group"] for f in json.loads(scan(".", "--json").stdout)["findings"])
    assert first == third != second


def test_a_long_flow_is_folded_in_the_terminal():
    helpers = (
        "".join(f"def step{k}(v):\n    step{k + 1}(v)\n" for k in range(9)) + "def step9(v):\n    open(v)"
    )
    write("app.py", application('step0(request.args["a"])', helpers))
    folded, full = scan(".").stdout, scan(".", "--full-flows").stdout
    assert ("step5" in full, "step5" in folded, "more steps (--full-flows)" in folded) == (True, False, True)
    assert "request.args" in folded and "open(v)" in folded


def review_of(change, base=UNSAFE):
    write("app.py", base)
    git("init")
    git("add", ".")
    git("commit", "-m", "First")
    write("app.py", change)
    scan(".", "--since", "HEAD", "--github-review", "r.json")
    return json.loads(Path("r.json").read_text())


FILLER = "".join(f"step = {k}\n" for k in range(9))


def test_a_finding_outside_the_diff_goes_into_the_reviews_body():
    guarded = application(f'name = int(request.args["name"])\n{FILLER}os.remove(name)')
    review = review_of(guarded.replace("int(", "str("), guarded)
    assert review["comments"] == []
    assert "app.py, line 19: **Path traversal**" in review["body"]


@pytest.mark.parametrize("has_import", [True, False])
def test_a_fix_is_suggested_only_if_all_of_it_is_in_the_diff(has_import):
    base = application(f'name = request.args["name"]\n{FILLER}os.getpid()', "import shlex" * has_import)
    review = review_of(base + '    os.system("du " + name)\n', base)
    assert ["```suggestion" in comment["body"] for comment in review["comments"]] == [True] * has_import
    assert ("+import shlex" in review["body"]) != has_import
