"""Evidence that what the run made is gone, and what follows where there is none."""

import time
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import Any

from assay.api.http.budget import Budget
from assay.api.http.exchange import Exchange, Request
from assay.api.options import Options
from assay.api.plan import Role, Step
from assay.api.plan.records import UUID, Path, record
from assay.api.plan.words import canonical
from assay.api.safety.listing import Rows
from assay.api.safety.ownership import Ownership, Witness, viewer
from assay.api.safety.proof import Standing, search
from assay.api.safety.reads import Collection, Reads, Send
from assay.api.safety.rows import field_name
from assay.api.safety.undo import Intent, Undo
from assay.api.safety.views import row_key
from assay.api.state.learning import Learner, identity
from assay.api.state.resources import Resources, at_item, kind_of
from assay.api.state.store import LOCATION, Instance, Store
from assay.openapi import Operation

MAX_KEPT = 5  # of a kind whose delete answers with success and leaves it there: enough to show that
MAX_UNSEEN = (
    3  # creates of one kind that failed in such a way that no read can show whether they made anything
)
MAX_ACCOUNTS = 3  # that cannot be deleted: the user, a second one, and one whose session may end
MAX_LOOKS = 5  # for one resource that holds up its kind, before the end of the run

CUT_OFF_SECONDS = 2.0

_MAY_STILL_ARRIVE = (None, 0, 202, 502, 503, 504)


@dataclass
class _Unconfirmed:
    witness: Witness
    exchange: Exchange  # the delete


