"""A hook leaves an object for the views."""
import requests
from flask import Flask, g, request

app = Flask(__name__)


class Fetcher:
    def send(self, address):
        return requests.get(address, timeout=5)  # expect: CWE-918


@app.before_request
def prepare():
    g.fetcher = Fetcher()


@app.route("/proxy")
def proxy():
    return {"size": len(g.fetcher.send(request.args["url"]).content)}
