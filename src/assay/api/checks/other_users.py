"""One user's resources are closed to another."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from re import Pattern

from assay.api.checks import deletes
from assay.api.checks.anonymous import REFUSED
from assay.api.checks.context import PASSING, Context, NotRun, OutOfBudget, Probe, collection_of
from assay.api.checks.effects import Effect, delete_as, write_as
from assay.api.checks.viewer import own_list, readers_of, view_in
from assay.api.checks.views import Page, View, leaves, own_names
from assay.api.http.client import Credentials
from assay.api.http.exchange import Exchange
from assay.api.oracles.expectations import Excludes
from assay.api.oracles.faults import Fault, Kind
from assay.api.oracles.wording import phrase
from assay.api.plan import Role, Step
from assay.api.plan.roles import PEOPLE
from assay.api.plan.words import split, vocabulary
from assay.api.state.resources import at_item, creates, disrupts, removes
from assay.api.state.store import Account, Instance

CHECK = "closed_to_others"

_OWNERS = PEOPLE | vocabulary("owner author creator")
_OWNER = r"(?:owner|author|creator)s?"
_OWNERS_ONLY = phrase(
    rf"\b(?:only|must be|restricted to)(?: \w+){{0,3}} {_OWNER}\b|\b{_OWNER}[ -]only\b"
    r"|\b(?:their|your|user's|caller's) own\b|\bprivate to\b|\b(?:is|are) private\b"
)
_OPEN_TO_ALL = phrase(
    r"\b(?:any|every)(?:one|body)\b|\bpublic\b"
    r"|\b(?:any|all|every)(?: [\w-]+){0,2} (?:user|member|account)s?\b"
)
_REFUSALS = (403, 404)


@dataclass(frozen=True)
class _Privacy:
    """The evidence that a resource is one user's."""

    hidden: Exchange | None  # the other user's list, which lacks it
    shown: View | None  # its row in that list
    owner: str | None  # the field in which the server, unasked, has put down whose it or its parent is


