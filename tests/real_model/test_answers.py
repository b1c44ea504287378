"""A tiny model words answers wrongly, and nothing of that may be shown."""

import re
from collections import Counter

import pytest

from assay.ask.engine import Engine
from tests.ask.libraries import FORMULARY, cited, engine_of
from tests.real_model.test_smollm2 import model  # noqa: F401  The fixture that runs llama-server.

pytestmark = [pytest.mark.external, pytest.mark.real_model]

QUESTIONS = [
    "What is the adult dose of corvaxamide?",
    "How should lumeridone be stored?",
    "What is lumeridine used for?",
    "Benzarilin bảo quản thế nào?",
]


def test_nothing_unsupported_is_shown(model, tmp_path):  # noqa: F811
    rules = engine_of(tmp_path, *FORMULARY.glob("*.md"))
    engine, counts = Engine(rules.store, model), Counter()
    for question in QUESTIONS:
        answered, plain = engine.consider(question), rules.consider(question).answer
        answer, verdicts = answered.answer, answered.trace.verdicts
        print(question, answer.reason, [(v.check, v.claim) for v in verdicts if v.outcome != "passed"])
        assert answer.reason != "provider_unavailable"
        assert cited(answer) == cited(plain)
        for claim in answer.claims:
            quote = claim.citations[0].quote
            if claim.kind == "written":
                print(f"shown: {claim.text}\n from: {quote}")
            assert set(re.findall(r"\d+", claim.text)) <= set(
                re.findall(r"\d+", " ".join([quote, *claim.context]))
            )
            assert set(re.findall(r"\d+", quote)) <= set(re.findall(r"\d+", claim.text))
            assert claim.kind == "written" or claim.text == quote
            counts[f"{claim.kind} claims shown"] += 1
        counts.update(f"{call.purpose} call {call.outcome}" for call in answered.trace.model_calls)
        counts.update(f"failed {verdict.check}" for verdict in verdicts if verdict.outcome != "passed")
    print(sorted(counts.items()))
    assert any(key.startswith("failed") for key in counts), (
        "the model made no mistake, so the checks were not tested"
    )
