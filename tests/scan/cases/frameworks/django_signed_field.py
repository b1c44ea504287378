"""A form that replaces a field with its signed content."""
import os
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
