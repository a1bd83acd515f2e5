"""Starting, extending and merging comparisons."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

from amble.analysis.comparison.execution import finish, unfinished
from amble.analysis.comparison.findings import Pair, contests_of
from amble.analysis.comparison.merging import merged
from amble.analysis.comparison.methods import Methods, new_plan, with_methods
from amble.analysis.comparison.plan import Job, Plan, read_plan
from amble.analysis.comparison.significance import fewest_runs
from amble.analysis.comparison.sweeps import SweepLike, read_sweep
from amble.analysis.comparison.verdict import verdict_on
from amble.errors import InputError
from amble.files import write_csv
from amble.parallel import worker_count
from amble.runs import folder as names
from amble.runs.evolution import resume_run
from amble.runs.folder import check_idle, claimed, copy_run, locked, vacant_folder
from amble.runs.progress import say
from amble.runs.run import Run
from amble.runs.sites.base import Site
from amble.runs.sites.choice import open_site

_USUAL_FOLDER = Path("runs") / "comparison"


@dataclass(frozen=True)
class Row:
    """A line of `results.csv`. A run that found no creature has speed 0 and no `champion`."""

    method: str
    seed: int
    evaluations: int
    audited_speed_m_s: float | None  # None for a task with no physics.
    champion: str  # A path from the comparison's folder.
    varied: dict[str, str] = field(default_factory=dict)
    fitness: float | None = None  # The score, where the task is not timed.

    def cells(self) -> dict[str, Any]:
        scores = {"audited_speed_m_s": self.audited_speed_m_s, "fitness": self.fitness}
        score = {key: value for key, value in scores.items() if value is not None}
        named = {"method": self.method, "seed": self.seed, "evaluations": self.evaluations}
        more = {key: label for key, label in self.varied.items() if key not in named}
        return named | score | {"champion": self.champion} | more


@dataclass(frozen=True)
class Comparison:
    folder: Path
    rows: list[Row]
    tests: list[Pair]
    verdict: str


def compare(
    encodings: Methods | None = None,
    *,
    runs: int | None = None,
    vary: SweepLike | None = None,
    baseline: bool = True,
    out: str | PathLike[str] | None = None,
    workers: int | None = None,
    scheduler: object = None,
    progress: bool = True,
    **settings: Any,
) -> Comparison:
    """Run each method `runs` times on the same seeds and budget; test them and write a report.

    A method is an encoding, `encoding+search`, a `.toml` file or a mapping of settings, or your
    own class. `runs` is by default 5, or as many as it takes for a difference to pass the test.
    `baseline` adds random search. `vary` maps settings to the values to cross.
    `settings` are `task`, `world`, `size`, `evaluations`, `body`, `start`, `cost`, `materials`,
    `properties`, `engine`, `device`, `fitness`, `bounds`, the first `seed`, and `video`: True films
    every run's champion, and False leaves the clips and the race out of the report. `workers` and
    `scheduler` are as for `evolve`.
    """
    plan = new_plan(encodings, runs, read_sweep(vary), baseline, settings)
    folder = vacant_folder(out, _USUAL_FOLDER)
    with open_site(workers, scheduler) as site:
        jobs = unfinished(plan, lambda job: folder / job.place, site, trust=False)
        folder = vacant_folder(out, _USUAL_FOLDER)  # The wait for a cluster may have been long.
        with claimed(folder):
            return _complete(plan, jobs, folder, site, progress)


def resume(
    folder: str | PathLike[str],
    evaluations: int | None = None,
    *,
    runs: int | None = None,
    encodings: Methods | None = None,
    trust: bool = False,
    workers: int | None = None,
    scheduler: object = None,
    progress: bool = True,
) -> Run | Comparison:
    """Finish an interrupted run or comparison, or extend it to `evaluations` for each run.

    A comparison can also grow to `runs` of each method, and take more `encodings`. `trust` lets
    amble import the classes that the folder names. A run may go on with any `scheduler` or none,
    wherever it began.
    """
    folder = Path(folder)
    if not (folder / names.COMPARISON).is_file():
        if runs is not None or encodings is not None:
            raise InputError(f"{folder} is not a comparison, so it takes no more runs or methods")
        changes = {} if evaluations is None else {"evaluations": evaluations}
        with open_site(workers, scheduler) as site:
            return resume_run(folder, changes, site, progress, trust)
    with locked(folder), open_site(workers, scheduler) as site:
        plan = read_plan(folder)
        if evaluations is not None:
            plan = plan.with_budget(evaluations)
        if encodings is not None:
            seeds = max((arm.seeds for arm in plan.arms), key=len)
            plan = with_methods(plan, encodings, seeds, trust)
        if runs is not None:
            plan = plan.with_runs(runs)
        jobs = unfinished(plan, lambda job: folder / job.place, site, trust)
        return _complete(plan, jobs, folder, site, progress)


def merge(
    folders: Sequence[str | PathLike[str]],
    *,
    out: str | PathLike[str] | None = None,
    trust: bool = False,
    workers: int | None = None,
    progress: bool = True,
) -> Comparison:
    """Copy comparisons and single runs into one new comparison, and finish and report it."""
    if isinstance(folders, str | PathLike):
        raise InputError("merge takes a list of folders")
    plan, sources = merged([Path(each) for each in folders])
    folder, site = vacant_folder(out, _USUAL_FOLDER), Site(worker_count(workers))
    jobs = unfinished(plan, lambda job: sources.get(job.place, folder / job.place), site, trust)
    for source in sources.values():
        check_idle(source)
    with claimed(folder):
        for place, source in sources.items():
            copy_run(source, folder / place)
        return _complete(plan, jobs, folder, site, progress)


def _row(job: Job, run: Run) -> Row:
    champion = (job.place / names.CHAMPION).as_posix() if run.champion else ""
    speed = run.champion.audited_speed_m_s if run.champion else 0.0
    fitness = None if run.experiment.timed else run.score
    cells = speed if run.experiment.simulated else None, champion, job.arm.varied, fitness
    return Row(job.arm.method, job.seed, run.evaluations, *cells)


def _complete(plan: Plan, jobs: list[Job], folder: Path, site: Site, progress: bool) -> Comparison:
    from amble.analysis.comparison.report import write_report  # Matplotlib is slow to import.

    plan.write(folder)
    if progress and jobs and len(plan.seeds) < (needed := fewest_runs(plan.tests)):
        say(f"No difference can pass the test with fewer than {needed} runs of each method")
    finish(jobs, folder, site, progress)
    contests = contests_of(plan, folder)
    runs = {run.folder: run for c in contests for each in c.contenders for run in each.runs}
    rows = [_row(job, runs[folder / job.place]) for job in plan.jobs()]
    table = [row.cells() for row in rows]
    header = list(dict.fromkeys(key for cells in table for key in cells))
    write_csv(folder / names.RESULTS, header, (map(cells.get, header) for cells in table))
    if progress:
        say("Writing the report")
    tests = [pair for contest in contests for pair in contest.pairs]
    verdicts = [verdict_on(contest, len(tests)) for contest in contests]
    write_report(contests, verdicts, folder, plan.clips, site.threads)
    lines = (
        " ".join([f"{contest.condition}:"] * bool(contest.condition) + [headline, *details])
        for contest, (headline, details) in zip(contests, verdicts, strict=True)
    )
    return Comparison(folder, rows, tests, "\n".join(lines))
