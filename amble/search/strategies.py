"""What the evolution strategies share: a cloud of real vectors around a mean that moves."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np
from pydantic import Field

from amble.creatures.spaces import Array
from amble.encodings.vectors import VectorEncoding, as_genes
from amble.search.base import Proposal, Scored, Search, SearchOptions, viable


class StrategyOptions(SearchOptions):
    population: int = Field(default=30, ge=4, le=10_000)


Options = TypeVar("Options", bound=StrategyOptions)


class Strategy(Search[Options]):
    """The first mean is the best of a generation of newcomers; the encoding's step is the scale.

    A child has no one parent, so the best of the generation before is recorded as that.
    """

    works_with = VectorEncoding
    encoding: VectorEncoding[Any]

    @abstractmethod
    def sample(self, rng: np.random.Generator) -> Array:
        """(population, dimensions)."""

    @abstractmethod
    def update(self, genomes: Array, fitness: Array) -> None:
        """Move `memory` on. Emptying it starts afresh around the generation's best."""

    def ask(self, rng: np.random.Generator) -> list[Proposal]:
        if not self.survivors:
            return self.newcomers(rng)
        return [Proposal(as_genes(row), (self.survivors[0].id,)) for row in self.sample(rng)]

    def tell(self, scored: Sequence[Scored]) -> None:
        sound = viable(scored)
        if sound and self.survivors:
            genomes, fitness = zip(*((each.genome, each.fitness) for each in scored), strict=True)
            self.update(np.array(genomes, float), np.array(fitness))
        else:
            self.memory = {}
        if sound:
            self.survivors = [max(sound, key=lambda individual: individual.fitness)]

    def mean(self) -> Array:
        return np.array(self.memory.get("mean", self.survivors[0].genome), float)
