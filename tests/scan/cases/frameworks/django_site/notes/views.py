import json
import pickle

from django import forms
from django.db import connection
from django.db.models.expressions import RawSQL
from django.http import FileResponse, HttpResponse, HttpResponseRedirect, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.html import escape, format_html
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.safestring import mark_safe
from django.views import View
from django.views.decorators.http import require_GET
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.response import Response

from .models import Note


class SearchForm(forms.Form):
    word = forms.CharField()
    order = forms.ChoiceField(choices=[("id", "id")])


class TagSerializer(serializers.Serializer):
    name = serializers.CharField()
    size = serializers.IntegerField()


@require_GET
def show(request, number, title):
    Note.objects.raw(f"SELECT * FROM notes WHERE id = {number}")
    Note.objects.raw(f"SELECT * FROM notes WHERE title = '{title}'")  # expect: CWE-89
    Note.objects.raw("SELECT * FROM notes WHERE title = %s", [title])
    Note.objects.extra(where=[f"title = '{title}'"])  # expect: CWE-89
    Note.objects.extra(where=["title = %s"], params=[title])
    Note.objects.annotate(a=RawSQL("length(%s)" % title, []))  # expect: CWE-89
    note = get_object_or_404(Note, title=title)
    mark_safe(note.body)
    mark_safe(f"<b>{escape(title)}</b>")
    mark_safe(f"<b>{title}</b>")  # expect: CWE-79
    format_html("<b>{}</b>", title)
    HttpResponse(json.dumps({"title": title}), content_type="application/json")
    HttpResponse(f"You are at {request.META['REMOTE_ADDR']}, {request.user.id}")
    HttpResponse(request.META["HTTP_USER_AGENT"])  # expect: CWE-79
    JsonResponse({"title": title})
    created = Note.objects.create(title=title)
    redirect(created)
    redirect("note", title=title)
    HttpResponseRedirect(reverse("note", args=[title]) + "?q=" + title)
    HttpResponseRedirect(request.path)
    return render(request, "notes/note.html", {"title": title})  # expect: CWE-79


def archive(req, year, rest):
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT * FROM notes WHERE year = {year}")
        cursor.execute(f"SELECT * FROM notes WHERE slug = '{rest}'")  # expect: CWE-89
        form = SearchForm(req.GET)
        if form.is_valid():
            cursor.execute("SELECT * FROM notes ORDER BY " + form.cleaned_data["order"])
            cursor.execute("SELECT * FROM notes WHERE " + form.cleaned_data["word"])  # expect: CWE-89
    target = req.GET.get("next")
    if url_has_allowed_host_and_scheme(url=target, allowed_hosts=None):
        return redirect(target)
    return redirect(target)  # expect: CWE-601


def render_file(request, template_name):
    return HttpResponse(open(template_name).read())


def about(request):
    return render_file(request, "about.html")


class Download(View):
    def setup(self, request, *args, **kwargs):
        self.state = request.COOKIES.get("state")

    def get(self, request, name):
        pickle.loads(self.state)  # expect: CWE-502
        open("/srv/uploads/" + self.request.FILES["file"].name, "wb")
        return FileResponse(open("/srv/files/" + name, "rb"))  # expect: CWE-22


class TagViewSet(viewsets.ViewSet):
    def retrieve(self, request, pk=None):
        return Response(Note.objects.raw(f"SELECT * FROM tags WHERE id = {pk}"))  # expect: CWE-89

    def create(self, request):
        serializer = TagSerializer(data=request.data)
        serializer.is_valid(raise_exception=True)
        Note.objects.raw(f"SELECT * FROM tags LIMIT {serializer.validated_data['size']}")
        Note.objects.raw(f"SELECT * FROM {serializer.validated_data['name']}")  # expect: CWE-89
        return Response(request.data)

    @action(detail=False, methods=["post"])
    def evaluate(self, request):
        return Response(eval(self.request.query_params.get("e")))  # expect: CWE-94


class Search(View):
    form_class = SearchForm

    def form_valid(self, form):
        Note.objects.raw("SELECT * FROM notes ORDER BY " + form.cleaned_data["order"])
        Note.objects.raw("SELECT * FROM notes WHERE " + form.cleaned_data["word"])  # expect: CWE-89
        return redirect(form.save().get_absolute_url())


class ImportForm(forms.Form):
    state = forms.CharField()

    def clean_state(self):
        return pickle.loads(self.cleaned_data["state"])  # expect: CWE-502
