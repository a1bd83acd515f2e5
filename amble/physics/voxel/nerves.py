"""A voxel body's sensors and muscles, gathered by region for its brain."""

import math
from typing import NamedTuple

import numpy as np

from amble.compiled import inline
from amble.creatures.boxes import Floats
from amble.creatures.brains import Sense
from amble.creatures.voxel import VoxelCreature
from amble.physics.circuit import Circuit, circuit_of, clip, clock, effort, think
from amble.physics.voxel import layout as at
from amble.physics.voxel.layout import Indices, Lattice
from amble.worlds import World

_TICKS = World.ticks_per_cycle
# The most that a drive may change in a tick. It is a sine wave's, so a brain gets no extra power.
_SLEW = 2 * math.pi / _TICKS
_TOUCHING = 0.02  # Edges. A voxel that rests on the floor quivers about it.
_VOXELS, _RESTING_HEIGHT, _HEIGHT, _TOUCH, _DRIVE, _REGION_COLUMNS = range(6)


class Nerves(NamedTuple):
    circuit: Circuit
    region_of: Indices  # (voxels,): a row of `regions`.
    gains: Floats  # (voxels,): 1 for a muscle, -1 for a counter-phase one.
    pushes: Floats  # (voxels,): commands from outside.
    regions: Floats


def nerves_of(creature: VoxelCreature, lattice: Lattice, precise: bool) -> Nerves | None:
    """Take the muscles off their sine wave, if there is a brain to drive them."""
    if creature.brain is None:
        return None
    circuit = circuit_of(creature.brain, 1 / _TICKS, precise)
    sites, region_of = np.unique(creature.region_of(creature.brain.regions), return_inverse=True)
    circuit.sensors[:, 1] = np.searchsorted(sites, circuit.sensors[:, 1])
    circuit.effectors[:, 0] = np.searchsorted(sites, circuit.effectors[:, 0])
    table, columns = lattice.table, lattice.columns
    gains = table[at.PHASE_COS, columns].astype(np.float64)
    table[at.PHASE_COS] = table[at.PHASE_SIN] = 0
    regions = np.zeros((len(sites), _REGION_COLUMNS))
    regions[:, _VOXELS] = np.bincount(region_of)
    regions[:, _RESTING_HEIGHT] = np.bincount(region_of, table[at.POSITION + 2, columns])
    return Nerves(circuit, region_of.astype(np.int64), gains, np.zeros(len(gains)), regions)


@inline
def drive_muscles(lattice: Lattice, nerves: Nerves, active_ticks: int) -> None:
    table, columns, regions, circuit = (
        lattice.table,
        lattice.columns,
        nerves.regions,
        nerves.circuit,
    )
    for region in range(len(regions)):
        regions[region, _HEIGHT], regions[region, _TOUCH] = -regions[region, _RESTING_HEIGHT], -1
    for i in range(len(columns)):
        height = table[at.POSITION + 2, columns[i]]
        regions[nerves.region_of[i], _HEIGHT] += height
        if height < table[at.RADIUS, columns[i]] + _TOUCHING:
            regions[nerves.region_of[i], _TOUCH] = 1
    for i in range(len(circuit.sensors)):
        sense, region = circuit.sensors[i, 0], circuit.sensors[i, 1]
        if sense == Sense.CLOCK:
            reading = clock((active_ticks + 1) / _TICKS, circuit.sensors[i, 2])
        elif sense == Sense.CONTACT:
            reading = regions[region, _TOUCH]
        else:
            reading = clip(regions[region, _HEIGHT] / regions[region, _VOXELS], 1.0)
        circuit.signals[1 + i] = reading
    think(circuit)
    for i in range(len(circuit.effectors)):
        region = circuit.effectors[i, 0]
        regions[region, _DRIVE] += clip(effort(circuit, i) - regions[region, _DRIVE], _SLEW)
    for i in range(len(columns)):
        drive = nerves.gains[i] * regions[nerves.region_of[i], _DRIVE]
        table[at.NEXT_COMMAND, columns[i]] = drive / 2 + nerves.pushes[i]
