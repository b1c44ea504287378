"""Questions wait here for a thread, and their events are passed back to the request that asked."""

import asyncio
import secrets
import time
import traceback
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from weakref import WeakValueDictionary

from assay.ask.answers import Answered, Claimed, Event, Framed, Trace
from assay.server.library import Library
from assay.server.metrics import Metrics
from assay.server.problems import Refusal, log, refusal_for

MAX_WAITING = 1000
# Answering keeps a core busy, so more threads would only share it. Waiting for a model does not.
THREADS, THREADS_WITH_MODEL = 4, 32

Outcome = Event | Refusal
Outcomes = asyncio.Queue[list[Outcome]]


class QuestionQueue:
    def __init__(self, library: Library, metrics: Metrics, *, with_model: bool) -> None:
        self._library, self._metrics, self._with_model = library, metrics, with_model
        self._threads = ThreadPoolExecutor(THREADS_WITH_MODEL if with_model else THREADS, "answer")
        self._tasks: set[asyncio.Task[None]] = set()
        self._turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    def ask(self, question: str, conversation: str | None, reply_to: str | None = None) -> Outcomes:
        """The last outcome is `Answered` or a refusal. The turn is finished even if the asker leaves."""
        if len(self._tasks) >= MAX_WAITING:
            self._metrics.failed("busy")
            raise Refusal("busy")
        pending: Outcomes = asyncio.Queue()
        task = asyncio.create_task(self._in_turn(question, conversation, reply_to, pending))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return pending

    async def _in_turn(
        self, question: str, conversation: str | None, reply_to: str | None, pending: Outcomes
    ) -> None:
        loop, asked = asyncio.get_running_loop(), time.perf_counter()

        def work() -> list[Outcome]:
            outcomes = self._answer(question, conversation, reply_to, asked)
            # Without a model they are a few milliseconds apart, less than it costs to send each alone.
            if not self._with_model:
                return list(outcomes)
            for outcome in outcomes:
                loop.call_soon_threadsafe(pending.put_nowait, [outcome])
            return []

        # The store keeps a conversation in order across processes, by having the loser answer again.
        # Within one it is cheaper to take turns.
        lock = self._turns.setdefault(conversation, asyncio.Lock()) if conversation else asyncio.Lock()
        async with lock:
            if untold := await loop.run_in_executor(self._threads, work):
                pending.put_nowait(untold)

    def _answer(
        self, question: str, conversation: str | None, reply_to: str | None, asked: float
    ) -> Iterator[Outcome]:
        queued, framed = time.perf_counter() - asked, None
        try:
            for event in self._library.engine.ask(question, conversation, create=False, reply_to=reply_to):
                match event:
                    case Framed():
                        framed = event
                    case Claimed(index=0):
                        self._metrics.first_claim(time.perf_counter() - asked)
                    case Answered():
                        self._metrics.answered(event.trace, queued)
                yield event
        except Exception as error:
            refusal = refusal_for(error)
            self._metrics.failed(refusal.problem.error)
            if refusal.status == 500:
                self._trace_crash(error, conversation, framed)
            yield refusal

    def _trace_crash(self, error: Exception, conversation: str | None, framed: Framed | None) -> None:
        """The log says where it failed. This keeps what was asked, which the log must not."""
        place = traceback.extract_tb(error.__traceback__)[-1]
        trace = Trace(
            id=secrets.token_hex(8),
            created=time.time(),
            conversation=conversation or "",
            frame=framed.frame if framed else None,
            route=f"failed with {type(error).__name__} at {Path(place.filename).name}:{place.lineno}",
        )
        with suppress(Exception):
            self._library.store.add_trace(trace)
            log.error("That failure left the trace %s", trace.id)

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
