"""Each template's sample is run before and after: ordinary input does the same, and the attack fails."""

import base64
import io
import random
import socket
import ssl
import subprocess
import sys
import tarfile
import threading
from http.server import HTTPServer, SimpleHTTPRequestHandler

import jwt
import pytest

from assay.scan.fixes.applying import Patch
from assay.scan.fixes.templates import TEMPLATES
from assay.scan.rules import RULES
from tests.scan.samples import scanned, shows_only_before


def test_every_rule_that_promises_a_fix_has_a_template():
    assert set(TEMPLATES) == {rule.id for rule in RULES.values() if rule.fix}


@pytest.mark.parametrize(
    ("call", "hostile"),
    [
        ("""subprocess.check_output("echo 'a  b' " + x, shell=True, text=True)""", "; expr 6 \\* 7"),
        ("""subprocess.check_output(f"echo --name={x}.txt", shell=True, text=True)""", "$(expr 6 \\* 7)"),
        ("""subprocess.check_output(f"echo {x} | tr a-z A-Z", shell=True, text=True)""", "; expr 6 \\* 7"),
        ("""os.popen("echo '%s'" % x).read()""", "'; expr 6 \\* 7; echo '"),
        ("""os.popen(f'echo "hello {x}, you"').read()""", "$(expr 6 \\* 7)"),
        ("""subprocess.check_output(["sh", "-c", f"echo {x}"], text=True)""", "; expr 6 \\* 7"),
    ],
)
def test_command(both, call, hostile):
    shows_only_before(both(f'x = request.args["x"]\nreturn [{call}]'), "tea", hostile, "42")


def test_text_that_another_function_builds(both):
    helper = "def run(line):\n    return [os.popen(line).read()]"
    shows_only_before(both('return run("echo " + request.args["x"])', helper), "tea", "; expr 6 \\* 7", "42")
    helper = 'def heading(text):\n    return f"<h1>{text}</h1>"'
    shows_only_before(both('return heading(request.args["x"])', helper), "tea", "<script>", "<script>")


def test_the_shell_still_reads_the_escapes_of_its_own_echo(both):
    call = r"""subprocess.check_output(f"echo '{x}\\nbye'", shell=True, text=True)"""
    shows_only_before(both(f'x = request.args["x"]\nreturn [{call}]'), "tea", "'; expr 6 \\* 7; echo '", "42")


def test_text_is_not_taken_for_the_number_zero(both):
    query = """f"SELECT 1 WHERE 2 > {request.args['x']}\""""
    before, after = both(f'return [sqlite3.connect(":memory:").execute({query}).fetchall()]')
    assert before("1.5").json == after("1.5").json == [[[1]]]
    assert before("tea").status_code == after("tea").status_code == 500


def test_eval(both):
    views = both('return [eval(request.args["x"])[0]]')
    shows_only_before(views, "[1, 'a']", "[__import__('math').factorial(7)]", "5040")


def test_template(both):
    views = both("""return render_template_string(f"<p>{{{{ 1 + 1 }}}} {request.args['x']}</p>")""")
    shows_only_before(views, "tea", "{{ 6 * 7 }}", "42")


@pytest.mark.parametrize("run", ["staff.xpath(path)", "lxml.etree.XPath(path)(staff)"])
def test_xpath(both, run):
    setup = """staff = lxml.etree.XML("<s><u n='ada'>maths</u><u n='root'>secret</u></s>")"""
    body = f"""x = request.args["x"]\npath = "//u[@n='" + x + "']/text()"\nreturn {run}"""
    shows_only_before(both(body, setup), "ada", "' or ''='", "secret")


def test_ldap(both):
    setup = """
        directory = ldap3.Connection(ldap3.Server("mock"), client_strategy=ldap3.MOCK_SYNC)
        for name in ("ada", "secret"):
            directory.strategy.add_entry(f"uid={name},dc=example", {"uid": name})
        directory.bind()
    """
    body = (
        """directory.search("dc=example", f"(uid={request.args['x']})")\n"""
        """return [e.entry_dn for e in directory.entries]"""
    )
    shows_only_before(both(body, setup), "ada", "*", "secret")


