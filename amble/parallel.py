"""Threads, for kernels that release the GIL; processes, for whole runs."""

import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from numbers import Integral
from typing import TypeVar

from amble.errors import InputError

MAX_WORKERS = 1024
_WATCH_S = 0.2
Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


def worker_count(workers: int | None) -> int:
    """`workers`, checked; None means every core that this process may use."""
    if workers is None:
        if hasattr(os, "sched_getaffinity"):
            return len(os.sched_getaffinity(0))
        return os.cpu_count() or 1
    if not isinstance(workers, Integral) or not 1 <= workers <= MAX_WORKERS:
        raise InputError(f"workers must be a whole number from 1 to {MAX_WORKERS}, got {workers!r}")
    return int(workers)


def thread_map(
    function: Callable[[Item], Outcome],
    items: Iterable[Item],
    workers: int | None,
    ahead: int = 64,
) -> Iterator[Outcome]:
    """`map` in order, with each worker at most `ahead` items past what the caller has taken."""
    workers = worker_count(workers)
    if workers == 1:
        yield from map(function, items)
        return
    pool = ThreadPoolExecutor(workers)
    pending: deque[Future[Outcome]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) >= ahead * workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _follow(parent: int) -> None:
    """Leave Ctrl-C to the parent, and die with it, so that no orphan keeps a run's lock."""
    import psutil

    def watch() -> None:
        while parent in (each.pid for each in psutil.Process().parents()):
            time.sleep(_WATCH_S)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def process_pool(processes: int) -> Iterator[Executor]:
    """Loky's, which needs no `__main__` guard in the user's script and can carry their classes."""
    from loky import ProcessPoolExecutor

    # Loky would take the loading of torch for a leak.
    env = {"LOKY_MAX_MEMORY_LEAK_SIZE": "1e15"}
    pool = ProcessPoolExecutor(processes, initializer=_follow, initargs=(os.getpid(),), env=env)
    try:
        yield pool
    except BaseException as error:
        pool.shutdown(kill_workers=True)
        if isinstance(error, BrokenExecutor):
            raise OSError("a worker process died, perhaps for want of memory") from error
        raise
    pool.shutdown()
