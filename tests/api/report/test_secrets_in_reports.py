"""No credential in any output."""

import base64
import json
import os
import subprocess
from dataclasses import replace
from urllib.parse import quote, quote_plus

import pytest
from hypothesis import given
from hypothesis import strategies as st

import assay
from assay.api.auth.masking import Secrets
from assay.api.report.privacy import may_be_secret
from assay.api.safety.recovery import finish
from tests.api.report.helpers import NAMES, raw, run
from tests.api.scenario.items import SPEC, WRITABLE, Items
from tests.small_servers import ASSAY, serving
from tests.small_specs import document, exchange, integer, listing, operation, record, spec_of, text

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
    left = Secrets([secret]).mask(encoded).replace("[masked]", "")
    assert len(left) <= (len(before) + len(after)) * 4 // 3 + 6


def test_a_secret_that_was_cut_short_is_still_hidden():
    secret = "0123456789abcdefghijklmnopqrstuvwxyz"
    assert Secrets([secret]).mask(f"bad value {secret[:25]}") == "bad value [masked]"
    assert Secrets([secret]).mask(f'"{secret[:9]}... is bad') == '"[masked]... is bad'


def test_a_complaint_about_a_password_is_not_taken_for_one():
    secrets, spec = Secrets(), spec_of({"POST /a": operation(record())})
    secrets.learn(exchange(spec, "POST /a", {"password": ["This field is required."]}, status=400))
    secrets.learn(exchange(spec, "POST /a", {"token": {"value": "issued-1234"}}))
    assert (
        secrets.mask("name: This field is required. issued-1234") == "name: This field is required. [masked]"
    )


def test_a_word_that_a_secret_begins_with_is_kept():
    assert Secrets(["password123"]).mask("it needs a password") == "it needs a password"


def test_a_value_from_a_variable_is_secret_whatever_its_name(tmp_path):
    spec = json.loads(json.dumps(SPEC))
    body = spec["paths"]["/items"]["post"]["requestBody"]["content"]["application/json"]
    body["schema"] = WRITABLE | {"properties": WRITABLE["properties"] | {"colour": text()}}
    spec["paths"]["/items/{id}"]["delete"]["parameters"] = [{"name": "via", "in": "query", "schema": text()}]
    (tmp_path / "spec.json").write_text(json.dumps(spec))
    (tmp_path / "assay.toml").write_text('[values."*"]\ncolour = "${ASSAY_A}"\nvia = "k-${ASSAY_B}"\n')
    variables = {
        "ASSAY_A": "Zq7Lm2Xw9Kd4",
        "ASSAY_B": "Hn5Bv3 Cx8Js1",
        "XDG_STATE_HOME": str(tmp_path / "state"),
    }
    items, journals = Items(), []

    def answer(asked):
        journals.extend(path.read_text() for path in (tmp_path / "state").rglob("*.jsonl"))
        return (500, {}) if asked.method == "PATCH" else items(asked)

    files = [word for name, file in NAMES.items() for word in (f"--{name}", file)]
    with serving(answer) as server:
        command = [ASSAY, "test", "spec.json", "--url", server.url, "--json", "--max-requests", "70", *files]
        ended = subprocess.run(
            command, cwd=tmp_path, env=os.environ | variables, capture_output=True, text=True
        )
    assert {"Zq7Lm2Xw9Kd4", "k-Hn5Bv3 Cx8Js1"} <= {
        a.field("colour") or a.query.get("via") for a in server.seen
    }
    assert "/items/" in "".join(journals)
    written = {file: (tmp_path / file).read_text() for file in NAMES.values()}
    for name, output in (written | {"json": ended.stdout, "journal": "".join(journals)}).items():
        assert "Zq7Lm2" not in output and "Hn5Bv3" not in output, name


