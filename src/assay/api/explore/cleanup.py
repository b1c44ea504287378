"""Deleting what a run has made: at its end, or later from its journal."""

import threading
from collections.abc import Iterator
from dataclasses import dataclass

from assay.api.auth.masking import Secrets
from assay.api.auth.session import Session
from assay.api.explore.logins import Logins
from assay.api.explore.search import Search
from assay.api.generate.filler import Draft
from assay.api.generate.values import is_name
from assay.api.http.budget import Budget, Stop
from assay.api.http.client import Client, Credentials
from assay.api.http.error_parser import summarise
from assay.api.http.exchange import Request
from assay.api.options import Options
from assay.api.plan import Role, Step
from assay.api.safety import journal
from assay.api.scenario.executor import Driver
from assay.api.state.learning import identity
from assay.api.state.store import Instance
from assay.api.templates import Template
from assay.errors import AssayError

MAX_PASSES = 4


@dataclass(frozen=True)
class Leftover:
    made_by: str
    name: str
    why: str


class Cleanup:
    def __init__(self, driver: Driver, search: Search, logins: Logins) -> None:
        self._driver, self._search, self._logins = driver, search, logins
        self._refused: dict[Instance, str] = {}
        self._survivors: dict[Instance, str] = {}

    def survived(self, instance: Instance, why: str) -> None:
        """Its delete answers with success and does nothing, so it will be left."""
        self._survivors[instance] = self._refused[instance] = why

    def delete_resources(self) -> Iterator[None]:
        """Everything but the accounts that the run is logged in to. Yields after each request or few."""
        driver = self._driver
        for creator, parents in list(driver.doubtful):
            if not any(parent.owned for parent in parents):
                driver.list_beside(creator, parents)
                yield
        driver.doubtful.clear()
        for creator in self.swept():
            if driver.budget.affords(2):
                driver.list_beside(creator, ())
                yield
        accounts = {
            a.instance for a in driver.session.accounts if a.credentials and driver.undo.self_removers
        }
        for number in range(MAX_PASSES):
            left = [i for i in reversed(driver.store.made) if i.owned and not i.gone]
            for instance in left:
                kept = instance in driver.addresses.protected or instance in accounts
                # What is inside a resource goes with it; it is deleted singly only if the resource will not go.
                inside = (
                    not number
                    and instance.inside_owned
                    and not self._outlives(instance)
                    and driver.safety.removable(instance.parents[-1])
                )
                if not kept and not inside and (not instance.lost or self._outlives(instance)):
                    self.delete(instance)
                    yield
            if number and not any(instance.gone for instance in left):
                return

    def swept(self) -> list[Step]:
        """Creators whose lists are looked through once more, for what the run's other writes made there."""
        driver, resources = self._driver, self._driver.resources
        tops = [
            s
            for s in resources.steps
            if s.role is Role.CREATE and not s.keys and resources.removers[s.operation]
        ]
        listed = [
            s for s in tops if any(driver.progress[lister].success for lister in resources.listers(s)[:1])
        ]
        return listed if driver.store.made and not driver.options.disposable else []

    def _outlives(self, instance: Instance) -> bool:
        """Whether it has an address outside its parent's, and so may stay when the parent goes."""
        removers = self._driver.resources.removers[instance.source]
        return any(len(step.keys) <= 1 for step in removers)

    def delete_accounts(self) -> Iterator[None]:
        driver = self._driver
        for account in sorted(driver.session.accounts, key=lambda a: a is driver.session.account):
            instance = account.instance
            if not instance or not instance.owned or instance.lost:
                continue
            for step in driver.undo.self_removers[:1]:
                if self._logins.enter(account) and self._search.pursue(
                    step, [()], 2, again=True, account=account
                ):
                    driver.learner.forget(instance)
            if not instance.gone:
                self.delete(instance)
            driver.undo.record()
            yield

    def delete(self, instance: Instance) -> None:
        driver = self._driver
        account = instance.account if instance.account and instance.account.credentials else None
        for step, draft in list(driver.undo.deletions(instance))[:2]:
            attempt = driver.attempt(step, draft, account)
            exchange = attempt.exchange
            if exchange and exchange.status in (400, 422) and draft.template == Template():
                target = driver.addresses.targets(step, instance)[:1]
                self._search.pursue(step, target, 3, vary=False, again=True, account=account)
            if exchange and exchange.status in (404, 410) and _names_it(draft, instance):
                driver.learner.forget(instance)
                driver.undo.record()
            if instance.gone:
                return
            if exchange:
                self._refused[instance] = f"{step.operation.label} answered {summarise(exchange)}"

    def leftovers(self) -> list[Leftover]:
        driver, found = self._driver, []
        for instance in driver.store.made:
            removable = driver.resources.removers[instance.source]
            inside = any(outer.owned for outer in instance.containers)
            holder = instance.account and instance.account.instance
            went_with_account = holder and holder.gone and not removable
            if (
                (instance.lost and instance not in self._survivors)
                or inside
                or went_with_account
                or not (instance.template or removable)
            ):
                continue
            if (
                not instance.owned
                and instance.exchange.status == 200
                and not driver.learner.marks_of(instance.fields)
            ):
                continue  # It answered with something that was there before.
            if not instance.owned:
                why = "the run cannot tell whether it made this or it was there before"
            else:
                usual = "the run ended before it could be deleted" if removable else "no operation deletes it"
                why = self._refused.get(instance, usual)
            keys = [
                v
                for p, v in instance.fields.items()
                if len(p) == 1 and (is_name(p[0]) or p[0] in ("id", "email"))
            ]
            made_by = (instance.maker or instance.source).label
            found.append(
                Leftover(
                    made_by, driver.secrets.mask(", ".join(map(str, keys[:2]))), driver.secrets.mask(why)
                )
            )
        return found


