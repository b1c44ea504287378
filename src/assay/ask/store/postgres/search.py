"""Finding chunks: by word in a GIN index, and by meaning with pgvector."""

import hashlib
from array import array
from collections.abc import Collection

from psycopg import sql

from assay.ask.store.base import Chunk, Hit
from assay.ask.store.postgres.connections import Connection
from assay.ask.store.postgres.schema import use_pgvector

MAX_WORD = 100  # characters; an index takes words of up to 2 kB

# BM25 with the constants of SQLite's FTS5, so that both stores offer the same candidates.
# PostgreSQL's own ts_rank does not know that a rare word says more than a common one.
_BY_WORDS = """
    SELECT document, parent, terms FROM assay.chunks JOIN (
        SELECT id, sum(
            greatest(ln((library.chunks - vocabulary.chunks + 0.5)::float8 / (vocabulary.chunks + 0.5)), 1e-6)
            * times / (times + 1.2::float8 * (0.25::float8 + 0.75::float8 * length / mean_length))
        ) AS score
        FROM unnest(%s::text[], %s::text[], %s::tsquery[]) AS wanted (word, padded, query)
        JOIN assay.vocabulary USING (word), assay.library, LATERAL (
            SELECT id, length, (
                octet_length(terms) + 2 - octet_length(replace(' ' || terms || ' ', padded, ' '))
            ) / (octet_length(padded) - 1) AS times
            FROM assay.chunks WHERE words @@ query OFFSET 0
        ) AS found
        GROUP BY id ORDER BY score DESC, id LIMIT %s
    ) AS best USING (id) ORDER BY score DESC, id
"""
_BY_MEANING = sql.SQL(
    """SELECT document, parent, terms FROM assay.chunks
       WHERE cardinality(embedding) = {size} AND words @@ %s::tsquery
       ORDER BY embedding::vector({size}) <#> %s::real[]::vector({size}) LIMIT %s"""
)


def word_of(term: str) -> str:
    """The term as it is indexed."""
    return term if len(term) <= MAX_WORD else "=" + hashlib.sha256(term.encode()).hexdigest()


def _quoted(word: str) -> str:
    return "'" + word.replace("\\", "\\\\").replace("'", "''") + "'"


def _tag(tag: str) -> str:
    return _quoted("#" + word_of(tag))


def words_of(chunk: Chunk) -> str:
    """As a tsvector's text. Terms are already stemmed, so PostgreSQL's parsers must not see them."""
    terms = (_quoted(word_of(term)) for term in set(chunk.terms.split()))
    return " ".join([*map(_tag, chunk.tags.split()), *terms])


def floats(vector: bytes) -> str:
    return "{" + ",".join(map(repr, array("f", vector))) + "}"


def by_words(db: Connection, terms: Collection[str], tag: str, limit: int) -> list[Hit]:
    wanted = sorted({term for term in terms if term})
    words = list(map(word_of, wanted))
    queries = [f"{_tag(tag)} & {_quoted(word)}" for word in words]
    rows = db.execute(_BY_WORDS, [words, [f" {term} " for term in wanted], queries, limit])
    return [Hit(*row) for row in rows]


def by_meaning(db: Connection, vector: bytes, tag: str, limit: int) -> list[Hit]:
    with db.transaction():
        if not use_pgvector(db):
            return []
        # Otherwise the index stops at 40 neighbours, of which few may have the tag.
        db.execute("SET LOCAL hnsw.iterative_scan = strict_order; SET LOCAL hnsw.ef_search = 200")
        rows = db.execute(_BY_MEANING.format(size=len(vector) // 4), [_tag(tag), floats(vector), limit])
        return [Hit(*row) for row in rows]
