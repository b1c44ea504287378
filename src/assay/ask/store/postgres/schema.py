"""The tables, which all stand in the schema `assay`, and their versions."""

from collections.abc import Sequence

import psycopg
from psycopg import sql

from assay.ask.errors import LibraryError
from assay.ask.store.postgres.connections import Connection

MIGRATION_LOCK = 0x41535359
MAX_INDEXED_DIMENSIONS = 2000  # pgvector's limit; longer vectors are compared one by one

# A library's version is how many of these it has had. Add to the end; never edit one that is released.
MIGRATIONS: Sequence[str] = (
    """
    CREATE TABLE assay.library (
        version integer NOT NULL, revision bigint NOT NULL,
        chunks bigint NOT NULL, mean_length float8 NOT NULL
    );
    INSERT INTO assay.library VALUES (0, 0, 0, 1);
    CREATE TABLE assay.sources (
        id text PRIMARY KEY, path text COLLATE "C" NOT NULL, profile text NOT NULL, profile_text text,
        embedder text, ingested float8, documents integer, passages integer, quarantined integer
    );
    CREATE TABLE assay.files (
        source text PRIMARY KEY REFERENCES assay.sources ON DELETE CASCADE, content bytea NOT NULL
    );
    CREATE TABLE assay.documents (
        id text PRIMARY KEY, source text NOT NULL REFERENCES assay.sources ON DELETE CASCADE,
        place integer NOT NULL, entry text NOT NULL, body bytea NOT NULL
    );
    CREATE INDEX ON assay.documents (source);
    CREATE TABLE assay.chunks (
        id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
        document text NOT NULL REFERENCES assay.documents ON DELETE CASCADE, parent integer NOT NULL,
        length integer NOT NULL, terms text COLLATE "C" NOT NULL, words tsvector NOT NULL, embedding real[]
    );
    CREATE INDEX ON assay.chunks (document);
    CREATE INDEX chunks_by_word ON assay.chunks USING gin (words);
    CREATE TABLE assay.vocabulary (word text COLLATE "C" PRIMARY KEY, chunks integer NOT NULL);
    CREATE TABLE assay.conversations (id text PRIMARY KEY, turns integer NOT NULL);
    CREATE TABLE assay.turns (
        conversation text REFERENCES assay.conversations ON DELETE CASCADE, number integer,
        turn text NOT NULL, PRIMARY KEY (conversation, number)
    );
    CREATE TABLE assay.traces (id text PRIMARY KEY, created float8, conversation text, trace text NOT NULL);
    CREATE INDEX ON assay.traces (created);
    CREATE INDEX ON assay.traces (conversation);
    """,
    # Documents are stored as trees, which version 1 cannot read. Its own are read as they stand.
    "",
)


def migrate(db: Connection) -> None:
    if _version(db) == len(MIGRATIONS):
        return
    if (encoding := db.info.parameter_status("server_encoding")) not in ("UTF8", "SQL_ASCII"):
        raise LibraryError(f"The database's encoding is {encoding}. A library needs one made with UTF8.")
    db.patience = None
    with db.transaction():
        # Workers start together. A pooler may give each transaction another session, so the lock is the
        # transaction's, and each statement after it must see what the winner made.
        db.execute("SET TRANSACTION ISOLATION LEVEL READ COMMITTED")
        db.execute("SELECT pg_advisory_xact_lock(%s)", [MIGRATION_LOCK])
        # An administrator may have made it for a role that cannot.
        if not _value(db, "SELECT count(*) FROM pg_namespace WHERE nspname = 'assay'"):
            db.execute("CREATE SCHEMA assay")
        for migration in MIGRATIONS[_version(db) :]:
            db.execute(migration)
        db.execute("UPDATE assay.library SET version = %s", [len(MIGRATIONS)])


def _value(db: Connection, query: str) -> int:
    return int(db.execute(query).fetchall()[0][0])


def _version(db: Connection) -> int:
    if not _value(db, "SELECT count(*) FROM pg_tables WHERE schemaname = 'assay'"):
        return 0
    try:
        version = _value(db, "SELECT version FROM assay.library")
    except (psycopg.errors.UndefinedTable, psycopg.errors.UndefinedColumn):
        raise LibraryError("The schema `assay` holds another program's tables, not a library.") from None
    if version > len(MIGRATIONS):
        raise LibraryError(f"The library was written by a newer Assay (library version {version}).")
    return version


def use_pgvector(db: Connection) -> bool:
    """For the rest of the transaction, in whatever schema it stands. False if it is not installed."""
    query = """SELECT set_config('search_path', extnamespace::regnamespace::text, true)
               FROM pg_extension WHERE extname = 'vector'"""
    return bool(db.execute(query).rowcount)


def index_vectors(db: Connection, dimensions: int) -> None:
    """Vectors are kept as plain arrays, so only a library that has some needs pgvector."""
    try:
        db.execute("CREATE EXTENSION IF NOT EXISTS vector")
    except psycopg.DatabaseError as error:
        if db.broken:
            raise
        raise LibraryError(
            f"Dense search on PostgreSQL needs pgvector: {error.diag.message_primary}. "
            "Install it, and have a superuser run CREATE EXTENSION vector."
        ) from None
    use_pgvector(db)
    if dimensions <= MAX_INDEXED_DIMENSIONS:
        statement = sql.SQL(
            """CREATE INDEX IF NOT EXISTS {name} ON assay.chunks
               USING hnsw ((embedding::vector({size})) vector_ip_ops) WHERE cardinality(embedding) = {size}"""
        )
        db.execute(statement.format(name=sql.Identifier(f"chunks_by_meaning_{dimensions}"), size=dimensions))
