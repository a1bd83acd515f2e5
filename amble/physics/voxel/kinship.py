"""Which voxels can collide with each other: those on the surface, and not near by their links."""

import numpy as np
from numpy.typing import NDArray

from amble.compiled import inline, kernel
from amble.physics.voxel.layout import Indices

Kin = NDArray[np.uint16]
_GROUPS = 32  # Whose kin are traced at once, as a bit for each member.


@inline
def _spread(before: Kin, after: Kin, neighbours: NDArray[np.int32], voxel: int) -> None:
    a, b, c = neighbours[voxel, 0], neighbours[voxel, 1], neighbours[voxel, 2]
    d, e, f = neighbours[voxel, 3], neighbours[voxel, 4], neighbours[voxel, 5]
    for g in range(_GROUPS):
        ahead = before[voxel, g] | before[a, g] | before[b, g] | before[c, g]
        after[voxel, g] = ahead | before[d, g] | before[e, g] | before[f, g]


@kernel
def kinship(
    neighbours: NDArray[np.int32],
    order: Indices,
    slabs: Indices,
    links: int,
    width: int,
    both_ways: bool,
) -> tuple[Indices, Kin]:
    """The surface voxels of `order`, which must run through `slabs` in turn, and their masks.

    They form groups of `width`, at most 16. Row i has a mask for each group from i's own on, or
    with `both_ways` for as many either side of it, that marks those within `links` of i. One way,
    it also marks those that come before i. Groups further off hold no kin, as they are too many
    slabs away. The last group's rows are made up with blank ones.
    """
    none = len(neighbours) - 1
    outer, count, earliest, span = np.empty(len(order), np.int64), 0, 0, 0
    rank = np.full(none, -1)
    for voxel in order:
        exposed = False
        for side in range(6):
            exposed |= neighbours[voxel, side] == none
        if exposed:
            outer[count], rank[voxel] = voxel, count
            while slabs[outer[earliest]] + links < slabs[voxel]:
                earliest += 1
            count, span = count + 1, max(span, count // width - earliest // width)
    kin = np.zeros((-(-count // width) * width, span + 1 + span * both_ways), np.uint16)
    before, after = (
        np.zeros((none + 1, _GROUPS), np.uint16),
        np.zeros((none + 1, _GROUPS), np.uint16),
    )
    start = stop = 0
    for first in range(0, count, _GROUPS * width):
        end = min(first + _GROUPS * width, count)
        while slabs[order[start]] + links < slabs[outer[first]]:
            start += 1
        while stop < len(order) and slabs[order[stop]] <= slabs[outer[end - 1]] + links:
            stop += 1
        for i in range(first, end):
            before[outer[i], (i - first) // width] = 1 << i % width
        for _ in range(links):
            for place in range(start, stop):
                _spread(before, after, neighbours, order[place])
            before, after = after, before
        for place in range(start, stop):
            voxel, i = order[place], rank[order[place]]
            offset = first // width - i // width + span * both_ways
            for g in range(max(-offset, 0), min(kin.shape[1] - offset, _GROUPS) * (i >= 0)):
                kin[i, offset + g] = before[voxel, g]
            for g in range(_GROUPS):
                before[voxel, g] = after[voxel, g] = 0
    for i in range(0 if both_ways else count):
        kin[i, 0] |= (1 << i % width) - 1
    return outer[:count], kin
