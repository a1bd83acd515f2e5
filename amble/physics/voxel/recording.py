"""What the CPU's episode loop checks and writes down after each tick."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from amble.compiled import inline
from amble.geometry import Vector, add, scale
from amble.physics.voxel import layout as at
from amble.physics.voxel.algebra import HALF, ONE, ZERO, at_most, if_less, like
from amble.physics.voxel.lanes import least_lane, less_bits, sum_of_lanes
from amble.physics.voxel.lattice import Lattice
from amble.physics.voxel.layout import Table, ahead_of, load, load3, unsigned
from amble.physics.voxel.model import Conditions
from amble.physics.voxel.upkeep import (
    examine,
    recentring,
    record_voxel,
)

_FAR = np.float32(1e9)
_BLOCKS_A_SUM = 16  # In float32, before it is added to a float64.


class Record(NamedTuple):
    """Where the loop writes, in lattice units. Row t is the state t ticks into the call."""

    origin: NDArray[np.float32]  # (2,): what has been taken off the table's x and y.
    centres: NDArray[np.float64]  # (ticks + 1, 4): the centre of mass, and the least clearance.
    frames: Table  # (ticks + 1 or 0, voxels, FRAME_FIELDS)


@inline
def origin_of(record: Record) -> Vector:
    return record.origin[0], record.origin[1], ZERO


@inline
def is_sound(lattice: Lattice, shared: Conditions, origin: Vector) -> bool:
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
            moment = add(moment, scale(load3(table, at.POSITION, column), mass))
            whole = whole + mass
            clear = load(table, at.GROUND_DISTANCE, column) - load(table, at.RADIUS, column)
            least = at_most(least, if_less(ZERO, per_mass, clear, least))
        x, y = x + sum_of_lanes(moment[0]), y + sum_of_lanes(moment[1])
        z, total = z + sum_of_lanes(moment[2]), total + sum_of_lanes(whole)
    return (x / total, y / total, z / total), least_lane(least)


@inline
def note(lattice: Lattice, record: Record, row: int) -> None:
    table, columns, origin = lattice.table, lattice.columns, origin_of(record)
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
