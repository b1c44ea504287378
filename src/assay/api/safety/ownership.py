"""Proving which resources are the run's: once when each is made, and again before it is written."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from assay.api.http.budget import Budget
from assay.api.http.exchange import Exchange, Request
from assay.api.options import Options
from assay.api.plan import Step
from assay.api.plan.fields import is_name
from assay.api.plan.records import UUID, Path, record
from assay.api.plan.words import squash
from assay.api.safety.listing import Rows
from assay.api.safety.proof import Claim, Proof, Sighting, Standing, look, search
from assay.api.safety.reads import Collection, Read, Reads, Send
from assay.api.safety.rows import Flat, flatten, plain
from assay.api.safety.verdicts import Verdicts
from assay.api.state.addressing import MAX_KEY_FIELDS, Addresses
from assay.api.state.learning import identity, unwrapped
from assay.api.state.names import Names
from assay.api.state.progress import Draft
from assay.api.state.resources import at_item, key_binding
from assay.api.state.store import LOCATION, Account, Instance

MAX_SHAPES = 3  # addresses at which a new resource is sought
FIRST_PAUSE = 0.05


@dataclass(frozen=True)
class Witness:
    """The reads that prove one address of a resource."""

    instance: Instance
    key: str
    proof: Proof
    address: Read | None
    collection: Collection | None

    def look(self, send: Send) -> Sighting:
        def get(request: Request) -> Exchange | None:
            read = self.address if request is self.proof.address else self.collection and self.collection.read
            return read.get(request, send, viewer(self.instance)) if read else None

        # An update that runs beside this read may give the record a new name before the read is answered.
        claim = replace(self.proof.claim, rewrites=self.instance.rewrites)
        sighting = look(replace(self.proof, claim=claim), get)
        if sighting.standing is Standing.OURS:
            self.instance.proven.add(self.key)
        return sighting


def viewer(instance: Instance) -> Account | None:
    """Who is sure to see it. None: the run's user."""
    return instance.account if instance.account and instance.account.credentials else None


