"""Each line of a case that ends in `# expect: CWE-N` is reported as that, and no other line is."""

import re
from pathlib import Path

import pytest

from assay.scan import Options, scan

CASES = Path(__file__).parents[1] / "cases"
PROJECTS = sorted(path for group in CASES.iterdir() if group.is_dir() for path in group.iterdir())


def expected(project):
    return {
        (path.name, number, int(mark[1]))
        for path in ([project] if project.is_file() else project.rglob("*.py"))
        for number, line in enumerate(path.read_bytes().split(b"\n"), 1)
        if (mark := re.search(rb"# expect: CWE-(\d+)\s*$", line))
    }


@pytest.mark.parametrize("project", PROJECTS, ids=lambda path: path.stem)
def test_just_the_marked_lines_are_reported(project):
    options = Options(fixes=False, cache=False, library_code=project.parent.name == "libraries")
    report = scan([project], options)
    found = {(finding.path.name, finding.line, finding.cwe) for finding in report.findings}
    assert {"missed": expected(project) - found, "false": found - expected(project)} == {
        "missed": set(),
        "false": set(),
    }
    assert not report.skipped


def test_a_fault_in_the_analysis_of_one_function_is_reported_and_costs_no_other(tmp_path, monkeypatch):
    monkeypatch.setattr("assay.scan.engine.strings.percent", lambda *_: 1 / 0)
    (tmp_path / "app.py").write_text(
        "import os\nfrom flask import request\n"
        "def broken():\n    os.system('ls %s' % request.args['a'])\n"
        "def whole():\n    os.system(request.args['a'])\n"
    )
    unread, flow = scan([tmp_path], Options(fixes=False, cache=False)).findings
    assert "broken was not analysed" in unread.message
    assert (flow.line, flow.cwe) == (6, 78)
