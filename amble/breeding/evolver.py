"""Ordinary runs, made in the background from the creatures that a person hands over.

Each has a process, so that it can be stopped at once and does not hold up the page.
"""

import os
import re
import threading
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, NamedTuple

from amble import plugins
from amble.errors import InputError
from amble.files import unused_path, write_text
from amble.parallel import process_pool
from amble.runs import folder as names
from amble.runs.evolution import resume_run
from amble.runs.experiment import Experiment
from amble.runs.history import evaluations_in
from amble.runs.run import open_run
from amble.settings import read_toml, validated
from amble.units import score_text

RUN_NAME = r"litter-[a-z0-9-]+"
_POLL_S, _NICENESS = 0.1, 10


class Progress(NamedTuple):
    folder: Path
    state: Literal["waiting", "running", "stopped", "finished", "failed"]
    done: int = 0
    total: int = 1
    note: str = ""
    has_champion: bool = False


class _StoppedError(Exception):
    """Raised inside a pool's block, to end its process."""


def _finish(folder: Path, workers: int, classes: dict[str, Any]) -> None:
    if hasattr(os, "nice"):
        os.nice(_NICENESS)  # The next litter comes first.
    plugins.known.update(classes)
    resume_run(folder, {}, workers, progress=False)


class Evolver:
    """It makes one run at a time, and the others wait."""

    def __init__(self, folder: Path, experiment: Experiment, workers: int) -> None:
        self._folder, self._experiment, self._workers = folder, experiment, workers
        self._queue = ThreadPoolExecutor(1)
        self._jobs: dict[str, tuple[Future[None], threading.Event]] = {}

    def start(self, name: str, founder: str, evaluations: int) -> None:
        experiment = self._experiment.replace(founder=founder, evaluations=evaluations)
        folder = unused_path(self._folder / name)
        with names.claimed(folder):
            write_text(folder / names.EXPERIMENT, experiment.to_toml())
        self.resume(folder.name)

    def resume(self, name: str) -> None:
        if name not in self._jobs or self._jobs[name][0].done():
            stop = threading.Event()
            self._jobs[name] = self._queue.submit(self._run, self._folder / name, stop), stop

    def _run(self, folder: Path, stop: threading.Event) -> None:
        classes = {name: plugins.known[name] for name in self._experiment.plugins}
        with suppress(_StoppedError), process_pool(1) as pool:
            job = pool.submit(_finish, folder, self._workers, classes)
            while not wait([job], _POLL_S).done:
                if stop.is_set():
                    raise _StoppedError
            job.result()

    def stop(self, name: str) -> None:
        """It keeps every generation that it has finished."""
        if name in self._jobs:
            job, stop = self._jobs[name]
            stop.set()
            if not job.cancel():
                wait([job])

    def close(self) -> None:
        self._queue.shutdown(wait=False, cancel_futures=True)
        for name in self._jobs:
            self.stop(name)

    def champion(self, name: str) -> bytes:
        run = open_run(self._folder / name)
        return run.individuals[run.require_champion().id].genome

    def runs(self) -> list[str]:
        """Newest first."""
        files = self._folder.glob(f"*/{names.EXPERIMENT}")
        ordered = sorted(files, key=lambda path: -path.lstat().st_mtime)
        return [path.parent.name for path in ordered if re.fullmatch(RUN_NAME, path.parent.name)]

    def progress(self, name: str) -> Progress:
        try:
            return self._progress(self._folder / name)
        except InputError as error:
            return Progress(self._folder / name, "failed", note=str(error))

    def _progress(self, folder: Path) -> Progress:
        job, _ = self._jobs.get(folder.name, (None, None))
        total = read_toml(
            folder / names.EXPERIMENT, lambda read: validated(int, read.get("evaluations"))
        )
        done = evaluations_in(folder / names.HISTORY)
        so_far = Progress(folder, "stopped", done, total, f"{done:,} of {total:,} evaluations")
        if job and not job.done():
            note = "Auditing and filming" if done == total else so_far.note
            return so_far._replace(state="running" if job.running() else "waiting", note=note)
        if (folder / names.SUMMARY).exists():
            run = open_run(folder)
            score = score_text(run.score, run.experiment.timed)
            note = f"Champion: {score} audited" if run.champion else "It found no champion"
            return so_far._replace(state="finished", note=note, has_champion=bool(run.champion))
        if job and not job.cancelled() and (error := job.exception()):
            return so_far._replace(state="failed", note=str(error))
        return so_far
