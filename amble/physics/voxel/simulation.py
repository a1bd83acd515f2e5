"""One voxel creature in one world, advanced tick by tick."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from amble.creatures.voxel import VoxelCreature
from amble.physics.trajectory import Trajectory, check_record_size
from amble.physics.voxel import layout as at
from amble.physics.voxel.assembly import PRECISE, Accuracy, assemble
from amble.physics.voxel.collisions import surface_of
from amble.physics.voxel.episode import FRAME_FIELDS, TICKS_PER_CYCLE, Record, Timing, run_ticks
from amble.physics.voxel.nerves import nerves_of
from amble.worlds import World

_BLOCK_STEPS_PER_CALL = 4_000_000  # About a quarter of a second, after which Ctrl-C is heard.


class VoxelSimulation:
    """The body starts at rest, centred on the origin, with its lowest voxels on the floor."""

    def __init__(self, creature: VoxelCreature, world: World, accuracy: Accuracy) -> None:
        self.world = world
        self.lattice, self.conditions, steps = assemble(creature, world, accuracy)
        self.timing = Timing(steps, world.settle_cycles * TICKS_PER_CYCLE)
        self.tick = 0
        self.diverged = False
        self._surface = surface_of(self.lattice, world.self_collision)
        self._muscles = creature.muscles[creature.filled]
        self._muscle_columns = self.lattice.columns[self._muscles]
        self._nerves = nerves_of(creature, self.lattice, accuracy == PRECISE)
        self._origin = np.zeros(3)

    @property
    def step_s(self) -> float:
        return self.world.period / (TICKS_PER_CYCLE * self.timing.steps_per_tick)

    def velocities_m_s(self) -> NDArray[np.float32]:
        """(voxels, 3)"""
        per_step = self.lattice.table[at.VELOCITY : at.VELOCITY + 3].take(self.lattice.columns, 1)
        return per_step.T * np.float32(self.world.voxel_size / self.step_s)

    def command(self, muscles: ArrayLike) -> None:
        """Push each muscle off its course, from -1 (shrunk) to 1 (swollen), by the next tick."""
        if self._nerves is None:
            self.lattice.table[at.NEXT_COMMAND, self._muscle_columns] = muscles
        else:
            self._nerves.pushes[self._muscles] = muscles

    def advance(self, ticks: int, record: bool = False) -> Trajectory:
        """The present frame and one for each tick. A blow-up cuts it short and sets `diverged`."""
        shape = ((ticks + 1) * record, len(self.lattice.columns), FRAME_FIELDS)
        check_record_size(shape)
        centres, frames = np.empty((ticks + 1, 3)), np.empty(shape, np.float32)
        work = len(self.lattice.blocks) * self.timing.steps_per_tick
        stride, done = _BLOCK_STEPS_PER_CALL // work + 1, 0
        while True:
            wanted = min(stride, ticks - done)
            rows = slice(done, done + wanted + 1)
            part = Record(self._origin, centres[rows], frames[rows])
            ran = run_ticks(
                self.lattice,
                self._surface,
                self.conditions,
                self.timing,
                part,
                self.tick + done,
                self._nerves,
            )
            done += ran
            self.diverged |= ran < wanted
            if done == ticks or self.diverged:
                break
        self.tick += done
        return self._in_si_units(centres[: done + 1], frames[: done + 1])

    def _in_si_units(self, centres: NDArray[np.float64], frames: at.Table) -> Trajectory:
        edge = self.world.voxel_size
        ticks = np.arange(self.tick + 1 - len(centres), self.tick + 1, dtype=np.float64)
        time_s = ticks * (self.world.period / TICKS_PER_CYCLE)
        if len(frames) == 0:
            return Trajectory(time_s, centres * edge)
        positions, orientations, radii = frames[..., :3], frames[..., 3:7], frames[..., 7]
        contacts = positions[..., 2] <= radii
        positions *= edge
        radii *= 2 * edge
        return Trajectory(time_s, centres * edge, positions, orientations, radii, contacts)
