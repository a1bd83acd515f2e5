"""Cooperative coevolution (Potter and De Jong 1994): a population for each part of a creature."""

from collections.abc import Sequence

import numpy as np

from amble.encodings.teams import Team
from amble.search.base import Proposal, Scored, Search, fittest_first, viable
from amble.search.genetic import GeneticAlgorithm, GeneticOptions


class Cooperative(Search[GeneticOptions]):
    """Cooperative coevolution: bodies and brains take turns, each tried with the other's best.

    A survivor is the whole team that a part was scored in, and the first of them is the best.
    """

    options_type, works_with = GeneticOptions, Team
    encoding: Team

    def ask(self, rng: np.random.Generator) -> list[Proposal]:
        if not self.survivors:
            return self.newcomers(rng)
        turn, best = self.memory["turn"], self.survivors[0]
        search = self._population(turn)
        search.survivors = [each._replace(genome=each.genome[turn]) for each in search.survivors]
        return [
            Proposal(
                (*best.genome[:turn], part, *best.genome[turn + 1 :]),
                tuple(dict.fromkeys((*parents, best.id))),
            )
            for part, parents in search.ask(rng)
        ]

    def tell(self, scored: Sequence[Scored]) -> None:
        parts = range(len(self.encoding.parts))
        if self.survivors:
            turn, searches = self.memory["turn"], [self._population(part) for part in parts]
            searches[turn].tell(scored)
            populations = [search.survivors for search in searches]
        else:
            turn, populations = -1, [viable(scored)] * len(parts)
        if not (everyone := fittest_first([*viable(scored), *self.survivors])):
            return
        # The best team's parts have all earned its fitness, whichever of them was new.
        best, room = everyone[0], self.options.population + self.options.elites
        kept = [
            [best.id, *(each.id for each in fittest_first(members) if each is not best)][:room]
            for members in populations
        ]
        alive = {id_ for ids in kept for id_ in ids}
        self.survivors = [each for each in everyone if each.id in alive]
        self.memory = {"turn": (turn + 1) % len(parts), "populations": kept}

    def _population(self, part: int) -> GeneticAlgorithm:
        search = GeneticAlgorithm(self.encoding.parts[part], self.options)
        members = set(self.memory["populations"][part])
        search.survivors = fittest_first([each for each in self.survivors if each.id in members])
        return search
