"""Keeping the journal in step with what the run has made, or may have made."""

import secrets
import time
import uuid
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import count
from typing import Any

from assay.api.auth.session import Session
from assay.api.generate.builder import Builder
from assay.api.generate.filler import Unbuildable
from assay.api.http.exchange import Exchange, Request
from assay.api.plan import Role, Step
from assay.api.plan.fields import is_id
from assay.api.plan.records import Path, record, sketch
from assay.api.safety.gate import Gate
from assay.api.safety.journal import Entry, Journal, State
from assay.api.safety.listing import Listing, Rows
from assay.api.safety.ownership import Ownership, viewer
from assay.api.safety.proof import Claim, Proof
from assay.api.safety.rows import is_key_name, name_of
from assay.api.state.learning import Learner, identity
from assay.api.state.progress import Draft, Progresses
from assay.api.state.resources import kind_of
from assay.api.state.store import LOCATION, Account, Instance
from assay.api.templates import Slot


@dataclass(eq=False)
class Intent:
    """A create, from before it is sent until what it made is proven or shown not to exist."""

    number: int
    step: Step  # that is sent
    creator: Step  # by whose operations its resource is read and deleted
    stand_in: Instance  # with the fields that are known beforehand
    claim: Claim
    is_addressed: bool = False  # its address holds the token, and can be read
    before: Rows | None = None  # its collection, if that was read for it
    doubt: str | None = None  # why what it answered with must not be taken for the run's
    suspected: str | None = None  # the key of a new row that holds what it sent, and no token
    is_spared: bool = False  # it is the run's, and is left for the sake of other rows
    status: int | None = None  # of its answer
    made: Instance | None = None  # as the answer describes it
    sent_at: float = field(default_factory=time.time)

    @property
    def is_nested(self) -> bool:
        return any(outer.owned for outer in self.stand_in.containers)

    @property
    def viewer(self) -> Account | None:
        return viewer(self.stand_in)

    @property
    def name(self) -> str:
        return name_of(self.claim.marks or self.claim.held)


@lru_cache(maxsize=4096)
def _may_be_key(path: Path) -> bool:
    return path == LOCATION or is_id(path[-1]) or is_key_name(path[-1])


