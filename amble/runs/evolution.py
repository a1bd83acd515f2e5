"""Starting and continuing a run, from its settings to its finished folder."""

import json
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from typing import Any

from amble.creatures.files import save
from amble.creatures.voxel import Material, VoxelCreature
from amble.creatures.vxa import to_vxa
from amble.envs.audit import audit
from amble.envs.evaluation import Status, start
from amble.errors import InputError
from amble.files import unused_path, write_text
from amble.parallel import thread_map, worker_count
from amble.runs import folder as names
from amble.runs.experiment import Experiment, read_experiment
from amble.runs.folder import claimed, locked
from amble.runs.history import append_history, write_history
from amble.runs.loop import generations
from amble.runs.progress import say, with_progress
from amble.runs.run import Run, open_run
from amble.runs.store import Store, open_store

_LEADERS = 8
_FREE_TO_CHANGE = {"evaluations", "video"}


def evolve(
    experiment: str | PathLike[str] | None = None,
    *,
    out: str | PathLike[str] | None = None,
    workers: int | None = None,
    progress: bool = True,
    **settings: Any,
) -> Run:
    """Evolve a creature, and return the finished run.

    `settings` are `encoding`, `search`, `task`, `world`, `size`, `evaluations`, `seed`, `video`,
    `encoding_options` and `search_options`; they override those in the TOML file `experiment`.
    `out` is a new or empty folder, by default a fresh one under `runs/`. `workers` is a number of
    threads, by default one a core; it does not change the result.
    """
    chosen = read_experiment(experiment, **settings) if experiment else Experiment(**settings)
    default = Path("runs") / f"{chosen.encoding}-seed{chosen.seed}"
    folder = unused_path(default) if out is None else Path(out)
    return start_run(chosen, folder, worker_count(workers), progress)


def check_world(experiment: Experiment) -> None:
    """Refuse a world too stiff to simulate now, not when the first such body is born."""
    start(VoxelCreature([[[Material.HARD, Material.MUSCLE]]]), experiment.world, precise=True)


def start_run(experiment: Experiment, folder: Path, workers: int, progress: bool) -> Run:
    check_world(experiment)
    with claimed(folder):
        write_text(folder / names.EXPERIMENT, experiment.to_toml())
        return _complete(experiment, folder, workers, progress)


def resume_run(folder: Path, changes: dict[str, Any], workers: int, progress: bool) -> Run:
    """Go on with the folder's experiment, with `changes` in place of its settings."""
    if not (folder / names.EXPERIMENT).is_file():
        raise InputError(f"{folder} is not a run or a comparison: it has no {names.EXPERIMENT}")
    with locked(folder):
        experiment = read_experiment(folder / names.EXPERIMENT, **changes)
        return _complete(experiment, folder, workers, progress)


def _adopt(experiment: Experiment, folder: Path, store: Store) -> None:
    """Tie the store to the experiment, refusing settings that would not continue it."""
    settings = experiment.model_dump()
    if store.version == 0:
        store.create(experiment=settings, amble_version=version("amble"))
    begun = Experiment(**store.fact("experiment")).model_dump()
    changed = [key for key in settings if settings[key] != begun[key]]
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


def _complete(experiment: Experiment, folder: Path, workers: int, progress: bool) -> Run:
    report = say if progress else lambda text: None
    with open_store(folder / names.STORE) as store:
        _adopt(experiment, folder, store)
        spent = store.latest().evaluations == experiment.evaluations
        if spent and (folder / names.SUMMARY).exists():
            return open_run(folder)
        report(f"Evolving {experiment.encoding} by {experiment.search} in {folder}")
        _search(experiment, folder, store, workers, progress)
        report("Auditing the leaders")
        _choose_champion(experiment, store, workers)
    run = open_run(folder)
    report("Filming the champion" if experiment.video and run.champion else "Saving the results")
    _write_results(run, workers)
    return run


def _search(
    experiment: Experiment, folder: Path, store: Store, workers: int, progress: bool
) -> None:
    history, last = folder / names.HISTORY, store.latest()
    write_history(history, store.history())
    rows = generations(experiment, store, workers)
    for row in with_progress(rows, last, experiment.evaluations) if progress else rows:
        if row.generation == last.generation:  # It completes one that a smaller budget cut short.
            write_history(history, store.history())
        else:
            append_history(history, row)


def _choose_champion(experiment: Experiment, store: Store, workers: int) -> None:
    # The last leaders are often near copies with one flaw, so earlier ones are tried as well.
    total = experiment.evaluations
    earlier = [id_ for quarter in (3, 2, 1) for id_ in store.leaders(1, total * quarter // 4)]
    candidates = list(dict.fromkeys(store.leaders(_LEADERS, total) + earlier))
    audits = store.audits()
    due = [id_ for id_ in candidates if id_ not in audits]
    creatures = [store.individual(id_).creature for id_ in due]
    outcomes = thread_map(audit, creatures, workers)
    audits |= zip(due, outcomes, strict=True)
    sound = [id_ for id_ in candidates if audits[id_].status == Status.OK]
    best = max(sound, key=lambda id_: audits[id_].audited_speed_m_s, default=None)
    store.add_audits(audits, champion=None if best is None else {"id": best, "evaluations": total})


def _write_results(run: Run, workers: int) -> None:
    """The summary comes last, and so marks a finished run."""
    from amble.runs.charts import save_progress  # Matplotlib is slow to import.
    from amble.runs.films import film

    folder = run.folder
    save_progress(run, folder / names.PROGRESS)
    if run.champion is not None:
        creature = run.champion.creature
        save(creature, folder / names.CHAMPION)
        write_text(folder / names.CHAMPION_VXA, to_vxa(creature.materials, run.experiment.world))
        video = folder / names.CHAMPION_VIDEO
        if run.experiment.video or video.exists():  # One that exists may show an earlier champion.
            film(run, video, workers=workers)
    write_text(folder / names.SUMMARY, json.dumps(run.summary, indent=2) + "\n")
