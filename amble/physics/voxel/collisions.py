"""Self-collision: finding surface voxels that may soon touch, and pushing them apart."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from amble.compiled import inline, kernel
from amble.geometry import dot, sub
from amble.physics.voxel import layout as at
from amble.physics.voxel.algebra import HALF, TWO, ZERO, at_least
from amble.physics.voxel.lanes import WIDTH, less_bits, load, lowest_bit
from amble.physics.voxel.layout import Indices, Lattice, Strides, Table, aligned_table, load3, read3
from amble.physics.voxel.model import ENVELOPE, Voxel, contact_force

KIN_LINKS = 5  # Voxels this many links apart or fewer never collide.
_SLACK = np.float32(0.15)  # Edges allowed for swelling and changes of speed between searches.
_FAR = 1e9
MAX_PAIR_DAMPING = np.float32(0.2)  # Per step and unit mass; more would be unstable.
_PAIRS_PER_VOXEL = 16  # More than spheres can pack, so only a blow-up fills the list.


class Surface(NamedTuple):
    """The surface voxels, in groups of WIDTH, and scratch space for searching among them."""

    columns: Indices
    kin: NDArray[np.uint16]  # [i, g]: who in the g-th group from i's own cannot collide with i.
    points: Table  # (3, voxels)
    boxes: Table  # (6, groups): the low and the high corner of each group.
    pairs: Indices  # (capacity, 2) columns


def surface_of(lattice: Lattice, collides: bool) -> Surface:
    linked = lattice.table[at.LINK_STIFFNESS : at.LINK_STIFFNESS + 3] > 0
    voxels = np.sort(lattice.columns)
    inside = np.all(
        [linked[a, voxels] & linked[a, voxels - lattice.strides[a]] for a in range(3)], axis=0
    )
    columns = voxels[~inside & collides]
    points, boxes = aligned_table(3, len(columns)), aligned_table(6, len(columns) // WIDTH + 1)
    points[:], boxes[:] = _FAR, _FAR
    # Kin lie at most KIN_LINKS slabs ahead, so the masks need only be a band of the full matrix.
    ahead = np.searchsorted(columns, columns + KIN_LINKS * max(lattice.strides), side="right")
    band = int(np.max(ahead - np.arange(len(columns)), initial=0)) // WIDTH + 2
    kin = np.zeros((len(columns), band), np.uint16)
    _mark_kin(kin, columns, linked, lattice.strides)
    pairs = np.empty((_PAIRS_PER_VOXEL * len(columns), 2), np.int64)
    return Surface(columns, kin, points, boxes, pairs)


@kernel
def _mark_kin(
    kin: NDArray[np.uint16],
    columns: Indices,
    linked: NDArray[np.bool_],
    strides: Strides,
) -> None:
    cells = linked.shape[1]
    rank, seen_by = np.full(cells, -1), np.full(cells, -1)
    neighbours = np.empty((cells, 6), np.int64)
    for cell in range(cells):
        for axis in range(3):
            before = cell - strides[axis]
            neighbours[cell, axis] = cell + strides[axis] if linked[axis, cell] else cell
            neighbours[cell, axis + 3] = before if before >= 0 and linked[axis, before] else cell
    for i in range(len(columns)):
        rank[columns[i]] = i
    queue = np.empty((2 * KIN_LINKS + 1) ** 3, np.int64)
    for i in range(len(columns)):
        queue[0], seen_by[columns[i]], head, tail = columns[i], i, 0, 1
        for _ in range(KIN_LINKS):
            first, head = head, tail
            for place in range(first, head):
                for side in range(6):
                    cell = neighbours[queue[place], side]
                    queue[tail] = cell
                    tail += seen_by[cell] != i
                    seen_by[cell] = i
        kin[i, 0] = (2 << i % WIDTH) - 1  # Each pair is found from its earlier voxel.
        for place in range(tail):
            j = rank[queue[place]]
            if j > i:
                kin[i, j // WIDTH - i // WIDTH] |= 1 << j % WIDTH


@inline
def _gather(table: Table, surface: Surface, steps: int) -> np.float32:
    """Fill the points and boxes; return how near two voxels must be to touch within `steps`."""
    columns, points, boxes = surface.columns, surface.points, surface.boxes
    spread, largest = ZERO, ZERO
    for axis in range(3):
        slowest = fastest = table[at.VELOCITY + axis, columns[0]]
        for first in range(0, len(columns), WIDTH):
            low = high = table[at.POSITION + axis, columns[first]]
            for i in range(first, min(first + WIDTH, len(columns))):
                place = table[at.POSITION + axis, columns[i]]
                speed = table[at.VELOCITY + axis, columns[i]]
                points[axis, i] = place
                low, high = min(low, place), max(high, place)
                slowest, fastest = min(slowest, speed), max(fastest, speed)
            boxes[axis, first // WIDTH], boxes[3 + axis, first // WIDTH] = low, high
        spread += (fastest - slowest) * (fastest - slowest)
    for i in range(len(columns)):
        largest = max(largest, table[at.RADIUS, columns[i]])
    return np.float32(TWO * ENVELOPE * largest + _SLACK + np.sqrt(spread) * steps)


@inline
def _near_groups(boxes: Table, group: int, first: int, reach: np.float32) -> int:
    """Bits of the WIDTH groups from `first` whose boxes lie within `reach` of `group`'s."""
    near = (1 << WIDTH) - 1
    for axis in range(3):
        above = load(boxes, axis, first) - boxes[3 + axis, group]
        below = boxes[axis, group] - load(boxes, 3 + axis, first)
        near &= less_bits(at_least(above, below), reach)
    return near


