"""Self-collision on a CPU: finding surface voxels that may soon touch, and pushing them apart."""

from typing import NamedTuple

import numpy as np

from amble.compiled import inline
from amble.geometry import Value, Vector, dot, sub
from amble.physics.voxel import layout as at
from amble.physics.voxel.algebra import TWO, ZERO, at_least, at_most, if_less, like
from amble.physics.voxel.assembly import Assembly
from amble.physics.voxel.kinship import Kin, kinship
from amble.physics.voxel.lanes import WIDTH, greatest_lane, least_lane, less_bits, lowest_bit
from amble.physics.voxel.lattice import Lattice, aligned_table
from amble.physics.voxel.layout import Indices, Table, load, load3, read3, unsigned
from amble.physics.voxel.model import Spheres
from amble.physics.voxel.spheres import SLACK, may_touch, push_between, touching
from amble.worlds import World

_FAR = np.float32(1e9)
_PAIRS_PER_GROUP = 16 * WIDTH  # More than spheres can pack, so only a blow-up fills the list.


class Surface(NamedTuple):
    """The surface voxels, in groups of WIDTH, and scratch space for searching among them."""

    columns: Indices
    kin: Kin
    points: Table  # (3, voxels)
    boxes: Table  # (6, groups): the low and the high corner of each group.
    reach: Table  # (1,): how near two points must be to be looked at.
    pairs: Indices  # (capacity, 2) columns. Each member of a crew has a part of it,
    found: Indices  # (members, 2): from here to here.


def surface_of(body: Assembly, lattice: Lattice, world: World, members: int = 1) -> Surface:
    order = np.argsort(lattice.columns if world.self_collision else lattice.columns[:0])
    slabs = lattice.columns // max(lattice.strides)
    outer, kin = kinship(body.neighbours, order, slabs, world.kin_links, WIDTH, False)
    groups = len(kin) // WIDTH
    points, boxes = aligned_table(3, len(outer)), aligned_table(6, groups)
    points[:], boxes[:] = _FAR, _FAR
    pairs, found = (
        np.empty((_PAIRS_PER_GROUP * groups, 2), np.int64),
        np.zeros((members, 2), np.int64),
    )
    return Surface(
        lattice.columns[outer], kin, points, boxes, np.zeros(1, np.float32), pairs, found
    )


@inline
def _extremes(lattice: Lattice, row: int) -> tuple[Value, Value]:
    """Over all voxels."""
    table, blocks = lattice.table, lattice.blocks
    low = high = like(load(table, row, 0), table[row, lattice.columns[0]])
    for block in range(len(blocks)):
        column = blocks[unsigned(block)]
        value = if_less(ZERO, load(table, at.PER_MASS, column), load(table, row, column), low)
        low, high = at_most(low, value), at_least(high, value)
    return least_lane(low), greatest_lane(high)


@inline
def gather(lattice: Lattice, surface: Surface, spheres: Spheres, steps: int) -> None:
    """Fill the points and boxes, and the reach within which voxels may touch in `steps`."""
    columns, points, boxes, spread = surface.columns, surface.points, surface.boxes, ZERO
    for voxel in range(len(columns)):
        i = unsigned(voxel)
        points[0, i], points[1, i], points[2, i] = read3(lattice.table, at.POSITION, columns[i])
    for axis in range(3):
        for group in range(len(surface.kin) // WIDTH):
            places = load(points, axis, group * WIDTH)
            boxes[axis, group] = least_lane(places)
            boxes[3 + axis, group] = greatest_lane(if_less(places, _FAR, places, -_FAR))
        slowest, fastest = _extremes(lattice, at.VELOCITY + axis)
        spread += (fastest - slowest) * (fastest - slowest)
    largest = _extremes(lattice, at.RADIUS)[1]
    surface.reach[0] = TWO * spheres.radius * largest + SLACK + np.sqrt(spread) * steps


@inline
def _near_groups(boxes: Table, group: int, first: int, reach: np.float32) -> int:
    """Bits of the WIDTH groups from `first` whose boxes lie within `reach` of `group`'s."""
    low, high = read3(boxes, 0, group), read3(boxes, 3, group)
    above, below = sub(load3(boxes, 0, first), high), sub(low, load3(boxes, 3, first))
    gap = (
        at_least(at_least(above[0], below[0]), ZERO),
        at_least(at_least(above[1], below[1]), ZERO),
        at_least(at_least(above[2], below[2]), ZERO),
    )
    return int(less_bits(dot(gap, gap), reach * reach))


@inline
def _hits(surface: Surface, i: int, there: Vector, apart: int, reach: np.float32) -> int:
    """Bits of the group `there`, `apart` groups on, that are near the i-th point and not kin."""
    gap, span = sub(there, read3(surface.points, 0, i)), surface.kin.shape[1]
    kin = np.int64(surface.kin[unsigned(i), unsigned(min(apart, span - 1))]) * (apart < span)
    return int(less_bits(dot(gap, gap), reach * reach) & ~kin)


@inline
def find_pairs(
    table: Table, surface: Surface, spheres: Spheres, steps: int, member: int, members: int
) -> None:
    """After `gather`, list a member's share of the voxels that may touch in the next `steps`."""
    columns, pairs, reach = surface.columns, surface.pairs, surface.reach[0]
    groups = len(surface.kin) // WIDTH
    start, stop = groups * member // members, groups * (member + 1) // members
    found, room = start * _PAIRS_PER_GROUP, stop * _PAIRS_PER_GROUP
    surface.found[member, 0] = found
    for group in range(start, stop):
        for first in range(group // WIDTH * WIDTH, groups, WIDTH):
            near = _near_groups(surface.boxes, group, first, reach) & -1 << max(group - first, 0)
            while near:
                other = first + lowest_bit(near)
                near &= near - 1
                there, busy = load3(surface.points, 0, other * WIDTH), 0
                for lane in range(WIDTH):  # With no branch, as there is seldom a hit.
                    hits = _hits(surface, group * WIDTH + lane, there, other - group, reach)
                    busy |= (hits != 0) << lane
                while busy:
                    i = group * WIDTH + lowest_bit(busy)
                    busy &= busy - 1
                    hits = _hits(surface, i, there, other - group, reach)
                    while hits and found < room:
                        j = other * WIDTH + lowest_bit(hits)
                        hits &= hits - 1
                        if j < len(columns) and may_touch(
                            table, spheres, columns[i], columns[j], steps
                        ):
                            pairs[found, 0], pairs[found, 1] = columns[i], columns[j]
                            found += 1
    surface.found[member, 1] = found


@inline
def repel(
    table: Table, surface: Surface, spheres: Spheres, members: int, low: int, high: int
) -> bool:
    """Add each pair's forces to CONTACT, at the columns from `low` up to `high` only.

    Return whether there were any.
    """
    touched = False
    for member in range(members):
        for pair in range(surface.found[member, 0], surface.found[member, 1]):
            a, b = (
                unsigned(surface.pairs[unsigned(pair), 0]),
                unsigned(surface.pairs[unsigned(pair), 1]),
            )
            if (low <= a < high or low <= b < high) and touching(table, spheres, a, b):
                force, touched = push_between(table, table, spheres, a, b), True
                for axis in range(3):
                    if low <= a < high:
                        table[at.CONTACT + axis, a] -= force[axis]
                    if low <= b < high:
                        table[at.CONTACT + axis, b] += force[axis]
    return touched
