"""What every store must do. Subclass StoreContract in a test module, with a `location` fixture that
gives the place of a new, empty library, and a `version_1` fixture for the one in version_1/."""

import struct
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

from assay.ask.answers import Answer, Frame, Plan, Trace, Turn
from assay.ask.documents import Block, Document, Draft, Section
from assay.ask.engine import Engine
from assay.ask.errors import TurnTaken
from assay.ask.ingest import make_upload
from assay.ask.profile import load_profile
from assay.ask.store import open_library
from assay.ask.store.base import tag

VERSION_1 = Path(__file__).parent / "version_1"


def upload(path, entity, pdf=None, **sections):
    draft = Draft(entity, [Section(title, [Block(text)]) for title, text in sections.items()], ["Brand"])
    return make_upload(path, [draft], load_profile("drugs"), pdf)


def turn(number, question="q"):
    answer = Answer(decision="abstain", frame=Frame(standalone_query=question), plan=Plan(language="vi"))
    return Turn(number=number, created=1.5, question=question, answer=answer)


FIRST = upload("/a.pdf", "Alfazine", b"%PDF\0\xff", Indications="Treats gout.", Storage="Store below 25 °C.")
SECOND = upload("/b.md", "Betazine", Indications="Treats gout and fever.", Dosage="Take 5 mg for fever.")


