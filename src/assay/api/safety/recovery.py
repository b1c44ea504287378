"""Deleting what an earlier run left, from its journal."""

import threading
from dataclasses import dataclass

from assay.api.auth.masking import Secrets
from assay.api.auth.session import Session
from assay.api.http.budget import Budget, Stop
from assay.api.http.client import Client, Credentials
from assay.api.http.exchange import Request
from assay.api.options import Options
from assay.api.safety import journal
from assay.errors import AssayError

MAX_PASSES = 4


@dataclass(frozen=True)
class Leftover:
    made_by: str
    name: str
    why: str


def finish(options: Options) -> tuple[int, list[Leftover]]:
    """Delete what earlier runs journalled for this target. Returns how many went, and those left."""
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