class Ownership:
    def __init__(
        self,
        options: Options,
        budget: Budget,
        names: Names,
        verdicts: Verdicts,
        addresses: Addresses,
        reads: Reads,
    ) -> None:
        self._options, self._budget, self._names = options, budget, names
        self._verdicts, self._resources = verdicts, verdicts.resources
        self._addresses, self._reads = addresses, reads
        self.has_lagged = False  # a read has lacked something that it showed later
        self.read_back_otherwise: set[Instance] = set()  # at the id that its answer gave, with another name
        self._found_at: dict[Instance, Read] = {}

    def claim(self, instance: Instance) -> Claim:
        return Claim(
            self._names.token,
            instance.kind,
            dict(instance.marks),
            dict(instance.held),
            dict(instance.rewrites),
        )

    def collection(self, instance: Instance) -> Collection | None:
        creator = self._resources.step_of[instance.source]
        # A parent that the user pinned is no instance.
        pinned = [None] * (len(creator.keys) - at_item(creator) - len(instance.parents))
        return self._reads.beside(creator, [*pinned, *instance.parents])

    def witness(self, step: Step, draft: Draft, place: int | None = None) -> Witness | None:
        """For the resource at one key of a request's path, by default its subject."""
        place = len(draft.picks) - 1 if place is None else place
        instance, field, value, certain = self._named(step, draft, place)
        if instance is None or value is None:
            return None
        is_proven = str(value) in instance.proven or self._options.disposable
        lasting = self._names.marks(value) or (is_proven and UUID.fullmatch(str(value)) is not None)
        is_own_address = bool(draft.picks) and not (step.links and place == len(step.keys) - 1)
        address = self._reads.address(step, draft, place) if is_own_address else None
        if not address and certain and not lasting and is_proven:
            address = self._found_at.get(instance)
        collection = self.collection(instance) if (certain or lasting) and field else None
        if field == LOCATION and instance.fields.get(LOCATION) == identity(instance.fields, instance.kind):
            field = next(path for path, own in instance.fields.items() if own == value and path != LOCATION)
        collection = collection if field != LOCATION else None
        proof = Proof(
            self.claim(instance),
            address.draft.request if address else None,
            collection.listing if collection else None,
            (field, value) if collection and field else None,
            lasting,
        )
        return Witness(instance, str(value), proof, address, collection)

    def _named(self, step: Step, draft: Draft, place: int) -> tuple[Instance | None, Path | None, Any, bool]:
        """The resource, the field and value that name it, and whether that value is sure to be its key."""
        if draft.picks:
            pick = draft.picks[place]
            binding = key_binding(step, pick.key)
            # A small number is an id in every table, and a likeness of names does not show which is meant.
            right_table = place > 0 or step.links or (binding is not None and binding.rule != "token")
            value = pick.values.get(pick.key.own or pick.key.names[-1])
            fields = pick.instance.fields if pick.instance else {}
            field = pick.field or next((path for path, own in fields.items() if own == value), None)
            return pick.instance, field, value, pick.certain and right_table
        subject = draft.subject
        if not subject or not step.subject:
            return None, None, None, False
        sent = draft.sent.get((step.subject.input.location, step.subject.input.path))
        value = sent and (sent.value[0] if isinstance(sent.value, list) and sent.value else sent.value)
        field = next((path for path, own in subject.fields.items() if str(own) == str(value)), None)
        return subject, field, value, str(value) == str(identity(subject.fields, subject.kind))

    def establish(self, made: Instance, before: Rows | None, send: Send, *, patient: bool) -> Any:
        """Seek the read that shows a new resource to be the run's. Returns its record, if one was seen.

        `before`: its collection just before the create, if no field could take the token.
        """
        deadline, pause = self._budget.elapsed + self._options.wait, FIRST_PAUSE
        is_named = LOCATION in made.fields and self._names.marks(made.fields[LOCATION]) and made.ready
        while True:
            row, answered = self._by_marks(made, send) if made.marks else self._by_absence(made, before, send)
            if row is None and made.marks and made.held and (row := self._by_absence(made, before, send)[0]):
                made.marks = {}  # They were the names of files, which the server has not kept.
            if (
                row is not None
                or is_named
                or not (answered and patient)
                or self._budget.elapsed + pause > deadline
            ):
                break
            self._budget.sleep(pause)
            pause = min(2 * pause, 2.0)
        if row is not None:
            self.has_lagged |= pause > FIRST_PAUSE
            self.take(made, row)
        elif made.ready and (is_named or not answered):
            self._take_unread(made)
        return row

    def was_found_at(self, instance: Instance, read: Read) -> bool:
        found = self._found_at.get(instance)
        return found is not None and found.draft.request.target == read.draft.request.target

    def seek(self, made: Instance, send: Send) -> Any:
        """Its record, if a read shows it now. For a create whose proof the run's end may have cut off."""
        row, answered = self._by_marks(made, send)
        if row is None and not answered and made.ready and made.exchange.ok:
            self._take_unread(made)
        return row

    def take_account(self, made: Instance) -> None:
        """Nothing can be read before the login, so the sign-up's answer stands for a read."""
        answer = flatten(unwrapped(made.exchange.json, made.kind), made.kind)
        if made.exchange.status != 202 and self.claim(made).shown_in(answer, whole=True):
            self.take(made, made.exchange.json)

    def take(self, made: Instance, row: Any) -> None:
        """A read has shown this record to be the run's. Its keys replace those of the create's answer."""
        fields, flat = record(row, made.kind), flatten(row, made.kind)
        own_id = identity(fields, made.kind)
        if own_id is not None and not self._names.marks(made.fields.get(LOCATION)):
            others = {p: v for p, v in made.fields.items() if identity({p: v}, made.kind) is None}
            is_elsewhere = str(others.get(LOCATION)) not in map(str, fields.values())
            made.fields = {p: v for p, v in others.items() if not (p == LOCATION and is_elsewhere)}
        made.fields |= fields
        made.ranked.clear()
        made.body = unwrapped(row, made.kind)
        made.marks = self.claim(made).shown_in(flat) or made.marks
        made.held = {name: value for name, value in made.held.items() if name in flat}
        made.held |= {name: value for name, value in flat.items() if "creat" in name and not made.marks}
        keys = [
            v for p, v in fields.items() if len(p) == 1 and squash(p[0]) in ("number", "index", "iid", "uuid")
        ]
        made.proven |= {str(key) for key in (own_id, *keys) if key is not None}
        made.owned = made.ready = True

    def _by_marks(self, made: Instance, send: Send) -> tuple[Any, bool]:
        """Its record, and whether any read gave an answer that may yet change."""
        claim, answered = self.claim(made), False
        for read, exchange in self._reads_of(made, send):
            answered |= exchange.status in (202, 404, 409, 425) or (exchange.ok and not made.ready)
            if not exchange.ok:
                continue
            row = (
                exchange.json[0]
                if isinstance(exchange.json, list) and len(exchange.json) == 1
                else exchange.json
            )
            flat, pick = flatten(row, made.kind), next(reversed(read.draft.picks), None)
            key = pick and pick.values.get(pick.key.own or pick.key.names[-1])
            by_name = self._names.marks(key) and not claim.is_contradicted(flat)
            if by_name or (isinstance(row, dict) and self._is_answered(made, flat)):
                if pick:
                    self._addresses.judge(pick, same=True)
                    made.proven.add(str(key))
                self._found_at[made] = read
                return row if isinstance(row, dict) else {}, True
            if self._names.marks(key):
                made.marks = {}  # The server ignores the key, so the token in it proves nothing.
                return None, False
            is_at_its_id = str(key) == str(identity(made.fields, made.kind)) == str(flat.get("id"))
            if is_at_its_id and made.ready and claim.is_contradicted(flat):
                self.read_back_otherwise.add(made)
        if collection := self.collection(made):
            rows = collection.rows(send, viewer(made))
            own_id = identity(made.fields, made.kind)
            at_key = [
                row for row in _at(rows, own_id, made) if self._is_answered(made, flatten(row, made.kind))
            ]
            row = at_key[0] if at_key else search(claim, rows).row
            return row, answered or rows.complete
        return None, answered

    def _is_answered(self, made: Instance, row: Flat) -> bool:
        """Whether the record at the key that the answer gave is the new one, and does not just quote it."""
        claim, answer = self.claim(made), flatten(made.exchange.json or {}, made.kind)
        if claim.shown_in(row, whole=True):
            return not claim.is_renamed(row)
        # The server has added to the value. Its answer shows that, unless it only points to the new resource.
        only_points = made.exchange.status == 201 and not claim.shown_in(answer)
        return any(only_points or answer.get(name) == shown for name, shown in claim.shown_in(row).items())

    def _reads_of(self, made: Instance, send: Send) -> Iterator[tuple[Read, Exchange]]:
        """Each of its addresses, by each key that it may go by."""
        readers = {r.shape: r for r in reversed(self._verdicts.reads(self._resources.readers[made.source]))}
        for reader in list(reversed(readers.values()))[:MAX_SHAPES]:
            target = self._addresses.targets(reader, made)[0]
            count = len(self._addresses.key_options(reader, reader.keys[-1], made)) if reader.keys else 1
            for number in range(min(count, MAX_KEY_FIELDS)):
                read = self._reads.read(reader, target, (len(target) - 1, number))
                if read and (exchange := read.get(read.draft.request, send, viewer(made))):
                    yield read, exchange

    def _by_absence(self, made: Instance, before: Rows | None, send: Send) -> tuple[Any, bool]:
        """With no token: a complete list lacked the answer's key, and its row holds what was sent."""
        collection, own_id = self.collection(made), identity(made.fields, made.kind)
        if not (before and before.complete and collection and made.ready):
            return None, False
        names = {p: v for p, v in made.fields.items() if len(p) == 1 and is_name(p[0])}
        keys = {path: own_id for path in made.fields if identity({path: 0}, made.kind) is not None}
        path, key = next(iter((keys or names).items()), (None, None))
        if path is None or any(str(record(row, made.kind).get(path)) == str(key) for row in before.items):
            return None, False
        rows = collection.rows(send, viewer(made))
        for row, flat in zip(rows.items, rows.flat, strict=True):
            holds = all(
                plain(flat[name]) == plain(value) for name, value in made.held.items() if name in flat
            )
            if str(record(row, made.kind).get(path)) == str(key):
                made.proven |= {str(key)} if holds else set()
                return row if holds else None, False
        return None, rows.complete

    def _take_unread(self, made: Instance) -> None:
        """With no read to be had, only a key that can be nobody else's will do."""
        answer, own_id = flatten(made.exchange.json, made.kind), str(identity(made.fields, made.kind))
        claim = self.claim(made)
        if made in self.read_back_otherwise:
            return
        if UUID.fullmatch(own_id) and claim.shown_in(answer, whole=True):
            made.proven.add(own_id)
        named = self._names.marks(made.fields.get(LOCATION)) or any(map(is_name, made.marks))
        made.owned = bool(made.marks) and (bool(made.proven) or named) and not claim.is_contradicted(answer)


def _at(rows: Rows, own_id: Any, made: Instance) -> Iterator[Any]:
    if own_id is not None:
        yield from (row for row in rows.items if identity(record(row, made.kind), made.kind) == own_id)