class Undo:
    def __init__(
        self,
        *,
        session: Session,
        learner: Learner,
        gate: Gate,
        ownership: Ownership,
        progress: Progresses,
        journal: Journal,
        builder: Builder,
    ) -> None:
        self._session, self._learner, self._gate = session, learner, gate
        self._resources, self._addresses = gate.verdicts.resources, gate.addresses
        self._ownership, self._progress = ownership, progress
        self._journal, self._builder = journal, builder
        self._next = count()
        self._numbers: dict[Instance, int] = {}
        self._children: dict[Instance, list[Instance]] = {}
        self.intents: dict[Intent, None] = {}  # that are open
        self.deleting: dict[Instance, float] = {}  # since when; no read has yet shown these to be gone
        self._bases: dict[Instance, object] = {}
        self._ahead: dict[object, Entry] = {}
        self.deletes = 0
        # What was set on a resource and has a delete of its own, as a star has. It may outlive the resource.
        self.parts: dict[Instance, set[Step]] = defaultdict(set)
        # So may a link that an update put in one of its lists.
        self.links: dict[Instance, dict[Step, set[Slot]]] = defaultdict(dict)
        self.replaced: set[Instance] = set()
        self.strayed: dict[Instance, Step] = {}  # with the update after which it was not at its address
        # DELETE /me: how an account that the run made can delete itself.
        self.self_removers = [
            step
            for step in self._resources.steps
            if step.role is Role.END_SESSION and step.about_self and step.operation.method == "DELETE"
            if not step.shape[-1].lower().endswith(("token", "session", "out"))
        ]

    def intend(
        self,
        step: Step,
        creator: Step,
        parents: Sequence[Instance],
        claim: Claim,
        known: Mapping[Path, Any],
        account: Account | None,
    ) -> Intent:
        """Journal a create before it is sent. Raises if that fails. `known`: its marked fields."""
        self._journal.require()
        operation, keys = creator.operation, {n: v for parent in parents for n, v in parent.keys.items()}
        unanswered = Exchange(operation, Request(operation.method, operation.path), 0)
        stand_in = Instance(operation, kind_of(creator), dict(known), None, unanswered, parents, (), keys)
        stand_in.marks, stand_in.held, stand_in.account = dict(claim.marks), dict(claim.held), account
        intent = Intent(next(self._next), step, creator, stand_in, claim)
        if self._resources.removers[operation] or not intent.is_nested:
            entry = self._entry_ahead(intent)
            intent.is_addressed = entry.proof.address is not None and not entry.blanks
            self._journal.put(intent.number, entry)
        if self._journal.failure:
            self._journal.put(intent.number, None)
            raise self._journal.failure
        self.intents[intent] = None
        return intent

    def note_lists(self, lists: Mapping[str, Listing]) -> None:
        self._journal.note_lists(lists)

    def was_read_back_otherwise(self, intent: Intent) -> bool:
        return intent.made in self._ownership.read_back_otherwise

    def accepted(self, intent: Intent) -> None:
        if entry := self._journal.open.get(intent.number):
            self._journal.put(intent.number, replace(entry, state="accepted"))

    def doubt(self, intent: Intent, why: str) -> None:
        """With no marks to go by, the run and `clean` can only name it."""
        intent.doubt, intent.claim = (
            why,
            replace(intent.claim, marks={}, held=intent.claim.marks or intent.claim.held),
        )
        if entry := self._journal.open.get(intent.number):
            self._journal.put(intent.number, replace(entry, proof=Proof(intent.claim), removal=None))

    def give_up(self, made: Instance, intent: Intent | None, why: str) -> None:
        """Neither the run nor `clean` is to delete it."""
        made.owned = False
        if made in self._numbers:
            self._journal.put(self._numbers[made], None)
        if intent:
            self.intents[intent], intent.is_spared = None, True
            self.doubt(intent, why)

    def close(self, intent: Intent, made: Instance | None = None) -> None:
        """`made` takes over its entry. Without, it is known to have made nothing."""
        self.intents.pop(intent, None)
        if made:
            self.record(made)
        self._journal.put(intent.number, None)

    def deletions(self, instance: Instance) -> Iterator[tuple[Step, Draft]]:
        """Requests that would delete it and that the gate allows."""
        for step, draft in self._removals(instance):
            if not self._gate.refusal(step, draft):
                yield step, draft

    def refusal_to_delete(self, instance: Instance) -> str | None:
        """Why the gate allows none of its deletions. None if it allows one, or there is none."""
        refusals = [self._gate.refusal(step, draft) for step, draft in self._removals(instance)]
        return refusals[0] if refusals and all(refusals) else None

    def _removals(self, instance: Instance) -> Iterator[tuple[Step, Draft]]:
        for step in self._resources.removers[instance.source]:
            try:
                target = self._addresses.targets(step, instance)[0]
                draft = self._builder.draft(step, self._progress[step].template, target)
            except Unbuildable:
                continue
            is_named = all(pick.field or pick.values or not pick.instance for pick in draft.picks)
            if is_named and not self._gate.refusal(step):
                yield step, draft

    def record(self, *also: Instance) -> None:
        changed, self._learner.changed = list(dict.fromkeys([*self._learner.changed, *also])), []
        for instance in changed:
            if not instance.owned:
                continue
            if instance not in self._numbers:
                self._numbers[instance] = next(self._next)
                for parent in instance.parents[-1:]:
                    self._children.setdefault(parent, []).append(instance)
            number = self._numbers[instance]
            if instance in self.deleting and (entry := self._journal.open.get(number)):
                self._journal.put(number, replace(entry, state="deleting", time=self.deleting[instance]))
            elif not instance.lost:
                self._journal.put(number, self._current_entry(instance, number))
            elif instance.gone or not self.outlives(instance):
                self._journal.put(number, None)
                changed += self._children.get(instance, [])
        for intent in [i for i in self.intents if i.stand_in.lost] if changed else ():
            self.close(intent)

    def note_part(self, step: Step, holder: Instance) -> None:
        """After a write below its address."""
        for remover in (s for s in self._resources.at(step.shape) if s.operation.method == "DELETE"):
            if remover is step:
                self.parts[holder].discard(remover)
            elif not remover.operation.bodies and all(i.location == "path" for i in remover.fields):
                self.parts[holder].add(remover)

    def begin_deleting(self, instance: Instance) -> None:
        self.deletes += 1
        self.deleting[instance] = time.time()
        self.record(instance)

    def vanished(self, instance: Instance, *, replaced: bool = False) -> None:
        """It is not at its address. `replaced`: another record is, or it has lost its token."""
        if replaced and instance not in self.deleting and not instance.inside_owned:
            self.replaced.add(instance)
        self.deleting.pop(instance, None)
        self._learner.forget(instance)
        self.record()

    @property
    def cost(self) -> int:
        """How many resources the clean-up will have to see to."""
        return len(self._journal.open) + len(self.intents)

    def outlives(self, instance: Instance) -> bool:
        """Whether it has an address outside its parent's, and so may stay when the parent goes."""
        return any(len(step.keys) <= 1 for step in self._resources.removers[instance.source])

    def _current_entry(self, instance: Instance, number: int) -> Entry | None:
        """Its requests are built anew only when something that they are built from has changed."""
        keys = [value for path, value in instance.fields.items() if _may_be_key(path)]
        logins = [account.login for account in self._session.accounts]
        basis = keys, dict(instance.keys), len(instance.proven), self._addresses.lessons, logins
        entry = self._journal.open.get(number)
        if entry is None or self._bases.get(instance) != basis:
            self._bases[instance] = basis
            return self._entry(instance)
        return replace(entry, state="made", proof=replace(entry.proof, claim=self._ownership.claim(instance)))

    def _entry(self, instance: Instance) -> Entry | None:
        made_by, claim = (instance.maker or instance.source).label, self._ownership.claim(instance)
        name = name_of({p[0]: v for p, v in instance.fields.items() if len(p) == 1})
        itself = next((a for a in self._session.accounts if a.instance is instance and a.login), None)
        if itself and self.self_removers:
            removal = Request("DELETE", self.self_removers[0].operation.path)
            return Entry(made_by, name, "made", Proof(claim, lasting=True), removal, login=itself.login)
        entry = self._entry_for(instance, made_by, name, "made", instance.account)
        if entry or instance.inside_owned or not self._resources.removers[instance.source]:
            return entry
        return Entry(made_by, name, "made", Proof(claim), None)  # so that `clean` can at least name it

    def _entry_for(
        self, instance: Instance, made_by: str, name: str, state: State, account: Account | None
    ) -> Entry | None:
        account = account or self._session.account
        login = account.login if account and account.instance else None
        goes_with = None if self.outlives(instance) else next(reversed(instance.parents), None)
        for step, draft in self._removals(instance):
            if witness := self._ownership.witness(step, draft):
                parent = self._numbers.get(goes_with) if goes_with else None
                return Entry(made_by, name, state, witness.proof, draft.request, {}, parent, login)
        return None

    def _entry_ahead(self, intent: Intent) -> Entry:
        """One whose key the server gives differs from the last only in its claim."""
        known = intent.stand_in
        place = (
            intent.step,
            tuple(known.parents),
            known.account or self._session.account,
            self._addresses.lessons,
        )
        if entry := self._ahead.get(place):
            return replace(
                entry, name=intent.name, proof=replace(entry.proof, claim=intent.claim), time=intent.sent_at
            )
        entry = self._with_blanks(intent)
        if (
            entry.blanks
            and entry.removal
            and intent.claim.token not in entry.removal.target
            and not entry.removal.content
        ):
            self._ahead[place] = entry
        return entry

    def _with_blanks(self, intent: Intent) -> Entry:
        """Its keys are blanks, which its row in the list will fill."""
        made_by, blanks, known = intent.step.operation.label, self._blanks(intent.creator), intent.stand_in
        stand_in = replace(known, fields={**blanks, **known.fields}, ranked={})
        collection = self._ownership.collection(stand_in)
        listing = collection.listing if collection else None
        entry = self._entry_for(stand_in, made_by, intent.name, "sent", known.account)
        if entry is None or entry.removal is None:
            return Entry(
                made_by, intent.name, "sent", Proof(intent.claim, listing=listing), None, time=intent.sent_at
            )
        text = entry.removal.target + (entry.removal.content or b"").decode(errors="replace")
        used = {str(blank): path for path, blank in blanks.items() if str(blank) in text}
        return replace(entry, proof=replace(entry.proof, listing=listing), blanks=used, time=intent.sent_at)

    def _blanks(self, creator: Step) -> dict[Path, Any]:
        operation, resources = creator.operation, self._resources
        fields: dict[Path, Any] = {}
        for source in (operation, *(reader.operation for reader in resources.readers[operation][:1])):
            fields |= record(sketch(source.result_schema), creator.noun) if source.result_schema else {}
        if identity(fields, kind_of(creator)) is None:
            fields["id",] = 0
        subjects = [step.subject.input.schema for step in resources.removers[operation] if step.subject]
        by_uuid = any(schema.format == "uuid" for schema in subjects[:1])

        def blank(path: Path, sample: Any) -> Any:
            if by_uuid and is_id(path[-1]):
                return str(uuid.uuid4())
            return 10**14 + secrets.randbelow(10**14) if sample == 0 else f"blank{secrets.token_hex(6)}"

        return {path: blank(path, sample) for path, sample in fields.items() if len(path) < 3}
