"""High confidence means that every step was seen. Any other finding names what was not."""

import textwrap

import pytest

from assay.scan import Options, scan

HEAD = "import os, re, requests, checks\nfrom flask import Flask, Markup, request\napp = Flask(__name__)\n"
MODEL = """
from django.db import models
class Page(models.Model):
    text = models.TextField()
def show():
    page = Page.objects.get(pk=1)
    {}
"""


@pytest.fixture
def found(tmp_path):
    def scanned(code, name="app.py", **others):
        for other, text in {name: HEAD + textwrap.dedent(code), **others}.items():
            (tmp_path / other).with_suffix(".py").write_text(text)
        return scan([tmp_path], Options(fixes=False, min_confidence="low", base=tmp_path)).findings

    return scanned


@pytest.fixture(autouse=True)
def own_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("ASSAY_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))


def view(body):
    return "def view():\n    name = request.args['name']\n" + textwrap.indent(body, "    ")


@pytest.mark.parametrize(
    ("body", "confidence", "named"),
    [
        ("open('/srv/' + name)", "high", None),
        ("if '../' in name: return\nopen('/srv/' + name)", "medium", "through `in`"),
        ("if checks.is_odd(name): print()\nopen('/srv/' + name)", "medium", "checked by `is_odd`"),
        ("if not name or len(name) > 9 or name == '': return\nopen('/srv/' + name)", "high", None),
        ("if not name.endswith('.txt'): return\nopen('/srv/' + name)", "high", None),
        ("checks.audit(request.args['other'])\nopen('/srv/' + name)", "high", None),
        ("open('/srv/' + name)\nchecks.audit(name)", "high", None),
        ("checks.audit({'file': name})\nopen('/srv/' + name)", "medium", "through `audit`"),
        ("for v in request.args.values(): checks.audit(v)\nopen('/srv/' + name)", "medium", "`audit`"),
        ("bad = [] if name.isalnum() else [1]\nif bad: return\nos.system(name)", "medium", "`isalnum`"),
        ("checks.need(name in ('a', 'b'))\nos.system(name)", "medium", "through `in`"),
        ("try: int(name)\nexcept ValueError: checks.fail()\nos.system(name)", "medium", "through `int`"),
        ("if set(name) - checks.LETTERS: return\nos.system(name)", "medium", "through `-`"),
        ("checks.need(request.args.get(checks.KEY))\nos.system(name)", "medium", "a key that was not"),
        ("for k in 'name', 'b': checks.need(request.args[k])\nos.system(name)", "medium", "a key that"),
        ("for k in 'a', 'b': checks.need(request.args[k])\nos.system(name)", "high", None),
        ("if name.count(';'): return\nos.system(name)", "medium", "through `count`"),
        ("checks.db.execute('SELECT ?', (name,)).fetchone()\nos.system(name)", "medium", "through `execute`"),
        ("if hasattr(checks, name): os.system(name)", "medium", "through `hasattr`"),
        ("if len(name.strip('01')): return\nos.system(name)", "medium", "through `strip`"),
        ("p = [name]\nfor i in range(1): p[i] = ''\nos.system(p[0])", "medium", "`p[...] =`"),
        ("checks.audit(request.args)\nopen('/srv/' + name)", "medium", "`audit`"),
        ("if name.split('/')[0] != 'a': return\nopen('/srv/' + name)", "medium", "through `!=`"),
        ("ok, _ = checks.TABLE[0](name)\nopen('/srv/' + name)", "medium", "`checks.TABLE[0]`"),
        ("open('/srv/' + name.lstrip('/'))", "medium", "through `lstrip`"),
        ("os.system('ls ' + name.lstrip('/'))", "high", None),
        ("os.system('ls ' + re.sub(';', '', name))", "medium", "through `sub`"),
        ("open('/srv/' + request.args[checks.KEY])", "medium", "a key that was not seen"),
        ("if not checks.is_plain(name): return\nopen('/srv/' + name)", "medium", "checked by `is_plain`"),
        ("if name and not checks.is_plain(name): return\nopen('/srv/' + name)", "medium", "by `is_plain`"),
        ("if checks.is_safe_path(name): open('/srv/' + name)", "low", "checked by `is_safe_path`"),
        ("checks.ensure_plain(name)\nopen('/srv/' + name)", "medium", "checked by `ensure_plain`"),
        ("if re.match(checks.PLAIN, name): open('/srv/' + name)", "medium", "checked by `match`"),
        ("checks.FILES[name]\nopen('/srv/' + name)", "medium", "checked by `FILES[...]`"),
        ("open('/srv/' + checks.tidy(name))", "medium", "passes through `tidy`"),
        ("open('/srv/' + checks.describe(name).folder)", "low", "may be in `folder`"),
        ("os.system('ls ' + checks.describe(name).folder)", "medium", "may be in `folder`"),
    ],
)
def test_each_unseen_step_lowers_confidence_and_is_named(found, body, confidence, named):
    (finding,) = found(view(body))
    assert finding.confidence == confidence
    assert named in finding.message if named else "Not certain" not in finding.message


def test_a_method_that_is_known_only_by_its_name_is_a_guess(found):
    helper = "class Disk:\n    def wipe(self, name):\n        os.remove(name)\n"
    (finding,) = found(helper + view("checks.get_disk().drive.wipe(name)"))
    assert (finding.confidence, "`wipe`, whose definition is a guess" in finding.message) == ("medium", True)


@pytest.mark.parametrize(
    ("variable", "confidence"), [("path:name", "high"), ("name", "medium"), ("sheet:name", "medium")]
)
def test_a_route_variable_is_sure_to_climb_only_if_it_takes_slashes(found, variable, confidence):
    (finding,) = found(f"@app.route('/<{variable}>')\ndef view(name):\n    open('/srv/' + name)\n")
    assert finding.confidence == confidence


@pytest.mark.parametrize(
    ("decorator", "confidence"),
    [
        ("login_required", "high"),
        ("screened", "medium"),
        ("validate_token", "medium"),
        ("admin_only", "medium"),
    ],
)
def test_an_unseen_decorator_may_be_a_guard(found, decorator, confidence):
    (finding,) = found(f"@app.route('/')\n@checks.{decorator}\n" + view("open('/srv/' + name)"))
    assert (finding.confidence, decorator in finding.message) == (confidence, confidence == "medium")


@pytest.mark.parametrize(
    ("members", "confidence"),
    [
        ("name: str", "high"),
        ("name: checks.FileName", "medium"),
        ("name: Optional[list[checks.FileName]]", "medium"),
        ("name: Annotated[str | None, Field(max_length=9)] = None", "high"),
        ("name: str\n    def __init__(self): self.fields['name'] = checks.Choice()", "medium"),
        ("name: str\n    @model_validator(mode='after')\n    def plain(self): ...", "medium"),
    ],
)
def test_a_models_field_is_certain_only_if_it_is_shown_to_take_any_text(found, members, confidence):
    code = "from fastapi import FastAPI\nfrom pydantic import BaseModel\napi = FastAPI()\n"
    code += (
        f"class Job(BaseModel):\n    {members}\n@api.post('/')\ndef run(job: Job):\n    os.system(job.name)\n"
    )
    assert [finding.confidence for finding in found(code)] == [confidence]


@pytest.mark.parametrize(("helpers", "confidence"), [(3, "high"), (4, "medium")])
def test_a_long_flow_is_not_certain(found, helpers, confidence):
    code = "def step0(a):\n    os.system(a)\n"
    code += "".join(f"def step{at}(a):\n    step{at - 1}(a)\n" for at in range(1, helpers))
    assert [f.confidence for f in found(code + view(f"step{helpers - 1}(name)"))] == [confidence]


@pytest.mark.parametrize(
    ("code", "confidence"),
    [
        ("requests.get(url, verify=False, timeout=1)", "high"),
        ("if checks.OLD:\n        requests.get(url, verify=False, timeout=1)", "medium"),
        ("requests.get('https://localhost/', verify=False, timeout=1)", "medium"),
        ("hashlib.md5(password.encode())", "medium"),
        ("requests.get(url, verify=OFF, timeout=1)\nOFF = False", "medium"),
        ("app.run(debug=True)", "medium"),
        ("jwt.decode(request.args['t'], options={'verify_signature': False})", "high"),
        ("jwt.decode(checks.fetch(), options={'verify_signature': False})", "medium"),
        ("checks.reply.set_cookie('session', url, secure=False, httponly=True)", "high"),
        ("checks.reply.set_cookie('theme', url, secure=False)", "medium"),
    ],
)
def test_a_setting_is_certain_only_with_evidence_of_its_purpose(found, code, confidence):
    (finding,) = found(f"import hashlib, jwt\ndef work():\n    {code}\n")
    assert finding.confidence == confidence


HOOK = "@app.before_request\ndef first():\n    {}\n"


@pytest.mark.parametrize(
    ("earlier", "confidence"),
    [
        (HOOK.format("checks.need(request.args['name'])"), "medium"),
        (HOOK.format("checks.need(request.args.values())"), "medium"),
        (HOOK.format("checks.validate_parameters()"), "medium"),
        (HOOK.format("checks.need(request.args['other'])"), "high"),
        (HOOK.format("checks.check_login()"), "high"),
        (HOOK.format("look()") + "def look():\n    checks.need(request.args['name'])\n", "medium"),
        ("def first(f):\n    return request.args['name']\napp.add_url_rule('/', first(view))\n", "medium"),
        ("def first(name): ...\napi = checks.APIRouter(dependencies=[Depends(first)])\n", "medium"),
        ("class Middleware:\n    def __call__(self, request):\n        first(request.GET)\n", "medium"),
        ("def first():\n    checks.need(request.args['name'])\n    view()\n", "medium"),
    ],
)
def test_what_runs_before_a_handler_may_be_its_guard(found, earlier, confidence):
    (finding,) = found(earlier + view("os.system(name)"))
    assert (finding.confidence, "runs first" in finding.message) == (confidence, confidence == "medium")


def test_a_hook_counts_for_other_files_unless_they_make_their_own_application(found):
    hook = HOOK.format("checks.need(request.args['name'])")
    other = "import os\nfrom flask import Flask, request\n{}\n" + view("os.system(name)")
    assert [f.confidence for f in found(hook, other=other.format(""))] == ["medium"]
    assert [f.confidence for f in found(hook, other=other.format("app = Flask('')"))] == ["high"]


@pytest.mark.parametrize(
    ("use", "confidence"),
    [
        ("form.cleaned_data['note']", ["high"]),
        ("form.cleaned_data['size']", []),
        ("request.GET['size']", ["medium"]),
        ("' '.join(form.cleaned_data.values())", ["medium"]),
        ("(lambda size, note: size)(**form.cleaned_data)", []),
    ],
)
def test_what_a_form_has_seen_is_certain_only_by_a_declared_field(found, use, confidence):
    code = "from django import forms\nclass Order(forms.Form):\n    size = forms.IntegerField()\n"
    code += "    note = forms.CharField()\ndef view(request):\n    form = Order(request.GET)\n"
    code += f"    os.system({use})\n"
    assert [finding.confidence for finding in found(code)] == confidence


def test_signals_that_only_share_a_name_are_kept_apart(found):
    code = "import blinker, os\nsent = blinker.Signal()\n"
    code += "@sent.connect\ndef on(_, name):\n    os.remove('/' + name)\n"
    assert [f.path.name for f in found(code + view("sent.send(0, name=name)"), other=code)] == ["app.py"]


def test_a_thread_runs_a_method_with_the_input_that_its_object_holds(found):
    code = "class Job:\n    def __init__(self, a): self.a = a\n    def run(self): os.system(self.a)\n"
    assert [f.confidence for f in found(code + view("checks.Thread(target=Job(name).run)"))] == ["high"]


def test_a_helper_that_reads_the_request_by_itself_may_be_a_guard(found):
    (finding,) = found(
        "def look():\n    checks.need(request.args['name'])\n" + view("look()\nos.system(name)")
    )
    assert (finding.confidence, "`need`" in finding.message) == ("medium", True)


@pytest.mark.parametrize(
    ("declared", "confidence"),
    [("str", "high"), ("checks.Slug", "medium"), ("str = Query(pattern=checks.PLAIN)", "medium")],
)
def test_a_parameters_declaration_may_be_a_guard(found, declared, confidence):
    code = (
        f"from fastapi import *\napi = FastAPI()\n@api.get('/')\ndef run(a: {declared}):\n    os.system(a)\n"
    )
    assert [finding.confidence for finding in found(code)] == [confidence]


def test_an_unscanned_star_import_hides_no_scanned_function(found):
    code = "from lib import *\nfrom django.http import *\n" + view("fetch(name)")
    assert [f.path.name for f in found(code, lib="import os\ndef fetch(a): os.system(a)")] == ["lib.py"]


def test_a_flow_in_a_test_is_of_low_confidence(found):
    assert [f.confidence for f in found(view("os.system(name)"), "test_app.py")] == ["low"]


def test_a_function_is_an_entry_only_while_nothing_calls_it(found):
    helper = "def ping(host):\n    os.system('ping ' + host)\n"
    (uncalled,) = found(helper)
    assert (uncalled.confidence, "a caller that was not seen" in uncalled.message) == ("medium", True)
    (called,) = found(helper, other="from app import ping\nping('localhost')\n")
    assert called.confidence == "low"


def test_a_program_that_serves_nothing_has_no_such_entry(tmp_path):
    (tmp_path / "tool.py").write_text("import os\ndef ping(host):\n    os.system('ping ' + host)\n")
    assert not scan([tmp_path], Options(fixes=False)).findings


def test_a_method_that_quotes_its_parameter_in_sql_counts_until_a_call_is_resolved(found):
    store = "class Store:\n    def find(self, a):\n        self.db.execute(f\"SELECT 1 WHERE a = '{a}'\")\n"
    assert [f.confidence for f in found(store + "checks.store.find('a')")] == ["medium"]
    assert [f.confidence for f in found(store + "Store().find('a')")] == ["low"]


@pytest.mark.parametrize(
    ("use", "written", "confidence"),
    [
        ("Markup(page.text)", None, "medium"),
        ("Markup(page.text)", "request.form['text']", "medium"),
        ("Markup(page.text)", "html.escape(request.form['text'])", "low"),
        ("requests.get(page.text, timeout=5)", None, "low"),
        ("requests.get(page.text, timeout=5)", "request.form['text']", "medium"),
    ],
)
def test_a_stored_field_is_as_harmful_as_what_requests_write_to_it(found, use, written, confidence):
    writer = "import html\nfrom flask import request\nfrom app import Page\n"
    writer += f"def add():\n    Page.objects.create(text={written!s})\n"
    (finding,) = found(MODEL.format(use), writer=writer)
    assert finding.confidence == confidence
    assert (finding.flow[0].span.path.name == "writer.py") == (written == "request.form['text']")


def test_a_check_counts_for_input_that_a_helper_may_leave_out(found):
    code = """
    def option(given):
        if given is None:
            return None
        return given.args.get("a") or given.form.get("a")
    def view():
        name = option(request)
        if name and not checks.is_plain(name):
            return
        open("/srv/" + name)
    """
    assert [finding.confidence for finding in found(code)] == ["medium"]
