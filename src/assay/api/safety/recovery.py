"""Deleting what an earlier run left, from its journal."""

import json
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any
from urllib.parse import quote

from assay.api.auth.masking import Secrets
from assay.api.auth.pinned import PinnedSecrets
from assay.api.auth.session import Session
from assay.api.http.budget import Budget, Stop
from assay.api.http.client import Answer, Client, Credentials
from assay.api.http.conditional import with_version
from assay.api.http.exchange import Reply, Request
from assay.api.http.hooked import Hooked
from assay.api.options import Login, Options
from assay.api.plan.fields import is_name
from assay.api.plan.records import Path, record
from assay.api.safety import journal
from assay.api.safety.byproducts import (
    BEARS_THE_TOKEN,
    SOFT_DELETED,
    UNKNOWN_ORIGIN,
    mentions_token,
    name_with_token,
)
from assay.api.safety.journal import Entry, Journal
from assay.api.safety.listing import HIDDEN_ROWS, Get, read
from assay.api.safety.proof import NOT_FOUND, Sighting, Standing, look, search
from assay.api.safety.rows import Flat, name_of, plain
from assay.errors import AssayError

MAX_PASSES = 4
LAG_SECONDS = 2.0  # for a list to drop what has just been deleted
JOB_SECONDS = 3600  # after which a create that was only accepted is taken to have failed

NO_TOKEN = "it holds no token, so nothing proves that it is still the run's"
OTHER_USER = "it is not found, but the run used other credentials, and these may not see it"


@dataclass(frozen=True)
class Leftover:
    made_by: str
    name: str
    why: str


@dataclass
class Outcome:
    gone: int = 0
    left: list[Leftover] = field(default_factory=list)
    replaced: list[Leftover] = field(default_factory=list)  # their addresses now name other records
    journals: list[str] = field(default_factory=list)  # that are still open


class _Reply:
    """An answer to a request that belongs to no operation, since `clean` has no spec."""

    def __init__(self, answer: Answer) -> None:
        self.status, self.headers, self.error = answer.status, answer.headers, answer.error
        self.ok, self.has_json, self.json = 200 <= answer.status < 300, False, None
        with suppress(ValueError, RecursionError):
            self.json, self.has_json = json.loads(answer.content), True


def finish(options: Options) -> Outcome:
    """Delete what earlier runs journalled for this target."""
    client = Client(options, Budget(None, None, threading.Event()))
    session, outcome = Session(options, {}, client, secrets := Secrets()), Outcome()
    folder = options.journal_folder or journal.default_folder()
    pinned = PinnedSecrets(options, secrets, Hooked(options.hooks, secrets))
    try:
        session.fetch()
        for book in journal.unfinished(folder, client.base, pinned):
            try:
                _Recovery(book, options, client, session).run(outcome)
            finally:
                book.close()
    except Stop as stop:
        raise AssayError(f"The clean-up stopped: {stop}.") from None
    finally:
        client.close()
    return outcome


