"""What is and is not sent to a server that holds other people's data."""

import json
import re
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from assay.api.state.names import reserved
from tests.small_servers import ASSAY, command, run, serving, statuses
from tests.small_specs import document, integer, listing, operation, record, spec_of, text

NOTE = record(id=integer(), name=text(), description=text())
FORM = record(name=text(example="groceries"), description=text()) | {"required": ["name"]}
NOTES = {
    "POST /notes": operation(NOTE, body=FORM),
    "GET /notes": operation(listing(NOTE)),
    "GET /notes/{id}": operation(NOTE),
    "PATCH /notes/{id}": operation(NOTE, body=record(description=text())),
    "DELETE /notes/{id}": operation(NOTE),
}
THEIRS = {1: {"id": 1, "name": "groceries"}}


class Notes:
    def __init__(self, on_create=lambda note: note):
        self.rows, self.count, self.on_create = json.loads(json.dumps(THEIRS)), 1, on_create

    def __call__(self, request):
        key = request.path.removeprefix("/notes/")
        if request.line == "POST /notes":
            if not isinstance(request.field("name"), str):
                return 400, {}
            self.count += 1
            note = self.on_create(request.json | {"id": self.count})
            return 200, self.rows.setdefault(str(note["id"]), note)
        if request.line == "GET /notes":
            return 200, list(self.rows.values())
        if key not in self.rows:
            return (404 if request.path.startswith("/notes/") else 200), {}
        if request.method == "PATCH" and isinstance(request.json, dict):
            self.rows[key].update(request.json)
        return 200, self.rows.pop(key) if request.method == "DELETE" else self.rows[key]

    @property
    def as_found(self):
        return list(self.rows.values()) == list(THEIRS.values())


def writes(server):
    return {request.line for request in server.seen if request.method != "GET"}


def test_a_run_works_on_its_own_things_and_takes_them_away():
    with serving(notes := Notes()) as server:
        report = run(spec_of(NOTES), server)
    assert report.reached == 5
    assert notes.as_found
    assert not writes(server) & {"PATCH /notes/1", "DELETE /notes/1"}
    assert "groceries" not in [request.field("name") for request in server.seen]


def test_a_create_that_answers_with_an_existing_thing_gives_no_ownership():
    with serving(notes := Notes(lambda _: THEIRS[1])) as server:
        report = run(spec_of(NOTES), server)
    assert writes(server) == {"POST /notes"}
    assert notes.as_found
    assert statuses(report)["DELETE /notes/{id}"] in ("withheld", "blocked")


@pytest.mark.parametrize(
    "label",
    [
        "DELETE /notes",
        "POST /payments",
        "POST /invitations",
        "POST /reset",
        "GET /cache/flush",
        "PUT /settings",
        "PATCH /me",
        "DELETE /user",
        "POST /user/tokens",
        "POST /auth/logout",
        "POST /notes/{id}/send",
        "POST /audit_entries",
    ],
)
def test_what_is_withheld_is_sent_only_if_allowed_or_disposable(label):
    spec, pattern = spec_of(NOTES | {label: operation(record())}), label.replace("{id}", r"\d+")
    for options, is_sent in (({}, False), ({"allow": [label]}, True), ({"disposable": True}, True)):
        with serving(Notes()) as server:
            report = run(spec, server, max_requests=60, **options)
        assert any(re.fullmatch(pattern, line) for line in server.lines) == is_sent
        assert (statuses(report)[label] == "withheld") != is_sent


def test_no_write_carries_an_id_that_was_there_before():
    needs = record(name=text(), note_id=integer(example=1)) | {"required": ["name", "note_id"]}
    pins = {"POST /pins": operation(NOTE, body=needs), "DELETE /pins/{id}": operation(NOTE)}
    with serving(Notes()) as server:
        run(spec_of(NOTES | pins), server)
    sent = [request.field("note_id") for request in server.seen if request.line == "POST /pins"]
    assert sent and all(type(key) is int and key > 1 for key in sent if key is not None)


def test_no_request_names_a_real_host():
    hook = record(
        name=text(), url=text(example="https://hooks.acme.com/x"), email=text(example="boss@acme.com")
    )
    with serving(Notes()) as server:
        run(
            spec_of(
                NOTES | {"POST /notes": operation(NOTE, body=hook | {"required": ["name", "url", "email"]})}
            ),
            server,
        )
    values = [
        r.field(name) for r in server.seen for name in ("url", "email") if isinstance(r.field(name), str)
    ]
    assert len(values) > 20
    assert [value for value in values if reserved(value) != value] == []


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_what_was_made_goes_after_ctrl_c_and_after_a_crash(tmp_path, how):
    (spec := tmp_path / "spec.json").write_text(json.dumps(document(NOTES)))
    notes, midway, signalled = Notes(), threading.Event(), threading.Event()

    def answer(request):
        if request.method == "PATCH":
            midway.set()
            signalled.wait(60)
        return notes(request)

    with serving(answer) as server:
        with subprocess.Popen(
            [ASSAY, "test", spec, "--url", server.url], stdout=subprocess.DEVNULL
        ) as process:
            assert midway.wait(60)
            process.send_signal(how)
            signalled.set()
        assert process.returncode != 0
        assert notes.as_found == (how == signal.SIGINT)
        assert command("clean", "--url", server.url).returncode == 0
    assert notes.as_found


@pytest.mark.external
def test_a_real_server_keeps_its_data_and_credentials(tmp_path):
    words = [sys.executable, "-m", "benchmarks.safety", "--servers", "kinto", "--json", "--out", tmp_path]
    done = subprocess.run(words, capture_output=True, text=True, cwd=Path(__file__).parents[3])
    assert done.stdout, done.stderr
    result = json.loads(done.stdout)["kinto"]
    assert (result["changed"], result["removed"], result["left_behind"]) == ([], [], [])
    assert result["credentials_work"]
    assert result["with_2xx"] >= 28


def test_a_place_among_siblings_is_never_chosen():
    form = record(name=text(), priority=integer(), sort_order=integer()) | {"required": ["name"]}
    with serving(Notes()) as server:
        run(spec_of(NOTES | {"POST /notes": operation(NOTE, body=form)}), server)
    assert [r.json for r in server.seen if r.field("priority") or r.field("sort_order")] == []
