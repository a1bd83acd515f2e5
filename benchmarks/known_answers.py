"""The figures of docs/known-answers.md.

python -m benchmarks.known_answers [onemax] [dilemma] [beam] [--seed 1]
"""

import argparse
from statistics import fmean, median
from tempfile import TemporaryDirectory

import amble
from amble.analysis.comparison.significance import mann_whitney


def runs(first_seed: int, count: int = 10, **settings):
    for seed in range(first_seed, first_seed + count):
        with TemporaryDirectory() as out:
            yield amble.evolve(out=out, seed=seed, video=False, progress=False, **settings)


def spread(values: list[float]) -> str:
    return f"median {median(values):.4g}, from {min(values):.4g} to {max(values):.4g}"


def onemax(seed: int) -> None:
    solved = [run.champion.id + 1 for run in runs(seed, task="onemax") if run.score == 100]
    print(f"onemax: {len(solved)} of 10 solved; evaluations: {spread(solved)}")
    print("  random search:", spread([r.score for r in runs(seed, task="onemax", search="random")]))


def dilemma(seed: int) -> None:
    print("tit for tat:", amble.evaluate(["CDCDCC"], "dilemma")[0].fitness)
    for search in ("ga", "random"):
        print(
            f"dilemma, {search}:",
            spread([r.score for r in runs(seed, task="dilemma", search=search)]),
        )
    for run in runs(seed, task="dilemma-contest"):
        payoffs = [row.median_fitness for row in run.history]
        print(
            f"dilemma-contest, seed {run.experiment.seed}: the median payoff starts at "
            f"{payoffs[0]:.2f}, falls to {min(payoffs[:30]):.2f} within 30 generations, "
            f"and is {fmean(payoffs[-20:]):.2f} over the last 20"
        )


def beam(seed: int) -> None:
    """One run's curve gives both budgets."""
    methods = {name: {"encoding": name} for name in ("gray", "delta", "binary", "real")}
    methods |= {
        f"{name}+random": {"encoding": name, "search": "random"} for name in ("gray", "delta")
    }
    methods["real+cmaes"] = {"encoding": "real", "search": "cmaes"}
    excess = {}
    for name, method in methods.items():
        curves = [
            {r.evaluations: r.best_fitness for r in run.history}
            for run in runs(seed, task="beam", **method)
        ]
        for budget in (600, 3000):
            own = excess[name, budget] = [100 * (1 / curve[budget] - 1) for curve in curves]
            _, p, _ = mann_whitney(own, excess["gray", budget])
            print(
                f"beam, {name}, {budget}: % over the least cost: {spread(own)}; p = {p:.2g} to gray"
            )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (onemax, dilemma, beam)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--seed", type=int, default=1, help="the first")
    options = parser.parse_args()
    for name in options.parts:
        parts[name](options.seed)
