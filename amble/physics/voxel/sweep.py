"""One time step of a whole body on the CPU, sixteen cells at a time."""

from amble.compiled import inline
from amble.geometry import Value, Vector, add, sub
from amble.physics.voxel import layout as at
from amble.physics.voxel.lanes import WIDTH, load, store
from amble.physics.voxel.layout import Indices, Strides, Table, load3, store3
from amble.physics.voxel.model import Conditions, Substance, Voxel, link_loads, moved

_BATCH = 4  # Blocks.


@inline
def _load_voxels(table: Table, column: int) -> Voxel:
    return Voxel(
        load3(table, at.POSITION, column),
        load3(table, at.VELOCITY, column),
        load3(table, at.HALF_SPIN, column),
        load(table, at.TURN_W, column),
        load3(table, at.TURN, column),
        load(table, at.RADIUS, column),
        load(table, at.SWELLING, column),
    )


@inline
def _store_voxels(table: Table, column: int, voxels: Voxel) -> None:
    store3(table, at.POSITION, column, voxels.position)
    store3(table, at.VELOCITY, column, voxels.velocity)
    store3(table, at.HALF_SPIN, column, voxels.half_spin)
    store(table, at.TURN_W, column, voxels.turn_w)
    store3(table, at.TURN, column, voxels.turn)
    store(table, at.RADIUS, column, voxels.radius)
    store(table, at.SWELLING, column, voxels.swelling)


@inline
def _link(table: Table, column: int, stride: int, axis: int, bends: bool) -> tuple[Vector, Vector]:
    """Loads on a block from its links along `axis`; the far ends' share is left in HANDED."""
    force, torque, far_torque = link_loads(
        _load_voxels(table, column),
        _load_voxels(table, column + stride),
        axis,
        load(table, at.LINK_STIFFNESS + axis, column),
        load(table, at.LINK_DAMPING + axis, column),
        bends,
    )
    store3(table, at.HANDED + 6 * axis, column, force)
    store3(table, at.HANDED + 6 * axis + 3, column, far_torque)
    return force, torque


@inline
def _load_links(table: Table, column: int, strides: Strides, slot: int, bends: bool) -> None:
    force_x, torque_x = _link(table, column, strides[0], 0, bends)
    force_y, torque_y = _link(table, column, strides[1], 1, bends)
    force_z, torque_z = _link(table, column, strides[2], 2, bends)
    store3(table, at.OWN, slot, add(add(force_x, force_y), force_z))
    store3(table, at.OWN + 3, slot, add(add(torque_x, torque_y), torque_z))


@inline
def _move(
    table: Table, column: int, strides: Strides, slot: int, step: Value, shared: Conditions
) -> None:
    force = add(load3(table, at.OWN, slot), load3(table, at.CONTACT, column))
    torque = load3(table, at.OWN + 3, slot)
    for axis in range(3):
        force = sub(force, load3(table, at.HANDED + 6 * axis, column - strides[axis]))
        torque = add(torque, load3(table, at.HANDED + 6 * axis + 3, column - strides[axis]))
    made = Substance(
        load(table, at.PER_MASS, column),
        load(table, at.DRAG, column),
        load(table, at.CONTACT_STIFFNESS, column),
        load(table, at.CONTACT_DAMPING, column),
    )
    swelling = (
        load(table, at.FIRST_SWELLING, column) + load(table, at.SWELLING_CHANGE, column) * step
    )
    after = moved(_load_voxels(table, column), made, force, torque, swelling, shared)
    _store_voxels(table, column, after)


@inline
def _sweep(
    table: Table, blocks: Indices, strides: Strides, step: Value, shared: Conditions
) -> None:
    for first in range(0, len(blocks), _BATCH):
        count = min(_BATCH, len(blocks) - first)
        if shared.shallow_bends:  # Decided out here, so that each loop is compiled branch-free.
            for i in range(count):
                _load_links(table, blocks[first + i], strides, i * WIDTH, True)
        else:
            for i in range(count):
                _load_links(table, blocks[first + i], strides, i * WIDTH, False)
        for i in range(count):
            _move(table, blocks[first + i], strides, i * WIDTH, step, shared)


@inline
def sweep(table: Table, blocks: Indices, strides: Strides, step: Value, shared: Conditions) -> None:
    """Advance every voxel by the tick's `step`-th step, in one pass over memory.

    Links reach only forward, so a few blocks may move as soon as their own links are done,
    while they are still in the first-level cache.
    """
    if table.shape[1] == at.COMMON_PITCH:
        _sweep(table, blocks, strides, step, shared)
    else:
        _sweep(table, blocks, strides, step, shared)
