"""A passage cut into statements, each with one dose at most."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise, takewhile
from typing import Literal, NamedTuple

from assay.ask.domains.drugs.conditions import for_adults, scope_from
from assay.ask.domains.drugs.dimensions import JOINERS
from assay.ask.domains.drugs.figures import Figure, depths, figures
from assay.ask.domains.drugs.lexicon import Token, has_wording
from assay.ask.domains.drugs.reader import Reader
from assay.ask.domains.drugs.scopes import PEOPLE, Scope, words_of
from assay.ask.language.ranges import Span

Kind = Literal["dose", "step", "limit", "as_adult", "forbids", "unchanged", "note", "table"]

MAX_FIGURES = 8  # in one clause; more are a table that has run together

_WORD_KINDS: tuple[Kind, ...] = ("forbids", "unchanged", "as_adult")
_END_A_DENIAL = ("mark", "dose", "limit", "forbids")
_OF_A_TITLE = ("word", "term_of_art", "comorbid", "broad", "group", "severity", "phase")
_CAPITALIZED = re.compile(" [A-Z][a-z]{2}")
_IN_TITLE_CASE = re.compile("[A-Z][a-z]+$")
_OF_A_SCHEDULE = ("neutral", "interval", "time", "mark", "step", *JOINERS)


@dataclass(eq=False)
class Statement:
    passage: int
    span: tuple[int, int]  # in the passage's text
    text: str  # as it was read, which for a cell takes in its column's unit
    tokens: list[Token]
    figures: list[Figure]
    kind: Kind
    own: Scope  # what its own words say
    scope: Scope = ()  # with all that governs it
    head: "Statement | None" = None  # the regimen that it goes on from
    premises: tuple[str, ...] = ()  # words of its sentence or row that govern it, and stand outside its span
    sentence: int = 0  # where its sentence begins in the passage
    doubtful: bool = False  # which words belong to which dose could not be told

    @property
    def dose(self) -> Figure | None:
        return next((figure for figure in self.figures if figure.role in ("dose", "step")), None)

    @property
    def limits(self) -> list[Figure]:
        return [figure for figure in self.figures if figure.role == "limit"]

    @property
    def is_by_weight(self) -> bool:
        return bool(self.dose and self.dose.by_weight)

    @property
    def is_by_size(self) -> bool:
        """For each kilogram, pound or square metre."""
        return bool(self.dose and "/" in self.dose.amount.unit)

    @property
    def regimen(self) -> "Statement":
        return self.head or self

    @cached_property
    def surely(self) -> "Statement":
        """Without the conditions that may have ended before it."""
        sure = tuple(each for each in self.scope if each.sure)
        return self if sure == self.scope else replace(self, scope=sure)

    def only(self, limit: Figure) -> "Statement":
        """The words of one limit, without a dose that is for somebody else."""
        if not self.dose or len(self.text) != self.span[1] - self.span[0]:
            return self
        cues = [
            token.start
            for token in self.tokens
            if token.kind == "limit" and self.dose.amount.end <= token.start < limit.amount.start
        ]
        start, end = max(cues, default=limit.amount.start), limit.amount.start + len(limit.said)
        premises = (*self.premises, *(each.said for each in self.own))
        return replace(
            self,
            span=(self.span[0] + start, self.span[0] + end),
            figures=[limit],
            kind="limit",
            premises=premises,
        )

    def condition_on(self, dimension: str) -> "Statement | None":
        """The words that say whom it is for, without the dose."""
        said = next((each.said for each in self.own if dimension in each.dimensions), "")
        start = self.text.find(said)
        if (
            not said
            or start < 0
            or any(start <= each.amount.start < start + len(said) for each in self.figures)
        ):
            return None
        return replace(
            self, span=(self.span[0] + start, self.span[0] + start + len(said)), figures=[], kind="note"
        )

    def forbids_first(self, measure: Callable[[str], Span | None]) -> bool:
        """ "Not for those under 2, and at most 5 mg for the others" bans the first band that it names."""
        opening = list(takewhile(lambda token: token.kind not in ("dose", "limit"), self.tokens))
        first = next((token for token in opening if token.kind in ("age", "weight")), None)
        ours = first and measure(first.kind)
        return bool(first and ours and first.value.span.overlaps(ours)) and "forbids" in {
            t.kind for t in opening
        }

    def has(self, kind: str) -> bool:
        return kind in self._kinds

    @cached_property
    def _kinds(self) -> set[str]:
        return {token.kind for token in self.tokens}


class _Cut(NamedTuple):
    at: int
    sentence: bool  # a new one begins
    doubtful: bool = False


def _strength(before: Token | None, token: Token) -> int:
    """Of a token as the place where one dose's words end."""
    if token.kind == "then":
        return 4
    if token.kind in JOINERS:
        return 3 if before is not None and before.value == "," else 2
    return 1 if token.value == "," else 0


