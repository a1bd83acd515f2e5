"""A site that many runs use at once, each from a thread of its own.

The runs take turns: one works while the others wait for their scores. So Matplotlib, torch and
users' encodings need not be safe for threads, and each run's CPU time is its own.
"""

import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import (
    FIRST_COMPLETED,
    CancelledError,
    Future,
    InvalidStateError,
    ThreadPoolExecutor,
    wait,
)
from contextlib import contextmanager, suppress
from typing import Any

from amble.parallel import Outcome
from amble.runs.experiment import Experiment
from amble.runs.sites.base import Site

MOST_RUNS = 64  # Each holds a few files open, and some systems allow only 256.
_TIME_TO_STOP_S = 3


class Seat(threading.local):
    """What belongs to the run in this thread."""

    def __init__(self) -> None:
        self.takes_turns = False
        self.elsewhere_s = 0.0  # CPU time that was spent for it outside its thread.
        self.trial_s: dict[object, float] = {}  # What its latest trials of each kind took.


class SharedSite(Site, ABC):
    def __init__(self, threads: int) -> None:
        super().__init__(threads)
        self._turn, self._seat, self._unfinished = threading.Lock(), Seat(), 1
        self._end: Future[Any] = Future()  # Its exception is why no run can go on.

    @abstractmethod
    def takes(self, experiment: Experiment) -> bool:
        """Whether its trials leave the run's thread, and so leave time for other runs."""

    @property
    def runs(self) -> int:
        """How many are under way."""
        return min(self._unfinished, MOST_RUNS)

    def cpu_s(self) -> float:
        return time.thread_time() + self._seat.elsewhere_s

    @contextmanager
    def together(self, runs: Sequence[Callable[[], Outcome]]) -> Iterator[list[Future[Outcome]]]:
        """Start the runs. Leaving by an exception, such as Ctrl-C, stops them all."""
        self._unfinished, pool = len(runs), ThreadPoolExecutor(MOST_RUNS)
        futures: list[Future[Outcome]] = []
        try:
            futures.extend(pool.submit(self._in_turn, run) for run in runs)
            yield futures
        except BaseException:
            self._stop(CancelledError())
            wait(futures, _TIME_TO_STOP_S)  # One that is training or filming stops afterwards.
            raise
        finally:
            pool.shutdown(wait=False)

    def _in_turn(self, run: Callable[[], Outcome]) -> Outcome:
        self._seat.takes_turns = True
        with self._turn:
            try:
                self._raise_if_stopped()
                return run()
            finally:
                self._unfinished -= 1
                self._run_ended()

    def _run_ended(self) -> None:
        """Called in its last turn."""

    def _stop(self, cause: BaseException) -> None:
        with suppress(InvalidStateError):  # The first cause stands.
            self._end.set_exception(cause)

    def _raise_if_stopped(self) -> None:
        if self._end.done():
            self._end.result()

    def _awaited(self, future: Future[Outcome]) -> Outcome:
        """Its result. Other runs have their turns until it comes."""
        if self._seat.takes_turns:
            self._turn.release()
        try:
            wait([future, self._end], return_when=FIRST_COMPLETED)
        finally:
            if self._seat.takes_turns:
                self._turn.acquire()
        self._raise_if_stopped()
        return future.result()
