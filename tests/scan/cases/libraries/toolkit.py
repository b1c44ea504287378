import os
import pickle
import subprocess

import yaml


def clone(url, folder, depth: int = 1):
    subprocess.check_call(f"git clone --depth {depth} x", shell=True)
    _run(f"git clone {url}")


def _run(line):
    return subprocess.check_output(line, shell=True)  # expect: CWE-78


def _unused(line):
    os.system(line)


def load(text, loader=yaml.Loader):
    return yaml.load(text, Loader=loader)  # expect: CWE-502


def read(path):
    """Opening the file that the caller names is the function's whole job."""
    with open(path) as file:
        return file.read()


class Store:
    def __init__(self, folder, formula):
        self.folder, self.formula = folder, formula

    def get(self, key):
        with open(os.path.join(self.folder, key), "rb") as file:  # expect: CWE-22
            return file.read()

    def restore(self, data):
        return pickle.loads(data)  # expect: CWE-502

    def total(self):
        return eval(self.formula)  # expect: CWE-94

    def size(self):
        return os.listdir(self.folder)
