"""Terrain, drawn from the physics' own ground by a ray for each pixel, and four along its edges."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from amble.compiled import inline, kernel
from amble.geometry import Value, Vector, add, dot, scale
from amble.physics.voxel.algebra import HALF, ONE, ZERO, at_least, at_most, floor
from amble.physics.voxel.ground import ROUGH, SLOPE, Ground, touch_terrain
from amble.physics.voxel.lanes import WIDTH, load_lanes, store_lanes
from amble.render.camera import Camera
from amble.render.floor import CONTRAST, LAND, SHADOW_TINT, TILE_EDGES, clearness, stripes
from amble.render.rays import FARTHEST, Lens, Rays, lens_of, meet, ray_through, size
from amble.render.shading import SAMPLES
from amble.render.shadows import Drape, Map, darkness_at

# The fields of a ray. The first three are given, and its depth is where it starts.
_COLUMN, _ROW, _DEPTH, _X, _Y, _Z, _TONE, _DARK, _CLEAR, _UP, _SANDY, _RED = range(12)
_FIELDS = _RED + 3
_CLEAR_STEPS = 1024
_CLEARNESS = clearness(np.linspace(0, FARTHEST, _CLEAR_STEPS + 1)).astype(np.float32)
_CLEARNESS[-1] = 0
_HAZE, _TILE, _TINT, _SAND = map(tuple, np.array([*LAND, SHADOW_TINT, (222, 206, 178)], np.float32))
_PER_TILE, _SPREAD, _SMALL = (np.float32(each) for each in (1 / TILE_EDGES, 0.6, 1e-3))
# The light that ground loses by facing from the sun, by being steep, and in a wall's shadow.
_AVERTED, _STEEP, _IN_THE_LEE = (np.float32(each) for each in (0.3, 0.12, 0.22))
_LEE_EDGES, _BRIGHTEST = np.float32(0.9), np.float32(1.11)
_JUMP_PIXELS, _CREASE = 25, 0.25  # Between neighbours at an edge: in depth, and in the normal's z.
_HAZY = 0.3  # Edges less clear than this need no smoothing.
_QUARTERS = np.array([(0.375, 0.875, 0.125, 0.625), (0.125, 0.375, 0.625, 0.875)])  # Across, down.
_NEAREST_QUARTER = np.array([(0, 0, 1), (2, 0, 1), (2, 3, 3)])  # To each of the body's samples.


class _Bands(NamedTuple):
    """Height shows as colour, in waves from the floor's grey to sand and back. Walls are sand."""

    per_edge: Value
    at_zero: Value


def _bands(ground: Ground) -> _Bands:
    """Sand marks the crests of rough ground, the tops of rings, and every other step."""
    per_height, at_zero = {SLOPE: (0, 0), ROUGH: (0.25, 0.25)}.get(ground.kind, (0.5, 0))
    return _Bands(np.float32(per_height / (ground.height or np.inf)), np.float32(at_zero))


class Depths(NamedTuple):
    """How far off the ground is."""

    pixels: Map  # (height, width); infinite at the edges.
    edges: NDArray[np.int64]  # (2, edges): columns and rows.
    quarters: Map  # (edges, 4)
    slack: float  # The share of its depth by which ground must be nearer, to hide the body.


@inline
def _chequer(lens: Lens, ray: Vector, depth: Value, normal: Vector, at: Vector, axis: int) -> Value:
    """Stripes along one axis, blurred by the pixel's footprint on the ground."""
    slant = ray[axis] / at_most(dot(normal, ray), -_SMALL)
    across, down = (
        lens.right[axis] - slant * dot(normal, lens.right),
        lens.down[axis] - slant * dot(normal, lens.down),
    )
    blur = _SPREAD * _PER_TILE * depth * (size(across) + size(down)) + _SMALL * _SMALL
    pairs = at[axis] * _PER_TILE * HALF
    return stripes((pairs - floor(pairs)) / HALF, blur)


@kernel
def _trace(rays: Rays, ground: Ground, bands: _Bands, lens: Lens, drape: Drape) -> None:
    """Fill in the rays' depths and colours. There is a multiple of WIDTH of them."""
    for i in range(0, rays.shape[1], WIDTH):
        ray = ray_through(lens, load_lanes(rays, _COLUMN, i), load_lanes(rays, _ROW, i))
        depth, normal = meet(ground, lens, ray, load_lanes(rays, _DEPTH, i))
        at = add(lens.eye, scale(ray, depth))
        tiles = _chequer(lens, ray, depth, normal, at, 0) * _chequer(
            lens, ray, depth, normal, at, 1
        )
        sun = at_least(dot(normal, lens.to_sun), ZERO)
        # Toward the sun, open ground falls away as its tangent plane does. A wall does not.
        room = touch_terrain(ground, add(at, scale(lens.to_sun, _LEE_EDGES)))[0] / _LEE_EDGES
        lee = at_most(at_least(sun - room, ZERO) / lens.to_sun[2], ONE) * normal[2]
        shade = _AVERTED * (lens.to_sun[2] - sun) + _STEEP * (ONE - normal[2]) + _IN_THE_LEE * lee
        band = at[2] * bands.per_edge + bands.at_zero
        sandy = at_least(size(band - floor(band + HALF)) / HALF, ONE - normal[2])
        store_lanes(rays, _DEPTH, i, depth)
        store_lanes(rays, _X, i, at[0])
        store_lanes(rays, _Y, i, at[1])
        store_lanes(rays, _Z, i, at[2])
        store_lanes(rays, _TONE, i, ONE + CONTRAST * tiles * normal[2])
        store_lanes(rays, _SANDY, i, sandy)
        store_lanes(rays, _DARK, i, shade)
        store_lanes(rays, _UP, i, normal[2])
    steps = _CLEAR_STEPS / lens.farthest
    for i in range(rays.shape[1]):
        rays[_CLEAR, i] = _CLEARNESS[min(np.uint32(rays[_DEPTH, i] * steps + 0.5), _CLEAR_STEPS)]
        body = darkness_at(drape, rays[_X, i], rays[_Y, i], rays[_Z, i])
        rays[_DARK, i] += body * (ONE - rays[_DARK, i])
    for i in range(0, rays.shape[1], WIDTH):
        tone, dark = load_lanes(rays, _TONE, i), load_lanes(rays, _DARK, i)
        for channel in range(3):
            colour = _TILE[channel] + load_lanes(rays, _SANDY, i) * (
                _SAND[channel] - _TILE[channel]
            )
            lit = colour * at_most(tone * (ONE - _TINT[channel] * dark), _BRIGHTEST)
            level = _HAZE[channel] + load_lanes(rays, _CLEAR, i) * (lit - _HAZE[channel])
            store_lanes(rays, _RED + channel, i, level + HALF)


