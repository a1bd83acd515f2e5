"""Symbolic regression, after Koza 1992."""

from typing import ClassVar

import numpy as np

from amble.creatures.formulas import FormulaSpace, multiplied_out, tree_of
from amble.creatures.trees import values
from amble.envs.problems.base import Problem

_POINTS = np.linspace(-1, 1, 20)
_GOAL = np.polyval(np.ones(5), _POINTS)
_WORST_ERROR = 1e6
_DECIMALS = 12  # So that formulas which differ only in their rounding errors tie.


class Regression(Problem):
    """Recover x^4 + x^3 + x^2 + x + 1 from 20 points. Fitness is -(mean absolute error)."""

    defaults: ClassVar = {"encoding": "gp", "size": 2, "evaluations": 20_000}
    ga_options: ClassVar = {
        "population": 500,
        "tournament": 3,
        "elites": 1,
        "crossover_rate": 0.9,
        "mutation_chance": 0.2,
    }

    def space(self, size: int) -> FormulaSpace:
        return FormulaSpace()

    def fitness(self, phenotype: str, precise: bool = False) -> float:
        misses = np.fmin(abs(values(tree_of(phenotype), {"x": _POINTS}) - _GOAL), _WORST_ERROR)
        return 0.0 - round(float(misses.sum()) / len(_POINTS), _DECIMALS)

    def describe(self, phenotype: str) -> str:
        plain = multiplied_out(phenotype)
        return phenotype if plain in (None, phenotype) else f"{phenotype} = {plain}"
