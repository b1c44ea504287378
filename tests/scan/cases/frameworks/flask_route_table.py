"""Routes that are added in a loop."""
import os
import shutil
from flask import Flask
from service import describe

app = Flask(__name__)


def delete_folder(folder):
    shutil.rmtree(os.path.join("/srv/artifacts", folder))  # expect: CWE-22
    return "ok"


HANDLERS = {"DeleteFolder": delete_folder}
for method in describe():
    app.add_url_rule(method.path, method.name, HANDLERS[method.name], methods=[method.verb])
