import json
from datetime import datetime

from assay.api.auth.masking import Secrets
from assay.api.check import check
from assay.api.http.exchange import MAX_KEPT_BYTES, Exchange, Request
from assay.api.http.recording import read_har
from assay.api.report.har import har
from assay.api.report.tape import Tape
from tests.api.report.helpers import report
from tests.small_specs import operation, record, spec_of

# What HAR 1.2 requires, and without which browsers refuse a file.
REQUIRED = {
    "request": {
        "method",
        "url",
        "httpVersion",
        "cookies",
        "headers",
        "queryString",
        "headersSize",
        "bodySize",
    },
    "response": {"status", "statusText", "httpVersion", "cookies", "headers", "content", "redirectURL"}
    | {"headersSize", "bodySize"},
    "timings": {"send", "wait", "receive"},
    "cache": set(),
}
SPEC = spec_of({"POST /a": operation(record(), body=record())})


def written(tmp_path, exchanges, **changes):
    path = tmp_path / "out.har"
    path.write_text("".join(har(report(**changes), exchanges, Secrets(), {})), encoding="utf-8")
    return path


def exchange(sent=b"{}", status=200, content=b"{}", **rest):
    request = Request("POST", "/a", {"Content-Type": "application/octet-stream"}, sent)
    return Exchange(
        SPEC.operations[0], request, status, {"content-type": "application/json"}, content, **rest
    )


def test_every_entry_of_the_demo_is_whole(shop_run):
    log = json.loads(shop_run.text("har"))["log"]
    assert (log["version"], len(log["entries"])) == ("1.2", shop_run.report.requests)
    for entry in log["entries"]:
        assert all(keys <= entry[part].keys() for part, keys in REQUIRED.items())
        assert entry["time"] == sum(entry["timings"].values())
        assert datetime.fromisoformat(entry["startedDateTime"]).tzinfo


def test_check_finds_the_same_faults_in_it(shop_run):
    recording = read_har(shop_run.path("har"), shop_run.plan.spec)
    assert (recording.problems, recording.base_url) == ([], shop_run.report.url)
    assert len(recording.exchanges) > 0.95 * shop_run.report.requests
    in_one_exchange = ("body_fits_schema", "write_only_stays_hidden", "format_check")
    wanted = {f.id for f in shop_run.report.bugs if f.check in in_one_exchange}
    assert len(wanted) == 3
    assert wanted <= {f.id for f in check(shop_run.plan.spec, shop_run.path("har")).bugs}


def test_bytes_that_are_not_text_come_back(tmp_path):
    (read,) = read_har(written(tmp_path, [exchange(b"\xff\x00\xed\xa0", content=b"\x89PNG")]), SPEC).exchanges
    assert (read.request.content, read.content) == (b"\xff\x00\xed\xa0", b"\x89PNG")


def test_a_large_body_is_whole_although_the_run_has_shrunk_it(tmp_path):
    tape, bodies = Tape(), [json.dumps([letter] * MAX_KEPT_BYTES).encode() for letter in "ab"]
    for body in bodies:
        tape.record(one := exchange(content=body))
        one.shrink()
    assert [read.content for read in read_har(written(tmp_path, tape), SPEC).exchanges] == bodies
    tape.close()


def test_a_body_that_broke_off_is_not_passed_off_as_whole(tmp_path):
    path = written(tmp_path, [exchange(content=b'{"a', error="the body broke off")])
    assert read_har(path, SPEC).exchanges[0].error
    assert json.loads(path.read_text())["log"]["entries"][0]["response"]["_error"] == "the body broke off"


def test_it_shows_which_requests_had_credentials(tmp_path):
    path = written(tmp_path, [exchange(), exchange(identity="nobody")], credentials=["X-Key", "?key"])
    user, nobody = (entry["request"] for entry in json.loads(path.read_text())["log"]["entries"])
    assert {"name": "X-Key", "value": "[masked]"} in user["headers"]
    assert (user["url"], nobody["url"]) == ("http://api.test/a?key=[masked]", "http://api.test/a")
    assert "X-Key" not in str(nobody)


def test_no_exchanges_is_still_a_har(tmp_path):
    assert json.loads(written(tmp_path, []).read_text())["log"]["entries"] == []
