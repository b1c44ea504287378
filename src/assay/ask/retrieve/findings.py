"""What retrieval hands on: passages in the order to show them, and what they leave unanswered."""

from dataclasses import dataclass, field
from typing import NamedTuple

from assay.ask.answers import Choice, Citation, Claim, Reason
from assay.ask.documents import Passage
from assay.ask.query.snapshot import Book

MAX_CHOICES = 80


class Pick(NamedTuple):
    book: Book
    number: int

    @property
    def passage(self) -> Passage:
        return self.book.passages[self.number]

    @property
    def section(self) -> str:
        return self.book.sections[self.passage.section]

    @property
    def words(self) -> int:
        return self.passage.text.count(" ") + 1

    def citation(self, quote: str | None = None) -> Citation:
        passage, entry = self.passage, self.book.entry
        return Citation(
            entity=entry.entity,
            section=self.section,
            quote=quote or passage.text,
            source=entry.file,
            page=passage.page,
            printed_page=passage.printed_page,
            document=entry.id,
            passage=self.number,
        )

    def claim(self, context: list[str]) -> Claim:
        return Claim(text=self.passage.text, context=context, citations=[self.citation()])


class Note(NamedTuple):
    """Something to tell the asker. The key is one of `wording`'s."""

    key: str
    values: dict[str, str]
    gap: bool = True  # it makes the answer partial


@dataclass
class Findings:
    route: str
    picks: list[Pick] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    choices: list[Choice] = field(default_factory=list)
    conflicts: list[tuple[Pick, Pick]] = field(default_factory=list)
    tables: list[Pick] = field(default_factory=list)  # quarantined, and pointed to
    reason: Reason | None = None
    cut_short: bool = False
    declines: bool = False  # the picks only show why there is no answer

    def note(self, key: str, *, gap: bool = True, **values: str) -> None:
        if (note := Note(key, values, gap)) not in self.notes:
            self.notes.append(note)

    def record(self, pick: Pick, score: float, taken: bool, why: str) -> None:
        if taken or len(self.choices) < MAX_CHOICES:
            entry = pick.book.entry
            self.choices.append(
                Choice(
                    document=entry.id,
                    passage=pick.number,
                    entity=entry.entity,
                    section=pick.section,
                    score=round(score, 3),
                    taken=taken,
                    why=why,
                )
            )
