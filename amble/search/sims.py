"""The selection of Sims 1994: the best fifth survive, and breed in proportion to their fitness."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from pydantic import Field, model_validator

from amble.errors import InputError
from amble.search.base import Proposal, Scored, Search, SearchOptions, fittest_first, viable


class SimsSearchOptions(SearchOptions):
    population: int = Field(default=300, ge=2, le=10_000)
    survival_rate: float = Field(default=0.2, gt=0, lt=1)
    crossover_rate: float = Field(default=0.3, ge=0, le=1)
    graft_rate: float = Field(default=0.3, ge=0, le=1)
    mated_mutation_chance: float = Field(default=0.5, ge=0, le=1)

    @model_validator(mode="after")
    def _shares_fit(self) -> Self:
        if self.crossover_rate + self.graft_rate > 1:
            raise InputError("crossover_rate and graft_rate add up to more than 1")
        return self


class SimsSearch(Search[SimsSearchOptions]):
    """Sims' selection: a fifth survive, and breed by mutation, crossover and grafting."""

    options_type = SimsSearchOptions

    @property
    def _places(self) -> int:
        population = self.options.population
        return min(max(round(population * self.options.survival_rate), 1), population - 1)

    def ask(self, rng: np.random.Generator) -> list[Proposal]:
        count = self.options.population - len(self.survivors)
        if len(self.survivors) < self._places:  # Too few have scored: draw the others again.
            return self.newcomers(rng)[:count]
        fitness = np.array([survivor.fitness for survivor in self.survivors])
        shares = fitness if fitness.min() > 0 else np.arange(len(fitness), 0, -1.0)
        quotas = np.cumsum(shares) * count / shares.sum()
        ranks = np.searchsorted(quotas, np.arange(count) + rng.random()).clip(max=len(shares) - 1)
        return [self._child(self.survivors[rank], rng) for rank in ranks]

    def tell(self, scored: Sequence[Scored]) -> None:
        pool = [each for each in viable(scored) + self.survivors if each.fitness != 0]
        self.survivors = fittest_first(pool)[: self._places]

    def _child(self, parent: Scored, rng: np.random.Generator) -> Proposal:
        options, luck = self.options, rng.random()
        mate = self.survivors[rng.integers(len(self.survivors))]
        if luck >= options.crossover_rate + options.graft_rate or mate is parent:
            return Proposal(self.encoding.mutate(parent.genome, rng), (parent.id,))
        parent, mate = fittest_first((parent, mate))
        mating = self.encoding.crossover if luck < options.crossover_rate else self.encoding.graft
        child = mating(parent.genome, mate.genome, rng)
        parents = map(self.encoding.to_bytes, (parent.genome, mate.genome))
        if rng.random() < options.mated_mutation_chance or self.encoding.to_bytes(child) in parents:
            child = self.encoding.mutate(child, rng)
        return Proposal(child, (parent.id, mate.id))
