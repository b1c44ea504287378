"""What the watched lists hold, for the rules that look beyond a write's own collection."""

from collections.abc import Mapping, Set

from assay.api.plan import Step
from assay.api.plan.words import Words
from assay.api.safety.joins import OtherList
from assay.api.safety.listing import HIDDEN_ROWS, Listing
from assay.api.safety.reads import Collection
from assay.api.safety.siblings.room import limits_in
from assay.api.safety.verdicts import Verdicts
from assay.api.safety.views import View, is_feed, is_filled_by_server, row_key
from assay.api.state.names import RUN_NAME
from assay.api.state.resources import kind_of
from assay.api.state.store import Instance

FEW_VIEWS = 8  # With no more than these, all are neighbours of every write.


class Survey:
    def __init__(self, views: Mapping[Collection, View], verdicts: Verdicts) -> None:
        self._views, self._resources, self._descriptions = views, verdicts.resources, verdicts.descriptions
        self._lists: dict[View, OtherList] = {}
        self._limits: dict[Words, tuple[str, int] | None] = {}

    def is_sprouting(self, lister: Step) -> bool:
        return any(view.is_sprouting and view.lister is lister for view in self._views.values())

    def was_there(self, row: Instance) -> bool:
        """Before the run's first write."""
        key = row_key(row.body, self._resources.step_of[row.source])
        return any(key in v.pristine for v in self._views.values() if v.lister.operation is row.source)

    def all_if_few(self) -> list[Collection]:
        filled = [collection for collection, view in self._views.items() if view.rows]
        return filled if len(filled) <= FEW_VIEWS else []

    def awaiting(self, kind: Words) -> list[Collection]:
        """The lists with a row whose `project_id` or `project` is empty, which a new one might take in."""
        names = {f"{noun}{ending}" for noun in kind[-1:] for ending in ("", "_id")}
        rows = ((c, row) for c, view in self._views.items() for row in view.first_rows.values())
        found = (c for c, row in rows if any(row.get(name, ...) is None for name in names))
        return list(dict.fromkeys(found))[:FEW_VIEWS]

    def has_reference_to(self, kind: Words, keys: Set[str]) -> bool:
        """Whether an existing row holds one of these ids, left from a record that had it before."""
        names = {f"{noun}{ending}" for noun in kind[-1:] for ending in ("", "_id", ".id")}
        rows = (row for view in self._views.values() for row in view.first_rows.values())
        return any(str(row[name]) in keys for row in rows for name in names if name in row)

    def remains(self, kind: Words, marks: Mapping[str, str]) -> set[str]:
        """The fields of a deleted resource whose names are left where the run cannot delete them.

        They may be in a trash, or in a row that the server made out of them.
        """
        left = {
            found
            for view in self._views.values()
            if view.collection.last and (view.collection.shows_hidden or self._is_for_good(view.lister, kind))
            for row in view.collection.last.flat
            for name, value in row.items()
            if isinstance(value, str) and "." not in name
            for found in RUN_NAME.findall(value.lower())
        }
        return {name for name, mark in marks.items() if not left.isdisjoint(RUN_NAME.findall(mark))}

    def _is_for_good(self, lister: Step, kind: Words) -> bool:
        creators = self._resources.creators(lister)
        is_undeletable = bool(creators) and not any(
            self._resources.removers[one.operation] for one in creators
        )
        is_of_another = is_undeletable and kind_of(lister)[-1:] != kind[-1:]
        return is_of_another or is_filled_by_server(lister, self._resources)

    @property
    def lists(self) -> dict[str, Listing]:
        """Those in which the server may keep rows that it made out of the run's. A log only tells of rows."""
        views = (c for c, view in self._views.items() if view.is_list and c.last and c.last.first)
        return {
            f"{c.read.step.operation.label}{HIDDEN_ROWS * c.shows_hidden}": c.listing
            for c in views
            if not c.read.step.keys and not is_feed(c.read.step, self._resources)
        }

    def other_lists(self, kind: Words) -> list[OtherList]:
        """Other people's rows of other kinds, as they were first read. A log only tells of rows."""
        for view in self._views.values():
            lister = view.lister
            is_data = view.is_list and not lister.keys and not is_feed(lister, self._resources)
            if is_data and view.first_rows and view not in self._lists:
                noun, rows = "".join(kind_of(lister)[-1:]), list(view.first_rows.values())
                kept, chosen = (
                    self._descriptions.kept(lister),
                    self._descriptions.chosen(lister),
                )
                self._lists[view] = OtherList(lister.operation.label, noun, rows, kept, chosen)
        return [other for other in self._lists.values() if (other.noun,) != kind[-1:]]

    def limit_for(self, kind: Words) -> tuple[str, int] | None:
        """The field and the number with which a setting or a policy says how many of this kind are kept."""
        if kind not in self._limits:
            rows = (row for view in self._views.values() for row in (view.rows or {}).values())
            found = (limit for row in rows for limit in limits_in(row, "".join(kind[-1:])))
            self._limits[kind] = min(found, key=lambda limit: limit[1], default=None)
        return self._limits[kind]
