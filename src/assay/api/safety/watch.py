"""The watch on existing data: what was there before the run's writes is read again after them."""

from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, replace

from assay.api.auth.session import Session
from assay.api.http.budget import Budget, Stop
from assay.api.http.exchange import Exchange
from assay.api.options import Options
from assay.api.plan import Role, Step
from assay.api.safety import words
from assay.api.safety.changes import Change, is_follower, listed
from assay.api.safety.effects import row_fields
from assay.api.safety.listing import MAX_PAGES, PAGE_SIZE
from assay.api.safety.minting import Minting
from assay.api.safety.reads import Collection, Reads, Send
from assay.api.safety.rows import flatten, is_position_name
from assay.api.safety.survey import Survey
from assay.api.safety.verdicts import Verdicts
from assay.api.safety.views import View, ViewReader, is_feed
from assay.api.state.learning import identity
from assay.api.state.names import RUN_NAME
from assay.api.state.store import Instance

MAX_BLAMED = 3 * PAGE_SIZE  # changes whose earlier values are given, so that they can be put back
FRESH_SECONDS = 2.0
QUIET_SECONDS = 1.5  # within which what changes by itself is expected to change again


class DataChanged(Stop):
    pass


@dataclass
class Bracket:
    """The views that were read just before a write."""

    views: Mapping[View, int]  # with how many changes had been noted in each
    writes_before: int


class Watch:
    def __init__(
        self, options: Options, budget: Budget, session: Session, verdicts: Verdicts, reads: Reads
    ) -> None:
        self._options, self._budget = options, budget
        self._verdicts, self._resources, self._reads = verdicts, verdicts.resources, reads
        self._views: dict[Collection, View] = {}
        self._begun = False
        self._cut_short: list[str] = []
        self._reader, self.survey = ViewReader(session, verdicts, reads), Survey(self._views, verdicts)
        self.writes: list[Exchange] = []  # that succeeded, or may have
        self._last_reads: dict[tuple[str, str], Exchange] = {}  # of others' rows, by their list and key
        self.unexplained: list[Change] = []
        self._blamed: Sequence[Change] = ()
        self.minting = Minting(self._resources.made_nouns)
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
        known = [view for view in views if view.rows or view.may_have_rows]
        found: dict[View, list[Change]] = {}
        self._budget.workers.map(lambda view: found.setdefault(view, self._lasting(view, send)), known)
        for view in views:
            rows, lister = view.collection.last, view.lister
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

    def notes(self) -> Iterator[str]:
        blamed = {(change.row, change.field) for change in self._blamed}
        yield from self._after_clean_up()
        if unexplained := [change for change in self.unexplained if (change.row, change.field) not in blamed]:
            yield (
                "Existing data changed during the run. No request of the run's could be tied to it, so it "
                f"may be someone else's work. {listed(unexplained)}."
            )
        new = [(view.lister, view.new) for view in self._views.values() if view.new]
        if new:
            lists = "; ".join(f"{step.operation.label}: {', '.join(keys[:MAX_BLAMED])}" for step, keys in new)
            yield f"New rows appeared that could not be tied to a request of the run's. {lists}."
        for view in (view for view in self._views.values() if view.keyless and view.can_vanish):
            if (more := view.keyless[-1] - view.keyless[0]) > 0:
                yield f"{view.lister.operation.label} has gained rows with no key of their own: {more}."
        reads = self._verdicts.reads(listers := [s for s in self._resources.steps if s.lists and not s.keys])
        unread = [s.operation.label for s in listers if s not in reads and s.operation.method == "GET"]
        if unread and self.writes and self._begun:
            yield f"These lists were withheld, so a change in them would go unseen: {', '.join(unread)}."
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
        view.read_at, view.writes_before = self._budget.elapsed, len(self.writes)
        changes, where = self._reader.compare(view, send), view.lister.operation.label
        for key in view.rows or () if self._last_reads else ():
            self._last_reads.pop((where, key), None)
        return changes


def _names_the_row(write: Exchange, change: Change) -> bool:
    """It carried a name of the row that changed."""
    sent = (write.request.content or b"").decode(errors="replace")
    return any(f'"{name}"' in sent and f'"{name}":' not in sent for name in change.names)
