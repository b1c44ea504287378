import json
import logging
import runpy
import shutil
import time
from pathlib import Path

import pytest
from fastapi import BackgroundTasks, FastAPI

import assay
from tests.notes import OPERATIONS
from tests.small_servers import bugs, command
from tests.small_specs import document, operation, record, spec_of


@pytest.fixture
def project(tmp_path):
    shutil.copytree(Path(__file__).parents[1] / "apps", tmp_path, dirs_exist_ok=True)
    operations = {label: one for label, one in OPERATIONS.items() if label != "GET /notes"}
    (tmp_path / "spec.json").write_text(
        json.dumps(document(operations | {"GET /ratio": operation(record())}))
    )
    return tmp_path


@pytest.mark.parametrize(
    "app", ["fastapi_notes:app", "flask_notes:create_app()", "django_notes:wsgi", "django_notes:asgi"]
)
def test_an_application_is_tested_in_process_and_its_crash_has_a_traceback(project, app):
    done = command("test", "--app", app, "--json", cwd=project)
    report = json.loads(done.stdout)
    assert (done.returncode, report["summary"]["reached"], report["leftovers"]) == (1, 3, [])
    (case,) = [
        c for f in report["findings"] for c in f["cases"] if f["kind"] == "bug" and "ratio" in c["operation"]
    ]
    lines = case["traceback"].splitlines()
    assert f'File "{app.partition(":")[0]}.py"' in lines[1] and lines[1].endswith("in ratio")
    assert lines[-1] == "ZeroDivisionError: division by zero"


def test_the_lifespan_ends_after_the_clean_up_and_a_report_replays_only_in_process(project):
    done = command("test", "--app", "fastapi_notes:app", "--json", cwd=project)
    assert (project / "stopped").read_text() == "0"
    (project / "report.json").write_text(done.stdout)
    assert "Still there" in command("replay", "report.json", "--app", "fastapi_notes:app", cwd=project).stdout
    assert "Pass --app" in command("replay", "report.json", cwd=project).stderr


FAILING_START = """
from contextlib import asynccontextmanager
from fastapi import FastAPI
@asynccontextmanager
async def lifespan(_):
    raise OSError("no database")
    yield
app = FastAPI(lifespan=lifespan)
"""


@pytest.mark.parametrize(
    ("source", "target", "said"),
    [
        ("\nimport nowhere", "bad:app", "bad.py:2: ModuleNotFoundError: No module named 'nowhere'"),
        ("def (", "bad:app", "bad.py:1: SyntaxError"),
        ("raise SystemExit('no settings')", "bad:app", "bad.py:1: SystemExit: no settings"),
        ("", "bad:app", "has no attribute 'app'"),
        ("", "bad", "MODULE:NAME"),
        ("def make(a, b): raise KeyError(a + b)", "bad:make('x:', b='y')", "KeyError: 'x:y'"),
        ("app = 3", "bad:app", "not an ASGI or WSGI application"),
        ("def make(): ...", "bad:make", "write `make()`"),
        (FAILING_START, "bad:app", "did not start: bad.py:6: OSError: no database"),
        ("raise OSError('no postgres://ann:Hunter2Pw@db')", "bad:app", "postgres://ann:[masked]@db"),
        ("def app(e, start): start('404 No', []); return []", "bad:app", "serves no spec"),
    ],
)
def test_an_application_that_cannot_be_used_is_refused_with_its_cause(tmp_path, source, target, said):
    (tmp_path / "bad.py").write_text(source)
    done = command("test", "--app", target, cwd=tmp_path)
    assert (done.returncode, "Traceback" in done.stderr) == (2, False)
    assert said in " ".join(done.stderr.split())


FAILING_STOP = """
from contextlib import asynccontextmanager
from fastapi import FastAPI
@asynccontextmanager
async def lifespan(_):
    yield
    raise OSError("nothing was saved")
app = FastAPI(lifespan=lifespan)
app.get("/ping")(lambda: {})
"""


def test_a_shutdown_that_fails_is_reported_with_the_rest(tmp_path):
    (tmp_path / "bad.py").write_text(FAILING_STOP)
    done = command("test", "--app", "bad:app", "--json", cwd=tmp_path)
    report = json.loads(done.stdout)
    assert (done.returncode, report["summary"]["reached"]) == (2, 1)
    assert report["error"] == "The application did not shut down: bad.py:7: OSError: nothing was saved."
    plan = assay.make_plan(spec_of({"GET /ping": operation(record())}))
    app = runpy.run_path(str(tmp_path / "bad.py"))["app"]
    assert "nothing was saved" in assay.run(plan, assay.Options(app=app)).error


def hanging_wsgi(environ, start_response):
    while environ["PATH_INFO"] == "/slow":
        time.sleep(0.01)
    start_response("200 OK", [("content-type", "application/json")])
    return [b"{}"]


async def hanging_asgi(scope, receive, send):
    await receive()
    if scope["path"] == "/slow":
        await receive()
    await send(
        {"type": "http.response.start", "status": 200, "headers": [(b"content-type", b"application/json")]}
    )
    await send({"type": "http.response.body", "body": b"{}"})


@pytest.mark.parametrize("app", [hanging_wsgi, hanging_asgi])
def test_a_handler_that_never_returns_is_a_finding(app):
    spec = spec_of({"GET /quick": operation(record()), "GET /slow": operation(record())})
    report = assay.run(assay.make_plan(spec), assay.Options(app=app, timeout=0.5, wait=0.01))
    assert (bugs(report), report.reached) == ({("answers", "GET /slow")}, 1)


def test_a_crash_after_the_answer_is_a_bug_and_a_handled_exception_is_not():
    app = FastAPI()

    @app.get("/later")
    def later(tasks: BackgroundTasks):
        tasks.add_task(lambda: 1 / 0)
        return {}

    @app.get("/handled")
    def handled():
        logging.getLogger("app").error("recovered", exc_info=KeyError())
        return {}

    spec = spec_of({"GET /later": operation(record()), "GET /handled": operation(record())})
    report = assay.run(assay.make_plan(spec), assay.Options(app=app, wait=0.01))
    assert bugs(report) == {("no_server_error", "GET /later")}
    assert report.bugs[0].cases[0].traceback.endswith("ZeroDivisionError: division by zero")


def test_a_redirect_to_https_stays_in_the_process_and_is_named(tmp_path):
    (tmp_path / "secure.py").write_text(
        "from fastapi import FastAPI\n"
        "from fastapi.middleware.httpsredirect import HTTPSRedirectMiddleware\n"
        "app = FastAPI()\n"
        "app.add_middleware(HTTPSRedirectMiddleware)\n"
        "app.get('/a')(lambda: {})\n"
    )
    done = command("test", "--app", "secure:app", cwd=tmp_path)
    assert (done.returncode, "redirects to https://localhost" in " ".join(done.stderr.split())) == (2, True)
