"""A run is a list of stages: gather, evolve through each map in turn, and polish."""

from itertools import pairwise
from typing import NamedTuple

from amble.plugins import short_name
from amble.runs.experiment import Experiment, Method


class Stage(NamedTuple):
    """One search, over the individuals with ids from `start` up to `end`."""

    name: str
    method: Method
    task: str
    start: int
    end: int
    map_number: int = 0  # From 1, where the encoding is learned.


def stages_of(experiment: Experiment) -> list[Stage]:
    """A larger budget lengthens the last stage and moves no other."""
    stages, gather, polish = [], experiment.gather, experiment.polish
    if gather:
        cuts = [gather.evaluations * i // gather.populations for i in range(gather.populations + 1)]
        name = f"gather by {short_name(gather.encoding)}"
        stages += [Stage(name, gather, gather.task, start, end) for start, end in pairwise(cuts)]
    first, rounds = gather.evaluations if gather else 0, experiment.rounds or 1
    cuts = [first + i * (experiment.retrain_every or 0) for i in range(rounds)]
    cuts.append(polish.after if polish else experiment.evaluations)
    for number, (start, end) in enumerate(pairwise(cuts), 1):
        name = short_name(experiment.encoding) + (f", round {number}" if rounds > 1 else "")
        map_number = number if experiment.rounds else 0
        stages.append(Stage(name, experiment, experiment.task, start, end, map_number))
    if polish:
        stages.append(
            Stage("polish", polish, experiment.task, polish.after, experiment.evaluations)
        )
    return stages
