"""Whether a write ties its row to an existing one in another list, which the server may then change.

Only a row that holds nothing but names, as in a table of countries, has nothing to change.
"""

from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any

from assay.api.plan.fields import IDS, PROSE, is_id, last_word
from assay.api.plan.records import UUID
from assay.api.safety import words
from assay.api.safety.rows import (
    Flat,
    field_name,
    holder_of,
    is_caller_name,
    is_key_name,
    is_tally,
)
from assay.api.safety.rules import Refusal, Rule
from assay.api.safety.siblings.table import Table, Write, moment, number
from assay.api.safety.wire import Value


@dataclass(eq=False)
class OtherList:
    label: str
    noun: str
    rows: Sequence[Flat]
    kept: Set[str] = frozenset()  # the fields that the server alone sets
    chosen: Set[str] = frozenset()  # the words for what its clients choose, as `room` is for `room_id`

    @cached_property
    def table(self) -> Table:
        return Table(self.rows, complete=False)

    @cached_property
    def keys(self) -> dict[str, set[str]]:
        """The values of each field in which all its rows differ."""
        table, is_alone = self.table, len(self.rows) == 1
        found = {
            name: column
            for name, column in table.columns.items()
            if "." not in name and table.is_distinct(name)
        }
        return {
            name: set(map(_text, column))
            for name, column in found.items()
            if all(_may_be_key(name, value, is_alone=is_alone) for value in column)
        }

    @cached_property
    def state(self) -> list[str]:
        """The fields that are more than a row's names and the record of its making."""
        return [name for name in self.table.fields if not _is_fixed(name)]

    @cached_property
    def has_amount(self) -> bool:
        numbers = (n for n in self.state if all(number(v) is not None for v in self.table.columns[n]))
        return any(not (is_id(name) or is_tally(name)) for name in numbers)

    def is_named_by(self, field: str) -> bool:
        said = words.words_of(field)
        return self.noun in said and all(is_id(word) or is_key_name(word) for word in said - {self.noun})


def _is_fixed(name: str) -> bool:
    is_stamp = bool(words.words_of(name) & {"created", "updated", "modified"})
    return name in PROSE or name in IDS or is_key_name(name) or is_stamp


def _may_be_key(name: str, value: Any, *, is_alone: bool) -> bool:
    is_named = is_id(name) or is_key_name(name)
    return is_named if is_alone or not isinstance(value, str) else not moment(value) and number(value) is None


def _text(value: Any) -> str:
    return str(value).lower()


def named_rows(values: Sequence[Value], lists: Sequence[OtherList]) -> Iterator[Refusal]:
    """Whatever the source of the value: an example, a choice, a default or the server's own advice."""
    for value in values:
        for other in lists if type(value.value) in (str, int) else ():
            fields = [name for name, keys in other.keys.items() if _text(value.value) in keys]
            # A nested record may be stored over the row that it names.
            is_nested = len(value.slot[1]) > 1 and other.noun in words.words_of(value.slot[1][-2])
            if fields and (other.state or is_nested) and _may_refer(value, other, fields):
                why = f"`{value.name}` names a row of {other.label}"
                yield Refusal(Rule.FOREIGN_ID, [value.slot], why)


def _may_refer(value: Value, other: OtherList, fields: list[str]) -> bool:
    """Small numbers and states are alike by chance, so a name or the other choices must agree as well."""
    is_named = other.noun in words.words_of(" ".join(value.slot[1][-2:]))
    if type(value.value) is int:
        return other.is_named_by(" ".join(value.slot[1][-2:]))
    choices = set(map(_text, value.choices))
    is_state = all(last_word(field) in ("status", "state") for field in fields)
    return is_named or (
        not is_state and any(2 * len(choices & other.keys[f]) >= len(choices) for f in fields)
    )


def matched_rows(noun: str, values: Sequence[Value], lists: Sequence[OtherList]) -> Iterator[Refusal]:
    """A rule or a discount applies to the rows of another list that match it in a field of the same name."""
    conditions = [
        value for value in values if not _is_fixed(value.name) and not isinstance(value.value, bool)
    ]
    for value, other in product(conditions, lists) if noun in words.RULE_KINDS else ():
        if any(field_name(value.slot[1][-1:], ()) in row for row in other.rows[:1]):
            yield Refusal(
                Rule.DISPLACES, [value.slot], f"it may apply to the rows of {other.label} by `{value.name}`"
            )


def chosen_rows(table: Table, write: Write, lists: Sequence[OtherList]) -> Iterator[Refusal]:
    """Existing rows refer to another list, and this one leaves the choice to the server."""
    given = {holder_of(name) for name, v in write.values.items() if v is not None}
    for name, column in table.columns.items() if write.is_new else ():
        holder = holder_of(name)
        is_caller = is_caller_name(holder) or not words.words_of(name).isdisjoint(
            {"by", "creator", "username"}
        )
        # A client may leave a reference out. A server leaves it out when it finds no row to take.
        column = [value for value in column if value is not None or not write.is_computed(name)]
        if holder in given or name == "id" or is_caller or not column or None in column:
            continue
        for other in lists:
            is_given = any(other.noun in words.words_of(field) for field in given)
            if (
                other.state
                and not (is_given or shows_the_same(table, other, name))
                and _is_taken_from(other, name, column)
            ):
                offers: Mapping[str, Any] = dict.fromkeys(
                    write.inputs.keys() & {name, holder, f"{holder}_id"}
                )
                why = f"the server would choose a row of {other.label} for `{name}`"
                yield write.refusal(why, offers, Rule.FOREIGN_ID)


def shows_the_same(table: Table, other: OtherList, name: str) -> bool:
    """It is another view of these rows, as the starred repositories are of all."""
    if name not in table.columns:
        return False
    own = {str(row["id"]): row.get(name) for row in table.rows if "id" in row}
    same = [own[key] == row.get(name, ...) for row in other.rows if (key := str(row.get("id"))) in own]
    return bool(same) and all(same)


def _is_taken_from(other: OtherList, name: str, column: list[Any]) -> bool:
    """One that all rows share is their tenant, unless it has an amount to draw on."""
    held = set(map(_text, column))
    is_word = all(isinstance(value, str) and not UUID.fullmatch(value) for value in column)
    joined = (
        [keys for keys in other.keys.values() if held <= keys] if is_word or other.is_named_by(name) else []
    )
    is_from_a_pool = len(held) == len(column) and any(held < keys for keys in joined)
    return bool(joined) and (is_from_a_pool or other.has_amount or 1 < len(held) < len(column))
