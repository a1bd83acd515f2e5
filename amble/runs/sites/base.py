"""The usual site, which is some threads of this machine."""

import time
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from amble.envs.devices import CPU
from amble.envs.evaluation import Result
from amble.parallel import Item, Outcome, thread_map
from amble.runs.experiment import Experiment


class Site:
    """It changes no result. Whatever else it has, films are drawn here on `threads`."""

    def __init__(self, threads: int) -> None:
        self.threads = threads

    def admit(self, experiment: Experiment) -> None:
        """Refuse now an experiment that could not be scored here."""

    def score(
        self,
        experiment: Experiment,
        phenotypes: Sequence[Any],
        task: str | None = None,
        device: str = CPU,
    ) -> list[Result]:
        return experiment.score(phenotypes, self.threads, task, device)

    def map(
        self, experiment: Experiment, function: Callable[[Item], Outcome], items: Sequence[Item]
    ) -> list[Outcome]:
        """For the experiment's other trials, such as audits. `function` must pickle."""
        return list(thread_map(function, items, self.threads if experiment.simulated else 1))

    def cpu_s(self) -> float:
        """A clock of the processor time that the calling run uses."""
        return time.process_time()


Workers: TypeAlias = Site | int


def site_of(workers: Workers) -> Site:
    return workers if isinstance(workers, Site) else Site(workers)
