"""The ways in which libraries mend such faults, each beside an attempt that falls short."""

import ast
import os
import posixpath
import re
import shlex
import subprocess
import tarfile
from pathlib import Path
from urllib.parse import quote, urljoin

import requests
from jinja2 import Environment
from markupsafe import Markup, escape


class Store:
    def __init__(self, root, allowed):
        self.root = Path(root).resolve()
        self.allowed = allowed

    def by_relation(self, key):
        path = (self.root / key).resolve()
        if not path.is_relative_to(self.root):
            raise ValueError(key)
        return path.read_bytes()

    def by_parents(self, key):
        path = (self.root / key).resolve()
        if self.root not in path.parents:
            raise ValueError(key)
        return path.read_bytes()

    def by_list(self, key):
        if key not in self.allowed:
            raise ValueError(key)
        return (self.root / key).read_bytes()

    def unresolved(self, key):
        path = self.root / key
        if not path.is_relative_to(self.root):
            raise ValueError(key)
        return path.read_bytes()  # expect: CWE-22

    def index(self):
        return (self.root / "index.json").read_text()


def by_prefix(folder, name):
    folder = os.path.abspath(folder)
    path = os.path.abspath(os.path.join(folder, name))
    if not path.startswith(folder + os.sep):
        raise ValueError(name)
    return open(path)


def by_bare_prefix(folder, name):
    path = os.path.abspath(os.path.join(folder, name))
    if not path.startswith(folder):
        raise ValueError(name)
    return open(path)  # expect: CWE-22


def _within(folder, path):
    folder, path = os.path.realpath(folder), os.path.realpath(path)
    return os.path.commonpath([folder, path]) == folder


def by_common_path(folder, name):
    path = os.path.join(folder, name)
    if not _within(folder, path):
        raise ValueError(name)
    return open(path)


def by_segments(folder, name):
    parts = [part for part in name.split("/") if part not in ("", ".", "..")]
    return open(os.path.join(folder, *parts))


def by_rooting(folder, name):
    return open(os.path.join(folder, posixpath.normpath("/" + name).lstrip("/")))


def by_stripping(folder, name):
    return open(os.path.join(folder, name.replace("../", "")))  # expect: CWE-22


def sibling(path):
    name = os.path.splitext(path)[0] + ".bak"
    os.makedirs(os.path.dirname(path))
    for entry in os.listdir(path):
        os.remove(os.path.join(path, entry))
    return open(name, "w"), open(f"{path}.lock", "w")


def checkout(ref):
    if ref.startswith("-"):
        raise ValueError(ref)
    subprocess.run(["git", "checkout", ref])


def clone(url, branch=None):
    command = ["git", "clone"]
    if branch:
        command += ["--depth", "1"]
    command.append(url)
    subprocess.run(command)  # expect: CWE-88


def clone_safely(url, branch=None):
    command = ["git", "clone"]
    if branch:
        command += ["-b", branch]
    subprocess.run([*command, "--", url])


def convert(files):
    os.system("convert " + " ".join(shlex.quote(file) for file in files))
    os.system("convert " + " ".join(map(shlex.quote, files)))
    os.system("convert " + subprocess.list2cmdline(files))  # expect: CWE-78


_NAME = re.compile(r"^[A-Za-z_][A-Za-z0-9_]*$")


def _check_name(name):
    if not _NAME.match(name):
        raise ValueError(name)


class Index:
    def __init__(self, connection, table):
        _check_name(table)
        self.connection, self.table = connection, table

    def count(self):
        return self.connection.execute(f"SELECT count(*) FROM {self.table}")

    def search(self, filters):
        where = " AND ".join(f"meta->>'{key}' = %s" for key in filters)
        return self.connection.execute(f"SELECT * FROM t WHERE {where}", list(filters.values()))  # expect: CWE-89

    def checked_search(self, filters):
        for key in filters:
            _check_name(key)
        where = " AND ".join(f"meta->>'{key}' = %s" for key in filters)
        return self.connection.execute(f"SELECT * FROM t WHERE {where}", list(filters.values()))

    def drop(self, name):
        self.connection.execute('DROP TABLE "%s"' % name.replace('"', '""'))

    def top(self, limit=10, **kwargs):
        order = kwargs.get("order", "id")
        self._run(f"SELECT * FROM t ORDER BY {order}")

    def _run(self, query):
        with self.connection.cursor() as cursor:
            cursor.execute(query)  # expect: CWE-89


def calculate(expression):
    tree = ast.parse(expression, mode="eval")
    return eval(compile(tree, "<formula>", "eval"), {"__builtins__": {}})  # expect: CWE-94


def field(name):
    Markup("<b>{}</b>").format(name)
    Markup(f"<b>{escape(name)}</b>")
    return Markup(f"<input name='{name}'>")  # expect: CWE-79


class Prompts:
    engine = Environment()

    def __init__(self, **settings):
        self._template = settings.pop("template")

    def render(self):
        return self.engine.from_string(self._template).render()  # expect: CWE-1336


class Api:
    def __init__(self, host, base):
        self.host, self.base = host, base

    def user(self, name):
        requests.get(f"{self.base}/users/{name}")
        requests.get(urljoin(self.base, "users"))


class Base:
    def load(self, data):
        return self._decode(data)

    def _decode(self, data):
        raise NotImplementedError


class Pickled(Base):
    def _decode(self, data):
        import pickle

        return pickle.loads(data)  # expect: CWE-502


def _from_python(text):
    return eval(text)  # expect: CWE-94


_READERS = {"py": _from_python, "literal": ast.literal_eval}


def read(text, kind):
    return _READERS[kind](text)


class _Parser:
    def __init__(self, text):
        self.tokens = re.split(r"\s+", text)

    def value(self):
        return eval(self.tokens.pop(0))  # expect: CWE-94


def parse(text):
    return _Parser(text).value()


class Cache:
    def get(self, key):
        import pickle

        return pickle.loads(self.redis.get("own"))


def hook(target):
    import importlib

    module, _, name = target.partition(":")
    return getattr(importlib.import_module(module), name)  # expect: CWE-94
