"""Time `device="cuda"` against one CPU core of the same machine, in the `sprint` world.

python -m benchmarks.gpu
"""

import subprocess
import tempfile
import time
from pathlib import Path

from numba import cuda

import amble
from benchmarks.speed import AMBLE, seconds, smooth_bodies, sprint

ON_CPU = 30  # Bodies, to find its rate.


def rates(label: str, bodies: list, **options: object) -> None:
    jobs = sprint(bodies, device="cuda", **options), sprint(bodies[:ON_CPU], **options)
    gpu_s, cpu_s = seconds(*jobs, repeats=3)
    gpu, cpu = len(bodies) / gpu_s, len(bodies[:ON_CPU]) / cpu_s
    print(f"{len(bodies)} {label}: {gpu:.0f} a second, {gpu / cpu:.1f} times one core", flush=True)


def whole_run(population: int) -> None:
    taken = {}
    for device in ("cuda", "cpu"):
        with tempfile.TemporaryDirectory() as folder:
            settings = Path(folder, "run.toml")
            settings.write_text(f"evaluations = 3000\nsearch_options.population = {population}")
            options = ["--device", device, "--workers", "2", "--no-video", "--out", f"{folder}/run"]
            start = time.perf_counter()
            subprocess.run([*AMBLE, "evolve", settings, *options], check=True, capture_output=True)
            taken[device] = time.perf_counter() - start
    times = f"{taken['cuda']:.0f} s, against {taken['cpu']:.0f} s on two cores"
    print(f"amble evolve, population {population}: {times}", flush=True)


def main() -> None:
    start = time.perf_counter()
    amble.evaluate(smooth_bodies(1, 10), world="sprint", device="cuda")
    print(f"{cuda.get_current_device().name}: first call {time.perf_counter() - start:.0f} s")
    usual = smooth_bodies(4096, 10)
    for count in (30, 300, 4096):
        rates("of 10x10x10", usual[:count])
    rates("of 10x10x10, precise", usual[:1024], precise=True)
    rates("of 10x10x10, swimming", usual[:1024], task="swim")
    rates("of 5x5x5", smooth_bodies(4096, 5))
    rates("of 20x20x20", smooth_bodies(132, 20))
    for population in (30, 300):
        whole_run(population)


if __name__ == "__main__":
    main()
