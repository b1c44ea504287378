"""The commands in the manual are run, page by page, in a folder that has the files they name."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import httpx2
import pytest
import typer

from assay import demo
from assay.cli.main import build
from tests.notes import OPERATIONS
from tests.postgres import free_port
from tests.scripted_model import proposing, scripted
from tests.small_specs import document

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def commands(kind, block):
    lines = block.replace("\\\n", " ").splitlines()
    if kind == "console":
        return [line[2:] for line in lines if line.startswith("$ ")]
    return [line for line in lines if line.strip()] if kind == "sh" else []


def furnish(folder, text):
    demo.copy(folder)
    shutil.copytree(ROOT / "examples", folder / "examples")
    shutil.copy(ROOT / "examples/formulary/formulary-en.pdf", folder / "formulary.pdf")
    for name in ("labels", "plants"):
        (folder / name).mkdir()
        (folder / name / "fern.md").write_text("# Fern\n\n## Watering\n\nKeep the soil moist.\n")
    (folder / "plants.toml").write_text(next((b for kind, b in BLOCK.findall(text) if kind == "toml"), ""))
    if "--hooks" in text:
        shutil.copytree(ROOT / "tests/apps", folder, dirs_exist_ok=True)
        (folder / "spec.json").write_text(json.dumps(document(OPERATIONS | {"GET /ratio": {}})))
        (folder / "hooks.py").write_text(next((b for kind, b in BLOCK.findall(text) if kind == "python"), ""))
    (folder / "test_nothing_broke.py").write_text("def test_import():\n    import store\n")
    git = ["git", "-c", "user.name=Reader", "-c", "user.email=reader@example.org"]
    for words in ("init -q", "commit -q --allow-empty -m Start", "update-ref refs/remotes/origin/main HEAD"):
        subprocess.run([*git, *words.split()], cwd=folder, check=True)


class Reader:
    """Types a page's commands, with this machine's addresses in place of the page's."""

    def __init__(self, folder, stack):
        self.folder, self.stack, self.output = folder, stack, ""
        self.shop = stack.enter_context(demo.serve(faults=demo.FAULTS, seeded=True))
        self.url, self.model = self.shop.url, stack.enter_context(scripted(proposing())).url
        self.env = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
        self.env |= {"ASSAY_URL": self.url, "ASSAY_CACHE_DIR": str(folder / ".cache"), "no_proxy": "*"}

    def type(self, line):
        line = re.sub(r"(http://)?localhost:8000(/api)?", self.url, line)
        line = line.replace("http://localhost:8080/v1", self.model).replace(
            " -H 'Authorization: Bearer ...'", ""
        )
        line = re.sub(r"(?<=assay trace )[0-9a-f]{16}", "last", line)
        if "traffic.har" in line:
            self.shell(f"assay test openapi.yaml --url {self.url} --max-requests 30 --har traffic.har")
        if "bandit.sarif" in line:
            self.shell("assay scan . --sarif bandit.sarif")
        self.serve(line) if line.startswith("assay serve") else self.shell(line)

    def shell(self, line):
        done = subprocess.run(
            ["bash", "-c", line], cwd=self.folder, env=self.env, input="y\n", capture_output=True, text=True
        )
        said = done.stdout + done.stderr
        # An application that is tested in process logs its own tracebacks.
        crashed = "Traceback (most" in done.stderr and "--app" not in line
        assert done.returncode in (0, 1) and not crashed, f"{line}\n{said}"
        self.output += said

    def serve(self, line):
        port = free_port()
        words = [*shlex.split(line, comments=True), "--port", str(port)]
        server = self.stack.enter_context(subprocess.Popen(words, cwd=self.folder, env=self.env))
        self.stack.callback(server.terminate)
        self.url = f"http://127.0.0.1:{port}"
        while subprocess.call(["curl", "-fso", os.devnull, f"{self.url}/healthz"], env=self.env):
            assert server.poll() is None
            time.sleep(0.1)
        assert httpx2.get(self.url, trust_env=False).is_success


def only_parse(line):
    """For what needs a host, a database or data that a test does not have."""
    words = shlex.split(line, comments=True)
    if words[0] == "assay":
        typer.main.get_command(build()).commands[words[1]].make_context(words[1], words[2:])
    elif words[0] == "make":
        subprocess.run(["make", "-n", *words[1:]], cwd=ROOT, check=True, capture_output=True)
    elif words[:2] == ["python", "-m"]:
        usage = subprocess.run(
            [sys.executable, *words[1:3], "--help"], cwd=ROOT, check=True, capture_output=True, text=True
        )
        assert all(word in usage.stdout for word in words if word.startswith("--"))


@pytest.mark.external
@pytest.mark.parametrize(
    "page", [p for p in PAGES if re.search("```(sh|console)", p.read_text())], ids=lambda p: p.name
)
def test_a_pages_commands_run(tmp_path, page):
    text = page.read_text()
    furnish(tmp_path, text)
    with ExitStack() as stack:
        reader = Reader(tmp_path, stack)
        for kind, block in BLOCK.findall(text):
            for line in commands(kind, block):
                if (
                    "example.org" in block
                    or line.startswith(("make ", "pip ", "gh "))
                    or page.name == "benchmarks.md"
                ):
                    only_parse(line)
                elif line.endswith("&& cd shop"):
                    reader.type(line)
                    reader.folder = tmp_path / "shop"
                else:
                    reader.folder = tmp_path if "examples/" in line else reader.folder
                    reader.type(line)
            if kind == "text" and page.name == "README.md" and reader.output:
                assert [line for line in block.splitlines() if line.strip() not in reader.output] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_pages_and_headings_that_exist(page):
    for target, _, anchor in (
        link.partition("#")
        for link in re.findall(r"\]\((?!http)([^)\s]+)\)", BLOCK.sub("", page.read_text()))
    ):
        path = page.parent / target if target else page
        assert path.exists(), target
        headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE) if anchor else []
        assert not anchor or anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
