"""One search for each species, asked and told as one."""

from collections.abc import Mapping, Sequence
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from amble.errors import InputError
from amble.search.base import Proposal, Scored, Search


class Coevolution(Search[Any]):
    """A score means nothing without its rivals, so those who carry over are scored again."""

    def __init__(self, species: Sequence[Search[Any]]) -> None:
        if traits := species[0].traits:
            raise InputError(
                f"a contest measures no traits, and this search needs {', '.join(traits)}: "
                "use one that goes by fitness, such as ga or afpo"
            )
        super().__init__(species[0].encoding, species[0].options)
        self._species = species

    @property
    def bests(self) -> list[int | None]:
        """Of each species, in the last generation."""
        return list(self.memory.get("bests", [None] * len(self._species)))

    def ask(self, rng: np.random.Generator) -> list[Proposal]:
        by_id = {survivor.id: survivor for survivor in self.survivors}
        for search, kept in zip(self._species, self.memory.get("species", []), strict=False):
            search.survivors, search.memory = [by_id[i] for i in kept["ids"]], kept["memory"]
        broods = [search.ask(rng) for search in self._species]
        self._cuts = list(pairwise(accumulate(map(len, broods), initial=0)))
        return [proposal for brood in broods for proposal in brood]

    def teams(self, first_id: int) -> list[list[int]]:
        """Who must play: those just asked for, numbered from `first_id`, and those carried over."""
        return [
            [each.id for each in search.carried] + [*range(first_id + start, first_id + end)]
            for search, (start, end) in zip(self._species, self._cuts, strict=True)
        ]

    def rescore(self, fitness: Mapping[int, float]) -> None:
        for search in self._species:
            again = {each.id for each in search.carried}
            search.survivors = [
                each._replace(fitness=fitness[each.id]) if each.id in again else each
                for each in search.survivors
            ]

    def tell(self, scored: Sequence[Scored]) -> None:
        for search, (start, end) in zip(self._species, self._cuts, strict=True):
            search.tell(scored[start:end])
        self.survivors = [each for search in self._species for each in search.survivors]
        fittest = (
            max(s.survivors, key=lambda each: each.fitness, default=None) for s in self._species
        )
        self.memory = {
            "species": [
                {"ids": [e.id for e in s.survivors], "memory": s.memory} for s in self._species
            ],
            "bests": [None if best is None else best.id for best in fittest],
        }
