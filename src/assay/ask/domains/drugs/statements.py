"""The scope of each statement: its headings, its own words, and what it takes over from those before it."""

from dataclasses import replace
from itertools import filterfalse

from assay.ask.documents import Governor, Passage
from assay.ask.domains.drugs.clauses import Statement, sentences
from assay.ask.domains.drugs.conditions import read_scope
from assay.ask.domains.drugs.dimensions import JOINERS
from assay.ask.domains.drugs.lexicon import has_wording
from assay.ask.domains.drugs.reader import Reader
from assay.ask.domains.drugs.rows import row_statements
from assay.ask.domains.drugs.scopes import (
    CHILD,
    PEOPLE,
    Choice,
    Condition,
    Scope,
    dimensions_of,
    is_a_scrap,
    nested,
    phrases_of,
    spans_of,
    unsure,
    values_of,
    words_of,
)

_MAINTENANCE = Condition((Choice("phase", frozenset(["maintenance"])),))
_HOW_GIVEN = frozenset(["phase", "route", "form"])
_ANOTHER_REGIMEN = PEOPLE | {"severity", "sex", "setting"}
_HEDGES = ("step", "then", "report", "hedge")


def _unstated(scope: Scope, stated: Scope) -> Scope:
    """Its conditions in the dimensions that the other scope leaves open. A phase is never handed on."""
    have = dimensions_of(stated) | {"phase"}
    return tuple(each for each in scope if not each.dimensions & have and each.mode != "optional")


def _is_comment(clause: Statement, head: Statement) -> bool:
    """ "If that is not tolerated, 5 mg may be used" goes on from a regimen, and is no rival to it."""
    known = {word for phrase in phrases_of(clause.own) for word in phrase.known}
    routes = values_of(clause.own, "route")
    rerouted = bool(routes) and not routes & (values_of(head.scope, "route") or routes)
    stays = (
        not rerouted
        and not known - words_of(head.scope)
        and not dimensions_of(clause.own) & {"aim"} - dimensions_of(head.scope)
    )
    return (
        stays
        and not head.has("report")
        and (any(map(clause.has, _HEDGES)) or clause.tokens[0].kind == "conditional")
    )


def _is_for_an_illness(clause: Statement) -> bool:
    return any(phrase.absent for phrase in phrases_of(clause.own))


def _goes_on_from(clause: Statement, head: Statement, *, opens_sentence: bool) -> bool:
    """It says more about the regimen before it, and about no other patient."""
    if any(each.dimensions & _ANOTHER_REGIMEN and each not in head.scope for each in clause.own):
        return False
    if clause.kind == "limit" and _is_for_an_illness(clause):
        return False
    if clause.kind == "forbids" and "route" in dimensions_of(clause.own):
        return False
    if clause.kind == "dose":
        return opens_sentence and _is_comment(clause, head)
    return clause.kind != "as_adult"


def _may_be_back_to_adults(clause: Statement, head: Statement) -> bool:
    """A fixed dose that names nobody, after a child's dose by weight."""
    for_children = any(CHILD.contains(span) for span in spans_of(head.scope, "age"))
    changes = head.is_by_size and bool(clause.dose) and not clause.is_by_size
    return for_children and changes and clause.kind == "dose" and not dimensions_of(clause.own) & PEOPLE


def _shared_interval(clause: Statement, clauses: list[Statement]) -> tuple[str, ...]:
    """In "5 mg for women and 10 mg for men, once at night" the interval is that of both."""
    last = clauses[-1]
    timed = clause.has("interval") or clause.has("phase") or "single" in clause.text
    if clause is last or timed or not clause.dose or not last.dose or last.tokens[0].kind not in JOINERS:
        return ()
    counts = (token for token in last.tokens if token.kind == "interval" and token.value.times)
    return tuple(last.text[token.start : token.end] for token in counts)[:1]


def _is_another_drugs_too(clause: Statement, before: Statement | None) -> bool:
    """ "With betoxin 200 mg every 3 weeks, or 400 mg every 6" is twice betoxin's."""
    is_anothers = before is not None and [each.role for each in before.figures[-1:]] == ["unrelated"]
    ends_with_it = is_anothers and before is not None and before.figures[-1].amount.interval is not None
    return ends_with_it and clause.tokens[0].kind == "either" and not clause.has("name")