@inline
def _may_touch(table: Table, a: int, b: int, steps: int) -> bool:
    gap = sub(read3(table, at.POSITION, b), read3(table, at.POSITION, a))
    drift = sub(read3(table, at.VELOCITY, b), read3(table, at.VELOCITY, a))
    reach = ENVELOPE * (table[at.RADIUS, a] + table[at.RADIUS, b]) + _SLACK
    return bool(np.sqrt(dot(gap, gap)) < reach + np.sqrt(dot(drift, drift)) * steps)


@inline
def find_pairs(table: Table, surface: Surface, steps: int) -> int:
    """List in `surface.pairs` the voxels that may touch in the next `steps`; return how many."""
    columns, kin, points, pairs = surface.columns, surface.kin, surface.points, surface.pairs
    if len(columns) == 0:
        return 0
    reach = _gather(table, surface, steps)
    groups, found = (len(columns) + WIDTH - 1) // WIDTH, 0
    for group in range(groups):
        for first in range(group // WIDTH * WIDTH, groups, WIDTH):
            near = _near_groups(surface.boxes, group, first, reach)
            while near:
                other = first + lowest_bit(near)
                near &= near - 1
                if other < group or other >= groups:
                    continue
                there = load3(points, 0, other * WIDTH)
                for i in range(group * WIDTH, min((group + 1) * WIDTH, len(columns))):
                    gap = sub(there, read3(points, 0, i))
                    hits = less_bits(dot(gap, gap), reach * reach)
                    if other - group < kin.shape[1]:
                        hits &= ~np.int64(kin[i, other - group])
                    while hits:
                        j = min(other * WIDTH + lowest_bit(hits), len(columns) - 1)
                        hits &= hits - 1
                        if found < len(pairs) and _may_touch(table, columns[i], columns[j], steps):
                            pairs[found, 0], pairs[found, 1] = columns[i], columns[j]
                            found += 1
    return found


@inline
def _read_voxel(table: Table, column: int) -> Voxel:
    return Voxel(
        read3(table, at.POSITION, column),
        read3(table, at.VELOCITY, column),
        read3(table, at.HALF_SPIN, column),
        table[at.TURN_W, column],
        read3(table, at.TURN, column),
        table[at.RADIUS, column],
        table[at.SWELLING, column],
    )


@inline
def clear_contacts(table: Table, pairs: Indices, count: int) -> None:
    for pair in range(count):
        for axis in range(3):
            table[at.CONTACT + axis, pairs[pair, 0]] = table[at.CONTACT + axis, pairs[pair, 1]] = 0


@inline
def repel(table: Table, pairs: Indices, count: int) -> None:
    """Add to the CONTACT rows the forces between the first `count` pairs."""
    for pair in range(count):
        a, b = pairs[pair, 0], pairs[pair, 1]
        voxel_a, voxel_b = _read_voxel(table, a), _read_voxel(table, b)
        gap, reach = sub(voxel_b.position, voxel_a.position), voxel_a.radius + voxel_b.radius
        if dot(gap, gap) >= ENVELOPE * ENVELOPE * reach * reach:
            continue
        stiff_a, stiff_b = table[at.CONTACT_STIFFNESS, a], table[at.CONTACT_STIFFNESS, b]
        stiffness = TWO * stiff_a * stiff_b / (stiff_a + stiff_b)
        damping = HALF * (table[at.CONTACT_DAMPING, a] + table[at.CONTACT_DAMPING, b])
        lighter = max(table[at.PER_MASS, a], table[at.PER_MASS, b])
        damping = min(damping, MAX_PAIR_DAMPING / lighter)
        force = contact_force(voxel_a, voxel_b, stiffness, damping)
        for axis in range(3):
            table[at.CONTACT + axis, a] -= force[axis]
            table[at.CONTACT + axis, b] += force[axis]
