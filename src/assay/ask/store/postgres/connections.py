"""Connections that fail quickly while the database is away, and work as soon as it is back.

psycopg's own pool does neither: callers wait out a time-out, and it reconnects with a growing delay.
"""

import selectors
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from queue import Empty, LifoQueue
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict, make_conninfo
from psycopg.pq import TransactionStatus

from assay.ask.errors import LibraryError, LibraryUnavailable
from assay.ask.store.base import close_all

MAX_CONNECTIONS = 8  # for each process
PATIENCE = 5.0  # seconds for a reply
PROBE_WAIT = 0.25  # seconds in which a database that is back can be expected to take a connection

# The URL may set any of these otherwise. The keepalives end a long statement whose server has vanished.
_DEFAULTS = {
    "connect_timeout": "3",
    "application_name": "assay",
    "keepalives_idle": "15",
    "keepalives_interval": "5",
    "keepalives_count": "3",
}
_BAD_URL = "The library's URL cannot be read. It is written postgresql://user:password@host:port/database"


class Connection(psycopg.Connection[tuple[Any, ...]]):
    """Gives up on a server that hangs. `statement_timeout` cannot, since that server would enforce it."""

    patience: float | None = PATIENCE

    def wait(self, gen: Any, interval: float = 0.1, timeout: float | None = None) -> Any:
        return super().wait(gen, interval, self.patience if timeout is None else timeout)

    def was_hung_up_on(self) -> bool:
        """An idle connection has nothing to read, unless the server has said goodbye."""
        with selectors.DefaultSelector() as selector:
            selector.register(self.fileno(), selectors.EVENT_READ)
            return bool(selector.select(0))


class Connections:
    def __init__(self, url: str) -> None:
        self._target = _target(url)
        self._idle: LifoQueue[Connection] = LifoQueue()
        self._room = threading.BoundedSemaphore(MAX_CONNECTIONS)
        self._probing, self._probed_at = threading.Lock(), 0.0
        self._outage: str | None = None  # what last went wrong, until a connection is made again

    @contextmanager
    def lent(self, patience: float | None = PATIENCE) -> Iterator[Connection]:
        """In autocommit mode."""
        try:
            with self._room:
                db = self._take()
                db.patience = patience
                try:
                    yield db
                finally:
                    if db.pgconn.transaction_status == TransactionStatus.IDLE:
                        self._idle.put(db)
                    else:
                        db.close()
        except (psycopg.OperationalError, psycopg.errors.ReadOnlySqlTransaction) as error:
            # The second comes from a primary that has been demoted, so its connections are no use either.
            self._outage = f"The PostgreSQL library cannot be used: {_cause(error)}."
            self.close()
            raise LibraryUnavailable(self._outage) from None
        except psycopg.Error as error:
            raise LibraryError(f"PostgreSQL refused: {_cause(error)}.") from None

    def _take(self) -> Connection:
        with suppress(Empty):
            while (db := self._idle.get_nowait()).was_hung_up_on():
                db.close()
            return db
        if not (outage := self._outage):
            return self._connect()
        # One caller finds out whether it is back. The rest do not queue behind a host that is silent.
        if not self._probing.acquire(timeout=max(0, self._probed_at + PROBE_WAIT - time.monotonic())):
            if self._outage:
                raise LibraryUnavailable(outage)
            return self._connect()
        try:
            self._probed_at = time.monotonic()
            return self._connect()
        finally:
            self._probing.release()

    def _connect(self) -> Connection:
        # A statement is prepared in one session, and a pooler may send its next use to another.
        db = Connection.connect(self._target, autocommit=True, prepare_threshold=None)
        self._outage = None
        return db

    def close(self) -> None:
        close_all(self._idle)


def _target(url: str) -> str:
    scheme, _, rest = url.partition("://")
    try:
        given = conninfo_to_dict(f"{scheme.lower()}://{rest}")
    except (psycopg.Error, UnicodeError):
        raise LibraryError(f"{_BAD_URL}.") from None  # libpq's own message would quote the password.
    # So would the failure to connect, after an unescaped sign has moved part of it to another field.
    host, port, name = (str(given.get(key, "")) for key in ("host", "port", "dbname"))
    if "@" in host[1:] + name or not all(part.isdecimal() for part in port.split(",") if part):
        raise LibraryError(f"{_BAD_URL}, with @ in the password as %40 and / as %2F.")
    return make_conninfo("", **{**_DEFAULTS, **given, "client_encoding": "utf8"})


def _cause(error: psycopg.Error) -> str:
    """Without the details, which can quote a row, and so a question."""
    return error.diag.message_primary or " ".join(str(error).partition("\n")[0].split()).rstrip(".")
