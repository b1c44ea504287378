"""One attempt at one operation: draft it, hold it to the safety rules, send it, and learn from the answer."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from random import Random
from urllib.parse import urlsplit

from assay.api.auth.accounts import Account, basic, is_identity
from assay.api.auth.channel import Channel
from assay.api.auth.masking import Secrets
from assay.api.auth.session import Session
from assay.api.generate.filler import Draft, Filler
from assay.api.generate.suppliers import Suppliers
from assay.api.generate.values import Values
from assay.api.http.budget import Budget
from assay.api.http.client import Client
from assay.api.http.exchange import Exchange
from assay.api.options import Login, Options
from assay.api.plan import Plan, Role, Step
from assay.api.plan.inputs import is_password
from assay.api.plan.routes import Shape
from assay.api.plan.words import squash
from assay.api.safety import journal
from assay.api.safety.gate import Gate
from assay.api.safety.undo import Undo
from assay.api.state.addressing import MAX_KEY_FIELDS, Addresses, Target
from assay.api.state.learning import Learner
from assay.api.state.names import Names
from assay.api.state.resources import Resources, at_item, creates
from assay.api.state.store import Instance, Store
from assay.api.templates import Template
from assay.openapi import Operation
from assay.openapi.operations import FORM

_NOT_THERE = (202, 400, 403, 404, 409, 422, 425)


@dataclass
class Attempt:
    draft: Draft
    exchange: Exchange | None = None
    refusal: str | None = None  # the safety rule that held it back
    made: Instance | None = None

    @property
    def ok(self) -> bool:
        return self.exchange is not None and succeeded(self.exchange)


@dataclass
class Progress:
    """What has become of one operation so far."""

    success: Attempt | None = None
    failure: Exchange | None = None
    refusal: str | None = None
    unbuildable: str | None = None
    lacks: list[Operation] = field(default_factory=list)  # producers of what it needed and did not have
    sent: int = 0


def succeeded(exchange: Exchange) -> bool:
    """A 2xx, or the redirect that an operation with no 2xx is there to give."""
    responses = exchange.operation.responses
    redirects = 300 <= exchange.status < 400 and str(exchange.status) in responses
    return not exchange.error and (
        exchange.ok or (redirects and not any(s.startswith("2") for s in responses))
    )


class Driver:
    def __init__(self, plan: Plan, options: Options, interrupt: threading.Event) -> None:
        self.plan, self.options = plan, options
        self.names, self.secrets, self.store = Names(), Secrets(), Store()
        self.secrets.add(self.names.password)
        self.random = Random(options.seed)
        self.values = Values(self.names, self.random)
        self.budget = Budget(options.max_requests, options.max_time, interrupt)
        self.client = Client(options, self.budget)
        self.session = Session(options, plan.spec.security_schemes, self.client, self.secrets)
        self.line = Channel(self.client, self.session)
        self.resources = Resources(plan, options)
        self.addresses = Addresses(self.store, self.names, options)
        self.learner = Learner(self.store, self.resources, self.addresses, self.names)
        self.safety = Gate(options, self.resources, self.names)
        self.progress = {step: Progress() for step in self.resources.steps}
        folder = options.journal_folder or journal.default_folder()
        self.journal = journal.Journal(folder / f"{self.names.token}.jsonl", self.client.base)
        self.undo = Undo(self)
        # Creates that may have made something.
        self.doubtful: dict[tuple[Step, tuple[Instance, ...]], None] = {}
        self._counting = True
        self._surveyed: set[tuple[Step, tuple[Instance, ...]]] = set()

    def draft(
        self,
        step: Step,
        template: Template,
        target: Target,
        swap: tuple[int, int] = (0, 0),
        account: Account | None = None,
    ) -> Draft:
        """Raises Unbuildable."""
        picks = self.addresses.picks(step, target, swap)
        subject = target[-1] if target else None
        suppliers = Suppliers(self.store, self.values, step, picks, subject, guarded=self.safety.guards(step))
        pins = {n: v for n, v in self.options.pins(step.operation).items() if self.addresses.pinned(step, n)}
        return Filler(step, template, suppliers, self.values, pins, account).draft(picks, subject)

    def refusal(self, step: Step, draft: Draft | None = None, account: Account | None = None) -> str | None:
        own = bool(account.instance) if account else self.session.is_own
        rule = self.safety.of_step(step, own_account=own)
        return rule or (self.safety.of_draft(step, draft, own_account=own) if draft else None)

    def attempt(
        self, step: Step, draft: Draft, account: Account | None = None, *, counts: bool = True
    ) -> Attempt:
        """`counts`: the answer says whether the operation can be reached."""
        progress, counts = self.progress[step], counts and self._counting
        if refusal := self.refusal(step, draft, account):
            progress.refusal = refusal if counts else progress.refusal
            return Attempt(draft, refusal=refusal)
        place = (step, tuple(draft.parents))
        if creates(step):
            self.journal.prepare()
            self._survey(step, draft)
        logins = len(self.session.accounts) + (step.role is Role.SIGN_UP)
        self.budget.owed = len(self.journal.open) + len(self.doubtful) + 2 * creates(step) + logins
        was_doubtful = place in self.doubtful
        if creates(step):
            self.doubtful[place] = None
        exchange = self.line.send(step, draft.request, account)
        attempt = Attempt(draft, exchange)
        progress.sent += 1
        if attempt.ok:
            attempt.made = self.learner.learn(step, draft, exchange)
            progress.success = progress.success or (attempt if counts else None)
            self._note_account(step, attempt, account)
            if attempt.made:
                attempt.made.account = account or (
                    self.session.account if step.role is not Role.SIGN_UP else None
                )
            self.undo.record()
            if attempt.made and not (draft.template.mutated and attempt.made.owned and attempt.made.ready):
                self._read_back(attempt.made, account)
        elif counts and _tells_more(exchange, progress.failure):
            progress.failure = exchange
        settled = 400 <= exchange.status < 500 or (
            attempt.made and attempt.made.owned and self.undo.knows(attempt.made)
        )
        if not was_doubtful and (settled or not self.resources.listers(step)):
            self.doubtful.pop(place, None)
        return attempt

    @contextmanager
    def uncounted(self) -> Iterator[None]:
        self._counting = False
        try:
            yield
        finally:
            self._counting = True

    def revive(self, instance: Instance) -> None:
        """A delete answered with success, and the resource is still there."""
        instance.gone = False
        self.undo.record(instance)

    def list_beside(self, creator: Step, parents: tuple[Instance, ...]) -> None:
        """List the collection that a creator adds to."""
        for lister in self.resources.listers(creator)[:1]:
            known = self.progress[lister].success
            if len(lister.keys) == len(parents):
                self.attempt(
                    lister, self.draft(lister, known.draft.template if known else Template(), parents)
                )

    def _survey(self, step: Step, draft: Draft) -> None:
        """Note what is there already, in case the create answers with one of those."""
        place = (step, tuple(draft.parents))
        ours = draft.parents and draft.parents[-1].owned
        if self.safety.guards(step) and step.role is Role.CREATE and not ours and place not in self._surveyed:
            self._surveyed.add(place)
            self.list_beside(*place)

    def _read_back(self, made: Instance, account: Account | None) -> None:
        """Wait for what was only accepted, find which key names it, and see that it is ours."""
        shapes: set[Shape] = set()
        for reader in self.resources.readers[made.source]:
            key = reader.keys[-1] if reader.keys else None
            written = any(other.role is not Role.READ for other in self.resources.at(reader.shape))
            proven = key is None or self.addresses.is_proven(key, made)
            unsure = not shapes and (
                made.source in self.resources.linked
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
                self._read_until_there(reader, made, account)
        made.ready = made.ready or not shapes
        self.undo.record(made)

    def _read_until_there(self, reader: Step, made: Instance, account: Account | None) -> None:
        deadline, pause = self.budget.elapsed + self.options.wait, 0.1
        while (
            not self._read(reader, made, account)
            and not made.ready
            and self.budget.elapsed + pause < deadline
        ):
            self.budget.sleep(pause)
            pause = min(2 * pause, 2.0)

    def _read(self, reader: Step, made: Instance, account: Account | None) -> bool:
        """Try each of its keys. False if none has found it yet."""
        target, known = self.addresses.targets(reader, made)[0], self.progress[reader].success
        tried: list[object] = []
        for _ in range(MAX_KEY_FIELDS):
            options = self.addresses.key_options(reader, reader.keys[-1], made) if reader.keys else [()]
            number = next((n for n, option in enumerate(options) if option not in tried), None)
            if number is None:
                break
            tried.append(options[number])
            draft = self.draft(
                reader, known.draft.template if known else Template(), target, (len(target) - 1, number)
            )
            answer = self.attempt(reader, draft, account, counts=made.ready)
            status = answer.exchange.status if answer.exchange else 0
            if status not in _NOT_THERE:
                made.ready = True
                if answer.ok and at_item(reader) and not made.address:
                    made.address = urlsplit(self.client.base + draft.request.target).path
                self.progress[reader].success = known or (answer if answer.ok else None)
                if not reader.keys or tried[-1] in self.addresses.key_options(reader, reader.keys[-1], made):
                    return True
        return False

    def _note_account(self, step: Step, attempt: Attempt, account: Account | None) -> None:
        assert attempt.exchange
        request, sent = attempt.draft.request, attempt.draft.sent
        passwords = [
            s.value
            for (_, path), s in sent.items()
            if path and is_password(path[-1]) and isinstance(s.value, str)
        ]
        mutated = attempt.draft.template.mutated
        for password in passwords if not mutated else ():
            self.secrets.add(password)
        if mutated:
            return
        if step.role is Role.LOG_IN and account:
            if isinstance(request.body, dict):
                account.login = Login(request.target, request.body, request.headers["Content-Type"] == FORM)
            self.session.take_token(account, attempt.exchange)
        elif attempt.made and passwords:
            fields = {
                squash(p[-1]): v
                for p, v in attempt.made.fields.items()
                if len(p) == 1 and self.names.marks(v)
            }
            names = {
                n: str(v)
                for n, v in fields.items()
                if is_identity(n) or n == "id" or (at_item(step) and n == "location")
            }
            if names or step.role is Role.SIGN_UP:
                told = {
                    squash(p[-1]): s.value
                    for (_, p), s in sent.items()
                    if p and is_identity(p[-1]) and isinstance(s.value, str)
                }
                self._open_account(step, attempt.exchange, Account(names | told, passwords[0], attempt.made))
        elif step.role is Role.END_SESSION and (acting := account or self.session.account):
            changed = {
                squash(p[-1]): s.value for (_, p), s in sent.items() if p and squash(p[-1]) in acting.names
            }
            acting.names, acting.password = (
                {**acting.names, **changed},
                passwords[-1] if passwords else acting.password,
            )

    def _open_account(self, step: Step, exchange: Exchange, account: Account) -> None:
        self.session.accounts.append(account)
        if step.role is Role.SIGN_UP:
            assert account.instance
            account.instance.owned = account.instance.owned or bool(account.names)
            self.session.take_token(account, exchange)
        if not account.credentials and self.session.uses_basic and (user := account.offers("username")):
            account.credentials = basic(user[0], account.password)
            self.secrets.add_credentials(account.credentials)


def _tells_more(new: Exchange, old: Exchange | None) -> bool:
    """A message about the body shows that the path was right, so it outranks a later 404."""
    template = new.request.template
    if old and template and template.media:
        return False  # The refusal of a second media type says nothing of why the first failed.
    return (
        old is None
        or (old.status in (403, 404) and new.status not in (403, 404))
        or old.status == new.status != 404
    )
