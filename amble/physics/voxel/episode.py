"""The CPU's episode loop. It runs in ticks: muscles are aimed, and state recorded, once each."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from amble.compiled import inline, kernel
from amble.geometry import Vector
from amble.physics.voxel import layout as at
from amble.physics.voxel.algebra import HALF, ZERO
from amble.physics.voxel.collisions import Surface, clear_contacts, find_pairs, repel
from amble.physics.voxel.lanes import less_bits
from amble.physics.voxel.layout import Lattice, Table, ahead_of
from amble.physics.voxel.model import Conditions
from amble.physics.voxel.nerves import Nerves, drive_muscles
from amble.physics.voxel.sweep import sweep
from amble.physics.voxel.upkeep import (
    MAX_STEPS_PER_SEARCH,
    aim_muscles,
    clearance,
    examine,
    recentring,
    record_voxel,
)


class Timing(NamedTuple):
    steps_per_tick: int
    settle_ticks: int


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
def _note(lattice: Lattice, record: Record, row: int) -> None:
    table, columns, mass, origin = lattice.table, lattice.columns, lattice.mass, _origin(record)
    x = y = z = total = 0.0
    least = clearance(table, table, columns[0])
    for i in range(len(columns)):
        x += mass[i] * table[at.POSITION, columns[i]]
        y += mass[i] * table[at.POSITION + 1, columns[i]]
        z += mass[i] * table[at.POSITION + 2, columns[i]]
        total += mass[i]
        least = min(least, clearance(table, table, columns[i]))
    centre = (x / total, y / total, z / total)
    for axis in range(3):
        record.centres[row, axis] = centre[axis] + origin[axis]
    record.centres[row, 3] = least
    for i in range(len(columns) if len(record.frames) else 0):
        record_voxel(table, table, columns[i], origin, record.frames[row, i])
    for axis in range(2):
        shift = recentring(centre[axis])
        record.origin[axis] += shift
        for i in range(len(columns) if shift else 0):
            table[at.POSITION + axis, columns[i]] -= shift


@kernel
def run_ticks(
    lattice: Lattice,
    surface: Surface,
    shared: Conditions,
    timing: Timing,
    record: Record,
    first: int,
    nerves: Nerves | None,
) -> int:
    """Fill `record`, starting at tick `first`. Return the ticks done: fewer after a blow-up."""
    table, blocks, pairs, centres = lattice.table, lattice.blocks, surface.pairs, record.centres
    steps = timing.steps_per_tick
    searches = -(-steps // MAX_STEPS_PER_SEARCH)
    for row in range(len(centres)):
        if not _is_sound(lattice, shared, _origin(record)) and row:
            return row - 1
        _note(lattice, record, row)
        if row == len(centres) - 1:
            break
        active_ticks, origin = first + row - timing.settle_ticks, _origin(record)
        if active_ticks >= 0:
            if nerves is not None:
                centre = centres[row, 0], centres[row, 1], centres[row, 2]
                drive_muscles(table, nerves, centre, active_ticks)
            for block in range(len(blocks)):
                aim_muscles(table, table, blocks[block], active_ticks, steps)
        for search in range(searches):
            start, stop = steps * search // searches, steps * (search + 1) // searches
            count = find_pairs(table, surface, shared.spheres, stop - start)
            for step in range(start, stop):
                repel(table, shared.spheres, pairs, count)
                sweep(table, blocks, lattice.strides, np.float32(step), shared, origin)
                clear_contacts(table, pairs, count)
    return len(centres) - 1
