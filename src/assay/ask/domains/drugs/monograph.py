"""One document as the dosing rules see it. Each part is read when it is first needed."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cached_property
from itertools import groupby

from assay.ask.documents import Governor, Passage
from assay.ask.domains.drugs.abbreviations import Glossary
from assay.ask.domains.drugs.clauses import Statement, has_run_on
from assay.ask.domains.drugs.conditions import read_scope
from assay.ask.domains.drugs.figures import frequency
from assay.ask.domains.drugs.lexicon import (
    ANY_INJECTION,
    INJECTIONS,
    LISTS,
    VAGUE_INJECTIONS,
    Lexicon,
    has_wording,
    name_key,
)
from assay.ask.domains.drugs.reader import Reader
from assay.ask.domains.drugs.scopes import (
    PEOPLE,
    Choice,
    Scope,
    atoms_of,
    dimensions_of,
    phrases_of,
    unsure,
    values_of,
    words_of,
)
from assay.ask.domains.drugs.statements import Statements
from assay.ask.language.quantities import has_dose
from assay.ask.language.ranges import Span
from assay.ask.language.words import Text, listed
from assay.ask.profile import padded
from assay.ask.query.snapshot import Book

MAX_PASSAGES = 2000  # of dosage; a longer section is only searched
TERSE = 80  # characters, of an order that leaves it to its heading to say for whom
SHORT = 25  # passages that may set a rule, outside the dosage and the contraindications
MAX_INDICATIONS = 60
MAX_BARE_INDICATION = 20  # tokens, of one that does not say "indicated"

_NUMBERED = re.compile(r"\d+\.\d+")
_FOOTNOTE_MARK = re.compile(r"[*†‡§¶]+")
_MAY_ADJUST = re.compile(r" (?:dos(?:e|ag) (?:adjust|reduct)|reduc (?:the )?dos|giam lieu|chinh lieu)")
_ORGAN = re.compile(r" (?:renal|hepat|kidney|liver|suy than|suy gan) ")
_FOR_A_GROUP = re.compile(
    r" (?:(?:renal|hepat) (?:impair|insuffici)|creatinin clearanc|suy (?:than|gan)|patient take) "
)
_DEFINING = ("indications", "dosage", "contraindications")
_DESCRIPTIVE = frozenset(listed(LISTS["descriptive"]["facets"]))


def _headings(passage: Passage) -> list[str]:
    """Without those that may have ended at a later one."""
    above = [each for each in passage.governors if each.role != "note"]
    return [each.text for each in above if each.sure or each is above[-1]]


class Monograph:
    def __init__(self, book: Book, lexicon: Lexicon) -> None:
        self.book, self.profile = book, lexicon.profile
        aliases = [alias for alias in book.entry.aliases if len(alias.split()) < 5]
        words = [Text(book.entry.entity, "en").words, *(Text(alias, "en").words[:1] for alias in aliases)]
        names = frozenset(name_key(word) for name in words for word in name)
        defining = (book.passages[number] for number in self.numbers(_DEFINING))
        texts = (text for each in defining for text in (*(above.text for above in each.governors), each.text))
        self.reader = Reader(lexicon, book.language, names, glossary=Glossary(dict.fromkeys(texts)))
        self._governed: dict[tuple[Governor, ...], Scope] = {}
        self._titles: dict[int, str] = {}
        self._cautions: dict[int, list[Statement]] = {}

    def numbers(self, facets: Collection[str]) -> list[int]:
        """Of the passages on any of these facets."""
        parents = (parent for parent in self.book.parents if any(facet in facets for facet in parent.facets))
        return [number for parent in parents for number in parent.passages]

    def _title(self, section: int) -> str:
        if section not in self._titles:
            title = self.book.sections[section]
            about = dimensions_of(read_scope(title, self.reader, heading=True))
            self._titles[section] = title if about & (PEOPLE | {"route"}) else ""
        return self._titles[section]

    def _read(self, statements: Statements, number: int) -> list[Statement]:
        passage = self.book.passages[number]
        return statements.read(number, passage, self._title(passage.section))

    def _sections_on(self, facet: str) -> list[int]:
        """The passages of the facet's own sections; failing those, of subheadings on it."""
        book, numbers = self.book, self.numbers([facet])
        return [n for n in numbers if facet in book.section_facets[book.passages[n].section]] or numbers

    @cached_property
    def dosage_passages(self) -> list[int]:
        return self._sections_on(self.profile.amounts) or self.numbers(["administration"])

    @cached_property
    def asides(self) -> set[int]:
        """The passages on preparing the drug, or on what to do when something has happened.

        An amount there is no regimen, unless it is for kidney or liver disease, or with another medicine.
        """
        book, is_aside = self.book, self.reader.lexicon.is_aside
        return {
            number
            for number in self.dosage_passages
            if any(map(is_aside, _headings(book.passages[number])))
            and not _FOR_A_GROUP.search(book.terms[number])
        }

    def _read_all(self, numbers: list[int]) -> list[Statement]:
        passages, numbers = self.book.passages, [number for number in numbers if number not in self.asides]
        # Some labels print a section twice.
        once = {(passages[n].text, passages[n].governors): n for n in reversed(numbers[:MAX_PASSAGES])}
        statements = Statements(self.reader, self._governed)
        return [each for number in sorted(once.values()) for each in self._read(statements, number)]

    @cached_property
    def _full_text_start(self) -> int:
        """A label opens a section with its highlights, and the numbered parts follow."""
        passages = self.book.passages
        numbered = (
            n
            for n in self.dosage_passages
            if any(_NUMBERED.match(each.text) for each in passages[n].governors[:2])
        )
        return next(numbered, 0)

    @cached_property
    def highlights(self) -> list[Statement]:
        return self._read_all([number for number in self.dosage_passages if number < self._full_text_start])

    @cached_property
    def dosage(self) -> list[Statement]:
        """Highlights run groups together and leave limits out.

        They serve only if the full text has no regimen.
        """
        full = self._read_all([number for number in self.dosage_passages if number >= self._full_text_start])
        for closing in self._closing(full) if self.is_short else ():
            above = tuple(each for each in closing.scope if each not in closing.own)
            closing.head, closing.scope = None, (*unsure(above), *closing.own)
        return full if any(each.kind == "dose" for each in full) else [*self.highlights, *full]

    def _closing(self, statements: list[Statement]) -> list[Statement]:
        """Those of the paragraphs after the last regimen, which may be meant for all regimens."""
        passages = self.book.passages

        def is_a_regimen(each: Statement) -> bool:
            is_labelled = ":" in each.text or passages[each.passage].kind != "text"
            return each.kind == "dose" and (is_labelled or each.is_by_size or each.has("interval"))

        last = next((passages[each.passage] for each in reversed(statements) if is_a_regimen(each)), None)
        later = (each for each in statements if last and passages[each.passage].block > last.block)
        return [
            each for each in later if passages[each.passage].governors[:1] == (last and last.governors[:1])
        ]

    @cached_property
    def is_whole(self) -> bool:
        return len(self.dosage_passages) <= MAX_PASSAGES

    @cached_property
    def regimens(self) -> list[Statement]:
        return [statement for statement in self.dosage if statement.kind in ("dose", "as_adult")]

    def heading(self, statement: Statement) -> tuple[Governor, ...]:
        """The outermost, if it has one."""
        return self.book.passages[statement.passage].governors[:1]

    def is_garbled(self, statement: Statement) -> bool:
        """Its words may have run together with those of another cell or column."""
        doubts = self.book.passages[statement.passage].doubts
        if not doubts or "order" in doubts:
            return bool(doubts)
        bare_ranges = sum(token.kind == "number" and not token.value.single for token in statement.tokens)
        return bare_ranges > 1 or statement.doubtful or statement.passage in self._scraps

    @cached_property
    def _scraps(self) -> set[int]:
        """The passages in doubt that hold empty cells, or several rows."""
        passages = self.book.passages
        texts = {number: passages[number].text for number in self.dosage_passages if passages[number].doubts}
        return {number for number, text in texts.items() if "---" in text or has_run_on(text, self.reader)}

    def is_a_footnote(self, statement: Statement) -> bool:
        return bool(_FOOTNOTE_MARK.match(self.book.passages[statement.passage].text))

    def is_anothers_footnote(self, statement: Statement, regimen: Statement) -> bool:
        mark = _FOOTNOTE_MARK.match(self.book.passages[statement.passage].text)
        return bool(mark) and not any(mark[0] in text for text in (regimen.text, *regimen.premises) if mark)

    def frequency(self, statement: Statement, *, own: bool = False) -> Span | None:
        """In doses a day: by its own words, or else by those that follow it or stand above it."""
        found = frequency(statement.tokens, statement.text)
        if found or own:
            return found
        followers = [each.text for each in self.dosage if each.head is statement and not each.figures]
        above = [each.text for each in self.book.passages[statement.passage].governors if each.role != "note"]
        texts = [*followers, *statement.premises, *reversed(above)]
        return next((span for text in texts if (span := frequency(self.reader.tokens(text), text))), None)

    def _alone(self, number: int) -> list[Statement]:
        if number not in self._cautions:
            self._cautions[number] = self._read(Statements(self.reader, self._governed), number)
        return self._cautions[number]

    @cached_property
    def contraindication_passages(self) -> list[int]:
        return [
            n for n in self._sections_on("contraindications") if self.book.passages[n].kind != "quarantined"
        ]

    @cached_property
    def contraindications(self) -> list[Statement]:
        return [statement for number in self.contraindication_passages for statement in self._alone(number)]

    @cached_property
    def _other_passages(self) -> list[int]:
        """Those that may set a rule, outside the dosage and the contraindications."""
        read = {*self.dosage_passages, *self.contraindication_passages} - self.asides
        parents = (
            parent for parent in self.book.parents if not _DESCRIPTIVE.issuperset(parent.facets or ["other"])
        )
        numbers = (number for parent in parents for number in parent.passages if number not in read)
        return [number for number in numbers if self.book.passages[number].kind != "quarantined"]

    def _elsewhere(self, sign: re.Pattern[str]) -> list[int]:
        """Among adverse reactions, "not established" is said of their cause."""
        book = self.book
        numbers = (number for number in self._other_passages if sign.search(book.terms[number]))
        return [number for number in numbers if book.passages[number].facets != ("adverse_reactions",)]

    @cached_property
    def is_short(self) -> bool:
        return len(self._other_passages) <= SHORT

    def on_people(self, kinds: Iterable[str]) -> list[Statement]:
        """Those outside the dosage that may mention an age, a weight, a sex or a share of the dose.

        In a short monograph any may.
        """
        book, tests = self.book, [self.reader.lexicon.naming(kind) for kind in kinds]

        def mentions(number: int) -> bool:
            passage = book.passages[number]
            is_under_one = "populations" in passage.facets and (
                has_dose(passage.text) or len(passage.text) < TERSE
            )
            above = book.head(number) + padded(book.sections[passage.section]) if is_under_one else ""
            return self.is_short or any(test(above + book.terms[number]) for test in tests)

        return [each for number in filter(mentions, self._other_passages) for each in self._alone(number)]

    @cached_property
    def cautions(self) -> list[Statement]:
        """What forbids, outside the contraindications."""
        others = [
            each for number in self._elsewhere(self.reader.lexicon.forbidding) for each in self._alone(number)
        ]
        return [statement for statement in (*self.dosage, *others) if statement.kind == "forbids"]

    def may_forbid(self, wanted: Callable[[str], bool]) -> Iterator[Statement]:
        """Of the passages whose terms are wanted. Each is read alone, which spares the whole dosage."""
        book, forbidding = self.book, self.reader.lexicon.forbidding
        in_dosage = (number for number in self.dosage_passages if forbidding.search(book.terms[number]))
        numbers = dict.fromkeys([*self.contraindication_passages, *in_dosage, *self._elsewhere(forbidding)])
        return (each for n in numbers if wanted(book.head(n) + book.terms[n]) for each in self._alone(n))

    def mentions(self, facets: Iterable[str], wanted: Callable[[str], bool]) -> Iterator[Statement]:
        """The statements whose terms are wanted, or whose heading's are, in the order of the facets."""
        book, seen = self.book, set()
        for facet in facets:
            for number in self._sections_on(facet):
                head = book.head(number) + padded(book.sections[book.passages[number].section])
                if number not in seen and wanted(head + book.terms[number]):
                    seen.add(number)
                    found = self._at(number)
                    yield from (each for each in found if len(found) == 1 or wanted(head + padded(each.text)))

    def sentence_of(self, statement: Statement) -> list[Statement]:
        return [each for each in self._at(statement.passage) if each.sentence == statement.sentence] or [
            statement
        ]

    def _at(self, number: int) -> list[Statement]:
        if number in self.dosage_passages and number not in self.asides:
            return self.by_passage.get(number, [])
        return self._alone(number)

    @cached_property
    def by_passage(self) -> dict[int, list[Statement]]:
        """The dosage."""
        return {number: list(same) for number, same in groupby(self.dosage, lambda each: each.passage)}

    @cached_property
    def amounts_elsewhere(self) -> list[Statement]:
        """The statements outside the dosage that have an amount, in figures or in words."""
        texts = ((number, self.book.passages[number].text) for number in self._other_passages)
        numbers = (
            n
            for n, text in texts
            if (self.is_short or n not in self.asides) and (has_dose(text) or has_wording(text, "spelled"))
        )
        return [statement for number in numbers for statement in self._alone(number)]

    @cached_property
    def indications(self) -> list[Statement]:
        numbers = self.numbers(["indications"])[:MAX_INDICATIONS]
        return [
            each
            for number in numbers
            for each in self._alone(number)
            if each.kind != "table" and (each.kind != "forbids" or has_wording(each.text, "treats"))
        ]

    @cached_property
    def indication_words(self) -> frozenset[str]:
        return frozenset(word for statement in self.indications for word in words_of(statement.scope))

    @cached_property
    def indicated(self) -> list[Statement]:
        """The indications themselves. Their section also tells of trials, and of what failed."""
        passages = self.book.passages

        def is_one(statement: Statement) -> bool:
            said = " ".join([*passages[statement.passage].context, passages[statement.passage].text])
            worded = len(statement.tokens) < MAX_BARE_INDICATION or "indicated" in said
            return (worded or self.book.language == "vi") and not statement.has("report")

        return list(filter(is_one, self.indications))

    @cached_property
    def deciding_words(self) -> frozenset[str]:
        """Those on which a dose, a limit or a change of dose depends."""
        deciding = (
            each
            for each in self.dosage
            if each.kind != "note" or each.has("step") or each.has("ideal_weight")
        )
        return frozenset(word for statement in deciding for word in words_of(statement.scope))

    @cached_property
    def adjustments_elsewhere(self) -> list[Statement]:
        """Whether the dose changes with kidney or liver disease may be said only among the special
        populations.
        """
        numbers = [
            n for n in self._elsewhere(_MAY_ADJUST) if _ORGAN.search(self.book.terms[n] + self.book.head(n))
        ]
        return [
            each
            for n in numbers
            for each in self._alone(n)
            if each.kind == "unchanged" or (each.kind == "note" and each.has("step"))
        ]

    @cached_property
    def dosage_words(self) -> frozenset[str]:
        return frozenset(word for statement in self.dosage for word in words_of(statement.scope))

    @cached_property
    def routes(self) -> frozenset[str]:
        """Those of the product's name, and those that its dosage section gives a dose by or recommends."""
        named = {
            name
            for kind, _, name in (q.partition(":") for q in self.book.entry.qualifiers)
            if kind == "route"
        }
        scopes = [
            each.scope
            for each in self.dosage
            if each.kind == "dose" or (each.kind == "note" and not words_of(each.scope))
        ]
        plain = [scope for scope in scopes if not any(phrase.absent for phrase in phrases_of(scope))]
        ways = [
            each.values for scope in plain for each in atoms_of(scope, "route") if isinstance(each, Choice)
        ]
        ways += [ANY_INJECTION if name == "injection" else frozenset([name]) for name in named]
        # "The injection" and "the infusion" stand for the routes that are named, if any is.
        vague = [each for each in ways if each in VAGUE_INJECTIONS]
        exact = frozenset().union(*(each for each in ways if each not in vague))
        if vague and not exact & INJECTIONS:
            exact |= self._injections_named() or frozenset().union(*vague)
        return exact

    @cached_property
    def only_route(self) -> frozenset[str]:
        """That of every dose, where the document names one route and no regimen has its own."""
        is_for_all = len(self.routes) == 1 and not any(
            values_of(each.scope, "route") for each in self.regimens
        )
        return self.routes if is_for_all else frozenset()

    def _injections_named(self) -> frozenset[str]:
        allowing = (each.scope for each in self.dosage if each.kind != "forbids")
        named = (values_of(scope, "route") for scope in allowing)
        return frozenset().union(*(each for each in named if each not in VAGUE_INJECTIONS)) & INJECTIONS
