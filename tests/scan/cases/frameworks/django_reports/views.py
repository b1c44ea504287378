import os
import shutil
import subprocess
import zipfile

import requests
from django.conf import settings
from django.contrib import messages
from django.db import connection, connections
from django.db.models import Func
from django.http import FileResponse, HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect, render
from django.template import Context, Template, engines
from django.utils.html import escape, format_html
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.safestring import mark_safe
from django.views.generic import FormView, ListView, RedirectView, TemplateView, View
from rest_framework import generics, viewsets
from rest_framework.decorators import action, api_view
from rest_framework.views import APIView

from .forms import HookSerializer, PingForm
from .models import Report


class Search(ListView):
    def get_queryset(self):
        return Report.objects.matching(self.request.GET.get("q", ""))


class Ordered(ListView):
    def get_queryset(self):
        found = Report.objects.filter(title__icontains=self.request.GET["q"])
        found = found.annotate(x=Func("title", function=self.request.GET["f"]))  # expect: CWE-89
        return found.extra(where=["title = %s"], params=[self.request.GET["q"]])


class Page(TemplateView):
    def get_context_data(self, **kwargs):
        context = super().get_context_data(**kwargs)
        context["title"] = mark_safe(f"<b>{kwargs['title']}</b>")  # expect: CWE-79
        context["safe"] = format_html("<b>{}</b>", self.request.GET["q"])
        return context


class Leave(RedirectView):
    def get_redirect_url(self, *args, **kwargs):
        return self.request.GET.get("to")  # expect: CWE-601


class Login(FormView):
    def get_success_url(self):
        return self.request.POST.get("next", "/")  # expect: CWE-601


class CheckedLogin(FormView):
    def get_success_url(self):
        target = self.request.POST.get("next", "/")
        if url_has_allowed_host_and_scheme(url=target, allowed_hosts={self.request.get_host()}):
            return target
        return "/"


class Ping(FormView):
    form_class = PingForm

    def form_valid(self, form):
        os.system("ping -c %d localhost" % form.cleaned_data["count"])
        os.system("ping " + form.cleaned_data["host"])  # expect: CWE-78
        return super().form_valid(form)


class Download(View):
    def dispatch(self, request, *args, **kwargs):
        self.name = request.GET["name"]
        return super().dispatch(request, *args, **kwargs)

    def get(self, request):
        return FileResponse(open(os.path.join(settings.MEDIA_ROOT, self.name), "rb"))  # expect: CWE-22


class Media(APIView):
    def get(self, request, path):
        return FileResponse(open(os.path.join(settings.MEDIA_ROOT, path), "rb"))  # expect: CWE-22


class Hooks(viewsets.ModelViewSet):
    serializer_class = HookSerializer

    @action(detail=False, methods=["post"])
    def check(self, request):
        serializer = self.get_serializer(data=request.data)
        serializer.is_valid(raise_exception=True)
        os.system(f"sleep {serializer.validated_data['delay']}")
        return requests.post(serializer.validated_data["url"])  # expect: CWE-918

    @action(detail=True)
    def total(self, request, pk=None):
        with connections["default"].cursor() as c:
            c.execute("SELECT sum(x) FROM t WHERE id = %s" % pk)  # expect: CWE-89


@api_view(["POST"])
def preview(request):
    serializer = HookSerializer(data=request.data)
    if serializer.is_valid():
        data = serializer.validated_data
        engines["django"].from_string(data["body"])  # expect: CWE-1336
        subprocess.run(f"sleep {data['delay']}", shell=True)
        return Template(data.get("body")).render(Context())  # expect: CWE-1336


def unpack(request):
    with zipfile.ZipFile(request.FILES["archive"]) as archive:
        for name in archive.namelist():
            with open(os.path.join("/srv/out", name), "wb") as out:  # expect: CWE-22
                out.write(archive.read(name))
    return redirect("reports:index")


def by_name(request):
    report = Report.objects.get(pk=request.GET["id"])
    shutil.rmtree(os.path.join("/srv/out", str(report.pk)))
    return redirect("reports:detail", pk=request.GET["id"])


def greet(request):
    response = HttpResponse()
    response.write("<p>" + request.GET["name"] + "</p>")  # expect: CWE-79
    response.write("<p>" + escape(request.GET["name"]) + "</p>")
    return response


def export(request):
    response = HttpResponse(content_type="text/csv")
    response.write("name," + request.GET["name"])
    return response
