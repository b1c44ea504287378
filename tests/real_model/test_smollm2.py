"""A tiny model gives well-formed wrong answers, which makes it a real test of the checks."""

import os
import socket
import subprocess
import time
from collections import Counter
from pathlib import Path

import httpx2
import pytest

from assay.api.generate.llm import suggest_values
from assay.api.oracles import OracleBook
from assay.api.oracles.llm import consult
from assay.api.plan import make_plan
from assay.model import Answer, Budget
from assay.model.client import Endpoint
from tests.small_specs import exchange, integer, operation, record, spec_of, text

pytestmark = [pytest.mark.external, pytest.mark.real_model]

RESPONSES = {
    "/products": record(name=text("The product's name."), price=integer("The price in cents.")),
    "/reviews": record(stars=integer("Ratings run 1 through 5."), body=text("What the reviewer wrote.")),
    "/orders": record(state=text("The state, for example `open` or `paid`."), note=text("Not a URL.")),
    "/members": record(age=integer("Members are aged 18 or more."), city=text("Where the member lives.")),
    "/albums": record(market=text("Listed when at least 1 of its tracks is sold there.")),
    "/parcels": record(weight=integer("The weight in grams."), tracking=text("The carrier's own code.")),
}
# Everything that those descriptions state.
TRUE = {
    "stars is between 1 and 5",
    "stars is at least 1",
    "stars is at most 5",
    "age is at least 18",
}


@pytest.fixture(scope="module")
def model():
    if "ASSAY_TEST_MODEL_DIR" not in os.environ:
        pytest.skip("run `make test-model`")
    folder = Path(os.environ["ASSAY_TEST_MODEL_DIR"])
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [folder / "llama/bin/llama-server", "-m", folder / "model.gguf", "--port", str(port)]
    options = ["--host", "127.0.0.1", "--ctx-size", "8192", "--parallel", "4", "--threads", "1"]
    with (folder / "server.log").open("w") as log:
        server = subprocess.Popen([*command, *options], stdout=log, stderr=log)
    try:
        while not is_ready(port):
            assert server.poll() is None, f"llama-server stopped; see {folder}/server.log"
            time.sleep(0.2)
        yield Endpoint(
            "smollm2", f"http://127.0.0.1:{port}/v1", budget=Budget(100), max_tokens=300, timeout=600
        )
    finally:
        server.terminate()
        server.wait()


def is_ready(port):
    try:
        return httpx2.get(f"http://127.0.0.1:{port}/health").is_success
    except httpx2.TransportError:
        return False


def test_nothing_unsupported_survives(model):
    spec = spec_of({f"GET {path}": operation(schema) for path, schema in RESPONSES.items()})
    proposed = 0
    for single_call in (False, True):
        result = consult(OracleBook(spec), model, make_plan(spec), single_call=single_call)
        print(f"\nsingle_call={single_call}", result.counts)
        print(Counter(failure.reason for _, failure in result.failures).most_common())
        assert result.counts["unavailable"] == 0
        assert {oracle.constraint for oracle in result.added} <= TRUE
        proposed += result.proposed
    assert proposed > 0, "the model proposed nothing, so the checks were not tested"


def test_suggested_values_fit_their_schema(model, monkeypatch):
    body = record(colour=text("A hex colour.", pattern="^#[0-9a-f]{6}$"), size=integer(minimum=1, maximum=9))
    spec = spec_of({"POST /labels": operation(record(), body=body)})
    failed = exchange(spec, "POST /labels", {"error": "invalid colour"}, body={"colour": "x"}, status=422)
    replies, ask = [], model.ask
    monkeypatch.setattr(model, "ask", lambda *question: replies.append(ask(*question)) or replies[-1])
    values = suggest_values(model, failed.operation, failed)
    assert isinstance(replies[0], Answer)
    print("\nsuggested", len(replies[0].value.values), "kept", values)
    assert set(values) <= {("body", "colour"), ("body", "size")}
    assert values.get(("body", "size"), 1) in range(1, 10)
    assert len(values.get(("body", "colour"), "#000000")) == 7
