"""Laying a body out in a CPU's table, in as few blocks of lanes as will hold it."""

import math
from itertools import permutations
from typing import NamedTuple

import numpy as np

from amble.compiled import kernel
from amble.physics.voxel import layout as at
from amble.physics.voxel.lanes import WIDTH
from amble.physics.voxel.layout import Indices, Strides, Table

_ALOFT = 1000  # Where empty cells lie, so that they touch no ground.
_SHORTEST_ROW = 2048  # Room for 12x12x12.
_IN_AIR, _ON_FLOOR = 1, 2
_LINE, _PAGE = 16, 1024  # Numbers in a cache line, and in a page of memory.
_FLOOR_COST = 0.1  # What a block on the floor takes over one in the air.
# What one takes over an aligned one. Of 16 lanes, every load then spans two cache lines.
_UNALIGNED_COST = 0.05 if WIDTH < _LINE else 0.3


class Lattice(NamedTuple):
    table: Table  # (ROWS, columns)
    blocks: Indices  # The first column of each run of WIDTH columns that holds a voxel.
    strides: Strides  # Columns to the next neighbour along x, y and z.
    columns: Indices  # Each voxel's column, for the voxels in the C order of the body's array.


def aligned_table(rows: int, columns: int) -> Table:
    """Zeros, with each row on a cache line's edge and at least `columns` long."""
    pitch = -(-columns // _LINE) * _LINE
    raw = np.zeros(rows * pitch + _LINE, np.float32)
    start = -(raw.ctypes.data // raw.itemsize) % _LINE
    return raw[start : start + rows * pitch].reshape(rows, pitch)


def _pitch_for(columns: int) -> int:
    """One of a few lengths, as each is compiled for. Its rows spread over the caches' sets."""
    length = 1 << (max(columns, _SHORTEST_ROW) - 1).bit_length()
    return length + 3 * _LINE + _PAGE * (length > _SHORTEST_ROW)


@kernel
def _cover(cells: Indices, strides: Indices, size: int) -> tuple[float, Indices]:
    """The cheapest blocks that hold all the voxels, and what they cost."""
    held, costs = np.zeros(size + WIDTH, np.int8), np.zeros(size + WIDTH)
    for i in range(len(cells)):
        column = cells[i, 0] * strides[0] + cells[i, 1] * strides[1] + cells[i, 2] * strides[2]
        held[column] = _IN_AIR if cells[i, 2] else _ON_FLOOR
    next_floor = size + WIDTH
    for column in range(size - 1, -1, -1):  # The cost of all from there on.
        next_floor = column if held[column] == _ON_FLOOR else next_floor
        costs[column] = 1 + costs[column + WIDTH] + _UNALIGNED_COST * (column % WIDTH != 0)
        costs[column] += _FLOOR_COST * (next_floor < column + WIDTH)
        if not held[column]:
            costs[column] = min(costs[column], costs[column + 1])
    blocks, count, column = np.empty(size // WIDTH + 1, np.int64), 0, 0
    while column < size:
        if held[column] or costs[column] < costs[column + 1]:
            blocks[count], count, column = column, count + 1, column + WIDTH
        else:
            column += 1
    return costs[0], blocks[:count]


def _quickest_blocks(cells: Indices) -> tuple[Indices, Indices]:
    """Of the six ways to flatten the bounding box: the blocks, and the strides."""
    extent, ways = (cells.max(axis=0) + 1).tolist(), []
    for slow, middle, fast in permutations(range(3)):
        strides = np.ones(3, np.int64)
        strides[middle], strides[slow] = extent[fast], extent[fast] * extent[middle]
        ways.append((*_cover(cells, strides, math.prod(extent)), strides))
    return min(ways, key=lambda way: way[0])[1:]


def empty_lattice(cells: Indices) -> Lattice:
    """Room for the voxels at `cells`."""
    blocks, strides = _quickest_blocks(cells)
    x, y, z = strides.tolist()
    margin = -(-max(x, y, z) // _LINE) * _LINE  # Room to reach a neighbour past either end.
    table = aligned_table(at.ROWS, _pitch_for(int(blocks[-1]) + WIDTH + 2 * margin))
    table[at.TURN_W], table[at.RADIUS], table[at.POSITION + 2] = 1, 0.5, _ALOFT
    return Lattice(table, blocks + margin, (x, y, z), cells @ strides + margin)
