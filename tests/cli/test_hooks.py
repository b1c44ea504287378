import hashlib
import json
import textwrap

import pytest

from tests.notes import OPERATIONS, THEIRS, Notes
from tests.small_servers import command, serving
from tests.small_specs import document


@pytest.fixture
def hooked(tmp_path):
    def run(source, answer, *more):
        (tmp_path / "hooks.py").write_text(textwrap.dedent(source))
        (tmp_path / "spec.json").write_text(json.dumps(document(OPERATIONS)))
        with serving(answer) as server:
            done = command(
                "test", "spec.json", "--url", server.url, "--hooks", "hooks.py", "--json", *more, cwd=tmp_path
            )
        return done, json.loads(done.stdout or "{}"), server

    return run


def test_hooks_log_in_and_sign_every_request(hooked):
    def admits(request):
        digest = hashlib.sha256(request.target.encode() + request.content).hexdigest()
        return (request.headers.get("x-signature"), request.headers.get("x-pass")) == (digest, "opensesame")

    notes = Notes(admits)
    source = """
        import hashlib

        def login(client):
            print("logging in")
            return {"X-Pass": client.post("/enter").json()["pass"]}

        def sign(request):
            target = "/" + request.url.split("/", 3)[3]
            return {"X-Signature": hashlib.sha256(target.encode() + request.content).hexdigest()}
    """
    done, report, server = hooked(
        source, lambda r: (200, {"pass": "opensesame"}) if r.path == "/enter" else notes(r)
    )
    assert all("x-signature" in request.headers for request in server.seen)
    assert (done.returncode, report["summary"]["reached"], notes.notes) == (0, 4, THEIRS)
    assert "opensesame" not in done.stdout


def test_hooks_supply_a_value_and_change_a_request(hooked):
    source = """
        def value(wanted):
            return 1 if (wanted.operation, wanted.name) == ("GET /notes/{id}", "id") else None

        def change(request):
            request.query["tenant"] = "blue"
            request.headers["X-Trace"] = __import__("uuid").uuid4()
    """
    _, report, server = hooked(
        source, Notes(lambda request: request.query.get("tenant") == "blue"), "--disposable"
    )
    assert report["summary"]["reached"] == 4
    assert "/notes/1?tenant=blue" in [request.target for request in server.seen if request.method == "GET"]


def crashing(notes):
    def answer(request):
        crashes = (
            request.method == "GET" and request.path.removeprefix("/notes/") in notes.notes.keys() - THEIRS
        )
        return (500, {"error": f"refused {request.headers.get('x-seal')}"}) if crashes else notes(request)

    return answer


@pytest.mark.parametrize("given", ["hook", "pin"])
def test_shrinking_a_bug_keeps_what_the_user_gave(hooked, tmp_path, given):
    source = "def change(r):\n    r.query['tenant'] = 'blue'" if given == "hook" else "def check(r): pass"
    pin = '[values."GET /notes/{id}"]\ntenant = "blue"' if given == "pin" else ""
    (tmp_path / "assay.toml").write_text(pin)
    _, report, server = hooked(source, crashing(Notes()), "--disposable")
    reads = [request for request in server.seen if request.line.startswith("GET /notes/")]
    assert any(finding["confirmed"] for finding in report["findings"])
    assert [request.target for request in reads if "tenant" not in request.query] == []


