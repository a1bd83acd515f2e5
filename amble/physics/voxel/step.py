"""The two halves of a time step at one column of the table: a block of lanes, or a GPU thread."""

from amble.compiled import inline
from amble.geometry import Value, Vector, add, scale, sub
from amble.physics.voxel import layout as at
from amble.physics.voxel.algebra import ZERO, any_less
from amble.physics.voxel.ground import WATER
from amble.physics.voxel.layout import Columns, Table, load, load3, store3
from amble.physics.voxel.links import link_loads
from amble.physics.voxel.model import Conditions
from amble.physics.voxel.motion import face_drag, swell, translate, turn


@inline
def _link(
    table: Table, column: int, far: int, slot: int, axis: int, laws: int, untwist: Value
) -> None:
    if any_less(ZERO, load(table, at.LINK_STIFFNESS + axis, column)):
        force, torque, far_torque = link_loads(table, column, far, axis, laws, untwist)
        store3(table, at.HANDED + 6 * axis, column, force)
        store3(table, at.HANDED + 6 * axis + 3, column, far_torque)
        store3(table, at.OWN, slot, add(torque, load3(table, at.OWN, slot)) if axis else torque)
    elif not axis:
        store3(table, at.OWN, slot, (ZERO, ZERO, ZERO))


@inline
def load_links(
    table: Table, column: int, far: Columns, slot: int, laws: int, untwist: Value
) -> None:
    """The torque from a voxel's own three links waits at column `slot` of OWN."""
    _link(table, column, far[0], slot, 0, laws, untwist)
    _link(table, column, far[1], slot, 1, laws, untwist)
    _link(table, column, far[2], slot, 2, laws, untwist)


@inline
def _pull(table: Table, column: int, near: int, axis: int) -> Vector:
    return sub(load3(table, at.HANDED + 6 * axis, column), load3(table, at.HANDED + 6 * axis, near))


@inline
def _twist(table: Table, near: int, axis: int) -> Vector:
    return load3(table, at.HANDED + 6 * axis + 3, near)


@inline
def move(
    table: Table,
    cold: Table,
    column: int,
    near: Columns,
    slot: int,
    step: Value,
    shared: Conditions,
    ground: int,
    origin: Vector,
) -> None:
    """Take the tick's `step`-th step, once the links of the voxel and of those behind are done."""
    force = add(load3(table, at.CONTACT, column), _pull(table, column, near[0], 0))
    force = add(add(force, _pull(table, column, near[1], 1)), _pull(table, column, near[2], 2))
    if ground == WATER:
        drag = add(face_drag(table, column, near[0], 0), face_drag(table, column, near[1], 1))
        drag = add(drag, face_drag(table, column, near[2], 2))
        force = add(force, scale(drag, shared.water_drag))
    translate(table, cold, column, force, shared, ground, origin)
    torque = add(load3(table, at.OWN, slot), _twist(table, near[0], 0))
    torque = add(add(torque, _twist(table, near[1], 1)), _twist(table, near[2], 2))
    turn(table, column, torque, shared)
    swell(table, column, step, shared.lag)
