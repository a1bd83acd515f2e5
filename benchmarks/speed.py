"""Time amble through each interface. Run it on an idle machine.

    python -m benchmarks.speed [--baseline FOLDER]

Ratios are taken side by side in this one run. The baseline is a folder whose `kernel.py` has
`simulate(body, world)`, with the world as a dict.
"""

import argparse
import importlib
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from unittest.mock import patch

import numpy as np
from scipy.ndimage import gaussian_filter

import amble
from amble.creatures.voxel import central_piece
from amble.runs import judging
from amble.worlds import WORLDS

AMBLE = [sys.executable, "-m", "amble"]


def smooth_bodies(count: int, size: int, materials: tuple[int, ...] = (1, 2, 3, 4)) -> list:
    """Blobs of material that fill about 60% of the grid."""
    rng, bodies = np.random.default_rng(size), []
    while len(bodies) < count:
        noise = rng.normal(size=(1 + len(materials), size, size, size))
        presence, *scores = gaussian_filter(noise, size / 6, axes=(1, 2, 3))
        body = np.take(materials, np.argmax(scores, 0)) * (presence > np.quantile(presence, 0.4))
        body = central_piece(body.astype(np.int8))
        if np.count_nonzero(body) > size**3 / 3 and body.max() >= 3:
            bodies.append(body)
    return bodies


def seconds(
    *jobs: Callable[[], object], repeats: int = 5, clock: Callable[[], float] = time.perf_counter
) -> list[float]:
    """Each job's median time, taking turns, after one untimed round."""
    times = [[] for _ in jobs]
    for _ in range(repeats + 1):
        for job, taken in zip(jobs, times, strict=True):
            start = clock()
            job()
            taken.append(clock() - start)
    return [statistics.median(taken[1:]) for taken in times]


def sprint(bodies: list, **options: object) -> Callable[[], object]:
    return lambda: amble.evaluate(bodies, world="sprint", **options)


def against_baseline(folder: Path) -> None:
    sys.dont_write_bytecode = True
    sys.path.insert(0, str(folder))
    simulate, world = importlib.import_module("kernel").simulate, WORLDS["sprint"].model_dump()
    for name, bodies in {
        "10^3": smooth_bodies(40, 10),
        "10^3 with no hard voxel": smooth_bodies(40, 10, (1, 3, 4)),
        "5^3": smooth_bodies(80, 5),
        "20^3": smooth_bodies(3, 20),
    }.items():
        base, one, two = seconds(
            lambda bodies=bodies: [simulate(body, world) for body in bodies],
            sprint(bodies),
            sprint(bodies * 2, workers=2),
        )
        print(f"{name}: {base / one:.2f} x the baseline; {2 * base / two:.2f} x on two threads")


def engine() -> None:
    bodies = smooth_bodies(60, 10)
    one, two, precise = seconds(
        sprint(bodies), sprint(bodies, workers=2), sprint(bodies, precise=True), repeats=3
    )
    print(f"10^3 sprint: {1e3 * one / len(bodies):.1f} ms a body; two threads {one / two:.2f} x")
    print(f"precise: {precise / one:.1f} x the time of quick")
    for size, count in ((5, 50), (10, 20), (20, 2), (40, 1)):
        bodies = smooth_bodies(count, size)
        (taken,) = seconds(sprint(bodies), repeats=1)
        voxels = sum(map(np.count_nonzero, bodies))
        print(
            f"{size}^3: {1e3 * taken / count:.1f} ms a body, {1e6 * taken / voxels:.0f} us a voxel"
        )


def interfaces(folder: Path) -> None:
    bodies = smooth_bodies(40, 10)
    files = [folder / f"{number}.npy" for number in range(len(bodies))]
    for file, body in zip(files, bodies, strict=True):
        np.save(file, body)

    def command(*arguments: object) -> Callable[[], object]:
        return lambda: subprocess.run([*AMBLE, *arguments], check=True, capture_output=True)

    simulate = command("simulate", "--quick", "--workers", "1", *files)
    batch, cli = seconds(lambda: amble.evaluate(bodies), simulate, repeats=2)
    print(f"amble simulate: {cli - batch:.2f} s more than evaluate")
    print(f"amble --help: {seconds(command('--help'))[0]:.2f} s")


def runs_and_films(folder: Path) -> None:
    physics = []

    def timed_evaluate(*arguments: object) -> list:
        start = time.perf_counter()
        results = amble.evaluate(*arguments)
        physics.append(time.perf_counter() - start)
        return results

    for encoding in ("cppn", "direct"):
        physics.clear()
        settings = {"encoding": encoding, "evaluations": 600, "video": False, "progress": False}
        with patch.object(judging, "score", timed_evaluate):
            run = amble.evolve(out=folder / encoding, **settings)
        rest = (run.history[-1].wall_s - sum(physics)) / run.evaluations
        print(f"{encoding}: {1e3 * rest:.2f} ms an evaluation outside physics")
    source, out = folder / "cppn", folder / "film.mp4"
    for workers in (1, 2):
        (taken,) = seconds(lambda n=workers: amble.film(source, out, workers=n), repeats=1)
        print(f"1280x720 mp4, {workers} drawing: {300 / taken:.0f} frames a second, all included")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--baseline", type=Path)
    if baseline := parser.parse_args().baseline:
        against_baseline(baseline)
    engine()
    with tempfile.TemporaryDirectory() as folder:
        interfaces(Path(folder))
        runs_and_films(Path(folder))


if __name__ == "__main__":
    main()
