import io
import os
import tarfile
import uuid
import zipfile
from pathlib import Path
from urllib.parse import unquote

from flask import Flask, abort, request, send_file, send_from_directory
from PIL import Image
from werkzeug.utils import safe_join, secure_filename

app = Flask(__name__)
BASE = "/srv/files"
ROOT = Path(BASE)


def inside(base, name):
    path = os.path.abspath(os.path.join(base, name))
    if os.path.commonpath([base, path]) != base:
        raise ValueError(name)
    return path


def is_inside(path):
    try:
        path.resolve().relative_to(ROOT.resolve())
    except ValueError:
        return False
    return True


@app.route("/sound")
def sound():
    open(inside(BASE, request.args["a"]))
    path = ROOT / request.args["b"]
    if is_inside(path):
        path.read_text()
    real = os.path.realpath(os.path.join(BASE, request.args["c"]))
    if not os.path.isfile(real) or not real.startswith(BASE + os.sep):
        abort(404)
    open(real)
    target = ROOT.joinpath(request.args["d"]).resolve()
    if ROOT in target.parents:
        target.unlink()
    open(os.path.join(BASE, os.path.basename(request.args["e"])))
    open(ROOT / Path(request.args["f"]).name)
    open(safe_join(BASE, request.args["g"]))
    name = request.args["h"]
    if ".." in name or name.startswith("/"):
        abort(400)
    open(os.path.join(BASE, name))
    other = request.args["i"]
    if "/" not in other and "\\" not in other:
        open(os.path.join(BASE, other))
    listed = request.args["j"]
    if listed in os.listdir(BASE):
        open(os.path.join(BASE, listed))
    same = request.args["k"]
    if same == os.path.basename(same):
        open(os.path.join(BASE, same))
    return send_from_directory(BASE, request.args["l"])


@app.route("/unsound")
def unsound():
    name = request.args["name"]
    if ".." in name:
        abort(400)
    open(f"{BASE}/{name}")
    open(os.path.join(BASE, name))  # expect: CWE-22
    open(f"{BASE}/{unquote(name)}")  # expect: CWE-22
    open(BASE + "/" + request.args["a"].replace("../", ""))  # expect: CWE-22
    open(os.path.normpath(os.path.join(BASE, request.args["b"])))  # expect: CWE-22
    path = os.path.join(BASE, request.args["c"])
    if path.startswith(BASE + "/") and path.endswith(".txt"):
        os.remove(path)  # expect: CWE-22
    if os.path.exists(os.path.join(BASE, request.args["d"])):  # expect: CWE-22
        return "there"
    report = os.path.join(BASE, request.args["e"])
    if os.path.exists(report):
        return send_file(report)  # expect: CWE-22
    return send_from_directory(os.path.join(BASE, request.args["user"]), "a.txt")  # expect: CWE-22


@app.route("/upload", methods=["POST"])
def upload():
    file = request.files["file"]
    Image.open(file)
    Image.open(file.stream)
    Image.open(io.BytesIO(file.read()))
    file.save(os.path.join(BASE, secure_filename(file.filename)))
    file.save(os.path.join(BASE, uuid.uuid4().hex + os.path.splitext(file.filename)[1]))
    file.save(os.path.join(BASE, file.filename))  # expect: CWE-22
    with open(os.path.join(BASE, "latest"), "wb") as out:
        out.write(file.read())
    return send_file(io.BytesIO(file.read()), download_name=file.filename)


def unpack(name):
    with tarfile.open(name) as archive:
        archive.extractall(BASE)  # expect: CWE-22
    with zipfile.ZipFile(name) as archive:
        archive.extractall(BASE)
        for member in archive.namelist():
            with open(os.path.join(BASE, member), "wb") as out:  # expect: CWE-22
                out.write(archive.read(member))
