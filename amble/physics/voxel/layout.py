"""How a body lies in memory: one float32 table, a row for each quantity, a column for each cell.

On a CPU, columns run along the flattened bounding box, so that a neighbour is a fixed number of
columns away and a block of them are one unaligned load. A missing link has zero stiffness. On a
GPU the table is in Fortran order, and a load is of one column.
"""

from typing import Any, TypeAlias

import numpy as np
from numba.extending import overload
from numpy.typing import NDArray

from amble.compiled import inline
from amble.geometry import Turn, Value, Vector
from amble.physics.voxel.lanes import load_lanes, store_lanes

Table: TypeAlias = NDArray[np.float32]
Indices: TypeAlias = NDArray[np.int64]
Strides: TypeAlias = tuple[int, int, int]
Columns: TypeAlias = tuple[int, int, int]  # Of a neighbour along x, y and z.
unsigned: Any = np.uint32  # An index of this type is not checked for counting from the end.

# First rows. A voxel's state. Spin is halved, and torque doubled, as the formulas want them.
POSITION, VELOCITY, HALF_SPIN, TURN_W, TURN, RADIUS = 0, 3, 6, 9, 10, 13
# What links' damping acts on: the last step's rate, plus `Conditions.lag` of the one before.
DAMPED_VELOCITY, DAMPED_SPIN, DAMPED_SWELLING = 14, 17, 20
# The parabola that the radius follows during a tick: its first step, and the change in each.
FIRST_SWELLING, SWELLING_CHANGE = 21, 22
# Self-collision force; torque from a voxel's own links; then, for each axis, a link's force on
# its near end and its torque on the far one.
CONTACT, OWN, HANDED = 23, 26, 29
# What a voxel is made of. An empty cell has no `PER_MASS`, and so never moves. `DRAG` is the
# share of its velocity that global damping takes in a step.
PER_MASS, DRAG = 47, 48
# Of the links to the next voxel along x, y and z: half the stiffness, and the damping over that.
LINK_STIFFNESS, LINK_DAMPING = 49, 52
CONTACT_STIFFNESS, CONTACT_DAMPING, STATIC_FRICTION, SLIDING_FRICTION = 55, 56, 57, 58
# The wave's size, phase and bounds.
AMPLITUDE, PHASE_COS, PHASE_SIN, LEAST_DRIVE, MOST_DRIVE = 59, 60, 61, 62, 63
# The command now; and at the tick's end, the shares of a controller outside and of the brain.
COMMAND, NEXT_COMMAND, BRAIN_COMMAND = 64, 65, 66
GROUND_DISTANCE = 67
ROWS = 68
# A GPU keeps these on chip. The rest, read once a tick or on contact, are in a `cold` table.
HOT_ROWS = CONTACT_STIFFNESS
FIRST_CONSTANT, CONSTANTS = PER_MASS, COMMAND - PER_MASS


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
def load_turn(table: Table, column: int) -> Turn:
    x, y, z = load3(table, TURN, column)
    return load(table, TURN_W, column), x, y, z


@inline
def store3(table: Table, row: int, column: int, vector: Vector) -> None:
    store(table, row, column, vector[0])
    store(table, row + 1, column, vector[1])
    store(table, row + 2, column, vector[2])


@inline
def read3(table: Table, row: int, column: int) -> Vector:
    """One column's vector, as scalars."""
    place = unsigned(column)
    return table[row, place], table[row + 1, place], table[row + 2, place]
