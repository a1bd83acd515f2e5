"""The searches on 7x7x7 walking: 600 evaluations in the sprint world, seeds 1 to 5.

python -m benchmarks.searches [METHOD ...]
"""

import statistics
import sys
import tempfile

import amble

SETTINGS = {"size": 7, "evaluations": 600, "world": "sprint", "video": False, "progress": False}
SEEDS = range(1, 6)
METHODS = (
    *(f"cppn+{search}" for search in ("random", "ga", "neat", "afpo", "novelty", "map-elites")),
    *(f"field+{search}" for search in ("random", "cmaes", "one-plus-one", "mu-lambda")),
    *(f"team+{search}" for search in ("random", "ga", "cooperative")),
)


def edges_per_cycle(method: str, seed: int) -> float:
    encoding, search = method.split("+")
    with tempfile.TemporaryDirectory() as folder:
        run = amble.evolve(encoding=encoding, search=search, seed=seed, out=folder, **SETTINGS)
        return run.summary["champion"]["audited_edges_per_cycle"]


def main() -> None:
    print("method: median audited voxel edges a cycle (each seed's)")
    for method in sys.argv[1:] or METHODS:
        speeds = [edges_per_cycle(method, seed) for seed in SEEDS]
        each = " ".join(f"{speed:.2f}" for speed in speeds)
        print(f"{method}: {statistics.median(speeds):.2f} ({each})", flush=True)


if __name__ == "__main__":
    main()
