"""Where the camera's rays meet the terrain, found by stepping along its signed distance."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from amble.compiled import inline
from amble.geometry import Value, Vector, add, dot, scale
from amble.physics.voxel.algebra import ONE, ZERO, at_least, at_most, if_less
from amble.physics.voxel.ground import Ground, touch_terrain
from amble.physics.voxel.lanes import less_bits
from amble.render.camera import Camera

Rays = NDArray[np.float32]  # (fields, rays)

FARTHEST = 6  # Times the subject's distance. The haze hides all beyond.
_MOST_STEPS = 200
_CLOSE_PIXELS = np.float32(0.05)
_HOVER_PIXELS = np.float32(0.1)  # Exactly on the top of a wall, the normal is not defined.
_LEAP_PIXELS = np.float32(14)  # A ray may go this far on trust, and so cut a corner.
_GRAZING = np.float32(1e-3)


class Lens(NamedTuple):
    """A camera in single precision. `right` and `down` are a pixel long at a depth of one."""

    eye: Vector
    corner: Vector  # The ray through the top left of the picture.
    right: Vector
    down: Vector
    pixel: Value
    farthest: Value
    to_sun: Vector


def lens_of(camera: Camera, width: int, height: int) -> Lens:
    right, down = camera.axes[:2] / camera.focal
    corner = camera.axes[2] - right * width / 2 - down * height / 2
    vectors = np.array([camera.eye, corner, right, down, -camera.sun_axes[2]], np.float32)
    eye, corner, right, down, to_sun = map(tuple, vectors)
    pixel, farthest = np.float32(1 / camera.focal), np.float32(FARTHEST * camera.distance)
    return Lens(eye, corner, right, down, pixel, farthest, to_sun)


@inline
def size(a: Value) -> Value:
    return at_least(a, ZERO - a)


@inline
def ray_through(lens: Lens, column: Value, row: Value) -> Vector:
    return add(add(scale(lens.right, column), scale(lens.down, row)), lens.corner)


@inline
def meet(ground: Ground, lens: Lens, ray: Vector, depth: Value) -> tuple[Value, Vector]:
    """The depth at which SIMD lanes of rays meet the ground, and its normal there.

    They start at `depth`, which may be a little too far, and head for the tangent plane.
    """
    normal = ray
    for _ in range(_MOST_STEPS):
        distance, normal = touch_terrain(ground, add(lens.eye, scale(ray, depth)))
        pixel = depth * lens.pixel
        distance = distance - _HOVER_PIXELS * pixel
        gap = if_less(depth, lens.farthest, size(distance), ZERO)
        if not less_bits(_CLOSE_PIXELS * pixel, gap):
            break
        to_plane = gap / at_least(ZERO - dot(normal, ray), _GRAZING)
        step = at_most(to_plane, at_least(gap, _LEAP_PIXELS * pixel))
        depth = at_most(depth + step * if_less(distance, ZERO, -ONE, ONE), lens.farthest)
    return depth, normal
