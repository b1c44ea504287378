import subprocess

import yaml
from django import forms
from rest_framework import serializers


class PingForm(forms.Form):
    host = forms.CharField()
    count = forms.IntegerField()

    def clean_host(self):
        host = self.cleaned_data["host"]
        subprocess.call("host " + host, shell=True)  # expect: CWE-78
        return host


class HookSerializer(serializers.Serializer):
    url = serializers.URLField()
    body = serializers.CharField()
    delay = serializers.IntegerField()

    def validate_body(self, value):
        yaml.load(value, Loader=yaml.Loader)  # expect: CWE-502
        return value

    def validate_delay(self, value):
        subprocess.call(f"sleep {value}", shell=True)
        return value

    def validate(self, attrs):
        eval(attrs["body"])  # expect: CWE-94
        eval(f"{attrs['delay']} * 2")
        return attrs

    def create(self, validated_data):
        subprocess.call(f"sleep {validated_data['delay']}", shell=True)
        subprocess.call(f"curl {validated_data['url']}", shell=True)  # expect: CWE-78
