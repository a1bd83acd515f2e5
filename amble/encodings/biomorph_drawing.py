"""A biomorph as Dawkins drew it: upright, on paper."""

import numpy as np

from amble.encodings.biomorphs import COLOUR_STEPS, Genes, tree_of

_LEAST_VIEW = 40  # A smaller tree is not blown up, so a dot can be seen to grow.
_MARGIN, _PEN = 1.1, 1 / 170  # In views.
_BRIGHTEST = 200  # Of 255, so that no colour is lost on white.
_ROUNDNESS = 0.2  # An oval's or a rectangle's half width, as a share of its length.


def _outline(start: complex, end: complex, primitive: str) -> str:
    """SVG path data. A tree's real axis points up the page."""

    def at(*points: complex) -> str:
        return " ".join(f"{point.imag:z.2f},{-point.real:z.2f}" for point in points)

    branch = end - start
    if primitive.endswith("oval"):
        tilt = np.degrees(np.angle(branch)) - 90
        arc = f"A{abs(branch) / 2:.2f},{abs(branch) * _ROUNDNESS:.2f} {tilt:z.0f} 0 0 "
        return f"M{at(start)}{arc}{at(end)}{arc}{at(start)}Z"
    if primitive.endswith("rectangle"):
        side = 1j * _ROUNDNESS * branch
        return f"M{at(start + side, end + side, end - side, start - side)}Z"
    return f"M{at(start, end)}"


def to_svg(genome: Genes) -> str:
    """Two genomes whose branches coincide give the same text."""
    tree = tree_of(genome)
    points = np.concatenate([tree.starts, tree.ends])
    middle = (points.real.min() + points.real.max()) / 2
    girth = 2 * _ROUNDNESS * abs(tree.ends - tree.starts).max() * (tree.primitive != "line")
    width, height = _MARGIN * np.maximum(np.ptp([points.imag, points.real], 1) + girth, _LEAST_VIEW)
    branches = zip(tree.starts.tolist(), tree.ends.tolist(), strict=True)
    outlines = {_outline(start, end, tree.primitive) for start, end in branches if start != end}
    ink = "#" + bytes(_BRIGHTEST * shade // COLOUR_STEPS for shade in tree.colour).hex()
    fill = f'fill="{ink}" fill-opacity="0.45"' if "filled" in tree.primitive else 'fill="none"'
    paths = "".join(f'<path d="{outline}"/>' for outline in sorted(outlines) or ["M0,0 0,0"])
    box = f"{-width / 2:.2f} {-middle - height / 2:.2f} {width:.2f} {height:.2f}"
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="{box}">'
        f'<g {fill} stroke="{ink}" stroke-width="{max(width, height) * _PEN:.2f}" '
        f'stroke-linecap="round" stroke-linejoin="round">{paths}</g></svg>\n'
    )
