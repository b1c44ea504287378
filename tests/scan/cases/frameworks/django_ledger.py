import json
import os
import pickle
import subprocess

import requests
from celery import shared_task
from django import template
from django.conf import settings
from django.contrib import admin
from django.core.files.storage import FileSystemStorage, default_storage
from django.db import connection
from django.db.models.expressions import RawSQL
from django.http import Http404, HttpResponse, HttpResponseRedirect, JsonResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.utils._os import safe_join
from django.utils.safestring import mark_safe
from django.views.generic import DetailView
from django_filters import rest_framework as filters
from rest_framework.response import Response

register = template.Library()


@shared_task
def archive(name):
    subprocess.call(f"tar czf {name}.tgz data", shell=True)  # expect: CWE-78


def start(request):
    body = json.loads(request.body.decode("utf-8"))
    archive.delay(name=body.get("name"))
    return JsonResponse(body)


class Carts:
    def __init__(self, get_response):
        self.get_response = get_response

    def __call__(self, request):
        request.cart = pickle.loads(bytes.fromhex(request.COOKIES["cart"]))  # expect: CWE-502
        return self.get_response(request)


class Entries(filters.FilterSet):
    tag = filters.CharFilter(method="by_tag")

    def by_tag(self, queryset, name, value):
        return queryset.extra(where=[f"tags LIKE '%{value}%'"])  # expect: CWE-89


class EntryAdmin(admin.ModelAdmin):
    def get_search_results(self, request, queryset, search_term):
        return queryset.annotate(rank=RawSQL(f"rank('{search_term}')", [])), False  # expect: CWE-89


def upload(request):
    file = request.FILES["file"]
    name = FileSystemStorage().save(file.name, file)
    os.system("identify " + file.name)  # expect: CWE-78
    open(os.path.join(settings.MEDIA_ROOT, file.name), "wb")
    open(safe_join(settings.MEDIA_ROOT, request.GET["name"]))
    return HttpResponseRedirect(reverse("done") + "?name=" + name)


def listing(request):
    entry = get_object_or_404(Entry, slug=request.GET["slug"])
    with connection.cursor() as cursor:
        cursor.execute("SELECT * FROM t WHERE owner = %s" % request.user.id)
        cursor.execute("SELECT * FROM t WHERE entry = %d" % entry.id)
        cursor.execute("SELECT * FROM t WHERE a = %(a)s", {"a": request.GET["a"]})
        cursor.execute("SELECT * FROM t WHERE a = '{a}'".format(**request.GET.dict()))  # expect: CWE-89
    return HttpResponse(json.dumps({"q": request.GET["q"]}), content_type="application/json")


def finish(request):
    response = HttpResponse(status=302)
    response["Location"] = request.GET["next"]  # expect: CWE-601
    if request.method == "POST":
        return redirect(request.path)
    return redirect(request.POST.get("next") or request.GET.get("next") or "home")  # expect: CWE-601


def callback(request):
    return HttpResponse(f"{request.GET['callback']}({json.dumps({})})")  # expect: CWE-79


@register.simple_tag(takes_context=True)
def sort_link(context, column):
    query = context["request"].GET.get("q", "")
    return mark_safe(f'<a href="?q={query}">sort</a>')  # expect: CWE-79
