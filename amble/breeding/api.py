"""Starting a breeding, or going on with one."""

import filecmp
import shlex
import shutil
import threading
import time
import webbrowser
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, Self

from amble.breeding.breeder import Breeder
from amble.breeding.guards import LOOPBACK
from amble.breeding.nursery import Nursery
from amble.breeding.routes import Routes
from amble.breeding.server import Server
from amble.breeding.studbook import SETTINGS, Controls, Studbook
from amble.creatures.spaces import BodySpace
from amble.errors import InputError
from amble.files import replacing, write_text
from amble.parallel import worker_count
from amble.plugins import short_name
from amble.runs.defaults import read_experiment, resolve
from amble.runs.evolution import check_experiment
from amble.runs.experiment import Experiment
from amble.runs.folder import claimed, locked, map_at, map_name, vacant_folder
from amble.runs.progress import say

MAX_SIZE = 24  # Of a voxel grid. Every voxel's motion is held for each creature on show.
_MAP = map_name(1)
_POLL_S = 0.05


@dataclass(frozen=True)
class Breeding:
    """A page that is being served. As a context manager, it closes itself."""

    url: str
    folder: Path
    _resources: ExitStack

    def close(self) -> None:
        """Stop the server and any run. The folder keeps everything."""
        self._resources.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _check_breedable(experiment: Experiment) -> None:
    if not experiment.simulated or experiment.pairing:
        raise InputError(f"breed shows one creature in motion, and {experiment.task} is not that")
    if experiment.rounds and not experiment.map:
        raise InputError(
            f"to breed through a {experiment.encoding}, give a map: `amble train` makes one"
        )
    if experiment.polish or (experiment.rounds or 1) > 1:
        raise InputError("breed takes one encoding, not a method of several stages")
    if stray := [key for key in ("start", "founder") if getattr(experiment, key)]:
        raise InputError(f"breed begins with random genomes, so it takes no {stray[0]}")
    if experiment.search == "random":
        raise InputError("random search would ignore the creature that is handed to it")
    if isinstance(experiment.space, BodySpace) and experiment.size > MAX_SIZE:
        raise InputError(f"size must be from 2 to {MAX_SIZE} to breed, got {experiment.size}")
    check_experiment(experiment)


def _stored(folder: Path, given: Mapping[str, Any], trust: bool) -> Experiment:
    """The folder's settings, which any that are `given` must repeat."""
    wanted = resolve(given) if given else None
    stored = read_experiment(folder / SETTINGS, may_import=trust)
    if wanted and wanted.map and stored.map and filecmp.cmp(map_at(wanted.map), stored.map, False):
        wanted = wanted.replace(map=stored.map)
    if wanted and (other := [key for key, value in stored if getattr(wanted, key) != value]):
        raise InputError(
            f"{folder} holds a breeding with another {other[0]}: "
            "give no settings to go on with it, or choose another folder"
        )
    return stored


def _write_settings(experiment: Experiment, folder: Path) -> None:
    """With a copy of any map, so that the folder can be moved."""
    if experiment.map:
        with replacing(folder / _MAP) as draft:
            shutil.copyfile(map_at(experiment.map), draft)
    write_text(folder / SETTINGS, experiment.replace(map=experiment.map and _MAP).to_toml())


def _opened(
    out: str | PathLike[str] | None,
    settings: Mapping[str, Any],
    trust: bool,
    workers: int,
    resources: ExitStack,
) -> Breeder:
    """A new folder is made only once its first litter is."""
    if begun := out is not None and (Path(out) / SETTINGS).is_file():
        resources.enter_context(locked(folder := Path(out or "")))
        experiment = _stored(folder, settings, trust)
    else:
        experiment = resolve(settings)
        folder = vacant_folder(out, Path("runs") / f"breed-{short_name(experiment.encoding)}")
    _check_breedable(experiment)
    book = Studbook(folder, Controls(evaluations=experiment.evaluations))
    breeder = Breeder(Nursery(experiment, workers), book)
    if not breeder.drawn:
        say("Preparing the litter; the first time after installing takes a minute, to compile")
    first = None if book.latest else breeder.litter()
    if not begun:
        resources.enter_context(claimed(folder))
        _write_settings(experiment, folder)
    if first:
        book.add(first)
    if not breeder.drawn:
        with suppress(InputError):  # The page will say why it cannot be shown.
            breeder.nursery.clip(breeder.genome(book.latest, 1)).strip(0)  # Loads the renderer.
    return breeder


def breed(
    *,
    out: str | PathLike[str] | None = None,
    port: int = 0,
    browser: bool = True,
    wait: bool = True,
    trust: bool = False,
    workers: int | None = None,
    **settings: Any,
) -> Breeding:
    """Serve a page on which to breed creatures by eye, and print its address.

    `settings` are those of `evolve`; `search` and `evaluations` are for the runs that the page
    starts. `out` is a new or empty folder, by default a fresh one under `runs/`; or that of an
    earlier breeding, to go on with it. `trust` lets amble import the classes that such a folder
    names. `port` 0 takes any that is free. It serves until Ctrl-C; with `wait` off it returns at
    once, and serves until the result is closed.
    """
    settings = {key: value for key, value in settings.items() if value is not None}
    with ExitStack() as resources:
        server = resources.enter_context(Server(port))
        breeder = _opened(out, settings, trust, worker_count(workers), resources)
        server.routes = routes = Routes(breeder)
        resources.callback(breeder.evolver.close)
        resources.callback(routes.changing.acquire)  # For good: nothing may change after this.
        threading.Thread(target=server.serve_forever, args=(_POLL_S,), daemon=True).start()
        resources.callback(server.shutdown)
        url, folder = f"http://{LOOPBACK}:{server.port}/", breeder.book.folder
        breeding = Breeding(url, folder, resources.pop_all())
    print(url, flush=True)
    say(f"Breeding in {folder}{'; Ctrl-C stops' * wait}")
    if browser:
        threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()
    if wait:
        with breeding, suppress(KeyboardInterrupt):
            while True:
                time.sleep(3600)
        trusting = " --trust" * bool(breeder.nursery.experiment.plugins)
        say(f"Go on with: amble breed --out {shlex.quote(str(folder))}{trusting}")
    return breeding
