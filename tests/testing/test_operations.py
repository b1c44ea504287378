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