def _names_it(draft: Draft, instance: Instance) -> bool:
    """Whether a 404 for this request means that the resource is gone, and not that another key was wanted."""
    if draft.picks:
        return draft.picks[-1].certain
    own_id = identity(instance.fields, instance.kind)
    return own_id is None or any(str(own_id) in str(sent.value) for sent in draft.sent.values())


def finish(options: Options) -> tuple[int, list[Leftover]]:
    """Delete what earlier runs journalled for this target. Returns how many resources went, and those left."""
    client = Client(options, Budget(None, None, threading.Event()))
    session = Session(options, {}, client, Secrets())
    deleted, left = 0, []
    try:
        session.fetch()
        for book in journal.unfinished(options.journal_folder or journal.default_folder(), client.base):
            logins: dict[str, Credentials] = {}
            try:
                reasons = _finish_one(book, client, session, logins)
                deleted += len(reasons) - len(book.open)
                left += [Leftover(e.made_by, e.target, reasons[number]) for number, e in book.open.items()]
            finally:
                book.close()
    except Stop as stop:
        raise AssayError(f"The clean-up stopped: {stop}.") from None
    finally:
        client.close()
    return deleted, left


def _finish_one(
    book: journal.Journal, client: Client, session: Session, logins: dict[str, Credentials]
) -> dict[int, str]:
    reasons = dict.fromkeys(book.open, "")
    for _ in range(MAX_PASSES):
        before = len(book.open)
        for number, entry in sorted(book.open.items(), reverse=True):
            if entry.login and str(entry.login.body) not in logins:
                logins[str(entry.login.body)] = session.common | session.by_login(entry.login)
            credentials = logins[str(entry.login.body)] if entry.login else session.credentials()
            reasons[number] = _undo(entry, client, credentials)
            if not reasons[number]:
                book.put(number, None)
        if len(book.open) in (0, before):
            break
    return reasons


def _undo(entry: journal.Entry, client: Client, credentials: Credentials) -> str:
    """Returns why the resource is still there, or nothing."""
    answer = client.send(Request("GET", entry.check), credentials) if entry.check else None
    if answer and answer.status == 200:
        text = answer.content.decode(errors="replace").lower()
        if not all(expected.lower() in text for expected in entry.expect):
            return ""  # The server has given its id to something else, so ours is gone.
    if answer is None or answer.status == 200:
        headers = {"Content-Type": entry.content_type} if entry.content_type else {}
        request = Request(
            entry.method, entry.target, headers, entry.content.encode() if entry.content else None
        )
        answer = client.send(request, credentials)
    if not answer.status:
        raise Stop(f"{client.base} is not answering: {answer.error}")
    return (
        ""
        if answer.status in (404, 410) or 200 <= answer.status < 300
        else f"the server answered {answer.status}"
    )
