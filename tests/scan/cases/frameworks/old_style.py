import http.server
import os
import pickle
import re
import sqlite3
import subprocess
import urllib.parse
import urllib.request

from flask import *
from jinja2 import Environment

app = Flask(__name__)
engine = Environment()
PAGE = "<html><body>%s</body></html>"


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        path, query = self.path.split("?", 1) if "?" in self.path else (self.path, "")
        found = re.finditer(r"(?P<name>\w+)=(?P<value>[^&]*)", query)
        params = dict((match.group("name"), urllib.parse.unquote(match.group("value"))) for match in found)
        content, cursor = "", sqlite3.connect("a").cursor()
        try:
            if "id" in params:
                cursor.execute("SELECT * FROM users WHERE id=" + params["id"])  # expect: CWE-89
            elif "host" in params:
                subprocess.check_output("host " + params["host"], shell=True)  # expect: CWE-78
            elif "include" in params:
                program = urllib.request.urlopen(params["include"]).read()  # expect: CWE-918
                exec(program)  # expect: CWE-94
            else:
                content = PAGE % params.get("v", "")
        finally:
            self.send_header("Content-Type", "text/html")
            self.wfile.write(content.encode())  # expect: CWE-79


@app.route("/")
def home():
    name = request.values.get("name")
    with open("/srv/" + name, "rb") as file:  # expect: CWE-22
        pickle.load(file)  # expect: CWE-502
    engine.from_string("Hello " + name).render()  # expect: CWE-1336
    return engine.from_string("Hello {{ name }}").render(name=name)  # expect: CWE-79


def ask():
    open(input("Which file? "))
    os.system("ping " + input("Which host? "))  # expect: CWE-78
