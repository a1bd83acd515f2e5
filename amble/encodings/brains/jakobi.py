"""Neural growth after Jakobi: dendrites grow over a sheet until they meet a cell."""

import math

import numpy as np
from pydantic import Field

from amble.creatures.brains import Brain
from amble.creatures.creature_spaces import BrainSpace
from amble.creatures.spaces import Array, Vector
from amble.encodings.brains.base import BrainOptions, brain_on, links_of
from amble.encodings.vectors import VectorEncoding, VectorOptions

MAX_STEPS = 32
_COVER = 0.15  # The share of the sheet that is within reach of a cell.
_SCATTER, _CURL, _BIAS = 0.35, 0.05, 0.3  # For a gene of 1: sheets; radians a step; a weight.


class JakobiOptions(BrainOptions, VectorOptions):
    hidden: int = Field(default=4, ge=0, le=64)
    dendrites: int = Field(default=4, ge=1, le=16)  # Of each neuron.
    mutation_rate: float = Field(default=0.03, gt=0, le=1)
    step: float = Field(default=0.5, gt=0, le=1e6)


def cells_met(
    places: Array, roots: Array, headings: Array, curls: Array, lengths: Array, reach: float
) -> Array:
    """For each dendrite, the first cell other than its root that it comes near, or else -1.

    The sheet is a unit square whose edges wrap round. A step is `reach` long.
    """
    from scipy.spatial import KDTree  # Slow to import.

    steps = np.arange(MAX_STEPS)
    bearings = headings[:, None] + curls[:, None] * steps
    strides = reach * np.stack([np.cos(bearings), np.sin(bearings)], axis=-1)
    tips = places[roots, None] + strides.cumsum(axis=1)
    # Twice, since a tiny negative number wraps to 1 itself.
    _, near = KDTree(places % 1 % 1, boxsize=1).query(tips, k=2, distance_upper_bound=reach)
    other = np.where(near[..., 0] == roots[:, None], near[..., 1], near[..., 0])
    met = (other < len(places)) & (steps < lengths[:, None])
    return np.where(met.any(axis=1), other[np.arange(len(roots)), met.argmax(axis=1)], -1)


class Jakobi(VectorEncoding[JakobiOptions]):
    """A brain wired by dendrites that grow until they meet a sensor or a neuron (Jakobi)."""

    options_type, space_type = JakobiOptions, BrainSpace

    def __init__(self, space: BrainSpace, options: JakobiOptions) -> None:
        super().__init__(space, options)
        self.layout = layout = space.layout(options.regions)
        self._neurons = options.hidden + len(layout.muscles)
        self._nodes = 1 + len(layout.sensors) + self._neurons
        # The clock has half as many cells as all the rest, or few dendrites would find it.
        clock = [1 + i for i, sensor in enumerate(layout.sensors) if sensor.sense == "clock"]
        self._source_of = np.array([*clock * (self._nodes // 4), *range(1, self._nodes)])
        cells = len(self._source_of)
        self._roots = np.arange(cells - self._neurons, cells).repeat(options.dendrites)
        self._reach = math.sqrt(_COVER / (math.pi * cells))
        self._cuts = np.cumsum([2 * cells, self._neurons])
        self.dimensions = int(self._cuts[-1]) + 4 * len(self._roots)

    def decode(self, genome: Vector) -> Brain:
        places, biases, dendrites = np.split(genome.astype(float).clip(-1e3, 1e3), self._cuts)
        headings, curls, lengths, strengths = dendrites.reshape(-1, 4).T
        met = cells_met(
            _SCATTER * places.reshape(-1, 2),
            self._roots,
            math.pi * headings,
            _CURL * curls,
            MAX_STEPS * (2 + lengths) / 3,
            self._reach,
        )
        weights, found = np.zeros((self._nodes, self._neurons)), np.flatnonzero(met >= 0)
        ends = self._source_of[met[found]], found // self.options.dendrites
        np.add.at(weights, ends, strengths[found])
        weights[0] = _BIAS * biases
        return brain_on(self.layout, ["tanh"] * self.options.hidden, [links_of(weights, 0, 0)])
