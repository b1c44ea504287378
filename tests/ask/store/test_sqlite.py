import gzip
import sqlite3
from contextlib import closing

import pytest

from assay.ask.engine import Engine
from assay.ask.errors import LibraryError, LibraryUnavailable
from assay.ask.profile import load_profile
from assay.ask.store import open_library, sqlite
from tests.ask.libraries import said
from tests.ask.store import contract
from tests.ask.store.contract import FIRST, VERSION_1, upload


class TestSqlite(contract.StoreContract):
    @pytest.fixture
    def location(self, tmp_path):
        return tmp_path / "library.db"

    @pytest.fixture
    def version_1(self, location):
        location.write_bytes(gzip.decompress((VERSION_1 / "library.db.gz").read_bytes()))
        return location


def test_a_version_1_profile_is_read():
    assert load_profile(VERSION_1 / "plants.toml").section_facet("Irrigation") == "watering"


@pytest.mark.parametrize("way", ["deleted with its log", "deleted alone", "moved over"])
def test_an_open_store_follows_a_library_that_is_made_anew(tmp_path, way):
    path = tmp_path / "library.db"
    with closing(open_library(path, create=True)) as serving:
        serving.replace([upload("/a.md", "Alfazine", Storage="Store below 25 °C.")])
        engine = Engine(serving)
        assert "25 °C" in said(engine.answer("How is Alfazine stored?"))
        if way != "moved over":
            for file in tmp_path.glob("library.db" if way == "deleted alone" else "library.db*"):
                file.unlink()
            with pytest.raises(LibraryUnavailable):
                engine.answer("How is Alfazine stored?")
        made = tmp_path / "new.db" if way == "moved over" else path
        with closing(open_library(made, create=True)) as new:
            new.replace([upload("/a.md", "Alfazine", Storage="Store below 8 °C.")])
        made.replace(path)
        answer = engine.answer("How is Alfazine stored?")
        assert said(answer) == "Store below 8 °C."
    with closing(open_library(path)) as again:
        assert len(again.turns(answer.conversation)) == 1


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
