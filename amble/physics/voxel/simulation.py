"""One voxel creature in one world, advanced tick by tick on the CPU."""

import time
from functools import partial

import numpy as np
from numpy.typing import ArrayLike, NDArray

from amble.creatures.boxes import Floats
from amble.creatures.voxel import VoxelCreature
from amble.physics.trajectory import Trajectory, check_record_size
from amble.physics.voxel import layout as at
from amble.physics.voxel.assembly import PRECISE, Accuracy, assemble
from amble.physics.voxel.collisions import surface_of
from amble.physics.voxel.crew import crew_of, work_together
from amble.physics.voxel.episode import Body, Timing, run_ticks
from amble.physics.voxel.lattice import empty_lattice
from amble.physics.voxel.nerves import nerves_of
from amble.physics.voxel.pace import Pace
from amble.physics.voxel.recording import Record
from amble.physics.voxel.sweep import sweep_address
from amble.physics.voxel.upkeep import FRAME_FIELDS, TICKS_PER_CYCLE
from amble.worlds import World


def in_si_units(
    world: World, first_tick: int, centres: Floats, frames: at.Table, light_m: Floats
) -> Trajectory:
    """What an episode loop recorded. `frames` is used up."""
    edge, count = world.voxel_size, len(centres)
    ticks = np.arange(first_tick, first_tick + count, dtype=np.float64)
    time_s = ticks * (world.period / TICKS_PER_CYCLE)
    lights = None if np.isnan(light_m[0]) else np.tile(light_m, (count, 1))
    centre_m, clearance_m = centres[:, :3] * edge, centres[:, 3] * edge
    if len(frames) == 0:
        return Trajectory(time_s, centre_m, clearance_m=clearance_m, light_m=lights)
    positions, orientations, radii = frames[..., :3], frames[..., 3:7], frames[..., 7]
    contacts = frames[..., 8] <= radii
    positions *= edge
    radii *= 2 * edge
    return Trajectory(
        time_s, centre_m, positions, orientations, radii, contacts, clearance_m, lights
    )


class VoxelSimulation:
    """The body starts at rest, centred on the origin: on the ground, or afloat.

    Write to `light_m` to move the light. NaN is no light. A large body uses up to `threads`.
    """

    def __init__(
        self,
        creature: VoxelCreature,
        world: World,
        accuracy: Accuracy,
        on_land: bool = True,
        threads: int = 1,
    ) -> None:
        self.world, self.tick, self.diverged = world, 0, False
        body = assemble(creature, world, accuracy, on_land)
        self.lattice, self.conditions = empty_lattice(body.cells), body.conditions
        self.timing = Timing(body.steps_per_tick, round(world.settle_cycles * TICKS_PER_CYCLE))
        self.centre_m, self.light_m = body.centre * world.voxel_size, np.full(3, np.nan)
        table, columns = self.lattice.table, self.lattice.columns
        precise = accuracy == PRECISE
        self.nerves = nerves_of(creature, body, columns, precise) if creature.brain else None
        table[at.POSITION : at.POSITION + 3, columns] = body.places.T
        table[at.FIRST_CONSTANT : at.FIRST_CONSTANT + at.CONSTANTS, columns] = body.constants.T
        self._pace = Pace(self.lattice, body.steps_per_tick, threads)
        self.surface = surface_of(body, self.lattice, world, self._pace.most_threads)
        self._alone = crew_of(self.lattice, 1)
        self.muscle_columns = columns[creature.muscles[creature.filled]]
        self.origin = np.zeros(2, np.float32)

    @property
    def step_s(self) -> float:
        return self.world.period / (TICKS_PER_CYCLE * self.timing.steps_per_tick)

    def compiled_body(self, threads: int = 1) -> Body:
        crew = crew_of(self.lattice, threads) if threads > 1 else self._alone
        sweep = sweep_address(self.lattice.table, self.conditions)
        return Body(self.lattice, self.surface, self.conditions, self.timing, crew, sweep)

    def velocities_m_s(self) -> NDArray[np.float32]:
        """(voxels, 3)"""
        per_step = self.lattice.table[at.VELOCITY : at.VELOCITY + 3].take(self.lattice.columns, 1)
        return per_step.T * np.float32(self.world.voxel_size / self.step_s)

    def command(self, muscles: ArrayLike) -> None:
        """Push each muscle off its course, from -1 (shrunk) to 1 (swollen), by the next tick."""
        self.lattice.table[at.NEXT_COMMAND, self.muscle_columns] = muscles

    def _fill(self, centres: Floats, frames: at.Table) -> int:
        """Return the ticks done."""
        ticks, done = len(centres) - 1, 0
        while True:
            wanted, threads = self._pace.next_call(ticks - done)
            rows = slice(done, done + wanted + 1)
            record = Record(self.origin, centres[rows], frames[rows])
            body, began = self.compiled_body(threads), time.perf_counter()
            job = partial(run_ticks, body, record, self.tick + done, self.nerves)
            ran = work_together(body.crew, job)
            done += ran
            self.diverged |= ran < wanted
            if done == ticks or self.diverged:
                return done
            self._pace.took(time.perf_counter() - began, ran)

    def advance(self, ticks: int, record: bool = False) -> Trajectory:
        """The present frame and one for each tick. A blow-up cuts it short and sets `diverged`."""
        shape = ((ticks + 1) * record, len(self.lattice.columns), FRAME_FIELDS)
        check_record_size(shape)
        centres, frames = np.empty((ticks + 1, 4)), np.empty(shape, np.float32)
        if self.nerves:
            self.nerves.light[:] = self.light_m / self.world.voxel_size
        first, done = self.tick, self._fill(centres, frames)
        path = in_si_units(self.world, first, centres[: done + 1], frames[: done + 1], self.light_m)
        self.tick, self.centre_m = first + done, path.centre_m[-1]
        return path
