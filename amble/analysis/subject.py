"""What an analysis starts from, and what it returns."""

from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

from amble.encodings.base import Encoding
from amble.envs.evaluation import Result
from amble.envs.trials import Status
from amble.errors import InputError
from amble.runs.folder import STORE
from amble.runs.run import Run, open_run
from amble.runs.sites.base import Workers, site_of
from amble.runs.store import Individual, open_store


@dataclass(frozen=True)
class Analysis:
    """`numbers` is what `summary.json` in `folder` holds."""

    folder: Path
    numbers: dict[str, Any]


def finished(source: Run | str | PathLike[str]) -> Run:
    run = source if isinstance(source, Run) else open_run(source)
    run.require_champion()
    return run


def parent_of(run: Run) -> Individual | None:
    """The champion, or the fittest of the last stage if the champion is in an earlier encoding."""
    stage = run.stages[-1]
    if run.champion and run.champion.id >= stage.start:
        return run.individuals[run.champion.id]
    with open_store(run.folder / STORE) as store:
        return next(iter(store.fittest(1, stage.start, stage.end)), None)


def genome_under_study(run: Run, trust: bool) -> tuple[Encoding[Any, Any], Any, Individual]:
    encoding, parent = run.encoding(run.stages[-1], trust), parent_of(run)
    if parent is None:
        raise InputError(f"the last stage of {run.folder} found no body that could be simulated")
    if run.experiment.pairing or run.experiment.device:  # Score it as its mutants will be.
        parent = replace(parent, fitness=scores(run, [parent.phenotype], 1)[0].fitness)
    return encoding, encoding.from_bytes(parent.genome), parent


def scores(run: Run, phenotypes: list[Any], workers: Workers) -> list[Result]:
    """As the run's search would have scored them. Repeats are simulated once.

    Where a task's scores are negative, a failed trial counts as the run's worst, and not as 0.
    """
    experiment, space = run.experiment, run.experiment.space
    keys = list(map(space.to_bytes, phenotypes))
    distinct = dict(zip(keys, phenotypes, strict=True))
    results = site_of(workers).score(experiment, list(distinct.values()))
    worst = 0.0
    if any(each.status != Status.OK for each in results):  # To find it takes a pass over the run.
        with open_store(run.folder / STORE) as store:
            worst = store.lowest_fitness()
    by_key = {
        key: each if each.status == Status.OK else replace(each, fitness=min(each.fitness, worst))
        for key, each in zip(distinct, results, strict=True)
    }
    return [by_key[key] for key in keys]
