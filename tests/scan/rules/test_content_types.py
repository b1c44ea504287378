"""Cross-site scripting is certain only where the response is known to stay HTML."""

import pytest

from assay.scan import Options, scan

HEAD = """
import other
from flask import Blueprint, Flask, Response, after_this_request, make_response, request
from werkzeug.datastructures import Headers
app = Flask(__name__)
pages = Blueprint("pages", __name__)
api = Blueprint("api", __name__)
"""
VIEW = "@pages.route('/')\ndef view():\n    body = '<p>' + request.args['q']\n    {}\n"
PLAIN = "def plain(r):\n    r.mimetype = 'text/plain'\n    return r\n"
PAIRS = "[('X-A', 'b'), ('content-type', '{}')]"


@pytest.fixture
def confidences(tmp_path, tmp_path_factory, monkeypatch):
    monkeypatch.setenv("ASSAY_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))

    def scanned(before="", ending="return body", **others):
        for name, text in {"app": HEAD + before + VIEW.format(ending), **others}.items():
            (tmp_path / f"{name}.py").write_text(text)
        findings = scan([tmp_path], Options(fixes=False, base=tmp_path)).findings
        return [finding.confidence for finding in findings if finding.cwe == 79]

    return scanned


@pytest.mark.parametrize(("stated", "expected"), [("text/plain", []), ("text/html", ["high"])])
@pytest.mark.parametrize(
    "ending",
    [
        "return body, 200, {}",
        "return body, {}",
        "return body, 200, tuple({})",
        "return body, 200, Headers({})",
        "return make_response(body, 200, {})",
        "return make_response((body, {}))",
        "return Response(body, headers={})",
        "r = make_response(body); r.headers.extend({}); return r",
    ],
)
def test_headers_may_be_pairs(confidences, ending, stated, expected):
    assert confidences(ending=ending.format(PAIRS.format(stated))) == expected


@pytest.mark.parametrize(("headers", "expected"), [("other.headers()", "medium"), ("[('A', 'b')]", "high")])
@pytest.mark.parametrize("ending", ["return body, 200, {}", "return make_response(body, 200, {})"])
def test_headers_that_were_not_seen_are_a_doubt(confidences, ending, headers, expected):
    assert confidences(ending=ending.format(headers)) == [expected]


@pytest.mark.parametrize(
    ("statement", "expected"),
    [
        ("r.mimetype = 'text/plain'", "medium"),
        ("r.headers['Content-Type'] = 'application/json'", "medium"),
        ("r.headers.set('content-type', 'text/plain')", "medium"),
        ("r.headers.update({'Content-Type': 'text/plain'})", "medium"),
        ("r.headers.extend(other.HEADERS)", "medium"),
        ("other.finish(r)", "medium"),
        ("return Response(r.data, mimetype='text/plain')", "medium"),
        ("pass", "high"),
        ("r.content_type = 'text/html; charset=utf-8'", "high"),
        ("r.headers['X-Content-Type-Options'] = 'nosniff'", "high"),
        ("r.headers.add('Access-Control-Allow-Headers', 'Content-Type')", "high"),
        ("print(r.mimetype, r.headers['Content-Type'])", "high"),
    ],
)
def test_a_hook_is_a_doubt_if_it_may_set_the_type(confidences, statement, expected):
    assert confidences(f"@app.after_request\ndef last(r):\n    {statement}\n    return r\n") == [expected]


@pytest.mark.parametrize(
    ("before", "expected"),
    [
        ("@pages.after_request\n" + PLAIN, "medium"),
        ("@api.after_request\n" + PLAIN, "high"),
        ("api.register_blueprint(pages)\n@api.after_request\n" + PLAIN, "medium"),
        ("@api.after_app_request\n" + PLAIN, "medium"),
        (PLAIN + "app.after_request(plain)\n", "medium"),
        (PLAIN + "def create(app):\n    app.after_request(plain)\n", "medium"),
        ("app.after_request(lambda r: other.finish(r))\n", "medium"),
        ("import hooks\napp.after_request(hooks.plain)\n", "medium"),
        (PLAIN + "def another():\n    after_this_request(plain)\n", "high"),
    ],
)
def test_a_hook_counts_for_the_views_that_it_follows(confidences, before, expected):
    assert confidences(before, hooks=PLAIN) == [expected]


def test_a_view_may_register_its_own_hook(confidences):
    assert confidences(PLAIN, "after_this_request(plain); return body") == ["medium"]


def test_a_rescan_sees_a_hook_change_in_another_file(confidences):
    hook = "from app import app\n@app.after_request\n" + PLAIN
    assert confidences(hooks="") == ["high"]
    assert confidences(hooks=hook) == ["medium"]
    assert confidences(hooks=hook.replace("text/plain", "text/html")) == ["high"]
