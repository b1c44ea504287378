"""What the two kinds of application share: catching the exception behind a 500."""

import logging
from contextvars import ContextVar
from typing import Any

import httpx2

CRASHES = "crashes"  # the extension of a response that lists the exceptions raised while it was made

crashes: ContextVar[list[BaseException] | None] = ContextVar("crashes", default=None)


class AppTransport(httpx2.BaseTransport):
    """Flask and Django catch a handler's exception and log it, so log records are watched for one."""

    overlaps = False  # whether it can take several requests at once
    failure: str | None = None  # of its shutdown

    def __init__(self, app: Any) -> None:
        self.app = app
        self._make_record = logging.getLogRecordFactory()
        logging.setLogRecordFactory(self._note)

    def _note(self, *args: Any, **kwargs: Any) -> logging.LogRecord:
        record, found = self._make_record(*args, **kwargs), crashes.get()
        if found is not None and record.exc_info and record.exc_info[1]:
            found.append(record.exc_info[1])
        return record

    def close(self) -> None:
        if logging.getLogRecordFactory() == self._note:
            logging.setLogRecordFactory(self._make_record)


def crashed(found: list[BaseException]) -> httpx2.Response:
    """What a server answers when the application raises before it has answered."""
    return httpx2.Response(500, text="Internal Server Error", extensions={CRASHES: found})


def patience(request: httpx2.Request) -> float:
    return float(request.extensions.get("timeout", {}).get("read") or 10)
