"""Rows that each cover a range of dates, hours or numbers, and never overlap."""

import math
import re
from collections.abc import Iterator
from datetime import datetime
from functools import lru_cache
from itertools import pairwise, permutations
from typing import Any

from assay.api.plan.fields import is_id
from assay.api.safety.rows import Flat
from assay.api.safety.rules import Refusal
from assay.api.safety.siblings.table import FEWEST_UNNAMED, Table, Write, days_after, moment, number

CLEAR_DAYS = 30

_HOUR = re.compile(r"(\d\d):(\d\d)(?::\d\d)?")

Range = tuple[float, float]


def overlaps(table: Table, write: Write) -> Iterator[Refusal]:
    for start, end in _bounds(table, tuple(name for name in write.inputs if name in table.columns)):
        if write.values.keys().isdisjoint((start, end)):
            continue
        ranges, (begins, ends) = _ranges(table.rows, start, end), _range(write.values, start, end)
        if not table.complete or any(a <= ends and begins <= b for a, b in ranges):
            why = f"existing rows do not overlap between `{start}` and `{end}`"
            yield write.refusal(
                why, {name: _past(table, start, end, step) for step, name in enumerate((start, end))}
            )


@lru_cache(maxsize=256)
def _bounds(table: Table, inputs: tuple[str, ...]) -> list[tuple[str, str]]:
    """Pairs of fields between which no two rows, or no two of one group, overlap."""
    scales = {name: _scale(table.columns[name]) for name in inputs if not is_id(name)}
    pairs = [(a, b) for a, b in permutations(scales, 2) if scales[a] and scales[a] == scales[b]]
    return [
        (start, end)
        for start, end in pairs
        if any(
            all(_are_apart(_ranges(group, start, end)) for group in groups)
            and (scales[start] != "number" or max(map(len, groups)) >= FEWEST_UNNAMED)
            for groups in table.groupings.values()
        )
    ]


def _scale(column: list[Any]) -> str | None:
    scales = {
        "date"
        if moment(v)
        else "number"
        if number(v) is not None
        else "hour"
        if _HOUR.fullmatch(str(v))
        else None
        for v in column
        if v is not None
    }
    return scales.pop() if len(scales) == 1 else None


def _are_apart(ranges: list[Range]) -> bool:
    return all(a <= b for a, b in ranges) and all(b <= c for (_, b), (c, _) in pairwise(sorted(ranges)))


def _ranges(rows: list[Flat], start: str, end: str) -> list[Range]:
    return [_range(row, start, end) for row in rows if row.get(start) is not None]


def _range(row: Flat, start: str, end: str) -> Range:
    return _point(row.get(start), -math.inf), _point(row.get(end), math.inf)


def _point(value: Any, otherwise: float) -> float:
    if when := moment(value):
        return (when - datetime.min).total_seconds()
    if hour := _HOUR.fullmatch(str(value)):
        return 60 * int(hour[1]) + int(hour[2])
    return otherwise if (found := number(value)) is None else found


def _past(table: Table, start: str, end: str, step: int) -> Any:
    """A value outside all ranges, if one can be told."""
    values = [value for name in (start, end) for value in table.columns[name] if value is not None]
    if not table.complete:
        return None
    if dates := list(filter(None, map(moment, values))):
        like = next(filter(None, table.columns[(start, end)[step]]))
        if None in table.columns[end]:  # One is still going on.
            return days_after(min(dates), step - CLEAR_DAYS, like)
        return days_after(max(dates), CLEAR_DAYS + step, like)
    return max(values) + 1 + step if all(type(value) in (int, float) for value in values) else None
