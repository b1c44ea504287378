"""Whether a claim joins its terms as its passage does. The same words in other places say something else."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import combinations, pairwise
from typing import NamedTuple

from assay.ask.answer.facts import Facts
from assay.ask.language.grammar import (
    AGENTS,
    ALTERNATIVES,
    AMOUNT_ROLES,
    CONJUNCTIONS,
    PASSIVES,
    PREPOSITIONS,
    RELATIONS,
)
from assay.ask.language.quantities import Amount
from assay.evidence import Check

_PAUSE = re.compile(r"[;:()]|[.,] ")


class _Term(NamedTuple):
    """A word or an amount that both have, by its place in each."""

    claim: int
    passage: int


def check_structure(said: Facts, source: Facts) -> Check:
    words = sorted(set(_shared_words(said, source)))
    amounts = list(_shared_amounts(said, source))
    terms = sorted({*words, *amounts})
    if _crosses_clauses(terms, said, source):
        return Check.undecided("it pairs terms that the passage keeps apart")
    if _loses_an_alternative(terms, said, source) or _loses_an_alternative(_mirrored(terms), source, said):
        return Check.undecided("an “or” is added or lost")
    if _turns_a_relation(terms, said, source) or _exchanges_sides(words, said, source):
        return Check.undecided("two of its terms have changed places")
    if _moves_a_preposition(words, said, source):
        return Check.undecided("a preposition has moved to another term")
    if any(_role(said, term.claim) != _role(source, term.passage) for term in amounts):
        return Check.undecided("an amount follows another preposition than in the passage")
    return Check.passed()


def _mirrored(terms: list[_Term]) -> list[_Term]:
    """For a rule that is applied with the claim and the passage exchanged."""
    return sorted(_Term(term.passage, term.claim) for term in terms)


def _role(facts: Facts, place: int) -> int | None:
    """Of the amount at this place. An article or a bound may stand between it and its preposition."""
    before = [match for match in AMOUNT_ROLES.find(facts.text) if place - 2 <= match.places[-1] < place]
    return next((match.value for match in before if match.places[-1] + 1 not in facts.content_places), None)


def _moves_a_preposition(terms: list[_Term], said: Facts, source: Facts) -> bool:
    """As "to A from B" does "from A to B"."""
    ours = {(term, _preposition(said, term.claim)) for term in terms}
    theirs = {(term, _preposition(source, term.passage)) for term in terms}
    gained, lost = ({word for _, word in pairs if word} for pairs in (ours - theirs, theirs - ours))
    return not gained.isdisjoint(lost)


def _preposition(facts: Facts, place: int) -> str | None:
    """The one that leads up to the term at this place, with at most an article between."""
    nearest = place - 1 if place - 1 in facts.content_places else place - 2
    before = [n for n in facts.places(PREPOSITIONS) if nearest <= n < place]
    return facts.text.stems[max(before)] if before else None


def _shared_words(said: Facts, source: Facts) -> Iterator[_Term]:
    """A word that the passage has in several places shows nothing, unless the claim has it as often."""
    for place in said.content_places:
        theirs = _starts(source.places_of(said, place))
        ours = _starts(said.places_of(said, place))
        if len(theirs) == len(ours) == 1 and theirs[0] in source.content_places:
            yield _Term(ours[0], theirs[0])


def _starts(places: list[int]) -> list[int]:
    """A phrase counts once."""
    return [place for place in places if place - 1 not in places]


def _shared_amounts(said: Facts, source: Facts) -> Iterator[_Term]:
    for amount in said.amounts:
        theirs = [other for other in source.amounts if other.value == amount.value]
        if len(theirs) == 1:
            yield _Term(_place(said, amount), _place(source, theirs[0]))


def _place(facts: Facts, amount: Amount) -> int:
    return next(n for n, (_, end) in enumerate(facts.text.spans) if end > amount.start)


def _clause_starts(facts: Facts) -> list[int]:
    paused = (n for n in range(len(facts.text.words)) if _PAUSE.search(facts.text.before(n)))
    return sorted({*paused, *facts.places(ALTERNATIVES), *facts.places(CONJUNCTIONS)})


def _crosses_clauses(terms: list[_Term], said: Facts, source: Facts) -> bool:
    """As "A for y and B for x" does "A for x and B for y": two clauses draw on the same two."""
    ours, theirs = _clause_starts(said), _clause_starts(source)
    drawn_on: dict[int, set[int]] = {}
    for term in terms:
        drawn_on.setdefault(bisect_right(ours, term.claim), set()).add(bisect_right(theirs, term.passage))
    return any(len(first & second) > 1 for first, second in combinations(drawn_on.values(), 2))


def _loses_an_alternative(terms: list[_Term], said: Facts, source: Facts) -> bool:
    """The terms on either side of an "or" must have one between them."""
    ours = said.alternatives
    for place in source.alternatives:
        left = max((term for term in terms if term.passage < place), key=_in_passage, default=None)
        right = min((term for term in terms if term.passage > place), key=_in_passage, default=None)
        low, high = sorted((left.claim, right.claim)) if left and right else (-1, len(said.text.words))
        if not any(low < own < high for own in ours):
            return True
    return False


def _turns_a_relation(terms: list[_Term], said: Facts, source: Facts) -> bool:
    """What follows "before" in the claim must follow it in the passage, within its clause."""
    starts = _clause_starts(source)
    relations = [match.places[-1] for match in RELATIONS.find(source.text)]
    objects = {
        term
        for term in terms
        for place in relations
        if place < term.passage and bisect_right(starts, place) == bisect_right(starts, term.passage)
    }
    own_starts = _clause_starts(said)
    for place in (match.places[-1] for match in RELATIONS.find(said.text)):
        clause = bisect_right(own_starts, place)
        following = [t for t in terms if t.claim > place and bisect_right(own_starts, t.claim) == clause]
        if objects and following and following[0] not in objects:
            return True
    return False


def _exchanges_sides(terms: list[_Term], said: Facts, source: Facts) -> bool:
    """As "B masks A" does "A masks B". A phrase may move as a whole, and a passive turns all round."""
    ours, theirs = _agents(said), _agents(source)
    if len(ours) > len(theirs):
        return not _is_passive_of(terms, ours)
    if len(ours) < len(theirs):
        return not _is_passive_of(_mirrored(terms), theirs)
    rank = {term: number for number, term in enumerate(terms)}
    in_passage = sorted(terms, key=_in_passage)
    # The first term of each run that has stayed together
    runs = [*in_passage[:1], *(b for a, b in pairwise(in_passage) if rank[b] != rank[a] + 1)]
    return any(a.claim > b.claim > c.claim for a, b, c in zip(runs, runs[1:], runs[2:], strict=False))


def _agents(facts: Facts) -> list[int]:
    """The place of each "by" of a passive."""
    verbs = facts.places(PASSIVES)
    agents = facts.places(AGENTS) - facts.places(facts.profile.stated)
    return [n for n in agents if n + 1 not in facts.measured and not verbs.isdisjoint(range(n - 4, n))]


def _is_passive_of(terms: list[_Term], agents: list[int]) -> bool:
    """What follows "by" stands before its verb in the active, and what leads the verb stands after it."""
    for place in agents:
        before, after = [t for t in terms if t.claim < place], [t for t in terms if t.claim > place]
        if before and after and after[0].passage > before[-1].passage:
            return False
        if len(before) > 1 and not after and before[-2].passage < before[-1].passage:
            return False
    return True


def _in_passage(term: _Term) -> int:
    return term.passage
