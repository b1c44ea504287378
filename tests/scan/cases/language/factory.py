"""Only the class that is made is called."""
from abc import ABC, abstractmethod
from flask import Flask, request

app = Flask(__name__)


class Widget(ABC):
    def preview(self, value):
        return self.show(value)

    @abstractmethod
    def show(self, value): ...


class Label(Widget):
    def show(self, value):
        return value[:40]


class Picture(Widget):
    def show(self, value):
        return open(value, "rb").read()


def make(kind):
    return globals()[kind]()


@app.route("/title")
def title():
    return {"title": make("Label").preview(request.args["title"])}
