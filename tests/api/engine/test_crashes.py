"""The cause that a server's message names."""

import pytest

from assay.api.engine.crashes import root_message


@pytest.mark.parametrize(
    ("signature", "cause"),
    [
        ("… error occurred: * missing data fields", "missing data fields"),
        ("CreateIssue: newIssue: database table is locked", "database table is locked"),
        ("OperationalError: unrecognized token: …') ORDER BY id", "OperationalError: unrecognized token"),
        ("ValueError: math domain error", "ValueError: math domain error"),
        ("GetUser: not found", "GetUser: not found"),
        ("badge with slug … doesn't exist", "badge with slug … doesn't exist"),
        ("key … not found", "key … not found"),
    ],
)
def test_callers_and_quoted_values_are_left_out_while_enough_remains(signature, cause):
    assert root_message(signature) == cause
