"""Deleting what a run has made, and naming what stays."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice

from assay.api.auth.masking import Secrets
from assay.api.auth.session import Session
from assay.api.explore.logins import Logins
from assay.api.explore.search import Search
from assay.api.http.error_parser import summarise
from assay.api.http.exchange import Exchange
from assay.api.http.workers import Task, Workers
from assay.api.options import Options
from assay.api.plan import Role, Step
from assay.api.plan.records import UUID
from assay.api.safety.byproducts import BEARS_THE_TOKEN, SOFT_DELETED, ByProducts, name_with_token
from assay.api.safety.effects import keeps_deleted_rows
from assay.api.safety.minting import MADE_BY_A_READ
from assay.api.safety.recovery import MAX_PASSES, Leftover
from assay.api.safety.removal import Removal
from assay.api.safety.rows import Flat, name_of
from assay.api.safety.rules import Rule
from assay.api.safety.undo import Intent, Undo
from assay.api.safety.views import View, is_feed, is_filled_by_server, row_key
from assay.api.safety.watch import Watch
from assay.api.safety.words import words_of
from assay.api.scenario.executor import Executor
from assay.api.state.addressing import Addresses
from assay.api.state.learning import Learner, identity
from assay.api.state.names import RUN_NAME, Names
from assay.api.state.progress import Draft, Progresses
from assay.api.state.resources import Resources
from assay.api.state.store import Instance, Store
from assay.api.templates import Template

REHEARSAL_SECONDS = 2.0  # for the first resource of a kind to disappear, unless its delete got 202

TIED_TO_THE_RUN = "like others in {} it refers to a resource of the run's, so the server may have made it"
OUTLIVED_ITS_PARENT = "it, or the last of its kind, can still be read now that its parent is gone"
MADE_BY_THE_SERVER = (
    "it appeared in {}, to which no operation adds, so the server may have made it for the run"
)


class Cleanup:
    def __init__(
        self,
        *,
        options: Options,
        names: Names,
        secrets: Secrets,
        store: Store,
        session: Session,
        resources: Resources,
        addresses: Addresses,
        learner: Learner,
        progress: Progresses,
        undo: Undo,
        removal: Removal,
        watch: Watch,
        executor: Executor,
        search: Search,
        logins: Logins,
        workers: Workers,
    ) -> None:
        self._options, self._names, self._secrets, self._store = options, names, secrets, store
        self._session, self._resources, self._workers = session, resources, workers
        self._addresses, self._learner, self._progress = addresses, learner, progress
        self._undo, self._removal, self._watch = undo, removal, watch
        self._executor, self._search, self._logins = executor, search, logins
        self._refused: dict[Instance, str] = {}
        self._survivors: dict[Instance, str] = {}
        self._rehearsed: set[object] = set()
        self._strays: list[Leftover] = []

    def survived(self, instance: Instance, why: str) -> None:
        """Its delete answers with success and does nothing, so it will be left."""
        self._survivors[instance] = self._refused[instance] = why

    def lingering(self, remover: Step) -> list[tuple[Instance, Exchange]]:
        """What is still there although this operation has deleted it, each with that delete."""
        pending = ((instance, one.exchange) for instance, one in self._removal.unconfirmed.items())
        return [(instance, delete) for instance, delete in pending if delete.operation is remover.operation]

    def rehearse(self, creator: Step, made: Instance) -> None:
        """Delete the first resource of a kind at once, so that no second is made unless that works."""
        if creator.role is not Role.SIGN_UP and self._is_first_to_go(made):
            self.delete(made)
            if made.gone:
                self._search.make(creator, made.containers)

    def _is_first_to_go(self, made: Instance) -> bool:
        is_shared = made.owned and not made.inside_owned and bool(self._resources.removers[made.source])
        if not is_shared or self._options.disposable or made.source in self._rehearsed:
            return False
        is_referred_to = any(made in other.references and not other.lost for other in self._store.made)
        return not self._store.holds(made) and not is_referred_to

    def delete_resources(self) -> Iterator[None]:
        """Everything but the accounts that the run is logged in to. Yields after each request or few."""
        send = self._executor.attempt
        yield from self._removal.sweep(send)
        accounts = {a.instance for a in self._session.accounts if a.credentials and self._undo.self_removers}
        for number in range(MAX_PASSES):
            for instance in list(self._removal.unconfirmed):
                self._removal.await_gone(instance, send, self._options.wait)
                yield
            left = [i for i in reversed(self._store.made) if i.owned and not i.gone]
            tasks = (self._deletion(i, first_pass=not number) for i in left if i not in accounts)
            yield from (None for _ in self._workers.run(tasks))
            if number and not any(instance.gone for instance in left):
                return

    def _deletion(self, instance: Instance, *, first_pass: bool) -> Task:
        """It comes before that of what it stands in or refers to. What was refused once is deleted alone."""

        def delete() -> None:
            # A child goes with its parent; it is deleted singly only if the parent will not go.
            goes_with_parent = not self._undo.outlives(instance) and (
                instance.lost or (first_pass and self._has_removable_holder(instance))
            )
            if instance not in self._addresses.protected and not goes_with_parent and not instance.gone:
                self.delete(instance)

        return Task("clean-up", delete, {instance if first_pass else self}, set(instance.ancestors))

    def _has_removable_holder(self, instance: Instance) -> bool:
        return any(outer.owned and self._resources.removers[outer.source] for outer in instance.containers)

    def look_back(self) -> Iterator[None]:
        """Read existing data once more, and see to the rows that no create accounts for."""
        for one in () if self._options.disposable else self._removal.outliving(self._executor.attempt):
            self._strays.append(Leftover(one.source.label, name_of(_own_fields(one)), OUTLIVED_ITS_PARENT))
        products = ByProducts(self._names, list(self._store.made), self._watch.writes)
        left = [one for one in self._store.made if (one.owned and not one.gone) or self._why_left(one)]
        held = [value for one in left for path, value in one.fields.items() if len(path) == 1]
        held += [value for i in self._undo.intents for value in (i.claim.marks or i.claim.held).values()]
        # A counted id says nothing outside its own list.
        named = {str(value) for value in held if self._names.marks(value) or UUID.fullmatch(str(value))}
        named |= set(
            filter(UUID.fullmatch, (str(one.row.get("id")) for one in self._watch.minting.left(set())))
        )
        answered = {(i.creator, _answered_id(i)) for i in self._undo.intents}
        answered |= {
            (self._resources.step_of[i.source], key)
            for i in (*left, *self._undo.replaced)
            for key in i.proven
        }
        for view in self._watch.end(self._executor.attempt):
            lister, rows = view.lister, view.collection.last
            assert rows
            creators = self._resources.creators(lister)
            own = {key for creator, key in answered if creator in creators and key}
            view.new = [key for key in view.new if key not in own and key not in named]
            for item, row in zip(rows.items, rows.flat, strict=True):
                key = row_key(item, lister)
                if key not in own and named.isdisjoint([key, name_with_token(row, self._names.token)]):
                    self._see_to(view, key, item, row, products)
            yield

    def _see_to(self, view: View, key: str | None, item: object, row: Flat, products: ByProducts) -> None:
        lister = view.lister
        creator = next(
            (s for s in self._resources.creators(lister) if self._resources.removers[s.operation]), None
        )
        if key in view.pristine:
            return
        is_new = view.first_keys is not None and key not in view.first_keys
        if (
            is_new
            and creator
            and not lister.keys
            and not view.collection.shows_hidden
            and (sent := products.evidence(row, creator, list(view.pristine.values())))
        ):
            self._delete(self._removal.adopt_by_product(creator, item, sent))
        elif why := self._why_stray(view, key, row, products):
            origin = products.origin(key, row, lister)
            self._strays.append(Leftover(origin, name_of(row), why.format(lister.operation.label)))
        else:
            return
        view.new = [other for other in view.new if other != key]

    def _why_stray(self, view: View, key: str | None, row: Flat, products: ByProducts) -> str | None:
        """With a place for the label of its list."""
        if name_with_token(row, self._names.token) and not is_feed(view.lister, self._resources):
            return SOFT_DELETED if view.collection.shows_hidden else BEARS_THE_TOKEN
        if is_filled_by_server(view.lister, self._resources) and key in view.new:
            return MADE_BY_THE_SERVER
        return TIED_TO_THE_RUN if self._comes_with_each(view, row, products) else None

    def notes(self) -> Iterator[str]:
        """A delete that only hides a row leaves it, even where no list shows that."""
        seen = set(RUN_NAME.findall(" ".join(stray.name for stray in self._strays)))
        deleted: dict[Step, list[str]] = defaultdict(list)
        for one in (one for one in self._store.made if one.owned and one.gone and not one.inside_owned):
            for remover in self._resources.removers[one.source][:1]:
                name = name_of(_own_fields(one))
                deleted[remover] += [name] * seen.isdisjoint(RUN_NAME.findall(name))
        for remover, names in deleted.items():
            if names and keeps_deleted_rows(remover, self._resources):
                yield (
                    f"The spec suggests that {remover.operation.label} only hides what it deletes. "
                    f"If so, these of the run's are still stored: {'; '.join(names)}."
                )

    def _comes_with_each(self, view: View, row: Flat, products: ByProducts) -> bool:
        """One row that speaks of the run's may be a colleague's. Several in another list are the server's."""
        lister, rows = view.lister, view.collection.last
        if is_feed(lister, self._resources) or not rows or not products.is_tied(row, lister):
            return False
        return len(list(islice((one for one in rows.flat if products.is_tied(one, lister)), 2))) > 1

    def delete_accounts(self) -> Iterator[None]:
        for account in sorted(self._session.accounts, key=lambda a: a is self._session.account):
            instance = account.instance
            if not instance or not instance.owned or instance.lost:
                continue
            for step in self._undo.self_removers[:1]:
                if self._logins.enter(account) and self._search.pursue(
                    step, [()], 2, again=True, account=account
                ):
                    self._learner.forget(instance)
            if not instance.gone:
                self.delete(instance)
            self._undo.record()
            yield

    def delete(self, instance: Instance) -> None:
        is_first = instance.source not in self._rehearsed and self._is_first_to_go(instance)
        self._rehearsed.update([instance.source] * is_first)
        if not self._options.disposable:
            self._detach(instance)
        self._delete(instance)
        if not instance.gone and not self._options.disposable and self._unprotect(instance):
            self._delete(instance)
        if is_first:
            pending = self._removal.unconfirmed.get(instance)
            is_slow = pending is not None and pending.exchange.status == 202
            patience = self._options.wait if is_slow else min(self._options.wait, REHEARSAL_SECONDS)
            if not self._removal.await_gone(instance, self._executor.attempt, patience):
                self._removal.rehearsed(instance)

    def _detach(self, instance: Instance) -> None:
        """Take off its stars and links, which some servers keep when it goes."""
        templates = dict.fromkeys(self._undo.parts.pop(instance, ()), Template())
        for step, slots in self._undo.links.pop(instance, {}).items():
            templates[step] = self._progress[step].template
            for slot in slots:
                templates[step] = templates[step].with_value(slot, [])
        for step, template in templates.items():
            target = self._addresses.targets(step, instance)[:1]
            self._search.pursue(step, target, 1, template, vary=False, again=True)

    def _unprotect(self, instance: Instance) -> bool:
        """Turn off the switch of its own that keeps it from being deleted, if it has one."""
        for step in self._resources.steps:
            if (
                step.role is not Role.CHANGE
                or not step.subject
                or instance.source not in step.subject.sources
            ):
                continue
            for item in step.fields:
                said = words_of(item.leaf)
                if item.schema.type == "boolean" and said & {
                    "deletion",
                    "deletable",
                    "protection",
                    "protected",
                }:
                    lets_go = said.isdisjoint({"protection", "protected", "prevent"})
                    template = self._progress[step].template.with_value((item.location, item.path), lets_go)
                    target = self._addresses.targets(step, instance)[:1]
                    if self._search.pursue(step, target, 1, template, vary=False, again=True):
                        return True
        return False

    def _delete(self, instance: Instance) -> None:
        account = instance.account if instance.account and instance.account.credentials else None
        deletions = list(self._undo.deletions(instance))
        if not deletions and not instance.lost and self._resources.removers[instance.source]:
            refusal = self._undo.refusal_to_delete(instance)
            why = f"its delete was withheld: {refusal}" if refusal else "no delete could be addressed to it"
            self._refused.setdefault(instance, why)
        for step, draft in deletions[:2]:
            attempt = self._executor.attempt(step, draft, account)
            exchange = attempt.exchange
            if exchange and exchange.status in (400, 422) and draft.template == Template():
                target = self._addresses.targets(step, instance)[:1]
                self._search.pursue(step, target, 3, vary=False, again=True, account=account)
            is_trusted = self._options.disposable or instance.inside_owned
            if exchange and exchange.status in (404, 410) and is_trusted and _names_it(draft, instance):
                self._undo.vanished(instance)
            if instance.gone:
                return
            answered = exchange and f"{step.operation.label} answered {summarise(exchange)}"
            self._refused[instance] = answered or f"{step.operation.label} was withheld: {attempt.refusal}"

    def leftovers(self) -> list[Leftover]:
        found = [
            Leftover(i.step.operation.label, _name_of_open(i), self._why_open(i))
            for i in self._undo.intents
            if not i.is_nested
        ]
        for instance in self._store.made:
            if why := self._why_left(instance):
                made_by = (instance.maker or instance.source).label
                found.append(Leftover(made_by, name_of(_own_fields(instance)), why))
        own_ids = {str(identity(one.fields, one.kind)) for one in self._store.made} - {"None"}
        minted = self._watch.minting.left(own_ids)
        found += [Leftover(one.step.operation.label, name_of(one.row), MADE_BY_A_READ) for one in minted]
        mask = self._secrets.mask
        return [Leftover(one.made_by, mask(one.name), mask(one.why)) for one in (*found, *self._strays)]

    def _why_open(self, intent: Intent) -> str:
        is_renamed = not intent.doubt and self._undo.was_read_back_otherwise(intent)
        return (
            "it reads back with another name and no token, so it was left"
            if is_renamed
            else _why_open(intent)
        )

    def _is_inside_a_leftover(self, instance: Instance) -> bool:
        if not instance.gone and not self._undo.strayed.keys().isdisjoint(instance.containers):
            return True
        is_there = not instance.lost and not (instance.owned and self._undo.outlives(instance))
        return is_there and any(map(self._why_left, instance.containers))

    def _why_left(self, instance: Instance) -> str | None:
        if instance.template and self._is_inside_a_leftover(instance):
            return "it is inside a resource that is left"
        if not instance.owned:
            return None
        if update := self._undo.strayed.get(instance):
            return f"{update.operation.label} answered without its name, and it was then not at its address"
        if instance in self._undo.replaced:
            return "its address shows a record without the run's token, which was left alone"
        if pending := self._removal.unconfirmed.get(instance):
            deletion = pending.exchange
            return f"{deletion.operation.label} answered {deletion.status}, but it is still there"
        removable, holder = (
            self._resources.removers[instance.source],
            instance.account and instance.account.instance,
        )
        went_with_account = holder and holder.gone and not removable
        is_inside = any(outer.owned for outer in instance.containers) and not self._undo.outlives(instance)
        if (instance.gone and instance not in self._survivors) or is_inside or went_with_account:
            return None
        if (instance.lost and instance not in self._refused) or not (instance.template or removable):
            return None
        if instance.lost and Rule.UNPROVEN in self._refused[instance]:
            return "its parent is gone, and no read shows whether it went with that"
        usual = "the run ended before it could be deleted" if removable else "no operation deletes it"
        return self._refused.get(instance, usual)


