"""Libraries for tests, made as a user makes them."""

import json
from pathlib import Path

from assay.ask.documents import Document
from assay.ask.engine import Engine
from assay.ask.ingest import ingest, read_file
from assay.ask.store import open_library

FORMULARY = Path(__file__).parents[2] / "examples" / "formulary"


def engine_of(folder, *paths, **options):
    store = open_library(folder / "library.db", create=True)
    assert all(reading.upload for reading in list(ingest(paths, store.replace, **options)))
    return Engine(store)


def write_records(path, *records):
    """Each record is an entity, its aliases if any, and its sections by title."""
    rows = [
        {
            "entity": entity,
            "aliases": aliases,
            "sections": [{"title": t, "text": x} for t, x in sections.items()],
        }
        for entity, *aliases, sections in records
    ]
    path.write_text("\n".join(map(json.dumps, rows)))
    return path


def documents(path, **options):
    reading = read_file(path, **options)
    assert reading.upload, reading.skipped
    assert reading.characters.unaccounted == 0
    return {record.entry.entity: Document.from_json(record.body) for record in reading.upload.records}


def outline(document):
    return [(document.sections[p.section], *p.context, p.text) for p in document.passages]


def said(answer):
    return " ".join(claim.text for claim in answer.claims)


def unfolded(answer):
    groups = (group for group in answer.plan.groups if group.role != "rest")
    return " ".join(answer.claims[index].text for group in groups for index in group.claims)


def cited(answer):
    return {citation.entity for claim in answer.claims for citation in claim.citations}


def talk(engine, *questions):
    """The answer to the last."""
    conversation = None
    for question in questions:
        answer = engine.answer(question, conversation)
        conversation = answer.conversation
    return answer
