"""Tasks: what a creature is scored on."""

from typing import Any, Protocol

from amble.creatures.spaces import BodySpace, Space
from amble.envs.problems import PROBLEMS
from amble.errors import look_up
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


def space_for(task: str, size: int) -> Space[Any]:
    """The phenotypes that a task or a problem scores."""
    look_up("task", task, TASKS | PROBLEMS)
    return PROBLEMS[task].space(size) if task in PROBLEMS else BodySpace(size)
