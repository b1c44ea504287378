"""What a template writes where its preconditions are shown, and which one it names where they are not."""

from html.parser import HTMLParser

import pytest
from hypothesis import given
from hypothesis import strategies as st

from assay.scan.fixes.templates import html_text
from tests.scan.samples import application, patched, scanned

SQLITE = 'db = sqlite3.connect("a")'
ASYNCPG = "def find(db: asyncpg.Connection): ...\ndb = asyncpg.connect()"
PSYCOPG = "db = psycopg.connect()"
ENGINE = "db = sqlalchemy.create_engine('').connect()"
BY_NAME = """f"SELECT * FROM n WHERE a = '{x}'\""""
IN_STEPS = """q = "SELECT * FROM n WHERE {}"\n{}\nq += f" AND a = '{{x}}'"\n{}\ndb.execute(q, v)"""


def view(body, setup=""):
    return application(f'x = request.args["x"]\n{body}', setup)


@pytest.mark.parametrize(
    ("body", "setup", "written"),
    [
        ("""db.fetch(f"SELECT * FROM n WHERE b = $1 AND a LIKE '{x}'", 5)""", ASYNCPG, """LIKE $2", 5, x)"""),
        ("""db.execute(f'SELECT * FROM n WHERE a = "{x}"')""", SQLITE, """a = ?', (x,))"""),
        ("""db.execute(f"INSERT INTO n VALUES (1, 'a'), ('{x}', '{x}-')")""", SQLITE, '(x, f"{x}-"))'),
        (
            """y = request.args.get("y")\ndb.execute(f"UPDATE n SET a = '{y}' WHERE b = '{y}'")""",
            SQLITE,
            "(str(y), str(y)))",
        ),
        ("""db.execute(("SELECT * FROM n WHERE id = " + x))""", SQLITE, """id = ?"), (int(x),))"""),
        (
            """db.execute(f'''SELECT *\nFROM n WHERE a = '{x}' ''')""",
            SQLITE,
            "'''SELECT *\n    FROM n WHERE a = ? ''', (x,))",
        ),
        (
            """db.execute("SELECT * FROM n " +\n    "WHERE a = '" + x + "'")""",
            SQLITE,
            """n "\n        "WHERE a = ?", (x,))""",
        ),
        (
            """q = ("SELECT * FROM n "\n     "WHERE a = '%(a)s'") % {"a": x}\ndb.execute(q)""",
            SQLITE,
            """"WHERE a = ?")\n""",
        ),
        (
            f"connection().execute({BY_NAME})",
            'from flask import g\ndef connection():\n    if "db" not in g:\n'
            "        g.db = psycopg2.connect()\n"
            "    return g.db.cursor()",
            'a = %s", (x,))',
        ),
        (
            "Store().find(x)",
            f"class Store:\n    def __init__(self):\n        self.{SQLITE}\n"
            f"    def find(self, x):\n        self.db.execute({BY_NAME})",
            'a = ?", (x,))',
        ),
        (f"q = sqlalchemy.text({BY_NAME})\ndb.execute(q)", ENGINE, 'db.execute(q, {"x": x})'),
        ("""query.filter(sqlalchemy.text(f"SELECT 1 WHERE a LIKE '{x}'"))""", "", ".bindparams(x=x))"),
        ("""os.system("ls " + x)""", "", "import os\nimport shlex\nfrom flask"),
        ("""shlex = 1\nos.system("ls " + x)""", "", "from shlex import quote"),
        ("""subprocess.run(f"ping -c 1 {x}", shell=True)""", "", '["ping", "-c", "1", "--", x], shell=False'),
        ("""os.system(f"{PING} -c {x} a")""", 'PING = "/bin/ping"', "-c {shlex.quote(x)} a"),
        ("""os.system(f"git log {x} | head")""", "", "git log --end-of-options {shlex.quote(x)}"),
        ("""line = "du /srv/"\nline += x\nos.system(line)""", "", "line += shlex.quote(x)"),
        ("""html = f"<p>{x}</p>"\nreturn html""", "", "{escape(x)}"),
        ("""return f"<p>{request.data}</p>\"""", "", "{html.escape(str(request.data))}"),
        ("""open(FOLDER + x)""", 'FOLDER = "maps/"', "is_relative_to(Path(FOLDER).resolve())"),
        ("""return "<script>a = 1</script><p>" + x""", "", "html.escape(x)"),
        ("""base = os.path.join("maps", x)\nopen(base + ".txt")""", "", 'is_relative_to(Path("maps")'),
        ("""shutil.copy("a/" + x, "b/" + request.args["y"])""", "", 'if Path("b").resolve() not in'),
        ("""token = choice("abc")""", "from random import choice", "secrets.SystemRandom().choice"),
        ("""yaml.load(x, yaml.CLoader)""", "", "yaml.CSafeLoader"),
    ],
)
def test_what_is_written(tmp_path, body, setup, written):
    assert written in patched(tmp_path, view(body, setup))


