"""What happens before and after each request, so that it harms nothing and nothing is left behind."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from assay.api.auth.session import Session
from assay.api.http.budget import Budget
from assay.api.http.exchange import Exchange
from assay.api.options import Options
from assay.api.plan import Role, Step
from assay.api.plan.fields import is_name
from assay.api.plan.records import Path, record
from assay.api.plan.words import split
from assay.api.safety import evidence as reading
from assay.api.safety.earlier import Earlier
from assay.api.safety.evidence import Evidence
from assay.api.safety.gate import Gate, first_breach
from assay.api.safety.ownership import Ownership
from assay.api.safety.proof import NOT_FOUND, Claim, Standing
from assay.api.safety.readback import ReadBack
from assay.api.safety.reads import IS_SAFETYS, Collection, Reads, Send
from assay.api.safety.removal import Removal
from assay.api.safety.rows import field_name, flatten, is_position_name
from assay.api.safety.rules import Refusal, Rule
from assay.api.safety.undo import Intent, Undo
from assay.api.safety.verdicts import Effect
from assay.api.safety.watch import Bracket, DataChanged, Watch
from assay.api.safety.wire import Outgoing, Value
from assay.api.state.learning import identity
from assay.api.state.progress import Attempt, Draft
from assay.api.state.resources import at_item, creates, kind_of, removes
from assay.api.state.store import LOCATION, Account, Instance
from assay.api.templates import Slot

MAX_REWRITES = 12
MAX_COUSINS = 3


@dataclass
class Clearance:
    """The gate's word on one request."""

    outgoing: Outgoing
    refusal: str | None = None  # the rule that withholds it
    blamed: Sequence[Slot] = ()
    instead: Mapping[Slot, Any] = field(default_factory=dict)
    evidence: Evidence | None = None
    intent: Intent | None = None
    bracket: Bracket | None = None
    novelties: set[object] = field(default_factory=set)  # that the bracket is for
    earlier: Earlier | None = None
    keys: Mapping[Path, Any] = field(default_factory=dict)  # of its subject, as they stand before it


