"""The hook, installed and run by pre-commit itself."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.scan.samples import application

ROOT = Path(__file__).parents[1]
UNSAFE = application('os.system("du " + request.args["x"])')


def git(folder, *arguments, **more):
    identity = ["-c", "user.name=a", "-c", "user.email=a@example.com"]
    return subprocess.run(["git", *identity, *arguments], cwd=folder, capture_output=True, text=True, **more)


def published(folder):
    """A repository with the project as it stands, committed or not."""
    shutil.copytree(ROOT / "src", folder / "src", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE", ".pre-commit-hooks.yaml"):
        shutil.copy(ROOT / name, folder)
    for command in (["init"], ["add", "."], ["commit", "-m", "Release"], ["tag", "v1"]):
        git(folder, *command, check=True)
    return folder


@pytest.mark.external
def test_the_hook_stops_only_a_commit_that_adds_a_finding(tmp_path, monkeypatch):
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "hooks"))
    monkeypatch.setenv("ASSAY_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("PIP_CONSTRAINT", str(ROOT / "requirements.lock"))
    monkeypatch.setenv("PIP_NO_COMPILE", "0")  # pip reads this as "compile: no".
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    project = tmp_path / "project"
    git(tmp_path, "init", project, check=True)
    hook = f"repos: [{{repo: '{published(tmp_path / 'assay')}', rev: v1, hooks: [{{id: assay-scan}}]}}]"
    (project / ".pre-commit-config.yaml").write_text(hook)
    subprocess.run([sys.executable, "-m", "pre_commit", "install"], cwd=project, check=True)

    def commit(name, text, *options):
        (project / name).write_text(text)
        git(project, "add", name, ".pre-commit-config.yaml", check=True)
        done = git(project, "commit", "-m", "Change", *options)
        assert ("app.py:9:5: Command injection" in done.stderr) == bool(done.returncode), done.stderr
        return "stopped" if done.returncode else "made"

    (project / "scratch.py").write_text(UNSAFE)  # It is never added.
    assert commit("app.py", UNSAFE) == "stopped"  # the repository's first
    assert commit("app.py", UNSAFE.replace('request.args["x"]', '"."')) == "made"
    assert commit("app.py", UNSAFE, "--all") == "stopped"
    assert commit("app.py", UNSAFE, "--no-verify") == "made"
    assert commit("other.py", "x = 1\n") == "made"
