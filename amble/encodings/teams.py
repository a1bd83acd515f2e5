"""A body and a brain with genomes of their own, so that either can be tried with another's."""

from collections.abc import Hashable, Iterator
from typing import Any

import numpy as np
from pydantic import Field

from amble.creatures.creature_spaces import BrainSpace, JointedSpace
from amble.creatures.kinds import Creature
from amble.creatures.layouts import layout_of
from amble.creatures.spaces import Array, BodySpace, Space
from amble.creatures.stock import arch, snake
from amble.encodings.base import Encoding
from amble.encodings.brains.hyperneat import HyperNeatBrain, painted
from amble.encodings.brains.neat import BrainNetworkOptions
from amble.encodings.learned.base import Learned
from amble.errors import InputError, canonical, concerning

Genomes = tuple[Any, ...]
_LENGTH_BYTES = 4


class TeamOptions(BrainNetworkOptions):
    """Those that it inherits are the brain's."""

    bodies: str = "cppn"  # The encoding of the body.
    body_options: dict[str, Any] = Field(default_factory=dict)


class JointedTeamOptions(TeamOptions):
    bodies: str = "sims"


def _body_encoding(space: Space[Any], options: TeamOptions) -> Encoding[Any, Any]:
    from amble.encodings import encodings_for  # Which lists this encoding too.

    able = {
        name: kind
        for name, kind in encodings_for(space).items()
        if not (kind.makes_brains or issubclass(kind, Learned))
    }
    if (kind := able.get(canonical(options.bodies))) is None:
        raise InputError(
            f"a team's bodies cannot come from {options.bodies!r}; these can: {', '.join(able)}"
        )
    with concerning("body_options"):
        return kind(space, kind.options_type.of(options.body_options))


class Team(Encoding[Genomes, TeamOptions]):
    """A body in another encoding, and a HyperNEAT brain that fits any body."""

    options_type, default_search, makes_brains = TeamOptions, "cooperative", True
    space: BodySpace | JointedSpace

    def __init__(self, space: BodySpace | JointedSpace, options: TeamOptions) -> None:
        super().__init__(space, options)
        self._body = _body_encoding(space, options)
        # A CPPN's shape depends only on the senses, which are the same for all bodies of a kind.
        anybody = snake() if isinstance(space, JointedSpace) else arch()
        self._brain = HyperNeatBrain(BrainSpace(anybody, space.senses), options)
        self.parts: tuple[Encoding[Any, Any], ...] = self._body, self._brain

    def random(self, rng: np.random.Generator) -> Genomes:
        return tuple(part.random(rng) for part in self.parts)

    def mutate(self, genome: Genomes, rng: np.random.Generator) -> Genomes:
        body, brain = genome
        if rng.random() < 0.5:
            return self._body.mutate(body, rng), brain
        return body, self._brain.mutate(brain, rng)

    def crossover(self, fitter: Genomes, other: Genomes, rng: np.random.Generator) -> Genomes:
        parts = zip(self.parts, fitter, other, strict=True)
        return tuple(part.crossover(first, second, rng) for part, first, second in parts)

    def decode(self, genome: Genomes) -> Creature:
        body: Creature = self._body.phenotype(genome[0])
        layout = layout_of(body, self.space.senses, self.options.regions)
        brain = painted(genome[1], layout, self._brain.sheets) if layout.muscles else None
        return body.with_brain(brain)

    def penalty(self, genome: Genomes) -> float:
        return self._body.penalty(genome[0])

    def growth(self, genome: Genomes) -> Iterator[Array]:
        return self._body.growth(genome[0])

    def to_bytes(self, genome: Genomes) -> bytes:
        body, brain = self._body.to_bytes(genome[0]), self._brain.to_bytes(genome[1])
        return len(body).to_bytes(_LENGTH_BYTES, "little") + body + brain

    def from_bytes(self, stored: bytes) -> Genomes:
        cut = _LENGTH_BYTES + int.from_bytes(stored[:_LENGTH_BYTES], "little")
        body, brain = stored[_LENGTH_BYTES:cut], stored[cut:]
        return self._body.from_bytes(body), self._brain.from_bytes(brain)

    def to_numbers(self, genome: Genomes) -> Array:
        """The brain's weights; the body stays as it is."""
        return self._brain.to_numbers(genome[1])

    def gene_names(self, genome: Genomes) -> list[Hashable]:
        return self._brain.gene_names(genome[1])

    def with_numbers(self, genome: Genomes, numbers: Array) -> Genomes:
        return genome[0], self._brain.with_numbers(genome[1], numbers)


class JointedTeam(Team):
    options_type, space_type = JointedTeamOptions, JointedSpace
