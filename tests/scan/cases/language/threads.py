"""`start` calls `run`."""
import sqlite3
import threading
from flask import Flask, request

app = Flask(__name__)


class Lookup(threading.Thread):
    def __init__(self, link):
        super().__init__()
        self.link = link
        self.start()

    def run(self):
        sqlite3.connect("links.db").execute(f"SELECT id FROM links WHERE url = '{self.link}'")  # expect: CWE-89


@app.post("/add")
def add():
    Lookup(request.form["link"])
    return "ok"
