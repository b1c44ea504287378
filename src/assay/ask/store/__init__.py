"""Where a library, its conversations and its traces are kept."""

from importlib import import_module
from pathlib import Path

from assay.ask.errors import LibraryError
from assay.ask.store.base import Catalog, Chunk, Hit, IsGone, Record, Source, Store, Upload
from assay.ask.store.sqlite import SqliteStore

__all__ = [
    "DEFAULT_LIBRARY",
    "Catalog",
    "Chunk",
    "Hit",
    "IsGone",
    "Record",
    "Source",
    "Store",
    "Upload",
    "open_library",
]

DEFAULT_LIBRARY = "assay-library.db"


def open_library(location: str | Path, *, create: bool = False) -> Store:
    """A PostgreSQL URL, or the path of an SQLite file, which must exist unless `create` is set."""
    scheme, is_url, _ = str(location).partition("://")
    if not is_url:
        return SqliteStore(Path(location), create=create)
    if scheme.lower() not in ("postgres", "postgresql"):
        raise LibraryError("A library is a file, or a URL that starts with postgresql://.")
    try:
        module = import_module("assay.ask.store.postgres")
    except ImportError:
        raise LibraryError("A PostgreSQL library needs Assay's `postgres` extra.") from None
    store: Store = module.PostgresStore(str(location))
    return store
