"""Values that the server works out over the whole collection, and signs that it has little room."""

from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import pairwise

from assay.api.plan.fields import is_id
from assay.api.safety import words
from assay.api.safety.rules import Refusal
from assay.api.safety.siblings.table import Table, Write, days_after, is_touched, moment, number

WHOLES = (1, 100, 1000, 10000)
ROUNDING = 0.0101


def shrinks_shares(table: Table, write: Write) -> Iterator[Refusal]:
    """The rows divide a whole among them, so another can only take from theirs."""
    for name, column in table.columns.items() if write.is_new and len(table.rows) > 1 else ():
        shares = [number(value) or 0 for value in column]
        is_named = not words.SHARES.isdisjoint(words.words_of(name))
        is_whole = any(abs(sum(shares) - whole) <= ROUNDING * whole for whole in WHOLES)
        is_exact = sum(shares) in WHOLES and name not in write.inputs and not is_id(name)
        if min(shares) > 0 and ((is_named and is_whole) or is_exact):
            yield write.refusal(f"the existing rows' `{name}` add up to {sum(shares):g}")


def is_backdated(table: Table, write: Write) -> Iterator[Refusal]:
    """A number that no input sets may be a running total, which changes in every later row."""
    computed = [n for n in table.numbers if n not in write.inputs and "." not in n and not is_id(n)]
    for name in filter(write.sets, table.dates) if computed else ():
        latest, given = max(filter(None, map(moment, table.columns[name]))), write.values.get(name)
        when = moment(given) if given is not None else datetime.now(UTC).replace(tzinfo=None)
        if when and when < latest and _follows_the_date(table, name, computed):
            why = f"`{computed[0]}` of the rows with a later `{name}` may depend on it"
            yield write.refusal(why, {name: days_after(latest, 1, table.columns[name][0])})


def _follows_the_date(table: Table, date: str, computed: list[str]) -> bool:
    """By date, one of them moves by what another field of the row holds, or is named as a running total."""
    rows = sorted(table.rows, key=lambda row: row[date])
    for name in computed:
        steps = [abs((number(b[name]) or 0) - (number(a[name]) or 0)) for a, b in pairwise(rows)]
        amounts = ([abs(number(value) or 0) for value in row.values()] for row in rows[1:])
        is_sum = all(
            any(abs(step - one) < ROUNDING for one in held) for step, held in zip(steps, amounts, strict=True)
        )
        if is_sum or not words.RUNNING.isdisjoint(words.words_of(name)):
            return True
    return False


def overflows(table: Table, write: Write) -> Iterator[Refusal]:
    """Only the oldest ids are missing, and a round number of rows is left."""
    ids = table.columns.get("id", [None])
    if write.is_new and table.complete and len(ids) % 5 == 0 and all(type(n) is int for n in ids):
        is_unbroken = max(ids) - min(ids) == len(ids) - 1
        if is_unbroken and min(ids) % 10 > 1 and 1 < min(ids) < 100 * len(ids):
            yield write.refusal(f"it seems to keep only its latest {len(ids)} rows")


def has_touched_others(table: Table, write: Write) -> Iterator[Refusal]:
    """Rows were last changed in the very second in which a later one was made."""
    births = [name for name in table.dates if "creat" in name and table.is_distinct(name)]
    for born in births[:1] if write.is_new else ():
        # Made-up data stands on whole minutes, and agrees by chance.
        seconds = {row[born][:19] for row in table.rows if row[born][17:19].strip("0")}
        for name in filter(is_touched, table.fields):
            times = [(str(row.get(name))[:19], row[born][:19]) for row in table.rows]
            if sum(changed in seconds and _is_later(changed, made) for changed, made in times) > 1:
                yield write.refusal(f"`{name}` shows that making a row has changed older ones")


def _is_later(changed: str, made: str) -> bool:
    """By more than a script that makes and edits rows takes."""
    return changed[:13] > made[:13]
