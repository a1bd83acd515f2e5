"""A continuous-time recurrent network (Beer 1995), read out by a tanh for each muscle."""

import numpy as np
from pydantic import Field

from amble.creatures.brains import Brain
from amble.creatures.creature_spaces import BrainSpace
from amble.creatures.spaces import Vector
from amble.encodings.brains.base import BrainOptions, brain_on, equal_say, links_of
from amble.encodings.vectors import VectorEncoding, VectorOptions, as_genes

GENE_RANGE = 5.0
FASTEST, SLOWEST = 0.05, 2.0  # Time constants, in cycles.


class CtrnnOptions(BrainOptions, VectorOptions):
    neurons: int = Field(default=6, ge=1, le=64)
    mutation_rate: float = Field(default=0.1, gt=0, le=1)
    step: float = Field(default=1.0, gt=0, le=1e6)


class Ctrnn(VectorEncoding[CtrnnOptions]):
    """A brain of leaky neurons that are all joined to each other (a CTRNN)."""

    options_type, space_type, bound = CtrnnOptions, BrainSpace, GENE_RANGE

    def __init__(self, space: BrainSpace, options: CtrnnOptions) -> None:
        super().__init__(space, options)
        self.layout = layout = space.layout(options.regions)
        self._gains = equal_say(layout, 0)[1:]
        # Rows of a gene for each neuron: bias, time, then weights from neurons, sensors, and out.
        self._cuts = np.cumsum([1, 1, options.neurons, len(layout.sensors)])
        self.dimensions = (int(self._cuts[-1]) + len(layout.muscles)) * options.neurons

    def random(self, rng: np.random.Generator) -> Vector:
        """Biases start at zero, which is centre-crossing (Mathayomchan and Beer 2002)."""
        genes = rng.uniform(-GENE_RANGE, GENE_RANGE, self.dimensions)
        genes[: self.options.neurons] = 0
        return as_genes(genes)

    def mutate(self, genome: Vector, rng: np.random.Generator) -> Vector:
        return super().mutate(genome, rng).clip(-GENE_RANGE, GENE_RANGE)

    def decode(self, genome: Vector) -> Brain:
        count, first = self.options.neurons, 1 + len(self.layout.sensors)
        genes = genome.astype(np.float64).clip(-GENE_RANGE, GENE_RANGE).reshape(-1, count)
        biases, (times,), weights, inputs, outputs = np.split(genes, self._cuts)
        times = FASTEST * (SLOWEST / FASTEST) ** ((times / GENE_RANGE + 1) / 2)
        outputs = outputs.T / np.sqrt(count)
        links = [
            links_of(biases - weights.sum(axis=0) / 2, 0, 0, port=1),
            links_of(weights, first, 0),
            links_of(inputs * self._gains, 1, 0),
            links_of(outputs, first, count),
            links_of(-outputs.sum(axis=0, keepdims=True) / 2, 0, count),  # At rest in the middle.
        ]
        return brain_on(self.layout, ["leaky"] * count, links, times.round(5).tolist())
