"""Small Flask applications to scan, patch and run."""

import re
import sys
import textwrap

from assay.scan import Options, scan
from assay.scan.report.sarif import log
from tests.scan import sarif_applier

_MODULES = {
    "requests",
    "yaml",
    "jwt",
    "ldap3",
    "psycopg",
    "psycopg2",
    "sqlalchemy",
    "asyncpg",
    *("pymysql", "pymongo", "Crypto", "flask_cors", "jinja2"),
    "pandas",
    *sys.stdlib_module_names,
}
_SUBMODULES = {
    "lxml": "lxml.etree",
    "urllib": "urllib.parse",
    "xml": "xml.dom.minidom, xml.etree.ElementTree, xml.sax.handler",
    "defusedxml": "defusedxml.ElementTree",
}


def application(body, setup=""):
    """Source for one view at `/`, with the imports that it needs."""
    body, setup = textwrap.dedent(body).strip("\n"), textwrap.dedent(setup)
    used = set(re.findall(r"(?<![\w./])([a-zC]\w+)\.\w", body + setup))
    imports = "".join(
        f"import {_SUBMODULES.get(name, name)}\n" for name in sorted(used & {*_MODULES, *_SUBMODULES})
    )
    flask = (
        "from flask import Flask, make_response, redirect, render_template_string, request, session, url_for"
    )
    view = '@app.route("/", methods=["GET", "POST"])\ndef view():\n' + textwrap.indent(body, "    ")
    return f"{imports}{flask}\n\napp = Flask(__name__)\n{setup}\n\n{view}\n"


def scanned(folder, source, name="app.py", **options):
    (folder / name).write_bytes(source if isinstance(source, bytes) else source.encode())
    return scan([folder], Options(cache=False, **options))


def patched(folder, source, encoding="utf-8"):
    """The source after its one finding's fix, made from the SARIF. It must then scan clean."""
    report = scanned(folder, source)
    (finding,) = report.findings
    assert finding.fix, finding.no_fix
    ((name, replacements),) = sarif_applier.changes(log(report)["runs"][0]["results"][0]["fixes"][0])
    content = sarif_applier.applied((report.root / name).read_bytes(), replacements, encoding)
    compile(content, name, "exec")
    assert scanned(folder, content).findings == []
    return content if isinstance(source, bytes) else content.decode()


def started(source, **names):
    """A function that sends the view a value for `x`, and gives the response."""
    namespace = {"__name__": "sample", **names}
    exec(source, namespace)
    namespace["app"].logger.disabled = True
    client = namespace["app"].test_client()
    return lambda value, **more: client.post("/", query_string={"x": value, **more})


def shows_only_before(views, ordinary, hostile, loot):
    before, after = views
    assert before(ordinary).status_code == 200
    assert after(ordinary).text == before(ordinary).text
    assert loot not in before(ordinary).text
    assert loot in before(hostile).text
    assert loot not in after(hostile).text
