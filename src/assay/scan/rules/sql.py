"""Input that is read as a query."""

import re

from assay.scan import vocabulary
from assay.scan.engine import kinds, sinks
from assay.scan.engine.frames import Frame
from assay.scan.engine.hooks import Hooks
from assay.scan.engine.sinks import Condition, Sink, Verdict
from assay.scan.engine.sites import Site
from assay.scan.engine.values import UNKNOWN, Value
from assay.scan.rules import conditions
from assay.scan.rules.model import Rule

hooks = Hooks[Frame](rb"(?:execute|raw|fetch|query|sql|prepare)\w*\(")
hooks.trigger_words("^(execute(many)?|raw|fetch(row|val|_all|_one|_val)|(?-i:SELECT|INSERT|UPDATE|DELETE))$")

_STATEMENT = vocabulary.pattern("sql_statement")
_RUNNER = vocabulary.pattern("query_runner")
_COMPARISON = re.compile(r"(?i)[\w.]+ *(=|like) *'%?\0")
_DATABASE = vocabulary.pattern("database")


def _sql_text(frame: Frame, site: Site, value: Value) -> bool:
    return _STATEMENT.match(value.text) is not None


def _database(frame: Frame, site: Site, value: Value) -> Verdict:
    if value.kind or (value.taints and value.name):  # A statement object, such as `select(User).where(...)`.
        return False
    return _sql_text(frame, site, value) or (
        bool(_DATABASE.search(conditions.receiver(site))) and not conditions.only_guessed(value)
    )


def _manager(frame: Frame, site: Site, value: Value) -> bool:
    return _sql_text(frame, site, value) or "objects" in conditions.receiver(site)


def _clause(frame: Frame, site: Site, value: Value) -> Verdict:
    """SQLAlchemy took a string for SQL until 1.3, and some query builders still do."""
    return None if value.deep and _COMPARISON.match(value.text) else False


def _runs(calls: str, keywords: str, when: Condition | None = None) -> Sink:
    return Sink(calls, 0, keywords, when, runs_as_given=True)


_extension = conditions.receiver_is(r" db$")  # Flask-SQLAlchemy's, made out of sight


RULE = Rule(
    "PYTHON-SQLI-001",
    "SQL injection",
    89,
    "high",
    "Input that is pasted into a query can end the string it stands in and add SQL of its own, to read or "
    "change anything that the connection may.",
    "Pass values as parameters. A table or column name cannot be a parameter: check it against a list.",
    unsafe="""db = sqlite3.connect("shop.db")
db.execute(f"SELECT * FROM users WHERE name = '{request.args['name']}'")""",
    safe="""db = sqlite3.connect("shop.db")
db.execute("SELECT * FROM users WHERE name = ?", (request.args["name"],))""",
    kind=kinds.SQL,
    danger="an SQL query",
    unsourced="built",
    sinks=(
        _runs("*.{execute,executemany}", "sql query operation statement", _database),
        _runs("*.{executescript,exec_driver_sql,execute_sql,execute_query,execute_query_dict}", "sql query"),
        _runs("*.{execute_fetchall,execute_insert,copy_expert,raw_sql,execute_script}", "sql query"),
        _runs(
            "*.{fetch,fetchrow,fetchval,fetch_all,fetch_one,fetch_val,query,sql,prepare}",
            "query",
            _sql_text,
        ),
        _runs("*.raw", "raw_query", _manager),
        Sink("*.{filter,where,having}", 0, "", _clause),
        Sink("django.*.{Func,Aggregate}", None, "function template"),
        Sink("*.extra", None, "select where tables order_by"),
        Sink("django.*.RawSQL peewee.SQL psycopg{,2}.sql.SQL", 0, "sql"),
        Sink("{sqlalchemy,sqlmodel}.*.{text,literal_column} flask_sqlalchemy.SQLAlchemy().text", 0, "text"),
        _runs("*.text", "text", _extension),
        Sink("pandas.{read_sql,read_sql_query} polars.read_database duckdb.{sql,query}", 0, "sql query"),
        Sink("psycopg2.extras.{execute_values,execute_batch}", 1, "sql"),
    ),
    fix="Binds each value with the driver's own placeholder, and moves LIKE wildcards into the value.",
)


@hooks.unseen_call
def _unseen_helper(frame: Frame, site: Site) -> Value | None:
    """A statement that is built from input is passed to a function that is named for running one."""
    query = site.get(0)
    is_statement = (
        query
        and query.deep
        and _STATEMENT.match(query.text)
        and re.search("(?i) (from|into|set) ", query.text)
    )
    if not (query and is_statement and _RUNNER.search(site.last)) or frame.names.methods(
        site.last, frame.module.path
    ):
        return None
    doubt = f"`{site.last}` was not followed"
    sinks.reach(frame, RULE, query, site.node, site.nodes.get(0, site.node), site.name, doubt=doubt)
    return UNKNOWN
