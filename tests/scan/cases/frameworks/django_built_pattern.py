"""A URL pattern that is built at run time."""
import os
from django.conf import settings
from django.http import FileResponse
from django.urls import re_path


def protected(request, path):
    return FileResponse(open(os.path.join(settings.PRIVATE_ROOT, path), "rb"))  # expect: CWE-22


urlpatterns = [re_path(r"^{0}(?P<path>.*)$".format(settings.PRIVATE_URL.lstrip("/")), protected)]
