"""Notes in Flask, under /api, on a SQLite connection that only its own thread may use."""

import json
import sqlite3
from pathlib import Path

from flask import Flask, abort, request


def create_app():
    app, db = Flask(__name__), sqlite3.connect(":memory:")
    db.execute("CREATE TABLE notes (id INTEGER PRIMARY KEY AUTOINCREMENT, title)")

    @app.get("/swagger.json")
    def spec():
        return json.loads(Path("spec.json").read_text()) | {"servers": [{"url": "/api"}]}

    @app.post("/api/notes")
    def create_note():
        print("creating")
        title = request.json.get("title") if isinstance(request.json, dict) else None
        if not isinstance(title, str) or not title.isascii():
            abort(400)
        return {
            "id": db.execute("INSERT INTO notes VALUES (NULL, ?)", [title]).lastrowid,
            "title": title,
        }, 201

    @app.route("/api/notes/<id>", methods=["GET", "DELETE"])
    def note(id):
        row = db.execute("SELECT id, title FROM notes WHERE id = ?", [id]).fetchone() or abort(404)
        if request.method == "DELETE":
            db.execute("DELETE FROM notes WHERE id = ?", [id])
        return {"id": row[0], "title": row[1]}

    @app.get("/api/ratio")
    def ratio():
        return 1 / 0

    return app
