"""The forces on a voxel and its motion under them, after Hiller and Lipson 2014.

These are pure functions of values, with no memory access, so one source serves SIMD lanes and
scalars. Units are one voxel edge, one time step and the body's mean voxel mass.
docs/physics.md states the laws.
"""

from typing import NamedTuple

import numpy as np

from amble.compiled import inline
from amble.geometry import Value, Vector, add, cross, dot, scale, sub
from amble.physics.voxel.algebra import HALF, ONE, ZERO, add_cross, at_least, if_less, sqrt
from amble.physics.voxel.ground import FLAT, WATER, Ground, touch_terrain

# How links are computed: Voxelyze's laws without and with its rule for small angles; VoxCad's.
PLAIN, SHALLOW, VOXCAD = range(3)
_BEND_STIFFNESS = np.float32(1 / 3)
_BEND_DAMPING = np.float32(1 / 6)
_SHALLOW_SQUARED = np.float32(0.0075)  # Of twice Voxelyze's limit of about 0.043 radians.
_SHALLOW_TURN_SQUARED = np.float32(8.3e-5)  # Of half of VoxCad's limit of about 0.018 radians.
_THREE_HALVES, _FOUR = np.float32(1.5), np.float32(4)
_TINY = np.float32(1e-30)
_NO_LENGTH = np.float32(1e-12)


class Voxel(NamedTuple):
    """The state of a voxel. Spin is halved, and torque doubled, as the formulas want them."""

    position: Vector
    velocity: Vector
    half_spin: Vector
    turn_w: Value  # The orientation quaternion's scalar part,
    turn: Vector  # and its vector part.
    radius: Value  # Half of the current edge,
    swelling: Value  # and its change over the last step.


class Substance(NamedTuple):
    """What a voxel is made of."""

    per_mass: Value  # Zero for an empty cell, which then never moves.
    drag: Value  # The share of its velocity lost to global damping in a step.
    contact_stiffness: Value
    contact_damping: Value
    static_friction: Value
    sliding_friction: Value


class Spheres(NamedTuple):
    """For self-collision."""

    radius: Value  # In half edges.
    stiffness: Value  # As shares of those against the floor.
    damping: Value


class Conditions(NamedTuple):
    """What all voxels share."""

    gravity: Vector
    ground: Ground
    water_drag: Value
    sticking_steps: Value
    spin_per_torque: Value  # Half spin gained by a unit mass from a unit of doubled torque.
    spin_drag: Value  # Global damping of spin, as a multiple of that of velocity.
    laws: int
    untwist: Value  # The share of a link's torsion that Poisson's ratio takes away.
    spheres: Spheres


@inline
def _mean_axis(a: Voxel, b: Voxel, axis: int) -> Vector:
    """Twice the lattice axis `axis`, as turned by the mean of two orientations."""
    w, (x, y, z) = a.turn_w + b.turn_w, add(a.turn, b.turn)
    if axis == 0:
        return (w * w + x * x - y * y - z * z) * HALF, x * y + w * z, x * z - w * y
    if axis == 1:
        return x * y - w * z, (w * w - x * x + y * y - z * z) * HALF, y * z + w * x
    return x * z + w * y, y * z - w * x, (w * w - x * x - y * y + z * z) * HALF


@inline
def _shallow_bend(end: Voxel, along: Vector, axis: int) -> Vector:
    """Twice the angle from one end's own axis to the chord, or zero unless that is shallow."""
    own = _mean_axis(end, end, axis)
    across = sub(scale(along, dot(along, own)), own)
    return scale(across, if_less(dot(across, across), _SHALLOW_SQUARED, ONE, ZERO))


@inline
def _shallow_bends(a: Voxel, b: Voxel, along: Vector, axis: int) -> Vector:
    """Voxelyze treats a nearly straight link as linear, in the frame of its first voxel.

    Sideways links take the mean of both frames here, so that mirrored bodies stay mirrored.
    """
    if axis == 2:
        return _shallow_bend(a, along, axis)
    return scale(add(_shallow_bend(a, along, axis), _shallow_bend(b, along, axis)), HALF)


@inline
def link_loads(
    a: Voxel, b: Voxel, axis: int, stiffness: Value, damping: Value, laws: int, untwist: Value
) -> tuple[Vector, Vector, Vector]:
    """The beam from `a` to its next neighbour `b`: force on a, and doubled torques on a and b.

    The force on b is the opposite. As in Voxelyze, the shear's arm is half of a nominal edge
    however long the link is, so angular momentum is conserved only to within the strain.
    """
    chord = sub(b.position, a.position)
    length = sqrt(_NO_LENGTH + chord[0] * chord[0] + chord[1] * chord[1] + chord[2] * chord[2])
    along = scale(chord, ONE / length)
    facing = _mean_axis(a, b, axis)
    shear = stiffness * HALF
    rest = a.radius + b.radius
    strain = length - rest if laws == VOXCAD else length / rest - ONE
    # The shared face moves with the swelling, so a muscle that swells freely is not damped.
    pull = stiffness * strain - damping * (a.swelling + b.swelling) + shear * dot(along, facing)
    slip = add_cross(sub(b.velocity, a.velocity), chord, add(a.half_spin, b.half_spin))
    force = add(sub(scale(along, pull), scale(facing, shear)), scale(slip, damping))
    half_turn = add_cross(sub(scale(b.turn, a.turn_w), scale(a.turn, b.turn_w)), a.turn, b.turn)
    turning = force
    if laws != PLAIN:
        if laws == VOXCAD:
            shear = if_less(dot(half_turn, half_turn), _SHALLOW_TURN_SQUARED, shear, ZERO)
            half_turn = sub(half_turn, scale(along, dot(along, half_turn) * untwist))
        linear = scale(_shallow_bends(a, b, along, axis), shear)
        turning = add(force, scale(linear, length - ONE))
        force = sub(turning, scale(linear, strain))

    bend = add(
        scale(half_turn, stiffness * _BEND_STIFFNESS),
        scale(sub(b.half_spin, a.half_spin), damping * _BEND_DAMPING),
    )
    lever = cross(along, turning)
    return force, add(lever, bend), sub(lever, bend)


