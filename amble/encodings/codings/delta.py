"""The delta coding of a wing box's sections, for any vector."""

from typing import Any

import numpy as np
from pydantic import Field

from amble.creatures.spaces import Array, Space
from amble.encodings.bit_strings import BitEncoding
from amble.encodings.codings.binary import MAX_BITS, Binary, BinaryOptions, from_gray, to_gray


class DeltaOptions(BinaryOptions):
    delta_bits: int = Field(default=4, ge=1, le=MAX_BITS)
    stride: int | None = Field(default=None, ge=1, le=2**MAX_BITS)  # Levels in a unit of change.
    taper: bool = False  # Whether a number can only fall from the one before.


class Delta(Binary[DeltaOptions]):
    """The first number in Gray bits, and each later one as its change from the one before."""

    options_type = DeltaOptions

    def __init__(self, space: Space[Any], options: DeltaOptions) -> None:
        super().__init__(space, options)
        self.length = options.bits + (self.dimensions - 1) * options.delta_bits
        spanning = 2 ** max(options.bits - options.delta_bits, 0)  # Half the range, either way.
        self._stride = options.stride or (1 if options.taper else spanning)
        self._level = 0 if options.taper else 2 ** (options.delta_bits - 1)  # It means no change.

    def _after(self, level: int, fall: int) -> int:
        return min(max(level - (fall - self._level) * self._stride, 0), self.top)

    def read(self, genome: Array) -> Array:
        first, rest = genome[: self.options.bits], genome[self.options.bits :]
        levels = [int(from_gray(first))]
        for fall in from_gray(rest.reshape(-1, self.options.delta_bits)).tolist():
            levels.append(self._after(levels[-1], fall))
        return np.array(levels)

    def write(self, levels: Array) -> Array:
        """As near as each change can reach, from wherever the one before it came to."""
        reached, most, falls = int(levels[0]), 2**self.options.delta_bits - 1, []
        for goal in levels[1:].tolist():
            falls.append(min(max(round((reached - goal) / self._stride) + self._level, 0), most))
            reached = self._after(reached, falls[-1])
        rest = to_gray(np.array(falls, np.int64), self.options.delta_bits)
        return np.concatenate([to_gray(levels[:1], self.options.bits).ravel(), rest.ravel()])

    def random(self, rng: np.random.Generator) -> Array:
        """A taper cannot follow a random vector, and so starts as random bits."""
        return BitEncoding.random(self, rng) if self.options.taper else super().random(rng)
