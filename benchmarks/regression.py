"""How often `amble evolve --task regression` recovers its formula, and how soon.

python -m benchmarks.regression [SEARCH ...]
"""

import sys
import tempfile
from pathlib import Path

import amble
from amble.creatures.formulas import multiplied_out

GOAL = "x^4 + x^3 + x^2 + x + 1"
SEEDS = range(1, 11)


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        for search in sys.argv[1:] or ["ga"]:
            found = []
            for seed in SEEDS:
                out = Path(scratch) / f"{search}-{seed}"
                run = amble.evolve(
                    task="regression", search=search, seed=seed, out=out, progress=False
                )
                if multiplied_out(run.require_champion().phenotype) == GOAL:
                    found.append(run.champion.id + 1)
            print(f"{search}: {len(found)} of {len(SEEDS)} seeds, at evaluations {sorted(found)}")


if __name__ == "__main__":
    main()
