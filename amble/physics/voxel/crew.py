"""Threads that share one body. Each takes a stretch of its blocks, and they meet twice a step.

No result depends on how many there are.
"""

import ctypes
import os
from collections.abc import Callable
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.extending import intrinsic

from amble.compiled import external, inline
from amble.physics.voxel.lanes import WIDTH
from amble.physics.voxel.lattice import Lattice
from amble.physics.voxel.layout import Indices

_SPINS = 20_000  # Some microseconds, after which a waiting thread offers its core to others.
_ARRIVALS, _ABANDONED = 0, 16  # On different cache lines.
_give_way = external(
    "give_way",
    ctypes.CDLL("kernel32").SwitchToThread if os.name == "nt" else ctypes.CDLL(None).sched_yield,
    types.intc,
    0,
)


class Crew(NamedTuple):
    # (members, 3): each one's first block, the first that links into a later one's, and the end.
    stretches: Indices
    slots: Indices  # (blocks,): the column of OWN at which each block's loads wait.
    signals: Indices


def crew_of(lattice: Lattice, members: int) -> Crew:
    blocks = lattice.blocks
    slots = np.arange(len(blocks)) * WIDTH
    stretches = np.empty((members, 3), np.int64)
    for member in range(members):
        first, end = len(blocks) * member // members, len(blocks) * (member + 1) // members
        border = end
        if end < len(blocks):
            reaching = np.searchsorted(blocks, blocks[end] - max(lattice.strides) - WIDTH, "right")
            border = max(int(reaching), first)
        stretches[member] = first, border, end
        slots[first:border] = (first + np.arange(border - first) % 2) * WIDTH  # To stay in cache.
    return Crew(stretches, slots, np.zeros(_ABANDONED + 1, np.int64))


def _word(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    words = context.make_array(signature.args[0])(context, builder, args[0])
    return builder.gep(words.data, [args[1]])


@intrinsic
def _count_up(_: Any, words: Any, place: Any) -> Any:
    """Atomically. Return the count before."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        one = context.get_constant(types.int64, 1)
        return builder.atomic_rmw("add", _word(context, builder, signature, args), one, "acq_rel")

    return types.int64(words, types.intp), generate


@intrinsic
def _read(_: Any, words: Any, place: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load_atomic(_word(context, builder, signature, args), "acquire", 8)

    return types.int64(words, types.intp), generate


@inline
def meet(crew: Crew) -> None:
    """Wait until every member has come here."""
    members = len(crew.stretches)
    if members > 1:
        everyone, spins = (_count_up(crew.signals, _ARRIVALS) // members + 1) * members, 0
        while _read(crew.signals, _ARRIVALS) < everyone and not _read(crew.signals, _ABANDONED):
            spins += 1
            if spins > _SPINS:
                _give_way()


def work_together(crew: Crew, job: Callable[[int], int]) -> int:
    """Call `job(member)` on a thread for each. Return what the first gives."""
    members = len(crew.stretches)
    if members == 1:
        return job(0)
    with ThreadPoolExecutor(members) as pool:
        try:
            jobs = [pool.submit(job, member) for member in range(members)]
            wait(jobs, return_when=FIRST_EXCEPTION)
        finally:
            crew.signals[_ABANDONED] = 1  # Or the rest would wait for one that never comes.
    first, *_ = [each.result() for each in jobs]
    return first
