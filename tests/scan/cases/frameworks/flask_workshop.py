import base64
import io
import os
import pickle
import shutil
import subprocess
import tarfile
import tempfile
import zipfile
from urllib.parse import urljoin, urlparse

import git
import jinja2
import pandas as pd
import requests
import torch
from flask import Flask, abort, redirect, request, send_file, send_from_directory
from jinja2.sandbox import SandboxedEnvironment
from werkzeug.utils import secure_filename

app = Flask(__name__)
SALES = pd.read_csv("sales.csv")
TOOLS = {"ping": "ping -c 1 {}", "dig": "dig {}"}


def is_local(target):
    own = urlparse(request.host_url)
    other = urlparse(urljoin(request.host_url, target))
    return other.scheme in ("http", "https") and own.netloc == other.netloc


@app.route("/back")
def back():
    target = request.args.get("next")
    if not is_local(target):
        abort(400)
    return redirect(target)  # expect: CWE-601


@app.route("/weak")
def weak():
    target = request.args.get("next")
    if "example.com" in urlparse(target).netloc:
        return redirect(target)  # expect: CWE-601
    if urlparse(target).netloc.endswith("example.com"):
        return redirect(target)  # expect: CWE-601
    return redirect(request.host_url + "search?q=" + target)


@app.route("/fetch")
def fetch():
    url = request.args["url"]
    if urlparse(url).hostname in ("localhost", "127.0.0.1"):
        abort(403)
    requests.get(f"https://{request.args['tenant']}.example.com/status")  # expect: CWE-918
    requests.get(app.config["API"] + "/users/" + request.args["user"])
    with requests.Session() as s:
        s.send(requests.Request("GET", url).prepare())  # expect: CWE-918
    getattr(requests, request.args["verb"].lower())(url)  # expect: CWE-918


@app.route("/model", methods=["POST"])
def model():
    upload = request.files["model"]
    path = os.path.join(tempfile.mkdtemp(), secure_filename(upload.filename))
    upload.save(path)
    torch.load(path, weights_only=True)
    torch.load(path)  # expect: CWE-502
    pickle.loads(base64.b64decode(request.cookies["cart"]))  # expect: CWE-502


@app.route("/restore", methods=["POST"])
def restore():
    request.files["backup"].save("/tmp/backup.pkl")
    with open("/tmp/backup.pkl", "rb") as file:
        pickle.load(file)  # expect: CWE-502


@app.route("/unpack", methods=["POST"])
def unpack():
    zipfile.ZipFile(request.files["zip"]).extractall("/srv/out")
    with tarfile.open(fileobj=request.files["tar"].stream) as archive:
        for member in archive:
            archive.extract(member, "/srv/out")  # expect: CWE-22


@app.route("/sales")
def sales():
    SALES.query("region == @region")
    SALES.query(request.args["filter"])  # expect: CWE-94
    return send_file(io.BytesIO(request.args["text"].encode()), download_name=request.args["name"])


@app.route("/mail")
def mail():
    SandboxedEnvironment().from_string(request.args["body"])
    jinja2.Environment(loader=jinja2.BaseLoader()).from_string(request.args["body"])  # expect: CWE-1336
    return send_from_directory("/srv/mail", request.args["name"])


@app.route("/tool")
def tool():
    os.system(TOOLS[request.args["tool"]].format(request.args["host"]))  # expect: CWE-78
    subprocess.run(["git", "-C", "/srv/repo", "log", request.args["ref"]])  # expect: CWE-88
    subprocess.run(["git", "log", f"--author={request.args['who']}"])
    subprocess.run(["ssh", "backup", "ls " + request.args["folder"]])  # expect: CWE-78
    git.Repo.clone_from(request.args["url"], "/srv/clone")  # expect: CWE-918


@app.route("/report")
def report():
    columns = ", ".join(c for c in request.args.getlist("c") if c in ("id", "name"))
    marks = ",".join("?" for _ in request.args.getlist("id"))
    db.execute(f"SELECT {columns} FROM t WHERE id IN ({marks})", request.args.getlist("id"))
    marks = ",".join(["%s"] * len(request.args.getlist("id")))
    way = "DESC" if request.args.get("way") == "desc" else "ASC"
    db.execute(f"SELECT 1 FROM t WHERE id IN ({marks}) ORDER BY id {way}")
    changes = ", ".join(f"{key} = ?" for key in request.json)
    db.execute(f"UPDATE t SET {changes}", list(request.json.values()))  # expect: CWE-89
    return {"ok": True}
