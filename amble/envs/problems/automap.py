"""The two problems of Moreno, Banzhaf and Ofria 2018 (AutoMap)."""

from functools import cache
from typing import Any, ClassVar

import numpy as np

from amble.creatures.spaces import Array, StringSpace, Vector, VectorSpace
from amble.envs.problems.base import Problem
from amble.extras import require

_COMPARED = "direct,bottleneck,denoiser"
_TABLE_HEIGHT = 1000.0
_TILES = {" ": 22, "e": 12, "ai": 9, "o": 8, "nrt": 6, "dlsu": 4, "g": 3, "bcfhmpvwy": 2}
_TILES["jkqxz"] = 1


def _mean_and_spread(legs: Vector) -> tuple[float, float]:
    """Several times quicker than `mean` and `std`, which would be most of an evaluation."""
    wide = legs.astype(np.float64)
    mean = float(np.add.reduce(wide)) / len(wide)
    wide -= mean
    return mean, (float(wide @ wide) / len(wide)) ** 0.5


class LevelTable(Problem):
    """Make a table's legs equal, at any height. Fitness is -std(legs)."""

    defaults: ClassVar = {"encoding": "direct", "size": 100, "evaluations": 30_000}
    ga_options: ClassVar = {"population": 300, "tournament": 5, "elites": 0, "mutation_chance": 0.2}
    compared = _COMPARED

    def space(self, size: int) -> VectorSpace:
        return VectorSpace(size, self.start, _TABLE_HEIGHT)

    def encoding_options(self, encoding: str, size: int) -> dict[str, Any]:
        """Legs differ by a thousandth of their range, so a coding needs fine steps."""
        suited: dict[str, dict[str, Any]] = {"binary": {"bits": 12}, "gray": {"bits": 12}}
        suited |= {"delta": {"bits": 12, "stride": 1}, "real": {"step": 3e-4, "mutation_rate": 0.2}}
        return suited.get(encoding, {})

    def start(self, rng: np.random.Generator, legs: int) -> Array:
        return np.asarray(rng.uniform(0, _TABLE_HEIGHT) + rng.standard_normal(legs).cumsum())

    def fitness(self, phenotype: Vector, precise: bool = False) -> float:
        return -_mean_and_spread(phenotype)[1]


class ShortTable(LevelTable):
    """Make a tall table level and short. Fitness is -std(legs) - |mean(legs)| / 10."""

    gather_task = "table-level"  # As in the paper. Here, every fit table would have one height.

    def start(self, rng: np.random.Generator, legs: int) -> Array:
        return rng.normal(_TABLE_HEIGHT + rng.uniform(-50, 50), 10, legs)

    def fitness(self, phenotype: Vector, precise: bool = False) -> float:
        height, spread = _mean_and_spread(phenotype)
        return -spread - abs(height) / 10


@cache
def _words() -> frozenset[str]:
    """Webster's Second International, without its proper nouns, at Scrabble's lengths."""
    entries = require("english_words", "learn", "scrabble").get_english_words_set(["web2"])
    return frozenset(word for word in entries if word.islower() and 2 <= len(word) <= 15)


class Scrabble(Problem):
    """Fill a string with English words. Fitness is the number of letters that lie in one."""

    defaults: ClassVar = {"encoding": "direct", "size": 100, "evaluations": 100_000}
    ga_options: ClassVar = {
        "population": 50,
        "tournament": 3,
        "elites": 0,
        "crossover_rate": 0,
        "mutation_chance": 0.33,
    }
    compared = _COMPARED

    def space(self, size: int) -> StringSpace:
        return StringSpace(size, {tile: odds for tiles, odds in _TILES.items() for tile in tiles})

    def fitness(self, phenotype: str, precise: bool = False) -> float:
        words = _words()
        return float(sum(len(word) for word in phenotype.split() if word in words))
