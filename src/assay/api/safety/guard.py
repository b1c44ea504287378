"""What happens before and after each request, so that it harms nothing and nothing is left behind."""

from dataclasses import dataclass
from typing import Protocol
from urllib.parse import urlsplit

from assay.api.auth.session import Session
from assay.api.generate.builder import Builder
from assay.api.http.budget import Budget
from assay.api.options import Options
from assay.api.plan import Role, Step
from assay.api.plan.routes import Shape
from assay.api.safety.gate import Gate
from assay.api.safety.journal import Journal
from assay.api.safety.undo import Undo
from assay.api.state.addressing import MAX_KEY_FIELDS, Addresses
from assay.api.state.progress import Attempt, Draft, Progresses
from assay.api.state.resources import Resources, at_item, creates
from assay.api.state.store import Account, Instance
from assay.api.templates import Template

_NOT_THERE = (202, 400, 403, 404, 409, 422, 425)


class Send(Protocol):
    """The executor's way to send, for the reads that safety needs."""

    def __call__(
        self, step: Step, draft: Draft, account: Account | None = None, *, counts: bool = True
    ) -> Attempt: ...


@dataclass
class Clearance:
    """The gate's word on one request."""

    step: Step
    account: Account | None
    refusal: str | None = None  # the rule that withholds it
    was_doubtful: bool = False


class Guard:
    def __init__(
        self,
        *,
        options: Options,
        budget: Budget,
        session: Session,
        resources: Resources,
        addresses: Addresses,
        gate: Gate,
        progress: Progresses,
        journal: Journal,
        undo: Undo,
        builder: Builder,
    ) -> None:
        self._options, self._budget, self._session = options, budget, session
        self._resources, self._addresses = resources, addresses
        self._gate, self._progress = gate, progress
        self._journal, self._undo, self._builder = journal, undo, builder
        # Creates that may have made something.
        self.doubtful: dict[tuple[Step, tuple[Instance, ...]], None] = {}
        self._surveyed: set[tuple[Step, tuple[Instance, ...]]] = set()

    def before(self, step: Step, draft: Draft, account: Account | None, send: Send) -> Clearance:
        """Judge `draft.request`, which must then be sent unchanged or not at all."""
        if refusal := self._gate.refusal(step, draft, account):
            return Clearance(step, account, refusal)
        place = (step, tuple(draft.parents))
        if creates(step):
            self._journal.prepare()
            self._survey(step, draft, send)
        logins = len(self._session.accounts) + (step.role is Role.SIGN_UP)
        self._budget.owed = len(self._journal.open) + len(self.doubtful) + 2 * creates(step) + logins
        clearance = Clearance(step, account, was_doubtful=place in self.doubtful)
        if creates(step):
            self.doubtful[place] = None
        return clearance

    def after(self, clearance: Clearance, attempt: Attempt, send: Send) -> None:
        """Call for each request that was cleared and sent, once the learner has seen its answer."""
        step, account, made = clearance.step, clearance.account, attempt.made
        assert attempt.exchange
        if attempt.ok:
            if made:
                made.account = account or (self._session.account if step.role is not Role.SIGN_UP else None)
            self._undo.record()
            if made and not (attempt.draft.template.mutated and made.owned and made.ready):
                self._read_back(made, account, send)
        settled = 400 <= attempt.exchange.status < 500 or (made and made.owned and self._undo.knows(made))
        if not clearance.was_doubtful and (settled or not self._resources.listers(step)):
            self.doubtful.pop((step, tuple(attempt.draft.parents)), None)

    def revive(self, instance: Instance) -> None:
        """A delete answered with success, and the resource is still there."""
        instance.gone = False
        self._undo.record(instance)

    def list_beside(self, creator: Step, parents: tuple[Instance, ...], send: Send) -> None:
        """List the collection that a creator adds to."""
        for lister in self._resources.listers(creator)[:1]:
            known = self._progress[lister].success
            if len(lister.keys) == len(parents):
                send(
                    lister,
                    self._builder.draft(lister, known.draft.template if known else Template(), parents),
                )

    def _survey(self, step: Step, draft: Draft, send: Send) -> None:
        """Note what is there already, in case the create answers with one of those."""
        place = (step, tuple(draft.parents))
        ours = draft.parents and draft.parents[-1].owned
        if (
            self._options.guards(step)
            and step.role is Role.CREATE
            and not ours
            and place not in self._surveyed
        ):
            self._surveyed.add(place)
            self.list_beside(*place, send)

    def _read_back(self, made: Instance, account: Account | None, send: Send) -> None:
        """Wait for what was only accepted, find which key names it, and see that it is ours."""
        shapes: set[Shape] = set()
        for reader in self._resources.readers[made.source]:
            key = reader.keys[-1] if reader.keys else None
            written = any(other.role is not Role.READ for other in self._resources.at(reader.shape))
            proven = key is None or self._addresses.is_proven(key, made)
            unsure = not shapes and (
                made.source in self._resources.linked
                or not made.owned
                or not made.ready
                or not isinstance(made.body, dict)
            )
            if (
                reader.shape not in shapes
                and len(shapes) < 3
                and (unsure or (not proven and (written or not shapes)))
            ):
                shapes.add(reader.shape)
                self._read_until_there(reader, made, account, send)
        made.ready = made.ready or not shapes
        self._undo.record(made)

    def _read_until_there(self, reader: Step, made: Instance, account: Account | None, send: Send) -> None:
        deadline, pause = self._budget.elapsed + self._options.wait, 0.1
        while (
            not self._read(reader, made, account, send)
            and not made.ready
            and self._budget.elapsed + pause < deadline
        ):
            self._budget.sleep(pause)
            pause = min(2 * pause, 2.0)

    def _read(self, reader: Step, made: Instance, account: Account | None, send: Send) -> bool:
        """Try each of its keys. False if none has found it yet."""
        target, known = self._addresses.targets(reader, made)[0], self._progress[reader].success
        tried: list[object] = []
        for _ in range(MAX_KEY_FIELDS):
            options = self._addresses.key_options(reader, reader.keys[-1], made) if reader.keys else [()]
            number = next((n for n, option in enumerate(options) if option not in tried), None)
            if number is None:
                break
            tried.append(options[number])
            draft = self._builder.draft(
                reader, known.draft.template if known else Template(), target, (len(target) - 1, number)
            )
            answer = send(reader, draft, account, counts=made.ready)
            status = answer.exchange.status if answer.exchange else 0
            if status not in _NOT_THERE:
                made.ready = True
                if answer.ok and at_item(reader) and not made.address:
                    made.address = urlsplit(self._options.url.rstrip("/") + draft.request.target).path
                self._progress[reader].success = known or (answer if answer.ok else None)
                if not reader.keys or tried[-1] in self._addresses.key_options(reader, reader.keys[-1], made):
                    return True
        return False
