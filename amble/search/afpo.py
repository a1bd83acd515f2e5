"""Age-fitness Pareto optimisation (Schmidt and Lipson 2011), in the form that evosoro gives it."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from pydantic import Field, model_validator

from amble.creatures.spaces import Array, BodySpace
from amble.encodings.base import Encoding
from amble.errors import InputError
from amble.search.base import Proposal, Scored, Search, SearchOptions, viable
from amble.search.traits import TraitNames

_OF_VOXEL_BODIES = ("voxels", "muscle_voxels")


class AfpoOptions(SearchOptions):
    population: int = Field(default=16, ge=2, le=10_000)  # A child of each survivor, and newcomers.
    newcomers: int = Field(default=1, ge=1, le=10_000)
    minimise: TraitNames | None = None  # Objectives besides age and fitness.

    @model_validator(mode="after")
    def _some_survive(self) -> Self:
        if self.newcomers >= self.population:
            raise InputError(f"newcomers must be under the population of {self.population}")
        return self


def dominators(costs: Array) -> Array:
    """For each row, how many others are nowhere higher and somewhere lower."""
    columns = np.ascontiguousarray(costs.T)
    return np.array(
        [
            np.count_nonzero((columns <= own).all(axis=0) & (columns < own).any(axis=0))
            for own in costs[..., None]
        ]
    )


class Afpo(Search[AfpoOptions]):
    """Age-fitness Pareto optimisation: a young line need not beat an old one to survive."""

    options_type = AfpoOptions

    def __init__(self, encoding: Encoding[Any, Any], options: AfpoOptions) -> None:
        usual = _OF_VOXEL_BODIES if isinstance(encoding.space, BodySpace) else ()
        self.traits = usual if options.minimise is None else options.minimise
        super().__init__(encoding, options)

    def ask(self, rng: np.random.Generator) -> list[Proposal]:
        children = [self.child_of([parent], rng) for parent in self.survivors]
        return children + self.newcomers(rng, self.options.population - len(children))

    def tell(self, scored: Sequence[Scored]) -> None:
        """A child is as old as its parent: age belongs to the line."""
        ages = [age + 1 for age in self.memory.get("ages", [])]
        age_of = {each.id: 0 for each in scored}
        for generation in (self.survivors, scored):
            age_of |= {each.id: age for each, age in zip(generation, ages, strict=False)}
        if not (pool := viable(scored) + self.survivors):
            return
        costs = np.array(
            [(-e.fitness, age_of[e.id], *(e.traits[name] for name in self.traits)) for e in pool]
        )
        order = np.lexsort((costs[:, 0], dominators(costs)))
        self.survivors = [
            pool[i] for i in order[: self.options.population - self.options.newcomers]
        ]
        self.memory = {"ages": [age_of[each.id] for each in self.survivors]}
