"""What differs between two reads of a row, less what only follows the clock or the run's own rows."""

from collections.abc import Sequence, Set
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

from assay.api.plan.fields import is_id
from assay.api.plan.records import UUID
from assay.api.safety import words
from assay.api.safety.rows import Flat, flatten, is_tally
from assay.api.safety.siblings.table import EPOCH, is_touched, moment, number
from assay.api.state.names import RUN_NAME
from assay.deferred import regex
from assay.evidence.secrets import may_hold_secret

MAX_NAMED = 5

_RELATIVE = regex(r"\bago$|^now$")
MOMENT = regex(rf"\d{{4}}-\d\d-\d\d[T ]\d\d:\d\d|{_RELATIVE.pattern}")


@dataclass(frozen=True)
class Change:
    where: str
    row: str
    field: str | None  # None: the row is gone
    before: Any
    after: Any = None
    names: Set[str] = frozenset()  # by which a request could have meant the row

    def __str__(self) -> str:
        if self.field is None:
            values = {n: _shown(n, v) for n, v in self.before.items() if not isinstance(v, list)}
            return f"{self.where}: {self.row} is gone; it held {values}"
        was, now = _shown(self.field, self.before), _shown(self.field, self.after)
        return f"{self.where}: `{self.field}` of {self.row} was {was!r} and is {now!r}"


def _shown(name: str, value: Any) -> Any:
    return "..." if may_hold_secret(name) else str(value)[:80] if isinstance(value, str | list) else value


def changes_between(
    where: str, key: str, before: Flat, after: Flat, first: Flat | None = None
) -> list[Change]:
    """If the row has changed, all that differs in it. `first`: the row before any of the run's writes."""
    changes, first = [], first or {}
    # Some servers leave out a field that is empty.
    added = {name: None for name in after if "." not in name and name not in before}
    for name, old in {**before, **added}.items():
        # An empty reference may have become a nested record.
        new = after.get(name, after.get(f"{name}.id") if old is None else None)
        if isinstance(old, list):
            is_changed = _members_differ(old, new if isinstance(new, list) else [], first.get(name))
        else:
            is_changed = new != old and not isinstance(new, list)
        changes += [Change(where, key, name, old, new)] * is_changed
    return [] if all(is_follower(change, first) for change in changes) else changes


def is_follower(change: Change, first: Flat) -> bool:
    if change.field is None:
        return False
    # A row with no id that holds totals is a line of a report.
    is_summary = bool(first) and not any(map(is_id, first)) and words.words_of(change.field) & words.SUMS
    follows = _follows(change.field, change.before, change.after) and not _has_fallen(change, first)
    return bool(is_summary) or follows


def _has_fallen(change: Change, first: Flat) -> bool:
    """The run's own rows can only add to a count. What falls has been used up."""
    name, now = str(change.field), number(change.after)
    earlier = [one for one in map(number, (first.get(name), change.before)) if one is not None]
    is_count = is_tally(name) or name.endswith("s") or "duration" in name
    return is_count and not is_touched(name) and now is not None and len(earlier) == 2 and now < min(earlier)


def _members_differ(old: list[Any], new: list[Any], first: Any) -> bool:
    """The run's own come and go, and a number may be the id of one unless it was there from the first."""
    known = first if isinstance(first, list) else []
    members = [
        one for one in old if not RUN_NAME.search(str(one)) and (not isinstance(one, int) or one in known)
    ]
    records = {
        one["id"]: flatten(one, ())
        for one in new
        if isinstance(one, dict) and type(one.get("id")) in (str, int)
    }

    def is_changed(member: Any) -> bool:
        if not isinstance(member, dict):
            return isinstance(member, str | int) and member not in new
        now = records.get(member["id"]) if type(member.get("id")) in (str, int) else None
        return now is not None and bool(changes_between("", "", flatten(member, ()), now))

    gained = (one for one in new if isinstance(one, str) and one not in old and not one.isdecimal())
    is_marked = any(not (RUN_NAME.search(one.lower()) or UUID.search(one) or "/" in one) for one in gained)
    return len(new) < len(members) or is_marked or any(map(is_changed, members))


def _follows(name: str, old: Any, new: Any) -> bool:
    """Counters and timestamps follow the clock and other rows, as does a mention of the run's resources."""
    said = words.words_of(name)
    if _RELATIVE.search(str(old)) or (isinstance(old, str) and RUN_NAME.search(old)):
        return True
    if said & words.TOUCHING and (_is_a_time(new) or "by" in said):
        return True
    if MOMENT.search(str(old)):
        # A time of last use moves on to now. The start or end of something is data.
        return _is_now(new) and str(new) > str(old) and not said & (words.STARTS | words.ENDS)
    # No counter is a switch or below zero, and a field that was empty is a state.
    if (
        isinstance(old, bool)
        or (number(old) or 0) < 0
        or (old is None and "." not in name and not is_tally(name))
    ):
        return False
    is_plural = type(old) is int and type(new) is int and name.endswith("s") and not name.endswith("status")
    return bool(said & words.FOLLOWING) or is_plural or ("." in name and not old)


def _is_a_time(value: Any) -> bool:
    return MOMENT.search(str(value)) is not None or (number(value) or 0) >= EPOCH


def _is_now(value: Any) -> bool:
    """In any time zone."""
    when = moment(value)
    return when is not None and abs(when - datetime.now(UTC).replace(tzinfo=None)) < timedelta(days=1)


def listed(changes: Sequence[Change], most: int = MAX_NAMED) -> str:
    more = f"; and {len(changes) - most} more" if len(changes) > most else ""
    return "; ".join(map(str, changes[:most])) + more
