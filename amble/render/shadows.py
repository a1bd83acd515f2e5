"""What the sun cannot reach: a depth map for the body, and a soft stain for the floor."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import uniform_filter

from amble.compiled import inline
from amble.render.camera import Floats
from amble.render.raster import rasterise

Map = NDArray[np.float32]

_DEPTH_CELLS, _STAIN_CELLS = 384, 256
_CAST, _CONTACT = 0.36, 0.42  # Light lost in the cast shadow, and right under the body.


class SunView(NamedTuple):
    nearness: Map
    points: Floats  # Each vertex in the map: column, row and nearness, all in cells.


class Stain(NamedTuple):
    darkness: Map
    x: float  # Where the map starts on the floor.
    y: float
    cells_per_edge: float


def _fit(points: Floats, cells: int, margin: float) -> tuple[Floats, float]:
    """The corner and scale of a square map over points. Steps in both keep it from shimmering."""
    low, high = points[:, :2].min(axis=0), points[:, :2].max(axis=0)
    scale = cells / 1.25 ** np.ceil(np.log((high - low).max() + 2 * margin) / np.log(1.25))
    return np.append(np.floor((low - margin) * scale) / scale, 0), float(scale)


def sun_view(vertices: Floats, quads: NDArray[np.int64], sun_axes: Floats) -> SunView:
    seen = vertices @ sun_axes.T * [1, 1, -1]
    corner, scale = _fit(seen, _DEPTH_CELLS, margin=0.5)
    points = (seen - corner) * scale
    return SunView(rasterise(points, quads, _DEPTH_CELLS, _DEPTH_CELLS)[0], points)


def _blur(image: NDArray[np.floating], cells: float) -> Map:
    width = 2 * round(cells / 2) + 1
    return np.asarray(uniform_filter(uniform_filter(image, width), width))


def floor_stain(vertices: Floats, quads: NDArray[np.int64], ray: Floats) -> Stain:
    below = vertices * [1, 1, -1]  # Seen from under the floor, so the lowest is the nearest.
    cast = below - np.outer(vertices[:, 2] / ray[2], [ray[0], ray[1], 0])
    corner, scale = _fit(np.vstack([below, cast]), _STAIN_CELLS, margin=2.0)
    covered, underside = (
        rasterise((points - corner) * [scale, scale, 1], quads, _STAIN_CELLS, _STAIN_CELLS)[0]
        for points in (cast, below)
    )
    shadow = _blur((covered > -1e9).astype(np.float32), 0.3 * scale)
    contact = _blur(1 / (1 + 0.6 * np.abs(underside)), 1.3 * scale)
    return Stain(1 - (1 - _CAST * shadow) * (1 - _CONTACT * contact), corner[0], corner[1], scale)


@inline
def darken_line(line: Map, stain: Stain, x: float, y: float, step_x: float, step_y: float) -> None:
    """Fill `line` with the stain's darkness at points from (x, y), a step apart."""
    dark, scale = stain.darkness, stain.cells_per_edge
    line[:] = 0
    for i in range(len(line)):
        u, v = (x + i * step_x - stain.x) * scale - 0.5, (y + i * step_y - stain.y) * scale - 0.5
        if min(u, v) >= 0 and max(u, v) < _STAIN_CELLS - 2:
            left, top = np.uint32(u), np.uint32(v)
            right, low = np.uint32(u + 1), np.uint32(v + 1)
            upper = dark[top, left] + (u - left) * (dark[top, right] - dark[top, left])
            lower = dark[low, left] + (u - left) * (dark[low, right] - dark[low, left])
            line[i] = upper + (v - top) * (lower - upper)


@inline
def sunlight_at(view: SunView, u: float, v: float, nearness: float) -> float:
    """The lit share of the 3x3 cells around a point of the depth map."""
    u, v = min(max(u - 1.5, 0), _DEPTH_CELLS - 4), min(max(v - 1.5, 0), _DEPTH_CELLS - 4)
    column, row, lit = np.uint32(u), np.uint32(v), 0.0  # Unsigned indices need no wrapping.
    across, down = (1 + column - u, 1.0, 1.0, u - column), (1 + row - v, 1.0, 1.0, v - row)
    for j in range(4):
        for i in range(4):
            lit += (
                across[i]
                * down[j]
                * (view.nearness[np.uint32(row + j), np.uint32(column + i)] < nearness)
            )
    return lit / 9
