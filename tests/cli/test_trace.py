import json
from contextlib import closing

import pytest
from typer.testing import CliRunner

from assay.ask.answers import Frame, ModelCall, Trace, Verdict
from assay.ask.engine import Engine
from assay.ask.store import open_library
from assay.cli.main import build
from assay.errors import ConfigError
from tests.server.serving import FORMULARY, fill


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with closing(open_library(fill(tmp_path / "assay-library.db", FORMULARY[0]))) as opened:
        yield opened


@pytest.fixture
def answers(store):
    questions = ("Velotrazine dose for children", "dose of Lumeridane", "Corvaxamide side effects")
    return list(map(Engine(store).answer, questions))


def trace(*words):
    return CliRunner().invoke(build(["trace"]), ["trace", *words], catch_exceptions=False).output


def listed(*words):
    return [line.split()[0] for line in trace(*words).splitlines()]


def test_the_list_ends_with_the_newest_and_can_be_narrowed(answers):
    ids = [answer.trace for answer in answers]
    assert (listed(), listed("--limit", "1")) == (ids, ids[2:])
    assert listed("--only", "unknown_entity") == listed("--only", "Clarify", "--limit", "1") == [ids[1]]
    assert listed("--conversation", answers[0].conversation) == ids[:1]
    assert [found["id"] for found in json.loads(trace("--json"))["traces"]] == ids[::-1]
    assert json.loads(trace("last", "--only", "clarify", "--json"))["id"] == ids[1]
    assert trace("--only", "conflict") == "There are no such traces.\n"


def test_one_trace_shows_the_frame_the_passages_and_the_time(answers, store):
    shown = trace(f"trace={answers[0].trace}")
    for part in ("entities", "Velotrazine", "Route: ", "taken", "Give 10 mg/kg", "left", "retrieve "):
        assert part in shown
    store.remove([source.id for source in store.catalog().sources])
    assert "has since been replaced" in trace(answers[0].trace)


def test_failed_checks_and_model_calls_are_shown_as_text(store):
    verdicts = [
        Verdict(claim="Take 50 mg.\x1b[2J", check="numbers", outcome="failed", reason="50 mg is not there"),
        Verdict(claim="Keep dry.", check="quote", outcome="passed"),
    ]
    calls = [ModelCall(purpose="judge", outcome="unavailable", seconds=2, detail="HTTP 503")]
    store.add_trace(Trace(id="a", created=9e8, decision="answer", verdicts=verdicts, model_calls=calls))
    shown = trace("a")
    assert "numbers failed: 50 mg is not there" in shown and "judge, 2.0 s: unavailable HTTP 503" in shown
    assert "\x1b" not in shown and "Keep dry." not in shown and "Keep dry." in trace("a", "-v")


def test_a_crash_is_listed_as_failed(store):
    store.add_trace(Trace(id="a", created=9e8, frame=Frame(standalone_query="why"), route="failed with X"))
    assert listed("--only", "failed") == ["a"] and "It failed with X" in trace("a")


@pytest.mark.parametrize(
    ("words", "message"), [(["last"], "no trace"), (["\udcff"], "no trace"), (["--only", "bad"], "abstain")]
)
def test_mistakes_are_explained(store, words, message):
    with pytest.raises(ConfigError, match=message):
        trace(*words)
