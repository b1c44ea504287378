import base64
import copy
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from assay.api.http import recording as recorded
from assay.api.http.recording import RecordingError, read_har
from tests.small_specs import integer, listing, operation, query, record, spec_of, text

FORM = "application/x-www-form-urlencoded"
LOGIN = {"schema": record(age=integer(), password=text())}
SPEC = spec_of(
    {
        "GET /users": operation(
            record(),
            query("limit", integer()),
            query("active", {"type": "boolean"}),
            query("ids", listing(integer()), explode=False),
            query("tag", listing(text())),
            query("size", record(gt=integer()), style="deepObject"),
            {"name": "X-Page", "in": "header", "schema": integer()},
        ),
        "GET /users/me": operation(record()),
        "GET /users/{name}": operation(record()),
        "GET /users/{name}.{kind}": operation(record()),
        "GET /raw/{filepath}": operation(record()),
        "GET /invites/{token}": operation(record()),
        "GET /{page}": operation(record()),
        "POST /login": operation(
            record(), requestBody={"content": {FORM: LOGIN, "multipart/form-data": LOGIN}}
        ),
    },
    securitySchemes={"key": {"type": "apiKey", "in": "query", "name": "k"}},
)


def entry(path, method="GET", sent=None, post=None, **response):
    pairs = [{"name": name, "value": value} for name, value in (sent or {}).items()]
    url = path if ":" in path[:6] else f"https://api.example.com/api/v2{path}"
    return {
        "startedDateTime": "2024-05-01T12:00:00.000Z",
        "time": 250,
        "request": {"method": method, "url": url, "headers": pairs, "postData": post},
        "response": {"status": 200, "content": {"mimeType": "application/json", "text": "{}"}} | response,
    }


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("recorded") / "traffic.har"

    def read(*entries, **options):
        path.write_text(json.dumps({"log": {"entries": entries}}), encoding="utf-8-sig")
        return read_har(path, SPEC, **options)

    return read


def test_entries_are_matched_under_the_base_path(read):
    paths = ["/users/", "/users/me", "/users/a%2Fb", "/users/a.b.json", "/raw/src/a.py"]
    others = ["https://cdn.example.com/app.js?token=hunter2", "data:image/png;base64,AAAA", "/users/a/b"]
    recording = read(*map(entry, paths + others))
    assert [(e.operation.path, list(e.request.parameters.values())) for e in recording.exchanges] == [
        ("/users", []),
        ("/users/me", []),
        ("/users/{name}", ["a/b"]),
        ("/users/{name}.{kind}", ["a.b", "json"]),
        ("/raw/{filepath}", ["src/a.py"]),
    ]
    assert recording.base_url == "https://api.example.com/api/v2"
    assert recording.unmatched.total() == 3 and recording.unmatched["GET https://cdn.example.com/app.js"] == 1


def test_the_base_url_can_be_given(read):
    recording = read(
        entry("/users"), entry("http://old.example.com/users"), base_url="http://old.example.com"
    )
    assert [exchange.number for exchange in recording.exchanges] == [2]


def test_parameters_are_typed(read):
    target = "/users?limit=5&active=true&ids=1,x&tag=a+b&tag=c,d&size%5Bgt%5D=3"
    [exchange] = read(entry(target, sent={"x-page": "2"})).exchanges
    assert exchange.request.target == target
    assert list(exchange.request.parameters.values()) == [5, True, [1, "x"], ["a b", "c,d"], {"gt": 3}, 2]
    assert (exchange.started, exchange.seconds) == (1714564800, 0.25)


PARTS = "".join(
    f'--b\r\nContent-Disposition: form-data; name="{n}"\r\n\r\n{v}\r\n'
    for n, v in (("age", 3), ("password", "hunter2"))
)


@pytest.mark.parametrize(
    "post",
    [
        {"mimeType": "application/json", "text": '{"age": 3, "password": "hunter2"}'},
        {"mimeType": FORM, "text": "age=3&password=hunter2"},
        {
            "mimeType": FORM,
            "params": [{"name": "age", "value": "3"}, {"name": "password", "value": "hunter2"}],
        },
        {"mimeType": "multipart/form-data; boundary=b", "text": PARTS + "--b--\r\n"},
    ],
)
def test_bodies_are_decoded_without_their_secrets(read, post):
    recording = read(entry("/login", "POST", post=post))
    assert recording.exchanges[0].request.body == {"age": 3, "password": "[masked]"}
    assert "hunter2" not in repr(recording.exchanges[0].request) and recording.secrets == {"hunter2"}


