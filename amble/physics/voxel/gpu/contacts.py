"""Self-collision on a GPU. It finds the CPU's pairs, but each voxel lists and sums its own.

Nothing is added atomically, so a trial repeats exactly. The search runs between steps, when
the OWN and HANDED rows are free to hold its boxes and points.
"""

import numpy as np
from numpy.typing import NDArray

from amble.compiled import inline
from amble.geometry import add, dot, sub
from amble.physics.voxel import layout as at
from amble.physics.voxel.algebra import HALF, ZERO, sqrt
from amble.physics.voxel.collisions import SLACK, may_touch, push_between, touching
from amble.physics.voxel.gpu.batch import PARTNERS
from amble.physics.voxel.kinship import Kin
from amble.physics.voxel.lanes import WIDTH
from amble.physics.voxel.layout import Indices, Table, read3, store3
from amble.physics.voxel.model import ENVELOPE

MAX_PARTNERS = 32  # More than spheres can pack, so only a blow-up fills a list.
_POINT, _REACH, _LOW, _HIGH = at.HANDED, at.HANDED + 3, at.OWN, at.OWN + 3
Partners = NDArray[np.uint32]  # (voxels, MAX_PARTNERS)


@inline
def place_point(table: Table, outer: Indices, i: int, steps: int) -> None:
    """A sphere that the i-th surface voxel will not leave within `steps`."""
    voxel = outer[i]
    velocity = read3(table, at.VELOCITY, voxel)
    travel = sqrt(dot(velocity, velocity)) * np.float32(steps)
    store3(table, _POINT, i, read3(table, at.POSITION, voxel))
    table[_REACH, i] = ENVELOPE * table[at.RADIUS, voxel] + HALF * SLACK + travel


@inline
def bound_group(table: Table, points: int, group: int, axis: int) -> None:
    low = high = table[_POINT + axis, group * WIDTH]
    for i in range(group * WIDTH, min((group + 1) * WIDTH, points)):
        low = min(low, table[_POINT + axis, i] - table[_REACH, i])
        high = max(high, table[_POINT + axis, i] + table[_REACH, i])
    table[_LOW + axis, group], table[_HIGH + axis, group] = low, high


@inline
def _near_box(table: Table, i: int, group: int) -> bool:
    below = sub(read3(table, _LOW, group), read3(table, _POINT, i))
    above = sub(read3(table, _POINT, i), read3(table, _HIGH, group))
    gap = max(max(max(below[0], below[1]), below[2]), max(max(above[0], above[1]), above[2]))
    return bool(gap < table[_REACH, i])


@inline
def _are_kin(kin: Kin, band: int, earlier: int, later: int) -> bool:
    apart = (later >> 4) - (earlier >> 4)
    return apart < band and bool(kin[earlier * band + apart] >> (later & 15) & 1)


@inline
def find_partners(
    table: Table, outer: Indices, kin: Kin, band: int, partners: Partners, i: int, steps: int
) -> None:
    here, reach, found = read3(table, _POINT, i), table[_REACH, i], 0
    for group in range((len(outer) + WIDTH - 1) // WIDTH):
        if not _near_box(table, i, group):
            continue
        for j in range(group * WIDTH, min((group + 1) * WIDTH, len(outer))):
            gap, apart = sub(read3(table, _POINT, j), here), reach + table[_REACH, j]
            if dot(gap, gap) >= apart * apart or _are_kin(kin, band, min(i, j), max(i, j)):
                continue
            if found < MAX_PARTNERS and may_touch(table, outer[i], outer[j], steps):
                partners[outer[i], found] = outer[j]
                found += 1
    table[PARTNERS, outer[i]] = found
    store3(table, at.CONTACT, outer[i], (ZERO, ZERO, ZERO))


@inline
def feel_partners(table: Table, partners: Partners, voxel: int) -> None:
    if table[PARTNERS, voxel] > ZERO:
        force = ZERO, ZERO, ZERO
        for place in range(int(table[PARTNERS, voxel])):
            other = partners[voxel, place]
            if touching(table, other, voxel):
                force = add(force, push_between(table, other, voxel))
        store3(table, at.CONTACT, voxel, force)
