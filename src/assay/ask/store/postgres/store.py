"""The store itself. Readers see the library before an ingest or after it, and never wait for one."""

import zlib
from array import array
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import astuple
from typing import Any

from assay.ask.answers import Trace, Turn
from assay.ask.errors import LibraryError, TurnTaken
from assay.ask.store.base import Catalog, Hit, IsGone, Source, Upload, least_revision
from assay.ask.store.postgres import schema, search
from assay.ask.store.postgres.connections import Connection, Connections

BULK_PATIENCE = 60.0  # seconds, for a whole file or catalogue

# A conversation's row is locked by the statement that moves it on, so of two writers only one gets it.
_BEGIN = "INSERT INTO assay.conversations VALUES (%(id)s, 1) ON CONFLICT DO NOTHING"
_GO_ON = "UPDATE assay.conversations SET turns = turns + 1 WHERE id = %(id)s AND turns + 1 = %(number)s"
_COUNT_WORDS = """
    INSERT INTO assay.vocabulary
    SELECT word, %s * count(*) FROM assay.documents JOIN assay.chunks ON document = documents.id,
        unnest(tsvector_to_array(words)) AS word
    WHERE source = ANY(%s) AND word NOT LIKE '#%%' GROUP BY word
    ON CONFLICT (word) DO UPDATE SET chunks = vocabulary.chunks + excluded.chunks
"""


