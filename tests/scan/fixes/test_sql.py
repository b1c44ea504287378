"""Each query is run before and after its patch, on a real database through the real driver."""

import sqlite3
import subprocess
import sys
from contextlib import closing
from typing import NamedTuple

import pymysql
import pytest

from assay.scan.fixes.applying import Patch
from tests.mariadb import running_mariadb
from tests.postgres import running_cluster
from tests.scan.samples import application, scanned, shows_only_before

PEOPLE = [
    "CREATE TABLE people (id integer, name text, town text, height real)",
    "INSERT INTO people VALUES (1, 'ada', 'york', 1.5), (2, 'bob', '100%', 1.9), (3, 'secret', 'hull', 0)",
]
ANY = "' OR ''='"

# Each builds `query`, and gives an ordinary value and a hostile one.
QUERIES = {
    "f-string": ("""query = f"SELECT name FROM people WHERE name = '{x}'\"""", "ada", ANY),
    "plus": (
        """query = "SELECT name FROM people WHERE name = '" + x.lower() + "' ORDER BY id\"""",
        "ADA",
        ANY,
    ),
    "percent": ("""query = "SELECT name FROM people WHERE town = '%s' AND id < %d" % (x, 9)""", "york", ANY),
    "format": ("""query = "SELECT name FROM {t} WHERE id = {0}".format(x, t="people")""", "2", "0 OR 1=1"),
    "like": ("""query = f"SELECT name FROM people WHERE name LIKE '%{x}%'\"""", "d", "z' OR 'a' LIKE '"),
    "percent sign": (
        """query = f"SELECT name FROM people WHERE town = '100%' AND name = '{x}'\"""",
        "bob",
        ANY,
    ),
    "quoted number": (
        """n = len(x) - 2\nquery = f"SELECT name FROM people WHERE id = '{n}' AND name = '{x}'\"""",
        "ada",
        ANY,
    ),
    "count": (
        """query = f"SELECT name FROM people WHERE id < 3 GROUP BY name HAVING count(*) >= {x}\"""",
        "1",
        "1 UNION SELECT name FROM people",
    ),
    "fraction": ("""query = f"SELECT name FROM people WHERE height + 0 > {x}\"""", "1.6", "0 OR 1=1"),
    "large number": (
        """query = f"SELECT name FROM people WHERE id + 9007199254740994 > {x} AND id < 3\"""",
        "9007199254740995",
        "0 OR 1=1",
    ),
    "limit": ("""query = f"SELECT name FROM people WHERE id < 3 ORDER BY id LIMIT {x}\"""", "1", None),
    "list": ("""query = f"SELECT name FROM people WHERE name IN ('bob', '{x}')\"""", "ada", "') OR (''='"),
    "function": ("""query = f"SELECT name FROM people WHERE name = lower('{x}')\"""", "ADA", "') OR (''='"),
    "untyped": (
        """query = f"SELECT name FROM people WHERE '{x}' IS NULL OR name = 'ada'\"""",
        "a",
        "' = '' OR '",
    ),
    "lines": (
        """query = (\n    "SELECT name FROM people "  # only names\n    f"WHERE name = '{x}' "\n"""
        """    "ORDER BY id"\n)""",
        "bob",
        ANY,
    ),
    "steps": (
        """query = "SELECT name FROM people WHERE id < 9"\nif x:\n    query += f" AND name = '{x}'"\n"""
        """query = query + " ORDER BY id\"""",
        "ada",
        ANY,
    ),
    "cramped": (
        """query = "SELECT name FROM people WHERE name LIKE'" + x + "'AND id>'%d'" % 0""",
        "ada",
        "%'or'1'='1",
    ),
    "reassigned": ("""query = f"SELECT name FROM people WHERE name = '{x}'"\nx = None""", "ada", ANY),
}


class Driver(NamedTuple):
    database: str
    setup: str
    run: str  # sets `rows`
    declines: tuple[str, ...] = ()


def on_a_cursor(connect):
    run = "cursor = db.cursor()\n    cursor.execute(query)\n    rows = cursor.fetchall()"
    return f"with contextlib.closing({connect}) as db:\n    {run}"


def with_sqlalchemy(url):
    return f"engine = sqlalchemy.create_engine({url}, poolclass=sqlalchemy.NullPool)"


ON_AN_ENGINE = "with engine.connect() as db:\n    rows = db.execute(sqlalchemy.text(query)).all()"
WITH_ASYNCPG = """async def run():
    db = await asyncpg.connect(where)
{build}
    try:
        return await db.fetch(query)
    finally:
        await db.close()
rows = asyncio.run(run())"""
INFERRED = ("untyped",)
ANY_DATABASE = ("untyped", "fraction", "large number")

DRIVERS = {
    "sqlite3": Driver("sqlite", "", on_a_cursor("sqlite3.connect(where)")),
    "sqlalchemy-sqlite": Driver(
        "sqlite", with_sqlalchemy('"sqlite:///" + where'), ON_AN_ENGINE, ANY_DATABASE
    ),
    "pandas-sqlite": Driver("sqlite", "", "rows = pandas.read_sql(query, sqlite3.connect(where)).values"),
    "psycopg": Driver("postgres", "", on_a_cursor("psycopg.connect(where)"), INFERRED),
    "psycopg2": Driver("postgres", "", on_a_cursor("psycopg2.connect(where)")),
    "pg8000": Driver(
        "postgres",
        "import pg8000.dbapi\nport = urllib.parse.urlsplit(where).port",
        on_a_cursor('pg8000.dbapi.connect("assay", "127.0.0.1", "postgres", port)'),
        INFERRED,
    ),
    "sqlalchemy-psycopg": Driver(
        "postgres", with_sqlalchemy('where.replace("ql:", "ql+psycopg:")'), ON_AN_ENGINE, ANY_DATABASE
    ),
    "pandas-sqlalchemy": Driver(
        "postgres",
        with_sqlalchemy('where.replace("ql:", "ql+psycopg:")'),
        "rows = pandas.read_sql(sqlalchemy.text(query), engine).values",
        ANY_DATABASE,
    ),
    "asyncpg": Driver(
        "postgres", "", WITH_ASYNCPG, tuple(set(QUERIES) - {"like", "function", "limit", "cramped"})
    ),
    "pymysql": Driver("mariadb", "", on_a_cursor('pymysql.connect(unix_socket=where, database="shop")')),
    "mysql.connector": Driver(
        "mariadb",
        "import mysql.connector",
        on_a_cursor('mysql.connector.connect(unix_socket=where, database="shop")'),
    ),
}


