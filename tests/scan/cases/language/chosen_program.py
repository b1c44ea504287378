"""A program that is one of several."""
import subprocess
from flask import Flask, request

app = Flask(__name__)


def tool_for(address):
    for name in ("git", "hg"):
        if name in address:
            return name
    raise ValueError(address)


@app.post("/switch")
def switch():
    subprocess.check_output([tool_for(request.form["repo"]), "checkout", request.form["branch"]])  # expect: CWE-88
    return "ok"
