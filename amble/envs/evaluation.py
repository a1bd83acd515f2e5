"""Scoring creatures: the fast path that searches and `amble.evaluate` use."""

from collections.abc import Iterable, Mapping, Sequence, Sized
from dataclasses import dataclass, field, replace
from statistics import fmean
from typing import Any

import numpy as np

from amble.creatures.behaviour import behaviour_of
from amble.creatures.jointed import JointedCreature
from amble.creatures.voxel import VoxelCreature
from amble.envs.costs import cost_name, less_cost
from amble.envs.devices import CPU, CUDA, checked_device, on_cpu, on_gpu
from amble.envs.problems import PROBLEMS
from amble.envs.problems.base import Problem
from amble.envs.tasks import TaskLike, task_name
from amble.envs.trials import Status, Trial, body_status, trial_for
from amble.errors import InputError
from amble.parallel import thread_map, worker_count
from amble.physics.trajectory import Outcome, Trajectory
from amble.worlds import AnyWorld, WorldLike


@dataclass(frozen=True)
class Result:
    """One trial. Unless `status` is "ok", the distance is zero and the fitness the worst."""

    status: Status
    fitness: float
    distance_m: float = 0.0
    speed_m_s: float = 0.0
    trajectory: Trajectory | None = field(default=None, repr=False, compare=False)
    behaviour: Mapping[str, float] = field(default_factory=dict, repr=False, compare=False)


def result_of(trial: Trial, spans: Sequence[Trajectory], kept: Trajectory | None = None) -> Result:
    """The mean over scored spans, of which a trial has one for each of its task's cases."""
    task = trial.task
    scores = (task.checked_score(span, trial.world) for span in spans)
    fitness = max(fmean(scores), task.least_fitness)
    distances = [task.distance_m(span) for span in spans]
    speeds = (d / float(s.time_s[-1] - s.time_s[0]) for d, s in zip(distances, spans, strict=True))
    behaviour = behaviour_of(spans[0].centre_m / trial.world.fitness_unit_m)
    return Result(Status.OK, fitness, fmean(distances), fmean(speeds), kept, behaviour)


def _judged(trial: Trial, cases: Iterable[Outcome], record: bool) -> Result:
    spans: list[Trajectory] = []
    kept = None
    for path, diverged in cases:
        kept = path if record and not spans else kept
        if diverged:
            return Result(Status.DIVERGED, trial.task.worst_fitness, trajectory=kept)
        spans.append(path[-1 - trial.ticks(trial.world.cycles) :])
    return result_of(trial, spans, kept)


def charged(result: Result, cost: str | None, body: Any, grid: tuple[int, ...] = ()) -> Result:
    """With `cost` taken off its fitness. Left out, the grid is the body's own array."""
    if cost is None or result.status != Status.OK:
        return result
    return replace(
        result, fitness=less_cost(result.fitness, cost, body, grid or body.materials.shape)
    )


def _unfit(trial: Trial) -> Result | None:
    status = body_status(trial.creature)
    return None if status == Status.OK else Result(status, trial.task.worst_fitness)


def run_trial(trial: Trial, precise: bool = False, record: bool = False) -> Result:
    return _unfit(trial) or _judged(trial, on_cpu(trial, precise, record), record)


def run_on_gpu(trials: Sequence[Trial], precise: bool, record: bool) -> list[Result]:
    results = {number: result for number, trial in enumerate(trials) if (result := _unfit(trial))}
    due = [number for number in range(len(trials)) if number not in results]
    for place, cases in on_gpu([trials[number] for number in due], precise, record):
        results[due[place]] = _judged(trials[due[place]], cases, record)
    return [results[number] for number in range(len(trials))]


def _answer(problem: Problem, given: object, precise: bool) -> Result:
    space = problem.space(len(given) if isinstance(given, Sized) else 2)
    if space.shape and not isinstance(given, Sized):
        raise InputError(f"this task scores {space.plural}, not a {type(given).__name__}")
    return solve(problem, space.checked(given), precise)


def solve(problem: Problem, phenotype: Any, precise: bool = False) -> Result:
    """For a phenotype that its space has checked."""
    if isinstance(phenotype, VoxelCreature) and not phenotype.materials.any():
        return Result(Status.EMPTY, 0.0)
    return Result(Status.OK, problem.fitness(phenotype, precise))


def evaluate(
    bodies: Iterable[Any],
    task: TaskLike | None = None,
    world: WorldLike | None = None,
    workers: int | None = 1,
    *,
    precise: bool = False,
    record: bool = False,
    engine: str | None = None,
    rival: Any = None,
    cost: str | None = None,
    device: str = CPU,
) -> list[Result]:
    """Simulate each body and return its result, in order.

    `bodies` holds 3D arrays of materials, `VoxelCreature`s or `JointedCreature`s. `task` is a name,
    a subclass of `Task` or its `module:Class`. `world` is a name, a TOML file, a mapping or a
    world. Left out, the task and the world are each creature's own, or "walk" and the task's usual
    one. `workers` is a number of threads, or None for every core; a large body takes any that are
    spare. `precise` picks the engine's slower setting, for figures that you report. `record` keeps
    each whole trial in `Result.trajectory`. `cost` is "voxels", "muscle" or "faces": a voxel body
    loses the share of its fitness that it has of the most that its array could hold. For jointed
    creatures, `engine` is "mujoco" or "pybullet", and `rival` is whom they meet in the task "cube".
    For a task with no physics, `bodies` holds vectors, bits, text or brains, and only `fitness` has
    meaning. With `device` "cuda", voxel bodies are simulated together on a GPU.
    """
    one_body = isinstance(bodies, np.ndarray) and bodies.ndim == 3
    if one_body or isinstance(bodies, str) or not isinstance(bodies, Iterable):
        raise InputError("evaluate takes a list of bodies; for one body, pass [body]")
    cost = cost_name(cost)
    if task is not None and (problem := PROBLEMS.get(task_name(task))):
        if cost:
            raise InputError(f"cost is for voxel bodies, and {task} has none")
        return [_answer(problem, given, precise) for given in bodies]
    worlds: dict[object, AnyWorld] = {}  # So that a file is read once.

    def trial_of(body: Any) -> Trial:
        kind = isinstance(body, JointedCreature), getattr(body, "task", None)
        trial = trial_for(body, task, worlds.get(kind, world), engine, rival)
        if cost and not isinstance(trial.creature, VoxelCreature):
            raise InputError("cost is for voxel bodies, not jointed creatures")
        if world is not None:
            worlds[kind] = trial.world
        return trial

    trials = list(map(trial_of, bodies))
    if checked_device(device, *(trial.world for trial in trials)) == CUDA:
        results: Iterable[Result] = run_on_gpu(trials, precise, record)
    else:
        threads = worker_count(workers)
        shared = (trial.among(len(trials), threads) for trial in trials)
        results = thread_map(lambda trial: run_trial(trial, precise, record), shared, threads)
    return [
        charged(each, cost, trial.creature) for each, trial in zip(results, trials, strict=True)
    ]
