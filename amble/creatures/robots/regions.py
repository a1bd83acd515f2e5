"""The regions of a .vxa that hold voxels still or push them."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

import numpy as np

from amble.creatures.robots.design import Design
from amble.creatures.robots.tags import integer, number

_LISTS = {
    "Boundary_Conditions": "NumBCs",
    "Fixed_Regions": "NumFixed",
    "Forced_Regions": "NumForced",
}
_BOX, _MOST_MEASURED = 0, 100


def _may_hold_a_voxel(region: Element, design: Design) -> bool:
    """A box is given in shares of the grid, and holds what it overlaps."""
    if integer(region, "PrimType") != _BOX:
        return True
    overlaps = []
    for axis, side in zip("XYZ", design.grid.shape, strict=True):
        start, edges = number(region, axis), np.arange(side + 1) / side
        overlaps.append((edges[1:] > start) & (edges[:-1] < start + number(region, f"d{axis}")))
    return bool(design.grid[np.ix_(*overlaps)].any())


def regions_in_effect(design: Design) -> Iterator[str]:
    for tag, count in _LISTS.items():
        wanted = max(integer(design.root, f"Environment/{tag}/{count}"), 0)
        regions = design.root.findall(f"Environment/{tag}/FRegion")[:wanted]
        if len(regions) < wanted or wanted > _MOST_MEASURED:
            yield f"fixed regions or forced regions ({tag})"
            continue
        for region in regions:
            loads = (number(region, kind + axis) for kind in ("Force", "Torque") for axis in "XYZ")
            fixed = integer(region, "DofFixed", integer(region, "Fixed"))
            if (fixed or any(loads)) and _may_hold_a_voxel(region, design):
                yield f"{'fixed' if fixed else 'forced'} regions ({tag})"
