"""Genomes that are a row of real numbers, which is what evolution strategies can search."""

import math
from typing import Any, TypeVar

import numpy as np
from pydantic import Field

from amble.creatures.spaces import Array, Vector
from amble.encodings.base import Encoding
from amble.errors import InputError
from amble.settings import Settings

USUAL_REACH = 3.0  # In standard deviations of a first gene.


class VectorOptions(Settings):
    mutation_rate: float = Field(default=1.0, gt=0, le=1)  # The chance that a gene moves.
    step: float = Field(default=0.3, gt=0, le=1e6)  # A standard deviation.


Options = TypeVar("Options", bound=VectorOptions)


def as_genes(numbers: Array) -> Vector:
    return np.asarray(numbers, "<f4")


def nudged(genes: Vector, options: VectorOptions, rng: np.random.Generator) -> Vector:
    moves = rng.random(len(genes)) < options.mutation_rate
    return as_genes(genes + moves * rng.normal(0, options.step, len(genes)))


def check_length(stored: bytes, expected: int) -> None:
    if len(stored) != expected:
        raise InputError(f"a stored genome has {len(stored)} bytes, and should have {expected}")


def two_point(fitter: Array, other: Array, rng: np.random.Generator) -> Array:
    """A stretch of one parent's genes, set into the other's."""
    first, second = (int(cut * (len(fitter) + 1)) for cut in rng.random(2).tolist())
    child, donor = (fitter.copy(), other) if first < second else (other.copy(), fitter)
    stretch = slice(min(first, second), max(first, second))
    child[stretch] = donor[stretch]
    return child


class VectorEncoding(Encoding[Vector, Options]):
    """A genome of `dimensions` numbers that start as N(0, 1). A subclass need only decode it."""

    options_type = VectorOptions
    dimensions: int
    bound = math.inf  # How far from 0 the `es` search may take a gene's mean.

    @property
    def gene_range(self) -> Any:
        """What a coding spans unless told: a low and a high, or such a pair for each gene."""
        reach = self.bound if math.isfinite(self.bound) else USUAL_REACH
        return -reach, reach

    def random(self, rng: np.random.Generator) -> Vector:
        return as_genes(rng.standard_normal(self.dimensions))

    def mutate(self, genome: Vector, rng: np.random.Generator) -> Vector:
        return nudged(genome, self.options, rng)

    def crossover(self, fitter: Vector, other: Vector, rng: np.random.Generator) -> Vector:
        return two_point(fitter, other, rng)

    def to_bytes(self, genome: Vector) -> bytes:
        return as_genes(genome).tobytes()

    def from_bytes(self, stored: bytes) -> Vector:
        if hasattr(self, "dimensions"):
            check_length(stored, 4 * self.dimensions)
        return np.frombuffer(stored, "<f4")
