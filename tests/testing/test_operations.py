"""One test for each operation, inside a team's own pytest."""

import sys

import pytest

from tests.test_installation import ROOT, call, wheel
from tests.testing.projects import FLASK, OUTCOMES, PROJECTS, run_project


@pytest.mark.parametrize("name", PROJECTS)
def test_a_bug_fails_its_own_operation_and_no_other(tmp_path, name):
    outcomes, output = run_project(sys.executable, tmp_path, PROJECTS[name])
    assert outcomes == OUTCOMES, output
    assert "PATCH /notes/{id} does not save stars" in output
    assert "12345678" not in output


def test_tests_are_chosen_with_k_and_spread_with_xdist(tmp_path):
    arguments = "-p", "xdist.plugin", "-n", "2", "-k", "PATCH or DELETE"
    outcomes, output = run_project(sys.executable, tmp_path, FLASK, *arguments)
    assert outcomes == {"PATCH /notes/{id}": "failure", "DELETE /notes/{id}": "passed"}, output


def test_a_wrong_login_fails_and_is_not_skipped(tmp_path):
    source = FLASK.replace('{"Cookie": cookie}', '{"Cookie": "session=stale"}')
    outcomes, output = run_project(sys.executable, tmp_path, source, "-k", "not reset")
    assert set(outcomes.values()) == {"failure"}, output
    assert "rejects the credentials" in output


def test_a_mistyped_setting_is_named_without_a_traceback(tmp_path):
    outcomes, output = run_project(sys.executable, tmp_path, FLASK.replace("headers={", "header={"))
    assert set(outcomes.values()) == {"failure"}, output
    assert "no setting `header`. Did you mean `headers`?" in output and "TypeError" not in output


def test_a_spec_that_is_not_there_is_named_without_a_traceback(tmp_path):
    outcomes, output = run_project(sys.executable, tmp_path, FLASK.replace("spec.json", "none.json"))
    assert list(outcomes.values()) == ["error"]
    assert "none.json" in output and "site-packages" not in output


@pytest.mark.external
def test_from_an_installed_wheel(tmp_path):
    call(sys.executable, "-m", "venv", tmp_path / "venv")
    python, packages = tmp_path / "venv/bin/python", [wheel(tmp_path / "wheel"), "pytest", "flask", "django"]
    call(python, "-m", "pip", "install", "-q", "--no-compile", "-c", ROOT / "requirements.lock", *packages)
    for source in PROJECTS.values():
        outcomes, output = run_project(python, tmp_path, source)
        assert outcomes == OUTCOMES, output


LEAKY = """
from assay.testing import each_operation
from flask import Flask, request
from tests.small_specs import document, operation, record, text

app = Flask(__name__)
app.post("/notes", endpoint="add")(lambda: ({"id": 1, "title": "caf\\ud83e"}, 201))
SPEC = document({"POST /notes": operation(record(), body=record(title=text()))})

@each_operation(SPEC)
def test_api(operation):
    operation.test(app, disposable=True, values={"POST /notes": {"title": "caf"}})
"""


def test_a_leftover_with_a_lone_surrogate_is_named_under_xdist(tmp_path):
    source = f"import sys\nsys.path.append({str(ROOT)!r})\n{LEAKY}"
    _, output = run_project(sys.executable, tmp_path, source, "-p", "xdist.plugin", "-n", "1")
    assert "INTERNALERROR" not in output
    assert r"Left on the server, by POST /notes: caf\ud83e" in output
