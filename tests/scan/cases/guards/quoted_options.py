"""A value that is quoted for the shell can still be an option."""
import os
import shlex
from flask import Flask, request

app = Flask(__name__)


@app.route("/history")
def history():
    ref = request.args["ref"]
    return {"log": os.popen(f"git log {ref} | head").read()}  # expect: CWE-78


@app.route("/quoted")
def quoted():
    ref = request.args["ref"]
    return {"log": os.popen(f"git log {shlex.quote(ref)} | head").read()}  # expect: CWE-88
