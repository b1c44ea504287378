"""What a lookup gives is not its key."""
import configparser
import shlex
import subprocess
from flask import Flask, request

app = Flask(__name__)


class Settings(configparser.ConfigParser):
    def secret(self, section, key):
        command = super().get(section, key + "_cmd")
        return subprocess.check_output(shlex.split(command))


settings = Settings()


@app.route("/has")
def has():
    return {"set": bool(settings.secret("core", request.args["key"]))}
