"""What retrieval hands on: passages in the order to show them, and what they leave unanswered."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple, get_args

from assay.ask.answers import Choice, Citation, Claim, Reason, Role
from assay.ask.documents import Passage
from assay.ask.language import grammar
from assay.ask.profile import Profile
from assay.ask.query.snapshot import Book
from assay.ask.retrieve.matching import has_any

MAX_CHOICES = 80


class Pick(NamedTuple):
    """A passage, or the part of it that is for the asker."""

    book: Book
    number: int
    span: tuple[int, int] | None = None
    premises: tuple[str, ...] = ()  # words outside the span that govern it

    @property
    def passage(self) -> Passage:
        return self.book.passages[self.number]

    @property
    def text(self) -> str:
        return self.passage.text[slice(*self.span)] if self.span else self.passage.text

    @property
    def context(self) -> tuple[str, ...]:
        passage = self.passage
        if not self.span:
            return passage.context
        above = [
            each.text
            for each in passage.governors
            if each.role != "note" and not self.text.startswith(each.text)
        ]
        return (
            *above,
            *(
                each
                for each in self.premises
                if each and not any(each in text for text in (*above, self.text))
            ),
        )

    def joined(self, other: "Pick") -> "Pick | None":
        """One quote for both, if the other follows it directly."""
        if self[:2] != other[:2] or not self.span or not other.span or self.span[1] > other.span[0]:
            return None
        if self.passage.text[self.span[1] : other.span[0]].strip(" ,;") not in (
            "",
            "or",
            "and",
            "hoặc",
            "và",
        ):
            return None
        whole = self.span[0] == 0 and other.span[1] >= len(self.passage.text)
        return Pick(self.book, self.number) if whole else self._replace(span=(self.span[0], other.span[1]))

    @property
    def terms(self) -> str:
        """Those of the whole passage."""
        return self.book.terms[self.number]

    @property
    def branch(self) -> range:
        return self.book.branch(self.number)

    def has_any(self, phrases: Iterable[str]) -> bool:
        return has_any(self.book, self.number, phrases)

    def forbids(self, profile: Profile) -> bool:
        return profile.warns(self.passage.facets) or self.has_any(grammar.FORBIDDING)

    def is_a_dose(self, profile: Profile) -> bool:
        """It may be added to an answer only by whoever knows the patient."""
        return profile.measures(self.passage.facets) and self.has_amount

    @property
    def has_amount(self) -> bool:
        return self.book.has_amount(self.text)

    @property
    def section(self) -> str:
        return self.book.sections[self.passage.section]

    @property
    def words(self) -> int:
        return self.text.count(" ") + 1

    def citation(self) -> Citation:
        passage, entry = self.passage, self.book.entry
        return Citation(
            entity=entry.entity,
            section=self.section,
            quote=self.text,
            source=entry.file,
            page=passage.page,
            printed_page=passage.printed_page,
            document=entry.id,
            passage=self.number,
        )

    def claim(self, context: list[str]) -> Claim:
        return Claim(text=self.text, context=context, citations=[self.citation()])


def in_order(*parts: dict[Pick, Role]) -> dict[Pick, Role]:
    """The answer, its limits, and then the rest. A pick keeps the first role that it is given."""
    roles: dict[Pick, Role] = {}
    for part in parts:
        roles |= {pick: role for pick, role in part.items() if pick not in roles}
    return dict(sorted(roles.items(), key=lambda item: get_args(Role).index(item[1])))


class Note(NamedTuple):
    """Something to tell the asker. The key is one of `wording`'s."""

    key: str
    values: dict[str, str]
    gap: bool = True  # it makes the answer partial
    text: str = ""  # a domain's own wording
    after: bool = False  # it follows the claims. Otherwise it changes how they are read, and comes first


class Row(NamedTuple):
    pick: Pick
    scope: str
    reply: str


class Calculation(NamedTuple):
    text: str
    premises: list[Pick]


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
    replies: list[str] = field(default_factory=list)  # the answer waits for one of these
    # What would mislead in a document, and is not added from the text around the picks
    misleading: dict[Book, Callable[[str], bool]] = field(default_factory=dict)
    books: list[Book] = field(default_factory=list)  # the subjects' documents, the best first
    scores: dict[Pick, float] = field(default_factory=dict)  # how likely each is to be the answer
    roles: dict[Pick, Role] = field(default_factory=dict)
    placed: list[Pick] = field(default_factory=list)  # those that a domain gave their roles
    is_settled: bool = False  # the picks are final, or are shown in their own order
    rows: list[Row] = field(default_factory=list)  # when several picks may be the answer
    columns: list[str] = field(default_factory=list)
    calculation: Calculation | None = None
    audience: str = ""  # whom the picks were chosen for

    def note(self, key: str, *, gap: bool = True, after: bool = False, **values: str) -> None:
        if (note := Note(key, values, gap, after=after)) not in self.notes:
            self.notes.append(note)

    @property
    def lead(self) -> list[Pick]:
        return [pick for pick, role in self.roles.items() if role == "answer"]

    def with_roles(self, roles: dict[Pick, Role]) -> "Findings":
        return replace(self, picks=list(dict.fromkeys([*roles, *self.picks])), roles=roles)

    def misleads(self, pick: Pick) -> bool:
        return pick.book in self.misleading and self.misleading[pick.book](pick.text)

    def point_to(self, table: Pick, *, gap: bool) -> None:
        self.tables.append(table)
        page = table.passage.printed_page or table.passage.page
        key = "table_on_page" if page else "table"
        self.note(
            key, gap=gap, after=True, page=str(page), section=table.section, source=table.book.entry.file
        )

    def leave(self, pick: Pick, why: str) -> None:
        self.picks.remove(pick)
        for choice in self.choices:
            if (choice.document, choice.passage) == (pick.book.entry.id, pick.number):
                choice.taken, choice.why = False, why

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
