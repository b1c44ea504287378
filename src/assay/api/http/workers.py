"""Running several tasks at once, each with a lease on what it changes or counts."""

import threading
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence, Set
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar, copy_context
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import TypeVar

from assay.api.http.throttle import Footprint, Throttle
from assay.api.http.turns import Turn, Turns

LOOKAHEAD = 400  # waiting tasks among which one that is free to start is sought

T = TypeVar("T")
R = TypeVar("R")

_NO_WRITE = Footprint()
_FOOTPRINT = ContextVar("footprint", default=_NO_WRITE)


@dataclass(frozen=True, eq=False)
class Task:
    """Two tasks run in their given order, one after the other, if one changes what the other names."""

    name: str
    run: Callable[[], object]
    changes: Set[Hashable] = frozenset()
    reads: Set[Hashable] = frozenset()


class Workers:
    """Other tasks run only while this one has a request in flight or sleeps.

    What belongs to one task goes in a ContextVar: each task starts with a copy of its starter's context.
    """

    def __init__(self, count: int = 1) -> None:
        self.count, self.overlaps = count, True
        self.throttle = Throttle(count)
        self._turns = Turns()
        self._threads = 0
        self._alone = False
        self._failure: BaseException | None = None  # raised in every task that is still running

    def serialise(self) -> None:
        """From now on everything runs on the caller's thread, races too."""
        self.count, self.overlaps = 1, False

    @property
    def crowded(self) -> bool:
        """Whether another task may have a request in flight."""
        return self._threads > 1 and not self._alone

    def run(self, tasks: Iterable[Task]) -> Iterator[Task]:
        """Yields each task as it ends. If one raises, the others do at their next request, then this."""
        if self.count > 1 and not self._alone:
            yield from self._overlap(iter(tasks), self.count)
            return
        for task in tasks:
            task.run()
            yield task

    def together(self, *calls: Callable[[], T]) -> list[T]:
        """Run these so that their requests overlap, however many workers there are."""
        self.throttle.extra += len(calls)
        try:
            return self._side_by_side(calls, len(calls))
        finally:
            self.throttle.extra -= len(calls)

    def map(self, call: Callable[[T], R], items: Iterable[T]) -> list[R]:
        """For calls that need no lease. They share the workers, within `alone` too."""
        return self._side_by_side([partial(call, item) for item in items], self.count)

    def _side_by_side(self, calls: Sequence[Callable[[], T]], width: int) -> list[T]:
        if not self.overlaps or width == 1:
            return [call() for call in calls]
        results: dict[int, T] = {}

        def task(number: int) -> Task:
            return Task("call", lambda: results.update({number: calls[number]()}))

        was_alone, self._alone = self._alone, False
        turns, self._turns = self._turns, Turns() if was_alone else self._turns
        try:
            list(self._overlap(map(task, range(len(calls))), width))
        finally:
            self._alone, self._turns = was_alone, turns
        return [results[number] for number in range(len(calls))]

    @contextmanager
    def alone(self) -> Iterator[None]:
        """No other task runs, and none has a request in flight."""
        self.throttle.drain()
        was_alone, self._alone = self._alone, True
        try:
            yield
        finally:
            self._alone = was_alone

    @contextmanager
    def writing(self, footprint: Footprint) -> Iterator[None]:
        """The requests of the body wait for those in flight that could deadlock with them."""
        token = _FOOTPRINT.set(footprint)
        try:
            yield
        finally:
            _FOOTPRINT.reset(token)

    @contextmanager
    def in_flight(self) -> Iterator[None]:
        """The body runs beside other tasks, so it must touch nothing that they share."""
        if not self._threads or self._alone:
            yield
            return
        if self._failure:
            raise self._failure
        self.throttle.book()
        with self._turns.away(keeps_place=True), self.throttle.slot(_FOOTPRINT.get()):
            yield

    def asleep(self) -> AbstractContextManager[None]:
        return self._turns.away(keeps_place=False) if self._threads and not self._alone else nullcontext()

    def _overlap(self, tasks: Iterator[Task], width: int) -> Iterator[Task]:
        crew, waiting, outermost = _Crew(self._turns), list[Task](), not self._threads
        try:
            while not self._failure:
                waiting += islice(tasks, LOOKAHEAD - len(waiting))
                for task in list(islice(_free(crew.running, waiting), width - len(crew.running))):
                    waiting.remove(task)
                    self._start(task, crew)
                if not crew.running:
                    return
                ended = crew.wait()
                yield from ended if not self._failure else ()
            raise self._failure
        except BaseException as error:
            self._failure = self._failure or error
            while crew.running:
                crew.wait()
            raise
        finally:
            self._failure = None if outermost else self._failure

    def _start(self, task: Task, crew: "_Crew") -> None:
        def work(turn: Turn) -> None:
            crew.turns.wait_for(turn)
            try:
                task.run()
            except BaseException as error:
                self._failure = self._failure or error
            self._threads -= 1
            crew.end(task)

        self._threads += 1
        crew.running.append(task)
        turn = crew.turns.join(Turn(ready=True))
        # A daemon, so that a second Ctrl-C need not wait for the server.
        threading.Thread(target=copy_context().run, args=(work, turn), daemon=True).start()


class _Crew:
    """The tasks that one thread has started, and that thread's wait for them."""

    def __init__(self, turns: Turns) -> None:
        self.turns = turns
        self.running: list[Task] = []
        self._ended: list[Task] = []
        self._starter: Turn | None = None

    def end(self, task: Task) -> None:
        self._ended.append(task)
        if len(self._ended) == 1 and self._starter:
            self.turns.join(self._starter)
        self.turns.leave()

    def wait(self) -> list[Task]:
        if not self._ended and not self._starter:
            self._starter = Turn(ready=True)
            self.turns.leave()
        if self._starter:  # It is still set if Ctrl-C broke off the last wait.
            self.turns.wait_for(self._starter)
        ended, self._ended, self._starter = self._ended, [], None
        self.running = [task for task in self.running if task not in ended]
        return ended


def _free(running: Iterable[Task], waiting: Iterable[Task]) -> Iterator[Task]:
    """The waiting tasks whose lease clashes with that of no earlier one."""
    changed = {key for task in running for key in task.changes}
    read = {key for task in running for key in task.reads}
    for task in waiting:
        if (
            changed.isdisjoint(task.changes)
            and changed.isdisjoint(task.reads)
            and read.isdisjoint(task.changes)
        ):
            yield task
        changed.update(task.changes)
        read.update(task.reads)
