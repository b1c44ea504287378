"""Numbers with their units, bounds and intervals, in English and Vietnamese."""

import re
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import lru_cache
from typing import Literal

from assay.ask.answers import Language
from assay.ask.language.words import plain

Bound = Literal["", "below", "above"]

MILLIGRAMS = {"mcg": Fraction(1, 1000), "mg": Fraction(1), "g": Fraction(1000)}
MINUTES = {"minute": 1, "hour": 60, "day": 1440, "week": 10_080}
YEARS = {"year": 1.0, "month": 1 / 12, "week": 7 / 365, "day": 1 / 365}
DOSE_UNITS = frozenset(
    [*MILLIGRAMS, "unit", "ml", "meq", "mmol", "tablet", "capsule", "drop", "spray", "sachet"]
)

_UNITS = {
    "mcg": "mcg|[µμu]g|microgr?am(?:me)?s?",
    "mg": "mgs?|mill?igr?am(?:me)?s?",
    "ng": "ng|nanograms?",
    "kg": "kgs?|kilo(?:gram)?s?|can(?= *(?:$|[,.?]|thi))|ky",
    "g": "g|gm|gr?ams?",
    "lb": "lbs?|pounds?",
    "ml": "ml|mill?ilit(?:er|re)?s?|cc",
    "dl": "dl",
    "l": "l|lit(?:er|re)?s?",
    "unit": "(?:usp |international )?units?|u|iu|ui|dvqt|don vi",
    "meq": "meq",
    "mmol": "mmol",
    "mmhg": "mm ?hg",
    "m2": "m ?[2²]",
    "%": "%|percent",
    "°c": "[°º˚o] ?c|℃|do c|degrees? c(?:elsius)?",
    "°f": "[°º˚o] ?f|degrees? f(?:ahrenheit)?",
    "second": "seconds?|giay",
    "minute": "min(?:ute)?s?|phut",
    "hour": "h|hrs?|hours?|gio|tieng",
    "day": "days?|ngay(?: tuoi)?",
    "week": "weeks?|wks?|tuan(?: tuoi)?",
    "month": "months?|mos?|thang(?: tuoi)?",
    "year": "years?|yrs?|y/?o|tuoi|nam",
    "tablet": "tablets?|tabs?|caplets?|pills?|vien",
    "capsule": "capsules?|gelcaps?|softgels?",
    "drop": "drops?|giot",
    "spray": "sprays?|puffs?",
    "sachet": "sachets?|packets?|goi",
    "teaspoon": "teaspoon(?:ful)?s?|tsp",
    "tablespoon": "tablespoon(?:ful)?s?|tbsp",
    "dose": "(?:equal(?:ly)? )?(?:divided )?doses?|lieu",
}
_TO_NINETEEN = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen"
)
_TO_TEN_IN_VIETNAMESE = "mot hai ba bon nam sau bay tam chin muoi"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
SPELLED_NUMBERS = {word: number for number, word in enumerate(_TO_NINETEEN.split())}
SPELLED_NUMBERS |= {word: 10 * number for number, word in enumerate(_TENS.split(), 2)}
# Without their marks these are other words too, so they are numbers only before a unit.
SPELLED_IN_VIETNAMESE = {word: number for number, word in enumerate(_TO_TEN_IN_VIETNAMESE.split(), 1)}
_TIMES = {"once": 1, "twice": 2, "thrice": 3}
_IN_WORDS = SPELLED_NUMBERS | SPELLED_IN_VIETNAMESE | _TIMES
_ORDINALS = {"other": 2, "third": 3}
_LATIN = {"qd": "1", "bid": "2", "tid": "3", "qid": "4"}
_ADVERBS = {"daily": "day", "nightly": "day", "weekly": "week", "monthly": "month", "hourly": "hour"}

