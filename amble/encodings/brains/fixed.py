"""A network of fixed shape, with a gene for each weight."""

import numpy as np
from pydantic import Field

from amble.creatures.brains import Brain
from amble.creatures.creature_spaces import BrainSpace
from amble.creatures.spaces import Vector
from amble.encodings.brains.base import BrainOptions, brain_on, equal_say, links_of
from amble.encodings.vectors import VectorEncoding, VectorOptions


class DirectBrainOptions(BrainOptions, VectorOptions):
    hidden: int = Field(default=4, ge=0, le=64)
    mutation_rate: float = Field(default=0.1, gt=0, le=1)
    step: float = Field(default=0.5, gt=0, le=1e6)


class DirectBrain(VectorEncoding[DirectBrainOptions]):
    """Every sensor feeds every hidden neuron, and all of those feed every muscle."""

    options_type, space_type = DirectBrainOptions, BrainSpace

    def __init__(self, space: BrainSpace, options: DirectBrainOptions) -> None:
        super().__init__(space, options)
        self.layout, hidden = space.layout(options.regions), options.hidden
        self._gains = np.tile(equal_say(self.layout, hidden), hidden + len(self.layout.muscles))
        self._gains[len(self._gains) - hidden :, :hidden] = 0
        self.dimensions = int(np.count_nonzero(self._gains))

    def decode(self, genome: Vector) -> Brain:
        weights = self._gains.copy()
        weights[weights > 0] *= genome.clip(-1e3, 1e3)
        return brain_on(self.layout, ["tanh"] * self.options.hidden, [links_of(weights, 0, 0)])
