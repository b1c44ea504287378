"""A secured operation refuses a stranger, and one user's resources are closed to another."""

import re
from collections.abc import Iterator
from dataclasses import replace

from assay.api.checks.context import Context
from assay.api.checks.lifecycle import own_list
from assay.api.checks.views import Page, Resource
from assay.api.http.client import Credentials
from assay.api.http.exchange import Exchange
from assay.api.oracles.faults import Fault, Kind, expectation
from assay.api.plan import Role, Step
from assay.api.plan.roles import PEOPLE
from assay.api.plan.words import split, vocabulary
from assay.api.state.progress import Attempt
from assay.api.state.resources import disrupts, updates
from assay.api.state.store import Account, Instance

MAX_OPEN_SHARE = 0.34  # If more of the secured reads are open, the spec is only loose about which are.
MAX_READS = 6  # of one private resource

_REFUSED = expectation("status", value=["3XX", "4XX"])
_OWNERS = PEOPLE | vocabulary("owner author creator")
_OWNERS_ONLY = re.compile(r"\b(?:only|own|owner|author|their|your|belong\w*)\b", re.IGNORECASE)
_ABOUT_THE_SERVER = vocabulary(
    "health healthz heartbeat ping status version info ready live docs openapi swagger api"
)


def without_credentials(context: Context) -> Iterator[None]:
    """Writes go first, since an open one does the most harm."""
    if not context.session.private:
        return
    nobody, reads = Account({}, ""), list[tuple[Step, Exchange]]()
    roles = (Role.CREATE, Role.CHANGE, Role.DELETE, Role.READ)
    steps = [s for s in context.reached() if s.operation.secured and s.role in roles and not disrupts(s)]
    for step in sorted(steps, key=lambda s: (s.role is Role.READ, not s.about_self)):
        target = context.target(step) if context.open else None
        if target and step.role is Role.DELETE and target[-1]:
            target = (
                next(iter(context.search.spare(step, target)), None)
                if context.store.holds(target[-1])
                else target
            )
        attempt = context.send(step, target, account=nobody) if target is not None else None
        if attempt and attempt.exchange:
            if step.role is Role.READ or not (attempt.made or attempt.draft.subject):
                reads.append((step, attempt.exchange))
            else:
                context.verdict(
                    "needs_credentials", step, [_open(step, attempt.exchange, "bug")] * attempt.ok
                )
        yield
    answered = [exchange for _, exchange in reads if exchange.ok]
    for step, exchange in reads:
        stated = step.operation.node.get("security") is not None
        holds_data = context.names.token in exchange.text or step.about_self
        about_server = not _ABOUT_THE_SERVER.isdisjoint(split(step.shape[-1] if step.shape else "api"))
        rare = len(answered) <= max(1, MAX_OPEN_SHARE * len(reads))
        kind: Kind = (
            "bug"
            if ((stated and (rare or holds_data)) or (rare and holds_data)) and not about_server
            else "gap"
        )
        context.verdict("needs_credentials", step, [_open(step, exchange, kind)] * exchange.ok)


def _open(step: Step, exchange: Exchange, kind: Kind) -> Fault:
    operation = step.operation
    title = (
        f"{operation.label} works without credentials"
        if kind == "bug"
        else "Reads that the spec calls secured are open to anyone"
    )
    schemes = " or ".join(" and ".join(names) for names in operation.security)
    return Fault(
        "needs_credentials",
        kind,
        operation.label if kind == "bug" else "open reads",
        title,
        f"The spec asks for {schemes}, but a request with no credentials got {exchange.status}.",
        exchange,
        operation.node,
        f"security: {schemes}",
        expect=_REFUSED,
    )


def as_another_user(context: Context) -> Iterator[None]:
    other = _second_user(context) if context.session.private else None
    for creator in [s for s in context.reached() if s.role is Role.CREATE] if other else ():
        assert other
        if context.open:
            _trespass(context, creator, other)
            yield


def _second_user(context: Context) -> Account | None:
    session = context.session
    if context.options.other_headers:
        return Account({}, "", credentials=Credentials(context.options.other_headers))
    for step in context.reached():
        if step.role is Role.SIGN_UP and len([a for a in session.accounts if a is not session.account]) < 1:
            context.search.make(step)
    living = [a for a in session.accounts if a is not session.account and a.instance and a.instance.usable]
    return next((a for a in living[-2:] if context.logins.enter(a) and _is_let_in(context, a)), None)


def _is_let_in(context: Context, account: Account) -> bool:
    """A new account may be refused everything, until it is confirmed or has changed its password."""
    reads = [s for s in context.reached() if s.role is Role.READ and s.operation.secured and not s.keys]
    tries = sorted(reads, key=lambda step: (not step.about_self, len(step.shape)))[:3]
    return not tries or any((sent := context.send(step, (), account=account)) and sent.ok for step in tries)