_UNIT = "(?:" + "|".join(_UNITS.values()) + r")(?![a-z])"
_DIGITS = (
    r"\d[& ]1/[24]\b|[1-9]\d{0,2}(?:[ ]000)+(?!\d)|\d{1,3}/\d(?![\d ]\d)(?= ?[a-z])|\d{1,12}"
    r"(?:[.,]\d{1,12}){0,4}|(?<![\w.)])\.\d{1,9}|½"
)
_NUMBER = rf"(?:{_DIGITS}|\b(?:(?:one[- ])?half(?: a(?= gram))?|{'|'.join(SPELLED_NUMBERS)})\b)"
_TO = r" ?(?:-?to|-|–|—|‑|~|den|toi|through) ?(?:less than |under |duoi |< ?)?"  # noqa: RUF001
_COUNT = rf"(?:{_NUMBER}|once|mot|hai|ba|bon)"
_PERIOD = (
    r"(?:day|night|week|month|hour|hr|h|year|minute|min|24 ?(?:hours?|h|gio)|ngay|tuan|thang|gio|phut)\b"
)
_EACH = (
    rf"(?:(?:/ ?|\b(?:per|an?(?= )|each|every|in (?=24)|in a|moi|mot|hang|trong(?= 24"
    rf"| ngay\b(?! dau| thu))) ?){_PERIOD}|\b(?:{'|'.join(_ADVERBS)})\b)"
)
_INTERVAL = re.compile(
    rf"""\b(?:(?P<low>{_COUNT})(?:(?:{_TO}| or | hoac )(?P<high>{_COUNT}))? ?(?:times?\b|lan\b|x\b)"""
    r"""|(?:(?P<first>once) or )?(?P<word>once(?! every (?!day|week|month))|twice|thrice)\b)(?:[ -]?"""
    rf"""(?P<each>{_EACH}))?"""
    rf"|\b(?:(?:once )?every|q|moi|(?:cu )?cach(?: nhau)?|cu) ?(?P<gap>{_NUMBER}|other|third)(?:"
    rf"(?:{_TO}| or )"
    rf"(?P<gap_high>{_NUMBER}))? ?(?!tuoi)(?P<gap_unit>{_UNIT})(?: ?/ ?lan| (?:mot|1) lan)?"
    rf"|(?<![\d.,])(?P<span>\d+|mot|hai)(?:{_TO}(?P<span_high>\d+))?[ \u2011-]?(?P<span_unit>gio"
    r"|ngay|tuan|thang|hour|day|week)"
    r"(?: ?/ ?(?:1 )?lan| (?:mot|1) lan| intervals?)\b"
    rf"""|\bngay(?: uong| dung| boi)? (?P<a_day>\d)(?:{_TO}(?P<a_day_high>\d))? lan\b"""
    rf"""|\b(?P<latin>qd|[btq]\.?i\.?d)\b|(?P<bare>{_EACH})"""
)
_AMOUNT = re.compile(
    rf"(?<![\d.,])(?<!\dkg)(?P<low>{_NUMBER})(?:(?: ?(?P<low_unit>{_UNIT}|[°º])(?P<low_per>"
    rf"(?:/(?:m 2|[a-z2]+)){{0,2}}))?{_TO}(?P<high>{_NUMBER}))?"
    rf"(?P<million> million| trieu)?(?:[ -]?(?P<unit>{_UNIT}))?(?P<per>(?: ?(?:/|per ) ?"
    rf"(?:[\d.,]+ ?)?(?:kg|kilogram|lb|m ?[2²]|ml|dl|lit(?:er|re)?|l)\b){{0,2}})"
)
_BELOW = re.compile(
    r"(?:<|≤|<=|less than(?: or equal to)?|fewer than|lower than|younger than|under|below|up to"
    r"|at most|maximum(?: of)?|(?:no|not)(?: \w+){0,3}"
    r" (?:more than|over|above|exceed\w*)|not (?:to )?exceed\w*|duoi|toi da|khong"
    r"(?: \w+){0,3} (?:qua|hon)|it hon|nho hon)(?: the)?(?: ages?(?: of)?)? ?$"
)
_ABOVE = re.compile(
    r"(?:>|≥|>=|(?:more|greater|older|higher|longer) than(?: or equal to)?|over|above"
    r"|at least|exceed\w*|minimum(?: of)?|tren|lon hon"
    r"|it nhat|toi thieu|hon)(?: the)?(?: ages?(?: of)?)? ?$"
)
_OR_MORE = re.compile(
    r"(?: of age| old)? ?(?:(?:and|or) (?:older|over|above|more|greater|up|higher)\b(?! than)|tro len)"
)
_OR_LESS = re.compile(
    r"(?: of age| old)? ?(?:(?:and|or) (?:younger|under|below|less|lower)\b(?! than)|tro xuong)"
)
_ALTERNATIVE = re.compile(r",? ?(?:or|and|hoac|va|,) ?")
_ORDINAL = re.compile(r"\b(?:days?|weeks?|table|ngay|tuan) $")
_BREAK = re.compile(r"[.;!?](?: |$)|\n")
_NAMED_UNITS = [(name, re.compile(pattern)) for name, pattern in _UNITS.items()]


