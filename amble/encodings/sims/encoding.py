"""The graph as an encoding."""

import json
from collections.abc import Callable, Hashable, Iterator
from functools import partial
from typing import Any

import numpy as np
from pydantic import Field

from amble.creatures.brains import Brain
from amble.creatures.creature_spaces import JointedSpace
from amble.creatures.jointed import MAX_PARTS, JointedCreature, fault_of
from amble.creatures.spaces import Array
from amble.encodings.base import Encoding
from amble.encodings.sims import variation
from amble.encodings.sims.dice import Dice
from amble.encodings.sims.graph import MAX_NODES, REAL_GENES, Graph, checked_graph, from_document
from amble.encodings.sims.growth import Visit, grow
from amble.encodings.sims.wiring import wire_up
from amble.errors import InputError
from amble.settings import Settings

_TRIES = 20
_FOUNDING_TRIES, _FEWEST_FOUNDING_PARTS = 100_000, 3


def creature_of(graph: Graph, most_parts: int, **trial: Any) -> JointedCreature:
    visits, unfinished = grow(graph, most_parts)
    parts = [visit.part for visit in visits]
    return JointedCreature(
        parts, brain=Brain(*wire_up(graph, visits)), unfinished=unfinished, **trial
    )


def grown_from(document: dict[str, Any]) -> JointedCreature:
    graph, trial = from_document(document)
    if (creature := creature_of(graph, MAX_PARTS, **trial)).unfinished:
        raise InputError(f"this genome grows past the limit of {MAX_PARTS} parts")
    return creature


class SimsOptions(Settings):
    mutations: float = Field(default=3.0, ge=1, le=100)  # Expected in a child.
    step: float = Field(default=0.25, gt=0, le=10)  # A deviation, as a share of a gene's size.


class Sims(Encoding[Graph, SimsOptions]):
    """A directed graph that grows a jointed body and its brain (Sims 1994)."""

    options_type, space_type, default_search = SimsOptions, JointedSpace, "sims"
    space: JointedSpace

    def _viable(
        self, make: Callable[[Dice], Graph], rng: np.random.Generator, tries: int = _TRIES
    ) -> Iterator[tuple[Graph, list[Visit]]]:
        """As in the paper, a child that cannot be put to a task is thrown away untried."""
        dice = Dice(int(rng.integers(2**63)), self.space.senses)
        for _ in range(tries):
            visits, unfinished = grow(graph := make(dice), self.space.size)
            fits = not unfinished and len(graph.nodes) <= MAX_NODES
            if fits and not fault_of([visit.part for visit in visits]):
                yield graph, visits

    def random(self, rng: np.random.Generator) -> Graph:
        fewest = min(_FEWEST_FOUNDING_PARTS, self.space.size)
        founders = self._viable(Dice.graph, rng, _FOUNDING_TRIES)
        return self.mutate(next(graph for graph, visits in founders if len(visits) >= fewest), rng)

    def mutate(self, genome: Graph, rng: np.random.Generator) -> Graph:
        """Until the creature changes: many genes are not expressed."""
        rates, before = (
            (self.options.mutations, self.options.step),
            grow(genome, self.space.size)[0],
        )
        for child, visits in self._viable(
            lambda dice: variation.mutated(genome, dice, *rates), rng
        ):
            if visits != before or wire_up(child, visits) != wire_up(genome, before):
                return child
        return genome

    def crossover(self, fitter: Graph, other: Graph, rng: np.random.Generator) -> Graph:
        return next(self._viable(partial(variation.crossed, fitter, other), rng), (fitter,))[0]

    def graft(self, fitter: Graph, other: Graph, rng: np.random.Generator) -> Graph:
        return next(self._viable(partial(variation.grafted, fitter, other), rng), (fitter,))[0]

    def decode(self, genome: Graph) -> JointedCreature:
        return creature_of(genome, self.space.size)

    def to_bytes(self, genome: Graph) -> bytes:
        return json.dumps(genome, separators=(",", ":")).encode()

    def from_bytes(self, stored: bytes) -> Graph:
        return checked_graph(json.loads(stored))

    def to_numbers(self, genome: Graph) -> Array:
        return np.array([value for _, value in _reals(genome, ())])

    def gene_names(self, genome: Graph) -> list[Hashable]:
        return [name for name, _ in _reals(genome, ())]

    def with_numbers(self, genome: Graph, numbers: Array) -> Graph:
        changed: Graph = _with_reals(genome, iter(numbers.tolist()))
        return changed


def _reals(genes: Any, path: tuple[Any, ...]) -> Iterator[tuple[Hashable, float]]:
    for index, value in enumerate(genes):
        if isinstance(value, tuple):
            yield from _reals(value, (*path, getattr(value, "key", index)))
        elif isinstance(value, float):
            yield (*path, index), value


def _with_reals(genes: Any, numbers: Iterator[float]) -> Any:
    if not hasattr(genes, "_fields"):
        return tuple(_with_reals(each, numbers) for each in genes)
    ranges, changes = REAL_GENES[type(genes)], {}
    for name, value in genes._asdict().items():
        if isinstance(value, tuple):
            changes[name] = _with_reals(value, numbers)
        elif name in ranges:
            changes[name] = min(max(next(numbers), ranges[name][0]), ranges[name][1])
    return genes._replace(**changes)