def test_a_secret_from_a_hook_is_stored_nowhere_and_is_asked_for_again(hooked, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    secret, notes, deletes = "Qs3cr3t-of-the-team", Notes(), []
    notes.admits = lambda request: request.query.get("access_token") == secret
    answer = crashing(notes)
    (tmp_path / "hooks.py").write_text(f"def change(r):\n    r.query['access_token'] = {secret!r}")
    (tmp_path / "spec.json").write_text(json.dumps(document(OPERATIONS)))
    with serving(lambda r: (409, {}) if r.method == "DELETE" and not deletes else answer(r)) as server:
        target = "--url", server.url, "--hooks", "hooks.py"
        done = command(
            "test", "spec.json", *target, "--json", "--pytest", "suite.py", "--disposable", cwd=tmp_path
        )
        stored = [path.read_text() for path in (tmp_path / "suite.py", *tmp_path.rglob("*.jsonl"))]
        assert len(stored) == 2 and all("access_token" in text for text in stored)
        assert secret not in "".join([done.stdout, *stored])
        deletes.append(True)
        answer = notes
        assert "assay" in str(notes.notes)
        command("clean", *target, cwd=tmp_path)
    assert "assay" not in str(notes.notes)


def test_a_credential_in_the_query_is_not_taken_for_the_key_of_a_row(hooked):
    notes = Notes(lambda request: request.query.get("api_key") == "Qs3cr3t-of-the-team")
    _, report, _ = hooked("def change(r):\n    r.query['api_key'] = 'Qs3cr3t-of-the-team'", notes)
    assert (report["summary"]["reached"], notes.notes) == (4, THEIRS)


def test_a_signature_that_an_answer_quotes_is_masked(hooked):
    source = "import uuid\ndef sign(r):\n    return {'X-Seal': f'SEAL.{uuid.uuid4().hex}'}"
    done, _, _ = hooked(source, crashing(Notes()), "--disposable")
    assert "refused [masked]" in done.stdout and "SEAL." not in done.stdout


@pytest.mark.parametrize(
    "source",
    [
        "def change(r):\n    if r.operation.startswith('DELETE'): r.path['id'] = 1",
        "def change(r):\n    if r.operation.startswith('DELETE'): r.query['id'] = 1",
        "def value(w):\n    return 1 if w.operation.startswith('DELETE') else None",
    ],
)
def test_what_a_hook_changes_still_passes_the_gate(hooked, source):
    notes = Notes()
    _, _, server = hooked(source, notes)
    assert notes.notes["1"] == THEIRS["1"]
    assert not [r for r in server.seen if r.method == "DELETE" and (r.path == "/notes/1" or r.query)]


def test_what_a_hook_keeps_from_being_deleted_is_named_with_the_cause(hooked):
    _, report, _ = hooked(
        "def change(r):\n    if r.operation.startswith('DELETE'): r.path['id'] = 1", Notes()
    )
    assert report["leftovers"] and all("withheld" in left["why"] for left in report["leftovers"])


def test_a_check_may_fail_as_a_test_does(hooked):
    notes = Notes()
    source = "import pytest\ndef check(r):\n    if r.operation == 'POST /notes': pytest.fail('no')"
    done, report, _ = hooked(source, notes, "--max-requests", 60)
    assert (done.returncode, report["findings"][0]["check"], notes.notes) == (1, "custom", THEIRS)


def test_a_check_that_fails_is_a_confirmed_bug(hooked):
    source = """
        def check_request_id(response):
            assert response.operation != "GET /notes" or "x-request-id" in response.headers, "no request id"
    """
    done, report, _ = hooked(source, Notes())
    (bug,) = [finding for finding in report["findings"] if finding["kind"] == "bug"]
    assert (done.returncode, bug["check"], bug["confirmed"]) == (1, "custom", True)
    assert (bug["operations"], bug["cases"][0]["detail"]) == (["GET /notes"], "hooks.py:3: no request id")


@pytest.mark.parametrize(
    "hook",
    [
        "def change(r):\n    if r.operation.startswith('DELETE'): raise KeyError('boom')",
        "def sign(r):\n    if r.method == 'DELETE': raise KeyError('boom')",
        "def value(w):\n    if w.operation.startswith('DELETE'): raise KeyError('boom')",
        "def check(r):\n    if r.operation.startswith('POST'): raise KeyError('boom')",
        "def sign(r):\n    if r.method == 'DELETE': __import__('pytest').fail(\"KeyError: 'boom'\")",
        "def login(c):\n    raise KeyError('boom')",
    ],
)
def test_a_hook_that_raises_ends_the_run_and_nothing_is_left(hooked, hook):
    notes = Notes()
    done, _, _ = hooked(hook, notes)
    assert (done.returncode, notes.notes, "Traceback" in done.stderr) == (2, THEIRS, False)
    assert "hooks.py:2: KeyError: 'boom'" in " ".join(done.stderr.split()).replace("Failed: ", "")


@pytest.mark.parametrize(
    ("source", "said"),
    [
        ("x = 1", "defines no hook"),
        ("def values(w): ...\ndef sign(r): ...", "did you mean `value`"),
        ("async def sign(r): ...", "not `async`"),
        ("def sign(r): return 'abc'", "dict of header names"),
        ("import nowhere", "hooks.py:1: ModuleNotFoundError"),
    ],
)
def test_a_file_of_hooks_that_cannot_be_used_is_refused(hooked, source, said):
    done, _, server = hooked(source, Notes())
    assert (done.returncode, server.seen) == (2, [])
    assert said in " ".join(done.stderr.split())


@pytest.mark.parametrize("line", ['hooks = "hooks.py"', 'app = "main:app"', "insecure = true"])
def test_a_configuration_file_cannot_run_code_or_switch_checks_off(tmp_path, line):
    (tmp_path / "assay.toml").write_text(line)
    done = command("test", "spec.json", "--url", "http://127.0.0.1:1", cwd=tmp_path)
    assert (done.returncode, "cannot be set in a file" in done.stderr) == (2, True)
