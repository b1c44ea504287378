"""A class that reads its function's variables."""

from flask import Flask, request

app = Flask(__name__)

import os


@app.post("/print")
def print_label():
    printer = request.form["printer"]

    class Job:
        def __init__(self):
            self.target = printer

    os.system("lp -d " + Job().target)  # expect: CWE-78
    return "ok"
