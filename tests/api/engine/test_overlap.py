import json
import threading
import time

import assay
from benchmarks.scale import Tables, api
from tests.small_servers import run, serving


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
