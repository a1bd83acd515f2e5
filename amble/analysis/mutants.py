"""Mutants of a run's champion: how new each is, and how fit (Tarapore and Mouret 2015)."""

import json
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from pydantic import Field

from amble.analysis.subject import genome_under_study, parent_of, scores
from amble.files import write_text
from amble.runs.folder import EVOLVABILITY
from amble.runs.run import Run
from amble.runs.sites.base import Workers
from amble.settings import Settings, read_document

# Losses of fitness, as shares of the parent's.
VIABLE_LOSS, LETHAL_LOSS = 0.1, 0.9
OUTCOMES = ("unchanged", "better", "viable", "worse", "lethal")
_MAX_FILE_BYTES = 64 * 2**20


class Sampling(Settings):
    mutants: int = Field(ge=1, le=100_000)
    walks: int = Field(ge=1, le=1000)
    steps: int = Field(ge=1, le=1000)
    seed: int = Field(default=1, ge=0)
    shown: int = Field(default=23, ge=0)


class Change(NamedTuple):
    novelty: float  # Distance from the parent's phenotype.
    fitness: float


class Offspring(Settings):
    """`parent` is None, and the lists empty, if the run had none that could be simulated."""

    evaluations: int
    parent: int | None = None
    fitness: float = 0.0
    mutants: list[Change] = Field(default_factory=list)
    walks: list[list[Change]] = Field(default_factory=list)  # Each begins at the parent.
    shown: list[Any] = Field(default_factory=list)  # The first mutants, as JSON values.

    def outcome(self, change: Change) -> str:
        loss, whole = self.fitness - change.fitness, abs(self.fitness)
        if change.novelty == 0 or loss < 0:
            return "better" if change.novelty else "unchanged"
        if loss <= VIABLE_LOSS * whole:
            return "viable"
        return "lethal" if loss > LETHAL_LOSS * whole else "worse"


def breed(run: Run, sampling: Sampling, workers: Workers, trust: bool = False) -> Offspring:
    """Mutate the parent once, many times over; then walk from it with no selection."""
    encoding, genome, parent = genome_under_study(run, trust)
    space, origin = encoding.space, parent.phenotype
    rng = np.random.default_rng([sampling.seed, run.experiment.seed])

    def changes(phenotypes: list[Any]) -> list[Change]:
        results = zip(phenotypes, scores(run, phenotypes, workers), strict=True)
        return [Change(space.distance(origin, each), result.fitness) for each, result in results]

    def walk() -> list[Change]:
        steps = accumulate(
            range(sampling.steps), lambda g, _: encoding.mutate(g, rng), initial=genome
        )
        return changes(list(map(encoding.phenotype, steps)))

    mutants = [encoding.phenotype(encoding.mutate(genome, rng)) for _ in range(sampling.mutants)]
    return Offspring(
        evaluations=run.evaluations,
        parent=parent.id,
        fitness=parent.fitness,
        mutants=changes(mutants),
        walks=[walk() for _ in range(sampling.walks)],
        shown=[space.to_plain(each) for each in mutants[: sampling.shown]],
    )


def stored_sample(run: Run) -> Offspring | None:
    """The small sample that a comparison keeps beside each run, unless it is out of date."""
    if not (path := run.folder / EVOLVABILITY).exists():
        return None
    kept: Offspring = read_document(path, lambda t: Offspring.of(json.loads(t)), _MAX_FILE_BYTES)
    return kept if kept.evaluations == run.evaluations else None


def store_sample(run: Run, workers: Workers) -> None:
    """It adds a few per cent to the run's cost."""
    count = min(max(run.evaluations // 30, 10), 100)
    sample = Offspring(evaluations=run.evaluations)
    if parent_of(run) is not None:
        sample = breed(run, Sampling(mutants=count, walks=2, steps=10, shown=7), workers)
    write_text(run.folder / EVOLVABILITY, sample.model_dump_json())


def shares(broods: Sequence[Offspring]) -> dict[str, float]:
    """The share of mutants with each outcome, and the median novelty of those that thrive."""
    rows = [(brood.outcome(each), each.novelty) for brood in broods for each in brood.mutants]
    thriving = [novelty for outcome, novelty in rows if outcome in ("better", "viable")]
    counts = {name: sum(outcome == name for outcome, _ in rows) / len(rows) for name in OUTCOMES}
    return counts | {"viable_novelty": float(np.median(thriving or [0]))}


MUTANT_COLUMNS = ("mutant", "novelty", "fitness", "fitness_change", "outcome")
WALK_COLUMNS = ("walk", "step", "novelty", "fitness", "fitness_change")


def mutant_rows(brood: Offspring) -> Iterator[tuple[object, ...]]:
    for number, change in enumerate(brood.mutants):
        yield number, *change, change.fitness - brood.fitness, brood.outcome(change)


def walk_rows(brood: Offspring) -> Iterator[tuple[object, ...]]:
    for number, walk in enumerate(brood.walks):
        for step, change in enumerate(walk):
            yield number, step, *change, change.fitness - brood.fitness
