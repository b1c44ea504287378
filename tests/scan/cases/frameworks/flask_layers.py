import os
import sqlite3
import subprocess
from functools import wraps

import requests
from flask import Blueprint, Response, current_app, g, jsonify, make_response, redirect, request, send_file
from flask_restful import Resource
from marshmallow import Schema, fields
from sqlalchemy import text
from webargs.flaskparser import use_args, use_kwargs

from extensions import db

bp = Blueprint("api", __name__)


class Backup(Schema):
    name = fields.Str()
    days = fields.Int()


@bp.post("/backup")
def backup():
    data = Backup().load(request.get_json())
    os.system(f"prune {data['days']}")
    os.system(f"backup {data['name']}")  # expect: CWE-78


@bp.get("/trace")
@use_kwargs({"host": fields.Str()}, location="query")
def trace(host):
    os.system("traceroute " + host)  # expect: CWE-78


@bp.get("/whois")
@use_args({"host": fields.Str()}, location="query")
def whois(args):
    os.system("whois " + args["host"])  # expect: CWE-78


def parameter(name, default=None):
    source = request.json if request.is_json else request.values
    return source.get(name, default)


@bp.get("/users")
def users():
    clauses = []
    for name in ("city", "role"):
        if value := parameter(name):
            clauses.append(f"{name} = '{value}'")
    db.session.execute(text("SELECT * FROM users WHERE " + " AND ".join(clauses)))  # expect: CWE-89
    User.query.order_by(text(parameter("sort")))  # expect: CWE-89
    User.query.filter(db.text(f"name = '{parameter('name')}'"))  # expect: CWE-89
    User.query.filter(User.name.like(f"%{parameter('name')}%"))
    db.engine.execute("SELECT * FROM users LIMIT %d" % int(parameter("n")))
    return jsonify([])


@bp.get("/error")
def error():
    try:
        return {"n": int(request.args["n"])}
    except ValueError:
        return "Not a number: " + request.args["n"], 400  # expect: CWE-79


@bp.route("/proxy/<path:rest>")
def proxy(rest):
    requests.request(request.method, f"http://backend:8000/{rest}")
    requests.get("http://backend:8000" + rest)  # expect: CWE-918
    return Response(requests.get(request.headers["X-Target"]).content)  # expect: CWE-918


@bp.get("/log")
def log():
    name = request.args.get("name", "")
    if not name.endswith(".log"):
        return "", 400
    with current_app.open_resource("logs/" + name) as file:  # expect: CWE-22
        return jsonify(file.read())


@bp.get("/host")
def host():
    subprocess.run(args=f"host {request.args['h']}", shell=True)  # expect: CWE-78
    options = {"shell": True, "check": True}
    subprocess.run(f"host {request.args['h']}", **options)  # expect: CWE-78
    subprocess.run([f"host {request.args['h']}"], shell=True)  # expect: CWE-78
    return redirect(request.referrer or "/")


@bp.get("/people")
def people():
    mongo.db.people.find({"$where": f"this.name == '{request.args['name']}'"})  # expect: CWE-94
    mongo.db.people.find({"name": request.args["name"]})
    return ""
