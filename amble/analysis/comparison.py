"""Replicate runs of several methods on equal budgets, and their table of results."""

from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass, fields
from os import PathLike
from pathlib import Path
from typing import Any

import tomli_w
from pydantic import Field

from amble.errors import InputError, canonical
from amble.files import unused_path, write_text
from amble.parallel import worker_count
from amble.runs import folder as names
from amble.runs.evolution import check_world, resume_run, start_run
from amble.runs.experiment import Experiment
from amble.runs.folder import claimed, locked
from amble.runs.history import csv_text
from amble.runs.run import Run
from amble.settings import Settings, read_toml

_SHARED = {"task", "size", "evaluations", "seed", "video", "world"}


class Plan(Settings):
    """What `comparison.toml` holds. Run i of every method has the seed `seed + i`."""

    # Each method's own settings are spelt out, so that later defaults cannot change them.
    methods: dict[str, dict[str, Any]] = Field(min_length=1, max_length=100)
    runs: int = Field(ge=1, le=10_000)
    shared: dict[str, Any]

    def experiments(self) -> Iterator[tuple[str, Experiment]]:
        """Seed by seed, so that an unfinished comparison is balanced."""
        for method in self.methods:
            if not method[:1].isalnum():  # A spreadsheet would take it for a formula.
                raise InputError(f"a method's name must start with a letter, got {method!r}")
        first_seed = Experiment(**self.shared).seed
        for seed in range(first_seed, first_seed + self.runs):
            for method, own in self.methods.items():
                yield method, Experiment(**{**self.shared, **own, "seed": seed})


@dataclass(frozen=True)
class Row:
    """A line of `results.csv`. A run that found no creature has speed 0 and no `champion`."""

    method: str
    seed: int
    evaluations: int
    audited_speed_m_s: float
    champion: str  # A path from the comparison's folder.


@dataclass(frozen=True)
class Comparison:
    folder: Path
    rows: list[Row]


def _methods(encodings: str | Sequence[str]) -> dict[str, dict[str, Any]]:
    methods: dict[str, dict[str, Any]] = {}
    given = encodings.split(",") if isinstance(encodings, str) else encodings
    for name in filter(str.strip, given):
        encoding, plus, search = map(canonical, name.partition("+"))
        own = Experiment(encoding=encoding, search=search).model_dump(exclude=_SHARED)
        if own in methods.values():
            raise InputError(f"{name.strip()!r} is the same method as an earlier one")
        methods[encoding + plus + search] = own
    return methods


def compare(
    encodings: str | Sequence[str] = ("cppn", "direct"),
    *,
    runs: int = 5,
    out: str | PathLike[str] | None = None,
    workers: int | None = None,
    progress: bool = True,
    **settings: Any,
) -> Comparison:
    """Run each method `runs` times on the same seeds and budget, and write `results.csv`.

    A method is an encoding, or `encoding+search`, such as "cppn+random". `settings` are `task`,
    `world`, `size`, `evaluations`, `video` (off by default) and the first `seed`.
    """
    shared = Experiment(**{"video": False, **settings})
    if own := sorted(set(settings) - _SHARED):
        raise InputError(f"{', '.join(own)} cannot be shared: name each method as encoding+search")
    plan = Plan(methods=_methods(encodings), runs=runs, shared=shared.model_dump(include=_SHARED))
    check_world(shared)
    workers = worker_count(workers)
    folder = unused_path(Path("runs") / "comparison") if out is None else Path(out)
    with claimed(folder):
        return _complete(plan, folder, workers, progress)


def resume(
    folder: str | PathLike[str],
    evaluations: int | None = None,
    *,
    workers: int | None = None,
    progress: bool = True,
) -> Run | Comparison:
    """Finish an interrupted run or comparison, or extend it to `evaluations` for each run."""
    folder, workers = Path(folder), worker_count(workers)
    if not (folder / names.COMPARISON).is_file():
        changes = {} if evaluations is None else {"evaluations": evaluations}
        return resume_run(folder, changes, workers, progress)
    with locked(folder):
        plan: Plan = read_toml(folder / names.COMPARISON, lambda document: Plan(**document))
        if evaluations is not None:
            budget = Experiment(**plan.shared).evaluations
            if Experiment(evaluations=evaluations).evaluations < budget:
                raise InputError(
                    f"{folder} gives each run {budget} evaluations; that cannot shrink"
                )
            plan = plan.replace(shared={**plan.shared, "evaluations": evaluations})
        return _complete(plan, folder, workers, progress)


def _complete(plan: Plan, folder: Path, workers: int, progress: bool) -> Comparison:
    write_text(folder / names.COMPARISON, tomli_w.dumps(plan.model_dump()))
    rows = []
    for method, experiment in plan.experiments():
        place = Path(f"{experiment.encoding}-{experiment.search}-seed{experiment.seed}")
        if (folder / place / names.EXPERIMENT).exists():
            run = resume_run(folder / place, dict(experiment), workers, progress)
        else:
            run = start_run(experiment, folder / place, workers, progress)
        speed = run.champion.audited_speed_m_s if run.champion else 0.0
        champion = (place / names.CHAMPION).as_posix() if run.champion else ""
        rows.append(Row(method, experiment.seed, run.evaluations, speed, champion))
    header = [column.name for column in fields(Row)]
    write_text(folder / names.RESULTS, csv_text([header, *map(astuple, rows)]))
    return Comparison(folder, rows)
