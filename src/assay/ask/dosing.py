"""A dose by weight, worked out by code and held to the stated maximum."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import takewhile
from typing import Literal

from assay.ask.answers import Claim, Frame, Language
from assay.ask.compose import context_of
from assay.ask.findings import Findings, Pick
from assay.ask.fit import asked
from assay.ask.profile import Profile
from assay.ask.quantities import (
    DOSE_UNITS,
    MILLIGRAMS,
    Amount,
    age_ranges,
    has_dose,
    measures,
    show,
    weight_ranges,
)
from assay.ask.titles import looks_like_name
from assay.ask.wording import say
from assay.ask.words import Text, plain

MAX_CALCULATIONS = 4
MAX_FIGURES = 7  # in a rate's clause

_CLAUSE_END = re.compile(r";|(?<![Mm]ax)[.!?](?= |$)")
_STEP = re.compile(r"increment|(?:increase|decrease|reduce)\w*(?: \w+){0,3} by|\brate\b|tang them")
_REPORT = re.compile(r"have been|has been|produce|stud(?:y|ied|ies)|trial|nghien cuu")
# What says how an amount is given, beside an interval
_SCHEDULE = re.compile(
    r"(?i)in (?:[\w-]+ ){0,4}(?:divided|equal) doses|divided into "
    r"(?:\w+ ){1,4}doses|as a single dose|per dose"
    r"|mỗi lần|/ ?lần|chia (?:làm |thành )?(?=\d)"
)
_DAILY = re.compile(r"daily (?:\w+ )?dos|total daily|divided|\bchia\b|hang ngay|moi ngay")
_SINGLE = re.compile(r"(?:per|a|each|/) ?dose|single|(?:/ ?|moi |mot )(?:lan|lieu)\b")


@dataclass(frozen=True)
class _Stated:
    """An amount in its passage."""

    pick: Pick
    amount: Amount
    clause: str
    before: str  # the words since the last dose in its clause
    after: str  # and up to the next
    is_limit: bool

    @property
    def text(self) -> str:
        interval = self.amount.interval
        near = interval is not None and 0 <= interval.start - self.amount.end < 2
        end = interval.end if interval and near else self.amount.end
        single = _SINGLE.match(plain(self.after).lstrip())
        return self.pick.passage.text[self.amount.start : end] + (
            self.after[: single.end() + self.after.startswith(" ")] if single else ""
        )

    @property
    def basis(self) -> Literal["day", "dose", ""]:
        interval, after = self.amount.interval, plain(self.after)
        if _SINGLE.match(after.lstrip()):
            return "dose"
        if (interval and interval.period == "day" and not interval.times) or _DAILY.search(
            plain(self.before) + after
        ):
            return "day"
        return "dose" if interval or _SINGLE.search(plain(self.before)) else ""

    @property
    def doses_a_day(self) -> Fraction | None:
        """The most that the text allows."""
        for interval in measures(self.after, self.pick.book.language)[1]:
            if interval.period == "day" and interval.times:
                return Fraction(interval.times.rpartition("-")[2])
            if interval.period.endswith(" hour") and (
                hours := Fraction(re.split("[- ]", interval.period)[0])
            ):
                return 24 / hours
        return None


def _stated(pick: Pick, profile: Profile) -> Iterator[_Stated]:
    text = pick.passage.text
    doses = [amount for amount in measures(text, pick.book.language)[0] if amount.base in DOSE_UNITS]
    ends = [match.end() for match in _CLAUSE_END.finditer(text)]
    for number, amount in enumerate(doses):
        start = max((end for end in ends if end <= amount.start), default=0)
        end = min((end for end in ends if end > amount.end), default=len(text))
        before = text[max(start, doses[number - 1].end if number else 0) : amount.start]
        after = text[amount.end : min(end, doses[number + 1].start if number + 1 < len(doses) else end)]
        # "For up to 5 days" limits the days, not the dose after it.
        lead = re.split(r"\d", before)[-1]
        limited = bool(profile.limit_words.every(Text(lead, pick.book.language))) or amount.bound == "below"
        yield _Stated(pick, amount, text[start:end].strip(" ;"), before, after, limited)


def _is_for(rate: _Stated, frame: Frame, profile: Profile) -> bool:
    """One passage may give doses for several groups. The nearest that is named is the one meant."""
    language, earlier = rate.pick.book.language, rate.pick.passage.text[: rate.amount.start]
    nearest_first = [rate.before, rate.after, *reversed(_CLAUSE_END.split(earlier))]
    ages = next((found for text in nearest_first if (found := age_ranges(text, language))), [])
    weights = next((found for text in nearest_first if (found := weight_ranges(text, language))), [])
    people = [
        {
            q
            for q in profile.stated.values(Text(text, language))
            if profile.term(q).ages or profile.term(q).default
        }
        for text in nearest_first
    ]
    named, wanted = (
        next(filter(None, people), set()),
        {q for q in asked(frame, "population") if profile.term(q).ages or profile.term(q).default},
    )
    return (
        (frame.age is None or not ages or any(low <= frame.age < high for low, high in ages))
        and (not frame.younger_than or not ages or any(low < frame.younger_than for low, _ in ages))
        and (not weights or any(low <= (frame.weight or 0) <= high for low, high in weights))
        and (
            not named
            or not wanted
            or bool(named & wanted)
            or not any(profile.term(q).strict for q in named | wanted)
        )
    )


def _limits(rate: _Stated, stated: list[_Stated]) -> list[_Stated]:
    """Those that follow it under its heading, up to the next regimen; or all, where it is the only one."""

    def place(other: _Stated) -> tuple[object, ...]:
        return other.pick.book, other.pick.passage.section, other.pick.passage.context[:1]

    around = sorted(
        (s for s in stated if place(s) == place(rate)), key=lambda s: (s.pick.number, s.amount.start)
    )
    later = around[around.index(rate) + 1 :]
    # A loading dose and the next, in one sentence, share the maximum after them.
    near = list(takewhile(lambda s: s.is_limit or s.pick == rate.pick, later))
    own = list(takewhile(lambda s: s.is_limit, later))
    only = all(s.is_limit or s is rate for s in around)
    daily = [s for s in later if s.is_limit and s.basis == "day" and "/" not in s.amount.unit]
    if len({s.amount.value for s in daily}) == 1:
        near += daily[:1]  # The one daily maximum under a heading holds for all before it.
    family = MILLIGRAMS if rate.amount.base in MILLIGRAMS else (rate.amount.base,)
    return [
        limit
        for limit in (
            around if only else own or [s for s in near if s.clause != rate.clause or s.basis == "day"]
        )
        if limit.is_limit
        and limit.amount.base in family
        and limit.amount.unit.partition("/")[2] in ("", "kg")
        # "By no more than 0.5 mg a week" and "no faster than 50 mg a minute" do not limit the dose.
        and not (_STEP.search(plain(limit.before)) or _REPORT.search(plain(limit.after[:40])))
        and not (limit.amount.interval and limit.amount.interval.period == "minute")
    ]


def _ceiling(limit: _Stated, rate: _Stated, weight: Fraction) -> tuple[Fraction | None, bool]:
    """The limit in the rate's own unit and basis, and whether that is all there is to it."""
    value = limit.amount.high * MILLIGRAMS.get(limit.amount.base, 1) / MILLIGRAMS.get(rate.amount.base, 1)
    value *= weight if limit.amount.unit.endswith("/kg") else 1
    count, interval = rate.doses_a_day, rate.amount.interval
    if interval and not interval.times and interval.period in ("minute", "hour"):
        return None, False
    if count == 1 or (limit.basis == rate.basis and limit.basis):
        return value, True
    if limit.basis == "day" and rate.basis == "dose" and count:
        return value / max(count, Fraction(1)), True
    if limit.basis == "dose" and rate.basis == "day":
        return (value * count, True) if count else (None, False)
    return value, not limit.basis and limit.pick == rate.pick


