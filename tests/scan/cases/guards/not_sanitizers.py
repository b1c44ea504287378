"""Each of these lets the harmful input through."""
import html
import ipaddress
import os
import shutil
import socket
from xml.sax.saxutils import escape
import bleach
import ldap3
from flask import Flask, request
from ldap3.utils.dn import escape_rdn

app = Flask(__name__)


@app.route("/ping6")
def ping6():
    address = request.args["address"]
    ipaddress.ip_address(address)
    return {"status": os.system(f"ping -c1 {address}")}  # expect: CWE-78


@app.route("/ping4")
def ping4():
    address = request.args["address"]
    socket.inet_aton(address)
    return {"status": os.system(f"ping -c1 {address}")}  # expect: CWE-78


@app.route("/person")
def person():
    ldap3.Connection("directory").search("dc=example", f"(uid={escape_rdn(request.args['name'])})")  # expect: CWE-90
    return "ok"


@app.route("/field/xml")
def field_xml():
    text = escape(request.args["text"])
    return f'<input value="{text}">'  # expect: CWE-79


@app.route("/field/unquoted")
def field_unquoted():
    text = html.escape(request.args["text"], quote=False)
    return f'<input value="{text}">'  # expect: CWE-79


@app.route("/field/bleach")
def field_bleach():
    text = bleach.clean(request.args["text"])
    return f'<input value="{text}">'  # expect: CWE-79


@app.route("/links")
def links():
    return "<p>" + bleach.linkify(request.args["text"]) + "</p>"  # expect: CWE-79


@app.route("/drop")
def drop():
    shutil.rmtree(os.path.join("/srv/albums", os.path.basename(request.args["album"])))  # expect: CWE-22
    return "ok"
