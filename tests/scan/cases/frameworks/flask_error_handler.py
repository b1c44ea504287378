"""Input that travels in an exception."""
from flask import Flask, request

app = Flask(__name__)


class BadFilter(Exception):
    def __init__(self, message):
        self.message = message


@app.route("/report")
def report():
    raise BadFilter(f"Cannot read the date {request.args['when']}")


@app.errorhandler(BadFilter)
def explain(error):
    return f"<p>{error.message}</p>"  # expect: CWE-79


def create_app():
    @app.errorhandler(KeyError)
    def unknown(error):
        return f"<p>{error}</p>", 404  # expect: CWE-79

    @app.route("/item")
    def item():
        raise KeyError(request.args["name"])
