"""The library in one SQLite file."""

import json
import os
import sqlite3
import threading
import zlib
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from dataclasses import astuple
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

from assay.ask.answers import Trace, Turn
from assay.ask.errors import LibraryError, LibraryUnavailable, TurnTaken
from assay.ask.store.base import Catalog, Hit, IsGone, Source, Upload, close_all, least_revision

APPLICATION_ID = 0x41535359
LOCK_WAIT = 60.0

# A library's version is how many of these it has had. Add to the end; never edit one that is released.
MIGRATIONS: Sequence[Sequence[str]] = (
    (
        "CREATE TABLE library (revision INTEGER NOT NULL)",
        "INSERT INTO library VALUES (0)",
        """CREATE TABLE sources (id TEXT PRIMARY KEY, path TEXT NOT NULL, profile TEXT NOT NULL,
           profile_text TEXT, embedder TEXT, ingested REAL, documents INTEGER, passages INTEGER,
           quarantined INTEGER)""",
        "CREATE TABLE files (source TEXT PRIMARY KEY REFERENCES sources ON DELETE CASCADE, content BLOB)",
        """CREATE TABLE documents (id TEXT PRIMARY KEY, source TEXT REFERENCES sources ON DELETE CASCADE,
           entry TEXT NOT NULL, body BLOB NOT NULL)""",
        "CREATE INDEX documents_by_source ON documents (source)",
        """CREATE TABLE chunks (id INTEGER PRIMARY KEY, document TEXT REFERENCES documents ON DELETE CASCADE,
           parent INTEGER NOT NULL, tags TEXT NOT NULL, terms TEXT NOT NULL, vector BLOB)""",
        "CREATE INDEX chunks_by_document ON chunks (document)",
        """CREATE VIRTUAL TABLE words
           USING fts5(tags, terms, content=chunks, content_rowid=id, tokenize=ascii)""",
        # Counting a common term in the index takes time that grows with the library.
        "CREATE TABLE vocabulary (term TEXT PRIMARY KEY, chunks INTEGER NOT NULL) WITHOUT ROWID",
        "CREATE VIRTUAL TABLE word_counts USING fts5vocab(words, col)",
        """CREATE TABLE turns (conversation TEXT, number INTEGER, turn TEXT NOT NULL,
           PRIMARY KEY (conversation, number))""",
        "CREATE TABLE traces (id TEXT PRIMARY KEY, created REAL, conversation TEXT, trace TEXT NOT NULL)",
        "CREATE INDEX traces_by_time ON traces (created)",
        "CREATE INDEX traces_by_conversation ON traces (conversation)",
    ),
    # Documents are stored as trees, which version 1 cannot read. Its own are read as they stand.
    (),
)


class _Connection(sqlite3.Connection):
    file: tuple[int, int]  # the device and inode that it has open


