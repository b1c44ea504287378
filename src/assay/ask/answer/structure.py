"""Whether each term plays the same part in a claim as in its passage.

The same words in other places say something else, so a term may move only in the ways that are named here.
"""

import math
import re
from collections.abc import Callable, Hashable, Iterator, Set
from itertools import combinations, pairwise
from typing import NamedTuple

from assay.ask.answer.facts import Facts, is_equal
from assay.ask.answer.syntax import MAIN, Clause, Syntax
from assay.ask.answer.vocabulary import FOCUSING, ITSELF, TOGETHER
from assay.ask.language.quantities import Amount, Interval
from assay.evidence import Check

_LOOSE_CASES = {None, "in", "for", "to"}
_ADVERB = re.compile(r"\w{3,}ly")


class _Term(NamedTuple):
    """A word, an amount or an interval that both have, by its place in each."""

    claim: int
    passage: int
    figure: Amount | Interval | None = None


def check_structure(said: Facts, source: Facts, names: Set[str]) -> Check:
    """`names`: the stems of the entity's own."""
    figures = (*_shared_amounts(said, source), *_shared_intervals(said, source))
    terms = sorted({*_shared_words(said, source), *_shared_limits(said, source), *figures}, key=_in_claim)
    alignment = _Alignment(terms, _shared_subject(said, source, names), said, source)
    for is_broken, reason in (
        (_Alignment.regroups, "it pairs terms that the passage keeps apart"),
        (_Alignment.changes_an_alternative, "an “or” is added or lost"),
        (_Alignment.moves_a_denial, "it denies another part of the passage"),
        (_Alignment.moves_a_doubt, "it is sure of what the passage calls possible"),
        (_Alignment.changes_a_clause, "a term has moved into or out of a condition, a cause or a time"),
        (_Alignment.changes_a_preposition, "a term follows another preposition than in the passage"),
        (_Alignment.moves_a_focus, "a word such as “only” has moved to another term"),
        (_Alignment.changes_an_owner, "a term belongs to another than in the passage"),
        (_Alignment.exchanges_sides, "two of its terms have changed places"),
    ):
        if is_broken(alignment):
            return Check.undecided(reason)
    return Check.passed()


def _shared_words(said: Facts, source: Facts) -> set[_Term]:
    """A word that both have several times is paired in order, unless the other words have moved."""
    once: set[_Term] = set()
    several: set[_Term] = set()
    for place in said.content_places:
        ours, theirs = (_starts(facts, facts.places_of(said, place)) for facts in (said, source))
        if len(ours) == len(theirs):
            (once if len(ours) == 1 else several).update(map(_Term, ours, theirs))
    is_in_order = sorted(once, key=_in_claim) == sorted(once, key=_in_passage)
    return once | several if is_in_order else once


def _shared_subject(said: Facts, source: Facts, names: Set[str]) -> list[_Term]:
    """The entity itself may be called "it" or be left out, but not take another's place."""
    ours, theirs = (
        sorted(facts.places(ITSELF) | {n for n, root in enumerate(facts.text.stems) if root in names})
        for facts in (said, source)
    )
    return [_Term(ours[0], theirs[0])] if len(ours) == len(theirs) == 1 else []


def _starts(facts: Facts, places: list[int]) -> list[int]:
    """A phrase counts once."""
    terms = [place for place in places if place in facts.content_places]
    return [place for place in terms if place - 1 not in terms]


def _shared_intervals(said: Facts, source: Facts) -> Iterator[_Term]:
    for interval in said.intervals:
        ours, theirs = ([i for i in facts.intervals if interval.restates(i)] for facts in (said, source))
        for own, other in zip(ours, theirs, strict=False):
            yield _Term(_place(said, own), _place(source, other), other)


def _shared_limits(said: Facts, source: Facts) -> Iterator[_Term]:
    """A limit with no amount, as in "the maximum applies to tablets". One with an amount is its bound."""
    if not source.amounts:
        ours, theirs = (
            [n for n in sorted(facts.limits) if n - 1 not in facts.limits] for facts in (said, source)
        )
        yield from map(_Term, ours, theirs)


