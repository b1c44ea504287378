import configparser
import importlib
import json
import os
import pickle
import shutil
import tarfile
import zipfile
from dataclasses import dataclass
from pathlib import Path

import jinja2
import joblib
import numpy as np
import torch
import yaml
from lxml import etree
from ruamel.yaml import YAML


def from_config(path):
    with open(path) as file:
        config = json.load(file)
    return eval(config["activation"])  # expect: CWE-94


def from_text_file(path):
    return eval(Path(path).read_text())  # expect: CWE-94


def from_lines(path):
    for line in open(path):
        exec(line)  # expect: CWE-94


def from_ini(path):
    parser = configparser.ConfigParser()
    parser.read(path)
    return eval(parser.get("model", "shape"))  # expect: CWE-94


def own_version():
    exec(open(os.path.join(os.path.dirname(__file__), "version.py")).read())


def from_manifest(path, out):
    with open(path) as file:
        manifest = yaml.safe_load(file)
    os.system("convert " + manifest["image"])  # expect: CWE-78
    return open(os.path.join(out, manifest["name"]), "w")  # expect: CWE-22


def checkpoint(folder):
    np.load(folder + "/a.npy")
    joblib.load(os.path.join(folder, "model.pkl"))  # expect: CWE-502
    with open(folder + "/b.pkl", "rb") as file:
        return pickle.Unpickler(file).load()  # expect: CWE-502


class Loose(pickle.Unpickler):
    pass


class Strict(pickle.Unpickler):
    def find_class(self, module, name):
        raise pickle.UnpicklingError(name)


def unpickle(file):
    Strict(file).load()
    return Loose(file).load()  # expect: CWE-502


def settings(text):
    YAML(typ="safe").load(text)
    yaml.load(text, Loader=getattr(yaml, "CSafeLoader", yaml.SafeLoader))
    yaml.load(text, Loader=getattr(yaml, "CLoader", yaml.Loader))  # expect: CWE-502
    yaml.full_load(text)  # expect: CWE-502
    return YAML(typ="unsafe").load(text)  # expect: CWE-502


def unpack(archive, folder):
    opener = tarfile.open if archive.endswith(".tar") else zipfile.ZipFile
    with opener(archive) as opened:
        opened.extractall(folder)  # expect: CWE-22


def unpack_listed(archive, folder):
    with tarfile.open(archive) as tar:
        print(tar.getnames())
        tar.extractall(folder)  # expect: CWE-22


def unpack_members(archive, folder):
    with tarfile.open(archive) as tar:
        tar.extractall(folder, members=tar.getmembers())  # expect: CWE-22


def unpack_checked(archive, folder):
    with tarfile.open(archive) as tar:
        for member in tar.getmembers():
            if not os.path.realpath(os.path.join(folder, member.name)).startswith(folder + os.sep):
                raise ValueError(member.name)
        tar.extractall(folder)


def unpack_any(archive, folder):
    shutil.unpack_archive(archive, folder)  # expect: CWE-22


def unzip(archive):
    with zipfile.ZipFile(archive) as opened:
        for member in opened.infolist():
            _write(member.filename, opened.read(member))


def _write(name, data):
    with open(os.path.join("out", name), "wb") as file:  # expect: CWE-22
        file.write(data)


@dataclass
class Prompt:
    template: str

    def render(self, **values):
        return jinja2.Template(self.template).render(**values)  # expect: CWE-1336


def parse(text):
    return etree.fromstring(text)  # expect: CWE-611