class OtherUsers:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._other: Account | None = None
        self._has_looked = False

    def entering(self) -> Iterator[Probe]:
        if self._context.session.private:
            for step in list(self._context.reached(Role.CREATE))[:1]:
                yield Probe(None, step, self._enter)

    def _enter(self) -> None:
        self._other, self._has_looked = self._second_user(), True

    def _second_user(self) -> Account | None:
        context, session = self._context, self._context.session
        if context.options.other_headers:
            return Account({}, "", credentials=Credentials(context.options.other_headers))
        for step in context.reached(Role.SIGN_UP):
            if all(account is session.account for account in session.accounts):
                context.search.make(step)
        living = [
            a for a in session.accounts if a is not session.account and a.instance and a.instance.usable
        ]
        usable = next((a for a in living[-2:] if context.logins.enter(a) and self._is_let_in(a)), None)
        return usable and self._stranger_like(usable)

    def _stranger_like(self, account: Account) -> Account | None:
        """The run may have made that user a member or a collaborator, with every right to its resources."""
        context, known = self._context, account.instance
        assert known
        is_referred_to = any(known in one.references for one in context.store.made)
        if not known.writes and not is_referred_to:
            known.merit = PASSING
            return account
        creator = context.resources.step_of[known.source]
        made = (
            context.make(creator, context.target(creator), known.template)
            if context.worked([creator])
            else None
        )
        fresh = next((a for a in context.session.accounts if made and a.instance is made.made), None)
        return fresh if fresh and context.logins.enter(fresh) and self._is_let_in(fresh) else None

    def _is_let_in(self, account: Account) -> bool:
        """A new account may be refused everything, until it is confirmed or has changed its password."""
        context = self._context
        reads = [s for s in context.reached(Role.READ) if s.operation.secured and not s.keys]
        tries = sorted(reads, key=lambda step: (not step.about_self, len(step.shape)))[:3]
        return not tries or any(
            (sent := context.send(step, (), account=account)) and sent.ok for step in tries
        )

    def probes(self) -> Iterator[Probe]:
        context = self._context
        secured = [s for s in context.reached() if s.subject and s.operation.secured and not s.links]
        for creator in context.reached(Role.CREATE) if context.session.private else ():
            uses = [s for s in secured if s.subject and creator.operation in s.subject.sources]
            if uses:
                run = partial(self._trespass, creator, uses)
                yield Probe(CHECK, uses[0], run, collection_of(creator), others=uses[1:])

    def _trespass(self, creator: Step, uses: list[Step]) -> None:
        context = self._context
        if not (other := self._other):
            raise NotRun("there is no second user") if self._has_looked else OutOfBudget
        instance = context.take_fuzzed(creator.operation)
        if not instance and (made := context.make(creator, context.target(creator))):
            instance = made.made
        if not instance:
            raise NotRun(context.withheld(creator, "no spare resource could be made for it"))
        owners = filter(None, map(_owner_field, (instance, *instance.containers)))
        theirs = self._their_list(creator, instance, other)
        hidden = theirs if theirs and self._is_hidden(instance, theirs) else None
        page = Page.of(theirs, creator.noun)
        privacy = _Privacy(hidden, page.find(instance, context.names) if page else None, next(owners, None))
        answers: dict[Step, tuple[Exchange, Effect]] = {}
        # Deletes come last, and what would put the resource out of use just before them.
        for step in sorted(uses, key=lambda s: (removes(s), disrupts(s), s.role is not Role.READ)):
            is_its_own = step.subject and (
                step.subject.producer is creator.operation or step.subject.rule == "path"
            )
            if not instance.usable or not is_its_own:
                continue
            try:
                if not privacy.hidden and not privacy.owner and not (privacy.shown and _reads_item(step)):
                    raise NotRun("nothing shows that the resource is private")
                answers[step] = self._use(step, instance, other)
            except OutOfBudget:
                raise
            except NotRun as reason:
                context.not_run(CHECK, step, str(reason))
        own = [s for s in answers if at_item(s) and s.subject and s.subject.producer is creator.operation]
        refused = [step for step in own if answers[step][0].status in _REFUSALS]
        for step, (exchange, effect) in answers.items():
            got_through = exchange.ok and effect is not False
            kind = self._kind(step, privacy, effect, refused) if got_through else None
            context.verdict(CHECK, step, [_fault(step, exchange, privacy, kind)] if kind else [])
        read = next(filter(_reads_item, refused), None)
        if privacy.shown and read and view_in(context, read, context.aim(read, instance), instance):
            context.report(_leak(context, instance, privacy.shown, answers[read][0]))
        context.discard(instance)

    def _use(self, step: Step, instance: Instance, other: Account) -> tuple[Exchange, Effect]:
        context, target = self._context, self._context.aim(step, instance)
        if step.role is Role.DELETE:
            witnesses = deletes.witnesses_of(context, step, target, instance) if removes(step) else []
            return delete_as(
                context, step, deletes.Deletion(target, context.template(step), witnesses), other
            )
        if step.role is not Role.READ:
            return write_as(context, step, target, other)
        if not (exchange := context.answer(step, target, account=other)):
            raise NotRun("no request could be built")
        page = Page.of(exchange, step.noun)
        return exchange, bool(
            page.items if page else exchange.json or (exchange.content and not exchange.has_json)
        )

    def _their_list(self, creator: Step, instance: Instance, other: Account) -> Exchange | None:
        lister, parents = own_list(self._context, creator), tuple(instance.parents)
        fits = lister and len(lister.keys) == len(parents)
        return self._context.answer(lister, parents, account=other) if lister and fits else None

    def _is_hidden(self, instance: Instance, theirs: Exchange) -> bool:
        context, parents = self._context, tuple(instance.parents)
        lister = context.resources.step_of[theirs.operation]
        page = Page.of(theirs, lister.noun)
        if page and page.whole and not page.find(instance, context.names):
            own = context.page(lister, parents)
            is_hidden = own is not None and bool(own.find(instance, context.names) or not own.whole)
        else:
            is_hidden = theirs.status in _REFUSALS and bool(parents)
        # A public resource may well be missing from a list of "mine".
        for reader in readers_of(context, instance)[:1] if is_hidden else ():
            anyone = context.answer(reader, context.aim(reader, instance), account=Account({}, ""))
            is_hidden = not (anyone and anyone.ok)
        return is_hidden

    def _kind(self, step: Step, privacy: _Privacy, effect: Effect, refused: list[Step]) -> Kind | None:
        """`refused`: what the same user may not do with the resource itself."""
        is_promised, hidden = _promise(step) is not None, privacy.hidden
        if not is_promised and _said(step, _OPEN_TO_ALL):
            return None
        # A list of "mine" does not make a resource private, and one that names its maker may be shared.
        is_scoped = hidden is not None and not self._context.resources.step_of[hidden.operation].about_self
        alters = removes(step) or (step.role is Role.CHANGE and bool(effect))
        if not effect:
            return "warning" if is_scoped or is_promised else None
        if is_scoped or (is_promised and not creates(step)):
            return "bug"
        if not alters:
            return "warning" if hidden and not creates(step) else None  # Anyone may read what is public.
        # Editors may change what only the owner may delete, but nobody may do more who may not do less.
        outranks = any(not removes(other) for other in refused) and at_item(step)
        return "bug" if outranks or (refused and "403" in step.operation.responses) else "warning"


