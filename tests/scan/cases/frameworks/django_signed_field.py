"""A form that replaces a field with its signed content."""
import os
import zipfile
from django import forms
from django.core.signing import Signer
from django.http import HttpResponse


class Confirm(forms.Form):
    scratch = forms.CharField()

    def clean(self):
        data = super().clean()
        data["scratch"] = Signer().unsign(data["scratch"])
        return data


def confirm(request):
    form = Confirm(request.POST)
    if form.is_valid():
        os.remove(os.path.join("/tmp", form.cleaned_data["scratch"]))
    return HttpResponse("ok")


class Archive(forms.Form):
    upload = forms.FileField()

    def clean_upload(self):
        return zipfile.ZipFile(self.cleaned_data["upload"].file)


def keep(request):
    request.session["draft"] = {"title": request.POST["title"]}
    request.session["back"] = request.META["HTTP_REFERER"]
    request.session["role"] = request.POST["role"]  # expect: CWE-501
    return Archive(request.POST).save(request.POST["note"])