def test_a_later_clean_up_fills_a_pinned_secret_in_again(tmp_path):
    spec = json.loads(json.dumps(SPEC))
    spec["paths"]["/items/{id}"]["delete"]["parameters"] = [
        {"name": "token", "in": "query", "schema": text()}
    ]
    items, deletes = Items(), {"work": False}

    def answer(asked):
        is_refused = not deletes["work"] or asked.query.get("token") != "Hn5Bv3/Cx8Js1"
        return (409, {}) if asked.method == "DELETE" and is_refused else items(asked)

    with serving(answer) as server:
        values = {"*": {"token": "Hn5Bv3/Cx8Js1"}}
        run(spec, server.url, tmp_path, values=values, max_requests=30)
        (journal,) = (tmp_path / "journal").iterdir()
        assert items.rows and "Hn5Bv3" not in journal.read_text()
        deletes["work"], options = True, assay.Options(url=server.url, journal_folder=journal.parent)
        with pytest.raises(assay.AssayError, match="needs the pinned value `token`"):
            finish(options)
        finish(replace(options, values=values))
    assert items.rows == {}


def test_the_python_api_shows_no_secret():
    spec = spec_of({"GET /account": operation(record(age=integer())), "GET /crash": operation(record())})
    with serving(careless) as server:
        options = assay.Options(url=server.url, wait=0.01, headers={"X-Api-Key": SECRETS[0]})
        events = list(assay.Job(assay.make_plan(spec), options))
    exchanges = [event.exchange for event in events if isinstance(event, assay.Answered)]
    shown = repr([events, [(e.request, e.headers, e.content) for e in exchanges]])
    assert "the cache failed" in shown
    assert [secret for secret in SECRETS[:5] if secret[:10] in shown] == []


@pytest.mark.parametrize("age", ["forty", ["forty"]], ids=["one field", "quoted whole"])
def test_other_peoples_records_are_shown_only_as_far_as_a_finding_needs(tmp_path, age):
    secret = {"password_hash": "x7Hq2LmZ5v", "api_keys": ["live9f8e7d6c5b"], "totp_seed": "JBSWY3DPEHPK"}
    personal = {"email": "dana@corp.test", "reference": "078-05-1120", "last_name": "Okonkwo"}
    person = {**secret, **personal, "diagnosis": "shingles", "age": age}
    rows = [{"id": n, "age": 1, "name": "x" * 200} for n in range(20)] + [
        person if age == "forty" else [person]
    ]
    with serving(lambda _: (200, rows)) as server:
        done = run(document({"GET /users": operation(listing(record(age=integer())))}), server.url, tmp_path)
    outputs = {name: done.text(name) for name in NAMES} | {"report": repr(done.report)}
    for name, output in outputs.items():
        private = ["x7Hq2", "live9f", "JBSWY", "dana@", "078-05", "Okonkwo", *["shingles"] * (name != "har")]
        assert [value for value in private if value in output] == [], name
    response = done.report.findings[0].chain[0].response
    assert '"diagnosis": "<string>"' in response and ("forty" in response) == (age == "forty")


def test_a_secret_in_anothers_record_is_hidden_whatever_its_field_is_called(tmp_path):
    rows = [{"id": "a1b2c3d4", "name": "wifi5ghz", "zugang": "https://x.test/in/Zk81hhQw0pLmv"}]
    rows[0]["config"] = json.dumps({"pager": "7c1f0b9e4d2a48e6b3a5f8d90c6e1b27"})
    spec = document({"GET /sites": operation(listing(record(id=text(), zugang=text(maxLength=5))))})
    with serving(lambda _: (200, rows)) as server:
        done = run(spec, server.url, tmp_path, max_requests=10)
    written = {name: done.path(name).read_text() for name in NAMES} | {"report": repr(done.report)}
    assert done.report.bugs and [name for name, output in written.items() if "Zk81hhQw" in output] == []
    assert "7c1f0b9e" not in written["har"]
    assert "a1b2c3d4" in written["har"] and "wifi5ghz" in written["har"]


@pytest.mark.parametrize(
    ("name", "value", "is_secret"),
    [
        ("recovery", "abcd-1234-efgh", True),
        ("auth", "admin:HUNTERtwo", True),
        ("ping_key", "5ec0e1aa-1111-4222-8333-a44455556666", True),
        ("label", "token 8Hh2kk91mmZq7", True),
        ("pin", 4821, True),
        ("project", "5ec0e1aa-1111-4222-8333-a44455556666", False),
        ("name", "Olympus BX5300", False),
        ("state", "waiting_for_review since 2026-01-02T10:00:00Z", False),
        ("stock", 4821, False),
    ],
)
def test_what_is_no_word_number_or_id_in_anothers_record_may_be_a_secret(name, value, is_secret):
    assert may_be_secret(name, value, lambda _: False) == is_secret