class StoreContract:
    @pytest.fixture
    def store(self, location):
        with closing(open_library(location, create=True)) as store:
            yield store

    def test_a_new_library_is_empty(self, store):
        catalog = store.catalog()
        assert (list(catalog.entries), list(catalog.sources), catalog.chunks) == ([], [], 0)
        assert (store.body("x"), store.file("x"), store.turns("x"), store.trace("x")) == (
            None,
            None,
            [],
            None,
        )

    def test_what_is_stored_comes_back_in_order_of_path(self, store, location):
        store.replace([SECOND, FIRST])
        with closing(open_library(location)) as again:
            catalog = again.catalog()
            assert list(catalog.sources) == [FIRST.source, SECOND.source]
            assert list(catalog.entries) == [FIRST.records[0].entry, SECOND.records[0].entry]
            assert (catalog.chunks, catalog.revision) == (4, store.revision())
            assert again.body(catalog.entries[0].id) == FIRST.records[0].body
            assert (again.file(FIRST.source.id), again.file(SECOND.source.id)) == (b"%PDF\0\xff", None)

    def test_replacing_leaves_nothing_of_the_old(self, store):
        store.replace([FIRST, SECOND])
        before = store.revision()
        store.replace([upload("/a.pdf", "Alfazine", Indications="Treats asthma.")])
        assert store.revision() > before
        assert store.body(FIRST.records[0].entry.id) is None
        assert store.file(FIRST.source.id) is None
        assert {hit.document for hit in store.search(["gout"], tag("drugs"), 9)} == {
            SECOND.records[0].entry.id
        }
        assert {t: n for t, n in store.frequencies(["gout", "asthma", "below"]).items() if n} == {
            "gout": 1,
            "asthma": 1,
        }

    def test_a_failed_replacement_changes_nothing(self, store):
        store.replace([FIRST])
        before = store.catalog()
        with pytest.raises(Exception):  # noqa: B017  Each database has its own word for a repeated key.
            store.replace(
                [upload("/a.pdf", "Other", Uses="None."), replace(SECOND, records=[*SECOND.records] * 2)]
            )
        assert store.catalog() == before

    def test_sources_that_are_gone_go_in_the_same_transaction(self, store):
        store.replace([FIRST, SECOND])
        store.replace([upload("/c.md", "Gamazine", Uses="Asthma.")], lambda source: source.path == "/b.md")
        assert [entry.entity for entry in store.catalog().entries] == ["Alfazine", "Gamazine"]
        assert not store.frequencies(["fever"]).get("fever")

    def test_files_of_one_name_are_told_apart(self, store):
        paths = ["/x/2024/label.md", "/x/2025/label.md", "/x/2025/other.md"]
        store.replace([upload(path, "Alfazine", Uses=path) for path in paths])
        assert [entry.file for entry in store.catalog().entries] == [
            "2024/label.md",
            "2025/label.md",
            "other.md",
        ]

    def test_a_version_1_library_opens_whole(self, version_1):
        with closing(open_library(version_1)) as store:
            engine = Engine(store)
            entries = store.catalog().entries
            assert [(e.entity, e.version) for e in entries] == [("Alfazine", 1), ("Betazine", 1), ("Fern", 1)]
            assert store.file(entries[1].source).startswith(b"%PDF")
            document = Document.from_json(store.body(entries[0].id))
            (row, _) = (passage for passage in document.passages if passage.kind == "row")
            assert row.context == ("Renal impairment", "Clearance (mL/min) | Dose")
            assert row.cells == (("Clearance (mL/min)", "10 to 30"), ("Dose", "20 mg once daily"))
            assert not document.scoped
            # The library's copy of a version 1 profile
            assert engine.answer("How wet should a fern be?").claims[0].text == "Keep the soil moist."

    def test_a_version_1_conversation_goes_on(self, version_1):
        with closing(open_library(version_1)) as store:
            engine = Engine(store)
            first, second = store.turns("ward")
            assert second.answer.claims[0].text == "40 mg once daily: 20 kg \xd7 2 mg/kg = 40 mg."
            cited = first.answer.claims[0].citations[0]
            assert engine.evidence(cited.document, cited.passage).text == cited.quote
            assert store.trace(first.answer.trace).frame.entities == ["Alfazine"]
            assert [turn.question for turn in store.turns("khoa")] == ["Liều Betazine?", "hello"]
            assert engine.answer("How is it stored?", "ward").claims[0].text == "Store below 25 °C."
            assert len(store.turns("ward")) == 3

    def test_a_version_1_document_gives_no_calculated_dose_until_it_is_ingested_again(self, version_1):
        with closing(open_library(version_1)) as store:
            answer = Engine(store).answer("Alfazine dose for a 6 year old child, 20 kg")
            assert [(claim.kind, claim.text) for claim in answer.claims] == [
                ("verbatim", "Give 2 mg/kg once daily.")
            ]
            store.replace(
                [upload("/library/alfazine.md", "Alfazine", Dosage="Children: 2 mg/kg once daily.")]
            )
            assert [entry.version for entry in store.catalog().entries] == [2, 1, 1]

    def test_removing(self, store):
        store.replace([FIRST, SECOND])
        before = store.revision()
        store.remove([FIRST.source.id])
        assert [entry.entity for entry in store.catalog().entries] == ["Betazine"]
        assert store.revision() > before
        assert store.file(FIRST.source.id) is None

    def test_search_keeps_to_its_tag_and_ranks_more_terms_first(self, store):
        store.replace([FIRST, SECOND])
        record = SECOND.records[0]
        hits = store.search(["gout", "fever"], tag("drugs", "indications"), 9)
        assert [hit.document for hit in hits] == [record.entry.id, FIRST.records[0].entry.id]
        assert hits[0] == (record.entry.id, 0, record.chunks[0].terms)
        assert len(store.search(["gout", "fever"], tag("drugs"), 2)) == 2
        assert store.search(["gout"], tag("general"), 9) == store.search([], tag("drugs"), 9) == []

    @pytest.mark.parametrize("term", ['"', "'", "or", "not", "near", "a*", "x:y", "(", "\\", "&", "!"])
    def test_search_syntax_is_text(self, store, term):
        store.replace([FIRST])
        assert store.search([term], tag("drugs"), 9) == []

    def test_vectors(self, store):
        record = FIRST.records[0]
        vectors = [struct.pack("2f", 1, 0), struct.pack("2f", 0, 1)]
        chunks = [chunk._replace(vector=vector) for chunk, vector in zip(record.chunks, vectors, strict=True)]
        store.replace([replace(FIRST, records=[replace(record, chunks=chunks)]), SECOND])
        assert dict(store.vectors(record.entry.id)) == dict(enumerate(vectors))
        assert not store.vectors(SECOND.records[0].entry.id)
        assert [hit.parent for hit in store.nearest(struct.pack("2f", 0.6, 0.8), tag("drugs"), 9)] == [1, 0]

    def test_turns_follow_one_another(self, store):
        store.add_turn("c", turn(1, "một"))
        store.add_turn("c", turn(2))
        for number in (1, 2, 4):
            with pytest.raises(TurnTaken):
                store.add_turn("c", turn(number))
        assert store.turns("c") == [turn(1, "một"), turn(2)]
        assert store.turns("c", last=1) == [turn(2)]
        assert store.turns("other") == []

    def test_a_deleted_conversation_is_gone_with_its_traces(self, store):
        for name in "cd":
            store.add_turn(name, turn(1))
            store.add_trace(Trace(id=name, created=1, conversation=name))
        assert (store.delete_conversation("c"), store.delete_conversation("c")) == (True, False)
        assert (store.turns("c"), [trace.id for trace in store.traces(9)]) == ([], ["d"])
        with pytest.raises(TurnTaken):
            store.add_turn("c", turn(2))

    def test_traces_are_listed_and_pruned(self, store):
        traces = [Trace(id=str(n), created=n, conversation="cd"[n % 2]) for n in range(1, 6)]
        for trace in traces:
            store.add_trace(trace)
        assert store.trace("2") == traces[1]
        assert [trace.id for trace in store.traces(2, "d")] == ["5", "3"]
        assert (store.prune_traces(keep=4), store.prune_traces(keep=4, before=3)) == (1, 1)
        assert [trace.id for trace in store.traces(9)] == ["5", "4", "3"]

    def test_concurrent_turns_are_all_kept_in_one_order(self, store, location):
        store.replace([FIRST])
        start = threading.Barrier(4)

        def talk(worker):
            with closing(open_library(location)) as own:
                engine = Engine(own)
                start.wait()
                return [engine.answer(f"Alfazine storage {worker}{n}", "shared").trace for n in range(5)]

        with ThreadPoolExecutor(4) as pool:
            answered = {trace for traces in pool.map(talk, range(4)) for trace in traces}
        turns = store.turns("shared")
        assert [turn.number for turn in turns] == list(range(1, 21))
        assert {turn.answer.trace for turn in turns} == answered

    def test_an_engine_sees_what_another_process_ingests(self, store, location):
        store.replace([FIRST])
        engine = Engine(store)
        old = engine.answer("How is Alfazine stored?").claims[0].citations[0]
        assert engine.evidence(old.document, old.passage).text == "Store below 25 °C."
        with closing(open_library(location)) as other:
            other.replace([upload("/a.pdf", "Alfazine", Storage="Store below 8 °C.")])
        assert [claim.text for claim in engine.answer("How is Alfazine stored?").claims] == [
            "Store below 8 °C."
        ]
        assert engine.evidence(old.document, old.passage) is None
