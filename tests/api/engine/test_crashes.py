"""The cause that a server's message names."""

import pytest

from assay.api.engine.crashes import root_message
from tests.small_servers import run, serving
from tests.small_specs import operation, query, record, spec_of, text


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        ("1 error occurred: * missing data fields", "missing data fields"),
        ("CreateIssue: newIssue: database table is locked", "database table is locked"),
        (
            "Unable to save the file: shop/7 Error: exec: the disk is full Stdout: Stderr:",
            "the disk is full",
        ),
        (
            'OperationalError: unrecognized token: "\'x") ORDER BY id',
            "OperationalError: unrecognized token",
        ),
        ("ValueError: math domain error", "ValueError: math domain error"),
        ("GetUser: not found", "GetUser: not found"),
        ("fork/exec /opt/v2/git: invalid argument: Stderr:", "fork/exec: invalid argument"),
        ("badge with slug \x00 doesn't exist", "badge with slug … doesn't exist"),
        ("user does not exist [uid: 0, name: ann]", "user does not exist"),
        ("user does not exist [uid: 0, name: annxxxxxx", "user does not exist"),
        ("no such column: badge.slug", "no such column: badge.slug"),
        ("no such table: pets (Background on this error at: https://example.com/e3)", "no such table: pets"),
        ("the queue is closed. Quote this to our staff: 4711", "the queue is closed"),
    ],
)
def test_callers_and_values_are_left_out_while_enough_remains(message, cause):
    assert root_message(message) == cause


def titles(paths, answer):
    spec = spec_of({f"GET {path}": operation(record()) for path in ("/ping", *paths)})
    with serving(lambda request: (200, {}) if request.path == "/ping" else answer(request)) as server:
        return {finding.title: len(finding.cases) for finding in run(spec, server).bugs}


def test_one_action_that_never_works_is_one_bug_for_all_resources():
    assert titles(["/cats/report", "/dogs/report", "/dogs/summary"], lambda _: (500, {})) == {
        "GET …/report answers 500 for several resources": 2,
        "GET /dogs/summary answers 500": 1,
    }


def test_one_error_is_one_bug_however_its_callers_wrap_it():
    def answer(request):
        return 500, {"message": f"could not list the {request.path[1:]}: query: the pool is exhausted"}

    assert titles(["/cats", "/dogs"], answer) == {"Server error: the pool is exhausted": 2}


def test_the_errors_of_one_call_in_one_operation_are_one_bug():
    def answer(request):
        errors = {"since": "that revision is unknown", "until": "the object is damaged"}
        said = [error for name, error in errors.items() if name in request.query]
        return (500, {"message": f"running git log: {said[0]}"}) if said else (200, {})

    spec = spec_of({"GET /log": operation(record(), query("since", text()), query("until", text()))})
    with serving(answer) as server:
        assert len(run(spec, server).bugs) == 1


def test_a_short_error_is_found_at_the_end_of_a_longer_one():
    said = {"/cats": "no tenant", "/dogs": "failed to look up the account: no tenant"}
    found = titles(said, lambda request: (500, {"message": said[request.path]}))
    assert found == {"Server error: no tenant": 2}
