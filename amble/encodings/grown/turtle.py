"""A turtle reads a string, and lays voxels along its path."""

import math
from typing import NamedTuple

import numpy as np

from amble.creatures.spaces import Array
from amble.creatures.voxel import Material

FORWARD, PUSH, POP = "F", "[", "]"
MATERIALS = {
    "s": Material.SOFT,
    "h": Material.HARD,
    "m": Material.MUSCLE,
    "c": Material.COUNTER_MUSCLE,
}
# The two of its axes (ahead, left, up) that each turn mixes: the first swings toward the second.
TURNS = {"+": (0, 1), "-": (1, 0), "^": (0, 2), "&": (2, 0), "/": (1, 2), "\\": (2, 1)}
GIRTHS = {"#": 1.2, "!": 1 / 1.2}

_DABS = np.arange(1, 5)[:, None, None] / 4  # Where along a stroke the brush comes down.
_THINNEST = 0.87  # In voxels: a brush that reaches the nearest cell's centre from anywhere.


class Pen(NamedTuple):
    """Lengths are in half sides of the grid."""

    angle: float
    stride: float
    girth: float


def strokes(word: str, pen: Pen) -> Array:
    """[stroke, 8]: its start and its end, the brush's radius, and its material.

    The turtle sets out along +x from the centre, laying muscle, and slides along any wall it meets.
    """
    cos, sin = math.cos(pen.angle), math.sin(pen.angle)
    place, axes = [0.0] * 3, np.eye(3).tolist()
    girth, material = pen.girth, Material.MUSCLE
    laid, stack = [(*place, *place, girth, material)], []
    for symbol in word:
        if symbol == FORWARD:
            start, (x, y, z), (u, v, w) = place, place, axes[0]
            ahead = x + pen.stride * u, y + pen.stride * v, z + pen.stride * w
            place = [at if -1 < at < 1 else math.copysign(1, at) for at in ahead]
            laid.append((*start, *place, girth, material))
        elif symbol in TURNS:
            (first, second), axes = TURNS[symbol], axes.copy()
            (x, y, z), (u, v, w) = axes[first], axes[second]
            axes[first] = [cos * x + sin * u, cos * y + sin * v, cos * z + sin * w]
            axes[second] = [cos * u - sin * x, cos * v - sin * y, cos * w - sin * z]
        elif symbol == PUSH:
            stack.append((place, axes, girth, material))
        elif symbol == POP:
            place, axes, girth, material = stack.pop()
        else:
            girth = min(max(girth * GIRTHS.get(symbol, 1), pen.girth / 2), pen.girth * 2)
            material = MATERIALS.get(symbol, material)
    return np.array(laid)


def painted(laid: Array, size: int) -> Array:
    """[x, y, z] of materials. A cell belongs to the stroke whose surface it lies deepest under."""
    start, end = laid[:, :3], laid[:, 3:6]
    dabs = ((start + _DABS * (end - start)).reshape(-1, 3) + 1) * size / 2 - 0.5
    radii = np.tile(np.maximum(laid[:, 6] * size / 2, _THINNEST), len(_DABS))
    x, y, z = np.square(np.arange(size)[:, None] - dabs.T[:, None]).astype(np.float32, order="C")
    across = (y[:, None] + z).reshape(size**2, -1) - np.square(radii, dtype=np.float32)
    materials, body = np.tile(laid[:, 7], len(_DABS)), np.zeros((size, size**2), np.int8)
    outside, cells = np.empty_like(across), np.arange(size**2)
    for layer, along in zip(body, x, strict=True):
        np.add(across, along, out=outside)
        nearest = outside.argmin(axis=1)
        layer[:] = materials[nearest] * (outside[cells, nearest] <= 0)
    return body.reshape(size, size, size)
