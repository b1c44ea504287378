"""Assay as it is shipped: from a wheel, from a git URL, and as a GitHub Action."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest
import yaml

from assay import demo

ROOT = Path(__file__).parents[1]


def call(*words, expect=0, **options):
    done = subprocess.run(list(map(str, words)), capture_output=True, text=True, **options)
    assert done.returncode == expect, done.stdout + done.stderr
    return done.stdout


def wheel(folder):
    call(sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", folder, ROOT)
    return next(folder.glob("*.whl"))


def git_url(folder):
    """Of the tracked files as they stand, committed or not."""
    for name in call("git", "ls-files", cwd=ROOT).splitlines():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, folder / name)
    for words in (
        ["init"],
        ["add", "."],
        ["-c", "user.name=a", "-c", "user.email=a@example.com", "commit", "-m", "a"],
    ):
        call("git", *words, cwd=folder)
    return f"git+{folder.as_uri()}"


@pytest.mark.external
@pytest.mark.parametrize("source", [wheel, git_url])
def test_every_job_runs_with_only_its_declared_dependencies(tmp_path, source):
    call(sys.executable, "-m", "venv", tmp_path / "venv")
    pip, assay = tmp_path / "venv/bin/pip", tmp_path / "venv/bin/assay"
    call(pip, "install", "-q", "--no-compile", "-c", ROOT / "requirements.lock", source(tmp_path / "source"))

    def run(*words, expect=0):
        return call(assay, *words, expect=expect, cwd=tmp_path)

    run("demo", "--copy", "shop")
    assert "SQL injection" in run("scan", "shop", "--spec", "shop/openapi.yaml", expect=1)
    assert run("fix", "shop", expect=1).startswith("--- a/")
    with demo.serve(faults=["crash"], seeded=True) as shop:
        files = ["--html", "report.html", "--pytest", "test_shop.py"]
        assert "ZeroDivisionError" in run(
            "test", "shop/openapi.yaml", "--url", shop.url, "--max-requests", 400, *files, expect=1
        )
    run("ingest", ROOT / "examples/formulary/formulary-en.pdf", "shop/openapi.yaml")
    for question in ("How is Velotrazine stored?", "What must exist before I create a product?"):
        assert json.loads(run("ask", question, "--json"))["decision"] == "answer"
    with subprocess.Popen(
        [assay, "serve", "--port", "0"],
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as server:
        try:
            url = next(word for line in server.stdout for word in line.split() if word.startswith("http://"))
            assert "<html" in call(
                "curl", "-fsS", "--noproxy", "*", "--retry", 20, "--retry-connrefused", url.rstrip(".,")
            )
        finally:
            server.terminate()


@pytest.mark.parametrize("command", ["test", "scan"])
def test_the_actions_script_runs_its_command_and_keeps_inputs_as_text(tmp_path, command):
    step = yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"][-1]
    (tmp_path / "assay").symlink_to(Path(sysconfig.get_path("scripts")).parent)
    demo.copy(tmp_path / "a $(shop)")
    with demo.serve(faults=["crash"], seeded=True) as shop:
        given = {
            "COMMAND": command,
            "SPEC": "a $(shop)/openapi.yaml",
            "FOLDER": "a $(shop)",
            "SARIF": "out.sarif",
        }
        if command == "test":
            given |= {"URL": shop.url, "HEADER": "X-A: b c\n", "ARGUMENTS": "--max-requests\n400\n"}
        inputs = dict.fromkeys(step["env"], "") | given | {"RUNNER_TEMP": str(tmp_path)}
        call("bash", "-e", "-c", step["run"], expect=1, cwd=tmp_path, env=os.environ | inputs)
    assert json.loads((tmp_path / "out.sarif").read_text())["runs"][0]["results"]
