"""The library in PostgreSQL, for many workers and machines. Needs the `postgres` extra."""

from assay.ask.store.postgres.store import PostgresStore

__all__ = ["PostgresStore"]
