from pathlib import Path

import pytest

from assay.scan.report.reference import reference
from assay.scan.rules import RULES
from tests.scan.samples import application, scanned


@pytest.mark.parametrize("rule", RULES.values(), ids=RULES)
def test_the_unsafe_example_is_reported_and_the_safe_one_is_not(tmp_path, rule):
    least = "low" if rule.shown_on_request else "medium"

    def rules_of(example):
        report = scanned(
            tmp_path, application(example), unused_suppressions=True, fixes=False, min_confidence=least
        )
        return [finding.rule for finding in report.findings]

    assert (rules_of(rule.unsafe), rules_of(rule.safe)) == ([rule.id], [])


def test_the_reference_is_current():
    assert (Path(__file__).parents[3] / "docs/rules.md").read_text() == reference()


def test_a_string_built_with_no_known_source_is_shown_only_on_request(tmp_path):
    source = (
        "def find(db, name, size):\n    db.execute(f'SELECT {name} FROM a')\n"
        "    db.execute(f'SELECT {int(size)}')\n"
    )
    assert scanned(tmp_path, source).left_out == {"of lower confidence": 1}
    assert [(f.line, f.confidence) for f in scanned(tmp_path, source, min_confidence="low").findings] == [
        (2, "low")
    ]
