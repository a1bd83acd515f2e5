"""The CPU's episode loop. It runs in ticks: muscles are aimed, and state recorded, once each."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from amble.compiled import inline, kernel
from amble.geometry import Vector, add, scale
from amble.physics.voxel import layout as at
from amble.physics.voxel.algebra import HALF, ONE, ZERO, at_most, if_less, like
from amble.physics.voxel.collisions import Surface, find_pairs, gather, repel
from amble.physics.voxel.crew import Crew, meet
from amble.physics.voxel.lanes import WIDTH, least_lane, less_bits, sum_of_lanes
from amble.physics.voxel.lattice import Lattice
from amble.physics.voxel.layout import Table, ahead_of, load, load3, store3, unsigned
from amble.physics.voxel.model import Conditions
from amble.physics.voxel.motion import rescale_turn
from amble.physics.voxel.nerves import Nerves, drive_muscles
from amble.physics.voxel.sweep import call_sweep
from amble.physics.voxel.upkeep import (
    MAX_STEPS_PER_SEARCH,
    aim_muscles,
    examine,
    recentring,
    record_voxel,
)

_FAR = np.float32(1e9)
_BLOCKS_A_SUM = 16  # In float32, before it is added to a float64.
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


class Record(NamedTuple):
    """Where the loop writes, in lattice units. Row t is the state t ticks into the call."""

    origin: NDArray[np.float32]  # (2,): what has been taken off the table's x and y.
    centres: NDArray[np.float64]  # (ticks + 1, 4): the centre of mass, and the least clearance.
    frames: Table  # (ticks + 1 or 0, voxels, FRAME_FIELDS)


@inline
def _origin(record: Record) -> Vector:
    return record.origin[0], record.origin[1], ZERO


@inline
def _is_sound(lattice: Lattice, shared: Conditions, origin: Vector) -> bool:
    table, faults = lattice.table, 0
    for block in range(len(lattice.blocks)):
        column = lattice.blocks[block]
        far = ahead_of(column, lattice.strides)
        faults |= less_bits(HALF, examine(table, table, column, far, shared.ground, origin))
    return faults == 0


@inline
def _centre_and_clearance(lattice: Lattice) -> tuple[Vector, float]:
    table, blocks = lattice.table, lattice.blocks
    x = y = z = total = 0.0
    none = like(load(table, at.PER_MASS, 0), ZERO)
    least = like(none, _FAR)
    for first in range(0, len(blocks), _BLOCKS_A_SUM):
        moment, whole = (none, none, none), none
        for block in range(first, min(first + _BLOCKS_A_SUM, len(blocks))):
            column = blocks[unsigned(block)]
            per_mass = load(table, at.PER_MASS, column)
            mass = if_less(ZERO, per_mass, ONE / per_mass, ZERO)
            moment, whole = (
                add(moment, scale(load3(table, at.POSITION, column), mass)),
                whole + mass,
            )
            clear = load(table, at.GROUND_DISTANCE, column) - load(table, at.RADIUS, column)
            least = at_most(least, if_less(ZERO, per_mass, clear, least))
        x, y = x + sum_of_lanes(moment[0]), y + sum_of_lanes(moment[1])
        z, total = z + sum_of_lanes(moment[2]), total + sum_of_lanes(whole)
    return (x / total, y / total, z / total), least_lane(least)


@inline
def _note(lattice: Lattice, record: Record, row: int) -> None:
    table, columns, origin = lattice.table, lattice.columns, _origin(record)
    centre, record.centres[row, 3] = _centre_and_clearance(lattice)
    for axis in range(3):
        record.centres[row, axis] = centre[axis] + origin[axis]
    for i in range(len(columns) if len(record.frames) else 0):
        record_voxel(table, table, columns[i], origin, record.frames[row, i])
    for axis in range(2):
        shift = recentring(centre[axis])
        record.origin[axis] += shift
        for i in range(len(columns) if shift else 0):
            table[at.POSITION + axis, columns[i]] -= shift


@inline
def _run_steps(body: Body, member: int, start: int, stop: int, origin: Vector) -> None:
    """The links that reach into another's stretch are done first, before anything moves."""
    (table, blocks, strides, _), surface, shared, _, crew, sweep = body
    first, border, end = (
        crew.stretches[member, 0],
        crew.stretches[member, 1],
        crew.stretches[member, 2],
    )
    members = len(crew.stretches)
    find_pairs(table, surface, shared.spheres, stop - start, member, members)
    meet(crew)
    for step in range(start, stop):
        touched = repel(
            table, surface, shared.spheres, members, blocks[first], blocks[end - 1] + WIDTH
        )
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
    table, blocks, centres, steps = (
        lattice.table,
        lattice.blocks,
        record.centres,
        timing.steps_per_tick,
    )
    searches = -(-steps // MAX_STEPS_PER_SEARCH)
    for row in range(len(centres)):
        active_ticks, last = first + row - timing.settle_ticks, row == len(centres) - 1
        if member == 0:
            if _is_sound(lattice, shared, _origin(record)) or not row:
                _note(lattice, record, row)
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
            _run_steps(body, member, start, stop, _origin(record))
    return len(centres) - 1
