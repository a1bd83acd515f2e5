"""A genome of expression trees, one for each value that it gives."""

import json
from typing import ClassVar, TypeAlias, TypeVar

import numpy as np
from pydantic import Field

from amble.creatures.trees import MAX_NODES, Tree, depth
from amble.encodings.base import Encoding
from amble.encodings.chance import pick
from amble.encodings.gp.variation import Language, crossed
from amble.errors import InputError
from amble.settings import Settings

Forest: TypeAlias = tuple[Tree, ...]

MAX_DEPTH = 17
_TRIES = 10  # To find a child within the caps.


class TreeOptions(Settings):
    max_nodes: int = Field(default=60, ge=7, le=MAX_NODES)  # In each tree.
    parsimony: float = Field(default=0.001, ge=0, le=1e6)  # Fitness lost for each node.


Options = TypeVar("Options", bound=TreeOptions)


class Trees(Encoding[Forest, Options]):
    """Each operator changes one of the trees."""

    options_type = TreeOptions
    language: ClassVar[Language]
    first_depths: ClassVar[range]
    count = 1

    def _fits(self, tree: Tree) -> bool:
        return len(tree) <= self.options.max_nodes and depth(tree) <= MAX_DEPTH

    def _founder(self, rng: np.random.Generator) -> Tree:
        """Ramped half-and-half. The shallowest depth always fits."""
        while True:
            tree = self.language.tree(pick(self.first_depths, rng), rng.random() < 0.5, rng)
            if self._fits(tree):
                return tree

    def random(self, rng: np.random.Generator) -> Forest:
        return tuple(self._founder(rng) for _ in range(self.count))

    def _varied(self, genome: Forest, donor: Forest | None, rng: np.random.Generator) -> Forest:
        for _ in range(_TRIES):
            place = pick(range(self.count), rng)
            old = genome[place]
            new = crossed(old, donor[place], rng) if donor else self.language.mutated(old, rng)
            if new != old and self._fits(new):
                return (*genome[:place], new, *genome[place + 1 :])
        return genome

    def mutate(self, genome: Forest, rng: np.random.Generator) -> Forest:
        return self._varied(genome, None, rng)

    def crossover(self, fitter: Forest, other: Forest, rng: np.random.Generator) -> Forest:
        return self._varied(fitter, other, rng)

    def penalty(self, genome: Forest) -> float:
        return self.options.parsimony * sum(map(len, genome))

    def to_bytes(self, genome: Forest) -> bytes:
        return json.dumps(genome, separators=(",", ":")).encode()

    def from_bytes(self, stored: bytes) -> Forest:
        try:
            genome = tuple(map(tuple, json.loads(stored)))
            sound = all(self.language.holds(tree) and self._fits(tree) for tree in genome)
        except (ValueError, TypeError, RecursionError):
            sound = False
        if not sound or len(genome) != self.count:
            raise InputError(
                f"a stored gp genome is damaged: it must have {self.count} whole trees, "
                f"of up to {self.options.max_nodes} nodes each"
            )
        return genome
