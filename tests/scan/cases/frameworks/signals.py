import os

import blinker
import requests
from django.db import models
from django.db.models.signals import post_save
from django.dispatch import Signal, receiver
from django.views.generic import CreateView

fetched = blinker.signal("fetched")
renamed = Signal()
audited = Signal()


class Feed(models.Model):
    address = models.TextField()
    mirror = models.TextField()


class AddFeed(CreateView):
    model = Feed
    fields = ["address"]


@receiver(post_save, sender=Feed)
def refresh(sender, instance, **kwargs):
    requests.get(instance.address)  # expect: CWE-918
    requests.get(instance.mirror)


@fetched.connect
def download(sender, url):
    requests.get(url)  # expect: CWE-918


def move(sender, name, **kwargs):
    os.remove("/srv/" + name)  # expect: CWE-22


@receiver(audited)
def record(sender, name, **kwargs):
    os.remove("/srv/" + name)


renamed.connect(move)


def view(request):
    fetched.send(None, url=request.GET["url"])
    renamed.send(sender=Feed, name=request.GET["name"])
    audited.send(sender=Feed, name="index", note=request.GET["note"])
