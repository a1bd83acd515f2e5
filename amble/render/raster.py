"""Which triangle is nearest at each point of a grid: for the camera, and for the sun."""

import math

import numpy as np
from numpy.typing import NDArray

from amble.compiled import inline, kernel

NOTHING = -1e30


@inline
def triangle(quads: NDArray[np.int64], number: int) -> tuple[int, int, int]:
    """Quad q is triangles 2q (corners 0, 1, 2) and 2q + 1 (corners 0, 2, 3)."""
    quad, half = number >> 1, number & 1
    return quads[quad, 0], quads[quad, 1 + half], quads[quad, 2 + half]


@kernel
def rasterise(
    points: NDArray[np.float64], quads: NDArray[np.int64], width: int, height: int
) -> tuple[NDArray[np.float32], NDArray[np.int32]]:
    """The nearness and number (or -1) of the front triangle at the centre of each cell.

    `points` are (column, row, nearness), with rows running down. Back faces are skipped.
    """
    nearness = np.full((height, width), NOTHING, np.float32)
    seen = np.full((height, width), -1, np.int32)
    for number in range(2 * len(quads)):
        a, b, c = triangle(quads, number)
        xs = (points[a, 0], points[b, 0], points[c, 0])
        ys = (points[a, 1], points[b, 1], points[c, 1])
        area = (xs[1] - xs[0]) * (ys[2] - ys[0]) - (xs[2] - xs[0]) * (ys[1] - ys[0])
        if not area < -1e-9:
            continue
        rise_b, rise_c = points[b, 2] - points[a, 2], points[c, 2] - points[a, 2]
        per_column = (rise_b * (ys[2] - ys[0]) - rise_c * (ys[1] - ys[0])) / area
        per_row = (rise_c * (xs[1] - xs[0]) - rise_b * (xs[2] - xs[0])) / area
        top, bottom = math.ceil(min(ys) - 0.5), math.ceil(max(ys) - 0.5)
        for row in range(max(top, 0), min(bottom, height)):
            y, left, right = row + 0.5, math.inf, -math.inf
            for i, j in ((0, 1), (1, 2), (2, 0)):
                # Always from the upper end, so that two triangles agree on a shared edge.
                upper, lower = (i, j) if ys[i] < ys[j] else (j, i)
                if ys[upper] <= y < ys[lower]:
                    along = (y - ys[upper]) / (ys[lower] - ys[upper])
                    x = xs[upper] + along * (xs[lower] - xs[upper])
                    left, right = min(left, x), max(right, x)
            if left > right:
                continue
            start = points[a, 2] + per_row * (y - ys[0]) + per_column * (0.5 - xs[0])
            first, last = max(math.ceil(left - 0.5), 0), min(math.ceil(right - 0.5), width)
            for column in range(np.uint64(first), np.uint64(max(first, last))):
                here = np.float32(start + per_column * column)
                if here > nearness[row, column]:
                    nearness[row, column], seen[row, column] = here, number
    return nearness, seen