def test_credentials_stay_out_of_the_request(read):
    headers = {"Authorization": "Bearer hunter1", "Cookie": "session=hunter2", "X-Own-Pass": "hunter3"}
    issued = {"headers": [{"name": "Set-Cookie", "value": "session=hunter6; Path=/"}]}
    recording = read(
        entry("https://me:hunter4@api.example.com/users?k=hunter5&limit=1", sent=headers, **issued)
    )
    [exchange] = recording.exchanges
    assert "hunter" not in repr((exchange, recording.base_url))
    assert exchange.request.target == "/users?limit=1"
    assert recording.secrets >= {"hunter1", "hunter2", "hunter5", "hunter6"}


def test_a_credential_in_the_path_is_masked(read):
    recording = read(entry("/invites/hunter2", status="200"))
    assert "hunter2" not in repr(recording.exchanges) and recording.secrets == {"hunter2"}


def test_content(read):
    encoded = {"text": base64.b64encode('{"a": "é"}'.encode()).decode(), "encoding": "base64"}
    entries = (
        entry("/users", content=encoded),
        entry("/users", content={"size": 90}),
        entry("/users", status=0),
    )
    decoded, unrecorded, unanswered = read(*entries).exchanges
    assert (decoded.json, decoded.error) == ({"a": "é"}, None)
    assert "does not hold the body" in unrecorded.error and "no answer" in unanswered.error


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (None, "`request` is missing"),
        ({"request": {"method": "GET", "url": 7}}, "`request.url` must be text"),
        (entry("/users", "GET /"), "`request.method` is not an HTTP method"),
        (entry("http://["), "its URL cannot be read"),
        (entry("/users?" + "a" * 20_000), "its URL is longer than"),
        (entry("/users", status="OK"), "`response.status` must be a whole number"),
        (
            entry("/users", content={"text": "é", "encoding": "base64"}),
            "`response.content.text` is not base64",
        ),
    ],
)
def test_a_malformed_entry_is_named_and_the_rest_kept(read, bad, message):
    recording = read(entry("/users"), bad, entry("/users"))
    assert [exchange.number for exchange in recording.exchanges] == [1, 3]
    [problem] = recording.problems
    assert f"entry 2 is skipped: {message}" in problem


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "not valid JSON"),
        (b"[]", "not a HAR file"),
        (b"[" * 9000, "too deeply"),
        (b" " * 9001, "may hold up to"),
    ],
    ids=range(4),
)
def test_an_unusable_file_is_refused(tmp_path, monkeypatch, content, message):
    monkeypatch.setattr(recorded, "MAX_HAR_BYTES", 9000)
    (tmp_path / "t.har").write_bytes(content)
    with pytest.raises(RecordingError, match=message):
        read_har(tmp_path / "t.har", SPEC)


def places(value):
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        yield value, key
        yield from places(item) if isinstance(item, dict | list) else ()


JUNK = st.sampled_from(
    [None, True, -1, 10**400, 1e308, [], [None], {}, "\ud800", "multipart/form-data"]
) | st.text(max_size=9)


@settings(max_examples=300)
@given(st.data())
def test_every_damaged_entry_is_accounted_for(read, data):
    post = {"mimeType": FORM, "text": "age=3", "params": [{"name": "age", "value": "3"}]}
    damaged = copy.deepcopy(entry("/login?k=1", "POST", {"Authorization": "Basic YTpi"}, post))
    holder, key = data.draw(st.sampled_from(list(places(damaged))))
    holder[key] = data.draw(JUNK)
    recording = read(entry("/users/me"), damaged)
    assert len(recording.exchanges) + len(recording.problems) + recording.unmatched.total() == 2
    assert recording.exchanges[0].number == 1


@pytest.mark.parametrize(
    "issued",
    [
        {"cookies": [{"name": "session", "value": "hunter2"}]},
        {"headers": [{"name": "Set-Cookie", "value": "theme=dark; Path=/\nsession=hunter2; Path=/"}]},
    ],
)
def test_a_session_cookie_is_a_secret_however_it_is_recorded(read, issued):
    assert read(entry("/users", **issued)).secrets == {"hunter2"}


def test_empty_text_beside_a_size_is_a_dropped_body(read):
    recording = read(*(entry("/users", content={"size": size, "text": ""}) for size in (90, 0)))
    assert [exchange.unrecorded for exchange in recording.exchanges] == [True, False]


def test_a_binary_request_body_is_read_as_assay_writes_it(read):
    post = {"mimeType": "image/png", "text": "/wA=", "_encoding": "base64"}
    assert read(entry("/login", "POST", post=post)).exchanges[0].request.content == b"\xff\0"


def test_a_body_that_the_recorder_cut_short_is_not_the_servers_fault(read):
    cut, whole = (
        {"mimeType": "application/json", "text": text, "size": 5000} for text in ('[{"id": 1', "[]")
    )
    exchanges = read(entry("/api/v1/users", content=cut), entry("/api/v1/users", content=whole)).exchanges
    assert [exchange.unrecorded for exchange in exchanges] == [True, False]
