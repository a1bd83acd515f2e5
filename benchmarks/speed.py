"""What the speed benchmarks share: bodies, a stopwatch and the command."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from scipy.ndimage import gaussian_filter

import amble
from amble.creatures.voxel import central_piece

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


def noisy_bodies(count: int, size: int, fill: float) -> list:
    """Each cell is drawn on its own. At a `fill` of 0.4, what is left is a tangle of strands."""
    rng, shape, bodies = np.random.default_rng(size), (size,) * 3, []
    while len(bodies) < count:
        body = central_piece(
            (rng.integers(1, 5, shape) * (rng.random(shape) < fill)).astype(np.int8)
        )
        if np.count_nonzero(body) > fill * size**3 / 2:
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


def command(*arguments: object, **variables: str) -> Callable[[], object]:
    line, env = [*AMBLE, *map(str, arguments)], os.environ | variables
    return partial(subprocess.run, line, check=True, capture_output=True, env=env)


def saved(creatures: list, folder: Path, suffix: str = ".json") -> list[Path]:
    files = [folder / f"{number}{suffix}" for number in range(len(creatures))]
    for file, creature in zip(files, creatures, strict=True):
        amble.save(creature, file)
    return files
