"""Python that is not in a `.py` file."""

import json

import pytest

from assay.scan import Options, scan
from assay.scan.report import text
from tests.scan.samples import application, scanned

UNSAFE = application('os.system("du " + request.args["x"])')


@pytest.mark.parametrize("name", ["app.pyw", "app.wsgi", "APP.PY", "serve", "form.cgi"])
def test_a_script_is_scanned_and_patched(tmp_path, name):
    (tmp_path / "Makefile").write_text("all:\n\ttrue\n")
    (tmp_path / "start").write_text("#!/bin/sh\nexec python app.py\n")
    report = scanned(tmp_path, f"#!/usr/bin/env python3\n{UNSAFE}", name)
    assert [(f.path.name, f.cwe, bool(f.fix)) for f in report.findings] == [(name, 78, True)]
    assert (report.files, report.skipped) == (1, [])


def notebook(*cells, language="python", **layout):
    listed = [
        {"cell_type": "code", "outputs": [{"text": cell.splitlines(True)}], "source": cell.splitlines(True)}
        for cell in cells
    ]
    prose = {"cell_type": "markdown", "source": ["eval(input())"]}
    return json.dumps(
        {"cells": [prose, *listed], "metadata": {"kernelspec": {"language": language}}}, **layout
    )


CELLS = (
    "%matplotlib inline\n!pip install \\\n  requests\nimport os  # é\nfiles = !ls\nos.path?",
    "%%bash\necho $(date) done",
    "%%time\nline = input()\nrest = (7\n%len(line))",
    "if line:\n    !ls\n    %time os.system(line)",
)


@pytest.mark.parametrize(
    "save",
    [
        lambda: notebook(*CELLS, indent=1).encode(),
        lambda: notebook(*CELLS).encode(),
        lambda: notebook(*CELLS, indent=1, ensure_ascii=False).replace("\n", "\r\n").encode("utf-8-sig"),
    ],
)
def test_input_is_followed_from_cell_to_cell(tmp_path, save):
    report = scanned(tmp_path, save(), "report.ipynb")
    (finding,) = report.findings
    assert [step.span.cell for step in finding.flow] == ["cell 4, line 2", "cell 5, line 3"]
    lines = save().split(b"\n")
    assert finding.line == max(at for at, line in enumerate(lines, 1) if b"os.system" in line)
    assert "report.ipynb, cell 5, line 3: Command injection" in next(text.findings(report))[0]
    assert finding.no_fix == "a notebook is not patched"


def test_a_cell_with_a_syntax_error_is_a_finding_and_the_others_are_scanned(tmp_path):
    findings = scanned(tmp_path, notebook("def f(:", "eval(input())"), "a.ipynb").findings
    assert [(f.rule, f.span.cell) for f in findings] == [
        ("PYTHON-SYNTAX-001", "cell 2, line 1"),
        ("PYTHON-CODE-001", "cell 3, line 1"),
    ]


def test_only_a_notebook_in_another_language_is_left_out_with_no_finding(tmp_path):
    (tmp_path / "r.ipynb").write_text(notebook("x <- function() {}", language="R"))
    (tmp_path / "cut.ipynb").write_text(notebook("x = 1")[:-9])
    report = scan([tmp_path], Options(cache=False))
    assert [finding.path.name for finding in report.findings] == ["cut.ipynb"]
    assert [entry.reason for entry in report.skipped] == [
        "it is not a Jupyter notebook in JSON",
        "its kernel runs R",
    ]
