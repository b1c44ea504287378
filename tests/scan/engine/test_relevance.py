"""Passing over the functions that hold no trigger changes no finding."""

import re
from pathlib import Path

import pytest

from assay.scan import Options, scan
from assay.scan.engine.relevance import Choice, Relevance
from assay.scan.rules import RULES
from tests.scan.samples import application

CASES = Path(__file__).parents[1] / "cases"


def both_ways(path, monkeypatch):
    def found():
        report = scan([path], Options(fixes=False, cache=False, min_confidence="low"))
        return {(f.path, f.line, f.rule, f.confidence) for f in report.findings}

    chosen = found()
    monkeypatch.setattr(
        Relevance,
        "functions",
        lambda _, module, __: Choice({f[0] for f in module.outline["functions"]}, set()),
    )
    return chosen, found()


@pytest.mark.parametrize("group", ["frameworks", "language", "settings"])
def test_in_the_cases(group, monkeypatch):
    chosen, every = both_ways(CASES / group, monkeypatch)
    assert chosen == every != set()


def test_in_each_rules_example_when_nothing_speaks_of_a_request(tmp_path, monkeypatch):
    for number, rule in enumerate(RULES.values()):
        code = re.sub(r"@app\.route.*\n", "", application(rule.unsafe))
        (tmp_path / f"example_{number}.py").write_text(re.sub(r"\brequest\.", "given.", code))
    chosen, every = both_ways(tmp_path, monkeypatch)
    assert chosen == every
    assert len({rule for _, _, rule, _ in chosen}) > 15


def test_input_is_found_behind_helpers_that_never_name_it(tmp_path):
    (tmp_path / "web.py").write_text(
        "from flask import request\n"
        "class Base:\n    def prepare(self):\n        self.word = request.args['word']\n"
        "def option():\n    return request.args['name']\n"
    )
    (tmp_path / "middle.py").write_text(
        "from web import Base, option as chosen\n"
        "class Page(Base): pass\n"
        "def request_name():\n    return chosen()\n"
    )
    (tmp_path / "far.py").write_text(
        "import os\nfrom middle import Page, request_name\n"
        "def drop():\n    os.remove(request_name())\n"
        "class Leaf(Page):\n    def drop(self):\n        os.remove(self.word)\n"
    )
    report = scan([tmp_path], Options(fixes=False, cache=False))
    assert [(f.path.name, f.line) for f in report.findings] == [("far.py", 4), ("far.py", 7)]
