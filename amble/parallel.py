"""Threads, which suffice because the kernels release the GIL."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from numbers import Integral
from typing import TypeVar

from amble.errors import InputError

MAX_WORKERS = 1024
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
