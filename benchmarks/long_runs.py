"""A long run of a cheap task: whether time and memory stay flat, and how soon it opens again.

    python -m benchmarks.long_runs [--evaluations 1000000] [--searches] [METHOD ...]

A method is a search: `ga` has 30 evaluations a generation, and `one-plus-one` has one. They climb a
terraced function of 10 numbers, where nearly every vector is new. `--searches` takes every search
in turn, for time and memory alone: give it fewer evaluations.
"""

import argparse
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

import numpy as np
import psutil

import amble
from amble.runs.charts import save_progress
from amble.runs.history import evaluations_in
from amble.search import SEARCHES
from benchmarks.speed import AMBLE

METHODS = ("ga", "one-plus-one")
_SPANS = 50  # Of a run. Early is its second and third tenths, and late its last two.
_EXTENSION = 1000
_POLL_S = 0.05
_ROOT = Path(__file__).parent.parent


def terraced(numbers: np.ndarray) -> float:
    """A hill with a flat top, on which a search wanders and does not settle."""
    return float(np.pi * (1 - np.floor(numbers @ numbers)))


def speckled(body: np.ndarray) -> float:
    return float(np.count_nonzero(np.diff(body)))


def options_for(search: str) -> list[str]:
    if search == "neat":
        return ["--task", "voxels", "--size", "5", "--fitness", "benchmarks.long_runs:speckled"]
    if search == "cooperative":  # Its teams exist only where there is physics.
        brief = ["--set=settle_cycles=0", "--set=warmup_cycles=0", "--set=cycles=1"]
        return ["--encoding", "team", "--size", "2", *brief]
    return ["--task", "vector", "--size", "10", "--fitness", "benchmarks.long_runs:terraced"]


def watched(folder: Path, *arguments: object) -> list[tuple[float, int, float]]:
    """Run a command, and return its seconds, evaluations and resident MB, all along."""
    began, samples = time.perf_counter(), []
    command = [*AMBLE, *map(str, arguments), "--workers", "1"]
    with tempfile.TemporaryFile("w+") as log:
        process = psutil.Popen(command, cwd=_ROOT, stdout=log, stderr=log)
        while process.poll() is None:
            done, resident = evaluations_in(folder / "history.csv"), process.memory_info().rss
            samples.append((time.perf_counter() - began, done, resident / 1e6))
            time.sleep(_POLL_S)
        log.seek(0)
        if process.returncode:
            raise subprocess.SubprocessError(log.read())
    return [*samples, (time.perf_counter() - began, evaluations_in(folder / "history.csv"), 0.0)]


def _trend(values: list[float], unit: str) -> str:
    tenth = len(values) / 10
    early = median(values[int(tenth) : int(3 * tenth) + 1])
    late = median(values[int(8 * tenth) :])
    return f"{early:.4g} {unit} early, {late:.4g} late ({late / early:.2f} times)"


def evolve(search: str, evaluations: int, folder: Path) -> None:
    budget = "--evaluations", evaluations, "--no-video", "--out", folder
    samples = watched(folder, "evolve", "--search", search, *options_for(search), *budget)
    history = amble.open_run(folder).history
    marks = history.outline(_SPANS)[:-1]
    for clock in ("wall_s", "cpu_s"):
        spans = np.diff([getattr(row, clock) for row in marks]) / marks[1].generation * 1e3
        print(f"{search}: {clock[:-2]} time a generation: {_trend(spans.tolist(), 'ms')}")
    resident = [mb for _, done, mb in samples if 0 < done < evaluations]
    print(f"{search}: resident memory: {_trend(resident, 'MB')}")
    sizes = ((folder / name).stat().st_size / evaluations for name in ("run.sqlite", "history.csv"))
    print(
        "{}: bytes an evaluation: {:.0f} in run.sqlite, {:.0f} in history.csv".format(
            search, *sizes
        )
    )
    last = history[-1]
    print(
        f"{search}: {len(history):,} generations, {last.simulations:,} distinct, "
        f"{last.wall_s / evaluations * 1e6:.0f} µs an evaluation",
        flush=True,
    )


def _took(job: Callable[[], object]) -> float:
    began = time.perf_counter()
    job()
    return time.perf_counter() - began


def reopen(search: str, evaluations: int, folder: Path) -> None:
    samples = watched(
        folder, "resume", folder, "--evaluations", evaluations + _EXTENSION, "--trust"
    )
    first = next(seconds for seconds, done, _ in samples if done > evaluations)
    print(
        f"{search}: amble resume: a new generation in {first:.1f} s, "
        f"{_EXTENSION:,} more evaluations and the results in {samples[-1][0]:.1f} s"
    )
    print(f"{search}: open_run: {_took(lambda: amble.open_run(folder)):.3f} s")
    drawing = _took(lambda: save_progress(amble.open_run(folder), folder / "progress.png"))
    print(f"{search}: progress.png: {drawing:.1f} s", flush=True)


def report(runs: list[Path], folder: Path) -> None:
    amble.merge(runs, out=folder, trust=True, workers=1, progress=False)
    seconds = watched(folder, "resume", folder, "--trust")[-1][0]
    print(f"report of {len(runs)} such runs, written again by amble resume: {seconds:.1f} s")


def bodies(folder: Path) -> None:
    """All but the physics of a usual run. Its first generations, which import, are left out."""
    settings = {"task": "voxels", "size": 10, "fitness": speckled, "progress": False}
    for encoding in ("cppn", "direct", "field"):
        run = amble.evolve(encoding=encoding, evaluations=3000, out=folder / encoding, **settings)
        first, last = run.history[2], run.history[-1]
        ms = 1e3 * (last.cpu_s - first.cpu_s) / (last.evaluations - first.evaluations)
        size = (run.folder / "run.sqlite").stat().st_size / run.evaluations
        print(f"{encoding}, 10x10x10, no physics: {ms:.2f} ms and {size:,.0f} bytes an evaluation")


def main(evaluations: int = 150_000, methods: tuple[str, ...] = METHODS) -> None:
    print(f"Long runs of {evaluations:,} evaluations")
    with tempfile.TemporaryDirectory() as scratch:
        runs = [Path(scratch) / method for method in methods]
        for method, folder in zip(methods, runs, strict=True):
            evolve(method, evaluations, folder)
            reopen(method, evaluations, folder)
        report(runs, Path(scratch) / "comparison")
        bodies(Path(scratch))


def every_search(evaluations: int, searches: tuple[str, ...]) -> None:
    for search in searches:
        with tempfile.TemporaryDirectory() as scratch:
            evolve(search, evaluations, Path(scratch))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("methods", nargs="*")
    parser.add_argument("--evaluations", type=int, default=1_000_000)
    parser.add_argument("--searches", action="store_true")
    given = parser.parse_args()
    if given.searches:
        every_search(given.evaluations, tuple(given.methods or SEARCHES))
    else:
        main(given.evaluations, tuple(given.methods or METHODS))
