"""Small projects whose own fixtures give the application and the login. In each, PATCH loses `stars`."""

import json
import os
import subprocess
from xml.etree import ElementTree

from tests.small_specs import document, integer, listing, operation, record, text

STARS = integer(minimum=0, maximum=5)
NOTE, WRITABLE = record(id=integer(), title=text(), stars=integer()), record(title=text(), stars=STARS)
SPEC = document(
    {
        "POST /notes": operation(NOTE, body=WRITABLE | {"required": ["title"]}),
        "GET /notes": operation(listing(NOTE)),
        "GET /notes/{id}": operation(NOTE),
        "PATCH /notes/{id}": operation(NOTE, body=WRITABLE),
        "DELETE /notes/{id}": operation(record()),
        "POST /reset": operation(record()),
    }
)
OUTCOMES = {
    "POST /notes": "passed",
    "GET /notes": "passed",
    "GET /notes/{id}": "passed",
    "PATCH /notes/{id}": "failure",
    "DELETE /notes/{id}": "passed",
    "POST /reset": "skipped",
}

FASTAPI = """
from itertools import count
import pytest
from fastapi import Depends, FastAPI, HTTPException
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.security import HTTPBearer
from fastapi.testclient import TestClient
from pydantic import BaseModel, Field
from assay.testing import each_operation

app, ids = FastAPI(), count(1)
app.add_exception_handler(RequestValidationError, lambda *_: JSONResponse({}, 422))

def database():
    raise RuntimeError("only the fixture has a database")

def notes_of(bearer=Depends(HTTPBearer()), notes=Depends(database)):
    if bearer.credentials != "tok-12345678":
        raise HTTPException(401)
    return notes

def find(id: int, notes=Depends(notes_of)):
    if id not in notes:
        raise HTTPException(404)
    return notes[id]

class New(BaseModel):
    title: str = Field(max_length=50)
    stars: int = 0

class Change(BaseModel):
    stars: int = Field(0, ge=0, le=5)

@app.post("/token", include_in_schema=False)
def token_(): return "tok-12345678"
@app.post("/notes", status_code=201)
def create(new: New, notes=Depends(notes_of)):
    return notes.setdefault(number := next(ids), {"id": number, **new.model_dump()})
@app.get("/notes")
def index(notes=Depends(notes_of)): return list(notes.values())
@app.get("/notes/{id}")
def read(note=Depends(find)): return note
@app.patch("/notes/{id}")
def change(change: Change, note=Depends(find)): return note | change.model_dump(exclude_unset=True)
@app.delete("/notes/{id}")
def delete(note=Depends(find), notes=Depends(notes_of)): return notes.pop(note["id"])
@app.post("/reset")
def reset(notes=Depends(notes_of)): notes.clear()

@pytest.fixture
def wired():
    notes = {0: {"id": 0, "title": "ours", "stars": 4}}
    app.dependency_overrides[database] = lambda: notes
    yield app
    assert list(notes) == [0]

@pytest.fixture
def token(wired):
    return TestClient(wired).post("/token").json()

@each_operation(app)
def test_api(operation, wired, token):
    operation.test(wired, headers={"Authorization": f"Bearer {token}"})
"""

