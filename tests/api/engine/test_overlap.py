import json
import threading
import time

import assay
from assay.api.scenario.footprints import footprints
from benchmarks.scale import Tables, api
from tests.small_servers import run, serving
from tests.small_specs import document, integer, listing, operation, record, text


class Counting:
    """Loses the updates of one kind, and notes how many requests it serves at once."""

    def __init__(self):
        self.tables, self.lock, self.flying, self.most = Tables(), threading.Lock(), [], 0

    def __call__(self, request):
        with self.lock:
            self.flying.append(request.method)
            self.most = max(self.most, len(self.flying))
        time.sleep(0.002)
        with self.lock:
            self.flying.remove(request.method)
            if request.method == "PATCH" and "bots/" in request.path and isinstance(request.json, dict):
                request.content = b"{}"
            status, body = self.tables(request)
            return status, json.loads(json.dumps(body))


def test_eight_workers_overlap_and_find_what_one_finds(tmp_path):
    (tmp_path / "api.json").write_text(json.dumps(api(3)))
    found, servers = [], [Counting(), Counting()]
    for workers, answer in zip((1, 8), servers, strict=True):
        with serving(answer) as server:
            report = run(assay.load(tmp_path / "api.json"), server, workers=workers)
        assert (len(report.bugs), report.leftovers) == (1, [])
        found.append({(finding.id, case.operation) for finding in report.findings for case in finding.cases})
    assert found[0] == found[1]
    assert servers[0].most < servers[1].most


class SharedTable:
    """Keys of several kinds lie in one table, which deadlocks if one is deleted while another is written."""

    def __init__(self):
        self.tables, self.lock, self.flying, self.met = Tables(), threading.Lock(), [], set()

    def __call__(self, request):
        with self.lock:
            self.met |= {frozenset((request.method, other)) for other in self.flying}
            self.flying.append(request.method)
        time.sleep(0.004)
        with self.lock:
            self.flying.remove(request.method)
            request.target = request.target.replace("/keys", "", 1)
            status, body = self.tables(request)
            return status, json.loads(json.dumps(body))


def test_a_delete_is_never_in_flight_beside_another_write_to_its_kind(tmp_path):
    key, operations = record(id=integer(), name=text()), {}
    for path in ("/signing/keys", "/deploy/keys", "/backup/keys", "/mail/keys"):
        operations |= {
            f"POST {path}": operation(key, body=record(name=text()) | {"required": ["name"]}),
            f"GET {path}": operation(listing(key)),
            f"GET {path}/{{id}}": operation(key),
            f"DELETE {path}/{{id}}": operation(key),
        }
    (tmp_path / "api.json").write_text(json.dumps(document(operations)))
    with serving(answer := SharedTable()) as server:
        run(assay.load(tmp_path / "api.json"), server, disposable=True)
    assert {frozenset({"POST"}), frozenset({"DELETE"}), frozenset({"DELETE", "GET"})} <= answer.met
    assert frozenset({"POST", "DELETE"}) not in answer.met


def test_a_delete_reaches_the_kinds_beneath_its_path(tmp_path):
    labels = (
        "DELETE /users/{id}",
        "POST /users/{id}/keys",
        "POST /repos/{id}/keys",
        "POST /repos",
        "GET /keys",
    )
    operations = {label: operation(record(id=integer())) for label in labels}
    (tmp_path / "api.json").write_text(json.dumps(document(operations)))
    steps = assay.make_plan(assay.load(tmp_path / "api.json")).steps
    of = {step.operation.label: footprint for step, footprint in footprints(steps).items()}
    assert [label for label in labels if of[label].may_deadlock(of[labels[0]])] == list(labels[1:3])
