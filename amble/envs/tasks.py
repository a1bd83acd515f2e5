"""Tasks: where a creature starts, what it can sense, and what it is scored on."""

import math
from abc import ABC, abstractmethod
from functools import cache
from typing import Annotated, Any, ClassVar, Literal, TypeAlias

import numpy as np
from pydantic import Field

from amble import plugins
from amble.creatures.boxes import Floats
from amble.creatures.creature_spaces import BrainSpace, JointedSpace
from amble.creatures.kinds import JOINTED, VOXEL, Creature
from amble.creatures.spaces import BodySpace, Space
from amble.creatures.tissue import Tissue
from amble.envs.problems import PROBLEMS
from amble.envs.problems.base import finite_number
from amble.errors import InputError, concerning, look_up, unknown_name
from amble.physics.trajectory import Trajectory
from amble.settings import Number, validated
from amble.worlds import AnyWorld, World

LIGHT_DISTANCE_EDGES = 500
_COMPASS = np.array([(1.0, 0, 0), (0, 1, 0), (-1, 0, 0), (0, -1, 0)])
_TETRAHEDRON = np.array([(1, 1, 1), (1, -1, -1), (-1, 1, -1), (-1, -1, 1)]) / np.sqrt(3)
_DECLARED = {
    "kinds": Annotated[tuple[Literal["voxel", "jointed"], ...], Field(min_length=1)],
    "senses": tuple[Literal["contact", "light"], ...],
    "world": str,
    "worst_fitness": Number,
}


class Task(ABC):
    """A start, a choice of senses and a score. docs/own-task.md shows how to write one.

    One instance serves every trial and thread, so it must keep no state.
    """

    kinds: ClassVar[tuple[str, ...]] = (VOXEL, JOINTED)  # The first is the usual one.
    world: ClassVar[str] = "default"
    on_land: ClassVar[bool] = True
    senses: ClassVar[tuple[str, ...]] = ("contact",)
    # A trial is run for each of these directions to a light, and the audit goes on to unseen ones.
    lights: ClassVar[Any] = np.zeros((0, 3))
    unseen_lights: ClassVar[Any] = np.zeros((0, 3))
    records: ClassVar[bool] = True  # Whether `score` is given each voxel's motion.
    worst_fitness: ClassVar[float] = 0.0  # What a failed trial reports.
    least_fitness: ClassVar[float] = -math.inf  # A lower score is raised to this.
    timed: ClassVar[bool] = False  # Whether the figure to report is a speed, not the fitness.
    raced: ClassVar[bool] = False  # Whether the aim is just to get far.
    contested: ClassVar[bool] = False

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

    def checked_score(self, scored: Trajectory, world: AnyWorld) -> float:
        return finite_number(self.score(scored, world), f"{type(self).__name__}.score")

    def checked_setting(self, world: AnyWorld) -> AnyWorld:
        """A champion carries the world that was set for it, and that is set again to replay it."""
        where, name = self.setting(world), type(self).__name__
        if not isinstance(where, type(world)):
            raise InputError(f"{name}.setting must return a world, got {where!r:.60}")
        if where is not world and self.setting(where) != where:
            raise InputError(
                f"{name}.setting must leave its own result unchanged: set values, do not scale them"
            )
        return where


TaskLike: TypeAlias = str | type[Task]


class BuiltIn(Task):
    kinds: ClassVar[tuple[str, ...]] = (JOINTED, VOXEL)
    records, least_fitness, timed = False, 0.0, True


class Walk(BuiltIn):
    """Travel in any direction. Fitness is the horizontal distance, in voxel edges or metres."""

    kinds, raced = (VOXEL, JOINTED), True

    def score(self, scored: Trajectory, world: AnyWorld) -> float:
        if isinstance(world, World):
            return scored.distance_m / world.fitness_unit_m
        # A jointed body can be pushed over at any time. It goes about as far as it comes down.
        fall_m = max(float(scored.centre_m[0, 2] - scored.centre_m[-1, 2]), 0)
        return max(scored.distance_m - 2 * fall_m, 0)


