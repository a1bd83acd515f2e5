"""The simplest problem for a genetic algorithm."""

from typing import ClassVar

from amble.creatures.bits import BitSpace
from amble.creatures.spaces import Array
from amble.envs.problems.base import Problem, bits_text


class OneMax(Problem):
    """Set every bit. Fitness is the number of ones."""

    defaults: ClassVar = {"encoding": "binary", "size": 100, "evaluations": 3000}
    ga_options: ClassVar = {}

    def space(self, size: int) -> BitSpace:
        return BitSpace(size)

    def fitness(self, phenotype: Array, precise: bool = False) -> float:
        return float(phenotype.sum())

    def describe(self, phenotype: Array) -> str:
        return f"{phenotype.sum()} of {len(phenotype)} bits are set: {bits_text(phenotype)}"
