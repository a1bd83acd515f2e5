"""The loads from the beam between two voxels, after Hiller and Lipson 2014.

One source serves SIMD lanes and scalars. Each quantity is loaded just where it is first needed,
since loading them all at once would overflow the registers. docs/physics.md states the laws.
"""

import numpy as np

from amble.compiled import inline
from amble.geometry import Turn, Value, Vector, add, cross, dot, scale, sub
from amble.physics.voxel import layout as at
from amble.physics.voxel.algebra import (
    HALF,
    NO_LENGTH,
    ONE,
    TWO,
    ZERO,
    add_cross,
    if_less,
    like,
    sqrt,
)
from amble.physics.voxel.layout import Table, load, load3, load_turn

# How links are computed: Voxelyze's laws without and with its rule for small angles; VoxCad's.
PLAIN, SHALLOW, VOXCAD = range(3)
_BEND_STIFFNESS, _BEND_DAMPING = np.float32(2 / 3), np.float32(1 / 4)
_SHALLOW_SQUARED = np.float32(0.0075)  # Of twice Voxelyze's limit of about 0.043 radians.
_SHALLOW_TURN_SQUARED = np.float32(8.3e-5)  # Of half of VoxCad's limit of about 0.018 radians.


@inline
def mean_axis(a: Turn, b: Turn, axis: int) -> Vector:
    """Twice the lattice axis `axis`, as turned by the mean of two orientations."""
    w, x, y, z = a[0] + b[0], a[1] + b[1], a[2] + b[2], a[3] + b[3]
    if axis == 0:
        return (w * w + x * x - y * y - z * z) * HALF, x * y + w * z, x * z - w * y
    if axis == 1:
        return x * y - w * z, (w * w - x * x + y * y - z * z) * HALF, y * z + w * x
    return x * z + w * y, y * z - w * x, (w * w - x * x - y * y + z * z) * HALF


@inline
def _half_turn(a: Turn, b: Turn) -> Vector:
    return add_cross(sub(scale(b[1:], a[0]), scale(a[1:], b[0])), a[1:], b[1:])


@inline
def _shallow_bend(end: Turn, along: Vector, axis: int) -> Vector:
    """Twice the angle from one end's own axis to the chord, or zero unless that is shallow."""
    own = mean_axis(end, end, axis)
    across = sub(scale(along, dot(along, own)), own)
    return scale(across, if_less(dot(across, across), _SHALLOW_SQUARED, ONE, ZERO))


@inline
def _shallow_bends(a: Turn, b: Turn, along: Vector, axis: int) -> Vector:
    """Voxelyze treats a nearly straight link as linear, in the frame of its first voxel.

    Sideways links take the mean of both frames here, so that mirrored bodies stay mirrored.
    """
    if axis == 2:
        return _shallow_bend(a, along, axis)
    return scale(add(_shallow_bend(a, along, axis), _shallow_bend(b, along, axis)), HALF)


@inline
def _spins(
    table: Table, a: int, b: int, part: int, bent: Value, damping: Value
) -> tuple[Value, Value]:
    """One part of the bend with its damping, and of the two ends' spins together."""
    spin_a, spin_b = load(table, at.DAMPED_SPIN + part, a), load(table, at.DAMPED_SPIN + part, b)
    return bent + (spin_b - spin_a) * (damping * _BEND_DAMPING), spin_a + spin_b


@inline
def link_loads(
    table: Table, a: int, b: int, axis: int, laws: int, untwist: Value
) -> tuple[Vector, Vector, Vector]:
    """The force on column a, and doubled torques on a and on b.

    The force on b is the opposite. As in Voxelyze, the shear's arm is half of a nominal edge
    however long the link is, so angular momentum is conserved only to within the strain.
    """
    turn_a, turn_b = load_turn(table, a), load_turn(table, b)
    half_turn, facing = _half_turn(turn_a, turn_b), mean_axis(turn_a, turn_b, axis)
    damping = load(table, at.LINK_DAMPING + axis, a)
    bend_x, spin_x = _spins(table, a, b, 0, half_turn[0], damping)
    bend_y, spin_y = _spins(table, a, b, 1, half_turn[1], damping)
    bend_z, spin_z = _spins(table, a, b, 2, half_turn[2], damping)
    bend, spin = (bend_x, bend_y, bend_z), (spin_x, spin_y, spin_z)

    chord = sub(load3(table, at.POSITION, b), load3(table, at.POSITION, a))
    squared = NO_LENGTH + chord[0] * chord[0] + chord[1] * chord[1] + chord[2] * chord[2]
    per_length = ONE / sqrt(squared)
    drift = sub(load3(table, at.DAMPED_VELOCITY, b), load3(table, at.DAMPED_VELOCITY, a))
    shear = sub(scale(add_cross(drift, chord, spin), damping), facing)

    rest = load(table, at.RADIUS, a) + load(table, at.RADIUS, b)
    # The shared face moves with the swelling, so a muscle that swells freely is not damped.
    swelling = load(table, at.DAMPED_SWELLING, a) + load(table, at.DAMPED_SWELLING, b)
    two = like(rest, TWO)
    stiffness, relaxed = (two, two * rest) if laws == VOXCAD else (two / rest, two)
    pull = stiffness - per_length * (relaxed + damping * swelling - per_length * dot(chord, facing))
    force = add(shear, scale(chord, pull))
    if laws != PLAIN:
        length, along = squared * per_length, scale(chord, per_length)
        linear = _shallow_bends(turn_a, turn_b, along, axis)
        if laws == VOXCAD:
            straight = if_less(dot(half_turn, half_turn), _SHALLOW_TURN_SQUARED, ONE, ZERO)
            linear = scale(linear, straight)
            bend = sub(bend, scale(along, dot(along, half_turn) * untwist))
        strain = (stiffness * length - relaxed) * HALF
        shear = add(shear, scale(linear, length - ONE))
        force = add(force, scale(linear, length - ONE - strain))

    half_k = load(table, at.LINK_STIFFNESS + axis, a)
    lever, per_bend = scale(cross(chord, shear), per_length * half_k), _BEND_STIFFNESS * half_k
    return (
        scale(force, half_k),
        add(lever, scale(bend, per_bend)),
        add(lever, scale(bend, ZERO - per_bend)),
    )
