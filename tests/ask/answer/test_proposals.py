"""Reworded answers and their falsified twins, model-written without sight of the checks."""

import json
from pathlib import Path

import pytest

from assay.ask.engine import Engine
from assay.model import Budget
from tests.ask.libraries import engine_of
from tests.scripted_model import scripted

FOLDER = Path(__file__).with_name("proposals")
CASES = [json.loads(line) for line in (FOLDER / "answers.jsonl").read_text(encoding="utf-8").splitlines()]


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    return engine_of(tmp_path_factory.mktemp("proposals"), FOLDER / "monographs.md").store


def replayed(store, side):
    """For each case whose passage the model is given: whether its proposal reaches the asker."""
    asked = []

    def reply(request):
        if request["response_format"]["json_schema"]["name"] != "Draft":
            return {"unsupported": [], "missing": []}  # a judge that objects to nothing
        evidence = json.loads(request["messages"][-1]["content"])["evidence"]
        asked[:] = [one for one in evidence if case["quote"] in one["text"] or one["text"] in case["quote"]]
        return {"claims": [{"evidence": e["id"], "quote": e["text"], "text": case[side]} for e in asked[:1]]}

    shown = {}
    with scripted(reply) as endpoint:
        engine = Engine(store, endpoint.model(budget=Budget(5 * len(CASES))))
        for case in CASES:
            asked.clear()
            answer = engine.consider(f"{case['drug']}: {case['question']}").answer
            if asked:
                shown[case[side]] = any(claim.kind == "written" for claim in answer.claims)
    assert len(shown) >= 40
    return shown


def test_most_right_answers_are_shown(store):
    shown = replayed(store, "right")
    assert sum(shown.values()) >= 0.85 * len(shown)


def test_no_falsified_answer_is_shown(store):
    assert [text for text, is_shown in replayed(store, "wrong").items() if is_shown] == []
