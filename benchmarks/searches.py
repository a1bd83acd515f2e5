"""The searches on voxel bodies: 600 evaluations in the sprint world, seeds 1 to 5.

python -m benchmarks.searches [--task walk] [--size 7] [METHOD ...]
"""

import argparse
import statistics
import tempfile

import amble

SETTINGS = {"evaluations": 600, "world": "sprint", "video": False, "progress": False}
SEEDS = range(1, 6)
METHODS = (
    *(f"cppn+{search}" for search in ("random", "ga", "neat", "afpo", "novelty", "map-elites")),
    *(f"field+{search}" for search in ("random", "cmaes", "one-plus-one", "mu-lambda")),
    *(f"team+{search}" for search in ("random", "ga", "cooperative")),
)


def edges_per_cycle(method: str, **settings) -> float:
    encoding, search = method.split("+")
    with tempfile.TemporaryDirectory() as folder:
        run = amble.evolve(encoding=encoding, search=search, out=folder, **SETTINGS, **settings)
        return run.summary["champion"]["audited_edges_per_cycle"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("methods", nargs="*", default=METHODS)
    parser.add_argument("--task", default="walk")
    parser.add_argument("--size", type=int, default=7)
    parser.add_argument("--workers", type=int)
    settings = vars(parser.parse_args())
    print("method: median audited voxel edges a cycle (each seed's)")
    for method in settings.pop("methods"):
        speeds = [edges_per_cycle(method, seed=seed, **settings) for seed in SEEDS]
        each = " ".join(f"{speed:.2f}" for speed in speeds)
        print(f"{method}: {statistics.median(speeds):.2f} ({each})", flush=True)


if __name__ == "__main__":
    main()