def _reads_item(step: Step) -> bool:
    return step.role is Role.READ and at_item(step)


def _leak(context: Context, instance: Instance, row: View, refusal: Exchange) -> Fault | None:
    """A directory may show a summary of what it will not show in full."""
    name, operation = min(own_names(instance, context.names), default=""), row.exchange.operation
    is_whole = {path[0] for path in instance.fields} <= row.record.keys()
    if not is_whole or name not in row.record or _said(context.resources.step_of[operation], _OPEN_TO_ALL):
        return None
    return Fault(
        CHECK,
        "bug",
        operation.label,
        f"{operation.label} shows one user what is another's",
        f"A second user's list has the whole of a resource for which {refusal.operation.label} "
        f"answers that user {refusal.status}.",
        row.exchange,
        operation.node,
        earlier=[instance.exchange, refusal],
        expect=Excludes((*row.path, name), instance.reference((name,))),
        severity="critical",
    )


def _owner_field(instance: Instance) -> str | None:
    sent = {path for path, _ in leaves(instance.exchange.request.body)}
    for path in instance.fields:
        words = split(path[0])
        is_owner = words and words[0] in _OWNERS and words[1:] in ((), ("id",), ("uuid",))
        if is_owner and not any(path[0] in given for given in sent):
            return ".".join(path)
    return None


def _said(step: Step, pattern: Pattern[str]) -> str | None:
    return next(filter(pattern.search, (step.operation.description, step.operation.summary)), None)


def _promise(step: Step) -> str | None:
    return _said(step, _OWNERS_ONLY)


def _fault(step: Step, exchange: Exchange, privacy: _Privacy, kind: Kind) -> Fault:
    operation, hidden = step.operation, privacy.hidden
    deed = {Role.READ: "read", Role.DELETE: "delete", Role.CREATE: "add to"}.get(step.role, "change")
    why = (
        f"that user's {hidden.operation.label} {'lacks it' if hidden.ok else 'is refused'}"
        if hidden
        else f"its or its parent's {privacy.owner} names the first"
    )
    return Fault(
        CHECK,
        kind,
        operation.label,
        f"{operation.label} lets one user {deed} what is another's",
        f"A second user got {exchange.status} for a resource that the first had made, though {why}.",
        exchange,
        operation.node,
        _promise(step),
        [hidden] if hidden else [],
        REFUSED,
        severity="critical",
    )
