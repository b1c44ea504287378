"""What a create leaves to the server or dates near to others, so that it may land on an existing row."""

from collections.abc import Iterator
from datetime import UTC, date, datetime, time, timedelta
from itertools import pairwise

from assay.api.generate.suppliers import is_measure
from assay.api.plan.fields import is_id, last_word
from assay.api.safety import words
from assay.api.safety.rows import is_caller_name, is_key_name, is_position_name, is_tally
from assay.api.safety.rules import Refusal, Rule
from assay.api.safety.siblings.table import EPOCH, FEWEST_UNNAMED, Table, Write, days_after, moment, number

DATE_LENGTH = len("2000-01-01")
LONGEST_PERIOD = 366  # days


def leaves_a_key_to_the_server(table: Table, write: Write) -> Iterator[Refusal]:
    """All rows differ in a field that it leaves out, and that a server fills with a default or the caller."""
    for name in table.fields if write.is_new else ():
        is_left_out = write.values.get(name) is None and table.is_distinct(name)
        if is_left_out and (_is_a_choice(table, write, name) or _is_the_caller(table, write, name)):
            offers = {name: None} if name in write.inputs else {}
            yield write.refusal(f"no two existing rows share `{name}`", offers, Rule.MAY_OVERWRITE)


def leaves_out_what_rows_have(table: Table, write: Write) -> Iterator[Refusal]:
    """No rows show what the server does without this number. It may start a timer, or put the row first."""
    for name, item in write.inputs.items() if write.is_whole else ():
        column = table.columns.get(name, [])
        is_time = any((number(value) or 0) >= EPOCH for value in column)
        is_named = is_measure(name) or is_position_name(name)
        is_amount = item.schema.type in ("integer", "number") and (is_named or is_time)
        is_usual = column.count(None) < min(2, len(column) - 1)
        is_a_default = (
            len(column) > 1 and column.count(column[0]) == len(column) and not is_position_name(name)
        )
        if is_amount and is_usual and not is_a_default and not is_id(name) and write.number(name) is None:
            yield write.refusal(
                f"existing rows do not show what it means to leave out `{name}`", {name: None}
            )


def falls_in_a_taken_period(table: Table, write: Write) -> Iterator[Refusal]:
    """A server may keep one row a day, week or month. So a date keeps as clear of them as they do."""
    for name in (name for name in table.dates if write.sets(name) or _is_bare_date(table, write, name)):
        days = sorted({when.date() for when in map(moment, table.columns[name]) if when})
        period = min(min(((b - a).days for a, b in pairwise(days)), default=1), LONGEST_PERIOD)
        wanted = _days_of(write.values.get(name))
        if write.sets(name) and any(abs(day - one).days < period for day in days for one in wanted):
            # After them all, unless they lie in the past, as dates of birth must.
            is_past = days[-1] <= datetime.now(UTC).date()
            start, step = (days[0], -period - 3) if is_past else (days[-1], period + 3)
            free = days_after(datetime.combine(start, time()), step, table.columns[name][0])
            yield write.refusal(
                f"an existing row has a `{name}` near to that", {name: free}, Rule.MAY_OVERWRITE
            )
        elif not write.sets(name) and not set(wanted).isdisjoint(days) and _is_once_a_day(table, write, name):
            yield write.refusal(f"no two existing rows share a day in `{name}`", rule=Rule.MAY_OVERWRITE)


def _is_bare_date(table: Table, write: Write, name: str) -> bool:
    """One that no input sets, and that is more than a note of when the row was made."""
    is_bare = len(table.columns[name][0]) == DATE_LENGTH and "creat" not in name
    return write.is_new and is_bare and name not in write.inputs


def _is_once_a_day(table: Table, write: Write, name: str) -> bool:
    groupings = (groups for per, groups in table.groupings_for(write).items() if name not in per)
    return any(
        all(len({row[name] for row in group}) == len(group) for group in groups) for groups in groupings
    )


def _days_of(value: object) -> list[date]:
    """What is no date, a server may read as today, in any time zone."""
    if when := moment(value):
        return [when.date()]
    return [(datetime.now(UTC) + timedelta(hours=hours)).date() for hours in (-12, 0, 14)]


def _is_a_choice(table: Table, write: Write, name: str) -> bool:
    """An input for which servers have a default, whether or not the spec gives it."""
    if name not in write.inputs or len(table.rows) == 1:
        return False
    is_slot = write.inputs[name].schema.type == "integer" and is_key_name(name)
    return bool(write.inputs[name].schema.enum) or is_slot or last_word(name) in words.DEFAULTED


def _is_the_caller(table: Table, write: Write, name: str) -> bool:
    """Each user has one row."""
    is_owner = name not in write.inputs and is_caller_name(name) and not is_tally(name)
    return is_owner and (write.may_be_upsert or len(table.rows) > FEWEST_UNNAMED)
