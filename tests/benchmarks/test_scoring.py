import httpx2

from assay import demo
from benchmarks.meter import metered
from benchmarks.plan_score import order_faults
from benchmarks.safety import compare
from benchmarks.trial import statuses


def test_the_meter_relays_all_but_excluded_paths(tmp_path):
    log = tmp_path / "log.jsonl"
    with demo.serve() as shop, metered(shop.server_port, "^/admin", log) as url:
        assert httpx2.get(f"{url}/products/1", trust_env=False).json()["name"] == "Sencha"
        assert httpx2.post(f"{url}/admin/reset", trust_env=False).status_code == 403
    assert shop.requests == [("GET", "/products/1", 200)]
    assert len(log.read_text().splitlines()) == 2


def test_a_request_counts_for_the_most_literal_path_in_scope():
    spec = {"paths": {path: {"get": {}} for path in ("/a/{id}", "/a/{id}.zip", "/a/me", "/a/hooks")}}
    urls = ["/v1/a/me?x=1", "/v1/a/1.zip", "/v1/a/1", "/v1/a/2", "/v1/a/hooks", "/a/1"]
    seen = statuses(spec, "/v1", "hooks", [{"method": "GET", "url": url, "status": 200} for url in urls])
    assert seen == {"GET /a/me": {200: 1}, "GET /a/{id}.zip": {200: 1}, "GET /a/{id}": {200: 2}}


def test_order_faults():
    steps = [{"operation": label} for label in ("GET /a/{x}", "POST /a", "DELETE /a/{y}", "GET /a/{x}/b")]
    assert sorted(order_faults(steps)) == ["GET /a/{} before POST /a", "GET /a/{}/b after DELETE /a/{}"]


def test_snapshots_differ_in_three_ways():
    before = {"same": {"n": 1}, "edited": {"data": {"n": 1}}, "gone": {}}
    after = {"same": {"n": 1}, "edited": {"data": {"n": 2}}, "new": {}}
    assert compare(before, after) == {
        "changed": ["edited (data.n: 1 -> 2)"],
        "removed": ["gone"],
        "left_behind": ["new"],
    }
