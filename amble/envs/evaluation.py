"""Scoring creatures: the fast path that searches and `amble.evaluate` use."""

from collections.abc import Iterable, Sequence, Sized
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

import numpy as np

from amble.creatures.voxel import Body, VoxelCreature, as_creature
from amble.envs.problems import PROBLEMS, Problem
from amble.envs.tasks import TASKS, Task
from amble.errors import InputError, look_up
from amble.parallel import thread_map
from amble.physics.trajectory import Trajectory
from amble.physics.voxel.assembly import PRECISE, QUICK
from amble.physics.voxel.episode import TICKS_PER_CYCLE
from amble.physics.voxel.simulation import VoxelSimulation
from amble.worlds import World, WorldLike, get_world


class Status(StrEnum):
    OK = "ok"
    DIVERGED = "diverged"
    EMPTY = "empty"
    DISCONNECTED = "disconnected"
    NO_MUSCLE = "no_muscle"

    def __repr__(self) -> str:
        return repr(self.value)


@dataclass(frozen=True)
class Result:
    """One trial. Unless `status` is "ok", the distance is zero and the fitness the worst."""

    status: Status
    fitness: float
    distance_m: float = 0.0
    speed_m_s: float = 0.0
    trajectory: Trajectory | None = field(default=None, repr=False, compare=False)


def body_status(creature: VoxelCreature) -> Status:
    """Whether a body can be put to a task, and if not, why."""
    pieces = creature.pieces()
    if pieces != 1:
        return Status.DISCONNECTED if pieces else Status.EMPTY
    return Status.OK if creature.muscles.any() else Status.NO_MUSCLE


def require_usable(creature: VoxelCreature, name: str = "the body") -> None:
    """For where a result with a status has no place, such as a film or an environment."""
    faults = {
        Status.EMPTY: "is empty",
        Status.DISCONNECTED: "is in several pieces: voxels join only across a shared face",
        Status.NO_MUSCLE: "has no muscle (material 3 or 4)",
    }
    if (status := body_status(creature)) in faults:
        raise InputError(f"{name} {faults[status]}")


def world_for(creature: VoxelCreature, world: WorldLike | None) -> World:
    """The world that was named, else the creature's own, else the default."""
    return get_world((creature.world or "default") if world is None else world)


def start(creature: VoxelCreature, world: World, precise: bool) -> VoxelSimulation:
    return VoxelSimulation(creature, world, PRECISE if precise else QUICK)


def run_trial(
    creature: VoxelCreature, task: Task, world: World, precise: bool = False, record: bool = False
) -> Result:
    status = body_status(creature)
    if status != Status.OK:
        return Result(status, task.worst_fitness)
    simulation = start(creature, world, precise)
    whole = simulation.advance(world.total_cycles * TICKS_PER_CYCLE, record)
    kept = whole if record else None
    if simulation.diverged:
        return Result(Status.DIVERGED, task.worst_fitness, trajectory=kept)
    scored = whole[world.unscored_cycles * TICKS_PER_CYCLE :]
    return Result(status, task.score(scored, world), scored.distance_m, scored.speed_m_s, kept)


def _answer(problem: Problem, given: object) -> Result:
    if not isinstance(given, Sized):
        raise InputError(
            f"this task scores {problem.space(2).plural}, not a {type(given).__name__}"
        )
    return Result(Status.OK, problem.fitness(problem.space(len(given)).checked(given)))


def score(phenotypes: Sequence[Any], task: str, world: World, workers: int) -> list[Result]:
    """`evaluate`, for phenotypes that their space has checked."""
    if task in PROBLEMS:
        return [Result(Status.OK, PROBLEMS[task].fitness(each)) for each in phenotypes]
    return evaluate(phenotypes, task, world, workers)


def evaluate(
    bodies: Iterable[Body],
    task: str = "walk",
    world: WorldLike | None = None,
    workers: int | None = 1,
    *,
    precise: bool = False,
    record: bool = False,
) -> list[Result]:
    """Simulate each body and return its result, in order.

    `bodies` holds 3D arrays of materials or `VoxelCreature`s. `world` is a name, a TOML file, a
    mapping or a `World`; left out, it is each creature's own, or "default". `workers` is a
    number of threads, or None for every core. `precise` picks the engine's slower setting, for
    figures that you report. `record` keeps each whole trial in `Result.trajectory`. For a task
    with no physics, `bodies` holds vectors or strings, and only `fitness` has meaning.
    """
    one_body = isinstance(bodies, np.ndarray) and bodies.ndim == 3
    if one_body or isinstance(bodies, str) or not isinstance(bodies, Iterable):
        raise InputError("evaluate takes a list of bodies; for one body, pass [body]")
    chosen_task = look_up("task", task, TASKS | PROBLEMS)
    if isinstance(chosen_task, Problem):
        return [_answer(chosen_task, given) for given in bodies]
    chosen_world = None if world is None else get_world(world)
    creatures = [as_creature(body) for body in bodies]

    def trial(creature: VoxelCreature) -> Result:
        return run_trial(creature, chosen_task, world_for(creature, chosen_world), precise, record)

    return list(thread_map(trial, creatures, workers))
