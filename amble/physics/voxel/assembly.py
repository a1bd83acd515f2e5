"""From a creature and a world, in SI units, to the engine's table in lattice units."""

import math
from dataclasses import dataclass
from itertools import permutations

import numpy as np

from amble.creatures.voxel import VoxelCreature
from amble.errors import InputError
from amble.physics.voxel import layout as at
from amble.physics.voxel.episode import TICKS_PER_CYCLE
from amble.physics.voxel.lanes import WIDTH
from amble.physics.voxel.layout import Indices, Lattice, aligned_table
from amble.physics.voxel.model import Conditions
from amble.worlds import World

MAX_STEPS_PER_CYCLE = 1_000_000


@dataclass(frozen=True)
class Accuracy:
    """A setting of the engine. Steps are in units of 1 / sqrt(k / m) of the stiffest voxel."""

    step: float
    min_steps_per_cycle: int
    inertia: float  # A voxel's, as a multiple of the true one.
    small: float = 0
    cap: float = 0.8
    floor_cap: float = 0.4


QUICK = Accuracy(step=0.36, min_steps_per_cycle=224, inertia=2.0)
PRECISE = Accuracy(step=0.08, min_steps_per_cycle=448, inertia=1.0, cap=1)


def _tightest_strides(cells: Indices) -> tuple[int, int, int]:
    """Of the six ways to flatten the bounding box, the one that fills the fewest blocks."""
    extent = cells.max(axis=0) + 1
    options = np.ones((6, 3), np.int64)
    for strides, (slow, middle, fast) in zip(options, permutations(range(3)), strict=True):
        strides[middle], strides[slow] = extent[fast], extent[fast] * extent[middle]
    used = [np.count_nonzero(np.bincount(blocks)) for blocks in options @ cells.T // WIDTH]
    x, y, z = options[np.argmin(used)].tolist()
    return x, y, z


def assemble(
    creature: VoxelCreature, world: World, accuracy: Accuracy
) -> tuple[Lattice, Conditions, int]:
    """The body at rest on the floor, the conditions that it is in, and the steps in a tick."""
    filled = creature.filled
    given = {name: values[filled] for name, values in creature.resolved(world).items()}
    cells = np.argwhere(filled)
    cells -= cells.min(axis=0)
    strides = _tightest_strides(cells)
    margin = -(-max(strides) // WIDTH) * WIDTH  # Room to reach a neighbour past either end.
    columns = cells @ strides + margin
    table = aligned_table(at.ROWS, max(columns.max() + WIDTH + margin, at.COMMON_PITCH))

    mass = given["density"] / given["density"].mean()
    stiffness = given["stiffness"] / (given["density"].mean() * world.voxel_size**2)
    voxel_at = np.full(cells.max(axis=0) + 2, -1)
    voxel_at[tuple(cells.T)] = np.arange(len(cells))
    far = np.array([voxel_at[tuple((cells + step).T)] for step in np.eye(3, dtype=int)])
    link_stiffness = np.where(far >= 0, 2 / (1 / stiffness + 1 / stiffness[far]), 0)
    lighter = np.minimum(mass, mass[far])

    fastest = math.sqrt(max((stiffness / mass).max(), (link_stiffness / lighter).max()))
    step = accuracy.step * min(1, (1 - given["amplitude"].max()) / 0.85)
    if accuracy.small: step = max(step * min(1, len(cells) / accuracy.small), 0.1)
    steps_per_cycle = max(world.period * fastest / step, accuracy.min_steps_per_cycle)
    if steps_per_cycle > MAX_STEPS_PER_CYCLE:
        raise InputError(
            f"this body needs {steps_per_cycle:.2g} steps a cycle in this world, over the limit of "
            f"{MAX_STEPS_PER_CYCLE:,}: lower the stiffness or period, or raise the voxel size"
        )
    steps = math.ceil(steps_per_cycle / TICKS_PER_CYCLE)
    dt = world.period / (steps * TICKS_PER_CYCLE)
    stiffness, link_stiffness = stiffness * dt**2, link_stiffness * dt**2

    table[at.TURN_W], table[at.RADIUS] = 1, 0.5
    table[at.POSITION : at.POSITION + 3, columns] = (cells + 0.5 - [*(cells.max(axis=0)[:2] + 1) / 2, 0]).T
    table[at.PER_MASS, columns] = 1 / mass
    table[at.DRAG, columns] = 2 * world.global_damping * np.sqrt(stiffness / mass)
    table[at.CONTACT_STIFFNESS, columns] = 2 * stiffness
    table[at.CONTACT_DAMPING, columns] = np.minimum(1.6 * np.sqrt(mass * stiffness), accuracy.floor_cap * mass)
    table[at.LINK_STIFFNESS : at.LINK_STIFFNESS + 3, columns] = link_stiffness
    table[at.LINK_DAMPING : at.LINK_DAMPING + 3, columns] = np.minimum(
        np.sqrt(2 / (1 / mass + 1 / mass[far]) * link_stiffness),
        accuracy.cap * (4 * lighter - 13 * link_stiffness) / 26,
    )
    table[at.AMPLITUDE, columns] = given["amplitude"]
    table[at.PHASE_COS, columns] = np.cos(2 * np.pi * given["phase"])
    table[at.PHASE_SIN, columns] = np.sin(2 * np.pi * given["phase"])

    blocks = np.flatnonzero(np.bincount(columns // WIDTH)) * WIDTH
    zero = np.float32(0)
    conditions = Conditions(
        gravity=(zero, zero, np.float32(-world.gravity * dt**2 / world.voxel_size)),
        static_friction=np.float32(world.static_friction),
        sliding_friction=np.float32(world.sliding_friction),
        spin_per_torque=np.float32(6 / accuracy.inertia / 4),
        spin_drag=np.float32(math.sqrt(6) / accuracy.inertia),
    )
    return Lattice(table, blocks, strides, columns, mass), conditions, steps