class PostgresStore:
    def __init__(self, url: str) -> None:
        """Makes its tables if the database has none."""
        self._connections = Connections(url)
        try:
            with self._connections.lent() as db:
                schema.migrate(db)
        except LibraryError:
            self.close()
            raise

    def _rows(self, query: str, *values: object) -> list[Any]:
        with self._connections.lent() as db:
            return db.execute(query, values, binary=True).fetchall()

    @contextmanager
    def _changing(self) -> Iterator[Connection]:
        with self._connections.lent(patience=None) as db, db.transaction():
            # First, since its lock makes other ingests wait their turn.
            db.execute("UPDATE assay.library SET revision = greatest(revision + 1, %s)", [least_revision()])
            yield db
            db.execute("DELETE FROM assay.vocabulary WHERE chunks = 0")
            db.execute(
                """UPDATE assay.library SET (chunks, mean_length) =
                   (SELECT count(*), greatest(avg(length), 1) FROM assay.chunks)"""
            )
            # Searches would be slow until autovacuum came round to these.
            db.execute(
                """SELECT gin_clean_pending_list(oid) FROM pg_class
                   WHERE oid = 'assay.chunks_by_word'::regclass AND pg_has_role(relowner, 'USAGE')"""
            )
            db.execute("ANALYZE assay.library, assay.documents, assay.chunks, assay.vocabulary")

    def revision(self) -> int:
        return int(self._rows("SELECT revision FROM assay.library")[0][0])

    def catalog(self) -> Catalog:
        with self._connections.lent(BULK_PATIENCE) as db, db.transaction():
            db.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
            [(revision, chunks)] = db.execute("SELECT revision, chunks FROM assay.library")
            sources = [Source(*row) for row in db.execute("SELECT * FROM assay.sources ORDER BY path")]
            entries = db.execute(
                "SELECT entry FROM assay.documents JOIN assay.sources s ON s.id = source ORDER BY path, place"
            )
            return Catalog.of(revision, (entry for (entry,) in entries), sources, chunks)

    def replace(self, uploads: Sequence[Upload], is_gone: IsGone | None = None) -> None:
        sources = [upload.source.id for upload in uploads]
        with self._changing() as db:
            stored = [Source(*row) for row in db.execute("SELECT * FROM assay.sources")] if is_gone else []
            _delete(db, sources + [source.id for source in filter(is_gone, stored)])
            for upload in uploads:
                _insert(db, upload)
            db.execute(_COUNT_WORDS, [1, sources])
            vectors = (chunk.vector for up in uploads for record in up.records for chunk in record.chunks)
            for dimensions in {len(vector) // 4 for vector in vectors if vector}:
                schema.index_vectors(db, dimensions)

    def remove(self, sources: Collection[str]) -> None:
        with self._changing() as db:
            _delete(db, list(sources))

    def body(self, document: str) -> str | None:
        rows = self._rows("SELECT body FROM assay.documents WHERE id = %s", document)
        return zlib.decompress(rows[0][0]).decode() if rows else None

    def file(self, source: str) -> bytes | None:
        with self._connections.lent(BULK_PATIENCE) as db:
            query = "SELECT content FROM assay.files WHERE source = %s"
            row = db.execute(query, [source], binary=True).fetchone()
        return bytes(row[0]) if row else None

    def frequencies(self, terms: Collection[str]) -> Mapping[str, int]:
        words = {search.word_of(term): term for term in terms}
        rows = self._rows("SELECT word, chunks FROM assay.vocabulary WHERE word = ANY(%s)", list(words))
        return {words[word]: chunks for word, chunks in rows}

    def search(self, terms: Collection[str], tag: str, limit: int) -> list[Hit]:
        with self._connections.lent() as db:
            return search.by_words(db, terms, tag, limit)

    def vectors(self, document: str) -> Mapping[int, bytes]:
        query = "SELECT parent, embedding FROM assay.chunks WHERE document = %s AND embedding IS NOT NULL"
        return {parent: array("f", numbers).tobytes() for parent, numbers in self._rows(query, document)}

    def nearest(self, vector: bytes, tag: str, limit: int) -> list[Hit]:
        with self._connections.lent() as db:
            return search.by_meaning(db, vector, tag, limit)

    def turns(self, conversation: str, last: int | None = None) -> list[Turn]:
        query = "SELECT turn FROM assay.turns WHERE conversation = %s ORDER BY number DESC LIMIT %s"
        return [Turn.model_validate_json(turn) for (turn,) in reversed(self._rows(query, conversation, last))]

    def add_turn(self, conversation: str, turn: Turn) -> None:
        statement = f"""WITH won AS ({_BEGIN if turn.number == 1 else _GO_ON} RETURNING id, turns)
                        INSERT INTO assay.turns SELECT id, turns, %(turn)s FROM won"""
        values = {"id": conversation, "number": turn.number, "turn": turn.model_dump_json()}
        with self._connections.lent() as db:
            stored = db.execute(statement, values).rowcount
        if not stored:
            raise TurnTaken("The conversation changed while this question was answered. Ask it again.")

    def delete_conversation(self, conversation: str) -> bool:
        query = """WITH traced AS (DELETE FROM assay.traces WHERE conversation = %s)
                   DELETE FROM assay.conversations WHERE id = %s RETURNING id"""
        return bool(self._rows(query, conversation, conversation))

    def add_trace(self, trace: Trace) -> None:
        # A turn must outlive a crash of the database, but no answer should wait for its trace's flush.
        self._rows(
            """INSERT INTO assay.traces VALUES (%s, %s, %s, %s)
               RETURNING set_config('synchronous_commit', 'off', true)""",
            *(trace.id, trace.created, trace.conversation, trace.model_dump_json()),
        )

    def trace(self, id: str) -> Trace | None:
        rows = self._rows("SELECT trace FROM assay.traces WHERE id = %s", id)
        return Trace.model_validate_json(rows[0][0]) if rows else None

    def traces(self, limit: int, conversation: str | None = None) -> list[Trace]:
        where, values = ("", []) if conversation is None else ("WHERE conversation = %s", [conversation])
        query = f"SELECT trace FROM assay.traces {where} ORDER BY created DESC LIMIT %s"
        return [Trace.model_validate_json(trace) for (trace,) in self._rows(query, *values, limit)]

    def prune_traces(self, keep: int, before: float = 0.0) -> int:
        with self._connections.lent(BULK_PATIENCE) as db:
            # Every worker prunes. Skipping the rows that another has keeps them from deadlock.
            return db.execute(
                """DELETE FROM assay.traces WHERE id IN (
                       SELECT id FROM assay.traces WHERE created < %s
                       OR id IN (SELECT id FROM assay.traces ORDER BY created DESC OFFSET %s)
                       FOR UPDATE SKIP LOCKED)""",
                [before, keep],
            ).rowcount

    def close(self) -> None:
        self._connections.close()


def _delete(db: Connection, sources: list[str]) -> None:
    db.execute(_COUNT_WORDS, [-1, sources])
    db.execute("DELETE FROM assay.sources WHERE id = ANY(%s)", [sources])


def _insert(db: Connection, upload: Upload) -> None:
    db.execute("INSERT INTO assay.sources VALUES (%s,%s,%s,%s,%s,%s,%s,%s,%s)", astuple(upload.source))
    if upload.pdf:
        db.execute("INSERT INTO assay.files VALUES (%s, %b)", [upload.source.id, upload.pdf])
    with db.cursor().copy("COPY assay.documents FROM STDIN") as rows:
        for place, record in enumerate(upload.records):
            entry, body = record.entry, zlib.compress(record.body.encode(), 1)
            rows.write_row((entry.id, entry.source, place, entry.to_json(), body))
    columns = "document, parent, length, terms, words, embedding"
    with db.cursor().copy(f"COPY assay.chunks ({columns}) FROM STDIN") as rows:
        for record in upload.records:
            for chunk in record.chunks:
                length = len(chunk.terms.split()) + len(chunk.tags.split())
                vector = search.floats(chunk.vector) if chunk.vector else None
                rows.write_row(
                    (record.entry.id, chunk.parent, length, chunk.terms, search.words_of(chunk), vector)
                )
