"""Growth by gene regulation, after Eggenberger 1997.

Every cell carries the same genes. A gene's activity follows from its affinity for each substance
in the cell, and an active gene makes the cell signal, divide, die or differentiate. The paper finds
affinities by comparing strings of digits; here they are the genome's numbers.
"""

from collections import deque
from collections.abc import Iterator

import numpy as np
from pydantic import Field

from amble.creatures.spaces import Array, BodySpace, Vector
from amble.creatures.voxel import VoxelCreature
from amble.encodings.cppn import cell_places
from amble.encodings.painting import body_from_values, values_in_use
from amble.encodings.vectors import VectorEncoding, VectorOptions

# Substances: these, then each signal. Genes: these two, each signal's, then each factor's.
_CONSTANT, _GRADIENTS, _CROWDING, _SIGNALS = 0, slice(1, 4), 4, 5
_DIVIDE, _DIE, _PRODUCTS = 0, 1, 2
_STEPS_A_VOXEL = 2  # Of the grid's side. Unchecked growth fills the grid in 1.5.
_CLEAVAGE = 0.25  # The share of the steps in which all cells divide and none dies, as in an egg.
_DEATH_THRESHOLD = 0.8
_DIVISION_THRESHOLD = -0.8  # So that most genomes, drawn at random, make a body.
_TURNOVER = 0.4  # The share of a substance that is replaced in a step.


class RegulationOptions(VectorOptions):
    signals: int = Field(default=3, ge=0, le=8)


class GeneRegulation(VectorEncoding[RegulationOptions]):
    """A body grows from one cell, as its genes make cells signal, divide, die and differentiate."""

    # A genome is [gene, substance], flattened. Cells are kept flat too, on a grid with an empty
    # rim, so that a neighbour is a fixed stride away.
    options_type = RegulationOptions
    default_search = "cmaes"
    evolves_properties = True
    space: BodySpace

    def __init__(self, space: BodySpace, options: RegulationOptions) -> None:
        super().__init__(space, options)
        self._factors = len(values_in_use(space)) - 1
        self._genes = _PRODUCTS + options.signals + self._factors
        self.dimensions = self._genes * (_SIGNALS + options.signals)
        side = space.size + 2
        self._strides = side**2, side, 1
        self._inside = np.pad(np.ones(self.shape, bool), 1).ravel()
        self._sixths = self._inside / np.float32(6)
        self._egg = np.zeros((_SIGNALS + options.signals, side**3), np.float32)
        self._egg[_CONSTANT] = 0.5
        self._egg[_GRADIENTS, self._inside] = cell_places(space.size)

    def _around(self, amounts: Array) -> Array:
        """The mean of each cell's six neighbours, and 0 on the rim."""
        flat, far = amounts.ravel(), self._strides[0]
        total = np.zeros(amounts.shape, np.float32)
        middle = total.ravel()[far:-far]
        for stride in self._strides:
            middle += flat[far - stride : -far - stride]
            middle += flat[far + stride : len(flat) - far + stride]
        total *= self._sixths
        return total

    def _develop(self, genome: Vector) -> Iterator[tuple[Array, Array]]:
        """Which cells live, and the factors in them, after each step. Both change in place."""
        affinities = np.nan_to_num(genome).clip(-1e6, 1e6).reshape(self._genes, -1)
        substances, alive = self._egg.copy(), np.zeros_like(self._inside)
        signals, count = substances[_SIGNALS:], self.options.signals
        alive[(self.space.size + 1) // 2 * sum(self._strides)] = True
        factors = np.zeros((self._factors, len(alive)), np.float32)
        steps = _STEPS_A_VOXEL * self.space.size
        for step in range(steps):
            young = step < _CLEAVAGE * steps
            substances[_CROWDING] = alive
            substances[_CROWDING:] = self._around(substances[_CROWDING:])
            substances[_CROWDING] -= 0.5
            drive = affinities @ substances
            if not young:
                alive &= drive[_DIE] < _DEATH_THRESHOLD
            made = drive[_PRODUCTS:]
            made /= 1 + abs(made)  # A sigmoid, and much quicker than tanh.
            made *= alive * np.float32(_TURNOVER)
            signals *= 1 - _TURNOVER
            signals += made[:count]
            factors *= 1 - _TURNOVER
            factors += made[count:]
            yield alive, factors
            if step < steps - 1:
                mothers = alive if young else alive & (drive[_DIVIDE] > _DIVISION_THRESHOLD)
                self._divide(mothers.copy(), alive, factors, self._strides[step % 3])

    def _divide(self, mothers: Array, alive: Array, factors: Array, stride: int) -> None:
        """Into each free place beside them along one axis. A daughter inherits the factors."""
        for offset in (stride, -stride):
            free = (self._inside > alive)[stride + offset : len(alive) - stride + offset]
            (places,) = (mothers[stride:-stride] & free).nonzero()
            alive[places + (stride + offset)] = True
            factors[:, places + (stride + offset)] = factors.take(places + stride, axis=1)

    def _body(self, alive: Array, factors: Array) -> VoxelCreature:
        return body_from_values(self.space, np.vstack([alive - 0.5, factors])[:, self._inside])

    def growth(self, genome: Vector) -> Iterator[Array]:
        return (self._body(*state).materials for state in self._develop(genome))

    def decode(self, genome: Vector) -> VoxelCreature:
        return self._body(*deque(self._develop(genome), maxlen=1).pop())
