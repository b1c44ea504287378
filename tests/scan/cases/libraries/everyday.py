import codecs
import json
import logging
import marshal
import os
import pickle
import shelve
import subprocess
import tempfile
import urllib.request
import zipfile
from pathlib import Path
from subprocess import PIPE, Popen
from xml.dom import minidom
from xml.sax import make_parser

import click
import numpy
import requests
import yaml
from lxml import etree
from mako.template import Template
from psycopg2 import sql

try:
    from yaml import CLoader as Loader
except ImportError:
    from yaml import Loader


def front_matter(text):
    _, head, body = text.split("---", 2)
    return yaml.load(head, Loader=Loader)  # expect: CWE-502


class Vault:
    def __init__(self, password):
        self.vault = Cipher(password)

    def load(self, stream):
        return yaml.load(self.vault.decrypt(stream))  # expect: CWE-502


class Speech:
    command = "espeak -v {voice} '{text}'"

    def say(self, text, voice="en"):
        Popen(self.command.format(voice="en", text=text), shell=True, stdout=PIPE)  # expect: CWE-78


class Scanner:
    def __init__(self):
        self._targets = []

    def add(self, host):
        self._targets.append(host)

    def scan(self):
        os.system("nmap " + " ".join(self._targets))  # expect: CWE-78


class Printer:
    def __init__(self):
        self._options = {}

    def set(self, name, value):
        self._options[name] = value

    def submit(self):
        os.system("lp -d " + self._options["queue"])  # expect: CWE-78


class Page:
    @property
    def layout(self):
        return self._layout

    @layout.setter
    def layout(self, text):
        self._layout = text

    def render(self):
        return Template(self._layout).render()  # expect: CWE-1336


class Parent:
    def __init__(self, expression):
        self.expression = expression


class Child(Parent):
    def __init__(self, expression, scale=1):
        super().__init__(expression)

    def value(self):
        return eval(self.expression)  # expect: CWE-94


def restore(state):
    code = marshal.loads(codecs.decode(state["code"].encode(), "base64"))  # expect: CWE-502
    return numpy.load(state["weights"], allow_pickle=True)  # expect: CWE-502


def cached(path):
    return shelve.open(path)  # expect: CWE-502


def from_bundle(path):
    with zipfile.ZipFile(path) as bundle:
        meta = json.loads(bundle.read("meta.json"))
        eval(meta["kind"])  # expect: CWE-94
        return pickle.load(bundle.open("model.pkl"))  # expect: CWE-502


def from_hub(name):
    file, _ = urllib.request.urlretrieve("https://example.com/models/" + name)
    with open(file, "rb") as opened:
        return pickle.load(opened)  # expect: CWE-502


def all_in(folder):
    for path in Path(folder).glob("*.pkl"):
        pickle.loads(path.read_bytes())  # expect: CWE-502
    for name in os.listdir(folder):
        os.system("gzip " + name)  # expect: CWE-78


def lookup(connection, table, value):
    connection.execute(sql.SQL("SELECT * FROM {} WHERE a = %s").format(sql.Identifier(table)), [value])
    connection.execute(sql.SQL("SELECT * FROM " + table))  # expect: CWE-89


def quiet(text, name, count):
    minidom.parseString(text)
    etree.fromstring(text, etree.XMLParser(resolve_entities=False))
    logging.getLogger(name).info("select %s", text)
    subprocess.run(["convert", name, "out.png"])
    os.system("sleep %d" % count)
    with tempfile.NamedTemporaryFile(suffix=".txt") as file:
        file.write(text)
        os.system("wc " + file.name)
    return pickle.loads(pickle.dumps(text))


def feed(tree, key):
    return tree.xpath("//item[@key='%s']" % key)  # expect: CWE-643


def saved(url, folder):
    name = urllib.parse.unquote(url.split("/")[-1])
    with open(os.path.join(folder, name), "wb") as file:  # expect: CWE-22
        file.write(requests.get(url).content)


def saved_plainly(url, folder):
    name = os.path.basename(urllib.parse.unquote(url))
    urllib.request.urlretrieve(url, os.path.join(folder, name))


def to_html(title, rows):
    return "<table>" + "".join(f"<tr><td>{row}</td></tr>" for row in rows) + "</table>"


def evaluate(source):
    from functools import partial

    return list(map(eval, source.split(",")))  # expect: CWE-94


def shell(name):
    from functools import partial

    run = partial(subprocess.run, shell=True, check=True)
    return run(f"cat {name}")  # expect: CWE-78
