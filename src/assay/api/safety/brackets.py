"""Which requests the watch reads around, and which lists it reads for each."""

from assay.api.http.budget import Budget
from assay.api.plan import Step
from assay.api.plan.words import split
from assay.api.safety.evidence import Evidence
from assay.api.safety.gate import Gate
from assay.api.safety.ownership import Ownership
from assay.api.safety.reads import IS_SAFETYS, Collection, Reads, Send
from assay.api.safety.watch import Bracket, Watch
from assay.api.safety.wire import Outgoing, Value
from assay.api.state.resources import key_binding, kind_of
from assay.api.state.store import Instance
from assay.api.templates import Slot

MAX_COUSINS = 3
FEW_INNER_LISTS = 3  # With no more than these, all are read around the first use of each write.
ROOM_FOR_A_READ = 20  # requests


class Brackets:
    def __init__(self, budget: Budget, gate: Gate, reads: Reads, ownership: Ownership, watch: Watch) -> None:
        self._budget, self._gate, self._reads = budget, gate, reads
        self._ownership, self._watch, self._resources = ownership, watch, gate.verdicts.resources
        self._survey = watch.survey
        self.watched: set[object] = set()  # operations and inputs that were seen to change nothing else

    def around_read(self, outgoing: Outgoing, send: Send) -> Bracket | None:
        """A read may act without saying so. That of each new sort of row is watched like a write."""
        step, parents = outgoing.step, outgoing.draft.parents
        keys = [key for (where, _), key in outgoing.draft.request.parameters.items() if where == "path"]
        # A small number that is made up may be anyone's id.
        is_guess = len(parents) < len(step.keys) and any(0 < key < 10**6 for key in keys if type(key) is int)
        if (len(parents) != len(step.keys) and not is_guess) or any(parent.owned for parent in parents):
            return None
        novelty = step, is_guess, *map(_sort_of, parents)
        if IS_SAFETYS.get() or novelty in self.watched or not self._budget.affords(ROOM_FOR_A_READ):
            return None
        above = [s for end in range(1, len(step.shape)) for s in self._resources.at(step.shape[:end])]
        listers = [s for s in self._gate.verdicts.reads(above) if s.lists and not s.keys]
        collections = [c for s in listers[-1:] if (c := self._reads.collection(s, ())) and not c.is_refused]
        self.watched.add(novelty)
        return self._watch.before(collections, send) if collections else None

    def around_write(self, evidence: Evidence, novelties: set[object]) -> Bracket | None:
        has_room = self._budget.enforced or self._budget.affords(2 * self._watch.cost)
        if not (novelties and has_room) or self._watch.culprit:
            return None
        distant = self._distant(evidence) if evidence.outgoing.step in novelties else []
        return self._watch.before(self._neighbours(evidence), evidence.send, distant)

    def novelties(self, outgoing: Outgoing) -> set[object]:
        """What may have an effect of its own: the operation, and among others' rows each input and choice."""
        if outgoing.allowed:
            return set()
        values = [] if self._gate.is_subject_nested(outgoing) else outgoing.values
        chosen: set[object] = {(v.slot, repr(v.value) if _is_telling(v) else None) for v in values}
        if outgoing.creates and values:
            # A collection with a limit drops its oldest row only when it is full.
            count = len(self._gate.references.own(outgoing.step.operation))
            chosen.add((("count", ()), count if count < 16 else 1 << count.bit_length()))
        return {outgoing.step, *((outgoing.step, choice) for choice in chosen)} - self.watched

    def sprouting(self, outgoing: Outgoing) -> list[Slot]:
        """The inputs out of whose like the server has made rows that nothing deletes."""
        return [slot for slot, lister in self._invented(outgoing) if self._survey.is_sprouting(lister)]

    def _invented(self, outgoing: Outgoing) -> list[tuple[Slot, Step]]:
        """Inputs that refer to a list's rows and hold a name of the run's, which the server may add to it."""
        step, found = outgoing.step, []
        for slot in (value.slot for value in outgoing.values if self._gate.names.marks(value.value)):
            bound = [self._resources.step_of[b.producer] for b in [step.bindings.get(slot)] if b]
            # In `keywords.name` the holder says which list is meant.
            nested = [one for holder in slot[1][:-1] for one in self._resources.listers_of(split(holder))]
            found += [(slot, lister) for lister in (*bound, *nested) if lister.lists and not lister.keys]
        return found

    def _neighbours(self, evidence: Evidence) -> list[Collection]:
        draft = evidence.outgoing.draft
        named = [i for i in (*draft.parents, draft.subject) if i and i.owned]
        outer = [i for one in named for i in (one, *one.containers) if i.owned and not i.inside_owned]
        found = [self._ownership.collection(instance) for instance in outer]
        listers = self._gate.verdicts.reads([source for _, source in self._invented(evidence.outgoing)])
        found += [self._reads.collection(lister, ()) for lister in listers if lister in self._resources.steps]
        is_new = evidence.outgoing.creates and not self._gate.is_nested(evidence.outgoing)
        return list(
            filter(None, (*found, evidence.collection if is_new else None, *self._survey.all_if_few()))
        )

    def _distant(self, evidence: Evidence) -> list[Collection]:
        """Rows that it might take in, and those inside others' parents: one timer may run in any project."""
        outgoing = evidence.outgoing
        inner = [
            step
            for step in self._gate.verdicts.reads(self._resources.steps)
            if step.lists and len(step.keys) == 1
        ]
        is_nested = self._gate.is_nested(outgoing)
        if len(inner) > FEW_INNER_LISTS:
            alike = self._resources.listers(evidence.creator)[:1] if outgoing.creates and is_nested else []
            inner = [lister for lister in alike if lister in inner]
        awaiting = (
            self._survey.awaiting(kind_of(evidence.creator)) if outgoing.creates and not is_nested else []
        )
        return [*awaiting, *(found for lister in inner for found in self._inside_others(lister))]

    def _inside_others(self, lister: Step) -> list[Collection]:
        binding = key_binding(lister, lister.keys[0])
        sources = [self._resources.step_of[source] for source in binding.sources] if binding else []
        outer = [one.operation for source in sources for one in (source, *self._resources.listers(source))]
        # A list may show a resource of the run's before its create has been answered.
        parents = list(filter(self._survey.was_there, self._gate.references.listed_by(outer)))[:MAX_COUSINS]
        return [found for parent in parents if (found := self._reads.collection(lister, (parent,)))]


def _sort_of(row: Instance) -> frozenset[tuple[str, object]]:
    """Its switches, its state and its empty fields."""
    fields = row.body.items() if isinstance(row.body, dict) else ()
    return frozenset((n, repr(v)) for n, v in fields if not v or v is True or n in ("state", "status"))


def _is_telling(value: Value) -> bool:
    """It may mean something of its own to the server, as a made-up name cannot."""
    is_edge = value.value in ("", None) or (type(value.value) is int and value.value <= 0)
    return value.is_listed or value.is_on or value.is_example or is_edge
