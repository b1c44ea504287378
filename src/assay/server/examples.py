"""Questions to begin with, made from what the library holds."""

from collections.abc import Iterator
from itertools import cycle, islice

from pydantic import BaseModel

from assay.ask.answers import Language
from assay.ask.engine import Engine
from assay.ask.query.snapshot import Replaced, Snapshot

SHOWN = 4  # for each language
SAMPLED = 16


class Example(BaseModel):
    question: str
    language: Language


def examples(engine: Engine, snapshot: Snapshot) -> list[Example]:
    """Each has been tried, without a model, and got a whole answer."""
    plain, kept = Engine(engine.store), list[Example]()
    try:
        for offers in _offers(snapshot):
            for offer in offers:
                if sum(example.language == offer.language for example in kept) == SHOWN:
                    break
                if plain.consider(offer.question).answer.decision == "answer":
                    kept.append(offer)
                    break
    except Replaced:
        pass  # The next revision gets its own.
    return kept


def _offers(snapshot: Snapshot) -> Iterator[list[Example]]:
    """For each of a few documents, in its own language. Each begins at another facet, for variety."""
    entries = list({entry.entity: entry for entry in snapshot.entries.values()}.values())
    for turn, entry in enumerate(entries[:: max(1, len(entries) // SAMPLED)][:SAMPLED]):
        book, profile = snapshot.book(entry.id), snapshot.profiles[entry.profile]
        facets = [name for name, facet in profile.facets.items() if name in book.facets and not facet.minor]
        topics = [profile.label(facet, book.language) for facet in facets] or list(
            filter(None, book.sections)
        )
        yield [
            Example(question=f"{entry.entity}: {topic}", language=book.language)
            for topic in islice(cycle(topics), turn, turn + 3)
        ]
