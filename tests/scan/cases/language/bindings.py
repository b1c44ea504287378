import asyncio
import functools
import os
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from os import system as run_line
from typing import NamedTuple

import flask as web
from flask import request

app = web.Flask(__name__)


@app.route("/forms")
async def forms():
    a, b = request.args["a"], "date"
    os.system(a)  # expect: CWE-78
    os.system(b)
    first, *others = request.args.getlist("x")
    run_line(others[0])  # expect: CWE-78
    if (c := web.request.form.get("c")) is not None:
        os.system(c)  # expect: CWE-78
    for key, value in request.json.items():
        os.system(f"set {key}")  # expect: CWE-78
    os.system(" ".join([word.strip() for word in request.args["w"].split(",")]))  # expect: CWE-78
    os.system(" ".join(str(int(word)) for word in request.args["n"].split(",")))
    table = {name: request.args[name] for name in ("p", "q")}
    os.system(table["p"])  # expect: CWE-78
    match request.json:
        case {"run": command}:
            os.system(command)  # expect: CWE-78
        case _:
            os.system("true")
    os.system(await asyncio.to_thread(str.strip, request.args["t"]))  # expect: CWE-78
    return "ok"


@app.route("/containers")
def containers():
    options = {"user": request.args["u"], "mode": "fast"}
    os.system(options["mode"])
    os.system(options["user"])  # expect: CWE-78
    os.system("tool {mode}".format(**options))
    os.system("tool %(user)s" % options)  # expect: CWE-78
    options["user"] = "nobody"
    os.system(options.get("user"))
    words = ["ls", request.args["d"]]
    os.system(words[0])
    os.system(words[-1])  # expect: CWE-78
    later = []
    for name in request.args.getlist("n"):
        later.append({"name": name, "tool": "cat"})
    for entry in later:
        os.system(entry["tool"])
        os.system(entry["name"])  # expect: CWE-78
    return "ok"


@app.route("/loops")
def loops():
    previous = "true"
    for word in request.args.getlist("w"):
        os.system(previous)  # expect: CWE-78
        previous = word
    count = 0
    while count < 3:
        if count == 2:
            os.system(request.args["late"])  # expect: CWE-78
        count += 1
    return "ok"


@app.route("/handlers")
def handlers():
    line = "true"
    try:
        line = request.args["line"]
        risky()
        line = "date"
    except ValueError:
        os.system(line)  # expect: CWE-78
    else:
        os.system(line)
    number = request.args["n"]
    with suppress(ValueError):
        number = int(number)
    os.system(f"sleep {number}")  # expect: CWE-78
    try:
        return "ok"
    finally:
        os.system(request.args["last"])  # expect: CWE-78


def risky():
    pass


class Job:
    def __init__(self, line, label):
        self.line = line
        self.label = label

    @property
    def whole(self):
        return "nice " + self.line

    def start(self):
        os.system(self.whole)  # expect: CWE-78
        os.system(self.label)

    @classmethod
    def of(cls, line):
        return cls(line, "true")


class LoudJob(Job):
    def __init__(self, line):
        super().__init__(line, "true")

    def shout(self):
        os.system(self.line)  # expect: CWE-78


@dataclass
class Order:
    item: str
    note: str


class Pair(NamedTuple):
    left: str
    right: str


class Builder:
    def __init__(self):
        self.words = []

    def add(self, word):
        self.words.append(word)
        return self

    def run(self):
        os.system(" ".join(self.words))  # expect: CWE-78


def fill(into):
    into["line"] = request.args["line"]


@app.route("/objects")
def objects():
    Job.of(request.args["line"]).start()
    LoudJob(request.args["line"]).shout()
    order = Order("tea", note=request.args["note"])
    os.system(order.item)
    os.system(order.note)  # expect: CWE-78
    os.system(Pair(request.args["l"], "true").right)
    builder = Builder()
    builder.add(request.args["w"])
    builder.run()
    box = {}
    fill(box)
    os.system(box["line"])  # expect: CWE-78
    return "ok"


def in_thread(line):
    os.system(line)  # expect: CWE-78


def in_pool(line):
    os.system(line)  # expect: CWE-78


def with_prefix(prefix, line):
    os.system(prefix)
    os.system(line)  # expect: CWE-78


def by_table(line):
    os.system(line)  # expect: CWE-78


def forwarded(*args, **kwargs):
    return target(*args, **kwargs)


def target(safe, unsafe="true"):
    os.system(safe)
    os.system(unsafe)  # expect: CWE-78


def words():
    yield "true"
    yield request.args["w"]


@contextmanager
def opened(name):
    yield name.lower()


def countdown(line, times):
    if times:
        return countdown(line, times - 1)
    return line


ACTIONS = {"go": by_table}


@app.route("/functions")
def functions():
    line = request.args["line"]
    threading.Thread(target=in_thread, args=(line,)).start()
    ThreadPoolExecutor().submit(in_pool, line)
    functools.partial(with_prefix, "true")(line)
    ACTIONS[request.args["action"]](line)
    forwarded("true", unsafe=line)
    for word in words():
        os.system(word)  # expect: CWE-78
    with opened(line) as name:
        os.system(name)  # expect: CWE-78
    os.system(countdown(line, 3))  # expect: CWE-78

    def later():
        os.system(line)  # expect: CWE-78

    threading.Timer(1, later).start()
    os.system((lambda text: text.upper())(line))  # expect: CWE-78
    return "ok"


def with_tenant(view):
    @functools.wraps(view)
    def wrapper(*args, **kwargs):
        return view(request.headers["X-Tenant"], *args, **kwargs)

    return wrapper


def plain_name(view):
    @functools.wraps(view)
    def wrapper(name):
        if not name.isalnum():
            web.abort(400)
        return view(name)

    return wrapper


def logged(view):
    def wrapper(*args, **kwargs):
        return view(*args, **kwargs)

    return wrapper


@app.route("/tenant")
@with_tenant
def tenant(name):
    os.system("du " + name)  # expect: CWE-78
    return "ok"


@app.route("/checked/<name>")
@plain_name
def checked(name):
    os.system("du " + name)
    return "ok"


@app.route("/logged/<name>")
@logged
def only_logged(name):
    os.system("du " + name)  # expect: CWE-78
    return "ok"


@app.before_request
def remember():
    web.g.region = request.args.get("region")


@app.route("/region")
def region():
    os.system("deploy " + web.g.region)  # expect: CWE-78
    return "ok"


CHOSEN = None


@app.route("/choose")
def choose():
    global CHOSEN
    CHOSEN = request.args["tool"]
    return "ok"


@app.route("/use")
def use():
    os.system(CHOSEN)  # expect: CWE-78
    return "ok"


ENABLED = False


@app.route("/flag")
def flag():
    if ENABLED:  # Other code, or a deployment, may switch it on.
        os.system(request.args["x"])  # expect: CWE-78
    return "ok"
    os.system(request.args["dead"])
