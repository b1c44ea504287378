"""The part that each word plays in a sentence, as far as its small words and its punctuation show."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby, pairwise, takewhile

from assay.ask.answer.facts import Facts
from assay.ask.answer.vocabulary import (
    BEFORE_AMOUNTS,
    CLAUSES,
    CONJUNCTIONS,
    COPULAS,
    DETERMINERS,
    FREE,
    HAVING,
    ITSELF,
    LIGHT_VERBS,
    LIST_VERBS,
    MODALS,
    PEOPLE,
    PREPOSITIONS,
    TOGETHER,
    VERBS,
)
from assay.ask.language.words import Match

MAIN = "main"
_PAUSES = {"stop": re.compile(r";|\. "), "colon": re.compile(":"), "comma": re.compile(r", |[()]")}


@dataclass(eq=False)
class Clause:
    """The words from one pause or conjunction to the next. None stands for what cannot be told."""

    joint: str | None  # to the one before: a pause, "and" or "or"; None if it only depends on that
    places: list[int] = field(default_factory=list)
    kind: str | None = MAIN
    is_fronted: bool = False  # it only sets the scene for a later one, as "In adults," does
    statement: int = 0  # shared by a main clause and those that depend on it
    denials: int | None = 0


class Syntax:
    def __init__(self, facts: Facts) -> None:
        self._facts, text = facts, facts.text
        self._terms = {*facts.content_places, *facts.measured}
        self._verbs, self._people = facts.places(VERBS), facts.places(PEOPLE)
        self._possible = facts.places(MODALS)
        self._nouns = self._terms | facts.places(ITSELF)
        self._determiners = facts.places(DETERMINERS)
        openers = [match for match in CLAUSES.find(text) if self._opens_a_clause(match)]
        self.openers = {place for match in openers for place in match.places}
        in_phrases = facts.measured | self.openers | facts.routes  # as in "prior to" and "by mouth"
        infinitives = (match.places[-1] for match in FREE.find(text) if len(match.places) > 1)  # "used to"
        in_phrases |= {place for place in infinitives if text.stems[place] == "to"}
        found = (match for match in PREPOSITIONS.find(text) if match.places[-1] not in in_phrases)
        self._prepositions = {match.places[-1]: match.value for match in found}
        # "People with asthma" says what "in asthma" does.
        having = (match for match in HAVING.find(text) if match.places[0] - 1 in self._people)
        self._prepositions |= {match.places[-1]: "in" for match in having}
        self.clauses = self._split({match.places[0]: match.value for match in openers})
        self._group()
        self._deny()
        self.clause_of = {place: clause for clause in self.clauses for place in clause.places}

    def _opens_a_clause(self, match: Match[str]) -> bool:
        """Not the "than" of a bound, nor the "after" of "after that"."""
        facts, following = self._facts, match.places[-1] + 1
        is_bound = match.value == "comparison" and following in facts.measured
        return not is_bound and not facts.idioms.issuperset((*match.places, following))

    def _split(self, kinds: dict[int, str]) -> list[Clause]:
        facts, clauses = self._facts, [Clause("stop")]
        joints = dict.fromkeys(facts.places(CONJUNCTIONS) - facts.measured, "and")
        joints |= dict.fromkeys(facts.alternatives, "or")
        for place in range(len(facts.text.words)):
            gap = facts.text.before(place) if place else ""
            joint = joints.get(place) or next((name for name, p in _PAUSES.items() if p.search(gap)), None)
            has_begun = any(earlier not in joints for earlier in clauses[-1].places)
            if (joint or place in kinds) and has_begun:
                clauses.append(Clause(joint))
            clauses[-1].kind = kinds.get(place, clauses[-1].kind)
            clauses[-1].places.append(place)
        return clauses

    def _group(self) -> None:
        statement, has_main = 0, False
        for number, clause in enumerate(self.clauses):
            before, after = self.clauses[number - 1], self.clauses[number + 1 : number + 2]
            is_coordinated = clause.joint in ("and", "or")
            if is_coordinated and clause.kind == MAIN and before.kind != MAIN:
                # In "stop if A and B", B may be a second condition or a second instruction.
                clause.kind = before.kind if before.is_fronted else None
            is_heading = any(following.joint == "colon" for following in after)
            depends = clause.kind not in (MAIN, None) or self._is_phrase(clause) or is_heading
            trails = depends and clause.joint in (None, "comma")
            if has_main and not trails:
                statement, has_main = statement + 1, False
            clause.statement, clause.is_fronted = statement, depends and not has_main
            has_main |= not depends

    def _deny(self) -> None:
        """A denial reaches over an "or", and may reach over a list. One at the end reaches back."""
        for clause in self.clauses:
            is_setting = clause.kind == MAIN and (clause.is_fronted or self._is_phrase(clause))
            clause.denials = len(self._denials_in(clause)) or (None if is_setting else 0)
        neighbours = [pair for pair in pairwise(self.clauses) if pair[0].kind == pair[1].kind]
        for first, second in neighbours:
            if first.denials != 0 and not first.is_fronted:
                self._extend(first, second, second.joint)
        reaches_back = False
        for first, second in reversed(neighbours):
            last = self._denials_in(second)[-1:]
            is_last = bool(last) and self._terms.isdisjoint(n for n in second.places if n > last[0])
            reaches_back = (is_last or (reaches_back and not last)) and self._extend(
                second, first, second.joint
            )

    def _denials_in(self, clause: Clause) -> list[int]:
        return [n for n in self._facts.negations if n in clause.places and n not in self._prepositions]

    def _extend(self, denied: Clause, clause: Clause, joint: str | None) -> bool:
        is_an_item = joint in ("and", "comma") and self.is_bare(clause)
        if self._denials_in(clause) or not (joint == "or" or is_an_item):
            return False
        clause.denials = denied.denials if joint == "or" else None
        return True

    def _is_phrase(self, clause: Clause) -> bool:
        """It begins with a preposition, and has no verb."""
        opening = takewhile(lambda place: place not in self._terms, clause.places)
        is_denied = not set(clause.places).isdisjoint(self._facts.negations)
        return (
            any(place in self._prepositions for place in opening) and self.is_bare(clause) and not is_denied
        )

    def is_bare(self, clause: Clause) -> bool:
        """It has no sign of a verb."""
        return self._verbs.isdisjoint(clause.places) and self._possible.isdisjoint(clause.places)

    def may_be_an_item(self, clause: Clause) -> bool:
        """Of a list, whose verb stands with its first or last item."""
        number = self.clauses.index(clause)
        joints = {one.joint for one in self.clauses[number : number + 2]}
        return self.is_bare(clause) and not joints.isdisjoint(("and", "or", "comma"))

    @cached_property
    def _first_item(self) -> int | None:
        """Where a list of nouns begins that ends the sentence, as it does after "with" in "with A or B"."""
        first, *items = self.clauses
        verbs = [match for match in LIST_VERBS.find(self._facts.text) if match.places[0] in first.places]
        if not items or not all(map(self._is_an_item, items)) or first.places[-1] not in self._terms:
            return None
        start = self.run_of(first.places[-1])[0]
        after_verbs = [match.places[-1] + 1 for match in verbs if match.places[-1] >= start - 1]
        return max(after_verbs, default=start if self.leader(start) in self._prepositions else None)

    def _is_an_item(self, clause: Clause) -> bool:
        words = clause.places[clause.joint != "comma" :]
        is_noun = all(place in self._terms or place in self._determiners for place in words)
        return clause.joint in ("and", "or", "comma") and clause.kind == MAIN and is_noun

    @property
    def shared_subjects(self) -> set[int]:
        """As "tablets" is in "tablets are swallowed and not chewed", and "A causes" in "A causes B and C"."""
        found = set(range(self._first_item or 0))
        verbs = self._verbs | self._facts.places(self._facts.profile.sides)
        for first, second in pairwise(self.clauses):
            begins_with_verb = not {*verbs, *self._facts.negations}.isdisjoint(second.places[1:2])
            if second.joint == "and" and begins_with_verb and not verbs.isdisjoint(first.places):
                found.update(takewhile(lambda place: place not in verbs, first.places))
        return found

    def follows_denial(self, place: int) -> bool:
        earlier = [n for n in self._facts.negations if n < place]
        between = range(earlier[-1] + 1, place) if earlier else ()
        return bool(earlier) and self._terms.isdisjoint(between) and self._people.isdisjoint(between)

    def is_singled_out(self, place: int) -> bool:
        """By a "not" that belongs to no verb, as in "children not under 2"."""
        if not self.follows_denial(place):
            return False
        denial = max(n for n in self._facts.negations if n < place)
        is_inside = denial - 1 in self._terms | self._people and denial != self.clause_of[denial].places[0]
        return is_inside and denial + 1 not in self._verbs

    def is_possible(self, place: int) -> bool:
        return not self._possible.isdisjoint(self.clause_of[place].places)

    def has_copula(self, place: int) -> bool:
        return not self._facts.places(COPULAS).isdisjoint(self.clause_of[place].places)

    def says_together(self, place: int) -> bool:
        return place in self._facts.places(TOGETHER)

    def is_subject(self, place: int) -> bool:
        """Of a verb such as "take" or "get"."""
        clause = self.clause_of[place].places
        is_first = self._terms.isdisjoint(range(clause[0], self.run_of(place)[0]))
        has_verb = not self._facts.places(LIGHT_VERBS).isdisjoint(
            n for n in clause if n > place and n - 1 not in self._prepositions
        )
        return is_first and has_verb and not self.has_copula(place)

    def follows_idiom(self, place: int) -> bool:
        """One with a meaning of its own, which "used for" has not."""
        leader = self.leader(place)
        return leader in self._facts.idioms and leader - 1 in self._terms

    def run_of(self, place: int) -> list[int]:
        """The terms that stand together with this one, as those of a noun phrase do."""
        runs = groupby(self.clause_of[place].places, (self._terms | self._people | {place}).__contains__)
        return next(run for run in (list(run) for _, run in runs) if place in run)

    def names_people(self, place: int) -> bool:
        return not self._people.isdisjoint(self.run_of(place))

    def leader(self, place: int) -> int:
        """The place of the word before its run of terms, an article aside."""
        before = self.run_of(place)[0] - 1
        return before - 1 if before in self._determiners else before

    def preposition(self, place: int) -> str | None:
        """The items of a list share that of the first."""
        place = min(place, self._first_item or place)
        leader = self.leader(place)
        return self._prepositions.get(leader) if leader in self.clause_of[place].places else None

    def owner_of(self, place: int) -> list[int]:
        """The terms that follow it after an "of"."""
        later = [n for n in (place + 2, place + 3) if n in self._nouns and self.leader(n) == place + 1]
        return self.run_of(later[0]) if later and self._prepositions.get(place + 1) == "of" else []

    def before_amount(self, place: int) -> str | None:
        """The preposition of the amount that begins here. A bound or a hedge may stand between them."""
        facts = self._facts
        for match in reversed(BEFORE_AMOUNTS.find(facts.text)):
            between = range(match.places[-1] + 1, place)
            is_own = match.places[-1] < place and len(between) < 3 and self._terms.isdisjoint(between)
            if is_own and facts.limits.isdisjoint(match.places):
                return match.value
        return None

    @property
    def agents(self) -> list[int]:
        """The place of each "by" of a passive."""
        before_amounts = {place - 1 for place in self._facts.measured}
        found = (n for n, kind in self._prepositions.items() if kind == "by" and n not in before_amounts)
        return [place for place in found if self.has_copula(place)]
