"""The ways in which ward staff and parents write a fact, each rewritten as the one that is read."""

import calendar
import re
from collections.abc import Callable

from assay.ask.domains.drugs.lexicon import LISTS
from assay.ask.language.ranges import KILOGRAMS

_CLEARANCES = {"3": "30 - 59", "4": "15 - 29", "5": "< 15"}  # mL/min, by stage
_DECADES = {"fifties": 5, "sixties": 6, "seventies": 7, "eighties": 8, "nineties": 9}
_MONTHS = "|".join(calendar.month_name[1:])
_UNITS = "one|two|three|four|five|six|seven|eight|nine"
_POUNDS = {"st": 14, "stone": 14, "lb": 1, "lbs": 1, "pounds": 1, "oz": 1 / 16, "ounces": 1 / 16}
_NORMAL = {name: bounds for names, bounds in LISTS["normal_results"].items() for name in names.split(", ")}


def _decade(tens: str | int) -> str:
    return f"aged {tens}0 to {tens}9 years"


def _imperial(match: re.Match[str]) -> str:
    unit = match["unit"].lower()
    pounds = int(match["whole"]) * _POUNDS[unit] + int(match["rest"]) * (
        1 if unit[0] == "s" else _POUNDS["oz"]
    )
    return f"{pounds * KILOGRAMS['lb']:.1f} kg"


def _unless_normal(match: re.Match[str]) -> str:
    low, high = _NORMAL[match["test"].lower()]
    return "," if low <= float(match["value"].replace(",", ".")) <= high else match[0]


_REWRITES: dict[str, str | Callable[[re.Match[str]], str]] = {
    r"\b(?:ckd|chronic kidney disease|(?:suy|bệnh) thận(?: mạn)?),? ?(?:stage |giai đoạn |g)?([345])[ab]?\b"
    r"(?! ?(?:y|tuổi|kg))|\bstage ([345])[ab]? (?:ckd|(?:chronic )?kidney disease)": (
        lambda match: f"CrCl {_CLEARANCES[match[1] or match[2]]} mL/min"
    ),
    r"\b(?P<organ>kidneys?|liver)(?: function)? (?:is|are)(?: (?P<how>mild|moderate|severe)ly| a bit| very)? "
    r"(?:impaired|reduced|poor|bad|weak|failing|not (?:good|great))": (
        lambda match: f"{match['how'] or ''} {match['organ'][:6]} disease"
    ),
    rf"\b(?P<test>{'|'.join(_NORMAL)})(?: (?:is|of|was))?[ :=]+(?P<value>\d+(?:[.,]\d+)?)(?:/\d+)?"
    r"(?: ?(?:m(?:eq|mol)/l|ms(?:ec)?|mmhg|bpm)\b)?(?! ?(?:\d|[.,]\d|y|kg|tuổi))": _unless_normal,
    # A figure just before the word that asks counts no doses: "K 2.8 dose?"
    r"(?<!chia )(?<!uống )(?<!dùng )(?<!tiêm )(?<!làm )(?<!thành )(?<![\d.,-])\b(?!1 )"
    r"(\d+(?:[.,]\d+)?) (dose|li[eề]u)\b": r"\1, \2",
    r"\b(?:cao )?1m[4-9]\d?\b": ",",
    r"\bnon-?smoker\b": ", not smoking,",
    r"\b(adult|man|woman|male|female),? ([2-9]\d)\b(?= with\b)": r"\1 aged \2 years",
    r"(?<!creatinine )\bclearance(?: (?:is|was|of|now))* (?=\d)": "CrCl ",
    r"(?:^|(?<=, )|(?<=liều ))t[ĩi]nh m[ạa]ch\b": "đường tĩnh mạch",  # Elsewhere, part of an illness
    r"\bcho (?:con |bé )?t[iíy]\b|\bđang cho bú\b|\bnuôi con bằng sữa mẹ|\b(?:hút|vắt) sữa": "cho con bú",
    r"\bt([12])dm?\b": r"type \1 diabetes",
    r"\bmới (?=\d)": "được ",  # "Only", which without its marks is "every"
    r"(?<=\d) and a half\b": ".5",
    r"\b(?:one|a year) and a half\b(?! (?:tab|cap|tea|hour))(?: years?)?(?: old)?": "18 months old",
    r"\b(?:turns|turning|will be) (\d\d?)\b(?! ?k)(?: years?)?(?: old)?"
    r"(?: (?:next|in|on) (?:a |\d+ )?\w+)?": r"almost \1 years old",
    r"\b(\d+) ?(?:kg|ký|kí|cân) ?(\d)\b"
    r"(?=$|[,.?;]| (?:lạng|liều|thì|uống|bị|dùng|cần)\b)(?: lạng)?": r"\1.\2 kg",
    r"\b(?P<whole>\d+) ?(?P<unit>st|stone|lbs?|pounds) (?P<rest>\d\d?)"
    r"(?: ?(?:lbs?|pounds|oz|ounces)\b|$)": _imperial,
    r"\b(\d\d?)/12\b(?! ?h)": r"\1 months",
    r"\b(\d\d?)/52\b": r"\1 weeks",
    rf"\b((?:twen|thir|for|fif|six|seven|eigh|nine)ty) (?=(?:{_UNITS})\b)": r"\1-",
    r"\b([mf])/?([1-9]\d)\b": r"\2\1",
    r"\bu([2-9])0\b": lambda match: _decade(int(match[1]) - 1),
    rf"\bin (?:her|his|my|their) (?:early |mid |late )?({'|'.join(_DECADES)}|[2-9]0'?s)\b": (
        lambda match: _decade(_DECADES.get(match[1], match[1][0]))
    ),
    # The patient is the mother.
    r"\b(?:nursing|(?:breast ?-?)?feeding) (?:my|her|an?) (?:\w+[ -]){0,3}?"
    r"(?:baby|son|daughter|infant|newborn|old)\b": ("breastfeeding"),
    r"\b(?:trying for|planning) a baby\b": "planning pregnancy",
    r"\b(?:đang|sắp) có em bé": "mang thai",
    r"\b(mẹ|má|bố|ba) (?:của )?(?:bé|cháu)\b": r"\1",
    rf"\bdue (?:in|next) (?:{_MONTHS}|month)\b": "pregnant",
    r"\b(\d{3,5}) ?g(?:rams)?\b(?!/)": lambda match: f"{int(match[1]) / 1000} kg",
    r"\b(\w+) (?:(?:is|was|has been) )?(?<!not )(?:ruled out|excluded)\b": r", not \1,",
    r"\b(?:ca|do|does|wo)n['\u2019]?t(?= (?:take|have|swallow)\b)|\bnil(?= by)": "not",
    r"\b(?:(?:already|been) loaded|(?:after the|no|without(?: a)?) load(?:ing(?: dos\w+)?)?)\b"
    r"|^(?:and )?then(?: what)?\W*$": ("maintenance"),
}
_PATTERNS = [(re.compile(pattern, re.IGNORECASE), plain) for pattern, plain in _REWRITES.items()]


def in_plain_notation(text: str) -> str:
    for pattern, plain in _PATTERNS:
        text = pattern.sub(plain, text)
    return text
