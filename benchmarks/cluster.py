"""What a Dask cluster costs: two one-thread workers against two of amble's own threads.

    python -m benchmarks.cluster

The scheduler and its workers are processes on this machine, with Dask's default settings, and
listen on loopback only. They are running, and have done one run, before the timing starts.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from itertools import count
from pathlib import Path

import amble
from benchmarks.speed import seconds

_LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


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


def main(repeats: int = 3) -> None:
    from distributed import Client

    cases = {
        "evolve, default settings, 150 evaluations": (amble.evolve, {"evaluations": 150}),
        "evolve, sprint world, 450 evaluations": (
            amble.evolve,
            {"world": "sprint", "evaluations": 450},
        ),
        "compare, sprint world, 4 runs of 150": (
            amble.compare,
            {"world": "sprint", "evaluations": 150, "runs": 2, "baseline": False},
        ),
    }
    with tempfile.TemporaryDirectory() as folder, LocalDask(Path(folder)) as dask:
        dask.add_worker()
        dask.add_worker()
        with Client(dask.address) as client:
            client.wait_for_workers(2)
        outs = (Path(folder, f"run{number}") for number in count())

        def job(command: Callable, settings: dict, scheduler: str | None) -> Callable[[], object]:
            how = {"workers": 2, "scheduler": scheduler, "video": False, "progress": False}
            return lambda: command(out=next(outs), **settings, **how)

        for name, case in cases.items():
            local, remote = seconds(job(*case, None), job(*case, dask.address), repeats=repeats)
            print(f"{name}: {remote / local - 1:+.1%} on Dask ({remote:.1f} s to {local:.1f} s)")


if __name__ == "__main__":
    main()
