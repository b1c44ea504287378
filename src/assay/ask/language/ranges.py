"""Ages, weights and clearances as ranges of numbers: "6 months to < 4 years", "ClCr 10 - 25", "trên 50
kg".
"""

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from assay.ask.answers import Language
from assay.ask.language.quantities import SPELLED_IN_VIETNAMESE, SPELLED_NUMBERS, YEARS, number
from assay.ask.language.words import plain

# `time` is a length of time that is no age. The empty kind is a range of something else.
Kind = Literal["age", "weight", "clearance", "height", "weeks", "time", ""]

JUST = 1e-6  # makes an end inclusive, or a start exclusive
KILOGRAMS = {"kg": 1.0, "lb": 0.45359237, "stone": 6.35029318}

_UNITS = {
    "clearance": r"ml ?(?:/|per) ?(?:min(?:ute)?|phut|p)(?: ?/ ?1[.,]73 ?m ?[2²]?)?",
    "kg": r"kgs?|kilo(?:gram)?s?|k[yi]|can(?! nang)",
    "lb": r"lbs?|pounds?",
    "stone": "stones?",
    "cm": "cm",
    "year": r"years?|yrs?|y ?[/.] ?o[mf]?|yo[mf]?|y|(?:st|nd|rd|th) birthday_*|(?:nam )?tuoi|t"
    r"|(?:(?<=\b\d\d)|(?<=\b\d\d ))(?<![.,]\d\d)(?<![.,]\d\d )[mf](?![\w/²]| 2)",
    "month": r"months?|mos?|m/o|thang(?: tuoi)?",
    "week": r"weeks?|wks?|tuan(?: tuoi)?",
    "day": r"days?|ngay(?: tuoi)?",
}
_MAX_AGE = 130
_ONLY_LINKS = re.compile(r"\W*(?:(?:is|of|was|now|from|about|tu|la|than)\W+)?")
_OLD_AGES = range(60, 100, 5)  # as in "at 80 or beyond"
_ANOTHER_FIGURE = re.compile(r"[^:;.,]{0,30}\d")
_TO_AN_AGE = re.compile(r" to \w+ (?:year|month)")
_SHORT_OF = re.compile(r"\b(?:not yet|not reached|chua (?:day|du|den|toi))\b[^.;,:\d]{0,20}$")
_FROM = re.compile(r"\b(?:from|tu) $")
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")
_BIRTHDAYS = {word: number for number, word in enumerate(_ORDINALS, 1)} | {"twelfth": 12, "eighteenth": 18}
_BIRTHDAYS |= {f"{word[:-1]}ieth": number for word, number in SPELLED_NUMBERS.items() if word.endswith("ty")}
_ORDINAL_BIRTHDAY = re.compile(rf"({'|'.join(_BIRTHDAYS)}) birthday")
_BIRTHDAY = r"(?= \d+\w\w birthday)"
_AN_AGE = r"(?= (?:the )?age\b)"
# "Has turned three" and "the under-fives"
_BARE_AGE = re.compile(
    rf"\b(?:turn(?:ed|s)? |(?P<side>under|over)-)(?P<years>\d\d?|{'|'.join(SPELLED_NUMBERS)})(?:e?s)?\b"
    r"(?![ -]?(?:kg|y|mo))"
)
_BEFORE = {
    "at_most": "≤|<=|=<|less than or equal to|equal to or less than|at or below|up to(?: and including)?"
    "|no more than|not more than|khong qua|nho hon hoac bang",
    "at_least": "≥|>=|=>|(?:greater|more) than or equal to|equal to or (?:greater|more) than|at or above"
    f"|at least|from (?:the|their){_BIRTHDAY}|from{_AN_AGE}|it nhat|lon hon hoac bang",
    "under": "<|(?:less|fewer|lower|younger|lighter|smaller) than|under|below|duoi"
    f"|chua (?:du|day|tron|den|toi)|before (?:the|their){_BIRTHDAY}|before{_AN_AGE}"
    "|(?:nho|it|nhe|thap|be|tre|kem) hon",
    "over": ">|(?:more|greater|older|higher|heavier|larger) than|over|above|exceed(?:s|ing)?|tren|lon hon"
    f"|past(?= \\w+ty\\b| [6-9]\\d\\b)|(?:after|past|beyond)(?:{_AN_AGE}| (?:the|their){_BIRTHDAY})"
    "|(?:vuot )?qua|hon|ngoai",
}
_AFTER = {
    "at_least": r"(?:and|or) (?:older|over|above|more|greater|up|higher|beyond)\b(?! than)"
    r"|upwards?|tro (?:len|di)|\+",
    "at_most": r"(?:and|or) (?:younger|under|below|less|lower)\b(?! than)|tro xuong",
}


