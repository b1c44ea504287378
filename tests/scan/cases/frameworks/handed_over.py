"""Input that middleware, queues, registries and tasks hand over."""

import contextvars
import hashlib
import hmac
import os
import pickle
import queue
import urllib.parse
import urllib.request
from typing import Annotated

from celery import shared_task
from django.db import models
from fastapi import FastAPI
from flask import Flask, abort, request
from pydantic import AfterValidator, BaseModel

app = Flask(__name__)
api = FastAPI()
JOBS = queue.Queue()
TENANT = contextvars.ContextVar("tenant")


def middleware(request):
    request.theme = request.COOKIES["theme"]
    TENANT.set(request.COOKIES["tenant"])


def themed(request):
    open("/themes/" + request.theme)  # expect: CWE-22


def tenant_file():
    open("/tenants/" + TENANT.get())  # expect: CWE-22


def worker():
    os.system(JOBS.get())  # expect: CWE-78


@shared_task(bind=True)
def archive(self, folder):
    os.system("tar c " + folder)  # expect: CWE-78


class Places(models.QuerySet):
    def filter_near(self, place):
        return self.extra(where=[f"name = {place}"])  # expect: CWE-89


class Place(models.Model):
    objects = Places.as_manager()


class Exporter:
    registry = {}

    def __init_subclass__(cls):
        Exporter.registry[cls.__name__] = cls

    def __init__(self, options):
        self.options = options


class Printer(Exporter):
    def __call__(self):
        os.system("lp " + self.options)  # expect: CWE-78


class Missing(Exception):
    pass


def explain(error):
    return f"<p>{error}</p>"  # expect: CWE-79


app.register_error_handler(Missing, explain)


@app.post("/")
def view():
    name = request.form["name"]
    JOBS.put(name)
    archive.delay(name)
    Place.objects.filter_near(name)
    app.pool.submit(Exporter.registry[request.form["kind"]](name))
    match request.get_json():
        case {"verb": "start" | "stop" as verb}:
            os.system("svc " + verb)
        case {"verb": verb}:
            os.system("svc " + verb)  # expect: CWE-78
    raise Missing(name)


@app.post("/hook")
def hook():
    body = request.get_data()
    expected = "sha256=" + hmac.new(app.secret_key, body, hashlib.sha256).hexdigest()
    if not hmac.compare_digest(expected, request.headers["Signature"]):
        pickle.loads(body)  # expect: CWE-502
        abort(403)
    pickle.loads(body)


def known(name):
    if name not in ("web", "db"):
        raise ValueError
    return name


class Order(BaseModel):
    service: Annotated[str, AfterValidator(known)]
    note: Annotated[str, AfterValidator(lambda text: text.strip())]


@api.post("/order")
def order(given: Order):
    os.system("svc " + given.service)
    os.system("echo " + given.note)  # expect: CWE-78


def proxy():
    fields = urllib.parse.parse_qs(urllib.parse.urlparse(request.url).query)
    urllib.request.urlopen(fields["feed"][0])  # expect: CWE-918
