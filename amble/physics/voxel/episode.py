"""The CPU's episode loop. It runs in ticks: muscles are aimed, and state recorded, once each."""

from typing import NamedTuple

import numpy as np

from amble.compiled import inline, kernel
from amble.geometry import Vector
from amble.physics.voxel import layout as at
from amble.physics.voxel.algebra import ZERO
from amble.physics.voxel.collisions import Surface, find_pairs, gather, repel
from amble.physics.voxel.crew import Crew, meet
from amble.physics.voxel.lanes import WIDTH
from amble.physics.voxel.lattice import Lattice
from amble.physics.voxel.layout import store3, unsigned
from amble.physics.voxel.model import Conditions
from amble.physics.voxel.motion import rescale_turn
from amble.physics.voxel.nerves import Nerves, drive_muscles
from amble.physics.voxel.recording import Record, is_sound, note, origin_of
from amble.physics.voxel.sweep import call_sweep
from amble.physics.voxel.upkeep import (
    MAX_STEPS_PER_SEARCH,
    aim_muscles,
)

_BLOWN_UP = -np.inf  # As a row's clearance.


class Timing(NamedTuple):
    steps_per_tick: int
    settle_ticks: int


class Body(NamedTuple):
    lattice: Lattice
    surface: Surface
    shared: Conditions
    timing: Timing
    crew: Crew
    sweep: int  # From `sweep_address`.


@inline
def _run_steps(body: Body, member: int, start: int, stop: int, origin: Vector) -> None:
    """The links that reach into another's stretch are done first, before anything moves."""
    (table, blocks, strides, _), surface, shared, _, crew, sweep = body
    stretches, members = crew.stretches, len(crew.stretches)
    first, border, end = stretches[member, 0], stretches[member, 1], stretches[member, 2]
    low, high = blocks[first], blocks[end - 1] + WIDTH
    find_pairs(table, surface, shared.spheres, stop - start, member, members)
    meet(crew)
    for step in range(start, stop):
        touched = repel(table, surface, shared.spheres, members, low, high)
        when = np.float32(step)
        if members > 1:
            span = border, end, 0
            call_sweep(sweep, (table, blocks, crew.slots, strides, span, when, shared, origin))
            meet(crew)
        span = first, border, end
        call_sweep(sweep, (table, blocks, crew.slots, strides, span, when, shared, origin))
        for block in range(first, end if touched else first):
            store3(table, at.CONTACT, blocks[unsigned(block)], (ZERO, ZERO, ZERO))
        for block in range(first, end if step == stop - 1 else first):
            rescale_turn(table, blocks[block])
        meet(crew)


@kernel
def run_ticks(body: Body, record: Record, first: int, nerves: Nerves | None, member: int) -> int:
    """Fill `record`, starting at tick `first`. Return the ticks done: fewer after a blow-up.

    Every member of the crew must call it. The first does what is not shared out.
    """
    lattice, surface, shared, timing, crew, _ = body
    table, blocks, centres = lattice.table, lattice.blocks, record.centres
    steps = timing.steps_per_tick
    searches = -(-steps // MAX_STEPS_PER_SEARCH)
    for row in range(len(centres)):
        active_ticks, last = first + row - timing.settle_ticks, row == len(centres) - 1
        if member == 0:
            if is_sound(lattice, shared, origin_of(record)) or not row:
                note(lattice, record, row)
            else:
                centres[row, 3] = _BLOWN_UP
            if nerves is not None and active_ticks >= 0 and not last:
                centre = centres[row, 0], centres[row, 1], centres[row, 2]
                drive_muscles(table, nerves, centre, active_ticks)
        meet(crew)
        if centres[row, 3] == _BLOWN_UP:
            return row - 1
        if last:
            break
        if active_ticks >= 0:
            for block in range(crew.stretches[member, 0], crew.stretches[member, 2]):
                aim_muscles(table, table, blocks[block], active_ticks, steps)
        for search in range(searches):
            start, stop = steps * search // searches, steps * (search + 1) // searches
            if member == 0:
                gather(lattice, surface, shared.spheres, stop - start)
            meet(crew)
            _run_steps(body, member, start, stop, origin_of(record))
    return len(centres) - 1
