"""What every search offers."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import cycle, islice
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

import numpy as np
from pydantic import Field

from amble.encodings.base import Encoding
from amble.settings import Settings

FAILED = -math.inf  # The fitness that a search is told for a blow-up or an unusable body.


class Proposal(NamedTuple):
    genome: Any
    parents: tuple[int, ...] = ()


class Scored(NamedTuple):
    id: int
    genome: Any
    fitness: float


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

    def __init__(self, encoding: Encoding[Any, Any], options: Options) -> None:
        self.encoding = encoding
        self.options = options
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

    def newcomers(self, rng: np.random.Generator) -> list[Proposal]:
        """A first generation: the founders, topped up with their mutants; else random genomes."""
        count = self.options.population
        if not self.founders:
            return [Proposal(self.encoding.random(rng)) for _ in range(count)]
        founders, self.founders = self.founders[:count], []
        spare = islice(cycle(founders), count - len(founders))
        return founders + [Proposal(self.encoding.mutate(g, rng), born) for g, born in spare]


def viable(scored: Sequence[Scored]) -> list[Scored]:
    return [individual for individual in scored if individual.fitness > FAILED]


def fittest_first(scored: Sequence[Scored]) -> list[Scored]:
    """Equals keep their order."""
    return sorted(scored, key=lambda individual: -individual.fitness)
