"""One time step of a whole body on the CPU, sixteen cells at a time."""

from amble.compiled import inline
from amble.geometry import Value, Vector
from amble.physics.voxel.ground import FLAT
from amble.physics.voxel.lanes import WIDTH
from amble.physics.voxel.layout import COMMON_PITCH, Indices, Strides, Table, ahead_of, behind
from amble.physics.voxel.model import Conditions
from amble.physics.voxel.step import load_links, move

_BATCH = 4  # Blocks.


@inline
def _sweep(
    table: Table, blocks: Indices, strides: Strides, step: Value, shared: Conditions, origin: Vector
) -> None:
    for first in range(0, len(blocks), _BATCH):
        count = min(_BATCH, len(blocks) - first)
        # Both choices are made out here, so that the usual loops are compiled branch-free.
        if shared.shallow_bends:
            for i in range(count):
                column = blocks[first + i]
                load_links(table, column, ahead_of(column, strides), i * WIDTH, True)
        else:
            for i in range(count):
                column = blocks[first + i]
                load_links(table, column, ahead_of(column, strides), i * WIDTH, False)
        if shared.ground.kind == FLAT:
            for i in range(count):
                column = blocks[first + i]
                move(table, column, behind(column, strides), i * WIDTH, step, shared, origin)
        else:
            for i in range(count):
                column = blocks[first + i]
                move(table, column, behind(column, strides), i * WIDTH, step, shared, origin)


@inline
def sweep(
    table: Table, blocks: Indices, strides: Strides, step: Value, shared: Conditions, origin: Vector
) -> None:
    """Advance every voxel by the tick's `step`-th step, in one pass over memory.

    Links reach only forward, so a few blocks may move as soon as their own links are done,
    while they are still in the first-level cache.
    """
    if table.shape[1] == COMMON_PITCH:
        _sweep(table, blocks, strides, step, shared, origin)
    else:
        _sweep(table, blocks, strides, step, shared, origin)
