"""Phenotypes that are a row of bits."""

from typing import Any

import numpy as np

from amble.creatures.spaces import Array, ArraySpace
from amble.errors import InputError


class BitSpace(ArraySpace[Array]):
    """A user may write the bits as text, with `letters` for 0 and 1."""

    plural, distance_unit, symbols = "rows of bits", "bits changed", 2

    def __init__(self, size: int, letters: str = "01") -> None:
        super().__init__(size)
        self._bit_of = {letter: bit for pair in ("01", letters) for bit, letter in enumerate(pair)}

    def checked(self, given: Any) -> Array:
        row = [self._bit_of.get(c) for c in given.upper()] if isinstance(given, str) else given
        try:
            array = np.asarray(row)
        except ValueError:  # Rows of unequal length.
            array = np.array(None)
        shaped = array.dtype.kind in "biuf" and array.shape == self.shape
        if not shaped or not np.array_equal(array, array > 0):
            raise InputError(f"expected a row of {self.size} bits, each 0 or 1, got {given!r:.60}")
        return self.from_array(array)

    def to_array(self, phenotype: Array) -> Array:
        return phenotype

    def from_array(self, array: Array) -> Array:
        return array.astype(np.int64)  # Wide, so that a user's sums and differences do not wrap.

    def to_bytes(self, phenotype: Array) -> bytes:
        return np.packbits(phenotype).tobytes()

    def from_bytes(self, stored: bytes) -> Array:
        return self.from_array(np.unpackbits(np.frombuffer(stored, np.uint8), count=self.size))

    def traits(self, phenotype: Array) -> dict[str, float]:
        return {"ones": int(phenotype.sum())}
