"""Records as flat fields, so that a request, a read and a row of a list can be compared."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any

from assay.api.generate.suppliers import is_measure
from assay.api.plan.fields import is_id, is_name, last_word
from assay.api.plan.records import ENVELOPES
from assay.api.plan.words import Words, canonical, singular, split, squash
from assay.api.safety import words

MAX_DEPTH = 4

Flat = Mapping[str, Any]

_TO_THE_SECOND = re.compile(r"(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d:\d\d)(?:\.\d+)?(?:Z|\+00:?00)?")
_NOT_PLAIN = re.compile(r"[\W_]+")


def plain(value: Any) -> str:
    """What is left of a value however a server normalises it."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, str) and (moment := _TO_THE_SECOND.fullmatch(value)):
        value = moment[1] + moment[2]
    return _NOT_PLAIN.sub("", value).lower() if isinstance(value, str) else str(value)


@lru_cache(maxsize=16384)
def field_name(path: tuple[str, ...], noun: Words) -> str:
    """`data.attributes.firstName` and `user.first_name` are both `first_name`."""
    names = [split(name) for name in path]
    wrappers = ENVELOPES | {"attributes", "metadata", "info", *canonical(noun)[-1:]}
    while len(names) > 1 and "".join(names[0][-1:]) in wrappers:
        del names[0]
    return ".".join("_".join(name) for name in names)


def flatten(record: Any, noun: Words) -> dict[str, Any]:
    """Lists are kept whole. Where an envelope and its content share a name, the envelope's value stands."""
    flat: dict[str, Any] = {}
    level: list[tuple[tuple[str, ...], Any]] = [
        ((), record if isinstance(record, dict) else {"name": record})
    ]
    for path, holder in level:
        for key, value in holder.items():
            if not isinstance(value, dict):
                flat.setdefault(field_name((*path, key), noun), value)
            elif len(path) < MAX_DEPTH - 1:
                level.append(((*path, key), value))
    return flat


def is_key_name(name: str) -> bool:
    return is_name(name) or last_word(name) in words.IDENTIFYING


def is_caller_name(name: str) -> bool:
    return words.words_of(name) - {"id"} in ({"user"}, {"owner"}, {"author"})


def is_person_name(name: str) -> bool:
    return bool(words.words_of(name) & (words.PEOPLE | {"by", "creator"}))


def holder_of(name: str) -> str:
    """`room`, `room_id`, `room_name` and `room.number` tell of one reference."""
    first = name.partition(".")[0]
    return first.rpartition("_")[0] or first if is_id(first) or is_name(first) else first


def is_position_name(name: str) -> bool:
    return last_word(name) == "order" or not words.POSITIONS.isdisjoint(words.words_of(name))


def is_tally(name: str) -> bool:
    """It counts what belongs to its row, as `comment_count` and `likes` do."""
    is_unit = is_measure(name.removeprefix("total")) or is_id(name)
    is_plural = name.endswith("s") and last_word(name) != split(name)[-1] and not is_unit
    is_number_of = last_word(name) == "number" and any(singular(word) != word for word in split(name))
    return is_plural or is_number_of or not words.words_of(name).isdisjoint({"count", "counter", "num"})


@lru_cache(maxsize=16384)
def is_read_mark(name: str) -> bool:
    said = words.words_of(name)
    is_allowance = said & words.ALLOWANCES and said & words.READINGS
    return squash(name) in words.READ_MARKS or bool(is_allowance or said & words.READ_TRACES)


def is_read_state(name: str, value: Any) -> bool:
    """A status of "new", and "unread" in any field."""
    state = str(value).lower()
    return state in words.READ_STATES and (last_word(name) in words.STATE_FIELDS or state.startswith("un"))


def name_of(fields: Mapping[str, Any]) -> str:
    """A few of its values by which a person can find it."""
    keys = sorted(
        fields,
        key=lambda name: (not is_name(name), not is_id(name), name.lower() != "id", not is_key_name(name)),
    )
    filled = [name for name in keys if fields[name] not in ("", None)]
    shown = [*filled[:1], *sorted(filled[1:], key=lambda name: name.lower() != "id")[:1]]
    # A bare number could be taken for the id of another's row.
    labels = {
        name: f"{name} " * (not isinstance(fields[name], str) or fields[name].isdecimal()) for name in shown
    }
    return ", ".join(dict.fromkeys(f"{labels[name]}{str(fields[name])[:80]}" for name in shown))


def holding(rows: Sequence[Flat], field: str, value: Any) -> Iterator[Flat]:
    wanted = plain(value)
    return (row for row in rows if field in row and plain(row[field]) == wanted)
