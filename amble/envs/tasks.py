"""Tasks: what a creature is scored on."""

from typing import Protocol

from amble.physics.trajectory import Trajectory
from amble.worlds import World


class Task(Protocol):
    worst_fitness: float  # What a failed trial reports; no score is lower.

    def score(self, scored: Trajectory, world: World) -> float:
        """The fitness of the scored part of a trial, or of as much of it as has run."""


class Walk:
    """Travel in any direction. Fitness is the horizontal distance in voxel edges."""

    worst_fitness = 0.0

    def score(self, scored: Trajectory, world: World) -> float:
        return scored.distance_m / world.voxel_size


TASKS: dict[str, Task] = {"walk": Walk()}
