import pytest

from assay.evidence.secrets import MASK, is_secret_name, mask, without_secrets


@pytest.mark.parametrize(
    "text",
    [
        "Authorization: Bearer hunter2hunter2",
        '{"password": "a hunter2"}',
        r'"{\"client_secret\":\"hunter2\"}"',
        "GET /x?api_key=hunter2&y=1",
        "postgres://me:hunter2@db.example.com/x",
        "TOKEN = 'hunter2'",
        "eyJhunter2hunter2.hunter2hunter2.abc",
        "-----BEGIN RSA PRIVATE KEY-----\nhunter2\n-----END RSA PRIVATE KEY-----",
    ],
)
def test_credentials_are_recognised_by_shape(text):
    assert "hunter2" not in mask(text) and MASK in mask(text)


@pytest.mark.parametrize(
    "text", ["Basic authentication is used.", "password (string): The secret word.", "pageToken=CAUQAA"]
)
def test_prose_about_credentials_is_kept(text):
    assert mask(text) == text


def test_a_known_secret_is_masked_however_it_is_escaped():
    assert mask('p"w d/é p\\"w d/\\u00e9 p%22w%20d%2F%C3%A9', ['p"w d/é']) == f"{MASK} {MASK} {MASK}"


def test_names():
    assert all(map(is_secret_name, ["X-Api-Key", "accessToken", "new_password", "Authorization"]))
    assert not any(map(is_secret_name, ["key", "pageToken", "next_token", "token_count", "author"]))


def test_values_under_secret_names_are_taken_out():
    found = []
    cleaned = without_secrets({"user": {"name": "ann", "password": "hunter2"}, "token": None}, found)
    assert (cleaned, found) == ({"user": {"name": "ann", "password": MASK}, "token": None}, ["hunter2"])
