"""From a creature and a world, in SI units, to the engine's table in lattice units."""

import math
from dataclasses import dataclass
from itertools import permutations

import numpy as np
from numpy.typing import NDArray

from amble.creatures.voxel import VoxelCreature
from amble.errors import InputError
from amble.physics.voxel import layout as at
from amble.physics.voxel.episode import TICKS_PER_CYCLE
from amble.physics.voxel.lanes import WIDTH
from amble.physics.voxel.layout import Indices, Lattice, Strides, aligned_table
from amble.physics.voxel.model import Conditions
from amble.worlds import World

MAX_STEPS_PER_CYCLE = 1_000_000

# Times are in units of 1 / sqrt(k / m) of the body's stiffest voxel.
_FINE_STEP = 0.1  # The longest step that is stable with full damping.
_STICKING_TIME = 0.2  # What Voxelyze's rule for sticking amounts to at its usual step.
_SMALL_BODY = 100  # Voxels. Smaller bodies feel a long step more, and can afford a shorter one.
_USUAL_SHORTEST_EDGE = 0.85  # Links stiffen as they shorten, so more amplitude needs more steps.
_FLOOR_DAMPING, _MAX_FLOOR_DAMPING = 1.6, 0.4
Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Accuracy:
    """A setting of the engine."""

    step: float
    min_steps_per_cycle: int  # In soft worlds this, and not the stiffness, sets the step.
    inertia: float  # A voxel's, as a multiple of the true one.
    shallow_bends: bool


QUICK = Accuracy(step=0.36, min_steps_per_cycle=320, inertia=1.25, shallow_bends=False)
PRECISE = Accuracy(step=_FINE_STEP, min_steps_per_cycle=448, inertia=1.0, shallow_bends=True)


def _tightest_strides(cells: Indices) -> Strides:
    """Of the six ways to flatten the bounding box, the one that fills the fewest blocks."""
    extent = cells.max(axis=0) + 1
    options = np.ones((6, 3), np.int64)
    for strides, (slow, middle, fast) in zip(options, permutations(range(3)), strict=True):
        strides[middle], strides[slow] = extent[fast], extent[fast] * extent[middle]
    used = [np.count_nonzero(np.bincount(blocks)) for blocks in options @ cells.T // WIDTH]
    x, y, z = options[np.argmin(used)].tolist()
    return x, y, z


def _empty_lattice(cells: Indices, mass: Floats) -> Lattice:
    """The voxels in their places, with no stiffness or damping yet."""
    strides = _tightest_strides(cells)
    margin = -(-max(strides) // WIDTH) * WIDTH  # Room to reach a neighbour past either end.
    columns = cells @ strides + margin
    table = aligned_table(at.ROWS, max(columns.max() + WIDTH + margin, at.COMMON_PITCH))
    table[at.TURN_W], table[at.RADIUS] = 1, 0.5
    middle = (cells.max(axis=0) + 1) * [0.5, 0.5, 0]
    table[at.POSITION : at.POSITION + 3, columns] = (cells + 0.5 - middle).T
    table[at.PER_MASS, columns] = 1 / mass
    blocks = np.flatnonzero(np.bincount(columns // WIDTH)) * WIDTH
    return Lattice(table, blocks, strides, columns, mass)


def _next_neighbours(cells: Indices) -> Indices:
    """(3, voxels): the next voxel along each axis, or -1."""
    voxel_at = np.full(cells.max(axis=0) + 2, -1)
    voxel_at[tuple(cells.T)] = np.arange(len(cells))
    return np.array([voxel_at[tuple((cells + step).T)] for step in np.eye(3, dtype=int)])


def _harmonic_mean(a: Floats, b: Floats) -> Floats:
    return 2 / (1 / a + 1 / b)


def _steps_per_tick(radians_a_cycle: float, amplitude: Floats, accuracy: Accuracy) -> int:
    step = min(accuracy.step, max(accuracy.step * len(amplitude) / _SMALL_BODY, _FINE_STEP))
    step *= min(1, (1 - amplitude.max()) / _USUAL_SHORTEST_EDGE)
    steps = max(radians_a_cycle / step, accuracy.min_steps_per_cycle)
    if steps > MAX_STEPS_PER_CYCLE:
        raise InputError(
            f"too stiff to simulate: {steps:.2g} steps a cycle is over the limit of "
            f"{MAX_STEPS_PER_CYCLE:,}; lower the modulus or period, or raise the density or size"
        )
    return math.ceil(steps / TICKS_PER_CYCLE)


def assemble(
    creature: VoxelCreature, world: World, accuracy: Accuracy
) -> tuple[Lattice, Conditions, int]:
    """The body at rest on the floor, the conditions that it is in, and the steps in a tick."""
    filled = creature.filled
    given = {name: values[filled] for name, values in creature.resolved(world).items()}
    cells = np.argwhere(filled)
    cells -= cells.min(axis=0)
    far = _next_neighbours(cells)

    mass = given["density"] / given["density"].mean()
    lighter = np.minimum(mass, mass[far])
    stiffness = given["stiffness"] / (given["density"].mean() * world.voxel_size**2)
    link_stiffness = _harmonic_mean(stiffness, stiffness[far]) * (far >= 0)
    fastest = math.sqrt(max((stiffness / mass).max(), (link_stiffness / lighter).max()))
    steps = _steps_per_tick(fastest * world.period, given["amplitude"], accuracy)
    dt = world.period / (steps * TICKS_PER_CYCLE)
    stiffness, link_stiffness = stiffness * dt**2, link_stiffness * dt**2

    lattice = _empty_lattice(cells, mass)
    table, columns = lattice.table, lattice.columns
    table[at.DRAG, columns] = 2 * world.global_damping * np.sqrt(stiffness / mass)
    table[at.CONTACT_STIFFNESS, columns] = 2 * stiffness
    table[at.CONTACT_DAMPING, columns] = np.minimum(
        _FLOOR_DAMPING * np.sqrt(mass * stiffness), _MAX_FLOOR_DAMPING * mass
    )
    table[at.LINK_STIFFNESS : at.LINK_STIFFNESS + 3, columns] = link_stiffness
    # An explicit step is stable while 13 k + 26 c < 4 m. Only a quick step meets this cap.
    table[at.LINK_DAMPING : at.LINK_DAMPING + 3, columns] = np.minimum(
        np.sqrt(_harmonic_mean(mass, mass[far]) * link_stiffness),
        0.9 * (4 * lighter - 13 * link_stiffness) / 26,
    )
    table[at.AMPLITUDE, columns] = given["amplitude"]
    table[at.PHASE_COS, columns] = np.cos(2 * np.pi * given["phase"])
    table[at.PHASE_SIN, columns] = np.sin(2 * np.pi * given["phase"])

    single = np.float32
    # One edge a step is a blow-up already, and more may not fit in float32.
    fall = min(world.gravity * dt**2 / world.voxel_size, 1)
    conditions = Conditions(
        gravity=(single(0), single(0), single(-fall)),
        static_friction=single(world.static_friction),
        sliding_friction=single(world.sliding_friction),
        sticking_steps=single(max(1, _STICKING_TIME / (fastest * dt))),
        spin_per_torque=single(6 / accuracy.inertia / 4),
        shallow_bends=accuracy.shallow_bends,
        spin_drag=single(math.sqrt(6) / accuracy.inertia),
    )
    return lattice, conditions, steps
