"""Boxes in space, each a row of centre (3), turn (4) and size (3)."""

import math
from itertools import product
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from amble.compiled import inline, kernel
from amble.geometry import Turn, Vector, cross, dot, get3, get4, rotate, sub, times, unrotate

Floats: TypeAlias = NDArray[np.float64]

CENTRE, TURN, SIZE = 0, 3, 7
CORNERS = np.array(list(product((-0.5, 0.5), repeat=3)))  # Corner number = 4 x + 2 y + z.
_TOUCHING_M = 0.001


def corners(centres: Floats, turns: Floats, sizes: Floats) -> Floats:
    """(boxes, 8, 3)"""
    offsets = (sizes[:, None] * CORNERS).T
    turned = rotate(tuple(turns.T), tuple(offsets))
    return np.asarray(centres[:, None] + np.array(turned).T)


def gaps_to(points: Floats, centres: Floats, turns: Floats, sizes: Floats) -> Floats:
    """(frames, boxes): from each frame's point to each box's surface; 0 inside it."""
    local = np.array(unrotate(tuple(turns.T), tuple((points[:, None] - centres).T))).T
    return np.asarray(np.linalg.norm(np.maximum(abs(local) - sizes / 2, 0), axis=-1))


@kernel
def widest_m(points: Floats) -> float:
    """The greatest distance between two of them. SciPy's `pdist` takes 0.15 s to import."""
    most = 0.0
    for second in range(len(points)):
        for first in range(second):
            way = sub(get3(points, second, 0), get3(points, first, 0))
            most = max(most, dot(way, way))
    return math.sqrt(most)


@inline
def reach(turn: Turn, size: Vector, direction: Vector) -> float:
    """How far a box extends from its centre along a unit `direction`."""
    x, y, z = times(unrotate(turn, direction), size)
    return float(abs(x) + abs(y) + abs(z)) / 2


@inline
def _axis(turn: Turn, number: int) -> Vector:
    return rotate(turn, (1.0 * (number == 0), 1.0 * (number == 1), 1.0 * (number == 2)))


@inline
def _apart(boxes: Floats, first: int, second: int) -> bool:
    """Two boxes are apart if and only if one of fifteen axes separates them."""
    one, other = get4(boxes, first, TURN), get4(boxes, second, TURN)
    between = sub(get3(boxes, second, CENTRE), get3(boxes, first, CENTRE))
    for number in range(15):
        if number < 6:
            axis = _axis(one if number < 3 else other, number % 3)
        else:
            axis = cross(_axis(one, number // 3 - 2), _axis(other, number % 3))
        length = math.sqrt(dot(axis, axis))
        room = abs(dot(between, axis)) - reach(one, get3(boxes, first, SIZE), axis)
        room -= reach(other, get3(boxes, second, SIZE), axis)
        if length > 1e-6 and room > -_TOUCHING_M * length:
            return True
    return False


@kernel
def any_overlap(boxes: Floats, parents: NDArray[np.int64]) -> bool:
    """A box may overlap its parent."""
    for second in range(len(boxes)):
        for first in range(second):
            if parents[second] != first and not _apart(boxes, first, second):
                return True
    return False