def _named(prefix: str, patterns: dict[str, str]) -> str:
    return "|".join(f"(?P<{prefix}{name}>{pattern})" for name, pattern in patterns.items())


_SPELLED = (
    rf"(?:twen|thir|for|fif|six|seven|eigh|nine)ty-\w+|{'|'.join(SPELLED_NUMBERS)}"
    rf"|(?:{'|'.join(SPELLED_IN_VIETNAMESE)})(?: muoi|(?= (?:thang )?tuoi))"
)
_BOUND = re.compile(
    rf"(?:(?:(?<![a-z])|(?=[<>≤≥]))(?:{_named('before_', _BEFORE)}) ?(?P<ages>(?:the )?ages? (?:of )?)?)?"
    rf"(?<![\w.,/])(?P<number>\d{{1,4}}(?:[.,]\d{{1,3}})?|(?:{_SPELLED})\b)(?![\d]|[.,]\d)"
    rf"(?:[ \-‑]?(?:{_named('unit_', _UNITS)})(?![a-z])(?P<tenths>(?<=kg)\d\b)?(?P<half> ruoi)?)?"  # noqa: RUF001
    rf"(?P<old>[ -]olds?\b| of age\b)?(?: ?\(\d+ (?:lbs?|pounds|kg)\))?"
    rf"(?: ?\(?(?:{_named('after_', _AFTER)}))?"
)
_JOINS = re.compile(r" ?(?:-|–|—|‑|~|-?to-?|through|(?:cho )?(?:den|toi)|and|but|va|nhung) ?")  # noqa: RUF001
_FROM_BIRTH = re.compile(r"(?:birth|newborns?|neonates?|so sinh) ?(?:-|–|to|through|(?:cho )?(?:den|toi)) ?$")  # noqa: RUF001
_OTHER_UNIT = re.compile(r" ?(?:%|[a-zµμ]{1,3}\b(?<!\bor)(?<!\bva)(?<!\bin)(?<!\bis)(?<!\bon)/|m?c?g\b|ml\b)")
_NAMES: dict[Kind, re.Pattern[str]] = {
    "clearance": re.compile(r"\b(?:cr ?cl|cl ?cr|e?gfr|mlct|clearance|thanh thai|loc cau than)\b"),
    "weight": re.compile(r"\b(?:weigh\w*|wt|can nang|the trong|kg)\b"),
    "age": re.compile(r"\b(?:age[sd]?|tuoi)\b"),
}
_PERSON_BEFORE = re.compile(
    r"\b(?:age[sd]?|child\w*|kids?|infants?|bab(?:y|ies)|adolescents?|patients?|adults?|neonates?|newborns?"
    r"|people|persons?|those|anyone|once|(?:wo)?m[ae]n|p(?:a)?ediatrics?|boys?|girls?|son|daughter|toddler|is|am|m|s"
    r"|tre(?: em| nho)?|so sinh|be|con|nguoi(?: benh)?|benh nhan|cu(?: gia)?|chau|trai|gai|nhi)"
    r"[ ,(:]*(?:(?:of|from|between|who (?:is|are)|tu|duoc|moi) )?$"
)
RELATIVE = (
    r"(?:grand|step|god)?(?:son|daughter|child|kid|mother|father|mom|mum|dad|parent)|grand?(?:ma|pa|ny|ad)?|nan|nana"
    r"|mummy|mommy|daddy|brother|sister|husband|wife|partner|aunt|auntie|uncle|niece|nephew|cousin|friend|neighbou?r"
)
_BARE_AGE_BEFORE = re.compile(
    rf"\b(?:i am|i'?m|s?he is|s?he'?s|who is|who's|(?:child|boy|girl) of|(?:man|woman|lady)(?: of|,)?"
    rf"|(?:patient|{RELATIVE})(?: is| was|'s|,))"
    r"(?: (?:now|just|only|nearly|almost|about|already))? $"
)
_LASTS_BEFORE = re.compile(
    r"\b(?:for|after|within|every|last|past|previous|first|once|trong|sau|cach day"
    r"|(?:course|duration|therapy|treatment) is) $"
)
_LASTS_AFTER = re.compile(
    r"(?:\Ws?)? (?:duration|ago|after|of (?:treatment|therapy|use)|history|post|truoc|nay)\b"
)
_GESTATION = re.compile(r"gestation|pregnan|post ?(?:menstrual|conception)|\b(?:thai|bau|tat kinh|pma|ga)\b")
_BORN_EARLY = re.compile(r"so sinh|sinh non|de non|thieu thang|neonat|preterm|prem|born at|\bex.$")
_MIN_GESTATION = 20  # weeks; a neonate is never this old


