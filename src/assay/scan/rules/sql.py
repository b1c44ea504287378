"""Input that is read as a query."""

from assay.scan import vocabulary
from assay.scan.engine import kinds
from assay.scan.engine.frames import Frame
from assay.scan.engine.sinks import Condition, Sink, Verdict
from assay.scan.engine.sites import Site
from assay.scan.engine.values import Value
from assay.scan.rules import conditions
from assay.scan.rules.model import Rule

_STATEMENT = vocabulary.pattern("sql_statement")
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
        Sink("django.*.{Func,Aggregate}", None, "function template"),
        Sink("*.extra", None, "select where tables order_by"),
        Sink("django.*.RawSQL peewee.SQL psycopg{,2}.sql.SQL", 0, "sql"),
        Sink("{sqlalchemy,sqlmodel}.*.{text,literal_column} flask_sqlalchemy.SQLAlchemy().text", 0, "text"),
        _runs("*.text", "text", _extension),
        Sink("pandas.{read_sql,read_sql_query} polars.read_database duckdb.{sql,query}", 0, "sql query"),
        Sink("psycopg2.extras.{execute_values,execute_batch}", 1, "sql"),
    ),
    sanitizers="psycopg{,2}.sql.{Identifier,Literal,Placeholder} "
    "*.{mogrify,quote_ident,quote_name,bindparams} "
    "*.{escape_string,quote_identifier,escape_literal,escape_identifier} sqlalchemy.*.{bindparam,literal}",
    fix="Binds each value with the driver's own placeholder, and moves LIKE wildcards into the value.",
)
