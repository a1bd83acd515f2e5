"""Starting and continuing a run, from its settings to its finished folder."""

import platform
from collections.abc import Callable
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from amble.creatures.spaces import BodySpace
from amble.creatures.voxel import Material, VoxelCreature
from amble.encodings.learned.base import Learned
from amble.envs.devices import CPU, checked_device
from amble.envs.trials import trial_for
from amble.errors import InputError
from amble.files import write_text
from amble.physics.rigid.simulation import check_installed
from amble.plugins import is_plugin, name_of, short_name
from amble.runs import folder as names
from amble.runs.champions import choose_champion
from amble.runs.defaults import read_experiment, resolve
from amble.runs.experiment import Experiment, Method
from amble.runs.folder import claimed, locked, map_at, vacant_folder
from amble.runs.founders import founder_of
from amble.runs.handover import check_learning
from amble.runs.history import recording
from amble.runs.loop import generations, new_search
from amble.runs.progress import say, with_progress
from amble.runs.run import Run, open_run
from amble.runs.sites.base import Site, Workers, site_of
from amble.runs.sites.choice import open_site
from amble.runs.store import Store, open_store
from amble.worlds import JointedWorld

_LIBRARIES = ("numpy", "numba", "scipy", "neat-python", "cmaes", "torch", "mujoco-core", "pybullet")
_TRIALS_OF_A_TASK = 3  # Of a user's, since a random body may be unusable.
_FREE_TO_CHANGE = {"evaluations", "video"}


def evolve(
    experiment: str | PathLike[str] | None = None,
    *,
    out: str | PathLike[str] | None = None,
    workers: int | None = None,
    scheduler: object = None,
    progress: bool = True,
    **settings: Any,
) -> Run:
    """Evolve a creature, and return the finished run.

    `settings` are `encoding`, `search`, `task`, `world`, `size`, `evaluations`, `seed`, `video`,
    `encoding_options`, `search_options` and `polish`; for voxel bodies `cost`, `materials`,
    `properties`, `start` and `device`; for a learned encoding `gather`, `train_on`, `map`,
    `examples`, `rounds` and `retrain_every`; `body`, to evolve only a brain; and for jointed
    creatures `engine`, with `pairing` and `species` in a contest. They override those in the TOML
    file `experiment`. An encoding, a search or a task is a name, a `module:Class`, or a class.
    `fitness` is your own function, to maximise, of what the task names: a "vector" (which may have
    `bounds`), "bits" or "voxels".
    `out` is a new or empty folder, by default a fresh one under `runs/`. `workers` is a number of
    threads, by default one a core. `scheduler` is the address of a Dask scheduler, or a Dask
    cluster or client, whose workers then score the trials. Neither changes the result.
    """
    chosen = read_experiment(experiment, settings) if experiment else resolve(settings)
    name = short_name(name_of(settings.get("encoding") or chosen.encoding))
    usual = Path("runs") / f"{name}-seed{chosen.seed}"
    with open_site(workers, scheduler) as site:
        check_experiment(chosen)
        vacant_folder(out, usual)  # Refused before any long wait for a cluster's workers.
        site.admit(chosen)
        return start_run(chosen, vacant_folder(out, usual), site, progress)


def check_experiment(experiment: Experiment) -> None:
    """Refuse now what would fail later, such as a world too stiff for some body yet unborn."""
    checked_device(experiment.device or CPU, experiment.world)
    if isinstance(experiment.world, JointedWorld):
        check_installed(experiment.world.engine)
    elif experiment.simulated:
        stiffest = VoxelCreature([[[Material.HARD, Material.MUSCLE]]])
        space = experiment.space
        body = space.tissue.start if isinstance(space, BodySpace) else getattr(space, "body", None)
        trial_for(body or stiffest, experiment.task, experiment.world).start(precise=True)
    space, rng = experiment.space, np.random.default_rng(0)
    if not experiment.simulated:
        usual = Method(encoding=experiment.problem().defaults["encoding"]).new_encoding(space)
        few = [usual.phenotype(usual.random(rng)) for _ in range(_TRIALS_OF_A_TASK)]
        experiment.score(few, workers=1)
    for method in experiment.methods:
        encoding = new_search(method, space, experiment).encoding
        if is_plugin(method.encoding):
            encoding.to_bytes(genome := encoding.random(rng))
            encoding.phenotype(genome)
        if is_plugin(experiment.task) and not isinstance(encoding, Learned):
            few = [encoding.phenotype(encoding.random(rng)) for _ in range(_TRIALS_OF_A_TASK)]
            experiment.score(few, workers=1)
    check_learning(experiment)
    if experiment.founder is not None:
        if isinstance(encoding := experiment.new_encoding(space), Learned):
            encoding.load(map_at(str(experiment.map)))
        founder_of(experiment, encoding)