class Span(NamedTuple):
    """From `low`, up to but without `high`."""

    low: float
    high: float

    def overlaps(self, other: "Span") -> bool:
        return self.low < other.high and other.low < self.high

    def contains(self, other: "Span") -> bool:
        return self.low <= other.low and other.high <= self.high

    def within(self, other: "Span") -> "Span":
        return Span(max(self.low, other.low), min(self.high, other.high))

    @classmethod
    def at(cls, value: float) -> "Span":
        return cls(value, value + JUST / 2)


def joined(spans: Iterable[Span]) -> list[Span]:
    """With those that touch or overlap made one."""
    found: list[Span] = []
    for span in sorted(spans, key=lambda span: span.low):
        if found and span.low <= found[-1].high + JUST:
            found[-1] = Span(found[-1].low, max(found[-1].high, span.high))
        else:
            found.append(span)
    return found


class Range(NamedTuple):
    kind: Kind
    span: Span  # in years, kilograms, mL/min, centimetres or weeks
    start: int
    end: int
    single: bool  # one figure, with no bound


@dataclass(frozen=True)
class _Bound:
    value: float
    unit: str
    side: str  # a key of `_BEFORE`, or empty
    aged: bool  # its own words say that it is an age
    start: int
    end: int


def _group(match: re.Match[str], prefix: str, names: dict[str, str]) -> str:
    return next((name for name in names if match[prefix + name]), "")


def _bounds(text: str, language: Language) -> Iterator[_Bound]:
    for match in _BOUND.finditer(text):
        value, unit = number(match["number"], language), _group(match, "unit_", _UNITS)
        follows_a_person = match.start() < match.start("number") and _PERSON_BEFORE.search(
            text, 0, match.start()
        )
        is_said_of_one = _BARE_AGE_BEFORE.search(text, 0, match.start()) and "-" in match["number"]
        may_be_an_age = (
            match["ages"] or follows_a_person or is_said_of_one or _TO_AN_AGE.match(text, match.end())
        )
        spelled = match["number"][0].isalpha() and not may_be_an_age
        # In English "can" is a verb, and "t" no age.
        if unit and language == "en" and match[f"unit_{unit}"] in ("can", "t"):
            yield _Bound(float(value or 0), "", "", False, match.start(), match.end("number"))
        elif value is not None and (unit or not (spelled or _OTHER_UNIT.match(text, match.end()))):
            extra = 0.5 * bool(match["half"]) + int(match["tenths"] or 0) / 10
            side = _group(match, "before_", _BEFORE) or _group(match, "after_", _AFTER)
            aged = bool(
                match["old"] or match["ages"] or re.search(r"tuoi|older|younger|[/y.]o$|\dt$", match[0])
            )
            yield _Bound(float(value) + extra, unit, side, aged, *match.span())


def _in_base_unit(bound: _Bound, kind: Kind) -> float:
    if kind == "weeks":
        return bound.value * YEARS.get(bound.unit, YEARS["week"]) / YEARS["week"]
    return round(bound.value * (YEARS | KILOGRAMS).get(bound.unit, 1.0), 8)


def _is_range(first: _Bound, second: _Bound, between: str) -> bool:
    alike = (
        not first.unit
        or not second.unit
        or first.unit == second.unit
        or {first.unit, second.unit} <= {*YEARS}
    )
    if not alike or first.side in ("under", "at_most") or second.side in ("over", "at_least"):
        return False
    # A conversion from PDF may lose the dash: "6 tháng 6 tuổi".
    lost_dash = between == " " and first.unit == "month" and second.unit == "year"
    return lost_dash or bool(_JOINS.fullmatch(between))


def _runs(text: str, language: Language) -> Iterator[tuple[_Bound, _Bound | None]]:
    bounds = list(_bounds(text, language))
    while bounds:
        first = bounds.pop(0)
        between = text[first.end : bounds[0].start] if bounds else "."
        if bounds and (first.unit, bounds[0].unit) == ("year", "month") and between in (" ", " and "):
            months = bounds.pop(0)
            yield replace(first, value=first.value + months.value / 12, end=months.end, aged=True), None
        elif bounds and _is_range(first, bounds[0], between):
            second = bounds.pop(0)
            yield (
                replace(first, unit=first.unit or second.unit),
                replace(second, unit=second.unit or first.unit),
            )
        else:
            yield first, None


def _named_before(before: str, *, ranged: bool) -> Kind:
    """What the nearest word before a bare number says that it measures."""
    nearby = re.split(r"\d|[;.] ", before[-48:])[-1]
    ends = {match.end(): kind for kind, pattern in _NAMES.items() for match in pattern.finditer(nearby)}
    if not ends:
        return "age" if _BARE_AGE_BEFORE.search(before) or (ranged and _PERSON_BEFORE.search(before)) else ""
    kind, between = ends[max(ends)], nearby[max(ends) :]
    # "Body weight in 3 doses" and "70 kg, platelets 15" name no weight.
    return kind if kind == "clearance" or _ONLY_LINKS.fullmatch(between) else ""


