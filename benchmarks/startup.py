"""Time what comes before the physics and after it: compiling, starting and filming."""

import os
import subprocess
import tempfile
import time
from pathlib import Path

import amble
from benchmarks.speed import AMBLE, command, saved, seconds, smooth_bodies

_FILM_FRAMES = 300


def _until_first_generation(out: Path, cache: str) -> float:
    """Of the default run, which is then stopped."""
    began, history = time.perf_counter(), out / "history.csv"
    line, env = [*AMBLE, "evolve", "--out", out], os.environ | {"NUMBA_CACHE_DIR": cache}
    with subprocess.Popen(line, env=env, stderr=subprocess.DEVNULL) as run:
        while not (history.exists() and len(history.read_bytes().splitlines()) > 1):
            assert run.poll() is None, "the run failed"
            time.sleep(0.01)
        run.kill()
    return time.perf_counter() - began


def main() -> None:
    with tempfile.TemporaryDirectory() as temporary:
        folder, cache, taken = Path(temporary), f"{temporary}/cache", []
        for name in ("first", "later"):
            began = time.perf_counter()
            command("evolve", "--evaluations", 30, "--out", folder / name, NUMBA_CACHE_DIR=cache)()
            taken.append(time.perf_counter() - began)
        print(f"the first amble evolve, with its film, compiles for {taken[0] - taken[1]:.1f} s")
        begun = sorted(_until_first_generation(folder / str(n), cache) for n in range(3))[1]
        generation = amble.open_run(folder / "later").history[0].wall_s
        print(f"a later one ends its first generation, of {generation:.1f} s, at {begun:.1f} s")
        tiny = saved(list(map(amble.VoxelCreature, smooth_bodies(1, 3))), folder)
        simulate, manual = seconds(
            command("simulate", "--quick", *tiny), command("--help"), repeats=3
        )
        print(f"amble simulate of a tiny body: {simulate:.2f} s; amble --help: {manual:.2f} s")
        (film,) = seconds(lambda: amble.film(folder / "later", folder / "film.mp4"), repeats=1)
        print(f"1280x720 mp4: {_FILM_FRAMES / film:.0f} frames a second, all included")
