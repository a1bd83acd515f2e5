"""A camera that follows a creature. Lengths are in edges: a voxel's, or the world's `edge_m`."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from amble.physics.voxel.ground import SLOPE, Ground, height_at

Floats = NDArray[np.float64]

ELEVATION, _STEEPEST = (
    math.radians(21),
    math.radians(73),
)  # Past it, a picture would look behind itself.
# Angles from side-on, and of elevation. A slope shows only against the horizon.
_ON_A_SLOPE, _AMONG_WALLS = np.radians([(12, 11), (25, 21)]).tolist()
_FOCAL_HEIGHTS = 1.7  # Focal length, in picture heights.
_LONG_FOCAL_WIDTHS = 6
_FILL = 0.43  # The body's bounding radius, as a share of the picture's shorter side.
_SUN_ELEVATION, _SUN_BEARING = math.radians(52), math.radians(-58)  # Over the left shoulder.
_SUN_UPHILL = math.radians(50)  # From the camera, which stands downhill.


class Camera(NamedTuple):
    eye: Floats
    axes: Floats  # Rows: right, down, forward.
    focal: float  # In pixels.
    distance: float  # To the subject.
    sun_axes: Floats  # The same for the sun, looking along its rays.

    def project(self, points: Floats, width: int, height: int) -> Floats:
        """(column, row, 1 / depth) for each point."""
        x, y, depth = ((points - self.eye) @ self.axes.T).T
        near = 1 / np.maximum(depth, 0.05 * self.distance)
        return np.stack(
            [width / 2 + self.focal * x * near, height / 2 + self.focal * y * near, near], axis=1
        )


def _looking_from(bearing: float, elevation: float) -> Floats:
    level = np.array([math.cos(bearing), math.sin(bearing), 0])
    forward = -level * math.cos(elevation) - [0, 0, math.sin(elevation)]
    right = np.array([-level[1], level[0], 0])
    return np.array([right, np.cross(forward, right), forward])


def aim(
    target: Floats,
    radius: float,
    bearing: float,
    width: int,
    height: int,
    elevation: float = ELEVATION,
) -> Camera:
    """Look at a sphere from the compass direction `bearing`."""
    focal = _FOCAL_HEIGHTS * min(width, height)
    distance = radius * _FOCAL_HEIGHTS / _FILL
    axes = _looking_from(bearing, elevation)
    sun_axes = _looking_from(bearing + _SUN_BEARING, _SUN_ELEVATION)
    return Camera(target - distance * axes[2], axes, focal, distance, sun_axes)


def from_afar(
    target: Floats, pixels_per_edge: float, bearing: float, width: int, elevation: float
) -> Camera:
    """Look through a long lens, so that the scale is the same from one side to the other."""
    focal = _LONG_FOCAL_WIDTHS * width
    distance = focal / pixels_per_edge
    camera = aim(target, 1, bearing, width, width, elevation)
    return camera._replace(eye=target - distance * camera.axes[2], focal=focal, distance=distance)


def side_bearing(travel: Floats) -> float:
    """Where to stand to see travel go left to right and a little toward the camera.

    It keeps clear of the lattice's axes, along which a body would look flat.
    """
    wanted = math.atan2(travel[1], travel[0]) - math.radians(65)
    quarter, within = divmod(wanted, math.pi / 2)
    return quarter * math.pi / 2 + min(max(within, math.radians(25)), math.radians(65))


def downhill_bearing(ground: Ground) -> float:
    """Where to stand to see the faces of steps, and +x going to the right."""
    aside, _ = _ON_A_SLOPE if ground.kind == SLOPE else _AMONG_WALLS
    return -math.pi / 2 - math.copysign(aside, ground.height)


def clear_elevation(ground: Ground, targets: Floats, radius: float, bearing: float) -> float:
    """How steeply to look down, so that the terrain hides none of the (targets, 3)."""
    _, lowest = _ON_A_SLOPE if ground.kind == SLOPE else _AMONG_WALLS
    away = radius * np.geomspace(0.5, 2 * _FOCAL_HEIGHTS / _FILL, 200)
    x, y, z = targets.T[..., None]
    rise = height_at(ground, x + away * math.cos(bearing), y + away * math.sin(bearing)) - z
    steepest = float(np.arctan2(rise, away).max())
    return min(max(steepest + lowest / 2, lowest), _STEEPEST)


def fitted_to(camera: Camera, ground: Ground) -> Camera:
    """With the sun uphill, so that steps cast shadows; and backed away, if it is within a wall."""
    backs = camera.distance * np.linspace(0, 30, 601)
    x, y, z = (eyes := camera.eye - backs[:, None] * camera.axes[2]).T
    first = int(np.argmax(z > height_at(ground, x, y) + 0.01 * camera.distance))
    distance = camera.distance + float(backs[first])
    bearing = math.atan2(-camera.axes[2, 1], -camera.axes[2, 0])
    sun_axes = _looking_from(bearing + math.copysign(_SUN_UPHILL, ground.height), _SUN_ELEVATION)
    return Camera(
        eyes[first], camera.axes, camera.focal * distance / camera.distance, distance, sun_axes
    )
