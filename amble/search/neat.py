"""NEAT (Stanley and Miikkulainen 2002): neat-python's speciation and reproduction, as ask/tell."""

from collections.abc import Sequence
from itertools import count
from types import SimpleNamespace
from typing import Any

import numpy as np
from neat.reporting import ReporterSet
from neat.reproduction import DefaultReproduction
from neat.species import DefaultSpeciesSet, Species
from neat.stagnation import DefaultStagnation
from pydantic import Field

from amble.encodings.networks import Innovations, Network, NetworkEncoding, neat_random
from amble.search.base import Proposal, Scored, Search, SearchOptions, viable

_FIRST_THRESHOLD = 3.0
_THRESHOLD_FACTOR = 1.1
_THRESHOLD_RANGE = (0.1, 20.0)


class NeatOptions(SearchOptions):
    species: int = Field(default=4, ge=1, le=10_000)  # The threshold adapts toward this many.
    survival_rate: float = Field(default=0.25, gt=0, le=1)  # The share of a species that breeds.
    stagnation: int = Field(default=15, ge=1)  # Generations allowed without improving.


class Reproduction(DefaultReproduction):
    def _adjust_spawn_exact(self, sizes: list[int], population: int, smallest: int) -> list[int]:
        # neat-python takes at most one child from each species, and raises if that is too few.
        while True:
            reachable = sum(sizes) - sum(size > smallest for size in sizes)
            sizes = list(super()._adjust_spawn_exact(sizes, max(population, reachable), smallest))
            if sum(sizes) == population:
                return sizes


class Neat(Search[NeatOptions]):
    """NEAT: networks that grow, protected by species."""

    options_type = NeatOptions
    works_with = NetworkEncoding
    encoding: NetworkEncoding[Any]

    def ask(self, rng: np.random.Generator) -> list[Proposal]:
        self._species = self._recall_species()
        if not self.survivors:
            return self.newcomers(rng)
        reproduction = self._reproduction()
        with neat_random(rng):
            brood = reproduction.reproduce(
                self._config(), self._species, self.options.population, self.memory["generation"]
            )
        # Each species' best is carried over, and is not tried again.
        self.survivors = [individual for individual in self.survivors if individual.id in brood]
        return [
            Proposal(brood[key], tuple(dict.fromkeys(parents)))
            for key, parents in reproduction.ancestors.items()
        ]

    def tell(self, scored: Sequence[Scored]) -> None:
        pool = self.survivors + viable(scored)
        if not pool:
            return
        generation = self.memory.get("generation", 0) + 1
        self._species.speciate(self._config(), _population(pool), generation)
        # Every species keeps an elite, so too many would leave no room for children.
        most = min(2 * self.options.species, self.options.population // 2)
        found = sorted(self._species.species.values(), key=lambda s: -max(s.get_fitnesses()))
        kept = {key for species in found[:most] for key in species.members}
        self.survivors = [individual for individual in pool if individual.id in kept]

        excess = int(np.sign(len(found) - self.options.species))
        threshold = self._threshold() * _THRESHOLD_FACTOR**excess
        self.memory = {
            "generation": generation,
            "threshold": float(np.clip(threshold, *_THRESHOLD_RANGE)),
            "species": [
                {
                    "representative": species.representative.key,
                    "members": list(species.members),
                    "last_improved": species.last_improved,
                    "best": sorted(species.fitness_history)[-1:],
                }
                for species in found[:most]
            ],
        }

    def _threshold(self) -> float:
        return float(self.memory.get("threshold", _FIRST_THRESHOLD))

    def _config(self) -> Any:
        return SimpleNamespace(genome_type=Network, genome_config=self.encoding.genome_config)

    def _recall_species(self) -> Any:
        """Rebuilt from `memory` every generation, so that a resumed run takes the same path."""
        settings = SimpleNamespace(compatibility_threshold=self._threshold())
        species_set = DefaultSpeciesSet(settings, ReporterSet())
        genomes = _population(self.survivors)
        for stored in self.memory.get("species", []):
            species = Species(next(species_set.indexer), stored["last_improved"])
            members = {key: genomes[key] for key in stored["members"]}
            species.update(genomes[stored["representative"]], members)
            species.fitness_history = list(stored["best"])
            species_set.species[species.key] = species
        return species_set

    def _reproduction(self) -> Any:
        settings = SimpleNamespace(
            species_fitness_func="max",
            max_stagnation=self.options.stagnation,
            species_elitism=1,
            elitism=1,
            survival_threshold=self.options.survival_rate,
            min_species_size=2,
        )
        reporters = ReporterSet()
        stagnation = DefaultStagnation(settings, reporters)
        reproduction = Reproduction(settings, reporters, stagnation)
        reproduction.genome_indexer = count(-1, -1)  # Apart from the ids, which count up.
        reproduction.innovation_tracker = Innovations()
        return reproduction


def _population(individuals: Sequence[Scored]) -> dict[int, Network]:
    for individual in individuals:
        individual.genome.key, individual.genome.fitness = individual.id, individual.fitness
    return {individual.id: individual.genome for individual in individuals}
