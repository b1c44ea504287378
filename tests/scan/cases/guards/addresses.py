import os
from urllib.parse import quote, urlencode, urljoin, urlparse
from urllib.request import Request, urlopen

import httpx
import requests
from flask import Flask, abort, redirect, request, session, url_for

app = Flask(__name__)
API = os.environ["API"]
client = requests.Session()


def is_safe_url(target):
    own = urlparse(request.host_url)
    other = urlparse(urljoin(request.host_url, target))
    return other.scheme in ("http", "https") and own.netloc == other.netloc


@app.route("/requests")
def fetching():
    name, url = request.args["name"], request.args["url"]
    requests.get(f"https://api.example.com/users/{name}")
    requests.get("https://api.example.com/search?q=" + name)
    requests.get(f"{API}/users/{name}")
    requests.post(API, json={"url": url}, params={"name": name})
    requests.get(f"https://{name}/status")  # expect: CWE-918
    requests.get("https://api.example.com" + name)  # expect: CWE-918
    requests.get(urljoin("https://api.example.com/", name))  # expect: CWE-918
    client.request("GET", url)  # expect: CWE-918
    urlopen(Request(url, headers={"a": "b"}))  # expect: CWE-918
    urlopen(Request(API, data=name.encode()))
    with httpx.Client() as own:
        own.get(url=url)  # expect: CWE-918
    with httpx.Client(base_url="https://api.example.com") as fixed:
        fixed.get(f"/users/{name}")
    if url.startswith("https://api.example.com"):
        requests.get(url)  # expect: CWE-918
    if url.startswith("https://api.example.com/"):
        requests.get(url)
    if "localhost" not in url and urlparse(url).scheme == "https":
        requests.get(url)  # expect: CWE-918
    if urlparse(url).hostname.endswith("example.com"):
        requests.get(url)  # expect: CWE-918
    parsed = urlparse(url)
    if parsed.hostname not in {"a.example.com"}:
        abort(400)
    requests.get(url)
    return "ok"


@app.route("/redirects")
def redirects():
    target = request.args.get("next")
    redirect(target or url_for("home"))  # expect: CWE-601
    redirect("/" + target)  # expect: CWE-601
    redirect("/search?q=" + quote(target))
    redirect(f"/users/{target}")
    redirect(url_for("home", next=target))
    redirect("https://login.example.com/?" + urlencode({"next": target}))
    redirect(request.url)
    redirect(request.referrer or "/")
    if target.startswith("/"):
        redirect(target)  # expect: CWE-601
    if target.startswith("/") and not target.startswith(("//", "/\\")):
        redirect(target)
    if not is_safe_url(target):
        abort(400)
    return redirect(target)  # expect: CWE-601


@app.route("/login", methods=["POST"])
def login():
    name = request.form["name"]
    session["theme"] = request.form["theme"]  # expect: CWE-501
    if check_password(name, request.form["password"]):
        session["name"] = name
    return redirect(session.get("next", "/"))
