"""Input that cannot choose the host."""
import requests
from flask import Flask, redirect, request

app = Flask(__name__)


@app.route("/weather")
def weather():
    url = "https://weather.example/v1/{city}".replace("{city}", request.args["city"])
    return requests.get(url, timeout=5).json()


def glue(*parts):
    return "/" + "/".join(part.strip("/") for part in parts if part)


@app.route("/wait")
def wait():
    return redirect(glue("hub", "pending", request.args["job"]))
