"""Self-collision on a GPU. It finds the CPU's pairs, but each voxel lists and sums its own.

Nothing is added atomically, so a trial repeats exactly. The search runs between steps, when
the HANDED rows are free to hold its boxes and points.
"""

import numpy as np
from numpy.typing import NDArray

from amble.compiled import inline
from amble.geometry import add, dot, sub
from amble.physics.voxel import layout as at
from amble.physics.voxel.algebra import HALF, ZERO, sqrt
from amble.physics.voxel.gpu.batch import GROUP, PARTNERS
from amble.physics.voxel.kinship import Kin
from amble.physics.voxel.layout import Indices, Table, read3, store3, unsigned
from amble.physics.voxel.model import Spheres
from amble.physics.voxel.spheres import SLACK, may_touch, push_between, touching

MAX_PARTNERS = 32  # More than spheres can pack, so only a blow-up fills a list.
_POINT, _REACH, _LOW, _HIGH = at.HANDED, at.HANDED + 3, at.HANDED + 6, at.HANDED + 9
Partners = NDArray[np.uint32]  # (voxels, MAX_PARTNERS)


@inline
def place_point(table: Table, spheres: Spheres, outer: Indices, i: int, steps: int) -> None:
    """A sphere that the i-th surface voxel will not leave within `steps`."""
    voxel = outer[i]
    velocity = read3(table, at.VELOCITY, voxel)
    travel = sqrt(dot(velocity, velocity)) * np.float32(steps)
    store3(table, _POINT, i, read3(table, at.POSITION, voxel))
    table[_REACH, i] = spheres.radius * table[at.RADIUS, voxel] + HALF * SLACK + travel


@inline
def bound_group(table: Table, points: int, group: int, axis: int) -> None:
    low = high = table[_POINT + axis, group * GROUP]
    for i in range(group * GROUP, min((group + 1) * GROUP, points)):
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
def _near_members(table: Table, i: int, group: int, last: int) -> int:
    """As bits. The loop has no branch, so that its loads overlap."""
    here, reach, near = read3(table, _POINT, i), table[_REACH, i], 0
    for member in range(GROUP):
        j = unsigned(min(group * GROUP + member, last))
        gap, apart = sub(read3(table, _POINT, j), here), reach + table[_REACH, j]
        near |= int(dot(gap, gap) < apart * apart) << member
    return near


@inline
def find_partners(
    table: Table,
    spheres: Spheres,
    outer: Indices,
    kin: Kin,
    partners: Partners,
    i: int,
    steps: int,
) -> None:
    """`kin` is the i-th voxel's own masks."""
    found, last = 0, len(outer) - 1
    for group in range(last // GROUP + 1):
        if not _near_box(table, i, group):
            continue
        place = group - i // GROUP + len(kin) // 2
        related = int(kin[place]) if 0 <= place < len(kin) else 0
        near, j = _near_members(table, i, group, last) & ~related, group * GROUP
        while near and j <= last and found < MAX_PARTNERS:
            if near & 1 and may_touch(table, spheres, outer[i], outer[j], steps):
                partners[outer[i], found] = outer[j]
                found += 1
            near, j = near >> 1, j + 1
    table[PARTNERS, outer[i]] = found
    store3(table, at.CONTACT, outer[i], (ZERO, ZERO, ZERO))


@inline
def clear_scratch(table: Table, i: int) -> None:
    """A missing link writes nothing there, and must hand on nothing."""
    for row in range(_POINT, _HIGH + 3):
        table[row, i] = ZERO


@inline
def feel_partners(
    table: Table, cold: Table, spheres: Spheres, partners: Partners, voxel: int
) -> None:
    if table[PARTNERS, voxel] > ZERO:
        force = ZERO, ZERO, ZERO
        for place in range(int(table[PARTNERS, voxel])):
            other = partners[voxel, place]
            if touching(table, spheres, other, voxel):
                force = add(force, push_between(table, cold, spheres, other, voxel))
        store3(table, at.CONTACT, voxel, force)