def _cut_between(between: Sequence[Token]) -> _Cut | None:
    strengths = [_strength(before, token) for before, token in zip([None, *between], between, strict=False)]
    if not any(strengths):
        return None
    best = [place for place, each in enumerate(strengths) if each == max(strengths)]
    schedule_end = max(
        (n for n, token in enumerate(between) if token.kind in ("interval", "time")), default=-1
    )
    token = between[next((place for place in best if place > schedule_end), best[-1])]
    doubtful = any(each.kind not in _OF_A_SCHEDULE for each in between[best[0] : best[-1]])
    return _Cut(token.end if token.kind == "mark" else token.start, False, doubtful)


def _opens_a_label(tokens: Sequence[Token], place: int) -> bool:
    """Where line breaks were lost: "take 2 tablets in 24 hours children under 12 years ask a doctor"."""
    before, following = tokens[place - 1], [token.kind for token in tokens[place + 1 : place + 4]]
    ended = before.kind in ("time", "interval") or before.value in (")", ".")
    return tokens[place].kind == "group" and ended and "age" in following


def _opens_a_row(tokens: Sequence[Token], place: int, text: str) -> bool:
    """A capital follows a dose or its schedule, with no stop: "5 mg twice daily Gout 10 mg"."""
    before, token = tokens[place - 1], tokens[place]
    ends_a_dose = before.kind in ("dose", "interval", "time") or text.endswith(" dose", 0, before.end)
    is_a_title = token.kind in _OF_A_TITLE and bool(_CAPITALIZED.match(text, before.end))
    return ends_a_dose and is_a_title and not _IN_TITLE_CASE.search(text, before.start, before.end)


def has_run_on(text: str, reader: Reader) -> bool:
    """Whether rows of a table stand in it as one line."""
    tokens = reader.tokens(text)
    first = next((place for place, token in enumerate(tokens) if token.kind == "dose"), len(tokens))
    return any(_opens_a_row(tokens, place, text) for place in range(first + 1, len(tokens)))


def _opens_a_sentence(text: str, place: int) -> bool:
    """A capital follows, also after a bullet that was kept as an "o"."""
    return re.sub(r"^(?:\([\d., ]+\) )?o ", "", text[place:].lstrip())[:1].isupper()


def _cuts(tokens: list[Token], found: list[Figure], text: str) -> list[_Cut]:
    if not found and not any(token.value in (";", ".") for token in tokens[:-1]):
        return []
    open_brackets = depths(tokens)
    cuts = [
        _Cut(token.end, token.value == ".")
        for token, depth in zip(tokens, open_brackets, strict=True)
        if not depth and (token.value == ";" or (token.value == "." and _opens_a_sentence(text, token.end)))
    ]
    later = range(found[0].place + 1, len(tokens)) if found else ()
    labels = (n for n in later if _opens_a_label(tokens, n) or _opens_a_row(tokens, n, text))
    cuts += [_Cut(tokens[n].start, True) for n in labels if not open_brackets[n]]
    doses = [
        figure for figure in found if figure.role in ("dose", "step") and not open_brackets[figure.place]
    ]
    for first, second in pairwise(doses):
        if not any(first.amount.end <= cut.at <= second.amount.start for cut in cuts):
            cut = _cut_between(
                [tokens[n] for n in range(first.place + 1, second.place) if not open_brackets[n]]
            )
            cuts += [cut] if cut else []
    cuts = sorted(cut for cut in cuts if text[cut.at :].strip())
    return [cut for last, cut in zip([None, *cuts], cuts, strict=False) if not last or cut.at > last.at + 1]


def _kind(tokens: Sequence[Token], found: Sequence[Figure], text: str) -> Kind:
    roles, kinds = [figure.role for figure in found], {token.kind for token in tokens}
    of_a_strength = "solid" in kinds and "unrelated" in roles
    dose = next((role for role in roles if role in ("dose", "step")), None)
    if "forbids" in kinds and (dose or of_a_strength) and "limit" not in roles:
        return "note"  # "They should not receive the 875 mg tablet" forbids a dose, not the drug.
    if dose:
        return "dose" if dose == "dose" else "step"
    if "limit" in roles or ("as_adult" in kinds and ("limit" in kinds or has_wording(text, "not_above"))):
        return "limit"
    return next((kind for kind in _WORD_KINDS if kind in kinds), "note")


