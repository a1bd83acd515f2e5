"""The real coding, with creep and vector mutation."""

import math
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from amble.creatures.spaces import Array, Space, Vector
from amble.encodings.codings.base import Coding, CodingOptions
from amble.encodings.vectors import VectorEncoding, VectorOptions, as_genes
from amble.settings import one_of

MUTATIONS = ("gaussian", "uniform", "vector")


class RealOptions(VectorOptions, CodingOptions):
    mutation: Annotated[str, one_of("mutation", MUTATIONS)] = "gaussian"
    step: float = Field(default=0.1, gt=0, le=1e6)


class Real(Coding[RealOptions], VectorEncoding[RealOptions]):
    """Real numbers, with creep or vector mutation."""

    # A gene runs from -1 to 1 over its range, so one step suits numbers of any size.
    options_type = RealOptions

    def __init__(self, space: Space[Any], options: RealOptions) -> None:
        super().__init__(space, options)
        self.bound = 1.0 if self.bounded else math.inf

    def random(self, rng: np.random.Generator) -> Vector:
        return as_genes(2 * self.first_shares(rng) - 1).clip(-self.bound, self.bound)

    def mutate(self, genome: Vector, rng: np.random.Generator) -> Vector:
        mutation, step, count = self.options.mutation, self.options.step, self.dimensions
        move = rng.uniform(-1, 1, count) if mutation == "uniform" else rng.standard_normal(count)
        moving = rng.random(count) < self.options.mutation_rate
        if not moving.any():
            moving[rng.integers(count)] = True
        move *= moving
        if mutation == "vector":  # Any direction alike, and a length that is drawn once.
            move *= rng.standard_normal() / np.linalg.norm(move)
        return as_genes((genome + step * move).clip(-self.bound, self.bound))

    def shares(self, genome: Array) -> Array:
        return np.asarray(genome.astype(np.float64).clip(-self.bound, self.bound) / 2 + 0.5)
