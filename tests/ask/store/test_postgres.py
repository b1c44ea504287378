import gzip
import random
import struct
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import replace

import psycopg
import pytest

from assay.ask.errors import LibraryError, LibraryUnavailable, TurnTaken
from assay.ask.store import Chunk, open_library
from assay.ask.store.base import tag
from assay.ask.store.postgres import schema
from tests.ask.store import contract
from tests.ask.store.contract import FIRST, SECOND, VERSION_1, turn
from tests.postgres import running_cluster, running_pgbouncer

pytestmark = pytest.mark.external


@pytest.fixture(scope="module")
def cluster():
    with running_cluster() as running:
        yield running


@pytest.fixture
def location(cluster):
    return cluster.emptied()


@pytest.fixture
def store(location):
    with closing(open_library(location)) as opened:
        yield opened


def with_chunks(chunks, upload=FIRST):
    return replace(upload, records=[replace(upload.records[0], chunks=chunks)])


class TestPostgres(contract.StoreContract):
    @pytest.fixture
    def version_1(self, cluster, location):
        cluster.execute(gzip.decompress((VERSION_1 / "library.sql.gz").read_bytes()).decode(), cluster.url())
        return location


@pytest.fixture(scope="module")
def pooled(cluster):
    with running_pgbouncer(cluster) as url:
        yield url


class TestBehindPgBouncer(TestPostgres):
    @pytest.fixture
    def location(self, cluster, pooled):
        cluster.emptied()
        return pooled

    def test_workers_that_start_together_leave_no_lock_behind(self, cluster, location):
        with ThreadPoolExecutor(6) as pool:
            for opened in pool.map(open_library, [location] * 6):
                opened.close()
        assert cluster.execute("SELECT count(*) FROM pg_locks WHERE locktype = 'advisory'") == [(0,)]

    def test_a_statement_can_be_run_any_number_of_times(self, store):
        store.replace([FIRST])
        assert {len(store.search(["gout"], tag("drugs"), 9)) for _ in range(30)} == {1}


def test_an_older_library_is_migrated_and_a_newer_one_refused(store, location, monkeypatch):
    store.replace([FIRST])
    with monkeypatch.context() as newer:
        newer.setattr(schema, "MIGRATIONS", (*schema.MIGRATIONS, "UPDATE assay.library SET revision = 70"))
        with closing(open_library(location)) as again:
            assert (again.revision(), len(again.catalog().entries)) == (70, 1)
    with pytest.raises(LibraryError, match="newer Assay"):
        open_library(location)


def test_a_failed_migration_changes_nothing(store, location, monkeypatch):
    with monkeypatch.context() as newer:
        newer.setattr(schema, "MIGRATIONS", (*schema.MIGRATIONS, "DROP TABLE assay.turns; SELECT 1 / 0"))
        with pytest.raises(LibraryError, match="division by zero"):
            open_library(location)
    with closing(open_library(location)) as again:
        assert again.turns("c") == []


def test_workers_that_start_together_migrate_once(cluster, location):
    with ThreadPoolExecutor(6) as pool:
        for opened in pool.map(open_library, [location] * 6):
            opened.close()
    assert cluster.execute("SELECT version FROM assay.library", location) == [(len(schema.MIGRATIONS),)]


def test_other_tables_are_left_alone(cluster, location):
    cluster.execute("CREATE TABLE public.documents AS SELECT 7 AS mine", location)
    with closing(open_library(location)) as store:
        store.replace([FIRST])
    assert cluster.execute("SELECT * FROM public.documents", location) == [(7,)]
    taken = cluster.emptied()
    cluster.execute("CREATE SCHEMA assay; CREATE TABLE assay.samples (id int)", taken)
    with pytest.raises(LibraryError, match="another program"):
        open_library(taken)


def test_a_role_needs_only_the_schema_and_no_pgvector_until_there_are_vectors(cluster, location):
    cluster.execute("CREATE ROLE plain LOGIN")
    url = location.replace("assay@", "plain@")
    with pytest.raises(LibraryError, match="permission denied"):
        open_library(url)
    cluster.execute("CREATE SCHEMA assay AUTHORIZATION plain", location)
    vector = struct.pack("2f", 1, 0)
    dense = with_chunks([Chunk(0, "t", "gout", vector)], SECOND)
    with closing(open_library(url)) as store:
        store.replace([FIRST])
        assert store.nearest(vector, "t", 5) == []
        with pytest.raises(LibraryError, match="CREATE EXTENSION vector"):
            store.replace([dense])
        cluster.execute("CREATE EXTENSION vector", location)
        store.replace([dense])
        assert len(store.nearest(vector, "t", 5)) == 1


def test_encodings(cluster):
    with pytest.raises(LibraryError, match="LATIN1"):
        open_library(cluster.database("ENCODING 'LATIN1' TEMPLATE template0"))
    with closing(open_library(cluster.database("ENCODING 'SQL_ASCII' TEMPLATE template0"))) as store:
        store.replace([with_chunks([Chunk(0, "t", "µg 药")])])
        store.add_turn("c", turn(1, "liều"))
        assert (store.search(["药"], "t", 1)[0].terms, store.turns("c")[0].question) == ("µg 药", "liều")


