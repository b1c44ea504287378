"""What is known, or can be read, about the place where a write would land."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

from assay.api.http.workers import Workers
from assay.api.options import Options
from assay.api.plan import Step
from assay.api.plan.fields import is_id, is_name
from assay.api.plan.inputs import is_password
from assay.api.safety.collisions import Census
from assay.api.safety.effects import described_fields, row_fields
from assay.api.safety.gate import Gate
from assay.api.safety.listing import MAX_PAGES, Rows, hides_rows
from assay.api.safety.ownership import Ownership, Witness
from assay.api.safety.reads import Collection, Reads, Send
from assay.api.safety.rows import Flat, field_name
from assay.api.safety.siblings import Table
from assay.api.safety.survey import Survey
from assay.api.safety.undo import Undo
from assay.api.safety.wire import FileName, Outgoing, Value
from assay.api.state.learning import identity
from assay.api.state.names import RUN_NAME
from assay.api.state.resources import at_item, kind_of
from assay.api.state.store import Instance

MAX_GAPS = 4  # missing ids at which a hidden row is sought
MAX_DETAILS = 25  # rows that are read one by one


@dataclass
class Evidence:
    outgoing: Outgoing
    options: Options
    gate: Gate
    reads: Reads
    ownership: Ownership
    undo: Undo
    survey: Survey
    workers: Workers
    send: Send
    rows: Rows | None = None  # of its collection, if they were read for this write
    witness: Witness | None = None  # that proved its subject

    @cached_property
    def creator(self) -> Step:
        """By whose operations the resource that it makes or changes is listed and deleted."""
        step, subject = self.outgoing.step, self.outgoing.draft.subject
        resources = self.gate.verdicts.resources
        if subject and not self.outgoing.creates:
            return resources.step_of[subject.source]
        return resources.home(step)

    @cached_property
    def parents(self) -> list[Instance | None]:
        step, draft = self.outgoing.step, self.outgoing.draft
        if draft.subject and not self.outgoing.creates:
            return list(draft.subject.parents)
        holders = draft.picks[: len(self.creator.keys) - at_item(self.creator)]
        return [pick.instance for pick in holders] if self.creator.shape[:1] == step.shape[:1] else []

    @cached_property
    def collection(self) -> Collection | None:
        return self.reads.beside(self.creator, self.parents)

    @cached_property
    def fields(self) -> dict[str, Value]:
        """What it would store, by flat field name. Members of arrays are left out."""
        is_bulk, kind = isinstance(self.outgoing.draft.request.body, list), kind_of(self.creator)
        values = [v for v in self.outgoing.values if v.slot[1] and v.slot[0] in ("body", "query")]
        taken = [source.value for source in self.outgoing.draft.request.sources]
        return {
            field_name(value.slot[1], kind): value
            for value in values
            if (is_bulk or not value.in_array) and not is_password(value.name) and value.value not in taken
        }

    @cached_property
    def marks(self) -> dict[str, str]:
        """The values by which what it makes can be told from all else."""
        names = self.gate.names
        found = {
            name: str(value.value)
            for name, value in self.fields.items()
            if names.marks(value.value) and (names.token in str(value.value).lower() or is_id(name))
        }
        if names.marks(chosen := self.outgoing.chosen_key):
            found[field_name((self.outgoing.last_key_name,), ())] = str(chosen)
        return found

    @property
    def may_show_no_mark(self) -> bool:
        sent = (self.fields.get(name) for name in self.marks)
        return all(value is not None and isinstance(value.value, FileName) for value in sent)

    @cached_property
    def ordinary(self) -> dict[str, Value]:
        """The values that another record might hold too."""
        return {
            n: v for n, v in self.fields.items() if _is_stated(v.value) and not self.gate.names.marks(v.value)
        }

    def read(self) -> Rows | None:
        """Its collection as it is now. One that is too long to read whole is read only once."""
        if not self.collection or self.rows:
            return self.rows
        known, deletes = self.collection.census, self.undo.deletes
        is_too_long = known is not None and not known.complete and known.pages == MAX_PAGES
        self.rows = known if is_too_long else self.collection.rows(self.send)
        if (
            self.rows
            and self.rows.is_paged
            and not is_too_long
            and (self.undo.deleting or self.undo.deletes != deletes)
        ):
            # Another worker's delete has moved the rows up, and one may have slipped between two pages.
            with self.workers.alone():
                self.rows = self.collection.rows(self.send)
        self.collection.census = self.rows
        return self.rows

    def census(self, rows: Rows | None) -> Census:
        if not rows or not self.collection:
            return Census()
        own_ids = {key for i in self.gate.references.own(self.creator.operation) for key in i.proven}
        past_ids = {key for i in self.gate.references.made_by(self.creator.operation) for key in i.proven}
        token = self.gate.names.token

        def is_own(row: Flat) -> bool:
            named = any(is_name(name) and "." not in name and token in str(v) for name, v in row.items())
            key = str(identity({(name,): v for name, v in row.items()}, rows.noun))
            # The list may have been read before one was deleted, or after its id has passed to another.
            return named or key in own_ids or (key in past_ids and token in str(row))

        def is_another_runs(row: Flat) -> bool:
            """As the rows of a suite's other workers are. They come and go, and are nobody's data."""
            return any(is_name(n) and "." not in n and RUN_NAME.fullmatch(str(v)) for n, v in row.items())

        own = [row for row in rows.flat if is_own(row)]
        others = [row for row in rows.flat if not is_own(row) and not is_another_runs(row)]
        self.collection.others_in_all = len(others) if rows.complete else self.collection.others_in_all
        # The run's own rows have made the number round.
        is_whole = rows.complete or (rows.is_round and self.collection.others_in_all == len(others))
        return Census(others, own, is_whole, hides_rows(self.collection.read.step))

    def table(self) -> Table | None:
        """Of other people's rows, if its collection has any."""
        if not (collection := self.collection):
            return None
        rows = collection.last or self.read()
        census = self.census(rows)
        if rows and not census.is_whole:
            # The watch reads only the first pages.
            census = self.with_unlisted(self.census(collection.census or self.read()))
        census = self.detailed(census, self._unlisted_states)
        table = collection.table
        if not table or (table.given, table.complete) != (census.others, census.is_whole):
            table = collection.table = Table(census.others, complete=census.is_whole)
        return table if census.others else None

    @property
    def _unlisted_states(self) -> list[str]:
        """The switches, choices and numbers that the spec gives to a row, but not to its list."""
        listed = row_fields(self.collection.read.step) if self.collection else frozenset()
        fields = described_fields(self.reader) if self.reader and listed else ()
        states = (n for n, schema in fields if schema.enum or schema.type in ("boolean", "integer", "number"))
        return [
            name for name in (field_name((n,), ()) for n in states) if name not in listed and not is_id(name)
        ]

    @cached_property
    def reader(self) -> Step | None:
        verdicts = self.gate.verdicts
        return next(iter(verdicts.reads(verdicts.resources.readers[self.creator.operation])), None)

    def with_unlisted(self, census: Census) -> Census:
        """A list may end early or hide rows, and not say so. Counted ids beside those that it shows tell."""
        collection, rows = self.collection, self.collection and self.collection.census
        if not (collection and rows and self.reader):
            return census
        ids = {row["id"] for row in rows.flat if type(row.get("id")) is int}
        if not (census.is_whole or (rows.is_round and ids == set(range(1, len(rows.flat) + 1)))):
            return census
        if collection.unlisted is None:
            own = {key for i in self.gate.references.made_by(self.creator.operation) for key in i.proven}
            highest = max(ids, default=0)
            gaps = (n for n in range(highest - 1, max(0, highest - 1000), -1) if n not in ids)
            probes = [highest + 1, highest + 2, *islice(gaps, MAX_GAPS)] if ids else []
            found = [
                self.reads.detail(self.reader, collection, {"id": n}, self.send)
                for n in probes
                if str(n) not in own
            ]
            found = [row for row in found if "id" in row and not RUN_NAME.search(str(row))]
            # One that has only just been made is in the list by now.
            listed = {row.get("id") for row in collection.rows(self.send).flat} if found else set()
            collection.unlisted = [row for row in found if row["id"] not in listed]
            collection.others_in_all = None if collection.unlisted else len(census.others)
        return replace(
            census, others=[*census.others, *collection.unlisted], is_whole=not collection.unlisted
        )

    def detailed(self, census: Census, fields: Sequence[str]) -> Census:
        """A list may leave out a field that is a key, and that a read of each row shows."""
        is_missing = any(all(name not in row for row in census.others) for name in fields)
        if not (is_missing and census.others and self.reader and self.collection):
            return census
        details = [
            self.reads.detail(self.reader, self.collection, row, self.send)
            for row in census.others[:MAX_DETAILS]
        ]
        others = [{**row, **detail} for row, detail in zip(census.others, details, strict=False)]
        if not any(name in row and name not in census.others[0] for row in others for name in fields):
            return census
        is_whole = census.is_whole and all(details) and len(others) == len(census.others)
        return replace(census, others=[*others, *census.others[MAX_DETAILS:]], is_whole=is_whole)


def _is_stated(value: object) -> bool:
    return value is not None and value is not False and value != ""
