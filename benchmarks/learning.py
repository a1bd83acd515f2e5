"""How long maps take to train and decode, and how well a comparison uses the cores.

python -m benchmarks.learning
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import amble
from amble.parallel import worker_count
from amble.runs.defaults import resolve

SIZES = (5, 10, 22)  # The last has ten times the usual volume.
EXAMPLES = 300


def seconds(function, *arguments, **options) -> float:
    began = time.perf_counter()
    function(*arguments, **options)
    return time.perf_counter() - began


def command(*arguments) -> None:
    line = [sys.executable, "-m", "amble", *map(str, arguments)]
    subprocess.run(line, check=True, capture_output=True)


def encoding_of(**settings):
    experiment = resolve(settings)
    return experiment.new_encoding(experiment.space)


def decoding_ms(encoding, rng) -> float:
    genomes = [encoding.random(rng) for _ in range(200)]
    return seconds(list, map(encoding.decode, genomes)) / len(genomes) * 1000


def maps(folder: Path) -> None:
    print("size, encoding: training s in Python, by `amble train`; decoding ms, and a CPPN's")
    rng = np.random.default_rng(0)
    for size in SIZES:
        cppn = encoding_of(size=size)
        drawn = (cppn.decode(cppn.random(rng)) for _ in range(10 * EXAMPLES))
        bodies = folder / f"{size}.npy"
        np.save(bodies, [body.materials for body in drawn if body.muscles.any()][:EXAMPLES])
        for name in ("bottleneck", "denoiser"):
            first, second = (folder / f"{name}-{size}-{way}.safetensors" for way in "ab")
            python = seconds(amble.train, bodies, first, encoding=name, size=size)
            cli = seconds(
                command, "train", bodies, "-o", second, "--encoding", name, "--size", size
            )
            encoding = encoding_of(map=first)
            encoding.load(first)
            times = f"{decoding_ms(encoding, rng):.2f}, {decoding_ms(cppn, rng):.2f}"
            print(f"{size}, {name}: {python:.1f}, {cli:.1f}; {times}", flush=True)


def comparisons(folder: Path) -> None:
    cores = worker_count(None)
    for size, evaluations in ((5, 1000), (10, 400)):
        line = f"compare --runs 3 --size {size} --evaluations {evaluations} --no-video".split()
        one, every = (
            seconds(command, *line, "--workers", n, "--out", folder / f"{size}-{way}")
            for way, n in enumerate((1, cores))
        )
        report = seconds(command, "resume", folder / f"{size}-1")
        gain, bare = one / every, (one - report) / (every - report)
        print(f"nine runs at size {size}: {one:.0f} s on one core, {gain:.2f} times as fast on all")
        print(f"  {bare:.2f} times without the report's {report:.1f} s", flush=True)


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        amble.train(
            np.random.default_rng(0).random((10, 2)),
            Path(scratch) / "warm.safetensors",
            task="table",
            size=2,
        )
        maps(Path(scratch))
        comparisons(Path(scratch))


if __name__ == "__main__":
    main()