@kernel
def _sweep(
    image: NDArray[np.uint8],
    depths: Map,
    edges: NDArray[np.bool_],
    rays: Rays,
    ground: Ground,
    bands: _Bands,
    lens: Lens,
    drape: Drape,
) -> None:
    """Going up the picture the ground recedes, so a ray starts where those under it ended."""
    height, width = depths.shape
    up_below, jump = rays[_UP].copy(), np.float32(1 + _JUMP_PIXELS * lens.pixel)
    for row in range(height - 1, -1, -1):
        rays[_ROW] = row + 0.5
        _trace(rays, ground, bands, lens, drape)
        line, depth, up = image[row].reshape(-1), depths[row], rays[_UP]
        for i in range(width):
            line[3 * i] = np.int32(rays[_RED, i])
            line[3 * i + 1] = np.int32(rays[_RED + 1, i])
            line[3 * i + 2] = np.int32(rays[_RED + 2, i])
            depth[i] = rays[_DEPTH, i]
        below = min(row + 1, height - 1)
        for i in range(width):
            left, right = max(i - 1, 0), min(i + 1, width - 1)
            rays[_DEPTH, i] = nearest = min(depth[left], depth[i], depth[right])
            crease, up_below[i] = abs(up[i] - up_below[i]), up[i]
            if rays[_CLEAR, i] < _HAZY:
                continue
            if depth[i] > jump * nearest or abs(up[i] - up[left]) > _CREASE:
                edges[row, left] = edges[row, i] = edges[row, right] = True
            if depth[i] > jump * depths[below, i] or crease > _CREASE:
                edges[row, i] = edges[below, i] = True


def _rays(columns: Value, rows: Value, depths: Value) -> Rays:
    """Filled out to a multiple of WIDTH with copies of the last."""
    given = np.reshape(np.broadcast_arrays(columns, rows, depths), (3, -1))
    rays = np.zeros((_FIELDS, -(-given.shape[1] // WIDTH) * WIDTH), np.float32)
    rays[:3, : given.shape[1]], rays[:3, given.shape[1] :] = given, given[:, -1:]
    return rays


def draw_terrain(image: NDArray[np.uint8], camera: Camera, ground: Ground, drape: Drape) -> Depths:
    height, width, _ = image.shape
    setting = ground, _bands(ground), lens_of(camera, width, height), drape
    depths, on_edge = np.empty((height, width), np.float32), np.zeros((height, width), bool)
    _sweep(image, depths, on_edge, _rays(np.arange(width) + 0.5, 0, 0), *setting)
    rows, columns = np.divmod(np.flatnonzero(on_edge), width)
    below = np.minimum(rows + 1, height - 1)
    starts = np.min([depths[below, np.clip(columns + i, 0, width - 1)] for i in (-1, 0, 1)], axis=0)
    rays = _rays(columns[:, None] + _QUARTERS[0], rows[:, None] + _QUARTERS[1], starts[:, None])
    _trace(rays, *setting)
    quarters = rays[:, : 4 * len(rows)].reshape(_FIELDS, len(rows), 4)
    image[rows, columns] = (quarters[_RED:] @ np.full(4, 0.25, np.float32)).T
    depths[rows, columns] = np.inf
    return Depths(depths, np.array([columns, rows]), quarters[_DEPTH], 3 / camera.focal)


@kernel
def _hide_in_pixels(seen: NDArray[np.int32], nearness: Map, limits: Map) -> None:
    for row in range(seen.shape[0]):
        for column in range(seen.shape[1]):
            if seen[row, column] >= 0:
                pixel = np.uint32(row) // SAMPLES, np.uint32(column) // SAMPLES
                if nearness[row, column] < limits[pixel]:
                    seen[row, column] = -1


def hide(seen: NDArray[np.int32], nearness: Map, left: int, top: int, depths: Depths) -> None:
    """Rub out the body's samples that the ground is in front of. They start at `left`, `top`."""
    height, width = seen.shape[0] // SAMPLES, seen.shape[1] // SAMPLES
    near = np.float32(1 - depths.slack)
    _hide_in_pixels(seen, nearness, near / depths.pixels[top : top + height, left : left + width])
    columns, rows = depths.edges - [[left], [top]]
    within = (columns >= 0) & (columns < width) & (rows >= 0) & (rows < height)
    blocks, at = (height, SAMPLES, width, SAMPLES), np.s_[rows[within], :, columns[within]]
    hidden = nearness.reshape(blocks)[at] < near / depths.quarters[within][:, _NEAREST_QUARTER]
    seen.reshape(blocks)[at] = np.where(hidden, -1, seen.reshape(blocks)[at])
