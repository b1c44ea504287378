"""The watch on existing data: what was there before the run's writes is read again after them."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from typing import Any

from assay.api.auth.session import Session
from assay.api.http.budget import Budget, Stop
from assay.api.http.exchange import Exchange
from assay.api.options import Options
from assay.api.plan import Role, Step
from assay.api.plan.fields import is_name
from assay.api.plan.records import UUID, record
from assay.api.plan.words import Words
from assay.api.safety import words
from assay.api.safety.changes import MAX_NAMED, Change, changes_between, is_follower, listed
from assay.api.safety.effects import row_fields
from assay.api.safety.joins import OtherList
from assay.api.safety.listing import MAX_PAGES, PAGE_SIZE, Listing
from assay.api.safety.proof import NOT_FOUND
from assay.api.safety.reads import Collection, Reads, Send
from assay.api.safety.rows import Flat, flatten, is_key_name, is_position_name
from assay.api.safety.siblings.room import limits_in
from assay.api.safety.verdicts import Verdicts
from assay.api.state.learning import identity
from assay.api.state.names import RUN_NAME
from assay.api.state.resources import Resources, kind_of
from assay.api.state.store import Account, Instance

PAGES = 3  # of each list
SMALL_PAGES = 10  # where those hold less than a page of the usual size
FEW_VIEWS = 8  # With no more than these, all are neighbours of every write.
MAX_BLAMED = 3 * PAGE_SIZE  # changes whose earlier values are given, so that they can be put back
FRESH_SECONDS = 2.0
QUIET_SECONDS = 1.5  # within which what changes by itself is expected to change again


class DataChanged(Stop):
    pass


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
    pages: int = PAGES
    read_at: float = -math.inf
    writes_before: int = 0  # how many the run had made by then
    noted: list[Change] = field(default_factory=list)  # changes that were tied to no request when seen


@dataclass
class Bracket:
    """The views that were read just before a write."""

    views: Mapping[View, int]  # with how many changes had been noted in each
    writes_before: int


class Watch:
    def __init__(
        self, options: Options, budget: Budget, session: Session, verdicts: Verdicts, reads: Reads
    ) -> None:
        self._options, self._budget, self._session = options, budget, session
        self._verdicts, self._resources, self._reads = verdicts, verdicts.resources, reads
        self._views: dict[Collection, View] = {}
        self._begun = False
        self._cut_short: list[str] = []
        self._lists: dict[View, OtherList] = {}
        self._limits: dict[Words, tuple[str, int] | None] = {}
        self.writes: list[Exchange] = []  # that succeeded, or may have
        self._last_reads: dict[tuple[str, str], Exchange] = {}  # of others' rows, by their list and key
        self.unexplained: list[Change] = []
        self._blamed: Sequence[Change] = ()
        # The lists in which the server has made rows out of the run's names, which nothing deletes.
        self.sprouting: set[Step] = set()
        self.culprit: Step | None = None

    def begin(self, send: Send) -> bool:
        """Read all that needs no key, before the first write. False if that has been done."""
        if self._begun:
            return False
        self._begun = True
        steps = [s for s in self._verdicts.reads(self._resources.steps) if not s.keys and self._is_data(s)]
        if self._budget.affords(8 * len(steps)):
            views = [self._view(found) for step in steps if (found := self._reads.collection(step, ()))]
            views += [
                self._view(found) for step in steps if step.lists and (found := self._reads.hidden(step))
            ]
            with self._budget.workers.alone():
                self._budget.workers.map(lambda view: self._compare(view, send), views)
        return True

    def _is_data(self, step: Step) -> bool:
        if step.operation.broken or any(item.required and len(item.schema.enum) != 1 for item in step.fields):
            return False
        is_written = any(other.role is not Role.READ for other in self._resources.at(step.shape))
        is_settings = not (words.GOVERNING | words.LIMITS).isdisjoint(
            words.words_of("".join(step.shape[-1:]))
        )
        has_holdings = any(words.words_of(name) & words.HOLDINGS for name in row_fields(step))
        return step.lists or ((is_written or is_settings or has_holdings) and step.operation.method == "GET")

    def _view(self, collection: Collection) -> View:
        if collection not in self._views:
            step = collection.read.step
            items = self._resources.at((*step.shape, "{}"))
            can_vanish = bool(self._resources.creators(step)) or any(s.role is not Role.READ for s in items)
            self._views[collection] = View(collection, step.lists, can_vanish)
        return self._views[collection]

    @property
    def cost(self) -> int:
        """Requests that the last look will take."""
        return sum(view.collection.last.pages if view.collection.last else 1 for view in self._views.values())

    def before(
        self, neighbours: Sequence[Collection], send: Send, distant: Sequence[Collection] = ()
    ) -> Bracket:
        """A `distant` list is not read again if it has just been, as for each try of one request."""
        near, far = list(map(self._view, neighbours)), list(map(self._view, distant))
        listers = {collection.read.step for collection in neighbours}
        near += [v for c, v in self._views.items() if c.shows_hidden and c.read.step in listers]
        views = list(dict.fromkeys([*near, *far]))
        for view in views:
            is_fresh = view not in near and self._budget.elapsed < view.read_at + FRESH_SECONDS
            if (view.rows != {} or view.collection.shows_hidden) and not is_fresh:
                self._note(view, self._lasting(view, send))
        # An empty list that nothing writes to may yet fill with rows made out of the run's names.
        may_fill = [view for view in near if view.collection.shows_hidden or not view.can_vanish]
        watched = [view for view in views if view.rows or view in may_fill]
        writes = min((view.writes_before for view in watched if view.rows), default=len(self.writes))
        return Bracket({view: len(view.noted) for view in watched}, writes)

    def all_if_few(self) -> list[Collection]:
        filled = [collection for collection, view in self._views.items() if view.rows]
        return filled if len(filled) <= FEW_VIEWS else []

    def awaiting(self, kind: Words) -> list[Collection]:
        """The lists with a row whose `project_id` or `project` is empty, which a new one might take in."""
        names = {f"{noun}{ending}" for noun in kind[-1:] for ending in ("", "_id")}
        rows = ((c, row) for c, view in self._views.items() for row in view.first_rows.values())
        found = (c for c, row in rows if any(row.get(name, ...) is None for name in names))
        return list(dict.fromkeys(found))[:FEW_VIEWS]

    def after(
        self, bracket: Bracket, step: Step, exchange: Exchange, send: Send, keys: Set[str] = frozenset()
    ) -> None:
        """Raises DataChanged if existing data changed with this request. `keys`: of what it made."""
        for view, noted_before in bracket.views.items():
            seen = self._lasting(view, send)
            # Another worker may have read the view first, while this request was on its way.
            changes = [*view.noted[noted_before:], *seen]
            is_ours = any(RUN_NAME.search(str(c.after)) or str(c.after) in keys for c in changes)
            if changes and (is_ours or not noted_before):
                others = [e for e in self.writes[bracket.writes_before :] if e is not exchange]
                self.blame(step, exchange, changes, others)
            self._note(view, seen)

    def note_read(self, row: Instance, exchange: Exchange) -> None:
        """If the row is gone at the next look, reading it may have used it up."""
        self._last_reads[row.source.label, str(identity(row.fields, row.kind))] = exchange

    def accept(self, send: Send) -> None:
        """After a write that the user has allowed: whatever it changed is how things stand now."""
        for view in [view for view in self._views.values() if view.rows]:
            self._compare(view, send)

    def blame(
        self, step: Step, exchange: Exchange, changes: Sequence[Change], others: Sequence[Exchange] = ()
    ) -> None:
        if exchange.request.method == "GET" and isinstance(exchange.json, dict):
            # Its answer may be the last copy of what a list leaves out.
            shown = flatten(exchange.json, step.noun)
            changes = [
                replace(c, before=shown | c.before)
                if c.field is None and c.row in map(str, shown.values())
                else c
                for c in changes
            ]
        self.culprit, self._blamed = step, changes
        requests = " or ".join(
            f"{e.request.method} {e.request.target[:200]}" for e in (exchange, *others[:7])
        )
        raise DataChanged(f"existing data changed with {requests}. {listed(changes, MAX_BLAMED)}")

    def end(self, send: Send) -> Iterator[View]:
        """Read everything once more. Yields each list."""
        views = list(self._views.values())
        known = [view for view in views if view.rows or (view.is_list and view.collection.has_ended)]
        found: dict[View, list[Change]] = {}
        self._budget.workers.map(lambda view: found.setdefault(view, self._lasting(view, send)), known)
        for view in views:
            rows, lister = view.collection.last, view.collection.read.step
            if (
                rows
                and rows.pages == view.pages
                and not rows.complete
                and self.writes
                and not is_feed(lister, self._resources)
            ):
                # What the server has made for the run is most likely at the end.
                whole = view.collection.rows(send)
                self._cut_short += [lister.operation.label] * (
                    whole.pages == MAX_PAGES and not whole.complete
                )
            yield from [view] if rows else ()
        # Last, since a change that is tied to a request stops the run.
        for view, changes in found.items():
            self._note(view, changes)

    def refers_to(self, keys: Set[str]) -> bool:
        """Whether the change that was blamed gave an existing row one of these."""
        return any(str(c.after) in keys and not is_position_name(c.field or "") for c in self._blamed)

    def has_reference_to(self, kind: Words, keys: Set[str]) -> bool:
        """Whether an existing row holds one of these ids, left from a record that had it before."""
        names = {f"{noun}{ending}" for noun in kind[-1:] for ending in ("", "_id", ".id")}
        rows = (row for view in self._views.values() for row in view.first_rows.values())
        return any(str(row[name]) in keys for row in rows for name in names if name in row)

    def shows(self, names: Set[str]) -> bool:
        """Whether a trash, or a list of deleted rows, had a row of that name when last read."""
        return any(
            not names.isdisjoint(v for name, v in row.items() if isinstance(v, str) and "." not in name)
            for collection in self._views
            if collection.last
            and (collection.shows_hidden or is_filled_by_server(collection.read.step, self._resources))
            for row in collection.last.flat
        )

    @property
    def lists(self) -> dict[str, Listing]:
        """Those in which the server may keep rows that it made out of the run's. A log only tells of rows."""
        views = (c for c, view in self._views.items() if view.is_list and c.last and c.last.first)
        return {
            f"{c.read.step.operation.label}{' (deleted rows)' * c.shows_hidden}": c.listing
            for c in views
            if not c.read.step.keys and not is_feed(c.read.step, self._resources)
        }

    def other_lists(self, kind: Words) -> list[OtherList]:
        """Other people's rows of other kinds, as they were first read. A log only tells of rows."""
        for view in self._views.values():
            lister = view.collection.read.step
            is_data = view.is_list and not lister.keys and not is_feed(lister, self._resources)
            if is_data and view.first_rows and view not in self._lists:
                noun, rows = "".join(kind_of(lister)[-1:]), list(view.first_rows.values())
                self._lists[view] = OtherList(lister.operation.label, noun, rows)
        return [other for other in self._lists.values() if (other.noun,) != kind[-1:]]

    def limit_for(self, kind: Words) -> tuple[str, int] | None:
        """The field and the number with which a setting or a policy says how many of this kind are kept."""
        if kind not in self._limits:
            rows = (row for view in self._views.values() for row in (view.rows or {}).values())
            found = (limit for row in rows for limit in limits_in(row, "".join(kind[-1:])))
            self._limits[kind] = min(found, key=lambda limit: limit[1], default=None)
        return self._limits[kind]

    def notes(self) -> Iterator[str]:
        blamed = {(change.row, change.field) for change in self._blamed}
        yield from self._after_clean_up()
        if unexplained := [change for change in self.unexplained if (change.row, change.field) not in blamed]:
            yield (
                "Existing data changed during the run. No request of the run's could be tied to it, so it "
                f"may be someone else's work. {listed(unexplained)}."
            )
        new = [(view.collection.read.step, view.new) for view in self._views.values() if view.new]
        if new:
            lists = "; ".join(f"{step.operation.label}: {', '.join(keys[:MAX_BLAMED])}" for step, keys in new)
            yield f"New rows appeared that could not be tied to a request of the run's. {lists}."

        if self._cut_short:
            yield f"Leftovers were sought in only {MAX_PAGES} pages of {', '.join(self._cut_short)}."

    def _after_clean_up(self) -> Iterator[str]:
        """Deleting the run's row may have made the server work the blamed values out again."""
        latest = {(change.where, change.row, change.field): change.after for change in self.unexplained}
        now = [replace(c, after=latest.get((c.where, c.row, c.field), c.after)) for c in self._blamed]
        if now != list(self._blamed):
            still = [c for c in now if (c.after != c.before and not is_follower(c, {})) or c.field is None]
            said = f"these still differ. {listed(still, MAX_BLAMED)}" if still else "all is as it was"
            yield f"Of what changed with that request, after the clean-up {said}."

    def _note(self, view: View, changes: Sequence[Change]) -> None:
        view.noted += changes
        self.unexplained += changes
        for change in changes if not self.culprit else ():
            read = self._last_reads.get((change.where, change.row)) if change.field is None else None
            if cause := next((w for w in reversed(self.writes) if _names_the_row(w, change)), read):
                self.blame(self._resources.step_of[cause.operation], cause, changes)

    def _lasting(self, view: View, send: Send) -> list[Change]:
        """What changed, less what changes again while the run writes nothing."""
        if not (changes := self._compare(view, send)):
            return []
        with self._budget.workers.alone():
            self._budget.sleep(min(QUIET_SECONDS, self._options.wait))
            again = self._compare(view, send)
        view.volatile |= {change.field for change in again} & {change.field for change in changes}
        # What only followed a volatile field is no change either.
        steady = [change for change in changes if change.field not in view.volatile]
        real = {c.row for c in steady if not is_follower(c, view.pristine.get(c.row, {}))}
        self._note(view, [change for change in again if change.field not in view.volatile])
        return [change for change in steady if change.row in real]

    def _compare(self, view: View, send: Send) -> list[Change]:
        """Read it, and bring what is known of it up to date."""
        view.read_at, view.writes_before = self._budget.elapsed, len(self.writes)
        now, complete = self._read(view, send)
        if now is None:
            view.rows = view.rows or {}
            return []
        if view.rows is None or view.viewer is not self._session.account:
            # Another run's resources come and go.
            view.rows = {key: row for key, row in now.items() if not _is_a_runs(row)}
            view.viewer, view.first_keys = self._session.account, set(now) if complete else None
            view.size, view.first_rows = len(now), dict(view.rows)
            view.pristine = {} if self.writes else view.first_rows
            return []
        arrived = {
            key: row for key, row in now.items() if view.first_keys is not None and key not in view.first_keys
        }
        view.new = [key for key, row in arrived.items() if _is_news(row, in_feed=not view.can_vanish)]
        if not view.can_vanish and any(
            RUN_NAME.match(str(row.get("name", key))) for key, row in arrived.items()
        ):
            self.sprouting.add(view.collection.read.step)
        where, changes = view.collection.read.step.operation.label, []
        # A feed drops its oldest rows as new ones come, but does not get shorter.
        has_shrunk, view.size = len(now) < view.size, len(now)
        looks = iter([True] * MAX_NAMED)
        earlier = dict(view.rows)
        for key, before in earlier.items():
            if key in now:
                changes += self._changes(view, key, before, now[key])
                self._last_reads.pop((where, key), None)
                view.rows[key] = now[key]
            elif complete:
                changes += [Change(where, key, None, before)] * (view.can_vanish or has_shrunk)
                del view.rows[key]
            elif view.can_vanish and view.collection.last and view.collection.last.first:
                # It may only have moved past the rows that were read.
                changes += [Change(where, key, None, before)] * (
                    next(looks, False) and self._is_gone(view, before, send)
                )
                del view.rows[key]
        return [replace(change, names=_names(earlier[change.row])) for change in changes]

    def _changes(self, view: View, key: str, before: Flat, now: Flat) -> list[Change]:
        steady = {name: value for name, value in before.items() if name not in view.volatile}
        now = {name: value for name, value in now.items() if name not in view.volatile}
        return changes_between(
            view.collection.read.step.operation.label, key, steady, now, view.pristine.get(key)
        )

    def _is_gone(self, view: View, row: Flat, send: Send) -> bool:
        lister = view.collection.read.step
        readers = [s for s in self._resources.at((*lister.shape, "{}")) if s.operation.method == "GET"]
        answers = (
            self._reads.row(reader, view.collection, row, send) for reader in self._verdicts.reads(readers)
        )
        is_by_id = type(row.get("id")) is int or UUID.fullmatch(str(row.get("id")))
        return bool(is_by_id) and any(answer and answer.status in NOT_FOUND for answer in answers)

    def _read(self, view: View, send: Send) -> tuple[dict[str, Flat] | None, bool]:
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
        return found if rows.first else None, rows.complete and len(found) == len(keys)


def _names(row: Flat) -> set[str]:
    return {value for name, value in row.items() if isinstance(value, str) and value and is_name(name)}


def _names_the_row(write: Exchange, change: Change) -> bool:
    """It carried a name of the row that changed."""
    sent = (write.request.content or b"").decode(errors="replace")
    return any(f'"{name}"' in sent and f'"{name}":' not in sent for name in change.names)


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
