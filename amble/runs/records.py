"""What a run's store takes in and gives out."""

import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from amble.creatures.kinds import Creature, placed
from amble.creatures.spaces import Space
from amble.envs.evaluation import Result
from amble.envs.trials import Status
from amble.errors import InputError
from amble.worlds import AnyWorld

_MAX_INFLATED_BYTES = 64 * 2**20
_WORTH_PACKING_BYTES = 512


@dataclass(frozen=True)
class Individual:
    """One genome that was tried. Ids count from 0, and the scores are those that the search saw."""

    world: AnyWorld = field(repr=False)
    task: str = field(repr=False)
    _space: Space[Any] = field(repr=False, compare=False)
    id: int
    generation: int
    parents: tuple[int, ...]
    status: Status
    fitness: float
    distance_m: float
    speed_m_s: float
    _genome: bytes = field(repr=False)
    _phenotype: bytes = field(repr=False)

    @property
    def genome(self) -> bytes:
        """The genome in its encoding's stored form."""
        return inflate(self._genome)

    @property
    def phenotype(self) -> Any:
        """The creature, or for a task with no physics the vector, string or brain."""
        phenotype = self._space.from_bytes(inflate(self._phenotype))
        return (
            placed(phenotype, self.world, self.task)
            if isinstance(phenotype, Creature)
            else phenotype
        )

    @property
    def creature(self) -> Creature:
        return as_simulated(self.phenotype)


def as_simulated(phenotype: object) -> Creature:
    if not isinstance(phenotype, Creature):
        raise InputError("this run's task has no physics, and so no creature: see its `phenotype`")
    return phenotype


class Birth(NamedTuple):
    """An individual on its way into the store."""

    id: int
    parents: tuple[int, ...]
    genome: bytes
    digest: bytes
    phenotype: bytes  # Empty if the store has it already.
    result: Result
    traits: Mapping[str, float] | None = None  # Measured only for a search that needs them.


class Match(NamedTuple):
    """A contest between two individuals. With no `second`, the first met a block."""

    first: int
    second: int | None
    first_score: float
    second_score: float


class Standing(NamedTuple):
    id: int
    species: int
    fitness: float


class Season(NamedTuple):
    """A generation's contests, and how each who played in them did."""

    matches: list[Match]
    standings: list[Standing]

    @property
    def bests(self) -> list[Standing]:
        """One for each species, the fittest first."""
        bests: dict[int, Standing] = {}
        for each in sorted(self.standings, key=lambda standing: -standing.fitness):
            bests.setdefault(each.species, each)
        return list(bests.values())


class Generation(NamedTuple):
    """A row of history. `failures` and `median_fitness` are its own; the rest are so far.

    Contests' scores do not compare between generations, so there the best is its own too.
    """

    generation: int = -1
    evaluations: int = 0
    simulations: int = 0
    failures: int = 0
    median_fitness: float | None = None
    best_id: int | None = None
    best_fitness: float | None = None
    best_speed_m_s: float | None = None
    wall_s: float = 0.0
    cpu_s: float = 0.0


def deflate(data: bytes, level: int) -> bytes:
    return zlib.compress(data, level if len(data) >= _WORTH_PACKING_BYTES else 0)


def inflate(packed: bytes) -> bytes:
    return zlib.decompressobj().decompress(packed, _MAX_INFLATED_BYTES)