def _shared_amounts(said: Facts, source: Facts) -> Iterator[_Term]:
    for amount in said.amounts:
        ours, theirs = ([a for a in facts.amounts if is_equal(a, amount)] for facts in (said, source))
        for own, other in zip(ours, theirs, strict=False):
            yield _Term(_place(said, own), _place(source, other), other)


def _is_measure(amount: Amount) -> bool:
    return bool(amount.unit) or amount.low >= 1  # "In half" is not "half".


def _place(facts: Facts, amount: Amount | Interval) -> int:
    return next(n for n, (_, end) in enumerate(facts.text.spans) if end > amount.start)


def _in_claim(term: _Term) -> int:
    return term.claim


def _in_passage(term: _Term) -> int:
    return term.passage


def _mirrored(terms: list[_Term]) -> list[_Term]:
    """For a rule that is applied with the claim and the passage exchanged."""
    return sorted((_Term(term.passage, term.claim, term.figure) for term in terms), key=_in_claim)


class _Alignment:
    def __init__(self, terms: list[_Term], subject: list[_Term], said: Facts, source: Facts) -> None:
        self._terms, self._words = terms, [term for term in terms if not term.figure]
        self._said, self._source = said, source
        self._actors = sorted({*self._words, *subject}, key=_in_claim)
        self._ours, self._theirs = Syntax(said), Syntax(source)
        shared = self._theirs.shared_subjects
        self._of_one_clause = [term for term in terms if term.passage not in shared]

    def regroups(self) -> bool:
        """Clauses may be joined or split, but no term may leave its own for another."""

        def is_tangled(group: Callable[[Syntax, int], Hashable]) -> bool:
            links = {
                (group(self._ours, t.claim), group(self._theirs, t.passage)) for t in self._of_one_clause
            }
            ours, theirs = ([link[side] for link in links] for side in (0, 1))
            return any(ours.count(own) > 1 and theirs.count(other) > 1 for own, other in links)

        return is_tangled(lambda syntax, place: syntax.clause_of[place]) or is_tangled(
            lambda syntax, place: syntax.clause_of[place].statement
        )

    def changes_an_alternative(self) -> bool:
        """To deny "A and B" is to deny "A or B"."""
        ours, theirs = self._said.alternatives, self._source.alternatives
        denied = {place for place in ours if self._ours.clause_of[max(place - 1, 0)].denials}
        added = ours if theirs else ours - denied
        return _parts_terms(self._terms, theirs, ours) or _parts_terms(_mirrored(self._terms), added, theirs)

    def moves_a_denial(self) -> bool:
        pairs = ({own.denials, other.denials} for own, other in map(self._clauses, self._of_one_clause))
        singled_out = (term for term in self._terms if any(s.is_singled_out(n) for s, n in self._sides(term)))
        is_lost = any(not s.follows_denial(n) for term in singled_out for s, n in self._sides(term))
        return is_lost or any(len(counts - {None}) > 1 for counts in pairs)

    def moves_a_doubt(self) -> bool:
        for term in self._terms:
            own = self._ours.clause_of[term.claim]
            is_asserted = own.kind == MAIN and not self._ours.may_be_an_item(own)
            if (
                is_asserted
                and self._theirs.is_possible(term.passage)
                and not self._ours.is_possible(term.claim)
            ):
                return True
        return False

    def _clauses(self, term: _Term) -> tuple[Clause, Clause]:
        return self._ours.clause_of[term.claim], self._theirs.clause_of[term.passage]

    def _sides(self, term: _Term) -> tuple[tuple[Syntax, int], tuple[Syntax, int]]:
        return (self._ours, term.claim), (self._theirs, term.passage)

    def changes_a_clause(self) -> bool:
        dependent = [term for term in self._terms if self._clauses(term)[1].kind not in (MAIN, None)]
        are_exchanged = (
            first.passage > second.passage and self._are_like_clauses(first, second)
            for first, second in combinations(dependent, 2)
        )
        return any(are_exchanged) or not all(map(self._keeps_its_clause, self._terms))

    def _are_like_clauses(self, first: _Term, second: _Term) -> bool:
        """Two of one kind, such as two conditions of one statement."""
        one, other = self._clauses(first)[1], self._clauses(second)[1]
        return one is not other and (one.kind, one.statement) == (other.kind, other.statement)

    def _keeps_its_clause(self, term: _Term) -> bool:
        kinds = {clause.kind for clause in self._clauses(term)} - {None}
        is_the_opener = any(place in syntax.openers for syntax, place in self._sides(term))
        return len(kinds) < 2 or is_the_opener or self._is_circumstance(term)

    def _is_circumstance(self, term: _Term) -> bool:
        """It is a condition in one and a phrase in the other, as "if you have asthma" is "in asthma"."""
        by_kind = {syntax.clause_of[place].kind: (syntax, place) for syntax, place in self._sides(term)}
        if by_kind.keys() != {MAIN, "condition"}:
            return False
        syntax, place = by_kind[MAIN]
        return syntax.preposition(place) in ("in", "for", "with") or syntax.says_together(place)

    def changes_a_preposition(self) -> bool:
        amounts = (term for term in self._terms if isinstance(term.figure, Amount))
        return not all(map(self._keeps_its_role, amounts)) or not all(map(self._keeps_its_case, self._words))

    def _keeps_its_role(self, term: _Term) -> bool:
        assert isinstance(term.figure, Amount)
        roles = {syntax.before_amount(place) for syntax, place in self._sides(term)}
        is_span = term.figure.low != term.figure.high or term.figure.bound != ""
        optional = [{"for"}, *[{"in"}] * _is_measure(term.figure), *[{"to", "from"}] * is_span]
        return len(roles) == 1 or any(roles - {None} <= kinds for kinds in optional)

    def _keeps_its_case(self, term: _Term) -> bool:
        sides = self._sides(term)
        cases = {syntax.preposition(place) for syntax, place in sides}
        heads_a_phrase = any(s.preposition(place) and s.run_of(place)[0] == place for s, place in sides)
        # "It leads to a rash" is "it causes a rash".
        in_idiom = all(
            syntax.follows_idiom(place) or not syntax.preposition(place) for syntax, place in sides
        )
        if len(cases) == 1 or not heads_a_phrase or in_idiom or self._is_circumstance(term):
            return True
        if cases in ({None, "by"}, {None, "of"}):
            return True  # The voice has changed, or a verb has become a noun.
        if "of" in cases:
            return self._completes_a_noun(term, cases)
        return cases <= _LOOSE_CASES and self._needs_no_case(term, cases)

    def _completes_a_noun(self, term: _Term, cases: Set[str | None]) -> bool:
        """ "A fall in" is "a fall of", but "use in" is not "use of"."""
        if cases == {"of", "with"}:
            return bool(self._said.places(TOGETHER) and self._source.places(TOGETHER))
        heads = [dict(self._sides(word)) for word in self._words]
        has_head = any(
            all(head[s] == s.leader(place) - 1 for s, place in self._sides(term)) for head in heads
        )
        return has_head and cases - {"of"} <= {"in", "for"}

    def _needs_no_case(self, term: _Term, cases: Set[str | None]) -> bool:
        """It says for whom or by which route, or has become the subject or a part of a compound."""
        sides = self._sides(term)
        is_subject = any(not s.preposition(place) and s.is_subject(place) for s, place in sides)
        names_people = all(syntax.names_people(place) for syntax, place in sides)
        is_compound = "to" not in cases and self._is_compound(term)
        return names_people or is_subject or is_compound or term.claim in self._said.routes

    def _is_compound(self, term: _Term) -> bool:
        """As "site redness" is "redness at the site"."""
        (phrase, place), (compound, other) = sorted(
            self._sides(term), key=lambda s: not s[0].preposition(s[1])
        )
        places = [dict(self._sides(word)) for word in self._words]
        run, modifiers = compound.run_of(other), phrase.run_of(place)
        is_whole = all(word[compound] in run for word in places if word[phrase] in modifiers)
        heads = (word[compound] for word in places if word[phrase] == phrase.leader(place) - 1)
        return is_whole and any(head > other and head in run for head in heads)

    def moves_a_focus(self) -> bool:
        """As "only 8 mg if" does "8 mg only if"."""
        for word in (term for term in self._words if term.claim in self._said.places(FOCUSING)):
            ours = min((t for t in self._terms if t.claim > word.claim), key=_in_claim, default=None)
            theirs = min((t for t in self._terms if t.passage > word.passage), key=_in_passage, default=None)
            if ours != theirs:
                return True
        return False

    def changes_an_owner(self) -> bool:
        """As "the level of B" does "the level of A"."""
        for head in self._words:
            ours, theirs = (syntax.owner_of(place) for syntax, place in self._sides(head))
            heads = (t for t in self._actors if [t.claim] == ours[:1] or [t.passage] == theirs[:1])
            if ours and theirs and any(t.claim not in ours or t.passage not in theirs for t in heads):
                return True
        return False

    def exchanges_sides(self) -> bool:
        """As "B masks A" does "A masks B". A phrase may move as a whole, and a passive turns all round."""
        ours, theirs = self._ours.agents, self._theirs.agents
        if len(ours) > len(theirs):
            return not _is_passive_of(self._actors, ours)
        if len(ours) < len(theirs):
            return not _is_passive_of(_mirrored(self._actors), theirs)
        inverted = (pair for pair in combinations(self._actors, 2) if pair[0].passage > pair[1].passage)
        return any(self._are_bound_to_order(*pair) for pair in inverted) or self._is_turned_round()

    def _are_bound_to_order(self, first: _Term, second: _Term) -> bool:
        """Only their order says which does what: no preposition, pause or change of voice does."""
        if self._clauses(first) != self._clauses(second):
            return second.claim in self._ours.run_of(first.claim)
        is_marked = any(s.preposition(place) for term in (first, second) for s, place in self._sides(term))
        has_one_voice = len({syntax.has_copula(place) for syntax, place in self._sides(first)}) == 1
        are_neighbours = second.claim - first.claim == first.passage - second.passage == 1
        has_adverb = any(_ADVERB.fullmatch(self._said.text.words[term.claim]) for term in (first, second))
        return has_one_voice and not is_marked and not (are_neighbours and has_adverb)

    def _is_turned_round(self) -> bool:
        """Three runs of terms in one clause of the passage have come into the opposite order."""
        rank = {term: number for number, term in enumerate(self._actors)}
        in_passage = sorted(self._actors, key=_in_passage)
        runs = [*in_passage[:1], *(b for a, b in pairwise(in_passage) if rank[b] != rank[a] + 1)]
        return any(
            a.claim > b.claim > c.claim and self._clauses(a)[1] is self._clauses(c)[1]
            for a, b, c in zip(runs, runs[1:], runs[2:], strict=False)
        )


def _parts_terms(terms: list[_Term], in_passage: Set[int], in_claim: Set[int]) -> bool:
    """Whether the terms on either side of an "or" in the passage have none between them in the claim."""
    for place in in_passage:
        left = max((term for term in terms if term.passage < place), key=_in_passage, default=None)
        right = min((term for term in terms if term.passage > place), key=_in_passage, default=None)
        low, high = sorted((left.claim, right.claim)) if left and right else (-1, math.inf)
        if not any(low < own < high for own in in_claim):
            return True
    return False


def _is_passive_of(terms: list[_Term], agents: list[int]) -> bool:
    """What follows "by" stands before its verb in the active, and what leads the verb stands after it."""
    for place in agents:
        before, after = [t for t in terms if t.claim < place], [t for t in terms if t.claim > place]
        if before and after and after[0].passage > before[-1].passage:
            return False
        if len(before) > 1 and not after and before[-2].passage < before[-1].passage:
            return False
    return True
