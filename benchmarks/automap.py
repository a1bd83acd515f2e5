"""The two experiments of Moreno, Banzhaf and Ofria 2018, through amble's own loop.

    python -m benchmarks.automap table runs/table
    python -m benchmarks.automap scrabble runs/scrabble

As in the paper, the maps are trained first, outside the budget. Both commands resume.
"""

import argparse
import json
import shutil
from pathlib import Path

import numpy as np

import amble
from amble.analysis.comparison.significance import mann_whitney

TRAINING_SEED = 1000  # Apart from the seeds of the runs that are reported.
TABLE_GENERATIONS = (10, 25, 100, 1000, 2500, 5000)
SCRABBLE_GENERATIONS = (0, 100, 200, 1000)


def run(folder: Path, **settings):
    if folder.exists():
        return amble.resume(folder, progress=False)
    return amble.evolve(out=folder, progress=False, **settings)


def gathered(out: Path, task: str, populations: int, each: int, examples: int, **more):
    """A denoiser's run that stops as soon as its map is trained."""
    gather = {"evaluations": populations * each, "populations": populations, **more.pop("by")}
    return run(
        out / "training",
        task=task,
        encoding="denoiser",
        gather=gather,
        evaluations=populations * each + 1,
        examples=examples,
        seed=TRAINING_SEED,
        **more,
    )


def table_methods(out: Path, populations: int = 250) -> dict[str, dict]:
    level = {"encoding_options": {"step": 0.1, "mutation_rate": 0.01}}
    by = {**level, "search_options": {"population": 30}}
    training = gathered(out, "table-level", populations, 50 * 30, 30 * populations, by=by)
    bottleneck = out / "bottleneck.safetensors"
    if not bottleneck.exists():
        amble.train(training.folder, bottleneck, examples=30 * populations)
    return {
        "direct": {"encoding": "direct"},
        "denoiser": {"map": training.folder},
        "bottleneck": {"map": bottleneck, "search_options": {"crossover_rate": 0}},
        "direct, all legs move": {"encoding": "direct", "encoding_options": {"shared_step": 1.0}},
    }


def mean_heights(done, generations) -> list[float]:
    ends = [done.history[generation].evaluations for generation in generations]
    count = done.experiment.search_options["population"]
    return [float(np.mean([i.phenotype for i in done.individuals[e - count : e]])) for e in ends]


def table(out: Path, runs: int) -> None:
    print("Mean height at generations", *TABLE_GENERATIONS)
    budget = 300 * (TABLE_GENERATIONS[-1] + 1)
    for number, (name, method) in enumerate(table_methods(out).items()):
        heights = []
        for seed in range(1, runs + 1):
            folder, kept = out / f"{number}-seed{seed}", out / f"{number}-seed{seed}.json"
            if not kept.exists():
                done = run(folder, task="table", evaluations=budget, seed=seed, **method)
                kept.write_text(json.dumps(mean_heights(done, TABLE_GENERATIONS)))
                shutil.rmtree(folder)  # It holds 1.5 million tables.
            heights.append(json.loads(kept.read_text()))
        finals = ", ".join(f"{row[-1]:.0f}" for row in heights)
        print(f"{name}:", *np.mean(heights, axis=0).round().astype(int), f"({finals})", flush=True)


def scrabble_map(out: Path, populations: int = 200, each: int = 10_000, steps: int = 3000) -> Path:
    by = {"search_options": {"population": 10, "elites": 1, "mutation_chance": 1}}
    by["encoding_options"] = {"mutation_rate": 0.02}
    options = {"training_steps": steps}
    training = gathered(
        out, "scrabble", populations, each, 5 * populations, by=by, encoding_options=options
    )
    return training.folder


def scrabble(out: Path, runs: int) -> None:
    methods = {"direct": {"encoding": "direct"}, "denoiser": {"map": scrabble_map(out)}}
    budget, best = 50 * (SCRABBLE_GENERATIONS[-1] + 1), {name: [] for name in methods}
    for name, method in methods.items():
        for seed in range(1, runs + 1):
            settings = {"task": "scrabble", "evaluations": budget, "seed": seed, **method}
            history = run(out / f"{name}-seed{seed}", **settings).history
            best[name].append([history[g].best_fitness for g in SCRABBLE_GENERATIONS])
    print("Generation, mean best fitness of direct and of denoiser, Mann-Whitney p")
    for column, generation in enumerate(SCRABBLE_GENERATIONS):
        direct, denoiser = ([row[column] for row in rows] for rows in best.values())
        p = mann_whitney(direct, denoiser).p
        print(generation, f"{np.mean(direct):.1f} {np.mean(denoiser):.1f} {p:.2g}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("problem", choices=["table", "scrabble"])
    parser.add_argument("out", type=Path)
    parser.add_argument("--runs", type=int, help="by default the paper's: 3 and 20")
    given = parser.parse_args()
    experiment, runs = {"table": (table, 3), "scrabble": (scrabble, 20)}[given.problem]
    experiment(given.out, given.runs or runs)


if __name__ == "__main__":
    main()
