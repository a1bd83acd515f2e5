"""Soft dots: the light, and the specks that show movement through water."""

import numpy as np
from numpy.typing import NDArray

from amble.compiled import kernel
from amble.render.camera import Camera, Floats

_SPECKS = np.random.default_rng(0).random((220, 3))
_SPECK_EDGES, _FIELD_EDGES = 0.08, 36.0
_WHITE = (255.0, 255.0, 255.0)
_GLOW = ((2.6, 0.55, (255.0, 205.0, 70.0)), (0.9, 3.0, (255.0, 190.0, 40.0)), (0.6, 3.0, _WHITE))


@kernel
def _dab(image: NDArray[np.uint8], dots: Floats, colour: tuple[float, float, float]) -> None:
    """Each dot is a column, a row, a radius and an opacity at its middle."""
    for dot in range(len(dots)):
        x, y, radius, opacity = dots[dot, 0], dots[dot, 1], dots[dot, 2], dots[dot, 3]
        for row in range(max(int(y - radius), 0), min(int(y + radius) + 1, image.shape[0])):
            for column in range(max(int(x - radius), 0), min(int(x + radius) + 1, image.shape[1])):
                inside = max(1 - ((column + 0.5 - x) ** 2 + (row + 0.5 - y) ** 2) / radius**2, 0)
                cover = min(opacity * inside**2, 1)
                for channel in range(3):
                    behind = image[row, column, channel]
                    image[row, column, channel] = behind + cover * (colour[channel] - behind)


def _dots(camera: Camera, image: NDArray[np.uint8], points: Floats, radius: float) -> Floats:
    x, y, near = camera.project(points, image.shape[1], image.shape[0]).T
    return np.stack([x, y, np.maximum(radius * camera.focal * near, 1), np.ones_like(x)], axis=1)


def draw_specks(image: NDArray[np.uint8], camera: Camera) -> None:
    """They stay where they are, in a pattern that repeats, and fade far from the subject."""
    subject = camera.eye + camera.distance * camera.axes[2]
    field = max(_FIELD_EDGES, image.shape[1] * camera.distance / camera.focal)
    offsets = (_SPECKS - subject / field) % 1 - 0.5
    points = subject + field * offsets
    dots = _dots(camera, image, points, _SPECK_EDGES)
    dots[:, 3] = 1.6 - 3.2 * abs(offsets).max(axis=1)
    ahead = (points - camera.eye) @ camera.axes[2] > 0.3 * camera.distance
    _dab(image, dots[ahead & (points[:, 2] > 0)], _WHITE)


def draw_light(image: NDArray[np.uint8], camera: Camera, light: Floats) -> None:
    """One that is out of sight is drawn at the picture's edge, on its own side."""
    x, y, depth = camera.axes @ (light - camera.eye)
    half = np.array(image.shape[1::-1]) / 2
    depth = max(depth, *(camera.focal * np.abs([x, y]) / (0.94 * half)), 0.3 * camera.distance)
    scale = camera.focal / min(depth, 2 * camera.distance)
    place = half + camera.focal / depth * np.array([x, y])
    for radius, opacity, colour in _GLOW:
        _dab(image, np.array([[*place, radius * scale, opacity]]), colour)
