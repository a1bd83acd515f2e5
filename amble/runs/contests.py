"""Scoring a generation by contests. Each contest is one evaluation, as is each unusable body."""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from amble.envs.evaluation import Result, run_trial
from amble.envs.problems.base import Game
from amble.envs.trials import Status, body_status, trial_for
from amble.runs.experiment import Experiment
from amble.runs.judging import Judged, digest_of
from amble.runs.sites.base import Site
from amble.runs.store import Birth, Match, Season, Standing, Store
from amble.search.base import Proposal
from amble.search.coevolution import Coevolution
from amble.search.pairings import Tournament

_ARENA_POINTS = 2  # Two creatures share them.


def _meet(experiment: Experiment, precise: bool, pair: tuple[Any, Any]) -> tuple[float, float]:
    """The scores of two phenotypes. A second that is None is the block, or a game's yardstick."""
    first, second = pair
    if not experiment.simulated:
        game = experiment.problem()
        assert isinstance(game, Game)
        return (game.fitness(first), 0.0) if second is None else game.meet(first, second)
    result = run_trial(trial_for(first, experiment.task, experiment.world, rival=second), precise)
    sound = result.status == Status.OK
    return (result.fitness, _ARENA_POINTS - result.fitness) if sound else (0.0, 0.0)


def top_score(experiment: Experiment) -> float:
    """The most that one side can take from a match."""
    game = None if experiment.simulated else experiment.problem()
    return game.top_score if isinstance(game, Game) else _ARENA_POINTS


def play(
    tournament: Tournament,
    players: Mapping[int, Any],
    experiment: Experiment,
    site: Site,
    budget: int | None = None,
    precise: bool = False,
) -> tuple[list[Match], bool]:
    """The matches, and whether the budget let them all be played. A blow-up scores 0 for both."""
    meet = partial(_meet, experiment, precise)
    matches: list[Match] = []
    for pairs in tournament.rounds():
        allowed = pairs if budget is None else pairs[: budget - len(matches)]
        rivals = [
            (players[one], None if other is None else players[other]) for one, other in allowed
        ]
        for pair, scores in zip(allowed, site.map(experiment, meet, rivals), strict=True):
            tournament.record(pair, scores)
            matches.append(Match(*pair, *scores))
        if len(allowed) < len(pairs):
            return matches, False
    return matches, True


def judge_contests(
    asked: Sequence[Proposal],
    first_id: int,
    budget: int,
    search: Coevolution,
    rng: np.random.Generator,
    experiment: Experiment,
    store: Store,
    site: Site,
) -> Judged:
    encoding, teams = search.encoding, search.teams(first_id)
    born = {id_: encoding.phenotype(genome) for id_, (genome, _) in enumerate(asked, first_id)}
    statuses = {
        id_: body_status(each) if experiment.simulated else Status.OK for id_, each in born.items()
    }
    unusable = {id_ for id_, status in statuses.items() if status != Status.OK}
    teams = [[id_ for id_ in team if id_ not in unusable] for team in teams]
    players = {*chain(*teams), *search.bests}
    earlier = {id_ for id_ in players if id_ is not None and id_ < first_id}
    phenotypes = born | {id_: store.individual(id_).phenotype for id_ in earlier}

    tournament = Tournament(
        str(experiment.pairing), teams, search.bests, rng, top_score(experiment)
    )
    refused = min(len(unusable), budget)
    matches, whole = play(tournament, phenotypes, experiment, site, budget - refused)
    fitness, whole = tournament.fitness(), whole and refused == len(unusable)
    if whole:
        search.rescore(fitness)
    births = []
    for id_, (genome, parents) in enumerate(asked, first_id):
        status = statuses[id_] if id_ in fitness or id_ in unusable else Status.UNTRIED
        stored, packed = encoding.to_bytes(genome), encoding.space.to_bytes(born[id_])
        digest = digest_of(b"individual %d" % id_)  # A twin meets other rivals: share no score.
        births.append(
            Birth(id_, parents, stored, digest, packed, Result(status, fitness.get(id_, 0.0)))
        )
    standings = [
        Standing(id_, species, fitness[id_])
        for species, team in enumerate(teams)
        for id_ in team
        if id_ in fitness
    ]
    return Judged(births, refused + len(matches), len(matches), whole, Season(matches, standings))
