import sqlite3
from contextlib import closing

import pytest

from assay.ask.errors import LibraryError
from assay.ask.store import open_library, sqlite
from tests.ask.store import contract
from tests.ask.store.contract import FIRST


class TestSqlite(contract.StoreContract):
    @pytest.fixture
    def location(self, tmp_path):
        return tmp_path / "library.db"


def test_an_older_library_is_migrated_and_a_newer_one_refused(tmp_path, monkeypatch):
    path = tmp_path / "library.db"
    with closing(open_library(path, create=True)) as store:
        store.replace([FIRST])
    with monkeypatch.context() as newer:
        newer.setattr(sqlite, "MIGRATIONS", (*sqlite.MIGRATIONS, ("UPDATE library SET revision = 70",)))
        with closing(open_library(path)) as store:
            assert (store.revision(), len(store.catalog().entries)) == (70, 1)
    with pytest.raises(LibraryError, match="newer Assay"):
        open_library(path)


def test_other_files_are_left_alone(tmp_path):
    notes, other = tmp_path / "notes.db", tmp_path / "other.db"
    notes.write_text("Not a database. " * 20)
    with closing(sqlite3.connect(other)) as db:
        db.execute("CREATE TABLE mine (x)")
    for path, message in ((notes, "not a library"), (other, "another program")):
        before = path.read_bytes()
        with pytest.raises(LibraryError, match=message):
            open_library(path, create=True)
        assert path.read_bytes() == before


def test_a_missing_library_is_not_made_by_opening_it(tmp_path):
    with pytest.raises(LibraryError, match="assay ingest"):
        open_library(tmp_path / "none.db")
    assert not list(tmp_path.iterdir())
