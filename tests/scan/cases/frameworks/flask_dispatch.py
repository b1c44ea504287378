"""Handlers behind registries and `getattr`, stored input, and shared helpers."""

import os, sys, json, subprocess, sqlite3, pickle, base64, importlib, functools, yaml, requests, shutil, html, io, codecs, re, zipfile, logging
import urllib.request, urllib.parse
from http.server import BaseHTTPRequestHandler
from flask import (
    Flask,
    request,
    g,
    current_app,
    make_response,
    Response,
    redirect,
    render_template_string,
    send_file,
    jsonify,
    session,
    Markup,
    abort,
)
from flask.views import MethodView
from flask_sqlalchemy import SQLAlchemy
from sqlalchemy import text, select
from lxml import etree
import xml.sax, xml.dom.pulldom

app = Flask(__name__)
db = SQLAlchemy(app)
COMMENTS = []


class Note(db.Model):
    id = db.Column(db.Integer, primary_key=True)
    body = db.Column(db.Text)
    link = db.Column(db.String(200))
    slug = db.Column(db.String(200))

    @classmethod
    def search(cls, q):
        return db.session.execute(text("select * from n where a = '%s'" % q))  # expect: CWE-89


@app.post("/n")
def add():
    db.session.add(Note(body=request.form["b"], link=request.form["l"], slug=html.escape(request.form["s"])))
    COMMENTS.append(request.form["c"])
    Note.search(request.args["q"])
    return "ok"


@app.get("/n/<int:i>")
def show(i):
    n = Note.query.get_or_404(i)
    requests.get(n.link)  # expect: CWE-918
    Markup("<b>%s</b>" % n.slug)
    for m in db.session.execute(select(Note)).scalars():
        Markup(m.body)  # expect: CWE-79
    for m in db.session.query(Note).filter_by(id=3).all():
        Markup(m.body)  # expect: CWE-79
    return "<p>" + n.body + "</p>"  # expect: CWE-79


@app.get("/c")
def comments():
    return "<br>".join(COMMENTS)  # expect: CWE-79


class Attack:
    def run(self, handler):
        raise NotImplementedError


class Cmd(Attack):
    def run(self, handler):
        os.popen("host " + handler.params.get("d", [""])[0])  # expect: CWE-78


class Pth(Attack):
    def run(self, handler):
        open(handler.params["p"][0]).read()  # expect: CWE-22


class Red(Attack):
    def run(self, handler):
        handler.send_header("Location", handler.params["p"][0])  # expect: CWE-601


class Ev(Attack):
    def run(self, handler):
        eval(urllib.parse.parse_qs(handler.path)["x"][0])  # expect: CWE-94


class H(BaseHTTPRequestHandler):
    attacks = load_all()

    def do_GET(self):
        self.parsed = urllib.parse.urlparse(self.path)
        self.params = urllib.parse.parse_qs(self.parsed.query)
        for a in self.attacks:
            if a.route == self.parsed.path:
                a.run(self)

    def do_POST(self):
        n = int(self.headers["Content-Length"])
        data = json.loads(self.rfile.read(n))
        getattr(self, "cmd_" + data["op"])(data["arg"])

    def cmd_ping(self, h):
        subprocess.call("ping " + h, shell=True)  # expect: CWE-78

    def helper(self, h):
        os.remove(h)


REG = {}


def command(name):
    def deco(f):
        REG[name] = f
        return f

    return deco


@command("a")
def reg_a(arg):
    os.system("ls " + arg)  # expect: CWE-78


@command("b")
def reg_b(arg):
    return open(arg).read()  # expect: CWE-22


@app.route("/r")
def r():
    return {"a": REG[request.args["n"]](request.args["v"])}


def make_view(kind):
    def view():
        os.system(kind + request.args["x"])  # expect: CWE-78

    return view


for k in ("a", "b"):
    app.add_url_rule("/" + k, k, make_view(k))


def serve(base, name):
    return send_file(os.path.join(base, name))  # expect: CWE-22


app.add_url_rule("/f/<path:name>", "f", functools.partial(serve, "/srv"))


@app.route("/x", methods=["POST"])
def x():
    p = etree.XMLParser(resolve_entities=True, no_network=False)
    etree.parse(io.BytesIO(request.files["f"].read()), p)  # expect: CWE-611
    etree.fromstring(request.form["x"].encode(), parser=p)  # expect: CWE-611
    pickle.loads(codecs.decode(request.cookies.get("a").encode(), "base64"))  # expect: CWE-502
    pickle.loads(base64.decodebytes(request.data))  # expect: CWE-502
    pickle.load(request.files["f"])  # expect: CWE-502
    yaml.load(request.files["f"].stream)  # expect: CWE-502
    f = request.files["f"]
    f.save(os.path.join(app.config["U"], f.filename))  # expect: CWE-22
    db.engine.execute("SELECT * FROM c WHERE u = '%s';" % request.json["s"])  # expect: CWE-89
    Note.query.filter("body = '%s'" % request.args["a"])  # expect: CWE-89
    Note.query.filter(text(f"body = '{request.args['a']}'"))  # expect: CWE-89
    Note.query.order_by(text(request.args["o"]))  # expect: CWE-89
    render_template_string("<p>%s</p>" % urllib.parse.unquote(request.url))  # expect: CWE-1336
    subprocess.Popen(["sh", "-c", request.args["a"]])  # expect: CWE-78
    subprocess.run(request.args["a"].split())  # expect: CWE-78
    urllib.request.urlopen(urllib.request.Request(request.args["u"]))  # expect: CWE-918
    r = make_response()
    r.data = "<b>" + request.args["a"]  # expect: CWE-79
    r.set_data("<b>" + request.args["a"])  # expect: CWE-79
    try:
        open("/a/" + request.args["a"])  # expect: CWE-22
    except Exception as e:
        pass
    sess = requests.Session()
    sess.send(requests.Request("GET", request.args["u"]).prepare())  # expect: CWE-918
    exec(compile(request.args["a"], "<s>", "exec"))  # expect: CWE-94
    getattr(os, "system")(request.args["a"])  # expect: CWE-78
    __import__("os").system(request.args["a"])  # expect: CWE-78
    a = b = []
    a.append(request.args["a"])
    os.system(" ".join(b))  # expect: CWE-78
    return "ok"


@app.errorhandler(404)
def nf(e):
    return "<h1>%s</h1>" % urllib.parse.unquote(request.url), 404  # expect: CWE-79


@app.route("/s")
def s():
    session["u"] = request.args["u"]  # expect: CWE-501
    return "ok"


def page(body):
    return "<html>" + body + "</html>"


@app.route("/p")
def p():
    return page(request.args["a"])  # expect: CWE-79


def run_query(q):
    return sqlite3.connect("a").execute(q).fetchall()


@app.route("/q")
def q():
    run_query("select * from a where b = '" + request.args["a"] + "'")  # expect: CWE-89
    sql = f"select * from a where c = {request.args['a']}"
    run_query(sql)  # expect: CWE-89
    run_query("select 1")
    return "ok"


class Svc:
    def go(self, a):
        os.system(a)  # expect: CWE-78


def create():
    app.svc = Svc()
    app.config["S"] = Svc2()
    app.extensions["s"] = Svc2()


class Svc2:
    def execute(self, a):
        os.popen(a)  # expect: CWE-78


@app.route("/v")
def v():
    current_app.svc.go(request.args["a"])
    current_app.config["S"].execute(request.args["a"])
    return "ok"
