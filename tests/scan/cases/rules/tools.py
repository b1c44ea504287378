import hashlib
import os
import random
import ssl
import stat
import tempfile
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qs, unquote, urlsplit

from cryptography.hazmat.primitives.asymmetric import ec, rsa
from cryptography.hazmat.primitives.ciphers import algorithms, modes


def keys(key, version=ssl.PROTOCOL_TLSv1):  # expect: CWE-327
    algorithms.TripleDES(key)  # expect: CWE-327
    modes.ECB()  # expect: CWE-327
    algorithms.AES(key)
    rsa.generate_private_key(65537, key_size=1024)  # expect: CWE-326
    rsa.generate_private_key(65537, 2048)
    ec.generate_private_key(ec.SECP192R1())  # expect: CWE-326
    ec.generate_private_key(ec.SECP256R1())
    context = ssl.SSLContext(ssl.PROTOCOL_TLSv1_2)
    context.minimum_version = ssl.TLSVersion.TLSv1_1  # expect: CWE-327
    context.check_hostname = False  # expect: CWE-295


def context_for(settings):
    context = ssl.create_default_context()
    context.maximum_version = ssl.TLSVersion.TLSv1 if settings.old else ssl.TLSVersion.TLSv1_3
    if not settings.verify_tls:
        context.verify_mode = ssl.CERT_NONE


def connect(password="c0rrect-h0rse"):  # expect: CWE-798
    name = tempfile.mktemp()  # expect: CWE-377
    os.chmod(name, stat.S_IRWXU | stat.S_IRWXO)  # expect: CWE-732
    os.chmod(name, os.stat(name).st_mode & ~stat.S_IWOTH)
    os.chmod(name, 0o755)
    os.chmod(name, 0o1777)


def names(title):
    token_count = random.randint(1, 9)
    cookie_suffix = random.choice("abc")
    reset_token = random.getrandbits(64)  # expect: CWE-330
    return {"session_hash": random.random()}, token_count, cookie_suffix, reset_token


def entry_id(title):
    return hashlib.md5(title.encode()).hexdigest()


class Download(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_header("X-Name", parse_qs(urlsplit(self.path).query)["name"][0])  # expect: CWE-113
        self.send_header("X-Path", self.path)
        self.send_header("X-Agent", self.headers["User-Agent"])

    def do_HEAD(self):
        self.send_header("X-Path", unquote(self.path))  # expect: CWE-113
