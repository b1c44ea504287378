"""Keys that the server fills in, with which a create may land on an existing row."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

from assay.api.plan.fields import last_word
from assay.api.safety import words
from assay.api.safety.rules import Refusal, Rule
from assay.api.safety.siblings.table import FEWEST_UNNAMED, Table, Write, moment

DATE_LENGTH = len("2000-01-01")


def leaves_a_key_to_the_server(table: Table, write: Write) -> Iterator[Refusal]:
    """All rows differ in a field that it leaves out, and that a server fills with today or the caller."""
    for name in table.fields if write.is_new else ():
        if write.values.get(name) is not None or not table.is_distinct(name):
            continue
        if (
            _holds_today(table, name)
            or _is_a_choice(table, write, name)
            or _is_the_caller(table, write, name)
        ):
            offers = {name: None} if name in write.inputs else {}
            yield write.refusal(f"no two existing rows share `{name}`", offers, Rule.MAY_OVERWRITE)


def _holds_today(table: Table, name: str) -> bool:
    """In any time zone."""
    now, column = datetime.now(UTC).replace(tzinfo=None), table.columns[name]
    days = [day for value in column if (day := moment(value)) and len(value) == DATE_LENGTH]
    return (
        len(days) == len(column)
        and any(abs(now - day) < timedelta(days=1.6) for day in days)
        and len(days) > 1
    )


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
