import os
import re
import shlex
import shutil
import sqlite3
import subprocess
from pathlib import Path

import requests

GIT = "git"


class Repository:
    def __init__(self, folder):
        self.folder = folder

    def _git(self, *words):
        return subprocess.check_output([GIT, *words], cwd=self.folder)  # expect: CWE-88

    def remote(self, url):
        return self._git("ls-remote", url)


def mirror(url):
    subprocess.run(["hg", "clone", "--", url])


def clone(url):
    subprocess.run([shutil.which("git"), "clone", url])  # expect: CWE-88
    subprocess.run(shlex.split(f"git clone {url}"))  # expect: CWE-88


def run(command):
    """Running the caller's command with no shell is the function's whole job."""
    return subprocess.run(command)


def thumbnail(image, size=64, **options):
    subprocess.call(f"convert {shlex.quote(image)} out.png", shell=True)
    flags = " ".join(f"-{key} {value}" for key, value in options.items())
    subprocess.call(f"convert {flags} in.png", shell=True)  # expect: CWE-78


def viewer(path):
    subprocess.Popen(f'xdg-open "{path}"', shell=os.name == "nt")  # expect: CWE-78


def download(url, folder):
    response = requests.get(url)
    name = re.findall("filename=(.+)", response.headers["Content-Disposition"])[0]
    with open(os.path.join("downloads", name), "wb") as file:  # expect: CWE-22
        file.write(response.content)


def plugin(address):
    os.system("pip install " + requests.get("https://example.com/latest").json()["name"])  # expect: CWE-78


class Table:
    def __init__(self):
        self.db = sqlite3.connect("x.db")

    def execute(self, sql, values=()):
        """Running the caller's own query is the method's whole job."""
        return self.db.execute(sql, values)

    def find(self, name):
        return self.db.execute("SELECT * FROM t WHERE name = '%s'" % name)  # expect: CWE-89


class Calculator:
    def __getitem__(self, formula):
        return eval(formula)  # expect: CWE-94

    def __setstate__(self, state):
        self.__dict__.update(state)


def ask(client, question):
    reply = client.chat.completions.create(model="m", messages=[{"role": "user", "content": question}])
    exec(reply.choices[0].message.content)  # expect: CWE-94


class Shell:
    def configure(self, editor):
        self.editor = editor

    def edit(self):
        os.system(self.editor + " notes.txt")  # expect: CWE-78
