"""The two halves of a time step at one column of the table: a block of lanes, or a GPU thread."""

from amble.compiled import inline
from amble.geometry import Value, Vector, add, scale, sub
from amble.physics.voxel import layout as at
from amble.physics.voxel.algebra import ONE, ZERO, if_less
from amble.physics.voxel.ground import WATER
from amble.physics.voxel.layout import Columns, Table, load, load3, store, store3
from amble.physics.voxel.model import Conditions, Substance, Voxel, face_drag, link_loads, moved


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
def _link(
    table: Table, column: int, far: int, axis: int, laws: int, untwist: Value
) -> tuple[Vector, Vector]:
    """Loads from the link along `axis`; the far end's share is left in HANDED."""
    force, torque, far_torque = link_loads(
        _load_voxels(table, column),
        _load_voxels(table, far),
        axis,
        load(table, at.LINK_STIFFNESS + axis, column),
        load(table, at.LINK_DAMPING + axis, column),
        laws,
        untwist,
    )
    store3(table, at.HANDED + 6 * axis, column, force)
    store3(table, at.HANDED + 6 * axis + 3, column, far_torque)
    return force, torque


@inline
def load_links(
    table: Table, column: int, far: Columns, slot: int, laws: int, untwist: Value
) -> None:
    """The loads from a voxel's own three links wait at column `slot` of OWN."""
    force_x, torque_x = _link(table, column, far[0], 0, laws, untwist)
    force_y, torque_y = _link(table, column, far[1], 1, laws, untwist)
    force_z, torque_z = _link(table, column, far[2], 2, laws, untwist)
    store3(table, at.OWN, slot, add(add(force_x, force_y), force_z))
    store3(table, at.OWN + 3, slot, add(add(torque_x, torque_y), torque_z))


@inline
def _drag(table: Table, column: int, near: int, axis: int) -> Vector:
    ahead = if_less(ZERO, load(table, at.LINK_STIFFNESS + axis, column), ZERO, ONE)
    back = if_less(ZERO, load(table, at.LINK_STIFFNESS + axis, near), ZERO, ONE)
    return face_drag(_load_voxels(table, column), axis, ahead, back)


@inline
def _handed(
    table: Table, near: int, axis: int, force: Vector, torque: Vector
) -> tuple[Vector, Vector]:
    row = at.HANDED + 6 * axis
    return sub(force, load3(table, row, near)), add(torque, load3(table, row + 3, near))


@inline
def move(
    table: Table,
    column: int,
    near: Columns,
    slot: int,
    step: Value,
    shared: Conditions,
    origin: Vector,
) -> None:
    """Take the tick's `step`-th step, once the links of the voxel and of those behind are done."""
    force = add(load3(table, at.OWN, slot), load3(table, at.CONTACT, column))
    force, torque = _handed(table, near[0], 0, force, load3(table, at.OWN + 3, slot))
    force, torque = _handed(table, near[1], 1, force, torque)
    force, torque = _handed(table, near[2], 2, force, torque)
    if shared.ground.kind == WATER:
        drag = add(_drag(table, column, near[0], 0), _drag(table, column, near[1], 1))
        force = add(force, scale(add(drag, _drag(table, column, near[2], 2)), shared.water_drag))
    made = Substance(
        load(table, at.PER_MASS, column),
        load(table, at.DRAG, column),
        load(table, at.CONTACT_STIFFNESS, column),
        load(table, at.CONTACT_DAMPING, column),
        load(table, at.STATIC_FRICTION, column),
        load(table, at.SLIDING_FRICTION, column),
    )
    swelling = (
        load(table, at.FIRST_SWELLING, column) + load(table, at.SWELLING_CHANGE, column) * step
    )
    after = moved(_load_voxels(table, column), made, force, torque, swelling, shared, origin)
    _store_voxels(table, column, after)
