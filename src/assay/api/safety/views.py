"""A list or a lone record that the watch reads repeatedly, and what differs between two reads."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from assay.api.auth.session import Session
from assay.api.plan import Role, Step
from assay.api.plan.fields import is_name
from assay.api.plan.records import UUID, record
from assay.api.safety import words
from assay.api.safety.changes import MAX_NAMED, Change, changes_between
from assay.api.safety.listing import PAGE_SIZE
from assay.api.safety.proof import NOT_FOUND
from assay.api.safety.reads import Collection, Reads, Send
from assay.api.safety.rows import Flat, flatten, is_key_name
from assay.api.safety.verdicts import Verdicts
from assay.api.state.learning import identity
from assay.api.state.names import RUN_NAME
from assay.api.state.resources import Resources, kind_of
from assay.api.state.store import Account

PAGES = 3  # of each list
SMALL_PAGES = 10  # where those hold less than a page of the usual size


@dataclass(eq=False)
class View:
    """One list, or one lone record such as the settings."""

    collection: Collection
    is_list: bool
    can_vanish: bool  # a row that leaves it was deleted, and did not just grow old
    rows: dict[str, Flat] | None = None  # that existed before the run's writes, as last seen
    viewer: Account | None = None
    volatile: set[str | None] = field(default_factory=set)  # fields that change by themselves
    first_keys: set[str] | None = None  # of all its rows, if the first read was complete
    new: list[str] = field(default_factory=list)  # the keys of rows that have come since, and are no run's
    first_rows: Mapping[str, Flat] = field(default_factory=dict)
    pristine: Mapping[str, Flat] = field(default_factory=dict)  # the same, if read before any write
    size: int = 0
    keyless: list[int] = field(
        default_factory=list
    )  # how many rows had no key of their own, at each whole read
    is_sprouting: bool = False  # the server has made rows in it out of the run's names, which nothing deletes
    pages: int = PAGES
    read_at: float = -math.inf
    writes_before: int = 0  # how many the run had made by then
    noted: list[Change] = field(default_factory=list)  # changes that were tied to no request when seen

    @property
    def lister(self) -> Step:
        return self.collection.read.step

    @property
    def may_have_rows(self) -> bool:
        """Of the run's, or made for it."""
        last = self.collection.last
        return self.is_list and (self.collection.has_ended or bool(last and last.items))


class ViewReader:
    def __init__(self, session: Session, verdicts: Verdicts, reads: Reads) -> None:
        self._session, self._verdicts, self._resources, self._reads = (
            session,
            verdicts,
            verdicts.resources,
            reads,
        )

    def compare(self, view: View, send: Send) -> list[Change]:
        """Read it, and bring what is known of it up to date."""
        now, complete = _read(view, send)
        if now is None:
            view.rows = view.rows or {}
            return []
        if view.rows is None or view.viewer is not self._session.account:
            # Another run's resources come and go.
            view.rows = {key: row for key, row in now.items() if not _is_a_runs(row)}
            view.viewer, view.first_keys = self._session.account, set(now) if complete else None
            view.size, view.first_rows = len(now), dict(view.rows)
            view.pristine = {} if view.writes_before else view.first_rows
            return []
        _note_arrivals(view, now)
        earlier, view.rows = view.rows, {key: now[key] for key in view.rows if key in now}
        changes = [
            change for key, row in view.rows.items() for change in _changes(view, key, earlier[key], row)
        ]
        missing = {key: row for key, row in earlier.items() if key not in now}
        # A feed drops its oldest rows as new ones come, but does not get shorter.
        has_shrunk, view.size = len(now) < view.size, len(now)
        if complete:
            gone = list(missing) if view.can_vanish or has_shrunk else []
        elif view.can_vanish and view.collection.last and view.collection.last.first:
            # They may only have moved past the rows that were read.
            gone = [key for key in list(missing)[:MAX_NAMED] if self._is_gone(view, missing[key], send)]
        else:
            gone, view.rows = [], view.rows | missing
        changes += [Change(view.lister.operation.label, key, None, missing[key]) for key in gone]
        return [replace(change, names=_names(earlier[change.row])) for change in changes]

    def _is_gone(self, view: View, row: Flat, send: Send) -> bool:
        readers = [s for s in self._resources.at((*view.lister.shape, "{}")) if s.operation.method == "GET"]
        answers = (
            self._reads.row(reader, view.collection, row, send) for reader in self._verdicts.reads(readers)
        )
        is_by_id = type(row.get("id")) is int or UUID.fullmatch(str(row.get("id")))
        return bool(is_by_id) and any(answer and answer.status in NOT_FOUND for answer in answers)


