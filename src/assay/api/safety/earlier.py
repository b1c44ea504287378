"""Whether the row that a create answers with was there before."""

from collections.abc import Set
from dataclasses import dataclass
from functools import cached_property

from assay.api.plan import Step
from assay.api.safety.changes import Change, changes_between
from assay.api.safety.listing import Rows
from assay.api.safety.rows import Flat, holding
from assay.api.safety.views import row_key
from assay.api.state.learning import identity
from assay.api.state.names import RUN_NAME
from assay.api.state.store import Instance


@dataclass
class Earlier:
    """A collection as it was last read before a create."""

    lister: Step
    rows: Rows
    own_ids: Set[str]  # of the run's resources of that kind, gone or not
    is_fresh: bool  # it was read just before

    @cached_property
    def _others(self) -> dict[str | None, Flat]:
        pairs = zip(self.rows.items, self.rows.flat, strict=True)
        return {key: flat for item, flat in pairs if (key := row_key(item, self.lister)) not in self.own_ids}

    def row_of(self, made: Instance) -> Flat | None:
        own_id = identity(made.fields, made.kind)
        return None if own_id is None else self._others.get(str(own_id))

    def overwritten_by(self, made: Instance, now: Flat) -> list[Change]:
        """If its id was in use, that row has gone and its id is reused, or the create has changed it."""
        was = self.row_of(made)
        if was is None or any(RUN_NAME.search(str(was.get(name))) for name in made.marks):
            return []
        telling = [
            n for n, v in was.items() if v and v is not True and identity({(n,): 0}, made.kind) is None
        ]
        kept = [
            n for n in telling if was[n] == now.get(n) and len(list(holding(self.rows.flat, n, was[n]))) == 1
        ]
        if not (kept or self.is_fresh):
            return []
        key = str(identity(made.fields, made.kind))
        marked = [Change(self.lister.operation.label, key, n, was.get(n), now.get(n)) for n in made.marks]
        return changes_between(self.lister.operation.label, key, was, now) or marked

    def is_older(self, made: Instance) -> bool:
        """Its counted id is below that of a listed row, so the list may have hidden it."""
        own_id = identity(made.fields, made.kind)
        others = [key for key, row in self._others.items() if not RUN_NAME.search(str(row))]
        ids = [int(key) for key in others if key and key.isascii() and key.isdecimal() and len(key) < 19]
        is_counted = type(own_id) is int and max(ids, default=0) < 1000 * len(ids)
        is_unseen = str(own_id) not in self.own_ids and self.row_of(made) is None
        return self.is_fresh and is_counted and is_unseen and own_id < max(ids)
