"""Runs and small reports for the tests of report formats."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass, replace
from pathlib import Path
from xml.etree import ElementTree

from hypothesis import strategies as st

from assay.api.job import Answered, Job
from assay.api.options import Options
from assay.api.plan import Plan, make_plan
from assay.api.report.model import Call, Case, Finding, Handler, Report, Result, ScanFinding
from assay.api.safety.recovery import Leftover
from assay.cli.reports import Files
from assay.openapi import load

NAMES = {"html": "r.html", "junit": "r.xml", "sarif": "r.sarif", "har": "r.har", "pytest": "test_api.py"}
MARKUP = '</script></title></pre><img src=x onerror="window.hit=1"><script>window.hit=1</script>]]>\'"&amp;'
PIECES = [
    '"""',
    "'''",
    "\\",
    '"',
    "\n",
    "\r",
    "\0",
    "\ud83e",
    "\u2028",
    "\u202e",
    "\uffff",
    "{x}",
    "#",
    MARKUP,
]
ANY_TEXT = st.lists(st.one_of(st.sampled_from(PIECES), st.text(max_size=5)), max_size=6).map("".join)


@dataclass
class Run:
    report: Report
    plan: Plan
    job: Job
    folder: Path

    def path(self, name):
        return self.folder / NAMES[name]

    def text(self, name):
        return self.path(name).read_text(encoding="utf-8")


def run(spec, url, folder, **options):
    """A whole run, with every file written."""
    if isinstance(spec, dict):
        (folder / "spec.json").write_text(json.dumps(spec))
        spec = folder / "spec.json"
    plan = make_plan(load(str(spec)))
    job = Job(
        plan, Options(url=url, journal_folder=folder / "journal", **{"wait": 0.01} | options), examples=True
    )
    files = Files(**{name: folder / file for name, file in NAMES.items()})
    for event in job:
        if isinstance(event, Answered):
            files.record(event.unmasked)
    files.write(event, plan, job)
    return Run(event, plan, job, folder)


def run_suite(done, url, *arguments, **variables):
    """The outcome of each exported test, and pytest's output."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("ASSAY_")}
    environment |= {"ASSAY_URL": url, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", **variables}
    command = [
        sys.executable,
        "-m",
        "pytest",
        "-W",
        "error",
        "--junitxml=out.xml",
        NAMES["pytest"],
        *arguments,
    ]
    ended = subprocess.run(command, cwd=done.folder, env=environment, capture_output=True, text=True)
    cases = ElementTree.parse(done.folder / "out.xml").iter("testcase")
    return {c.get("name"): next((child.tag for child in c), "passed") for c in cases}, ended.stdout


def raw(content):
    """A body for `serving` that is not JSON."""
    yield content


def finding(id="aaaa0001", kind="bug", operations=("GET /a",), text="wrong", check="no_server_error"):
    call = Call(
        operations[0], "user", "GET", f"/a?{text}", {"X": text}, text, 500, text, text, f"curl {text}"
    )
    cases = [Case(label, text, "spec.yaml", 7, f"curl {text}") for label in operations]
    return Finding(id, kind, check, f"{kind} {text}", text, "spec.yaml", 7, "/paths", cases, [call], 0)


def with_handler(found, text="SQL is built from the request"):
    handler = Handler("app/shop.py", 40, "list_products", [ScanFinding("SQLI", text, "app/db.py", 12)])
    return replace(found, cases=[replace(case, handler=handler) for case in found.cases])


def report(text="wrong", **changes):
    """One operation of each outcome, and one finding of each kind."""
    results = [
        Result("GET /a", "failed", True, 3, None, None, "spec.yaml", 5),
        Result("GET /b", "passed", True, 1, None, None, "spec.yaml", 15),
        Result("POST /c", "unreached", False, 4, f"422 {text}", None, "spec.yaml", 25),
        Result("GET /c/{id}", "blocked", False, 0, f"failed with 422 {text}", "POST /c", "spec.yaml", 35),
        Result("POST /pay", "withheld", False, 0, "its effect cannot be undone", None, "spec.yaml", 45),
    ]
    findings = [
        with_handler(finding(text=text), text),
        finding("aaaa0002", "warning", ("GET /b",), text, "range_check"),
        finding("aaaa0003", "gap", ("GET /a", "GET /b"), text, "documented_status"),
    ]
    left = [Leftover("POST /c", text, text)]
    whole = Report(
        text, "spec.yaml", "http://api.test", 0, False, "x", [], 8, 1.5, results, findings, left, [text]
    )
    return replace(whole, **changes)
