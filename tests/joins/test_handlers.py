import json

import pytest

from assay import demo, scan
from assay.joins.handlers import handlers_of, rank_by_exposure
from tests.small_servers import command
from tests.small_specs import operation, record, spec_of

FLASK = """
import os, subprocess
from flask import Blueprint, Flask, request

app, tools = Flask(__name__), Blueprint("tools", __name__, url_prefix="/api/v2")

def look_up(name):
    return app.db.execute("SELECT * FROM users WHERE name = '" + name + "'")

@tools.post("/ping/<host>")
def ping(host):
    os.system("ping " + host)

@tools.get("/users")
def users():
    look_up(request.args["name"])

@tools.get("/me")
def me():
    look_up(request.args["name"])

@tools.get("/health")
def health():
    look_up("monitor")

@app.get("/debug")
def debug():
    eval(request.args["code"])

app.register_blueprint(tools)
"""


def scanned(folder, source):
    (folder / "app.py").write_text(source)
    return scan.scan([folder], scan.Options(fixes=False, cache=False))


def test_findings_name_their_operations_and_the_open_ones_come_first(tmp_path):
    secured, public = operation(record(), security=[{"key": []}]), operation(record())
    spec = spec_of(
        {
            "POST /ping/{name}": secured,
            "GET /me": secured,
            "GET /users": public,
            "GET /health": public,
            "GET /gone": public,
        }
    )
    report = scanned(tmp_path, FLASK)
    rank_by_exposure(report, spec)
    assert [(finding.cwe, list(map(str, finding.entrances))) for finding in report.findings] == [
        (89, ["GET /users (no login)", "GET /me (needs a login)"]),
        (78, ["POST /ping/{name} (needs a login)"]),
        (94, []),
    ]
    assert report.unserved == ["GET /gone"]


@pytest.mark.parametrize(
    ("source", "described"),
    [
        (
            "from fastapi import FastAPI\napp = FastAPI()\n"
            "@app.get('/pets/{key:int}/')\ndef read_pet(key): ...",
            {},
        ),
        (
            "from django.urls import path\ndef read_pet(request, pk): ...\n"
            "urlpatterns = [path('pets/<int:pk>', read_pet)]",
            {},
        ),
        ("def read_pet(id): ...", {"operationId": "app.read_pet"}),
        ("def read_pet(id): ...", {"operationId": "readPet", "x-openapi-router-controller": "app"}),
    ],
)
def test_a_handler_is_found_by_its_route_or_its_operation_id(tmp_path, source, described):
    spec = spec_of(
        {"GET /v1/pets/{id}": operation(record(), **described), "GET /v1/owls/{id}": operation(record())}
    )
    served = handlers_of(spec, scanned(tmp_path, source))
    assert {op.label: [f.name for f in functions] for op, functions in served.items()} == {
        "GET /v1/pets/{id}": ["read_pet"]
    }


def test_a_crash_points_at_its_handler_and_at_the_flow_behind_it(tmp_path):
    demo.copy(tmp_path)
    with demo.serve(faults=["injection"]) as shop:
        words = [
            "openapi.yaml",
            "--url",
            shop.url,
            "--include",
            "^/products$",
            "--source",
            ".",
            "--sarif",
            "a.sarif",
        ]
        done = command("test", *words, cwd=tmp_path)
    lines = (tmp_path / "shop.py").read_text().splitlines()
    line = next(
        number for number, text in enumerate(lines, 1) if text.startswith('@route("GET", "/products",')
    )
    assert f"shop.py:{line}" in done.stdout and "PYTHON-SQLI-001" in done.stdout
    result = json.loads((tmp_path / "a.sarif").read_text())["runs"][0]["results"][0]
    places = [*result["locations"], *result["relatedLocations"]]
    assert {"shop.py", "store.py"} <= {
        place["physicalLocation"]["artifactLocation"]["uri"] for place in places
    }
    (finding,) = json.loads(command("scan", ".", "--spec", "openapi.yaml", "--json", cwd=tmp_path).stdout)[
        "findings"
    ]
    assert finding["operations"] == [{"operation": "GET /products", "needs_login": False}]