def _time_kind(first: _Bound, last: _Bound, text: str, heading: Kind) -> Kind:
    before, around = text[: first.start], text[max(0, first.start - 24) : last.end + 24]
    born_early = last.unit == "week" and last.value >= _MIN_GESTATION and _BORN_EARLY.search(before)
    if born_early or (last.unit in ("week", "month") and not last.aged and _GESTATION.search(around)):
        return "weeks"
    if last.unit == "week" and text.startswith(" thai", last.end):
        return "weeks"
    alone = (
        not re.search(r"[a-z]", re.sub(r"^(?:from|tu|hoac|or) ", "", before))
        and text[last.end :].lstrip()[:1] in ":("
    )
    lasts = _LASTS_BEFORE.search(before) or _LASTS_AFTER.match(text, last.end)
    years = last.unit == "year" and not lasts
    opens_a_rule = first.side == "under" and not before and not lasts
    is_age = (
        first.aged
        or last.aged
        or opens_a_rule
        or before.endswith(("age (", "weeks (", "years ("))
        or heading == "age"
        or alone
        or years
    )
    follows_a_person = _PERSON_BEFORE.search(before) and not lasts
    return "age" if is_age or follows_a_person or _FROM_BIRTH.search(before) else "time"


def _kind(first: _Bound, last: _Bound, text: str, heading: Kind) -> Kind:
    if last.unit in YEARS:
        return _time_kind(first, last, text, heading)
    if last.unit:
        return "weight" if last.unit in KILOGRAMS else "height" if last.unit == "cm" else "clearance"
    named = _named_before(text[: first.start], ranged=bool(first.side) or first is not last)
    is_old_age = (
        first.side == "at_least" and text.endswith("at ", 0, first.start) and first.value in _OLD_AGES
    )
    kind = "age" if last.aged or is_old_age else named or heading
    return "" if kind == "age" and last.value > _MAX_AGE else kind


def _span(first: _Bound, last: _Bound | None, kind: Kind, text: str) -> Span:
    low, high = _in_base_unit(first, kind), _in_base_unit(last or first, kind)
    # "12 years and younger" takes in the whole of the twelfth year.
    whole = YEARS.get(first.unit, 1.0) if kind == "age" else JUST
    if last and high < low:
        return Span(high, low + JUST)  # "A clearance of 40 to 20"
    if last:
        return Span(low + JUST * (first.side == "over"), high + JUST * (last.side != "under"))
    if _FROM_BIRTH.search(text, 0, first.start):
        return Span(0, high + JUST * (first.side != "under"))
    return {
        "": Span(low, high + whole),
        "under": Span(0, high),
        "at_most": Span(0, high + (JUST if text.startswith("up to", first.start) else whole)),
        "over": Span(low + JUST, math.inf),
        "at_least": Span(low, math.inf),
    }[first.side]


def kind_named(heading: str) -> Kind:
    """What the figures under a column heading measure."""
    text = plain(heading)
    return next((kind for kind, pattern in _NAMES.items() if pattern.search(text) and "/kg" not in text), "")


def _in_figures(birthday: re.Match[str]) -> str:
    """Of the same length."""
    return f"{_BIRTHDAYS[birthday[1]]}th birthday".ljust(len(birthday[0]), "_")


def _with_unit(age: re.Match[str]) -> str:
    """Of the same length."""
    side = {"under": "<", "over": ">"}.get(age["side"], "")
    return f"{side}{SPELLED_NUMBERS.get(age['years'], age['years'])} y".ljust(len(age[0]))


def ranges(source: str, language: Language, heading: str = "") -> list[Range]:
    """`heading` is that of the text's column, which may hold the unit."""
    text, found = _BARE_AGE.sub(_with_unit, _ORDINAL_BIRTHDAY.sub(_in_figures, plain(source))), []
    named = kind_named(heading) if heading else ""
    implied = next(
        (unit for unit in ("lb", "month") if re.search(rf"\b(?:{_UNITS[unit]})\b", plain(heading))), ""
    )
    for first, last in _runs(text, language):
        if named and implied and not first.unit:
            first, last = replace(first, unit=implied), last and replace(last, unit=implied)
        kind = _kind(first, last or first, text, named)
        is_open = not (last or first.side or _ANOTHER_FIGURE.match(text, first.end))
        if kind in ("age", "weight") and is_open and _FROM.search(text, 0, first.start):
            first = replace(first, side="at_least")
        if (
            kind in ("age", "weight")
            and not (last or first.side)
            and (short := _SHORT_OF.search(text, 0, first.start))
        ):
            first = replace(first, side="under", start=short.start())
        single = not (last or first.side or _FROM_BIRTH.search(text, 0, first.start))
        found.append(Range(kind, _span(first, last, kind, text), first.start, (last or first).end, single))
    return found
