"""What a Dask cluster costs: two one-thread workers against two of amble's own threads.

    python -m benchmarks.cluster

The scheduler and its workers are processes on this machine, with Dask's default settings, and
listen on loopback only. They are running, and have done one run, before the timing starts.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from itertools import count
from pathlib import Path

import amble

_LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
_BRIEF = {"settle_cycles": 0, "warmup_cycles": 0, "cycles": 1}


class LocalDask(ExitStack):
    """A scheduler and workers that work in `folder`. Leaving it kills them."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self._folder, self._file = folder, folder / "scheduler.json"
        self.scheduler = self._start("scheduler", "--port", "0")

    def _start(self, role: str, *options: str) -> subprocess.Popen:
        command = [sys.executable, "-m", f"distributed.cli.dask_{role}", *_LOOPBACK, *options]
        process = subprocess.Popen(
            [*command, "--scheduler-file", self._file],
            cwd=self._folder,
            env=os.environ | {"DASK_TEMPORARY_DIRECTORY": str(self._folder)},
            stderr=subprocess.DEVNULL,
        )
        self.enter_context(process)
        self.callback(process.kill)
        return process

    def add_worker(self, *options: str) -> subprocess.Popen:
        return self._start("worker", "--nthreads", "1", "--no-nanny", *options)

    @property
    def address(self) -> str:
        while self.scheduler.poll() is None:
            try:
                return json.loads(self._file.read_text())["address"]
            except (FileNotFoundError, ValueError):
                time.sleep(0.02)
        raise OSError("the scheduler has stopped")


def main(rounds: int = 2) -> None:
    from distributed import Client

    sprint = partial(amble.evolve, world="sprint", evaluations=300)
    four = partial(amble.compare, world="sprint", size=6, evaluations=200, runs=2, baseline=False)
    cases = {
        "evolve, default settings, 150 evaluations": partial(amble.evolve, evaluations=150),
        "evolve, sprint world, 300 evaluations": sprint,
        "compare, sprint world, size 6, 4 runs of 200": four,
    }
    with tempfile.TemporaryDirectory() as folder, LocalDask(Path(folder)) as dask:
        dask.add_worker()
        dask.add_worker()
        with Client(dask.address) as client:
            client.wait_for_workers(2)
        outs = (Path(folder, f"run{number}") for number in count())

        def taken(job: Callable, scheduler: str | None, clock=time.perf_counter) -> float:
            began = clock()
            job(out=next(outs), workers=2, scheduler=scheduler, video=False, progress=False)
            return clock() - began

        # A short run warms each side: an untimed round of every case would double the time.
        brief = partial(amble.evolve, world=_BRIEF, evaluations=30)
        for scheduler in (None, dask.address):
            taken(brief, scheduler)
        for name, job in cases.items():
            turns = [(taken(job, None), taken(job, dask.address)) for _ in range(rounds)]
            local, remote = map(statistics.median, zip(*turns, strict=True))
            print(f"{name}: {remote / local - 1:+.1%} on Dask ({remote:.1f} s to {local:.1f} s)")
        own_s = taken(partial(brief, evaluations=900), dask.address, time.process_time)
        print(f"one core of the client feeds a cluster {900 / own_s:.0f} bodies of 10^3 a second")


if __name__ == "__main__":
    main()