class SqliteStore:
    def __init__(self, path: Path, *, create: bool = False) -> None:
        self._path = path
        self._idle: SimpleQueue[_Connection] = SimpleQueue()
        self._file: tuple[int, int] | None = None
        self._reopening = threading.Lock()
        if not path.exists():
            if not create:
                raise LibraryError(f"There is no library at {path}. Make one with `assay ingest`.")
            _create(path)
        self._follow_path()

    def _follow_path(self) -> tuple[int, int]:
        """An open connection goes on reading a file that was deleted, or that another was moved over."""
        try:
            status = self._path.stat()
        except OSError as error:
            raise LibraryUnavailable(f"The library {self._path} cannot be used: {error.strerror}.") from None
        file = status.st_dev, status.st_ino
        with self._reopening:
            if file != self._file:
                self._let_go()
                with self._lent(file) as db:
                    self._migrate(db)
                self._file = file
        return file

    def _let_go(self) -> None:
        with suppress(Empty, sqlite3.Error), closing(self._idle.get_nowait()) as db:
            # A file that is moved in inherits the old one's log, which must not be replayed onto it.
            db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        self.close()

    def _connection(self) -> AbstractContextManager[sqlite3.Connection]:
        return self._lent(self._follow_path())

    @contextmanager
    def _lent(self, file: tuple[int, int]) -> Iterator[sqlite3.Connection]:
        try:
            db = self._take(file)
            try:
                yield db
            finally:
                db.rollback()
                self._idle.put(db)
        except sqlite3.OperationalError as error:
            raise LibraryUnavailable(f"The library {self._path} cannot be used: {error}.") from None
        except sqlite3.DatabaseError as error:
            raise LibraryError(f"{self._path} is damaged, or is not a library: {error}.") from None

    def _take(self, file: tuple[int, int]) -> _Connection:
        with suppress(Empty):
            while (db := self._idle.get_nowait()).file != file:
                db.close()
            return db
        uri = f"{self._path.absolute().as_uri()}?mode=rw"
        db = sqlite3.connect(
            uri,
            timeout=LOCK_WAIT,
            isolation_level=None,
            check_same_thread=False,
            factory=_Connection,
            uri=True,
        )
        db.file = file
        db.executescript("PRAGMA foreign_keys=ON; PRAGMA synchronous=NORMAL; PRAGMA secure_delete=ON")
        return db

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        with self._connection() as db:
            db.execute("BEGIN IMMEDIATE")
            yield db
            db.commit()

    def _rows(self, query: str, *values: object) -> list[Any]:
        with self._connection() as db:
            return db.execute(query, values).fetchall()

    def _version(self, db: sqlite3.Connection) -> int:
        owner, version, tables = db.execute(
            "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
        ).fetchone()
        if owner != APPLICATION_ID and tables:
            raise LibraryError(f"{self._path} is another program's database, not a library.")
        if version > len(MIGRATIONS):
            raise LibraryError(f"{self._path} was written by a newer Assay (library version {version}).")
        return int(version)

    def _migrate(self, db: sqlite3.Connection) -> None:
        if self._version(db) == len(MIGRATIONS):
            return
        db.execute("PRAGMA journal_mode=WAL")
        db.execute("BEGIN IMMEDIATE")
        for migration in MIGRATIONS[self._version(db) :]:
            for statement in migration:
                db.execute(statement)
        db.execute(f"PRAGMA application_id={APPLICATION_ID}")
        db.execute(f"PRAGMA user_version={len(MIGRATIONS)}")
        db.commit()

    def revision(self) -> int:
        return int(self._rows("SELECT revision FROM library")[0][0])

    def catalog(self) -> Catalog:
        with self._connection() as db:
            db.execute("BEGIN")
            revision, chunks = db.execute("SELECT *, (SELECT count(*) FROM chunks) FROM library").fetchone()
            sources = [Source(*row) for row in db.execute("SELECT * FROM sources ORDER BY path")]
            entries = db.execute(
                "SELECT entry FROM documents d JOIN sources s ON s.id = d.source ORDER BY s.path, d.rowid"
            )
            return Catalog.of(revision, (entry for (entry,) in entries), sources, chunks)

    def replace(self, uploads: Sequence[Upload], is_gone: IsGone | None = None) -> None:
        # Other processes wait to store their turns while the lock is held, so this comes before it.
        bodies = {r.entry.id: zlib.compress(r.body.encode(), 1) for up in uploads for r in up.records}
        with self._writing() as db:
            stored = [Source(*row) for row in db.execute("SELECT * FROM sources")] if is_gone else []
            _delete(db, [source.id for source in (*filter(is_gone, stored), *(up.source for up in uploads))])
            (last,) = db.execute("SELECT coalesce(max(id), 0) FROM chunks").fetchone()
            for upload in uploads:
                db.execute("INSERT INTO sources VALUES (?,?,?,?,?,?,?,?,?)", astuple(upload.source))
                if upload.pdf:
                    db.execute("INSERT INTO files VALUES (?,?)", (upload.source.id, upload.pdf))
                for record in upload.records:
                    entry = record.entry
                    row = (entry.id, entry.source, entry.to_json(), bodies[entry.id])
                    db.execute("INSERT INTO documents VALUES (?,?,?,?)", row)
                    db.executemany(
                        "INSERT INTO chunks VALUES (NULL,?,?,?,?,?)", [(entry.id, *c) for c in record.chunks]
                    )
            db.execute(
                "INSERT INTO words (rowid, tags, terms) SELECT id, tags, terms FROM chunks WHERE id > ?",
                [last],
            )
            _next_revision(db)

    def remove(self, sources: Collection[str]) -> None:
        with self._writing() as db:
            _delete(db, sources)
            _next_revision(db)

    def body(self, document: str) -> str | None:
        rows = self._rows("SELECT body FROM documents WHERE id = ?", document)
        return zlib.decompress(rows[0][0]).decode() if rows else None

    def file(self, source: str) -> bytes | None:
        rows = self._rows("SELECT content FROM files WHERE source = ?", source)
        return bytes(rows[0][0]) if rows else None

    def frequencies(self, terms: Collection[str]) -> Mapping[str, int]:
        query = "SELECT * FROM vocabulary WHERE term IN (SELECT value FROM json_each(?))"
        return dict(self._rows(query, json.dumps(list(terms))))

    def search(self, terms: Collection[str], tag: str, limit: int) -> list[Hit]:
        if not terms:
            return []
        rows = self._rows(
            """SELECT document, parent, terms FROM chunks JOIN
               (SELECT rowid, bm25(words, 0, 1) AS score FROM words WHERE words MATCH ?
                ORDER BY score LIMIT ?) AS best ON id = best.rowid ORDER BY score""",
            f"tags: {_literal(tag)} AND terms: ({' OR '.join(map(_literal, terms))})",
            limit,
        )
        return [Hit(*row) for row in rows]

    def vectors(self, document: str) -> Mapping[int, bytes]:
        return dict(
            self._rows("SELECT parent, vector FROM chunks WHERE document = ? AND vector NOT NULL", document)
        )

    def nearest(self, vector: bytes, tag: str, limit: int) -> list[Hit]:
        import numpy  # Comes with the `dense` extra, without which there are no vectors.

        rows = self._rows(
            """SELECT document, parent, terms, vector FROM chunks
               WHERE length(vector) = ? AND id IN (SELECT rowid FROM words WHERE words MATCH ?)""",
            len(vector),
            f"tags: {_literal(tag)}",
        )
        wanted = numpy.frombuffer(vector, numpy.float32)
        matrix = numpy.frombuffer(b"".join(row[3] for row in rows), numpy.float32).reshape(-1, len(wanted))
        return [Hit(*rows[index][:3]) for index in numpy.argsort(-(matrix @ wanted), kind="stable")[:limit]]

    def turns(self, conversation: str, last: int | None = None) -> list[Turn]:
        query = "SELECT turn FROM turns WHERE conversation = ? ORDER BY number DESC LIMIT ?"
        rows = self._rows(query, conversation, -1 if last is None else last)
        return [Turn.model_validate_json(turn) for (turn,) in reversed(rows)]

    def add_turn(self, conversation: str, turn: Turn) -> None:
        text = turn.model_dump_json()
        with self._writing() as db:
            query = "SELECT coalesce(max(number), 0) FROM turns WHERE conversation = ?"
            if db.execute(query, [conversation]).fetchone()[0] != turn.number - 1:
                raise TurnTaken("The conversation changed while this question was answered. Ask it again.")
            db.execute("INSERT INTO turns VALUES (?,?,?)", (conversation, turn.number, text))

    def delete_conversation(self, conversation: str) -> bool:
        with self._writing() as db:
            db.execute("DELETE FROM traces WHERE conversation = ?", [conversation])
            return db.execute("DELETE FROM turns WHERE conversation = ?", [conversation]).rowcount > 0

    def add_trace(self, trace: Trace) -> None:
        row = (trace.id, trace.created, trace.conversation, trace.model_dump_json())
        self._rows("INSERT INTO traces VALUES (?,?,?,?)", *row)

    def trace(self, id: str) -> Trace | None:
        rows = self._rows("SELECT trace FROM traces WHERE id = ?", id)
        return Trace.model_validate_json(rows[0][0]) if rows else None

    def traces(self, limit: int, conversation: str | None = None) -> list[Trace]:
        query = "SELECT trace FROM traces WHERE ? IS NULL OR conversation = ? ORDER BY created DESC LIMIT ?"
        rows = self._rows(query, conversation, conversation, limit)
        return [Trace.model_validate_json(trace) for (trace,) in rows]

    def prune_traces(self, keep: int, before: float = 0.0) -> int:
        with self._writing() as db:
            return db.execute(
                """DELETE FROM traces WHERE created < ?
                   OR rowid IN (SELECT rowid FROM traces ORDER BY created DESC LIMIT -1 OFFSET ?)""",
                (before, keep),
            ).rowcount

    def close(self) -> None:
        close_all(self._idle)


def _create(path: Path) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        # A server may still hold the log of a library that was deleted from here.
        for suffix in ("-wal", "-shm"):
            Path(f"{path}{suffix}").unlink(missing_ok=True)
        os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))  # It will hold people's questions.
    except OSError as error:
        raise LibraryError(f"{path} cannot be made: {error.strerror}.") from None


def _literal(term: str) -> str:
    return '"' + term.replace('"', '""') + '"'


def _delete(db: sqlite3.Connection, sources: Collection[str]) -> None:
    for source in sources:
        db.execute(
            """INSERT INTO words (words, rowid, tags, terms) SELECT 'delete', c.id, tags, terms
               FROM chunks c JOIN documents d ON d.id = c.document WHERE d.source = ?""",
            [source],
        )
        db.execute("DELETE FROM sources WHERE id = ?", [source])


def _next_revision(db: sqlite3.Connection) -> None:
    db.execute("DELETE FROM vocabulary")
    db.execute("INSERT INTO vocabulary SELECT term, doc FROM word_counts WHERE col = 'terms'")
    db.execute("UPDATE library SET revision = max(revision + 1, ?)", [least_revision()])
