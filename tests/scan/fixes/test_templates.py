"""Each template's sample is run before and after: ordinary input does the same, and the attack fails."""

import io
import random
import sqlite3
import ssl
import subprocess
import tarfile
import threading
from contextlib import closing
from http.server import HTTPServer, SimpleHTTPRequestHandler

import jwt
import ldap3
import psycopg
import pytest
import sqlalchemy

from assay.scan.fixes.templates import TEMPLATES
from assay.scan.rules import RULES
from tests.postgres import running_cluster
from tests.scan.samples import application, patched, started

PEOPLE = [
    "CREATE TABLE people (id integer, name text, town text)",
    "INSERT INTO people VALUES (1, 'ada', 'york'), (2, 'bob', 'leeds'), (3, 'secret', '100%')",
]


@pytest.fixture
def both(tmp_path, monkeypatch):
    """The sample as it was, and as it is patched."""
    (tmp_path / "source").mkdir()
    monkeypatch.chdir(tmp_path)

    def start(body, setup="", **names):
        source = application(body, setup)
        return started(source, **names), started(patched(tmp_path / "source", source), **names)

    return start


def shows_only_before(views, ordinary, hostile, loot):
    before, after = views
    assert before(ordinary).status_code == 200
    assert after(ordinary).text == before(ordinary).text
    assert loot not in before(ordinary).text
    assert loot in before(hostile).text
    assert loot not in after(hostile).text


def test_every_rule_that_promises_a_fix_has_a_template():
    assert set(TEMPLATES) == {rule.id for rule in RULES.values() if rule.fix}


# Each builds `query`, and gives an ordinary value and a hostile one.
QUERIES = {
    "f-string": ("""query = f"SELECT name FROM people WHERE name = '{x}'\"""", "ada", "' OR '1'='1"),
    "plus": (
        """query = "SELECT name FROM people WHERE name = '" + x.lower() + "' ORDER BY id\"""",
        "ADA",
        "' or ''='",
    ),
    "percent": (
        """query = "SELECT name FROM people WHERE town = '%s' AND id < %d" % (x, 9)""",
        "york",
        "' OR ''='",
    ),
    "format": ("""query = "SELECT name FROM {t} WHERE id = {0}".format(x, t="people")""", "2", "0 OR 1=1"),
    "like": (
        """query = f"SELECT name FROM people WHERE name LIKE '%{x}%' AND town NOT LIKE 'z%'\"""",
        "d",
        "z' OR 'a' LIKE '",
    ),
    "limit": ("""query = f"SELECT name FROM people ORDER BY id LIMIT {x}\"""", "2", "(SELECT 3)"),
    "lines": (
        """query = (\n    "SELECT name FROM people "  # only names\n    f"WHERE name = '{x}' "\n"""
        """    "ORDER BY id"\n)""",
        "bob",
        "' OR ''='",
    ),
    "steps": (
        """query = "SELECT name FROM people WHERE id > 0"\nif x:\n    query += f" AND name = '{x}'"\n"""
        """query += " ORDER BY id\"""",
        "ada",
        "' OR ''='",
    ),
    "cramped": (
        """query = "SELECT name FROM people WHERE name LIKE'" + x + "'AND id>'%d'" % 0""",
        "ada",
        "%'or'1'='1",
    ),
    "reassigned": ("""query = f"SELECT name FROM people WHERE name = '{x}'"\nx = None""", "ada", "' OR ''='"),
}
each_query = pytest.mark.parametrize(("build", "ordinary", "hostile"), QUERIES.values(), ids=QUERIES)


def query_view(build, run):
    return f'x = request.args["x"]\n{build}\nreturn [row[0] for row in {run}]'


@each_query
def test_sqlite(both, build, ordinary, hostile):
    with closing(sqlite3.connect(":memory:")) as db:
        db.executescript(";".join(PEOPLE))
        views = both(query_view(build, "db.execute(query)"), "import sqlite3", db=db)
        shows_only_before(views, ordinary, hostile, "secret")


@each_query
def test_sqlalchemy(both, build, ordinary, hostile):
    with sqlalchemy.create_engine("sqlite://").connect() as db:
        for statement in PEOPLE:
            db.execute(sqlalchemy.text(statement))
        views = both(query_view(build, "db.execute(sqlalchemy.text(query))"), db=db)
        shows_only_before(views, ordinary, hostile, "secret")


@pytest.fixture(scope="module")
def server():
    with running_cluster() as cluster, psycopg.connect(cluster.url(), autocommit=True) as db:
        for statement in PEOPLE:
            db.execute(statement)
        yield db


@pytest.mark.external
@each_query
def test_psycopg(both, server, build, ordinary, hostile):
    views = both(query_view(build, "db.execute(query)"), "import psycopg", db=server)
    shows_only_before(views, ordinary, hostile, "secret")


