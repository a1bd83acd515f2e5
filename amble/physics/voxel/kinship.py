"""Which voxels can collide with each other: those on the surface, and not near by their links."""

import numpy as np
from numpy.typing import NDArray

from amble.compiled import kernel
from amble.physics.voxel.lanes import WIDTH
from amble.physics.voxel.layout import Indices

KIN_LINKS = 5  # Voxels this many links apart or fewer never collide.
Kin = NDArray[np.uint16]


@kernel
def kinship(neighbours: NDArray[np.int32], order: Indices, slabs: Indices) -> tuple[Indices, Kin]:
    """The surface voxels of `order`, which must run through `slabs` in turn, and their masks.

    In groups of WIDTH, mask [i, g] marks who in the g-th group from i's own is its kin or comes
    no later than it. Kin lie at most KIN_LINKS slabs ahead, so later groups need no mask.
    """
    none = len(neighbours) - 1
    rank, seen_by = np.full(none + 1, -1), np.full(none + 1, -1)
    outer, count, earliest, band = np.empty(len(order), np.int64), 0, 0, 0
    for voxel in order:
        exposed = False
        for side in range(6):
            exposed |= neighbours[voxel, side] == none
        if exposed:
            outer[count], rank[voxel] = voxel, count
            while slabs[outer[earliest]] + KIN_LINKS < slabs[voxel]:
                earliest += 1
            count, band = count + 1, max(band, count - earliest)
    kin = np.zeros((count, band // WIDTH + 2), np.uint16)
    queue = np.empty((2 * KIN_LINKS + 1) ** 3, np.int64)
    for i in range(count):
        queue[0], seen_by[outer[i]], seen_by[none], head, tail = outer[i], i, i, 0, 1
        for _ in range(KIN_LINKS):
            first, head = head, tail
            for place in range(first, head):
                for side in range(6):
                    voxel = neighbours[queue[place], side]
                    queue[tail] = voxel
                    tail += seen_by[voxel] != i
                    seen_by[voxel] = i
        kin[i, 0] = (2 << i % WIDTH) - 1
        for place in range(tail):
            j = rank[queue[place]]
            if j > i:
                kin[i, j // WIDTH - i // WIDTH] |= 1 << j % WIDTH
    return outer[:count], kin
