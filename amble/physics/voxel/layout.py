"""How a body lies in memory: one float32 table, a row for each quantity, a column for each cell.

On a CPU, columns run along the flattened bounding box, so that a neighbour is a fixed number of
columns away and sixteen of them are one unaligned load. A missing link has zero stiffness. On a
GPU the table is in Fortran order, and a load is of one column.
"""

from itertools import permutations
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numba.extending import overload
from numpy.typing import NDArray

from amble.compiled import inline
from amble.geometry import Value, Vector
from amble.physics.voxel.lanes import WIDTH, load_lanes, store_lanes

Table: TypeAlias = NDArray[np.float32]
Indices: TypeAlias = NDArray[np.int64]
Strides: TypeAlias = tuple[int, int, int]
Columns: TypeAlias = tuple[int, int, int]  # Of a neighbour along x, y and z.

# First rows. What `model.Voxel` holds:
POSITION, VELOCITY, HALF_SPIN, TURN_W, TURN, RADIUS, SWELLING = 0, 3, 6, 9, 10, 13, 14
# The parabola that the swelling follows during a tick.
FIRST_SWELLING, SWELLING_CHANGE = 15, 16
# Self-collision force; force and torque from a voxel's own links; then, for each axis, the force
# and torque that a link hands to its far end.
CONTACT, OWN, HANDED = 17, 20, 26
# What `model.Substance` holds, and the links to the next voxel along x, y and z:
PER_MASS, DRAG, CONTACT_STIFFNESS, CONTACT_DAMPING = 44, 45, 46, 47
STATIC_FRICTION, SLIDING_FRICTION, LINK_STIFFNESS, LINK_DAMPING = 48, 49, 50, 53
# The wave's size, phase and bounds.
AMPLITUDE, PHASE_COS, PHASE_SIN, LEAST_DRIVE, MOST_DRIVE = 56, 57, 58, 59, 60
# The command now; and at the tick's end, the shares of a controller outside and of the brain.
COMMAND, NEXT_COMMAND, BRAIN_COMMAND = 61, 62, 63
GROUND_DISTANCE = 64
ROWS = 65
HOT_ROWS = AMPLITUDE  # Those after are touched only once a tick.
FIRST_CONSTANT, CONSTANTS = PER_MASS, COMMAND - PER_MASS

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


def _tightest_strides(cells: Indices) -> Strides:
    """Of the six ways to flatten the bounding box, the one that fills the fewest blocks."""
    extent = cells.max(axis=0) + 1
    options = np.ones((6, 3), np.int64)
    for strides, (slow, middle, fast) in zip(options, permutations(range(3)), strict=True):
        strides[middle], strides[slow] = extent[fast], extent[fast] * extent[middle]
    used = [np.count_nonzero(np.bincount(blocks)) for blocks in options @ cells.T // WIDTH]
    x, y, z = options[np.argmin(used)].tolist()
    return x, y, z


def empty_lattice(cells: Indices, mass: NDArray[np.float64]) -> Lattice:
    """Room on a CPU for the voxels at `cells`."""
    strides = _tightest_strides(cells)
    margin = -(-max(strides) // WIDTH) * WIDTH  # Room to reach a neighbour past either end.
    columns = cells @ strides + margin
    table = aligned_table(ROWS, max(columns.max() + WIDTH + margin, COMMON_PITCH))
    table[TURN_W], table[RADIUS] = 1, 0.5
    blocks = np.flatnonzero(np.bincount(columns // WIDTH)) * WIDTH
    return Lattice(table, blocks, strides, columns, mass)


@inline
def ahead_of(column: int, strides: Strides) -> Columns:
    return column + strides[0], column + strides[1], column + strides[2]


@inline
def behind(column: int, strides: Strides) -> Columns:
    return column - strides[0], column - strides[1], column - strides[2]


def load(table: Table, row: int, column: int) -> Value:
    return table[row, column]


def store(table: Table, row: int, column: int, value: Value) -> None:
    table[row, column] = value


@overload(load, jit_options={"forceinline": True, "_nrt": False}, strict=False)
def _compiled_load(table: Any, row: Any, column: Any) -> Any:
    if table.layout == "C":
        return lambda table, row, column: load_lanes(table, row, column)
    return load


@overload(store, jit_options={"forceinline": True, "_nrt": False}, strict=False)
def _compiled_store(table: Any, row: Any, column: Any, value: Any) -> Any:
    if table.layout == "C":
        return lambda table, row, column, value: store_lanes(table, row, column, value)
    return store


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
