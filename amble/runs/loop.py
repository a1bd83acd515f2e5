"""The one evolution loop: ask, decode, score, tell, store."""

import statistics
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from amble.creatures.spaces import BodySpace, Space
from amble.encodings.base import Encoding, Invertible
from amble.encodings.learned.base import Learned
from amble.envs.trials import Status
from amble.errors import InputError
from amble.runs.contests import judge_contests
from amble.runs.experiment import Experiment, Method
from amble.runs.folder import map_name
from amble.runs.founders import founder_of
from amble.runs.handover import hand_over
from amble.runs.judging import Judged, judge_alone
from amble.runs.sites.base import Workers, site_of
from amble.runs.stages import stages_of
from amble.runs.store import Birth, Generation, Store
from amble.search.base import FAILED, Proposal, Scored, Search
from amble.search.coevolution import Coevolution


def _named(search: Search[Any], traits: Mapping[str, float] | None) -> dict[str, float]:
    return {name: traits[name] for name in search.traits} if traits else {}


def _recall(search: Search[Any], state: dict[str, Any], store: Store) -> None:
    """Put the search as it stood after the last whole generation."""
    search.memory = state["memory"]
    search.survivors = [
        Scored(
            id_,
            search.encoding.from_bytes(store.individual(id_).genome),
            fitness,
            _named(search, store.traits(id_) if search.traits else None),
        )
        for id_, fitness in state["survivors"]
    ]


def _tell(
    search: Search[Any], asked: Sequence[Proposal], births: Sequence[Birth]
) -> dict[str, Any]:
    """Tell the search its scores, and return the state that `_recall` needs."""
    scored = []
    for birth, (genome, _) in zip(births, asked, strict=False):
        sound = birth.result.status == Status.OK
        fitness = birth.result.fitness - search.encoding.penalty(genome) if sound else FAILED
        scored.append(Scored(birth.id, genome, fitness, _named(search, birth.traits)))
    search.tell(scored)
    survivors = [(survivor.id, survivor.fitness) for survivor in search.survivors]
    return {"survivors": survivors, "memory": search.memory}


def _summarise(previous: Generation, judged: Judged, first_contender: int) -> Generation:
    sound = [birth for birth in judged.births if birth.result.status == Status.OK]
    scores = [
        (b.id, b.result.fitness, b.result.speed_m_s) for b in sound if b.id >= first_contender
    ]
    if judged.season is not None:
        scores = [(each.id, each.fitness, 0.0) for each in judged.season.standings]
        previous = previous._replace(best_fitness=None) if scores else previous
    row = previous._replace(
        generation=previous.generation + 1,
        evaluations=previous.evaluations + judged.evaluations,
        failures=sum(b.result.status not in (Status.OK, Status.UNTRIED) for b in judged.births),
        median_fitness=statistics.median(fitness for _, fitness, _ in scores) if scores else None,
    )
    for id_, fitness, speed in scores:
        if row.best_fitness is None or fitness > row.best_fitness:
            row = row._replace(best_id=id_, best_fitness=fitness, best_speed_m_s=speed)
    return row


def _the_start(encoding: Encoding[Any, Any]) -> Proposal:
    assert isinstance(encoding, Invertible)
    assert isinstance(encoding.space, BodySpace)
    return Proposal(encoding.encode(encoding.space.tissue.start))


def new_search(method: Method, space: Space[Any], experiment: Experiment) -> Search[Any]:
    species = [method.new_search(space) for _ in range(experiment.species or 1)]
    return Coevolution(species) if experiment.pairing else species[0]


def generations(
    experiment: Experiment,
    store: Store,
    folder: Path,
    workers: Workers,
    report: Callable[[str], None],
) -> Iterator[Generation]:
    """Run to the budget from wherever the store stands, yielding each generation once stored.

    A generation's chance depends on the seed and its number alone. One that the budget cuts
    short is stored but not told, so a larger budget asks for it again and goes on as if unbroken.
    """
    spent, stages, site = store.latest(), stages_of(experiment), site_of(workers)
    wall_zero, cpu_zero = time.perf_counter() - spent.wall_s, site.cpu_s() - spent.cpu_s
    for number, stage in enumerate(stages):
        if spent.evaluations >= stage.end:
            continue
        search = new_search(stage.method, experiment.space_for(stage.task), experiment)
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
            if experiment.founder and not number:
                genome = founder_of(experiment, search.encoding)
                search.founders = [Proposal(genome)]
        while spent.evaluations < stage.end:
            rng = np.random.default_rng([previous.generation + 1, experiment.seed])
            asked = search.ask(rng)
            if not asked:
                raise InputError(f"the search {stage.method.search} asked for no genome")
            if previous.generation < 0 and experiment.founder and search.founders:
                asked = search.newcomers(rng, len(asked))  # This search took no notice of it.
            if previous.generation < 0 and experiment.start:
                asked[0] = _the_start(search.encoding)
            due = asked, store.born_by(previous.generation), stage.end - previous.evaluations
            if isinstance(search, Coevolution):
                judged = judge_contests(*due, search, rng, experiment, store, site)
            else:
                judged = judge_alone(*due, search, stage.task, experiment, store, site)
            row = _summarise(previous, judged, experiment.first_contender)
            facts: dict[str, Any] = {}
            if judged.whole:
                state = _tell(search, asked, judged.births)
                facts["search"] = {"generation": row.generation, **state}
            if search.keeps_archive:
                if not judged.whole:  # The stage ends here, and its archive must miss nobody.
                    _tell(search, asked, judged.births)
                facts["archive"] = search.stored_archive()
            previous = spent = row._replace(
                simulations=(previous if judged.season else spent).simulations + judged.simulations,
                wall_s=time.perf_counter() - wall_zero,
                cpu_s=site.cpu_s() - cpu_zero,
            )
            store.add_generation(spent, judged.births, judged.season, **facts)
            yield spent
