"""Hand-written redirect guards that hold."""
import re
from urllib.parse import urlparse
from flask import Flask, redirect, request

app = Flask(__name__)
PAGES = {"/home": "Home"}


@app.route("/one")
def one():
    return redirect("/" + urlparse(request.args["to"]).path.lstrip("/\\"))


def local_only(address):
    address = address.replace("\\", "%5C")
    if address.startswith("///"):
        address = "//" + address.lstrip("/")
    if urlparse(address).netloc or not address.startswith("/"):
        return "/home"
    return address


@app.route("/two")
def two():
    return redirect(local_only(request.args["to"]))


def is_safe_url(target):
    target = target.strip().replace("\\", "/")
    return not (target.startswith("//") or urlparse(target).scheme or urlparse(target).netloc)


@app.route("/three")
def three():
    target = request.args["to"]
    if is_safe_url(target):
        return redirect(target)
    if PAGES.get(target):
        return redirect(target)
    parts = ["/search"]
    if target:
        parts += [target]
    return redirect("?".join(parts))


@app.route("/four")
def four():
    target = request.args["to"]
    if re.fullmatch(r"/(?:\w[\w/-]*)?", target):
        return redirect(target)
    if re.match(r"/\w*", target):
        return redirect(target)  # expect: CWE-601
    return redirect("/")


class Adapter:
    def is_safe_link(self, target):
        return is_safe_url(target)


class StrictAdapter:
    def is_safe_link(self, target):
        return target in PAGES


@app.route("/five")
def five(adapter):
    target = request.args["to"]
    return redirect(target if adapter.is_safe_link(target) else "/")