class Removal:
    def __init__(
        self,
        options: Options,
        budget: Budget,
        store: Store,
        learner: Learner,
        resources: Resources,
        reads: Reads,
        ownership: Ownership,
        undo: Undo,
    ) -> None:
        self._options, self._budget, self._store = options, budget, store
        self._learner, self._ownership, self._undo = learner, ownership, undo
        self._resources, self._reads = resources, reads
        self._remains: dict[Step, list[Step]] = {}
        self.unconfirmed: dict[Instance, _Unconfirmed] = {}
        self._refused: dict[
            Operation, Instance
        ] = {}  # by creator: a fresh resource that would not be deleted
        self._kept: dict[Operation, Instance] = {}  # and one that outlived its delete
        self.trashed: set[Operation] = set()  # creators whose deleted resources turn up in another list
        self._turned_down: list[Intent] = []
        self._looks: dict[object, int] = defaultdict(int)

    def confirm(self, witness: Witness, exchange: Exchange, send: Send) -> None:
        """After a delete that was not refused."""
        self.unconfirmed[witness.instance] = _Unconfirmed(witness, exchange)
        self._look_again(witness.instance, send)

    def take_remains(self, remover: Step, deleted: Instance, key: str, send: Send) -> None:
        """A soft delete leaves something under the same name at a sibling address, such as /trash/{name}."""

        def is_there(twin: Step, name: str) -> bool:
            remains = self._remains_at(twin, deleted, name)
            readers = [s for s in self._resources.at(twin.shape) if s.operation.method == "GET"]
            read = self._reads.read(readers[0], (*deleted.parents, remains)) if readers else None
            answer = read and read.get(read.draft.request, send, viewer(deleted))
            return bool(answer and answer.ok)

        if remover not in self._remains:
            # Some addresses answer for any name.
            twins = [twin for twin in self._twins(remover) if is_there(twin, key)]
            self._remains[remover] = [twin for twin in twins if not is_there(twin, f"{key}x")]
        for twin in self._remains[remover]:
            self._learner.adopt(self._remains_at(twin, deleted, key))

    def _remains_at(self, twin: Step, deleted: Instance, key: str) -> Instance:
        source, name = twin.operation, twin.keys[-1].names[-1]
        fields: dict[Path, Any] = {LOCATION: key, (name,): key}
        kind = kind_of(self._resources.step_of[source])
        remains = Instance(source, kind, fields, None, deleted.exchange, deleted.parents, (), deleted.keys)
        remains.marks, remains.account, remains.owned = {field_name((name,), ()): key}, deleted.account, True
        remains.maker = deleted.source
        return remains

    def _twins(self, remover: Step) -> list[Step]:
        def is_twin(other: Step) -> bool:
            is_beside = other.shape != remover.shape and other.shape[:-2] == remover.shape[:-2] != ()
            return is_beside and at_item(other) and other.keys[-1].names == remover.keys[-1].names

        deletes = [s for s in self._resources.steps if s in self._resources.removers.get(s.operation, ())]
        return list(filter(is_twin, deletes)) if at_item(remover) else []

    def outliving(self, send: Send) -> Iterator[Instance]:
        """What was made inside a resource that is gone, and can still be read at an address of its own."""
        orphans: dict[Operation, list[Instance]] = defaultdict(list)
        for one in (one for one in self._store.made if one.template and one.lost and not one.gone):
            is_deleted_itself = one.owned and self._undo.outlives(one)
            if not is_deleted_itself and UUID.fullmatch(str(identity(one.fields, one.kind))):
                orphans[one.source].append(one)
        for alike in orphans.values():
            yield from alike if self._stands_alone(alike[-1], send) else ()

    def _stands_alone(self, made: Instance, send: Send) -> bool:
        items = (s for s in self._resources.steps if s.operation.method == "GET" and at_item(s))
        readers = (s for s in items if len(s.keys) == 1 and canonical(s.keys[0].noun)[-1:] == made.kind[-1:])
        for read in filter(
            None, (self._reads.read(reader, (made,)) for reader in islice(readers, MAX_LOOKS))
        ):
            answer = read.get(read.draft.request, send, viewer(made))
            if (
                answer
                and answer.ok
                and identity(record(answer.json, made.kind), made.kind) == identity(made.fields, made.kind)
            ):
                return True
        return False

    def _look_again(self, instance: Instance, send: Send) -> bool:
        """Whether it is still there."""
        if not (pending := self.unconfirmed.get(instance)):
            return False
        sighting = pending.witness.look(send)
        is_there = sighting.standing is Standing.OURS and sighting.row is not None
        is_gone = sighting.standing in (Standing.GONE, Standing.REPLACED) or (
            pending.exchange.ok and not is_there
        )
        if is_gone:
            self.unconfirmed.pop(instance, None)
            self._undo.vanished(instance)
        return not is_gone

    def await_gone(self, instance: Instance, send: Send, patience: float) -> bool:
        """Whether it goes, within so long of its delete."""
        deadline, pause = self._undo.deleting.get(instance, 0) + patience, 0.05
        while self._look_again(instance, send):
            if (left := deadline - time.time()) <= 0:
                return False
            self._budget.sleep(min(pause, left))
            pause = min(2 * pause, 2.0)
        return instance.gone

    def rehearsed(self, instance: Instance) -> None:
        """The first of its kind was to be deleted at once, and is still there."""
        (self._kept if instance.gone else self._refused)[instance.source] = instance

    def is_stuck(self, creator: Step, send: Send) -> bool:
        """Whether one more of this kind might have to be left on the server."""
        operation = creator.operation
        if (refused := self._refused.get(operation)) and not refused.gone:
            return True
        is_for_good = not self._resources.removers[operation] and not self._undo.self_removers
        if creator.role is Role.SIGN_UP and is_for_good:
            return len(self._store.made_by(operation)) >= MAX_ACCOUNTS
        if sum(lost.source is operation for lost in self._undo.replaced) >= MAX_UNSEEN:
            return True
        if operation in self.trashed:
            return len(self._store.made_by(operation)) >= MAX_KEPT
        kept = self._kept.get(operation)
        there = [
            i for i in self._store.made_by(operation) if i.owned and (not i.gone or i in self.unconfirmed)
        ]
        if kept in self.unconfirmed and kept and len(there) >= MAX_KEPT:
            return not self._may_look(kept) or self._look_again(kept, send)
        intents = [
            i for i in self._undo.intents if i.creator is creator and i.status is not None and not i.is_nested
        ]
        for intent in intents:
            if (
                intent.made
                and not intent.is_spared
                and not (self._may_look(intent) and self._find(intent, send))
            ):
                return True
        unseen = [i for i in intents if i.is_spared or (not i.made and not self._can_be_sought(i))]
        return len(unseen) >= MAX_UNSEEN

    def has_strays(self, creator: Step) -> bool:
        """Several that it made inside a parent are not proven, and have addresses outside it."""
        unproven = (one for one in self._store.made_by(creator.operation) if one.template and not one.owned)
        return sum(map(self._undo.outlives, unproven)) >= MAX_UNSEEN

    def _may_look(self, subject: object) -> bool:
        self._looks[subject] += 1
        return self._looks[subject] <= MAX_LOOKS

    def _can_be_sought(self, intent: Intent) -> bool:
        collection = self._ownership.collection(intent.stand_in)
        return intent.is_addressed or bool(intent.claim.marks and collection and collection.has_ended)

    def settle_unmade(self, intent: Intent, exchange: Exchange, *, renames: bool) -> None:
        """Its answer names no resource. Only a refusal or a rename is clear."""
        intent.status, intent.stand_in.exchange = exchange.status, exchange
        was_refused = 400 <= exchange.status < 500 or exchange.status in (405, 501)
        if was_refused or renames or intent.is_nested:
            self._undo.close(intent)
        # A server may store a record and then refuse it.
        self._turned_down += [intent] * (was_refused and not renames and not intent.is_nested)

    def sweep(self, send: Send) -> Iterator[None]:
        """Seek what each create without a clear answer has made."""
        intents = [intent for intent in (*self._undo.intents, *self._turned_down) if not intent.is_nested]
        self._turned_down = []
        doubtful = [
            i for i in self._undo.intents if i.status in _MAY_STILL_ARRIVE or self._ownership.has_lagged
        ]
        deadline = max((i.sent_at + self._patience(i) for i in doubtful), default=0.0)
        while intents:
            is_last = time.time() >= deadline
            lists: dict[Collection, Rows] = {}
            for intent in intents:
                self._seek(intent, lists, send, is_last=is_last or intent not in doubtful)
                yield
            intents = [] if is_last else [intent for intent in doubtful if intent in self._undo.intents]
            self._budget.sleep(min(1.0, deadline - time.time()) if intents else 0)

    def _patience(self, intent: Intent) -> float:
        """A create that the run's end cut off has mostly not been sent at all."""
        return min(self._options.wait, CUT_OFF_SECONDS) if intent.status is None else self._options.wait

    def _seek(self, intent: Intent, lists: dict[Collection, Rows], send: Send, *, is_last: bool) -> None:
        collection = self._ownership.collection(intent.stand_in)
        if collection and collection not in lists:
            lists[collection] = collection.rows(send, intent.viewer)
        rows = lists[collection] if collection else None
        is_open = intent in self._undo.intents
        if rows and not intent.claim.marks:
            taken = {other.suspected for other in self._undo.intents if other is not intent}
            new = _new_keys(rows, intent)
            intent.suspected = None if intent.made else next((key for key in new if key not in taken), None)
            is_absent = rows.complete and not new
        elif rows and (sighting := search(intent.claim, rows)).standing is not Standing.UNKNOWN:
            is_absent = sighting.standing is Standing.GONE
            if not is_absent:
                self._adopt(intent, sighting.row)
        else:
            is_absent = is_open and not self._find(intent, send) and intent.is_addressed
        if is_absent and is_open and is_last and not intent.made:
            self._undo.close(intent)

    def _find(self, intent: Intent, send: Send) -> bool:
        row = self._ownership.seek(intent.made or intent.stand_in, send) if intent.claim.marks else None
        if row is not None:
            self._adopt(intent, row)
        elif intent.made and intent.made.owned and intent in self._undo.intents:
            self._undo.record(intent.made)
            self._undo.close(intent, intent.made)
        return row is not None

    def adopt_by_product(self, creator: Step, row: Any, sent: Mapping[str, Any]) -> Instance:
        operation = creator.operation
        unanswered = Exchange(operation, Request(operation.method, operation.path), 0)
        made = Instance(operation, kind_of(creator), {}, None, unanswered, held=dict(sent))
        self._ownership.take(made, row)
        self._learner.adopt(made)
        self._undo.record()
        return made

    def _adopt(self, intent: Intent, row: object) -> None:
        made = intent.made or intent.stand_in
        self._ownership.take(made, row)
        if not intent.made:
            self._learner.adopt(made)
        self._undo.close(intent, made)


def _new_keys(rows: Rows, intent: Intent) -> list[str | None]:
    """Of the rows that were not there before, and hold what the create sent."""
    before = intent.before.flat if intent.before else []
    pairs = zip(rows.items, rows.flat, strict=True)
    return [
        row_key(item, intent.creator)
        for item, row in pairs
        if intent.claim.is_shown(row) and row not in before
    ]
