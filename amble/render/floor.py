"""The chequered floor, fading into haze."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from amble.compiled import inline, kernel
from amble.geometry import Value
from amble.physics.voxel.algebra import HALF, ONE, floor
from amble.render.camera import Camera
from amble.render.rays import size
from amble.render.shadows import Stain, darken_line

TILE_EDGES = 5
HAZE = (240.0, 243.0, 248.0)
CONTRAST = np.float32(0.065)
SHADOW_TINT = (1.0, 0.96, 0.86)  # Shadows keep some blue from the sky.
_Channel = tuple[np.float32, np.float32, np.float32]


class Palette(NamedTuple):
    haze: tuple[float, float, float]
    tile: tuple[float, float, float]


LAND = Palette(HAZE, (214.0, 220.0, 229.0))
WATER = Palette((168.0, 216.0, 236.0), (112.0, 178.0, 210.0))


@inline
def stripes(place: Value, blur: Value) -> Value:
    """A square wave of +-1 that flips at whole numbers, averaged over `blur` either side."""
    before, after = (place - blur) * HALF, (place + blur) * HALF
    rise = size(before - floor(before) - HALF) - size(after - floor(after) - HALF)
    return rise / blur


@inline
def clearness(depth: Value) -> Value:
    """The share of a colour that the haze leaves, at a multiple of the subject's distance."""
    return np.exp(-((np.maximum(depth - 0.9, 0.0) / 1.7) ** 1.5))


@inline
def _channel(palette: Palette, channel: int, clear: float) -> _Channel:
    """What haze adds to a colour, what a tile adds, and how much of that a shadow takes."""
    haze = np.float32(palette.haze[channel] * (1 - clear) + 0.5)
    return haze, np.float32(palette.tile[channel] * clear), np.float32(SHADOW_TINT[channel])


@inline
def _level(channel: _Channel, tone: np.float32, dark: np.float32) -> np.int32:
    haze, tile, tint = channel
    return np.int32(haze + tile * tone * (ONE - tint * dark))


@kernel
def draw_floor(image: NDArray[np.uint8], camera: Camera, stain: Stain, palette: Palette) -> None:
    """The camera does not roll, so each row of pixels is a straight line on the floor."""
    height, width, _ = image.shape
    (right, down, forward), eye = camera.axes, camera.eye
    tone, dark = np.empty(width, np.float32), np.empty(width, np.float32)
    for row in range(height):
        lean = (row + 0.5 - height / 2) / camera.focal
        drop = max(-forward[2] - lean * down[2], 1e-4)
        depth = eye[2] / drop
        pixel = depth / camera.focal
        ahead_x, ahead_y = forward[0] + lean * down[0], forward[1] + lean * down[1]
        step_x, step_y = right[0] * pixel, right[1] * pixel
        x = eye[0] + depth * ahead_x + (0.5 - width / 2) * step_x
        y = eye[1] + depth * ahead_y + (0.5 - width / 2) * step_y
        # Half of a pixel's footprint on the floor, in tiles.
        blur_x = np.float32(0.6 * (abs(step_x) + pixel / drop * abs(right[1])) / TILE_EDGES)
        blur_y = np.float32(0.6 * (abs(step_y) + pixel / drop * abs(right[0])) / TILE_EDGES)
        tile_x, tile_y = np.float32(x / TILE_EDGES % 2), np.float32(y / TILE_EDGES % 2)
        per_x, per_y = np.float32(step_x / TILE_EDGES), np.float32(step_y / TILE_EDGES)
        for column in range(width):
            along = np.float32(column)
            chequer = stripes(tile_x + along * per_x, blur_x) * stripes(
                tile_y + along * per_y, blur_y
            )
            tone[column] = ONE + CONTRAST * chequer
        darken_line(dark, stain, x, y, step_x, step_y)
        clear = clearness(depth / camera.distance)
        line = image[row].reshape(-1)
        red, green, blue = (
            _channel(palette, 0, clear),
            _channel(palette, 1, clear),
            _channel(palette, 2, clear),
        )
        for column in range(width):
            line[3 * column] = _level(red, tone[column], dark[column])
            line[3 * column + 1] = _level(green, tone[column], dark[column])
            line[3 * column + 2] = _level(blue, tone[column], dark[column])