class _Recovery:
    def __init__(self, book: Journal, options: Options, client: Client, session: Session) -> None:
        self._book, self._wait, self._client, self._session = book, options.wait, client, session
        self._logins: dict[str, Credentials] = {}
        self._same_user = book.user == journal.user_digest(options, book.path.stem)
        self._has_seen = False  # these credentials have been shown one of the journal's resources
        self._replaced: list[Leftover] = []
        self._unmade = 0  # creates that turn out to have made nothing

    def run(self, outcome: Outcome) -> None:
        book = self._book
        entries, reasons = list(book.open.values()), dict.fromkeys(book.open, "")
        for _ in range(MAX_PASSES):
            before = len(book.open), self._has_seen
            # An account goes last, since the rest is deleted in its name.
            for number in sorted(book.open, key=lambda n: (self._is_needed(n), -n)):
                if number in book.open:
                    reasons[number] = self._undo(number)
                if not reasons[number]:
                    self._close(number)
            if not book.open or (len(book.open), self._has_seen) == before:
                break
        outcome.left += [Leftover(e.made_by, _names(e), reasons[number]) for number, e in book.open.items()]
        strays = self._strays([one.name for one in outcome.left], entries)
        kept = sum(one.made_by != UNKNOWN_ORIGIN for one in strays)
        outcome.gone += max(0, len(entries) - len(book.open) - len(self._replaced) - self._unmade - kept)
        outcome.left += strays
        outcome.replaced += self._replaced
        outcome.journals += [str(book.path)] * bool(book.open)

    def _strays(self, named: Sequence[str], deleted: Sequence[Entry]) -> list[Leftover]:
        """Rows that the server made out of the run's names, or keeps after their delete."""
        token = self._book.path.stem

        def stray(label: str, row: Flat) -> Leftover:
            alike = (e for e in deleted if e.proof.claim.marks and e.proof.claim.is_shown(row))
            entry = next(alike, None) if label.endswith(HIDDEN_ROWS) else None
            if entry:
                return Leftover(
                    entry.made_by, name_of(row), SOFT_DELETED.format(label.removesuffix(HIDDEN_ROWS))
                )
            return Leftover(UNKNOWN_ORIGIN, name_of(row), BEARS_THE_TOKEN.format(label))

        def found() -> list[Leftover]:
            get = self._sender(None)
            rows = ((label, row) for label, one in self._book.lists.items() for row in read(one, get).flat)
            marked = ((label, row) for label, row in rows if mentions_token(row, token))
            return [
                stray(label, row)
                for label, row in marked
                if not any((name_with_token(row, token) or str(row))[:80] in other for other in named)
            ]

        if not found():
            return []
        time.sleep(min(self._wait, LAG_SECONDS))
        return found()

    def _is_needed(self, number: int) -> bool:
        entry = self._book.open[number]
        return entry.login is not None and entry.proof.address is None and entry.proof.listing is None

    def _close(self, number: int) -> None:
        self._book.put(number, None)
        for child in [n for n, entry in self._book.open.items() if entry.parent == number]:
            self._close(child)

    def _undo(self, number: int) -> str:
        """Returns why the resource may still be there, or nothing."""
        entry = self._book.open[number]
        try:
            get = self._sender(entry.login)
        except Stop as refused:
            return str(refused)
        if not entry.proof.claim.marks and not entry.proof.lasting:
            is_gone = entry.state in ("made", "deleting") and look(entry.proof, get).standing is Standing.GONE
            return self._absent(entry, get) if is_gone else NO_TOKEN
        if entry.state in ("sent", "accepted"):
            found = self._identify(entry, get)
            if isinstance(found, str):
                self._unmade += not found
                return found
            self._book.put(number, entry := found)
        sighting = self._settled(entry, get) if entry.state == "deleting" else look(entry.proof, get)
        if sighting.standing is Standing.GONE:
            listing = entry.proof.listing if entry.state == "made" and entry.proof.address else None
            has_moved = listing and search(entry.proof.claim, read(listing, get)).standing is Standing.OURS
            return "it is in its list, but not at its address" if has_moved else self._absent(entry, get)
        if sighting.standing is Standing.REPLACED:
            self._replaced.append(Leftover(entry.made_by, entry.name, "its address now names another record"))
            return ""
        if sighting.standing is Standing.UNKNOWN:
            said = (
                f"a read answered {sighting.status}" if sighting.status else "the journal has no read for it"
            )
            return f"nothing proves that it is still the run's: {said}"
        self._has_seen |= sighting.row is not None and not entry.login
        return self._delete(number, entry, get, seen=sighting.row is not None)

    def _delete(self, number: int, entry: Entry, get: Get, *, seen: bool) -> str:
        if entry.removal is None:
            return "no operation deletes it"
        self._book.put(number, deleting := replace(entry, state="deleting", time=time.time()))
        answer = get(entry.removal)
        wants_version = answer and answer.status in (400, 412, 428) and entry.proof.address
        if wants_version and entry.proof.address and (current := get(entry.proof.address)):
            answer = get(with_version(entry.removal, current))
        assert answer
        if 400 <= answer.status < 500:
            self._book.put(number, entry)
        if answer.status in NOT_FOUND and not seen:
            return self._absent(entry, get)
        if not answer.ok:
            return f"the server answered {answer.status}"
        stays = seen and self._settled(deleting, get).row is not None
        return f"the server answered {answer.status}, and still shows it" if stays else ""

    def _settled(self, entry: Entry, get: Get) -> Sighting:
        """A read that lags may show a deleted row, whose id is another's by now."""
        while (sighting := look(entry.proof, get)).row is not None and sighting.standing is Standing.OURS:
            if not self._pause(entry):
                return sighting
        return sighting if sighting.standing is not Standing.REPLACED else Sighting(Standing.GONE)

    def _pause(self, entry: Entry) -> bool:
        """Wait a little, unless the server has had its time since the request."""
        left = min(entry.time + self._wait - time.time(), self._wait)
        time.sleep(max(0.0, min(left, self._wait / 20)))
        return left > 0

    def _identify(self, entry: Entry, get: Get) -> Entry | str:
        """The entry with its keys filled in, or else why it stays open. Nothing, if no resource was made."""
        proof = entry.proof
        while True:
            sighting = search(proof.claim, read(proof.listing, get)) if proof.listing else None
            if sighting and sighting.standing is Standing.OURS:
                return _filled(entry, record(sighting.row, proof.claim.noun))
            if entry.removal and not entry.blanks and look(proof, get).standing is not Standing.GONE:
                return replace(entry, state="made")
            is_absent = (
                sighting.standing is Standing.GONE if sighting else bool(proof.address and not entry.blanks)
            )
            if not is_absent:
                return "its create got no clear answer, and no read shows whether it made anything"
            if not self._pause(entry):
                break
        if entry.state == "accepted" and time.time() < entry.time + JOB_SECONDS:
            return "its create was accepted, and it may yet appear"
        return self._absent(entry, get)

    def _absent(self, entry: Entry, get: Get) -> str:
        """A 404 is evidence only from an identity that could see the resource."""
        if entry.login or self._has_seen:
            return ""
        if not self._same_user:
            return OTHER_USER
        listing = entry.proof.listing
        has_expired = listing and entry.parent is None and not read(listing, get, pages=1).first
        return (
            "it is not found, but neither is its list: the credentials may have expired"
            if has_expired
            else ""
        )

    def _sender(self, login: Login | None) -> Get:
        session = self._session
        if login and str(login.body) not in self._logins:
            self._logins[str(login.body)] = session.common | session.by_login(login)
        credentials = self._logins[str(login.body)] if login else session.credentials()

        def send(request: Request) -> Reply:
            answer = self._client.send(request, credentials, follow=False)
            if not answer.status:
                raise Stop(f"{self._client.base} is not answering: {answer.error}")
            return _Reply(answer)

        return send


def _names(entry: Entry) -> str:
    """An update that was on its way may have given it another name."""
    latest = [values[-1] for name, values in entry.proof.claim.rewrites.items() if values and is_name(name)]
    return " or ".join([entry.name, *(name[:80] for name in latest if name[:80] not in entry.name)])


def _filled(entry: Entry, fields: Mapping[Path, Any]) -> Entry | str:
    values = {blank: str(fields.get(path, "")) for blank, path in entry.blanks.items()}
    if not all(map(plain, values.values())):
        return "it is in its list, but with no key by which to delete it"

    def fill(request: Request) -> Request:
        target, content = request.target, request.content
        for blank, value in values.items():
            target = target.replace(blank, quote(value, safe=""))
            content = content and content.replace(blank.encode(), json.dumps(value)[1:-1].encode())
        return replace(request, target=target, content=content)

    proof = entry.proof
    key = proof.key and (proof.key[0], fields.get(proof.key[0]))
    lasting = proof.lasting and not values
    proof = replace(proof, address=proof.address and fill(proof.address), key=key, lasting=lasting)
    return replace(entry, state="made", proof=proof, removal=entry.removal and fill(entry.removal), blanks={})
