"""A voxel's semi-implicit Euler step under its loads, gravity, global damping and the ground."""

import numpy as np

from amble.compiled import inline
from amble.geometry import Value, Vector, add, dot, scale, sub
from amble.physics.voxel import layout as at
from amble.physics.voxel.algebra import (
    HALF,
    ONE,
    ZERO,
    add_cross,
    any_less,
    at_least,
    if_less,
    sqrt,
)
from amble.physics.voxel.ground import FLAT, WATER, touch_terrain
from amble.physics.voxel.layout import Table, load, load3, load_turn, store, store3
from amble.physics.voxel.links import mean_axis
from amble.physics.voxel.model import Conditions

_FOUR = np.float32(4)
_TINY = np.float32(1e-30)


@inline
def face_drag(table: Table, column: int, near: int, axis: int) -> Vector:
    """Water's force for a unit of drag, on whichever of two opposite faces leads, if it is open."""
    turn, radius = load_turn(table, column), load(table, at.RADIUS, column)
    normal = scale(mean_axis(turn, turn, axis), HALF)
    speed = dot(load3(table, at.VELOCITY, column), normal)
    ahead = if_less(ZERO, load(table, at.LINK_STIFFNESS + axis, column), ZERO, -_FOUR)
    behind = if_less(ZERO, load(table, at.LINK_STIFFNESS + axis, near), ZERO, _FOUR)
    return scale(normal, if_less(ZERO, speed, ahead, behind) * radius * radius * speed * speed)


@inline
def _grip(
    table: Table,
    cold: Table,
    column: int,
    depth: Value,
    halting: Value,
    speed: Value,
    shared: Conditions,
) -> tuple[Value, Value]:
    """The ground's push along its normal, and the share of the slip that friction leaves.

    A voxel sticks if static friction could halt it within `sticking_steps`. `halting` is the
    square of the slip that it would have by then, and `speed` is its slip after this step.
    """
    response = if_less(ZERO, depth, load(table, at.PER_MASS, column), ZERO)
    push = load(cold, at.CONTACT_STIFFNESS, column) * depth * response
    hold = push * load(cold, at.STATIC_FRICTION, column) * shared.sticking_steps
    sliding = at_least(ONE - push * load(cold, at.SLIDING_FRICTION, column) / speed, ZERO)
    return push, if_less(halting, hold * hold, ZERO, sliding)


@inline
def _rise_after(
    table: Table,
    cold: Table,
    column: int,
    depth: Value,
    before: Value,
    undamped: Value,
    shared: Conditions,
) -> Value:
    """Where links' damping lags, the ground's acts on the mean of the old and the new rise."""
    damping = load(cold, at.CONTACT_DAMPING, column) * load(table, at.PER_MASS, column)
    damping = if_less(ZERO, depth, damping, ZERO)
    on_new = damping * if_less(ZERO, shared.lag, HALF, ZERO)
    return (undamped - (damping - on_new) * before) / (ONE + on_new)


@inline
def _on_floor(
    table: Table, cold: Table, column: int, old: Vector, free: Vector, shared: Conditions
) -> Vector:
    depth = load(table, at.RADIUS, column) - load(table, at.POSITION + 2, column)
    if not any_less(ZERO, depth):
        return free
    later = add(old, scale(sub(free, old), shared.sticking_steps))
    halting = later[0] * later[0] + later[1] * later[1]
    speed = sqrt(_TINY + free[0] * free[0] + free[1] * free[1])
    push, kept = _grip(table, cold, column, depth, halting, speed, shared)
    rise = _rise_after(table, cold, column, depth, old[2], free[2] + push, shared)
    return free[0] * kept, free[1] * kept, rise


@inline
def _on_terrain(
    table: Table,
    cold: Table,
    column: int,
    old: Vector,
    free: Vector,
    shared: Conditions,
    origin: Vector,
) -> Vector:
    distance, normal = touch_terrain(shared.ground, add(load3(table, at.POSITION, column), origin))
    depth = load(table, at.RADIUS, column) - distance
    if not any_less(ZERO, depth):
        return free
    old_rise, free_rise = dot(old, normal), dot(free, normal)
    old_slip, slip = sub(old, scale(normal, old_rise)), sub(free, scale(normal, free_rise))
    later = add(old_slip, scale(sub(slip, old_slip), shared.sticking_steps))
    speed = sqrt(_TINY + dot(slip, slip))
    push, kept = _grip(table, cold, column, depth, dot(later, later), speed, shared)
    rise = _rise_after(table, cold, column, depth, old_rise, free_rise + push, shared)
    return add(scale(slip, kept), scale(normal, rise))


@inline
def translate(
    table: Table,
    cold: Table,
    column: int,
    force: Vector,
    shared: Conditions,
    ground: int,
    origin: Vector,
) -> None:
    """`ground` is its kind, and the table's positions are measured from `origin`."""
    old, per_mass = load3(table, at.VELOCITY, column), load(table, at.PER_MASS, column)
    new = add(sub(old, scale(old, load(table, at.DRAG, column))), scale(force, per_mass))
    if ground != WATER:
        new = add(new, scale(shared.gravity, if_less(ZERO, per_mass, ONE, ZERO)))
        if ground == FLAT:
            new = _on_floor(table, cold, column, old, new, shared)
        else:
            new = _on_terrain(table, cold, column, old, new, shared, origin)
    store3(table, at.VELOCITY, column, new)
    store3(table, at.DAMPED_VELOCITY, column, add(new, scale(old, shared.lag)))
    store3(table, at.POSITION, column, add(load3(table, at.POSITION, column), new))


@inline
def turn(table: Table, column: int, torque: Vector, shared: Conditions) -> None:
    """The quaternion grows by the square of the half spin, until `rescale_turn`."""
    old, kept = (
        load3(table, at.HALF_SPIN, column),
        ONE - load(table, at.DRAG, column) * shared.spin_drag,
    )
    response = load(table, at.PER_MASS, column) * shared.spin_per_torque
    new = add(scale(old, kept), scale(torque, response))
    store3(table, at.HALF_SPIN, column, new)
    store3(table, at.DAMPED_SPIN, column, add(new, scale(old, shared.lag)))
    w, v = load(table, at.TURN_W, column), load3(table, at.TURN, column)
    store(table, at.TURN_W, column, w - new[0] * v[0] - new[1] * v[1] - new[2] * v[2])
    store3(table, at.TURN, column, add_cross(add(v, scale(new, w)), new, v))


@inline
def rescale_turn(table: Table, column: int) -> None:
    w, v = load(table, at.TURN_W, column), load3(table, at.TURN, column)
    unit = ONE / sqrt(w * w + dot(v, v))
    store(table, at.TURN_W, column, w * unit)
    store3(table, at.TURN, column, scale(v, unit))


@inline
def swell(table: Table, column: int, step: Value, lag: Value) -> None:
    change = load(table, at.SWELLING_CHANGE, column)
    swelling = load(table, at.FIRST_SWELLING, column) + change * step
    store(table, at.RADIUS, column, load(table, at.RADIUS, column) + swelling)
    store(table, at.DAMPED_SWELLING, column, swelling * (ONE + lag))
