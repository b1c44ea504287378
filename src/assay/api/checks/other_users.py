"""One user's resources are closed to another."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from assay.api.checks import deletes
from assay.api.checks.anonymous import REFUSED
from assay.api.checks.context import PASSING, Context, NotRun, Probe, collection_of
from assay.api.checks.effects import Effect, delete_as, write_as
from assay.api.checks.viewer import own_list, readers_of
from assay.api.checks.views import Page, leaves
from assay.api.http.client import Credentials
from assay.api.http.exchange import Exchange
from assay.api.oracles.faults import Fault, Kind
from assay.api.plan import Role, Step
from assay.api.plan.roles import PEOPLE
from assay.api.plan.words import split, vocabulary
from assay.api.state.resources import creates, disrupts, removes
from assay.api.state.store import Account, Instance

CHECK = "closed_to_others"

_OWNERS = PEOPLE | vocabulary("owner author creator")
_OWNERS_ONLY = re.compile(r"\b(?:only|own|owner|author|their|your|belong\w*)\b", re.IGNORECASE)


@dataclass(frozen=True)
class _Privacy:
    """The evidence that a resource is one user's."""

    hidden: Exchange | None  # the other user's list, which lacks it
    owner: str | None  # the field in which the server, unasked, has put down whose it or its parent is


class OtherUsers:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._other: Account | None = None

    def entering(self) -> Iterator[Probe]:
        if self._context.session.private:
            for step in list(self._context.reached(Role.CREATE))[:1]:
                yield Probe(CHECK, step, self._enter)

    def _enter(self) -> None:
        context, session = self._context, self._context.session
        if context.options.other_headers:
            self._other = Account({}, "", credentials=Credentials(context.options.other_headers))
            return
        for step in context.reached(Role.SIGN_UP):
            if all(account is session.account for account in session.accounts):
                context.search.make(step)
        living = [
            a for a in session.accounts if a is not session.account and a.instance and a.instance.usable
        ]
        usable = next((a for a in living[-2:] if context.logins.enter(a) and self._is_let_in(a)), None)
        self._other = usable and self._stranger_like(usable)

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
            if uses and self._other:
                yield Probe(
                    CHECK,
                    uses[0],
                    partial(self._trespass, creator, uses, self._other),
                    collection_of(creator),
                )
            for step in () if self._other else uses:
                context.not_run(CHECK, step, "there is no second user")

    def _trespass(self, creator: Step, uses: list[Step], other: Account) -> None:
        context = self._context
        made = context.make(creator, context.target(creator))
        if not made or not (instance := made.made):
            raise NotRun("no spare resource could be made for it")
        owners = filter(None, map(_owner_field, (instance, *instance.containers)))
        privacy = _Privacy(self._hidden_from(creator, instance, other), next(owners, None))
        # Deletes come last, and what would put the resource out of use just before them.
        for step in sorted(uses, key=lambda s: (removes(s), disrupts(s), s.role is not Role.READ)):
            is_its_own = step.subject and (
                step.subject.producer is creator.operation or step.subject.rule == "path"
            )
            if not instance.usable or not is_its_own:
                continue
            try:
                if not privacy.hidden and not privacy.owner:
                    raise NotRun("nothing shows that the resource is private")
                exchange, effect = self._use(step, instance, other)
                kind = self._kind(step, privacy, effect) if exchange.ok and effect is not False else None
                context.verdict(CHECK, step, [_fault(step, exchange, privacy, kind)] if kind else [])
            except NotRun as reason:
                context.not_run(CHECK, step, str(reason))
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

    def _hidden_from(self, creator: Step, instance: Instance, other: Account) -> Exchange | None:
        context, parents = self._context, tuple(instance.parents)
        lister = own_list(context, creator)
        theirs = (
            context.answer(lister, parents, account=other)
            if lister and len(lister.keys) == len(parents)
            else None
        )
        if not lister or not theirs:
            return None
        page = Page.of(theirs, lister.noun)
        if page and page.whole and not page.find(instance, context.names):
            own = context.page(lister, parents)
            is_hidden = own is not None and bool(own.find(instance, context.names) or not own.whole)
        else:
            is_hidden = theirs.status in (403, 404) and bool(parents)
        # A public resource may well be missing from a list of "mine".
        for reader in readers_of(context, instance)[:1] if is_hidden else ():
            anyone = context.answer(reader, context.aim(reader, instance), account=Account({}, ""))
            is_hidden = not (anyone and anyone.ok)
        return theirs if is_hidden else None

    def _kind(self, step: Step, privacy: _Privacy, effect: Effect) -> Kind | None:
        is_promised, hidden = _promise(step) is not None, privacy.hidden
        # A list of "mine" does not make a resource private, and one that names its maker may be shared.
        is_scoped = hidden is not None and not self._context.resources.step_of[hidden.operation].about_self
        alters = removes(step) or (step.role is Role.CHANGE and bool(effect))
        if not alters and not hidden and not is_promised:
            return None  # Anyone may read, star or comment on what is public.
        if not effect:
            return "warning" if is_scoped or is_promised else None
        if creates(step) and not is_scoped:
            return None
        return (
            "bug" if is_scoped or is_promised or (alters and "403" in step.operation.responses) else "warning"
        )


def _owner_field(instance: Instance) -> str | None:
    sent = {path for path, _ in leaves(instance.exchange.request.body)}
    for path in instance.fields:
        words = split(path[0])
        is_owner = words and words[0] in _OWNERS and words[1:] in ((), ("id",), ("uuid",))
        if is_owner and not any(path[0] in given for given in sent):
            return ".".join(path)
    return None


def _promise(step: Step) -> str | None:
    texts = (step.operation.description, step.operation.summary)
    return next((text for text in texts if _OWNERS_ONLY.search(text)), None)


def _fault(step: Step, exchange: Exchange, privacy: _Privacy, kind: Kind) -> Fault:
    operation, hidden = step.operation, privacy.hidden
    deed = {Role.READ: "read", Role.DELETE: "delete", Role.CREATE: "add to"}.get(step.role, "change")
    why = (
        f"it is not in that user's {hidden.operation.label}"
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
