"""The rules that need a read of the server, taken just before a write."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

from assay.api.http.workers import Workers
from assay.api.options import Options
from assay.api.plan import Step
from assay.api.plan.fields import is_id, is_name
from assay.api.plan.inputs import is_password
from assay.api.safety import wording
from assay.api.safety.collisions import Census, collisions, could_identify
from assay.api.safety.gate import Breach, Gate
from assay.api.safety.listing import MAX_PAGES, Rows, hides_rows
from assay.api.safety.ownership import Ownership, Witness
from assay.api.safety.proof import Standing
from assay.api.safety.reads import Collection, Reads, Send
from assay.api.safety.rows import Flat, field_name, holding, is_key_name, plain
from assay.api.safety.rules import Refusal, Rule
from assay.api.safety.siblings import Table, Write, objection
from assay.api.safety.siblings.states import going_on
from assay.api.safety.undo import Undo
from assay.api.safety.verdicts import Effect
from assay.api.safety.watch import Watch
from assay.api.safety.wire import FileName, Outgoing, Value
from assay.api.state.learning import identity
from assay.api.state.names import RUN_NAME
from assay.api.state.resources import at_item, kind_of, removes
from assay.api.state.store import Instance

MAX_GAPS = 4  # missing ids at which a hidden row is sought
MAX_DETAILS = 25  # rows that are read one by one


@dataclass
class Evidence:
    """What is known, or can be read, about the place where one write would land."""

    outgoing: Outgoing
    options: Options
    gate: Gate
    reads: Reads
    ownership: Ownership
    undo: Undo
    watch: Watch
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
        token = self.gate.names.token

        def is_own(row: Flat) -> bool:
            named = any(is_name(name) and "." not in name and token in str(v) for name, v in row.items())
            return named or str(identity({(name,): v for name, v in row.items()}, rows.noun)) in own_ids

        def is_another_runs(row: Flat) -> bool:
            """As the rows of a suite's other workers are. They come and go, and are nobody's data."""
            return any(is_name(n) and "." not in n and RUN_NAME.fullmatch(str(v)) for n, v in row.items())

        own = [row for row in rows.flat if is_own(row)]
        others = [row for row in rows.flat if not is_own(row) and not is_another_runs(row)]
        self.collection.others_in_all = len(others) if rows.complete else self.collection.others_in_all
        # The run's own rows have made the number round.
        is_whole = rows.complete or (rows.is_round and self.collection.others_in_all == len(others))
        return Census(others, own, is_whole, hides_rows(self.collection.read.step))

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
        others = [{**row, **detail} for row, detail in zip(census.others, details, strict=False) if detail]
        if not any(name in row and name not in census.others[0] for row in others for name in fields):
            return census
        is_whole = census.is_whole and len(others) == len(census.others)
        return replace(census, others=[*others, *census.others[MAX_DETAILS:]], is_whole=is_whole)


def _is_stated(value: object) -> bool:
    return value is not None and value is not False and value != ""


def _cannot_be_identified(evidence: Evidence, outgoing: Outgoing) -> Breach:
    """With no token only a complete list shows a row to be new, and with no read by id only one finds it."""
    if not outgoing.creates or outgoing.allowed or (outgoing.chooses_key and evidence.marks):
        return False
    resources, creator = evidence.gate.verdicts.resources, evidence.creator
    if evidence.gate.is_nested(outgoing):
        if not evidence.marks and (
            resources.removers[creator.operation] or resources.readers[creator.operation]
        ):
            evidence.read()
        return False
    could_hold_more = any(item.location == "body" for item in outgoing.step.fields)
    if (
        not outgoing.values
        and not outgoing.draft.picks
        and (could_hold_more or resources.is_counted(creator))
    ):
        return True  # A row that holds nothing cannot be told from another, at its id or after a kill.
    if not evidence.marks and _has_odd_text(outgoing):
        return True  # It has put out the token, and the server may turn it into anything.
    if evidence.marks and evidence.may_show_no_mark:
        evidence.read()
    if not evidence.marks:
        rows = evidence.read()
        return not (rows and rows.complete and evidence.with_unlisted(evidence.census(rows)).exhaustive)
    if evidence.gate.verdicts.reads(resources.readers[creator.operation]) or not resources.is_counted(
        creator
    ):
        return False
    return not evidence.collection or not (
        evidence.collection.has_ended or ((r := evidence.read()) and r.complete)
    )


def _has_odd_text(outgoing: Outgoing) -> bool:
    mutated = outgoing.draft.template.mutated
    odd = (value for value in outgoing.values if mutated and value.slot == mutated[0])
    return any(isinstance(value.value, str) and is_key_name(value.name) for value in odd)


def _may_overwrite(evidence: Evidence, outgoing: Outgoing) -> Breach:
    step, subject = outgoing.step, outgoing.draft.subject
    if outgoing.effect is Effect.DELETE or step.links or evidence.gate.is_subject_nested(outgoing):
        return False
    if not outgoing.creates and (outgoing.effect is not Effect.UPDATE or not subject):
        return False
    values = {name: value for name, value in evidence.ordinary.items() if not value.is_credential}
    kept = {}
    if subject and not outgoing.creates:
        kept = {field_name(path, subject.kind): value for path, value in subject.fields.items()}
        values = {name: value for name, value in values.items() if kept.get(name) != value.value}
    overwrites = outgoing.creates and not outgoing.chooses_key and _may_be_upsert(step)
    defaults = _defaults(evidence) if outgoing.creates and not outgoing.chooses_key else {}
    values = defaults | values
    if not values:
        return False
    known = evidence.collection.census if evidence.collection else None
    census = evidence.census(known)
    rows = [*census.others, *census.own]
    is_common = all(len(list(holding(rows, n, v.value))) > 1 for n, v in values.items() if could_identify(v))
    if not known or not is_common or kept:
        census = evidence.census(evidence.read())
    if identifying := [name for name, value in values.items() if could_identify(value)]:
        census = evidence.detailed(evidence.with_unlisted(census), identifying)
    if not overwrites:
        # With no word of overwriting, a default is suspect only where the rows make it look like a key.
        values = {n: v for n, v in values.items() if n not in defaults or census.singles_out(n, v.value)}
    # The user answers for a pinned value, unless a row is seen to hold it and `allow` is not given.
    values = {
        name: value
        for name, value in values.items()
        if not outgoing.is_pinned(value.slot)
        or (not outgoing.allowed and any(holding(census.others, name, value.value)))
    }
    is_addressed = outgoing.chooses_key or not outgoing.creates
    named = is_addressed or (any(map(is_name, evidence.marks)) and not overwrites)
    blamed = collisions(values, census, kept, named=named)
    for name, value in values.items():
        unused = (choice for choice in value.choices if not any(holding(census.others, name, choice)))
        if value.slot in blamed and census.exhaustive and (free := next(unused, None)) is not None:
            return Refusal(Rule.MAY_OVERWRITE, [value.slot], instead={value.slot: free})
    return blamed


def _may_be_upsert(creator: Step) -> bool:
    """A create that may also answer 200 has found a row that was there."""
    return {"200", "201"} <= creator.operation.responses.keys() or wording.says_it_overwrites(
        creator.operation
    )


def _displaces(evidence: Evidence, outgoing: Outgoing) -> Breach:
    step, collection = outgoing.step, evidence.collection
    if not collection or outgoing.allowed or step.links or outgoing.effect is Effect.DELETE:
        return False
    if evidence.gate.is_subject_nested(outgoing):
        return False
    rows = collection.last or evidence.read()
    census = evidence.census(rows)
    if rows and not census.is_whole:
        # The watch reads only the first pages.
        census = evidence.with_unlisted(evidence.census(collection.census or evidence.read()))
    if not census.others:
        return False
    table = collection.table
    if not table or (table.given, table.complete) != (census.others, census.is_whole):
        table = collection.table = Table(census.others, complete=census.is_whole)
    if outgoing.effect is Effect.ACTION and not outgoing.creates:
        running = going_on(table)
        return running is not None and Refusal(Rule.DISPLACES, why=str(running))
    limit = evidence.watch.limit_for(kind_of(evidence.creator)) if outgoing.creates else None
    if limit and len(census.others) + len(evidence.gate.references.own(step.operation)) >= limit[1]:
        return Refusal(
            Rule.DISPLACES, why=f"`{limit[0]}` is {limit[1]}, and there are at least that many rows"
        )
    return objection(table, _as_write(evidence)) or False


def _as_write(evidence: Evidence) -> Write:
    outgoing, step, kind = evidence.outgoing, evidence.outgoing.step, kind_of(evidence.creator)
    inputs = {field_name(i.path, kind): i for i in step.fields if i.path and i.location in ("body", "query")}
    is_whole = outgoing.creates or step.operation.method == "PUT"
    defaults = {n: d for n, i in inputs.items() if is_whole and (d := i.schema.get("default")) is not None}
    # What it takes from a resource of the run's is not among its fields, and is set all the same.
    taken = {field_name(v.slot[1], kind): v.value for v in outgoing.values if v.slot[1] and not v.in_array}
    values = defaults | taken | {name: value.value for name, value in evidence.fields.items()}
    return Write(values, inputs, outgoing.creates, is_whole, _may_be_upsert(step))


def _defaults(evidence: Evidence) -> dict[str, Value]:
    """What the server will put where the request gives nothing."""
    inputs = [
        item for item in evidence.outgoing.step.fields if item.location == "body" and len(item.path) == 1
    ]
    return {
        name: Value(("body", item.path), default, item)
        for item in inputs
        if isinstance(default := item.schema.get("default"), str) and plain(default)
        if (name := field_name(item.path, ())) not in evidence.fields
    }


def _is_unproven(evidence: Evidence, outgoing: Outgoing) -> Breach:
    """A counted id may have passed to another record, so it is read before each write."""
    step, draft = outgoing.step, outgoing.draft
    for place in reversed(range(len(draft.picks))) if draft.picks else [-1]:
        instance = draft.picks[place].instance if draft.picks else draft.subject
        if not instance or not instance.owned or (outgoing.creates and not draft.picks):
            continue
        witness = evidence.ownership.witness(step, draft, place)
        if witness is None:
            return not outgoing.allowed
        is_deleted = instance is draft.subject and removes(step)
        evidence.witness = witness if instance is draft.subject else evidence.witness
        if witness.proof.lasting and not (is_deleted and not instance.inside_owned):
            continue
        if not _is_shown(evidence, witness):
            return True
        if witness.address and not step.links:
            break  # Its address holds those of its parents.
    return any(i.lost or _is_being_deleted(evidence, i) for i in _written(outgoing) if i.owned)


def _is_shown(evidence: Evidence, witness: Witness) -> bool:
    was_proven = witness.key in witness.instance.proven
    standing = witness.look(evidence.send).standing
    if standing is Standing.GONE and evidence.gate.names.marks(witness.key):
        return True  # Nothing else can be there, and the read may only lag.
    if was_proven and standing in (Standing.GONE, Standing.REPLACED):
        evidence.undo.vanished(witness.instance, replaced=standing is Standing.REPLACED)
    return standing is Standing.OURS


def _written(outgoing: Outgoing) -> list[Instance]:
    return [*outgoing.draft.parents, *filter(None, [outgoing.draft.subject])]


def _is_being_deleted(evidence: Evidence, instance: Instance) -> bool:
    """A delete of it may have worked, and a read that lags would not show that its id is free."""
    since = evidence.undo.deleting.get(instance)
    is_recent = since is not None and time.time() < since + evidence.options.wait
    return is_recent and _is_counted(instance)


def _is_counted(instance: Instance) -> bool:
    return any(key.isdecimal() for key in instance.proven)


RULES: dict[Rule, Callable[[Evidence, Outgoing], Breach]] = {
    Rule.UNPROVABLE: _cannot_be_identified,
    Rule.DISPLACES: _displaces,
    Rule.MAY_OVERWRITE: _may_overwrite,
    # Last, so that nothing stands between this read and the write.
    Rule.UNPROVEN: _is_unproven,
}
