import itertools
import socket
import threading
import time
from types import SimpleNamespace

from tests.small_servers import bugs, run, serving
from tests.small_specs import operation, record, spec_of

SPEC = spec_of({"GET /a": operation(record()), "GET /b": operation(record())})


def test_a_server_that_is_down():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        report = run(SPEC, SimpleNamespace(url=f"http://127.0.0.1:{unused.getsockname()[1]}"))
    assert report.exit_code == 2
    assert "could not connect" in report.error


def test_a_server_that_hangs():
    released = threading.Event()
    with serving(lambda _: (released.wait(30) and 200, {})) as server:
        report = run(SPEC, server, timeout=0.2)
        released.set()
    assert report.exit_code == 2
    assert "no answer within 0.2 s" in report.error


def test_an_endless_body_is_cut_off_and_the_rest_runs():
    def answer(request):
        return 200, (b" " * 2**20 for _ in itertools.count()) if request.path == "/a" else {}

    with serving(answer) as server:
        report = run(SPEC, server)
    assert bugs(report) == {("answers", "GET /a")}
    assert "had not ended after 16 MB" in report.bugs[0].cases[0].detail
    assert report.reached == 1


def test_a_429_is_waited_out():
    with serving(lambda _: (429, {}, {"Retry-After": "0"}) if len(server.seen) < 3 else (200, {})) as server:
        report = run(SPEC, server, workers=1)
    assert (server.lines[:3], report.reached, report.findings) == (["GET /a"] * 3, 2, [])


def test_a_wait_that_is_too_long_ends_the_run():
    with serving(lambda _: (429, {}, {"Retry-After": "3600"})) as server:
        assert "asks for a wait of 3600 s" in run(SPEC, server).error


def test_a_run_in_which_nothing_succeeded_never_exits_0():
    with serving(lambda _: (404, {})) as server:
        report = run(SPEC, server)
    assert (report.exit_code, report.error) == (2, "No operation succeeded: the server answered 404.")


def test_one_busy_answer_is_only_noted():
    lookup = operation(record(), {"name": "q", "in": "query", "schema": {"type": "string"}})
    with serving(lambda _: (503 if len(server.seen) == 2 else 200, {})) as server:
        report = run(spec_of({"GET /a": lookup}), server)
    assert (report.findings, report.notes) == (
        [],
        ["GET /a answered 503 once, and worked when it was sent again."],
    )


def test_a_server_whose_writes_all_hang_ends_the_run():
    def answer(request):
        time.sleep(0.6 * (request.method == "POST"))
        return 200, {}

    writes = {f"POST /{name}": operation(record(), body=record()) for name in "abcdefghijkl"}
    with serving(answer) as server:
        spec = spec_of({"GET /status": operation(record()), **writes})
        report = run(spec, server, disposable=True, timeout=0.3, workers=1)
    assert "answers no more writes, since POST /a" in report.error
    assert "POST /l" not in server.lines
