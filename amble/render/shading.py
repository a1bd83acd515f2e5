"""Colouring the body's pixels: sun, sky, its own shadow, and a seam around each face."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from amble.compiled import inline, kernel
from amble.render.camera import Floats
from amble.render.raster import triangle
from amble.render.shadows import SunView, sunlight_at

SAMPLES = 3  # To a pixel's side. Each triangle that they meet is shaded once.
_SEAM_WIDTH, _SEAM_SHADE = 0.035, 0.2


class Faces(NamedTuple):
    quads: NDArray[np.int64]
    points: Floats  # (vertices, 3): column and row in samples, and 1 / depth.
    ambient: Floats  # (quads, 4): light from the sky at each corner.
    direct: Floats  # (quads,): light from the sun, where it reaches.
    gloss: Floats  # (quads,)
    colours: Floats  # (quads, 3)
    shadow_bias: Floats  # (quads,)


@inline
def _seam(across: float, pixel: float) -> float:
    """The share of a pixel that the seams at 0 and 1 cover."""
    inside = (min(across, 1 - across) - _SEAM_WIDTH) / pixel
    return min(max(0.5 - inside, 0.0), 1.0, 4 * _SEAM_WIDTH / pixel)


@inline
def _shade(faces: Faces, sun: SunView, number: int, x: float, y: float) -> tuple[float, float]:
    """How brightly a triangle is lit at a point of the picture, and its white highlight."""
    a, b, c = triangle(faces.quads, number)
    quad, half, points = number >> 1, number & 1, faces.points
    bx, by = points[b, 0] - points[a, 0], points[b, 1] - points[a, 1]
    cx, cy = points[c, 0] - points[a, 0], points[c, 1] - points[a, 1]
    x, y, per_area = x - points[a, 0], y - points[a, 1], 1 / (bx * cy - cx * by)
    at_b, at_c = (x * cy - y * cx) * per_area, (y * bx - x * by) * per_area
    at_a = max(1 - at_b - at_c, 0.0) * points[a, 2]
    at_b, at_c = max(at_b, 0.0) * points[b, 2], max(at_c, 0.0) * points[c, 2]
    whole = 1 / (at_a + at_b + at_c)
    at_a, at_b, at_c = at_a * whole, at_b * whole, at_c * whole

    sky = faces.ambient
    light = at_a * sky[quad, 0] + at_b * sky[quad, 1 + half] + at_c * sky[quad, 2 + half]
    lit, spot = 0.0, sun.points
    if faces.direct[quad] > 0:
        lit = sunlight_at(
            sun,
            at_a * spot[a, 0] + at_b * spot[b, 0] + at_c * spot[c, 0],
            at_a * spot[a, 1] + at_b * spot[b, 1] + at_c * spot[c, 1],
            at_a * spot[a, 2] + at_b * spot[b, 2] + at_c * spot[c, 2] + faces.shadow_bias[quad],
        )
    # The quad's own coordinates are 1 - at_a, and the weight of its corner 2.
    pixel = SAMPLES * abs(per_area) * 0.8
    side = (abs(cx) + abs(cy), at_b) if half else (abs(bx) + abs(by), at_c)
    seam = max(_seam(at_a, pixel * (abs(bx - cx) + abs(by - cy))), _seam(side[1], pixel * side[0]))
    return (light + lit * faces.direct[quad]) * (1 - _SEAM_SHADE * seam), lit * faces.gloss[quad]


@kernel
def draw_faces(
    image: NDArray[np.uint8],
    left: int,
    top: int,
    seen: NDArray[np.int32],
    faces: Faces,
    sun: SunView,
) -> None:
    """Blend the triangles in `seen` over the part of `image` that starts at `left`, `top`."""
    for row in range(seen.shape[0] // SAMPLES):
        for column in range(seen.shape[1] // SAMPLES):
            x, y = (column + 0.5) * SAMPLES, (row + 0.5) * SAMPLES
            red = green = blue = light = gloss = 0.0
            covered, shaded = 0, -1
            for j in range(row * SAMPLES, (row + 1) * SAMPLES):
                for i in range(column * SAMPLES, (column + 1) * SAMPLES):
                    number = seen[np.uint64(j), np.uint64(i)]
                    if number < 0:
                        continue
                    if number != shaded:
                        (light, gloss), shaded = _shade(faces, sun, number, x, y), number
                    red += faces.colours[number >> 1, 0] * light + gloss
                    green += faces.colours[number >> 1, 1] * light + gloss
                    blue += faces.colours[number >> 1, 2] * light + gloss
                    covered += 1
            if covered:
                for channel, total in enumerate((red, green, blue)):
                    behind = image[top + row, left + column, channel] * (SAMPLES**2 - covered)
                    value = (255 * min(total, covered) + behind) * (1 / SAMPLES**2)
                    image[top + row, left + column, channel] = int(value + 0.5)
