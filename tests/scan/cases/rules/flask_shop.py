import csv
import io
import json
import logging
import re
import traceback
import xml.etree.ElementTree as ET

import jinja2
import pymongo
from flask import Flask, jsonify, make_response, request, session
from flask_cors import CORS
from flask_sqlalchemy import SQLAlchemy

app = Flask(__name__)
db = SQLAlchemy(app)
log = logging.getLogger(__name__)
users = pymongo.MongoClient()["shop"]["users"]
WORDS = re.compile(r"^(\w+\s?)*$")

CORS(app)
CORS(app, supports_credentials=True)  # expect: CWE-942
CORS(app, resources={"/api/*": {"origins": "*"}}, supports_credentials=True)  # expect: CWE-942
CORS(app, resources={"/api/*": {"origins": "https://a.example"}}, supports_credentials=True)
jinja2.Environment(loader=jinja2.FileSystemLoader("pages"))  # expect: CWE-79
jinja2.Environment(loader=jinja2.FileSystemLoader("pages"), autoescape=jinja2.select_autoescape())
app.config.update(WTF_CSRF_ENABLED=False)  # expect: CWE-352
app.config.update({"SESSION_COOKIE_SECURE": False})  # expect: CWE-614


class Testing:
    WTF_CSRF_ENABLED = False


class Production:
    WTF_CSRF_ENABLED = False  # expect: CWE-352
    SESSION_COOKIE_HTTPONLY = False  # expect: CWE-1004


class User(db.Model):
    name = db.Column(db.String)


@app.post("/login")
def login():
    body = request.get_json()
    users.find_one({"name": body["name"]})  # expect: CWE-943
    users.find(body)  # expect: CWE-943
    users.find({"$or": [{"name": body.get("name")}]})  # expect: CWE-943
    users.find(json.loads(request.args["filter"]))  # expect: CWE-943
    users.aggregate([{"$match": {"name": body["name"]}}])  # expect: CWE-943
    users.find({"$where": f"this.name == '{request.args['name']}'"})  # expect: CWE-94
    users.find_one({"name": request.form["name"]})
    users.find_one({"name": str(body["name"])})
    users.find_one({"name": body["name"].strip()})
    users.update_one({"_id": 1}, {"$set": {"name": body["name"]}})
    "a,b".find(body["name"])
    if isinstance(body["name"], str):
        users.find_one({"name": body["name"]})


@app.post("/search")
def search():
    text = request.args["text"]
    re.compile(text).search("a")  # expect: CWE-730
    re.compile(text)
    re.compile(re.escape(text))
    WORDS.match(text)  # expect: CWE-1333
    WORDS.match("constant")
    re.sub(r"(a|aa)+b", "", text)  # expect: CWE-1333
    re.match(r"[\w.]+(,[\w.]+)*$", text)
    ET.parse(request.files["order"])  # expect: CWE-776
    ET.parse("catalogue.xml")


@app.post("/profile")
def profile():
    User(**request.get_json())  # expect: CWE-915
    User.query.filter_by(id=1).update(request.form.to_dict())  # expect: CWE-915
    User(name=request.get_json()["name"])
    user = User()
    for field in ("name", "town"):
        setattr(user, field, request.form[field])
    for field, value in UserSchema().load(request.get_json()).items():
        setattr(user, field, value)
    rows = csv.writer(io.StringIO())
    rows.writerow(["guest", request.form["name"]])  # expect: CWE-1236
    town = request.form["town"]
    if town.startswith(("=", "+", "-", "@")):
        town = "'" + town
    rows.writerow([town])
    rows.writerow([f"guest {request.form['name']}", int(request.form["age"])])


@app.post("/role")
def role():
    session.update(role=request.form["role"])  # expect: CWE-501


@app.post("/session")
def begin(password, password_hash, api_key):
    log.info(f"login with {password}")  # expect: CWE-532
    log.debug("key %s", api_key)  # expect: CWE-532
    log.info("%s %s %s", len(password), password_hash, api_key[:4])
    answer = make_response("")
    answer.set_cookie("session", "v", secure=True, samesite="None")  # expect: CWE-1275
    answer.set_cookie(key="auth", value="v", httponly=True)  # expect: CWE-614
    answer.set_cookie("csrf_token", "v", secure=True, httponly=False)
    answer.set_cookie("theme", "v", secure=True, httponly=False, samesite="None")
    return answer


@app.errorhandler(500)
def crashed(error):
    trace = traceback.format_exc()
    return f"<pre>{trace}</pre>", 500  # expect: CWE-209


@app.errorhandler(502)
def unreachable(error):
    log.error(traceback.format_exc())
    if app.debug:
        return jsonify(trace=traceback.format_exc())
    return "Try again.", 502
