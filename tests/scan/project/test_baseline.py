"""What is new, against each kind of baseline and against a revision."""

import json
import subprocess
from pathlib import Path

import pytest

from assay.scan import Options, scan
from assay.scan.report.document import document
from assay.scan.report.sarif import log

RELEASED = Path(__file__).with_name("version_1")
APP = (RELEASED / "app.py.txt").read_text()
ANOTHER_ROUTE = '\n\n@app.route("/public")\ndef public():\n    return {"size": usage(request.args["q"])}\n'


def git(*arguments):
    subprocess.run(["git", "-c", "user.name=a", "-c", "user.email=a@example.com", *arguments], check=True)


@pytest.fixture(params=["json", "sarif", "since", "released json", "released sarif"])
def new(request, tmp_path, monkeypatch):
    """A function that writes files, and gives what is new. The project is a folder of its repository."""
    (tmp_path / "service").mkdir()
    monkeypatch.chdir(tmp_path if "released" in request.param else tmp_path / "service")
    Path("app.py").write_text(APP)
    git("init", "-q", tmp_path)
    known = {"baseline": RELEASED / f"report.{request.param.split()[-1]}"}
    if request.param == "since":
        git("add", ".")
        git("commit", "-qm", "First")
        known = {"since": "HEAD"}
    elif "released" not in request.param:
        report = scan(["."], Options(cache=False, fixes=False))
        Path("known").write_text(json.dumps(document(report) if request.param == "json" else log(report)))
        known = {"baseline": Path("known")}

    def changed(**files):
        Path("app.py").unlink()
        for name, text in files.items():
            Path(f"{name}.py").write_text(text)
        findings = scan(["."], Options(cache=False, fixes=False, **known)).findings
        return [(f.path.name, f.cwe, *(route.pattern for route in f.new_routes)) for f in findings]

    changed.kind = request.param
    return changed


def test_moved_lines_are_not_new(new):
    assert new(app=f"\n\n{APP}".replace("\n", "\r\n")) == []


def test_a_renamed_file_is_not_new(new):
    assert new(views=APP) == []


def test_a_renamed_function_is_not_new(new):
    renamed = new(app=APP.replace("usage", "disk_usage").replace("def find", "def search"))
    # A SARIF file of version 1 does not say which function a finding was in.
    assert len(renamed) == (3 if new.kind == "released sarif" else 0)


def test_a_copy_is_new(new):
    assert [cwe for name, cwe in new(app=APP, again=APP) if name == "again.py"] == [798, 78, 89, 89]


def test_a_new_route_into_a_known_sink_is_new(new):
    found = new(app=APP + ANOTHER_ROUTE)
    assert found == ([] if new.kind == "released sarif" else [("app.py", 78, "GET /public")])


def test_a_route_that_takes_anothers_place_is_new_unless_it_is_the_same_one(new):
    replaced = APP.replace('"/size")\ndef size', '"/open")\ndef open_to_all')
    assert new(app=replaced) == ([] if "released" in new.kind else [("app.py", 78, "GET /open")])


def test_a_helper_put_between_is_not_a_new_route(new):
    assert (
        new(app=APP.replace("usage(request", "measure(request") + "\ndef measure(n):\n    return usage(n)\n")
        == []
    )


def test_a_renamed_variable_is_not_new(new):
    renamed = APP.replace("usage(name)", "usage(folder)").replace("+ name", "+ folder")
    assert new(app=renamed) == ([("app.py", 78)] if "released" in new.kind else [])


def test_another_command_in_the_same_place_is_new(new):
    assert new(app=APP.replace('"du "', '"rm "')) == [("app.py", 78)]
