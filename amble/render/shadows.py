"""What the sun cannot reach: a depth map for the body, and a soft stain for the ground."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import uniform_filter

from amble.compiled import inline
from amble.geometry import Value
from amble.physics.voxel.ground import Ground, height_at
from amble.render.camera import Floats
from amble.render.raster import rasterise

Map = NDArray[np.float32]

_DEPTH_CELLS, _STAIN_CELLS = 384, 256
_CAST, _CONTACT = 0.36, 0.42  # Light lost in the cast shadow, and right under the body.
_REACH = 0.7  # Edges above the body's underside at which its shadow still falls, on a wall.
_PENUMBRA, _FAINT = 0.3, 1e-3


class SunView(NamedTuple):
    nearness: Map
    points: Floats  # Each vertex in the map: column, row and nearness, all in cells.


class Stain(NamedTuple):
    darkness: Map
    x: float  # Where the map starts on the floor.
    y: float
    cells_per_edge: float


class Drape(NamedTuple):
    """A stain for terrain. The cast shadow is mapped where it would fall on a floor at `level`."""

    cast: Map
    underside: Map  # How high the body is that casts it, above that level.
    contact: Map
    x: float
    y: float
    level: float
    cells_per_edge: float
    drift: tuple[float, float]  # Of the sun's rays, for each edge that they fall.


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


def _from_below(
    vertices: Floats, heights: Floats, quads: NDArray[np.int64], ray: Floats
) -> tuple[Map, Map, Map, Floats, float]:
    """Maps on z = 0 of the cast shadow, the depth of what casts it, and the closeness of the body.

    Then the maps' corner and scale. `heights` are those of the vertices over the ground.
    """
    below = vertices * [1, 1, -1]  # Seen from under the floor, so the lowest is the nearest.
    cast = below - np.outer(vertices[:, 2] / ray[2], [ray[0], ray[1], 0])
    below[:, 2] = -heights
    corner, scale = _fit(np.vstack([below, cast]), _STAIN_CELLS, margin=2.0)
    covered, underside = (
        rasterise((points - corner) * [scale, scale, 1], quads, _STAIN_CELLS, _STAIN_CELLS)[0]
        for points in (cast, below)
    )
    shadow = _blur((covered > -1e9).astype(np.float32), _PENUMBRA * scale)
    contact = _blur(1 / (1 + 0.6 * np.abs(underside)), 1.3 * scale)
    return shadow, covered, contact, corner, scale


@inline
def _darkness(cast: Value, contact: Value) -> Value:
    return 1 - (1 - _CAST * cast) * (1 - _CONTACT * contact)


def floor_stain(vertices: Floats, quads: NDArray[np.int64], ray: Floats) -> Stain:
    cast, _, contact, corner, scale = _from_below(vertices, vertices[:, 2], quads, ray)
    return Stain(_darkness(cast, contact), corner[0], corner[1], scale)


def drape_of(vertices: Floats, quads: NDArray[np.int64], ray: Floats, ground: Ground) -> Drape:
    under = height_at(ground, vertices[:, 0], vertices[:, 1])
    level = float(under.mean())
    lowered, heights = vertices - [0, 0, level], vertices[:, 2] - under
    cast, depth, contact, (x, y, _), scale = _from_below(lowered, heights, quads, ray)
    underside = _blur(np.where(depth > -1e9, -depth, 0), _PENUMBRA * scale)
    underside /= np.maximum(cast, 1e-4)
    drift = -ray[0] / ray[2], -ray[1] / ray[2]
    return Drape(cast, underside, contact, x, y, level, scale, drift)


@inline
def _is_mapped(u: float, v: float) -> bool:
    return min(u, v) >= 0 and max(u, v) < _STAIN_CELLS - 2


@inline
def _between_cells(cells: Map, u: float, v: float) -> float:
    left, top = np.uint32(u), np.uint32(v)
    right, low = np.uint32(u + 1), np.uint32(v + 1)
    upper = cells[top, left] + (u - left) * (cells[top, right] - cells[top, left])
    lower = cells[low, left] + (u - left) * (cells[low, right] - cells[low, left])
    return float(upper + (v - top) * (lower - upper))


@inline
def darken_line(line: Map, stain: Stain, x: float, y: float, step_x: float, step_y: float) -> None:
    """Fill `line` with the stain's darkness at points from (x, y), a step apart."""
    scale = stain.cells_per_edge
    line[:] = 0
    for i in range(len(line)):
        u, v = (x + i * step_x - stain.x) * scale - 0.5, (y + i * step_y - stain.y) * scale - 0.5
        if _is_mapped(u, v):
            line[i] = _between_cells(stain.darkness, u, v)


@inline
def darkness_at(drape: Drape, x: float, y: float, z: float) -> float:
    scale, height, cast, contact = drape.cells_per_edge, z - drape.level, 0.0, 0.0
    u, v = (x - drape.x) * scale - 0.5, (y - drape.y) * scale - 0.5
    if _is_mapped(u, v) and drape.contact[np.uint32(v), np.uint32(u)] > _FAINT:
        contact = _between_cells(drape.contact, u, v)
    u, v = u + height * scale * drape.drift[0], v + height * scale * drape.drift[1]
    if _is_mapped(u, v) and drape.cast[np.uint32(v), np.uint32(u)] > _FAINT:
        beneath = drape.underside[np.uint32(v), np.uint32(u)] + _REACH - height
        cast = _between_cells(drape.cast, u, v) * min(max(4 * beneath, 0.0), 1.0)
    return float(_darkness(cast, contact))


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
