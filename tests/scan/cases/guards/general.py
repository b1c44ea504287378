import enum
import ipaddress
import os
import re
import shlex
import sqlite3
import subprocess
import uuid

from flask import Flask, abort, request

app = Flask(__name__)
db = sqlite3.connect("a.db")
COLUMNS = {"age", "name"}
ORDER = {"new": "created DESC", "old": "created"}
HOST = re.compile(r"^[a-z0-9.]+$")


class Colour(enum.Enum):
    RED = "red"


def is_name(text):
    return bool(re.fullmatch(r"\w+", text))


def require_name(text):
    if not text.isalnum():
        raise ValueError(text)


def complaint(text):
    if not text:
        return "missing"
    if not HOST.match(text):
        return "not a host"
    return None


def refuse():
    abort(400)


def option(key):
    return request.args.get(key, "")


@app.route("/lists")
def lists():
    column = request.args.get("c")
    if column not in COLUMNS:
        column = "name"
    db.execute(f"SELECT {column} FROM people ORDER BY {ORDER.get(request.args['o'], 'id')}")
    way = "DESC" if request.args["way"] == "down" else "ASC"
    db.execute("SELECT * FROM people ORDER BY age " + way)
    way = request.args["w"]
    if way.upper() in ("ASC", "DESC"):
        db.execute("SELECT * FROM people ORDER BY age " + way)
    db.execute("SELECT * FROM people ORDER BY age " + way)  # expect: CWE-89
    fields = request.args.getlist("f")
    db.execute(f"SELECT {', '.join(f for f in fields if f in COLUMNS)} FROM people")
    db.execute(f"SELECT {', '.join(fields)} FROM people")  # expect: CWE-89
    for field in fields:
        if field not in COLUMNS:
            abort(400)
    db.execute(f"SELECT {', '.join(fields)} FROM people")
    ids = request.args.getlist("id")
    db.execute(f"SELECT * FROM people WHERE id IN ({','.join('?' * len(ids))})", ids)
    db.execute("SELECT * FROM people WHERE id IN (%s)" % ",".join("?" for _ in ids), ids)
    db.execute("SELECT * FROM people WHERE id IN (%s)" % ",".join(["?"] * len(ids)), ids)
    if all(one.isdigit() for one in ids):
        db.execute(f"SELECT * FROM people WHERE id IN ({','.join(ids)})")
    return "ok"


@app.route("/update", methods=["POST"])
def update():
    data = request.get_json()
    db.execute(f"UPDATE people SET {', '.join(f'{k} = ?' for k in data)}", list(data.values()))  # expect: CWE-89
    if set(data) - COLUMNS:
        abort(400)
    db.execute(f"UPDATE people SET {', '.join(f'{k} = ?' for k in data)}", list(data.values()))
    db.execute(f"UPDATE people SET name = '{data['name']}'")  # expect: CWE-89
    where, values = [], []
    if data.get("age"):
        where.append("age = ?")
        values.append(data["age"])
    db.execute("SELECT * FROM people WHERE " + " AND ".join(where), values)
    return "ok"


@app.route("/casts")
def casts():
    db.execute(f"SELECT * FROM people LIMIT {request.args.get('n', 10, type=int)}")
    db.execute("SELECT * FROM people LIMIT %d" % request.json["n"])
    db.execute(f"SELECT * FROM people WHERE id = '{uuid.UUID(request.args['id'])}'")
    db.execute(f"SELECT * FROM people WHERE colour = '{Colour(request.args['c']).value}'")
    page = request.args["page"]
    try:
        int(page)
    except ValueError:
        db.execute("SELECT * FROM pages WHERE slug = '" + page + "'")  # expect: CWE-89
        return "bad"
    db.execute("SELECT * FROM pages LIMIT " + page)
    name = request.args["name"].replace("'", "''")
    db.execute(f"SELECT * FROM people WHERE name = '{name}'")
    db.execute(f"SELECT * FROM people WHERE id = {name}")  # expect: CWE-89
    age = request.json["age"]
    if isinstance(age, int):
        db.execute(f"SELECT * FROM people WHERE age = {age}")
    return "ok"


@app.route("/helpers")
def helpers():
    a, b, c, d, e = option("a"), option("b"), option("c"), option("d"), option("e")
    if is_name(a):
        os.system("id " + a)
        os.system("id " + b)  # expect: CWE-78
    require_name(b)
    os.system("id " + b)
    if error := complaint(c):
        return {"error": error}
    os.system("ping " + c)
    if not d.isdigit():
        refuse()
    os.system("sleep " + d)
    if e and not is_name(e):
        return "no"
    os.system("id " + e)
    return "ok"


@app.route("/weak")
def weak():
    host = request.args["host"]
    if re.match(r"[a-z]+", host):
        os.system("ping " + host)  # expect: CWE-78
    if ";" not in host and len(host) < 50:
        os.system("ping " + host)  # expect: CWE-78
    if host.split(".")[-1] in ("com", "org"):
        os.system("ping " + host)  # expect: CWE-78
    if not HOST.match(host):
        app.logger.warning("odd host")
    os.system("ping " + host)  # expect: CWE-78
    os.system(f'echo "{shlex.quote(host)}"')  # expect: CWE-78
    os.system(f"echo {shlex.quote(host)}")
    os.system("ping " + re.sub(r"[^\w.]", "", host))
    os.system("ping " + "".join(c for c in host if c.isalnum()))
    if not re.search(r"[^a-z.]", host):
        os.system("ping " + host)
    os.system(f"ping {ipaddress.IPv4Address(request.args['ip'])}")
    return "ok"


@app.route("/processes")
def processes():
    name = request.args["name"]
    subprocess.run(["wc", "-c", name])
    subprocess.run(["bash", "-c", "wc " + name])  # expect: CWE-78
    subprocess.run(["sh", "-c", 'wc "$1"', "sh", name])
    subprocess.run([name, "--version"])  # expect: CWE-78
    subprocess.run(shlex.split(name))  # expect: CWE-78
    subprocess.run(name.split())  # expect: CWE-78
    subprocess.run(f"wc {name}".split())
    subprocess.run(["wc"], input=name, shell=True)
    subprocess.run(["git", "ls-remote", name])  # expect: CWE-88
    subprocess.run(["git", "commit", "-m", name])
    subprocess.run(["git", "log", f"--author={name}"])
    launch("wc " + name, use_shell=True)
    return "ok"


def launch(line, use_shell=False):
    subprocess.Popen(line, shell=use_shell)  # expect: CWE-78
