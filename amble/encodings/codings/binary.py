"""The binary and Gray codings: each number is one of 2^bits levels, evenly spaced in its range."""

from typing import Any, TypeVar

import numpy as np
from pydantic import Field

from amble.creatures.spaces import Array, Space
from amble.encodings.bit_strings import BitEncoding, BitOptions
from amble.encodings.codings.base import Coding, CodingOptions

MAX_BITS = 24  # Single precision tells no more levels apart.


def from_binary(rows: Array) -> Array:
    """The whole number in each row of bits, whose top bit comes first."""
    return np.asarray(rows @ (1 << np.arange(rows.shape[-1])[::-1]))


def to_binary(levels: Array, bits: int) -> Array:
    return np.asarray(levels[..., None] >> np.arange(bits)[::-1] & 1, np.uint8)


def from_gray(rows: Array) -> Array:
    return from_binary(np.bitwise_xor.accumulate(rows, axis=-1))


def to_gray(levels: Array, bits: int) -> Array:
    return to_binary(levels ^ (levels >> 1), bits)


class BinaryOptions(BitOptions, CodingOptions):
    bits: int = Field(default=8, ge=1, le=MAX_BITS)


Options = TypeVar("Options", bound=BinaryOptions)


class Binary(Coding[Options], BitEncoding[Options]):
    """Numbers as bits, in plain binary."""

    options_type = BinaryOptions

    def __init__(self, space: Space[Any], options: Options) -> None:
        super().__init__(space, options)
        self.length, self.top = self.dimensions * options.bits, 2**options.bits - 1

    def read(self, genome: Array) -> Array:
        """Each number's level, from 0 to `top`."""
        return from_binary(genome.reshape(self.dimensions, -1))

    def write(self, levels: Array) -> Array:
        return to_binary(levels, self.options.bits).ravel()

    def random(self, rng: np.random.Generator) -> Array:
        levels = self.first_shares(rng) * (self.top + 1)
        return self.write(levels.clip(0, self.top).astype(np.int64))

    def shares(self, genome: Array) -> Array:
        return np.asarray(self.read(genome) / self.top)

    def to_numbers(self, genome: Array) -> Array:
        return self.shares(genome)

    def with_numbers(self, genome: Array, numbers: Array) -> Array:
        return self.write(np.rint(numbers.clip(0, 1) * self.top).astype(np.int64))


class Gray(Binary[BinaryOptions]):
    """Numbers as bits, in the Gray code: neighbouring values differ by one bit."""

    def read(self, genome: Array) -> Array:
        return from_gray(genome.reshape(self.dimensions, -1))

    def write(self, levels: Array) -> Array:
        return to_gray(levels, self.options.bits).ravel()
