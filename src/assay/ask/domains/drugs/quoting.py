"""What must be quoted with a regimen: the rest of its sentence, its limits and its schedule."""

from collections.abc import Collection
from dataclasses import replace
from itertools import islice, takewhile

from assay.ask.domains.drugs.clauses import Statement
from assay.ask.domains.drugs.fit import Fit, Fitting
from assay.ask.domains.drugs.impairments import IMPAIRMENTS, has_figures, is_for, is_for_the_elderly
from assay.ask.domains.drugs.scopes import PEOPLE, dimensions_of, spans_of, values_of, words_of
from assay.ask.domains.drugs.uses import Uses

MAX_NOTES = 4

_CASES = PEOPLE | {"route", "aim", "sex", "severity"}


def _restricts(statement: Statement) -> bool:
    """ "For ventilated adults only"."""
    is_only = statement.has("only") or statement.text.rstrip(".").endswith(" only")
    return is_only and statement.kind == "note" and not statement.figures


def _are_apart(note: Statement, regimen: Statement) -> bool:
    """They name different routes, or bands of age or weight that do not meet."""
    routes = [values_of(each.scope, "route") for each in (note, regimen)]
    bands = ([spans_of(each.own, name) for each in (note, regimen)] for name in ("age", "weight"))
    return (all(routes) and routes[0].isdisjoint(routes[1])) or any(
        ours and theirs and not any(one.overlaps(other) for one in ours for other in theirs)
        for ours, theirs in bands
    )


def _is_its_range(dose: Statement, regimen: Statement) -> bool:
    """ "Start with 2.5 mg. The range is 2.5 to 20 mg twice a day." """
    is_next = dose.passage == regimen.passage + 1 and not dose.own
    return is_next and {*dose.scope} <= {*regimen.scope}


class Quoting:
    def __init__(self, fitting: Fitting, uses: Uses) -> None:
        self._fitting, self._uses = fitting, uses
        self._patient, self._monograph = fitting.patient, fitting.monograph
        self.possible = fitting.possible(self._monograph.dosage)

    def followers(self, regimen: Statement) -> list[Statement]:
        followers = (each for each in self.possible if each.head is regimen.regimen and each is not regimen)
        return [each for each in followers if not (each.has("hedge") and self._uses.is_disowned(each))]

    def sentence(self, regimen: Statement, apart: Collection[Statement] = ()) -> list[Statement]:
        """As much of its sentence as is for the same case, and what goes on from it in the same passage."""
        is_cell = bool(self._monograph.book.passages[regimen.passage].cells)
        clauses = [] if is_cell else self._monograph.by_passage.get(regimen.passage, [])

        # In "7 mg or 14 mg by mouth" the route is that of both.
        cases = _CASES - ({"route"} - dimensions_of(regimen.scope))

        def is_with_it(clause: Statement) -> bool:
            own = [each for each in clause.own if each not in regimen.scope]
            is_another_case = any(each.dimensions & cases for each in own) or (
                own and self._uses.names_one(replace(clause, scope=tuple(own)))
            )
            in_it = clause.sentence == regimen.sentence and clause not in apart
            return bool(in_it and self._fitting.of(clause) and not is_another_case)

        place = clauses.index(regimen) if regimen in clauses else 0
        before, after = (
            takewhile(is_with_it, reversed(clauses[:place])),
            takewhile(is_with_it, clauses[place + 1 :]),
        )
        same = [*before, regimen, *after]
        followers = (each for one in same for each in self.followers(one) if each.span > one.span)
        found = {*same, *(each for each in followers if each.passage == regimen.passage)}
        return sorted(found, key=lambda each: each.span)

    def limits_of(self, regimen: Statement) -> list[Statement]:
        """A dose is never cut from its maximum or its interval: its own, or one that stands free."""
        own = [each for each in self.followers(regimen) if each.limits or each.has("limit")]
        monograph, uses = self._monograph, self._uses
        is_usual = not is_for(regimen, IMPAIRMENTS) and not is_for_the_elderly(regimen)

        def is_free(each: Statement) -> bool:
            unclaimed = not each.head or not (own or regimen.limits or each.head.limits or each.own)
            is_under_its_heading = monograph.heading(each) in ((), monograph.heading(regimen))
            beside = is_under_its_heading or (is_usual and not words_of(each.scope)) or is_shared(each)
            same_use = words_of(each.scope) <= words_of(regimen.scope) and not _are_apart(each, regimen)
            for_it = self._fitting.of(each) is Fit.FITS or not uses.names_one(each) or same_use
            anothers = uses.is_for_another(each, [regimen]) or monograph.is_anothers_footnote(each, regimen)
            return unclaimed and beside and for_it and not anothers

        def is_shared(note: Statement) -> bool:
            """ "From 3 months to 18 years, every 4 to 6 hours" follows the doses of many ages."""
            spans_them = has_figures(note.own, ["age", "weight"]) and self._fitting.of(note)
            is_a_schedule = (note.has("interval") or note.has("limit")) and not note.dose
            return bool(spans_them) and is_a_schedule and not _are_apart(note, regimen)

        limits = (
            each for each in self.possible if each.kind == "limit" or is_shared(each) or _restricts(each)
        )
        return [*own, *islice(filter(is_free, limits), MAX_NOTES)]

    def bans(self, states: list[str], regimens: list[Statement]) -> list[Statement]:
        """Those of the dosage section that would hold if the patient were in one of these states."""
        return [
            ban
            for ban in self._monograph.dosage
            if ban.kind == "forbids" and is_for(ban, states) and not self._uses.is_for_another(ban, regimens)
            if self._fitting.stated(tuple(each for each in ban.scope if each.dimensions.isdisjoint(states)))
        ]

    def schedule_beside(self, regimen: Statement) -> list[Statement]:
        """Where its own words do not say how often, the nearest sentences under its heading that do."""
        if self._monograph.frequency(regimen):
            return []
        notes = [
            each
            for each in self.possible
            if each.has("interval") and not self._uses.is_for_another(each, [regimen])
            if not each.dose or _is_its_range(each, regimen)
            if self._monograph.heading(each) in ((), self._monograph.heading(regimen))
        ]
        return sorted(notes, key=lambda each: abs(each.passage - regimen.passage))[:2]

    def quotes(self, regimens: list[Statement]) -> dict[Statement, list[Statement]]:
        """Fixed doses that one sentence offers for one case are one row. Each rate is a row to calculate."""
        rates = [each for each in regimens if self._patient.weight and each.is_by_weight]
        quotes: dict[Statement, list[Statement]] = {}
        for each in regimens:
            if not any(each in quote for quote in quotes.values()):
                quotes[each] = self.sentence(each, rates)
        return quotes
