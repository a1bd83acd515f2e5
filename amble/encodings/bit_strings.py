"""Genomes that are a row of bits."""

from typing import TypeVar

import numpy as np
from pydantic import Field

from amble.creatures.bits import BitSpace
from amble.creatures.spaces import Array
from amble.encodings.base import Encoding, Invertible
from amble.encodings.vectors import check_length, two_point
from amble.settings import Settings

_BITS_A_FLIP = 200  # In a long genome, most single flips change little or nothing.


class BitOptions(Settings):
    flips: float | None = Field(default=None, gt=0, le=1e6)  # In a mutation, on average.


Options = TypeVar("Options", bound=BitOptions)


class BitEncoding(Encoding[Array, Options]):
    options_type = BitOptions
    length: int

    def random(self, rng: np.random.Generator) -> Array:
        return rng.integers(2, size=self.length, dtype=np.uint8)

    def mutate(self, genome: Array, rng: np.random.Generator) -> Array:
        """At least one bit flips, so that no evaluation is spent on a copy."""
        flips = self.options.flips or max(self.length / _BITS_A_FLIP, 1)
        flipped = rng.random(self.length) < flips / self.length
        if not flipped.any():
            flipped[rng.integers(self.length)] = True
        return np.asarray(genome ^ flipped)

    def crossover(self, fitter: Array, other: Array, rng: np.random.Generator) -> Array:
        return two_point(fitter, other, rng)

    def to_bytes(self, genome: Array) -> bytes:
        return np.packbits(genome).tobytes()

    def from_bytes(self, stored: bytes) -> Array:
        check_length(stored, (self.length + 7) // 8)
        return np.unpackbits(np.frombuffer(stored, np.uint8), count=self.length)


class DirectBits(BitEncoding[BitOptions], Invertible[Array, BitOptions]):
    """The bits that the task scores."""

    space_type = BitSpace

    def __init__(self, space: BitSpace, options: BitOptions) -> None:
        super().__init__(space, options)
        self.length = space.size

    def decode(self, genome: Array) -> Array:
        return self.space.from_array(genome)  # type: ignore[no-any-return]

    def encode(self, phenotype: Array) -> Array:
        return phenotype.astype(np.uint8)
