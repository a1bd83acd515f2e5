"""The one evolution loop: ask, decode, score, tell, store."""

import hashlib
import statistics
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from amble.encodings.base import Encoding
from amble.encodings.learned.base import Learned
from amble.envs.evaluation import Result, Status, score
from amble.envs.tasks import space_for
from amble.errors import InputError
from amble.runs.experiment import Experiment
from amble.runs.folder import map_name
from amble.runs.handover import hand_over
from amble.runs.stages import stages_of
from amble.runs.store import Birth, Generation, Store
from amble.search.base import FAILED, Proposal, Scored, Search

_SIMULATED = (Status.OK, Status.DIVERGED)


def _recall(search: Search[Any], state: dict[str, Any], store: Store) -> None:
    """Put the search as it stood after the last whole generation."""
    search.memory = state["memory"]
    search.survivors = [
        Scored(id_, search.encoding.from_bytes(store.individual(id_).genome), fitness)
        for id_, fitness in state["survivors"]
    ]


def _tell(
    search: Search[Any], asked: Sequence[Proposal], births: Sequence[Birth]
) -> dict[str, Any]:
    """Tell the search its scores, and return the state that `_recall` needs."""
    search.tell(
        [
            Scored(b.id, genome, b.result.fitness if b.result.status == Status.OK else FAILED)
            for b, (genome, _) in zip(births, asked, strict=True)
        ]
    )
    survivors = [(survivor.id, survivor.fitness) for survivor in search.survivors]
    return {"survivors": survivors, "memory": search.memory}


def _score(
    proposals: Sequence[Proposal],
    first_id: int,
    encoding: Encoding[Any, Any],
    task: str,
    experiment: Experiment,
    store: Store,
    workers: int,
) -> tuple[list[Birth], int]:
    """Score each proposal, simulating only bodies new to the run; also count those."""
    space, genomes = encoding.space, [encoding.to_bytes(genome) for genome, _ in proposals]
    other_task = task.encode() if task != experiment.task else b""  # Its scores are its own.
    digest_of: dict[bytes, bytes] = {}
    results: dict[bytes, Result] = {}
    new: dict[bytes, Any] = {}
    unstored: dict[bytes, bytes] = {}
    for stored, (genome, _) in dict(zip(genomes, proposals, strict=True)).items():
        phenotype = encoding.phenotype(genome)
        packed = space.to_bytes(phenotype)
        digest = digest_of[stored] = hashlib.sha256(other_task + packed).digest()[:16]
        if known := store.known_result(digest):
            results[digest] = known
        else:
            new[digest], unstored[digest] = phenotype, packed
    # Largest first, so that no core idles behind one slow trial at the generation's end.
    order = sorted(new, key=lambda digest: -space.work(new[digest]))
    fresh = score([new[digest] for digest in order], task, experiment.world, workers)
    results |= zip(order, fresh, strict=True)
    births = []
    for id_, (proposal, stored) in enumerate(zip(proposals, genomes, strict=True), first_id):
        digest = digest_of[stored]
        packed = unstored.pop(digest, b"")
        births.append(Birth(id_, proposal.parents, stored, digest, packed, results[digest]))
    return births, sum(result.status in _SIMULATED for result in fresh)


def _summarise(previous: Generation, births: Sequence[Birth], first_contender: int) -> Generation:
    sound = [birth for birth in births if birth.result.status == Status.OK]
    viable = [birth for birth in sound if birth.id >= first_contender]
    row = previous._replace(
        generation=previous.generation + 1,
        evaluations=previous.evaluations + len(births),
        failures=len(births) - len(sound),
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


def generations(
    experiment: Experiment, store: Store, folder: Path, workers: int, report: Callable[[str], None]
) -> Iterator[Generation]:
    """Run to the budget from wherever the store stands, yielding each generation once stored.

    A generation's chance depends on the seed and its number alone. One that the budget cuts
    short is stored but not told, so a larger budget asks for it again and goes on as if unbroken.
    """
    spent, stages = store.latest(), stages_of(experiment)
    wall_zero, cpu_zero = time.perf_counter() - spent.wall_s, time.process_time() - spent.cpu_s
    for number, stage in enumerate(stages):
        if spent.evaluations >= stage.end:
            continue
        search = stage.method.new_search(space_for(stage.task, experiment.size))
        state = store.fact("search")
        told = None if state is None else store.generation(state["generation"])
        if told and told.evaluations > stage.start:
            if isinstance(search.encoding, Learned):
                search.encoding.load(folder / map_name(stage.map_number))
            _recall(search, state, store)
            previous = told
        else:
            hand_over(search, stages[: number + 1], experiment, store, folder, report)
            previous = store.latest(within=stage.start)
        while spent.evaluations < stage.end:
            asked = search.ask(np.random.default_rng([previous.generation + 1, experiment.seed]))
            if not asked:
                raise InputError(f"the search {stage.method.search} asked for no genome")
            allowed = asked[: stage.end - previous.evaluations]
            births, simulated = _score(
                allowed,
                previous.evaluations,
                search.encoding,
                stage.task,
                experiment,
                store,
                workers,
            )
            row, facts = _summarise(previous, births, experiment.first_contender), {}
            if len(allowed) == len(asked):
                facts["search"] = {"generation": row.generation, **_tell(search, asked, births)}
            previous = spent = row._replace(
                simulations=spent.simulations + simulated,
                wall_s=time.perf_counter() - wall_zero,
                cpu_s=time.process_time() - cpu_zero,
            )
            store.add_generation(spent, births, **facts)
            yield spent