def _names_the_adults_dose(tokens: Sequence[Token], found: Sequence[Figure]) -> bool:
    """ "The adult dose is 80 mg" is for adults, where "children may have the adult dose" is not."""
    kinds = [token.kind for token in tokens]
    before = kinds[: found[0].place] if found else []
    return "as_adult" in before and not {"group", "age", "weight"} & {*kinds} and "limit" not in before


def _without_a_limits_denial(tokens: list[Token], found: Sequence[Figure]) -> list[Token]:
    """ "No injection may be larger than 15 mg" limits injections, and is not for the other routes."""
    for limit in (each for each in found if each.role == "limit"):
        before = takewhile(lambda token: token.kind not in _END_A_DENIAL, reversed(tokens[: limit.place]))
        denial = next((token for token in before if token.kind == "denies"), None)
        tokens = [token._replace(kind="neutral") if token is denial else token for token in tokens]
    return tokens


def _after_the_start(tokens: list[Token], found: Sequence[Figure]) -> list[Token]:
    """In "the same load, then 15 mg/kg" the one amount is for maintenance."""
    first = found[0].place if found else 0
    then = max((place for place in range(first) if tokens[place].kind == "then"), default=0)
    later = "maintenance"
    return [t._replace(value=later) if t.kind == "phase" and n < then else t for n, t in enumerate(tokens)]


def statement(number: int, span: tuple[int, int], text: str, reader: Reader) -> Statement:
    tokens = reader.tokens(text)
    found = figures(tokens, text, reader.lexicon.profile)
    if _names_the_adults_dose(tokens, found):
        tokens = for_adults(tokens)
    tokens = _after_the_start(tokens, found)
    doubtful = sum(figure.role == "dose" for figure in found) > 1 or len(found) > MAX_FIGURES
    own = scope_from(_without_a_limits_denial(tokens, found), text)
    return Statement(number, span, text, tokens, found, _kind(tokens, found, text), own, doubtful=doubtful)


def _only_goes_on(clause: Statement) -> bool:
    """ "10 mg/kg; every 6 hours; at most 4 g a day" is one statement."""
    return clause.kind in ("note", "limit") and not clause.dose and not clause.own


def _shares_a_label(first: Statement, second: Statement) -> bool:
    """In "Kidney disease; the elderly: 60 mg" the first clause only names people. The dose is theirs too."""
    names_people = bool(first.own) and all(
        each.dimensions <= PEOPLE and each.mode == "plain" for each in first.own
    )
    says_nothing = (
        first.kind == "note" and not first.figures and ":" not in first.text and not first.has("denies")
    )
    is_labelled = second.dose is not None and ":" in second.text[: second.dose.amount.start]
    return names_people and says_nothing and is_labelled


def _ends_a_list_of_uses(earlier: list[Statement], clause: Statement) -> bool:
    """In "Gout; arthritis; and bursitis 25 mg" the dose is for all three."""
    names_uses = all(each.kind == "note" and not each.figures and words_of(each.own) for each in earlier)
    return bool(earlier and clause.dose) and names_uses and clause.tokens[0].kind in JOINERS


def sentences(number: int, text: str, reader: Reader) -> Iterator[list[Statement]]:
    """The clauses of each sentence of a passage."""
    whole = statement(number, (0, len(text)), text, reader)
    cuts = _cuts(whole.tokens, whole.figures, text)
    if not cuts:
        yield [whole]
        return
    clauses: list[Statement] = []
    for first, second in pairwise([_Cut(0, False), *cuts, _Cut(len(text), True)]):
        piece = text[first.at : second.at]
        start, end = first.at + len(piece) - len(piece.lstrip()), first.at + len(piece.rstrip(" ,;"))
        clause, doubtful = (
            statement(number, (start, end), text[start:end], reader),
            first.doubtful or second.doubtful,
        )
        if len(clauses) == 1 and _shares_a_label(clauses[0], clause):
            people = clauses.pop()
            shared = people.text + clause.text[clause.text.index(":") :]
            yield [replace(statement(number, (people.span[0], end), shared, reader), doubtful=doubtful)]
        if _ends_a_list_of_uses(clauses, clause):
            start = clauses[0].span[0]
            clauses, clause = [], statement(number, (start, end), text[start:end].replace(";", ","), reader)
        if clauses and _only_goes_on(clause):
            last = clauses.pop()
            clause, doubtful = (
                statement(number, (last.span[0], end), text[last.span[0] : end], reader),
                last.doubtful,
            )
        clause.doubtful |= doubtful
        clauses.append(clause)
        if second.sentence:
            for each in clauses:
                each.sentence = clauses[0].span[0]
            yield clauses
            clauses = []