class Guard:
    def __init__(
        self,
        *,
        options: Options,
        budget: Budget,
        session: Session,
        gate: Gate,
        reads: Reads,
        ownership: Ownership,
        undo: Undo,
        removal: Removal,
        watch: Watch,
        read_back: ReadBack,
    ) -> None:
        self._options, self._budget, self._session = options, budget, session
        self._gate, self._reads, self._ownership = gate, reads, ownership
        self._undo, self._removal, self._watch, self._read_back = undo, removal, watch, read_back
        self._resources, self._names = gate.verdicts.resources, gate.names
        self._watched: set[object] = set()  # operations and inputs that were seen to change nothing else

    def before(self, step: Step, draft: Draft, account: Account | None, send: Send) -> Clearance:
        """Judge `draft.request`, which must then be sent unchanged or not at all."""
        outgoing = self._gate.outgoing(step, draft, account)
        clearance = Clearance(outgoing)
        if self._is_watched(outgoing):
            # First, so that the gate knows the names of what exists.
            self._watch.begin(send)
        refusal = self._gate.judge(outgoing)
        if not refusal and (outgoing.writes or step.role is Role.SIGN_UP):
            evidence = Evidence(
                outgoing,
                self._options,
                self._gate,
                self._reads,
                self._ownership,
                self._undo,
                self._watch,
                self._budget.workers,
                send,
            )
            clearance.evidence = evidence
            refusal = None if self._options.disposable else self._examine(clearance, evidence)
            if not refusal:
                # What is journalled and then never sent would be sought at the end.
                self._owe(2 * outgoing.creates + (step.role is Role.SIGN_UP))
                self._budget.require()
                self._journal(clearance, evidence)
        elif not refusal and outgoing.effect is Effect.READ:
            self._bracket_read(clearance, send)
        if refusal:
            still = " (`allow` does not lift this rule)" * outgoing.allowed
            why = refusal.why or "".join(f"`{'.'.join(path)}`" for _, path in refusal.blamed[:1] if path)
            clearance.refusal = refusal.rule + (why and f": {why}") + still
            clearance.blamed, clearance.instead = refusal.blamed, refusal.instead
        return clearance

    def _is_watched(self, outgoing: Outgoing) -> bool:
        may_watch = outgoing.writes and self._budget.enforced and not self._options.disposable
        return may_watch and not self._gate.refusal(outgoing.step, account=outgoing.account)

    def _bracket_read(self, clearance: Clearance, send: Send) -> None:
        """A read may act without saying so. The first one of others' rows is watched like a write."""
        step, parents = clearance.outgoing.step, clearance.outgoing.draft.parents
        is_made_up = len(parents) < len(step.keys)
        if self._options.disposable or IS_SAFETYS.get() or step in self._watched or is_made_up:
            return
        if any(parent.owned for parent in parents) or not self._budget.affords(20):
            return
        above = [s for end in range(1, len(step.shape)) for s in self._resources.at(step.shape[:end])]
        listers = [s for s in self._gate.verdicts.reads(above) if s.lists and not s.keys]
        collections = [c for s in listers[-1:] if (c := self._reads.collection(s, ())) and not c.is_refused]
        self._watched.add(step)
        if collections:
            clearance.bracket = self._watch.before(collections, send)

    def _owe(self, more: int = 0) -> None:
        """Keep back what the clean-up will take: a proof, a delete and a look for each resource."""
        resources = (self._undo.cost + more) * (1 if self._options.disposable else 3)
        self._budget.owed = resources + self._watch.cost + 2 * len(self._session.accounts)

    def _examine(self, clearance: Clearance, evidence: Evidence) -> Refusal | None:
        outgoing, step = clearance.outgoing, clearance.outgoing.step
        if self._watch.culprit and (step is self._watch.culprit or outgoing.effect is not Effect.DELETE):
            return Refusal(Rule.DESTRUCTIVE)
        is_shared = not self._gate.is_nested(outgoing)
        makes = outgoing.creates or step.role is Role.SIGN_UP
        if (
            makes
            and is_shared
            and not outgoing.allowed
            and self._removal.is_stuck(evidence.creator, evidence.send)
        ):
            return Refusal(Rule.NO_MORE)
        if not outgoing.writes:
            return None
        invented = self._invented(outgoing)
        if blamed := [slot for slot, lister in invented if lister in self._watch.sprouting]:
            return Refusal(Rule.NO_MORE, blamed)
        has_room = self._budget.enforced or self._budget.affords(2 * self._watch.cost)
        clearance.novelties = set() if outgoing.allowed else self._novelties(outgoing) - self._watched
        if clearance.novelties and has_room and not self._watch.culprit:
            distant = self._distant(evidence) if step in clearance.novelties else []
            clearance.bracket = self._watch.before(self._neighbours(evidence), evidence.send, distant)
        refusal = first_breach(reading.RULES, evidence, outgoing)
        if outgoing.creates and evidence.collection and (rows := evidence.collection.last):
            own_ids = {
                key for i in self._gate.references.made_by(evidence.creator.operation) for key in i.proven
            }
            is_fresh = bool(clearance.bracket or evidence.rows)
            clearance.earlier = Earlier(evidence.collection.read.step, rows, own_ids, is_fresh)
        return refusal

    def _invented(self, outgoing: Outgoing) -> list[tuple[Slot, Step]]:
        """Inputs that refer to a list's rows and hold a name of the run's, which the server may add to it."""
        step, found = outgoing.step, []
        for slot in (value.slot for value in outgoing.values if self._names.marks(value.value)):
            bound = [self._resources.step_of[b.producer] for b in [step.bindings.get(slot)] if b]
            # In `keywords.name` the holder says which list is meant.
            nested = [one for holder in slot[1][:-1] for one in self._resources.listers_of(split(holder))]
            found += [(slot, lister) for lister in (*bound, *nested) if lister.lists and not lister.keys]
        return found

    def _novelties(self, outgoing: Outgoing) -> set[object]:
        """What may have an effect of its own: the operation, and among others' rows each input and choice."""
        values = [] if self._gate.is_subject_nested(outgoing) else outgoing.values
        chosen: set[object] = {(v.slot, repr(v.value) if _is_telling(v) else None) for v in values}
        if outgoing.creates and values:
            # A collection with a limit drops its oldest row only when it is full.
            count = len(self._gate.references.own(outgoing.step.operation))
            chosen.add((("count", ()), count if count < 16 else 1 << count.bit_length()))
        return {outgoing.step, *((outgoing.step, choice) for choice in chosen)}

    def _neighbours(self, evidence: Evidence) -> list[Collection]:
        draft = evidence.outgoing.draft
        named = [i for i in (*draft.parents, draft.subject) if i and i.owned]
        outer = [i for one in named for i in (one, *one.containers) if i.owned and not i.inside_owned]
        found = [self._ownership.collection(instance) for instance in outer]
        listers = self._gate.verdicts.reads([source for _, source in self._invented(evidence.outgoing)])
        found += [self._reads.collection(lister, ()) for lister in listers if lister in self._resources.steps]
        is_new = evidence.outgoing.creates and not self._gate.is_nested(evidence.outgoing)
        return [
            one for one in (*found, evidence.collection if is_new else None, *self._watch.all_if_few()) if one
        ]

    def _distant(self, evidence: Evidence) -> list[Collection]:
        """Rows that it might take in, or its like in others' parents: one timer may run in any project."""
        parents, creator = evidence.parents, evidence.creator
        if not evidence.outgoing.creates:
            return []
        if not self._gate.is_nested(evidence.outgoing):
            return self._watch.awaiting(kind_of(creator))
        if len(parents) != 1 or not parents[0]:
            return []
        listers = self._resources.listers(self._resources.step_of[parents[0].source])
        theirs = self._gate.references.listed_by([lister.operation for lister in listers])[:MAX_COUSINS]
        return [found for parent in theirs if (found := self._reads.beside(creator, [parent]))]

    def _journal(self, clearance: Clearance, evidence: Evidence) -> None:
        outgoing = clearance.outgoing
        step, subject = outgoing.step, outgoing.draft.subject
        if creates(step) or (outgoing.creates and not self._is_key_in_use(outgoing)):
            marks = evidence.marks
            # A place among siblings moves as others come and go.
            held = {
                n: v.value
                for n, v in evidence.ordinary.items()
                if evidence.may_show_no_mark and not is_position_name(n)
            }
            clearance.intent = self._intend(
                evidence, Claim(self._names.token, kind_of(evidence.creator), marks, held)
            )
        elif subject and subject.owned and removes(step):
            self._undo.begin_deleting(subject)
        elif subject and subject.owned and not step.links:
            self._note_rewrites(subject, outgoing)
            clearance.keys = {path: key for path, key in subject.fields.items() if str(key) in subject.proven}
            # If it is renamed, its entry names an address that it has left.
            new = [mark for name, mark in evidence.marks.items() if is_name(name)]
            names = [name for name in subject.marks if is_name(name)]
            if new and names and not subject.inside_owned and any(map(self._names.marks, subject.proven)):
                claim = Claim(self._names.token, subject.kind, dict.fromkeys(names, new[0]))
                clearance.intent = self._intend(evidence, claim)

    def _is_key_in_use(self, outgoing: Outgoing) -> bool:
        """A PUT to a key that a resource of the run's has is an update, even if a hook gave the key."""
        return self._gate.references.is_key_of_own(outgoing.chosen_key)

    def _note_rewrites(self, subject: Instance, outgoing: Outgoing) -> None:
        """Before they are sent, so that the journal knows the resource whether they arrive or not."""
        for value in outgoing.values:
            name = field_name(value.slot[1], subject.kind)
            earlier = subject.rewrites.get(name, [])
            if name in subject.marks and self._names.marks(value.value) and str(value.value) not in earlier:
                subject.rewrites[name] = [*earlier, str(value.value)]
        self._undo.record(subject)

    def _forget_rewrites(self, subject: Instance, outgoing: Outgoing, *, refused: bool) -> None:
        """A few that worked are kept, for a read that lags."""
        sent = {str(value.value) for value in outgoing.values} if refused else set()
        for name, values in subject.rewrites.items():
            is_new = (
                bool(values) and values[-1] in sent and values[-1] not in map(str, subject.fields.values())
            )
            subject.rewrites[name] = values[:-1] if is_new else values[-MAX_REWRITES:]

    def _intend(self, evidence: Evidence, claim: Claim) -> Intent:
        outgoing = evidence.outgoing
        known: dict[Path, Any] = {
            (value.name,): value.value for name, value in evidence.fields.items() if name in claim.marks
        }
        if outgoing.chooses_key:
            known |= dict.fromkeys([LOCATION, (outgoing.last_key_name,)], outgoing.chosen_key)
        parents = [parent for parent in evidence.parents if parent]
        intent = self._undo.intend(outgoing.step, evidence.creator, parents, claim, known, outgoing.account)
        intent.before = evidence.rows
        return intent

    def unsent(self, clearance: Clearance) -> None:
        """The run stopped before the request left, so the clean-up must not wait for it to take effect."""
        outgoing = clearance.outgoing
        if (subject := outgoing.draft.subject) in self._undo.deleting and subject and removes(outgoing.step):
            del self._undo.deleting[subject]
            self._undo.record(subject)

    def after(self, clearance: Clearance, attempt: Attempt, send: Send) -> None:
        """Call for each request that was cleared and sent, once the learner has seen its answer."""
        evidence, exchange = clearance.evidence, attempt.exchange
        assert exchange
        if evidence is None:
            self._undo.record()
            if clearance.bracket and attempt.ok:
                self._watch.after(clearance.bracket, clearance.outgoing.step, exchange, send)
            return
        outgoing, subject = clearance.outgoing, attempt.draft.subject
        was_refused = 400 <= exchange.status < 500
        self._watch.writes += [] if was_refused else [exchange]
        if attempt.made:
            self._take(clearance, attempt.made, send)
        elif clearance.intent:
            self._removal.settle_unmade(clearance.intent, exchange, renames=not outgoing.creates)
        if subject and subject in self._undo.deleting and removes(outgoing.step):
            self._after_delete(evidence, subject, exchange)
        elif subject and attempt.ok and subject.held:
            written = {field_name(value.slot[1], subject.kind) for value in outgoing.values}
            subject.held = {name: value for name, value in subject.held.items() if name not in written}
        if subject and attempt.ok and not subject.gone:
            self._follow_keys(clearance, evidence, subject)
        if subject and attempt.ok and subject.owned:
            self._note_attachments(outgoing, subject)
        if subject:
            self._forget_rewrites(subject, outgoing, refused=was_refused)
        self._undo.record(*filter(None, [subject] * attempt.ok))
        self._owe()
        if outgoing.allowed and not was_refused:
            self._watch.accept(send)
        elif clearance.bracket and not was_refused:
            try:
                keys = attempt.made.proven if attempt.made else set()
                self._watch.after(clearance.bracket, outgoing.step, exchange, send, keys)
            except DataChanged:
                self._spare_holder(clearance, attempt.made)
                raise
            self._watched |= clearance.novelties if attempt.ok else set()
            if subject and subject.gone and self._watch.shows(set(subject.marks.values())):
                self._removal.trashed.add(subject.source)

    def _note_attachments(self, outgoing: Outgoing, subject: Instance) -> None:
        step = outgoing.step
        if step.keys and not at_item(step):
            self._undo.note_part(step, subject)
        elif outgoing.effect is Effect.UPDATE and outgoing.draft.references:
            linked = {v.slot for v in outgoing.values if v.in_array and v.slot in step.bindings}
            if optional := {slot for slot in linked if not step.bindings[slot].input.required}:
                self._undo.links[subject].setdefault(step, set()).update(optional)

    def _spare_holder(self, clearance: Clearance, made: Instance | None) -> None:
        """If existing rows now refer to what it made, deleting that might take them along."""
        if made and made.owned and self._watch.refers_to({*made.proven, *made.marks.values()}):
            self._undo.give_up(made, clearance.intent, "existing rows now refer to it, so it was not deleted")

    def _take(self, clearance: Clearance, made: Instance, send: Send) -> None:
        outgoing, evidence, intent = clearance.outgoing, clearance.evidence, clearance.intent
        assert evidence
        is_sign_up, account = outgoing.step.role is Role.SIGN_UP, outgoing.account
        made.account = account or (None if is_sign_up else self._session.account)
        made.marks, made.held = dict(evidence.marks), dict(intent.claim.held) if intent else {}
        if intent:
            intent.made, intent.status = made, made.exchange.status
            self._undo.accepted(intent) if not made.ready else None
        is_nested = self._gate.is_nested(outgoing)
        if is_sign_up:
            self._ownership.take_account(made)
        elif not self._options.disposable:
            self._prove(clearance, made, send, patient=not is_nested or not made.ready)
        if made.owned and not is_nested and self._watch.has_reference_to(made.kind, made.proven):
            made.marks, made.held = {}, {}
            self._undo.give_up(made, intent, "an existing row refers to its id, so it was not deleted")
            return
        is_mutant = outgoing.draft.template.mutated and made.owned and made.ready
        if (made.owned or self._options.disposable) and not is_mutant:
            self._undo.record(made)
            self._read_back.run(made, account, send)
        own_id = str(identity(made.fields, made.kind))
        is_own_again = any(own_id in other.proven for other in self._gate.references.own(made.source))
        is_old = made.ready and (is_own_again or bool(clearance.earlier and clearance.earlier.row_of(made)))
        if intent and (made.owned or is_old or (is_nested and made.ready)):
            self._undo.close(intent, made)

    def _prove(self, clearance: Clearance, made: Instance, send: Send, *, patient: bool) -> None:
        evidence, earlier = clearance.evidence, clearance.earlier
        assert evidence
        answered_with_old = made.ready and earlier is not None and earlier.row_of(made) is not None
        row = self._ownership.establish(made, evidence.rows, send, patient=patient and not answered_with_old)
        own_id = str(identity(made.fields, made.kind))
        for other in self._gate.references.own(made.source) if made.owned else ():
            if other is not made and own_id in other.proven and other.parents == made.parents:
                self._undo.vanished(other)  # The create has overwritten it.
        if row is None or earlier is None:
            return
        now = flatten(row, made.kind)
        if changes := earlier.overwritten_by(made, now):
            made.owned = False
            if clearance.intent:
                self._undo.close(clearance.intent)
            self._watch.blame(clearance.outgoing.step, made.exchange, changes)
        elif earlier.is_older(made):
            made.owned, made.marks = False, {}
            if clearance.intent:
                self._undo.doubt(
                    clearance.intent, "its id seems older than the run, so it may be someone's row"
                )

    def _follow_keys(self, clearance: Clearance, evidence: Evidence, subject: Instance) -> None:
        """An update that gives it another key may or may not have moved it."""
        witness = evidence.witness
        if witness and any(subject.fields.get(path) != key for path, key in clearance.keys.items()):
            sighting = witness.look(evidence.send)
            if sighting.standing is Standing.OURS and sighting.row is not None:
                subject.fields |= record(sighting.row, subject.kind)

    def _after_delete(self, evidence: Evidence, subject: Instance, exchange: Exchange) -> None:
        witness = evidence.witness
        if 400 <= exchange.status < 500:
            del self._undo.deleting[subject]
            is_sure = (
                evidence.outgoing.account in (None, subject.account) and witness and witness.proof.lasting
            )
            if exchange.status in NOT_FOUND and is_sure and witness and not witness.address:
                self._undo.vanished(subject)
            elif exchange.status in (400, *NOT_FOUND) and is_sure and witness and witness.address:
                # Some servers refuse to delete what is gone.
                was_there = self._ownership.was_found_at(subject, witness.address)
                if was_there and witness.look(evidence.send).standing is Standing.GONE:
                    self._undo.vanished(subject)
        elif exchange.ok and (not witness or subject.inside_owned):
            del self._undo.deleting[subject]
        elif witness:
            self._removal.confirm(witness, exchange, evidence.send)
            if exchange.ok and self._names.token in witness.key:
                self._removal.take_remains(evidence.outgoing.step, subject, witness.key, evidence.send)
        self._undo.record(subject)

    def revive(self, instance: Instance) -> None:
        """A delete answered with success, and the resource is still there."""
        instance.gone = False
        self._undo.record(instance)


def _is_telling(value: Value) -> bool:
    """It may mean something of its own to the server, as a made-up name cannot."""
    return value.is_listed or value.is_on or value.is_example or value.value in ("", None)