@dataclass(frozen=True)
class Interval:
    """`times` in each `period`: "2" and "day"; or no count and "6 hour"."""

    times: str
    period: str
    start: int
    end: int

    @property
    def _daily_count(self) -> tuple[str, str]:
        """ "Every 12 hours" as "2" and "day"."""
        hours, _, unit = self.period.partition(" ")
        if unit == "hour" and not self.times and hours.isdigit() and int(hours) and not 24 % int(hours):
            return str(24 // int(hours)), "day"
        return self.times, self.period

    def restates(self, source: "Interval") -> bool:
        """ "Daily" may stand for "once daily", and for no other count."""
        (times, period), (its_times, its_period) = self._daily_count, source._daily_count
        return period == its_period and (times == its_times or (not times and its_times == "1"))


@dataclass(frozen=True)
class Amount:
    low: Fraction
    high: Fraction
    unit: str  # such as "mg/kg"; empty for a bare number
    bound: Bound
    start: int
    end: int
    interval: Interval | None = None
    low_unit: str = ""  # where it differs, as in "6 months to 12 years"
    doubtful: bool = False  # it could be read two ways, as "1,250" in Vietnamese

    @property
    def base(self) -> str:
        return self.unit.partition("/")[0]

    @property
    def value(self) -> tuple[Fraction, Fraction, str]:
        """Equal for 1 g and 1,000 mg."""
        if self.base not in MILLIGRAMS:
            return self.low, self.high, f"{self.low_unit} {self.unit}".strip()
        high = MILLIGRAMS[self.base]
        return (
            self.low * MILLIGRAMS.get(self.low_unit, high),
            self.high * high,
            "mg" + self.unit[len(self.base) :],
        )


def _unit(text: str | None) -> str:
    return next((name for name, pattern in _NAMED_UNITS if pattern.fullmatch(text or "")), "")


def number(text: str, language: Language) -> Fraction | None:
    if text.endswith(("half", "half a", "½")):
        return Fraction(1, 2)
    if tens := SPELLED_IN_VIETNAMESE.get(text.removesuffix(" muoi"), 0) * text.endswith(" muoi"):
        return Fraction(10 * tens)
    if all(part in _IN_WORDS for part in text.split("-")):
        return Fraction(sum(_IN_WORDS[part] for part in text.split("-")))
    if mixed := re.fullmatch(r"(\d)[& ](1/\d)", text):
        return int(mixed[1]) + Fraction(mixed[2])
    thousands = "." if language == "vi" else ","
    if re.fullmatch(rf"[1-9]\d{{0,2}}(?:[{thousands} ]\d{{3}})+(?:[.,]\d\d?)?|[1-9]\d{{0,2}}(?:,000)+", text):
        text = re.sub(r"[., ](?=\d{3})", "", text)
    try:
        return Fraction(text.replace(",", "."))
    except (ValueError, ZeroDivisionError):
        return None


def show(value: Fraction, language: Language) -> str:
    text = f"{float(value):.4g}" if value < 1 else f"{float(value):.2f}".rstrip("0").rstrip(".")
    return text.replace(".", ",") if language == "vi" else text


def _span(low: str | None, high: str | None, language: Language) -> str:
    return "-".join(str(_ORDINALS.get(part) or number(part, language)) for part in (low, high) if part)


def _period(each: str | None) -> str:
    if not each:
        return ""
    word = re.findall("[a-z]+", each)[-1]
    return "day" if "24" in each or word == "night" else _ADVERBS.get(word) or _unit(word)


def _intervals(text: str, language: Language) -> list[Interval]:
    found = []
    for match in _INTERVAL.finditer(text):
        if match["gap"] or match["span"]:
            name = "gap" if match["gap"] else "span"
            gap, unit = _span(match[name], match[f"{name}_high"], language), _unit(match[f"{name}_unit"])
            if unit not in (*YEARS, "hour", "minute"):
                continue
            times, period = ("1" * bool(match["span"]), unit) if gap == "1" else ("", f"{gap} {unit}")
        elif match["a_day"]:
            times, period = _span(match["a_day"], match["a_day_high"], language), "day"
        elif match["latin"]:
            times, period = _LATIN[match["latin"].replace(".", "")], "day"
        elif match["word"] == "once" and not match["each"]:
            continue  # "Once a response is seen"
        else:
            low, high = match["low"] or match["first"], match["high"] or match["word"]
            times, period = _span(low, high, language), _period(match["each"] or match["bare"])
        found.append(Interval(times, period, *match.span()))
    return found


def _bound(text: str, start: int, end: int) -> Bound:
    before = text[max(0, start - 48) : start]
    if _BELOW.search(before) or _OR_LESS.match(text, end):
        return "below"
    return "above" if _ABOVE.search(before) or _OR_MORE.match(text, end) else ""


def _amount(match: re.Match[str], text: str, language: Language) -> Amount | None:
    low, high = number(match["low"], language), number(match["high"] or match["low"], language)
    unit, low_unit = _unit(match["unit"]), _unit(match["low_unit"])
    if low is None or high is None or (match["low"] == "one" and not unit):
        return None
    unit = unit or low_unit
    if not unit and re.search(r"\bage[sd]?(?: of)? $", text[max(0, match.start() - 9) : match.start()]):
        unit = "year"
    for size, per in re.findall(r"(?:/|per ) ?([\d.,]+)? ?([a-z]+ ?[2²]?)", match["per"]):
        unit += f"/{size}{_unit(per.strip())}"
    scale = 10**6 if match["million"] else 1
    doubtful = language == "vi" and bool(re.search(r"(?<!\d)[1-9]\d{0,2},\d{3}(?!\d)", match[0]))
    # "10 mg/kg to 20 mg"
    doubtful |= bool(low_unit) and bool(match["low_per"]) != bool(match["per"])
    differs = low_unit if low_unit != unit.partition("/")[0] else ""
    bound = _bound(text, *match.span())
    return Amount(low * scale, high * scale, unit, bound, *match.span(), None, differs, doubtful)


def _joined(amounts: list[Amount], text: str) -> list[Amount]:
    """ "10 mg/kg/day to 15 mg/kg/day" is one range, though an interval stands within it."""
    joined: list[Amount] = []
    for amount in amounts:
        last = joined[-1] if joined else None
        single = last and last.unit == amount.unit and last.low == last.high < amount.low == amount.high
        if last and single and re.fullmatch(rf" ?\x00{{1,8}}{_TO}", text[last.end : amount.start]):
            joined[-1] = replace(last, high=amount.high, end=amount.end)
        else:
            joined.append(amount)
    return joined


@lru_cache(maxsize=4096)
def measures(source: str, language: Language) -> tuple[list[Amount], list[Interval]]:
    """Each amount carries the interval that follows it in its sentence, before any other dose."""
    text = plain(source)
    if language == "vi":
        text = re.sub(r"(?<![\d.,])(\d{1,2}) (\d{3})(?= ?(?:mg|microgam|mcg|don vi|iu|ml)\b)", r"\1.\2", text)
    # Each rewrite keeps the text's length, so that places in it are places in the source.
    text = re.sub(r"(between [\d.,]+(?: ?[a-z/]+)?) and (?=\d)", r"\1 -to ", text)
    intervals = _intervals(text, language)
    for interval in intervals:
        text = text[: interval.start] + "\0" * (interval.end - interval.start) + text[interval.end :]
    amounts = [a for match in _AMOUNT.finditer(text) if (a := _amount(match, text, language))]
    amounts = _joined(amounts, text)
    limit = len(text)
    for index in reversed(range(len(amounts))):
        amount, following = amounts[index], amounts[index + 1] if index + 1 < len(amounts) else None
        ordinal = _ORDINAL.search(text, max(0, amount.start - 8), amount.start)
        if following and not ordinal and _ALTERNATIVE.fullmatch(text, amount.end, following.start):
            # "5 or 10 mg daily"
            amount = replace(amount, unit=amount.unit or following.unit)
            if amount.base == following.base:
                amount = replace(amount, interval=following.interval)
        if amount.base in DOSE_UNITS:
            stop = _BREAK.search(text, amount.end, limit)
            own = next(
                (i for i in intervals if amount.end <= i.start < (stop.start() if stop else limit)), None
            )
            amount, limit = replace(amount, interval=own or amount.interval), amount.start
        amounts[index] = amount
    return amounts, intervals


def has_dose(text: str) -> bool:
    return bool(_DOSE.search(text))


def has_time(text: str) -> bool:
    return bool(_TIME.search(text))


_TIME = re.compile(
    rf"(?i)(?:\d|\b(?:{'|'.join(SPELLED_NUMBERS)}|several|few|một|hai|ba|vài))[ -]?"
    r"(?:minute|min\b|hour|hr|day|week|month|year|phút|giờ|tiếng|ngày|tuần|tháng|năm)"
)
_DOSE = re.compile(
    r"(?=[0-9½¼¾⁶oth])(?:[\d½¼¾⁶]|\b(?:one|two|three|half)) ?(?:million |triệu )?"
    r"(?:mg|mcg|[µμ]g|g|grams?|micro\w+|mill?igra\w+"
    r"|nanograms?|ml|meq|mmol|(?:usp |milli)?units?|m?iu|m?ui|đvqt|đơn vị"
    r"|tablets?|caplets?|capsules?|gelcaps?|softgels?|drops?|sprays?|puffs?|teaspoon\w*|viên|gói"
    r"|giọt|ống)\b(?! ?/ ?d?l\b|(?<=ml) ?/ ?(?:min|phút)\b)",
    re.IGNORECASE,
)
