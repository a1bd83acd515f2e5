"""A generational genetic algorithm with tournament selection and elitism."""

from collections.abc import Sequence

import numpy as np
from pydantic import Field

from amble.search.base import Proposal, Scored, Search, SearchOptions, viable


class GeneticOptions(SearchOptions):
    tournament: int = Field(default=4, ge=1, le=10_000)
    elites: int = Field(default=5, ge=0, le=10_000)  # Kept beside the children; not retried.
    crossover_rate: float = Field(default=0.5, ge=0, le=1)
    mutation_chance: float = Field(default=1.0, ge=0, le=1)


class GeneticAlgorithm(Search[GeneticOptions]):
    """A genetic algorithm with tournaments, crossover and elitism."""

    options_type = GeneticOptions

    def ask(self, rng: np.random.Generator) -> list[Proposal]:
        if not self.survivors:
            return self.newcomers(rng)
        return [self._child(rng) for _ in range(self.options.population)]

    @property
    def carried(self) -> list[Scored]:
        return self.survivors[: self.options.elites]

    def tell(self, scored: Sequence[Scored]) -> None:
        # Fittest first; a tie goes to the child, so that neutral changes can build up.
        pool = viable(scored) + self.carried
        self.survivors = sorted(pool, key=lambda individual: -individual.fitness)

    def _child(self, rng: np.random.Generator) -> Proposal:
        count = 2 if rng.random() < self.options.crossover_rate else 1
        entrants = rng.integers(len(self.survivors), size=(count, self.options.tournament))
        parents = [self.survivors[rank] for rank in sorted(set(map(min, entrants.tolist())))]
        genome = parents[0].genome
        if len(parents) == 2:
            genome = self.encoding.crossover(genome, parents[1].genome, rng)
        if self.options.mutation_chance == 1 or rng.random() < self.options.mutation_chance:
            genome = self.encoding.mutate(genome, rng)
        return Proposal(genome, tuple(p.id for p in parents))
