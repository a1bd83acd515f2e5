"""Audited speed of one encoding under several settings: how its defaults are chosen.

    python -m benchmarks.tuning direct runs/tuning mutation_rate=0.003 mutation_rate=0.03,fill=0.8

Each setting is a list of encoding or search options. Finished runs are reused.
"""

import argparse
import statistics
from pathlib import Path

import amble
from amble.encodings import ENCODINGS

FIRST_SEED = 101  # Apart from the seeds whose results are reported.


def audited_edges(encoding: str, setting: str, seed: int, evaluations: int, out: Path) -> float:
    options = dict(pair.split("=") for pair in setting.split(",") if pair != "default")
    own = ENCODINGS[encoding].options_type.model_fields
    folder = out / f"{encoding}-{evaluations}-{setting}-seed{seed}"
    if folder.exists():
        run = amble.resume(folder, progress=False)
    else:
        run = amble.evolve(
            encoding=encoding,
            encoding_options={key: value for key, value in options.items() if key in own},
            search_options={key: value for key, value in options.items() if key not in own},
            evaluations=evaluations,
            seed=seed,
            video=False,
            out=folder,
            progress=False,
        )
    return run.summary["champion"]["audited_edges_per_cycle"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("encoding")
    parser.add_argument("out", type=Path)
    parser.add_argument("settings", nargs="+", help="name=value,name=value or 'default'")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--evaluations", type=int, default=3000)
    given = parser.parse_args()
    for setting in given.settings:
        speeds = [
            audited_edges(given.encoding, setting, seed, given.evaluations, given.out)
            for seed in range(FIRST_SEED, FIRST_SEED + given.runs)
        ]
        each = " ".join(f"{speed:.2f}" for speed in speeds)
        print(
            f"{setting}: median {statistics.median(speeds):.2f} edges a cycle ({each})", flush=True
        )


if __name__ == "__main__":
    main()