def _note_arrivals(view: View, now: Mapping[str, Flat]) -> None:
    arrived = {k: row for k, row in now.items() if view.first_keys is not None and k not in view.first_keys}
    view.new = [key for key, row in arrived.items() if _is_news(row, in_feed=not view.can_vanish)]
    is_named = any(RUN_NAME.match(str(row.get("name", key)).lower()) for key, row in arrived.items())
    view.is_sprouting |= is_named and not view.can_vanish


def _changes(view: View, key: str, before: Flat, now: Flat) -> list[Change]:
    if before == now:
        return []
    steady = {name: value for name, value in before.items() if name not in view.volatile}
    now = {name: value for name, value in now.items() if name not in view.volatile}
    return changes_between(view.lister.operation.label, key, steady, now, view.pristine.get(key))


def _read(view: View, send: Send) -> tuple[dict[str, Flat] | None, bool]:
    read = view.collection.read
    if not view.is_list:
        exchange = read.get(read.draft.request, send, None)
        is_record = exchange and exchange.ok and isinstance(exchange.json, dict)
        return {"it": flatten(exchange.json, read.step.noun)} if exchange and is_record else None, False
    rows = view.collection.rows(send, pages=view.pages)
    if view.pages == rows.pages == PAGES and not rows.complete and len(rows.items) < PAGE_SIZE:
        view.pages = SMALL_PAGES
        rows = view.collection.rows(send, pages=view.pages)
    keys = [row_key(item, read.step) for item in rows.items]
    counts = Counter(keys)
    found: dict[str, Flat] = {
        key: flat for key, flat in zip(keys, rows.flat, strict=True) if key and counts[key] == 1
    }
    view.keyless += [len(keys) - len(found)] * rows.complete
    return found if rows.first else None, rows.complete and len(found) == len(keys)


def _names(row: Flat) -> set[str]:
    return {value for name, value in row.items() if isinstance(value, str) and value and is_name(name)}


def is_feed(lister: Step, resources: Resources) -> bool:
    """It only tells of what happened. Events that can be deleted are data."""
    can_be_deleted = any(step.role is Role.DELETE for step in resources.at((*lister.shape, "{}")))
    return not can_be_deleted and any(words.words_of(segment) & words.FEEDS for segment in lister.shape)


def is_filled_by_server(lister: Step, resources: Resources) -> bool:
    """No create adds to it, and it is no log: what stands there has been put there by the server."""
    is_other_view = kind_of(lister)[-1:] in resources.made_nouns
    return (
        lister.lists
        and not is_feed(lister, resources)
        and not is_other_view
        and not resources.creators(lister)
    )


def row_key(item: Any, lister: Step) -> str | None:
    fields = record(item, lister.noun)
    names = (value for path, value in fields.items() if len(path) == 1 and is_key_name(path[0]))
    key = own_id if (own_id := identity(fields, kind_of(lister))) is not None else next(names, None)
    return None if key is None else str(key)


def _is_news(row: Flat, *, in_feed: bool) -> bool:
    """Not a run's own row, nor a line about one in a log."""
    is_named = any("." not in name and RUN_NAME.match(str(value)) for name, value in row.items())
    return not is_named and not (in_feed and RUN_NAME.search(str(row)))


def _is_a_runs(row: Flat) -> bool:
    return any(
        isinstance(value, str) and RUN_NAME.search(value) for name, value in row.items() if "." not in name
    )