class Statements:
    """Reads passages in order, since a sentence may go on from the one before it."""

    def __init__(self, reader: Reader, governed: dict[tuple[Governor, ...], Scope]) -> None:
        """`governed` keeps the scopes of the document's headings, and may be shared."""
        self._reader, self._governed = reader, governed
        self._last: Passage | None = None
        self._head: Statement | None = None
        self._named: Scope = ()  # the people last spoken of, for "these patients"
        self._awaits_a_dose = False  # the last statement named an age, and neither gave nor forbade a dose
        self._shared: set[Condition] = set()  # by the doses of the last sentence that had any
        self._route: Scope = ()  # from a sentence that gives only the route

    def governed(self, governors: tuple[Governor, ...]) -> Scope:
        if not governors:
            return ()
        if governors not in self._governed:
            role, text, sure = governors[-1]
            own = read_scope(text, self._reader, heading=role != "lead", sure=sure) if role != "note" else ()
            self._governed[governors] = nested(self.governed(governors[:-1]), own)
        return self._governed[governors]

    def _enter(self, passage: Passage) -> bool:
        """Whether it is in the paragraph of the one before."""
        last, self._last = self._last, passage
        same_paragraph = last is not None and (last.section, last.block) == (passage.section, passage.block)
        # A run-in label may govern only its own sentence, and the next still go on from that.
        same_place = (
            last is not None
            and last.section == passage.section
            and passage.governors in (last.governors, last.governors[:-1] if same_paragraph else None)
        )
        if not same_place or passage.cells:
            self._head, self._awaits_a_dose = None, False
        if not same_paragraph:
            self._route, self._named = (), ()
        return same_paragraph

    def read(self, number: int, passage: Passage, title: str) -> list[Statement]:
        """`title` is the section's, where that says for whom it is."""
        # A label that lists people with semicolons is no one scope. Each of its clauses reads its own part.
        governors = tuple(
            each for each in passage.governors if not (";" in each.text and each.text in passage.text)
        )
        above = self.governed((Governor("heading", title), *governors) if title else governors)
        same_paragraph = self._enter(passage)
        if passage.kind == "quarantined":
            return [Statement(number, (0, len(passage.text)), "", [], [], "table", (), above)]
        if passage.cells:
            return list(row_statements(number, passage, above, self._reader))
        found: list[Statement] = []
        is_banned = any(has_wording(each.text, "never") for each in governors[-1:])
        for clauses in sentences(number, passage.text, self._reader):
            for before, clause in zip([None, *clauses], clauses, strict=False):
                if is_banned or _is_another_drugs_too(clause, before):
                    clause.kind, clause.figures = (
                        "note",
                        [replace(f, role="unrelated") for f in clause.figures],
                    )
                self._scope(clause, above, before, same_paragraph or bool(found))
                clause.premises += _shared_interval(clause, clauses)
                self._note(clause)
                found.append(clause)
            if scopes := [set(each.scope) for each in clauses if each.kind in ("dose", "as_adult")]:
                self._shared = set.intersection(*scopes)
        return found

    def _scope(self, clause: Statement, above: Scope, before: Statement | None, same_paragraph: bool) -> None:
        head = self._head
        if clause.dose and clause.text.endswith(".") and dimensions_of(clause.own) & PEOPLE:
            above = tuple(filterfalse(is_a_scrap, above))  # The prose goes on after the table.
        if before and before.kind == "step" and clause.kind == "dose" and clause.tokens[0].kind in JOINERS:
            # "Increase it by 100 mg a day, or 50 mg for the liquid"
            clause.kind, clause.head, clause.scope = "step", before.head, nested(before.scope, clause.own)
            return
        if clause.has("these") and not dimensions_of(clause.own) & PEOPLE:
            clause.own = nested(self._named, clause.own)
            clause.premises = tuple(each.said for each in self._named)
        if head and _goes_on_from(clause, head, opens_sentence=before is None):
            self._go_on(clause, head, above, opens_sentence=before is None, same_paragraph=same_paragraph)
            return
        carried = self._carried(clause, above, before, same_paragraph)
        clause.premises += tuple(dict.fromkeys(each.said for each in carried if each.said))
        scope = nested(nested(above, carried), clause.own)
        if head and before is None and same_paragraph and _may_be_back_to_adults(clause, head):
            scope, clause.premises = tuple(each for each in scope if each.dimensions != {"age"}), ()
        if clause.kind == "limit" and _is_for_an_illness(clause):
            # It follows the last band of weight, and is not for that band alone.
            scope = tuple(each for each in scope if each.dimensions != {"weight"} or each in clause.own)
        clause.scope = nested(_unstated(self._route, scope), scope)
        if clause.kind == "step" and not (clause.dose and clause.dose.increment):
            clause.kind = "dose"

    def _go_on(
        self, clause: Statement, head: Statement, above: Scope, *, opens_sentence: bool, same_paragraph: bool
    ) -> None:
        """It is a further step of that regimen, or a remark on it."""
        later = clause.dose and clause.has("then") and "phase" not in dimensions_of(clause.own)
        # What follows a sentence with a dose for each of several people is for them all.
        its = (
            head.scope
            if clause.dose or not opens_sentence
            else tuple(each for each in head.scope if each in self._shared)
        )
        inherited = _unstated(its, ()) if clause.dose or same_paragraph else above
        clause.head, clause.kind = head, "step" if clause.kind == "dose" else clause.kind
        clause.scope = nested(inherited, (*clause.own, *([_MAINTENANCE] if later else [])))

    def _carried(
        self, clause: Statement, above: Scope, before: Statement | None, same_paragraph: bool
    ) -> Scope:
        """A clause shares what its sentence has said. A sentence may still be about the last people named."""
        source = before if before and before.figures else self._head if same_paragraph else None
        if source is None and same_paragraph and clause.dose and not dimensions_of(clause.own) & PEOPLE:
            return self._narrowed_within(above)
        if source is None or (clause.kind == "forbids" and source is not before):
            return ()
        kept = _unstated(tuple(each for each in source.scope if each not in above), clause.own)
        own = dimensions_of(clause.own)
        if source is before:
            # "5 mg daily, or 6 mg on weekdays" are two ways to give the same phase.
            if own & PEOPLE:
                kept = tuple(
                    each for each in kept if not any(phrase.absent for phrase in phrases_of((each,)))
                )
            other_way = clause.tokens[0].kind == "either" and "phase" not in own
            return kept + tuple(each for each in source.scope if other_way and each.dimensions == {"phase"})
        if not own - _HOW_GIVEN:
            return kept
        ages = tuple(each for each in kept if each.dimensions == {"age"})
        route = unsure(tuple(each for each in kept if each.dimensions == {"route"} and clause.dose))
        if own & (PEOPLE - {"weight"}):
            return route
        names_a_use = ":" in clause.text or clause.has("term_of_art")
        # A remark on the elderly ends a regimen. Children may be the subject of all that follows.
        young = tuple(
            each for each in ages if any(span.low <= CHILD.high for span in spans_of((each,), "age"))
        )
        return ages if own - _HOW_GIVEN == {"weight"} else unsure(young) + route * (not names_a_use)

    def _narrowed_within(self, above: Scope) -> Scope:
        """Under "The elderly": "From 75 years, give no bolus. Start with 5 mg"."""
        ages = tuple(each for each in self._named if each.dimensions == {"age"} and each.mode == "plain")
        within = any(
            outer.contains(span) for outer in spans_of(above, "age") for span in spans_of(ages, "age")
        )
        return ages if within and self._awaits_a_dose else ()

    def _note(self, clause: Statement) -> None:
        denied = (clause.has("forbids") or clause.has("denies")) and not clause.has("manner")
        self._awaits_a_dose = not (denied or clause.dose) and "age" in dimensions_of(clause.own)
        if clause.kind in ("dose", "as_adult"):
            self._head = clause
        self._named = tuple(each for each in clause.own if each.dimensions & PEOPLE) or self._named
        opens_with_route = any(token.kind == "route" for token in clause.tokens[:12])
        is_a_label = ":" in clause.text and clause.tokens[0].kind == "route"
        names_only_it = opens_with_route and dimensions_of(clause.own) == {"route"}
        if clause.kind == "note" and (is_a_label or names_only_it) and self._reader.language == "vi":
            self._route = tuple(each for each in clause.own if each.dimensions == {"route"})
