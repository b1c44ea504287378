"""Dates and times written the way a description shows: YYYY-Www, DD/MM/YYYY, HH:MM-HH:MM."""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta

from assay.api.generate.samples import moments

_PART = r"(?:YYYY|YY|MM|DD|HH|SS|Www|WW|Q[nq]|yyyy|dd|hh|mm|ss)"
_MASK = re.compile(rf"(?<!\w){_PART}(?:[-/.:T _]?{_PART})+Z?(?!\w)")
_CODES = {"yyyy": "%Y", "yy": "%y", "mm": "%m", "dd": "%d", "hh": "%H", "ss": "%S", "www": "W%V", "ww": "%V"}


def masked(name: str, description: str) -> Iterator[str]:
    if found := _MASK.search(description[:500]):
        yield from (_filled(found[0], at.replace(hour=9)) for at in moments(name))


def _filled(mask: str, at: datetime) -> str:
    seen: set[str] = set()
    last = ""

    def fill(part: re.Match[str]) -> str:
        nonlocal at, last
        word = part[0].lower()
        code = "%M" if (last, word) == ("hh", "mm") else _CODES.get(word, "Q1")
        if code in seen:  # The second of a range.
            at += timedelta(hours=1) if code == "%H" else timedelta(days=1)
            seen.clear()
        seen.add(code)
        last = word
        return at.strftime(code)

    return re.sub(_PART, fill, mask)
