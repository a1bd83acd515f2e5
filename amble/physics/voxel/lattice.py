"""Laying a body out in a CPU's table, in as few blocks of lanes as will hold it."""

from itertools import permutations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from amble.compiled import kernel
from amble.physics.voxel import layout as at
from amble.physics.voxel.lanes import WIDTH
from amble.physics.voxel.layout import Indices, Strides, Table

_ALOFT = 1000  # Where empty cells lie, so that they touch no ground.
_SHORTEST_ROW = 2048  # Room for 12x12x12.
_LINE = 16  # Numbers in a cache line.
_FLOOR_COST = 0.1  # What a block on the floor takes over one in the air.
# A block may start at any column, unless it would then always span two cache lines.
_ALIGNMENT = _LINE if WIDTH == _LINE else 1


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
    """One of a few lengths, as each is compiled for. Its rows spread over the cache's sets."""
    return (1 << (max(columns, _SHORTEST_ROW) - 1).bit_length()) + 3 * _LINE


@kernel
def _cover(
    cells: Indices, strides: Indices, held: NDArray[np.int8], blocks: Indices
) -> tuple[int, int]:
    """Fill `blocks`. Return how many there are, and how many of them stand on the floor."""
    for i in range(len(cells)):
        column = cells[i, 0] * strides[0] + cells[i, 1] * strides[1] + cells[i, 2] * strides[2]
        held[column] = 1 if cells[i, 2] else 2
    count = end = grounded = grounded_end = 0
    for column in range(len(held)):
        if held[column] and column >= end:
            blocks[count] = column - column % _ALIGNMENT
            count, end = count + 1, blocks[count] + WIDTH
        if held[column] == 2 and grounded_end != end:
            grounded, grounded_end = grounded + 1, end
    return count, grounded


def _quickest_blocks(cells: Indices) -> tuple[Indices, Indices]:
    """Of the six ways to flatten the bounding box: the strides, and the blocks."""
    extent, ways = (cells.max(axis=0) + 1).tolist(), []
    size = extent[0] * extent[1] * extent[2]
    for slow, middle, fast in permutations(range(3)):
        strides, blocks = np.ones(3, np.int64), np.empty(size // WIDTH + 1, np.int64)
        strides[middle], strides[slow] = extent[fast], extent[fast] * extent[middle]
        count, grounded = _cover(cells, strides, np.zeros(size, np.int8), blocks)
        ways.append((count + _FLOOR_COST * grounded, strides, blocks[:count]))
    return min(ways, key=lambda way: way[0])[1:]


def empty_lattice(cells: Indices) -> Lattice:
    """Room for the voxels at `cells`."""
    strides, blocks = _quickest_blocks(cells)
    x, y, z = strides.tolist()
    margin = -(-max(x, y, z) // _LINE) * _LINE  # Room to reach a neighbour past either end.
    table = aligned_table(at.ROWS, _pitch_for(int(blocks[-1]) + WIDTH + 2 * margin))
    table[at.TURN_W], table[at.RADIUS], table[at.POSITION + 2] = 1, 0.5, _ALOFT
    return Lattice(table, blocks + margin, (x, y, z), cells @ strides + margin)
