"""One GPU for many runs, whose generations are simulated together."""

import time
from collections.abc import Sequence
from concurrent.futures import Future
from itertools import islice
from typing import Any

from amble.envs.devices import CPU, CUDA
from amble.envs.evaluation import Result, run_on_gpu
from amble.envs.trials import Trial, trial_for
from amble.runs.experiment import Experiment
from amble.runs.sites.shared import SharedSite


class GpuQueue(SharedSite):
    def __init__(self, threads: int) -> None:
        super().__init__(threads)
        self._queue: list[tuple[list[Trial], Future[tuple[list[Result] | None, float]]]] = []

    def takes(self, experiment: Experiment) -> bool:
        return experiment.device == CUDA

    def score(
        self,
        experiment: Experiment,
        phenotypes: Sequence[Any],
        task: str | None = None,
        device: str = CPU,
    ) -> list[Result]:
        if device != CUDA or not phenotypes or not experiment.simulates(task):
            return super().score(experiment, phenotypes, task, device)
        trials = [trial_for(each, task or experiment.task, experiment.world) for each in phenotypes]
        self._queue.append((trials, Future()))
        future = self._queue[-1][1]
        self._launch_if_all_wait()
        results, share_s = self._awaited(future)
        self._seat.elsewhere_s += share_s
        if results is None:
            return super().score(experiment, phenotypes, task, device)
        return list(map(experiment.charged, results, phenotypes))

    def _run_ended(self) -> None:
        self._launch_if_all_wait()

    def _launch_if_all_wait(self) -> None:
        if not self._queue or len(self._queue) < self.runs or self._end.done():
            return
        queue, self._queue = self._queue, []
        every = [trial for trials, _ in queue for trial in trials]
        own_zero, whole_zero = time.thread_time(), time.process_time()
        try:
            results = iter(run_on_gpu(every, precise=False, record=False))
        except Exception:  # Each run then launches alone, so that the one at fault reports it.
            results = None
        self._seat.elsewhere_s -= time.thread_time() - own_zero
        each_s = (time.process_time() - whole_zero) / len(every)
        for trials, future in queue:
            own = None if results is None else list(islice(results, len(trials)))
            future.set_result((own, each_s * len(trials)))