def _schedule(rate: _Stated, language: Language) -> str:
    """Only what is sure, such as "/day in 2 divided doses". The rest is in the premise, shown above it."""
    after = rate.after.partition("(")[0]
    intervals = measures(after, rate.pick.book.language)[1]
    # "/day" may be followed by how often. Any later interval belongs to something else.
    spans = [(i.start, i.end) for i in intervals[: 2 if after.lstrip().startswith(("/", "per ")) else 1]]
    spans += [match.span() for match in _SCHEDULE.finditer(after)]
    parts = [after[start:end].strip() for start, end in sorted(spans)]
    text = "".join(part if part[0] == "/" else f" {part}" for part in parts)
    daily = re.compile(r"\bday\b|daily|ngày")
    return (
        say("a_day", language)
        * bool(daily.search(rate.before) and not daily.search(text) and rate.basis == "day")
        + text
    )


def _is_regimen(rate: _Stated, frame: Frame, profile: Profile) -> bool:
    """Whether it is plainly this entity's dose for this patient. If not, it is only quoted."""
    amount, passage, entry = rate.amount, rate.pick.passage, rate.pick.book.entry
    if amount.unit != f"{amount.base}/kg" or rate.is_limit or amount.bound or amount.doubtful:
        return False
    own = plain(" ".join([entry.entity, *entry.aliases]))
    others = [
        word
        for word in Text(rate.clause, frame.language).words
        if looks_like_name(word, profile) and plain(word)[:-1] not in own
    ]
    strict = {name for name in asked(frame, "population") if profile.term(name).strict}
    return (
        "k" in passage.text[amount.start : amount.end].lower()
        and strict <= set(passage.qualifiers)
        # In brackets it only glosses another dose, and among many figures it is a table's.
        and passage.text.count("(", 0, amount.start) <= passage.text.count(")", 0, amount.start)
        and len(measures(rate.clause, rate.pick.book.language)[0]) <= MAX_FIGURES
        and not (others or _STEP.search(plain(rate.before)) or _REPORT.search(plain(rate.clause)))
        and not _is_in_doubt(rate.pick)
    )


