"""The one evolution loop: ask, decode, score, tell, store."""

import hashlib
import statistics
import time
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from amble.creatures.files import to_json
from amble.creatures.voxel import VoxelCreature
from amble.envs.evaluation import Result, Status, evaluate
from amble.runs.experiment import Experiment
from amble.runs.store import Birth, Generation, Store
from amble.search.base import FAILED, Proposal, Scored, Search

_SIMULATED = (Status.OK, Status.DIVERGED)


def _recall_search(experiment: Experiment, store: Store) -> tuple[Search[Any], Generation]:
    """The search as it stood after the last whole generation, and that generation."""
    search, state = experiment.new_search(), store.fact("search")
    if state is None:
        return search, Generation()
    search.memory = state["memory"]
    search.survivors = [
        Scored(id_, search.encoding.from_bytes(store.individual(id_).genome), fitness)
        for id_, fitness in state["survivors"]
    ]
    return search, store.latest(before=state["generation"] + 1)


def _score(
    proposals: Sequence[Proposal],
    first_id: int,
    search: Search[Any],
    experiment: Experiment,
    store: Store,
    workers: int,
) -> tuple[list[Birth], int]:
    """Score each proposal, simulating only bodies new to the run; also count those."""
    creatures = [search.encoding.decode(proposal.genome) for proposal in proposals]
    texts = [to_json(creature) for creature in creatures]
    digests = [hashlib.sha256(text.encode()).digest()[:16] for text in texts]
    results: dict[bytes, Result] = {}
    new: dict[bytes, VoxelCreature] = {}
    for digest, creature in zip(digests, creatures, strict=True):
        if known := store.known_result(digest):
            results[digest] = known
        else:
            new[digest] = creature
    # Largest first, so that no core idles behind one slow trial at the generation's end.
    order = sorted(new, key=lambda digest: -np.count_nonzero(new[digest].materials))
    fresh = evaluate([new[digest] for digest in order], experiment.task, experiment.world, workers)
    results |= zip(order, fresh, strict=True)
    births = [
        Birth(
            first_id + i, parents, search.encoding.to_bytes(genome), digest, text, results[digest]
        )
        for i, ((genome, parents), digest, text) in enumerate(
            zip(proposals, digests, texts, strict=True)
        )
    ]
    return births, sum(result.status in _SIMULATED for result in fresh)


def _summarise(previous: Generation, births: Sequence[Birth]) -> Generation:
    viable = [birth for birth in births if birth.result.status == Status.OK]
    row = previous._replace(
        generation=previous.generation + 1,
        evaluations=previous.evaluations + len(births),
        failures=len(births) - len(viable),
        median_fitness=statistics.median(b.result.fitness for b in viable) if viable else None,
    )
    for birth in viable:
        if row.best_fitness is None or birth.result.fitness > row.best_fitness:
            row = row._replace(
                best_id=birth.id,
                best_fitness=birth.result.fitness,
                best_speed_m_s=birth.result.speed_m_s,
            )
    return row


def generations(experiment: Experiment, store: Store, workers: int) -> Iterator[Generation]:
    """Run to the budget from wherever the store stands, yielding each generation once stored.

    A generation's chance depends on the seed and its number alone. One that the budget cuts
    short is stored but not told, so a larger budget asks for it again and goes on as if unbroken.
    """
    search, previous = _recall_search(experiment, store)
    spent = store.latest()
    wall_zero, cpu_zero = time.perf_counter() - spent.wall_s, time.process_time() - spent.cpu_s
    while spent.evaluations < experiment.evaluations:
        asked = search.ask(np.random.default_rng([previous.generation + 1, experiment.seed]))
        allowed = asked[: experiment.evaluations - previous.evaluations]
        births, simulated = _score(
            allowed, previous.evaluations, search, experiment, store, workers
        )
        row = _summarise(previous, births)
        facts = {}
        if len(allowed) == len(asked):
            search.tell(
                [
                    Scored(
                        b.id, genome, b.result.fitness if b.result.status == Status.OK else FAILED
                    )
                    for b, (genome, _) in zip(births, asked, strict=True)
                ]
            )
            facts["search"] = {
                "generation": row.generation,
                "survivors": [(survivor.id, survivor.fitness) for survivor in search.survivors],
                "memory": search.memory,
            }
        previous = spent = row._replace(
            simulations=spent.simulations + simulated,
            wall_s=time.perf_counter() - wall_zero,
            cpu_s=time.process_time() - cpu_zero,
        )
        store.add_generation(spent, births, **facts)
        yield spent
