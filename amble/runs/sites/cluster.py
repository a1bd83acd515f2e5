"""A Dask cluster. It is sent trials and returns scores; the search and its folder stay here."""

import math
import pickle
from collections.abc import Callable, Coroutine, Sequence
from functools import partial
from typing import Any

from amble.envs.devices import CPU, CUDA
from amble.envs.evaluation import Result
from amble.errors import InputError
from amble.parallel import Item, Outcome
from amble.plugins import is_plugin
from amble.runs.experiment import Experiment
from amble.runs.progress import say
from amble.runs.sites.connection import Connection
from amble.runs.sites.parcels import Code, Reply, code_of, parcel
from amble.runs.sites.shared import SharedSite

# Dask spends some milliseconds on a task. One may be short only to give an idle worker something.
_USUAL_TASK_S, _SHORTEST_TASK_S = 0.25, 0.005


def task_count(trials: int, trial_s: float, threads: int) -> int:
    """Into how many tasks to split trials, for so many of the cluster's threads."""
    total_s = trials * trial_s
    rounds = max(round(total_s / (threads * _USUAL_TASK_S)), 1)
    return min(trials, rounds * threads, math.floor(total_s / _SHORTEST_TASK_S) + 1)


def _each(function: Callable[[Item], Outcome], items: Sequence[Item]) -> list[Outcome]:
    return list(map(function, items))


class Cluster(SharedSite):
    def __init__(self, threads: int, scheduler: object) -> None:
        super().__init__(threads)
        self._dask = Connection(scheduler, on_loss=self._stop)
        self._codes: dict[frozenset[str], Code] = {}
        self._kept_here: set[str] = set()

    def close(self) -> None:
        self._dask.close()

    def takes(self, experiment: Experiment) -> bool:
        return experiment.simulated or experiment.fitness is not None

    def admit(self, experiment: Experiment) -> None:
        if experiment.device == CUDA:
            raise InputError("device cuda is this machine's GPU, so it takes no scheduler")
        if self.takes(experiment):
            self._code_for(experiment)
        elif experiment.task not in self._kept_here:
            self._kept_here.add(experiment.task)
            say(f"The task {experiment.task} is quicker to score than to send, so it runs here")

    def score(
        self,
        experiment: Experiment,
        phenotypes: Sequence[Any],
        task: str | None = None,
        device: str = CPU,
    ) -> list[Result]:
        if not self.takes(experiment):
            return super().score(experiment, phenotypes, task, device)
        function = partial(experiment.score, workers=1, task=task)
        return self._spread(experiment, function, phenotypes, kind=task)

    def map(
        self, experiment: Experiment, function: Callable[[Item], Outcome], items: Sequence[Item]
    ) -> list[Outcome]:
        if not self.takes(experiment):
            return super().map(experiment, function, items)
        kind = getattr(function, "func", function)
        return self._spread(experiment, partial(_each, function), items, kind)

    def _code_for(self, experiment: Experiment) -> Code:
        """Encodings and searches work here, so only tasks and a fitness travel."""
        scorers = experiment.task, (experiment.gather or experiment).task, experiment.fitness or ""
        if (names := frozenset(filter(is_plugin, scorers))) not in self._codes:
            code = code_of(names)
            self._done(self._dask.prepare_workers(parcel(code, list, [])))
            self._codes[names] = code
        return self._codes[names]

    def _spread(
        self,
        experiment: Experiment,
        function: Callable[[Any], list[Any]],
        items: Sequence[Any],
        kind: object,
    ) -> list[Any]:
        if not items:
            return []
        self._raise_if_stopped()
        code, seat = self._code_for(experiment), self._seat
        share = max(math.ceil(self._dask.threads / self.runs), 1)
        count = task_count(len(items), seat.trial_s.get(kind, _USUAL_TASK_S), share)
        # Dealt like cards: they come largest first, so the tasks are alike and the last is least.
        hands = [items[first::count] for first in range(count)]
        replies: dict[int, Reply] = {}
        for sent in (code.brief(), code):  # The code goes only where a worker turns out to lack it.
            if due := [first for first in range(count) if first not in replies]:
                parcels = [parcel(sent, function, hands[first]) for first in due]
                back = zip(due, self._done(self._dask.deliver(parcels)), strict=True)
                replies |= {first: pickle.loads(reply) for first, reply in back if reply}
        seat.elsewhere_s += sum(reply.cpu_s for reply in replies.values())
        seat.trial_s[kind] = sum(reply.wall_s for reply in replies.values()) / len(items)
        return [replies[place % count].outcomes[place // count] for place in range(len(items))]

    def _done(self, request: Coroutine[Any, Any, Outcome]) -> Outcome:
        return self._awaited(self._dask.start(request))