@pytest.mark.parametrize(
    "path", ['os.path.join("maps", x)', 'f"maps/{x}"', 'FOLDER + "/" + x', "pathlib.Path(FOLDER) / x"]
)
def test_path(both, tmp_path, path):
    for name, text in (("maps/north/a.txt", "hills"), ("maps-old/b.txt", "secret")):
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text(text)
    body = f'x = request.args["x"]\npath = {path}\nwith open(path) as file:\n    return [file.read()]'
    shows_only_before(both(body, 'FOLDER = "maps"'), "north/a.txt", "../maps-old/b.txt", "secret")


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_tar(both, tmp_path, monkeypatch):
    # This is the default before Python 3.14.
    monkeypatch.setattr(tarfile.TarFile, "extraction_filter", staticmethod(tarfile.fully_trusted_filter))
    before, after = both(
        'with tarfile.open(fileobj=io.BytesIO(base64.b64decode(request.args["x"]))) as archive:\n'
        '    archive.extractall("out/inner")\nreturn "ok"'
    )

    def extracts(view, member):
        with tarfile.open("a.tar", "w") as archive:
            archive.addfile(tarfile.TarInfo(member), io.BytesIO())
        view(base64.b64encode((tmp_path / "a.tar").read_bytes()))
        return (tmp_path / "out/inner" / member).exists()

    assert [extracts(before, "a"), extracts(after, "b")] == [True, True]
    assert [extracts(before, "../c"), extracts(after, "../d")] == [True, False]


@pytest.mark.parametrize("call", ["yaml.load(x, Loader=yaml.UnsafeLoader)", "yaml.unsafe_load(x)"])
def test_yaml(both, call):
    views = both(f'x = request.args["x"]\nreturn [{call}]')
    shows_only_before(views, "a: [1, 2]", "!!python/object/apply:math.factorial [7]", "5040")


@pytest.mark.parametrize(
    "body",
    [
        "parser = lxml.etree.XMLParser(resolve_entities=True)\n"
        "return [lxml.etree.fromstring(x, parser).text]",
        "parser = xml.sax.make_parser()\nparser.setFeature(xml.sax.handler.feature_external_ges, True)\n"
        "return [xml.dom.minidom.parseString(x, parser).toxml()]",
    ],
)
def test_xml(both, tmp_path, body):
    (tmp_path / "loot").write_text("hidden")
    hostile = f'<!DOCTYPE a [<!ENTITY e SYSTEM "{(tmp_path / "loot").as_uri()}">]><a>&e;</a>'
    shows_only_before(both(f'x = request.args["x"]\n{body}'), "<a>tea</a>", hostile, "hidden")


@pytest.mark.parametrize(
    "body",
    [
        'return f"<h1>{x}</h1>"',
        """return make_response('<input value="%s">' % x)""",
        'html = "<ul>"\nfor word in x.split(","):\n    html += "<li>" + word\nreturn html',
        'page = "<input "\npage += f\'value="{x}">\'\nreturn page',
        'return "<ul>" + "".join(f"<li>{word}</li>" for word in x.split(",")) + "</ul>"',
        """return f'<a href="/search?q={x}">again</a>'""",
    ],
)
def test_page(both, body):
    shows_only_before(both(f'x = request.args["x"]\n{body}'), "tea", '"><script>', "<script>")


@pytest.mark.parametrize(
    "hostile",
    [
        "https://evil.example",
        "http://localhost.evil.example/",
        "https:evil.example",
        " //evil.example",
        "//evil.example",
        "/\\evil.example",
        "/\t/evil.example",
    ],
)
def test_redirect(both, hostile):
    before, after = both('return redirect(request.args.get("x", "/home"))')
    for ordinary in (
        "/orders?page=2",
        "http://localhost/orders",
        "?page=2",
        "orders/2",
        "../a.html",
        "~a%20b/",
    ):
        assert before(ordinary).location == after(ordinary).location == ordinary
    assert "evil.example" in before(hostile).location
    assert after(hostile).location == "/home"


DJANGO = """
import sys, django
from django.conf import settings
settings.configure(ROOT_URLCONF="views", ALLOWED_HOSTS=["testserver"])
django.setup()
from django.test import Client
for value in sys.argv[1:]:
    response = Client().get("/go", {"to": value})
    print(response["Location"], response["Asked"])
"""
DJANGO_VIEWS = """
from django.shortcuts import redirect
from django.urls import path

def go(request):
    to = request.GET.get("to") or "home"
    response = redirect(to)
    response["Asked"] = len(to)
    return response

urlpatterns = [path("go", go), path("start", go, name="home")]
"""


def test_a_django_redirect_that_is_kept_in_a_variable_and_falls_back_to_a_route_name(tmp_path):
    def answers():
        command = [sys.executable, "-B", "-c", DJANGO, "", "/a?b=1", "//evil.example"]
        return subprocess.check_output(command, cwd=tmp_path, text=True).splitlines()

    report = scanned(tmp_path, DJANGO_VIEWS, "views.py")
    assert answers() == ["/start 4", "/a?b=1 6", "//evil.example 14"]
    Patch(report, report.findings).write()
    assert answers() == ["/start 4", "/a?b=1 6", "/start 14"]


