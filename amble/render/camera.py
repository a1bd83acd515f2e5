"""A camera that follows a creature. Lengths are in edges: a voxel's, or the world's `edge_m`."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

_ELEVATION = math.radians(21)
_FOCAL_HEIGHTS = 1.7  # Focal length, in picture heights.
_LONG_FOCAL_WIDTHS = 6
_FILL = 0.43  # The body's bounding radius, as a share of the picture's shorter side.
_SUN_ELEVATION, _SUN_BEARING = math.radians(52), math.radians(-58)  # Over the left shoulder.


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


def aim(target: Floats, radius: float, bearing: float, width: int, height: int) -> Camera:
    """Look at a sphere from the compass direction `bearing`."""
    focal = _FOCAL_HEIGHTS * min(width, height)
    distance = radius * _FOCAL_HEIGHTS / _FILL
    axes = _looking_from(bearing, _ELEVATION)
    sun_axes = _looking_from(bearing + _SUN_BEARING, _SUN_ELEVATION)
    return Camera(target - distance * axes[2], axes, focal, distance, sun_axes)


def from_afar(target: Floats, pixels_per_edge: float, bearing: float, width: int) -> Camera:
    """Look through a long lens, so that the scale is the same from one side to the other."""
    focal = _LONG_FOCAL_WIDTHS * width
    distance = focal / pixels_per_edge
    camera = aim(target, 1, bearing, width, width)
    return camera._replace(eye=target - distance * camera.axes[2], focal=focal, distance=distance)


def side_bearing(travel: Floats) -> float:
    """Where to stand to see travel go left to right and a little toward the camera.

    It keeps clear of the lattice's axes, along which a body would look flat.
    """
    wanted = math.atan2(travel[1], travel[0]) - math.radians(65)
    quarter, within = divmod(wanted, math.pi / 2)
    return quarter * math.pi / 2 + min(max(within, math.radians(25)), math.radians(65))
