"""What every search offers."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from itertools import cycle, islice
from types import MappingProxyType
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

import numpy as np
from pydantic import Field

from amble.encodings.base import Encoding
from amble.search.traits import checked_traits
from amble.settings import Settings

FAILED = -math.inf  # The fitness that a search is told for a blow-up or an unusable body.


class Proposal(NamedTuple):
    genome: Any
    parents: tuple[int, ...] = ()


class Scored(NamedTuple):
    id: int
    genome: Any
    fitness: float
    traits: Mapping[str, float] = MappingProxyType({})  # Those that the search names.


class SearchOptions(Settings):
    population: int = Field(default=30, ge=2, le=10_000)


Options = TypeVar("Options", bound=SearchOptions)


class Search(ABC, Generic[Options]):
    """An ask/tell optimiser that maximises fitness.

    All that it keeps from one `tell` to the next `ask` must be in `survivors` and `memory`
    (JSON values). The run stores those two, and that is how it resumes.
    """

    options_type: ClassVar[type[SearchOptions]] = SearchOptions
    works_with: ClassVar[type[Any]] = Encoding
    traits: Sequence[str] = ()  # What it is told of each sound trial, besides the fitness.
    keeps_archive: ClassVar[bool] = False  # If so, it is told even of a generation cut short.

    def __init__(self, encoding: Encoding[Any, Any], options: Options) -> None:
        self.encoding = encoding
        self.options = options
        self.traits = checked_traits(encoding, self.traits)
        self.founders: list[Proposal] = []  # Set by a stage that takes over from another.
        self.survivors: list[Scored] = []
        self.memory: dict[str, Any] = {}

    @abstractmethod
    def ask(self, rng: np.random.Generator) -> list[Proposal]:
        """The next generation: at least one genome to try."""

    @abstractmethod
    def tell(self, scored: Sequence[Scored]) -> None:
        """Learn from all that was asked for, in the same order."""

    @property
    def carried(self) -> list[Scored]:
        """After `ask`: the survivors whose fitness `tell` will set against the new ones'."""
        return self.survivors

    def stored_archive(self) -> dict[str, Any] | None:
        """Where it `keeps_archive`: that, as JSON values, for readers of the run."""
        return None

    def newcomers(self, rng: np.random.Generator, count: int | None = None) -> list[Proposal]:
        """A first generation: the founders, topped up with their mutants; else random genomes."""
        count = self.options.population if count is None else count
        if not self.founders:
            return [Proposal(self.encoding.random(rng)) for _ in range(count)]
        founders, self.founders = self.founders[:count], []
        spare = islice(cycle(founders), count - len(founders))
        return founders + [Proposal(self.encoding.mutate(g, rng), born) for g, born in spare]

    def child_of(
        self, parents: Sequence[Scored], rng: np.random.Generator, mutation_chance: float = 1
    ) -> Proposal:
        """Of one parent, or of two with the fitter first."""
        genome = parents[0].genome
        if len(parents) == 2:
            genome = self.encoding.crossover(genome, parents[1].genome, rng)
        if mutation_chance == 1 or rng.random() < mutation_chance:
            genome = self.encoding.mutate(genome, rng)
        return Proposal(genome, tuple(parent.id for parent in parents))


def tournament_winners(
    ranked: Sequence[Scored], count: int, entrants: int, rng: np.random.Generator
) -> list[Scored]:
    """Of `count` tournaments among those `ranked` best first: in that order, and each once."""
    ranks = rng.integers(len(ranked), size=(count, entrants)).tolist()
    return [ranked[rank] for rank in sorted(set(map(min, ranks)))]


def viable(scored: Sequence[Scored]) -> list[Scored]:
    return [individual for individual in scored if individual.fitness > FAILED]


def fittest_first(scored: Sequence[Scored]) -> list[Scored]:
    """Equals keep their order."""
    return sorted(scored, key=lambda individual: -individual.fitness)