class Swim(BuiltIn):
    """Travel through water. Fitness is the greatest distance; its last third counts double."""

    on_land, senses, raced = False, (), True

    def score(self, scored: Trajectory, world: AnyWorld) -> float:
        distances = np.linalg.norm(scored.centre_m - scored.centre_m[0], axis=1)
        early = distances[: 1 + round(world.cycles * world.ticks_per_cycle) * 2 // 3].max()
        # A steady swimmer scores its distance.
        return float(0.75 * (2 * distances.max() - early)) / world.fitness_unit_m


class Jump(BuiltIn):
    """Leave the floor. Fitness is the greatest height of the lowest point."""

    world, timed = "sprint", False

    def score(self, scored: Trajectory, world: AnyWorld) -> float:
        assert scored.clearance_m is not None
        return max(float(scored.clearance_m.max()), 0) / world.fitness_unit_m


class Follow(BuiltIn):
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


class Terrain(BuiltIn):
    """Cross a slope, steps, rough ground or rings. Fitness is the progress along +x."""

    kinds, raced = (VOXEL,), True

    def setting(self, world: AnyWorld) -> AnyWorld:
        is_flat = isinstance(world, World) and world.terrain == "flat"
        return world.replace(terrain="rough") if is_flat else world

    def distance_m(self, span: Trajectory) -> float:
        return float(span.centre_m[-1, 0] - span.centre_m[0, 0])

    def score(self, scored: Trajectory, world: AnyWorld) -> float:
        return self.distance_m(scored) / world.fitness_unit_m


class Cube(BuiltIn):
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


def task_name(choice: object) -> str:
    """How settings and files spell a task or a problem."""
    if isinstance(choice, Task):
        raise InputError("task takes the class itself, not an instance of it")
    if plugins.is_function(choice):
        raise InputError("task takes a name or a class; a plain function is given as fitness")
    name = plugins.name_of(choice)
    if not plugins.is_plugin(name) and name not in TASKS | PROBLEMS:
        raise InputError(unknown_name("task", choice, TASKS | PROBLEMS))
    return name


def _directions(name: str, given: Any) -> Floats:
    rows = np.reshape(validated(list[tuple[Number, Number, Number]], given, name), (-1, 3))
    lengths = np.linalg.norm(rows, axis=1, keepdims=True)
    if not lengths.all():
        raise InputError(f"{name} holds a direction of length 0")
    return np.asarray(rows / lengths)


@cache
def _users_task(kind: type[Task]) -> Task:
    task = kind()
    with concerning(kind.__name__):
        for name, shape in _DECLARED.items():
            vars(task)[name] = validated(shape, getattr(task, name), name)
        for name in ("lights", "unseen_lights"):
            vars(task)[name] = _directions(name, getattr(task, name))
    return task


def find_task(choice: object, may_import: bool = False) -> Task:
    """The task with physics that a name, a `module:Class` or a class stands for.

    `may_import` is for a name that the user gave, and never for one read from a run or a creature.
    """
    if plugins.is_plugin(name := task_name(choice)):
        return _users_task(plugins.find(name, Task, may_import))  # type: ignore[type-abstract]
    return look_up("task", name, TASKS)


def is_timed(choice: object) -> bool:
    """Whether the figure to report is a speed. For a user's task or a problem, it is a fitness."""
    return (name := task_name(choice)) in TASKS and TASKS[name].timed


def space_for(
    task: str,
    size: int,
    kind: str = VOXEL,
    body: Creature | None = None,
    tissue: Tissue | None = None,
) -> Space[Any]:
    """The phenotypes that a task or a problem scores. Given a `body`, they are its brains.

    Until a user's task is imported they have no senses, which is enough to read stored ones.
    """
    if task in PROBLEMS:
        return PROBLEMS[task].space(size)
    senses = () if plugins.needs_import(task) else find_task(task).senses
    if body is not None:
        return BrainSpace(body, senses)
    return JointedSpace(size, senses) if kind == JOINTED else BodySpace(size, senses, tissue)