@pytest.fixture(scope="module")
def sqlite(tmp_path_factory):
    path = str(tmp_path_factory.mktemp("sqlite") / "shop.db")
    with closing(sqlite3.connect(path)) as db:
        db.executescript(";".join(PEOPLE))
    return path


@pytest.fixture(scope="module")
def postgres():
    with running_cluster() as cluster:
        for statement in PEOPLE:
            cluster.execute(statement)
        yield cluster.url()


@pytest.fixture(scope="module")
def mariadb():
    with running_mariadb() as socket:
        with pymysql.connect(unix_socket=socket, database="shop", autocommit=True) as db:
            for statement in PEOPLE:
                db.cursor().execute(statement)
        yield socket


@pytest.mark.parametrize("name", QUERIES)
@pytest.mark.parametrize(
    "driver",
    [
        pytest.param(driver, id=name, marks=[pytest.mark.external] * (driver.database != "sqlite"))
        for name, driver in DRIVERS.items()
    ],
)
def test_a_patched_query_gives_the_same_rows_and_no_others(both, request, tmp_path, driver, name):
    build, ordinary, hostile = QUERIES[name]
    build = f'x = request.args["x"]\n{build}'
    if "{build}" in driver.run:
        body = driver.run.replace("{build}", "    " + build.replace("\n", "\n    "))
    else:
        body = f"{build}\n{driver.run}"
    body += "\nreturn [row[0] for row in rows]"
    if name in driver.declines:
        (finding,) = scanned(tmp_path, application(body, driver.setup)).findings
        assert finding.fix is None and "type" in finding.no_fix
        return
    before, after = views = both(body, driver.setup, where=request.getfixturevalue(driver.database))
    assert before(ordinary).json
    if hostile:
        shows_only_before(views, ordinary, hostile, "secret")
    else:
        assert (after(ordinary).json, after("1 OFFSET 1").status_code) == (["ada"], 500)


def test_a_query_that_already_has_parameters(both, sqlite):
    query = """f"SELECT name FROM people WHERE id > ? AND name = '{x}' AND id < ?\""""
    body = f'x = request.args["x"]\nreturn sqlite3.connect(where).execute({query}, (0, 9)).fetchall()'
    shows_only_before(both(body, where=sqlite), "ada", ANY, "secret")


def test_sqlite_binds_by_name_beside_named_parameters(both, sqlite):
    query = """f"SELECT name FROM people WHERE id > :low AND name = '{x}'", {"low": 0, "x": "unused"}"""
    body = f'x = request.args["x"]\nreturn sqlite3.connect(where).execute({query}).fetchall()'
    shows_only_before(both(body, where=sqlite), "ada", ANY, "secret")


@pytest.mark.parametrize("ordinary", ["ada", ""])
def test_a_query_in_steps_adds_to_the_list_that_it_fills(both, sqlite, ordinary):
    body = (
        'x = request.args["x"]\nquery = "SELECT name FROM people WHERE id > ?"\nvalues = [0]\n'
        """if x:\n    query += f" AND name = '{x}'"\n"""
        'query += " LIMIT ?"\nvalues.append(9 if x else 2)\n'
        "return sqlite3.connect(where).execute(query, values).fetchall()"
    )
    shows_only_before(both(body, where=sqlite), ordinary, ANY, "secret")


DJANGO = """
import sys, django
from django.conf import settings
settings.configure(DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": sys.argv[1]}})
django.setup()
from django.test import RequestFactory
import views
for value in sys.argv[2:]:
    print(views.find(RequestFactory().get("/", {"x": value})).content.decode())
"""
DJANGO_VIEWS = """
from django.db import connection, models
from django.http import JsonResponse

class Person(models.Model):
    name = models.TextField()
    class Meta:
        app_label, db_table = "shop", "people"

def find(request):
    x = request.GET["x"]
    people = Person.objects.raw(f"SELECT id, name FROM people WHERE name LIKE '%%{x}%%'")
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT name FROM people WHERE town = '100%' AND name LIKE '%{x}%'")
        return JsonResponse({"raw": [person.name for person in people], "cursor": cursor.fetchall()})
"""


def test_django_reads_a_percent_sign_in_raw_and_only_with_parameters_on_a_cursor(tmp_path, sqlite):
    def answers():
        command = [sys.executable, "-B", "-c", DJANGO, sqlite, "bo", "z' OR 'a' LIKE '"]
        return subprocess.run(
            command, cwd=tmp_path, capture_output=True, text=True, check=True
        ).stdout.splitlines()

    report = scanned(tmp_path, DJANGO_VIEWS, "views.py")
    ordinary, hostile = answers()
    assert (ordinary.count("bob"), hostile.count("secret")) == (2, 2)
    Patch(report, report.findings).write()
    assert answers() == [ordinary, '{"raw": [], "cursor": []}']
