"""How a body lies in memory: one float32 table, a row for each quantity, a column for each cell.

Columns run along the flattened bounding box, so that a neighbour is a fixed number of columns
away and sixteen of them are one unaligned load. A missing link has zero stiffness.
"""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from amble.compiled import inline
from amble.geometry import Vector
from amble.physics.voxel.lanes import WIDTH, load, store

Table: TypeAlias = NDArray[np.float32]
Indices: TypeAlias = NDArray[np.int64]
Strides: TypeAlias = tuple[int, int, int]

# First rows. What `model.Voxel` holds:
POSITION, VELOCITY, HALF_SPIN, TURN_W, TURN, RADIUS, SWELLING = 0, 3, 6, 9, 10, 13, 14
# What `model.Substance` holds, and the links to the next voxel along x, y and z:
PER_MASS, DRAG, CONTACT_STIFFNESS, CONTACT_DAMPING = 15, 16, 17, 18
LINK_STIFFNESS, LINK_DAMPING = 19, 22
# Actuation: the wave's size and phase, and the controller's command now and at the tick's end.
AMPLITUDE, PHASE_COS, PHASE_SIN, COMMAND, NEXT_COMMAND = 25, 26, 27, 28, 29
# The parabola that the swelling follows during a tick.
FIRST_SWELLING, SWELLING_CHANGE = 30, 31
# Self-collision force; force and torque from a voxel's own links; then, for each axis, the force
# and torque that a link hands to its far end.
CONTACT, OWN, HANDED = 32, 35, 41
ROWS = 59

# Bodies up to 12x12x12 all get rows of this length, so that the compiler can fold it in.
COMMON_PITCH = 127 * WIDTH


class Lattice(NamedTuple):
    table: Table  # (ROWS, columns)
    blocks: Indices  # The first column of each run of WIDTH columns that holds a voxel.
    strides: Strides  # Columns to the next neighbour along x, y and z.
    columns: Indices  # Each voxel's column, for the voxels in the C order of the body's array.
    mass: NDArray[np.float64]  # (voxels,)


def aligned_table(rows: int, columns: int) -> Table:
    """Zeros, with each row on a cache line's edge and at least `columns` long."""
    pitch = (-(-columns // WIDTH) | 1) * WIDTH  # Odd, so that rows spread over the cache sets.
    raw = np.zeros(rows * pitch + WIDTH, np.float32)
    start = -(raw.ctypes.data // raw.itemsize) % WIDTH
    return raw[start : start + rows * pitch].reshape(rows, pitch)


@inline
def load3(table: Table, row: int, column: int) -> Vector:
    return load(table, row, column), load(table, row + 1, column), load(table, row + 2, column)


@inline
def store3(table: Table, row: int, column: int, vector: Vector) -> None:
    store(table, row, column, vector[0])
    store(table, row + 1, column, vector[1])
    store(table, row + 2, column, vector[2])


@inline
def read3(table: Table, row: int, column: int) -> Vector:
    """One column's vector, as scalars."""
    return table[row, column], table[row + 1, column], table[row + 2, column]
