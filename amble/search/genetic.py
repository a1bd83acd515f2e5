"""A genetic algorithm, with the textbook ways to select parents and to replace the population."""

from collections.abc import Sequence
from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from amble.creatures.spaces import Array
from amble.errors import InputError
from amble.search.base import (
    Proposal,
    Scored,
    Search,
    SearchOptions,
    fittest_first,
    tournament_winners,
    viable,
)
from amble.settings import one_of

SELECTIONS = ("tournament", "roulette", "rank", "truncation")
GENERATIONAL, STEADY_STATE = REPLACEMENTS = ("generational", "steady-state")


class GeneticOptions(SearchOptions):
    selection: Annotated[str, one_of("selection", SELECTIONS)] = "tournament"
    tournament: int = Field(default=4, ge=1, le=10_000)
    survival_rate: float = Field(default=0.25, gt=0, le=1)  # The share that truncation lets breed.
    replacement: Annotated[str, one_of("replacement", REPLACEMENTS)] = GENERATIONAL
    elites: int = Field(default=5, ge=0, le=10_000)  # Kept beside the children; not retried.
    brood: int = Field(default=2, ge=1, le=10_000)  # Children at a time, in a steady state.
    crossover_rate: float = Field(default=0.5, ge=0, le=1)
    mutation_chance: float = Field(default=1.0, ge=0, le=1)

    @model_validator(mode="after")
    def _brood_fits(self) -> Self:
        if self.replacement == STEADY_STATE and self.brood >= self.population:
            raise InputError(f"brood must be under the population of {self.population}")
        return self


def roulette(fitness: Array) -> Array:
    """Odds in proportion to fitness, measured from the lowest if that is below 0."""
    if fitness.min() == fitness.max():
        return np.ones(len(fitness))
    scaled = fitness / abs(fitness).max()  # So that no sum overflows.
    return np.asarray(scaled - min(scaled.min(), 0))


def by_rank(fitness: Array) -> Array:
    """Odds from 1 for the lowest up to their number for the highest. Equals share alike."""
    _, place, equals = np.unique(fitness, return_inverse=True, return_counts=True)
    return np.asarray((np.cumsum(equals) - (equals - 1) / 2)[place])


class GeneticAlgorithm(Search[GeneticOptions]):
    """A genetic algorithm: four kinds of selection, elitism, generational or steady-state."""

    options_type = GeneticOptions

    def ask(self, rng: np.random.Generator) -> list[Proposal]:
        if not self.survivors:
            return self.newcomers(rng)
        steady = self.options.replacement == STEADY_STATE
        count = self.options.brood if steady else self.options.population
        wheel = self._wheel()
        return [self._child(wheel, rng) for _ in range(count)]

    @property
    def carried(self) -> list[Scored]:
        options = self.options
        steady = options.replacement == STEADY_STATE
        return self.survivors[: options.population - options.brood if steady else options.elites]

    def tell(self, scored: Sequence[Scored]) -> None:
        # A tie goes to the child, so that neutral changes can build up.
        self.survivors = fittest_first(viable(scored) + self.carried)

    def _wheel(self) -> Array | None:
        """The running total of the survivors' odds; None for tournaments."""
        fitness = np.array([survivor.fitness for survivor in self.survivors])
        match self.options.selection:
            case "roulette":
                return np.cumsum(roulette(fitness))
            case "rank":
                return np.cumsum(by_rank(fitness))
            case "truncation":
                return np.arange(max(round(len(fitness) * self.options.survival_rate), 1)) + 1
        return None

    def _child(self, wheel: Array | None, rng: np.random.Generator) -> Proposal:
        count = 2 if rng.random() < self.options.crossover_rate else 1
        if wheel is None:
            parents = tournament_winners(self.survivors, count, self.options.tournament, rng)
        else:
            ranks = np.searchsorted(wheel, rng.random(count) * wheel[-1])
            parents = [self.survivors[rank] for rank in sorted(set(ranks.tolist()))]
        return self.child_of(parents, rng, self.options.mutation_chance)
