"""The compiled episode loop. It runs in ticks: muscles are aimed, and state recorded, once each."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from amble.compiled import inline, kernel
from amble.geometry import Value, dot, sub
from amble.physics.voxel import layout as at
from amble.physics.voxel.algebra import at_least, at_most
from amble.physics.voxel.collisions import Surface, clear_contacts, find_pairs, repel
from amble.physics.voxel.lanes import WIDTH, less_bits, load, store
from amble.physics.voxel.layout import Lattice, Table, load3
from amble.physics.voxel.model import Conditions
from amble.physics.voxel.nerves import Nerves, drive_muscles
from amble.physics.voxel.sweep import sweep
from amble.worlds import World

TICKS_PER_CYCLE = World.ticks_per_cycle
_MAX_STEPS_PER_SEARCH = 32
_MAX_SPEED = 0.5  # Edges a step. Sound is slower, so only a blow-up gets here.
_MAX_STRETCH = 5.0  # Edges between linked voxels.
_MAX_DEPTH = 2.0  # Edges under the floor.
_ALL_LANES = (1 << WIDTH) - 1
FRAME_FIELDS = 8  # Position, orientation quaternion and radius.


class Timing(NamedTuple):
    steps_per_tick: int
    settle_ticks: int


class Record(NamedTuple):
    """Where the loop writes, in lattice units. Row t is the state t ticks into the call."""

    origin: NDArray[np.float64]  # (3,): what has been taken off the table's positions.
    centres: NDArray[np.float64]  # (ticks + 1, 3)
    frames: Table  # (ticks + 1 or 0, voxels, FRAME_FIELDS)


@inline
def _radius(table: Table, column: int, angle: float, command: Value) -> Value:
    wave = load(table, at.PHASE_COS, column) * math.sin(angle)
    wave = wave + load(table, at.PHASE_SIN, column) * math.cos(angle)
    drive = at_most(at_least(wave + command * 2, -1), 1)
    return load(table, at.AMPLITUDE, column) * drive * 0.5 + 0.5


@inline
def _aim_muscles(lattice: Lattice, active_ticks: int, steps: int) -> None:
    """Fit each radius a parabola through its values now, mid-tick and at the tick's end."""
    table = lattice.table
    angle = 2 * math.pi / TICKS_PER_CYCLE
    phase = active_ticks % TICKS_PER_CYCLE
    for block in range(len(lattice.blocks)):
        column = lattice.blocks[block]
        command, goal = load(table, at.COMMAND, column), load(table, at.NEXT_COMMAND, column)
        now = load(table, at.RADIUS, column)
        end = _radius(table, column, angle * (phase + 1), goal)
        middle = _radius(table, column, angle * (phase + 0.5), (command + goal) * 0.5)
        if active_ticks == 0:  # A muscle with a phase starts off its wave: ramp onto it.
            middle = (now + end) * 0.5
        change = (now + end - middle * 2) * (4 / steps**2)
        store(table, at.FIRST_SWELLING, column, (end - now) / steps - change * ((steps - 1) / 2))
        store(table, at.SWELLING_CHANGE, column, change)
        store(table, at.COMMAND, column, goal)


@inline
def _is_sound(lattice: Lattice) -> bool:
    """Whether speeds, heights and link lengths are possible ones. NaN is not."""
    table, sound = lattice.table, True
    for block in range(len(lattice.blocks)):
        column = lattice.blocks[block]
        here, velocity = load3(table, at.POSITION, column), load3(table, at.VELOCITY, column)
        sound &= less_bits(dot(velocity, velocity), _MAX_SPEED**2) == _ALL_LANES
        sound &= less_bits(-_MAX_DEPTH, here[2]) == _ALL_LANES
        for axis in range(3):
            chord = sub(load3(table, at.POSITION, column + lattice.strides[axis]), here)
            linked = less_bits(0, load(table, at.LINK_STIFFNESS + axis, column))
            sound &= linked & ~less_bits(dot(chord, chord), _MAX_STRETCH**2) == 0
    return sound


@inline
def _note(lattice: Lattice, record: Record, row: int) -> None:
    table, columns, mass = lattice.table, lattice.columns, lattice.mass
    x = y = z = total = 0.0
    for i in range(len(columns)):
        x += mass[i] * table[at.POSITION, columns[i]]
        y += mass[i] * table[at.POSITION + 1, columns[i]]
        z += mass[i] * table[at.POSITION + 2, columns[i]]
        total += mass[i]
    centre = (x / total, y / total, z / total)
    for axis in range(3):
        record.centres[row, axis] = centre[axis] + record.origin[axis]
    for i in range(len(columns) if len(record.frames) else 0):
        for axis in range(3):
            record.frames[row, i, axis] = (
                table[at.POSITION + axis, columns[i]] + record.origin[axis]
            )
        for part in range(5):  # The quaternion's rows and the radius are consecutive.
            record.frames[row, i, 3 + part] = table[at.TURN_W + part, columns[i]]
    for axis in range(2):  # Stay near zero, where float32 is finest.
        if abs(centre[axis]) > 2:
            shift = np.float32(round(centre[axis]))
            record.origin[axis] += shift
            for i in range(len(columns)):
                table[at.POSITION + axis, columns[i]] -= shift


@kernel
def run_ticks(
    lattice: Lattice,
    surface: Surface,
    shared: Conditions,
    timing: Timing,
    record: Record,
    first: int,
    nerves: Nerves | None,
) -> int:
    """Fill `record`, starting at tick `first`. Return the ticks done: fewer after a blow-up."""
    table, blocks, pairs = lattice.table, lattice.blocks, surface.pairs
    steps = timing.steps_per_tick
    searches = -(-steps // _MAX_STEPS_PER_SEARCH)
    _note(lattice, record, 0)
    for done in range(len(record.centres) - 1):
        if first + done >= timing.settle_ticks:
            if nerves is not None:
                drive_muscles(lattice, nerves, first + done - timing.settle_ticks)
            _aim_muscles(lattice, first + done - timing.settle_ticks, steps)
        for search in range(searches):
            start, stop = steps * search // searches, steps * (search + 1) // searches
            count = find_pairs(table, surface, stop - start)
            for step in range(start, stop):
                repel(table, pairs, count)
                sweep(table, blocks, lattice.strides, np.float32(step), shared)
                clear_contacts(table, pairs, count)
        if not _is_sound(lattice):
            return done
        _note(lattice, record, done + 1)
    return len(record.centres) - 1
