"""Auditing a run's leading candidates, and naming its champion."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from amble.creatures.kinds import as_voxel
from amble.envs.audit import Audit, in_own_engine, with_other_engine
from amble.envs.costs import less_cost
from amble.envs.evaluation import solve
from amble.envs.trials import Status, trial_for
from amble.runs.contests import play, top_score
from amble.runs.experiment import Experiment
from amble.runs.sites.base import Site
from amble.runs.store import Store
from amble.search.pairings import Tournament

_LEADERS = 8
_RECENT_GENERATIONS = 3


def _audit_of(experiment: Experiment, phenotype: Any) -> Audit:
    if experiment.simulated:
        return in_own_engine(trial_for(phenotype))
    again = solve(experiment.problem(), phenotype, precise=True).fitness
    return Audit(Status.OK, fitness=again, audited_fitness=again)


def _audits_of(experiment: Experiment, phenotypes: list[Any], site: Site) -> list[Audit]:
    return site.map(experiment, partial(_audit_of, experiment), phenotypes)


def _without_physics(
    experiment: Experiment, store: Store, site: Site
) -> tuple[int | None, dict[int, Audit]]:
    for fittest in store.leaders(1, experiment.first_contender, experiment.evaluations):
        [audit] = _audits_of(experiment, [store.individual(fittest).phenotype], site)
        return fittest, {fittest: audit}
    return None, {}


def _best_audited(
    experiment: Experiment, store: Store, site: Site
) -> tuple[int | None, dict[int, Audit]]:
    first, total = experiment.first_contender, experiment.evaluations
    # The last leaders are often near copies with one flaw, so earlier ones are tried as well.
    earlier = [id_ for part in (3, 2, 1) for id_ in store.leaders(1, first, total * part // 4)]
    earlier += store.leaders(1, 0, 1) if experiment.start else []  # No champion is worse than it.
    candidates = list(dict.fromkeys(store.leaders(_LEADERS, first, total) + earlier))

    def net(score: float, id_: int) -> float:
        if experiment.cost is None:
            return score
        body = as_voxel(store.individual(id_).creature)
        return less_cost(score, experiment.cost, body, experiment.space.shape)

    audits = store.audits()
    due = [id_ for id_ in candidates if id_ not in audits]
    creatures = [store.individual(id_).creature for id_ in due]
    for id_, audit in zip(due, _audits_of(experiment, creatures, site), strict=True):
        first_span, later = net(audit.fitness, id_), net(audit.audited_fitness, id_)
        audits[id_] = replace(audit, fitness=first_span, audited_fitness=later)

    def merit(id_: int) -> float:
        audit = audits[id_]
        return net(audit.audited_speed_m_s, id_) if experiment.timed else audit.audited_fitness

    sound = [id_ for id_ in candidates if audits[id_].status == Status.OK]
    return max(sound, key=merit, default=None), audits


def _play_off(
    experiment: Experiment, store: Store, site: Site
) -> tuple[int | None, dict[int, Audit]]:
    """A later best need not beat an earlier one, so bests from all through the run meet."""
    last = store.latest().generation
    generations = [
        *range(last, last - _RECENT_GENERATIONS, -1),
        *(last * n // 4 for n in (3, 2, 1)),
    ]
    bests = (each.id for number in generations for each in store.season(number).bests)
    creatures = {id_: store.individual(id_).phenotype for id_ in bests}
    rng = np.random.default_rng(0)
    tournament = Tournament("all", [list(creatures)], [None], rng, top_score(experiment))
    play(tournament, creatures, experiment, site, precise=True)
    fitness = tournament.fitness()
    for id_ in sorted(creatures, key=lambda id_: -fitness[id_]):
        [audit] = _audits_of(experiment, [creatures[id_]], site)
        if audit.status == Status.OK:
            return id_, {id_: audit}
    return None, {}


def choose_champion(experiment: Experiment, store: Store, site: Site) -> None:
    best: int | None
    if not experiment.simulated and not experiment.pairing:
        best, audits = _without_physics(experiment, store, site)
    else:
        choose = _play_off if experiment.pairing else _best_audited
        best, audits = choose(experiment, store, site)
        # Only once it is chosen, so that what is installed changes no result.
        if best is not None and experiment.simulated:
            trial = trial_for(store.individual(best).creature)
            audits[best] = with_other_engine(audits[best], trial)
    champion = None if best is None else {"id": best, "evaluations": experiment.evaluations}
    store.add_audits(audits, champion=champion)
