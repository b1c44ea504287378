"""Two names for one object."""

from flask import Flask, request

app = Flask(__name__)

import os


class Line:
    def __init__(self):
        self.text = ""


class Order:
    def add_line(self):
        self.line = Line()
        return self.line


@app.post("/order")
def order():
    o = Order()
    line = o.add_line()
    line.text = request.form["text"]
    os.system("echo " + o.line.text)  # expect: CWE-78
    return "ok"
