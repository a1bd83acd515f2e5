"""Self-collision: finding surface voxels that may soon touch, and pushing them apart."""

from typing import NamedTuple

import numpy as np

from amble.compiled import inline
from amble.geometry import Vector, dot, sub
from amble.physics.voxel import layout as at
from amble.physics.voxel.algebra import HALF, TWO, ZERO, at_least, sqrt
from amble.physics.voxel.assembly import Assembly
from amble.physics.voxel.kinship import Kin, kinship
from amble.physics.voxel.lanes import WIDTH, less_bits, lowest_bit
from amble.physics.voxel.layout import Indices, Lattice, Table, aligned_table, load, load3, read3
from amble.physics.voxel.model import Spheres, Voxel, contact_force
from amble.worlds import World

SLACK = np.float32(0.15)  # Edges allowed for swelling and changes of speed between searches.
_FAR = 1e9
MAX_PAIR_DAMPING = np.float32(0.2)  # Per step and unit mass; more would be unstable.
_PAIRS_PER_VOXEL = 16  # More than spheres can pack, so only a blow-up fills the list.


class Surface(NamedTuple):
    """The surface voxels, in groups of WIDTH, and scratch space for searching among them."""

    columns: Indices
    kin: Kin
    points: Table  # (3, voxels)
    boxes: Table  # (6, groups): the low and the high corner of each group.
    pairs: Indices  # (capacity, 2) columns


def surface_of(body: Assembly, lattice: Lattice, world: World) -> Surface:
    order = np.argsort(lattice.columns if world.self_collision else lattice.columns[:0])
    slabs = lattice.columns // max(lattice.strides)
    outer, kin = kinship(body.neighbours, order, slabs, world.kin_links, False)
    points, boxes = aligned_table(3, len(outer)), aligned_table(6, len(outer) // WIDTH + 1)
    points[:], boxes[:] = _FAR, _FAR
    pairs = np.empty((_PAIRS_PER_VOXEL * len(outer), 2), np.int64)
    return Surface(lattice.columns[outer], kin, points, boxes, pairs)


@inline
def _gather(table: Table, surface: Surface, spheres: Spheres, steps: int) -> np.float32:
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
    return np.float32(TWO * spheres.radius * largest + SLACK + np.sqrt(spread) * steps)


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
def may_touch(table: Table, spheres: Spheres, a: int, b: int, steps: int) -> bool:
    gap = sub(read3(table, at.POSITION, b), read3(table, at.POSITION, a))
    drift = sub(read3(table, at.VELOCITY, b), read3(table, at.VELOCITY, a))
    reach = spheres.radius * (table[at.RADIUS, a] + table[at.RADIUS, b]) + SLACK
    return bool(sqrt(dot(gap, gap)) < reach + sqrt(dot(drift, drift)) * np.float32(steps))


@inline
def find_pairs(table: Table, surface: Surface, spheres: Spheres, steps: int) -> int:
    """List in `surface.pairs` the voxels that may touch in the next `steps`; return how many."""
    columns, kin, points, pairs = surface.columns, surface.kin, surface.points, surface.pairs
    if len(columns) == 0:
        return 0
    reach = _gather(table, surface, spheres, steps)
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
                        if found < len(pairs) and may_touch(
                            table, spheres, columns[i], columns[j], steps
                        ):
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
def touching(table: Table, spheres: Spheres, a: int, b: int) -> bool:
    gap = sub(read3(table, at.POSITION, b), read3(table, at.POSITION, a))
    reach = table[at.RADIUS, a] + table[at.RADIUS, b]
    return bool(dot(gap, gap) < spheres.radius * spheres.radius * reach * reach)


@inline
def push_between(table: Table, spheres: Spheres, a: int, b: int) -> Vector:
    """The force on `b`."""
    stiff_a, stiff_b = table[at.CONTACT_STIFFNESS, a], table[at.CONTACT_STIFFNESS, b]
    stiffness = TWO * stiff_a * stiff_b / (stiff_a + stiff_b)
    damping = HALF * (table[at.CONTACT_DAMPING, a] + table[at.CONTACT_DAMPING, b])
    damping = min(damping, MAX_PAIR_DAMPING / max(table[at.PER_MASS, a], table[at.PER_MASS, b]))
    stiffness, damping = stiffness * spheres.stiffness, damping * spheres.damping
    return contact_force(
        _read_voxel(table, a), _read_voxel(table, b), spheres.radius, stiffness, damping
    )


@inline
def repel(table: Table, spheres: Spheres, pairs: Indices, count: int) -> None:
    """Add to the CONTACT rows the forces between the first `count` pairs."""
    for pair in range(count):
        a, b = pairs[pair, 0], pairs[pair, 1]
        if touching(table, spheres, a, b):
            force = push_between(table, spheres, a, b)
            for axis in range(3):
                table[at.CONTACT + axis, a] -= force[axis]
                table[at.CONTACT + axis, b] += force[axis]