@pytest.mark.parametrize(
    ("body", "setup", "reason"),
    [
        ("""db.execute(f"SELECT * FROM n ORDER BY {x}")""", SQLITE, "names a table or a column"),
        ("""db.execute(f"SELECT * FROM n ORDER BY a, '{x}'")""", SQLITE, "list of columns"),
        ("""db.execute(f"SELECT * FROM n WHERE id IN ({x})")""", SQLITE, "a whole list"),
        ("""db.execute(f'SELECT "{x}" FROM n')""", SQLITE, "names a table or a column"),
        ("""db.execute(f'SELECT 1 FROM n WHERE a = "{x}"')""", PSYCOPG, "names a table or a column"),
        ("""db.execute(f"SELECT now() - INTERVAL '{x} days'")""", PSYCOPG, "after `INTERVAL`"),
        ("""db.execute(f"SELECT a = '{x}' FROM n GROUP BY a = '{x}'")""", PSYCOPG, "GROUP BY"),
        ("""db.execute(sqlalchemy.text(f"SELECT 1 WHERE a > '{x}'::date"))""", ENGINE, "use CAST"),
        ("""return f"No such shelf: {x}", 404""", "", "a script shows"),
        ("""re.search(x, "a")""", "", "the whole pattern"),
        ("""re.search(f"[{x}]+", "a")""", "", "in a set"),
        ("""xml.etree.ElementTree.fromstring(x)""", "", "does not use `defusedxml`"),
        ("""db.execute(f"SELECT * FROM n WHERE a = concat('{x}', b)")""", PSYCOPG, "tell the type"),
        ("""db.execute(f"SELECT * FROM n WHERE active = {x}")""", SQLITE, "type is not shown"),
        ("""db.execute(f"SELECT * FROM n -- {x}")""", SQLITE, "in a comment"),
        (
            """y = "','".join(x.split())\ndb.execute(f"SELECT * FROM n WHERE a IN ('{y}')")""",
            SQLITE,
            "may hold SQL",
        ),
        ("""y = x or "NULL"\ndb.execute(f"SELECT * FROM n WHERE id = {y}")""", SQLITE, "may hold SQL"),
        ("""db.execute(f"SELECT * FROM n WHERE a = '{x}' {rest()}")""", PSYCOPG, "not written here"),
        (f"part = {BY_NAME}\ndb.execute(part + ' LIMIT 5')", SQLITE, "built in `part`"),
        ("""db.execute(f"SELECT a AS '{x}' FROM n")""", SQLITE, "names a table or a column"),
        ("""db.execute(f"PRAGMA key = '{x}'")""", SQLITE, "takes no parameters"),
        ("""db.execute(f"DELETE FROM n WHERE a = '{x}'; SELECT 1")""", PSYCOPG, "several statements"),
        (f"db.executescript({BY_NAME})", SQLITE, "takes no parameters"),
        (IN_STEPS.format("b = ?", "v = []", "v.append(1)"), SQLITE, "in step"),
        (IN_STEPS.format("b = ?", "v = [1, 2]", "q += ' LIMIT ?'"), SQLITE, "in step"),
        (IN_STEPS.format("b = ?", "", "v = [1]"), SQLITE, "in step"),
        (IN_STEPS.format("b = ?", "v = (1,)", ""), SQLITE, "only added to"),
        (IN_STEPS.format("b = ?", "v = [1]", "count(v)"), SQLITE, "used elsewhere"),
        (IN_STEPS.format("b = '5%'", "v = []", ""), PSYCOPG, "reads a `%`"),
        (f"db.exec_driver_sql({BY_NAME})", ENGINE, "no template for passing parameters"),
        (f"db.execute({BY_NAME}, {{**rest}})", SQLITE, "not written out"),
        ("""return redirect(x or "home")""", "", "or a page of this site"),
        ("""s = requests.Session()\ns.verify = False""", "", "not that of one request"),
        (f"q = {BY_NAME}\ndb.execute(q)\nagain = q", SQLITE, "used elsewhere"),
        (f"db.execute({BY_NAME})", "import sqlite3", "driver is not known"),
        (f"db.execute({BY_NAME})", "import sqlite3, cs50\ndb = cs50.SQL()", "driver is not known"),
        (
            f"db.execute({BY_NAME})",
            'db = psycopg.connect() if URL else sqlite3.connect("a")',
            "more than one driver",
        ),
        (f"db.connection.cursor().execute({BY_NAME})", ENGINE, "driver is not known"),
        (f"pandas.read_sql({BY_NAME}, db)", ENGINE, "driver that is not known"),
        (f"query.from_statement(sqlalchemy.text({BY_NAME}))", "", "column's own type"),
        (
            """db.execute(f"SELECT date_format(d, '%d %s') FROM n WHERE a = '{x}'")""",
            "import mysql.connector\ndb = mysql.connector.connect().cursor()",
            "for a placeholder",
        ),
        (
            """Note.objects.raw(f"SELECT * FROM n WHERE b = '5%' AND a = '{x}'")""",
            "from django.db import models\nclass Note(models.Model): ...",
            "depends on the database",
        ),
        ("""os.system(x + " --help")""", "", "names the program"),
        ("""os.system(f"ssh backup du {x}")""", "", "`ssh` is not known"),
        ("""os.system(f"echo {x} | cat | at now")""", "", "piped to `at`"),
        ("""os.system(f"echo {x} >> start.sh")""", "", "file that may be run"),
        ("""os.system(f"echo a > {x}")""", "", "file that the shell opens"),
        ("""os.system(f"echo $(du {x})")""", "", "expands"),
        ("""os.system(f"cat {x}")""", "", "choose the file"),
        ("""os.system(f"grep -f {x} a")""", "", "option `-f`"),
        ("""os.system(f"ping {x} -c 1")""", "", "options follow"),
        ("""os.system("ls " + request.args.get("d", ""))""", "", "empty value"),
        ("""words = " ".join(x.split(","))\nos.system(f"ls {words}")""", "", "shell syntax"),
        ("""flags = x\nsubprocess.run(f"ls {flags}", shell=True)""", "", "several arguments"),
        ("""if os.name == "nt":\n    os.system(f"ping {x}")""", "", "that of Windows"),
        ("""pickle.loads(x)""", "", "cannot be loaded safely"),
        ("""eval(x, {"a": 1})""", "", "only `eval` of one expression"),
        ("""return [eval(x)]""", "", "nothing shows that the text is a literal"),
        ("""yaml.unsafe_load(x)""", "yaml.add_constructor('!a', print)", "`add_constructor`"),
        ("""yaml.load(x, Own)""", "class Own(yaml.Loader): ...", "project's own"),
        ("""return f"<script>var a = '{x}'</script>\"""", "", "escaping HTML is not enough"),
        ("""page = "<script>a = '"\npage += x\nreturn page""", "", "escaping HTML is not enough"),
        ("""return HEAD + x""", 'HEAD = "<style>"', "escaping HTML is not enough"),
        ("""return script(f"'{x}'")""", 'def script(s):\n    return f"<script>{s}</script>"', "not enough"),
        ("""return f'<a href="{x}">'""", "", "escaping HTML is not enough"),
        ("""return f'<a href="/{x}">'""", "", "escaping HTML is not enough"),
        ("""return f'<iframe srcdoc="{x}">'""", "", "escaping HTML is not enough"),
        ("""return f'<img alt={x}>'""", "", "escaping HTML is not enough"),
        ("""y = x or "<i>none</i>"\nreturn f"<p>{y}</p>\"""", "", "may hold HTML"),
        ("""return row(x) + row("<b>all</b>")""", 'def row(t):\n    return f"<li>{t}</li>"', "may hold HTML"),
        ("""return f'{{"name": "{x}"}}'""", "", "JSON"),
        ("""note = f"Hi {x}"\ntext_message(note)\nreturn note""", "", "outside the page"),
        ("""return request.data""", "", "text/plain"),
        ("""return render_template_string(f"<img alt={x}>")""", "", "escaping HTML is not enough"),
        ("""return render_template_string("{{ " + x + " }}")""", "", "part of an expression"),
        ("""return redirect(x)""", "", "meant to be a page of this site"),
        ("""if x.startswith("https://example.com"):\n    return redirect(x or "/")""", "", "meant to leave"),
        (
            """if fine(x):\n    open("a/" + x)""",
            'def fine(p):\n    return "../" not in p',
            "`fine` already tests",
        ),
        ("""open(x)""", "", "folder that the file should be in is not known"),
        ("""open(PREFIX + x)""", 'PREFIX = "/srv/map_"', "end with a separator"),
        ("""open(os.path.join(os.path.dirname(__file__), x))""", "", "whole program"),
        ("""open("./" + x)""", "", "whole program"),
        ("""random.seed(7)\ntoken = random.random()""", "", "seeds the generator"),
        ("""token = random.Random(7).random()""", "", "may have a seed"),
        ("""requests.get("https://10.0.0.1/", verify=False)""", "", "public"),
        ("""if x:\n    requests.get("https://example.com/", verify=False)""", "", "depends on a condition"),
        ("""sqlite3.connect("a").execute(f"SELECT t.'{x}' FROM t")""", "", "names a table or a column"),
        ("""ssl.wrap_socket(s, cert_reqs=ssl.CERT_NONE)""", "", "authorities"),
        ("""tarfile.open("a").extractall()""", "", "high confidence"),
    ],
)
def test_the_missing_precondition_is_named(tmp_path, monkeypatch, body, setup, reason):
    if reason != "high confidence":  # A template's own conditions hold whatever the confidence.
        monkeypatch.setattr("assay.scan.fixes.planning.unfit_for_a_patch", lambda *_: "")
    (finding,) = scanned(tmp_path, view(body, setup)).findings
    assert finding.fix is None
    assert reason in finding.no_fix


@given(
    st.lists(st.sampled_from(["<p>", "a < b", "<script>", "</script>", "<a b='", "'", ">", "<!--", "-->"]))
)
def test_a_value_is_in_element_text_only_where_an_html_parser_finds_it_there(pieces):
    page, texts = "".join(pieces), []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, _: texts.append(tag)
    parser.feed(page + "<mark>")
    assert html_text.unfinished(page) or texts[-1:] == ["mark"]


def test_two_calls_on_a_line_are_both_patched(tmp_path):
    body = """a = subprocess.check_output(f"echo a{x}", shell=True, text=True), os.popen(f"echo b{x}")"""
    assert [bool(finding.fix) for finding in scanned(tmp_path, view(body)).findings] == [True, True]
