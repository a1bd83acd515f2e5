"""What a voxel body stands on: a flat floor, terrain, or in water nothing. Lengths are in edges."""

from typing import NamedTuple

import numpy as np

from amble.compiled import inline
from amble.geometry import Value, Vector
from amble.physics.voxel.algebra import HALF, ONE, TWO, ZERO, at_least, floor, if_less, sqrt
from amble.worlds import TERRAINS, World

FLAT, SLOPE, STEPS, ROUGH, RINGS, WATER = range(len(TERRAINS) + 1)
RING_HALF_WIDTH = ONE
_OUT_OF_REACH = np.float32(1e6)
_TINY = np.float32(1e-24)
_THREE, _TWENTY_FOUR = np.float32(3), np.float32(24)
# Rough ground is four trains of ridges, which never line up: waves a spacing along x and y.
_RIDGES = tuple(
    (np.float32(waves * np.cos(bearing)), np.float32(waves * np.sin(bearing)))
    for waves, bearing in ((1.0, 0.4), (1.41, 2.0), (1.89, -0.5), (2.57, 1.2))
)


class Ground(NamedTuple):
    kind: int
    height: Value
    spacing: Value


def ground_of(world: World, on_land: bool) -> Ground:
    kind = TERRAINS.index(world.terrain) if on_land else WATER
    return Ground(kind, np.float32(world.terrain_height), np.float32(world.terrain_spacing))


@inline
def _ridge(ground: Ground, x: Value, y: Value, waves: tuple[Value, Value]) -> Vector:
    """Height, and its rates of change along x and y."""
    turns = (x * waves[0] + y * waves[1]) / ground.spacing + waves[0]
    part = turns - floor(turns) - HALF
    rise = TWO * at_least(part, ZERO - part)
    rate = _TWENTY_FOUR * part * (ONE - rise) * HALF * ground.height / ground.spacing
    height = (rise * rise * (_THREE - TWO * rise) - HALF) * HALF * ground.height
    return height, rate * waves[0], rate * waves[1]


@inline
def _smooth(ground: Ground, x: Value, y: Value) -> Vector:
    """The same for a slope or for rough ground."""
    if ground.kind == SLOPE:
        level = x * ZERO
        return x * (ground.height / ground.spacing), level + ground.height / ground.spacing, level
    a, b = _ridge(ground, x, y, _RIDGES[0]), _ridge(ground, x, y, _RIDGES[1])
    c, d = _ridge(ground, x, y, _RIDGES[2]), _ridge(ground, x, y, _RIDGES[3])
    return a[0] + b[0] + c[0] + d[0], a[1] + b[1] + c[1] + d[1], a[2] + b[2] + c[2] + d[2]


@inline
def _nearest_wall(ground: Ground, x: Value, y: Value) -> tuple[Value, Value, Value, Value, Value]:
    """Of a step or a ring: how far off it is, the way it faces in x and y, its foot and its top."""
    none = x * ZERO
    if ground.kind == STEPS:
        number = at_least(floor(x / ground.spacing + HALF), ONE)
        top = number * ground.height
        return number * ground.spacing - x, none - ONE, none, top - ground.height, top
    radius = sqrt(_TINY + x * x + y * y)
    beyond = radius - at_least(floor(radius / ground.spacing + HALF), ONE) * ground.spacing
    side = if_less(beyond, ZERO, -ONE, ONE)
    away = beyond * side - RING_HALF_WIDTH
    return away, x * side / radius, y * side / radius, none, none + ground.height


@inline
def touch_terrain(ground: Ground, point: Vector) -> tuple[Value, Vector]:
    """The distance up from the nearest point of the terrain, and its normal there."""
    x, y, z = point
    if ground.kind == SLOPE or ground.kind == ROUGH:
        height, along_x, along_y = _smooth(ground, x, y)
        up = ONE / sqrt(ONE + along_x * along_x + along_y * along_y)
        return (z - height) * up, (ZERO - along_x * up, ZERO - along_y * up, up)
    away, facing_x, facing_y, foot, top = _nearest_wall(ground, x, y)
    above = z - top
    out, up = at_least(away, ZERO), at_least(above, ZERO)
    to_edge, outside = sqrt(_TINY + out * out + up * up), at_least(away, above)
    sideways = if_less(above, away, ONE, ZERO)
    out = if_less(ZERO, outside, out / to_edge, sideways)
    up = if_less(ZERO, outside, up / to_edge, ONE - sideways)
    to_wall, to_floor = if_less(ZERO, outside, to_edge, outside), z - foot
    out, up = if_less(to_wall, to_floor, out, ZERO), if_less(to_wall, to_floor, up, ONE)
    return if_less(to_wall, to_floor, to_wall, to_floor), (facing_x * out, facing_y * out, up)


@inline
def distance_to(ground: Ground, point: Vector) -> Value:
    if ground.kind == FLAT:
        return point[2]
    if ground.kind == WATER:
        return point[2] * ZERO + _OUT_OF_REACH
    return touch_terrain(ground, point)[0]


def height_at(ground: Ground, x: Value, y: Value) -> Value:
    """Of land, at NumPy arrays of places."""
    if ground.kind in (SLOPE, ROUGH):
        return _smooth(ground, x, y)[0]
    if ground.kind in (STEPS, RINGS):
        away, _, _, foot, top = _nearest_wall(ground, x, y)
        return np.where(away < 0, top, foot)
    return np.zeros_like(x)
