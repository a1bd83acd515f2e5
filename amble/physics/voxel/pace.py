"""How a trial is cut into calls of the kernel, and how many threads take each."""

import math

from amble.physics.voxel.lanes import WIDTH
from amble.physics.voxel.lattice import Lattice

_CELL_STEPS_PER_CALL = 16_000_000  # For each thread. Ctrl-C is heard between calls.
_LEAST_SHARE = 1500  # Cells. With fewer, a thread would mostly wait.
_PATIENCE_S = 0.03  # New threads may take some milliseconds to find cores of their own.
_TRIES_ALONE = 2  # The first may include compiling.


class Pace:
    """On busy cores a crew waits for whichever member is put off, and may lose to one thread.

    So calls start short and double, and a crew that is slower than one thread is halved.
    """

    def __init__(self, lattice: Lattice, steps_per_tick: int, threads: int) -> None:
        cells = len(lattice.blocks) * WIDTH
        self.most_threads = self._threads = max(min(threads, cells // _LEAST_SHARE), 1)
        self._longest = _CELL_STEPS_PER_CALL // (cells * steps_per_tick) + 1
        self._calls, self._alone_s, self._lost_s = 0, math.inf, 0.0

    def next_call(self, ticks_left: int) -> tuple[int, int]:
        """Its ticks and its threads."""
        if self._threads == 1:
            return min(self._longest, ticks_left), 1
        if self._calls < _TRIES_ALONE:
            return min(1, ticks_left), 1
        return min(2**self._calls, self._longest * self._threads, ticks_left), self._threads

    def took(self, seconds: float, ticks: int) -> None:
        if self._calls < _TRIES_ALONE:
            self._alone_s = min(self._alone_s, seconds / ticks)
        else:
            self._lost_s = max(self._lost_s + seconds - ticks * self._alone_s, 0)
        if self._lost_s > _PATIENCE_S:
            self._threads, self._lost_s = max(self._threads // 2, 1), 0
        self._calls += 1
