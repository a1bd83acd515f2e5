"""A voxel body's sensors and muscles, gathered by region for its brain."""

import math
from typing import NamedTuple

import numpy as np

from amble.compiled import inline
from amble.creatures.boxes import Floats
from amble.creatures.brains import Sense
from amble.creatures.voxel import VoxelCreature
from amble.geometry import Vector, dot, sub, unrotate
from amble.physics.circuit import Circuit, circuit_of, clip, clock, effort, think
from amble.physics.voxel import layout as at
from amble.physics.voxel.assembly import Assembly
from amble.physics.voxel.layout import Indices, Table
from amble.physics.voxel.upkeep import TICKS_PER_CYCLE, clearance

# The most that a drive may change in a tick. It is a sine wave's, so a brain gets no extra power.
_SLEW = 2 * math.pi / TICKS_PER_CYCLE
_TOUCHING = 0.02  # Edges. A voxel that rests on the floor quivers about it.
_RESTING_HEIGHT, _HEIGHT, _TOUCH, _DRIVE, _TURN, REGION_COLUMNS = 0, 1, 2, 3, 4, 8


class Nerves(NamedTuple):
    """Voxels are listed region by region."""

    circuit: Circuit
    columns: Indices  # (voxels,)
    starts: Indices  # (regions + 1,): where each region's voxels begin.
    gains: Floats  # (voxels,): 1 for a muscle, -1 for a counter-phase one.
    regions: Floats
    light: Floats  # (3,), in edges; NaN for none.


def nerves_of(creature: VoxelCreature, body: Assembly, columns: Indices, precise: bool) -> Nerves:
    """For a creature with a brain. It takes the muscles of `body` off their sine wave."""
    assert creature.brain is not None
    circuit = circuit_of(creature.brain, 1 / TICKS_PER_CYCLE, precise)
    sites, region_of = np.unique(creature.region_of(creature.brain.regions), return_inverse=True)
    circuit.sensors[:, 1] = np.searchsorted(sites, circuit.sensors[:, 1])
    circuit.effectors[:, 0] = np.searchsorted(sites, circuit.effectors[:, 0])
    order = np.argsort(region_of, kind="stable")
    starts = np.searchsorted(region_of[order], np.arange(len(sites) + 1))
    gains = body.row(at.PHASE_COS)[order].astype(np.float64)
    body.row(at.PHASE_COS)[:] = body.row(at.PHASE_SIN)[:] = 0
    regions = np.zeros((len(sites), REGION_COLUMNS))
    heights = body.places[:, 2]
    regions[:, _RESTING_HEIGHT] = np.bincount(region_of, heights - heights.min() + 0.5)
    return Nerves(circuit, columns[order], starts, gains, regions, np.full(3, np.nan))


@inline
def feel(table: Table, cold: Table, nerves: Nerves, region: int) -> None:
    regions, first, end = nerves.regions, nerves.starts[region], nerves.starts[region + 1]
    height, touch = -regions[region, _RESTING_HEIGHT], -1.0
    for i in range(first, end):
        height += cold[at.GROUND_DISTANCE, nerves.columns[i]]
        touch = 1.0 if clearance(table, cold, nerves.columns[i]) < _TOUCHING else touch
    regions[region, _HEIGHT], regions[region, _TOUCH] = clip(height / (end - first), 1.0), touch
    for part in range(0 if math.isnan(nerves.light[0]) else 4):
        total = 0.0
        for i in range(first, end):
            total += table[at.TURN_W + part, nerves.columns[i]]
        regions[region, _TURN + part] = total


@inline
def _toward_light(nerves: Nerves, centre: Vector, axis: int) -> float:
    """In the frame of the voxels' mean orientation."""
    light, regions = nerves.light, nerves.regions
    if math.isnan(light[0]):
        return 0.0
    w = x = y = z = 0.0
    for i in range(len(regions)):
        w, x = w + regions[i, _TURN], x + regions[i, _TURN + 1]
        y, z = y + regions[i, _TURN + 2], z + regions[i, _TURN + 3]
    size = math.sqrt(w * w + x * x + y * y + z * z) + 1e-12
    way = sub((light[0], light[1], light[2]), centre)
    seen = unrotate((w / size, x / size, y / size, z / size), way)
    return float(seen[axis] / (math.sqrt(dot(way, way)) + 1e-12))


@inline
def read_sensor(nerves: Nerves, sensor: int, centre: Vector, active_ticks: int) -> None:
    sensors = nerves.circuit.sensors
    sense, region, channel = sensors[sensor, 0], sensors[sensor, 1], sensors[sensor, 2]
    if sense == Sense.CLOCK:
        reading = clock((active_ticks + 1) / TICKS_PER_CYCLE, channel)
    elif sense == Sense.LIGHT:
        reading = _toward_light(nerves, centre, channel)
    else:
        reading = nerves.regions[region, _TOUCH if sense == Sense.CONTACT else _HEIGHT]
    nerves.circuit.signals[1 + sensor] = reading


@inline
def pull(cold: Table, nerves: Nerves, effector: int) -> None:
    region = nerves.circuit.effectors[effector, 0]
    drive = nerves.regions[region, _DRIVE]
    drive += clip(effort(nerves.circuit, effector) - drive, _SLEW)
    nerves.regions[region, _DRIVE] = drive
    for i in range(nerves.starts[region], nerves.starts[region + 1]):
        cold[at.BRAIN_COMMAND, nerves.columns[i]] = nerves.gains[i] * drive / 2


@inline
def drive_muscles(table: Table, nerves: Nerves, centre: Vector, active_ticks: int) -> None:
    for region in range(len(nerves.regions)):
        feel(table, table, nerves, region)
    for sensor in range(len(nerves.circuit.sensors)):
        read_sensor(nerves, sensor, centre, active_ticks)
    think(nerves.circuit)
    for effector in range(len(nerves.circuit.effectors)):
        pull(table, nerves, effector)