def _trespass(context: Context, creator: Step, other: Account) -> None:
    operation = creator.operation
    readers, target = context.worked(context.resources.readers[operation]), context.target(creator)
    uses = [s for s in context.reached() if s.subject and operation in s.subject.sources and not s.links]
    uses = [step for step in uses if step.operation.secured and not disrupts(step)]
    made = context.make(creator, target) if uses and target is not None else None
    if not made or not made.made:
        return
    instance = made.made
    hidden = _hidden_from(context, creator, instance, other)
    owner = _owner_field(context, instance)
    if (
        hidden
        and readers
        and (anyone := context.on(readers[0], instance, account=Account({}, "")))
        and anyone.ok
    ):
        hidden = None  # A public resource, in a list of "mine".
    reads = [step for step in uses if step.role is Role.READ][:MAX_READS] if hidden or owner else []
    writes = [step for step in uses if updates(step)] + context.worked(context.resources.removers[operation])[
        :1
    ]
    for step in (*reads, *(writes if hidden or owner else ())):
        attempt = (
            context.send(step, context.addresses.targets(step, instance)[0], account=other)
            if instance.usable
            else None
        )
        if attempt and attempt.exchange:
            fault = _trespassed(context, step, attempt, instance, hidden, owner, readers)
            context.verdict("closed_to_others", step, [fault] if fault else [])
    if instance.usable:
        context.cleanup.delete(instance)


def _hidden_from(context: Context, creator: Step, instance: Instance, other: Account) -> Exchange | None:
    """The other user's list, if it shows the resource to be private by lacking what the first user's has."""
    lister = own_list(context, creator)
    if not lister or len(lister.keys) != len(instance.parents):
        return None
    theirs = context.send(lister, tuple(instance.parents), account=other)
    page = Page.of(theirs.exchange if theirs else None, lister.noun)
    if not theirs or not theirs.exchange or (page and page.find(instance, context.names)):
        return None
    if theirs.exchange.status in (403, 404) and instance.parents:
        return theirs.exchange
    own = context.page(lister, tuple(instance.parents)) if page and page.whole else None
    return theirs.exchange if own and (own.find(instance, context.names) or not own.whole) else None


def _owner_field(context: Context, instance: Instance) -> str | None:
    """The field in which the server, unasked, has put down whose the resource is."""
    sent = Resource.of(instance.exchange.request.body, instance.kind).fields
    for path in instance.fields:
        words = split(path[0])
        if words and words[0] in _OWNERS and words[1:] in ((), ("id",), ("uuid",)) and path not in sent:
            return ".".join(path)
    return None


def _trespassed(
    context: Context,
    step: Step,
    attempt: Attempt,
    instance: Instance,
    hidden: Exchange | None,
    owner: str | None,
    readers: list[Step],
) -> Fault | None:
    exchange, operation = attempt.exchange, step.operation
    assert exchange
    if not attempt.ok or not _took_effect(context, step, exchange, instance, readers):
        return None
    words = f"{operation.summary} {operation.description}"
    promised = bool(_OWNERS_ONLY.search(words))
    if step.role is Role.READ and not hidden and not promised:
        return None
    # A list of "mine" does not make a resource private, and resources that name their maker may be shared.
    scoped = hidden and not context.resources.step_of[hidden.operation].about_self
    kind: Kind = (
        "bug"
        if scoped or promised or ("403" in operation.responses and step.role is not Role.READ)
        else "warning"
    )
    deed = {Role.READ: "read", Role.DELETE: "delete"}.get(step.role, "change")
    why = f"it is not in that user's {hidden.operation.label}" if hidden else f"its {owner} names the first"
    fault = Fault(
        "closed_to_others",
        kind,
        operation.label,
        f"{operation.label} lets one user {deed} what is another's",
        f"A second user got {exchange.status} for a resource that the first had made, though {why}.",
        exchange,
        operation.node,
        expect=_REFUSED,
    )
    return replace(
        fault,
        quote=(operation.description or operation.summary) if promised else None,
        earlier=[hidden] if hidden else [],
    )


def _took_effect(
    context: Context, step: Step, exchange: Exchange, instance: Instance, readers: list[Step]
) -> bool:
    """A server may answer 200 or 204 to a stranger, and show or do nothing."""
    if step.role is Role.READ:
        page = Page.of(exchange, step.noun)
        return bool(page.items if page else exchange.json or (exchange.content and not exchange.has_json))
    after = context.on(readers[0], instance) if readers else None
    if not after:
        return False
    if step.role is Role.DELETE:
        if after.ok:
            context.executor.revive(instance)
        return after.status in (404, 410)
    words = [v for _, v in Resource.of(exchange.request.body, ()).fields.items() if context.names.marks(v)]
    return not words or all(str(word) in after.text for word in words)
