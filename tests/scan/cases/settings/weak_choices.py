import hashlib
import os
import random
import ssl
import string
import time
from hashlib import sha1

import jwt
import paramiko
import requests
import yaml
from flask import Flask, make_response, request
from lxml import etree

app = Flask(__name__)
app.secret_key = "8f42a73054b1749f"  # expect: CWE-798
DB_PASSWORD = "hunter2!"  # expect: CWE-798
DATABASE = "postgresql://shop:s3cr3tpw@db.internal/shop"  # expect: CWE-798
LOCAL = "postgresql://postgres:postgres@localhost/shop"
PASSWORD = os.environ["PASSWORD"]
PASSWORD_FIELD = "password"
RESET_PASSWORD = "reset_password"
API_KEY = "<your key here>"
TOKEN = ""
CSRF_TOKEN = "csrftoken"
MESSAGES = {"password": "Enter your password.", "secret": "{secret}", "new_password": "Required"}
STRICT = False


def digests(password, content):
    hashlib.md5(password.encode())  # expect: CWE-328
    sha1(content)  # expect: CWE-328
    hashlib.new("MD5", content)  # expect: CWE-328
    hashlib.md5(content, usedforsecurity=False)
    cache_key = hashlib.md5(content).hexdigest()
    return cache_key, hashlib.sha256(content)


def make_reset_token():
    return "".join(random.choice(string.ascii_letters) for _ in range(20))  # expect: CWE-330


def draw(length):
    return "".join(random.choices(string.digits, k=length))  # expect: CWE-330


def enrol(user, servers):
    user.otp = draw(6)
    user.api_key = random.SystemRandom().getrandbits(128)
    time.sleep(random.uniform(0, 1))
    user.colour = random.choice(["red", "green"])
    session = random.choice(servers)
    return session


def connections(url):
    requests.get(url, verify=False)  # expect: CWE-295
    requests.get(url, verify=STRICT)  # expect: CWE-295
    requests.get(url, verify="/etc/ca.pem")
    context = ssl.create_default_context()
    context.verify_mode = ssl.CERT_NONE  # expect: CWE-295
    paramiko.SSHClient().set_missing_host_key_policy(paramiko.AutoAddPolicy())  # expect: CWE-295
    jwt.decode(url, options={"verify_signature": False})  # expect: CWE-295


@app.route("/", methods=["POST"])
def home():
    response = make_response("ok")
    response.set_cookie("theme", "dark")
    response.set_cookie("session_id", "", expires=0)
    response.set_cookie("auth", os.urandom(8).hex())  # expect: CWE-614
    yaml.safe_load(request.data)
    etree.fromstring(request.data, etree.XMLParser(resolve_entities=False))
    etree.fromstring(request.data, parser=LOOSE)  # expect: CWE-611
    return response


LOOSE = etree.XMLParser(resolve_entities=True)

if __name__ == "__main__":
    app.run(debug=True)  # expect: CWE-489
