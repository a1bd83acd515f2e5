"""What is done to each voxel once a tick, on CPU lanes and GPU threads alike.

`table` holds the rows that every step reads, and `cold` the rest. A CPU keeps both in one.
"""

import math

import numpy as np

from amble.compiled import inline
from amble.geometry import Value, Vector, add, dot, sub
from amble.physics.voxel import layout as at
from amble.physics.voxel.algebra import HALF, ONE, TWO, ZERO, at_least, at_most, if_less
from amble.physics.voxel.ground import Ground, distance_to
from amble.physics.voxel.layout import Columns, Table, load, load3, store
from amble.worlds import World

TICKS_PER_CYCLE = World.ticks_per_cycle
MAX_STEPS_PER_SEARCH = 32
FRAME_FIELDS = 9  # Position, orientation quaternion, radius and distance to the ground.
_MAX_SPEED = np.float32(0.5)  # Edges a step. Sound is slower, so only a blow-up gets here.
_MAX_STRETCH = np.float32(5)  # Edges between linked voxels.
_MAX_DEPTH = np.float32(2)  # Edges under the ground.
_ANGLES = 2 * math.pi / TICKS_PER_CYCLE * np.arange(0, TICKS_PER_CYCLE + 1, 0.5)
_SINES, _COSINES = np.sin(_ANGLES).astype(np.float32), np.cos(_ANGLES).astype(np.float32)


@inline
def _radius(cold: Table, column: int, half_ticks: int, command: Value) -> Value:
    wave = load(cold, at.PHASE_COS, column) * _SINES[half_ticks]
    wave = wave + load(cold, at.PHASE_SIN, column) * _COSINES[half_ticks]
    drive = at_least(wave + command * TWO, load(cold, at.LEAST_DRIVE, column))
    drive = at_most(drive, load(cold, at.MOST_DRIVE, column))
    return load(cold, at.AMPLITUDE, column) * drive * HALF + HALF


@inline
def aim_muscles(table: Table, cold: Table, column: int, active_ticks: int, steps: int) -> None:
    """Fit each radius a parabola through its values now, mid-tick and at the tick's end."""
    half_ticks = 2 * (active_ticks % TICKS_PER_CYCLE)
    now, command = load(table, at.RADIUS, column), load(cold, at.COMMAND, column)
    goal = load(cold, at.NEXT_COMMAND, column) + load(cold, at.BRAIN_COMMAND, column)
    end = _radius(cold, column, half_ticks + 2, goal)
    middle = _radius(cold, column, half_ticks + 1, (command + goal) * HALF)
    if active_ticks == 0:  # A muscle with a phase starts off its wave: ramp onto it.
        middle = (now + end) * HALF
    change = (now + end - middle * TWO) * np.float32(4 / (steps * steps))
    first = (end - now) / np.float32(steps) - change * np.float32((steps - 1) / 2)
    store(table, at.FIRST_SWELLING, column, first)
    store(table, at.SWELLING_CHANGE, column, change)
    store(cold, at.COMMAND, column, goal)


@inline
def _overstretched(table: Table, column: int, far: int, axis: int) -> Value:
    chord = sub(load3(table, at.POSITION, far), load3(table, at.POSITION, column))
    stretched = if_less(dot(chord, chord), _MAX_STRETCH * _MAX_STRETCH, ZERO, ONE)
    return if_less(ZERO, load(table, at.LINK_STIFFNESS + axis, column), stretched, ZERO)


@inline
def examine(
    table: Table, cold: Table, column: int, far: Columns, ground: Ground, origin: Vector
) -> Value:
    """Note the distance to the ground. Return how many of that, the speed and the links' lengths
    are impossible ones, as NaN is.
    """
    distance = distance_to(ground, add(load3(table, at.POSITION, column), origin))
    store(cold, at.GROUND_DISTANCE, column, distance)
    sunk, velocity = if_less(-_MAX_DEPTH, distance, ZERO, ONE), load3(table, at.VELOCITY, column)
    return (
        if_less(ZERO, load(table, at.PER_MASS, column), sunk, ZERO)
        + if_less(dot(velocity, velocity), _MAX_SPEED * _MAX_SPEED, ZERO, ONE)
        + _overstretched(table, column, far[0], 0)
        + _overstretched(table, column, far[1], 1)
        + _overstretched(table, column, far[2], 2)
    )


@inline
def clearance(table: Table, cold: Table, column: int) -> Value:
    return cold[at.GROUND_DISTANCE, column] - table[at.RADIUS, column]


@inline
def record_voxel(table: Table, cold: Table, column: int, origin: Vector, fields: Table) -> None:
    fields[0] = table[at.POSITION, column] + origin[0]
    fields[1] = table[at.POSITION + 1, column] + origin[1]
    fields[2] = table[at.POSITION + 2, column]
    for part in range(5):  # The quaternion's rows and the radius are consecutive.
        fields[3 + part] = table[at.TURN_W + part, column]
    fields[8] = cold[at.GROUND_DISTANCE, column]


@inline
def recentring(centre: float) -> np.float32:
    """How far to move a body back along x or y, to stay near zero, where float32 is finest."""
    return np.float32(math.floor(centre + 0.5)) if abs(centre) > 2 else ZERO