def _own_fields(instance: Instance) -> Flat:
    return {path[0]: value for path, value in instance.fields.items() if len(path) == 1}


def _answered_id(intent: Intent) -> str | None:
    """Unless the create was only accepted, when the id may be a job's."""
    if intent.suspected:
        return intent.suspected
    made = intent.made if intent.status != 202 else None
    return None if not made or (key := identity(made.fields, made.kind)) is None else str(key)


def _name_of_open(intent: Intent) -> str:
    key = _answered_id(intent)
    shown = f"id {key}" if key and key not in intent.name.split(", ") else ""
    return ", ".join(filter(None, (intent.name, shown)))


def _why_open(intent: Intent) -> str:
    if intent.doubt:
        return intent.doubt
    if intent.suspected:
        return f"its create got {intent.status or 'no answer'}, and this new row may be what it made"
    if intent.status == 202:
        return "its create was accepted, and it had not appeared by the end of the run"
    if intent.made:
        return "it was made, but no read proves which record it is"
    return f"its create got {intent.status or 'no answer'}, and no read shows whether it was made"


def _names_it(draft: Draft, instance: Instance) -> bool:
    """Whether a 404 for this request means that the resource is gone, and not that another key was wanted."""
    if draft.picks:
        return draft.picks[-1].certain
    own_id = identity(instance.fields, instance.kind)
    return own_id is None or any(str(own_id) in str(sent.value) for sent in draft.sent.values())
