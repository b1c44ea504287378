"""Notes in Django, as WSGI and as ASGI."""

import json
from itertools import count
from pathlib import Path

from django.conf import settings
from django.core.asgi import get_asgi_application
from django.core.wsgi import get_wsgi_application
from django.http import HttpResponse, JsonResponse
from django.urls import path

QUIET = {"version": 1, "loggers": {"django": {"handlers": [], "propagate": False}}}
settings.configure(ROOT_URLCONF=__name__, ALLOWED_HOSTS=["localhost"], SECRET_KEY="test", LOGGING=QUIET)
notes, ids = {}, count(1)


def create_note(request):
    try:
        title = json.loads(request.body)["title"].strip()
    except (ValueError, TypeError, KeyError, AttributeError):
        return JsonResponse({}, status=400)
    number = next(ids)
    notes[number] = {"id": number, "title": title}
    return JsonResponse(notes[number], status=201)


def note(request, id):
    found = notes.pop(id, None) if request.method == "DELETE" else notes.get(id)
    return JsonResponse(found or {}, status=200 if found else 404)


def ratio(_):
    return 1 / 0


urlpatterns = [
    path("api/schema/", lambda _: HttpResponse(Path("spec.json").read_text())),
    path("notes", create_note),
    path("notes/<int:id>", note),
    path("ratio", ratio),
]
wsgi, asgi = get_wsgi_application(), get_asgi_application()
