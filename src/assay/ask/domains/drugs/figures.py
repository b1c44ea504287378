"""What each amount in a sentence is: a dose, a step from one, a limit, or none of these."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import pairwise
from typing import Literal

from assay.ask.domains.drugs.lexicon import Token, has_wording
from assay.ask.language.quantities import Amount, Interval
from assay.ask.language.ranges import JUST, Span
from assay.ask.language.words import plain
from assay.ask.profile import Profile, looks_like_name

# An `aside` glosses or bounds a dose. `unrelated` is a concentration, a vial's content or another drug's
# dose.
Role = Literal["dose", "step", "limit", "aside", "unrelated"]

SINGLE_DOSE = Span.at(0)  # as a frequency
NEARBY = 9  # tokens

HOURS: dict[str, Fraction | int] = {
    "minute": Fraction(1, 60),
    "hour": 1,
    "day": 24,
    "week": 168,
    "month": 720,
    "year": 8760,
}
_CONCENTRATION = re.compile(r"/[\d.,]*(?:ml|dl|l)$")
_AT_LEAST = re.compile(r"\bnot? less than $")
_EXCEEDING = re.compile(r"(?:in excess of|beyond|exceed\w*|larger than|vuot) $")
_EACH_DOSE_AFTER = re.compile(
    r" ?(?:(?:of )?(?:body )?weight|the trong|can nang)? ?(?:(?:/ ?(?:1 )?|per |a |each |moi |mot )"
    r"(?:dose|lan|lieu|infusion|injection)\b|as a single|single dose|mot lieu)"
)
_EACH_DOSE_BEFORE = re.compile(r"single|each dose|per dose|moi lan|mot lan|moi lieu")
_TOTAL = {
    "day": re.compile(
        r"daily (?:\w+ ){0,2}dos|total daily|(?<!lan )(?:hang|moi) ngay(?! \d| dung \d)|per day|/day|/ngay"
    ),
    "week": re.compile(r"weekly (?:\w+ )?dos|(?<!lan )(?:hang|moi) tuan(?! \d)"),
}
_IS_THE_LIMIT = re.compile(r"[^,;.]{0,12} (?:is|là) ")
_STRENGTH = re.compile(r"(?:,? (?:and |or )?[\d.,]+ mg)* (?:tablets|capsules)\b")
_OF_A_DOSE = re.compile(r"(?i)dos(?:e|age)|give|take|liều|uống")
_ALREADY_ON = re.compile(r"(?i)\bpatients (?:who are )?(?:receiving|taking|treated with|on) $")
_ENDS_A_SUPPOSITION = re.compile(r"[,:]|\b(?:give|administer|take|use|start|then|should|may)\b")
_OF = re.compile(r"(?: or (?:less|more))?(?: of)? ")
_DIVIDED = re.compile(r"\bdivided\b|\bchia\b")
_PARTS = re.compile(
    r"(?:\bin|into|chia(?: lam| thanh| deu)?) (?P<low>\d|two|three|four|hai|ba|bon)"
    r"(?: ?(?:-|to|or|hoac|den) ?(?P<high>\d|three|four|five|six))? (?:\w+ ){0,2}?(?:doses|lan|lieu)\b"
)
_COUNTS = {"two": 2, "three": 3, "four": 4, "five": 5, "six": 6, "hai": 2, "ba": 3, "bon": 4}
_SINGLE = re.compile(
    r"\bone dose of|single (?:[\w-]+ ){0,3}(?:dose|infusion|injection)|\bonce(?: only)?(?:[.,;]|$)"
    r"|duy nhat|lieu don\b"
)
_ONCE_A_DAY = re.compile(r"(?:1|mot) lieu ?(?:/ ?|moi |trong )ngay|ngay (?:1|mot) lieu")
_SEVERAL_A_DAY = re.compile(r"nhieu lieu ?(?:/ ?|moi |trong )ngay|multiple daily")
_BY = re.compile(
    r"(?:(?<!followed )\bby|increments? of|decrements? of|changes of|them)(?: approximately| about"
    r"| no more than)? $"
)


@dataclass(frozen=True)
class Figure:
    amount: Amount
    role: Role
    place: int  # among the tokens
    said: str
    basis: str  # `dose`, or the period that it is the total of; empty where the text does not say
    increment: bool = False  # it is added to a dose, and is not one

    @property
    def by_weight(self) -> bool:
        return self.amount.unit == f"{self.amount.base}/kg"


def depths(tokens: Sequence[Token]) -> list[int]:
    """How many brackets stand open at each token."""
    found, depth = [], 0
    for token in tokens:
        depth = max(0, depth + (token.value == "(") - (token.value == ")"))
        found.append(depth)
    return found


def _before(tokens: Sequence[Token], place: int) -> list[Token]:
    """Back to the last amount or the start of the sentence, the nearest first."""
    found = []
    for token in reversed(tokens[:place]):
        if token.kind == "dose" or token.value in (";", "."):
            break
        found.append(token)
    return found


def _is_limit(tokens: Sequence[Token], place: int, text: str) -> bool:
    amount, kinds = tokens[place].value, {token.kind for token in tokens}
    if _AT_LEAST.search(text, 0, amount.start):
        return False
    if amount.bound == "above" or _EXCEEDING.search(plain(text[: amount.start])):
        return bool(kinds & {"forbids", "denies", "limit"})
    before = _before(tokens, place)
    colons = [place for place, token in enumerate(before) if token.value == ":"]
    # A word in the label before the amount bears on it only if it is near: "Maximum daily dose: 4 g".
    before = before[: colons[0] + NEARBY] if colons else before
    for nearer, token in zip([tokens[place], *before], before, strict=False):
        # "Up to 2 hours" and "the maximum effect" limit no dose.
        if token.kind == "limit" and nearer.kind not in ("time", "step", "word", "interval"):
            return True
        if token.kind == "limit" and nearer.kind == "interval" and not nearer.value.times:
            return True
    later = tokens[place + 1 :]
    if _IS_THE_LIMIT.match(text, amount.end) and any(token.kind == "limit" for token in later[:4]):
        return True
    ends_with_limit = any(token.kind == "limit" for token in later[-4:]) and not any(
        token.kind in ("dose", "time", "as_adult", "number")
        or (token.kind == "interval" and token.value.times)
        for token in later
    )
    return amount.bound == "below" or ends_with_limit


def _is_another_drugs(tokens: Sequence[Token], place: int, text: str, profile: Profile) -> bool:
    after = [
        token
        for token in tokens[place + 1 : place + 5]
        if _OF.fullmatch(text, tokens[place].end, token.start)
    ]
    for token in (*after, *_before(tokens, place)[:NEARBY]):
        if token.kind == "name" or token.value in (":", ","):
            return False
        if token.kind == "word" and looks_like_name(text[token.start : token.end], profile):
            return True
    return False


def _is_a_case(before: list[Token]) -> bool:
    """ "If the dose is less than 23 mcg" sets no limit."""
    nearest = next(
        (token for token in before if token.kind in ("conditional", "mark", "limit", "denies")), None
    )
    return nearest is not None and nearest.kind == "conditional"


def _is_supposed(tokens: Sequence[Token], place: int, text: str) -> bool:
    """ "If patients reach 27 mg, use another drug" gives no dose, and neither does "patients on 30 mg"."""
    opening = text[: tokens[place].start]
    is_a_case = opening.startswith("If ") and not _ENDS_A_SUPPOSITION.search(opening)
    return is_a_case or bool(_ALREADY_ON.search(opening))


def _counts_its_units(tokens: Sequence[Token], place: int, text: str) -> bool:
    """ "50 mg given as one tablet" is one dose."""
    before = _before(tokens, place)
    follows_a_dose = len(before) < place and tokens[place - len(before) - 1].kind == "dose"
    is_a_count = tokens[place].value.base in ("tablet", "capsule")
    return is_a_count and follows_a_dose and text[: tokens[place].start].endswith(" as ")


def _role(tokens: Sequence[Token], place: int, text: str, profile: Profile, depth: int) -> Role:
    amount = tokens[place].value
    if _CONCENTRATION.search(amount.unit) or _is_another_drugs(tokens, place, text, profile):
        return "unrelated"
    if amount.bound and _is_a_case(_before(tokens, place)):
        return "unrelated"
    if _BY.search(plain(text[: amount.start])):
        return "step"
    if _is_limit(tokens, place, text):
        return "limit"
    prepares = (
        any(token.kind == "preparation" for token in tokens)
        and not amount.interval
        and "/" not in amount.unit
    )
    # A volume with no schedule is as likely to be the water, the juice or the diluent.
    bare_volume = amount.unit == "ml" and not amount.interval and not _OF_A_DOSE.search(text[: amount.start])
    strength = _STRENGTH.match(text, amount.end) and not any(token.kind == "interval" for token in tokens)
    may_restrict = any(token.kind in ("denies", "forbids", "limit", "only") for token in tokens)
    if prepares and (may_restrict or has_wording(text, "somebody", "each_dose")):
        return "aside"  # "One vial (80 mg) is all that anyone should get."
    if prepares or strength or (bare_volume and len(tokens) > NEARBY):
        return "unrelated"
    if depth or amount.bound or _is_supposed(tokens, place, text) or _counts_its_units(tokens, place, text):
        return "aside"
    before = _before(tokens, place)
    near = before[: next((n for n, token in enumerate(before) if token.value == ":"), NEARBY)][:NEARBY]
    stepped = any(token.kind in ("step", "then") for token in near) or text[amount.end :].startswith(
        " increment"
    )
    return "step" if stepped else "dose"


def period_of(text: str) -> str:
    """The period that the words say an amount is the total of."""
    folded = plain(text)
    return next((period for period, pattern in _TOTAL.items() if pattern.search(folded)), "")


def basis_named(column: str) -> str:
    """What the amounts under this heading are for: each dose, or a period."""
    return "dose" if _EACH_DOSE_BEFORE.search(plain(column)) else period_of(column)


def _basis(amount: Amount, before: str, after: str) -> str:
    if _EACH_DOSE_AFTER.match(plain(after)):
        return "dose"
    interval = (
        amount.interval if amount.interval and amount.interval.start < amount.end + len(after) else None
    )
    attached = interval and len(re.findall(r"\w+", after[: interval.start - amount.end])) < 5
    if interval and attached and not interval.times and " " not in interval.period:
        return "dose" if re.search("moi lan", plain(before)) else interval.period
    if re.search(r"moi lan|mot lan la|each dose", plain(before)[-24:]):
        return "dose"
    if period := period_of(before):
        return period
    if _DIVIDED.search(plain(after)):
        return "day"
    return "dose" if interval or _EACH_DOSE_BEFORE.search(plain(before)) else ""


def _goes_on_limiting(amount: Amount, before: list[Token], limit: Figure) -> bool:
    """ "At most 3 mg/kg or 50 mg" is two limits. So are two speeds of injection."""
    between = [token.kind for token in before if token.kind != "interval"]
    is_speed = limit.basis == "minute" and amount.interval is not None and amount.interval.period == "minute"
    return is_speed or (between == ["either"] and not (amount.interval and amount.interval.times))


def figures(tokens: Sequence[Token], text: str, profile: Profile) -> list[Figure]:
    places = [place for place, token in enumerate(tokens) if token.kind == "dose"]
    found: list[Figure] = []
    open_brackets = depths(tokens) if places else []
    for place in places:
        amount = tokens[place].value
        before = _before(tokens, place)
        # What follows a bracket still belongs to the dose before it.
        following = [
            tokens[n].start for n in places if n > place and open_brackets[n] <= open_brackets[place]
        ]
        closing = [
            t.start for n, t in enumerate(tokens) if n > place and open_brackets[n] < open_brackets[place]
        ]
        after = text[amount.end : min([*following, *closing, len(text)])]
        role = _role(tokens, place, text, profile, open_brackets[place])
        if (
            role == "dose"
            and found
            and found[-1].role == "limit"
            and _goes_on_limiting(amount, before, found[-1])
        ):
            role = "limit"
        opening = text[before[-1].start if before else amount.start : amount.start]
        attached = amount.interval and amount.interval.start - amount.end < 2 and role == "limit"
        said = text[amount.start : amount.interval.end if amount.interval and attached else amount.end]
        increment = bool(_BY.search(plain(opening))) or after.startswith(" increment")
        found.append(
            Figure(
                amount,
                role,
                place,
                said,
                _basis(amount, opening, re.sub(r"\([^()]*\d[^()]*\)", lambda m: " " * len(m[0]), after)),
                increment,
            )
        )
    return _in_kilograms(found)


def _in_kilograms(found: list[Figure]) -> list[Figure]:
    """Of "10 mg/lb (25 mg/kg)", the rate in brackets is the one to calculate with."""
    for place, (rate, gloss) in enumerate(pairwise(found)):
        if (
            rate.role == "dose"
            and rate.amount.unit.endswith("/lb")
            and gloss.role == "aside"
            and gloss.by_weight
        ):
            found[place : place + 2] = (
                replace(rate, role="unrelated"),
                replace(gloss, role="dose", basis=rate.basis),
            )
    return found


def _a_day(interval: Interval) -> Span | None:
    gap, _, unit = interval.period.rpartition(" ")
    if unit not in HOURS or not (gap or interval.times):
        return None
    counts = [Fraction(part) for part in (interval.times or "1").split("-")]
    gaps = [Fraction(part) * HOURS[unit] for part in (gap or "1").split("-")]
    return (
        Span(float(min(counts) * 24 / max(gaps)), float(max(counts) * 24 / min(gaps)) + JUST)
        if all(gaps)
        else None
    )


def frequency(tokens: Sequence[Token], text: str) -> Span | None:
    """In doses a day, taking in all that the text allows."""
    folded = plain(text)
    spans = [span for token in tokens if token.kind == "interval" and (span := _a_day(token.value))]
    for match in _PARTS.finditer(folded):
        low, high = (
            _COUNTS.get(count) or int(count) for count in (match["low"], match["high"] or match["low"])
        )
        spans.append(Span(low, high + JUST))
    if spans:
        return Span(min(span.low for span in spans), max(span.high for span in spans))
    if _ONCE_A_DAY.search(folded):
        return Span.at(1)
    return Span(2, 24) if _SEVERAL_A_DAY.search(folded) else SINGLE_DOSE if _SINGLE.search(folded) else None
