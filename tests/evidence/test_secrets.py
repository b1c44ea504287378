import pytest

from assay.evidence.redactor import mask, without_secrets
from assay.evidence.secrets import MASK, is_personal_name, is_secret_name, may_hold_secret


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


def test_names_that_may_hold_a_secret():
    assert all(
        map(
            may_hold_secret,
            ["password_hash", "api_keys", "tokens", "secretValue", "totp_seed", "license_key"],
        )
    )
    assert not any(
        map(may_hold_secret, ["keys", "sort_key", "token_type", "nextPageToken", "password_policy", "hash"])
    )


def test_personal_names():
    assert all(map(is_personal_name, ["email", "firstName", "phone_numbers", "date_of_birth", "ssn"]))
    assert not any(map(is_personal_name, ["name", "email_enabled", "address_type"]))


@pytest.mark.parametrize(
    "pair",
    [
        {"name": "DB_PASSWORD", "value": "X9y"},
        {"Key": "stripe.api_key", "Value": "X9y"},
        ["Authorization", "X9y"],
    ],
)
def test_a_secret_whose_name_stands_beside_it(pair):
    found, public = [], [{"name": "DB_HOST", "value": "db"}, ["password", "email"]]
    assert "X9y" not in str(without_secrets({"env": [pair]}, found))
    assert (without_secrets(public, found), found) == (public, ["X9y"])


def test_values_under_secret_names_are_taken_out():
    found = []
    cleaned = without_secrets({"user": {"name": "ann", "password": "hunter2"}, "token": None}, found)
    assert (cleaned, found) == ({"user": {"name": "ann", "password": MASK}, "token": None}, ["hunter2"])


@pytest.mark.parametrize(
    "beside", [{"key": "STRIPE_KEY"}, {"key": "x", "masked": True}, {"type": "SecureString"}]
)
def test_a_value_that_its_record_marks_as_secret(beside):
    assert without_secrets(beside | {"value": "X9y"}, [])["value"] == "[masked]"


@pytest.mark.parametrize(
    "text",
    [
        "Protocol=https;AccountName=x;AccountKey={}==",
        "https://files.acme.io/a.csv?sv=2020&sig={}",
        "https://hooks.chat.io/services/T01/B02/{}",
        "https://chat.io/api/webhooks/1234/{}",
    ],
)
def test_a_secret_inside_a_connection_string_or_an_address(text):
    assert "Zq81" not in mask(text.format("Zq81sEcr3tVal77Zq81"))


def test_a_short_word_for_a_password_counts_at_the_end_of_a_name():
    assert [may_hold_secret(name) for name in ("smtp_pass", "dbPw", "pass_rate")] == [True, True, False]
