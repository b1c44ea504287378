"""A request that a client sends is no input."""

import os

import requests


def sign(request):
    os.system("sign " + request.url + request.headers["Date"])
    return requests.get(request.url, data=request.body)
