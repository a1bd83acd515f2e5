"""Tasks: where a creature starts, what it can sense, and what it is scored on."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

import numpy as np

from amble.creatures.boxes import Floats
from amble.creatures.creature_spaces import BrainSpace, JointedSpace
from amble.creatures.kinds import JOINTED, VOXEL, Creature
from amble.creatures.spaces import BodySpace, Space
from amble.envs.problems import PROBLEMS
from amble.errors import look_up
from amble.physics.trajectory import Trajectory
from amble.worlds import AnyWorld, World

LIGHT_DISTANCE_EDGES = 500
_COMPASS = np.array([(1.0, 0, 0), (0, 1, 0), (-1, 0, 0), (0, -1, 0)])
_TETRAHEDRON = np.array([(1, 1, 1), (1, -1, -1), (-1, 1, -1), (-1, -1, 1)]) / np.sqrt(3)


class Task(ABC):
    worst_fitness: ClassVar = 0.0  # What a failed trial reports; no fitness is lower.
    kinds: ClassVar[tuple[str, ...]] = (JOINTED, VOXEL)  # The first is the usual one.
    on_land: ClassVar = True
    senses: ClassVar[tuple[str, ...]] = ("contact",)
    world: ClassVar = "default"
    timed: ClassVar = True  # Whether the figure to report is a speed; if not, it is the fitness.
    raced: ClassVar = False  # Whether the aim is just to get far.
    contested: ClassVar = False
    # A trial is run for each of these directions to a light, and the audit goes on to unseen ones.
    lights: ClassVar[Floats] = np.zeros((0, 3))
    unseen_lights: ClassVar[Floats] = np.zeros((0, 3))

    @property
    def cases(self) -> range:
        return range(max(len(self.lights), 1))

    def setting(self, world: AnyWorld) -> AnyWorld:
        """The world that a trial takes place in, given the one that was chosen for it."""
        return world

    def distance_m(self, span: Trajectory) -> float:
        if self.on_land:
            return span.distance_m
        return float(np.linalg.norm(span.centre_m[-1] - span.centre_m[0]))

    @abstractmethod
    def score(self, scored: Trajectory, world: AnyWorld) -> float:
        """The fitness of the scored part of a trial, or of as much of it as has run."""


class Walk(Task):
    """Travel in any direction. Fitness is the horizontal distance, in voxel edges or metres."""

    kinds, raced = (VOXEL, JOINTED), True

    def score(self, scored: Trajectory, world: AnyWorld) -> float:
        if isinstance(world, World):
            return scored.distance_m / world.fitness_unit_m
        # A jointed body can be pushed over at any time. It goes about as far as it comes down.
        fall_m = max(float(scored.centre_m[0, 2] - scored.centre_m[-1, 2]), 0)
        return max(scored.distance_m - 2 * fall_m, 0)


class Swim(Task):
    """Travel through water. Fitness is the greatest distance; its last third counts double."""

    on_land, senses, raced = False, (), True

    def score(self, scored: Trajectory, world: AnyWorld) -> float:
        distances = np.linalg.norm(scored.centre_m - scored.centre_m[0], axis=1)
        early = distances[: 1 + round(world.cycles * world.ticks_per_cycle) * 2 // 3].max()
        # A steady swimmer scores its distance.
        return float(0.75 * (2 * distances.max() - early)) / world.fitness_unit_m


class Jump(Task):
    """Leave the floor. Fitness is the greatest height of the lowest point."""

    world, timed = "sprint", False

    def score(self, scored: Trajectory, world: AnyWorld) -> float:
        assert scored.clearance_m is not None
        return max(float(scored.clearance_m.max()), 0) / world.fitness_unit_m


class Follow(Task):
    """Walk toward a light, placed in four directions in turn. Fitness is the mean approach."""

    senses: ClassVar[tuple[str, ...]] = ("contact", "light")
    world, lights = "sprint", _COMPASS
    unseen_lights = (_COMPASS + np.roll(_COMPASS, 1, axis=0)) / np.sqrt(2)

    def distance_m(self, span: Trajectory) -> float:
        assert span.light_m is not None
        before, after = np.linalg.norm(span.light_m[-1] - span.centre_m[[0, -1]], axis=1)
        return float(before - after)

    def score(self, scored: Trajectory, world: AnyWorld) -> float:
        return self.distance_m(scored) / world.fitness_unit_m


class FollowInWater(Follow):
    """Swim toward a light, placed in four directions in turn. Fitness is the mean approach."""

    on_land, senses, lights, unseen_lights = False, ("light",), _TETRAHEDRON, -_TETRAHEDRON


class Terrain(Task):
    """Cross a slope, steps, rough ground or rings. Fitness is the progress along +x."""

    kinds, raced = (VOXEL,), True

    def setting(self, world: AnyWorld) -> AnyWorld:
        is_flat = isinstance(world, World) and world.terrain == "flat"
        return world.replace(terrain="rough") if is_flat else world

    def distance_m(self, span: Trajectory) -> float:
        return float(span.centre_m[-1, 0] - span.centre_m[0, 0])

    def score(self, scored: Trajectory, world: AnyWorld) -> float:
        return self.distance_m(scored) / world.fitness_unit_m


class Cube(Task):
    """End nearer to a cube than a rival does. Fitness is from 0 to 2, and 1 is a draw."""

    senses, world, timed, contested = ("contact", "light", "rival"), "sprint", False, True
    kinds = (JOINTED,)

    def score(self, scored: Trajectory, world: AnyWorld) -> float:
        assert scored.gaps_m is not None
        own, other = scored.gaps_m[-1].tolist()
        return float(1 + (other - own) / max(other + own, 1e-9))


TASKS: dict[str, Task] = {
    "walk": Walk(),
    "swim": Swim(),
    "jump": Jump(),
    "follow": Follow(),
    "follow-water": FollowInWater(),
    "terrain": Terrain(),
    "cube": Cube(),
}


def space_for(task: str, size: int, kind: str = VOXEL, body: Creature | None = None) -> Space[Any]:
    """The phenotypes that a task or a problem scores. Given a `body`, they are its brains."""
    look_up("task", task, TASKS | PROBLEMS)
    if task in PROBLEMS:
        return PROBLEMS[task].space(size)
    if body is not None:
        return BrainSpace(body, TASKS[task].senses)
    return JointedSpace(size, TASKS[task].senses) if kind == JOINTED else BodySpace(size)