def start_run(experiment: Experiment, folder: Path, site: Site, progress: bool) -> Run:
    with claimed(folder):
        write_text(folder / names.EXPERIMENT, experiment.to_toml())
        return _complete(experiment, folder, site, progress)


def resume_run(
    folder: Path, changes: dict[str, Any], workers: Workers, progress: bool, trust: bool = False
) -> Run:
    """Go on with the folder's experiment, with `changes` in place of its settings."""
    if not (folder / names.EXPERIMENT).is_file():
        raise InputError(f"{folder} is not a run or a comparison: it has no {names.EXPERIMENT}")
    with locked(folder):
        path = folder / names.EXPERIMENT
        experiment = read_experiment(path, changes, may_import=trust, begun=True)
        (site := site_of(workers)).admit(experiment)
        return _complete(experiment, folder, site, progress)


def _versions() -> dict[str, str]:
    """What else decides whether a seed gives this run again."""
    found = {
        "Python": platform.python_version(),
        "system": f"{platform.system()} {platform.machine()}",
    }
    for library in _LIBRARIES:
        with suppress(PackageNotFoundError):
            found[library] = version(library)
    return found


def _adopt(experiment: Experiment, folder: Path, store: Store) -> None:
    """Tie the store to the experiment, refusing settings that would not continue it."""
    settings = experiment.settings()
    if store.version == 0:
        store.create(experiment=settings, amble_version=version("amble"), versions=_versions())
    begun = resolve(store.fact("experiment"), may_import=False, begun=True).settings()
    changed = [key for key in settings | begun if settings.get(key) != begun.get(key)]
    if fixed := [key for key in changed if key not in _FREE_TO_CHANGE]:
        raise InputError(
            f"{', '.join(fixed)} in {folder / names.EXPERIMENT} changed after the run began: "
            "put it back, or start a new run from that file"
        )
    if experiment.evaluations < (done := store.latest().evaluations):
        raise InputError(
            f"{folder} has made {done} evaluations, so it cannot stop at {experiment.evaluations}"
        )
    if changed:
        (folder / names.SUMMARY).unlink(missing_ok=True)
        write_text(folder / names.EXPERIMENT, experiment.to_toml())
        store.set_facts(experiment=settings)


def _complete(experiment: Experiment, folder: Path, site: Site, progress: bool) -> Run:
    report = say if progress else lambda text: None
    with open_store(folder / names.STORE) as store:
        _adopt(experiment, folder, store)
        spent = store.latest().evaluations == experiment.evaluations
        if spent and (folder / names.SUMMARY).exists():
            return open_run(folder)
        report(f"Evolving {experiment.encoding} by {experiment.search} in {folder}")
        _search(experiment, folder, store, site, progress, report)
        if experiment.simulated:
            report("Auditing the leaders")
        choose_champion(experiment, store, site)
    run = open_run(folder)
    filmed = experiment.video and experiment.simulated and run.champion
    report("Filming the champion" if filmed else "Saving the results")
    from amble.runs.results import write_results  # Matplotlib is slow to import.

    write_results(run, site.threads)
    return run


def _search(
    experiment: Experiment,
    folder: Path,
    store: Store,
    site: Site,
    progress: bool,
    report: Callable[[str], None],
) -> None:
    with recording(store, folder / names.HISTORY) as record:
        rows = generations(experiment, store, folder, site, report)
        shown = with_progress(rows, store.latest(), experiment.evaluations, experiment.timed)
        for _ in shown if progress else rows:
            record()
