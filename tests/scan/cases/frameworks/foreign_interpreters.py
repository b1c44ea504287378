"""JavaScript and GitPython."""
import git
import js2py
from flask import Flask, request

app = Flask(__name__)


@app.post("/script")
def script():
    return {"v": js2py.eval_js(request.form["source"])}  # expect: CWE-94


@app.route("/diff")
def diff():
    return {"diff": git.Repo("/srv/repo").git.diff(request.args["target"])}  # expect: CWE-88
