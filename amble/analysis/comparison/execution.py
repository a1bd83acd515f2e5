"""Finishing a plan's runs: in a process for each core, or all together on a cluster or a GPU.

On this machine's cores, threads would queue for the GIL in decoding, training and cheap tasks.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

from amble import plugins
from amble.analysis.comparison.plan import Job, Plan
from amble.analysis.mutants import store_sample, stored_sample
from amble.creatures.stock import snake
from amble.creatures.voxel import Material
from amble.encodings.learned.base import torch_part
from amble.envs.tasks import find_task
from amble.envs.trials import trial_for
from amble.errors import concerning
from amble.parallel import process_pool
from amble.runs import folder as names
from amble.runs.defaults import resolve, up_to_date
from amble.runs.evolution import check_experiment, resume_run, start_run
from amble.runs.experiment import Experiment
from amble.runs.history import evaluations_in
from amble.runs.progress import say, with_progress
from amble.runs.run import open_run
from amble.runs.sites.base import Site
from amble.runs.sites.gpu import GpuQueue
from amble.runs.sites.shared import MOST_RUNS, SharedSite
from amble.runs.store import Generation
from amble.units import score_text

_POLL_S = 0.5


def _is_done(job: Job, place: Path) -> bool:
    if not (place / names.SUMMARY).exists():
        return False
    run = open_run(place)
    planned = job.arm.experiment(job.seed).replace(video=run.experiment.video)
    return up_to_date(run.experiment) == planned and stored_sample(run) is not None


def unfinished(plan: Plan, place_of: Callable[[Job], Path], site: Site, trust: bool) -> list[Job]:
    """The runs that have work left, once it is clear that they can do it."""
    jobs = [job for job in plan.jobs() if not _is_done(job, place_of(job))]
    experiments = []
    for arm in plan.arms:
        if (first := arm.experiment(0)).simulated:  # The report films even finished runs.
            find_task(first.task, may_import=trust)
        if places := [place_of(job) for job in jobs if job.arm is arm]:
            experiment = resolve(arm.settings, may_import=trust, begun=True)
            if not all((place / names.EXPERIMENT).exists() for place in places):
                check_experiment(experiment)
            experiments.append(experiment)
    for experiment in experiments:  # Last, since it may wait for a cluster's workers.
        site.admit(experiment)
    return jobs


def _warm_up(experiment: Experiment) -> None:
    """Seconds of loading, which would otherwise count as the time of a process's first run."""
    if experiment.simulated:
        body = snake() if experiment.kind else [[[Material.MUSCLE]]]
        brief = experiment.world.replace(settle_cycles=0, warmup_cycles=0, cycles=1)
        trial_for(body, experiment.task, brief).start(precise=False).advance(1)
    if experiment.rounds:
        torch_part("training").warm_up()
    if any(method.search in ("cmaes", "es") for method in experiment.methods):
        import_module("scipy.stats")


def _finish(job: Job, folder: Path, site: Site, progress: bool, classes: dict[str, Any]) -> str:
    plugins.known.update(classes)
    place, settings = folder / job.place, job.arm.settings | {"seed": job.seed}
    experiment = resolve(settings, may_import=False, begun=True)
    _warm_up(experiment)
    name = f"{job.arm.label}, seed {job.seed}"
    with concerning(name):
        if (place / names.EXPERIMENT).exists():
            run = resume_run(place, settings, site, progress)
        else:
            run = start_run(experiment, place, site, progress)
        if stored_sample(run) is None:
            store_sample(run, site)
    return f"{name}: {score_text(run.score, experiment.timed)}"


def _watch(futures: dict[Future[str], Job], folder: Path, progress: bool) -> Iterator[Generation]:
    """The evaluations of all the runs as they mount up, until all are done or one fails."""
    pending, finished, began = set(futures), 0, time.perf_counter()
    while pending:
        for future in wait(pending, _POLL_S, FIRST_COMPLETED).done:
            pending.remove(future)
            line, job = future.result(), futures[future]
            finished += job.arm.experiment(job.seed).evaluations
            if progress:
                say(f"[{len(futures) - len(pending)}/{len(futures)}] {line}")
        histories = (folder / futures[future].place / names.HISTORY for future in pending)
        spent = finished + sum(map(evaluations_in, histories))
        yield Generation(evaluations=spent, wall_s=time.perf_counter() - began)


def _started(jobs: Sequence[Job], folder: Path, at_once: int, progress: bool) -> Generation:
    if progress:
        say(f"Making {len(jobs)} runs in {folder}, {at_once} at a time")
    histories = (folder / job.place / names.HISTORY for job in jobs)
    return Generation(evaluations=sum(map(evaluations_in, histories)))


def _follow(
    futures: dict[Future[str], Job], start: Generation, folder: Path, progress: bool
) -> None:
    total = sum(job.arm.experiment(job.seed).evaluations for job in futures.values())
    rows = _watch(futures, folder, progress)
    for _ in with_progress(rows, start, total) if progress else rows:
        pass


def _in_processes(jobs: Sequence[Job], folder: Path, workers: int, progress: bool) -> None:
    processes = min(workers, len(jobs))
    if processes <= 1:
        for job in jobs:
            _finish(job, folder, Site(workers), progress, {})
        return
    experiments = [job.arm.experiment(job.seed) for job in jobs]
    classes = {name: plugins.known[name] for each in experiments for name in each.plugins}
    _warm_up(experiments[0])  # To compile once, and not in every process.
    start = _started(jobs, folder, processes, progress)
    with process_pool(processes) as pool:
        futures = {}
        for later, job in zip(reversed(range(len(jobs))), jobs, strict=True):
            # The last runs have threads to spare, and so take over the cores that fall idle.
            site = Site(workers if later < processes else 1)
            futures[pool.submit(_finish, job, folder, site, False, classes)] = job
        _follow(futures, start, folder, progress)


def _together(jobs: Sequence[Job], folder: Path, site: SharedSite, progress: bool) -> None:
    start = _started(jobs, folder, min(len(jobs), MOST_RUNS), progress)
    with site.together([partial(_finish, job, folder, site, False, {}) for job in jobs]) as futures:
        _follow(dict(zip(futures, jobs, strict=True)), start, folder, progress)


def finish(jobs: Sequence[Job], folder: Path, site: Site, progress: bool) -> None:
    shared = site if isinstance(site, SharedSite) else GpuQueue(site.threads)
    pooled: list[Job] = []
    apart: list[Job] = []
    for job in jobs:
        (pooled if shared.takes(job.arm.experiment(job.seed)) else apart).append(job)
    if pooled:
        _together(pooled, folder, shared, progress)
    _in_processes(apart, folder, site.threads, progress)
