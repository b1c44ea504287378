"""No credential in any output."""

import base64
import json
import subprocess
from urllib.parse import quote, quote_plus

import pytest
from hypothesis import given
from hypothesis import strategies as st

from assay.api.report.hiding import Hider
from tests.api.report.helpers import NAMES, raw
from tests.small_servers import ASSAY, serving
from tests.small_specs import document, exchange, integer, operation, record, spec_of, text

# Each has a core that no encoding but base64 changes, so a search for the core finds them all.
GIVEN = 'G1venCoreAAAA/+ "&<é'
ISSUED = "IssuedCoreBBBB/+=&<"
PASSWORD = "PasswordCoreCCCC/ &"
COOKIE = "CookieCoreDDDD1234"
IN_HEADER = "HeaderCoreEEEE1234"
PINNED = "PinnedCoreFFFF"
SECRETS = [GIVEN.replace("é", ""), ISSUED, PASSWORD, COOKIE, IN_HEADER, PINNED]


def in_base64(secret, before=""):
    return base64.b64encode(f"{before}{secret}".encode()).decode()


def forms(secret):
    escaped = json.dumps(secret)[1:-1]
    plain = [secret, quote(secret, safe=""), quote_plus(secret), escaped, escaped.replace("/", "\\/")]
    return plain + [in_base64(secret, before) for before in ("", "a", "ab", "user:")]


def careless(asked):
    """A server that repeats every secret, in every form, wherever it can."""
    told = " ".join(form for secret in SECRETS[:5] for form in forms(secret))
    headers = {"Set-Cookie": f"sid={COOKIE}; Path=/", "X-Auth-Token": IN_HEADER, "X-Debug": told}
    if asked.path == "/account":
        return 200, {"accessToken": ISSUED, "user": {"password": PASSWORD}, "age": told}, headers
    if asked.path == "/notes":
        return 422, {"detail": f"bad {asked.content.decode()} {told}"}, headers
    return 500, raw(f"the cache failed for {told}".encode()), headers | {"content-type": "text/plain"}


@pytest.fixture(scope="module")
def outputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("careless")
    sign = record(signing_secret=text()) | {"required": ["signing_secret"]}
    spec = document(
        {
            "GET /account": operation(record(age=integer(), accessToken=text())),
            "GET /crash": operation(record()),
            "POST /notes": operation(record(), body=sign),
        }
    )
    (folder / "spec.json").write_text(json.dumps(spec))
    (folder / "assay.toml").write_text(f'[values."*"]\nsigning_secret = "{PINNED}"\n')
    files = [word for name, file in NAMES.items() for word in (f"--{name}", file)]
    found = {}
    with serving(careless) as server:
        command = [ASSAY, "test", "spec.json", "--url", server.url, "--disposable"]
        command += ["-H", f"X-Api-Key: {SECRETS[0]}", "--max-requests", "40"]
        for name, more in (("json", ["--json"]), ("terminal", ["--verbose", *files])):
            ended = subprocess.run([*command, *more], cwd=folder, capture_output=True, text=True)
            assert ended.returncode == 1, ended.stderr
            found[name] = ended.stdout + ended.stderr
    assert any(PINNED.encode() in asked.content for asked in server.seen)
    return found | {name: (folder / file).read_text() for name, file in NAMES.items()}


@pytest.mark.parametrize("name", ["json", "terminal", *NAMES])
def test_no_output_has_a_secret_in_any_form(outputs, name):
    output = outputs[name]
    assert "masked" in output
    for secret in SECRETS:
        traces = [secret[:10], *(in_base64(secret, before)[4:16] for before in ("", "a", "ab"))]
        assert [trace for trace in traces if trace in output] == []


def test_the_demo_s_own_password_and_tokens_are_in_no_file(shop_run):
    secrets = list(shop_run.job.secrets)
    assert shop_run.job.runner.names.password in secrets
    for name in NAMES:
        assert [secret for secret in secrets if len(secret) > 8 and secret in shop_run.text(name)] == []


@given(st.text(min_size=10, max_size=40), st.binary(max_size=5), st.binary(max_size=5))
def test_a_secret_cannot_be_read_from_base64_wherever_it_starts(secret, before, after):
    encoded = base64.b64encode(before + secret.encode() + after).decode()
    left = Hider([secret]).mask(encoded).replace("[masked]", "")
    assert len(left) <= (len(before) + len(after)) * 4 // 3 + 6


def test_a_secret_that_was_cut_short_is_still_hidden():
    secret = "0123456789abcdefghijklmnopqrstuvwxyz"
    assert Hider([secret]).mask(f"bad value {secret[:25]}") == "bad value [masked]"
    assert Hider([secret]).mask(f'"{secret[:9]}... is bad') == '"[masked]... is bad'


def test_a_complaint_about_a_password_is_not_taken_for_one():
    hider, spec = Hider(), spec_of({"POST /a": operation(record())})
    hider.learn(exchange(spec, "POST /a", {"password": ["This field is required."]}, status=400))
    hider.learn(exchange(spec, "POST /a", {"token": {"value": "issued-1234"}}))
    assert hider.mask("name: This field is required. issued-1234") == "name: This field is required. [masked]"


def test_a_word_that_a_secret_begins_with_is_kept():
    assert Hider(["password123"]).mask("it needs a password") == "it needs a password"
