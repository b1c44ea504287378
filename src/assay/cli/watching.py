"""Following a run: live progress on standard error, and a tidy end on Ctrl-C."""

import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn

from assay.api.events import Stage
from assay.api.http.exchange import Exchange
from assay.api.job import Answered, Found, Job
from assay.api.report.model import Report
from assay.cli.terminal import console, printable, warn
from assay.wording import counted

QUIET_SECONDS = 10  # between lines, where there is no terminal to redraw


@contextmanager
def interruptible(interrupt: threading.Event) -> Iterator[None]:
    """The first signal lets the request in flight finish, so that what it makes is known and deleted."""

    def stop(*_: object) -> None:
        if interrupt.is_set():
            raise SystemExit(130)
        interrupt.set()
        warn("Stopping and cleaning up. Press Ctrl-C again to leave that to `assay clean`.")

    before = {number: signal.signal(number, stop) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def watch(job: Job, on_exchange: Callable[[Exchange], None] = lambda _: None) -> Report:
    errors = console(stderr=True)
    columns = SpinnerColumn(), BarColumn(20), TextColumn("{task.description}", markup=False)
    stage, bugs, last_line = "starting", 0, time.monotonic()
    bar = Progress(
        *columns, console=errors, transient=True, disable=not errors.is_terminal, refresh_per_second=5
    )
    with interruptible(job.interrupt), bar:
        task = bar.add_task(stage)
        for event in job:
            if isinstance(event, Report):
                return event
            if isinstance(event, Stage):
                stage = event.name
            elif isinstance(event, Found):
                bugs += event.kind == "bug"
            elif isinstance(event, Answered):
                on_exchange(event.unmasked)
                done = f"{event.reached}/{event.operations} reached, {event.unmasked.number} requests"
                state = f"{done}, {counted(bugs, 'bug')}: {stage}"
                bar.update(
                    task, completed=event.reached, total=event.operations, description=printable(state)
                )
                if not errors.is_terminal and time.monotonic() - last_line > QUIET_SECONDS:
                    last_line = time.monotonic()
                    warn(state)
    raise AssertionError("a job ends with its report")