FLASK = """
import sqlite3
import pytest
from flask import Flask, abort, request, session
from assay.testing import each_operation

def create_app(db):
    app = Flask(__name__)
    app.secret_key, db.row_factory = "test", sqlite3.Row
    db.execute("CREATE TABLE notes (id INTEGER PRIMARY KEY AUTOINCREMENT, title, stars)")
    app.before_request(lambda: None if "user" in session or request.path == "/login" else abort(401))

    def body():
        sent = request.get_json()
        title, stars = (sent.get("title", "x"), sent.get("stars", 0)) if type(sent) is dict else abort(400)
        fits = type(title) is str and title.isascii() and type(stars) is int and 0 <= stars <= 5
        return sent if fits else abort(400)

    def find(id):
        return dict(db.execute("SELECT * FROM notes WHERE id = ?", [id]).fetchone() or abort(404))

    @app.post("/login")
    def login():
        session["user"] = 1
        return {}

    @app.route("/notes", methods=["GET", "POST"])
    def notes():
        if request.method == "GET":
            return [dict(row) for row in db.execute("SELECT * FROM notes")]
        values = [body().get("title") or abort(400), body().get("stars", 0)]
        return find(db.execute("INSERT INTO notes VALUES (NULL, ?, ?)", values).lastrowid), 201

    @app.route("/notes/<id>", methods=["GET", "PATCH", "DELETE"])
    def note(id):
        found = find(id)
        if request.method == "PATCH":
            found |= {name: body()[name] for name in ("title", "stars") if name in body()}
            db.execute("UPDATE notes SET title = ? WHERE id = ?", [found["title"], id])
        if request.method == "DELETE":
            db.execute("DELETE FROM notes WHERE id = ?", [id])
        return found

    return app

@pytest.fixture
def app():
    db = sqlite3.connect(":memory:")
    yield create_app(db)
    assert not db.execute("SELECT * FROM notes").fetchall()
    db.close()

@pytest.fixture
def cookie(app):
    return app.test_client().post("/login").headers["Set-Cookie"].partition(";")[0]

@each_operation("spec.json")
def test_api(operation, app, cookie):
    operation.test(app, headers={"Cookie": cookie})
"""

DJANGO = """
import json
import django, pytest
from django.conf import settings

settings.configure(
    ROOT_URLCONF=__name__, ALLOWED_HOSTS=["localhost"], SECRET_KEY="test",
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}},
)
django.setup()
from django.core.wsgi import get_wsgi_application
from django.db import connection, models, transaction
from django.forms import model_to_dict
from django.http import JsonResponse
from django.shortcuts import get_object_or_404
from django.urls import path
from assay.testing import each_operation

class Note(models.Model):
    title, stars = models.TextField(), models.IntegerField(default=0)
    class Meta:
        app_label = "notes"

def view(request, id=None):
    if request.headers.get("X-Api-Key") != "key-12345678":
        return JsonResponse({}, status=401)
    note = Note() if id is None else get_object_or_404(Note, id=id)
    if request.method == "GET" and id is None:
        return JsonResponse(list(Note.objects.values()), safe=False)
    if request.method in ("POST", "PATCH"):
        try:
            sent = json.loads(request.body)
            note.title, note.stars = sent.get("title", note.title), sent.get("stars", note.stars)
            assert note.title and note.title.isascii() and type(note.stars) is int and 0 <= note.stars <= 5
        except (ValueError, AttributeError, AssertionError):
            return JsonResponse({}, status=400)
        note.save(update_fields=["title"] if id else None)
    shown = model_to_dict(note)
    if request.method == "DELETE":
        note.delete()
    return JsonResponse(shown, status=201 if request.method == "POST" else 200)

urlpatterns = [path("notes", view), path("notes/<int:id>", view)]

@pytest.fixture(scope="session")
def tables():
    with connection.schema_editor() as editor:
        editor.create_model(Note)

@pytest.fixture
def app(tables):
    with transaction.atomic():
        Note.objects.create(title="ours")
        yield get_wsgi_application()
        assert [note.title for note in Note.objects.all()] == ["ours"]
        transaction.set_rollback(True)

@each_operation("spec.json")
def test_api(operation, app):
    operation.test(app, headers={"X-Api-Key": "key-12345678"})
"""
PROJECTS = {"fastapi": FASTAPI, "flask": FLASK, "django": DJANGO}


def run_project(python, folder, source, *arguments):
    """The outcome of each operation's test, and pytest's output."""
    (folder / "spec.json").write_text(json.dumps(SPEC))
    (folder / "test_project.py").write_text(source)
    command = [python, "-m", "pytest", "--junitxml=out.xml", "test_project.py", *arguments]
    environment = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    ended = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    cases = ElementTree.parse(folder / "out.xml").iter("testcase")
    return {c.get("name")[9:-1]: next((child.tag for child in c), "passed") for c in cases}, ended.stdout
