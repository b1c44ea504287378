import os, re, json, shutil, subprocess, logging, tempfile, uuid, base64, pickle, hashlib, urllib.request
from pathlib import Path
from flask import (
    Flask,
    request,
    jsonify,
    abort,
    redirect,
    url_for,
    send_file,
    Response,
    current_app,
    render_template,
    g,
    session,
    flash,
)
from werkzeug.utils import secure_filename
import requests, redis
from models import User, db, Post
from config import settings

app = Flask(__name__)
cache = redis.Redis()
FILES = {"a": "/srv/a.pdf"}


def get_db():
    import sqlite3

    if "db" not in g:
        g.db = sqlite3.connect("x")
    return g.db


class Storage:
    def __init__(self, root):
        self.root = Path(root).resolve()

    def _safe(self, name):
        p = (self.root / name).resolve()
        if self.root not in p.parents and p != self.root:
            raise ValueError
        return p

    def _safe2(self, name):
        full = os.path.abspath(os.path.join(self.root, name))
        if not full.startswith(os.path.join(str(self.root), "")):
            return None
        return full

    def read(self, name):
        return self._safe(name).read_bytes()

    def read2(self, name):
        p = self._safe2(name)
        if p is None:
            abort(404)
        return open(p).read()

    def raw(self, name):
        return (self.root / name).read_text()  # expect: CWE-22


storage = Storage("/srv")


def valid(name):
    return name and re.match(r"^[\w-]+\Z", name) is not None


def bad_path(p):
    return any(part == ".." for part in p.split("/")) or os.path.isabs(p)


def bad2(p):
    return ".." in Path(p).parts or Path(p).is_absolute()


@app.route("/a")
def a():
    n = request.args.get("n", "")
    storage.read(n)
    storage.read2(request.args["m"])
    storage.raw(request.args["k"])
    x = request.args["x"]
    if valid(x):
        open("/srv/" + x)
    y = request.args["y"]
    if not bad_path(y):
        open(os.path.join("/srv", y))
    z = request.args["z"]
    if not bad2(z):
        open(os.path.join("/srv", z))
    w = request.args["w"]
    if any(c in w for c in ";|&$`\n"):
        abort(400)
    os.system("ls " + w)
    send_file(FILES[request.args["f"]])
    send_file(FILES.get(request.args["ff"], "/srv/x"))
    post = Post.query.get_or_404(request.args["id"])
    send_file(post.path)
    open(f"/cache/{hashlib.sha256(request.args['u'].encode()).hexdigest()}")
    pickle.loads(cache.get(request.args["key"]))
    get_db().execute("SELECT * FROM t WHERE a = '%s'" % request.args["a"])  # expect: CWE-89
    get_db().execute("SELECT * FROM t WHERE a = ?", [request.args["a"]])
    ext = request.files["f"].filename.rsplit(".", 1)[1].lower()
    if ext in {"png", "jpg"}:
        request.files["f"].save(f"/up/{uuid.uuid4()}.{ext}")
    page = max(1, int(request.args.get("p", 1)))
    get_db().execute(f"SELECT * FROM t LIMIT 10 OFFSET {(page - 1) * 10}")
    sort = request.args.get("sort")
    sort = sort if sort in ("a", "b") else "a"
    get_db().execute(f"SELECT * FROM t ORDER BY {sort}")
    col = {"n": "name"}.get(request.args.get("c"), "id")
    get_db().execute(f"SELECT * FROM t ORDER BY {col}")
    requests.get(settings.API + "/v1/" + request.args["p"])
    requests.get("%s/users/%s" % (current_app.config["API"], n))
    requests.get("{}/users/{}".format(current_app.config["API"], n))
    requests.get(f"http://localhost:{int(request.args['port'])}/")
    flash(f"Hello {n}")
    user = User(name=n)
    db.session.add(user)
    if n == "1":
        return redirect(f"/users/{user.id}")
    if n == "2":
        return json.dumps({"ok": True, "count": len(n)})
    if n == "3":
        return user.to_dict()
    if n == "4":
        return str(user.id)
    return render_template("a.html", n=n)


@app.route("/b", methods=["POST"])
def b():
    data = request.get_json(force=True) or {}
    cmd = ["convert", data["src"], "out.png"]
    subprocess.run(cmd)
    subprocess.run(" ".join(cmd), shell=True)  # expect: CWE-78
    parts = ["SELECT * FROM t WHERE 1=1"]
    for k, v in data.get("filters", {}).items():
        parts.append(f"AND {k} = ?")
    get_db().execute(" ".join(parts))  # expect: CWE-89
    shutil.rmtree(Path("/srv") / data["project"] / "tmp")  # expect: CWE-22
    obj = pickle.loads(base64.b64decode(request.cookies.get("s")))  # expect: CWE-502
    exec(compile(data["code"], "<s>", "exec"))  # expect: CWE-94
    req = urllib.request.Request(data["url"])
    with urllib.request.urlopen(req) as r:  # expect: CWE-918
        pass
    try:
        raise ValueError(f"bad {data['x']}")
    except ValueError as e:
        logging.exception(e)
    tmp = tempfile.mkdtemp()
    for f in request.files.getlist("f"):
        f.save(os.path.join(tmp, f.filename))  # expect: CWE-22
    html = "<ul>" + "".join(f"<li>{i}</li>" for i in data["items"]) + "</ul>"
    if data.get("a"):
        return Response(html, mimetype="text/html")  # expect: CWE-79
    if data.get("b"):
        return data
    if data.get("c"):
        return data["items"], 200  # expect: CWE-79
    if data.get("d"):
        return {"a": data["x"]}, 400
    if data.get("e"):
        return service.create(data), 201
    if data.get("f"):
        return "error: {}".format(data.get("x")), 400  # expect: CWE-79
    result = dict(data)
    result["id"] = 1
    return result, 201
