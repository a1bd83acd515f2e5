"""Novelty search (Lehman and Stanley 2011): parents are chosen for being unlike all the others."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from pydantic import Field

from amble.creatures.spaces import Array
from amble.encodings.base import Encoding
from amble.search.base import Proposal, Scored, Search, SearchOptions, tournament_winners, viable
from amble.search.genetic import by_rank
from amble.search.packing import packed, unpacked
from amble.search.traits import Descriptors, usual_descriptors

_ARCHIVED_SHARE = 0.1  # Of each generation.
_ENTRANTS = 2


class NoveltyOptions(SearchOptions):
    descriptors: Descriptors | None = None
    neighbours: int = Field(default=15, ge=1, le=100)
    archive: int = Field(default=1000, ge=0, le=10_000)  # The most behaviours that it remembers.
    fitness_weight: float = Field(default=0.0, ge=0, le=1)
    crossover_rate: float = Field(default=0.0, ge=0, le=1)


def novelty(points: Array, archive: Array, neighbours: int) -> Array:
    """Each point's mean distance to its nearest others, with each axis in standard deviations."""
    from scipy.spatial import KDTree  # Slow to import.

    known = np.vstack([points, archive])
    if len(known) == 1:
        return np.zeros(1)
    spread = known.std(axis=0)
    known = known / np.where(spread > 0, spread, 1)
    others = np.arange(2, min(neighbours + 1, len(known)) + 1)  # The nearest of all is itself.
    return np.asarray(KDTree(known).query(known[: len(points)], others)[0].mean(axis=1))


class NoveltySearch(Search[NoveltyOptions]):
    """Novelty search: it rewards doing something new, and by default ignores fitness."""

    options_type = NoveltyOptions

    def __init__(self, encoding: Encoding[Any, Any], options: NoveltyOptions) -> None:
        self.traits = options.descriptors or usual_descriptors(encoding, behaviour=True)
        super().__init__(encoding, options)

    def ask(self, rng: np.random.Generator) -> list[Proposal]:
        if not self.survivors:
            return self.newcomers(rng)
        return [self._child(rng) for _ in range(self.options.population)]

    def _child(self, rng: np.random.Generator) -> Proposal:
        count = 2 if rng.random() < self.options.crossover_rate else 1
        return self.child_of(tournament_winners(self.survivors, count, _ENTRANTS, rng), rng)

    def tell(self, scored: Sequence[Scored]) -> None:
        """Parents and children compete for places, and the most novel children are archived."""
        if not (children := viable(scored)):
            return
        options, pool = self.options, children + self.survivors
        points = np.array([[each.traits[name] for name in self.traits] for each in pool])
        # Each row is an id and a point. One that is still alive must not be its own neighbour.
        archive = unpacked(self.memory.get("archive", [])).reshape(-1, 1 + len(self.traits))
        ids = np.array([each.id for each in pool])
        past = archive[~np.isin(archive[:, 0], ids), 1:]
        novel = novelty(points, past, options.neighbours)
        fitness = np.array([each.fitness for each in pool])
        merit = options.fitness_weight * by_rank(fitness)
        merit += (1 - options.fitness_weight) * by_rank(novel)
        self.survivors = [pool[i] for i in np.argsort(-merit, kind="stable")[: options.population]]

        count = max(round(_ARCHIVED_SHARE * options.population), 1)
        newest = np.argsort(-novel[: len(children)], kind="stable")[:count]
        archive = np.vstack([np.column_stack([ids, points])[newest], archive])
        self.memory = {"archive": packed(archive[: options.archive])}
