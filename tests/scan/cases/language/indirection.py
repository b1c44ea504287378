"""Calls and assignments that are not written as such."""

import io
import os
import threading
from dataclasses import dataclass

from flask import request

try:
    import subprocess32 as sp
except ImportError:
    import subprocess as sp


@dataclass
class Job:
    line: str

    def __post_init__(self):
        os.system(self.line)  # expect: CWE-78


class Printer:
    @property
    def queue(self):
        return self._queue

    @queue.setter
    def queue(self, name):
        os.system("lpq -P " + name)  # expect: CWE-78


def view():
    name = request.args["name"]
    sp.call(name, shell=True)  # expect: CWE-78
    threading.Thread(target=os.system, args=("ls " + name,)).start()  # expect: CWE-78
    Job(name)
    printer = Printer()
    printer.queue = name
    os.system("ls {name}".format(**locals()))  # expect: CWE-78
    line = io.StringIO()
    print("ls", name, file=line)
    os.system(line.getvalue())  # expect: CWE-78


def rebound():
    line = "ls"

    def choose():
        nonlocal line
        line = request.args["line"]

    choose()
    os.system(line)  # expect: CWE-78


def keys_are_not_values():
    sizes = {}
    sizes[request.args["name"]] = "4k"
    os.system("dd bs=" + sizes[request.args["other"]])
    for name in sizes:
        os.system("du " + name)  # expect: CWE-78


def rebound_on_a_path_that_raises():
    failed = False

    def attempt():
        nonlocal failed
        if request.args["fail"]:
            failed = True
            raise ValueError

    attempt()


def a_false_conjunction_says_nothing_of_its_parts(wanted):
    name = request.args["name"]
    line = "ls " + name
    if not (line and wanted):
        os.system(line)  # expect: CWE-78
    if not (name and wanted):
        os.system(name)  # expect: CWE-78
    if not (wanted and name):
        os.system(name)  # expect: CWE-78
