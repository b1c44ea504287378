"""Spreading work over the cores, when there is enough of it to pay for the processes."""

import gc
import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

from assay.errors import AssayError

# A process summarises again the shared code that it needs, so it only pays with this much of its own.
BYTES_PER_WORKER = 3_000_000
RECURSION_LIMIT = 6000

_Shared = TypeVar("_Shared")
_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
_Function = TypeVar("_Function", bound=Callable[..., Any])

_task: Callable[[Any], Any]


@contextmanager
def tuned() -> Iterator[None]:
    """Syntax trees are deep, and the collector would keep going through them in vain."""
    limit, collecting = sys.getrecursionlimit(), gc.isenabled()
    sys.setrecursionlimit(max(limit, RECURSION_LIMIT))
    gc.disable()
    try:
        yield
    finally:
        sys.setrecursionlimit(limit)
        if collecting:
            gc.freeze()  # Thawing puts it all with the oldest, so that no collection starts at once.
            gc.unfreeze()
            gc.enable()


def with_a_roomy_stack(function: _Function) -> _Function:
    """CPython maps memory for its frames 16 kB at a time, and unmaps it as the calls return.

    The interpreter's recursion crosses those edges all the time. One large frame leaves as much room again.
    """
    function.__code__ = function.__code__.replace(co_stacksize=2**17)
    return function


def spread(
    work: Callable[[_Shared, _Item], _Result],
    shared: _Shared,
    items: Sequence[_Item],
    size: int,
    jobs: int | None,
) -> Iterator[_Result]:
    """`work(shared, item)` for each item, in order. `size` is the bytes of source that all of it covers."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    count = min(jobs or min(cores, size // BYTES_PER_WORKER), len(items))
    if count < 2:
        yield from (work(shared, item) for item in items)
        return
    import multiprocessing
    from concurrent.futures import BrokenExecutor, ProcessPoolExecutor

    can_fork = sys.platform == "linux" and threading.active_count() == 1
    context = multiprocessing.get_context("fork" if can_fork else "spawn")
    pool = ProcessPoolExecutor(count, context, _start, (work, shared))
    try:
        yield from pool.map(_work, items, chunksize=max(1, len(items) // (count * 4)))
    except BrokenExecutor:
        raise AssayError("A worker process died, perhaps for lack of memory. Try --jobs 1.") from None
    finally:
        pool.shutdown(cancel_futures=True)


def _start(work: Callable[[Any, Any], Any], shared: Any) -> None:
    global _task
    _task = lambda item: work(shared, item)  # noqa: E731


@with_a_roomy_stack
def _work(item: Any) -> Any:
    with tuned():
        return _task(item)
