import threading
import time
from contextlib import ExitStack

import pytest

from tests.small_servers import bugs, run, serving, statuses
from tests.small_specs import operation, record, spec_of

READS = {f"GET /{name}": operation(record()) for name in "abcdefghijkl"}
CLOSING = {"connection": "close"}


@pytest.mark.parametrize("workers", [1, 8])
def test_a_server_that_restarts_is_waited_for_and_nothing_is_blamed(workers):
    with ExitStack() as first, ExitStack() as second:

        def answer(request):
            if request.path == "/c" and not restarted:
                restarted.append(threading.Timer(1.5, lambda: second.enter_context(serving(answer, port))))
                first.close()
                restarted[0].start()
            return 200, {}, CLOSING

        restarted, server = [], first.enter_context(serving(answer))
        port = int(server.url.rpartition(":")[2])
        report = run(spec_of(READS), server, wait=5, workers=workers)
        restarted[0].join()
    assert (report.exit_code, report.reached, bugs(report)) == (0, 12, set())
    assert any("The server was away" in note for note in report.notes)


@pytest.mark.parametrize("status", [502, 503])
def test_what_a_gateway_answers_while_the_server_is_away_is_not_blamed(status):
    away_until = []

    def answer(request):
        if request.path == "/e" and not away_until:
            away_until.append(time.monotonic() + 0.3)
        return status if away_until and time.monotonic() < away_until[0] else 200, {}

    with serving(answer) as server:
        report = run(spec_of(READS), server, wait=5)
    assert (report.exit_code, report.reached, report.findings) == (0, 12, [])


def test_one_operation_that_is_unavailable_is_no_outage():
    with serving(lambda request: (503 if request.path == "/a" else 200, {})) as server:
        report = run(spec_of(READS), server)
    assert (report.error, report.reached) == (None, 11)


def sealing(path):
    sealed = []

    def answer(request):
        status = 503 if sealed else 200
        sealed.extend([True] * (request.path == path))
        return status, {}

    return serving(answer)


def test_the_write_after_which_a_server_stays_unavailable_is_named():
    spec = spec_of(READS | {"POST /mode": operation(record(), body=record())})
    with sealing("/mode") as server:
        report = run(spec, server, disposable=True, workers=1)
    assert (report.exit_code, report.findings) == (2, [])
    assert "became unavailable after POST /mode" in report.error


@pytest.mark.parametrize("path", ["/sys/seal", "/admin/maintenance", "/shutdown", "/hibernate"])
def test_what_may_disable_the_server_is_sent_last(path):
    spec = spec_of(READS | {f"POST {path}": {"responses": {"200": {"description": "OK"}}}})
    with sealing(path) as server:
        report = run(spec, server, disposable=True)
    assert set(statuses(report).values()) == {"passed"}
    assert report.exit_code == 0
