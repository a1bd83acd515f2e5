"""One time step of a whole body on the CPU, sixteen cells at a time."""

from amble.compiled import inline
from amble.geometry import Value, Vector
from amble.physics.voxel.ground import FLAT
from amble.physics.voxel.lanes import WIDTH
from amble.physics.voxel.layout import COMMON_PITCH, Indices, Strides, Table, ahead_of, behind
from amble.physics.voxel.model import PLAIN, SHALLOW, VOXCAD, Conditions
from amble.physics.voxel.step import load_links, move

_BATCH = 4  # Blocks.
Batch = tuple[Indices, int, int]  # All blocks, the first to take, and how many.


@inline
def _load_batch(table: Table, batch: Batch, strides: Strides, laws: int, untwist: Value) -> None:
    blocks, first, count = batch
    for i in range(count):
        column = blocks[first + i]
        load_links(table, column, ahead_of(column, strides), i * WIDTH, laws, untwist)


@inline
def _move_batch(
    table: Table, batch: Batch, strides: Strides, step: Value, shared: Conditions, origin: Vector
) -> None:
    blocks, first, count = batch
    for i in range(count):
        column = blocks[first + i]
        move(table, column, behind(column, strides), i * WIDTH, step, shared, origin)


@inline
def _sweep(
    table: Table, blocks: Indices, strides: Strides, step: Value, shared: Conditions, origin: Vector
) -> None:
    for first in range(0, len(blocks), _BATCH):
        batch = blocks, first, min(_BATCH, len(blocks) - first)
        if shared.laws == PLAIN:
            _load_batch(table, batch, strides, PLAIN, shared.untwist)
        elif shared.laws == SHALLOW:
            _load_batch(table, batch, strides, SHALLOW, shared.untwist)
        else:
            _load_batch(table, batch, strides, VOXCAD, shared.untwist)
        if shared.ground.kind == FLAT:
            _move_batch(table, batch, strides, step, shared, origin)
        else:
            _move_batch(table, batch, strides, step, shared, origin)


@inline
def sweep(
    table: Table, blocks: Indices, strides: Strides, step: Value, shared: Conditions, origin: Vector
) -> None:
    """Advance every voxel by the tick's `step`-th step, in one pass over memory.

    Links reach only forward, so a few blocks may move as soon as their own links are done,
    while they are still in the first-level cache. Branches that make the same call give the
    compiler a copy of it for the usual case, in which what they test is a constant.
    """
    if table.shape[1] == COMMON_PITCH and shared.laws != VOXCAD:
        _sweep(table, blocks, strides, step, shared, origin)
    else:
        _sweep(table, blocks, strides, step, shared, origin)