def _calculation(rate: _Stated, limits: list[_Stated], frame: Frame, profile: Profile) -> Claim:
    language, weight, amount = frame.language, Fraction(str(frame.weight)), rate.amount
    unit = re.search(
        r"[^\d\s][^\d/]*?(?= ?(?:/|per ) ?k[^/]*$)", rate.pick.passage.text[amount.start : amount.end]
    )
    name = unit[0] if unit and amount.base == "unit" else amount.base

    def written(low: Fraction, high: Fraction) -> str:
        return f"{show(low, language)}{'' if low == high else '–' + show(high, language)} {name}"  # noqa: RUF001

    low = (
        amount.low
        * weight
        * MILLIGRAMS.get(amount.low_unit or amount.base, 1)
        / MILLIGRAMS.get(amount.base, 1)
    )
    high = amount.high * weight
    ceilings = [(limit, *_ceiling(limit, rate, weight)) for limit in limits]
    binding = min(
        ((value, limit.text) for limit, value, _ in ceilings if value is not None and value < high),
        default=None,
    )
    result = written(min(low, binding[0]), binding[0]) if binding else written(low, high)
    sum_ = say(
        "computed",
        language,
        weight=show(weight, language),
        rate=rate.pick.passage.text[amount.start : amount.end].replace(" and ", " to "),
        total=written(low, high),
    )
    text = f"{result}{_schedule(rate, language)}: {sum_}"
    if binding:
        text += say("capped", language, limit=binding[1])
    for limit, _, settled in ceilings:
        if not binding or not settled:
            text += say("within" if settled else "also_limit", language, limit=limit.text)
    picks = dict.fromkeys([rate.pick, *(limit.pick for limit in limits)])
    context = [*context_of(rate.pick, profile), rate.clause]
    return Claim(
        text=text + ".", context=context, citations=[pick.citation() for pick in picks], kind="inferred"
    )


def infer(frame: Frame, findings: Findings, profile: Profile) -> list[Claim]:
    """Each calculation cites its premises: the rate, and any limit."""
    if (
        not frame.weight
        or findings.conflicts
        or not any(profile.facet(facet).measured for facet in frame.facets)
    ):
        return []
    picks = [
        pick for pick in findings.picks if any(profile.facet(facet).measured for facet in pick.passage.facets)
    ]
    stated = [
        s
        for pick in picks
        if has_dose(pick.passage.text)
        for s in _stated(pick, profile)
        if _is_for(s, frame, profile)
    ]
    claims: dict[tuple[str, tuple[Fraction, Fraction, str], str], Claim] = {}
    # A rate under a heading is to be preferred to its summary, which may leave out the maximum.
    for rate in sorted(stated, key=lambda s: not s.pick.passage.context):
        if _is_regimen(rate, frame, profile):
            key = rate.pick.book.entry.id, rate.amount.value, rate.basis
            claims.setdefault(key, _calculation(rate, _limits(rate, stated), frame, profile))
    if claims:
        findings.note("check_sum", gap=False)
    elif any(has_dose(pick.passage.text) for pick in picks):
        findings.note("no_rate", gap=False)
    return list(claims.values())[:MAX_CALCULATIONS]


def _is_in_doubt(pick: Pick) -> bool:
    """In or beside a table that has run together, a rate may have lost its condition or maximum."""
    passage = pick.passage
    place = passage.section, passage.context[:1]
    if any(p.kind == "quarantined" and (p.section, p.context[:1]) == place for p in pick.book.passages):
        return True
    seams = len(re.findall(r"[a-z\d)] [A-Z][a-z]+ ", passage.text))
    return seams > 5 or (passage.text.count("/kg") > 1 and (seams > 3 or passage.kind == "row"))