@inline
def contact_force(a: Voxel, b: Voxel, radius: Value, stiffness: Value, damping: Value) -> Vector:
    """Force on `b` from the collision sphere of `a`; the force on `a` is the opposite."""
    gap = sub(b.position, a.position)
    distance = sqrt(dot(gap, gap) + _NO_LENGTH)
    along = scale(gap, ONE / distance)
    overlap = radius * (a.radius + b.radius) - distance
    push = stiffness * overlap + damping * dot(sub(a.velocity, b.velocity), along)
    return scale(along, if_less(ZERO, overlap, push, ZERO))


@inline
def face_drag(voxel: Voxel, axis: int, open_ahead: Value, open_behind: Value) -> Vector:
    """Water's force for a unit of drag, on whichever of two opposite faces leads, if it is open."""
    normal = scale(_mean_axis(voxel, voxel, axis), HALF)
    speed = dot(voxel.velocity, normal)
    area = voxel.radius * voxel.radius * _FOUR
    return scale(
        normal, if_less(ZERO, speed, ZERO - open_ahead, open_behind) * area * speed * speed
    )


@inline
def _grip(
    made: Substance, depth: Value, rise: Value, halting: Value, speed: Value, steps: Value
) -> tuple[Value, Value]:
    """The ground's push along its normal, and the share of the slip that friction leaves.

    A voxel sticks if static friction could halt it within `steps`. `halting` is the square of
    the slip that it would have by then, and `speed` is its slip after this step.
    """
    response = if_less(ZERO, depth, made.per_mass, ZERO)
    normal = made.contact_stiffness * depth * response
    hold = normal * made.static_friction * steps
    sliding = at_least(ONE - normal * made.sliding_friction / speed, ZERO)
    lift = normal - made.contact_damping * rise * response
    return lift, if_less(halting, hold * hold, ZERO, sliding)


@inline
def _velocity_after(
    voxel: Voxel, made: Substance, force: Vector, shared: Conditions, origin: Vector
) -> Vector:
    old, steps = voxel.velocity, shared.sticking_steps
    free = add(sub(old, scale(old, made.drag)), scale(force, made.per_mass))
    free = add(free, scale(shared.gravity, if_less(ZERO, made.per_mass, ONE, ZERO)))
    if shared.ground.kind == FLAT:
        x, y = old[0] + (free[0] - old[0]) * steps, old[1] + (free[1] - old[1]) * steps
        speed = sqrt(_TINY + free[0] * free[0] + free[1] * free[1])
        depth = voxel.radius - voxel.position[2]
        lift, kept = _grip(made, depth, old[2], x * x + y * y, speed, steps)
        return free[0] * kept, free[1] * kept, free[2] + lift
    if shared.ground.kind == WATER:
        return free
    distance, normal = touch_terrain(shared.ground, add(voxel.position, origin))
    rise, free_rise = dot(old, normal), dot(free, normal)
    old_slip, slip = sub(old, scale(normal, rise)), sub(free, scale(normal, free_rise))
    later = add(old_slip, scale(sub(slip, old_slip), steps))
    speed = sqrt(_TINY + dot(slip, slip))
    lift, kept = _grip(made, voxel.radius - distance, rise, dot(later, later), speed, steps)
    return add(scale(slip, kept), scale(normal, free_rise + lift))


@inline
def moved(
    voxel: Voxel,
    made: Substance,
    force: Vector,
    torque: Vector,
    swelling: Value,
    shared: Conditions,
    origin: Vector,
) -> Voxel:
    """The voxel one semi-implicit Euler step later, with gravity, global damping and the ground.

    Its position is measured from `origin`.
    """
    velocity = _velocity_after(voxel, made, force, shared, origin)
    half_spin = add(
        scale(voxel.half_spin, ONE - made.drag * shared.spin_drag),
        scale(torque, made.per_mass * shared.spin_per_torque),
    )
    w = voxel.turn_w - dot(half_spin, voxel.turn)
    v = add_cross(add(voxel.turn, scale(half_spin, voxel.turn_w)), half_spin, voxel.turn)
    unit = _THREE_HALVES - (w * w + dot(v, v)) * HALF  # One Newton step toward unit length.
    return Voxel(
        add(voxel.position, velocity),
        velocity,
        half_spin,
        w * unit,
        scale(v, unit),
        voxel.radius + swelling,
        swelling,
    )
