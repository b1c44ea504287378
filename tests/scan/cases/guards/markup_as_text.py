"""Markup that is turned back into text is no page."""
from flask import Flask, jsonify, request
from markupsafe import Markup

app = Flask(__name__)


@app.post("/note")
def note():
    return jsonify(text=Markup(request.form["note"]).unescape())
