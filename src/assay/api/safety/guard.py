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
from assay.api.safety import preconditions
from assay.api.safety.brackets import Brackets
from assay.api.safety.earlier import Earlier
from assay.api.safety.effects import Effect
from assay.api.safety.evidence import Evidence
from assay.api.safety.gate import Gate, first_breach
from assay.api.safety.ownership import Ownership
from assay.api.safety.proof import NOT_FOUND, Claim, Standing
from assay.api.safety.readback import ReadBack
from assay.api.safety.reads import Reads, Send
from assay.api.safety.removal import Removal
from assay.api.safety.rows import field_name, flatten, is_position_name
from assay.api.safety.rules import Refusal, Rule
from assay.api.safety.sprouts import Sprouts
from assay.api.safety.undo import Intent, Undo
from assay.api.safety.watch import Bracket, DataChanged, Watch
from assay.api.safety.wire import Outgoing
from assay.api.state.learning import identity
from assay.api.state.progress import Attempt, Draft
from assay.api.state.resources import at_item, creates, kind_of, removes
from assay.api.state.store import LOCATION, Account, Instance
from assay.api.templates import Slot

MAX_REWRITES = 12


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
        self._resources, self._names, self._survey = gate.verdicts.resources, gate.names, watch.survey
        self._brackets = Brackets(budget, gate, reads, ownership, watch)
        self._sprouts = Sprouts(gate.names, watch.survey)

    def before(self, step: Step, draft: Draft, account: Account | None, send: Send) -> Clearance:
        """Judge `draft.request`, which must then be sent unchanged or not at all."""
        outgoing = self._gate.outgoing(step, draft, account)
        clearance = Clearance(outgoing)
        # First, so that the gate knows the names of what exists.
        if self._is_watched(outgoing) and self._watch.begin(send):
            self._undo.note_lists(self._survey.lists)
        refusal = self._gate.judge(outgoing)
        if not refusal and (outgoing.writes or step.role is Role.SIGN_UP):
            evidence = Evidence(
                outgoing,
                self._options,
                self._gate,
                self._reads,
                self._ownership,
                self._undo,
                self._survey,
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
        elif not refusal and outgoing.effect is Effect.READ and not self._options.disposable:
            refusal = self._mints(outgoing)
            clearance.bracket = None if refusal else self._brackets.around_read(outgoing, send)
        if refusal:
            still = " (`allow` does not lift this rule)" * outgoing.allowed
            clearance.refusal = f"{refusal}{still}"
            clearance.blamed, clearance.instead = refusal.blamed, refusal.instead
        return clearance

    def _mints(self, outgoing: Outgoing) -> Refusal | None:
        is_known_to = self._watch.minting.makes_more(outgoing.step) and not outgoing.allowed
        return (
            Refusal(Rule.ACTING_READ, why="it has answered with a record made just then")
            if is_known_to
            else None
        )

    def _is_watched(self, outgoing: Outgoing) -> bool:
        may_watch = outgoing.writes and self._budget.enforced and not self._options.disposable
        return may_watch and not self._gate.refusal(outgoing.step, account=outgoing.account)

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
        if makes and not outgoing.allowed:
            creator, removal = evidence.creator, self._removal
            if removal.is_stuck(creator, evidence.send) if is_shared else removal.has_strays(creator):
                return Refusal(Rule.NO_MORE)
        if not outgoing.writes:
            return None
        if step in self._undo.strayed.values() and not outgoing.allowed:
            return Refusal(Rule.NO_MORE)
        if blamed := self._brackets.sprouting(outgoing) or self._sprouts.inputs_at_fault(evidence):
            return Refusal(Rule.NO_MORE, blamed)
        clearance.novelties = self._brackets.novelties(outgoing)
        clearance.bracket = self._brackets.around_write(evidence, clearance.novelties)
        refusal = first_breach(preconditions.RULES, evidence, outgoing)
        if outgoing.creates and evidence.collection and (rows := evidence.collection.last):
            own_ids = {
                key for i in self._gate.references.made_by(evidence.creator.operation) for key in i.proven
            }
            is_fresh = bool(clearance.bracket or evidence.rows)
            clearance.earlier = Earlier(evidence.collection.read.step, rows, own_ids, is_fresh)
        return refusal

    def _journal(self, clearance: Clearance, evidence: Evidence) -> None:
        outgoing = clearance.outgoing
        step, subject = outgoing.step, outgoing.draft.subject
        if (creates(step) or outgoing.creates) and not self._is_key_in_use(outgoing):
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
            if clearance.outgoing.effect is Effect.READ and not self._options.disposable:
                has_written = bool(self._watch.writes or self._undo.intents)
                self._watch.minting.note(clearance.outgoing, exchange, has_written=has_written)
            if (row := attempt.draft.subject) and not row.owned and attempt.ok:
                self._watch.note_read(row, exchange)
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
            self._follow_keys(clearance, evidence, subject, exchange)
        if subject and attempt.ok and subject.owned:
            self._note_attachments(outgoing, subject)
        if subject:
            self._forget_rewrites(subject, outgoing, refused=was_refused)
        self._undo.record(*filter(None, [subject] * attempt.ok))
        self._owe()
        if not was_refused:
            self._watch_write(clearance, attempt, exchange, send)

    def _watch_write(self, clearance: Clearance, attempt: Attempt, exchange: Exchange, send: Send) -> None:
        outgoing, subject = clearance.outgoing, attempt.draft.subject
        if outgoing.allowed:
            self._watch.accept(send)
        elif clearance.bracket:
            try:
                keys = attempt.made.proven if attempt.made else set()
                self._watch.after(clearance.bracket, outgoing.step, exchange, send, keys)
            except DataChanged:
                self._spare_holder(clearance, attempt.made)
                raise
            self._brackets.watched |= clearance.novelties if attempt.ok else set()
            if subject and subject.gone and self._sprouts.are_left_by(subject):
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
            self._sprouts.note_made(evidence, made)
            self._prove(clearance, made, send, patient=not is_nested or not made.ready)
        if made.owned and not is_nested and self._survey.has_reference_to(made.kind, made.proven):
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

    def _follow_keys(
        self, clearance: Clearance, evidence: Evidence, subject: Instance, answer: Exchange
    ) -> None:
        """An update that gives it another key, or answers with none, may or may not have moved it."""
        if not (witness := evidence.witness):
            return
        shown = flatten(answer.json, subject.kind) if isinstance(answer.json, dict) else {}
        names = [name for name in subject.marks if is_name(name) and name in shown]
        is_nameless = bool(names) and not any(self._names.marks(shown[name]) for name in names)
        if is_nameless or any(subject.fields.get(path) != key for path, key in clearance.keys.items()):
            sighting = witness.look(evidence.send)
            if sighting.standing is Standing.OURS and sighting.row is not None:
                subject.fields |= record(sighting.row, subject.kind)
            elif sighting.standing is Standing.GONE and is_nameless and not subject.inside_owned:
                self._undo.strayed[subject] = clearance.outgoing.step
                self._undo.vanished(subject)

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
