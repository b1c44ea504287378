"""Keys that the server fills in, with which a create may land on an existing row."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

from assay.api.plan.fields import last_word
from assay.api.safety import words
from assay.api.safety.rules import Refusal, Rule
from assay.api.safety.siblings.table import FEWEST_UNNAMED, Table, Write, days_after

DATE_LENGTH = len("2000-01-01")


def leaves_a_key_to_the_server(table: Table, write: Write) -> Iterator[Refusal]:
    """All rows differ in a field that it leaves out, and that a server fills with a default or the caller."""
    for name in table.fields if write.is_new else ():
        is_left_out = write.values.get(name) is None and table.is_distinct(name)
        if is_left_out and (_is_a_choice(table, write, name) or _is_the_caller(table, write, name)):
            offers = {name: None} if name in write.inputs else {}
            yield write.refusal(f"no two existing rows share `{name}`", offers, Rule.MAY_OVERWRITE)


def falls_on_a_taken_day(table: Table, write: Write) -> Iterator[Refusal]:
    """No two rows are of one day. A date that is left out is today, in any time zone."""
    for name in table.dates if len(table.rows) > 1 else ():
        column = table.columns[name]
        days = {value[:DATE_LENGTH] for value in column}
        is_chosen = write.sets(name) or (write.is_new and _is_filled_with_today(table, write, name))
        if is_chosen and len(days) == len(column) and not days.isdisjoint(_days_of(write.values.get(name))):
            free = days_after(datetime.fromisoformat(min(days)), -1, column[0])
            offers = {name: free} if name in write.inputs else {}
            yield write.refusal(f"no two existing rows share a day in `{name}`", offers, Rule.MAY_OVERWRITE)


def _is_filled_with_today(table: Table, write: Write, name: str) -> bool:
    """A bare date that no input sets, and that is more than a note of when the row was made."""
    return name not in write.inputs and len(table.columns[name][0]) == DATE_LENGTH and "creat" not in name


def _days_of(value: object) -> list[str]:
    now = datetime.now(UTC)
    today = [f"{now + timedelta(hours=hours):%Y-%m-%d}" for hours in (-12, 0, 14)]
    return today if value is None else [str(value)[:DATE_LENGTH]]


def _is_a_choice(table: Table, write: Write, name: str) -> bool:
    """An input for which servers have a default, whether or not the spec gives it."""
    if name not in write.inputs or len(table.rows) == 1:
        return False
    return bool(write.inputs[name].schema.enum) or last_word(name) in words.DEFAULTED


def _is_the_caller(table: Table, write: Write, name: str) -> bool:
    """Each user has one row."""
    said = words.words_of(name)
    is_owner = name not in write.inputs and bool(said & {"user", "owner"}) and said <= {"user", "owner", "id"}
    return is_owner and (write.may_be_upsert or len(table.rows) > FEWEST_UNNAMED)
