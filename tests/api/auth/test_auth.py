import base64
import json
from urllib.parse import parse_qsl

import pytest

from assay import Login, OAuth2
from assay.api.report.document import report_json
from tests.small_servers import run, serving
from tests.small_specs import operation, record, spec_of

SECRET = "s3cret-of-the-user"
BASIC = "Basic " + base64.b64encode(f"ann:{SECRET}".encode()).decode()
BEARER = {"type": "http", "scheme": "bearer"}


def secured(scheme, *paths):
    described = operation(record(), security=[{"main": []}])
    return spec_of(
        {f"GET {path}": described for path in paths or ["/notes"]}, securitySchemes={"main": scheme}
    )


def key(where, name):
    return {"type": "apiKey", "in": where, "name": name}


@pytest.mark.parametrize(
    ("scheme", "options", "accepts"),
    [
        (
            BEARER,
            {"headers": {"authorization": f"Bearer {SECRET}"}},
            lambda r: r.headers.get("authorization") == f"Bearer {SECRET}",
        ),
        (
            {"type": "http", "scheme": "basic"},
            {"auth": ("ann", SECRET)},
            lambda r: r.headers.get("authorization") == BASIC,
        ),
        (key("header", "X-Pass"), {"api_key": SECRET}, lambda r: r.headers.get("x-pass") == SECRET),
        (key("query", "pass"), {"api_key": SECRET}, lambda r: r.query.get("pass") == SECRET),
        (key("cookie", "sid"), {"api_key": SECRET}, lambda r: r.headers.get("cookie") == f"sid={SECRET}"),
    ],
)
def test_given_credentials_are_sent_and_never_shown(scheme, options, accepts):
    def answer(request):
        if not accepts(request):
            return 401, {}
        return (
            (200, {})
            if request.path == "/notes"
            else (500, {"error": f"bad {request.target} {request.headers}"})
        )

    with serving(answer) as server:
        report = run(secured(scheme, "/notes", "/crash"), server, **options)
    assert (report.reached, len(report.bugs)) == (1, 1)
    assert SECRET not in json.dumps(report_json(report))
    assert BASIC[6:] not in json.dumps(report_json(report))


@pytest.mark.parametrize(
    ("oauth2", "wanted"),
    [
        (
            OAuth2("password", username="ann", password=SECRET),
            {"grant_type": "password", "username": "ann", "password": SECRET},
        ),
        (
            OAuth2(client_id="app", client_secret=SECRET),
            {"grant_type": "client_credentials", "client_id": "app", "client_secret": SECRET},
        ),
    ],
)
def test_oauth2_asks_the_target_and_never_the_host_in_the_spec(oauth2, wanted):
    flow = {"tokenUrl": "https://elsewhere.invalid/oauth/token", "scopes": {}}

    def answer(request):
        if request.path == "/oauth/token":
            good = dict(parse_qsl(request.content.decode())) == wanted
            return (200, {"access_token": "issued-token"}) if good else (401, {})
        return (200 if request.headers.get("authorization") == "Bearer issued-token" else 401), {}

    with serving(answer) as server:
        spec = secured({"type": "oauth2", "flows": {"password": flow, "clientCredentials": flow}})
        assert run(spec, server, oauth2=oauth2).exit_code == 0


@pytest.mark.parametrize("lasts", [2, 0])
def test_a_configured_login_is_repeated_when_its_session_expires(lasts):
    def answer(request):
        if request.path == "/enter":
            uses.append(0)
            return 200, {}, {"Set-Cookie": f"sid=session-{len(uses)}; HttpOnly"}
        if request.headers.get("cookie") != f"sid=session-{len(uses)}" or (
            len(uses) == 1 and uses[0] >= lasts
        ):
            return 401, {}
        uses[-1] += 1
        return 200, {}

    uses = []
    with serving(answer) as server:
        spec = secured(key("cookie", "sid"), "/a", "/b", "/c", "/d")
        report = run(spec, server, login=Login("/enter", {"password": SECRET}))
    assert (report.reached, report.exit_code, len(uses)) == (4, 0, 2)


def test_wrong_credentials_are_named_within_a_few_requests():
    with serving(lambda _: (401, {"detail": "Token has expired"})) as server:
        report = run(secured(BEARER, *(f"/list{n}" for n in range(50))), server, api_key=SECRET)
    assert report.exit_code == 2
    assert "rejects the credentials" in report.error and "Token has expired" in report.error
    assert len(server.seen) < 15


def test_the_request_that_ended_the_credentials_is_named():
    def answer(request):
        return (200 if "authorization" in request.headers and "POST /b" not in server.lines[:-1] else 401), {}

    described = operation(record(), security=[{"main": []}])
    labels = ("GET /a", "POST /b", "GET /c", "GET /d", "GET /e")
    spec = spec_of(dict.fromkeys(labels, described), securitySchemes={"main": BEARER})
    with serving(answer) as server:
        report = run(spec, server, api_key=SECRET, disposable=True)
    assert "stopped working after POST /b" in report.error


def test_a_redirect_to_another_origin_is_not_followed():
    with (
        serving(lambda _: (200, {})) as other,
        serving(lambda _: (302, None, {"Location": f"{other.url}/notes"})) as server,
    ):
        report = run(secured(BEARER), server, api_key=SECRET)
    assert (other.seen, report.exit_code) == ([], 2)
