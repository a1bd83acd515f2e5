"""Where trials are simulated: each on a CPU thread, or all together on a GPU."""

from collections.abc import Iterator, Sequence

import numpy as np

from amble.creatures.kinds import as_voxel
from amble.envs.trials import Trial, far_light_m
from amble.errors import InputError, look_up
from amble.extras import require
from amble.physics.trajectory import Outcome
from amble.physics.voxel.assembly import PRECISE, QUICK
from amble.worlds import AnyWorld, World, get_world

CPU, CUDA = "cpu", "cuda"
DEVICES = (CPU, CUDA)
_NO_LIGHT = np.full(3, np.nan)


def checked_device(device: object, *worlds: AnyWorld) -> str:
    """Its name, if it is there and can simulate in these worlds."""
    name = look_up("device", device, dict(zip(DEVICES, DEVICES, strict=True)))
    if name == CUDA:
        if not all(isinstance(world, World) for world in worlds):
            raise InputError("device cuda is for voxel bodies: jointed creatures run on the cpu")
        require("numba_cuda", "cuda", "device cuda")
        from amble.physics.voxel.gpu.hardware import require_gpu

        require_gpu()
    return name


def first_frame(trial: Trial, record: bool) -> int | None:
    """The tick from which each voxel or part must be recorded."""
    if record:
        return 0
    return trial.ticks(trial.world.unscored_cycles) if trial.task.records else None


def on_cpu(trial: Trial, precise: bool, record: bool) -> Iterator[Outcome]:
    """For each of the task's cases, the path from `first_frame`, or else the whole of it."""
    first = first_frame(trial, record)
    for case in trial.task.cases:
        simulation = trial.start(precise, case)
        if first:
            simulation.advance(first)
        ticks = trial.ticks(trial.world.total_cycles) - (first or 0)
        yield Outcome(simulation.advance(ticks, first is not None), simulation.diverged)


def on_gpu(
    trials: Sequence[Trial], precise: bool, record: bool
) -> Iterator[tuple[int, list[Outcome]]]:
    """Each trial's number, and what `on_cpu` gives for it. They come in any order."""
    from amble.physics.voxel.gpu.launch import Job, simulate

    jobs, owners = [], []
    for number, trial in enumerate(trials):
        task, world, first = trial.task, get_world(trial.world), first_frame(trial, record)
        for case in task.cases:
            light = far_light_m(task.lights, case, world) if len(task.lights) else _NO_LIGHT
            jobs.append(Job(as_voxel(trial.creature), world, task.on_land, light, first))
            owners.append(number)
    cases: list[Outcome] = []
    for job, outcome in simulate(jobs, PRECISE if precise else QUICK):
        cases.append(outcome)  # A body's jobs are of one size, so they stay together and in order.
        if len(cases) == len(trials[owners[job]].task.cases):
            yield owners[job], cases
            cases = []