def test_regular_expression(both):
    body = """return re.findall(f"(?m)^{request.args['x']}:(.*)", "ada:maths\\nroot:secret")"""
    shows_only_before(both(body), "ada", ".*", "secret")


def test_xml_expansion(both):
    body = 'return [xml.etree.ElementTree.fromstring(request.args["x"]).text]'
    hostile = '<!DOCTYPE a [<!ENTITY e "ha"><!ENTITY f "&e;&e;&e;">]><a>&f;</a>'
    shows_only_before(both(body, "import defusedxml"), "<a>tea</a>", hostile, "hahaha")


def test_a_missing_program_is_still_a_status(both, monkeypatch):
    monkeypatch.setenv("PATH", "")
    views = both('return [subprocess.run("whois " + request.args["x"], shell=True).returncode]')
    assert [view("example.invalid").json for view in views] == [[127], [127]]


def test_random(both):
    before, after = both("token = random.randint(10**11, 10**12 - 1)\nreturn str(token)")
    state = random.getstate()

    def from_known_state(view):
        random.setstate(state)
        return view("").text

    assert len(before("").text) == len(after("").text) == 12
    assert from_known_state(before) == from_known_state(before)
    assert from_known_state(after) != from_known_state(after)


def test_cookie(both):
    before, after = both(
        'response = make_response("")\n'
        'response.set_cookie("session", "a", secure=False, httponly=True)\nreturn response'
    )
    assert before("").headers["Set-Cookie"] == "session=a; HttpOnly; Path=/"
    assert after("").headers["Set-Cookie"] == "session=a; Secure; HttpOnly; Path=/"


def test_certificate(both, tmp_path, monkeypatch):
    for name in ("own", "impostor"):
        subject = ["-subj", f"/CN={name}", "-addext", "subjectAltName=DNS:api.example.com"]
        key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", f"{name}.key"]
        subprocess.run(
            ["openssl", "req", "-x509", *subject, *key, "-out", f"{name}.pem"],
            check=True,
            capture_output=True,
        )
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "own.pem"))
    monkeypatch.setenv("no_proxy", "*")
    views = both('return [requests.get("https://api.example.com/", verify=False).status_code]')

    def statuses(name):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(f"{name}.pem", f"{name}.key")
        with (
            HTTPServer(("127.0.0.1", 0), SimpleHTTPRequestHandler) as server,
            pytest.warns(match="Unverified"),
        ):
            server.socket = context.wrap_socket(server.socket, server_side=True)
            loopback = [(socket.AF_INET, socket.SOCK_STREAM, 0, "", server.server_address)]
            monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: loopback)
            threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
            answers = [view("").status_code for view in views]
            server.shutdown()
        return answers

    assert statuses("own") == [200, 200]
    assert statuses("impostor") == [200, 500]


def test_token(both):
    key = "k" * 32
    views = both(
        'return jwt.decode(request.args["x"], key, ["HS256"], options={"verify_signature": False})', key=key
    )
    signed = jwt.encode({"as": "ada", "aud": "web"}, key)
    shows_only_before(views, signed, jwt.encode({"as": "admin"}, "x" * 32), "admin")


def test_debug(both, monkeypatch):
    started = []
    monkeypatch.setattr(
        "werkzeug.serving.run_simple", lambda *_, use_debugger, **__: started.append(use_debugger)
    )
    before, after = both('return "ok"', "app.run('0.0.0.0', debug=True, load_dotenv=False)")
    assert (started, before("").text, after("").text) == ([True, False], "ok", "ok")


def test_a_value_is_no_option_once_it_is_quoted(both, tmp_path):
    (tmp_path / "tea").write_text("leaves")
    (tmp_path / "list").write_text("secret")
    body = """return [os.popen(f"wc -c {request.args['x']} 2>&1 | cat").read()]"""
    shows_only_before(both(body), "tea", "--files0-from=list", "secret")


def test_a_folder_cannot_be_removed_by_its_own_name(both, tmp_path):
    views = both('shutil.rmtree(os.path.join("store", request.args["x"]))\nreturn "ok"')

    def left_by(view, name):
        for album in ("ann", "bob"):
            (tmp_path / "store" / album).mkdir(parents=True, exist_ok=True)
        view(name)
        return sorted(path.name for path in tmp_path.glob("store/*"))

    assert [left_by(view, "ann") for view in views] == [["bob"], ["bob"]]
    assert [left_by(view, ".") for view in views] == [[], ["ann", "bob"]]
