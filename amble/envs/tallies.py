"""An episode's fitness and distance so far, at a cost a step that does not grow with its length."""

import math
from abc import ABC, abstractmethod
from typing import TypeAlias

import numpy as np

from amble.envs import tasks
from amble.envs.trials import Simulation, Trial
from amble.physics.trajectory import Trajectory, check_record_size
from amble.physics.voxel.upkeep import FRAME_FIELDS
from amble.worlds import World

Reading: TypeAlias = tuple[float, float, float, float]  # The centre of mass and clearance, in m.

EVERY_STEP_UP_TO = 1024  # Frames. A longer path is scored afresh only as it grows by this share.


class Tally(ABC):
    """Made as scoring begins. `score` and `distance_m` are the task's, for the path so far."""

    def __init__(self, trial: Trial, simulation: Simulation) -> None:
        self._trial, self._simulation, self._unit_m = trial, simulation, trial.world.fitness_unit_m
        self._first = simulation.advance(0)
        self.start_m = tuple(self._first.centre_m[0].tolist())
        self._frames = trial.ticks(trial.world.total_cycles) + 1 - simulation.tick
        self.score, self.distance_m, self._count = 0.0, 0.0, 1

    @abstractmethod
    def add(self, reading: Reading) -> None:
        """Take in the tick that the simulation has just run."""


class Rescoring(Tally):
    """For any task: keep the path, and ask the task."""

    def __init__(self, trial: Trial, simulation: Simulation) -> None:
        super().__init__(trial, simulation)
        self._records, self._due = trial.task.records, 0
        first = simulation.advance(0, self._records)
        if first.positions_m is not None:
            check_record_size((self._frames, first.positions_m.shape[1], FRAME_FIELDS))
        self._path = {
            name: np.repeat(frame, self._frames, axis=0)
            for name, frame in vars(first).items()
            if frame is not None
        }

    def add(self, reading: Reading) -> None:
        latest = vars(self._simulation.advance(0, self._records))
        for name, frames in self._path.items():
            frames[self._count] = latest[name][0]
        self._count = count = self._count + 1
        if count >= self._due:
            self._due = min(count + 1 + count // EVERY_STEP_UP_TO, self._frames)
            task, path = self._trial.task, Trajectory(**self._path)[:count]
            self.score = task.checked_score(path, self._trial.world)
            self.distance_m = float(task.distance_m(path))


class Walking(Tally):
    def __init__(self, trial: Trial, simulation: Simulation) -> None:
        super().__init__(trial, simulation)
        self._falls = not isinstance(trial.world, World)

    def add(self, reading: Reading) -> None:
        (x, y, z, _), (x0, y0, z0) = reading, self.start_m
        self.distance_m = gain_m = math.hypot(x - x0, y - y0)
        if self._falls and z < z0:
            gain_m -= 2 * (z0 - z)
        self.score = gain_m / self._unit_m if gain_m > 0 else 0.0


class Swimming(Tally):
    _furthest_m = _early_m = 0.0

    def add(self, reading: Reading) -> None:
        self.distance_m = math.dist(reading[:3], self.start_m)
        if self.distance_m > self._furthest_m:
            self._furthest_m = self.distance_m
        if 3 * self._count <= 2 * (self._frames - 1):
            self._early_m = self._furthest_m
        self._count += 1
        self.score = 0.75 * (2 * self._furthest_m - self._early_m) / self._unit_m


class Jumping(Tally):
    def __init__(self, trial: Trial, simulation: Simulation) -> None:
        super().__init__(trial, simulation)
        self._best = trial.task.score(self._first, trial.world)

    def add(self, reading: Reading) -> None:
        self.distance_m = math.dist(reading[:2], self.start_m[:2])
        self.score = self._best = max(self._best, reading[3] / self._unit_m)


class Following(Tally):
    def __init__(self, trial: Trial, simulation: Simulation) -> None:
        super().__init__(trial, simulation)
        self._light_m = tuple(simulation.light_m.tolist())
        self._away_m = math.dist(self.start_m, self._light_m)

    def add(self, reading: Reading) -> None:
        self.distance_m = self._away_m - math.dist(reading[:3], self._light_m)
        self.score = self.distance_m / self._unit_m


class Crossing(Tally):
    def add(self, reading: Reading) -> None:
        self.distance_m = reading[0] - self.start_m[0]
        self.score = self.distance_m / self._unit_m


# By exact type, since a subclass may score otherwise. The tests hold each to `Rescoring`.
RUNNING: dict[type[tasks.Task], type[Tally]] = {
    tasks.Walk: Walking,
    tasks.Swim: Swimming,
    tasks.Jump: Jumping,
    tasks.Follow: Following,
    tasks.FollowInWater: Following,
    tasks.Terrain: Crossing,
}


def tally_for(trial: Trial, simulation: Simulation) -> Tally:
    return RUNNING.get(type(trial.task), Rescoring)(trial, simulation)
