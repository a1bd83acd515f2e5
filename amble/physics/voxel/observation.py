"""A voxel body under a controller outside the engine: one call acts, runs a tick and observes."""

import math
from collections.abc import Iterator
from functools import partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numba import typeof
from numpy.typing import NDArray

from amble.compiled import inline, kernel
from amble.creatures.boxes import Floats
from amble.creatures.voxel import VoxelCreature
from amble.geometry import Vector, dot, get3, sub
from amble.physics.voxel import layout as at
from amble.physics.voxel.episode import Body, run_ticks
from amble.physics.voxel.ground import WATER, Ground, distance_to
from amble.physics.voxel.layout import Indices, Table
from amble.physics.voxel.nerves import Nerves
from amble.physics.voxel.recording import Record
from amble.physics.voxel.simulation import VoxelSimulation
from amble.physics.voxel.upkeep import FRAME_FIELDS, clearance

Singles = NDArray[np.float32]

# Where terrain is sounded, in body lengths from the centre of mass along x and y.
_SOUNDINGS = tuple(product((-1, -0.5, 0, 0.5, 1, 1.5, 2), (-0.5, 0, 0.5)))
_ON_LAND = ("x", "y", "height", "vx", "vy", "vz", "touch")
_AFLOAT = ("x", "y", "z", "vx", "vy", "vz")
_REFUSED = -1


class Gauges(NamedTuple):
    """What is observed. Places are in edges, and NaN is none."""

    muscle_columns: Indices
    marks: Floats  # (2, 3): where scoring began, and the light.
    soundings: Floats  # (soundings, 2)
    edge_m: float
    step_s: float
    period_s: float


def cell_names(kind: str, cells: Indices) -> list[str]:
    return [f"{kind}[{x},{y},{z}]" for x, y, z in cells.tolist()]


def labels(creature: VoxelCreature, on_land: bool, lit: bool, uneven: bool) -> Iterator[str]:
    """One for each number that `VoxelPilot` observes."""
    yield from (f"travel.{axis}" for axis in ("xy" if on_land else "xyz"))
    yield from (f"light.{axis}" for axis in "xyz" if lit)
    yield from (f"ground[{x:g},{y:g}]" for x, y in _SOUNDINGS if uneven)
    voxels = cell_names("voxel", np.argwhere(creature.filled))
    yield from map(".".join, product(voxels, _ON_LAND if on_land else _AFLOAT))


@inline
def _observe_whole(gauges: Gauges, ground: Ground, centre: Vector, out: Singles) -> int:
    """Return the count of numbers written."""
    travel, count = sub(centre, get3(gauges.marks, 0, 0)), 3 if ground.kind == WATER else 2
    for axis in range(count):
        out[axis] = 0.0 if math.isnan(travel[0]) else travel[axis]
    way = sub(get3(gauges.marks, 1, 0), centre)
    for axis in range(0 if math.isnan(way[0]) else 3):
        out[count] = way[axis] / (math.sqrt(dot(way, way)) + 1e-12)
        count += 1
    for i in range(len(gauges.soundings)):
        x, y = centre[0] + gauges.soundings[i, 0], centre[1] + gauges.soundings[i, 1]
        out[count + i] = distance_to(ground, (np.float32(x), np.float32(y), np.float32(centre[2])))
    return count + len(gauges.soundings)


@inline
def _observe_voxels(
    table: Table, columns: Indices, middle: Vector, pace: np.float32, afloat: bool, out: Singles
) -> None:
    # Unsigned indices spare Numba's test for negative ones, which would double the time.
    width = len(_AFLOAT) if afloat else len(_ON_LAND)
    for i in range(len(columns)):
        column, first = np.uint64(columns[i]), i * width
        for axis in range(3):
            out[np.uint64(first + axis)] = table[at.POSITION + axis, column] - middle[axis]
            out[np.uint64(first + 3 + axis)] = table[at.VELOCITY + axis, column] * pace
        if not afloat:
            out[np.uint64(first + 2)] = table[at.GROUND_DISTANCE, column]
            out[np.uint64(first + 6)] = clearance(table, table, columns[i]) <= 0


@kernel
def _act_and_observe(
    body: Body,
    record: Record,
    nerves: Nerves | None,
    gauges: Gauges,
    tick: int,
    action: Singles,
    out: Singles,
) -> tuple[int, tuple[float, float, float, float]]:
    """Return the ticks done, and the centre of mass and clearance in metres."""
    lattice, shared = body.lattice, body.shared
    if not np.isfinite(action).all():
        return _REFUSED, (0.0, 0.0, 0.0, 0.0)
    for i in range(len(action)):
        lattice.table[at.NEXT_COMMAND, gauges.muscle_columns[i]] = min(max(action[i], -1), 1)
    done = run_ticks(body, record, tick, nerves, 0)
    (x, y, z), origin, edge = get3(record.centres, done, 0), record.origin, gauges.edge_m
    count = _observe_whole(gauges, shared.ground, (x, y, z), out)
    middle = np.float32(x - origin[0]), np.float32(y - origin[1]), np.float32(z)
    pace, afloat = np.float32(gauges.period_s / gauges.step_s), shared.ground.kind == WATER
    _observe_voxels(lattice.table, lattice.columns, middle, pace, afloat, out[count:])
    return done, (x * edge, y * edge, z * edge, record.centres[done, 3] * edge)


class VoxelPilot:
    """Steps a simulation. Actions and observations are contiguous float32 of the right length:
    nothing here checks that.
    """

    def __init__(self, simulation: VoxelSimulation, length: int, uneven: bool) -> None:
        self.simulation, world = simulation, simulation.world
        marks = np.array([np.full(3, np.nan), simulation.light_m / world.voxel_size])
        soundings = length * np.array(_SOUNDINGS)[: None if uneven else 0]
        units = world.voxel_size, simulation.step_s, world.period
        self._gauges = Gauges(simulation.muscle_columns, marks, soundings, *units)
        no_frames = np.empty((0, 0, FRAME_FIELDS), np.float32)
        self._now, self._next = (
            Record(simulation.origin, np.zeros((rows, 4)), no_frames) for rows in (1, 2)
        )
        self._compiled: Any = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_compiled": None}

    def measure_travel_from(self, centre_m: Vector) -> None:
        self._gauges.marks[0] = np.divide(centre_m, self._gauges.edge_m)

    def observe(self, out: Singles) -> None:
        self._call(self._now, np.empty(0, np.float32), out)

    def step(self, action: Singles, out: Singles) -> tuple[float, float, float, float] | None:
        """The centre of mass and clearance a tick later, or None if `action` is not finite."""
        done, reading = self._call(self._next, action, out)
        if done == _REFUSED:
            return None
        self.simulation.tick += done
        self.simulation.diverged |= not done
        return reading

    def _call(
        self, record: Record, action: Singles, out: Singles
    ) -> tuple[int, tuple[float, float, float, float]]:
        simulation = self.simulation
        rest = record, simulation.nerves, self._gauges, simulation.tick, action, out
        if self._compiled is None:  # Numba would work out the types afresh on every call.
            body = simulation.compiled_body()
            compiled = _act_and_observe.compile(tuple(map(typeof, (body, *rest))))  # type: ignore[attr-defined]
            self._compiled = partial(compiled, body)
        return self._compiled(*rest)  # type: ignore[no-any-return]