def test_sql_that_already_has_parameters(both):
    run = """db.execute(f"SELECT name FROM people WHERE id > ? AND name = '{x}' AND id < ?", (0, 9))"""
    with closing(sqlite3.connect(":memory:")) as db:
        db.executescript(";".join(PEOPLE))
        shows_only_before(both(query_view("", run), "import sqlite3", db=db), "ada", "' OR ''='", "secret")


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


def test_eval(both):
    views = both('return [eval(request.args["x"])]')
    shows_only_before(views, "[1, 'a']", "__import__('math').factorial(7)", "5040")


def test_template(both):
    views = both("""return render_template_string(f"<p>{{{{ 1 + 1 }}}} {request.args['x']}</p>")""")
    shows_only_before(views, "tea", "{{ 6 * 7 }}", "42")


@pytest.mark.parametrize("run", ["staff.xpath(path)", "lxml.etree.XPath(path)(staff)"])
def test_xpath(both, run):
    setup = """staff = lxml.etree.XML("<s><u n='ada'>maths</u><u n='root'>secret</u></s>")"""
    body = f"""x = request.args["x"]\npath = "//u[@n='" + x + "']/text()"\nreturn {run}"""
    shows_only_before(both(body, setup), "ada", "' or ''='", "secret")


def test_ldap(both):
    directory = ldap3.Connection(ldap3.Server("mock"), client_strategy=ldap3.MOCK_SYNC)
    for name in ("ada", "secret"):
        directory.strategy.add_entry(f"uid={name},dc=example", {"uid": name})
    directory.bind()
    body = (
        """directory.search("dc=example", f"(uid={request.args['x']})")\n"""
        """return [e.entry_dn for e in directory.entries]"""
    )
    shows_only_before(both(body, "import ldap3", directory=directory), "ada", "*", "secret")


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
        'with tarfile.open("a.tar") as archive:\n    archive.extractall("out/inner")\nreturn "ok"'
    )

    def extracts(view, member):
        with tarfile.open("a.tar", "w") as archive:
            archive.addfile(tarfile.TarInfo(member), io.BytesIO())
        view("")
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
        "return x",
    ],
)
def test_page(both, body):
    shows_only_before(both(f'x = request.args["x"]\n{body}'), "tea", '"><script>', "<script>")


@pytest.mark.parametrize(
    "hostile", ["https://evil.example", "//evil.example", "/\\evil.example", "/\t/evil.example"]
)
def test_redirect(both, hostile):
    before, after = both('return redirect(request.args.get("x"))')
    assert before("/orders?page=2").location == after("/orders?page=2").location == "/orders?page=2"
    assert "evil.example" in before(hostile).location
    assert after(hostile).location == "/"


def test_random(both):
    before, after = both("token = random.randint(10**11, 10**12 - 1)\nreturn str(token)")
    state = random.getstate()

    def from_known_state(view):
        random.setstate(state)
        return view("").text

    assert len(before("").text) == len(after("").text) == 12
    assert from_known_state(before) == from_known_state(before)
    assert from_known_state(after) != from_known_state(after)


@pytest.mark.parametrize("flag", ["", ", secure=False"])
def test_cookie(both, flag):
    before, after = both(
        f'response = make_response("")\nresponse.set_cookie("session", "a"{flag})\nreturn response'
    )
    assert before("").headers["Set-Cookie"] == "session=a; Path=/"
    assert after("").headers["Set-Cookie"] == "session=a; Secure; Path=/"


def test_certificate(both, tmp_path, monkeypatch):
    for name in ("own", "impostor"):
        subject = ["-subj", f"/CN={name}", "-addext", "subjectAltName=IP:127.0.0.1"]
        key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", f"{name}.key"]
        subprocess.run(
            ["openssl", "req", "-x509", *subject, *key, "-out", f"{name}.pem"],
            check=True,
            capture_output=True,
        )
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "own.pem"))
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    where = {}
    views = both('return [requests.get(where["url"], verify=False).status_code]', where=where)

    def statuses(name):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(f"{name}.pem", f"{name}.key")
        with (
            HTTPServer(("127.0.0.1", 0), SimpleHTTPRequestHandler) as server,
            pytest.warns(match="Unverified"),
        ):
            server.socket = context.wrap_socket(server.socket, server_side=True)
            where["url"] = f"https://127.0.0.1:{server.server_port}/"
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
    shows_only_before(views, jwt.encode({"as": "ada"}, key), jwt.encode({"as": "admin"}, "x" * 32), "admin")


def test_debug(both):
    before, after = both('return [6 // int(request.args["x"])]', "app.debug = True")
    assert before("2").text.split() == ["[", "3", "]"]
    assert after("2").json == [3]
    with pytest.raises(ZeroDivisionError):  # Debug mode hands the error to the debugger.
        before("0")
    assert after("0").status_code == 500
