"""Self-collision between two voxels, on either device."""

import numpy as np

from amble.compiled import inline
from amble.geometry import Vector, dot, scale, sub
from amble.physics.voxel import layout as at
from amble.physics.voxel.algebra import HALF, NO_LENGTH, ONE, TWO, ZERO, sqrt
from amble.physics.voxel.layout import Table, read3
from amble.physics.voxel.model import Spheres

SLACK = np.float32(0.15)  # Edges allowed for swelling and changes of speed between searches.
# Per step and unit mass; more would be unstable. Only a quick step reaches them.
_MAX_PAIR_DAMPING, _MAX_PAIR_STIFFNESS = np.float32(0.2), np.float32(0.26)
# The stiffer a voxel's own links, the less a step can carry besides.
_SPARE_DAMPING, _DAMPING_PER_STIFFNESS = np.float32(0.25), np.float32(0.39)


@inline
def may_touch(table: Table, spheres: Spheres, a: int, b: int, steps: int) -> bool:
    gap = sub(read3(table, at.POSITION, b), read3(table, at.POSITION, a))
    drift = sub(read3(table, at.VELOCITY, b), read3(table, at.VELOCITY, a))
    reach = spheres.radius * (table[at.RADIUS, a] + table[at.RADIUS, b]) + SLACK
    return bool(sqrt(dot(gap, gap)) < reach + sqrt(dot(drift, drift)) * np.float32(steps))


@inline
def touching(table: Table, spheres: Spheres, a: int, b: int) -> bool:
    gap = sub(read3(table, at.POSITION, b), read3(table, at.POSITION, a))
    reach = table[at.RADIUS, a] + table[at.RADIUS, b]
    return bool(dot(gap, gap) < spheres.radius * spheres.radius * reach * reach)


@inline
def push_between(table: Table, cold: Table, spheres: Spheres, a: int, b: int) -> Vector:
    """The force on `b`, for two that are `touching`."""
    stiff_a, stiff_b = cold[at.CONTACT_STIFFNESS, a], cold[at.CONTACT_STIFFNESS, b]
    stiffness = TWO * stiff_a * stiff_b / (stiff_a + stiff_b)
    damping = HALF * (cold[at.CONTACT_DAMPING, a] + cold[at.CONTACT_DAMPING, b])
    per_a, per_b = table[at.PER_MASS, a], table[at.PER_MASS, b]
    spare = _SPARE_DAMPING - max(stiff_a * per_a, stiff_b * per_b) * _DAMPING_PER_STIFFNESS
    lightest = ONE / max(per_a, per_b)
    damping = min(damping, min(_MAX_PAIR_DAMPING, max(spare, ZERO)) * lightest)
    stiffness = min(stiffness, _MAX_PAIR_STIFFNESS * lightest)
    gap = sub(read3(table, at.POSITION, b), read3(table, at.POSITION, a))
    distance = sqrt(dot(gap, gap) + NO_LENGTH)
    along = scale(gap, ONE / distance)
    overlap = spheres.radius * (table[at.RADIUS, a] + table[at.RADIUS, b]) - distance
    drift = sub(read3(table, at.DAMPED_VELOCITY, a), read3(table, at.DAMPED_VELOCITY, b))
    push = stiffness * spheres.stiffness * overlap + damping * spheres.damping * dot(drift, along)
    return scale(along, push)
