import json
import re

from assay.ask.answers import ModelCall, Trace, Verdict
from assay.ask.errors import LibraryUnavailable
from assay.server.metrics import Metrics
from tests.server.serving import QUERY, ROOT, STREAM, ask, samples, total

_FUNCTIONS = {"sum", "min", "max", "rate", "increase", "round", "histogram_quantile", "label_values"}


def test_decisions_reasons_and_stages_are_counted(client):
    ask(client, "How is Velotrazine stored?")
    client.post(QUERY, json={"question": "dose of Lumeridane"}, headers=STREAM)
    client.post(QUERY, json={})
    text = client.get("/metrics").text
    assert total(text, "assay_answers_total") == 2
    assert total(text, "assay_answers_total", decision="clarify", reason="unknown_entity") == 1
    assert total(text, "assay_stage_seconds_count", stage="understand") == 2
    assert total(text, "assay_stage_seconds_count", stage="retrieve") == 1
    assert total(text, "assay_first_claim_seconds_count") == 1
    assert total(text, "assay_http_requests_total", route=QUERY, status="422") == 1
    assert total(text, "assay_library_documents") == 7


def after_a_model_was_used():
    def away():
        raise LibraryUnavailable

    metrics = Metrics(away)
    verdict = Verdict(claim="c", check="numbers", outcome="passed")
    call = ModelCall(purpose="write", outcome="answered", seconds=1)
    metrics.answered(Trace(id="t", created=1, decision="answer", verdicts=[verdict], model_calls=[call]), 0)
    return metrics.text().decode()


def faults(query, legend, exposed):
    """The names, labels and values in a query that the server does not expose."""
    words = set(re.findall(r"[a-z_]\w*", re.sub(r"\{.*?\}|\[.*?\]|by \(.*?\)", " ", query)))
    names = words - _FUNCTIONS - {"job"}  # Prometheus adds that label.
    found = [sample for sample in exposed if sample.name in names]
    pairs = {pair for sample in found for pair in sample.labels.items()}
    grouped = {label for labels in re.findall(r"by \((.*?)\)", query) for label in labels.split(", ")}
    matchers = [m for m in re.findall(r'(\w+)(?:=|!=|=~)"(.*?)"', query) if m[0] != "job"]
    return [
        *names - {sample.name for sample in found},
        *grouped - {label for label, _ in pairs},
        *set(re.findall(r"\{\{(\w+)\}\}", legend)) - grouped,
        *{(label, value) for label, values in matchers for value in values.split("|")} - pairs,
    ]


def test_the_dashboard_asks_only_for_what_is_exposed(client):
    ask(client, "How is Velotrazine stored?")
    exposed = samples(client.get("/metrics").text) + samples(after_a_model_was_used())
    dashboard = json.loads((ROOT / "deploy/grafana-dashboard.json").read_text(encoding="utf-8"))
    queries = [(t["expr"], t["legendFormat"]) for panel in dashboard["panels"] for t in panel["targets"]]
    queries += [(v["query"], "") for v in dashboard["templating"]["list"] if v["type"] == "query"]
    assert len(queries) > 10
    assert {query: found for query, legend in queries if (found := faults(query, legend, exposed))} == {}
    mistaken = 'sum by (cause) (rate(assay_answers_total{decision="refuse"}[1m])) / assay_answers'
    assert faults(mistaken, "{{why}}", exposed) == ["assay_answers", "cause", "why", ("decision", "refuse")]


def test_the_manual_lists_every_metric(client):
    exposed = re.findall(r"^# TYPE (\w+)", client.get("/metrics").text, re.MULTILINE)
    listed = re.findall(
        r"^\| `(assay_\w+)`", (ROOT / "docs/serve.md").read_text(encoding="utf-8"), re.MULTILINE
    )
    assert set(listed) == {name for name in exposed if not name.endswith("_created")}
