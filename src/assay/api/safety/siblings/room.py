"""Signs that a collection has no room for one more row."""

from collections.abc import Iterator
from datetime import UTC, datetime

from assay.api.generate.suppliers import is_measure
from assay.api.plan.fields import is_id
from assay.api.plan.words import singular
from assay.api.safety import words
from assay.api.safety.rows import Flat
from assay.api.safety.rules import Refusal
from assay.api.safety.siblings.table import FEWEST_UNNAMED, WHOLES, Table, Write, moment, number

ROUNDING = 0.0101
EXACT = 0.0002


def shrinks_shares(table: Table, write: Write) -> Iterator[Refusal]:
    """The rows divide a whole among them, so another can only take from theirs."""
    for name in table.fields if write.is_new else ():
        is_percent = name in write.inputs and write.inputs[name].schema.number("maximum") == 100
        is_named = is_percent or bool(words.words_of(name) & words.SHARES)
        is_divided = sum(bool(number(value)) for value in table.columns[name]) >= FEWEST_UNNAMED
        is_divided &= not (is_id(name) or is_measure(name))
        slack = ROUNDING if is_named else EXACT
        for groups in table.groupings_for(write).values() if is_named or is_divided else ():
            sums = [sum(number(row.get(name)) or 0 for row in group) for group in groups]
            is_whole = any(all(abs(one - whole) <= slack * whole for one in sums) for whole in WHOLES)
            is_whole &= is_named or not all(value in (0, 1) for value in table.columns[name])
            if is_whole and len(groups) < len(table.rows):
                yield write.refusal(f"the existing rows' `{name}` add up to {sums[0]:g}")


def overflows(table: Table, write: Write) -> Iterator[Refusal]:
    """Only the oldest ids are missing, and a round number of rows is left, or far fewer than have gone."""
    ids = table.columns.get("id", [None])
    if write.is_new and table.complete and len(ids) >= FEWEST_UNNAMED and all(type(n) is int for n in ids):
        is_unbroken = max(ids) - min(ids) == len(ids) - 1
        is_cut = len(ids) % 5 == 0 or min(ids) > 3 * len(ids)
        if is_unbroken and is_cut and min(ids) % 10 > 1 and 1 < min(ids) < 100 * len(ids):
            yield write.refusal(f"it seems to keep only its latest {len(ids)} rows")


def sweeps_out(table: Table, write: Write) -> Iterator[Refusal]:
    """A row has expired since the last create, and servers often clear such rows at the next."""
    births = [
        when for name in table.dates if "creat" in name for when in map(moment, table.columns[name]) if when
    ]
    for name in filter(write.is_computed, table.fields) if write.is_new and births else ():
        ends = map(moment, table.columns[name]) if words.words_of(name) & words.EXPIRING else ()
        past = [end for end in ends if end and end < datetime.now(UTC).replace(tzinfo=None)]
        if past and min(past) > max(births):
            yield write.refusal(f"`{name}` of a row has passed since the last was made")


def limits_in(row: Flat, noun: str) -> Iterator[tuple[str, int]]:
    """From `max_notes: 3`, `resource: notes, keep: 3` or `key: note_limit, value: "3"`."""
    labels = [
        value for value in row.values() if isinstance(value, str) and len(value) < 40 and " " not in value
    ]
    for name, value in row.items():
        name = next(iter(labels), name) if name == "value" else name
        said = words.words_of(name)
        is_count = str(value).isdecimal() and not is_measure(" ".join(said - words.LIMITS - {"count"}))
        is_about_them = noun in said or any(singular(label.lower()) == noun for label in labels)
        if is_count and (said - {noun}) & words.LIMITS and is_about_them and int(str(value)[:18]):
            yield name, int(str(value)[:18])
