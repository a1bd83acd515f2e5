"""A wing spar in sections, after the wing box for which the delta coding was made.

It is held at the root and lifted evenly. With x the distance from the tip, a section of thickness
t adds x^3 / t^3 to the tip's deflection and t to the weight. The cost, weight + deflection / 3,
is a sum over sections, so it is least where each t^4 is that section's mean of x^3.
"""

import math
from functools import cache
from typing import Any, ClassVar

import numpy as np

from amble.creatures.spaces import Array, Vector, VectorSpace
from amble.envs.problems.base import Problem, numbers_text

THINNEST, THICKEST = 0.025, 1.3
_USUAL_SECTIONS = 20


@cache
def _loads(sections: int) -> Array:
    """Each section's mean of x^3, from the root."""
    return np.asarray(-np.diff(np.linspace(1, 0, sections + 1) ** 4) * sections / 4)


def best_beam(sections: int) -> Array:
    return np.asarray((_loads(sections) ** 0.25).clip(THINNEST, THICKEST))


def cost(thickness: Array) -> float:
    wide = thickness.astype(np.float64)
    return float(np.add.reduce(wide + _loads(len(wide)) / (3 * wide**3))) / len(wide)


@cache
def _least_cost(sections: int) -> float:
    return cost(best_beam(sections))


class Beam(Problem):
    """Make a beam light and stiff. Fitness is the least possible cost over its own: at most 1."""

    defaults: ClassVar = {"encoding": "delta", "size": _USUAL_SECTIONS, "evaluations": 3000}
    ga_options: ClassVar = {}
    compared = "delta,gray,binary,real"

    def space(self, size: int) -> VectorSpace:
        return VectorSpace.within(size, [THINNEST, THICKEST])

    def fitness(self, phenotype: Vector, precise: bool = False) -> float:
        return _least_cost(len(phenotype)) / cost(phenotype)

    def describe(self, phenotype: Vector) -> str:
        best = numbers_text(best_beam(len(phenotype)).round(3))
        return f"Thickness from the root: {numbers_text(phenotype.round(3))}\nThe optimum: {best}"

    def encoding_options(self, encoding: str, size: int) -> dict[str, Any]:
        """A delta's four bits just reach the steepest fall, which in short sections is slight."""
        bits = 8 if size <= _USUAL_SECTIONS else 16
        levels = -np.diff(best_beam(size)).min() / (THICKEST - THINNEST) * (2**bits - 1)
        suited: dict[str, dict[str, Any]] = {
            "delta": {"taper": True, "bits": bits, "stride": math.ceil(levels / 15)},
            "direct": {"step": 0.05},
        }
        return suited.get(encoding, {})