@pytest.mark.parametrize("password", ["hunter2", "hunter2%zz", "a@hunter2", "hunter2/x", "hunter2 x"])
def test_no_error_quotes_the_password(cluster, password):
    with pytest.raises(LibraryError) as raised:
        open_library(cluster.url("missing", f"assay:{password}"))
    assert "hunter2" not in str(raised.value)


def test_long_and_odd_terms_are_found_and_counted(store):
    terms = ["药" * 3000, "药" * 3001, "o'clock", "a\\b"]
    store.replace([with_chunks([Chunk(n, "t" * 5000, term) for n, term in enumerate(terms)])])
    assert store.frequencies(terms) == dict.fromkeys(terms, 1)
    assert [[hit.parent for hit in store.search([term], "t" * 5000, 9)] for term in terms] == [
        [n] for n in range(4)
    ]


def test_search_offers_the_same_candidates_as_sqlite(store, tmp_path):
    chance, words = random.Random(1), [f"w{n}" for n in range(150)]

    def text():
        drawn = chance.choices(words, [1 / (n + 1) for n in range(150)], k=chance.randint(3, 60))
        return " and ".join(drawn)

    upload = with_chunks([Chunk(n, "all " + "ab"[n % 2], text()) for n in range(600)])
    with closing(open_library(tmp_path / "library.db", create=True)) as sqlite:
        for library in (store, sqlite):
            library.replace([upload, SECOND])
            library.replace([upload])
        assert store.frequencies(words) == sqlite.frequencies(words)
        for _ in range(40):
            asked = chance.sample(words, 3), chance.choice(["all", "a"]), 20
            assert store.search(*asked) == sqlite.search(*asked)


def test_the_vector_index_finds_neighbours_with_a_rare_tag(cluster, location):
    chance = random.Random(2)

    def unit():
        numbers = [chance.gauss(0, 1) for _ in range(8)]
        return [number / sum(n * n for n in numbers) ** 0.5 for number in numbers]

    points, wanted = [unit() for _ in range(1500)], unit()
    chunks = [Chunk(n, "ab"[n % 10 > 0], "x", struct.pack("8f", *point)) for n, point in enumerate(points)]
    exact = sorted(
        range(0, 1500, 10), key=lambda n: -sum(a * b for a, b in zip(points[n], wanted, strict=True))
    )
    # With so few rows the planner would rather sort them all.
    with closing(open_library(location + "?options=-c%20enable_sort%3Doff")) as store:
        store.replace([with_chunks(chunks), with_chunks([Chunk(0, "a", "x", struct.pack("f", 1))], SECOND)])
        found = [hit.parent for hit in store.nearest(struct.pack("8f", *wanted), "a", 50)]
    assert len(found) == 50 and len(set(found) & set(exact[:50])) >= 48
    used = "SELECT idx_scan FROM pg_stat_user_indexes WHERE indexrelname = 'chunks_by_meaning_8'"
    deadline = time.monotonic() + 10  # It is counted when the connection has ended.
    while cluster.execute(used, location) != [(1,)]:
        assert time.monotonic() < deadline


def test_questions_do_not_wait_for_an_ingest(store, location):
    store.replace([FIRST])
    before = store.revision()
    with psycopg.connect(location) as ingest:
        ingest.execute("UPDATE assay.library SET revision = revision + 1; DELETE FROM assay.sources")
        store.add_turn("c", turn(1))
        assert (store.revision(), len(store.search(["gout"], tag("drugs"), 9))) == (before, 1)


def test_ingests_at_once_keep_the_counts_right(store):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(store.replace, [[FIRST], [SECOND, FIRST], [FIRST, SECOND]] * 3))
    assert (store.frequencies(["gout"]), store.catalog().chunks) == ({"gout": 2}, 4)


def test_no_turn_outlives_a_deletion_that_it_races(store):
    start = threading.Barrier(2)

    def go_on(name):
        start.wait()
        with suppress(TurnTaken):
            store.add_turn(name, turn(2))

    with ThreadPoolExecutor(1) as pool:
        for name in map(str, range(50)):
            store.add_turn(name, turn(1))
            going = pool.submit(go_on, name)
            start.wait()
            assert store.delete_conversation(name)
            going.result()
            assert store.turns(name) == []


def test_a_restart_between_two_calls_goes_unnoticed(cluster, store):
    store.add_turn("c", turn(1))
    with cluster.stopped(crash=True):
        pass
    assert store.turns("c") == [turn(1)]


def test_a_database_that_hangs_is_given_up_on_and_found_again(cluster, location):
    def refused(_):
        with pytest.raises(LibraryUnavailable) as raised:
            store.revision()
        return str(raised.value)

    with closing(open_library(location + "?connect_timeout=2")) as store:
        with cluster.frozen(), ThreadPoolExecutor(6) as pool:
            first = refused(0)
            reasons = list(pool.map(refused, range(6)))
        # Only one of the six waited for a connection. The others were told what was already known.
        assert reasons.count(first) == 5
        assert store.revision() == 0
